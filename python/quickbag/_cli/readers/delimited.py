"""Reads CSV and TSV in blocks of whole rows.

The native parser requires equal numbers of cells, so the csv module parses blocks with uneven rows.
"""

import re
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain, zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from quickbag._cli.readers.columns import STRING, append_rows, normalize_name
from quickbag._cli.readers.dialect import (
    CR_PLACEHOLDER,
    DELIMITER_PLACEHOLDER,
    MAX_ROW_BYTES,
    QUOTED_CELL,
    Dialect,
    Quoting,
    UnclosedQuoteError,
)
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.readers.source import Source
from quickbag._cli.readers.table_layout import TableLayout, detect_layout, strip_empty_cells
from quickbag._cli.readers.text_stream import TextBlock, TextStream
from quickbag._native import count_lines, split_rows

OPEN_CELL = re.compile(QUOTED_CELL.removesuffix(b'"') + rb"\Z")


def read_delimited(
    stream: TextStream, source: Source, options: ReadOptions
) -> Iterator[pa.RecordBatch]:
    """Yield the requested columns of the table in `stream`."""
    layout = detect_layout(stream.sample, source, options)
    if layout is None:
        if any(block.data.strip(b" ,;\t\r\n") for block in stream):
            raise ValueError("its first lines are all blank, so it has no header or first row.")
        return
    stream.skip_lines(layout.skipped_line_count)
    parser = BlockParser(layout)
    blank_count = header_count = short_count = 0
    # Only in a table with one column is a blank line a row.
    blocks = stream.strip_blank_tail(source.report) if layout.width == 1 else stream
    for rows in parser.parse_blocks(blocks):
        short_count += rows[min(layout.column_count, layout.width) - 1].null_count
        rows = pa.record_batch([column.fill_null("") for column in rows.columns], rows.schema)
        filled_rows = _drop_blank_rows(rows)
        data_rows = _drop_headers(filled_rows, layout)
        blank_count += len(rows) - len(filled_rows)
        header_count += len(filled_rows) - len(data_rows)
        columns = [parser.restore_text(data_rows[index]) for index in layout.selection.indices]
        batch = layout.selection.make_batch(columns)
        if names := layout.kept_names:
            columns = list(map(parser.restore_text, data_rows.columns[: len(names)]))
            batch = append_rows(batch, names, columns)
        yield batch
    if blank_count:
        source.report(f"skipped rows with nothing in any column: {blank_count:,}.")
    if short_count:
        source.report(
            f"rows whose last cells are missing, and read as empty: {short_count:,}. "
            "A cell that contains a line break must be quoted."
        )
    if header_count:
        source.report(f"skipped repetitions of the header: {header_count:,}.")


class BlockParser:
    """Parses blocks in order, and discards each dialect that a block contradicts."""

    def __init__(self, layout: TableLayout) -> None:
        self._layout = layout
        self._dialects = layout.dialects
        self._has_cr_placeholder = False

    def parse_blocks(self, blocks: Iterable[TextBlock]) -> Iterator[pa.RecordBatch]:
        """Yield all columns of the rows in `blocks`. A cell that a row omits is null."""
        pending = TextBlock(b"", 1)
        for block in chain(blocks, [None]):
            if block is not None:
                start = pending if pending.data else block
                pending = TextBlock(pending.data + block.data, start.line_number)
            if pending.data:
                rows, pending = self._parse_block(pending, is_last=block is None)
                yield rows

    def restore_text(self, column: pa.Array) -> pa.Array:
        """Replace the placeholders in `column` with the characters of the file."""
        dialect = self._dialects[0]
        if dialect.parser_delimiter != dialect.delimiter:
            column = pc.replace_substring(column, DELIMITER_PLACEHOLDER, dialect.delimiter)
        if self._has_cr_placeholder:
            column = pc.replace_substring(column, CR_PLACEHOLDER, "\r")
        return column

    def _parse_block(self, block: TextBlock, is_last: bool) -> tuple[pa.RecordBatch, TextBlock]:
        """Return the complete rows of `block`, and the incomplete row at its end."""
        errors: list[ValueError] = []
        for index, dialect in enumerate(self._dialects):
            data = dialect.normalize(block.data)
            try:
                rows, end = _parse_rows(
                    TextBlock(data, block.line_number), dialect, self._layout, is_last
                )
            except ValueError as error:
                errors.append(error)
                continue
            self._dialects = self._dialects[index:]
            self._has_cr_placeholder |= data is not block.data and CR_PLACEHOLDER.encode() in data
            self._check_unquoted_reading(data, end, len(rows))
            return rows, _slice_block(TextBlock(data, block.line_number), end)
        # The last dialect is the most lenient about quotes, so its error is the one to fix.
        is_about_quotes = isinstance(errors[0], UnclosedQuoteError)
        has_fallback = self._dialects[0].quoting is Quoting.DOUBLED or (
            self._dialects[-1].quoting is Quoting.NONE
        )
        raise errors[-1 if is_about_quotes and has_fallback else 0]

    def _check_unquoted_reading(self, data: bytes, end: int, row_count: int) -> None:
        """Raise an error if ``data[:end]`` also parses with quotes as text, but to other rows."""
        *quoted, unquoted = self._dialects
        if not quoted or unquoted.quoting is not Quoting.NONE or data.find(b'"', 0, end) < 0:
            return
        try:
            unquoted_rows, _ = _parse_rows(TextBlock(data[:end], 1), unquoted, self._layout, True)
        except ValueError:
            self._dialects = quoted
            return
        if len(unquoted_rows) != row_count:
            raise ValueError(
                "a quoted cell spans lines that could be rows. Give --quotes or --no-quotes."
            )


