"""``n_processes`` runs Python callables in joblib's workers, with the same result."""

import os
import sqlite3

import joblib
import pytest
from reference import VECTORIZERS, assert_matches_sklearn

import quickbag
from quickbag._text import processes
from quickbag._text.processes import TASKS_PER_PROCESS, map_in_processes

DOCS = [f"Word{i % 7} wörd{i % 5}, the END{'!' * (i % 3)}" if i % 9 else "" for i in range(100)]


@pytest.fixture(autouse=True)
def use_two_processes(monkeypatch):
    monkeypatch.setattr(processes, "ROUND_CHARACTERS", 6000)
    with quickbag.config_context(n_processes=2):
        yield


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize(
    "params",
    [
        {"tokenizer": lambda doc: doc.split(" "), "ngram_range": (1, 2), "stop_words": ["the"]},
        {"analyzer": lambda doc: iter(doc.split())},
        {"preprocessor": lambda doc: doc[::-1]},
    ],
)
def test_callables_match_sklearn(class_name, params):
    assert_matches_sklearn(class_name, DOCS, engine="mixed", **params)


@pytest.mark.parametrize("analyzer", [lambda doc: doc.encode(), lambda doc: doc])
def test_rows_that_are_not_lists_of_strings_match_sklearn(analyzer):
    assert_matches_sklearn("CountVectorizer", DOCS, analyzer=analyzer, engine="mixed")


def test_callable_runs_in_other_processes():
    vectorizer = quickbag.CountVectorizer(analyzer=lambda doc: [str(os.getpid())]).fit(DOCS[:40])
    assert str(os.getpid()) not in vectorizer.vocabulary_


def test_analyzer_keeps_its_filters():
    analyzer = quickbag.Analyzer(tokenizer=lambda doc: doc.split(), map_token={"the": "a"})
    assert analyzer.tokenize(DOCS) == [analyzer(doc) for doc in DOCS]


def test_documents_are_read_in_the_calling_thread():
    connection = sqlite3.connect(":memory:")
    docs = (connection.execute("select ?", [doc]).fetchone()[0] for doc in DOCS)
    assert quickbag.HashingVectorizer(analyzer=lambda doc: [doc]).transform(docs).nnz == len(DOCS)
    connection.close()


def test_errors_reach_the_caller():
    with pytest.raises(ZeroDivisionError):
        quickbag.CountVectorizer(analyzer=lambda doc: [str(1 / len(doc))]).fit(DOCS)
    with pytest.raises(ValueError, match="row 70 is missing"):
        vectorizer = quickbag.CountVectorizer(tokenizer=lambda doc: [doc], token_pattern=None)
        vectorizer.fit([*DOCS[:70], None, *DOCS])


def test_invalid_process_count_raises_value_error():
    with pytest.raises(ValueError, match="n_processes must be an integer from 1"):
        quickbag.set_config(n_processes=0)


def test_error_in_the_consumer_leaves_no_running_task(monkeypatch):
    calls = []
    run_tasks = joblib.Parallel.__call__

    def record_call(parallel, tasks):
        calls.append(parallel)
        return run_tasks(parallel, tasks)

    monkeypatch.setattr(joblib.Parallel, "__call__", record_call)
    monkeypatch.setattr(processes, "ROUND_CHARACTERS", 1 << 20)
    results = map_in_processes(lambda documents, _: documents, range(8 * TASKS_PER_PROCESS), 0, 2)
    assert next(results) == 0
    assert calls[0].n_completed_tasks == 2 * TASKS_PER_PROCESS
