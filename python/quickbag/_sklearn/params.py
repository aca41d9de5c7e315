"""Reads a vectorizer's parameters and overrides into the options of the lower layers."""

from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from numbers import Integral
from operator import attrgetter
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction import FeatureHasher, text

from quickbag._io.sparse import validate_dtype
from quickbag._model.pruning import PruningOptions
from quickbag._model.vectorizer import OutputOptions
from quickbag._model.weighting import TfidfOptions, Weighting
from quickbag._native import FeatureHashing
from quickbag._sklearn import private_api
from quickbag._sklearn.private_api import NGRAM_HOOKS, TEXT_HOOKS, SklearnEstimator, is_analyzer
from quickbag._text.spec import (
    IMMUTABLE_TYPES,
    MEMOIZED_SPEC_COUNT,
    TEXT_OPTION_DEFAULTS,
    UNITS,
    Decoding,
    NgramRange,
    PythonStep,
    SklearnOptions,
    TextSpec,
    make_callable_spec,
    make_document_analyzer_spec,
)

DEFAULT_TEXT_OPTIONS = tuple(TEXT_OPTION_DEFAULTS.values())
TEXT_PARAMETERS = ("analyzer", *TEXT_OPTION_DEFAULTS, *Decoding._fields)

_get_text_options = attrgetter(*TEXT_OPTION_DEFAULTS)
_get_text_parameters = attrgetter(*TEXT_PARAMETERS)
_get_decoding = attrgetter(*Decoding._fields)


def read_analyzer(analyzer: Any) -> TextSpec:
    """Return the spec of an `Analyzer` or of any other callable."""
    if is_analyzer(analyzer):
        spec: TextSpec = analyzer._get_text_spec()
        return spec
    return make_callable_spec(analyzer, "analyzer is a callable")


def read_text_spec(vectorizer: SklearnEstimator) -> TextSpec:
    """Return the spec for the current parameters and methods of one of the three vectorizers."""
    overrides, values = TEXT_HOOKS.find_overrides(vectorizer), _get_text_parameters(vectorizer)
    if overrides or not IMMUTABLE_TYPES.issuperset(map(type, values)):
        return _read_any_text_spec(vectorizer, overrides)
    # The bounds are passed on their own too, because (1.0, 2.0) is not the range (1, 2).
    spec = _read_immutable_text_spec(*values, *vectorizer.ngram_range)
    if spec is None:
        return _read_any_text_spec(vectorizer, overrides)
    if spec.options.stop_words:
        private_api.warn_of_inconsistent_stop_words(vectorizer, spec.options.stop_words)
    return spec


@lru_cache(MEMOIZED_SPEC_COUNT, typed=True)
def _read_immutable_text_spec(*values: object) -> TextSpec | None:
    """Return None if a step runs in Python, since that is a method of the actual vectorizer."""
    vectorizer = text.CountVectorizer(**dict(zip(TEXT_PARAMETERS, values, strict=False)))
    private_api.skip_stop_words_check(vectorizer)
    spec = _read_any_text_spec(vectorizer, {})
    return None if spec.steps else spec


def _read_any_text_spec(vectorizer: SklearnEstimator, overrides: Mapping[str, object]) -> TextSpec:
    if "build_analyzer" in overrides:
        return make_document_analyzer_spec(
            vectorizer.build_analyzer(), "build_analyzer is overridden"
        )
    if not callable(analyzer := vectorizer.analyzer):
        options, steps = _read_sklearn_options(vectorizer, overrides)
        spec = TextSpec(options, steps)
    else:
        if is_analyzer(analyzer) and not _has_default_text_options(vectorizer):
            _reject_text_options(vectorizer)
        spec = read_analyzer(analyzer)
    if "decode" in overrides:
        decode = PythonStep("decode", vectorizer.decode, "decode is overridden")
        spec = spec._replace(steps=(decode, *spec.steps))
    decoding = _get_decoding(vectorizer)
    return spec if decoding == spec.decoding else spec._replace(decoding=Decoding(*decoding))


def _has_default_text_options(vectorizer: SklearnEstimator) -> bool:
    return vectorizer.stop_words is None and _get_text_options(vectorizer) == DEFAULT_TEXT_OPTIONS


def _reject_text_options(vectorizer: SklearnEstimator) -> None:
    for name, default in TEXT_OPTION_DEFAULTS.items():
        value = getattr(vectorizer, name)
        if value is not None and (default is None or value != default):
            raise ValueError(
                f"{name}={value!r} has no effect with an Analyzer. It belongs on the Analyzer: "
                f"write {type(vectorizer).__name__}(analyzer=Analyzer({name}=...))."
            )


