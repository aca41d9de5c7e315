"""TfidfTransformer and TfidfVectorizer."""

from collections.abc import Callable, Iterable, Mapping
from types import NoneType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, cast

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike, NDArray
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text
from sklearn.utils.validation import check_is_fitted, validate_data

from quickbag._count import CountVectorizer
from quickbag._io.containers import Column
from quickbag._io.sparse import CsrMatrix, get_arrays
from quickbag._model.fit import FitOptions, FitResult, fit_counts
from quickbag._model.vocabulary import Term
from quickbag._model.weighting import FLOAT_DTYPES, ColumnStatistics, TfidfOptions, Weighting
from quickbag._native import TermCounts
from quickbag._sklearn import docstrings, params, private_api
from quickbag._sklearn.base import COLUMN_ATTRIBUTES, AttributeTypes
from quickbag._sklearn.conversion import SklearnCompatMixin
from quickbag._sklearn.private_api import SklearnEstimator, fit_method
from quickbag._sklearn.state import Transaction, update_atomically
from quickbag._sklearn.validation import MatrixLike, validate_csr, wrap_arrays


@docstrings.fill_docstring(tfidf_parameters=docstrings.TFIDF_PARAMETERS)
class TfidfTransformer(SklearnCompatMixin, text.TfidfTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Convert a matrix of counts to tf-idf weights.

    It is a subclass of scikit-learn's class of this name, with the same parameters and results.

    Parameters
    ----------
    {tfidf_parameters}

    Attributes
    ----------
    idf_ : ndarray of shape (n_features,)
        The factor of each column, if `use_idf` is set. Edits take effect.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `fit` got a data frame.

    Examples
    --------
    >>> from quickbag import TfidfTransformer
    >>> TfidfTransformer().fit_transform([[3, 0], [1, 1]]).toarray().round(2)
    array([[1.  , 0.  ],
           [0.58, 0.81]])
    """

    _sklearn_class: ClassVar[type] = text.TfidfTransformer
    _fitted_attributes: ClassVar[AttributeTypes] = {**COLUMN_ATTRIBUTES, "idf_": np.ndarray}
    _counts: tuple[NDArray[np.int64], int]
    """A `ColumnStatistics`, as the plain tuple that pickles store."""
    idf_: NDArray[np.floating]

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            norm: Literal["l1", "l2"] | None = ...,
            use_idf: bool = ...,
            smooth_idf: bool = ...,
            sublinear_tf: bool = ...,
        ) -> None: ...

        def fit_transform(self, X: MatrixLike, y: object = None) -> CsrMatrix: ...

    @fit_method
    def fit(self, X: MatrixLike, y: object = None) -> Self:
        """Learn the idf of each column of a count matrix, and return self."""
        update_atomically(
            self, lambda staged: staged._add_rows(X, None, min_row_count=1), "_counts"
        )
        return self

    @fit_method
    def partial_fit(self, X: MatrixLike, y: object = None) -> Self:
        """Add a batch of rows, and return self. The idf is that of one `fit` on all the rows."""

        def add_batch(staged: Self) -> None:
            counts = vars(staged).get("_counts")
            if counts is None and {"idf_", "n_features_in_"} & vars(staged).keys():
                raise ValueError(
                    "partial_fit cannot follow load or from_sklearn, which have no document "
                    f"frequencies. Call it on an unfitted {type(self).__name__}."
                )
            staged._add_rows(X, counts and ColumnStatistics(*counts), min_row_count=0)

        update_atomically(self, add_batch, "_counts")
        return self

    def transform(self, X: MatrixLike, copy: bool = True) -> CsrMatrix:
        """Return the weights as a CSR matrix. ``copy=False`` may overwrite `X`."""
        snapshot = self._get_snapshot()
        check_is_fitted(snapshot)
        return apply_transformer(snapshot, X, copy, min_row_count=0)

    def _add_rows(
        self, X: MatrixLike, previous: ColumnStatistics | None, min_row_count: int
    ) -> None:
        self._counts = (*fit_transformer(self, X, previous, min_row_count),)

    def _get_weighting(self) -> Weighting:
        return read_weighting(self)


# These functions take scikit-learn's TfidfTransformer too.


def fit_transformer(
    transformer: SklearnEstimator,
    X: MatrixLike,
    previous: ColumnStatistics | None,
    min_row_count: int,
) -> ColumnStatistics:
    """Assign the idf of the rows of `previous` and `X`, and return the statistics of them all."""
    checked = validate_data(
        transformer,
        X,
        accept_sparse=("csr", "csc"),
        reset=not previous,
        ensure_min_samples=min_row_count,
    )
    if getattr(checked, "format", None) == "csc":
        statistics = ColumnStatistics(np.diff(checked.indptr).astype(np.int64), checked.shape[0])
    else:
        rows = sp.csr_array(checked) if isinstance(checked, np.ndarray) else checked
        statistics = ColumnStatistics.from_counts(get_arrays(rows))
    statistics = statistics.add(previous)
    if transformer.use_idf:
        options = params.read_tfidf_options(transformer)
        transformer.idf_ = options.compute_idf(*statistics, checked.dtype)
    return statistics


def apply_transformer(
    transformer: SklearnEstimator, X: MatrixLike, copy: bool, min_row_count: int
) -> CsrMatrix:
    counts = validate_csr(
        transformer, X, copy=copy, dtype=FLOAT_DTYPES, reset=False, ensure_min_samples=min_row_count
    )
    weights = wrap_arrays(read_weighting(transformer).apply(counts))
    is_in_place = isinstance(X, type(weights)) and X.data is weights.data
    return cast("CsrMatrix", X) if is_in_place else weights


def read_weighting(transformer: SklearnEstimator) -> Weighting:
    idf = getattr(transformer, "idf_", None)
    return Weighting("sklearn_log" if transformer.sublinear_tf else "count", idf, transformer.norm)


def make_transformer(
    kind: type, options: TfidfOptions, idf: NDArray[np.floating] | None, column_count: int
) -> SklearnEstimator:
    transformer = kind(**options._asdict())
    transformer.n_features_in_ = column_count
    if idf is not None:
        transformer.idf_ = idf
    return transformer


@docstrings.fill_docstring(
    text_parameters=docstrings.TEXT_PARAMETERS,
    vocabulary_parameters=docstrings.VOCABULARY_PARAMETERS,
    tfidf_parameters=docstrings.TFIDF_PARAMETERS,
    vocabulary_attributes=docstrings.VOCABULARY_ATTRIBUTES,
)
class TfidfVectorizer(CountVectorizer, text.TfidfVectorizer):
    """Convert documents to a sparse matrix of tf-idf weights.

    It is a subclass of scikit-learn's class of this name, with the same parameters and results.
    Documents may be any iterable of ``str`` or ``bytes``, or a pandas, Polars or Arrow column.

    Parameters
    ----------
    {text_parameters}
    {vocabulary_parameters}
    {tfidf_parameters}
    dtype : {numpy.float64, numpy.float32}, default=numpy.float64
        The type of the matrix.

    Attributes
    ----------
    {vocabulary_attributes}
    idf_ : ndarray of shape (n_features,)
        The factor of each column, if `use_idf` is set. Edits take effect.

    Examples
    --------
    >>> from quickbag import TfidfVectorizer
    >>> TfidfVectorizer().fit_transform(["red fish, blue fish", "one fish"]).toarray().round(2)
    array([[0.5 , 0.71, 0.  , 0.5 ],
           [0.  , 0.58, 0.81, 0.  ]])
    """

    _sklearn_class: ClassVar[type] = text.TfidfVectorizer
    _fitted_attributes: ClassVar[AttributeTypes] = {
        **CountVectorizer._fitted_attributes,
        "_tfidf": TfidfTransformer,
    }
    _tfidf: TfidfTransformer

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            input: Literal["content", "filename", "file"] = ...,
            encoding: str = ...,
            decode_error: Literal["strict", "ignore", "replace"] = ...,
            strip_accents: Literal["ascii", "unicode"] | Callable[[str], str] | None = ...,
            lowercase: bool = ...,
            preprocessor: Callable[[Any], object] | None = ...,
            tokenizer: Callable[[Any], Iterable[Term]] | None = ...,
            analyzer: Literal["word", "char", "char_wb"] | Callable[[Any], Iterable[Term]] = ...,
            stop_words: Literal["english"] | list[str] | None = ...,
            token_pattern: str | None = ...,
            ngram_range: tuple[int, int] = ...,
            max_df: float = ...,
            min_df: float = ...,
            max_features: int | None = ...,
            vocabulary: Mapping[Term, int] | Iterable[Term] | None = ...,
            binary: bool = ...,
            dtype: DTypeLike | None = ...,
            norm: Literal["l1", "l2"] | None = ...,
            use_idf: bool = ...,
            smooth_idf: bool = ...,
            sublinear_tf: bool = ...,
        ) -> None: ...

    @property
    def idf_(self) -> NDArray[np.floating]:
        """The inverse document frequency of each column. Edits take effect."""
        return self._get_attribute_snapshot()._get_transformer().idf_

    @idf_.setter
    def idf_(self, value: NDArray[np.floating]) -> None:
        if not self.use_idf:
            raise ValueError("`idf_` cannot be set when `user_idf=False`.")
        self._get_snapshot()
        transaction = Transaction(self)
        staged = transaction.staged
        private_api.load_fixed_vocabulary(staged)
        if (vocabulary := staged._get_stored_vocabulary()) and len(value) != len(vocabulary):
            raise ValueError(
                f"idf length = {len(value)} must be equal to vocabulary size = {len(vocabulary)}"
            )
        if "_tfidf" not in vars(staged):
            staged._tfidf = TfidfTransformer(**params.read_tfidf_options(self)._asdict())
        staged._tfidf.idf_ = value
        transaction.commit()

    def fit(self, raw_documents: Column, y: object = None) -> Self:
        """Learn the vocabulary and idf of an iterable or column of documents, and return self."""
        self._fit(raw_documents)
        return self

    def fit_transform(self, raw_documents: Column, y: object = None) -> CsrMatrix:
        """Learn the vocabulary and idf, and return the CSR matrix that `transform` would."""
        return self._fit_transform(raw_documents, is_weighted=True)

    def transform(self, raw_documents: Column) -> CsrMatrix:
        """Return a CSR matrix with a row of tf-idf weights for each document."""
        if type(tfidf := self.__dict__.get("_tfidf")) not in (TfidfTransformer, NoneType):
            # A user has replaced the transformer.
            counts = self._transform(raw_documents, is_weighted=False)
            return cast("TfidfTransformer", tfidf).transform(counts, copy=False)
        return self._transform(raw_documents, is_weighted=True)

    def _get_weighting(self, column_count: int | None) -> Weighting | None:
        tfidf = self._get_transformer()
        if column_count is None:
            return None
        if (expected := tfidf.__dict__.get("n_features_in_", column_count)) != column_count:
            raise ValueError(
                f"vocabulary_ has {column_count} features, but TfidfTransformer is expecting "
                f"{expected} features as input. Refit after adding or removing terms."
            )
        return tfidf._get_weighting()

    def _get_transformer(self) -> TfidfTransformer:
        if "_tfidf" not in self.__dict__:
            raise NotFittedError(
                f"The TF-IDF vectorizer is not fitted. {type(self).__name__} is not fitted yet; "
                "call fit first."
            )
        return self._tfidf

    def _check_options(self) -> None:
        private_api.warn_of_integer_dtype(self)
        super()._check_options()

    def _read_fit_options(self, is_weighted: bool = True) -> FitOptions:
        options = super()._read_fit_options()
        return options._replace(tfidf=params.read_tfidf_options(self)) if is_weighted else options

    def _assign_weights(self, result: FitResult) -> None:
        if result.output.weighting is not None:
            self._assign_transformer(result.idf, len(result.vocabulary))

    def _update_weights(self, counts: TermCounts, options: FitOptions, changed: set[str]) -> None:
        if changed & {"use_idf", "smooth_idf", "dtype"}:
            vocabulary = self._get_vocabulary().get_vocabulary()
            self._assign_weights(fit_counts(counts, options._replace(columns=vocabulary)))
        else:
            self._assign_transformer(vars(self._tfidf).get("idf_"), self._tfidf.n_features_in_)

    def _assign_transformer(self, idf: NDArray[np.floating] | None, column_count: int) -> None:
        options = params.read_tfidf_options(self)
        self._tfidf = make_transformer(TfidfTransformer, options, idf, column_count)
