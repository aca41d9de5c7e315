"""All inputs of a command as one sequence of record batches."""

import sys
import tempfile
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from quickbag._cli.messages import print_message
from quickbag._cli.readers.columns import (
    LABEL,
    STRING,
    TEXT,
    get_partition_label,
    select_kept_columns,
)
from quickbag._cli.readers.discovery import expand_glob, find_sources
from quickbag._cli.readers.formats import read_source
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.readers.source import Source
from quickbag._io.progress import open_progress_bar

MIN_BATCH_BYTES = 2 << 20
MAX_BATCH_BYTES = 16 << 20
MAX_CACHE_BYTES = 64 << 20
# On Linux this resolves to the file that the shell has redirected.
STANDARD_INPUT_PATH = Path("/dev/stdin")

type Batches = Generator[pa.RecordBatch]


class Corpus:
    """The documents of ``options.inputs``.

    Each batch has a TEXT column, and a LABEL column if `needs_labels`. Both hold valid UTF-8 and
    no nulls. With ``options.kept_columns`` it has a ROW column instead of LABEL, whose type can
    differ between batches. `stack` owns the temporary files and the reader thread.
    `empty_effect` ends the warning about empty documents.
    """

    def __init__(
        self,
        options: ReadOptions,
        stack: ExitStack,
        *,
        needs_labels: bool,
        empty_effect: str = "Each is a row of zeros.",
    ) -> None:
        self._empty_effect = empty_effect
        self._options, self._stack, self._needs_labels = options, stack, needs_labels
        self._sources = find_sources(options, needs_labels, stack)
        self._cache: list[pa.RecordBatch] | None = None
        self._spool_path: Path | None = None
        self.document_count = 0
        """The number of documents, or 0 before the end of the first pass."""
        self.byte_count = 0
        """Their size in UTF-8."""
        self._empty_count = self._first_empty_index = 0
        if options.columns:
            stack.push(self._report_empty_cells)

    def list_paths(self) -> list[Path]:
        """Return the files and directories that the arguments name."""
        paths = [path for name in self._options.inputs for path in expand_glob(name)]
        return [path or STANDARD_INPUT_PATH for path in paths]

    def is_smaller_than(self, byte_count: int) -> bool:
        """Return whether the stored size of the inputs is known to be below `byte_count`."""
        if any(source.is_pipe for source in self._sources):
            return False
        paths = [source.path for source in self._sources if source.path and not source.documents]
        paths += [path for source in self._sources for path in source.documents or ()]
        return sum(path.stat().st_size for path in paths) < byte_count

    def iter_batches(self, *, is_last_pass: bool = True) -> Iterator[pa.RecordBatch]:
        """Return one pass over the documents, which are read while the caller processes a batch.

        If another pass follows, a small corpus is kept in memory and a pipe in a temporary file.
        """
        if self._cache is not None:
            return iter(self._cache)
        if self._spool_path is not None:
            batches = _read_ahead(_read_spool(self._spool_path))
        elif any(source.is_pipe for source in self._sources):
            # A thread that waits on a pipe could not be interrupted.
            batches = self._read_sources() if is_last_pass else self._spool(self._read_sources())
        else:
            batches = _read_ahead(self._read_sources())
        return self._stack.enter_context(closing(batches if is_last_pass else self._keep(batches)))

    def iter_batches_with_progress(self, *, is_last_pass: bool = True) -> Iterator[pa.RecordBatch]:
        """Return `iter_batches`, with a progress bar if standard error is a terminal."""
        batches = self.iter_batches(is_last_pass=is_last_pass)
        if not sys.stderr.isatty():
            return batches
        # An error elsewhere must close the progress bar.
        return self._stack.enter_context(closing(self._track_progress(batches)))

    def _track_progress(self, batches: Iterator[pa.RecordBatch]) -> Batches:
        with open_progress_bar(self.document_count or None) as update_bar:
            for batch in batches:
                yield batch
                update_bar(len(batch), count_text_bytes(batch))

    def _read_sources(self) -> Batches:
        document_count = byte_count = 0
        empty_count = first_empty_index = 0
        batches = (batch for source in self._sources for batch in self._read_source(source))
        for batch in _resize_batches(batches):
            is_empty = pc.equal(pc.binary_length(batch[TEXT]), 0)
            if is_empty.true_count and not empty_count:
                first_empty_index = document_count + pc.index(is_empty, True).as_py()
            empty_count += is_empty.true_count
            document_count += len(batch)
            byte_count += count_text_bytes(batch)
            yield batch
        if not document_count:
            names = [source.name for source in self._sources] or self._options.inputs
            raise ValueError(f"There are no documents in {', '.join(names[:3])}.")
        self._empty_count, self._first_empty_index = empty_count, first_empty_index
        previous = self.document_count, self.byte_count
        if self.document_count and previous != (document_count, byte_count):
            raise ValueError("The input changed between two passes over it.")
        self.document_count, self.byte_count = document_count, byte_count

    def _report_empty_cells(self, error_type: type[BaseException] | None, *_: object) -> None:
        """Warn about empty cells of --column, which may belong to a row of units or totals.

        After an error, warn only if all are empty, which explains an empty vocabulary.
        """
        count = self._empty_count
        if count and (error_type is None or count == self.document_count):
            print_message(
                f"warning: --column is empty in {count:,} of {self.document_count:,} documents, "
                f"first in document {self._first_empty_index + 1:,}. {self._empty_effect}"
            )

    def _read_source(self, source: Source) -> Batches:
        partition_label = get_partition_label(source, self._options)
        try:
            for batch in read_source(source, self._options):
                if self._options.kept_columns is not None:
                    yield select_kept_columns(batch, source, self._options.kept_columns)
                elif not self._needs_labels:
                    yield batch.select([TEXT])
                elif LABEL in batch.column_names:
                    yield batch
                elif partition_label is not None:
                    labels = pa.repeat(pa.scalar(partition_label, STRING), len(batch))
                    yield batch.append_column(LABEL, labels)
                else:
                    raise ValueError(
                        "it has no labels. They come from --label-column in a table, from the "
                        "subdirectories of a directory, or from a fastText file."
                    )
        # Each decompressor and parser has exception classes of its own.
        except Exception as error:
            raise ValueError(f"{source.name}: {error}") from error

    def _keep(self, batches: Batches) -> Batches:
        cache: list[pa.RecordBatch] = []
        size = 0
        with closing(batches):
            for batch in batches:
                size += batch.get_total_buffer_size()
                cache = [*cache, batch] if size <= MAX_CACHE_BYTES else []
                yield batch
        self._cache = cache or None

    def _spool(self, batches: Batches) -> Batches:
        directory = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="quickbag-"))
        path = Path(directory, "input.arrows")
        schema = pa.schema(dict.fromkeys([TEXT, LABEL] if self._needs_labels else [TEXT], STRING))
        with pa.ipc.new_stream(str(path), schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
                yield batch
        self._spool_path = path


def count_text_bytes(batch: pa.RecordBatch) -> int:
    """Return the size of the documents of `batch` in UTF-8."""
    return int(pc.sum(pc.binary_length(batch[TEXT]), min_count=0).as_py())


def _read_spool(path: Path) -> Batches:
    with pa.OSFile(str(path)) as file:
        yield from pa.ipc.open_stream(file)


def _resize_batches(batches: Iterable[pa.RecordBatch]) -> Batches:
    """Concatenate batches below MIN_BATCH_BYTES, and split those above MAX_BATCH_BYTES."""
    parts: list[pa.RecordBatch] = []
    size = 0
    for batch in filter(len, batches):
        if parts and batch.schema != parts[0].schema:
            yield pa.concat_batches(parts)
            parts, size = [], 0
        row_count = max(1, len(batch) * MAX_BATCH_BYTES // (batch.nbytes + 1))
        for start in range(0, len(batch), row_count):
            parts.append(batch.slice(start, row_count))
            size += parts[-1].nbytes
            if size >= MIN_BATCH_BYTES:
                yield pa.concat_batches(parts) if len(parts) > 1 else parts[0]
                parts, size = [], 0
    if parts:
        yield pa.concat_batches(parts)


def _read_ahead(batches: Batches) -> Batches:
    with closing(batches), ThreadPoolExecutor(1) as executor:
        future = executor.submit(next, batches, None)
        while (batch := future.result()) is not None:
            future = executor.submit(next, batches, None)
            yield batch
