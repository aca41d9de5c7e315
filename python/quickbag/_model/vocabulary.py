"""A vocabulary as the core's immutable table, and as the dict that users read and edit."""

from collections.abc import Buffer, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._config import get_thread_limit

type Term = Any
"""A string, unless a user's callable returns other hashable tokens."""
type PackedTerms = tuple[Buffer, NDArray[np.unsignedinteger]]
"""The concatenated UTF-8 of some terms, and the length of each."""
type PackedVocabulary = PackedTerms | dict[Term, int]

UNKNOWN_PLACEHOLDER = bytes([_native.PLACEHOLDER_PREFIX])


class PlaceholderMap(dict[Term, bytes]):
    """The bytes that the core counts for each token that is not a string. Indexing adds one."""

    def __missing__(self, token: Term) -> bytes:
        placeholder = self[token] = UNKNOWN_PLACEHOLDER + str(len(self)).encode()
        return placeholder

    def find_placeholder(self, token: Term) -> bytes:
        return self.get(token, UNKNOWN_PLACEHOLDER)

    def restore_tokens(self, terms: list[Any]) -> list[Term]:
        tokens = {placeholder: token for token, placeholder in self.items()}
        return [tokens[term] if isinstance(term, bytes) else term for term in terms]


@dataclass(frozen=True, slots=True, eq=False)
class Vocabulary:
    """Terms with their columns. It has no Python string for a term until one is requested."""

    terms: _native.TermList
    placeholders: PlaceholderMap = field(default_factory=PlaceholderMap)
    irregular_mapping: Mapping[Term, int] | None = None
    """The column of each term, unless the terms are strings and in the order of their columns."""

    @classmethod
    def from_mapping(cls, mapping: Mapping[Term, int]) -> Self:
        """`mapping` must not change afterwards."""
        term_count = len(mapping)
        columns = np.fromiter(mapping.values(), np.int64, term_count)
        if term_count and not 0 <= columns.min() <= columns.max() < term_count:
            invalid_column = columns.min() if columns.min() < 0 else columns.max()
            raise ValueError(
                f"vocabulary_ has {term_count} terms but holds the index {invalid_column}, which "
                f"leaves a gap. After removing terms, number the rest from 0 to {term_count - 1}."
            )
        placeholders, indices = PlaceholderMap(), np.full(term_count, -1)
        indices[columns] = np.arange(term_count)
        if (indices < 0).any():
            # Some terms share a column.
            terms = _native.TermList(mapping, placeholders.__getitem__, columns.astype(np.uint32))
            return cls(terms, placeholders, mapping)
        terms = _native.TermList(list(mapping), placeholders.__getitem__).select(indices)
        return cls(terms, placeholders, mapping if placeholders else None)

    @classmethod
    def from_distinct_strings(cls, terms: Any) -> Self | None:
        """Return None unless `terms` is a sequence of distinct strings, which needs no dict."""
        if type(terms) not in (list, tuple, np.ndarray) or set(map(type, terms)) != {str}:
            return None
        return cls(_native.TermList(terms)) if len(set(terms)) == len(terms) else None

    @classmethod
    def unpack(cls, packed: PackedVocabulary) -> Self:
        return cls.from_mapping(packed) if isinstance(packed, dict) else cls(unpack_terms(packed))

    def pack(self) -> PackedVocabulary:
        if self.irregular_mapping is None:
            return pack_terms(self.terms)
        return dict(self.irregular_mapping)

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[PackedVocabulary]]:
        return self.unpack, (self.pack(),)

    def __len__(self) -> int:
        return len(self.terms)

    def find_columns(self, terms: _native.TermList) -> NDArray[np.uint32]:
        """Return the column of each of `terms`, or `_native.ABSENT`."""
        return self.terms.find_columns(terms, get_thread_limit())

    def concatenate_terms(self) -> str:
        """Return the terms that are strings, joined."""
        if self.irregular_mapping is None:
            return self.terms.get_text().decode(errors="surrogatepass")
        return "".join([term for term in self.irregular_mapping if isinstance(term, str)])


def pack_terms(terms: _native.TermList) -> PackedTerms:
    return terms.get_text(), downcast_unsigned(terms.get_lengths())


def unpack_terms(packed: PackedTerms) -> _native.TermList:
    text, lengths = packed
    return _native.TermList.unpack(np.frombuffer(text, np.uint8), lengths.astype(np.uint32))


def downcast_unsigned(values: NDArray[np.integer]) -> NDArray[np.unsignedinteger]:
    return values.astype(np.min_scalar_type(values.max(initial=0)))


def _track_mutation(name: str) -> Callable[..., Any]:
    method = getattr(dict, name)

    def mutate(self: VocabularyDict, /, *args: object, **kwargs: object) -> object:
        try:
            return method(self, *args, **kwargs)
        finally:
            self._revision = object()

    mutate.__name__, mutate.__doc__ = name, method.__doc__
    return mutate


class VocabularyDict(dict[Term, int]):
    """A dict from terms to columns. The next ``transform`` uses any edit."""

    _revision: object = None

    __setitem__ = _track_mutation("__setitem__")
    __delitem__ = _track_mutation("__delitem__")
    __ior__ = _track_mutation("__ior__")
    clear = _track_mutation("clear")
    pop = _track_mutation("pop")
    popitem = _track_mutation("popitem")
    setdefault = _track_mutation("setdefault")
    update = _track_mutation("update")

    def __reduce__(self) -> tuple[Any, ...]:
        # On its own it is pickled as a plain dict, which loads without quickbag.
        return dict, (), None, None, iter(self.items())


class EditableVocabulary:
    """An estimator's ``vocabulary_``: a `Vocabulary` and a dict, each built on demand."""

    _dict: VocabularyDict | None = None

    def __init__(self, initial: Vocabulary | Mapping[Term, int]) -> None:
        # The vocabulary, and the revision of the dict that it matches.
        self._compiled: tuple[Vocabulary, object] | None = None
        if isinstance(initial, Vocabulary):
            self._compiled = initial, None
        else:
            self._dict = VocabularyDict(initial)

    @classmethod
    def unpack(cls, packed: PackedVocabulary) -> Self:
        return cls(packed if isinstance(packed, dict) else Vocabulary.unpack(packed))

    def pack(self) -> PackedVocabulary:
        terms = self.get_ordered_terms()
        return dict(self.get_dict()) if terms is None else pack_terms(terms)

    def __len__(self) -> int:
        return len(self.get_vocabulary().terms if self._dict is None else self._dict)

    def get_dict(self) -> VocabularyDict:
        if self._dict is not None:
            return self._dict
        vocabulary = self.get_vocabulary()
        mapping = VocabularyDict(vocabulary.irregular_mapping or ())
        if not mapping:
            vocabulary.terms.fill_dict(mapping)
        # Threads that race here all return the one dict that is stored.
        stored: VocabularyDict = self.__dict__.setdefault("_dict", mapping)
        return stored

    def get_vocabulary(self) -> Vocabulary:
        """Return the current contents. The revision is read before the copy, to miss no edit."""
        compiled, mapping = self._compiled, self._dict
        revision = None if mapping is None else mapping._revision
        if compiled is None or compiled[1] is not revision:
            compiled = self._compiled = Vocabulary.from_mapping(self.get_dict().copy()), revision
        return compiled[0]

    def get_ordered_terms(self) -> _native.TermList | None:
        """Return the terms in column order, if they are strings with one column each."""
        try:
            vocabulary = self.get_vocabulary()
        except ValueError, TypeError:
            return None
        return vocabulary.terms if vocabulary.irregular_mapping is None else None
