"""Finds the similar pairs and the groups of duplicates among texts."""

import sys
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from quickbag import _native
from quickbag._cli.messages import print_message
from quickbag._cli.models import make_vectorizer_record
from quickbag._cli.settings import MatchOptions, ModelOptions
from quickbag._config import get_thread_limit
from quickbag._io.documents import DocumentSource
from quickbag._model.fit import FitOptions, fit
from quickbag._model.hit_limits import validate_limits
from quickbag._model.restore import restore_text_spec
from quickbag._model.vectorizer import OutputOptions
from quickbag._model.weighting import TfidfOptions
from quickbag._native import CsrArrays

# These are deleted, so that I.B.M. is IBM. Other punctuation separates words.
JOINING_PUNCTUATION = "[.'’‘`ʼ]"
SCORE_DECIMALS = 6


class Pairs(NamedTuple):
    """Row indices and scores, ordered by the left row and then best first."""

    left: NDArray[np.integer]
    right: NDArray[np.integer]
    scores: NDArray[np.floating]


class Matcher:
    """The texts of one or two inputs, with the tf-idf model of them all."""

    def __init__(
        self, inputs: list[pa.Array], options: MatchOptions, model_options: ModelOptions
    ) -> None:
        self._top = options.top
        # The threshold applies to the rounded score, so that equal rows reach 1.
        self._limits = validate_limits(options.top, options.threshold - 10**-SCORE_DECIMALS / 2)
        self._inputs = list(map(_remove_punctuation, inputs))
        if all(
            pc.all(pc.equal(pc.utf8_trim_whitespace(each), "")).as_py() for each in self._inputs
        ):
            raise ValueError("Every row is empty or only punctuation. Check --column.")
        spec = restore_text_spec(make_vectorizer_record(model_options))
        fit_options = FitOptions(output=OutputOptions(np.dtype(np.float64)), tfidf=TfidfOptions())
        source = DocumentSource(pa.chunked_array(self._inputs))
        self._model = fit(spec, fit_options, source).make_model(spec)

    def find_pairs(self) -> Pairs:
        """Return the matches in the second input, or else each pair within the only one once."""
        matches = self._match_rows(*map(self._vectorize_texts, self._inputs))
        match_counts = np.diff(matches.indptr)
        if self._top > 1 and (full_count := np.count_nonzero(match_counts == self._top)):
            print_message(
                f"warning: rows that reach --top {self._top}, and may have more matches: "
                f"{full_count:,}."
            )
        row_count = len(match_counts)
        left, right = np.repeat(np.arange(row_count), match_counts), matches.indices
        scores = matches.data.round(SCORE_DECIMALS)
        if len(self._inputs) > 1:
            return Pairs(left, right, scores)
        left, right = np.minimum(left, right), np.maximum(left, right)
        _, indices = np.unique(left * row_count + right, return_index=True)
        indices = indices[np.lexsort((-scores[indices], left[indices]))]
        return Pairs(left[indices], right[indices], scores[indices])

    def find_groups(self) -> NDArray[np.int64]:
        """Return each row's group, numbered from 0 in the order of their first rows."""
        # Exact copies are matched once. Otherwise they would fill each other's --top.
        encoded = self._inputs[0].dictionary_encode()
        codes, matrix = encoded.indices.to_numpy(), self._vectorize_texts(encoded.dictionary)
        (matches,) = _unify_indices(self._match_rows(matrix))
        groups = _native.find_groups(matches, get_thread_limit())[codes]
        # A text without terms is not a duplicate even of its copies.
        (empty_rows,) = np.nonzero(np.diff(matrix.indptr)[codes] == 0)
        groups[empty_rows] = len(groups) + empty_rows
        return np.asarray(pa.array(groups).dictionary_encode().indices, np.int64)

    def _vectorize_texts(self, texts: pa.Array) -> CsrArrays:
        return self._model.transform(DocumentSource(texts))

    def _match_rows(self, *matrices: CsrArrays) -> CsrArrays:
        """Return `top_k` of one or two `matrices`, with a progress bar on a terminal."""
        *queries, targets = _unify_indices(*matrices)
        with ExitStack() as stack:
            progress = None
            if sys.stderr.isatty():
                from tqdm import tqdm

                bar = tqdm(desc="matching", total=len(matrices[0].indptr) - 1, unit=" rows")
                progress = stack.enter_context(bar).update
            return _native.find_top_k(
                queries[0] if queries else None,
                targets,
                *self._limits,
                progress,
                get_thread_limit(),
            )


def _unify_indices(*matrices: CsrArrays) -> list[CsrArrays]:
    """Return `matrices` with one dtype for all ``indices`` and ``indptr``, for the core."""
    is_large = any(len(each.data) > np.iinfo(np.int32).max for each in matrices)
    convert = partial(np.asarray, dtype=np.int64 if is_large else np.int32)
    return [
        CsrArrays(each.data, convert(each.indices), convert(each.indptr), each.column_count)
        for each in matrices
    ]


def _remove_punctuation(texts: pa.Array) -> pa.Array:
    has_punctuation = pc.match_substring_regex(texts, rf"\pP|{JOINING_PUNCTUATION}")
    # A period after a digit separates, so that 1.5 is not 15.
    cleaned = pc.replace_substring_regex(texts.filter(has_punctuation), r"(\d)\.", r"\1 ")
    cleaned = pc.replace_substring_regex(cleaned, JOINING_PUNCTUATION, "")
    cleaned = pc.replace_substring_regex(cleaned, r"\pP", " ")
    return pc.replace_with_mask(texts, has_punctuation, cleaned)
