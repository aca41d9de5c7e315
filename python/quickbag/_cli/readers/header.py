"""Finds the header of a table in a sample of its rows."""

import re
import statistics
from collections import Counter
from enum import IntEnum

from quickbag._cli.readers.columns import match_name, normalize_name
from quickbag._cli.readers.dialect import Row

MAX_TITLE_ROWS = 30
NUMBER = re.compile(r"[-+]?\d[\d.,:/ T+-]*(?:[eE][-+]?\d+|Z|%)?")
COLUMN_NAME = re.compile(r"[\w#][\w.:/#()-]{0,40}(?: [\w.#()-]{1,20}){0,2}")
COMMON_COLUMN_NAME = re.compile(
    r"(?:\w+[_ .])?(?:text|body|content|document|sentence|review|comment|message|tweet|title"
    r"|description|abstract|label|class|category|sentiment|target|id)s?"
)
MISSING_VALUES = ("", "na", "n/a", "nan", "null", "none")


class CellKind(IntEnum):
    """In order of generality: a column of one kind can also hold the kinds before it."""

    NUMBER = 0
    WORD = 1
    PHRASE = 2


def classify_cell(cell: str) -> CellKind:
    """Return the kind of `cell`. A date counts as a number."""
    cell = cell.strip()
    if NUMBER.fullmatch(cell):
        return CellKind.NUMBER
    # Scripts without spaces have long phrases with none.
    is_phrase = " " in cell or (len(cell) > 10 and not cell.isascii())
    return CellKind.PHRASE if is_phrase else CellKind.WORD


def get_usual_width(rows: list[Row]) -> int:
    """Return the most frequent number of cells in `rows`, and the larger one in a tie."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def is_column_name(cell: str) -> bool:
    """Return whether `cell` has the form of a column name rather than of a sentence."""
    name = cell.strip()
    return bool(COLUMN_NAME.fullmatch(name)) and not name.endswith(".")


def looks_like_header(rows: list[Row]) -> bool:
    """Return whether the first of `rows` differs from the others as a header does from data."""
    names = [normalize_name(cell) for cell in rows[0].cells]
    default_names = [str(index) for index in range(len(names))]
    # pandas numbers the columns of a frame that has no names.
    if len(names) > 1 and names in (default_names, ["", *default_names[:-1]]):
        return True
    if any(NUMBER.fullmatch(name) for name in names):
        return False
    if not all(is_column_name(name) for name in names if name):
        return _has_named_numbers(rows)
    pairs = _pair_names_with_columns(rows)
    if any(name in map(normalize_name, column) for name, column in pairs):
        return False
    has_categories = any(2 * len(set(column)) <= len(column) for _, column in pairs)
    return (
        _has_named_numbers(rows)
        or any(map(COMMON_COLUMN_NAME.fullmatch, names))
        or (has_categories and _has_prose(rows))
    )


def _pair_names_with_columns(rows: list[Row]) -> list[tuple[str, list[str]]]:
    """Return each cell of the first row with the non-empty cells below it, if there are any."""
    names = rows[0].cells
    body = [row.cells for row in rows[1:] if len(row.cells) == len(names)]
    columns = [[cell for cell in column if cell.strip()] for column in zip(*body, strict=True)]
    pairs = zip(map(normalize_name, names), columns, strict=False)
    return [(name, column) for name, column in pairs if column]


def _has_named_numbers(rows: list[Row]) -> bool:
    return any(
        name not in MISSING_VALUES
        and all(classify_cell(cell) is CellKind.NUMBER for cell in column)
        for name, column in _pair_names_with_columns(rows)
    )


def _has_prose(rows: list[Row]) -> bool:
    return any(
        statistics.median(len(cell.split()) for cell in column) > 2
        for _, column in _pair_names_with_columns(rows)
    )


def rank_named_headers(rows: list[Row], name: str) -> list[tuple[tuple[bool, ...], int]]:
    """Return a rank and the index of each row that could be a header with the column `name`.

    A lower rank is likelier: a title may be the same word, alone or among empty cells.
    """
    ranked: list[tuple[tuple[bool, ...], int]] = []
    for index, row in enumerate(rows[:MAX_TITLE_ROWS]):
        cells = row.cells
        if not match_name(cells, name):
            continue
        table = rows[index:]
        if index and _continues_table(rows[index - 1], row):
            # The row above is a title with as many cells, or this row is data that equals `name`.
            has_contrast = _has_named_numbers(table) or _has_prose(table)
            if not has_contrast or not looks_like_header(table):
                continue
        is_single = len(cells) == 1
        has_usual_width = len(cells) == get_usual_width(table)
        rank = (not any(cells[1:]), is_single or not has_usual_width, is_single)
        ranked.append((rank, index))
    return ranked


def _continues_table(previous: Row, row: Row) -> bool:
    """Return whether `row` directly follows a row of the same table."""
    if row.end_line != previous.end_line + 1 or not 1 < len(row.cells) == len(previous.cells):
        return False
    previous_count, count = (sum(map(bool, other.cells)) for other in (previous, row))
    return previous_count >= count or (not previous.cells[0] and previous_count > 1)
