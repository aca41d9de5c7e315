"""Missing text, and tables that need a column chosen."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from comparison import split_in_python
from reference import assert_same_matrix
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import quickbag
from quickbag import Analyzer, CountVectorizer

FILLED = ["red fish", "", "blue fish"]
COLUMNS = {
    "none": lambda: ["red fish", None, "blue fish"],
    "nan": lambda: iter(["red fish", np.nan, "blue fish"]),
    "float32": lambda: ["red fish", np.float32("nan"), "blue fish"],
    "pandas": lambda: pd.Series(["red fish", None, "blue fish"]),
    "pandas NA": lambda: pd.Series(["red fish", pd.NA, "blue fish"], dtype=object),
    "polars": lambda: pl.Series(["red fish", None, "blue fish"]),
    "arrow reader": lambda: pa.table({"text": ["red fish", None, "blue fish"]}).to_reader(1),
}


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("params", [{}, {"tokenizer": split_in_python, "preprocessor": str.strip}])
def test_missing_empty_gives_an_empty_document(name, params):
    vectorizer = CountVectorizer(analyzer=Analyzer(missing="empty", **params))
    expected = CountVectorizer().fit(FILLED).transform(FILLED)
    assert_same_matrix(vectorizer.fit_transform(COLUMNS[name]()), expected)


@pytest.mark.parametrize("name", COLUMNS)
def test_missing_error_names_row_and_option(name):
    with pytest.raises(ValueError, match=r"row 1 is missing.*missing='empty'"):
        CountVectorizer(analyzer=Analyzer()).fit(COLUMNS[name]())


def test_missing_empty_is_saved_and_rejects_other_types(tmp_path):
    CountVectorizer(analyzer=Analyzer(missing="empty")).fit(FILLED).save(tmp_path / "model.qb")
    vectorizer = quickbag.load(tmp_path / "model.qb")
    assert vectorizer.transform([None]).nnz == 0
    assert vectorizer.analyzer(None) == []
    with pytest.raises(ValueError, match="row 0 is of type float"):
        vectorizer.transform([1.5])
    with pytest.raises(ValueError, match="missing must be one of"):
        Analyzer(missing="drop")("text")


@pytest.mark.parametrize("params", [{}, {"analyzer": str.split}, {"analyzer": Analyzer()}])
def test_simple_imputer_precedes_vectorizer(params):
    imputer = SimpleImputer(strategy="constant", fill_value="")
    model = make_column_transformer(
        (make_pipeline(imputer, CountVectorizer(**params)), ["text"]), sparse_threshold=0
    )
    counts = model.fit_transform(pd.DataFrame({"text": COLUMNS["pandas"]()}))
    assert counts.tolist() == [[0, 1, 1], [0, 0, 0], [1, 1, 0]]


@pytest.mark.parametrize(
    ("table", "join", "name"),
    [
        (pd.DataFrame({"a": FILLED, "b": FILLED}), "X['a'] + ' ' + X['b']", "'b'"),
        (np.array([FILLED, FILLED], object).T, "X[:, 0] + ' ' + X[:, 1]", "1"),
    ],
)
def test_several_columns_error_shows_both_remedies(table, join, name):
    with pytest.raises(ValueError, match="Expected one column") as error:
        CountVectorizer().fit(table)
    assert join in str(error.value)
    assert f"(vectorizer, {name}))" in str(error.value)
    assert CountVectorizer().fit_transform(eval(join, {"X": table})).sum() == 8


def test_reader_with_several_columns_names_them():
    with pytest.raises(ValueError, match=r"reader has the columns \['a', 'b'\]"):
        CountVectorizer().fit(pa.table({"a": FILLED, "b": FILLED}).to_reader())


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize(
    "params", [{}, {"tokenizer": split_in_python}, {"token_pattern": r"(.)\1"}]
)
def test_text_stats_reads_missing_text_as_empty(name, params):
    stats = quickbag.TextStats(analyzer=Analyzer(missing="empty", **params), vocabulary=["red"])
    np.testing.assert_array_equal(stats.transform(COLUMNS[name]()), stats.transform(FILLED))
