"""TermWeighter and BM25Transformer."""

from abc import abstractmethod
from numbers import Real
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from quickbag._io.sparse import CsrMatrix, get_arrays
from quickbag._model.weighting import FLOAT_DTYPES, ColumnStatistics, IdfFormula, apply_bm25
from quickbag._native import CsrArrays
from quickbag._sklearn.base import COLUMN_ATTRIBUTES, AttributeTypes, Estimator
from quickbag._sklearn.private_api import Interval, StrOptions, constrain_parameters, fit_method
from quickbag._sklearn.state import update_atomically
from quickbag._sklearn.validation import MatrixLike, validate_csr, wrap_arrays


class _CountWeighter(
    Estimator, OneToOneFeatureMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None
):  # type: ignore[call-arg]
    """Learns the statistics that weights are computed from."""

    _fitted_attributes: ClassVar[AttributeTypes] = {
        **COLUMN_ATTRIBUTES,
        "document_frequency_": np.ndarray,
        "n_documents_": int,
        "total_count_": float,
    }
    document_frequency_: NDArray[np.int64]
    n_documents_: int
    total_count_: float

    if TYPE_CHECKING:

        def fit_transform(self, X: MatrixLike, y: object = None) -> CsrMatrix: ...

    @fit_method
    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Learn from a matrix of counts, and return self."""
        update_atomically(self, lambda staged: staged._add_rows(X, True, 1), "document_frequency_")
        return self

    @fit_method
    def partial_fit(self, X: MatrixLike, y: object = None) -> Self:
        """Add a batch of rows, and return self. The model is that of one `fit` on all rows."""

        def add_batch(staged: Self) -> None:
            staged._add_rows(X, is_first=not hasattr(staged, "n_documents_"), min_row_count=0)

        update_atomically(self, add_batch, "document_frequency_")
        return self

    def transform(self, X: MatrixLike) -> CsrMatrix:
        """Return the weights of a matrix of counts, as a CSR matrix."""
        snapshot = self._get_snapshot()
        check_is_fitted(snapshot)
        snapshot._validate_parameters()
        counts = snapshot._validate_counts(X, reset=False, copy=True, min_row_count=0)
        return wrap_arrays(snapshot._apply_weights(counts))

    @property
    def idf_(self) -> NDArray[np.float64]:
        """The factor of each column."""
        return self._get_snapshot()._get_statistics().compute_idf(self._get_idf_formula())

    @abstractmethod
    def _get_idf_formula(self) -> IdfFormula | None: ...

    @abstractmethod
    def _apply_weights(self, counts: CsrArrays) -> CsrArrays: ...

    def _get_statistics(self) -> ColumnStatistics:
        return ColumnStatistics(self.document_frequency_, self.n_documents_)

    def _add_rows(self, X: MatrixLike, is_first: bool, min_row_count: int) -> None:
        counts = self._validate_counts(X, reset=is_first, copy=False, min_row_count=min_row_count)
        statistics = ColumnStatistics.from_counts(counts).add(
            None if is_first else self._get_statistics()
        )
        previous_total = 0.0 if is_first else self.total_count_
        self.document_frequency_, self.n_documents_ = statistics
        self.total_count_ = previous_total + float(counts.data.sum(dtype=np.float64))

    def _validate_counts(
        self, X: MatrixLike, reset: bool, copy: bool, min_row_count: int
    ) -> CsrArrays:
        """Return `X` with one entry for each nonzero count. A copy holds floats."""
        dtype = FLOAT_DTYPES if copy else "numeric"
        counts = validate_csr(
            self, X, copy=copy, dtype=dtype, reset=reset, ensure_min_samples=min_row_count
        )
        if (minimum := counts.data.min(initial=1)) < 0:
            raise ValueError(
                f"Negative values in data passed to {type(self).__name__}, which takes counts. "
                "To hash counts, use HashingVectorizer(alternate_sign=False, norm=None)."
            )
        # A new matrix object neither trusts nor sets the format flags of the user's.
        matrix = wrap_arrays(counts)
        if minimum > 0 and matrix.has_canonical_format:
            return counts
        matrix = matrix if copy else matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return get_arrays(matrix)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@constrain_parameters(
    tf=[StrOptions({"count", "share", "log", "binary"})],
    idf=[StrOptions({"smooth", "plain"}), None],
    norm=[StrOptions({"l1", "l2"}), None],
)
class TermWeighter(_CountWeighter, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Weight counts by term frequency times inverse document frequency.

    The defaults are `TfidfTransformer`'s formula, with a logarithm that is the same on every CPU.
    ``tf="share", idf="plain", norm=None`` is the textbook form. An empty document gives zeros.

    Parameters
    ----------
    tf : {"count", "share", "log", "binary"}, default="count"
        The count, the count divided by the document's length, ``1 + ln(count)``, or one.
        "log" rejects values below one.
    idf : {"smooth", "plain"} or None, default="smooth"
        ``1 + ln((1 + N) / (1 + df))``; ``log10(N / df)``, or zero for a column that `fit` did not
        see; or one.
    norm : {"l1", "l2"} or None, default="l2"
        The norm that each row is divided by.

    Attributes
    ----------
    idf_ : ndarray of shape (n_features,)
        The factor of each column.
    document_frequency_ : ndarray of shape (n_features,)
        The document frequency of each column, df.
    n_documents_ : int
        The number of fitted documents, N.

    Examples
    --------
    >>> from quickbag import TermWeighter
    >>> textbook = TermWeighter(tf="share", idf="plain", norm=None)
    >>> textbook.fit_transform([[3, 1], [0, 2]]).toarray().round(3)
    array([[0.226, 0.   ],
           [0.   , 0.   ]])
    """

    def __init__(
        self,
        *,
        tf: Literal["count", "share", "log", "binary"] = "count",
        idf: Literal["smooth", "plain"] | None = "smooth",
        norm: Literal["l1", "l2"] | None = "l2",
    ) -> None:
        self.tf = tf
        self.idf = idf
        self.norm = norm

    def _get_idf_formula(self) -> IdfFormula | None:
        return self.idf

    def _apply_weights(self, counts: CsrArrays) -> CsrArrays:
        return self._get_statistics().apply_weights(counts, self.tf, self.idf, self.norm)


