"""``quickbag train`` and ``quickbag predict``."""

import gzip
import io
import json
import random
import re
import threading
from pathlib import Path
from urllib.request import ProxyHandler, build_opener
from wsgiref.simple_server import make_server

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from cli_support import run_successfully, run_with_error, run_with_warnings, write_files
from reference import get_corpus_path, load_corpus
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score, precision_score, recall_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import quickbag
from quickbag._cli.training.examples import Examples, select_held_out

TRAIN = "train a.csv --column text --label-column label"
KEYWORDS = {"007": "secret", "猫": "whiskers", "$x^": "algebra"}
generator = random.Random(0)
LABELS = generator.choices(list(KEYWORDS), [6, 3, 1], k=200)
TEXTS = [f"{KEYWORDS[label] * (index % 5 > 0)} item{index}" for index, label in enumerate(LABELS)]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_examples(TEXTS, LABELS)


def write_examples(texts, labels):
    pd.DataFrame({"text": texts, "label": labels}).to_csv("a.csv", index=False)


def get_report(options=""):
    return json.loads(run_successfully(f"{TRAIN} --json {options}"))


def predict_frame():
    output = run_successfully("predict a.csv --column text --model m.qb --output-format jsonl")
    return pd.read_json(io.StringIO(output), lines=True, dtype=False, precise_float=True)


def test_report_agrees_with_sklearn_metrics():
    report = get_report()
    classes = report["classes"]
    labels = [each["label"] for each in classes]
    assert labels == list(KEYWORDS)
    pairs = [
        (c["label"], name)
        for c in classes
        for name, n in c["predictions"].items()
        for _ in range(n)
    ]
    actual, predicted = np.array(pairs).T
    assert report["held_out_rows"] == len(pairs) == pytest.approx(40, abs=1)
    assert 0.8 < report["accuracy"] == np.mean(actual == predicted) < 1
    assert report["majority_accuracy"] == np.mean(actual == "007")
    assert report["macro_f1"] == pytest.approx(f1_score(actual, predicted, average="macro"))
    for key, metric in (("precision", precision_score), ("recall", recall_score)):
        assert [c[key] for c in classes] == metric(
            actual, predicted, labels=labels, average=None
        ).tolist()
    assert [next(iter(each["terms"])) for each in classes] == list(KEYWORDS.values())
    assert f"accuracy {report['accuracy']:.3f}" in run_successfully(TRAIN)


@pytest.mark.parametrize("labels", [LABELS, [label == "007" for label in LABELS]], ids=["3", "2"])
def test_model_is_refitted_on_all_rows_and_independent_of_threads(labels):
    write_examples(TEXTS, labels)
    run_successfully(f"{TRAIN} --model m.qb --threads 2")
    run_successfully(f"{TRAIN} --model other.qb --threads 1")
    assert Path("m.qb").read_bytes() == Path("other.qb").read_bytes()
    model, frame = quickbag.load("m.qb"), predict_frame()
    assert {f"words__item{i}" for i in range(200)} <= set(model[0].get_feature_names_out())
    assert frame["predicted_label"].tolist() == model.predict(TEXTS).tolist()
    expected_scores = model.predict_proba(TEXTS).max(axis=1)
    np.testing.assert_allclose(frame["predicted_score"], expected_scores, rtol=0, atol=1e-9)
    assert re.search(r"(?s)FeatureUnion.*terms.*SGD.*\d classes: '", run_successfully("info m.qb"))
    assert "quickbag predict" in run_with_error(
        "transform a.csv --column text --model m.qb -o x.npz"
    )


@pytest.mark.parametrize(
    "options",
    [
        "--stem --stop-words",
        "--unit char --ngrams 2 3",
        "--max-features 5 --min-df 2",
        r"--token-pattern \w+",
    ],
)
def test_analysis_options(options):
    assert get_report(options)["accuracy"] > 0.7


@pytest.mark.parametrize("seed", range(20))
def test_split_keeps_duplicates_together_and_trains_every_class(seed):
    generator = np.random.default_rng(seed)
    keys, targets = generator.integers(25, size=80), generator.geometric(0.5, 80).clip(1, 5) - 1
    texts = [generator.choice([f"a b{key}", f" A,  B{key}!"]) for key in keys]
    examples = Examples(pa.chunked_array([texts[:30], texts[30:]]), targets, list("abcde"))
    is_held_out = select_held_out(examples, 0.4, seed)
    assert not set(keys[is_held_out]) & set(keys[~is_held_out])
    assert set(targets[~is_held_out]) == set(targets)


@pytest.mark.parametrize("seed", range(20))
def test_frequent_document_is_not_held_out(seed):
    texts = pa.chunked_array([TEXTS + [""] * 50 + ["ok"] * 50])
    is_held_out = select_held_out(Examples(texts, np.arange(300) % 2, ["a", "b"]), 0.2, seed)
    assert (is_held_out[:200].sum(), is_held_out[200:].sum()) == (40, 0)


