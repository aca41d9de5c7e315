"""The records of scikit-learn's own classes, and the checks that a model's arrays fit together."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from quickbag._model.parameters import DEFAULTS
from quickbag._model.records import EstimatorRecord, ModelRecord, PipelineRecord, SparseRecord
from quickbag._model.statistics import STATISTICS_COLUMNS

MAX_BRANCHES = 1000
CONSTANT_PREDICTOR = "_ConstantPredictor"
"""What ``OneVsRestClassifier`` fits for a class that all rows have, or none."""


class Schema(NamedTuple):
    module: str
    attributes: tuple[str, ...] = ()
    """The fitted attributes that a file holds. No other is ever loaded."""


_INPUT = ("n_features_in_", "feature_names_in_", "_sklearn_output_config")
_REGRESSOR = (
    *(*_INPUT, "coef_", "intercept_", "n_iter_", "solver_", "alpha_", "l1_ratio_"),
    # For ``partial_fit``.
    *("t_", "_standard_coef", "_standard_intercept", "_average_coef", "_average_intercept"),
)
_CLASSIFIER = (*_REGRESSOR, "classes_", "_label_binarizer")
_NAIVE_BAYES = (
    *(*_INPUT, "classes_", "class_log_prior_", "feature_log_prob_"),
    *("class_count_", "feature_count_", "feature_all_"),
)

LINEAR_CLASSIFIERS = {
    "LinearSVC": Schema("svm", _CLASSIFIER),
    **dict.fromkeys(
        [
            "LogisticRegression",
            "LogisticRegressionCV",
            "Perceptron",
            "RidgeClassifier",
            "RidgeClassifierCV",
            "SGDClassifier",
        ],
        Schema("linear_model", _CLASSIFIER),
    ),
}
REGRESSORS = {
    "LinearSVR": Schema("svm", _REGRESSOR),
    **dict.fromkeys(
        ["ElasticNet", "Lasso", "LinearRegression", "Ridge", "RidgeCV", "SGDRegressor"],
        Schema("linear_model", _REGRESSOR),
    ),
}
NAIVE_BAYES = dict.fromkeys(
    ["BernoulliNB", "ComplementNB", "MultinomialNB"], Schema("naive_bayes", _NAIVE_BAYES)
)
BASE_ESTIMATORS = LINEAR_CLASSIFIERS | REGRESSORS | NAIVE_BAYES
FINAL_ESTIMATORS = BASE_ESTIMATORS | {
    "OneVsRestClassifier": Schema(
        "multiclass", (*_INPUT, "classes_", "estimators_", "label_binarizer_")
    )
}
SCHEMAS = FINAL_ESTIMATORS | {
    CONSTANT_PREDICTOR: Schema("multiclass", (*_INPUT, "y_")),
    "FeatureUnion": Schema("pipeline", ("_sklearn_output_config",)),
    "LabelBinarizer": Schema("preprocessing", ("classes_", "y_type_", "sparse_input_")),
    "Normalizer": Schema("preprocessing", _INPUT),
}
OWN_CLASS_NAMES = (
    *("Analyzer", "BM25Transformer", "CountVectorizer", "FeatureHasher", "HashingVectorizer"),
    *("SequenceVectorizer", "TermWeighter", "TextStats", "TfidfTransformer", "TfidfVectorizer"),
    *("DictVectorizer", "TruncatedSVD"),
)
"""No class is ever loaded but these and those of `SCHEMAS`."""
UNION_PARAMETERS = ("transformer_list", "transformer_weights", "verbose_feature_names_out")
"""A file cannot set ``n_jobs``, which would start processes."""
SAME_WIDTH_CLASSES = (
    "BM25Transformer",
    "Binarizer",
    "Normalizer",
    "TermWeighter",
    "TfidfTransformer",
)


class Branch(NamedTuple):
    """A transformer of a ``FeatureUnion``."""

    steps: list[EstimatorRecord]
    weight: float


def list_steps(record: ModelRecord) -> list[EstimatorRecord]:
    """Return the steps of a pipeline and of those nested in it, or the one estimator."""
    if isinstance(record, PipelineRecord):
        return [estimator for _, step in record.steps for estimator in list_steps(step)]
    if not isinstance(record, EstimatorRecord):
        raise ValueError(f"a step is {record!r}, not an estimator")
    return [record]


def list_branches(union: EstimatorRecord) -> list[Branch]:
    if unknown := union.parameters.keys() - UNION_PARAMETERS:
        raise ValueError(f"FeatureUnion cannot have the parameter {min(unknown)}")
    weights = union.parameters.get("transformer_weights") or {}
    if not (transformers := union.parameters["transformer_list"]):
        raise ValueError("FeatureUnion has no transformer")
    return [
        Branch(list_steps(step), 1.0 if weights.get(name) is None else 1.0 * weights[name])
        for name, step in transformers
    ]


def is_multilabel(record: EstimatorRecord) -> bool:
    binarizer = record.attributes.get("label_binarizer_", record.attributes.get("_label_binarizer"))
    return binarizer is not None and binarizer.attributes["y_type_"] == "multilabel-indicator"


def validate_model(record: ModelRecord) -> None:
    """Raise ValueError if the arrays of an estimator, or the steps of a pipeline, do not match."""
    for estimator in record.iter_records():
        if estimator.class_name not in (*SCHEMAS, *OWN_CLASS_NAMES):
            raise ValueError(f"it holds the unknown class {estimator.class_name!r}")
        if estimator.attributes.keys() - {"_sklearn_output_config"}:
            _validate_fitted_estimator(estimator)
    steps = list_steps(record)
    if (branch_count := _count_branches(steps)) > MAX_BRANCHES:
        raise ValueError(f"its unions have {branch_count:,} branches; the limit is {MAX_BRANCHES}")
    for step in steps[:-1]:
        if step.class_name in FINAL_ESTIMATORS:
            raise ValueError(f"{step.class_name} is not the last step of its pipeline")
    count_columns(steps)


def _count_branches(steps: Sequence[EstimatorRecord]) -> int:
    unions = (list_branches(step) for step in steps if step.class_name == "FeatureUnion")
    return math.prod(sum(_count_branches(branch.steps) for branch in union) for union in unions)


def count_columns(steps: Sequence[EstimatorRecord], count: int | None = None) -> int | None:
    """Return the number of columns that `steps` make of `count` columns, or None if unknown."""
    for step in steps:
        expected = _get_input_count(step)
        if None not in (count, expected) and count != expected:
            raise ValueError(f"{step.class_name} has {expected:,} columns, but follows {count:,}")
        count = _get_output_count(step, count if expected is None else expected)
    return count


def _get_input_count(record: EstimatorRecord) -> int | None:
    for name in ("coef_", "feature_log_prob_", "components_"):
        if name in record.attributes:
            return int(record.attributes[name].shape[-1])
    return record.attributes.get("n_features_in_")


def _get_output_count(record: EstimatorRecord, input_count: int | None) -> int | None:
    name, parameters, attributes = record.class_name, record.parameters, record.attributes
    if name == "FeatureUnion":
        counts = [count_columns(branch.steps, input_count) for branch in list_branches(record)]
        return None if None in counts else sum(filter(None, counts))
    if name == "TextStats":
        has_vocabulary = parameters.get("vocabulary") is not None
        return len(STATISTICS_COLUMNS) + has_vocabulary + len(parameters.get("word_lists") or ())
    if name in ("FeatureHasher", "HashingVectorizer"):
        return int(parameters.get("n_features", DEFAULTS["HashingVectorizer"]["n_features"]))
    if name in SAME_WIDTH_CLASSES:
        return input_count
    columns = attributes.get(
        "components_", attributes.get("vocabulary_", parameters.get("vocabulary"))
    )
    return None if columns is None or name == "SequenceVectorizer" else len(columns)


def _validate_fitted_estimator(record: EstimatorRecord) -> None:
    name, attributes = record.class_name, record.attributes
    if name in SCHEMAS and (unknown := attributes.keys() - SCHEMAS[name].attributes):
        raise ValueError(f"{name} cannot have the attribute {min(unknown)}")
    if name in NAIVE_BAYES:
        shape = _count_classes(record), _get_array(record, "feature_log_prob_").shape[-1]
        _check_shapes(record, ["feature_log_prob_", "feature_count_"], shape)
        _check_shapes(record, ["feature_all_"], shape[1:])
        _get_array(record, "class_log_prior_")
        _check_shapes(record, ["class_log_prior_", "class_count_"], shape[:1])
    elif name in BASE_ESTIMATORS:
        _validate_linear_model(record)
    elif name == "OneVsRestClassifier":
        _validate_one_vs_rest(record)
    elif name == CONSTANT_PREDICTOR and _get_array(record, "y_").tolist() not in ([0], [1]):
        raise ValueError(f"{name} has y_={attributes['y_']}, not 0 or 1")
    elif name == "TruncatedSVD":
        shape = len(components := _get_array(record, "components_")), components.shape[-1]
        _check_shapes(record, ["components_"], shape)
    column_count = _get_input_count(record)
    if column_count != attributes.get("n_features_in_", column_count):
        raise ValueError(
            f"{name} has {column_count:,} columns, but "
            f"n_features_in_={attributes['n_features_in_']!r}"
        )


def _validate_linear_model(record: EstimatorRecord) -> None:
    name, attributes = record.class_name, record.attributes
    coefficients = attributes.get("coef_")
    shape = (
        coefficients if isinstance(coefficients, SparseRecord) else _get_array(record, "coef_")
    ).shape
    row_count = math.prod(shape[:-1])
    expected = row_count if name in REGRESSORS else _count_scores(record)
    if len(shape) not in (1, 2) or row_count != expected or not row_count:
        raise ValueError(f"{name} has a coef_ of shape {shape}, but needs {expected or 1:,} rows")
    if not isinstance(attributes.get("intercept_"), int | float):
        _get_array(record, "intercept_")
        _check_shapes(record, ["intercept_"], (row_count,))
    _check_shapes(record, ["_standard_intercept", "_average_intercept"], (row_count,))
    _check_shapes(
        record,
        ["_standard_coef", "_average_coef"],
        shape,
        (row_count, shape[-1]),
        shape[-1:] if row_count == 1 else shape,
    )


def _validate_one_vs_rest(record: EstimatorRecord) -> None:
    estimators, expected = record.attributes["estimators_"], _count_scores(record)
    if not isinstance(estimators, list) or len(estimators) != expected:
        raise ValueError(f"OneVsRestClassifier needs {expected:,} estimators_")
    names = {getattr(each, "class_name", "Pipeline") for each in estimators} - {CONSTANT_PREDICTOR}
    if len(names) > 1 or not names <= BASE_ESTIMATORS.keys():
        raise ValueError(f"OneVsRestClassifier cannot hold {' and '.join(sorted(names))}")
    for estimator in estimators:
        _validate_fitted_estimator(estimator)
        count_columns([estimator], record.attributes["n_features_in_"])
        if estimator.class_name in LINEAR_CLASSIFIERS | NAIVE_BAYES and (
            _count_classes(estimator) != 2 or is_multilabel(estimator)
        ):
            raise ValueError(f"OneVsRestClassifier has a {estimator.class_name} that is not binary")


def _count_classes(record: EstimatorRecord) -> int:
    classes = record.attributes.get("classes_")
    if not (isinstance(classes, np.ndarray) and classes.ndim == 1 and len(classes)):
        raise ValueError(f"{record.class_name} needs an array of strings or numbers as classes_")
    return len(classes)


def _count_scores(classifier: EstimatorRecord) -> int:
    class_count = _count_classes(classifier)
    for name in ("label_binarizer_", "_label_binarizer"):
        if name in classifier.attributes:
            binarizer = classifier.attributes[name]
            label_types = ("multilabel-indicator", "multiclass" if class_count > 2 else "binary")
            if not (
                binarizer.class_name == "LabelBinarizer"
                and binarizer.attributes["y_type_"] in label_types
                and np.array_equal(
                    binarizer.attributes["classes_"], classifier.attributes["classes_"]
                )
            ):
                raise ValueError(f"the {name} of {classifier.class_name} contradicts its classes_")
    return class_count if class_count > 2 or is_multilabel(classifier) else 1


def _get_array(record: EstimatorRecord, name: str) -> np.ndarray[Any]:
    array = record.attributes.get(name)
    if not (isinstance(array, np.ndarray) and array.dtype.kind in "biuf" and array.size):
        raise ValueError(f"{record.class_name} needs an array of numbers as {name}")
    return array


def _check_shapes(record: EstimatorRecord, names: list[str], *shapes: tuple[int, ...]) -> None:
    """Each attribute in `names` must be absent, or have one of `shapes`."""
    for name in names:
        if name in record.attributes and (shape := _get_array(record, name).shape) not in shapes:
            raise ValueError(f"{record.class_name} has a {name} of shape {shape}, not {shapes[0]}")
