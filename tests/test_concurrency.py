"""Estimators and inputs that several Python threads share."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from reference import (
    PARAGRAPHS,
    assert_same_matrix,
)
from workloads import PARAMETER_SETS, scale_size

import quickbag
from quickbag import CountVectorizer, TfidfVectorizer


@pytest.mark.parametrize("params", PARAMETER_SETS)
def test_concurrent_transform_matches_serial_result(params):
    expected = TfidfVectorizer(**params).fit_transform(PARAGRAPHS)
    shared, barrier = TfidfVectorizer(**params).partial_fit(PARAGRAPHS), threading.Barrier(8)

    def transform_concurrently(thread_index):
        barrier.wait()
        for row_count in [1, len(PARAGRAPHS), 40] * max(scale_size(100), 1):
            rows = slice(thread_index, thread_index + row_count)
            assert_same_matrix(shared.transform(PARAGRAPHS[rows]), expected[rows])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(transform_concurrently, range(8)))


def test_concurrent_transform_finalizes_partial_fit():
    docs = PARAGRAPHS[:60]
    expected, barrier = TfidfVectorizer().fit_transform(docs), threading.Barrier(8)

    def transform_concurrently(shared):
        barrier.wait(60)
        return shared.transform(docs[:1])

    with ThreadPoolExecutor(8) as pool:
        for _ in range(50 + scale_size(1000)):
            for X in pool.map(transform_concurrently, [TfidfVectorizer().partial_fit(docs)] * 8):
                assert_same_matrix(X, expected[:1])


def test_concurrent_document_list_mutation_gives_complete_rows():
    def make_document(token):
        return " ".join([token] * 1000)

    docs, stop_event = [make_document("aa") for _ in range(3000)], threading.Event()

    def mutate_concurrently():
        while not stop_event.is_set():
            docs[:] = [make_document("bb") for _ in range(2000)]
            docs.extend(make_document("aa") for _ in range(1000))

    with ThreadPoolExecutor(1) as pool:
        mutator = pool.submit(mutate_concurrently)
        try:
            for _ in range(3 + scale_size(200)):
                X = CountVectorizer(vocabulary=["aa", "bb"]).transform(docs)
                assert 2000 <= X.shape[0] <= 3000
                assert X.data.tolist() == [1000] * X.shape[0]
        finally:
            stop_event.set()
        mutator.result()


def test_concurrent_token_list_mutation_gives_complete_rows():
    def make_row(token):
        return " ".join([token] * 100).split()

    rows, stop_event = [make_row("aa") for _ in range(10_000)], threading.Event()

    def mutate_concurrently():
        while not stop_event.is_set():
            for row in rows:
                row[:] = make_row("bb")
            rows[5000:] = [make_row("aa") for _ in range(5000)]

    with ThreadPoolExecutor(1) as pool:
        mutator = pool.submit(mutate_concurrently)
        try:
            for _ in range(3 + scale_size(200)):
                X = quickbag.FeatureHasher(input_type="string", alternate_sign=False).transform(
                    rows
                )
                assert X.data.tolist() == [100] * 10_000
        finally:
            stop_event.set()
        mutator.result()
