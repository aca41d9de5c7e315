"""`TextSpec`: everything that decides the terms of a document, as a hashable value."""

import math
import sys
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from numbers import Integral
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from quickbag import _native
from quickbag._text.word_rules import LATEST_RULES, WordRules

DEFAULT_TOKEN_PATTERN = r"(?u)\b\w\w+\b"
MAX_SKIP_GRAMS = 10_000
MAX_MIN_LENGTH = 1 << 30
UNITS = ("word", "char", "char_wb")
MISSING_ACTIONS = ("error", "empty")
COMPOUND_ACTIONS = ("split", "keep", "drop")
# Reading parameters takes as long as a short document does, so it is memoized for these types.
IMMUTABLE_TYPES = frozenset({type(None), bool, int, str, tuple})
MEMOIZED_SPEC_COUNT = 32
# The parameters of scikit-learn's vectorizers that an `Analyzer` replaces.
TEXT_OPTION_DEFAULTS = {
    "lowercase": True,
    "strip_accents": None,
    "preprocessor": None,
    "tokenizer": None,
    "stop_words": None,
    "token_pattern": DEFAULT_TOKEN_PATTERN,
    "ngram_range": (1, 1),
}

type Parameters = Mapping[str, Any]
type StepName = Literal[
    "decode", "analyze", "preprocess", "strip_accents", "tokenize", "map_token", "ngrams"
]


class NgramRange(NamedTuple):
    min_n: int
    max_n: int

    @classmethod
    def clamp(cls, min_n: int, max_n: int) -> NgramRange:
        """Return the range in integers that the core can hold."""
        return cls(min(int(min_n), sys.maxsize), min(int(max_n), sys.maxsize))


class Decoding(NamedTuple):
    """How a document becomes a string. The fields are scikit-learn's parameters."""

    input: str = "content"
    encoding: str = "utf-8"
    decode_error: str = "strict"


class SklearnOptions(NamedTuple):
    """The options of scikit-learn's built-in analyzers. `stop_words` is the resolved list."""

    unit: str = "word"
    lowercase: bool = True
    strip_accents: str | None = None
    token_pattern: str | None = DEFAULT_TOKEN_PATTERN
    stop_words: frozenset[str] | None = None
    ngram_range: NgramRange = NgramRange(1, 1)


class AnalyzerOptions(NamedTuple):
    """The parameters of `Analyzer` that are data, and its word rules."""

    language: str
    stem: bool | str
    stop_words: bool | str | tuple[str, ...]
    map_token_keys: tuple[object, ...]
    strip_html: bool
    token_pattern: str | None
    lowercase: bool
    strip_accents: bool
    min_length: int | None
    emoji: bool
    unit: str
    ngram_range: NgramRange
    skip: int
    break_ngrams: bool
    user_words: tuple[object, ...]
    urls: str
    numbers: str
    missing: str
    rules: WordRules


class PythonStep:
    """A callable that replaces a built-in step. It is compared by identity alone.

    `reason` says where it came from, as `inspect.engine` reports it. A step whose `function` is
    None passes documents on unchanged.
    """

    __slots__ = ("function", "name", "reason")

    def __init__(self, name: StepName, function: Any, reason: str) -> None:
        self.name, self.function, self.reason = name, function, reason

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, PythonStep)
            and self.function is other.function
            and (self.name, self.reason) == (other.name, other.reason)
        )

    def __hash__(self) -> int:
        return id(self.function)


class TextSpec(NamedTuple):
    options: SklearnOptions | AnalyzerOptions = SklearnOptions()
    steps: tuple[PythonStep, ...] = ()
    decoding: Decoding = Decoding()


def make_callable_spec(analyzer: Callable[[Any], object], reason: str) -> TextSpec:
    """Return the spec in which `analyzer` produces all terms of a decoded document."""
    return TextSpec(steps=(PythonStep("analyze", analyzer, reason),))


def make_document_analyzer_spec(analyzer: Callable[[Any], object] | None, reason: str) -> TextSpec:
    """Return the spec in which `analyzer` gets each document as it is, and decodes it too."""
    return TextSpec(
        steps=(PythonStep("decode", None, reason), PythonStep("analyze", analyzer, reason))
    )


PRETOKENIZED_SPEC = make_document_analyzer_spec(None, "the rows are tokens")

