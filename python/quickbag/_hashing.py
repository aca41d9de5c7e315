"""HashingVectorizer and FeatureHasher."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from sklearn import feature_extraction
from sklearn.feature_extraction import text
from sklearn.preprocessing import normalize

from quickbag._io.containers import Column
from quickbag._io.documents import DocumentSource, open_documents, open_rows
from quickbag._io.sparse import CsrMatrix, get_arrays
from quickbag._model.vectorizer import OutputOptions, VectorizerModel, check_value_range
from quickbag._model.weighting import Weighting
from quickbag._native import CsrArrays
from quickbag._sklearn import docstrings, params, private_api
from quickbag._sklearn.base import BatchTransformMixin
from quickbag._sklearn.conversion import SklearnCompatMixin
from quickbag._sklearn.private_api import SklearnEstimator
from quickbag._sklearn.validation import wrap_arrays
from quickbag._sklearn.word_rules import upgrade_stateless_estimator
from quickbag._text.spec import PRETOKENIZED_SPEC

NORMALIZATIONS = {norm: Weighting(norm=norm) for norm in ("l1", "l2")}


@docstrings.fill_docstring(
    text_parameters=docstrings.TEXT_PARAMETERS, hashing_parameters=docstrings.HASHING_PARAMETERS
)
class HashingVectorizer(
    SklearnCompatMixin,
    BatchTransformMixin,
    text.HashingVectorizer,
    private_api.AnalyzerHooks,
    auto_wrap_output_keys=None,
):  # type: ignore[call-arg]
    """Convert documents to a sparse matrix of hashed term counts. It needs no ``fit``.

    It is a subclass of scikit-learn's class of this name, with the same parameters and results.
    Documents may be any iterable of ``str`` or ``bytes``, or a pandas, Polars or Arrow column.

    Parameters
    ----------
    {text_parameters}
    norm : {"l1", "l2"} or None, default="l2"
        The norm that each row is divided by.
    {hashing_parameters}

    Examples
    --------
    >>> from quickbag import HashingVectorizer
    >>> HashingVectorizer().transform(["red fish, blue fish", "one fish"]).shape
    (2, 1048576)
    """

    _sklearn_class: ClassVar[type] = text.HashingVectorizer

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
            tokenizer: Callable[[Any], Iterable[str | bytes]] | None = ...,
            stop_words: Literal["english"] | list[str] | None = ...,
            token_pattern: str | None = ...,
            ngram_range: tuple[int, int] = ...,
            analyzer: Literal["word", "char", "char_wb"]
            | Callable[[Any], Iterable[str | bytes]] = ...,
            n_features: int = ...,
            binary: bool = ...,
            norm: Literal["l1", "l2"] | None = ...,
            alternate_sign: bool = ...,
            dtype: DTypeLike | None = ...,
        ) -> None: ...

        def fit_transform(self, X: Column, y: object = None) -> CsrMatrix: ...

    def fit(self, X: Column, y: object = None) -> Self:
        """Validate the parameters, and return self. A stored model gets the latest word rules."""
        super().fit(X, y)
        upgrade_stateless_estimator(self)
        return self

    def transform(self, X: Column) -> CsrMatrix:
        """Return a CSR matrix with a row for each document of an iterable or column."""
        source = open_documents(X)
        if (hasher := params.read_hasher(self)) is None:
            matrix: CsrMatrix = super().transform(source.column)
            return matrix
        return hash_documents(self, hasher, source)


@docstrings.fill_docstring(hashing_parameters=docstrings.HASHING_PARAMETERS)
class FeatureHasher(SklearnCompatMixin, BatchTransformMixin, feature_extraction.FeatureHasher):
    """Convert named features to a sparse matrix of hashed columns. It needs no ``fit``.

    It is a subclass of scikit-learn's class of this name, with the same parameters and results.

    Parameters
    ----------
    input_type : {"dict", "pair", "string"}, default="dict"
        Whether a row is a mapping of names to values, an iterable of such pairs, or an iterable of
        names that each have the value one. A ``str`` value gives the feature ``"name=value"``.
    {hashing_parameters}

    Examples
    --------
    >>> from quickbag import FeatureHasher
    >>> FeatureHasher(n_features=4).transform([{"dog": 1, "cat": 2}]).toarray()
    array([[ 0., -1.,  0.,  2.]])
    """

    _sklearn_class: ClassVar[type] = feature_extraction.FeatureHasher

    if TYPE_CHECKING:

        def __init__(
            self,
            n_features: int = ...,
            *,
            input_type: Literal["dict", "pair", "string"] = ...,
            dtype: DTypeLike | None = ...,
            alternate_sign: bool = ...,
        ) -> None: ...

        def fit(self, X: Column | None = None, y: object = None) -> Self: ...

        def fit_transform(self, X: Column, y: object = None) -> CsrMatrix: ...

    def transform(self, raw_X: Column) -> CsrMatrix:
        """Return a CSR matrix with a row for each dict, list of pairs or list of strings."""
        return hash_features(self, raw_X)


def hash_documents(
    vectorizer: SklearnEstimator, hasher: SklearnEstimator, source: DocumentSource
) -> CsrMatrix:
    private_api.validate_ngram_range(vectorizer)
    dtype, norm = params.read_dtype(hasher, np.float64), vectorizer.norm
    weighting = NORMALIZATIONS.get(norm)
    output = OutputOptions(dtype, bool(vectorizer.binary), weighting)
    model = VectorizerModel(
        params.read_text_spec(vectorizer), params.read_feature_hashing(hasher), output
    )
    matrix = wrap_arrays(model.transform(source))
    # Without fit, scikit-learn does not validate norm, and so accepts "max".
    return matrix if norm is None or weighting else normalize(matrix, norm=norm, copy=False)


def hash_features(hasher: SklearnEstimator, rows: Column) -> CsrMatrix:
    hashing, dtype = params.read_feature_hashing(hasher), params.read_dtype(hasher, np.float64)
    if hasher.input_type == "string":
        model = VectorizerModel(PRETOKENIZED_SPEC, hashing, OutputOptions(dtype))
        return wrap_arrays(model.transform(open_rows(rows)))
    if hasher.input_type == "dict":
        rows = (row.iteritems() if hasattr(row, "iteritems") else row.items() for row in rows)
    entries = hashing.hash_pairs(rows)
    values = entries.data
    if dtype.kind in "iu":
        values = np.trunc(values)
        check_value_range(values, dtype)
        if np.abs(values).sum() > np.iinfo(dtype).max:
            check_value_range(_sum_duplicates(entries, values.copy()).data, dtype)
    return _sum_duplicates(entries, values.astype(dtype, copy=False))


def _sum_duplicates(entries: CsrArrays, values: NDArray[np.number]) -> CsrMatrix:
    """SciPy sums them, because the last bit of a sum depends on the order that its sort leaves."""
    indices, indptr = entries.indices.copy(), entries.indptr.copy()
    matrix = wrap_arrays(CsrArrays(values, indices, indptr, entries.column_count))
    matrix.has_sorted_indices = matrix.has_canonical_format = False
    matrix.sum_duplicates()
    return wrap_arrays(get_arrays(matrix))
