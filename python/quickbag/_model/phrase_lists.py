"""Counts the matches of lists whose entries are phrases or end in a wildcard."""

import sys
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._io.documents import DocumentSource
from quickbag._model.counts import count_terms
from quickbag._text.pipeline import compile_pipeline
from quickbag._text.spec import TextSpec

UNKNOWN_ID, FIRST_ID = 1, 2

type Phrase = tuple[str, ...]
type Indices = NDArray[np.int64]


class ListEntry(NamedTuple):
    tokens: Phrase
    prefix: str | None = None
    """Any token that starts with this may replace the last of `tokens`."""

    def iter_phrases(self, sorted_tokens: list[str]) -> Iterator[Phrase]:
        yield self.tokens
        if prefix := self.prefix:
            indices = range(bisect_left(sorted_tokens, prefix), len(sorted_tokens))
            for index in takewhile(lambda i: sorted_tokens[i].startswith(prefix), indices):
                yield *self.tokens[:-1], sorted_tokens[index]


class PhraseListCounter:
    """A match that lies within a longer match of the same list is not a hit."""

    def __init__(self, spec: TextSpec, entry_lists: Sequence[Collection[ListEntry]]) -> None:
        self._spec, self._entry_lists = spec, entry_lists
        has_wildcards = any(entry.prefix for entries in entry_lists for entry in entries)
        self._matcher = None if has_wildcards else _Matcher(entry_lists, [])

    def count_hits(self, source: DocumentSource) -> NDArray[np.float64]:
        """Return an array with a row for each document and a column for each list."""
        pipeline = compile_pipeline(self._spec)
        matcher = self._matcher or _Matcher(
            self._entry_lists, count_terms(pipeline, source).terms.to_list()
        )
        encode = partial(
            _native.Sequences,
            terms=matcher.tokens,
            first_index=FIRST_ID,
            unknown_index=UNKNOWN_ID,
            max_length=sys.maxsize,
            truncate_left=False,
        )
        sequences = pipeline.run(encode, source)
        lengths = sequences.get_lengths()
        ids = np.zeros(lengths.sum(), np.int64)
        sequences.write_indices(ids)
        row_ends, starts = lengths.cumsum(), np.flatnonzero(ids != UNKNOWN_ID)
        rows = np.searchsorted(row_ends, starts, "right")
        hits = np.zeros((len(lengths), len(matcher.tries)))
        for column, trie in enumerate(matcher.tries):
            ends = trie.find_match_ends(ids, starts, row_ends[rows])
            is_hit = np.diff(np.maximum.accumulate(ends), prepend=0) > 0
            hits[:, column] = np.bincount(rows[is_hit], minlength=len(lengths))
        return hits


class _Matcher:
    """The lists as tries of token IDs, with their wildcards expanded to `sorted_tokens`."""

    def __init__(
        self, entry_lists: Sequence[Collection[ListEntry]], sorted_tokens: list[str]
    ) -> None:
        token_ids: dict[str, int] = {}
        id_lists = [
            [
                [token_ids.setdefault(token, FIRST_ID + len(token_ids)) for token in phrase]
                for entry in entries
                for phrase in entry.iter_phrases(sorted_tokens)
            ]
            for entries in entry_lists
        ]
        self.tokens = _native.TermList(token_ids)
        self.tries = [_Trie(phrases, FIRST_ID + len(token_ids)) for phrases in id_lists]


class _Trie:
    """Node 0 is the root. The key of an edge is ``node * id_count + token ID``."""

    def __init__(self, phrases: list[list[int]], id_count: int) -> None:
        children: dict[int, int] = {}
        final_nodes = []
        for phrase in phrases:
            node = 0
            for token_id in phrase:
                node = children.setdefault(node * id_count + token_id, len(children) + 1)
            final_nodes.append(node)
        # The last key exceeds every query, so each search result is a valid index.
        edges = np.array([*sorted(children.items()), (np.iinfo(np.int64).max, 0)], np.int64)
        self._id_count, self._keys, self._children = id_count, edges[:, 0].copy(), edges[:, 1]
        self._is_final = np.zeros(len(edges), bool)
        self._is_final[final_nodes] = True

    def find_match_ends(self, ids: Indices, starts: Indices, limits: Indices) -> Indices:
        """Return the end of the longest match from each of `starts` up to its limit, or zero."""
        ends, nodes = np.zeros_like(starts), np.zeros_like(starts)
        active, length = np.arange(len(starts)), 0
        while len(active):
            keys = nodes * self._id_count + ids[starts[active] + length]
            edges = np.searchsorted(self._keys, keys)
            has_edge, length = self._keys[edges] == keys, length + 1
            active, nodes = active[has_edge], self._children[edges[has_edge]]
            matched = active[self._is_final[nodes]]
            ends[matched] = starts[matched] + length
            has_next = starts[active] + length < limits[active]
            active, nodes = active[has_next], nodes[has_next]
        return ends
