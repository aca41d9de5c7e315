"""The labelled documents, and their split into training and held-out rows."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from quickbag._cli.messages import print_message
from quickbag._cli.models import make_vectorizer_record
from quickbag._cli.readers.columns import LABEL, STRING, TEXT, normalize_name
from quickbag._cli.readers.corpus import Corpus
from quickbag._cli.settings import ModelOptions
from quickbag._io.documents import DocumentSource
from quickbag._model.restore import restore_vectorizer

MAX_CLASS_COUNT = 5000
MAX_LISTED_LABELS = 5
# A document is held out last if it has more copies than both this number and this fraction of its
# class's held-out rows.
MIN_COPY_LIMIT = 5
MAX_COPY_FRACTION = 0.1
MISSING_LABELS = ("nan", "null", "n/a", "#n/a", "<na>")
FINGERPRINT_OPTIONS = ModelOptions(
    weighting="counts", n_features=2**31 - 2, min_length=1, emoji=True
)


class Examples(NamedTuple):
    texts: pa.ChunkedArray
    targets: NDArray[np.int32]
    """The index of each document's label in `classes`."""
    classes: list[str]

    def select_rows(self, mask: NDArray[np.bool_]) -> Examples:
        return Examples(self.texts.filter(mask), self.targets[mask], self.classes)

    def count_classes(self) -> NDArray[np.intp]:
        return np.bincount(self.targets, minlength=len(self.classes))


def read_examples(corpus: Corpus) -> Examples:
    """Return the documents of `corpus` that have a label, or raise an error if none can train."""
    table = pa.Table.from_batches(corpus.iter_batches_with_progress())
    is_missing = pc.equal(table[LABEL], "").combine_chunks()
    if not is_missing.false_count:
        raise ValueError(f"All {len(table):,} labels are empty. Check --label-column.")
    if is_missing.true_count:
        print_message(
            f"warning: skipped the documents without a label: {is_missing.true_count:,} of "
            f"{len(table):,}, first document {pc.index(is_missing, True).as_py() + 1:,}."
        )
        table = table.filter(pc.invert(is_missing))
    classes = table[LABEL].unique().sort()
    targets = pc.index_in(table[LABEL], classes.cast(STRING)).to_numpy()
    examples = Examples(table[TEXT], targets, classes.to_pylist())
    _check_classes(examples)
    _report_suspicious_labels(examples.classes)
    return examples


def _list_labels(labels: Iterable[str]) -> str:
    quoted = [repr(label[:40]) for label in labels]
    return ", ".join(quoted[:MAX_LISTED_LABELS] + ["..."] * (len(quoted) > MAX_LISTED_LABELS))


def _check_classes(examples: Examples) -> None:
    classes, row_count = examples.classes, len(examples.targets)
    if len(classes) == 1:
        raise ValueError(
            f"Every document has the label {classes[0]!r}, and a classifier needs two classes."
        )
    if len(classes) > MAX_CLASS_COUNT or 2 * (examples.count_classes() == 1).sum() > row_count:
        raise ValueError(
            f"The {row_count:,} documents have {len(classes):,} distinct labels, such as "
            f"{_list_labels(classes)}. --label-column must hold at most {MAX_CLASS_COUNT:,} "
            "categories that recur, not IDs, text or measurements."
        )


def _report_suspicious_labels(classes: list[str]) -> None:
    spellings: defaultdict[str | float, list[str]] = defaultdict(list)
    for label in classes:
        key: str | float = normalize_name(unicodedata.normalize("NFKC", label)).rstrip(".")
        with suppress(ValueError):
            key = float(label.replace(",", "."))
        spellings[key].append(label)
    if variants := [label for labels in spellings.values() if len(labels) > 1 for label in labels]:
        print_message(
            "warning: labels that differ only in spelling are separate classes: "
            f"{_list_labels(variants)}."
        )
    if markers := [label for label in classes if label.lower() in MISSING_LABELS]:
        print_message(
            f"warning: only empty labels are missing; these are classes: {_list_labels(markers)}."
        )


def select_held_out(examples: Examples, fraction: float, seed: int) -> NDArray[np.bool_]:
    """Return a mask of about `fraction` of each class, which never separates duplicates.

    Every class keeps at least one row for training.
    """
    _, first_rows, groups = np.unique(
        _compute_fingerprints(examples.texts), return_index=True, return_inverse=True
    )
    group_targets = examples.targets[first_rows]
    order = np.random.default_rng(seed).permutation(len(first_rows))
    # A document with many copies, such as the empty one, would dominate the held-out rows.
    is_frequent = np.bincount(groups) > (
        MAX_COPY_FRACTION * fraction * examples.count_classes()[group_targets]
    ).clip(MIN_COPY_LIMIT)
    order = order[np.lexsort((is_frequent[order], group_targets[order]))]
    counts = np.bincount(group_targets, minlength=len(examples.classes))
    quotas = np.minimum(np.rint(fraction * counts).clip(1), counts - 1)
    ranks = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    is_held_out = np.zeros(len(order), bool)
    is_held_out[order] = ranks < np.repeat(quotas, counts)
    # Duplicates with different labels can take all the rows of a class with them.
    is_untrained = ~np.isin(examples.targets, examples.targets[~is_held_out[groups]])
    is_held_out[groups[is_untrained]] = False
    mask: NDArray[np.bool_] = is_held_out[groups]
    if not mask.any():
        raise ValueError(
            "No class has two distinct documents, so none can be held out. Check --column."
        )
    if len(untested := np.setdiff1d(examples.targets, examples.targets[mask])):
        print_message(
            f"warning: classes with only one distinct document are trained but not tested: "
            f"{_list_labels(examples.classes[index] for index in untested)}."
        )
    return mask


def _compute_fingerprints(texts: pa.ChunkedArray) -> NDArray[np.uint64]:
    """Return a hash of each document's words, which ignores their order, case and punctuation."""
    counter = restore_vectorizer(make_vectorizer_record(FINGERPRINT_OPTIONS))
    fingerprints = []
    for chunk in texts.chunks:
        counts = counter.transform(DocumentSource(chunk))
        # The square keeps different words with the same sum of hashes apart. Overflow wraps.
        hashes = np.square(counts.indices.astype(np.uint64)) * counts.data.astype(np.uint64)
        fingerprints.append(np.diff(np.cumulative_sum(hashes, include_initial=True)[counts.indptr]))
    return np.concatenate(fingerprints)
