"""SequenceVectorizer."""

import sys
from collections.abc import Mapping
from functools import lru_cache, partial
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from quickbag import _native
from quickbag._analyzer import DEFAULT_ANALYZER
from quickbag._io.containers import Column, is_in_memory
from quickbag._io.documents import DocumentSource, open_documents
from quickbag._model.counts import count_terms
from quickbag._model.embedding_indices import UNKNOWN_TERM, EmbeddingIndices, GivenVocabulary
from quickbag._model.pruning import PruningOptions, select_terms
from quickbag._model.vocabulary import EditableVocabulary, Vocabulary
from quickbag._sklearn.base import AttributeTypes
from quickbag._sklearn.private_api import (
    MIN_DF_CONSTRAINT,
    Interval,
    StrOptions,
    constrain_parameters,
    fit_method,
)
from quickbag._sklearn.state import Transaction
from quickbag._sklearn.text_transformer import AnalyzerFunction, BaseTextTransformer
from quickbag._sklearn.word_rules import upgrade_stateless_estimator, upgrade_word_rules
from quickbag._text.pipeline import compile_pipeline
from quickbag._text.word_rules import LATEST_RULES

SIDES = [StrOptions({"left", "right"})]
OPTIONAL_POSITIVE_INTEGER = [Interval(Integral, 1, None, closed="left"), None]


