"""Reads a sheet of an Excel or OpenDocument workbook."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from quickbag._cli.readers.columns import match_name
from quickbag._cli.readers.delimited import read_delimited
from quickbag._cli.readers.header import MAX_TITLE_ROWS
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.readers.source import Source, make_seekable
from quickbag._cli.readers.text_stream import TextStream


def read_workbook(
    file: io.BufferedReader, source: Source, options: ReadOptions
) -> Iterator[pa.RecordBatch]:
    """Yield the requested columns of one sheet, exactly as if it had been saved as CSV."""
    try:
        with make_seekable(file) as seekable, CalamineWorkbook.from_filelike(seekable) as workbook:
            rows = _select_sheet(workbook, options).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise ValueError(f"it is not a readable workbook: {error}") from error
    text = io.StringIO()
    csv.writer(text).writerows(map(_format_cell, row) for row in rows)
    options = replace(options, format="csv", encoding="utf-8", delimiter=",", quotes=True)
    return read_delimited(
        TextStream(io.BytesIO(text.getvalue().encode()), options), source, options
    )


def _format_cell(value: object) -> str:
    # A workbook stores every number as a float.
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _select_sheet(workbook: CalamineWorkbook, options: ReadOptions) -> CalamineSheet:
    names = workbook.sheet_names
    listed = f"The sheets are: {', '.join(map(repr, names))}."
    if options.sheet is not None:
        matches = match_name(names, options.sheet)
        if not matches:
            raise ValueError(f"no sheet is named {options.sheet!r} (--sheet). {listed}")
        return workbook.get_sheet_by_index(matches[0], load_merged_cells=False)
    visible = [
        workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
        for metadata in workbook.sheets_metadata
        if metadata.visible == SheetVisibleEnum.Visible
    ]
    sheets = [sheet for sheet in visible if sheet.height] or visible[:1]
    if options.columns and not options.columns[0].isdecimal():
        sheets = [sheet for sheet in sheets if _has_cell(sheet, options.columns[0])] or sheets
    if len(sheets) != 1:
        raise ValueError(f"--sheet is needed, because {len(sheets)} sheets have data. {listed}")
    return sheets[0]


def _has_cell(sheet: CalamineSheet, text: str) -> bool:
    rows = sheet.to_python(nrows=MAX_TITLE_ROWS)
    return any(match_name(list(map(str, row)), text) for row in rows)
