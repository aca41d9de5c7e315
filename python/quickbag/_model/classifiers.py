"""The final step of a pipeline, as coefficients and the rule that turns scores into predictions."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._model.records import EstimatorRecord, SparseRecord
from quickbag._model.restore import UnusableModelError, get_attribute
from quickbag._model.schemas import (
    CONSTANT_PREDICTOR,
    FINAL_ESTIMATORS,
    LINEAR_CLASSIFIERS,
    NAIVE_BAYES,
    REGRESSORS,
    is_multilabel,
)

type Coefficients = NDArray[np.floating]
"""A row for each score, and a column for each feature."""
type Link = Literal["softmax", "logistic", "modified_huber", "paired_softmax"]
type Labeling = Literal["argmax", "binary", "multilabel"]

SGD_LINKS: dict[str, Link] = {"log_loss": "logistic", "modified_huber": "modified_huber"}


class FinalStep(NamedTuple):
    coefficients: Coefficients
    decision: _native.Decision
    classes: NDArray[Any] | None
    """None for a regressor."""
    is_multilabel: bool
    has_probabilities: bool
    has_decision_function: bool
    binarize: float | None
    """If it is a number, each feature is first replaced by whether it is greater."""


def restore_final_step(record: EstimatorRecord) -> FinalStep:
    """`record` must have passed `validate_model`."""
    name = record.class_name
    if name not in FINAL_ESTIMATORS:
        raise UnusableModelError(
            f"its last step is a {name}, not a classifier or regressor. Open it with quickbag.load."
        )
    if name == "OneVsRestClassifier":
        return _restore_one_vs_rest(record)
    coefficients, intercepts = _read_coefficients(record)
    classes = None if name in REGRESSORS else get_attribute(record, "classes_", np.ndarray)
    labeling: Labeling = "multilabel" if classes is None or is_multilabel(record) else "argmax"
    if classes is None:
        is_flat = len(record.attributes["coef_"].shape) == 1 or name == "SGDRegressor"
    else:
        is_flat = len(coefficients) == 1 and name in LINEAR_CLASSIFIERS
    link = _get_link(record, is_binary=is_flat)
    threshold = math.inf if classes is not None and len(classes) == 1 else 0.0
    decision = _native.Decision(
        intercepts,
        link or "logistic",
        "binary" if is_flat else labeling,
        threshold,
        [],
        1 / len(intercepts),
    )
    return FinalStep(
        coefficients,
        decision,
        classes,
        is_multilabel(record),
        link is not None,
        name in LINEAR_CLASSIFIERS,
        _get_binarize(record),
    )


def _restore_one_vs_rest(record: EstimatorRecord) -> FinalStep:
    estimators: list[EstimatorRecord] = get_attribute(record, "estimators_", list)
    constant_classes = [i for i, e in enumerate(estimators) if e.class_name == CONSTANT_PREDICTOR]
    fitted = [e for e in estimators if e.class_name != CONSTANT_PREDICTOR]
    is_paired = bool(fitted) and fitted[0].class_name in NAIVE_BAYES
    link = _get_link(fitted[0], is_binary=True) if fitted else "logistic"

    def read_coefficients(estimator: EstimatorRecord) -> tuple[Coefficients, list[float]]:
        if estimator.class_name != CONSTANT_PREDICTOR:
            return _read_coefficients(estimator)
        value = float(estimator.attributes["y_"][0])
        intercepts = ([-math.inf, 0.0] if value else [0.0, -math.inf]) if is_paired else [value]
        shape = len(intercepts), record.attributes["n_features_in_"]
        return np.zeros(shape, np.float32), intercepts

    coefficients, intercepts = zip(*map(read_coefficients, estimators), strict=True)
    if {len(each) for each in intercepts} != {1 + is_paired}:
        raise ValueError("OneVsRestClassifier has an estimator with several targets")
    classes = record.attributes["classes_"]
    labeling: Labeling = "argmax" if len(estimators) > 1 else "binary"
    # scikit-learn takes the threshold of every class from the first estimator.
    threshold = 0.0 if estimators[0].class_name in LINEAR_CLASSIFIERS else 0.5
    decision = _native.Decision(
        [intercept for each in intercepts for intercept in each],
        "paired_softmax" if is_paired else link or "logistic",
        "multilabel" if is_multilabel(record) else labeling,
        math.inf if len(classes) == 1 else threshold,
        [] if is_paired else constant_classes,
        0.0,
    )
    return FinalStep(
        np.concatenate(coefficients),
        decision,
        classes,
        is_multilabel(record),
        link is not None,
        not fitted or fitted[0].class_name in LINEAR_CLASSIFIERS,
        _get_binarize(fitted[0]) if fitted else None,
    )


def _read_coefficients(record: EstimatorRecord) -> tuple[Coefficients, list[float]]:
    """Return the coefficients, and an intercept for each row of them."""
    name, attributes = record.class_name, record.attributes
    if name not in NAIVE_BAYES:
        if isinstance(stored := attributes.get("coef_"), SparseRecord):
            coefficients = np.atleast_2d(stored.to_dense())
        else:
            coefficients = np.atleast_2d(get_attribute(record, "coef_", np.ndarray))
        intercepts = attributes["intercept_"]
    else:
        coefficients = get_attribute(record, "feature_log_prob_", np.ndarray)
        intercepts = attributes["class_log_prior_"]
        if name == "ComplementNB" and len(coefficients) > 1:
            intercepts = 0.0
        elif name == "BernoulliNB":
            absence_scores = np.log(1 - np.exp(coefficients))
            coefficients = coefficients - absence_scores
            intercepts = intercepts + absence_scores.sum(axis=1)
    return coefficients, np.broadcast_to(np.asarray(intercepts, float), len(coefficients)).tolist()


def _get_link(record: EstimatorRecord, is_binary: bool) -> Link | None:
    """Return None if the estimator has no probabilities."""
    if record.class_name in ("LogisticRegression", "LogisticRegressionCV"):
        return "logistic" if is_binary else "softmax"
    if record.class_name == "SGDClassifier":
        return SGD_LINKS.get(record.parameters.get("loss", "hinge"))
    return "softmax" if record.class_name in NAIVE_BAYES else None


def _get_binarize(record: EstimatorRecord) -> float | None:
    threshold = record.parameters.get("binarize", 0) if record.class_name == "BernoulliNB" else None
    if threshold is not None and not threshold >= 0:
        raise ValueError(f"BernoulliNB cannot have binarize={threshold!r}")
    return threshold
