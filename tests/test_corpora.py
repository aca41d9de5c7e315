"""Comparisons on real corpora. These tests need the directory that QUICKBAG_CORPORA names."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from reference import (
    assert_matches_sklearn,
    assert_same_matrix,
    assert_same_model,
    get_corpus_path,
    get_sklearn_class,
    load_corpus,
)
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import MultinomialNB

import quickbag

CORPUS_NAMES = [
    "imdb",
    "tweets",
    "places",
    "novels",
    "udhr",
    "ru",
    "de",
    "fr",
    "tr",
    "zh",
    "ja",
    "hi",
    "ar",
]


@pytest.mark.parametrize("corpus_name", CORPUS_NAMES)
def test_tfidf_matches_sklearn_on_full_corpus(corpus_name):
    docs = load_corpus(corpus_name)
    actual, expected = quickbag.TfidfVectorizer(), get_sklearn_class("TfidfVectorizer")().fit(docs)
    assert_same_matrix(actual.fit_transform(docs), expected.transform(docs))
    assert_same_model(actual, expected)
    assert quickbag.inspect.engine(actual).native


@pytest.mark.parametrize("corpus_name", CORPUS_NAMES)
@pytest.mark.parametrize(
    ("class_name", "params"),
    [
        ("HashingVectorizer", {"ngram_range": (1, 2), "strip_accents": "unicode"}),
        ("TfidfVectorizer", {"ngram_range": (1, 3), "min_df": 2, "max_features": 5000}),
        ("CountVectorizer", {"analyzer": "char_wb", "ngram_range": (2, 4)}),
        ("CountVectorizer", {"analyzer": "char", "ngram_range": (1, 2)}),
        ("CountVectorizer", {"token_pattern": r"\b[^\W\d]+(?:['-]\w+)*\b|[!?]"}),
    ],
)
def test_options_match_sklearn_on_corpus_sample(corpus_name, class_name, params):
    docs = [doc[:50_000] for doc in load_corpus(corpus_name)]
    step = sum(map(len, docs)) // 200_000
    assert_matches_sklearn(class_name, docs[::step], unseen=docs[1::step], **params)


def test_sms_matrix_and_accuracy_match_known_values():
    sms = pd.read_table(get_corpus_path("sms.tsv"), header=None)
    train, test, y_train, y_test = train_test_split(sms[1], sms[0], random_state=1)
    vectorizer = assert_matches_sklearn("CountVectorizer", train)
    X = vectorizer.transform(train)
    assert (X.shape, X.nnz) == ((4179, 7456), 55_209)
    assert (
        round(MultinomialNB().fit(X, y_train).score(vectorizer.transform(test), y_test), 6)
        == 0.988514
    )


def test_tfidf_matches_sklearn_on_latin1_csv():
    assert_matches_sklearn(
        "TfidfVectorizer", pd.read_csv(get_corpus_path("spam.csv"), encoding="latin-1")["v2"]
    )


@cache
def load_imdb_training_split():
    order = np.arange(25_000)
    np.random.RandomState(0).shuffle(order)
    labels = np.array(get_corpus_path("imdb.labels").read_text().split())[order]
    return train_test_split(
        [load_corpus("imdb")[i] for i in order], stratify=labels, random_state=0
    )[0]


def test_imdb_shape_and_nonzero_count_match_known_values():
    X = quickbag.CountVectorizer().fit_transform(load_imdb_training_split())
    assert (X.shape, X.nnz) == ((18_750, 66_651), 2_580_448)


@pytest.mark.parametrize(
    ("line_break", "params", "column_count"),
    [
        ("<br />", {"min_df": 2}, 39_825),
        ("<br />", {"min_df": 4}, 26_928),
        ("<br />", {"min_df": 4, "ngram_range": (2, 2)}, 128_426),
        ("<br />", {"min_df": 4, "ngram_range": (1, 2)}, 155_354),
        ("<br />", {"min_df": 4, "ngram_range": (1, 3)}, 254_274),
        ("<br />", {"min_df": 4, "ngram_range": (1, 4)}, 289_443),
        ("<br />", {"min_df": 4, "ngram_range": (1, 2), "stop_words": "english"}, 81_085),
        ("<br />", {"ngram_range": (1, 4)}, 7_815_528),
        (" ", {"min_df": 4, "ngram_range": (4, 4)}, 31_585),
        (" ", {"min_df": 4, "ngram_range": (4, 4), "stop_words": "english"}, 369),
        (" ", {"min_df": 4, "ngram_range": (2, 5), "analyzer": "char_wb"}, 164_632),
    ],
)
def test_imdb_column_count_matches_known_value(line_break, params, column_count):
    docs = [doc.replace("<br />", line_break) for doc in load_imdb_training_split()]
    assert quickbag.CountVectorizer(**params).fit_transform(docs).shape[1] == column_count
