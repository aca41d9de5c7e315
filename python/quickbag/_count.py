"""CountVectorizer and ENGLISH_STOP_WORDS."""

from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike, NDArray
from sklearn.feature_extraction import text
from sklearn.utils import check_array
from sklearn.utils.metadata_routing import UNUSED

from quickbag._io.containers import Column
from quickbag._io.documents import open_documents
from quickbag._io.sparse import CsrMatrix
from quickbag._model.vocabulary import Term
from quickbag._native import TermList
from quickbag._sklearn import docstrings
from quickbag._sklearn.base import BatchTransformMixin
from quickbag._sklearn.incremental import IncrementalVectorizer
from quickbag._sklearn.private_api import fit_method
from quickbag._sklearn.validation import MatrixLike

ENGLISH_STOP_WORDS: frozenset[str] = text.ENGLISH_STOP_WORDS
"""The list that ``stop_words="english"`` selects."""


@docstrings.fill_docstring(
    text_parameters=docstrings.TEXT_PARAMETERS,
    vocabulary_parameters=docstrings.VOCABULARY_PARAMETERS,
    vocabulary_attributes=docstrings.VOCABULARY_ATTRIBUTES,
)
class CountVectorizer(BatchTransformMixin, IncrementalVectorizer):
    """Convert documents to a sparse matrix of term counts.

    It is a subclass of scikit-learn's class of this name, with the same parameters and results.
    Documents may be any iterable of ``str`` or ``bytes``, or a pandas, Polars or Arrow column.

    Parameters
    ----------
    {text_parameters}
    {vocabulary_parameters}
    dtype : dtype, default=numpy.int64
        The type of the matrix.

    Attributes
    ----------
    {vocabulary_attributes}

    Examples
    --------
    >>> from quickbag import CountVectorizer
    >>> vec = CountVectorizer()
    >>> vec.fit_transform(["red fish, blue fish", "one fish"]).toarray()
    array([[1, 2, 0, 1],
           [0, 1, 1, 0]])
    >>> vec.vocabulary_
    {'blue': 0, 'fish': 1, 'one': 2, 'red': 3}
    """

    __metadata_request__partial_fit: ClassVar[dict[str, str]] = {"raw_documents": UNUSED}
    _sklearn_class: ClassVar[type] = text.CountVectorizer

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
            stop_words: Literal["english"] | list[str] | None = ...,
            token_pattern: str | None = ...,
            ngram_range: tuple[int, int] = ...,
            analyzer: Literal["word", "char", "char_wb"] | Callable[[Any], Iterable[Term]] = ...,
            max_df: float = ...,
            min_df: float = ...,
            max_features: int | None = ...,
            vocabulary: Mapping[Term, int] | Iterable[Term] | None = ...,
            binary: bool = ...,
            dtype: DTypeLike | None = ...,
        ) -> None: ...

    def fit(self, raw_documents: Column, y: object = None) -> Self:
        """Learn the vocabulary of an iterable or column of documents, and return self."""
        if type(self).fit_transform is not CountVectorizer.fit_transform or "fit_transform" in vars(
            self
        ):
            # scikit-learn's fit calls an overridden fit_transform.
            self.fit_transform(raw_documents)
        else:
            self._fit(raw_documents)
        return self

    def fit_transform(self, raw_documents: Column, y: object = None) -> CsrMatrix:
        """Learn the vocabulary, and return the CSR matrix that `transform` would."""
        return self._fit_transform(raw_documents, is_weighted=False)

    @fit_method
    def partial_fit(self, raw_documents: Column, y: object = None) -> Self:
        """Add a batch of documents, and return self.

        The model is then what one `fit` on all the batches gives. Pruning, and its errors, are
        deferred until the model is used. The counts of all terms stay in memory and in a pickle,
        but not in a file from `save`. Several threads may call it at once.
        """
        self._add_batch(open_documents(raw_documents))
        return self

    def merge(self, other: Self) -> Self:
        """Add the batches that another vectorizer got from `partial_fit`, and return self.

        The two must have the same parameters and overrides, apart from pruning and weighting.
        """
        self._merge_counts(other)
        return self

    def transform(self, raw_documents: Column) -> CsrMatrix:
        """Return a CSR matrix with a row of term counts for each document."""
        return self._transform(raw_documents, is_weighted=False)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the term of each column, as an array of objects."""
        snapshot = self._get_fitted_snapshot()
        if (terms := snapshot._get_vocabulary().get_ordered_terms()) is None:
            return np.asarray(text.CountVectorizer.get_feature_names_out(snapshot))
        return list_feature_names(terms)

    def inverse_transform(self, X: MatrixLike) -> list[NDArray[np.str_]]:
        """Return, for each row of `X`, an array of the terms with a nonzero entry."""
        snapshot = self._get_fitted_snapshot()
        if (terms := snapshot._get_vocabulary().get_ordered_terms()) is None:
            return list(text.CountVectorizer.inverse_transform(snapshot, X))
        return invert_rows(terms, X)


def list_feature_names(terms: TermList) -> NDArray[np.object_]:
    return np.fromiter(terms.to_list(cache=True), object, len(terms))


def invert_rows(terms: TermList, X: MatrixLike) -> list[NDArray[np.str_]]:
    matrix = sp.csr_array(check_array(X, accept_sparse="csr"), copy=True)
    matrix.eliminate_zeros()
    names = np.array(terms.to_list())
    return [names[matrix.indices[start:end]] for start, end in pairwise(matrix.indptr.tolist())]