def test_label_column_is_not_a_text_column():
    assert "would contain its label" in run_with_error(f"{TRAIN} --column label")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["", " ", *LABELS[2:]], "without a label: 2 of 200, first document 1"),
        (["rare", *LABELS[1:]], "trained but not tested: 'rare'"),
        (["A", "a", "1", "1.0"] * 50, "spelling are separate classes: '1', '1.0', 'A', 'a'"),
        (["\xe9", "e\u0301."] * 100, "spelling are separate classes"),
        (["a", "NULL"] * 100, "these are classes: 'NULL'"),
    ],
)
def test_doubtful_labels_are_reported(labels, message):
    write_examples(TEXTS, labels)
    assert message in run_with_warnings(TRAIN)


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (TEXTS, "a", "needs two classes"),
        (TEXTS, "", "labels are empty"),
        (TEXTS, range(200), "not IDs"),
        ("same", LABELS, "two distinct documents"),
    ],
)
def test_unusable_examples_leave_no_model(texts, labels, message):
    write_examples(texts, labels)
    assert message in run_with_error(f"{TRAIN} --model m.qb")
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


def test_names_whose_words_are_all_unique():
    labels = ["son", "ova"] * 600
    write_examples([f"n{index}{label}" for index, label in enumerate(labels)], labels)
    assert get_report()["accuracy"] == 1


def test_class_directories_need_no_label_column():
    write_files({f"d/{name}/{i}.txt": f"{name} {i}" for name in ("red", "blue") for i in range(3)})
    assert json.loads(run_successfully("train d --json"))["accuracy"] == 1
    assert "--label-column" in run_with_error("train a.csv --column text")


def test_plot():
    run_successfully(f"{TRAIN} --plot a.svg")
    assert all(
        text in Path("a.svg").read_text("utf-8") for text in ("whiskers", "true label", "$x^")
    )
    assert "an image" in run_with_error(f"{TRAIN} --plot a.txt")


def save_pipeline(estimator, targets):
    model = make_pipeline(quickbag.TfidfVectorizer(), estimator).fit(TEXTS, targets)
    quickbag.save(model, "m.qb")
    return model


@pytest.mark.parametrize("class_count", [2, 3])
def test_score_without_probabilities_is_the_margin(class_count):
    model, frame = save_pipeline(LinearSVC(), np.arange(200) % class_count), predict_frame()
    margins = model.decision_function(TEXTS)
    assert frame["predicted_label"].tolist() == model.predict(TEXTS).tolist()
    assert np.allclose(
        frame["predicted_score"], abs(margins) if class_count == 2 else margins.max(1)
    )


def test_regressor_and_multilabel_classifier():
    model = save_pipeline(Ridge(), np.arange(200))
    assert np.allclose(predict_frame()["predicted_value"], model.predict(TEXTS))
    targets = np.array([[label == "007", label != "猫"] for label in LABELS], int)
    model = save_pipeline(OneVsRestClassifier(LogisticRegression()), targets)
    expected = [np.flatnonzero(row).tolist() for row in model.predict(TEXTS)]
    assert predict_frame()["predicted_label"].tolist() == expected


def test_predict_needs_a_classifier():
    run_successfully("fit a.csv --column text --model m.qb")
    assert "quickbag train" in run_with_error("predict a.csv --column text --model m.qb")


def test_search_index_is_described_but_does_not_predict():
    quickbag.SearchIndex(quickbag.Analyzer(stem=True)).add(TEXTS).save("m.qb")
    assert re.search(r"200 documents.*bm25.*\nAnalyzer\(stem=True", run_successfully("info m.qb"))
    assert "not a classifier" in run_with_error("predict a.csv --column text --model m.qb")


def test_accuracy_on_sms():
    line = "train --column 2 --label-column 1 --json"
    assert json.loads(run_successfully(line, get_corpus_path("sms.tsv")))["accuracy"] >= 0.98


def test_accuracy_on_imdb_and_recall_of_a_rare_class():
    texts, labels = (
        np.array(load_corpus("imdb"), object),
        np.loadtxt(get_corpus_path("imdb.labels"), int),
    )
    write_examples(texts, labels)
    assert get_report()["accuracy"] >= 0.895
    is_kept = np.arange(len(texts)) % np.where(labels, 40, 2) == 0
    write_examples(texts[is_kept], labels[is_kept])
    assert get_report()["classes"][1]["recall"] > 0.3


def test_accuracy_on_many_languages():
    labels = gzip.decompress(get_corpus_path("udhr.labels.gz").read_bytes()).decode().splitlines()
    frame = pd.DataFrame({"text": load_corpus("udhr"), "label": labels})
    frame[frame["label"].isin(sorted(set(labels))[::50])].to_csv("a.csv")
    assert get_report()["accuracy"] > 0.95


def test_endpoint_of_the_manual_answers_on_loopback():
    run_successfully(f"{TRAIN} --model reviews.qb")
    page = (Path(__file__).parents[1] / "docs/classification.md").read_text("utf-8")
    (code,) = re.findall(r"```py\n(# app\.py\n.*?)```", page, re.S)
    exec(code, namespace := {})
    with make_server("127.0.0.1", 0, namespace["app"]) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        with build_opener(ProxyHandler({})).open(url, "é whiskers".encode(), 30) as response:
            answer = json.load(response)
    assert answer["label"] == "猫"
    assert 0.5 < answer["score"] <= 1
