"""quickbag.dask, on a cluster of two worker processes."""

import os
import signal

import dask
import dask.bag as db
import dask.dataframe as dd
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn
from distributed import Client, LocalCluster
from reference import PARAGRAPHS, assert_same_matrix, assert_same_model, get_sklearn_class

import quickbag
import quickbag.dask

PARTITIONS = [
    [],
    *(PARAGRAPHS[start : start + 100] for start in range(0, len(PARAGRAPHS), 100)),
    [],
]


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def make_bag(read=list):
    return db.from_delayed([dask.delayed(read)(partition) for partition in PARTITIONS])


def make_series():
    return dd.from_map(
        lambda partition: pd.Series(partition, dtype="str"), PARTITIONS, meta=pd.Series(dtype="str")
    )


@pytest.mark.parametrize("make_collection", [make_bag, make_series])
@pytest.mark.parametrize(
    ("class_name", "params"),
    [
        (
            "TfidfVectorizer",
            {"ngram_range": (1, 2), "min_df": 2, "max_df": 0.4, "max_features": 900},
        ),
        ("TfidfVectorizer", {"vocabulary": ["the", "class"]}),
        ("CountVectorizer", {"analyzer": quickbag.Analyzer(stem=True)}),
        ("HashingVectorizer", {"tokenizer": lambda doc: doc.split(), "token_pattern": None}),
    ],
)
def test_distributed_fit_and_transform_match_sklearn(make_collection, class_name, params):
    expected = get_sklearn_class(class_name)(**params).fit(PARAGRAPHS)
    vectorizer = quickbag.dask.fit(getattr(quickbag, class_name)(**params), make_collection())
    assert_same_model(vectorizer, expected)
    if isinstance(vectorizer, quickbag.CountVectorizer):
        with pytest.raises(ValueError, match="no term counts"):
            vectorizer.merge(vectorizer)
    X = quickbag.dask.transform(vectorizer, make_collection())
    vectorizer.set_params(binary=True)
    assert X.numblocks == (len(PARTITIONS), 1)
    assert_same_matrix(X.compute(), expected.transform(PARAGRAPHS))


def test_tasks_run_on_workers_with_one_thread():
    client_pid = os.getpid()

    def analyzer(doc):
        return [f"{os.getpid() == client_pid} {quickbag.get_config()['n_threads']}"]

    vectorizer = quickbag.dask.fit(quickbag.CountVectorizer(analyzer=analyzer), make_bag())
    assert vectorizer.vocabulary_ == {"False 1": 0}


def test_result_is_unchanged_after_worker_is_killed(tmp_path, client):
    trigger_document, kill_marker = PARTITIONS[len(PARTITIONS) // 2][0], tmp_path / "killed"

    def preprocessor(doc):
        if doc == trigger_document and not kill_marker.exists():
            kill_marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return doc.lower()

    expected = get_sklearn_class("TfidfVectorizer")(min_df=2).fit(PARAGRAPHS)
    vectorizer = quickbag.dask.fit(
        quickbag.TfidfVectorizer(min_df=2, preprocessor=preprocessor), make_bag()
    )
    assert_same_model(vectorizer, expected)
    kill_marker.unlink()
    assert_same_matrix(
        quickbag.dask.transform(vectorizer, make_bag()).compute(), expected.transform(PARAGRAPHS)
    )
    assert kill_marker.exists()
    client.wait_for_workers(2)


def test_invalid_arguments_raise():
    with pytest.raises(TypeError, match="bag or series"):
        quickbag.dask.fit(quickbag.CountVectorizer(), PARAGRAPHS)
    with pytest.raises(ValueError, match="not fitted"):
        quickbag.dask.transform(quickbag.CountVectorizer(), make_bag())
    with pytest.raises(ValueError, match="empty vocabulary"):
        quickbag.dask.fit(quickbag.CountVectorizer(), db.from_sequence(["", "a"]))


def test_blocks_obey_sparse_interface_of_the_client():
    with sklearn.config_context(sparse_interface="sparray"):
        X = quickbag.dask.transform(quickbag.HashingVectorizer(), make_bag())
    assert type(X.compute()) is type(X.blocks[1].compute()) is sp.csr_array


def test_fit_uses_override_on_the_instance():
    vectorizer = quickbag.CountVectorizer()
    vectorizer.build_tokenizer = lambda: lambda doc: doc.split(";")
    quickbag.dask.fit(vectorizer, db.from_sequence(["aa bb;cc"]))
    assert vectorizer.vocabulary_ == {"aa bb": 0, "cc": 1}
