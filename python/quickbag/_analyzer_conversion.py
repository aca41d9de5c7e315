"""Expresses an `Analyzer` in the parameters of scikit-learn's vectorizers."""

import re
from typing import Any, NoReturn

from quickbag._analyzer import Analyzer
from quickbag._errors import warn_caller
from quickbag._sklearn.private_api import SklearnEstimator
from quickbag._text.diagnostics import MAX_MISTOKENIZED_FRACTION
from quickbag._text.languages import CODE_BY_NAME, resolve_language
from quickbag._text.orthography import get_orthography
from quickbag._text.spec import DEFAULT_TOKEN_PATTERN

# Every other option must have its default.
EXPRESSIBLE_OPTIONS = {
    *("language", "lowercase", "strip_accents", "preprocessor", "tokenizer", "token_pattern"),
    *("min_length", "stop_words", "unit", "ngram_range"),
}
# These have no spaces, or have combining marks or words of one syllable, which ``\w\w+`` loses.
SEGMENTED_LANGUAGE_CODES = {"zh", "ja", "ko", "th", "hi", "bn", "ne", "mr", "gu", "ta", "yo"}
MAX_CHECKED_TERMS = 1000


def inline_analyzer(vectorizer: SklearnEstimator) -> None:
    """Replace the `Analyzer` of scikit-learn's `vectorizer` with equivalent parameters."""
    analyzer = vectorizer.analyzer
    if type(analyzer) is not Analyzer:
        raise TypeError(
            f"{type(analyzer).__name__} is a subclass of Analyzer, whose own methods would be lost."
        )
    vectorizer.set_params(**_express_options(analyzer))
    _check_vocabulary(vectorizer, analyzer)
    warn_caller(
        "to_sklearn replaced an Analyzer with scikit-learn's parameters. They give the same terms "
        "for ASCII text, but lack its Unicode normalization and word segmentation."
    )


def _raise_inexpressible(analyzer: Analyzer, name: str, reason: str = "") -> NoReturn:
    raise ValueError(
        f"scikit-learn's parameters cannot express Analyzer({name}={getattr(analyzer, name)!r:.60})"
        f"{reason}. Fit without that option, or store the model with quickbag.save or pickle."
    )


def _express_options(analyzer: Analyzer) -> dict[str, Any]:
    analyzer._validate_parameters()
    for name, default in Analyzer().get_params().items():
        value = getattr(analyzer, name)
        if name not in EXPRESSIBLE_OPTIONS and (value or None) != (default or None):
            _raise_inexpressible(analyzer, name)
    if analyzer.preprocessor is not None and analyzer.lowercase:
        reason = ", because there a preprocessor replaces lowercase"
        _raise_inexpressible(analyzer, "preprocessor", reason)
    has_custom_tokens = analyzer.tokenizer is not None or analyzer.token_pattern is not None
    if has_custom_tokens and (analyzer.min_length or 0) > 1:
        _raise_inexpressible(analyzer, "min_length", " beside a tokenizer or token_pattern")
    if analyzer.strip_accents:
        reason = ", because there it keeps letters such as 'ł' and 'ß', and splits Hangul and kana"
        _raise_inexpressible(analyzer, "strip_accents", reason)
    _check_language(analyzer, analyzer.unit == "word" and not has_custom_tokens)
    return {
        "analyzer": analyzer.unit,
        "lowercase": bool(analyzer.lowercase),
        "preprocessor": analyzer.preprocessor,
        "tokenizer": analyzer.tokenizer,
        "token_pattern": _express_token_pattern(analyzer),
        "stop_words": _express_stop_words(analyzer),
        "ngram_range": tuple(analyzer.ngram_range),
    }


def _check_language(analyzer: Analyzer, segments_words: bool) -> None:
    code = CODE_BY_NAME[resolve_language(analyzer.language)]
    rules = get_orthography(code, analyzer._word_rules.revision)
    # Other entries of words.characters only choose among spellings of the apostrophe.
    if (
        rules.lowercase != "lower"
        or rules.cased_rewrite
        or any(rules.text)
        or (segments_words and rules.words.rewrites)
        or (analyzer.stop_words and (any(rules.stop_words) or rules.has_unaccented_capitals))
    ):
        _raise_inexpressible(analyzer, "language", ", which has its own spelling rules")
    if segments_words and code in SEGMENTED_LANGUAGE_CODES:
        _raise_inexpressible(analyzer, "language", ", whose words need the built-in tokenizer")


def _express_token_pattern(analyzer: Analyzer) -> str | None:
    if analyzer.tokenizer is not None:
        return None
    if analyzer.token_pattern is not None:
        return analyzer.token_pattern
    if analyzer.min_length in (None, 2):
        return DEFAULT_TOKEN_PATTERN
    return rf"(?u)\b\w{{{analyzer.min_length or 1},}}\b"


def _express_stop_words(analyzer: Analyzer) -> list[str] | None:
    entries = sorted(analyzer.get_stop_words())
    if entries and isinstance(analyzer.stop_words, bool | str) and not analyzer.lowercase:
        _raise_inexpressible(analyzer, "stop_words", ", which matches in any letter case")
    tokenizer = analyzer._copy_with(
        preprocessor=None, stop_words=None, ngram_range=(1, 1), min_length=1
    )
    words = set()
    for entry in entries:
        if len(tokens := tokenizer(entry)) > 1:
            reason = f", because its entry {entry!r} is a phrase of several tokens"
            _raise_inexpressible(analyzer, "stop_words", reason)
        words.update(tokens)
    return sorted(words) or None


def _check_vocabulary(vectorizer: SklearnEstimator, analyzer: Analyzer) -> None:
    """Raise if many terms are in a script that scikit-learn's default pattern tokenizes badly."""
    if analyzer.unit != "word" or analyzer.tokenizer or analyzer.token_pattern:
        return
    terms = list(getattr(vectorizer, "vocabulary_", ()))
    sample = terms[:: len(terms) // MAX_CHECKED_TERMS + 1]
    # Repeated, a word of an unspaced script is still two words to the Analyzer.
    segment, find_runs = Analyzer(min_length=1, lowercase=False), re.compile(r"\w+").findall
    tokenize = vectorizer.build_tokenizer()
    mistokenized = [
        term
        for term in sample
        if not term.isascii()
        and (segment(term * 2) != find_runs(term * 2) or tokenize(term) != term.split(" "))
    ]
    if len(mistokenized) > MAX_MISTOKENIZED_FRACTION * len(sample):
        reason = f", the built-in tokenizer, which finds terms such as {mistokenized[0]!r}"
        _raise_inexpressible(analyzer, "tokenizer", reason)
