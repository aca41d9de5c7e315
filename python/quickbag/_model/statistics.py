"""The columns of `TextStats`."""

import reprlib
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._errors import warn_caller
from quickbag._io.documents import DocumentSource
from quickbag._model.counts import count_terms
from quickbag._model.phrase_lists import ListEntry, PhraseListCounter
from quickbag._model.word_lists import WordListCounter
from quickbag._text.pipeline import compile_pipeline
from quickbag._text.spec import AnalyzerOptions, TextSpec

STATISTICS_COLUMNS = (
    "characters",
    "words",
    "mean_word_length",
    "capital_words",
    "punctuation",
    "digits",
)
# Unicode counts these as punctuation, but "C#" is not "C".
SYMBOLS = "#%&*@‰"


@dataclass(frozen=True)
class WordReader:
    """An `Analyzer`, its record, or any other callable."""

    make_spec: Callable[..., TextSpec]
    """Takes the parameters of `Analyzer` to replace."""
    unit: str | None
    """None for a callable, which has no such parameters."""

    @cached_property
    def spec(self) -> TextSpec:
        return self.make_spec()

    def replace_options(self, **options: object) -> WordReader:
        return WordReader(partial(self.make_spec, **options), self.unit)

    def analyze(self, text: str) -> tuple[str, ...]:
        pipeline = compile_pipeline(self.spec)
        return tuple(pipeline.run(_native.TextPipeline.analyze, DocumentSource([text])))


class TextStatistics(NamedTuple):
    word_spec: TextSpec
    known_words: WordListCounter | None
    listed_words: WordListCounter | PhraseListCounter | None

    def _make_raw_spec(self) -> TextSpec:
        """Return a spec without Python steps that treats missing text as `word_spec` does."""
        options = self.word_spec.options
        if not isinstance(options, AnalyzerOptions) or options.missing != "empty":
            return TextSpec()
        return TextSpec(options._replace(token_pattern=None, stop_words=(), map_token_keys=()))

    def describe_batch(self, batch: DocumentSource) -> NDArray[np.float64]:
        raw_pipeline = compile_pipeline(self._make_raw_spec())
        raw = raw_pipeline.run(lambda _, source: _native.count_character_classes(source), batch)
        characters, character_classes = np.hsplit(raw.reshape(-1, 4), [1])
        # Only the first pass over the batch advances the progress bar.
        batch = batch._replace(progress=None)
        measures = compile_pipeline(self.word_spec).run(_native.measure_terms, batch)
        word_counts, total_lengths = measures.reshape(-1, 2).T
        columns = [characters, word_counts, total_lengths / word_counts.clip(1), character_classes]
        if self.known_words is not None:
            columns.append(word_counts - self.known_words.count_hits(batch)[:, 0])
        if self.listed_words is not None:
            columns.append(self.listed_words.count_hits(batch))
        return np.column_stack(columns)


def compile_statistics(
    words: WordReader,
    vocabulary: Collection[str] | None,
    word_lists: Mapping[str, Collection[str]] | None,
    revision: int,
) -> TextStatistics:
    words, known_words = words.replace_options(ngram_range=(1, 1)), None
    spec = words.spec
    if vocabulary is not None:
        # Its words may have been analyzed already, and stemming twice changes some.
        known = _require_strings("vocabulary", vocabulary)
        analyzed = count_terms(compile_pipeline(spec), DocumentSource(known)).terms.to_list()
        known_words = WordListCounter(spec, [{*known, *analyzed}])
    if not word_lists:
        return TextStatistics(spec, known_words, None)
    lists = [_require_strings(f"word_lists[{name!r}]", texts) for name, texts in word_lists.items()]
    # "not good" must not become "good".
    words = words.replace_options(stop_words=None, break_ngrams=False, skip=0)
    return TextStatistics(spec, known_words, _compile_word_lists(words, lists, revision))


def _compile_word_lists(
    words: WordReader, lists: list[list[str]], revision: int
) -> WordListCounter | PhraseListCounter:
    """In revision 1, an entry is only its tokens, and each n-gram that is an entry is a hit."""
    if revision > 1 and words.unit not in ("word", None):
        raise ValueError(f"word_lists needs an Analyzer with unit='word'; got {words.unit!r}.")
    parse = _parse_tokens if revision == 1 else _parse_entry
    entry_sets = []
    for texts in lists:
        parsed = {text: parse(words, text) for text in texts}
        if reasons := [reason for reason in parsed.values() if isinstance(reason, str)]:
            warn_caller(f"The analyzer {reasons[0]}, so it has no hits.")
        entry_sets.append({entry for entry in parsed.values() if not isinstance(entry, str)})
    entries = set().union(*entry_sets)
    max_n = max((len(entry.tokens) for entry in entries), default=1)
    if max_n > 1 and words.unit is None:
        raise ValueError("word_lists has an entry of several words, which needs an Analyzer.")
    if revision > 1 and (max_n > 1 or any(entry.prefix for entry in entries)):
        return PhraseListCounter(words.spec, entry_sets)
    return WordListCounter(
        words.make_spec(ngram_range=(1, max_n)),
        [{" ".join(entry.tokens) for entry in entry_set} for entry_set in entry_sets],
    )


def _parse_tokens(words: WordReader, text: str) -> ListEntry | str:
    """Return the entry, or the reason why it can have no hit."""
    tokens = words.analyze(text)
    return ListEntry(tokens) if tokens else f"finds no word in {text!r}"


def _parse_entry(words: WordReader, text: str) -> ListEntry | str:
    """Like `_parse_tokens`, with wildcards, and without entries that would give false hits."""
    body = text.strip()
    has_wildcard = body.endswith("*") and body[-2:-1] not in "* "
    body = body.removesuffix("*") if has_wildcard else body
    tokens, pieces = words.analyze(body), body.split()
    if has_wildcard:
        # A prefix is not a word, so it may be short, and has no stem or replacement.
        reader = words.replace_options(stem=False, map_token=None, min_length=1)
        if not (prefixes := reader.analyze(pieces[-1])):
            return f"finds no word in {text!r}"
        if not words.analyze(pieces[-1]):
            tokens += (prefixes[-1],)
    if not tokens:
        return f"finds no word in {text!r}"
    for piece in pieces[: -1 if has_wildcard else None] if len(pieces) > 1 else ():
        if any(map(str.isalnum, piece)) and not words.analyze(piece):
            return f"drops the word {piece!r} of {text!r}"
    for symbol in _list_symbols(pieces):
        if unicodedata.normalize("NFKC", symbol).lower() not in "".join(tokens).lower():
            return f"drops the symbol {symbol!r} of {text!r}"
    return ListEntry(tokens, prefixes[-1] if has_wildcard else None)


def _list_symbols(pieces: list[str]) -> list[str]:
    """Return the symbols that start or end a piece, as in ".NET", "$5" and "C++"."""
    edges = (c for piece in pieces if piece != "&" for c in (piece[0], piece[-1]))
    symbols = [c for c in edges if c in SYMBOLS or unicodedata.category(c).startswith("S")]
    return symbols + ["." for piece in pieces if piece[0] == "." and piece[1:2].isalnum()]


def _require_strings(name: str, words: Iterable[object]) -> list[str]:
    # An iterator would be empty the second time that it is read.
    is_collection = not isinstance(words, str | Iterator) and isinstance(words, Iterable)
    if not (is_collection and all(isinstance(word, str) for word in words)):
        raise TypeError(f"{name} must be a collection of strings; got {reprlib.repr(words)}.")
    return list(map(str, words))
