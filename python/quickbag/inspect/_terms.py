"""The terms of some documents, as a vectorizer analyzes them."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text

from quickbag import _native
from quickbag._io.containers import Column, is_in_memory, iter_documents
from quickbag._io.documents import is_missing, open_documents
from quickbag._io.sparse import build_csr
from quickbag._model.counts import count_terms
from quickbag._model.vectorizer import VectorizerModel
from quickbag._model.vocabulary import EditableVocabulary, Vocabulary
from quickbag._sequences import SequenceVectorizer
from quickbag._sklearn import params, private_api
from quickbag._sklearn.base import Estimator
from quickbag._sklearn.private_api import SklearnEstimator
from quickbag._sklearn.text_transformer import BaseTextTransformer
from quickbag._text.pipeline import compile_pipeline
from quickbag._text.spec import TextSpec
from quickbag.inspect._surface_forms import get_stemming_options, make_surface_form_field

type Records = np.recarray[tuple[int], np.dtype[np.record]]


class Coverage(NamedTuple):
    """How much of some text a vocabulary lacks.

    Attributes
    ----------
    unknown_share : float
        The fraction of all occurrences of terms that have no column.
    unknown_distinct_share : float
        The same for distinct terms.
    unknown : numpy.recarray
        The most frequent of those terms, as in `term_table`.
    """

    unknown_share: float
    unknown_distinct_share: float
    unknown: Records


class HashedTerms(NamedTuple):
    """The terms in hashed columns.

    Attributes
    ----------
    terms : numpy.recarray
        ``column``, ``term``, ``sign`` and ``occurrences``, by column and then most frequent first.
    collision_rate : float
        The fraction of distinct terms that have their column in common with another.
    """

    terms: Records
    collision_rate: float


def make_records(**columns: NDArray[Any]) -> Records:
    return np.rec.fromarrays(list(columns.values()), names=list(columns))


class _CachedFile(NamedTuple):
    content: object

    def read(self) -> object:
        return self.content


def make_reusable(docs: Column, spec: TextSpec | None) -> Column:
    """Return the documents in a form that the vectorizer of `spec` can read several times."""
    if spec is None:
        return list(docs) if isinstance(docs, Iterator) else docs
    column = open_documents(docs).column
    if spec.decoding.input == "file":
        return [file if is_missing(file) else _CachedFile(file.read()) for file in column]
    return column if is_in_memory(column) else list(column)


def read_spec(vec: object) -> TextSpec:
    """Return the spec of one of quickbag's vectorizers, or of scikit-learn's."""
    if isinstance(vec, BaseTextTransformer):
        return vec._read_text_spec()
    if not isinstance(vec, text.CountVectorizer | text.HashingVectorizer):
        raise TypeError(f"vec must be a vectorizer of text; got {type(vec).__name__}.")
    return params.read_text_spec(vec)


def _count_terms(vec: object, docs: Column) -> _native.TermCounts:
    return count_terms(compile_pipeline(read_spec(vec)), open_documents(docs))


def _find_vocabulary(vec: SklearnEstimator) -> Vocabulary | None:
    if isinstance(vec, SequenceVectorizer) and vec.vocabulary is not None:
        return Vocabulary(_native.TermList(vec.vocabulary_))
    if isinstance(vec, text.CountVectorizer) and vec.vocabulary is not None:
        private_api.require_vocabulary(vec)
    stored = vars(vec._get_snapshot() if isinstance(vec, Estimator) else vec).get("vocabulary_")
    if isinstance(stored, EditableVocabulary):
        return stored.get_vocabulary()
    return None if stored is None else Vocabulary.from_mapping(stored)


def _select_strings(terms: _native.TermList, indices: NDArray[np.intp]) -> NDArray[np.object_]:
    return np.fromiter(terms.select(indices).to_list(), object, len(indices))


def _select_most_frequent(
    counts: _native.TermCounts, is_included: NDArray[np.bool_], max_count: int | None = None
) -> dict[str, NDArray[Any]]:
    indices, frequencies = np.flatnonzero(is_included), counts.collection_frequencies
    indices = indices[np.argsort(-frequencies[indices], kind="stable")[:max_count]]
    return {
        "term": _select_strings(counts.terms, indices),
        "occurrences": frequencies[indices],
        "documents": counts.document_frequencies[indices],
    }


def _count_by_label(
    spec: TextSpec, terms: _native.TermList, docs: Column, labels: Iterable[object]
) -> dict[str, NDArray[Any]]:
    arrays = VectorizerModel(spec, Vocabulary(terms)).transform(open_documents(docs))
    counts = build_csr(arrays, sp.csr_array)
    classes, class_indices = _encode_labels(labels, document_count := counts.shape[0])
    entries = np.ones(document_count, np.int64), (class_indices, np.arange(document_count))
    membership = sp.csr_array(entries, (len(classes), document_count))
    occurrences, documents = (
        (membership @ matrix).sorted_indices().tocoo() for matrix in (counts, counts.sign())
    )
    order = np.lexsort((-occurrences.data, occurrences.row))
    return {
        "label": classes[occurrences.row[order]],
        "term": np.fromiter(terms.to_list(), object, len(terms))[occurrences.col[order]],
        "occurrences": occurrences.data[order],
        "documents": documents.data[order],
    }


def _encode_labels(
    labels: Iterable[object], document_count: int
) -> tuple[NDArray[np.object_], NDArray[np.intp]]:
    """Return the sorted classes, and the index of each label among them."""
    values = list(labels.tolist() if isinstance(labels, np.ndarray) else iter_documents(labels))
    if len(values) != document_count:
        raise ValueError(f"len(labels) is {len(values)}, but len(docs) is {document_count}.")
    try:
        classes: list[Any] = sorted(set(values))
        is_valid = all(label is not None and label == label for label in classes)
    except TypeError:
        is_valid = False
    if not is_valid:
        raise ValueError(
            "labels must have one value for each document, of one type and with none missing."
        )
    indices = {label: index for index, label in enumerate(classes)}
    class_indices = np.fromiter(map(indices.__getitem__, values), np.intp, len(values))
    return np.fromiter(classes, object, len(classes)), class_indices


def term_table(vec: object, docs: Column, labels: Iterable[object] | None = None) -> Records:
    """Count each term of some documents.

    Parameters
    ----------
    vec : vectorizer
        Finds the terms. If it has a vocabulary, other terms are omitted.
    docs : iterable or column of documents
    labels : iterable or column, default=None
        The class of each document, for counts by class.

    Returns
    -------
    numpy.recarray
        ``term``, ``occurrences`` and ``documents``, most frequent first. pandas takes it. With
        `labels`, the first field is ``label``, and each class has a row for each of its terms. With
        stems, the last field is ``surface_form``: the term's most frequent form before stemming.

    Examples
    --------
    >>> from quickbag import CountVectorizer, inspect
    >>> inspect.term_table(CountVectorizer(), ["red fish, blue fish", "red"]).tolist()
    [('fish', 2, 1), ('red', 2, 2), ('blue', 1, 1)]
    >>> inspect.term_table(CountVectorizer(), ["red fish", "red"], labels=["a", "b"]).tolist()
    [('a', 'fish', 1, 1), ('a', 'red', 1, 1), ('b', 'red', 1, 1)]
    """
    spec = read_spec(vec)
    if labels is not None or get_stemming_options(spec):
        docs = make_reusable(docs, spec)
    counts, vocabulary = _count_terms(vec, docs), _find_vocabulary(vec)
    is_included = counts.collection_frequencies > 0
    if vocabulary is not None:
        is_included = vocabulary.find_columns(counts.terms) != _native.ABSENT
    if labels is None:
        fields = _select_most_frequent(counts, is_included)
    else:
        terms = counts.terms.select(np.flatnonzero(is_included))
        fields = _count_by_label(spec, terms, docs, labels)
    return make_records(**fields, **make_surface_form_field(spec, fields["term"], docs))


def coverage(vec: object, docs: Column, n: int = 20) -> Coverage:
    """Measure how much of `docs` a fitted vocabulary lacks, and list the `n` most frequent terms.

    Examples
    --------
    >>> from quickbag import CountVectorizer, inspect
    >>> found = inspect.coverage(CountVectorizer().fit(["red fish"]), ["red red red whale"])
    >>> found.unknown_share, found.unknown.tolist()
    (0.25, [('whale', 1, 1)])
    """
    if (vocabulary := _find_vocabulary(vec)) is None:
        raise NotFittedError(
            f"coverage needs a vocabulary, and this {type(vec).__name__} has none."
        )
    counts = _count_terms(vec, docs)
    is_unknown = vocabulary.find_columns(counts.terms) == _native.ABSENT
    frequencies = counts.collection_frequencies
    return Coverage(
        float(frequencies[is_unknown].sum() / max(int(frequencies.sum()), 1)),
        float(is_unknown.sum() / max(len(is_unknown), 1)),
        make_records(**_select_most_frequent(counts, is_unknown, n)),
    )


def hashed_terms(vec: object, docs: Column) -> HashedTerms:
    """Find the terms of some documents in each column of a `HashingVectorizer`.

    Examples
    --------
    >>> from quickbag import HashingVectorizer, inspect
    >>> found = inspect.hashed_terms(HashingVectorizer(n_features=4), ["red fish, blue fish"])
    >>> found.terms.tolist()
    [(1, 'blue', -1, 1), (3, 'fish', 1, 2), (3, 'red', -1, 1)]
    >>> round(found.collision_rate, 2)
    0.67
    """
    if not isinstance(vec, text.HashingVectorizer):
        raise TypeError(f"hashed_terms needs a HashingVectorizer, not {type(vec).__name__}.")
    if (hasher := params.read_hasher(vec)) is None:
        raise TypeError(f"hashed_terms cannot reproduce the hasher of this {type(vec).__name__}.")
    counts = _count_terms(vec, docs)
    hashed = params.read_feature_hashing(hasher).hash_terms(counts.terms)
    order = np.lexsort((-counts.collection_frequencies, hashed.columns))
    table = make_records(
        column=hashed.columns[order].astype(np.int64),
        term=_select_strings(counts.terms, order),
        sign=hashed.signs[order].astype(np.int64),
        occurrences=counts.collection_frequencies[order],
    )
    term_counts = np.unique(table.column, return_counts=True)[1]
    return HashedTerms(table, float(term_counts[term_counts > 1].sum() / max(len(table), 1)))
