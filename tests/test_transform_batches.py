"""transform_batches."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from reference import (
    PARAGRAPHS,
    VECTORIZERS,
    assert_same_matrix,
)

import quickbag
from quickbag import HashingVectorizer


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("container", [list, iter, pd.Series, pl.Series, pa.array, pd.DataFrame])
def test_transform_batches_preserves_row_order(class_name, container):
    vectorizer = getattr(quickbag, class_name)().fit(PARAGRAPHS)
    batches = list(vectorizer.transform_batches(container(PARAGRAPHS[:1001]), batch_size=500))
    assert [batch.shape[0] for batch in batches] == [500, 500, 1]
    assert_same_matrix(sp.vstack(batches), vectorizer.transform(PARAGRAPHS[:1001]))


def test_transform_batches_is_lazy_and_validates_input():
    counter = itertools.count()
    batches = HashingVectorizer().transform_batches((f"doc {n}" for n in counter), batch_size=3)
    assert (next(batches).shape[0], next(counter)) == (3, 3)
    with pytest.raises(ValueError, match="batch_size"):
        HashingVectorizer().transform_batches([], batch_size=0)
    with pytest.raises(ValueError, match="row 3 is missing"):
        list(HashingVectorizer().transform_batches(["a", "b", "c", np.nan], batch_size=2))
