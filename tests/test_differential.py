"""Random parameters, patterns and text give scikit-learn's result, bit for bit."""

import re
import sys
from collections import Counter

import fuzz
import numpy as np
import pytest
import scipy.sparse as sp
import strategies
from comparison import split_in_python
from hypothesis import given
from hypothesis import strategies as st
from reference import (
    VECTORIZERS,
    assert_matches_sklearn,
    assert_mostly_matrices,
    assert_same_matrix,
    assert_same_model,
    compare_random_case,
    get_sklearn_class,
)

import quickbag

ALL_CHARACTERS = [chr(code) for code in range(sys.maxunicode + 1)]


@pytest.mark.parametrize("class_name", VECTORIZERS)
def test_random_parameters_match_sklearn(class_name):
    def compare(docs, unseen, params):
        return compare_random_case(class_name, docs, unseen=unseen, **params)

    strategies.run_examples(
        compare,
        docs=strategies.corpora,
        unseen=st.just([]) if class_name == "HashingVectorizer" else strategies.documents,
        params=strategies.parameters[class_name],
    )


def test_fuzzer_seeds_match_sklearn():
    counts = sum(map(fuzz.run_cases, range(100)), Counter())
    assert counts["native"] > 70 * fuzz.CASES_PER_PATTERN
    assert_mostly_matrices(counts["matrices"], counts["cases"])


def test_random_token_patterns_match_sklearn():
    def compare(pattern, docs):
        docs = [*docs, "", "ab a\nabc, aa Ab'c é1\n", "a" * 70 + " ab"]
        if re.search(r"\)[*+{]", pattern):
            # On a repeated group, the reference's `re` can take exponential time. The fuzzer runs
            # groups that are safe on long documents.
            docs = [doc[start : start + 8] for doc in docs for start in range(0, len(doc) + 1, 8)]
        return compare_random_case(
            "CountVectorizer", docs, token_pattern=pattern, lowercase=False, engine=None
        )

    strategies.run_examples(compare, pattern=strategies.patterns, docs=strategies.documents)


PYTHON_STAGES = [
    {"analyzer": split_in_python},
    {"analyzer": "word", "tokenizer": lambda text: text.split(",")},
    {"analyzer": "word", "token_pattern": r"\w++"},
    {"preprocessor": str.upper},
    {"strip_accents": str.swapcase},
]


@pytest.mark.parametrize("class_name", VECTORIZERS)
def test_python_callables_match_sklearn(class_name):
    def compare(docs, params, python_stage):
        if class_name == "HashingVectorizer":
            docs = [re.sub("[\ud800-\udfff]", "", doc) for doc in docs]
        return compare_random_case(class_name, docs, engine="mixed", **params | python_stage)

    strategies.run_examples(
        compare,
        docs=strategies.corpora,
        params=strategies.parameters[class_name],
        python_stage=st.sampled_from(PYTHON_STAGES),
    )


@pytest.mark.parametrize(
    ("template", "params"),
    [
        ("a{}b", {}),
        ("{0}{0} {0}", {"lowercase": False}),
        ("a{}b", {"strip_accents": "unicode", "token_pattern": "[^,]+"}),
        ("a{}b", {"strip_accents": "ascii"}),
        ("{0}Σ,A{0}Σ,AΣ{0},AΣ{0}A", {"token_pattern": "[σς]+"}),
        ("a{}1", {"token_pattern": r"\b\w\b|\d\d|\s", "lowercase": False}),
        ("{}", {"token_pattern": r"(?i)[a-zσ]|ß", "lowercase": False}),
        ("a{}a", {"analyzer": "char_wb"}),
        ("a{} a", {"analyzer": "char"}),
    ],
)
def test_all_code_points_match_sklearn(template, params):
    step = 64
    docs = [
        ",".join(map(template.format, ALL_CHARACTERS[start : start + step]))
        for start in range(0, len(ALL_CHARACTERS), step)
    ]
    actual, expected = (
        quickbag.CountVectorizer(**params),
        get_sklearn_class("CountVectorizer")(**params),
    )
    assert_same_matrix(actual.fit_transform(docs), expected.fit_transform(docs).sorted_indices())
    assert_same_model(actual, expected)
    assert quickbag.inspect.engine(actual).native


def test_hashing_all_code_points_as_utf8_matches_sklearn():
    text = "".join(c for c in ALL_CHARACTERS if not "\ud800" <= c <= "\udfff")
    docs = [text[start : start + 999].encode() for start in range(0, len(text), 999)]
    assert_matches_sklearn("HashingVectorizer", docs, analyzer="char", lowercase=False)


@given(
    counts=st.lists(st.lists(st.integers(0, 9), min_size=5, max_size=5), min_size=1, max_size=6),
    container=st.sampled_from([np.array, sp.csr_matrix, sp.csr_array, sp.csc_array, sp.coo_array]),
    dtype=st.sampled_from([np.float64, np.float32, np.int64, np.uint8]),
    params=strategies.sample_options(fuzz.NORM_OPTIONS | fuzz.IDF_OPTIONS),
)
def test_tfidf_transformer_matches_sklearn(counts, container, dtype, params):
    X = container(np.array([*counts, [1] * 5], dtype))
    actual, expected = (
        quickbag.TfidfTransformer(**params),
        get_sklearn_class("TfidfTransformer")(**params),
    )
    assert_same_matrix(actual.fit_transform(X), expected.fit_transform(X))
    assert_same_model(actual, expected)


feature_names = st.sampled_from(["a", "b", "", "é中", b"a", b"\xff\xed\xa0", "x" * 40])
feature_values = st.integers(-9, 9) | st.floats(-9, 9) | st.sampled_from(["v", "é", True])


@given(
    rows=st.lists(
        st.lists(st.tuples(feature_names, feature_values), max_size=40), min_size=1, max_size=4
    ),
    input_type=st.sampled_from(["dict", "pair", "string"]),
    dtype=st.sampled_from([np.float64, np.float32, np.int64, np.int16, bool]),
    params=strategies.sample_options(fuzz.HASHING_OPTIONS),
)
def test_feature_hasher_matches_sklearn(rows, input_type, dtype, params):
    converters = {"dict": dict, "pair": list, "string": lambda row: [name for name, _ in row]}
    rows = [converters[input_type](row) for row in rows]
    params |= {"input_type": input_type, "dtype": dtype}
    expected = get_sklearn_class("FeatureHasher")(**params).transform(rows)
    assert_same_matrix(quickbag.FeatureHasher(**params).transform(rows), expected)
