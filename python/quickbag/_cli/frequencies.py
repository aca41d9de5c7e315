"""The frequencies of a matrix's columns, for its weights and for the table of terms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quickbag._model.counts import get_column_sums
from quickbag._model.vocabulary import Vocabulary
from quickbag._model.weighting import ColumnStatistics
from quickbag._native import CsrArrays, TermCounts


class ColumnFrequencies(NamedTuple):
    statistics: ColumnStatistics
    total_count: float
    collection_frequencies: NDArray[np.int64] | None

    @classmethod
    def from_term_counts(cls, counts: TermCounts, vocabulary: Vocabulary) -> ColumnFrequencies:
        columns = vocabulary.find_columns(counts.terms)
        document_frequencies, collection_frequencies = (
            get_column_sums(columns, values, len(vocabulary))
            for values in (counts.document_frequencies, counts.collection_frequencies)
        )
        statistics = ColumnStatistics(document_frequencies, counts.document_count)
        return cls(statistics, float(collection_frequencies.sum()), collection_frequencies)

    @classmethod
    def from_matrix(cls, counts: CsrArrays, *, with_collection: bool) -> ColumnFrequencies:
        """Count the columns of `counts`. The collection frequencies take an extra pass."""
        collection_frequencies = None
        if with_collection:
            sums = np.bincount(counts.indices, counts.data, counts.column_count)
            collection_frequencies = sums.astype(np.int64)
        total_count = float(counts.data.sum())
        return cls(ColumnStatistics.from_counts(counts), total_count, collection_frequencies)

    def add(self, other: ColumnFrequencies | None) -> ColumnFrequencies:
        if other is None:
            return self
        own, others = self.collection_frequencies, other.collection_frequencies
        return ColumnFrequencies(
            self.statistics.add(other.statistics),
            self.total_count + other.total_count,
            None if own is None or others is None else own + others,
        )

    def make_table(self) -> dict[str, NDArray[np.int64]]:
        """Return the columns that follow the term in a table of terms."""
        assert self.collection_frequencies is not None
        return {
            "document_frequency": self.statistics.document_frequencies,
            "collection_frequency": self.collection_frequencies,
        }
