"""Matrices to and from scikit-learn's conventions."""

import numpy as np
import scipy.sparse as sp
import sklearn
from sklearn.utils.validation import validate_data

from quickbag._io.sparse import CsrMatrix, build_csr, get_arrays
from quickbag._native import CsrArrays
from quickbag._sklearn.private_api import SklearnEstimator

type MatrixLike = object
"""Anything that scikit-learn converts to a matrix: sparse, an array, a data frame or lists."""


def wrap_arrays(arrays: CsrArrays) -> CsrMatrix:
    """Return `arrays` in the class that scikit-learn's ``sparse_interface`` setting selects."""
    is_array = sklearn.get_config()["sparse_interface"] == "sparray"
    return build_csr(arrays, sp.csr_array if is_array else sp.csr_matrix)


def validate_csr(estimator: SklearnEstimator, X: MatrixLike, **checks: object) -> CsrArrays:
    """Return the arrays of `X`, after scikit-learn's checks against the fitted `estimator`."""
    checked = validate_data(estimator, X, accept_sparse="csr", **checks)
    return get_arrays(sp.csr_array(checked) if isinstance(checked, np.ndarray) else checked)
