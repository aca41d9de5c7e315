"""Edge cases of HashingVectorizer and FeatureHasher."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from comparison import split_in_python
from reference import (
    assert_matches_sklearn,
    assert_raises_like_sklearn,
    assert_same_matrix,
    get_sklearn_class,
)

import quickbag


@pytest.mark.parametrize(
    ("doc", "params"),
    [
        ("ab", {"n_features": 1000}),
        ("akqlrggi", {"n_features": 1000}),
        ("akqlrggi", {}),
        ("aa ab", {"n_features": 1}),
        ("aa ab", {"n_features": 1, "binary": True}),
        ("aa ab", {"dtype": np.int32}),
        ("aa ab", {"dtype": None}),
        ("aa ab", {"dtype": np.uint8, "alternate_sign": False, "norm": None}),
    ],
)
def test_hashing_edge_cases_match_sklearn(doc, params):
    assert_matches_sklearn("HashingVectorizer", [doc], **params)


def test_alternate_sign_with_unsigned_dtype_raises_overflow_error():
    with pytest.raises(OverflowError, match="alternate_sign"):
        quickbag.HashingVectorizer(dtype=np.uint8).transform(["ab"])


@pytest.mark.parametrize("n_features", [2**31 - 1, 2**31, 2**32])
def test_transform_accepts_n_features_beyond_int32(n_features):
    expected = get_sklearn_class("HashingVectorizer")(n_features=n_features).transform(["aa ab"])
    assert_same_matrix(
        quickbag.HashingVectorizer(n_features=n_features).transform(["aa ab"]), expected
    )


@pytest.mark.parametrize("class_name", ["HashingVectorizer", "FeatureHasher"])
def test_zero_n_features_raises_value_error(class_name):
    with pytest.raises(ValueError, match="n_features"):
        getattr(quickbag, class_name)(n_features=0).transform([{}])


@pytest.mark.parametrize(
    ("row", "dtype"),
    [
        ([("a", 0), ("b", 1), ("b", -1), ("c", np.nan), (None, 0)], float),
        ([("a", 0.6), ("a", 0.6), ("b", 2**53 + 1)], np.int64),
        ([("k", "v"), (b"k", "v"), (1, "v"), ["a", Decimal("1.5")], (b"b", True)], float),
        ([("abcd"[i % 4], 0.1 * 3**i) for i in range(40)], float),
    ],
)
def test_feature_hasher_values_match_sklearn(row, dtype):
    expected = get_sklearn_class("FeatureHasher")(input_type="pair", dtype=dtype).transform([row])
    assert_same_matrix(
        quickbag.FeatureHasher(input_type="pair", dtype=dtype).transform([row]), expected
    )


def test_feature_hasher_accepts_series_as_dict_row():
    rows = [pd.Series({"a": 1.5, "b": 2})]
    assert_same_matrix(
        quickbag.FeatureHasher().transform(rows),
        get_sklearn_class("FeatureHasher")().transform(rows),
    )


@pytest.mark.parametrize("row", [{1: 1}, {"a": None}, {"a": b"v"}, {"a": [1]}])
def test_feature_hasher_rejects_invalid_types(row):
    with pytest.raises(TypeError):
        quickbag.FeatureHasher().transform([row])


def test_feature_sum_overflow_raises_overflow_error():
    with pytest.raises(OverflowError, match="200"):
        quickbag.FeatureHasher(input_type="pair", dtype=np.int8).transform([[("a", 100)] * 2])


def test_feature_hasher_rejects_string_as_later_row():
    with pytest.raises(ValueError, match="Samples can not be a single string"):
        quickbag.FeatureHasher(input_type="string").transform([["a"], "ab"])


@pytest.mark.parametrize(
    ("doc", "ngram_range"), [("a\ud800", (2, 2)), ("a\ud800", (0, 0)), ("a\ud800 b", (0, 0))]
)
def test_surrogate_in_token_outside_any_term_matches_sklearn(doc, ngram_range):
    assert_matches_sklearn(
        "HashingVectorizer",
        [doc],
        tokenizer=split_in_python,
        ngram_range=ngram_range,
        engine="mixed",
    )


def test_surrogate_in_term_raises_like_sklearn():
    assert_raises_like_sklearn(
        UnicodeEncodeError,
        "HashingVectorizer",
        ["a\ud800 b"],
        tokenizer=split_in_python,
        ngram_range=(2, 2),
    )
