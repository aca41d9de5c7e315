"""Writes the svmlight format, whose labels are numbers."""

import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from quickbag._cli.readers.columns import STRING
from quickbag._cli.writers.lines import append_lines
from quickbag._native import CsrArrays

NUMBER_PATTERN = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
# Labels that differ only in these, such as +1, 1 and 1.0, are spellings of one number.
REDUNDANT_AFFIX = re.compile(r"^\+|\.0*$")
CHUNK_ENTRY_COUNT = 1 << 16
# Beyond this, numeric labels are a regression target and are not collected.
MAX_NUMERIC_CLASS_COUNT = 100_000


class ClassCollector:
    """Collects the distinct labels of a pass over the corpus."""

    def __init__(self) -> None:
        self._labels: set[str] = set()
        self._are_numbers = True

    def add(self, labels: pa.Array) -> None:
        distinct = labels.unique()
        distinct = distinct.filter(pc.not_equal(distinct, ""))
        self._are_numbers &= not pc.match_substring_regex(distinct, NUMBER_PATTERN).false_count
        if not self._are_numbers or len(self._labels) < MAX_NUMERIC_CLASS_COUNT:
            self._labels.update(distinct.to_pylist())

    def list_classes(self) -> list[str]:
        """Return the labels in alphabetical order, or none if they are all numbers."""
        return [] if self._are_numbers else sorted(self._labels)

    def check_numbers(self) -> None:
        """Raise an error if the labels are numbers, and two of them are equal as float64."""
        spellings: dict[float, str] = {}
        for label in sorted(self._labels) if self._are_numbers else []:
            other = spellings.setdefault(float(label), label)
            if not math.isfinite(float(label)):
                reason = f"The label {label!r} is too large for svmlight"
            elif REDUNDANT_AFFIX.sub("", other) != REDUNDANT_AFFIX.sub("", label):
                reason = f"The labels {other!r} and {label!r} would be one number in svmlight"
            else:
                continue
            raise ValueError(f"{reason}. Give each with --class, or write them with --labels.")


class SvmlightWriter:
    """Writes each label as its index in `classes`, or unchanged if `classes` is empty."""

    def __init__(self, path: Path, classes: Sequence[str], thread_count: int) -> None:
        self._path, self._thread_count = path, thread_count
        self._classes = pa.array(classes, STRING)
        self._row_count = 0

    def write(self, block: CsrArrays, labels: pa.Array | None) -> None:
        assert labels is not None
        starts = np.searchsorted(block.indptr, range(0, len(block.data), CHUNK_ENTRY_COUNT))
        row_ranges = pairwise(sorted({0, *starts.tolist(), len(labels)}))
        format_rows = partial(_format_rows, block, self._encode_labels(labels))
        with ThreadPoolExecutor(self._thread_count) as executor:
            for lines in executor.map(format_rows, row_ranges, buffersize=2 * self._thread_count):
                append_lines(self._path, lines)
        self._row_count += len(labels)

    def finish(self) -> None:
        pass

    def _encode_labels(self, labels: pa.Array) -> pa.Array:
        if len(self._classes):
            numbers = pc.index_in(labels, self._classes).cast(STRING)
        else:
            numbers = pc.if_else(pc.match_substring_regex(labels, NUMBER_PATTERN), labels, None)
        if not numbers.null_count:
            return numbers
        index = pc.index(numbers.is_null(), True).as_py()
        label, number = labels[index].as_py(), self._row_count + index + 1
        if not label:
            raise ValueError(f"Document {number:,} has no label, which svmlight needs.")
        known = ", ".join(map(repr, self._classes[:20].to_pylist())) or "numbers"
        raise ValueError(
            f"The label {label!r} of document {number:,} is not among the classes of --class or "
            f"of the model, which are {known}. Give every class with --class."
        )


def _format_rows(block: CsrArrays, labels: pa.Array, row_range: tuple[int, int]) -> pa.Array:
    start, stop = row_range
    indptr = block.indptr[start : stop + 1].astype(np.int64)
    entries = slice(indptr[0], indptr[-1])
    values = block.data[entries]
    # Arrow writes the shortest text that parses to the same value, and parsers read float64.
    values = values if values.dtype.kind in "iu" else values.astype(np.float64, copy=False)
    colon, space = pa.scalar(":", STRING), pa.scalar(" ", STRING)
    pairs = pc.binary_join_element_wise(
        pa.array(block.indices[entries] + 1).cast(STRING), pa.array(values).cast(STRING), colon
    )
    rows = pc.binary_join(pa.LargeListArray.from_arrays(indptr - indptr[0], pairs), space)
    return pc.binary_join_element_wise(labels[start:stop], rows, space)
