"""Reads the inputs of ``quickbag match``, and lays out its table."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from quickbag._cli.matching.similarity import Matcher, Pairs
from quickbag._cli.readers.columns import ROW, TEXT
from quickbag._cli.readers.corpus import Corpus
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.settings import MatchOptions, ModelOptions
from quickbag._cli.writers.options import TableOptions
from quickbag._cli.writers.outputs import Outputs
from quickbag._cli.writers.tables import TableOutput, concatenate_rows, make_table_batch
from quickbag._config import config_context

OUTPUT_BATCH_BYTES = 4 << 20


class InputTable(NamedTuple):
    texts: pa.Array
    rows: pa.RecordBatch


def run_match(
    options: MatchOptions,
    model_options: ModelOptions,
    readings: list[ReadOptions],
    writing: TableOptions,
    thread_count: int | None,
) -> None:
    """Run ``match`` on the one or two inputs of `readings`."""
    start_time = time.perf_counter()
    with config_context(n_threads=thread_count), ExitStack() as stack:
        corpora = [
            Corpus(reading, stack, needs_labels=False, empty_effect="They match no row.")
            for reading in readings
        ]
        paths = [path for corpus in corpora for path in corpus.list_paths()]
        output = TableOutput(writing, Outputs(paths, stack, force=writing.force))
        tables = list(map(_read_table, corpora))
        matcher = Matcher([table.texts for table in tables], options, model_options)
        left, right = tables[0].rows, tables[-1].rows
        if options.groups:
            groups = matcher.find_groups()
            sizes = np.bincount(groups)
            added = {"group": pa.array(groups + 1), "group_size": pa.array(sizes[groups])}
            rows = output.append_columns(left, added)
            output.write_batches(rows[part] for part in _iter_slices(len(rows), rows))
            result = (
                f"{(sizes > 1).sum():,} groups of duplicates with {sizes[sizes > 1].sum():,} rows"
            )
        else:
            pairs = matcher.find_pairs()
            output.write_batches(_iter_pair_batches(left, right, pairs))
            result = f"{len(pairs.scores):,} pairs"
    row_count = sum(len(table.texts) for table in tables)
    output.print_summary(f"{row_count:,} rows, {result}, {time.perf_counter() - start_time:.2f} s")


def _read_table(corpus: Corpus) -> InputTable:
    batches = list(corpus.iter_batches_with_progress())
    texts = pa.concat_arrays([batch[TEXT] for batch in batches])
    rows = concatenate_rows([pa.RecordBatch.from_struct_array(batch[ROW]) for batch in batches])
    return InputTable(texts, rows)


def _iter_slices(row_count: int, *tables: pa.RecordBatch) -> Iterator[slice]:
    """Split `row_count` output rows, each with a row of all `tables`, into one or more batches."""
    step = OUTPUT_BATCH_BYTES // sum(table.nbytes // len(table) + 1 for table in tables) + 1
    return (slice(start, start + step) for start in range(0, row_count or 1, step))


def _iter_pair_batches(
    left: pa.RecordBatch, right: pa.RecordBatch, pairs: Pairs
) -> Iterator[pa.RecordBatch]:
    for part in _iter_slices(len(pairs.scores), left, right):
        columns = []
        for side, rows, indices in (("left", left, pairs.left), ("right", right, pairs.right)):
            selected = rows.take(indices[part])
            columns.append((f"{side}_row", pa.array(indices[part] + 1, pa.int64())))
            columns += [(f"{side}_{name}", selected[name]) for name in rows.column_names]
        yield make_table_batch([*columns, ("score", pa.array(pairs.scores[part]))])
