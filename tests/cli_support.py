"""Runs the command and its readers in the test's process."""

import csv
import io
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path

from quickbag._cli.main import run_command
from quickbag._cli.readers.corpus import Corpus
from quickbag._cli.readers.options import ReadOptions


def write_files(files):
    """Write each value of `files`, a string or bytes, to the path that is its key."""
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def read_rows(*inputs, column=None, needs_labels=False, **options):
    """Return the documents of `inputs`, or pairs of a document and its label."""
    columns = (column,) if isinstance(column, str) else tuple(column or ())
    needs_labels = needs_labels or "label_column" in options
    options = ReadOptions(inputs=tuple(map(str, inputs)), columns=columns, **options)
    with ExitStack() as stack:
        batches = Corpus(options, stack, needs_labels=needs_labels).iter_batches()
        rows = [row for batch in batches for row in batch.to_pylist()]
    return [(row["text"], row["label"]) if needs_labels else row["text"] for row in rows]


def read_content(name, content, **options):
    """Write `content` to the file `name`, and return its rows."""
    write_files({name: content})
    return read_rows(name, **options)


def _run(line, arguments):
    stdout = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with redirect_stdout(stdout), redirect_stderr(io.StringIO()) as stderr:
        status = run_command([*line.split(), *map(str, arguments)])
    return status, stdout.buffer.getvalue().decode(), stderr.getvalue()


def run_successfully(line, *arguments):
    """Run the command line, assert that it succeeds, and return its standard output."""
    status, stdout, stderr = _run(line, arguments)
    assert status == 0, stderr
    return stdout


def run_with_warnings(line, *arguments):
    """Run the command line, assert that it succeeds, and return its standard error."""
    status, _, stderr = _run(line, arguments)
    assert status == 0, stderr
    return stderr


def parse_csv(text, **options):
    """Return the rows of the CSV `text` as lists."""
    return list(csv.reader(io.StringIO(text, newline=""), **options))


def run_with_error(line, *arguments):
    """Run the command line, assert that it fails with one line, and return that line."""
    status, _, stderr = _run(line, arguments)
    assert status != 0
    assert stderr.count("\n") == 1, stderr
    return stderr
