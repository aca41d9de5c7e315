"""Analyzer."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Literal, cast

from sklearn.base import BaseEstimator

from quickbag import _native
from quickbag._io.containers import Column
from quickbag._io.documents import DocumentSource, is_missing, open_documents, require_text
from quickbag._sklearn.state import State
from quickbag._sklearn.word_rules import WordRulesMixin
from quickbag._text.analyzer_stages import choose_normalization
from quickbag._text.normalizers import get_normalizer
from quickbag._text.pipeline import compile_pipeline
from quickbag._text.spec import (
    ANALYZER_TYPES,
    REVISION_2_DEFAULTS,
    AnalyzerOptions,
    TextSpec,
    make_analyzer_spec,
    make_callable_spec,
)
from quickbag._text.stop_words import list_effective_entries
from quickbag._text.word_rules import LATEST_RULES, WordRules

type CompoundAction = Literal["split", "keep", "drop"]
type MissingAction = Literal["error", "empty"]

TOKENIZER_ATTRIBUTES = (
    *("tokenizer", "token_pattern", "min_length", "emoji", "user_words", "urls", "numbers"),
    "_word_rules",
)


class Analyzer(WordRulesMixin, BaseEstimator):
    """Turn a document into terms, with the right words in every script.

    Pass it as ``analyzer=`` to a vectorizer: quickbag's run it natively and in parallel, and
    scikit-learn's call it. On ASCII text, the defaults give scikit-learn's default tokens.

    Parameters
    ----------
    language : str, default="english"
        A name, an ISO 639-1 code or a locale such as "pt-BR". It chooses the stemmer, the stop
        list and the spelling rules.
    stem : bool or "porter", default=False
        Replace each token with its Snowball stem, or with Porter's. Korean nouns lose their
        particles.
    stop_words : bool, str or collection of str, default=None
        Tokens to drop before stemming: True for the language's list, the name of another language,
        or your own. They are normalized like the text, and an entry of several tokens is removed
        as a phrase.
    map_token : callable or mapping, default=None
        Returns a token's replacement, or None to drop it, before stemming. Tokens that a mapping
        lacks are kept. A function gets each distinct token once per call, serially, on any thread.
    strip_html : bool, default=False
        Remove tags, scripts, styles and comments, and decode entities.
    preprocessor : callable, default=None
        Changes each document before any other step.
    tokenizer : callable, default=None
        Returns the tokens of the normalized document.
    token_pattern : str, default=None
        A regular expression for the tokens of the normalized document, as in ``re.findall``.
    lowercase : bool, default=True
        Lowercase the text.
    strip_accents : bool, default=False
        Remove accents. Marks that represent a sound, as in kana and Thai, are kept.
    min_length : int, default=None
        The minimum length of a token; a Han character, or a Hangul, Tibetan or Yi syllable, counts
        as two. None means two, or any with a `tokenizer` or `token_pattern`.
    emoji : bool, default=False
        Make each emoji a token. Keycaps, and signs such as © and ‼, count as text.
    unit : {"word", "char", "char_wb"}, default="word"
        What n-grams are made of, as in scikit-learn's ``analyzer``.
    ngram_range : tuple of (int, int), default=(1, 1)
        The minimum and maximum number of units in a term.
    skip : int, default=0
        The maximum total number of tokens that an n-gram may skip.
    break_ngrams : bool, default=False
        Keep n-grams from crossing the end of a sentence, a blank line or a removed token.
    user_words : collection of str, default=None
        Names and terms that are each one token, such as "机器学习" or "c++".
    urls : {"split", "keep", "drop"}, default="split"
        Whether a URL or an email address is split into words, is one token, or is removed.
    numbers : {"split", "keep", "drop"}, default="split"
        The same for a number such as 1,000.50 or 12:30.
    missing : {"error", "empty"}, default="error"
        Whether None, NaN, ``pd.NA`` or a null raises ValueError, or is an empty document.

    Examples
    --------
    >>> from quickbag import Analyzer
    >>> Analyzer(stem=True, stop_words=True)("The cats were running")
    ['cat', 'run']
    >>> Analyzer()("我喜欢喝绿茶。")
    ['我', '喜欢', '喝', '绿茶']
    """

    # For a subclass whose __init__ or __setstate__ sets only the parameters of revision 1.
    user_words: Collection[str] | None = None
    urls: CompoundAction = "split"
    numbers: CompoundAction = "split"
    missing: MissingAction = "error"

    def __init__(
        self,
        language: str = "english",
        *,
        stem: bool | Literal["porter"] = False,
        stop_words: bool | str | Collection[str] | None = None,
        map_token: Callable[[str], str | None] | Mapping[str, str | None] | None = None,
        strip_html: bool = False,
        preprocessor: Callable[[Any], str] | None = None,
        tokenizer: Callable[[str], Iterable[str]] | None = None,
        token_pattern: str | None = None,
        lowercase: bool = True,
        strip_accents: bool = False,
        min_length: int | None = None,
        emoji: bool = False,
        unit: Literal["word", "char", "char_wb"] = "word",
        ngram_range: tuple[int, int] = (1, 1),
        skip: int = 0,
        break_ngrams: bool = False,
        user_words: Collection[str] | None = None,
        urls: CompoundAction = "split",
        numbers: CompoundAction = "split",
        missing: MissingAction = "error",
    ) -> None:
        self.language = language
        self.stem = stem
        self.stop_words = stop_words
        self.map_token = map_token
        self.strip_html = strip_html
        self.preprocessor = preprocessor
        self.tokenizer = tokenizer
        self.token_pattern = token_pattern
        self.lowercase = lowercase
        self.strip_accents = strip_accents
        self.min_length = min_length
        self.emoji = emoji
        self.unit = unit
        self.ngram_range = ngram_range
        self.skip = skip
        self.break_ngrams = break_ngrams
        self.user_words = user_words
        self.urls = urls
        self.numbers = numbers
        self.missing = missing
        self._word_rules = LATEST_RULES

    def __call__(self, document: object) -> list[str]:
        """Return the terms of one document: unigrams in order, and then longer n-grams."""
        pipeline = compile_pipeline(self._make_builtin_spec())
        return pipeline.run(_native.TextPipeline.analyze, DocumentSource([document]))

    def tokenize(self, docs: Column) -> list[list[str]]:
        """Return the terms of each document of an iterable or column, computed in parallel.

        Examples
        --------
        >>> from quickbag import Analyzer
        >>> Analyzer(stem=True).tokenize(["Cats ran", "Dogs"])
        [['cat', 'ran'], ['dog']]
        """
        return compile_pipeline(self._get_text_spec()).run(_native.list_terms, open_documents(docs))

    def get_stop_words(self) -> set[str]:
        """Return the stop list in effect, as a new set that can be passed as `stop_words`.

        Examples
        --------
        >>> from quickbag import Analyzer
        >>> words = Analyzer(stop_words=True).get_stop_words() - {"not"}
        >>> Analyzer(stop_words=words)("It was not good")
        ['not', 'good']
        """
        return list_effective_entries(self._make_builtin_spec())

    def _preprocess(self, document: object) -> str:
        """Return the text that the tokenizer gets."""
        options, steps, _ = self._make_builtin_spec()
        reasons = {step.name: step.reason for step in steps}
        normalizer = get_normalizer(choose_normalization(cast("AnalyzerOptions", options), reasons))
        if self.missing == "empty" and is_missing(document):
            document = ""
        text = document if self.preprocessor is None else self.preprocessor(document)
        return normalizer.apply(require_text(0, text))

    def _build_tokenizer(self) -> Analyzer:
        """Return an analyzer that only finds the words, in their own letter case."""
        tokenizer = Analyzer(self.language, lowercase=False)
        for name in TOKENIZER_ATTRIBUTES:
            setattr(tokenizer, name, getattr(self, name))
        if self.user_words is not None and self.lowercase:
            lowercase = Analyzer(self.language, strip_accents=self.strip_accents)._preprocess
            tokenizer.user_words = [*self.user_words, *map(lowercase, self.user_words)]
        return tokenizer

    def _resolve_word_rules(self) -> WordRules:
        return self._word_rules.resolve(self.language, self.stop_words)

    def __setstate__(self, state: State) -> None:
        super().__setstate__(REVISION_2_DEFAULTS | state)

    def _get_text_spec(self) -> TextSpec:
        if type(self).__call__ is not Analyzer.__call__:
            return make_callable_spec(self, "analyzer is a callable")
        return self._make_builtin_spec()

    def _make_builtin_spec(self) -> TextSpec:
        return make_analyzer_spec(
            self.__dict__ if type(self) is Analyzer else _read_attributes(self), self._word_rules
        )

    def _validate_parameters(self) -> None:
        compile_pipeline(self._make_builtin_spec())


def _read_attributes(analyzer: Analyzer) -> dict[str, object]:
    """A subclass may define a parameter as a property, and omit it from ``get_params``."""
    return {name: getattr(analyzer, name) for name in ANALYZER_TYPES}


DEFAULT_ANALYZER = Analyzer(min_length=1)
"""What ``analyzer=None`` means in quickbag's own estimators."""
