"""Works out the dialect, header and columns of a delimited file from its first lines."""

from dataclasses import dataclass

from quickbag._cli.readers import header
from quickbag._cli.readers.columns import ColumnSelection, select_columns
from quickbag._cli.readers.dialect import (
    DELIMITER_DECLARATION,
    Candidate,
    Dialect,
    Row,
    list_candidates,
    remove_delimiter,
)
from quickbag._cli.readers.header import CellKind
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.readers.source import Source

MIN_DELIMITER_SCORE = 0.5


@dataclass(frozen=True, kw_only=True)
class TableLayout:
    dialects: list[Dialect]
    """The possible dialects, which differ in quoting."""
    skipped_line_count: int
    """The number of lines before the first data row."""
    header: list[str]
    """The cells of the header without its trailing empty ones. Empty if there is no header."""
    kept_names: list[str]
    """The name of each column if whole rows are requested, and otherwise empty."""
    column_count: int
    width: int
    """The expected number of cells in a row: `column_count` plus any trailing delimiters."""
    selection: ColumnSelection
    first_column_kind: CellKind
    is_last_column_filled: bool

    def accepts_row(self, cells: list[str]) -> bool:
        """Return whether `cells` differs from a full row only by empty cells at its end."""
        if len(cells) >= self.column_count:
            # An unquoted delimiter also adds an empty cell, if the last column can be empty.
            is_unambiguous = len(cells) <= self.width or self.is_last_column_filled
            return is_unambiguous and not "".join(cells[self.column_count :]).strip()
        # A footer, or the rest of a cell with an unquoted line break, is short too.
        kind = header.classify_cell(cells[0])
        is_aligned = kind <= self.first_column_kind and (len(cells) > 1 or kind is CellKind.NUMBER)
        return bool(self.header) and is_aligned


def detect_layout(sample: bytes, source: Source, options: ReadOptions) -> TableLayout | None:
    """Return the layout of the file that starts with `sample`, or None if it is blank."""
    candidates = list_candidates(sample, options)
    if not candidates[0].rows:
        return None
    names = [name for name in options.requested_columns if not name.isdecimal()]
    names = [name for name in names if name not in source.partition]
    if names and options.header is False:
        raise ValueError(f"with --no-header, give a column's number, not the name {names[0]!r}.")
    named = _find_named_header(candidates, names[0]) if names else None
    candidate, index = named or _find_first_full_row(candidates, options)
    has_header = bool(names) or _decide_header(candidate.rows, index, options)
    first_row, rows = candidate.rows[index], candidate.rows[index + has_header :]
    if index and not has_header and not _has_preamble(candidate.rows, index, options):
        index = 0

    dialects, columns = candidate.dialects, first_row.cells
    if has_header and _has_row_names(first_row, rows, candidate, sample):
        columns = ["", *columns]
    elif len(columns) == 1:
        dialects = dialects if options.delimiter else remove_delimiter(dialects)
        rows = []
    usual_width = header.get_usual_width(rows) if rows else len(columns)
    width = len(columns)
    usual_rows = [row.cells for row in rows if len(row.cells) == usual_width]
    # Trailing delimiters may be on the header only, or on the data rows only.
    if not any(any(cells[width:]) for cells in usual_rows) and not any(columns[usual_width:]):
        width = usual_width
    full_rows = [row.cells for row in rows if len(row.cells) >= len(columns)] or usual_rows
    try:
        selection = select_columns(columns, source, options, has_header=has_header)
    except ValueError as error:
        remedy = " If it has more, give --delimiter." if len(columns) == 1 else ""
        raise ValueError(f"{error}{remedy}") from None

    if has_header:
        skipped_line_count = first_row.end_line
    elif index:
        skipped_line_count = first_row.start_line - 1
    else:
        skipped_line_count = int(bool(DELIMITER_DECLARATION.match(sample)))
    if index:
        source.report(f"the table starts on line {first_row.start_line}; skipped the lines above.")
    elif not names and options.header is None:
        _report_header_assumption(first_row, has_header, source)
    kept_names = columns if has_header else [""] * len(columns)
    if options.kept_columns is None:
        kept_names = []
    return TableLayout(
        dialects=dialects,
        skipped_line_count=skipped_line_count,
        header=strip_empty_cells(first_row.cells) if has_header else [],
        kept_names=kept_names,
        column_count=len(columns),
        width=max(width, max(selection.indices) + 1, len(kept_names)),
        selection=selection,
        first_column_kind=max(
            (header.classify_cell(cells[0]) for cells in full_rows), default=CellKind.NUMBER
        ),
        is_last_column_filled=all(any(cells[len(columns) - 1 :]) for cells in full_rows),
    )


