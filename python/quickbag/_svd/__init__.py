"""TruncatedSVD."""

# To mypy, `NotImplemented` has the type `Any`.
# mypy: disable-error-code=no-any-return

from types import NotImplementedType
from typing import TYPE_CHECKING, ClassVar, Literal, Self, TypeGuard

import numpy as np
import scipy.sparse as sp
from sklearn import decomposition
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from quickbag._sklearn.base import COLUMN_ATTRIBUTES, AttributeTypes
from quickbag._sklearn.conversion import SklearnCompatMixin
from quickbag._sklearn.private_api import SklearnEstimator, fit_method
from quickbag._sklearn.state import Transaction
from quickbag._sklearn.validation import MatrixLike
from quickbag._svd.products import Dense, SparseMatrix, convert_to_csr, multiply_dense
from quickbag._svd.solver import SolverOptions, compute_components
from quickbag._svd.variance import compute_column_variances, compute_total_variance

FORMATS = ("csr", "csc")
NATIVE_DTYPES = frozenset([np.dtype(np.float32), np.dtype(np.float64)])


class TruncatedSVD(SklearnCompatMixin, decomposition.TruncatedSVD):
    """Reduce a sparse matrix to dense features by a truncated SVD (latent semantic analysis).

    It is a subclass of scikit-learn's class of this name, with the same parameters. The same
    `random_state` gives the same results, up to rounding error. Dense input and ARPACK run
    scikit-learn's code.

    Parameters
    ----------
    n_components : int, default=2
        The number of output columns, at most that of the input. Input with fewer rows than this
        gives one component per row.
    algorithm : {"randomized", "arpack"}, default="randomized"
        The solver.
    n_iter : int, default=5
        The number of power iterations of the randomized solver.
    n_oversamples : int, default=10
        The number of vectors that it iterates in addition to `n_components`.
    power_iteration_normalizer : {"auto", "QR", "LU", "none"}, default="auto"
        It affects only rounding error. For sparse input, every iteration is normalized.
    random_state : int, RandomState or None, default=None
        The source of the starting vectors. An integer makes the result repeatable.
    tol : float, default=0.0
        The tolerance of ARPACK.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The right singular vectors. The entry of largest magnitude in each is positive.
    singular_values_ : ndarray of shape (n_components,)
        Their singular values, in descending order.
    explained_variance_ : ndarray of shape (n_components,)
        The variance of each output column on the training rows.
    explained_variance_ratio_ : ndarray of shape (n_components,)
        The same, as a fraction of the total variance of the input columns.
    n_features_in_ : int
        The number of input columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `fit` got a data frame.

    Examples
    --------
    >>> from quickbag import TfidfVectorizer, TruncatedSVD
    >>> X = TfidfVectorizer().fit_transform(["red fish", "red fish, blue fish", "old hat"])
    >>> svd = TruncatedSVD(2, random_state=0)
    >>> svd.fit_transform(X).shape, svd.singular_values_.round(2)
    ((3, 2), array([1.35, 1.  ]))
    """

    _sklearn_class: ClassVar[type] = decomposition.TruncatedSVD
    _fitted_attributes: ClassVar[AttributeTypes] = {
        **COLUMN_ATTRIBUTES,
        "components_": np.ndarray,
        "singular_values_": np.ndarray,
        "explained_variance_": np.ndarray,
        "explained_variance_ratio_": np.ndarray,
    }
    components_: Dense
    singular_values_: Dense
    explained_variance_: Dense
    explained_variance_ratio_: Dense

    if TYPE_CHECKING:

        def __init__(
            self,
            n_components: int = ...,
            *,
            algorithm: Literal["randomized", "arpack"] = ...,
            n_iter: int = ...,
            n_oversamples: int = ...,
            power_iteration_normalizer: Literal["auto", "QR", "LU", "none"] = ...,
            random_state: int | np.random.RandomState | None = ...,
            tol: float = ...,
        ) -> None: ...

        def fit(self, X: MatrixLike, y: object = None) -> Self: ...

    @fit_method
    def fit_transform(self, X: MatrixLike, y: object = None) -> Dense:
        """Learn the components of `X`, and return its rows projected onto them."""
        projected = fit_components(self, X)
        return super().fit_transform(X, y) if projected is NotImplemented else projected

    def transform(self, X: MatrixLike) -> Dense:
        """Return ``X @ components_.T``, as a dense array."""
        projected = project_rows(self, X)
        return super().transform(X) if projected is NotImplemented else projected


def fit_components(svd: SklearnEstimator, X: MatrixLike) -> Dense | NotImplementedType:
    """Run ``fit_transform``, or return `NotImplemented` if scikit-learn's code must.

    `svd` may be of scikit-learn's own class. It is unchanged after an error or an interrupt.
    """
    if svd.algorithm != "randomized" or not is_native_input(X):
        return NotImplemented
    transaction = Transaction(svd)
    staged = transaction.staged
    checked = validate_data(staged, X, accept_sparse=FORMATS, ensure_min_features=2)
    if staged.n_components > checked.shape[1]:
        return NotImplemented  # scikit-learn raises the error.
    dtype = checked.dtype if checked.dtype in NATIVE_DTYPES else np.dtype(np.float64)
    is_wide = checked.shape[0] < checked.shape[1]
    tall = convert_to_csr(checked.T if is_wide else checked, dtype)
    options = SolverOptions(
        staged.n_components,
        staged.n_oversamples,
        staged.n_iter,
        check_random_state(staged.random_state),
    )
    # scikit-learn sums duplicate entries only as a side effect of converting the dtype.
    total_variance = compute_total_variance(tall, is_wide, sums_duplicates=checked.dtype != dtype)
    staged.singular_values_, vectors, projected = compute_components(tall, is_wide, options)
    if projected is None:
        rows = convert_to_csr(checked, dtype) if is_wide else tall
        del tall
        projected = multiply_dense(rows, vectors)
    staged.components_, staged.explained_variance_ = vectors.T, compute_column_variances(projected)
    staged.explained_variance_ratio_ = staged.explained_variance_ / total_variance
    transaction.commit(always_writes=COLUMN_ATTRIBUTES)
    return projected


def project_rows(svd: SklearnEstimator, X: MatrixLike) -> Dense | NotImplementedType:
    """Run ``transform``, or return `NotImplemented` if scikit-learn's code must."""
    components = getattr(svd, "components_", None)
    if type(components) is not np.ndarray or not is_native_input(X):
        return NotImplemented
    if components.ndim != 2 or components.dtype not in NATIVE_DTYPES:
        return NotImplemented
    rows: SparseMatrix = X
    # scikit-learn's validation takes far longer than the product of one row.
    has_fitted_shape = X.shape[0] > 0 and X.shape[1] == getattr(svd, "n_features_in_", None)
    if not has_fitted_shape or hasattr(svd, "feature_names_in_") or X.format not in FORMATS:
        rows = validate_data(svd, X, accept_sparse=FORMATS, reset=False)
    try:
        if rows.format != "csr":
            rows = convert_to_csr(rows, np.promote_types(rows.dtype, components.dtype))
        return multiply_dense(rows, components.T)
    except ValueError:
        if np.isfinite(rows.data).all():
            raise
    return NotImplemented  # scikit-learn raises its error for NaN or infinity.


def is_native_input(X: object) -> TypeGuard[SparseMatrix]:
    """Return whether `X` is a sparse matrix of booleans, integers, float32 or float64."""
    return sp.issparse(X) and X.ndim == 2 and (X.dtype in NATIVE_DTYPES or X.dtype.kind in "biu")
