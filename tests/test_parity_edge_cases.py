"""Edge cases in which Rust's text handling or naive arithmetic differs from scikit-learn's."""

import itertools
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn
from reference import (
    PARAGRAPHS,
    VECTORIZERS,
    assert_matches_sklearn,
    assert_raises_like_sklearn,
    assert_same_matrix,
    get_sklearn_class,
)

import quickbag

TEXTS = [
    *["cafe\u0301s", "हिन्दी भाषा", "ab\u200dcd ab‿cd", "ok❤\ufe0fyes", "m² ½½ ⓐⓑ", "\ua7cb\ua7cb"],
    *["ΟΔΟΣ", "ʕΣ", "İstanbul", "\u212aB", "a\x1cb", "a\tb\n\nc", " é 中 ", "e\u0301", "a", "a b"],
    *["™ 𝐀𝐁 №", "한 ab´cd ﬁn", "straße søn ab—cd ½", "a\0", "", "10 9 B a é \uff5e 😀", "\ufeffab"],
    "one two three four five six séven",
]


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
@pytest.mark.parametrize("strip_accents", [None, "ascii", "unicode"])
@pytest.mark.parametrize(
    "ngram_range", [(1, 1), (0, 0), (0, 1), (0, 2), (2, 5), (5, 6), (1, 10**30)]
)
def test_unicode_edge_cases_match_sklearn(class_name, analyzer, strip_accents, ngram_range):
    assert_matches_sklearn(
        class_name, TEXTS, analyzer=analyzer, strip_accents=strip_accents, ngram_range=ngram_range
    )


SURROGATE_DOCS = ["ab\ud800cd", "a\ud83d\ude00"]


@pytest.mark.parametrize(
    ("class_name", "analyzer"),
    [
        *itertools.product(VECTORIZERS[:2], ["word", "char", "char_wb"]),
        ("HashingVectorizer", "word"),
    ],
)
def test_lone_surrogates_match_sklearn(class_name, analyzer):
    assert_matches_sklearn(class_name, SURROGATE_DOCS, analyzer=analyzer)


@pytest.mark.parametrize("analyzer", ["char", "char_wb"])
def test_hashing_lone_surrogates_raises_like_sklearn(analyzer):
    assert_raises_like_sklearn(
        UnicodeEncodeError, "HashingVectorizer", SURROGATE_DOCS, analyzer=analyzer
    )


PATTERN_TEXTS = [
    *["going", "b ab", "abc", "ab cd", "aa", "ab cd\n", "aaa abcd", "ıİ iI", "a b", "abc a] abc&"],
    *["<ab> cd", "", "a{1, 2} {ab}", "cafe\u0301s #tag", "a" * 200 + " going", "a\nb\n\n", "\b\0"],
    "b\na",
]
PATTERNS_BY_ENGINE = {
    "simd": [
        r"(?u)\b\w\w+\b",
        r"\w+",
        r"\b(\w{3,})\b",
        r"[^,]+",
        r"\S+",
        r"(?x)[a b]+",
        r"(?a)\w+",
    ],
    "regex": [
        *[r"(\w+)ing", r"(a)?b", r"\w*", r"\w+$", r"(?m)^\w+$", r"(?i)i", r"a{1, 2}", r"\w+\Z"],
        *[r"[[:alpha:]]+", r"[a[bc]]", r"\<\w+\>", r"a{,2}", r"{\w+}", r"[\b]", r"\0", r"(?#c)a"],
        *[r"[()[\]]", r"\N{LATIN SMALL LETTER A}", r"#(\w+)", r"\b[a-z]{2,}\b", r"\w+\s(\w+)"],
        *[r"a+a|a+b", r"[ab]*a[ab]{16}", r"(?<=a)b"],
    ],
    "python": [
        *[r"(\w)+", r"a*?", r"(?:a*|b)*", r"a++a|b", r"\w{2}+", r"\B", r"(?=(\w+))", r"(a)\1"],
        *[r"(?>a+)b", r"(?a:\W)", r"(?m:^)a$"],
    ],
    None: [r"[a-c&&b]+"],
}