def strip_empty_cells(cells: list[str]) -> list[str]:
    """Return `cells` without the empty ones at its end."""
    count = max((index + 1 for index, cell in enumerate(cells) if cell), default=0)
    return cells[:count]


def _find_named_header(candidates: list[Candidate], name: str) -> tuple[Candidate, int] | None:
    """Return the candidate and the index of the row that likeliest is a header with `name`."""
    matches = [
        (rank, index, candidate)
        for candidate in candidates
        for rank, index in header.rank_named_headers(candidate.rows, name)
    ]
    if not matches:
        return None
    _, index, candidate = min(matches, key=lambda match: match[:2])
    return candidate, index


def _find_first_full_row(
    candidates: list[Candidate], options: ReadOptions
) -> tuple[Candidate, int]:
    """Return the candidate with the highest score, and the index of its first row of the table."""
    best, *others = candidates
    if best.score <= MIN_DELIMITER_SCORE:
        return best, 0
    if others and others[0].score == best.score:
        raise ValueError(
            f"both {best.delimiter!r} and {others[0].delimiter!r} could be its delimiter. "
            "Give --delimiter."
        )
    is_punctuation = best.delimiter in (",", ";") and best.dialects[0].skips_initial_space
    if is_punctuation and not options.delimiter and options.requested_columns in ((), ("1",)):
        if options.format == "tsv":
            return next(other for other in others if other.delimiter == "\t"), 0
        if len(best.rows[0].cells) == 1:
            return best, 0
        kinds = [header.classify_cell(row.cells[-1]) for row in best.rows]
        if 2 * kinds.count(CellKind.PHRASE) > len(kinds):
            raise ValueError(
                f"{best.delimiter!r} could be its delimiter or punctuation. Give --delimiter, or "
                "--format text without --column to read whole lines."
            )
    width = header.get_usual_width(best.rows)
    indices = (
        index
        for index, row in enumerate(best.rows)
        if max(2, width - 1) <= len(row.cells) and any(row.cells[1:])
    )
    return best, next(indices, 0)


def _decide_header(rows: list[Row], index: int, options: ReadOptions) -> bool:
    """Return whether ``rows[index]`` is a header, when no column is requested by name."""
    if options.header is False:
        return False
    first_row = rows[index].cells
    preview = ", ".join(cell[:30] for cell in first_row[:5])
    if options.header:
        if index and not header.looks_like_header(rows[index:]):
            raise ValueError("--header is given, but line 1 is not a header. Give --column NAME.")
        return True
    if not options.columns:
        if len(first_row) > 1 or header.is_column_name(first_row[0]):
            return True
    elif not header.looks_like_header(rows[index:]):
        return False
    raise ValueError(
        f"line {rows[index].end_line} could be a header or a document: {preview!r}. "
        "Give --header or --no-header."
    )


def _has_preamble(rows: list[Row], index: int, options: ReadOptions) -> bool:
    """Return whether ``rows[:index]`` are comments or a title above a table without a header."""
    if all(len(row.cells) == 1 and row.cells[0].startswith("#") for row in rows[:index]):
        return True
    if options.header is False:
        return False
    if rows[index].start_line > rows[index - 1].end_line + 1:
        return True
    if not any(rows[0].cells[1:]) and header.looks_like_header(rows):
        raise ValueError(
            f"line {rows[0].end_line} looks like a title: {rows[0].cells[0][:60]!r}. Remove "
            "it, or give --no-header if it is a row."
        )
    return False


def _report_header_assumption(first_row: Row, has_header: bool, source: Source) -> None:
    """Report how `first_row` is read, if it could be either a header or a document."""
    cells = first_row.cells
    if has_header:
        source.report(f"{cells[0]!r} is the header. If it is a document, use --no-header.")
    elif all(map(header.could_be_header_cell, cells)):
        source.report(
            f"line {first_row.start_line} is read as a document. If it is the header, use --header."
        )


def _has_row_names(first_row: Row, rows: list[Row], candidate: Candidate, sample: bytes) -> bool:
    """Return whether `rows` start with a name that has no header cell, as R writes them."""
    width = len(first_row.cells) + 1
    if not rows or header.get_usual_width(rows) != width:
        return False
    full_rows = [row.cells for row in rows if len(row.cells) == width]
    are_unique = len({cells[0] for cells in full_rows}) == len(full_rows)
    # Without quotes or tabs, the extra cell may come from a delimiter in the text.
    first_data_line = sample.split(b"\n", first_row.end_line)[-1]
    is_unambiguous = (candidate.delimiter == "\t" and width > 2) or first_data_line.startswith(
        f'"{full_rows[0][0]}"{candidate.delimiter}'.encode()
    )
    return are_unique and is_unambiguous and any(cells[-1] for cells in full_rows)
