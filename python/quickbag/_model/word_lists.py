"""Counts the terms of a document that are in each of several lists."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._io.documents import DocumentSource
from quickbag._model.vectorizer import VectorizerModel
from quickbag._model.vocabulary import Vocabulary
from quickbag._text.spec import TextSpec


class WordListCounter:
    """One pass over the documents serves all the lists."""

    def __init__(self, spec: TextSpec, word_lists: Sequence[Collection[str]]) -> None:
        list_indices: dict[str, list[int]] = {}
        for index, terms in enumerate(word_lists):
            for term in terms:
                list_indices.setdefault(term, []).append(index)
        self._model = VectorizerModel(spec, Vocabulary(_native.TermList(list_indices)))
        self._list_count = len(word_lists)
        # For each column, the lists that have its term, in CSR layout.
        self._members = np.array([i for indices in list_indices.values() for i in indices], np.intp)
        self._member_counts = np.array(list(map(len, list_indices.values())), np.intp)
        self._member_ends = self._member_counts.cumsum()

    def count_hits(self, source: DocumentSource) -> NDArray[np.float64]:
        """Return an array with a row for each document and a column for each list."""
        counts = self._model.transform(source)
        row_count, repeats = len(counts.indptr) - 1, self._member_counts[counts.indices]
        # Each entry is repeated once for each list that has its term.
        rows = np.repeat(np.arange(row_count), np.diff(counts.indptr)).repeat(repeats)
        offsets = (self._member_ends[counts.indices] - repeats.cumsum()).repeat(repeats)
        cells = rows * self._list_count + self._members[offsets + np.arange(len(rows))]
        hits = np.bincount(cells, counts.data.repeat(repeats), row_count * self._list_count)
        return np.asarray(hits, np.float64).reshape(row_count, self._list_count)
