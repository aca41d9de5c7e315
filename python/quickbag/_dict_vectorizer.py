"""DictVectorizer."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray
from sklearn import feature_extraction
from sklearn.utils.validation import check_is_fitted

from quickbag._io.sparse import CsrMatrix, validate_dtype
from quickbag._model.mappings import Rows, ScalarType, fit_mappings, transform_mappings
from quickbag._model.vocabulary import EditableVocabulary, Term, Vocabulary
from quickbag._native import CsrArrays
from quickbag._sklearn.base import AttributeTypes, BatchTransformMixin
from quickbag._sklearn.conversion import SklearnCompatMixin
from quickbag._sklearn.private_api import DICT_HOOKS, SklearnEstimator, fit_method
from quickbag._sklearn.state import State, Transaction
from quickbag._sklearn.validation import wrap_arrays

type Matrix = CsrMatrix | NDArray[Any]


class DictVectorizer(SklearnCompatMixin, BatchTransformMixin, feature_extraction.DictVectorizer):
    """Convert mappings from feature names to values into a matrix.

    It is a subclass of scikit-learn's class of this name, with the same parameters and results.
    A number is the value of its name's column. A string gives a one in the column
    ``"name=value"``, and so does each string of a list or other iterable.

    Parameters
    ----------
    dtype : dtype, default=numpy.float64
        The type of the matrix's values.
    separator : str, default="="
        The text between a name and a string value.
    sparse : bool, default=True
        Whether the result is a CSR matrix or a dense array.
    sort : bool, default=True
        Whether the columns are sorted by name, or in order of first occurrence.

    Attributes
    ----------
    vocabulary_ : dict
        The column of each feature. It is built on first use, and edits take effect.
    feature_names_ : list
        The feature of each column.

    Examples
    --------
    >>> from quickbag import DictVectorizer
    >>> vec = DictVectorizer(sparse=False)
    >>> vec.fit_transform([{"city": "Oslo", "rooms": 3}, {"tags": ["new", "quiet"]}])
    array([[1., 3., 0., 0.],
           [0., 0., 1., 1.]])
    >>> vec.feature_names_
    ['city=Oslo', 'rooms', 'tags=new', 'tags=quiet']
    """

    _sklearn_class: ClassVar[type] = feature_extraction.DictVectorizer
    _fitted_attributes: ClassVar[AttributeTypes] = {"vocabulary_": EditableVocabulary}

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            dtype: DTypeLike = ...,
            separator: str = ...,
            sparse: bool = ...,
            sort: bool = ...,
        ) -> None: ...

    @fit_method
    def fit(self, X: Rows, y: object = None) -> Self:
        """Learn the features of a mapping or an iterable of mappings, and return self."""
        if DICT_HOOKS.find_overrides(self):
            return cast("Self", super().fit(X, y))
        self._commit_vocabulary(fit_vocabulary(self, X))
        return self

    @fit_method
    def fit_transform(self, X: Rows, y: object = None) -> Matrix:
        """Learn the features, and return what `transform` would. `X` is read once."""
        if DICT_HOOKS.find_overrides(self):
            return cast("Matrix", super().fit_transform(X, y))
        vocabulary, matrix = fit_transform_rows(self, X)
        self._commit_vocabulary(vocabulary)
        return matrix

    def transform(self, X: Rows) -> Matrix:
        """Return a matrix with a row for each mapping. Unknown features are omitted."""
        if DICT_HOOKS.find_overrides(self):
            return cast("Matrix", super().transform(X))
        if "vocabulary_" not in vars(self):
            check_is_fitted(self, "vocabulary_")
        return transform_rows(self, X, self._get_vocabulary().get_vocabulary())

    @property
    def vocabulary_(self) -> dict[Term, int]:
        """The column of each feature."""
        # The names are listed before the caller can edit the dict that they are derived from.
        self.feature_names_  # noqa: B018
        return self._get_vocabulary().get_dict()

    @vocabulary_.setter
    def vocabulary_(self, vocabulary: Mapping[Term, int]) -> None:
        getattr(self, "feature_names_", None)
        self.__dict__["vocabulary_"] = EditableVocabulary(vocabulary)

    @vocabulary_.deleter
    def vocabulary_(self) -> None:
        self._get_vocabulary()
        del self.__dict__["vocabulary_"]

    @cached_property
    def feature_names_(self) -> list[Term]:
        """The feature of each column."""
        vocabulary = self._get_vocabulary()
        if (terms := vocabulary.get_ordered_terms()) is not None:
            return terms.to_list(cache=True)
        return sorted(mapping := vocabulary.get_dict(), key=mapping.__getitem__)

    def _get_vocabulary(self) -> EditableVocabulary:
        vocabulary: EditableVocabulary | None = vars(self).get("vocabulary_")
        if vocabulary is None:
            raise AttributeError(
                f"This {type(self).__name__} is not fitted: it has no vocabulary_."
            )
        return vocabulary

    def _commit_vocabulary(self, vocabulary: Vocabulary) -> None:
        transaction = Transaction(self)
        transaction.staged.__dict__.pop("feature_names_", None)
        transaction.staged.__dict__["vocabulary_"] = EditableVocabulary(vocabulary)
        transaction.commit()

    def _get_snapshot(self) -> Self:
        snapshot = super()._get_snapshot()
        getattr(snapshot, "feature_names_", None)
        return snapshot

    def __getstate__(self) -> State:
        """Omit the names if the vocabulary implies them, so that equal models have equal bytes."""
        state = super().__getstate__()
        if "feature_names_" in state and "vocabulary_" in state:
            terms = self._get_vocabulary().get_ordered_terms()
            if terms is not None and terms.to_list() == list(state["feature_names_"]):
                del state["feature_names_"]
        return state


# These three read only the parameters of `vectorizer`, which may be of scikit-learn's class.


def fit_vocabulary(vectorizer: SklearnEstimator, rows: Rows) -> Vocabulary:
    return fit_mappings(rows, vectorizer.separator, bool(vectorizer.sort), None)[0]


def fit_transform_rows(vectorizer: SklearnEstimator, rows: Rows) -> tuple[Vocabulary, Matrix]:
    scalar_type = _read_scalar_type(vectorizer.dtype)
    vocabulary, arrays = fit_mappings(
        rows, vectorizer.separator, bool(vectorizer.sort), scalar_type
    )
    return vocabulary, _make_matrix(cast("CsrArrays", arrays), vectorizer.sparse, vectorizer.sort)


def transform_rows(vectorizer: SklearnEstimator, rows: Rows, vocabulary: Vocabulary) -> Matrix:
    scalar_type = _read_scalar_type(vectorizer.dtype)
    arrays = transform_mappings(rows, vectorizer.separator, vocabulary, scalar_type)
    return _make_matrix(arrays, vectorizer.sparse)


def _read_scalar_type(dtype: Any) -> ScalarType:
    scalar_type: ScalarType = validate_dtype(np.dtype(dtype)).type
    return dtype if isinstance(dtype, type) else scalar_type


def _make_matrix(arrays: CsrArrays, is_sparse: bool, is_sorted: bool = False) -> Matrix:
    if len(arrays.indptr) == 1:
        raise ValueError("Sample sequence X is empty.")
    matrix = wrap_arrays(arrays)
    if not is_sparse:
        return matrix.toarray()
    # scikit-learn's indices have 64 bits, except after sorting zero columns.
    if arrays.column_count or not is_sorted:
        matrix.indices, matrix.indptr = matrix.indices.astype(int), matrix.indptr.astype(int)
    return matrix
