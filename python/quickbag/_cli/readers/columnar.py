"""Reads Parquet files, and Arrow IPC files and streams, which include Feather."""

import io
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from quickbag._cli.readers.columns import STRING, ColumnSelection, append_rows, select_columns
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.readers.source import BLOCK_BYTES, Source, make_seekable
from quickbag._cli.readers.text_stream import describe_decode_error

PARQUET_MAGIC = b"PAR1\x15"
ARROW_FILE_MAGIC = b"ARROW1\0\0"
ARROW_STREAM_MAGIC = b"\xff\xff\xff\xff"
# Dictionary encoding makes the stored size of a row underestimate its size in memory.
MIN_ROW_BYTES = 256


def read_parquet(
    file: io.BufferedReader, source: Source, options: ReadOptions
) -> Iterator[pa.RecordBatch]:
    """Yield the requested columns of the Parquet file `file`."""
    import pyarrow.parquet

    with make_seekable(file) as seekable:
        reader = pyarrow.parquet.ParquetFile(seekable, buffer_size=BLOCK_BYTES, pre_buffer=False)
        selection, paths = _select_paths(reader.schema_arrow, source, options)
        groups = map(reader.metadata.row_group, range(reader.num_row_groups))
        row_bytes = max(
            (group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0
        )
        names = list(dict.fromkeys(path[0] for path in paths))
        batches = reader.iter_batches(
            BLOCK_BYTES // (row_bytes + MIN_ROW_BYTES) + 1,
            columns=names if options.kept_columns is None else None,
            use_threads=False,
        )
        yield from _convert_batches(batches, selection, paths, options)


def read_arrow(
    file: io.BufferedReader, source: Source, options: ReadOptions
) -> Iterator[pa.RecordBatch]:
    """Yield the requested columns of the Arrow IPC file or stream `file`."""
    if not file.peek(len(ARROW_FILE_MAGIC)).startswith(ARROW_FILE_MAGIC):
        stream = pa.ipc.open_stream(file)
        yield from _convert_batches(stream, *_select_paths(stream.schema, source, options), options)
        return
    with make_seekable(file) as seekable:
        reader = pa.ipc.open_file(seekable)
        batches = map(reader.get_batch, range(reader.num_record_batches))
        yield from _convert_batches(
            batches, *_select_paths(reader.schema, source, options), options
        )


def _list_paths(fields: Iterable[pa.Field]) -> Iterator[tuple[str, ...]]:
    """Yield the path of each field, with structs replaced by their fields."""
    for field in fields:
        if pa.types.is_struct(field.type):
            yield from ((field.name, *path) for path in _list_paths(field.type))
        else:
            yield (field.name,)


def _select_paths(
    schema: pa.Schema, source: Source, options: ReadOptions
) -> tuple[ColumnSelection, list[tuple[str, ...]]]:
    paths = list(_list_paths(schema))
    selection = select_columns([".".join(path) for path in paths], source, options)
    return selection, [paths[index] for index in selection.indices]


def _convert_batches(
    batches: Iterable[pa.RecordBatch],
    selection: ColumnSelection,
    paths: list[tuple[str, ...]],
    options: ReadOptions,
) -> Iterator[pa.RecordBatch]:
    row_offset = 0
    for batch in batches:
        columns = []
        for name, *nested in paths:
            column = pc.struct_field(batch[name], nested) if nested else batch[name]
            columns.append(_convert_column(column, ".".join([name, *nested]), row_offset, options))
        documents = selection.make_batch(columns)
        if options.kept_columns is not None:
            columns = [column.cast(_replace_views(column.type)) for column in batch.columns]
            documents = append_rows(documents, batch.column_names, columns)
        yield documents
        row_offset += len(batch)


def _convert_column(column: pa.Array, name: str, row_offset: int, options: ReadOptions) -> pa.Array:
    """Return `column` as valid UTF-8 strings."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary.cast(_widen_type(column.type.value_type)).take(column.indices)
    if pa.types.is_nested(column.type):
        raise ValueError(f"the column {name!r} has the type {column.type}, which is not text.")
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    wide_type = _widen_type(column.type)
    if wide_type not in (STRING, pa.large_binary()):
        return column.cast(STRING)
    # The readers do not validate strings, but a cast from binary does.
    values = column.cast(pa.large_binary())
    if wide_type == STRING or options.encoding == "utf-8":
        try:
            return values.cast(STRING)
        except pa.ArrowInvalid:
            pass
    texts: list[str | None] = []
    try:
        for value in values.to_pylist():
            texts.append(value and value.decode(options.encoding, options.decode_error))
    except UnicodeDecodeError as error:
        location = f"row {row_offset + len(texts) + 1} of the column {name!r}"
        raise ValueError(describe_decode_error(error, location, options.encoding)) from error
    return pa.array(texts, STRING)


def _widen_type(data_type: pa.DataType) -> pa.DataType:
    """Return the type with 64-bit offsets for a string or binary type, and any other unchanged."""
    if data_type in (pa.string(), pa.string_view()):
        return STRING
    return pa.large_binary() if data_type in (pa.binary(), pa.binary_view()) else data_type


def _replace_views(data_type: pa.DataType) -> pa.DataType:
    """Return `data_type` without the view types of Polars, which Arrow's `take` rejects."""
    children = (data_type.field(index) for index in range(data_type.num_fields))
    fields = [field.with_type(_replace_views(field.type)) for field in children]
    match data_type:
        case pa.StructType():
            return pa.struct(fields)
        case pa.LargeListType():
            return pa.large_list(*fields)
        case pa.FixedSizeListType():
            return pa.list_(*fields, data_type.list_size)
        case pa.DictionaryType():
            value_type = _replace_views(data_type.value_type)
            return pa.dictionary(data_type.index_type, value_type, data_type.ordered)
    is_view = data_type in (pa.string_view(), pa.binary_view())
    return _widen_type(data_type) if is_view else data_type
