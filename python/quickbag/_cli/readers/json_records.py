"""Reads JSON Lines, and JSON documents that hold a table.

pyarrow parses each block of JSON Lines whose requested fields are strings, integers or booleans
of one type. The json module parses everything else, and keeps numbers as they are written.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import batched

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from quickbag._cli.readers.columns import (
    STRING,
    append_rows,
    get_partition_label,
    list_columns,
    make_batch,
    make_strings,
)
from quickbag._cli.readers.json_columns import convert_to_columns
from quickbag._cli.readers.json_values import (
    DECODER,
    Json,
    Number,
    extract_records,
    find_path,
    list_fields,
    parse_values,
)
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.readers.source import Source
from quickbag._cli.readers.text_stream import TextBlock, TextStream

BATCH_RECORD_COUNT = 4096
# pyarrow parses only objects, so a line that is a string is wrapped in one with this key.
WRAPPER_KEY = "value"

type ParsedBlock = tuple[list[pa.Array], dict[str, pa.Array]]
"""The requested fields as strings, and all top-level fields if whole rows are requested."""


class Field:
    """Extracts one column from records."""

    def __init__(self, name: str | None, option: str) -> None:
        self.name = name
        """None selects a record that is a scalar, or the only field of an object."""
        self.option = option
        self.found_count = self.missing_count = 0
        self.other_names: dict[str, None] = {}

    def find_path(self, record: Json) -> list[str | int] | None:
        """Return the keys that lead to the field in `record`, or None if it is missing."""
        if self.name is None and isinstance(record, dict | list):
            names = list_fields(record)
            if len(names) != 1:
                raise ValueError(f"--column is needed. {list_columns(names)}")
            self.name = names[0]
        return [] if self.name is None else find_path(record, self.name)

    def extract(self, records: Sequence[Json]) -> pa.Array:
        """Return the field of each of `records` as a string, or null."""
        return make_strings(list(map(self._get_text, records)))

    def _get_text(self, record: Json) -> str | None:
        path = self.find_path(record)
        if path is None:
            if record is not None and not isinstance(record, dict | list):
                raise ValueError(
                    f"the record {str(record)[:40]!r} is not an object, so it has no field "
                    f"{self.name!r} ({self.option})."
                )
            self.missing_count += 1
            if not self.found_count:
                self.other_names |= dict.fromkeys(list_fields(record))
            return None
        self.found_count += 1
        value = _follow_path(record, path)
        if isinstance(value, dict | list):
            raise ValueError(
                f"{self.name!r} ({self.option}) holds a list or an object, not text: "
                f"{json.dumps(value, ensure_ascii=False)[:60]}. Name a nested field as in "
                f"{self.option} {self.name}.{next(iter(list_fields(value)), 'text')}."
            )
        return json.dumps(value) if isinstance(value, bool) else value


def is_json(sample: bytes) -> bool:
    """Return whether `sample` starts as JSON objects or an array of them or of strings."""
    string = rb'"(?:[^"\\\n]|\\.)*+"'
    return bool(
        re.match(rb"\s*(?:(?:\[\s*)?\{\s*%b\s*:|\[\s*%b\s*,\s*\")" % (string, string), sample)
    )


def read_json(stream: TextStream, source: Source, options: ReadOptions) -> Iterator[pa.RecordBatch]:
    """Yield the requested fields of the records in `stream`."""
    text_fields = [Field(name, "--column") for name in options.columns or [None]]
    fields = [*text_fields]
    if options.label_column and get_partition_label(source, options) is None:
        fields.append(Field(options.label_column, "--label-column"))
    row_types: dict[str, pa.DataType] = {}
    for columns, rows in _read_columns(stream, source, fields, options.kept_columns is not None):
        labels = columns[-1] if len(fields) > len(text_fields) else None
        batch = make_batch(columns[: len(text_fields)], labels)
        # A field that every record of this block lacks keeps its position.
        row_types |= {name: column.type for name, column in rows.items()}
        kept = [
            rows[name] if name in rows else pa.nulls(len(batch), data_type)
            for name, data_type in row_types.items()
        ]
        yield append_rows(batch, row_types, kept) if kept else batch
    for field in fields:
        if field.missing_count and not field.found_count:
            listed = ", ".join(map(repr, list(field.other_names)[:50]))
            raise ValueError(
                f"no record has {field.name!r} ({field.option}). The columns are: {listed}."
            )
        if field.missing_count:
            source.report(
                f"{field.missing_count:,} records lack {field.name!r}; it is empty there."
            )


def _read_columns(
    stream: TextStream, source: Source, fields: list[Field], keeps_rows: bool
) -> Iterator[ParsedBlock]:
    def convert_records(records: Sequence[Json]) -> ParsedBlock:
        columns = [field.extract(records) for field in fields]
        return columns, convert_to_columns(records) if keeps_rows else {}

    first_line, _, other_lines = stream.sample.lstrip().partition(b"\n")
    try:
        first_record: Json = DECODER.decode(first_line.decode()) if other_lines.strip() else None
        is_json_lines = bool(other_lines.strip())
    except ValueError, RecursionError:
        is_json_lines = False
    if is_json_lines:
        names = list_fields(first_record) if keeps_rows else []
        schema = _infer_schema(first_record, [*(Field(name, "") for name in names), *fields])
        for block in stream:
            parsed = _parse_uniform_block(block, schema, fields, names) if schema else None
            yield parsed or convert_records(list(parse_values(block)))
        return
    values = list(parse_values(TextBlock(b"".join(block.data for block in stream), 1)))
    records = extract_records(values[0], fields[0].name, source) if len(values) == 1 else values
    yield from map(convert_records, batched(records, BATCH_RECORD_COUNT, strict=False))


def _follow_path(record: Json, path: list[str | int]) -> Json:
    for key in path:
        record = record[key]  # type: ignore[index]
    return record


type FieldTypes = list[tuple[list[str], pa.DataType]]


def _infer_schema(record: Json, fields: list[Field]) -> FieldTypes | None:
    """Return the path and type of each field in `record`, or None if pyarrow cannot read one."""
    field_types = []
    for field in fields:
        path = field.find_path(record)
        if path is None or not all(isinstance(key, str) for key in path):
            return None
        match _follow_path(record, path):
            case Number() as number if number.lstrip("-").isdecimal():
                data_type = pa.int64()
            case Number() | dict() | list():
                return None
            case bool():
                data_type = pa.bool_()
            case _:
                data_type = STRING
        field_types.append((list(map(str, path)), data_type))
    return field_types


def _build_struct(field_types: FieldTypes) -> pa.DataType:
    if not field_types[0][0]:
        return field_types[0][1]
    children: dict[str, FieldTypes] = {}
    for (key, *rest), data_type in field_types:
        children.setdefault(key, []).append((rest, data_type))
    return pa.struct({key: _build_struct(types) for key, types in children.items()})


def _parse_uniform_block(
    block: TextBlock, field_types: FieldTypes, fields: list[Field], kept_names: list[str]
) -> ParsedBlock | None:
    """Return the columns of `block`, or None if a record differs from `field_types`.

    `field_types` describes `kept_names`, and then `fields`.
    """
    data = block.data
    if not field_types[0][0]:
        prefix = b'{"%b":' % WRAPPER_KEY.encode()
        data = b"".join([prefix, data.rstrip().replace(b"\n", b"}\n" + prefix), b"}"])
        field_types = [([WRAPPER_KEY], data_type) for _, data_type in field_types]
    try:
        table = pa.json.read_json(
            pa.BufferReader(data),
            pa.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pa.json.ParseOptions(
                explicit_schema=pa.schema(_build_struct(field_types)),
                unexpected_field_behavior="error" if kept_names else "ignore",
            ),
        )
    except pa.ArrowInvalid:
        return None
    records = table.to_struct_array().combine_chunks()
    columns = [
        pc.struct_field(records, path).cast(STRING) for path, _ in field_types[-len(fields) :]
    ]
    # Null also stands for a key that is missing, or that is present in another letter case.
    if any(column.null_count for column in columns):
        return None
    for field in fields:
        field.found_count += len(records)
    return columns, {name: records.field(name) for name in kept_names}
