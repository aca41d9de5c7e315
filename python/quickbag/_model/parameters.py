"""The estimators' parameters as data, for records that are made or read without scikit-learn."""

from collections.abc import Callable
from numbers import Real

import numpy as np

from quickbag._model.records import WORD_RULES, EstimatorRecord
from quickbag._model.weighting import TfidfOptions
from quickbag._text.spec import ANALYZER_DEFAULTS, TEXT_OPTION_DEFAULTS, UNITS, Decoding, Parameters
from quickbag._text.word_rules import LATEST_RULES

_VECTORIZER_DEFAULTS = {
    **Decoding()._asdict(),
    **TEXT_OPTION_DEFAULTS,
    "analyzer": "word",
    "binary": False,
}
_COUNT_DEFAULTS = _VECTORIZER_DEFAULTS | {
    "min_df": 1,
    "max_df": 1.0,
    "max_features": None,
    "vocabulary": None,
}
_HASHING_DEFAULTS = {"n_features": 2**20, "alternate_sign": True, "dtype": np.float64}
DEFAULTS: dict[str, Parameters] = {
    "Analyzer": ANALYZER_DEFAULTS,
    "BM25Transformer": {"k1": 1.5, "b": 0.75},
    "CountVectorizer": _COUNT_DEFAULTS | {"dtype": np.int64},
    "DictVectorizer": {"dtype": np.float64, "separator": "=", "sort": True, "sparse": True},
    "FeatureHasher": _HASHING_DEFAULTS | {"input_type": "dict"},
    "HashingVectorizer": _VECTORIZER_DEFAULTS | _HASHING_DEFAULTS | {"norm": "l2"},
    "TermWeighter": {"tf": "count", "idf": "smooth", "norm": "l2"},
    "TextStats": dict.fromkeys(["analyzer", "vocabulary", "word_lists"]),
    "TfidfTransformer": TfidfOptions()._asdict(),
    "TfidfVectorizer": _COUNT_DEFAULTS | TfidfOptions()._asdict() | {"dtype": np.float64},
}


def _is_ngram_range(value: object) -> bool:
    match value:
        case (int(min_n), int(max_n)):
            return 0 <= min_n <= max_n
    return False


# The parameters that neither `make_analyzer_spec`, the compilation of a spec nor the core checks.
CONSTRAINTS: dict[str, Callable[[object], bool]] = {
    **dict.fromkeys(
        [
            "alternate_sign",
            "binary",
            "lowercase",
            "smooth_idf",
            "sparse",
            "sublinear_tf",
            "use_idf",
        ],
        lambda value: isinstance(value, bool | np.bool_),
    ),
    "analyzer": lambda value: isinstance(value, EstimatorRecord) or value in UNITS,
    "b": lambda value: isinstance(value, Real) and 0 <= float(value) <= 1,
    "decode_error": lambda value: value in ("strict", "ignore", "replace"),
    "dtype": lambda value: value is None or np.dtype(value).kind in "biufc",  # type: ignore[call-overload]
    "encoding": lambda value: isinstance(value, str),
    "idf": lambda value: value in ("smooth", "plain", None),
    "input": lambda value: value in ("content", "file", "filename"),
    "input_type": lambda value: value in ("dict", "pair", "string"),
    "k1": lambda value: isinstance(value, Real) and 0 <= float(value) < np.inf,
    "ngram_range": _is_ngram_range,
    "norm": lambda value: value in ("l1", "l2", None),
    "preprocessor": lambda value: value is None,
    "separator": lambda value: isinstance(value, str),
    "tf": lambda value: value in ("count", "share", "log", "binary"),
    "tokenizer": lambda value: value is None,
}


def complete_parameters(class_name: str, parameters: Parameters) -> Parameters:
    """Validate `parameters`, add the defaults, and sort them by name as ``get_params`` does."""
    defaults = DEFAULTS[class_name]
    for name, value in parameters.items():
        if name not in defaults:
            raise ValueError(f"{class_name} has no parameter {name!r}")
        if value is not defaults[name] and name in CONSTRAINTS and not CONSTRAINTS[name](value):
            raise ValueError(f"{class_name} cannot have {name}={value!r}")
    return dict(sorted({**defaults, **parameters}.items()))


def make_unfitted_record(class_name: str, parameters: Parameters) -> EstimatorRecord:
    """Return the record that the estimator ``class_name(**parameters)`` would save."""
    parameters = complete_parameters(class_name, parameters)
    if class_name != "Analyzer":
        return EstimatorRecord(class_name, parameters)
    rules = LATEST_RULES.resolve(parameters["language"], parameters["stop_words"])
    return EstimatorRecord(class_name, parameters, {WORD_RULES: rules})