def _find_rows_end(block: TextBlock, dialect: Dialect, is_last: bool) -> int:
    """Return the offset after the last complete row of `block`."""
    data = block.data
    offset = dialect.find_open_quote(data, len(data))
    if offset == len(data):
        return offset
    if is_last or len(data) - offset > MAX_ROW_BYTES or not OPEN_CELL.match(data, offset):
        raise UnclosedQuoteError(block.line_number + count_lines(data[:offset]))
    # The row starts after the last line break that is outside every quoted cell.
    while True:
        line_start = data.rfind(b"\n", 0, offset) + 1
        offset = dialect.find_open_quote(data, line_start)
        if offset == line_start:
            return line_start


def _slice_block(block: TextBlock, start: int) -> TextBlock:
    rest = block.data[start:]
    line_count = count_lines(block.data) - count_lines(rest) if rest else 0
    return TextBlock(rest, block.line_number + line_count)


def _parse_rows(
    block: TextBlock, dialect: Dialect, layout: TableLayout, is_last: bool
) -> tuple[pa.RecordBatch, int]:
    """Return the complete rows of `block`, and the offset after them."""
    has_quotes = dialect.quoting is not Quoting.NONE
    buffers, end = split_rows(block.data, ord(dialect.parser_delimiter), has_quotes, layout.width)
    columns = [
        pa.LargeStringArray.from_buffers(
            len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data)
        )
        for offsets, data in buffers
    ]
    uneven_size = _find_rows_end(_slice_block(block, end), dialect, is_last)
    if uneven_size or any(len(data) for _, data in buffers[layout.column_count :]):
        end += uneven_size
        return _parse_uneven_rows(block._replace(data=block.data[:end]), dialect, layout), end
    return pa.record_batch(columns, list(map(str, range(layout.width)))), end


def _parse_uneven_rows(block: TextBlock, dialect: Dialect, layout: TableLayout) -> pa.RecordBatch:
    rows = [[""] * layout.width]
    line_number = block.line_number
    for cells, end_line in dialect.parse_rows(block.data):
        if not "".join(cells).strip():
            if layout.width == 1 or len(cells) > 1:
                rows.append([""] * layout.width)
        elif layout.accepts_row(cells) or strip_empty_cells(cells) == layout.header:
            rows.append(cells)
        else:
            raise ValueError(_describe_uneven_row(cells, line_number, dialect, layout))
        line_number = block.line_number + end_line
    columns = zip(range(layout.width), zip_longest(*rows), strict=False)
    # The first row only sets the minimum width.
    return pa.record_batch({str(index): pa.array(cells[1:], STRING) for index, cells in columns})


def _describe_uneven_row(
    cells: list[str], line_number: int, dialect: Dialect, layout: TableLayout
) -> str:
    text = dialect.delimiter.replace(DELIMITER_PLACEHOLDER, "").join(cells)
    if CR_PLACEHOLDER in text:
        remedy = "It has a carriage return, and the file's other lines end in a line feed."
    elif len(cells) > layout.column_count:
        remedy = f"Quote each cell that contains {dialect.delimiter!r}, or give --delimiter."
    else:
        remedy = "Remove it if it is not a row, or quote each cell that contains a line break."
    preview = text[:60].replace(CR_PLACEHOLDER, "\r")
    return (
        f"line {line_number} has {len(cells)} cells, but the table has {layout.column_count} "
        f"columns: {preview!r}. {remedy}"
    )


def _compute_max_lengths(rows: pa.RecordBatch) -> pa.Array:
    return reduce(pc.max_element_wise, map(pc.binary_length, rows.columns))


def _drop_blank_rows(rows: pa.RecordBatch) -> pa.RecordBatch:
    """Remove the rows of only delimiters, as which a spreadsheet saves its blank lines."""
    if rows.num_columns == 1:
        return rows
    is_filled = pc.greater(_compute_max_lengths(rows), 0)
    return rows.filter(is_filled) if is_filled.false_count else rows


def _drop_headers(rows: pa.RecordBatch, layout: TableLayout) -> pa.RecordBatch:
    """Remove the repetitions of the header that concatenating files leaves."""
    if not layout.header:
        return rows
    names = [normalize_name(name) for name in layout.header]
    max_length = max(len(name.encode()) for name in layout.header) + 2
    indices = pc.indices_nonzero(pc.less_equal(_compute_max_lengths(rows), max_length))
    known = pa.array([*names, *(name.lower().strip() for name in layout.header), ""], STRING)
    for column in rows.columns:
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(column.take(indices)))
        indices = indices.filter(pc.is_in(cells, known))
    header_indices = []
    for index, row in zip(indices.to_pylist(), rows.take(indices).to_pylist(), strict=True):
        cells = strip_empty_cells([normalize_name(cell) for cell in row.values()])
        if cells == names:
            header_indices.append(index)
        elif sorted(cells) == sorted(names):
            raise ValueError(
                f"it has a second header with another column order: {', '.join(cells)}. "
                "Give the concatenated files as separate inputs."
            )
    if not header_indices:
        return rows
    return rows.filter(pc.invert(pc.is_in(pa.arange(0, len(rows)), pa.array(header_indices))))
