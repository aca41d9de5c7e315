"""Formats Arrow columns of any type as CSV cells or JSON values, with Arrow's kernels."""

import codecs
import json
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from quickbag._cli.readers.columns import JSON_VALUE, STRING

TABLE_DELIMITERS = {".csv": ",", ".tsv": "\t"}
# A spreadsheet evaluates a cell that starts so. East Asian locales accept the fullwidth signs too.
# Leading apostrophes keep the escape reversible.
FORMULA_PATTERN = r"^'*\s*[=+\-@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}]"
SIGNED_NUMBER_PATTERN = r"^[-+]\.?[0-9]+([.,][0-9]+)*([eE][-+]?[0-9]+|%)?$"
FIRST_PRINTABLE_BYTE = 0x20
# JSON has these types without quotes.
LITERAL_TYPE_TESTS = (pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean)

type Fragment = pa.Array | str
"""A string for each row, or one for all rows."""


def join_fragments(fragments: Iterable[Fragment]) -> pa.Array:
    """Return each row's concatenation of `fragments`, or null where one of them is null."""
    arguments = (pa.scalar(part, STRING) if isinstance(part, str) else part for part in fragments)
    return pc.binary_join_element_wise(*arguments, pa.scalar("", STRING))


def get_bytes(strings: pa.Array) -> pa.Buffer:
    """Return the concatenation of `strings`, of the type STRING, without copying it."""
    _, offset_buffer, data = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(strings) + 1, 8 * strings.offset)
    return data[offsets[0] : offsets[-1]]


def choose_byte_order_mark(strings: pa.Array) -> bytes:
    """Return the mark that Excel needs to decode UTF-8, unless `strings` are ASCII."""
    return b"" if pc.all(pc.string_is_ascii(strings), min_count=0).as_py() else codecs.BOM_UTF8


def format_cells(cells: pa.Array, *, keeps_numbers: bool = False) -> list[Fragment]:
    """Quote `cells` for CSV, with an apostrophe before each that would be a formula."""
    is_formula = pc.match_substring_regex(cells, FORMULA_PATTERN)
    if keeps_numbers and is_formula.true_count:
        is_formula = pc.and_not(is_formula, pc.match_substring_regex(cells, SIGNED_NUMBER_PATTERN))
    fragments = [_repeat_where(is_formula, "'")] if is_formula.true_count else []
    # A spreadsheet may start a new cell at any of these delimiters, depending on its settings.
    needs_quotes = pc.match_substring_regex(cells, '^$|[\t,;"\r\n]')
    if not needs_quotes.true_count:
        return [*fragments, cells.fill_null("")]
    quotes = _repeat_where(needs_quotes, '"')
    return [quotes, *fragments, pc.replace_substring(cells.fill_null(""), '"', '""'), quotes]


def _repeat_where(condition: pa.Array, text: str) -> pa.Array:
    return pc.if_else(condition.fill_null(False), pa.scalar(text, STRING), pa.scalar("", STRING))


def convert_to_text(column: pa.Array) -> pa.Array:
    """Return `column` as STRING, with its nulls. A list or struct becomes JSON."""
    column = _decode_column(column)
    if column.type == JSON_VALUE:
        return column.field("text")
    if pa.types.is_nested(column.type):
        return pc.if_else(column.is_valid(), convert_to_json(column), None)
    texts = column.cast(STRING)
    if pa.types.is_floating(column.type):
        # Arrow writes 1.0 as 1, which a reader would take for an integer.
        is_integer = pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-"))
        return join_fragments([texts, _repeat_where(is_integer, ".0")])
    return texts


def convert_to_json(column: pa.Array) -> pa.Array:
    """Return each value of `column` as JSON. NaN and the infinities become null."""
    column = _decode_column(column)
    data_type = column.type
    if data_type == JSON_VALUE:
        values = column.field("json")
    elif pa.types.is_struct(data_type):
        names = [field.name for field in data_type]
        objects = join_fragments(
            format_objects(names, list(map(convert_to_json, column.flatten())))
        )
        values = pc.if_else(column.is_valid(), objects, None)
    elif pa.types.is_map(data_type):
        entry_type = pa.struct([data_type.key_field, data_type.item_field])
        values = convert_to_json(column.cast(pa.list_(entry_type)))
    elif pa.types.is_nested(data_type):
        offsets = np.cumulative_sum(column.value_lengths().fill_null(0), include_initial=True)
        lists = pa.LargeListArray.from_arrays(
            offsets, convert_to_json(column.flatten()), mask=column.is_null()
        )
        values = join_fragments(["[", pc.binary_join(lists, pa.scalar(",", STRING)), "]"])
    elif pa.types.is_floating(data_type):
        values = pc.if_else(pc.is_finite(column.cast(pa.float64())), convert_to_text(column), None)
    elif any(test(data_type) for test in LITERAL_TYPE_TESTS):
        values = column.cast(STRING)
    else:
        values = join_fragments(['"', _escape_json(column.cast(STRING)), '"'])
    return values.fill_null("null")


def format_objects(names: list[str], json_columns: list[pa.Array]) -> list[Fragment]:
    """Return a JSON object for each row of `json_columns`, with the keys `names`."""
    fragments: list[Fragment] = ["{"]
    for index, (name, column) in enumerate(zip(names, json_columns, strict=True)):
        fragments += [f"{',' if index else ''}{json.dumps(name, ensure_ascii=False)}:", column]
    return [*fragments, "}"]


def _escape_json(texts: pa.Array) -> pa.Array:
    data = np.frombuffer(get_bytes(texts), np.uint8)
    controls = map(chr, np.unique(data[data < FIRST_PRINTABLE_BYTE]))
    for character in ("\\", '"', *controls):
        texts = pc.replace_substring(texts, character, json.dumps(character)[1:-1])
    return texts


def _decode_column(column: pa.Array) -> pa.Array:
    """Return the values of a dictionary or extension array, and any other array unchanged."""
    if pa.types.is_dictionary(column.type):
        return column.dictionary_decode()
    if column.type == pa.uuid():
        return _format_uuids(column.storage)
    return column.storage if isinstance(column, pa.ExtensionArray) else column


def _format_uuids(uuids: pa.Array) -> pa.Array:
    size = uuids.type.byte_width
    data = uuids.buffers()[1][uuids.offset * size : (uuids.offset + len(uuids)) * size]
    digits = pa.array(np.frombuffer(data.hex().lower(), f"S{2 * size}")).cast(STRING)
    texts = pc.replace_substring_regex(digits, "^(.{8})(.{4})(.{4})(.{4})", r"\1-\2-\3-\4-")
    return pc.if_else(uuids.is_valid(), texts, None)
