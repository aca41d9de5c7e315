"""The base classes of the public estimators."""

from collections.abc import Container, Iterator, Mapping
from functools import partial
from numbers import Integral
from types import UnionType
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from quickbag._io.atomic import FilePath
from quickbag._io.containers import Column
from quickbag._io.documents import BATCH_SIZE, call_public_method, open_documents
from quickbag._model.records import EstimatorRecord, make_unsupported_value_error, write_record
from quickbag._model.vocabulary import EditableVocabulary, Vocabulary
from quickbag._sklearn import private_api
from quickbag._sklearn.private_api import SklearnEstimator
from quickbag._sklearn.state import State, pack_state, take_snapshot, unpack_state

type AttributeTypes = Mapping[str, type | UnionType]

COLUMN_ATTRIBUTES: AttributeTypes = {"n_features_in_": int, "feature_names_in_": np.ndarray}
CONFIG_ATTRIBUTES: AttributeTypes = {private_api.OUTPUT_CONFIG: dict}


class Estimator(private_api.CachedParameterChecks):
    """Model files and a versioned pickle."""

    _fitted_attributes: ClassVar[AttributeTypes] = {}
    """The attributes that a model file holds, with their types. No other is ever loaded."""
    _transient_attributes: ClassVar[tuple[str, ...]] = (private_api.STOP_WORDS_ID,)
    """Those that a pickle omits. An address would make equal models differ."""

    def save(self, path: FilePath) -> None:
        """Write a model file, which `quickbag.load` opens without running any code.

        The file is replaced atomically. A model that holds a Python callable is refused.
        """
        write_record(make_record(self), path)

    def _make_record(self) -> EstimatorRecord:
        """`make_record`, for the layers that cannot import this module."""
        return make_record(self)

    def _get_snapshot(self) -> Self:
        """Return a shallow copy with complete fitted attributes, which no other thread changes."""
        return take_snapshot(self)

    def _validate_parameters(self) -> None:
        private_api.validate_parameters(self)

    def __getstate__(self) -> State:
        attributes = vars(self).copy()
        return pack_state(
            {k: v for k, v in attributes.items() if k not in self._transient_attributes}
        )

    def __setstate__(self, state: State) -> None:
        self.__dict__.update(unpack_state(state))


def make_record(estimator: SklearnEstimator) -> EstimatorRecord:
    """Return the data that a model file holds for `estimator`."""
    kind = type(estimator)
    if not (isinstance(estimator, Estimator) and kind.__module__.startswith("quickbag.")):
        raise ValueError(
            f"A model file cannot hold the subclass {kind.__name__}. Pickle it instead."
        )
    estimator._validate_parameters()
    snapshot: SklearnEstimator = estimator._get_snapshot()
    parameters, attributes = snapshot.get_params(deep=False), vars(snapshot)
    reject_method_overrides(snapshot, parameters)
    stored_names = [*snapshot._fitted_attributes, *CONFIG_ATTRIBUTES]
    fitted = {name: attributes[name] for name in stored_names if name in attributes}
    if "idf_" in fitted and not isinstance(fitted["idf_"], np.ndarray):
        fitted["idf_"] = np.asarray(fitted["idf_"], np.float64)
    parameters, fitted = (
        {name: _convert_to_record_value(name, value) for name, value in values.items()}
        for values in (parameters, fitted)
    )
    return EstimatorRecord(kind.__name__, parameters, fitted)


def reject_method_overrides(estimator: object, allowed_names: Container[str]) -> None:
    for name, value in vars(estimator).items():
        if callable(value) and name not in allowed_names:
            raise make_unsupported_value_error(name, value)


def _convert_to_record_value(name: str, value: object) -> object:
    if isinstance(value, EditableVocabulary):
        return value.get_vocabulary()
    is_own_class = isinstance(value, Estimator) and type(value).__module__.startswith("quickbag.")
    return make_record(value) if is_own_class else value


def restore_estimator(record: EstimatorRecord, classes: Mapping[str, type[Estimator]]) -> Estimator:
    """Return the estimator of a record from a file, after validating it."""

    def restore_value(value: object) -> object:
        if isinstance(value, EstimatorRecord):
            return restore_estimator(value, classes)
        return EditableVocabulary(value) if isinstance(value, Vocabulary) else value

    kind = classes[record.class_name]
    estimator = kind(**{name: restore_value(value) for name, value in record.parameters.items()})
    for name, stored in record.attributes.items():
        value = estimator.__dict__[name] = restore_value(stored)
        if not isinstance(value, {**kind._fitted_attributes, **CONFIG_ATTRIBUTES}.get(name, ())):
            raise ValueError(f"{kind.__name__} cannot have a {name} of type {type(value).__name__}")
    estimator._validate_parameters()
    return estimator


class Transformer[T](Protocol):
    def transform(self, documents: Any, /) -> T: ...


class BatchTransformMixin:
    """A transformer of documents that can take them a batch at a time."""

    def transform_batches[T](
        self: Transformer[T], documents: Column, batch_size: int = BATCH_SIZE
    ) -> Iterator[T]:
        """Yield what `transform` returns for each `batch_size` documents of an iterable or column.

        Documents are read only as blocks are requested, so memory does not grow with their number.
        """
        if not isinstance(batch_size, Integral) or batch_size < 1:
            raise ValueError(f"batch_size must be a positive integer; got {batch_size!r}.")
        transform_batch = partial(call_public_method, self.transform)
        return open_documents(documents).map_batches(transform_batch, batch_size)
