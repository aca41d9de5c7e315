"""The native sparse products, on SciPy's matrices."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from quickbag import _native
from quickbag._config import get_thread_limit
from quickbag._io.sparse import CsrMatrix, build_csr, convert_arrays

type Dense = NDArray[np.floating]
type SparseMatrix = CsrMatrix | sp.csc_array[Any] | sp.coo_array[Any, tuple[int, int]]
"""SciPy's other formats have the same methods."""


def convert_to_csr(matrix: SparseMatrix, dtype: np.dtype) -> CsrMatrix:
    """Return `matrix` in CSR format, with values of the float type `dtype`."""
    if matrix.format == "csc" and max(matrix.nnz, *matrix.shape) <= _native.MAX_TRANSPOSE_LEN:
        arrays = _native.transpose_csr(convert_arrays(matrix.T.tocsr(), dtype), get_thread_limit())
    else:
        arrays = convert_arrays(matrix.tocsr(), dtype)
    return build_csr(arrays, sp.csr_array)


def multiply_dense(matrix: CsrMatrix, dense: Dense) -> Dense:
    """Return ``matrix @ dense``, in row-major order."""
    dtype = np.promote_types(matrix.dtype, dense.dtype)
    arrays = convert_arrays(matrix, dtype)
    needs_copy = dense.dtype != dtype or not dense.flags.c_contiguous
    if needs_copy and 2 * len(arrays.indices) < len(dense) == arrays.column_count:
        # Copy only the rows that are used. A whole vocabulary's would take most of a small call.
        dense = dense[arrays.indices]
        indices = np.arange(len(dense), dtype=arrays.indices.dtype)
        arrays = _native.CsrArrays(arrays.data, indices, arrays.indptr, len(dense))
    dense = np.ascontiguousarray(dense, dtype)
    return _native.multiply_sparse_dense(arrays, dense, get_thread_limit())


def multiply_gram(matrix: CsrMatrix, block: Dense) -> Dense:
    """Return ``matrix.T @ (matrix @ block)``, in column-major order."""
    arrays = convert_arrays(matrix, block.dtype)
    return _native.multiply_gram(arrays, np.ascontiguousarray(block.T), get_thread_limit()).T
