"""Operations on sparse and dense features, without SciPy. Each may overwrite its argument."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._config import get_thread_limit
from quickbag._model.weighting import Weighting
from quickbag._native import CsrArrays

type Dense = NDArray[np.float64]
type Features = CsrArrays | Dense

MIN_DENSE_NORM = 10 * np.finfo(np.float64).eps
"""scikit-learn's ``Normalizer`` leaves a dense row with a smaller norm as it is."""
NORM_ORDERS = {"l1": 1, "l2": 2, "max": np.inf}


def convert_to_sparse(features: Features) -> CsrArrays:
    if isinstance(features, CsrArrays):
        return features
    rows, columns = features.nonzero()
    return _build_csr(rows, columns, features[rows, columns], *features.shape)


def stack_columns(blocks: Sequence[Features], weights: Sequence[float]) -> Features:
    """Return the `blocks` side by side, each multiplied by its weight."""
    dense = [w * b for b, w in zip(blocks, weights, strict=True) if isinstance(b, np.ndarray)]
    if len(dense) == len(blocks):
        return np.hstack(dense)
    sparse = list(map(convert_to_sparse, blocks))
    *offsets, column_count = np.cumsum([0, *(block.column_count for block in sparse)]).tolist()
    rows = np.concatenate(list(map(_list_rows, sparse)))
    columns = [b.indices + np.int64(offset) for b, offset in zip(sparse, offsets, strict=True)]
    values = [b.data * np.float64(weight) for b, weight in zip(sparse, weights, strict=True)]
    order = rows.argsort(kind="stable")
    entries = np.concatenate(columns)[order], np.concatenate(values)[order]
    return _build_csr(rows[order], *entries, len(sparse[0].indptr) - 1, column_count)


def sum_duplicates(arrays: CsrArrays) -> CsrArrays:
    """Return sorted rows, with one entry for each nonzero value."""
    column_count, row_count = arrays.column_count, len(arrays.indptr) - 1
    cells, indices = np.unique_inverse(_list_rows(arrays) * column_count + arrays.indices)
    values = np.bincount(indices, arrays.data, len(cells))
    rows, columns = np.divmod(cells[values != 0], column_count)
    return _build_csr(rows, columns, values[values != 0], row_count, column_count)


def normalize_rows(features: Features, norm: str) -> Features:
    if isinstance(features, np.ndarray):
        norms = np.linalg.vector_norm(features, axis=1, keepdims=True, ord=NORM_ORDERS[norm])
        return np.divide(features, norms, out=features, where=norms >= MIN_DENSE_NORM)
    if norm != "max":
        return Weighting(norm=norm).apply(features)
    rows, maxima = _list_rows(features), np.zeros(len(features.indptr) - 1)
    np.maximum.at(maxima, rows, np.abs(features.data))
    values = features.data / np.where(maxima, maxima, 1)[rows]
    return CsrArrays(values, features.indices, features.indptr, features.column_count)


def binarize_values(features: Features, threshold: float) -> Features:
    if isinstance(features, np.ndarray):
        return (features > threshold).astype(np.float64)
    is_kept = features.data > threshold
    rows, columns = _list_rows(features)[is_kept], features.indices[is_kept]
    row_count = len(features.indptr) - 1
    return _build_csr(rows, columns, np.ones(len(rows)), row_count, features.column_count)


def multiply_features(features: Features, factors: Dense) -> Dense:
    """Return ``features @ factors``."""
    if isinstance(features, np.ndarray):
        product: Dense = features @ factors
        return product
    values = np.ascontiguousarray(features.data, np.float64)
    indices, indptr = (
        np.ascontiguousarray(a, np.int64) for a in (features.indices, features.indptr)
    )
    arrays = CsrArrays(values, indices, indptr, features.column_count)
    return np.asarray(
        _native.multiply_sparse_dense(arrays, factors, get_thread_limit()), np.float64
    )


def _list_rows(arrays: CsrArrays) -> NDArray[np.intp]:
    """Return the row of each entry."""
    return np.arange(len(arrays.indptr) - 1).repeat(np.diff(arrays.indptr))


def _build_csr(
    sorted_rows: NDArray[np.integer],
    columns: NDArray[np.signedinteger],
    values: NDArray[np.number],
    row_count: int,
    column_count: int,
) -> CsrArrays:
    indptr = sorted_rows.searchsorted(np.arange(row_count + 1))
    return CsrArrays(values, columns, indptr, column_count)
