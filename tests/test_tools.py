"""quickbag inside skrub, BERTopic, KeyBERT and MLflow. ``scripts/test-tools`` installs them."""

import importlib
import os
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from patching import count_python_calls, patched_sklearn
from reference import PARAGRAPHS, assert_same_matrix, run_python
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.feature_extraction import text
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import quickbag

DOCS = PARAGRAPHS[:120]
LABELS = [len(doc) % 2 for doc in DOCS]


def import_tool(name):
    """Skip the test if the library is absent, unless it was installed on purpose."""
    is_required = "QUICKBAG_REQUIRE_TOOLS" in os.environ
    return importlib.import_module(name) if is_required else pytest.importorskip(name)


@pytest.fixture(autouse=True)
def isolate_tools(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")


def embed_texts(texts):
    """Return embeddings that need no model and no vectorizer: the counts of each letter."""
    counts = [[text.lower().count(letter) for letter in "etaoinshrdlcumwf"] for text in texts]
    return np.sqrt(counts) + 0.01


def run_natively(function):
    """Return the result of `function` under the patch. scikit-learn's analyzer must not run."""
    results = []
    with patched_sklearn():
        assert count_python_calls(lambda: results.append(function())) == 0
    return results[0]


@pytest.mark.parametrize("vectorizer", ["tfidf", "hashing"])
@pytest.mark.parametrize("series_class", [pd.Series, pl.Series])
def test_skrub_string_encoder_under_patch(vectorizer, series_class):
    skrub = import_tool("skrub")
    column = series_class([*DOCS, None]).rename("text")

    def fit_encoder():
        encoder = skrub.StringEncoder(3, vectorizer=vectorizer, random_state=0)
        return encoder, encoder.fit_transform(column).to_numpy()

    (_, expected), (encoder, actual) = fit_encoder(), run_natively(fit_encoder)
    np.testing.assert_allclose(actual, expected, atol=1e-4)
    np.testing.assert_allclose(encoder.transform(column).to_numpy(), expected, atol=1e-4)
    assert b"quickbag" not in pickle.dumps(encoder)


def fit_topic_model(vectorizer):
    bertopic = import_tool("bertopic")
    topic_model = bertopic.BERTopic(
        language="multilingual",
        embedding_model=bertopic.backend.BaseEmbedder(),
        umap_model=PCA(4, random_state=0),
        hdbscan_model=KMeans(4, random_state=0),
        vectorizer_model=vectorizer,
    )
    return topic_model.fit(DOCS, embeddings=embed_texts(DOCS))


def assert_same_topics(actual, expected):
    def list_topics(model):
        return {topic: list(map(tuple, terms)) for topic, terms in model.get_topics().items()}

    assert len(list_topics(expected)) == 4
    assert list_topics(actual) == list_topics(expected)
    assert_same_matrix(
        actual.vectorizer_model.transform(DOCS), expected.vectorizer_model.transform(DOCS)
    )
    np.testing.assert_allclose(
        actual.approximate_distribution(DOCS[:9])[0], expected.approximate_distribution(DOCS[:9])[0]
    )


@pytest.mark.parametrize("serialization", ["pickle", "safetensors"])
@pytest.mark.parametrize("is_patched", [False, True])
def test_bertopic_with_plain_vectorizer_saves_and_loads(serialization, is_patched):
    params = {"stop_words": "english", "min_df": 2}
    expected = fit_topic_model(text.CountVectorizer(**params))

    def fit_and_save():
        model = fit_topic_model((text if is_patched else quickbag).CountVectorizer(**params))
        model.save("topics", serialization=serialization, save_ctfidf=True)
        return model

    actual = run_natively(fit_and_save) if is_patched else fit_and_save()
    assert_same_topics(actual, expected)
    assert_same_topics(type(actual).load("topics"), expected)


def test_bertopic_with_analyzer_saves_and_loads():
    analyzer = quickbag.Analyzer(stem=True, stop_words=True)
    topic_model = fit_topic_model(quickbag.CountVectorizer(analyzer=analyzer))
    expected = fit_topic_model(text.CountVectorizer(analyzer=analyzer))
    assert topic_model.get_topics() == expected.get_topics()
    topic_model.save("topics.pickle")
    assert_same_topics(type(topic_model).load("topics.pickle"), topic_model)

    manual = (Path(__file__).parents[1] / "docs/scikit-learn.md").read_text("utf-8")
    [recipe] = re.findall(r"^```py\n(.*?)^```", manual, re.M | re.S)
    namespace = {"quickbag": quickbag, "BERTopic": type(topic_model), "topic_model": topic_model}
    exec(recipe, namespace)
    assert namespace["loaded_model"].vectorizer_model.analyzer.stem
    assert_same_topics(namespace["loaded_model"], topic_model)


@pytest.fixture
def extract_keywords():
    keybert = import_tool("keybert")

    class Embedder(keybert.backend.BaseEmbedder):
        def embed(self, documents, verbose=False):
            return embed_texts(documents)

    return lambda **options: keybert.KeyBERT(Embedder()).extract_keywords(DOCS[:20], **options)


def test_keybert_under_patch(extract_keywords):
    expected = extract_keywords(keyphrase_ngram_range=(1, 2))
    assert sum(map(len, expected)) > 50
    assert run_natively(lambda: extract_keywords(keyphrase_ngram_range=(1, 2))) == expected


@pytest.mark.parametrize("analyzer", ["word", quickbag.Analyzer(stem=True, stop_words=True)])
def test_keybert_with_given_vectorizer(extract_keywords, analyzer):
    expected = extract_keywords(vectorizer=text.CountVectorizer(analyzer=analyzer))
    assert sum(map(len, expected)) > 50
    assert extract_keywords(vectorizer=quickbag.CountVectorizer(analyzer=analyzer)) == expected


def fit_classifier(vectorizer):
    return make_pipeline(vectorizer, LogisticRegression()).fit(DOCS, LABELS)


def test_mlflow_default_format_loads_without_quickbag():
    mlflow = import_tool("mlflow.sklearn")
    model = fit_classifier(quickbag.TfidfVectorizer(analyzer=quickbag.Analyzer(min_length=3)))
    with pytest.warns(UserWarning, match="ASCII"):
        mlflow.save_model(quickbag.to_sklearn(model), "converted", pip_requirements=[])
    with patched_sklearn():
        patched = fit_classifier(text.TfidfVectorizer())
        mlflow.save_model(patched, "patched", pip_requirements=[])
    code = """
        import sys
        sys.modules["quickbag"] = None
        import mlflow.sklearn
        for path in ("converted", "patched"):
            print(mlflow.sklearn.load_model(path).predict_proba(["assert an expression"])[0, 0])
    """
    expected = [m.predict_proba(["assert an expression"])[0, 0] for m in (model, patched)]
    assert list(map(float, run_python(code).split())) == expected


def test_mlflow_cloudpickle_format_keeps_analyzer():
    mlflow = import_tool("mlflow.sklearn")
    model = fit_classifier(quickbag.TfidfVectorizer(analyzer=quickbag.Analyzer(stem=True)))
    mlflow.save_model(model, "model", serialization_format="cloudpickle", pip_requirements=[])
    assert (mlflow.load_model("model").predict_proba(DOCS) == model.predict_proba(DOCS)).all()
