"""The variances of the input and of its projection."""

import math

import numpy as np
from sklearn.utils.sparsefuncs import mean_variance_axis

from quickbag import _native
from quickbag._config import get_thread_limit
from quickbag._io.sparse import CsrMatrix, convert_arrays
from quickbag._svd.products import Dense

VALUES_PER_CHUNK = 1 << 15


def compute_total_variance(
    tall: CsrMatrix, is_transposed: bool, sums_duplicates: bool
) -> np.floating:
    """Return the sum of the variances of the input's columns. `tall` may be its transpose."""
    # `mean_variance_axis` uses the indices unchecked.
    is_canonical = _native.validate_csr(convert_arrays(tall, tall.dtype), get_thread_limit())
    if sums_duplicates and not is_canonical:
        tall = tall.copy()
        tall.sum_duplicates()
    # On wide input, this is far faster by columns than by rows.
    variances: Dense = mean_variance_axis(tall.T if is_transposed else tall, axis=0)[1]
    return variances.sum()


def compute_column_variances(dense: Dense) -> Dense:
    """Return ``np.var(dense, axis=0)``, without its temporary copy of `dense`."""
    step = math.ceil(VALUES_PER_CHUNK / dense.shape[1])
    chunks = [dense[start : start + step] for start in range(0, len(dense), step)]
    means = np.sum([np.einsum("ij->j", chunk) for chunk in chunks], axis=0) / len(dense)
    deviations = (chunk - means for chunk in chunks)
    square_sums = [np.einsum("ij,ij->j", deviation, deviation) for deviation in deviations]
    variances: Dense = np.sum(square_sums, axis=0) / len(dense)
    return variances
