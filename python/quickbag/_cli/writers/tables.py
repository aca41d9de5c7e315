"""Writes a table that arrives in batches, as CSV, TSV, JSON Lines or Parquet."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from quickbag._cli.messages import print_message
from quickbag._cli.readers.columns import JSON_VALUE, STRING, make_unique_names
from quickbag._cli.writers import cells
from quickbag._cli.writers.options import TableFormat, TableOptions
from quickbag._cli.writers.outputs import Outputs
from quickbag._io.atomic import fsync_file

SYNC_INTERVAL_BATCHES = 16


class TableOutput:
    """The destination of a command's table, which is validated before any work."""

    def __init__(self, options: TableOptions, outputs: Outputs) -> None:
        self._format, self._path = options.table_format, outputs.add_file(options.path)
        if self._path is None:
            outputs.check_standard_output()
        self._renamed_columns: set[str] = set()

    def append_columns(self, rows: pa.RecordBatch, added: dict[str, pa.Array]) -> pa.RecordBatch:
        """Return `rows` followed by `added`, and warn once about each name that `rows` has too."""
        batch = make_table_batch(
            [*zip(rows.column_names, rows.columns, strict=True), *added.items()]
        )
        for name, new_name in zip(added, batch.column_names[rows.num_columns :], strict=True):
            if new_name != name and name not in self._renamed_columns:
                self._renamed_columns.add(name)
                print_message(
                    f"warning: the input has a column {name!r}, so the result is in {new_name!r}."
                )
        return batch

    def write_batches(self, batches: Iterable[pa.RecordBatch]) -> None:
        """Write the whole table."""
        write_table(self._path, self._format, batches)

    def print_summary(self, summary: str) -> None:
        """Print `summary`, unless standard output holds the table."""
        if self._path:
            print(summary)


