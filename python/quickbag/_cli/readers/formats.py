"""Selects the reader of an input. A format has an entry in `Format`, `SUFFIXES` and this module."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace

import pyarrow as pa

from quickbag._cli.readers import columnar, lines
from quickbag._cli.readers.delimited import read_delimited
from quickbag._cli.readers.documents import read_documents
from quickbag._cli.readers.file_names import get_format
from quickbag._cli.readers.json_records import is_json, read_json
from quickbag._cli.readers.options import Format, ReadOptions
from quickbag._cli.readers.source import Source, open_bytes
from quickbag._cli.readers.text_stream import TextStream

type Reader[Input] = Callable[[Input, Source, ReadOptions], Iterator[pa.RecordBatch]]


def _read_workbook(
    file: io.BufferedReader, source: Source, options: ReadOptions
) -> Iterator[pa.RecordBatch]:
    from quickbag._cli.readers.workbook import read_workbook

    return read_workbook(file, source, options)


BINARY_READERS: dict[Format | None, Reader[io.BufferedReader]] = {
    "parquet": columnar.read_parquet,
    "arrow": columnar.read_arrow,
    "workbook": _read_workbook,
}
TEXT_READERS: dict[Format, Reader[TextStream]] = {
    "text": lines.read_lines,
    "fasttext": lines.read_fasttext,
    "csv": read_delimited,
    "tsv": read_delimited,
    "jsonl": read_json,
}
MAGIC_NUMBERS: dict[bytes, Format] = {
    columnar.PARQUET_MAGIC: "parquet",
    columnar.ARROW_FILE_MAGIC: "arrow",
    columnar.ARROW_STREAM_MAGIC: "arrow",
}


def read_source(source: Source, options: ReadOptions) -> Iterator[pa.RecordBatch]:
    """Yield the batches of `source`, in the format that --format, its name or its content gives."""
    if source.documents is not None:
        yield from read_documents(source, options)
        return
    with open_bytes(source.path) as file:
        head = file.peek(max(map(len, MAGIC_NUMBERS)))
        by_magic = (format for magic, format in MAGIC_NUMBERS.items() if head.startswith(magic))
        format = options.format or get_format(source.path) or next(by_magic, None)
        if format in BINARY_READERS:
            yield from BINARY_READERS[format](file, source, options)
            return
        stream = TextStream(file, options)
        format = format or _detect_text_format(stream.sample, options)
        yield from TEXT_READERS[format](stream, source, replace(options, format=format))


def _detect_text_format(sample: bytes, options: ReadOptions) -> Format:
    if options.delimiter:
        return "csv"
    if is_json(sample):
        if options.columns:
            return "jsonl"
        raise ValueError(
            "it looks like JSON, whose keys would become text. Give --column or --format jsonl, "
            "or --format text to read whole lines."
        )
    if options.columns:
        return "csv"
    if lines.is_fasttext(sample):
        return "fasttext"
    if delimiter := lines.detect_table_delimiter(sample, options):
        raise ValueError(
            f"it looks like a table with the delimiter {delimiter!r}, whose other columns would "
            "become text. Give --column, or --format text to read whole lines."
        )
    return "text"
