"""While one thread changes an estimator, others see the old model or the new one."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import scipy.sparse as sp

import quickbag
from quickbag import CountVectorizer, SequenceVectorizer, TfidfVectorizer


@pytest.fixture(autouse=True)
def switch_threads_often():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@contextmanager
def repeat_concurrently(function):
    """Call `function` in a loop on two threads. An exception from it fails the test."""
    is_done = threading.Event()

    def repeat():
        function()
        while not is_done.is_set():
            function()

    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(repeat) for _ in range(2)]
        try:
            yield
        finally:
            is_done.set()
    for future in futures:
        future.result()


def test_concurrent_batches_and_readers_lose_no_count():
    vectorizer = TfidfVectorizer().partial_fit(["shared"])
    batches = [[f"shared only{index} " + "filler " * 700] for index in range(120)]
    with (
        repeat_concurrently(lambda: vectorizer.transform(["shared"])),
        ThreadPoolExecutor(3) as pool,
    ):
        list(pool.map(vectorizer.partial_fit, batches))
    expected = TfidfVectorizer().fit(["shared", *(batch[0] for batch in batches)])
    assert vectorizer.vocabulary_ == expected.vocabulary_
    assert vectorizer.idf_.tolist() == expected.idf_.tolist()


def test_concurrent_first_batches_are_all_counted():
    with ThreadPoolExecutor(4) as pool:
        for _ in range(30):
            vectorizer = CountVectorizer()
            list(pool.map(vectorizer.partial_fit, [["aa"], ["bb"], ["cc"], ["dd"]]))
            assert list(vectorizer.vocabulary_) == ["aa", "bb", "cc", "dd"]


@pytest.mark.parametrize("class_name", ["TfidfTransformer", "TermWeighter", "BM25Transformer"])
def test_concurrent_weight_batches_are_all_counted(class_name):
    X, transformer = sp.csr_array(np.tri(60)), getattr(quickbag, class_name)()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(transformer.partial_fit, [X[[row]] for row in range(60)]))
    assert transformer.idf_.tolist() == getattr(quickbag, class_name)().fit(X).idf_.tolist()


@pytest.mark.parametrize("estimator_class", [TfidfVectorizer, SequenceVectorizer])
def test_transform_during_refit_uses_one_model(estimator_class):
    def transform_query(estimator):
        return sp.csr_array(estimator.transform(["mm zz"])).toarray().tolist()

    corpora = [["mm zz", "mm", "zzz"], ["aa mm zz", "zz"], ["aa bb cc mm zz"]]
    expected = [transform_query(estimator_class().fit(corpus)) for corpus in corpora]
    estimator = estimator_class().fit(corpora[0])

    def check_query():
        assert transform_query(estimator) in expected

    with repeat_concurrently(check_query):
        for index in range(200):
            estimator.fit(corpora[index % 3])


def test_vocabulary_edit_is_visible_despite_concurrent_readers():
    vectorizer = CountVectorizer().fit([f"term{index}" for index in range(2000)])
    with repeat_concurrently(lambda: vectorizer.transform(["term1"])):
        for column in range(2000, 2100):
            vectorizer.vocabulary_[f"added{column}"] = column
            assert vectorizer.transform([f"added{column}"]).indices.tolist() == [column]