def _read_sklearn_options(
    vectorizer: SklearnEstimator, overrides: Mapping[str, object]
) -> tuple[SklearnOptions, tuple[PythonStep, ...]]:
    unit, accents, stop_words = vectorizer.analyzer, vectorizer.strip_accents, None
    if unit not in UNITS:
        raise ValueError(f"{unit} is not a valid tokenization scheme/analyzer")
    if unit == "word" and (vectorizer.stop_words is not None or "get_stop_words" in overrides):
        stop_words = vectorizer.get_stop_words()
        private_api.warn_of_inconsistent_stop_words(vectorizer, stop_words)
        stop_words = None if stop_words is None else frozenset(stop_words)
    steps: tuple[PythonStep, ...] = ()
    if (
        overrides
        or callable(accents)
        or not (vectorizer.preprocessor is vectorizer.tokenizer is None)
    ):
        steps = tuple(_read_python_steps(vectorizer, overrides))
    if reason := _get_ngram_fallback_reason(vectorizer, overrides, stop_words):
        function = private_api.build_ngram_function(vectorizer, stop_words)
        steps += (PythonStep("ngrams", function, reason),)
    options = SklearnOptions(
        unit,
        bool(vectorizer.lowercase),
        accents if accents and not callable(accents) else None,
        vectorizer.token_pattern,
        None if reason else stop_words,
        NgramRange(1, 1) if reason else NgramRange.clamp(*vectorizer.ngram_range),
    )
    return options, steps


def _read_python_steps(
    vectorizer: SklearnEstimator, overrides: Mapping[str, object]
) -> Iterator[PythonStep]:
    if "build_preprocessor" in overrides:
        reason = "build_preprocessor is overridden"
        yield PythonStep("preprocess", vectorizer.build_preprocessor(), reason)
    elif vectorizer.preprocessor is not None:
        yield PythonStep("preprocess", vectorizer.preprocessor, "preprocessor is a callable")
    elif vectorizer.strip_accents and callable(vectorizer.strip_accents):
        yield PythonStep("strip_accents", vectorizer.strip_accents, "strip_accents is a callable")
    if vectorizer.analyzer != "word":
        return
    if "build_tokenizer" in overrides:
        yield PythonStep("tokenize", vectorizer.build_tokenizer(), "build_tokenizer is overridden")
    elif vectorizer.tokenizer is not None:
        yield PythonStep("tokenize", vectorizer.tokenizer, "tokenizer is a callable")


def _get_ngram_fallback_reason(
    vectorizer: SklearnEstimator,
    overrides: Mapping[str, object],
    stop_words: frozenset[object] | None,
) -> str | None:
    if overrides and (
        hooks := overrides.keys() & {NGRAM_HOOKS[vectorizer.analyzer], private_api.WHITESPACE_HOOK}
    ):
        return f"{min(hooks)} is overridden"
    min_n, max_n = vectorizer.ngram_range
    are_integers = type(min_n) is type(max_n) is int or (
        isinstance(min_n, Integral) and isinstance(max_n, Integral)
    )
    if not (are_integers and 0 <= min_n <= max_n):
        return "ngram_range is not a range of integers"
    if stop_words and not _are_strings(stop_words):
        return "a stop word is not a string"
    return None


def _are_strings(values: frozenset[object]) -> bool:
    try:
        "".join(values)  # type: ignore[arg-type]
    except TypeError:
        return False
    return True


def read_dtype(estimator: SklearnEstimator, default: type) -> np.dtype:
    """`default` is what ``dtype=None`` gives."""
    return validate_dtype(np.dtype(default if estimator.dtype is None else estimator.dtype))


def read_output_options(
    vectorizer: SklearnEstimator, weighting: Weighting | None = None
) -> OutputOptions:
    """Return the options of a ``CountVectorizer``."""
    return OutputOptions(read_dtype(vectorizer, np.int32), bool(vectorizer.binary), weighting)


def read_pruning_options(vectorizer: SklearnEstimator, output: OutputOptions) -> PruningOptions:
    return PruningOptions(
        vectorizer.min_df,
        vectorizer.max_df,
        vectorizer.max_features,
        output.binary or output.dtype.kind == "b",
        None if is_analyzer(vectorizer.analyzer) else get_sum_dtype(output.dtype),
    )


@cache
def get_sum_dtype(dtype: np.dtype) -> np.dtype:
    sum_dtype: np.dtype = sp.csr_array((1, 1), dtype=dtype).sum(axis=0).dtype
    return sum_dtype


def read_tfidf_options(estimator: SklearnEstimator) -> TfidfOptions:
    return TfidfOptions(
        estimator.norm, estimator.use_idf, estimator.smooth_idf, estimator.sublinear_tf
    )


def read_hasher(vectorizer: SklearnEstimator) -> SklearnEstimator | None:
    """Return the estimator that has the hashing parameters, or None if it hashes in its own way."""
    if not private_api.HASHER_HOOKS.find_overrides(vectorizer):
        return vectorizer
    hasher = private_api.build_hasher(vectorizer)
    is_standard = FeatureHasher in (type(hasher), vars(type(hasher)).get("_sklearn_class"))
    return hasher if is_standard and hasher.input_type == "string" else None


def read_feature_hashing(estimator: SklearnEstimator) -> FeatureHashing:
    count = estimator.n_features
    if (type(count) is not int and not isinstance(count, Integral)) or int(count) < 1:
        raise ValueError(f"n_features must be a positive integer; got {count!r}.")
    return FeatureHashing(int(count), bool(estimator.alternate_sign))
