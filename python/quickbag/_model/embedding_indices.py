"""The rows of an embedding table: those of the terms, of padding and of unknown terms."""

from collections import Counter
from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from quickbag import _native

type GivenVocabulary = Mapping[str, int] | Collection[str]

UNKNOWN_TERM = "<unk>"
# The names that pretrained tables give these two rows, in order of precedence.
PADDING_TERMS = ("<pad>", "<PAD>", "[PAD]", "")
UNKNOWN_TERMS = (UNKNOWN_TERM, "<UNK>", "[UNK]")
MAX_INDEX = 2**31 - 1


@dataclass(frozen=True, eq=False)
class EmbeddingIndices:
    terms: _native.TermList
    first_index: int
    """The offset from a term's column in `terms` to its index."""
    padding_index: int
    unknown_index: int | None
    """None if unknown terms are dropped."""
    size: int
    given_mapping: dict[str, int] | None = None

    @classmethod
    def from_learned_terms(cls, terms: _native.TermList, size: int) -> Self:
        """Padding is 0. If `size` has capacity for it, unknown terms are 1. The terms follow."""
        first_index = size - len(terms)
        return cls(terms, first_index, 0, 1 if first_index > 1 else None, size)

    @classmethod
    def from_vocabulary(cls, vocabulary: GivenVocabulary, has_unknown_index: bool) -> Self:
        """Keep the given indices. A special row that `vocabulary` lacks gets an unused index."""
        mapping = _read_mapping(vocabulary)
        indices = np.fromiter(mapping.values(), np.uint32, len(mapping))
        size = int(indices.max()) + 1
        padding_index = next((mapping[term] for term in PADDING_TERMS if term in mapping), None)
        if padding_index is None:
            padding_index, size = (0, size) if indices.min() > 0 else (size, size + 1)
        unknown_index = next((mapping[term] for term in UNKNOWN_TERMS if term in mapping), size)
        if has_unknown_index:
            size = max(size, unknown_index + 1)
        terms = _native.TermList(mapping, None, indices)
        return cls(
            terms, 0, padding_index, unknown_index if has_unknown_index else None, size, mapping
        )

    @cached_property
    def index_by_term(self) -> Mapping[str, int]:
        return MappingProxyType(
            self.given_mapping
            or {term: index for index, term in enumerate(self.terms.to_list(), self.first_index)}
        )

    @cached_property
    def term_by_index(self) -> dict[int, str]:
        """Of several terms with one index, this has the first."""
        return {index: term for term, index in reversed(self.index_by_term.items())}  # type: ignore[call-overload]


def _read_mapping(vocabulary: GivenVocabulary) -> dict[str, int]:
    is_dict_view = hasattr(vocabulary, "mapping")
    if isinstance(vocabulary, str) or (isinstance(vocabulary, Set) and not is_dict_view):
        raise TypeError(
            "vocabulary must be a mapping from terms to indices, or a sequence of terms in the "
            f"order of the embedding table's rows; got a {type(vocabulary).__name__}."
        )
    if not len(vocabulary):
        raise ValueError("vocabulary is empty.")
    _check_types(vocabulary, str, "terms that are strings")
    if isinstance(vocabulary, Mapping):
        _check_types(vocabulary.values(), Integral, "indices that are integers")
        mapping = dict(zip(vocabulary, map(int, vocabulary.values()), strict=True))
        for index in min(mapping.values()), max(mapping.values()):
            if not 0 <= index <= MAX_INDEX:
                raise ValueError(
                    f"vocabulary must have indices from 0 to {MAX_INDEX}; got {index}."
                )
        return mapping
    mapping = dict(zip(map(str, vocabulary), range(len(vocabulary)), strict=True))
    if len(mapping) < len(vocabulary):
        duplicate = str(Counter(vocabulary).most_common(1)[0][0])
        raise ValueError(
            f"vocabulary has the term {duplicate!r} more than once. To choose its index, pass a "
            "mapping from terms to indices."
        )
    return mapping


def _check_types(items: Collection[Any], expected_type: type, description: str) -> None:
    if not all(issubclass(kind, expected_type) for kind in set(map(type, items))):
        invalid_item = next(item for item in items if not isinstance(item, expected_type))
        raise TypeError(f"vocabulary must have {description}; got {invalid_item!r}.")
