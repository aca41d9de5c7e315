"""``quickbag fit --components``, and ``transform`` with its model."""

import numpy as np
import pandas as pd
import pytest
from cli_support import run_successfully, run_with_error
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import quickbag
from quickbag._cli.readers import corpus

TEXTS = [
    " ".join(f"w{n}" for n in row) for row in np.random.default_rng(0).integers(40, size=(120, 9))
]
LABELS = [f"{index % 3:02}" for index in range(120)]
FIT = "fit a.csv --column text"
TRANSFORM = "transform a.csv --column text --model m.qb"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(corpus, "MIN_BATCH_BYTES", 1)
    monkeypatch.setattr(corpus, "MAX_BATCH_BYTES", 1000)
    pd.DataFrame({"text": TEXTS, "label": LABELS}).to_csv("a.csv", index=False)


@pytest.mark.parametrize(
    ("options", "vectorizer"), [("", TfidfVectorizer()), ("--weighting counts", CountVectorizer())]
)
def test_components_match_sklearn(options, vectorizer):
    expected = TruncatedSVD(5, random_state=3).fit_transform(vectorizer.fit_transform(TEXTS))
    assert "5 columns" in run_successfully(
        f"{FIT} {options} --components 5 --seed 3 --model m.qb -o a.npy"
    )
    run_successfully(f"{TRANSFORM} -o b.npy")
    for actual in (np.load("a.npy"), np.load("b.npy"), quickbag.load("m.qb").transform(TEXTS)):
        np.testing.assert_allclose(actual, expected, atol=1e-8)
    assert "5 components, which explain" in run_successfully("info m.qb")


@pytest.mark.parametrize("max_bytes", [0, 1 << 20], ids=["two passes", "one pass"])
def test_parquet_has_labels(monkeypatch, max_bytes):
    monkeypatch.setattr("quickbag._cli.vectorize.MAX_PRUNED_SINGLE_PASS_BYTES", max_bytes)
    options = "--label-column label -o"
    run_successfully(
        f"{FIT} --min-df 2 --weighting bm25 --components 2 --model m.qb {options} a.parquet"
    )
    run_successfully(f"{TRANSFORM} {options} b.parquet")
    for frame in map(pd.read_parquet, ("a.parquet", "b.parquet")):
        assert frame.pop("label").tolist() == LABELS
        assert list(frame) == ["component_0", "component_1"]
        np.testing.assert_allclose(frame, quickbag.load("m.qb").transform(TEXTS), atol=1e-8)


def test_output_must_suit_the_model():
    run_successfully(f"{FIT} --components 2 --model m.qb")
    assert ".npy or .parquet" in run_with_error(f"{TRANSFORM} -o a.npz")
    assert ".npy or .parquet" in run_with_error(f"{FIT} --components 2 -o a.npz")
    assert "--components" in run_with_error(f"{FIT} -o a.npy")
    assert "40 terms" in run_with_error(f"{FIT} --components 41 -o a.npy")
