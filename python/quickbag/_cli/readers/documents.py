"""Reads a directory in which each file is a document."""

import os
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from quickbag._cli.readers.columns import STRING, TEXT, append_rows, make_batch, make_strings
from quickbag._cli.readers.discovery import parse_partition
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.readers.source import BLOCK_BYTES, Source, open_bytes
from quickbag._cli.readers.text_stream import decode_file

# The approximate memory of a Python string, besides its characters.
STRING_OVERHEAD_BYTES = 100


def read_documents(source: Source, options: ReadOptions) -> Iterator[pa.RecordBatch]:
    """Yield each file of `source`, labelled with the name of its top-level subdirectory."""
    assert source.path is not None and source.documents is not None
    directory_name = source.path.resolve().name
    texts: list[str] = []
    labels: list[str] = []
    paths: list[str] = []
    size = 0
    for path in source.documents:
        relative_path = path.relative_to(source.path)
        paths.append(os.path.join(source.name, relative_path))
        texts.append(_read_document(path, relative_path, options))
        name = relative_path.parts[0] if len(relative_path.parts) > 1 else directory_name
        labels.append(next(iter(parse_partition([name]).values()), name))
        size += len(texts[-1]) + STRING_OVERHEAD_BYTES
        if size > BLOCK_BYTES or path is source.documents[-1]:
            batch = make_batch([pa.array(texts, STRING)], pa.array(labels, STRING))
            if options.kept_columns is not None:
                batch = append_rows(batch, ["path", TEXT], [make_strings(paths), batch[TEXT]])
            yield batch
            texts, labels, paths, size = [], [], [], 0


def _read_document(path: Path, relative_path: Path, options: ReadOptions) -> str:
    try:
        with open_bytes(path) as file:
            return decode_file(file.read(), options)
    except Exception as error:
        raise ValueError(f"{relative_path}: {error}") from error
