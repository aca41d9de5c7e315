"""Worker threads: their count, their lifetime, and results that do not depend on them."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest
from reference import (
    PARAGRAPHS,
    TOPICS,
    VECTORIZERS,
    assert_matches_sklearn,
    assert_raises_like_sklearn,
    assert_same_matrix,
    linux_only,
)
from workloads import TEXT_PARAMETER_SETS

import quickbag
from quickbag import _native

# In /proc/PID/stat, the index of the flags among the fields after the command name.
STAT_FLAGS_INDEX = 6
PF_EXITING = 0x4
DOCS = [*PARAGRAPHS, *TOPICS, "ΟΔΟΣ déjà vu 中文 😀 " * 50]


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("params", TEXT_PARAMETER_SETS)
def test_output_is_independent_of_simd_level_and_thread_count(class_name, params):
    def fit_transform_with(level, n_threads):
        _native.set_simd_level(level)
        with quickbag.config_context(n_threads=n_threads):
            return getattr(quickbag, class_name)(**params).fit_transform(DOCS)

    levels = _native.list_simd_levels()
    try:
        expected = fit_transform_with("scalar", 1)
        for level in levels:
            assert_same_matrix(fit_transform_with(level, 2), expected)
        for n_threads in (1, 3, 16):
            assert_same_matrix(fit_transform_with(levels[0], n_threads), expected)
    finally:
        _native.set_simd_level(levels[0])


@pytest.mark.parametrize("class_name", VECTORIZERS[1:])
@pytest.mark.parametrize("params", TEXT_PARAMETER_SETS)
def test_split_documents_match_sklearn(class_name, params):
    stop_word_run = " the" * 40_000 + " last  \n 中 \n words"
    docs = ["first", " ".join(TOPICS), "short one", "one two" + stop_word_run, "ΟΔΟΣ é " * 50_000]
    with quickbag.config_context(n_threads=3):
        assert_matches_sklearn(class_name, docs, **params)


def make_docs_with_known_frequencies():
    """Return documents whose terms have document frequencies of 1, 2, 3 and 300."""
    return [f"only{n} pair{n % 15_000} three{n % 10_000} many{n % 100}" for n in range(30_000)]


@pytest.mark.parametrize("min_df", [2, 3, 300])
def test_min_df_sums_document_frequencies_across_threads(min_df):
    with quickbag.config_context(n_threads=3):
        assert_matches_sklearn("TfidfVectorizer", make_docs_with_known_frequencies(), min_df=min_df)


def test_min_df_above_all_document_frequencies_raises_like_sklearn():
    docs = make_docs_with_known_frequencies()
    with quickbag.config_context(n_threads=3):
        assert_raises_like_sklearn(ValueError, "TfidfVectorizer", docs, min_df=301)


def test_fit_on_long_generator_matches_fit_on_list():
    params = {"ngram_range": (1, 2), "min_df": 300, "max_features": 2000}
    streamed = quickbag.TfidfVectorizer(**params).fit(doc for _ in range(150) for doc in PARAGRAPHS)
    in_memory = quickbag.TfidfVectorizer(**params).fit(PARAGRAPHS * 150)
    assert streamed.vocabulary_ == in_memory.vocabulary_
    assert list(streamed.idf_) == list(in_memory.idf_)


@linux_only
@pytest.mark.parametrize(
    ("n_threads", "repeat_count", "worker_count"), [(1, 30, 0), (4, 30, 3), (4, 0, 0)]
)
def test_worker_thread_count_follows_limit_and_input_size(n_threads, repeat_count, worker_count):
    def generate_documents():
        yield from [*PARAGRAPHS * repeat_count, "small"]
        observed_thread_ids.update(os.listdir("/proc/self/task"))

    initial_thread_ids, observed_thread_ids = set(os.listdir("/proc/self/task")), set()
    with quickbag.config_context(n_threads=n_threads):
        quickbag.HashingVectorizer().transform(generate_documents())
    assert observed_thread_ids
    assert len(observed_thread_ids - initial_thread_ids) == worker_count


def get_running_thread_ids():
    """Return the ids of this process's threads, except those that the kernel is tearing down.

    A joined thread can stay in /proc briefly, but it has the flag PF_EXITING by then.
    """
    thread_ids = set()
    for thread_id in os.listdir("/proc/self/task"):
        with suppress(FileNotFoundError, ProcessLookupError):
            fields = (
                Path(f"/proc/self/task/{thread_id}/stat").read_text().rpartition(")")[2].split()
            )
            if not int(fields[STAT_FLAGS_INDEX]) & PF_EXITING:
                thread_ids.add(thread_id)
    return thread_ids


def starts_worker_threads(call):
    """Return whether a worker thread is observed during any of 20 runs of `call`."""
    with ThreadPoolExecutor(1) as pool:
        initial_thread_ids = pool.submit(get_running_thread_ids).result()
        for _ in range(20):
            future, observed_thread_ids = pool.submit(call), set()
            while not future.done():
                observed_thread_ids |= get_running_thread_ids()
            future.result()
            if observed_thread_ids - initial_thread_ids:
                return True
    return False


@linux_only
@pytest.mark.parametrize("method", ["fit", "fit_transform"])
@pytest.mark.parametrize("failing_function", [None, "warn_of_mistokenized_text", "select_terms"])
def test_worker_threads_exit_when_fit_returns_or_raises(method, failing_function, monkeypatch):
    if failing_function:
        monkeypatch.setattr(f"quickbag._model.fit.{failing_function}", lambda *_, **__: 1 / 0)

    def fit():
        vectorizer = quickbag.TfidfVectorizer(ngram_range=(1, 2))
        failure = pytest.raises(ZeroDivisionError) if failing_function else nullcontext()
        with quickbag.config_context(n_threads=4), failure as exception_info:
            getattr(vectorizer, method)(PARAGRAPHS * 3)
        # Read while exception_info keeps the traceback, and so the frames of the call, alive.
        return get_running_thread_ids(), exception_info

    assert starts_worker_threads(fit)
    initial_thread_ids = get_running_thread_ids()
    for _ in range(20):
        thread_ids, exception_info = fit()
        assert thread_ids <= initial_thread_ids, exception_info