@pytest.mark.parametrize(
    ("pattern", "engine"),
    [(p, engine) for engine, patterns in PATTERNS_BY_ENGINE.items() for p in patterns],
)
@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
def test_token_pattern_matches_sklearn_on_expected_engine(pattern, engine, ngram_range):
    params = {"token_pattern": pattern, "ngram_range": ngram_range, "lowercase": False}
    assert_matches_sklearn("CountVectorizer", PATTERN_TEXTS, engine=engine, **params)


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
def test_two_capturing_groups_raise_like_sklearn(ngram_range):
    assert_raises_like_sklearn(
        ValueError,
        "CountVectorizer",
        PATTERN_TEXTS,
        token_pattern="(a)(b)",
        ngram_range=ngram_range,
    )


@pytest.mark.parametrize("pattern", [r"\p{L}", r"(?U)a", r"a(?i)b"])
def test_rust_only_regex_syntax_raises_re_error(pattern):
    with pytest.raises(re.error):
        quickbag.CountVectorizer(token_pattern=pattern).fit(["ab"])


HUNDRED_DOCS = ["all" + " seven" * (i < 7) + " some" * (i < 29) for i in range(100)]


@pytest.mark.parametrize(
    ("docs", "params"),
    [
        (["a b,a,b"], {"token_pattern": "[^,]+", "ngram_range": (1, 2)}),
        (["a\tb a b", "a a\tb"], {"token_pattern": "[^ ]+", "ngram_range": (1, 2)}),
        (["cat the dog"], {"stop_words": ["the"], "ngram_range": (2, 2)}),
        (["The new york"], {"stop_words": ["The", "new york"], "ngram_range": (1, 2)}),
        (["aa bb", "aa"], {"max_df": 1}),
        (HUNDRED_DOCS, {"min_df": 0.07}),
        (HUNDRED_DOCS, {"max_df": 0.29}),
        (["aa bb cc cc dd dd"], {"max_features": 1}),
        (["aa aa aa bb", "bb"], {"max_features": 1, "binary": True}),
        (PARAGRAPHS, {"max_features": 1000}),
        (PARAGRAPHS, {"max_features": 1000, "dtype": np.float32}),
        (PARAGRAPHS, {"max_features": 1000, "dtype": np.uint16, "ngram_range": (1, 3)}),
        (PARAGRAPHS, {"min_df": 3, "max_df": 0.1, "ngram_range": (2, 4)}),
        (["aa aa"], {"dtype": None}),
        (["aa aa"], {"dtype": "float32"}),
        (["aa bb"], {"vocabulary": ["bb", "zz", "aa"], "min_df": 5}),
        (["aa bb"], {"vocabulary": {"bb", "aa"}}),
        (["aa bb"], {"vocabulary": pd.Series(["bb", "aa"], index=[7, 3])}),
        (["aa bb"], {"vocabulary": {"bb": 1, "aa bb": 0}, "ngram_range": (1, 2)}),
    ],
)
@pytest.mark.parametrize("class_name", VECTORIZERS[:2])
def test_ngram_pruning_and_vocabulary_options_match_sklearn(class_name, docs, params):
    assert_matches_sklearn(class_name, docs, **params)


@pytest.mark.parametrize(
    ("docs", "params"),
    [
        (["aa bb"], {"ngram_range": [1, 2]}),
        (["a"], {}),
        (["aa"], {"ngram_range": (2, 2)}),
        (["aa bb", "cc dd"], {"ngram_range": (2, 2), "min_df": 2}),
        (["aa bb"], {"min_df": 2, "max_df": 1}),
        (["aa aa"], {"dtype": np.float16}),
        (["aa bb"], {"vocabulary": ["aa", "aa"]}),
        (["aa bb"], {"vocabulary": {"aa": 1}}),
    ],
)
@pytest.mark.parametrize("class_name", VECTORIZERS[:2])
def test_invalid_options_and_empty_vocabulary_raise_like_sklearn(class_name, docs, params):
    assert_raises_like_sklearn(ValueError, class_name, docs, **params)


@pytest.mark.parametrize("ngram_range", [(-1, 2), (1.0, 1.0)])
def test_irregular_ngram_range_matches_sklearn(ngram_range):
    assert_matches_sklearn("CountVectorizer", ["aa bb cc"], ngram_range=ngram_range, engine="mixed")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("norm", ["l1", "l2"])
@pytest.mark.parametrize("sublinear_tf", [False, True])
def test_tfidf_rounding_matches_sklearn(dtype, norm, sublinear_tf):
    docs = [*PARAGRAPHS, "aa " * 9170 + "bb " * 7]
    assert_matches_sklearn(
        "TfidfVectorizer", docs, dtype=dtype, norm=norm, sublinear_tf=sublinear_tf
    )