BOOLEAN = (bool, np.bool_), "a bool"
FUNCTION = (type(None), Callable), "a callable or None"
# The accepted types of each parameter of `Analyzer`, and their description.
ANALYZER_TYPES: dict[str, tuple[Any, str]] = {
    "language": (str, "a str"),
    "stem": ((bool, np.bool_, str), "a bool or 'porter'"),
    "stop_words": ((type(None), bool, Collection), "a bool, a str, a collection of str or None"),
    "map_token": ((type(None), Mapping, Callable), "a callable, a mapping or None"),
    "strip_html": BOOLEAN,
    "preprocessor": FUNCTION,
    "tokenizer": FUNCTION,
    "token_pattern": ((type(None), str), "a str or None"),
    "lowercase": BOOLEAN,
    "strip_accents": BOOLEAN,
    "min_length": ((type(None), int, Integral), "an int or None"),
    "emoji": BOOLEAN,
    "unit": (str, "a str"),
    "ngram_range": ((tuple, list), "a tuple"),
    "skip": ((int, Integral), "an int"),
    "break_ngrams": BOOLEAN,
    "user_words": ((type(None), Collection), "a collection of str or None"),
    "urls": (str, f"one of {COMPOUND_ACTIONS}"),
    "numbers": (str, f"one of {COMPOUND_ACTIONS}"),
    "missing": (str, f"one of {MISSING_ACTIONS}"),
}
REVISION_2_DEFAULTS = {"user_words": None, "urls": "split", "numbers": "split", "missing": "error"}
"""The parameters that an `Analyzer` stored with revision 1 of the word rules lacks."""
_get_analyzer_values = itemgetter(*ANALYZER_TYPES)
ANALYZER_DEFAULTS: Parameters = {
    **dict.fromkeys(ANALYZER_TYPES),
    **dict.fromkeys(("stem", "strip_html", "strip_accents", "emoji", "break_ngrams"), False),
    "language": "english",
    "lowercase": True,
    "unit": "word",
    "ngram_range": (1, 1),
    "skip": 0,
    **REVISION_2_DEFAULTS,
}
ANALYZER_STEPS: dict[str, StepName] = {
    "preprocessor": "preprocess",
    "tokenizer": "tokenize",
    "map_token": "map_token",
}


class InvalidParameterError(ValueError, TypeError):
    """Like scikit-learn's error of this name, it is caught as either base class."""


def _raise_invalid_parameter(name: str, expected: str, value: object) -> None:
    raise InvalidParameterError(f"{name} must be {expected}; got {value!r}.")


def make_analyzer_spec(parameters: Parameters, rules: WordRules = LATEST_RULES) -> TextSpec:
    """Return the spec for all the parameters of `Analyzer`, after checking their types."""
    values = _get_analyzer_values(parameters)
    if IMMUTABLE_TYPES.issuperset(map(type, values)):
        return _read_immutable_analyzer_values(rules, *values)
    return _read_analyzer_parameters(parameters, rules)


@lru_cache(MEMOIZED_SPEC_COUNT, typed=True)
def _read_immutable_analyzer_values(rules: WordRules, *values: object) -> TextSpec:
    return _read_analyzer_parameters(dict(zip(ANALYZER_TYPES, values, strict=True)), rules)


def _read_analyzer_parameters(parameters: Parameters, rules: WordRules) -> TextSpec:
    for name, (types, description) in ANALYZER_TYPES.items():
        if not isinstance(parameters[name], types):
            _raise_invalid_parameter(name, description, parameters[name])
    stop_words, map_token = parameters["stop_words"], parameters["map_token"]
    if not isinstance(stop_words, bool | str):
        stop_words = () if stop_words is None else tuple(stop_words)
    if isinstance(user_words := parameters["user_words"], str):
        _raise_invalid_parameter("user_words", ANALYZER_TYPES["user_words"][1], user_words)
    options = AnalyzerOptions(
        parameters["language"],
        parameters["stem"],
        stop_words,
        _get_keys(map_token) if map_token is not None and isinstance(map_token, Mapping) else (),
        parameters["strip_html"],
        parameters["token_pattern"] or None,
        parameters["lowercase"],
        parameters["strip_accents"],
        parameters["min_length"],
        parameters["emoji"],
        parameters["unit"],
        _read_ngram_range(parameters["ngram_range"]),
        parameters["skip"],
        parameters["break_ngrams"],
        () if user_words is None else tuple(user_words),
        parameters["urls"],
        parameters["numbers"],
        parameters["missing"],
        rules,
    )
    steps = [
        PythonStep(step, parameters[name], f"{name} is a callable")
        for name, step in ANALYZER_STEPS.items()
        if parameters[name] is not None
    ]
    return TextSpec(options, tuple(steps))


