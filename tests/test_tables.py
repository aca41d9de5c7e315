"""A table is never vectorized as its column names."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from reference import assert_matches_sklearn

import quickbag
from quickbag import CountVectorizer, HashingVectorizer

TEXTS = ["green tea", "black tea", "coffee"]


class MinimalTable:
    """A table of a library that quickbag does not know."""

    def __init__(self, columns):
        self.data, self.columns = columns, list(columns)

    def __iter__(self):
        return iter(self.columns)

    def __getitem__(self, name):
        return self.data[name]


TABLES = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "arrow table": pa.table,
    "arrow batch": pa.record_batch,
    "dask": lambda columns: dd.from_pandas(pd.DataFrame(columns), npartitions=2),
    "unknown": MinimalTable,
    "array": lambda columns: np.array(list(columns.values()), object).T,
}
ROW_COUNTERS = [
    lambda table: CountVectorizer().fit_transform(table).shape[0],
    lambda table: HashingVectorizer().transform(table).shape[0],
    lambda table: sum(X.shape[0] for X in HashingVectorizer().transform_batches(table, 2)),
    lambda table: len(quickbag.SequenceVectorizer().fit_transform(table)),
    lambda table: len(quickbag.TextStats().transform(table)),
]


@pytest.fixture(autouse=True)
def use_synchronous_scheduler():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.mark.parametrize("kind", TABLES)
def test_table_of_one_column_gives_its_rows(kind):
    table = TABLES[kind]({"drink": TEXTS})
    assert [count_rows(table) for count_rows in ROW_COUNTERS] == [3] * len(ROW_COUNTERS)
    assert list(CountVectorizer().fit(table).vocabulary_) == ["black", "coffee", "green", "tea"]


@pytest.mark.parametrize("make_table", [*TABLES.values(), dict])
def test_table_of_several_columns_raises_value_error(make_table):
    for count_rows in ROW_COUNTERS:
        with pytest.raises(ValueError, match="Expected one column of text"):
            count_rows(make_table({"drink": TEXTS, "note": TEXTS}))


@pytest.mark.filterwarnings("ignore::polars.exceptions.PerformanceWarning")
def test_lazy_frame_error_says_to_collect():
    with pytest.raises(TypeError, match="Collect it first"):
        CountVectorizer().fit(pl.LazyFrame({"drink": TEXTS}))


def test_iterables_that_resemble_tables_match_sklearn():
    class Corpus:
        columns = ("title", "body")

        def __iter__(self):
            return iter(TEXTS)

    assert_matches_sklearn("CountVectorizer", Corpus())
    assert_matches_sklearn("CountVectorizer", dict.fromkeys(TEXTS, "label"))
    assert_matches_sklearn("CountVectorizer", dd.from_pandas(pd.Series(TEXTS), npartitions=2))
    token_rows = np.array([["aa", "bb"], ["aa", "cc"]], object)
    assert_matches_sklearn("CountVectorizer", token_rows, analyzer=list, engine="python")