def test_infinite_idf_raises_only_when_term_occurs():
    params = {"vocabulary": ["aa", "bb"], "smooth_idf": False}
    vectorizer = assert_matches_sklearn("TfidfVectorizer", ["aa"], **params)
    with pytest.raises(ValueError, match="infinity"):
        vectorizer.transform(["bb"])


def test_tfidf_transformer_matches_sklearn_on_noncanonical_matrix():
    X = sp.csr_matrix(([0.0, 1.0, 2.0, 3.0], [0, 1, 1, 0], [0, 3, 4]), shape=(2, 2))
    expected = get_sklearn_class("TfidfTransformer")().fit_transform(X)
    assert_same_matrix(quickbag.TfidfTransformer().fit_transform(X), expected)


@pytest.mark.parametrize("value", [0.0, -1.0])
def test_sublinear_tf_rejects_non_positive_counts(value):
    X = sp.csr_matrix(([value], [0], [0, 1]), shape=(1, 1))
    with pytest.raises(ValueError, match="sublinear_tf"):
        quickbag.TfidfTransformer(sublinear_tf=True).fit_transform(X)


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize(("dtype", "count"), [(np.int8, 200), (np.uint8, 256)])
@pytest.mark.filterwarnings("ignore:Only")
def test_count_overflow_raises_overflow_error(class_name, dtype, count):
    with pytest.raises(OverflowError, match=str(count)):
        getattr(quickbag, class_name)(dtype=dtype).fit_transform(["aa " * count])


@pytest.mark.parametrize("class_name", VECTORIZERS)
def test_sparse_interface_selects_csr_array(class_name):
    with sklearn.config_context(sparse_interface="sparray"):
        assert isinstance(
            assert_matches_sklearn(class_name, ["aa bb"]).transform(["aa"]), sp.csr_array
        )


@pytest.mark.parametrize("class_name", VECTORIZERS)
def test_indices_use_int64_above_index_limit(class_name, monkeypatch):
    int32_matrix = getattr(quickbag, class_name)().fit_transform(PARAGRAPHS)
    monkeypatch.setattr("quickbag._io.sparse.MAX_INT32_INDEX", 1000)
    int64_matrix = getattr(quickbag, class_name)().fit_transform(PARAGRAPHS)
    assert int64_matrix.indices.dtype == int64_matrix.indptr.dtype == np.int64
    assert (int64_matrix != int32_matrix).nnz == 0
    assert (
        quickbag.TfidfTransformer().fit_transform(int64_matrix)
        != quickbag.TfidfTransformer().fit_transform(int32_matrix)
    ).nnz == 0


def test_tfidf_with_large_vocabulary_matches_sklearn():
    tokens = [f"w{i}" for i in np.random.default_rng(0).integers(3000, size=600_000)]
    docs = [" ".join(tokens[start : start + 500]) for start in range(0, len(tokens), 500)]
    expected = get_sklearn_class("TfidfVectorizer")(ngram_range=(1, 2)).fit(docs).transform(docs)
    assert expected.shape[1] > 1 << 19
    assert_same_matrix(quickbag.TfidfVectorizer(ngram_range=(1, 2)).fit_transform(docs), expected)


SEQUENCE_TYPES = [list, tuple, np.array, partial(np.array, dtype=object)]


@pytest.mark.parametrize("container", SEQUENCE_TYPES)
@pytest.mark.parametrize("terms", [["bb", "aa", "a\udc80"], ["aa", 1]])
def test_sequence_vocabulary_matches_sklearn(container, terms):
    assert_matches_sklearn(
        "CountVectorizer", ["aa bb bb"], vocabulary=container(terms), lowercase=False
    )


@pytest.mark.parametrize("container", SEQUENCE_TYPES)
@pytest.mark.parametrize("terms", [["aa", "bb", "aa"], []])
def test_duplicate_or_empty_sequence_vocabulary_raises_like_sklearn(container, terms):
    assert_raises_like_sklearn(
        ValueError, "CountVectorizer", ["aa bb bb"], vocabulary=container(terms), lowercase=False
    )


def test_first_alternative_wins_over_longer_match():
    docs = ["a" * 2000, "aab!"]
    vectorizer = assert_matches_sklearn("CountVectorizer", docs, token_pattern="a|a+b")
    assert vectorizer.transform(docs).toarray().tolist() == [[2000], [2]]
