"""Parses JSON with the json module, and finds the records and fields in the result."""

import json
import re
from collections.abc import Iterator, Sequence

from quickbag._cli.readers.columns import match_name
from quickbag._cli.readers.file_names import get_suffix
from quickbag._cli.readers.source import Source
from quickbag._cli.readers.text_stream import TextBlock

type Json = str | bool | list[Json] | dict[str, Json] | None

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
WHITESPACE = re.compile(r"\s*")


class Number(str):
    """A JSON number, as it is written."""

    __slots__ = ()


DECODER = json.JSONDecoder(
    parse_int=Number,
    parse_float=Number,
    # Python writes a missing value of a data frame as NaN.
    parse_constant=lambda name: None if name == "NaN" else Number(name),
    strict=False,
)


def parse_values(block: TextBlock) -> Iterator[Json]:
    """Yield the JSON values that follow one another in `block`."""
    text, offset = block.data.decode(), 0
    while (match := WHITESPACE.match(text, offset)) and (offset := match.end()) < len(text):
        try:
            value, offset = DECODER.raw_decode(text, offset)
        except (json.JSONDecodeError, RecursionError) as error:
            start_line = block.line_number + text.count("\n", 0, offset)
            if isinstance(error, json.JSONDecodeError):
                line_number = block.line_number + error.lineno - 1
                reason = (
                    f"{error.msg.removesuffix(' at')} at line {line_number}, column {error.colno}"
                )
            else:
                reason = "It is nested too deeply"
            preview = text[offset : offset + 60].splitlines()[0]
            raise ValueError(
                f"the value that starts on line {start_line} is not valid JSON: {preview!r}. "
                f"{reason}."
            ) from None
        yield value


def list_fields(record: Json) -> list[str]:
    """Return the names that select the fields of `record`: keys, or numbers from 1."""
    if isinstance(record, list):
        return [str(number) for number in range(1, len(record) + 1)]
    return list(record) if isinstance(record, dict) else []


def find_path(record: Json, name: str) -> list[str | int] | None:
    """Return the keys that lead to the field `name`, in which a dot may separate nested keys."""
    if isinstance(record, dict) and name in record:
        return [name]
    names = list_fields(record)
    splits = [(name[: dot.start()], name[dot.end() :]) for dot in re.finditer(r"\.", name)]
    for head, rest in [(name, None), *splits]:
        matches = match_name(names, head)
        if len(matches) > 1:
            listed = ", ".join(repr(names[index]) for index in matches)
            raise ValueError(f"several fields are named {head!r}: {listed}.")
        for index in matches:
            key = index if isinstance(record, list) else names[index]
            tail = [] if rest is None else find_path(record[key], rest)  # type: ignore[index]
            if tail is not None:
                return [key, *tail]
    return None


def extract_records(document: Json, column: str | None, source: Source) -> Sequence[Json]:
    """Return the records of a file that is one JSON value. `column` is the first --column.

    This covers an array, an object that wraps one, and an object of columns, as pandas writes it.
    """
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    tables = dict(_find_tables(document, column))
    if column is None:
        is_top_level = len(document) == 1 and not tables
    else:
        is_top_level = find_path(document, column) is not None and column not in tables
    if not is_top_level:
        if len(tables) > 1:
            raise ValueError(
                f"it has several lists of records: {', '.join(map(repr, tables))}. Select one as "
                f"in --column {next(iter(tables))}.{column or 'NAME'}."
            )
        return tables.popitem()[1] if tables else [document]
    is_record = source.path is not None and get_suffix(source.path) in JSON_LINES_SUFFIXES
    if name := next((name for name in tables if not f"{column}".startswith(f"{name}.")), None):
        message = (
            f"{column!r} is a field both of the top-level object and of the records in {name!r}. "
            f"--column {name}.{column} selects the records"
        )
        if not is_record:
            raise ValueError(f"{message}; a name that ends in .jsonl selects the top-level object.")
        source.report(f"{message}.")
    is_nested = column is not None and len(find_path(document, column) or ()) > 1
    if is_record or is_nested or (records := _transpose_columns(document)) is None:
        return [document]
    source.report(f"read its only object as a table of {len(records):,} rows, a field per column.")
    return records


def _transpose_columns(document: dict[str, Json]) -> list[Json] | None:
    """Return the rows of `document`, or None unless all its fields are columns of one length."""
    objects = [part for part in document.values() if isinstance(part, dict)]
    columns = [part for part in document.values() if isinstance(part, list)]
    if objects and all(part.keys() == objects[0].keys() for part in objects):
        columns = [[part[key] for key in objects[0]] for part in objects]
    if len(columns) < len(document) or len(set(map(len, columns))) > 1:
        return None
    return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]


def _find_tables(
    document: dict[str, Json], column: str | None, prefix: str = ""
) -> Iterator[tuple[str, list[Json]]]:
    """Yield the dotted path and the records of each list of objects that have `column`."""
    for key, part in document.items():
        name = prefix + key
        if isinstance(part, dict):
            yield from _find_tables(part, column, f"{name}.")
        elif isinstance(part, list) and _are_objects(part):
            if column is None or any(find_path(record, column) for record in part):
                yield name, part
            elif column.startswith(f"{name}."):
                yield name, [_prefix_keys(record, name) for record in part]


def _prefix_keys(record: Json, prefix: str) -> Json:
    assert isinstance(record, dict)
    return {f"{prefix}.{key}": value for key, value in record.items()}


def _are_objects(values: list[Json]) -> bool:
    return bool(values) and all(isinstance(value, dict) for value in values)
