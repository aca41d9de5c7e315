"""The delimiter and the quoting of a delimited file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from quickbag._cli.readers.options import ReadOptions

DELIMITERS = ",;\t|"
# The parsers take a one-byte delimiter and end a row at any CR, so control characters substitute
# for a longer delimiter and for a CR that is text.
DELIMITER_PLACEHOLDER = "\x1f"
CR_PLACEHOLDER = "\x1e"
# The delimiter of a table with one column, in which a comma is text.
NO_DELIMITER = DELIMITER_PLACEHOLDER
QUOTED_CELL = rb'"[^"]*+(?:""[^"]*+)*+"'
DELIMITER_DECLARATION = re.compile(rb'"?sep=([^\r\n])"?[,;\t]*\r?\n', re.IGNORECASE)
LONG_DELIMITER = re.compile(rb"[:|~#^@*+$]{2,}")
MAX_ROW_BYTES = 1 << 30

csv.field_size_limit(MAX_ROW_BYTES)


class Quoting(Enum):
    DOUBLED = auto()
    """A quote inside a quoted cell is doubled, as in RFC 4180."""
    BACKSLASH = auto()
    """It follows a backslash, as Spark and R write it."""
    PADDED = auto()
    """As DOUBLED, with spaces after the closing quote."""
    NONE = auto()
    """Quotes are text."""


class Row(NamedTuple):
    cells: list[str]
    end_line: int
    """The number of lines up to the end of the row."""

    @property
    def start_line(self) -> int:
        return self.end_line - sum(cell.count("\n") for cell in self.cells)


class UnclosedQuoteError(ValueError):
    def __init__(self, line_number: int) -> None:
        super().__init__(
            f"the quote that opens a cell on line {line_number} does not close at the end of a "
            "cell. If quotes are text in this file, use --no-quotes."
        )


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoting: Quoting
    skips_initial_space: bool = False

    @property
    def parser_delimiter(self) -> str:
        """The delimiter in the result of `normalize`."""
        return self.delimiter if len(self.delimiter.encode()) == 1 else DELIMITER_PLACEHOLDER

    def normalize(self, data: bytes) -> bytes:
        """Rewrite `data` with doubled quotes and placeholders. This is idempotent."""
        if self.parser_delimiter != self.delimiter:
            data = data.replace(self.delimiter.encode(), DELIMITER_PLACEHOLDER.encode())
        if b"\r" in data:
            data = re.sub(rb"\r(?!\n)", CR_PLACEHOLDER.encode(), data)
        if self.quoting is Quoting.BACKSLASH:
            data = re.sub(rb'(\\\\)|\\(")', rb"\1\2\2", data)
        delimiter = re.escape(self.parser_delimiter.encode())
        if self.skips_initial_space:
            cell = rb"(?<![^\n%b]) *+(%b?)?" % (delimiter, QUOTED_CELL)
            data = re.sub(cell, rb"\1", data)
        if self.quoting is Quoting.PADDED:
            padding = rb"(?:(?!%b)[ \t])++(?![^\r\n%b])" % (delimiter, delimiter)
            cell = rb"(?<![^\n%b])(%b?)(?:%b)?" % (delimiter, QUOTED_CELL, padding)
            data = re.sub(cell, rb"\1", data)
        return data

    def find_open_quote(self, data: bytes, end: int) -> int:
        """Return the offset of the first cell of ``data[:end]`` whose quote does not close.

        The result is `end` if there is none. A quote is text unless it starts a cell.
        """
        if self.quoting is Quoting.NONE:
            return end
        inner = rb"[^\r\n%b]" % re.escape(self.parser_delimiter.encode())
        closed = re.compile(rb'(?:[^"]++|(?<=%b)"|%b(?!%b))*+' % (inner, QUOTED_CELL, inner))
        match = closed.match(data, 0, end)
        assert match is not None
        return match.end()

    def parse_rows(self, data: bytes) -> Iterator[Row]:
        """Parse normalized `data` with the csv module, which allows any number of cells."""
        reader = csv.reader(
            io.StringIO(data.decode(), newline="\n"),
            delimiter=self.parser_delimiter,
            quoting=csv.QUOTE_NONE if self.quoting is Quoting.NONE else csv.QUOTE_MINIMAL,
        )
        return (Row(cells, reader.line_num) for cells in reader)


class Candidate(NamedTuple):
    """A sample as one delimiter splits it."""

    dialects: list[Dialect]
    """The possible dialects, in order of preference."""
    rows: list[Row]
    """The rows that are not blank."""
    score: float
    """The fraction of lines with the most frequent number of delimiters, or 2 for tabs."""

    @property
    def delimiter(self) -> str:
        return self.dialects[0].delimiter


def list_candidates(sample: bytes, options: ReadOptions) -> list[Candidate]:
    """Return `sample` as each possible delimiter splits it, highest score first."""
    declaration = DELIMITER_DECLARATION.match(sample)
    if declaration:
        sample = b"\n" + sample[declaration.end() :]
    if options.delimiter:
        delimiters = [options.delimiter]
    elif declaration:
        delimiters = [declaration[1].decode()]
    else:
        default = "\t" if options.format == "tsv" else ","
        long = [run.decode() for run in LONG_DELIMITER.findall(sample.lstrip().partition(b"\n")[0])]
        others = [other for other in (*DELIMITERS, *long[:3]) if other.encode() in sample]
        delimiters = list(dict.fromkeys([default, *others]))
    unquoted = sample
    if options.quotes is not False:
        cell = rb"(?<![^\n,;\t|: ])%b *+(?![^\r\n,;\t|:])" % QUOTED_CELL
        unquoted = re.sub(cell, b'""', sample)
    lines = [line for line in unquoted.decode().split("\n") if line.strip()]
    candidates = [_make_candidate(sample, lines, delimiter, options) for delimiter in delimiters]
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _make_candidate(
    sample: bytes, unquoted_lines: list[str], delimiter: str, options: ReadOptions
) -> Candidate:
    quotings = [Quoting.NONE] if options.quotes is False else [Quoting.DOUBLED, Quoting.BACKSLASH]
    # Many programs write TSV with no quoting at all.
    if options.quotes is None and (delimiter == "\t" or options.format == "tsv"):
        quotings.append(Quoting.NONE)
    elif options.quotes is not False:
        quotings.append(Quoting.PADDED)
    skips_space = options.quotes is not False and _has_initial_spaces(unquoted_lines, delimiter)
    dialects = [Dialect(delimiter, quoting, skips_space) for quoting in quotings]
    dialect = next((other for other in dialects if _is_well_quoted(sample, other)), dialects[0])
    rows = [
        row for row in dialect.parse_rows(dialect.normalize(sample)) if "".join(row.cells).strip()
    ]
    return Candidate(dialects, rows, _score_delimiter(unquoted_lines, delimiter))


def _has_initial_spaces(unquoted_lines: list[str], delimiter: str) -> bool:
    """Return whether spaces follow every delimiter, or precede a quoted cell."""
    text = "\n".join(unquoted_lines)
    if delimiter.isspace() or f"{delimiter} " not in text:
        return False
    escaped = re.escape(delimiter)
    cell_end = rf"{escaped}|\r?$"
    has_unspaced_cell = re.search(rf"{escaped}(?! |{cell_end})", text, re.MULTILINE)
    has_spaced_quote = re.search(rf'{escaped} +""(?:{cell_end})', text, re.MULTILINE)
    return bool(has_spaced_quote or not has_unspaced_cell)


def _is_well_quoted(sample: bytes, dialect: Dialect) -> bool:
    data = dialect.normalize(sample)
    return dialect.find_open_quote(data, len(data)) == len(data)


def _score_delimiter(unquoted_lines: list[str], delimiter: str) -> float:
    counts = Counter(line.count(delimiter) for line in unquoted_lines)
    # Prose seldom has a tab on most lines.
    if delimiter == "\t" and 2 * counts[0] < counts.total():
        return 2
    count, frequency = max(counts.items(), key=lambda item: item[::-1], default=(0, 0))
    return frequency / counts.total() if count else 0


def remove_delimiter(dialects: list[Dialect]) -> list[Dialect]:
    """Return `dialects` for a table with one column."""
    return [
        replace(dialect, delimiter=NO_DELIMITER, skips_initial_space=False) for dialect in dialects
    ]