@constrain_parameters(
    k1=[Interval(Real, 0, None, closed="left")], b=[Interval(Real, 0, 1, closed="both")]
)
class BM25Transformer(_CountWeighter, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Weight counts so that a query's counts times the matrix give its BM25 scores.

    The weight is Lucene's: ``idf * count / (count + k1 * (1 - b + b * length / mean_length))``,
    with ``idf = ln(1 + (N - df + 0.5) / (df + 0.5))``.

    Parameters
    ----------
    k1 : float, default=1.5
        Term frequency saturation. With a higher value, repeats of a term add more weight.
    b : float, default=0.75
        The strength of length normalization, from 0 to 1.

    Attributes
    ----------
    idf_ : ndarray of shape (n_features,)
        The factor of each column.
    document_frequency_ : ndarray of shape (n_features,)
        The document frequency of each column, df.
    n_documents_ : int
        The number of fitted documents, N.
    total_count_ : float
        The total length of the fitted documents.

    Examples
    --------
    >>> from quickbag import BM25Transformer
    >>> index = BM25Transformer().fit_transform([[3, 1], [0, 2]])
    >>> (index @ [1, 0]).round(3)
    array([0.427, 0.   ])
    """

    def __init__(self, *, k1: float = 1.5, b: float = 0.75) -> None:
        self.k1 = k1
        self.b = b

    def _get_idf_formula(self) -> IdfFormula:
        return "bm25"

    def _apply_weights(self, counts: CsrArrays) -> CsrArrays:
        return apply_bm25(counts, self._get_statistics(), self.total_count_, self.k1, self.b)
