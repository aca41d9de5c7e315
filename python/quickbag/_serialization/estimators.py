"""Converts between estimators and records."""

import inspect
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer

import quickbag
from quickbag._errors import VersionWarning, warn_caller
from quickbag._model.records import (
    EstimatorRecord,
    ModelRecord,
    PipelineRecord,
    SparseRecord,
)
from quickbag._model.schemas import CONSTANT_PREDICTOR, OWN_CLASS_NAMES, SCHEMAS
from quickbag._sklearn import private_api
from quickbag._sklearn.base import (
    Estimator,
    make_record,
    reject_method_overrides,
    restore_estimator,
)
from quickbag._sklearn.conversion import convert_estimator
from quickbag._sklearn.private_api import SklearnEstimator

OWN_CLASSES: dict[str, Any] = {name: getattr(quickbag, name) for name in OWN_CLASS_NAMES}
FROM_SKLEARN: dict[type, type] = {
    cls._sklearn_class: cls for cls in OWN_CLASSES.values() if hasattr(cls, "_sklearn_class")
}
PREDICTION_PARAMETERS = ("binarize", "loss", "norm")
"""They are stored even with their default values, which a later scikit-learn might change."""


@cache
def _import_sklearn_class(name: str) -> SklearnEstimator:
    return getattr(import_module(f"sklearn.{SCHEMAS[name].module}"), name)


def make_model_record(model: SklearnEstimator) -> ModelRecord:
    """Return the data that a model file holds for `model`."""
    kind, name = type(model), type(model).__name__
    if kind is Pipeline:
        steps = [(key, step) for key, step in model.steps if step not in (None, "passthrough")]
        return PipelineRecord([(key, make_model_record(step)) for key, step in steps])
    # A fit replaces "passthrough" in a union with the identity function.
    if model == "passthrough" or (kind is FunctionTransformer and model.func is None):
        return PipelineRecord([])
    if kind in FROM_SKLEARN:
        return make_record(convert_estimator(model, FROM_SKLEARN.get))
    if isinstance(model, Estimator):
        return make_record(model)
    if name in SCHEMAS and kind is _import_sklearn_class(name):
        return _make_union_record(model) if kind is FeatureUnion else _make_sklearn_record(model)
    if name.endswith("SearchCV") and kind.__module__.startswith("sklearn."):
        if not hasattr(model, "best_estimator_"):
            raise ValueError(f"This {name} has no best_estimator_. Fit it with refit=True.")
        return make_model_record(model.best_estimator_)
    raise ValueError(
        "A model file holds only vectorizers, weights, TruncatedSVD, Normalizer, and linear or "
        f"naive Bayes estimators, not {name}. Pickle this model instead."
    )


def _make_union_record(union: FeatureUnion) -> EstimatorRecord:
    transformers = [
        (name, make_model_record(step)) for name, step in union.transformer_list if step != "drop"
    ]
    parameters: dict[str, object] = {"transformer_list": transformers}
    if weights := union.transformer_weights:
        parameters["transformer_weights"] = {n: weights[n] for n, _ in transformers if n in weights}
    if not union.verbose_feature_names_out:
        parameters["verbose_feature_names_out"] = False
    return EstimatorRecord("FeatureUnion", parameters, _read_attributes(union))


def _make_sklearn_record(estimator: SklearnEstimator) -> EstimatorRecord:
    _validate_parameters(estimator)
    defaults, values = (
        inspect.signature(type(estimator)).parameters,
        estimator.get_params(deep=False),
    )
    reject_method_overrides(estimator, values)
    parameters = {
        name: _convert_to_record_value(value)
        for name, value in values.items()
        if name in PREDICTION_PARAMETERS or repr(value) != repr(defaults[name].default)
        if not isinstance(value, np.random.RandomState)
    }
    return EstimatorRecord(type(estimator).__name__, parameters, _read_attributes(estimator))


def _read_attributes(estimator: SklearnEstimator) -> dict[str, object]:
    names, values = SCHEMAS[type(estimator).__name__].attributes, vars(estimator)
    return {name: _convert_to_record_value(values[name]) for name in names if name in values}


def _convert_to_record_value(value: Any) -> object:
    if isinstance(value, BaseEstimator):
        return make_model_record(value)
    if isinstance(value, list):
        return list(map(_convert_to_record_value, value))
    if sp.issparse(value):
        matrix = sp.csr_array(value)
        return SparseRecord(matrix.data, matrix.indices, matrix.indptr, matrix.shape)
    return value.item() if isinstance(value, np.generic) else value


def restore_model(record: ModelRecord) -> SklearnEstimator:
    """Return the estimator of a record that has passed `validate_model`."""
    if isinstance(record, PipelineRecord):
        steps = [(name, restore_model(step)) for name, step in record.steps]
        return Pipeline(steps or [("passthrough", "passthrough")])
    if record.class_name not in SCHEMAS:
        return restore_estimator(record, OWN_CLASSES)
    kind = _import_sklearn_class(record.class_name)
    known_names = inspect.signature(kind).parameters.keys()
    for name in sorted(record.parameters.keys() - known_names):
        message = (
            f"This scikit-learn's {record.class_name} has no parameter {name!r}, so load omits it."
        )
        warn_caller(message, VersionWarning)
    estimator = kind(
        **{n: _restore_value(v) for n, v in record.parameters.items() if n in known_names}
    )
    vars(estimator).update({name: _restore_value(v) for name, v in record.attributes.items()})
    _validate_parameters(estimator)
    return estimator


def _restore_value(value: object) -> object:
    match value:
        case EstimatorRecord() | PipelineRecord():
            return restore_model(value)
        case list() | tuple():
            return type(value)(map(_restore_value, value))
        case SparseRecord(data, indices, indptr, shape):
            return sp.csr_array((data, indices, indptr), shape=shape)
    return value


def _validate_parameters(estimator: SklearnEstimator) -> None:
    if type(estimator).__name__ not in ("FeatureUnion", CONSTANT_PREDICTOR):
        private_api.validate_parameters(estimator)
