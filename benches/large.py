"""Cases for streamed corpora and Dask clusters."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import quickbag
from benches.case import Case, Implementation
from quickbag._cli.timing import Call

type Job = Callable[[Any], object]
"""Processes a collection of documents."""

IN_MEMORY = "the same from a list"
# How many times the corpus is repeated: for IMDB, 2 GB.
REPEAT_COUNT = 61


def _generate_documents(docs: list[str]) -> Iterator[str]:
    """Yield a newly allocated string for each document, as a file reader does."""
    return (doc + "\n" for _ in range(REPEAT_COUNT) for doc in docs)


def make_streaming_cases() -> list[Case]:
    def make_case(name: str, run_on_stream: Job, run_on_list: Job) -> Case:
        def prepare_list(docs: list[str]) -> Call:
            return lambda: deque((run_on_list(docs) for _ in range(REPEAT_COUNT)), 0)

        return Case(
            f"{name}, {REPEAT_COUNT} times the corpus",
            0.7,
            lambda docs: lambda: run_on_stream(_generate_documents(docs)),
            prepare_list,
            IN_MEMORY,
            memory_limit=lambda *_: 300e6,
            overhead=lambda docs: lambda: deque(_generate_documents(docs), 0),
        )

    def fit(docs: Any) -> Any:
        return quickbag.TfidfVectorizer().fit(docs)

    hasher = quickbag.HashingVectorizer()
    return [
        make_case("fit on a generator", fit, fit),
        make_case(
            "transform_batches",
            lambda docs: deque(hasher.transform_batches(docs), 0),
            hasher.transform,
        ),
    ]


def make_dask_cases() -> list[Case]:
    def count_with_quickbag(bag: Any) -> Any:
        from quickbag import dask

        return dask.transform(dask.fit(quickbag.CountVectorizer(), bag), bag).compute()

    def count_with_dask_ml(bag: Any) -> Any:
        from dask_ml.feature_extraction.text import CountVectorizer

        return CountVectorizer().fit_transform(bag).compute()

    def hash_with_quickbag(bag: Any) -> Any:
        from quickbag import dask

        return dask.transform(quickbag.HashingVectorizer(), bag).compute()

    def hash_with_dask_ml(bag: Any) -> Any:
        from dask_ml.feature_extraction.text import HashingVectorizer

        return HashingVectorizer().transform(bag).compute()

    def make_implementation(job: Job) -> Implementation:
        return lambda docs: partial(job, _get_client().persist(_make_bag(docs)))

    return [
        Case(
            "count on two workers",
            2,
            make_implementation(count_with_quickbag),
            make_implementation(count_with_dask_ml),
            "dask-ml",
            runs_in_process=False,
        ),
        Case(
            "hash on two workers",
            2,
            make_implementation(hash_with_quickbag),
            make_implementation(hash_with_dask_ml),
            "dask-ml",
            runs_in_process=False,
        ),
    ]


def _make_bag(docs: list[str]) -> Any:
    from dask.bag.core import from_sequence

    return from_sequence(docs, npartitions=8)


@cache
def _get_client() -> Any:
    from distributed import Client

    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