def concatenate_rows(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    """Return all rows and columns of `batches`. A column whose type varies becomes text."""
    types: dict[str, pa.DataType] = {}
    for field in chain.from_iterable(batch.schema for batch in batches):
        if types.setdefault(field.name, field.type) != field.type:
            types[field.name] = STRING
    return pa.concat_batches([_cast_batch(batch, pa.schema(types)) for batch in batches])


def make_table_batch(columns: Iterable[tuple[str, pa.Array]]) -> pa.RecordBatch:
    """Return the batch of `columns`. A name that an earlier column has gets a suffix."""
    names, arrays = zip(*columns, strict=True)
    return pa.record_batch(list(arrays), make_unique_names(names))


def write_table(path: Path | None, format: TableFormat, batches: Iterable[pa.RecordBatch]) -> None:
    """Write `batches`, of which there is at least one, to `path` or else to standard output.

    The first batch sets the columns, except in JSON Lines. A later one may omit or reorder them.
    """
    batches = iter(batches)
    first = next(batches)
    batches = chain([first], _sync_in_background(path, batches) if path else batches)
    with path.open("wb") if path else _open_standard_output() as file:
        if format == "parquet":
            _write_parquet(file, first.schema, batches)
        elif format == "jsonl":
            _write_lines(file, _format_json_lines, batches)
        else:
            names = first.column_names
            format_rows = partial(_format_delimited, names, cells.TABLE_DELIMITERS[f".{format}"])
            header = format_rows(pa.record_batch([pa.array([name]) for name in names], names))
            # A byte order mark would become part of the first name for the next program in a pipe.
            if path:
                file.write(
                    cells.choose_byte_order_mark(pa.chunked_array([header, format_rows(first)]))
                )
            file.write(cells.get_bytes(header))
            _write_lines(file, format_rows, batches)
        file.flush()


def _open_standard_output() -> AbstractContextManager[BinaryIO]:
    # Under PYTHONUNBUFFERED it is a raw file, whose `write` may write only part of its argument.
    if isinstance(sys.stdout.buffer, io.FileIO):
        return open(sys.stdout.fileno(), "wb", closefd=False)
    return nullcontext(sys.stdout.buffer)


def _sync_in_background(path: Path, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Yield `batches`, and meanwhile flush `path` to the disk, which leaves little for the end."""
    with ThreadPoolExecutor(1) as executor:
        future = None
        for index, batch in enumerate(batches, 1):
            if index % SYNC_INTERVAL_BATCHES == 0:
                if future:
                    future.result()
                future = executor.submit(fsync_file, path)
            yield batch
        if future:
            future.result()


def _write_lines(
    file: BinaryIO,
    format_rows: Callable[[pa.RecordBatch], pa.Array],
    batches: Iterator[pa.RecordBatch],
) -> None:
    # Only this thread writes, because another could not be interrupted while a pipe is full.
    with ThreadPoolExecutor(1) as executor:
        for lines in executor.map(format_rows, filter(len, batches), buffersize=1):
            file.write(cells.get_bytes(lines))


def _format_json_lines(batch: pa.RecordBatch) -> pa.Array:
    columns = _convert_columns(batch, cells.convert_to_json)
    return cells.join_fragments([*cells.format_objects(batch.column_names, columns), "\n"])


def _format_delimited(names: list[str], delimiter: str, batch: pa.RecordBatch) -> pa.Array:
    fragments: list[cells.Fragment] = []
    for column in _convert_columns(_align_columns(batch, names), cells.convert_to_text):
        fragments += [*cells.format_cells(column, keeps_numbers=True), delimiter]
    return cells.join_fragments([*fragments[:-1], "\n"])


def _convert_columns(
    batch: pa.RecordBatch, convert: Callable[[pa.Array], pa.Array]
) -> list[pa.Array]:
    columns = []
    for field, column in zip(batch.schema, batch.columns, strict=True):
        try:
            columns.append(convert(column))
        except pa.ArrowException as error:
            raise ValueError(
                f"The column {field.name!r} of the type {field.type} cannot be written as text: "
                f"{error}. Write Parquet, or select other columns with --keep."
            ) from error
    return columns


def _align_columns(batch: pa.RecordBatch, names: list[str]) -> pa.RecordBatch:
    """Return the columns `names` of `batch`, with nulls for those that it lacks."""
    present = dict(zip(batch.column_names, batch.columns, strict=True))
    columns = [present.pop(name, pa.nulls(len(batch), STRING)) for name in names]
    if present:
        raise ValueError(
            f"The column {next(iter(present))!r} is in later rows of the input, but not in the "
            "first. Write JSON Lines, or select columns with --keep."
        )
    return pa.record_batch(columns, names)


def _write_parquet(file: BinaryIO, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> None:
    import pyarrow.parquet

    schema = pa.schema(
        field.with_type(STRING) if field.type in (JSON_VALUE, pa.null()) else field
        for field in schema
    )
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        for batch in batches:
            writer.write_batch(_cast_batch(batch, schema))


def _cast_batch(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    columns = _align_columns(batch, schema.names).columns
    return pa.record_batch(list(map(_cast_column, columns, schema, strict=True)), schema)


def _cast_column(column: pa.Array, field: pa.Field) -> pa.Array:
    """Return `column` with the type of `field`, or raise an error if that would change a value."""
    if column.type == field.type:
        return column
    if column.null_count == len(column):
        return pa.nulls(len(column), field.type)
    texts = cells.convert_to_text(column)
    try:
        converted = texts.cast(field.type)
        # A JSON writer may give the same column both 2.5 and 2.
        if texts in (cells.convert_to_text(converted), converted.cast(STRING)) or (
            column.type == JSON_VALUE and pa.types.is_floating(field.type)
        ):
            return converted
    except pa.ArrowException:
        pass
    raise ValueError(
        f"The column {field.name!r} has the type {field.type} in the first rows of the input, and "
        "later values of another type. Write CSV or JSON Lines, or select columns with --keep."
    )
