"""Reads files with a document on each line: plain text and fastText."""

import re
from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from quickbag._cli.readers.columns import make_batch
from quickbag._cli.readers.dialect import Dialect, list_candidates
from quickbag._cli.readers.header import CellKind, classify_cell
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.readers.source import Source
from quickbag._cli.readers.text_stream import TextStream, view_as_string

FASTTEXT_PREFIX = "__label__"
FASTTEXT_LINE = re.compile(rb"^[ \t]*__label__\S|\s__label__\S+\s*$")
# Thousands, or the milliseconds of a log's timestamp.
COMMA_IN_NUMBER = re.compile(r"[^,]*\d,\d{3}\]? ")
MIN_TABLE_FRACTION = 0.8


def read_lines(
    stream: TextStream, source: Source, options: ReadOptions
) -> Iterator[pa.RecordBatch]:
    """Yield each line of `stream` as a document."""
    if options.columns:
        raise ValueError(f"plain text has no columns, but --column is {options.columns[0]!r}.")
    return (make_batch([lines]) for lines in _split_lines(stream))


def read_fasttext(
    stream: TextStream, source: Source, options: ReadOptions
) -> Iterator[pa.RecordBatch]:
    """Yield each line without its ``__label__`` tokens. Several labels are joined with commas."""
    if options.columns:
        raise ValueError(f"a fastText file has no columns, but --column is {options.columns[0]!r}.")
    for lines in _split_lines(stream):
        lines = lines.filter(pc.not_equal(pc.utf8_trim_whitespace(lines), ""))
        texts = pc.replace_substring_regex(lines, rf"{FASTTEXT_PREFIX}\S+\s*", "")
        labels = pc.replace_substring_regex(lines, rf"(?s).*?(?:{FASTTEXT_PREFIX}(\S+)|$)", r"\1,")
        yield make_batch([pc.utf8_rtrim_whitespace(texts)], pc.utf8_rtrim(labels, ","))


def _split_lines(stream: TextStream) -> Iterator[pa.Array]:
    for block in stream:
        data = block.data.replace(b"\r\n", b"\n") if b"\r" in block.data else block.data
        yield pc.split_pattern(view_as_string(data.removesuffix(b"\n")), "\n").flatten()


def is_fasttext(sample: bytes) -> bool:
    """Return whether most lines of `sample` start or end with a fastText label."""
    if FASTTEXT_PREFIX.encode() not in sample:
        return False
    lines = [line for line in sample.split(b"\n") if line.strip()]
    return 2 * sum(bool(FASTTEXT_LINE.search(line)) for line in lines) > len(lines)


def detect_table_delimiter(sample: bytes, options: ReadOptions) -> str | None:
    """Return the delimiter if `sample` is a table, whose other columns would leak into the text."""
    for candidate in list_candidates(sample, options):
        rows = candidate.rows
        frequencies = Counter(cell for row in rows for cell in {row.cells[0], row.cells[-1]})
        count = sum(_is_table_row(row.cells, candidate.dialects[0], frequencies) for row in rows)
        if count >= max(2, MIN_TABLE_FRACTION * len(rows)):
            return candidate.delimiter
    return None


def _is_table_row(cells: list[str], dialect: Dialect, frequencies: Counter[str]) -> bool:
    """Return whether `cells` has an ID or a label at either end, unlike punctuated prose."""
    filled = [cell for cell in cells if cell.strip()]
    if len(filled) < 2:
        return False
    if dialect.delimiter == "\t":
        return True
    if dialect.delimiter == "," and COMMA_IN_NUMBER.match(",".join(cells)):
        return False
    has_spaces = dialect.skips_initial_space or filled[1][0] == filled[-1][0] == " "
    is_punctuation = has_spaces and dialect.delimiter in (",", ";")
    max_kind = CellKind.NUMBER if is_punctuation else CellKind.WORD
    # A short clause in a script without spaces resembles a label, but does not recur.
    return any(
        classify_cell(cell) <= max_kind and (cell.isascii() or frequencies[cell] > 1)
        for cell in (filled[0], filled[-1])
    )
