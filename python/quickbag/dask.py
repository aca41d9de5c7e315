"""Fit and transform on a Dask cluster, for corpora that outgrow one machine.

Each task uses one thread, since Dask already runs a task on each core.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched
from typing import Any

import cloudpickle
import dask.array
import numpy as np
import sklearn
from dask.delayed import Delayed, delayed

from quickbag._config import config_context
from quickbag._count import CountVectorizer
from quickbag._hashing import HashingVectorizer
from quickbag._io.containers import Column
from quickbag._io.documents import open_documents
from quickbag._io.sparse import CsrMatrix
from quickbag._model.counts import CountAccumulator, count_candidate_terms
from quickbag._model.fit import FitOptions, FitResult, fit_counts
from quickbag._text.pipeline import compile_pipeline
from quickbag._text.spec import TextSpec

__all__ = ["fit", "transform"]

type Vectorizer = CountVectorizer | HashingVectorizer
type DaskCollection = Any

MERGE_FAN_IN = 8


def fit[V: Vectorizer](vec: V, docs: DaskCollection) -> V:
    """Fit a vectorizer on a Dask bag or series, and return it.

    The model equals one from ``vec.fit`` on all the documents. Workers count their partitions and
    add up the counts as a tree, so only the finished model reaches the client.
    """
    partitions = _get_partitions(vec, docs)
    if isinstance(vec, HashingVectorizer):
        vec.fit([])
        return vec
    vec._reject_fit_overrides("quickbag.dask.fit")
    vec._validate_parameters()
    transaction = vec._begin_fit()
    spec, options = (
        _broadcast(vec._read_fit_spec(transaction)),
        _broadcast(transaction.staged._read_fit_options()),
    )
    counts = [
        delayed(_count_partition)(spec, options, *numbered) for numbered in enumerate(partitions)
    ]
    while len(counts) > 1:
        counts = [
            delayed(_merge_counts)(*group) for group in batched(counts, MERGE_FAN_IN, strict=False)
        ]
    vec._commit_fit(transaction, delayed(_fit_model)(*counts, options).compute())
    return vec


def transform(vec: Vectorizer, docs: DaskCollection) -> dask.array.Array:
    """Return a lazy Dask array with a CSR block for each partition of a Dask bag or series.

    The numbers of rows are not known until it is computed, or ``compute_chunk_sizes`` is called.
    """
    partitions, empty = _get_partitions(vec, docs), vec.transform([])
    model, shape = _broadcast(vec), (np.nan, empty.shape[1])
    interface = sklearn.get_config()["sparse_interface"]
    blocks = (
        delayed(_transform_partition)(model, interface, *numbered)
        for numbered in enumerate(partitions)
    )
    arrays = [dask.array.from_delayed(block, shape, meta=empty) for block in blocks]
    matrix: dask.array.Array = dask.array.concatenate(arrays)
    return matrix


def _get_partitions(vec: object, docs: DaskCollection) -> list[Delayed]:
    if not isinstance(vec, CountVectorizer | HashingVectorizer):
        raise TypeError(
            f"vec must be one of quickbag's three vectorizers; got {type(vec).__name__}."
        )
    if not hasattr(docs, "npartitions") or isinstance(docs, dask.array.Array):
        raise TypeError(f"docs must be a Dask bag or series; got {type(docs).__name__}.")
    return list(docs.to_delayed())


def _broadcast(value: object) -> Delayed:
    """Return one task for the current `value`. A worker fetches it once for all partitions."""
    task: Delayed = delayed(cloudpickle.loads)(cloudpickle.dumps(value))
    return task


@contextmanager
def _add_partition_to_errors(index: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        error.add_note(f"This is in partition {index}, and rows count from its start.")
        raise


_run_single_threaded = config_context(n_threads=1, progress=False)


@_run_single_threaded
def _count_partition(
    spec: TextSpec, options: FitOptions, index: int, partition: Column
) -> CountAccumulator:
    with _add_partition_to_errors(index):
        source = open_documents(partition)
        counts = count_candidate_terms(compile_pipeline(spec), source, options.fixed_vocabulary)
    return CountAccumulator().add(counts)


@_run_single_threaded
def _merge_counts(*accumulators: CountAccumulator) -> CountAccumulator:
    merged = CountAccumulator.from_counts(accumulator.get_total() for accumulator in accumulators)
    return CountAccumulator().add(merged.get_total())


@_run_single_threaded
def _fit_model(accumulator: CountAccumulator, options: FitOptions) -> FitResult:
    return fit_counts(accumulator.get_total(), options)


@_run_single_threaded
def _transform_partition(
    vec: Vectorizer, interface: str, index: int, partition: Column
) -> CsrMatrix:
    with _add_partition_to_errors(index), sklearn.config_context(sparse_interface=interface):
        return vec.transform(partition)
