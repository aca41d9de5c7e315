"""One run of a command that vectorizes: its corpus, its outputs, and its passes over the corpus."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import click
import pyarrow as pa

from quickbag._cli.frequencies import ColumnFrequencies
from quickbag._cli.messages import print_message
from quickbag._cli.readers.columns import LABEL
from quickbag._cli.readers.corpus import Corpus
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.writers import dense, lines, matrices
from quickbag._cli.writers.cells import TABLE_DELIMITERS
from quickbag._cli.writers.options import WriteOptions
from quickbag._cli.writers.outputs import Outputs
from quickbag._cli.writers.svmlight import ClassCollector, SvmlightWriter
from quickbag._config import get_thread_limit
from quickbag._model.records import ModelRecord, write_record
from quickbag._model.vocabulary import Vocabulary
from quickbag._native import CsrArrays

MAX_LISTED_CLASSES = 20

type Block = tuple[CsrArrays, pa.Array | None]
"""Rows of the matrix, with their labels if there are any."""


class Session:
    """Validates the inputs and outputs before any work. Closing `stack` commits the outputs.

    `other_inputs` must not be overwritten. `classes` are those of a saved model.
    """

    def __init__(
        self,
        reading: ReadOptions,
        writing: WriteOptions,
        stack: ExitStack,
        other_inputs: Sequence[Path],
        classes: tuple[str, ...] | None = None,
    ) -> None:
        self._start_time = time.perf_counter()
        self._writing = writing
        matrix_format = writing.matrix_format
        needs_classes = matrix_format == "svmlight" or bool(
            reading.label_column and writing.model and not writing.labels
        )
        has_label_column = bool(reading.label_column) and matrix_format == "parquet"
        needs_labels = needs_classes or has_label_column or bool(writing.labels)
        if reading.label_column and not needs_labels:
            raise click.UsageError(
                "--label-column needs .svm or .parquet output, --labels or --model."
            )
        if len(set(writing.classes)) < len(writing.classes):
            raise click.UsageError(f"--class repeats a name: {', '.join(writing.classes)}.")
        self._classes = writing.classes or classes
        self._collector = ClassCollector() if needs_classes and not self._classes else None
        self._is_first_pass = True
        self._keeps_labels = has_label_column and writing.components is not None
        self._kept_labels: list[pa.Array] = []
        self._entry_count: int | None = None

        self.corpus = Corpus(reading, stack, needs_labels=needs_labels)
        outputs = Outputs([*self.corpus.list_paths(), *other_inputs], stack, force=writing.force)
        self._matrix_path = None
        if writing.output:
            add = outputs.add_shard_directory if matrix_format == "shards" else outputs.add_file
            self._matrix_path = add(Path(writing.output))
        self._model_path = outputs.add_file(writing.model)
        self._terms_path = outputs.add_file(writing.terms)
        self._labels_path = outputs.add_file(writing.labels)

    @property
    def has_term_table(self) -> bool:
        """Whether --terms needs the frequencies."""
        terms = self._writing.terms
        return terms is not None and terms.suffix.lower() in TABLE_DELIMITERS

    def iter_batches(self, *, is_last_pass: bool) -> Iterator[pa.RecordBatch]:
        """Yield a pass over the corpus. The first also writes --labels and collects classes."""
        is_first_pass, self._is_first_pass = self._is_first_pass, False
        for batch in self.corpus.iter_batches_with_progress(is_last_pass=is_last_pass):
            if is_first_pass and self._collector:
                self._collector.add(batch[LABEL])
            if is_first_pass and self._keeps_labels:
                self._kept_labels.append(batch[LABEL])
            if is_first_pass and self._labels_path and self._writing.labels:
                suffix = self._writing.labels.suffix.lower()
                lines.append_labels(self._labels_path, suffix, batch[LABEL])
            yield batch

    def resolve_classes(self) -> tuple[str, ...] | None:
        """Return the classes of svmlight output, reading the corpus if no pass has collected them.

        The result is empty if the labels are numbers, and None if there are no labels.
        """
        if self._collector is None:
            return self._classes
        if self._is_first_pass:
            for _ in self.iter_batches(is_last_pass=not self._writing.output):
                pass
        if self._writing.matrix_format == "svmlight":
            self._collector.check_numbers()
        if self._classes is None:
            self._classes = tuple(self._collector.list_classes())
            if self._classes:
                numbered = enumerate(self._classes[:MAX_LISTED_CLASSES])
                listed = ", ".join(f"{index} {name!r}" for index, name in numbered)
                ellipsis = ", ..." if len(self._classes) > MAX_LISTED_CLASSES else ""
                print_message(f"the classes are {listed}{ellipsis}. --class sets another order.")
        self._collector = None
        return self._classes

    def write_model(self, record: ModelRecord) -> None:
        """Write --model, if it is given."""
        if self._model_path:
            write_record(replace(record, label_classes=self.resolve_classes()), self._model_path)

    def write_terms(self, vocabulary: Vocabulary, frequencies: ColumnFrequencies | None) -> None:
        """Write --terms, if it is given. `frequencies` is required if `has_term_table`."""
        if self._terms_path and self._writing.terms:
            mapping = vocabulary.irregular_mapping
            terms = (
                vocabulary.terms.to_list()
                if mapping is None
                else list(map(str, sorted(mapping, key=mapping.__getitem__)))
            )
            table = frequencies.make_table() if frequencies and self.has_term_table else {}
            lines.write_terms(self._terms_path, self._writing.terms.suffix.lower(), terms, table)

    def write_matrix(self, blocks: Iterable[Block]) -> None:
        """Write --output, if it is given. A block is written while the next is computed.

        `blocks` must be lazy if it reads the corpus, because svmlight may need a pass before it.
        """
        if self._matrix_path is None:
            if self._is_first_pass and self._labels_path:
                for _ in self.iter_batches(is_last_pass=True):
                    pass
            return
        writer = self._open_matrix_writer(self._matrix_path)
        self._entry_count = 0
        pending: Future[None] | None = None
        with ThreadPoolExecutor(1) as executor:
            for arrays, labels in blocks:
                self._entry_count += len(arrays.data)
                if pending:
                    pending.result()
                pending = executor.submit(writer.write, arrays, labels)
            if pending:
                pending.result()
        writer.finish()

    def get_kept_labels(self) -> pa.Array | None:
        """Return the labels that the first pass of ``fit --components`` kept for Parquet output."""
        return pa.concat_arrays(self._kept_labels) if self._keeps_labels else None

    def write_dense_matrix(self, blocks: Iterable[dense.DenseBlock]) -> None:
        """Write --output, if it is given."""
        if self._matrix_path:
            is_npy = self._writing.matrix_format == "npy"
            (dense.write_npy if is_npy else dense.write_parquet)(self._matrix_path, blocks)

    def _open_matrix_writer(self, path: Path) -> matrices.MatrixWriter:
        matrix_format = self._writing.matrix_format
        assert matrix_format is not None
        if matrix_format != "svmlight":
            return matrices.WRITERS[matrix_format](path)
        thread_count = get_thread_limit() or os.process_cpu_count() or 1
        return SvmlightWriter(path, self.resolve_classes() or (), thread_count)

    def print_summary(self, column_count: int) -> None:
        """Print the size of the result, without figures that were not computed."""
        seconds, corpus = time.perf_counter() - self._start_time, self.corpus
        parts = [
            f"{corpus.document_count:,} documents" if corpus.document_count else None,
            f"{column_count:,} columns",
            None if self._entry_count is None else f"{self._entry_count:,} entries",
            f"{seconds:.2f} s",
            f"{corpus.byte_count / 1e6 / seconds:,.1f} MB/s" if corpus.document_count else None,
        ]
        click.echo(", ".join(filter(None, parts)))
