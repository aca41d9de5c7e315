"""Chooses the terms that become columns."""

import math
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._model.vocabulary import PlaceholderMap, Vocabulary


class PruningOptions(NamedTuple):
    """An int `min_df` or `max_df` is a number of documents, and a float is a fraction of them."""

    min_df: float = 1
    max_df: float = 1.0
    max_features: int | None = None
    ranks_by_document_frequency: bool = False
    """True for binary counts. Otherwise `max_features` ranks by collection frequency."""
    sklearn_ranking_dtype: np.dtype | None = None
    """If set, two accidents of scikit-learn are reproduced.

    Ties are broken by NumPy's unstable sort of this dtype, which depends on the CPU, and a fraction
    is multiplied out with its rounding error. Otherwise a tie goes to the term that sorts first.
    """

    def resolve_document_count(self, threshold: float, document_count: int) -> float:
        """Return `min_df` or `max_df` as a number of documents."""
        if isinstance(threshold, Integral):
            return threshold
        product = threshold * document_count
        if self.sklearn_ranking_dtype is not None or not document_count:
            return product
        # 0.07 * 100 exceeds 7, but 7 / 100 rounds to the same float as 0.07.
        nearest = round(float(threshold) * document_count)
        return nearest if nearest / document_count == threshold else product

    def get_min_document_frequency(self, document_count: int) -> int:
        minimum = math.ceil(self.resolve_document_count(self.min_df, document_count))
        return min(minimum, document_count + 1)

    def may_prune(self, document_count: int) -> bool:
        return (
            self.max_features is not None
            or self.resolve_document_count(self.min_df, document_count) > 1
            or self.resolve_document_count(self.max_df, document_count) < document_count
        )


class TermSelection(NamedTuple):
    vocabulary: Vocabulary
    indices: NDArray[np.intp] | None
    """The index of each kept term among the counted terms, or None if all are kept in order."""

    def select_values(self, values: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the entries of `values` that belong to kept terms."""
        return values if self.indices is None else values[self.indices]

    def map_to_columns(self, counted_term_count: int) -> NDArray[np.uint32] | None:
        """Return the column of each counted term, or None if that is its index."""
        if self.indices is None:
            return None
        columns = np.full(counted_term_count, _native.ABSENT, np.uint32)
        columns[self.indices] = np.arange(len(self.indices), dtype=np.uint32)
        return columns


def select_terms(
    counts: _native.TermCounts,
    options: PruningOptions,
    *,
    placeholders: PlaceholderMap | None = None,
    is_candidate: NDArray[np.bool_] | None = None,
    has_dropped_terms: bool = False,
) -> TermSelection:
    """Apply `options` to `counts`, which need frequencies only if a term may be pruned.

    `has_dropped_terms` says that `counts` may already lack terms below ``min_df``.
    """
    terms, document_count = counts.terms, counts.document_count
    min_count = options.resolve_document_count(options.min_df, document_count)
    max_count = options.resolve_document_count(options.max_df, document_count)
    if not (len(terms) or has_dropped_terms):
        raise ValueError("empty vocabulary; perhaps the documents only contain stop words")
    if max_count < min_count:
        raise ValueError("max_df corresponds to < documents than min_df")
    if not (options.may_prune(document_count) or placeholders or is_candidate is not None):
        return TermSelection(Vocabulary(terms), None)

    frequencies = counts.document_frequencies
    is_kept = (frequencies >= min_count) & (frequencies <= max_count)
    indices = np.flatnonzero(is_kept if is_candidate is None else is_kept & is_candidate)
    if placeholders:
        tokens = placeholders.restore_tokens(terms.to_list())
        indices = np.array(sorted(indices.tolist(), key=tokens.__getitem__), np.intp)
    if options.max_features is not None and len(indices) > options.max_features:
        scores = (
            frequencies if options.ranks_by_document_frequency else counts.collection_frequencies
        )
        ranking = _rank_descending(scores[indices], options.sklearn_ranking_dtype)
        indices = indices[np.sort(ranking[: options.max_features])]
    if not len(indices):
        raise ValueError("After pruning, no terms remain. Try a lower min_df or a higher max_df.")
    if placeholders:
        mapping = {tokens[index]: column for column, index in enumerate(indices)}
        return TermSelection(Vocabulary.from_mapping(mapping), indices)
    if len(indices) == len(terms):
        return TermSelection(Vocabulary(terms), None)
    return TermSelection(Vocabulary(terms.select(indices)), indices)


def _rank_descending(scores: NDArray[np.int64], sklearn_dtype: np.dtype | None) -> NDArray[np.intp]:
    if sklearn_dtype is not None:
        return np.argsort(-scores.astype(sklearn_dtype))
    # Unique keys make the SIMD sort, which is unstable, give the stable order.
    if scores.max() < 1 << 31:
        return np.sort((-scores << 32) + np.arange(len(scores))) & 0xFFFF_FFFF
    return np.argsort(-scores, kind="stable")