def _read_ngram_range(value: Any) -> NgramRange:
    are_integers = len(value) == 2 and hasattr(value[0], "__index__")
    if not (are_integers and hasattr(value[1], "__index__") and 1 <= value[0] <= value[1]):
        expected = "integers (min_n, max_n) with 1 <= min_n <= max_n"
        _raise_invalid_parameter("ngram_range", expected, value)
    return NgramRange.clamp(*value)


_last_read_keys: tuple[tuple[int, int], tuple[object, ...]] = ((0, 0), ())


def _get_keys(mapping: Mapping[object, object]) -> tuple[object, ...]:
    """Return the keys of `mapping`. Repeating this for an unchanged dict takes constant time."""
    global _last_read_keys
    if not isinstance(mapping, dict) or type(mapping).__iter__ is not dict.__iter__:
        return tuple(mapping)
    revision, (last_revision, keys) = (
        (id(mapping), _native.watch_dict_keys(mapping)),
        _last_read_keys,
    )
    if revision != last_revision:
        keys = tuple(mapping)
        _last_read_keys = revision, keys
    return keys


def validate_analyzer_options(options: AnalyzerOptions, steps: Collection[StepName]) -> None:
    """Raise ValueError for a value out of range, or for options that exclude each other."""
    if isinstance(options.stem, str) and options.stem != "porter":
        _raise_invalid_parameter("stem", "a bool or 'porter'", options.stem)
    if options.unit not in UNITS:
        _raise_invalid_parameter("unit", f"one of {UNITS}", options.unit)
    for name, action in (("urls", options.urls), ("numbers", options.numbers)):
        if action not in COMPOUND_ACTIONS:
            _raise_invalid_parameter(name, ANALYZER_TYPES[name][1], action)
    if options.missing not in MISSING_ACTIONS:
        _raise_invalid_parameter("missing", ANALYZER_TYPES["missing"][1], options.missing)
    if options.min_length is not None and not 1 <= options.min_length <= MAX_MIN_LENGTH:
        _raise_invalid_parameter("min_length", f"from 1 to {MAX_MIN_LENGTH}", options.min_length)
    if options.skip < 0:
        _raise_invalid_parameter("skip", "at least 0", options.skip)
    skip, max_n = int(options.skip), options.ngram_range.max_n
    if skip and (
        max(skip, max_n) > MAX_SKIP_GRAMS or math.comb(max_n - 1 + skip, skip) > MAX_SKIP_GRAMS
    ):
        raise ValueError(
            f"skip={skip} and ngram_range={tuple(options.ngram_range)} give over "
            f"{MAX_SKIP_GRAMS:,} terms for each token."
        )
    tokenizers = {"tokenizer": "tokenize" in steps, "token_pattern": options.token_pattern}
    revision_2_options = {
        "user_words": options.user_words,
        "urls": options.urls != "split",
        "numbers": options.numbers != "split",
    }
    if options.rules.revision == 1 and (used := _list_used(revision_2_options)):
        raise ValueError(
            f"{used[0]} needs revision 2 of the word rules, but this stored Analyzer has revision "
            "1. Refit the model, or use sklearn.base.clone(analyzer)."
        )
    builtin_tokenizer_options = {"emoji": options.emoji} | revision_2_options
    word_options = (
        tokenizers
        | builtin_tokenizer_options
        | {
            name: getattr(options, name)
            for name in ("stem", "stop_words", "min_length", "skip", "break_ngrams")
        }
    )
    word_options["map_token"] = "map_token" in steps
    if options.unit != "word" and (used := _list_used(word_options)):
        raise ValueError(f"{used[0]} needs unit='word'; got unit={options.unit!r}.")
    if len(used := _list_used(tokenizers) + _list_used(builtin_tokenizer_options)[:1]) > 1:
        raise ValueError(f"{' and '.join(used)} are mutually exclusive.")


def _list_used(options: Mapping[str, object]) -> list[str]:
    return [name for name, value in options.items() if value]
