"""Writes users' strings, such as terms and labels, as lines, CSV or JSON."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from quickbag._cli.readers.columns import STRING
from quickbag._cli.writers.cells import (
    TABLE_DELIMITERS,
    Fragment,
    choose_byte_order_mark,
    format_cells,
    get_bytes,
    join_fragments,
)


def append_lines(path: Path, *fragments: Fragment) -> None:
    """Append each row of `fragments`, and a line feed, to the file at `path`."""
    with path.open("ab") as file:
        file.write(get_bytes(join_fragments([*fragments, "\n"])))


def append_labels(path: Path, suffix: str, labels: pa.Array) -> None:
    """Append a line for each of `labels`, in the format that `suffix` names."""
    if suffix in TABLE_DELIMITERS:
        append_lines(path, *format_cells(labels, keeps_numbers=True))
    else:
        _check_no_line_break(labels, "label", "Give --labels a name that ends in .csv.")
        append_lines(path, labels)


def write_terms(
    path: Path, suffix: str, terms: list[str], frequencies: Mapping[str, NDArray[np.int64]]
) -> None:
    """Write `terms` in the format that `suffix` names. A table also has `frequencies`."""
    if suffix == ".json":
        path.write_text(json.dumps(terms, ensure_ascii=False), "utf-8")
        return
    lines = pa.array(terms, STRING)
    if suffix in TABLE_DELIMITERS:
        delimiter = TABLE_DELIMITERS[suffix]
        header = delimiter.join(["term", *frequencies]).encode()
        path.write_bytes(choose_byte_order_mark(lines) + header + b"\n")
        fragments = format_cells(lines)
        for column in frequencies.values():
            fragments += [delimiter, pa.array(column).cast(STRING)]
        append_lines(path, *fragments)
    else:
        _check_no_line_break(lines, "term", "Give --terms a name that ends in .json or .csv.")
        append_lines(path, lines)


def _check_no_line_break(lines: pa.Array, noun: str, remedy: str) -> None:
    broken = lines.filter(pc.match_substring_regex(lines, "[\r\n]"))
    if len(broken):
        raise ValueError(f"The {noun} {broken[0].as_py()[:40]!r} contains a line break. {remedy}")
