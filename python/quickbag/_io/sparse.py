"""Conversions between `CsrArrays` and SciPy's matrices."""

from functools import cache
from typing import Any

import numpy as np
import scipy.sparse as sp

from quickbag._native import CsrArrays

type CsrMatrix = sp.csr_matrix[Any] | sp.csr_array[Any, tuple[int, int]]
type CsrClass = type[CsrMatrix]

INT32, INT64 = np.dtype(np.int32), np.dtype(np.int64)
MAX_INT32_INDEX = np.iinfo(np.int32).max


@cache
def _get_default_attributes(csr_class: CsrClass) -> dict[str, object]:
    return vars(csr_class((np.zeros(0), np.zeros(0, np.int32), [0, 0]), (1, 1))).copy()


@cache
def validate_dtype(dtype: np.dtype) -> np.dtype:
    """Return `dtype`, or raise SciPy's error if a sparse matrix cannot hold it."""
    empty = np.zeros(0, dtype), np.zeros(0, np.int32), [0, 0]
    validated: np.dtype = sp.csr_array(empty, (1, 1), dtype=dtype).dtype
    return validated


def build_csr(arrays: CsrArrays, csr_class: CsrClass) -> CsrMatrix:
    """Return a matrix that shares the arrays.

    Its format flags are unset. SciPy would trust preset ones even after a user edits ``indices``.
    """
    data, indices, indptr = arrays.data, arrays.indices, arrays.indptr
    shape = len(indptr) - 1, arrays.column_count
    index_dtype = INT32 if max(len(data), len(indptr), shape[1]) <= MAX_INT32_INDEX else INT64
    # SciPy's constructor takes longer to check these arrays than the core takes for a document.
    matrix = object.__new__(csr_class)
    matrix.__dict__ = {
        **_get_default_attributes(csr_class),
        "data": data,
        "indices": indices if indices.dtype is index_dtype else indices.astype(index_dtype),
        "indptr": indptr if indptr.dtype is index_dtype else indptr.astype(index_dtype),
        "_shape": shape,
    }
    return matrix


def get_arrays(matrix: CsrMatrix) -> CsrArrays:
    return CsrArrays(matrix.data, matrix.indices, matrix.indptr, matrix.shape[1])


def convert_arrays(
    matrix: CsrMatrix, dtype: np.dtype, index_dtype: np.dtype | None = None
) -> CsrArrays:
    """Return arrays that the core can read in place. They are copied only if necessary."""
    if index_dtype is None:
        index_dtype = np.promote_types(matrix.indices.dtype, matrix.indptr.dtype)
    arrays = (matrix.data, dtype), (matrix.indices, index_dtype), (matrix.indptr, index_dtype)
    data, indices, indptr = (np.ascontiguousarray(*pair) for pair in arrays)
    return CsrArrays(data, indices, indptr, matrix.shape[1])
