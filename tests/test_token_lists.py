"""Pretokenized documents, and tokens from Python callables."""

import pytest
from reference import (
    VECTORIZERS,
    assert_matches_sklearn,
    assert_raises_like_sklearn,
    assert_same_matrix,
    get_sklearn_class,
)

import quickbag

DOCS = ["One fish, twö fish", "", "красная рыба и СИНЯЯ рыба 🐟", "One fish, twö fish", "x" * 40]


NUMBER_TOKENS = [[10, 9, 9], [1, 1.0, True, 10]]
BYTES_TOKENS = [[b"b", b"a"], [b"a"]]
TUPLE_TOKENS = [[("a", "b"), ("a", "a")], [("a", "b")]]
UNORDERABLE_TOKENS = [[1, "a"]]


@pytest.mark.parametrize("class_name", VECTORIZERS[:2])
@pytest.mark.parametrize("docs", [NUMBER_TOKENS, BYTES_TOKENS, TUPLE_TOKENS])
@pytest.mark.parametrize("max_features", [None, 1])
def test_non_string_tokens_match_sklearn(class_name, docs, max_features):
    assert_matches_sklearn(
        class_name, docs, analyzer=list, max_features=max_features, engine="python"
    )


@pytest.mark.parametrize("class_name", VECTORIZERS[:2])
@pytest.mark.parametrize("max_features", [None, 1])
def test_unorderable_tokens_raise_like_sklearn(class_name, max_features):
    assert_raises_like_sklearn(
        TypeError, class_name, UNORDERABLE_TOKENS, analyzer=list, max_features=max_features
    )


def test_hashing_bytes_tokens_matches_sklearn():
    assert_matches_sklearn("HashingVectorizer", BYTES_TOKENS, analyzer=list, engine="python")


@pytest.mark.parametrize("docs", [NUMBER_TOKENS, TUPLE_TOKENS, UNORDERABLE_TOKENS])
def test_hashing_non_string_tokens_raises_like_sklearn(docs):
    assert_raises_like_sklearn(TypeError, "HashingVectorizer", docs, analyzer=list)


def test_ngrams_of_non_string_tokens_raise_type_error():
    assert_raises_like_sklearn(
        TypeError, "CountVectorizer", [[1, 2]], tokenizer=list, lowercase=False, ngram_range=(1, 2)
    )


@pytest.mark.parametrize("class_name", VECTORIZERS[:2])
def test_analyzer_returning_string_matches_sklearn(class_name):
    assert_matches_sklearn(class_name, ["ab", "b"], analyzer=str, engine="python")


def test_hashing_analyzer_returning_string_raises_like_sklearn():
    assert_raises_like_sklearn(ValueError, "HashingVectorizer", ["ab", "b"], analyzer=str)


def test_stop_iteration_in_callable_raises_runtime_error():
    token_lists = iter([["aa"]])
    with pytest.raises(RuntimeError, match="StopIteration"):
        quickbag.CountVectorizer(analyzer=lambda _: next(token_lists)).fit(["one", "two"])


class StrSubclass(str):
    pass


@pytest.mark.parametrize(
    "irregular_row",
    [
        [],
        ("a", "tuple"),
        {"set"},
        ["ok", StrSubclass("subclass")],
        ["ok", b"bytes"],
        ["", "x" * 9_000_000, "é"],
    ],
    ids=["empty", "tuple", "set", "subclass", "bytes", "long"],
)
@pytest.mark.parametrize("row_index", [0, 17, 99_999])
def test_token_lists_with_one_irregular_row_match_sklearn(irregular_row, row_index):
    rows = [doc.split() for doc in DOCS] * 20_000
    rows[row_index] = irregular_row
    actual, expected = quickbag.FeatureHasher, get_sklearn_class("FeatureHasher")
    assert_same_matrix(
        *(
            estimator_class(input_type="string").transform(rows)
            for estimator_class in (actual, expected)
        )
    )


@pytest.mark.parametrize("step", [1, 7, 70_001])
def test_irregular_rows_across_batches_match_sklearn(step):
    rows = [[str(i % 1000)] * (i % 4) for i in range(300_000)]
    rows[::step] = [[StrSubclass(token) for token in ("extra", *row)] for row in rows[::step]]
    with quickbag.config_context(n_threads=1):
        X = quickbag.FeatureHasher(input_type="string").transform(rows)
    str_rows = [[str(token) for token in row] for row in rows]
    assert_same_matrix(
        X, get_sklearn_class("FeatureHasher")(input_type="string").transform(str_rows)
    )


@pytest.mark.parametrize(
    ("invalid_row", "error", "message"),
    [("text", ValueError, "row 60000 is a string"), (["a\udc80"], UnicodeEncodeError, "surrogate")],
)
def test_invalid_row_in_later_batch_raises(invalid_row, error, message):
    rows = [doc.split() for doc in DOCS] * 12_000 + [invalid_row, ["last"]]
    with pytest.raises(error, match=message):
        quickbag.FeatureHasher(input_type="string").transform(rows)


def test_tokens_of_all_string_kinds_and_lengths_match_sklearn():
    characters = ["a", "é", "я", "中", "\udc80", "🐟"]
    rows = [
        [a * n + b for n in (*range(36), 255, 256)] + [""] for a in characters for b in characters
    ]
    assert_matches_sklearn("CountVectorizer", rows, engine="mixed", analyzer=list)
