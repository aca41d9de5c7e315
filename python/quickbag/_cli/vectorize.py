"""``quickbag fit``, ``hash`` and ``transform``, which need scikit-learn only for components."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import pyarrow as pa

from quickbag._cli import models
from quickbag._cli.frequencies import ColumnFrequencies
from quickbag._cli.readers.columns import LABEL, TEXT
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.session import Block, Session
from quickbag._cli.settings import ModelOptions
from quickbag._cli.writers.options import WriteOptions
from quickbag._config import config_context
from quickbag._io.documents import DocumentSource
from quickbag._model.counts import count_terms
from quickbag._model.fit import FitOptions, fit_transform
from quickbag._model.pruning import PruningOptions, select_terms
from quickbag._model.records import EstimatorRecord
from quickbag._model.restore import (
    MatrixModel,
    restore_matrix_model,
    restore_text_spec,
    restore_vectorizer,
    restore_weighter,
)
from quickbag._model.vectorizer import OutputOptions
from quickbag._model.vocabulary import Vocabulary
from quickbag._native import CsrArrays
from quickbag._text.pipeline import compile_pipeline

# A single pass holds every token. With pruning, that can be far more than the result.
MAX_PRUNED_SINGLE_PASS_BYTES = 256 << 20


class FitPass(NamedTuple):
    """What the first pass over the corpus has learned."""

    vocabulary: Vocabulary | None = None
    frequencies: ColumnFrequencies | None = None
    counts: list[CsrArrays] | None = None
    """The unweighted matrix, if it was kept so that no second pass is needed."""


def run_fit(
    options: ModelOptions, reading: ReadOptions, writing: WriteOptions, thread_count: int | None
) -> None:
    """Run ``fit``, or ``hash`` if ``options.n_features`` is set."""
    if not (writing.output or writing.model or writing.terms):
        raise click.UsageError("There is nothing to write. Give -o or --model.")
    writing.check_density(writing.components is not None)
    vectorizer = models.make_vectorizer_record(options)
    is_weighted = options.weighting in ("tfidf", "bm25")
    with config_context(n_threads=thread_count), ExitStack() as stack:
        session = Session(reading, writing, stack, options.stop_words_files)
        if options.n_features is None:
            learned = _learn_vocabulary(session, vectorizer, options, writing)
        else:
            learned = _count_hashes(session, vectorizer, writing) if is_weighted else FitPass()
        weighter = None
        if is_weighted and learned.frequencies:
            weighter = models.make_weighter_record(options, learned.frequencies)
        record = models.assemble_record(vectorizer, learned.vocabulary, weighter)
        model = restore_matrix_model(record)
        if learned.vocabulary is not None:
            session.write_terms(learned.vocabulary, learned.frequencies)
        if learned.counts is None:
            blocks = _transform_batches(session, model)
        else:
            weighters = (restore_weighter(weighter, model.column_count),) if weighter else ()
            model = model._replace(weighters=weighters)
            blocks = ((model.apply_weighters(part), None) for part in learned.counts)
        if writing.components is None:
            session.write_model(record)
            session.write_matrix(blocks)
        else:
            from quickbag._cli.components import fit_components

            record, rows = fit_components(record, blocks, writing.components, writing.seed)
            session.write_model(record)
            session.write_dense_matrix([(rows, session.get_kept_labels())])
    session.print_summary(writing.components or model.column_count)


def run_transform(
    model_path: Path, reading: ReadOptions, writing: WriteOptions, thread_count: int | None
) -> None:
    """Run ``transform``."""
    if not writing.output:
        raise click.UsageError("There is nothing to write. Give -o.")
    with config_context(n_threads=thread_count), ExitStack() as stack:
        model, svd, classes = models.load_model(model_path)
        writing.check_density(svd is not None)
        session = Session(reading, writing, stack, [model_path], classes)
        vocabulary = model.vectorizer.columns
        if isinstance(vocabulary, Vocabulary):
            frequencies = _count_columns(session, model) if session.has_term_table else None
            session.write_terms(vocabulary, frequencies)
        elif writing.terms:
            raise ValueError(f"{model_path} is a hashing model, which has no terms for --terms.")
        blocks = _transform_batches(session, model)
        if svd is None:
            session.write_matrix(blocks)
        else:
            from quickbag._cli.components import project_blocks

            session.write_dense_matrix(project_blocks(svd, blocks))
    session.print_summary(model.column_count if svd is None else len(svd.attributes["components_"]))


def _learn_vocabulary(
    session: Session, vectorizer: EstimatorRecord, options: ModelOptions, writing: WriteOptions
) -> FitPass:
    spec = restore_text_spec(vectorizer)
    pruning = PruningOptions(options.min_df, options.max_df, options.max_features)
    is_single_pass = writing.holds_matrix_in_memory and (
        not options.prunes_terms or session.corpus.is_smaller_than(MAX_PRUNED_SINGLE_PASS_BYTES)
    )
    batches = session.iter_batches(is_last_pass=is_single_pass or not writing.needs_matrix)
    # A fit takes one source, and an Arrow source must be complete. The core reads an iterator of
    # UTF-8 bytes without decoding it, and while the next batch is being parsed.
    source = DocumentSource(
        chain.from_iterable(batch[TEXT].view(pa.large_binary()).to_pylist() for batch in batches)
    )
    if not is_single_pass:
        counts = count_terms(compile_pipeline(spec), source)
        vocabulary = select_terms(counts, pruning).vocabulary
        return FitPass(vocabulary, ColumnFrequencies.from_term_counts(counts, vocabulary))
    output = OutputOptions(np.dtype(np.int64 if options.weighting == "counts" else np.float64))
    result, matrix = fit_transform(spec, FitOptions(pruning, output), source)
    frequencies = ColumnFrequencies.from_matrix(matrix, with_collection=session.has_term_table)
    return FitPass(result.vocabulary, frequencies, [matrix])


def _count_hashes(session: Session, vectorizer: EstimatorRecord, writing: WriteOptions) -> FitPass:
    model, is_single_pass = restore_vectorizer(vectorizer), writing.holds_matrix_in_memory
    frequencies, blocks = None, []
    for batch in session.iter_batches(is_last_pass=is_single_pass or not writing.output):
        counts = model.transform(DocumentSource(batch[TEXT]))
        frequencies = ColumnFrequencies.from_matrix(counts, with_collection=False).add(frequencies)
        if is_single_pass:
            blocks.append(counts)
    return FitPass(None, frequencies, blocks or None)


def _count_columns(session: Session, model: MatrixModel) -> ColumnFrequencies | None:
    counter, frequencies = model.vectorizer._replace(output=OutputOptions()), None
    for batch in session.iter_batches(is_last_pass=False):
        counts = counter.transform(DocumentSource(batch[TEXT]))
        frequencies = ColumnFrequencies.from_matrix(counts, with_collection=True).add(frequencies)
    return frequencies


def _transform_batches(session: Session, model: MatrixModel) -> Iterator[Block]:
    for batch in session.iter_batches(is_last_pass=True):
        arrays = model.apply_weighters(model.vectorizer.transform(DocumentSource(batch[TEXT])))
        yield arrays, batch[LABEL] if LABEL in batch.column_names else None