@constrain_parameters(
    analyzer=[callable, None],
    vocabulary=[Mapping, "array-like", None],
    min_df=MIN_DF_CONSTRAINT,
    max_features=OPTIONAL_POSITIVE_INTEGER,
    unknown=[StrOptions({"drop", "index"})],
    max_length=OPTIONAL_POSITIVE_INTEGER,
    padding=SIDES,
    truncation=SIDES,
)
class SequenceVectorizer(BaseTextTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Convert documents to sequences of term indices, for an embedding layer.

    In a learned vocabulary, index 0 is padding, and the terms follow in alphabetical order.

    Parameters
    ----------
    analyzer : Analyzer or callable, default=None
        Returns the terms of a document. None means ``Analyzer(min_length=1)``.
    vocabulary : mapping of str to int, or sequence of str, default=None
        The index of each term, or the terms in the order of an embedding table's rows. Every term
        keeps its index, no ``fit`` is needed, and `min_df` and `max_features` are ignored. Padding
        has the index of ``"<pad>"``, ``"<PAD>"``, ``"[PAD]"`` or ``""``; or else 0 if no term has
        it; or else the index after the last. Unknown terms have that of ``"<unk>"``, ``"<UNK>"``
        or ``"[UNK]"``, or else the next one. An edit in place takes effect at the next ``fit``.
    min_df : int or float, default=1
        The minimum document frequency: a number of documents, or a fraction of them.
    max_features : int, default=None
        Keep only this many of the most frequent terms. A tie goes to the term that sorts first.
    unknown : {"drop", "index"}, default="drop"
        Whether other terms are dropped, or get `unknown_index_`, as a literal ``"<unk>"`` does.
    max_length : int, default=None
        The length that sequences are truncated and padded to. None pads to the longest of the call.
    padding : {"right", "left"}, default="right"
        The side on which a short sequence is padded.
    truncation : {"right", "left"}, default="right"
        The side on which a long sequence is truncated.

    Attributes
    ----------
    vocabulary_ : mapping of str to int
        The index of each term. It is read-only.
    vocabulary_size_ : int
        The number of indices, padding included: the size for an embedding table.
    padding_index_ : int
        The index of padding: 0, unless `vocabulary` is given.
    unknown_index_ : int or None
        The index of unknown terms: 1, unless `vocabulary` is given. None if they are dropped.

    Examples
    --------
    >>> from quickbag import SequenceVectorizer
    >>> vec = SequenceVectorizer()
    >>> vec.fit_transform(["a red fish", "fish"])
    array([[1, 3, 2],
           [2, 0, 0]])
    >>> vec.transform_flat(["red whale", "a fish"])
    (array([3, 1, 2]), array([0, 1]))
    >>> SequenceVectorizer(vocabulary=["the", "red", "fish"]).transform(["the fish", "red"])
    array([[0, 2],
           [1, 3]])
    """

    _default_analyzer = DEFAULT_ANALYZER
    _fitted_attributes: ClassVar[AttributeTypes] = {
        **BaseTextTransformer._fitted_attributes,
        "vocabulary_": EditableVocabulary,
        "vocabulary_size_": int,
    }
    _transient_attributes = ("_index_cache",)
    _index_cache: tuple[object, object, EmbeddingIndices] | None = None
    """The indices, after the vocabulary and the setting that they were built from."""
    vocabulary: GivenVocabulary | None = None
    """A pickle of version 1 lacks the parameter, and so gets this."""

    def __init__(
        self,
        *,
        analyzer: AnalyzerFunction | None = None,
        vocabulary: GivenVocabulary | None = None,
        min_df: float = 1,
        max_features: int | None = None,
        unknown: Literal["drop", "index"] = "drop",
        max_length: int | None = None,
        padding: Literal["right", "left"] = "right",
        truncation: Literal["right", "left"] = "right",
    ) -> None:
        self.analyzer = analyzer
        self.vocabulary = vocabulary
        self.min_df = min_df
        self.max_features = max_features
        self.unknown = unknown
        self.max_length = max_length
        self.padding = padding
        self.truncation = truncation
        self._word_rules = LATEST_RULES

    @fit_method
    def fit(self, X: Column, y: object = None) -> Self:
        """Learn the vocabulary of an iterable or column of documents, and return self.

        With `vocabulary`, this only validates the parameters.
        """
        transaction = Transaction(self)
        if self.vocabulary is None:
            transaction.staged._learn_vocabulary(open_documents(X))
        else:
            transaction.staged._load_vocabulary()
        transaction.commit(always_writes=self._fitted_attributes)
        return self

    def fit_transform(self, X: Column, y: object = None) -> NDArray[np.int64]:
        """Learn the vocabulary, and return what `transform` would."""
        column = open_documents(X).column
        if self.vocabulary is None and not is_in_memory(column):
            column = list(column)
        transaction = Transaction(self)
        indices = transaction.staged.fit(column).transform(column)
        transaction.commit(always_writes=self._fitted_attributes)
        return indices

    def transform(self, X: Column) -> NDArray[np.int64]:
        """Return an array with a padded row of indices for each document."""
        snapshot, embedding_indices = self._get_fitted_snapshot()
        sequences = snapshot._encode_sequences(X, embedding_indices)
        lengths = sequences.get_lengths()
        padded_length = int(snapshot.max_length or lengths.max(initial=0))
        padded = np.zeros((len(lengths), padded_length), np.int64)
        if embedding_indices.padding_index:
            padded.fill(embedding_indices.padding_index)
        pad_left = snapshot.padding == "left"
        sequences.write_indices(padded.reshape(-1), padded_length=padded_length, pad_left=pad_left)
        return padded

    def transform_flat(self, X: Column) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return all the indices without padding, and the offset of each document among them.

        These are the ``input`` and ``offsets`` of PyTorch's ``EmbeddingBag``.
        """
        snapshot, embedding_indices = self._get_fitted_snapshot()
        sequences = snapshot._encode_sequences(X, embedding_indices)
        lengths = sequences.get_lengths()
        indices = np.zeros(lengths.sum(), np.int64)
        sequences.write_indices(indices)
        return indices, lengths.cumsum() - lengths

    def inverse_transform(self, X: ArrayLike, offsets: ArrayLike | None = None) -> list[list[str]]:
        """Return the terms of each row, or of flat indices with their `offsets`.

        Padding is omitted, and an index without a term is ``"<unk>"``.
        """
        embedding_indices, indices = self._get_indices(), np.asarray(X)
        if indices.ndim != (2 if offsets is None else 1) or (
            indices.size and indices.dtype.kind not in "iu"
        ):
            raise ValueError(
                "X must be a 2-D array of integers, or a 1-D one with offsets; got shape "
                f"{indices.shape} and dtype {indices.dtype}."
            )
        if indices.size and not 0 <= indices.min() <= indices.max() < embedding_indices.size:
            raise ValueError(
                f"X must hold indices from 0 to {embedding_indices.size - 1}; "
                f"got {indices.min()} to {indices.max()}."
            )
        rows = (
            list(indices)
            if offsets is None
            else np.split(indices, np.asarray(offsets, np.intp))[1:]
        )
        terms, padding_index = embedding_indices.term_by_index, embedding_indices.padding_index
        return [
            [terms.get(index, UNKNOWN_TERM) for index in row.tolist() if index != padding_index]
            for row in rows
        ]

    @property
    def vocabulary_(self) -> Mapping[str, int]:
        """The index of each term."""
        return self._get_indices().index_by_term

    @property
    def vocabulary_size_(self) -> int:
        """The number of rows that the embedding table needs."""
        return self._get_indices().size

    @property
    def padding_index_(self) -> int:
        """The index of padding."""
        return self._get_indices().padding_index

    @property
    def unknown_index_(self) -> int | None:
        """The index of unknown terms, or None if they are dropped."""
        return self._get_indices().unknown_index

    def __sklearn_is_fitted__(self) -> bool:
        return self.vocabulary is not None or "vocabulary_size_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.vocabulary is None
        return tags

    def _load_vocabulary(self) -> None:
        """The parameter is the whole model, so a model file holds no fitted attribute for it."""
        upgrade_stateless_estimator(self)
        for name in ("vocabulary_", "vocabulary_size_", "_index_cache"):
            self.__dict__.pop(name, None)
        self._get_indices()

    def _learn_vocabulary(self, source: DocumentSource) -> None:
        upgrade_word_rules(self)
        counts = count_terms(compile_pipeline(self._read_text_spec()), source)
        has_unknown_index, is_candidate = self.unknown == "index", None
        if has_unknown_index:
            reserved = Vocabulary(_native.TermList([UNKNOWN_TERM]))
            is_candidate = reserved.find_columns(counts.terms) == _native.ABSENT
        options = PruningOptions(self.min_df, max_features=self.max_features)
        try:
            vocabulary = select_terms(counts, options, is_candidate=is_candidate).vocabulary
        except ValueError as error:
            raise ValueError(f"No term is in enough documents for min_df={self.min_df}.") from error
        self.__dict__["vocabulary_"] = EditableVocabulary(vocabulary)
        self.__dict__["vocabulary_size_"] = len(vocabulary) + 1 + has_unknown_index

    def _get_indices(self) -> EmbeddingIndices:
        return self._get_fitted_snapshot()[1]

    def _get_fitted_snapshot(self) -> tuple[Self, EmbeddingIndices]:
        snapshot = self._get_snapshot()
        if not snapshot.__sklearn_is_fitted__():
            check_is_fitted(snapshot)
        source: Any = snapshot.vocabulary
        setting: Any = snapshot.unknown
        if source is None:
            source, setting = vars(snapshot)["vocabulary_"], vars(snapshot)["vocabulary_size_"]
        cache = snapshot._index_cache
        if cache is None or cache[0] is not source or cache[1] != setting:
            if snapshot.vocabulary is None:
                terms = source.get_vocabulary().terms
                indices = EmbeddingIndices.from_learned_terms(terms, setting)
            else:
                snapshot._validate_parameters()
                indices = EmbeddingIndices.from_vocabulary(source, setting == "index")
            cache = self._index_cache = source, setting, indices
        return snapshot, cache[2]

    def _encode_sequences(self, X: Column, indices: EmbeddingIndices) -> _native.Sequences:
        _validate_layout(self.max_length, self.padding, self.truncation)
        encode = partial(
            _native.Sequences,
            terms=indices.terms,
            first_index=indices.first_index,
            unknown_index=indices.unknown_index,
            max_length=min(int(self.max_length or sys.maxsize), sys.maxsize),
            truncate_left=self.truncation == "left",
        )
        return compile_pipeline(self._read_text_spec()).run(encode, open_documents(X))


@lru_cache(maxsize=32, typed=True)
def _validate_layout(
    max_length: int | None, padding: Literal["right", "left"], truncation: Literal["right", "left"]
) -> None:
    """These may be changed after fit, and validating them takes longer than a document does."""
    SequenceVectorizer(
        max_length=max_length, padding=padding, truncation=truncation
    )._validate_parameters()
