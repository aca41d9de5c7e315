"""Term counts that can be added up, for streaming, ``partial_fit`` and Dask."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._config import get_thread_limit
from quickbag._io.documents import DocumentSource
from quickbag._model.vocabulary import (
    PackedTerms,
    Vocabulary,
    downcast_unsigned,
    pack_terms,
    unpack_terms,
)
from quickbag._native import TermCounts
from quickbag._text.diagnostics import warn_of_mistokenized_text
from quickbag._text.pipeline import TextPipeline, TokenEncoder, raise_non_string_token

type PackedCounts = tuple[
    int, PackedTerms, NDArray[np.unsignedinteger], NDArray[np.unsignedinteger]
]
"""The number of documents, the terms, and their document and collection frequencies."""


def count_terms(
    pipeline: TextPipeline,
    source: DocumentSource,
    encode_token: TokenEncoder = raise_non_string_token,
) -> TermCounts:
    """Read the documents once, in memory that is proportional to their vocabulary."""
    diagnostics = _native.TokenizationDiagnostics()
    counts = pipeline.run(
        partial(_native.count_terms, diagnostics=diagnostics), source, encode_token
    )
    warn_of_mistokenized_text(pipeline.spec, diagnostics)
    return counts


def count_candidate_terms(
    pipeline: TextPipeline, source: DocumentSource, fixed_vocabulary: Vocabulary | None
) -> TermCounts:
    """Count the terms that could become columns: all, or only those of `fixed_vocabulary`."""
    if fixed_vocabulary is None:
        return count_terms(pipeline, source)

    def count_batch(batch: DocumentSource) -> TermCounts:
        counts = count_terms(pipeline, batch, fixed_vocabulary.placeholders.find_placeholder)
        indices = np.flatnonzero(fixed_vocabulary.find_columns(counts.terms) != _native.ABSENT)
        return TermCounts(
            counts.document_count,
            counts.terms.select(indices),
            counts.document_frequencies[indices],
            counts.collection_frequencies[indices],
        )

    return CountAccumulator.from_counts(source.map_batches(count_batch)).get_total()


def get_document_frequencies(counts: TermCounts, vocabulary: Vocabulary) -> NDArray[np.int64]:
    """Return the document frequency of each column of `vocabulary`."""
    columns = vocabulary.find_columns(counts.terms)
    return get_column_sums(columns, counts.document_frequencies, len(vocabulary))


def get_column_sums(
    columns: NDArray[np.uint32], values: NDArray[np.int64], column_count: int
) -> NDArray[np.int64]:
    """Return the sum of the `values` of each column. Those whose column is ABSENT are ignored."""
    is_known = columns != _native.ABSENT
    sums = np.zeros(column_count, np.int64)
    np.add.at(sums, columns[is_known], values[is_known])
    return sums


class _CountsNode(NamedTuple):
    """A linked list, so that adding a batch copies nothing."""

    counts: TermCounts
    previous: _CountsNode | None
    merge_budget: int
    """The terms that may still be added before the list is merged."""


class CountAccumulator:
    """An immutable sum of `TermCounts`. Merging is deferred, so that its cost is amortized."""

    __slots__ = ("_head",)

    def __init__(self, head: _CountsNode | None = None) -> None:
        self._head = head

    @classmethod
    def from_counts(cls, counts: Iterable[TermCounts]) -> Self:
        return reduce(cls.add, counts, cls())

    def add(self, counts: TermCounts) -> Self:
        """Return the accumulator that also has `counts`."""
        if self._head is None:
            return type(self)(_CountsNode(counts, None, len(counts.terms)))
        head = self._head if self._head.merge_budget >= 0 else self._merge_nodes()
        return type(self)(_CountsNode(counts, head, head.merge_budget - len(counts.terms) - 1))

    def get_total(self) -> TermCounts:
        return self._merge_nodes().counts

    def _merge_nodes(self) -> _CountsNode:
        """Replace the list with one equal node. Threads that race here store equal nodes."""
        node, counts = self._head, []
        if node is not None and node.previous is None:
            return node
        while node is not None:
            counts.append(node.counts)
            node = node.previous
        total = TermCounts.merge(counts, get_thread_limit())
        head = self._head = _CountsNode(total, None, len(total.terms))
        return head

    def pack(self) -> PackedCounts:
        total = self.get_total()
        return (
            total.document_count,
            pack_terms(total.terms),
            downcast_unsigned(total.document_frequencies),
            downcast_unsigned(total.collection_frequencies),
        )

    @classmethod
    def unpack(cls, packed: PackedCounts) -> Self:
        document_count, terms, document_frequencies, collection_frequencies = packed
        counts = TermCounts(
            document_count,
            unpack_terms(terms),
            document_frequencies.astype(np.int64),
            collection_frequencies.astype(np.int64),
        )
        return cls().add(counts)

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[PackedCounts]]:
        return self.unpack, (self.pack(),)
