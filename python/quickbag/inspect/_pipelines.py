"""A fitted model as flat sequences of steps, from a vectorizer to a final estimator."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction import text
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.utils.validation import check_is_fitted

from quickbag._io.containers import Column
from quickbag._sklearn import params
from quickbag._sklearn.private_api import SklearnEstimator
from quickbag.inspect._terms import hashed_terms

type Steps = tuple[SklearnEstimator, ...]


class ColumnNames(NamedTuple):
    """The columns that have a name. With hashing, others may have none."""

    column_count: int
    columns: NDArray[np.intp] | slice
    signs: NDArray[np.int64] | int
    names: NDArray[np.object_]


class FlatPipeline(NamedTuple):
    term_steps: Steps
    """The steps up to the last one whose columns are terms."""
    projections: Steps
    """The linear steps from the first ``TruncatedSVD`` on."""
    estimator: SklearnEstimator


def flatten_model(*estimators: SklearnEstimator) -> list[FlatPipeline]:
    """Return the pipeline of `estimators`, or one for each fold of a calibrated classifier."""
    return [_split_steps(steps) for steps in _expand_steps(estimators)]


def _expand_steps(steps: Sequence[SklearnEstimator]) -> Iterator[Steps]:
    if not steps:
        yield ()
        return
    for first_steps in expand_estimator(steps[0]):
        for other_steps in _expand_steps(steps[1:]):
            yield first_steps + other_steps


def expand_estimator(estimator: SklearnEstimator) -> Iterator[Steps]:
    """Yield the steps that `estimator` runs, once for each of its folds."""
    if estimator is None or isinstance(estimator, str):
        yield ()
    elif isinstance(estimator, FrozenEstimator):
        yield from expand_estimator(estimator.estimator)
    elif isinstance(estimator, Pipeline):
        yield from _expand_steps([step for _, step in estimator.steps])
    elif isinstance(estimator, CalibratedClassifierCV):
        check_is_fitted(estimator)
        for fold in estimator.calibrated_classifiers_:
            yield from expand_estimator(fold.estimator)
    elif isinstance(estimator, FixedThresholdClassifier | TunedThresholdClassifierCV):
        check_is_fitted(estimator)
        yield from expand_estimator(getattr(estimator, "estimator_", estimator.estimator))
    elif hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        check_is_fitted(estimator)
        if not hasattr(estimator, "best_estimator_"):
            raise ValueError(
                f"This {type(estimator).__name__} has refit=False, so it has no model."
            )
        yield from expand_estimator(estimator.best_estimator_)
    else:
        yield (estimator,)


def _split_steps(steps: Steps) -> FlatPipeline:
    while steps and isinstance(steps[-1], Normalizer):
        steps = steps[:-1]
    if len(steps) < 2:
        raise TypeError(
            "Expected a vectorizer and a model. Pass a Pipeline of both, such as "
            "make_pipeline(vec, model)."
        )
    return FlatPipeline(*split_projections(steps[:-1]), steps[-1])


def split_projections(steps: Steps) -> tuple[Steps, Steps]:
    """Return the steps before the first ``TruncatedSVD`` that follows another, and the rest."""
    svd_indices = (i for i, step in enumerate(steps) if i and isinstance(step, TruncatedSVD))
    term_step_count = next(svd_indices, len(steps))
    return steps[:term_step_count], steps[term_step_count:]


def check_projections(projections: Steps) -> None:
    for step in projections:
        if not isinstance(step, TruncatedSVD | Normalizer | StandardScaler):
            raise TypeError(
                "Only a Normalizer or a StandardScaler between TruncatedSVD and the model can be "
                f"traced back to terms; got {type(step).__name__}."
            )
        check_is_fitted(step)


def name_columns(
    steps: Steps, docs: Column | None, input_names: NDArray[np.object_] | None
) -> ColumnNames:
    """Name the columns that `steps` give. A hashed one gets its most frequent term in `docs`."""
    first, *rest = steps
    if not isinstance(first, text.HashingVectorizer):
        names = input_names
        for step in steps:
            names = step.get_feature_names_out(names)
        names = np.asarray(names, object)
        return ColumnNames(len(names), slice(None), 1, names)
    if docs is None:
        raise ValueError("Hashing keeps no terms. Pass docs=, such as the training documents.")
    if mixing_steps := [step for step in rest if not isinstance(step, OneToOneFeatureMixin)]:
        raise ValueError(f"{type(mixing_steps[0]).__name__} changes what the hashed columns mean.")
    table = hashed_terms(first, docs).terms
    hasher: SklearnEstimator = params.read_hasher(first)
    columns, first_rows = np.unique(table.column, return_index=True)
    # binary=True writes one for either sign.
    signs = 1 if first.binary else table.sign[first_rows]
    return ColumnNames(hasher.n_features, columns, signs, table.term[first_rows])


def check_column_count(model_column_count: int, vectorizer_column_count: int) -> None:
    if model_column_count != vectorizer_column_count:
        raise ValueError(
            f"The model has {model_column_count} columns, but the vectorizer "
            f"{vectorizer_column_count}."
        )
