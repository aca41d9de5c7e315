"""Selects columns by name or number, and builds the batches that every reader yields."""

from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.readers.source import Source

TEXT = "text"
LABEL = "label"
ROW = "row"
STRING = pa.large_string()
JSON_VALUE = pa.struct({"text": STRING, "json": STRING})
"""A JSON field that no Arrow type holds exactly: as a cell shows it, and as JSON."""
MAX_LISTED_COLUMNS = 50


class ColumnSelection(NamedTuple):
    text_indices: list[int]
    label_index: int | None

    @property
    def indices(self) -> list[int]:
        """The indices of the text columns, followed by that of the label column."""
        return self.text_indices + ([] if self.label_index is None else [self.label_index])

    def make_batch(self, columns: Sequence[pa.Array]) -> pa.RecordBatch:
        """Return the batch for `columns`, which correspond to `indices`."""
        labels = None if self.label_index is None else columns[-1]
        return make_batch(columns[: len(self.text_indices)], labels)


def make_batch(text_columns: Sequence[pa.Array], labels: pa.Array | None = None) -> pa.RecordBatch:
    """Return a batch with a TEXT column, and a LABEL column unless `labels` is None.

    The arguments have the type STRING. Null becomes an empty string, the cells of several
    `text_columns` are joined with a line break, and labels lose their outer whitespace.
    """
    texts, *others = (pc.fill_null(column, "") for column in text_columns)
    if others:
        texts = pc.binary_join_element_wise(texts, *others, pa.scalar("\n", STRING))
    if labels is None:
        return pa.record_batch({TEXT: texts})
    return pa.record_batch({TEXT: texts, LABEL: pc.utf8_trim_whitespace(pc.fill_null(labels, ""))})


def make_strings(texts: Sequence[str | None]) -> pa.Array:
    """Return `texts` as STRING. A lone surrogate, as in a truncated tweet, becomes "?"."""
    try:
        return pa.array(texts, STRING)
    except UnicodeEncodeError:
        return pa.array([text and text.encode(errors="replace") for text in texts], STRING)


def make_unique_names(names: Iterable[str]) -> list[str]:
    """Strip `names`, name an empty one ``column_N``, and give a repeated one a suffix."""
    unique: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name.strip() or f"column_{number}"
        candidates = chain([name], (f"{name}_{suffix}" for suffix in count(2)))
        unique[next(candidate for candidate in candidates if candidate not in unique)] = None
    return list(unique)


def append_rows(
    batch: pa.RecordBatch, names: Iterable[str], columns: Sequence[pa.Array]
) -> pa.RecordBatch:
    """Return `batch` with a ROW column, which is a struct of the input's own `columns`."""
    return batch.append_column(ROW, pa.StructArray.from_arrays(columns, make_unique_names(names)))


def select_kept_columns(
    batch: pa.RecordBatch, source: Source, requested: Sequence[str]
) -> pa.RecordBatch:
    """Return TEXT, and as ROW the `requested` columns or all of them, with the partition keys."""
    rows = pa.RecordBatch.from_struct_array(batch[ROW]) if ROW in batch.column_names else batch
    for key, value in source.partition.items():
        if key not in rows.column_names:
            rows = rows.append_column(key, pa.repeat(pa.scalar(value, STRING), len(rows)))
    if requested:
        rows = rows.select([_find_column(rows.column_names, name, "--keep") for name in requested])
    return append_rows(batch.select([TEXT]), rows.column_names, rows.columns)


def normalize_name(name: str) -> str:
    """Return `name` without letter case and without differences in whitespace."""
    return " ".join(name.split()).casefold()


def match_name(names: Sequence[str], requested: str) -> list[int]:
    """Return the indices of `requested` in `names`. Exact matches exclude normalized ones."""
    key = normalize_name(requested)
    exact = [index for index, name in enumerate(names) if name == requested]
    return exact or [index for index, name in enumerate(names) if normalize_name(name) == key]


def list_columns(names: Iterable[str]) -> str:
    """Return a sentence that lists `names` with their numbers."""
    numbered = zip(range(1, MAX_LISTED_COLUMNS + 1), names, strict=False)
    return f"The columns are: {', '.join(f'{number} {name[:40]!r}' for number, name in numbered)}."


def _find_column(names: Sequence[str], requested: str, option: str) -> int:
    """Return the index of the column that has the name `requested`, or else that number."""
    matches = match_name(names, requested)
    if len(matches) == 1:
        return matches[0]
    if not matches and requested.isdecimal() and 1 <= int(requested) <= len(names):
        return int(requested) - 1
    reason = "several columns are" if matches else "no column is"
    raise ValueError(f"{reason} named {requested!r} ({option}). {list_columns(names)}")


def _find_numbered_column(cells: Sequence[str], requested: str, option: str) -> int:
    """Return the index for the number `requested`. `cells` is a row of data, not of names."""
    if requested.isdecimal() and 1 <= int(requested) <= len(cells):
        return int(requested) - 1
    raise ValueError(
        f"{option} {requested} is not a column number from 1 to {len(cells)}. If it is a name, "
        f"give --header. {list_columns(cells)}"
    )


def get_partition_label(source: Source, options: ReadOptions) -> str | None:
    """Return the value of the partition key that --label-column names, if there is one."""
    keys = list(source.partition)
    matches = match_name(keys, options.label_column) if options.label_column else []
    return source.partition[keys[matches[0]]] if matches else None


def select_columns(
    names: Sequence[str], source: Source, options: ReadOptions, *, has_header: bool = True
) -> ColumnSelection:
    """Return the columns that `options` requests from a table whose first row is `names`."""
    find_index = _find_column if has_header else _find_numbered_column
    if not options.columns and len(names) != 1:
        raise ValueError(f"--column is needed. {list_columns(names)}")
    text_indices = [find_index(names, name, "--column") for name in options.columns] or [0]
    label = options.label_column
    if label is None or (
        get_partition_label(source, options) is not None
        and not (has_header and match_name(names, label))
    ):
        return ColumnSelection(text_indices, None)
    return ColumnSelection(text_indices, find_index(names, label, "--label-column"))
