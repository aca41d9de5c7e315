"""Rows of named values to a matrix, by the rules of scikit-learn's ``DictVectorizer``."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from quickbag._config import get_thread_limit
from quickbag._io.containers import iter_documents
from quickbag._model.vocabulary import PlaceholderMap, Term, Vocabulary
from quickbag._native import CsrArrays, MappingSource

type Rows = Mapping[Term, Any] | Iterable[Mapping[Term, Any]]
type ScalarType = Callable[[Any], Any]
"""The ``dtype`` parameter as a function that converts one value."""

NAN_PAYLOAD_MASK = (1 << 51) - 1


def _open_rows(
    rows: Rows, separator: str, convert_name: Callable[[Term], bytes], boxed_values: list[object]
) -> MappingSource:
    if type(rows) is not list:
        rows = [rows] if isinstance(rows, Mapping) else iter_documents(rows)
    return MappingSource(rows, str(separator), convert_name, boxed_values, get_thread_limit())


def fit_mappings(
    rows: Rows, separator: str, sorts_names: bool, scalar_type: ScalarType | None
) -> tuple[Vocabulary, CsrArrays | None]:
    """Return the vocabulary of `rows`, and their matrix if `scalar_type` is given."""
    placeholders = PlaceholderMap()
    boxed_values: list[object] = [None]
    source = _open_rows(rows, separator, placeholders.__getitem__, boxed_values)
    terms, arrays = source.fit(sorts_names, scalar_type is not None)
    vocabulary = Vocabulary(terms)
    if placeholders:
        names = placeholders.restore_tokens(terms.to_list())
        order = sorted(range(len(names)), key=names.__getitem__ if sorts_names else None)
        mapping = {names[index]: column for column, index in enumerate(order)}
        vocabulary = Vocabulary(terms.select(np.array(order)), placeholders, mapping)
        if arrays is not None and sorts_names:
            arrays = _renumber_columns(arrays, np.argsort(order))
    if arrays is None or scalar_type is None:
        return vocabulary, None
    return vocabulary, _convert_values(arrays, scalar_type, boxed_values)


def transform_mappings(
    rows: Rows, separator: str, vocabulary: Vocabulary, scalar_type: ScalarType
) -> CsrArrays:
    """Return the matrix of the features of `rows` that are in `vocabulary`."""
    boxed_values: list[object] = [None]
    source = _open_rows(rows, separator, vocabulary.placeholders.find_placeholder, boxed_values)
    return _convert_values(source.transform(vocabulary.terms), scalar_type, boxed_values)


def _renumber_columns(arrays: CsrArrays, new_columns: NDArray[np.intp]) -> CsrArrays:
    columns, indptr = new_columns[arrays.indices], arrays.indptr
    row_keys = np.repeat(np.arange(len(indptr) - 1) * arrays.column_count, np.diff(indptr))
    order = np.argsort(row_keys + columns, kind="stable")
    return CsrArrays(arrays.data[order], columns[order], indptr, arrays.column_count)


def _convert_values(
    arrays: CsrArrays, scalar_type: ScalarType, boxed_values: list[object]
) -> CsrArrays:
    """Return `arrays` with what `scalar_type` gives for each value. See `MappingSource`."""
    values = arrays.data
    dtype: np.dtype = np.dtype(cast("type", scalar_type))
    boxed_entries = converted = None
    if (is_nan := np.isnan(values)).any():
        payloads = values[is_nan].view(np.int64) & NAN_PAYLOAD_MASK
        boxed_entries, indices = np.flatnonzero(is_nan)[payloads > 0], payloads[payloads > 0] - 1
        # The value of an unknown feature is not converted, so it raises no error.
        used_indices = np.flatnonzero(np.bincount(indices))
        converted = np.zeros(len(boxed_values), dtype)
        converted[used_indices] = [scalar_type(boxed_values[i]) for i in used_indices.tolist()]
        values[boxed_entries], converted = 0, converted[indices]
    if dtype.kind in "iu" and len(values):
        # This raises for NaN and for a value out of range, where `astype` would wrap around.
        np.array([int(values.min()), int(values.max())], dtype)
    values = values.astype(dtype, copy=False)
    if boxed_entries is not None:
        values[boxed_entries] = converted
    return CsrArrays(values, arrays.indices, arrays.indptr, arrays.column_count)
