"""``top_k`` and ``group_duplicates``."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from quickbag import _native
from quickbag._config import get_thread_limit
from quickbag._io.sparse import INT32, INT64, CsrMatrix, build_csr, convert_arrays
from quickbag._model.hit_limits import validate_limits
from quickbag._native import CsrArrays

type SparseMatrix = sp.spmatrix[Any] | sp.sparray[Any, Any]

MAX_UNUSED_COLUMNS = 1 << 20
"""The core has tables by column, so a wider matrix with few entries loses its empty columns."""


def top_k(
    A: SparseMatrix,
    B: SparseMatrix | None = None,
    k: int | None = 10,
    threshold: float | None = None,
) -> CsrMatrix:
    """Return the largest entries in each row of ``A @ B.T``, without building that product.

    The result is exact. For rows of unit norm, as ``TfidfVectorizer`` makes them, the entries are
    cosine similarities.

    Parameters
    ----------
    A : sparse matrix of shape (n_queries, n_features)
        Any SciPy sparse matrix or array of real numbers.
    B : sparse matrix of shape (n_targets, n_features), default=None
        None matches `A` with itself, and omits each row's match with itself.
    k : int or None, default=10
        The maximum number of entries in a row. Ties go to the lower index. None keeps all entries
        that reach `threshold`.
    threshold : float, default=None
        The minimum value of an entry. The product of two equal unit rows can round to just under
        1, so use 0.9999 to find those.

    Returns
    -------
    matches : CSR matrix of shape (n_queries, n_targets)
        The entries of each row are stored from the largest to the smallest. A zero is never an
        entry. The dtype is float32 if both matrices have it, and otherwise float64.

    Examples
    --------
    >>> from quickbag import TfidfVectorizer, top_k
    >>> names = ["Acme Corp", "Globex", "ACME Corp.", "Globex Inc"]
    >>> X = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(names)
    >>> top_k(X, k=1, threshold=0.5).indices.tolist()
    [2, 3, 0, 1]
    """
    return find_matches(A, B, k, threshold, None)


def find_matches(
    A: SparseMatrix,
    B: SparseMatrix | None,
    k: int | None,
    threshold: float | None,
    progress: Callable[[int], object] | None,
) -> CsrMatrix:
    """`top_k`, which calls `progress` with the number of rows finished since the last call."""
    limits = validate_limits(k, threshold)
    named = {"A": A} if B is None else {"A": A, "B": B}
    matrices = [_convert_to_csr(name, matrix) for name, matrix in named.items()]
    if matrices[0].shape[1] != matrices[-1].shape[1]:
        raise ValueError(
            f"A has {matrices[0].shape[1]:,} columns, but B has {matrices[-1].shape[1]:,}. Pass B "
            "untransposed, and make both with the same fitted vectorizer."
        )
    operands = list(map(_make_canonical, named, _unify_dtypes(matrices), strict=True))
    *queries, targets = _drop_empty_columns(operands)
    arrays = _native.find_top_k(
        queries[0] if queries else None, targets, *limits, progress, get_thread_limit()
    )
    return build_csr(arrays, sp.csr_array if isinstance(A, sp.sparray) else sp.csr_matrix)


def group_duplicates(matches: SparseMatrix) -> NDArray[np.int64]:
    """Return each row's group: the rows that a chain of matches connects, in either direction.

    Parameters
    ----------
    matches : sparse matrix of shape (n_rows, n_rows)
        Usually from ``top_k(A, threshold=...)``. Each nonzero entry is a match.

    Returns
    -------
    groups : ndarray of shape (n_rows,)
        Numbered from 0, in the order of their first rows. A row without a match is its own group.

    Examples
    --------
    >>> from quickbag import TfidfVectorizer, group_duplicates, top_k
    >>> names = ["Acme Corp", "Globex", "ACME Corp.", "Initech"]
    >>> X = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(names)
    >>> group_duplicates(top_k(X, threshold=0.5)).tolist()
    [0, 1, 0, 2]
    """
    (arrays,) = _unify_dtypes([_convert_to_csr("matches", matches)])
    return _native.find_groups(arrays, get_thread_limit())


def _convert_to_csr(name: str, matrix: Any) -> CsrMatrix:
    if not sp.issparse(matrix):
        raise TypeError(
            f"{name} must be a SciPy sparse matrix; got {type(matrix).__name__}. Vectorize text "
            "first, and convert a dense array with scipy.sparse.csr_array."
        )
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} must be a 2-D matrix of real numbers; got the shape {matrix.shape} and the "
            f"dtype {matrix.dtype}."
        )
    converted: CsrMatrix = matrix.tocsr()
    return converted


def _unify_dtypes(matrices: list[CsrMatrix]) -> list[CsrArrays]:
    is_single = all(matrix.dtype == np.float32 for matrix in matrices)
    is_narrow = all(matrix.indices.dtype == matrix.indptr.dtype == INT32 for matrix in matrices)
    dtypes = np.dtype(np.float32 if is_single else np.float64), INT32 if is_narrow else INT64
    return [convert_arrays(matrix, *dtypes) for matrix in matrices]


def _make_canonical(name: str, arrays: CsrArrays) -> CsrArrays:
    """Return `arrays`, or a copy with sorted rows and summed duplicates."""
    try:
        if _native.validate_csr(arrays, get_thread_limit()):
            return arrays
    except ValueError as error:
        raise ValueError(f"{name} is invalid: {error}.") from None
    matrix = build_csr(arrays, sp.csr_array).copy()
    matrix.sum_duplicates()
    return convert_arrays(matrix, arrays.data.dtype, arrays.indices.dtype)


def _drop_empty_columns(operands: list[CsrArrays]) -> list[CsrArrays]:
    if operands[0].column_count <= MAX_UNUSED_COLUMNS + sum(len(each.data) for each in operands):
        return operands
    columns = np.unique(np.concatenate([each.indices for each in operands]))
    return [
        CsrArrays(
            each.data,
            columns.searchsorted(each.indices).astype(each.indices.dtype),
            each.indptr,
            len(columns),
        )
        for each in operands
    ]
