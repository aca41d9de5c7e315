"""The weights of a fitted estimator, with a row for each class, topic, component or cluster."""

from typing import Any, Literal, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.decomposition import NMF, LatentDirichletAllocation, MiniBatchNMF, TruncatedSVD
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from quickbag._sklearn.private_api import SklearnEstimator
from quickbag.inspect._pipelines import Steps, check_projections, expand_estimator

type Floats = NDArray[np.floating[Any]]
type LabelKind = Literal["class", "topic", "component", "cluster"]


class Weights(NamedTuple):
    kind: LabelKind
    labels: NDArray[Any]
    matrix: Floats
    intercepts: Floats


def read_weights(estimator: SklearnEstimator, *, as_scores: bool = False) -> Weights:
    """With `as_scores`, the label's score is exactly ``matrix @ x + intercepts``."""
    check_is_fitted(estimator)
    if isinstance(estimator, OneVsRestClassifier):
        return _read_one_vs_rest(estimator, as_scores)
    if hasattr(estimator, "feature_log_prob_"):
        return _read_naive_bayes(estimator, as_scores)
    if hasattr(estimator, "coef_"):
        return _read_linear_model(estimator)
    if hasattr(estimator, "cluster_centers_"):
        centers = np.asarray(estimator.cluster_centers_)
        labels, intercepts = np.arange(len(centers)), -(centers**2).sum(axis=1) / 2
        if as_scores:
            centers, intercepts = _subtract_others(centers), _subtract_others(intercepts)
        return Weights("cluster", labels, centers, intercepts)
    if hasattr(estimator, "components_") and not hasattr(estimator, "classes_"):
        matrix = np.asarray(estimator.components_)
        if isinstance(estimator, LatentDirichletAllocation):
            matrix = matrix / matrix.sum(axis=1, keepdims=True)
        is_topic_model = isinstance(estimator, NMF | MiniBatchNMF | LatentDirichletAllocation)
        kind: LabelKind = "topic" if is_topic_model else "component"
        return Weights(kind, np.arange(len(matrix)), matrix, np.zeros(len(matrix)))
    raise TypeError(
        f"{type(estimator).__name__} is neither a linear model nor naive Bayes, and has no "
        "components_ or cluster_centers_."
    )


def _subtract_others(rows: Floats) -> Floats:
    """Return each row less the mean of the other rows."""
    differences: Floats = rows - (rows.sum(axis=0) - rows) / max(len(rows) - 1, 1)
    return differences


def _read_naive_bayes(model: SklearnEstimator, as_scores: bool) -> Weights:
    matrix = np.asarray(model.feature_log_prob_)
    if as_scores and hasattr(model, "binarize"):
        # Bernoulli naive Bayes also scores the absence of a term, which goes into the intercept.
        matrix = matrix - np.log1p(-np.exp(matrix))
    intercepts = np.zeros(len(matrix))
    if as_scores:
        intercepts = model.predict_joint_log_proba(sp.csr_array((1, matrix.shape[1])))[0]
    return Weights(
        "class",
        model.classes_.astype(object),
        _subtract_others(matrix),
        _subtract_others(intercepts),
    )


def _read_linear_model(model: SklearnEstimator) -> Weights:
    matrix = np.atleast_2d(model.coef_.toarray() if sp.issparse(model.coef_) else model.coef_)
    intercepts = np.broadcast_to(getattr(model, "intercept_", 0.0), len(matrix))
    labels = np.array(getattr(model, "classes_", ["lower", "higher"]), object)
    if len(matrix) == 1:
        return Weights("class", labels, np.vstack([-matrix, matrix]), intercepts * [-1, 1])
    if hasattr(model, "support_") and hasattr(model, "dual_coef_"):
        raise TypeError("SVC has weights for each pair of classes, not each class. Use LinearSVC.")
    labels = labels if hasattr(model, "classes_") else np.arange(len(matrix))
    return Weights("class", labels, matrix, intercepts)


def _read_one_vs_rest(model: SklearnEstimator, as_scores: bool) -> Weights:
    matrices, intercepts = [], []
    for estimator in model.estimators_:
        folds = list(expand_estimator(estimator))
        if any(len(steps) != 1 for steps in folds):
            raise TypeError("Put the Pipeline's other steps before OneVsRestClassifier, not in it.")
        fold_weights = [read_weights(steps[0], as_scores=as_scores) for steps in folds]
        matrices.append(np.mean([weights.matrix for weights in fold_weights], axis=0))
        intercepts.append(np.mean([weights.intercepts for weights in fold_weights], axis=0))
    labels = model.classes_.astype(object)
    if len(matrices) == 1:
        return Weights("class", labels, matrices[0], intercepts[0])
    return Weights("class", labels, np.array([m[1] for m in matrices]), np.array(intercepts)[:, 1])


def get_scale(scaler: StandardScaler) -> Floats | float:
    return 1.0 if scaler.scale_ is None else np.asarray(scaler.scale_)


def project_to_terms(weights: Weights, projections: Steps) -> Floats:
    """Return the matrix of `weights` in the columns before `projections`.

    A ``Normalizer`` scales all terms of a document alike, so it is skipped.
    """
    check_projections(projections)
    matrix = weights.matrix
    for step in reversed(projections):
        if isinstance(step, TruncatedSVD):
            matrix = matrix.astype(step.components_.dtype) @ step.components_
        elif isinstance(step, StandardScaler):
            # A center is a point, which is mapped back. Other weights multiply the scaled values.
            is_point = weights.kind == "cluster"
            matrix = step.inverse_transform(matrix) if is_point else matrix / get_scale(step)
    return matrix
