"""Pruning under quickbag's own names, which has none of scikit-learn's accidents."""

import random
from collections import Counter

import numpy as np
import pytest
from reference import assert_matches_sklearn

import quickbag
from quickbag import Analyzer, CountVectorizer, SequenceVectorizer, TfidfVectorizer

FIT_METHODS = ["fit", "fit_transform", "partial_fit"]


def fit_terms(vectorizer, method, docs):
    getattr(vectorizer, method)(docs)
    return list(vectorizer.vocabulary_)


@pytest.mark.parametrize("method", FIT_METHODS)
@pytest.mark.parametrize("document_count", [6, 49, 100])
def test_fraction_keeps_term_at_exactly_that_frequency(method, document_count):
    # Term i is in i documents.
    docs = [
        " ".join(f"t{i:03}" for i in range(row + 1, document_count + 1))
        for row in range(document_count)
    ]
    for frequency in range(1, document_count + 1):
        fraction = frequency / document_count
        vectorizer = CountVectorizer(analyzer=Analyzer(), min_df=fraction, max_df=fraction)
        assert fit_terms(vectorizer, method, docs) == [f"t{frequency:03}"]
        assert (
            min(fit_terms(SequenceVectorizer(min_df=fraction), "fit", docs)) == f"t{frequency:03}"
        )


@pytest.mark.parametrize("min_df", [0.14, np.float64(0.14)])
def test_fraction_is_exact_for_ngrams_but_not_for_sklearn_tokens(min_df):
    docs = ["rare pair"] * 14 + ["other"] * 86
    vectorizer = TfidfVectorizer(analyzer=Analyzer(ngram_range=(2, 2)), min_df=min_df)
    assert fit_terms(vectorizer, "fit_transform", docs) == ["rare pair"]
    assert_matches_sklearn("CountVectorizer", docs, min_df=min_df)


@pytest.mark.parametrize("method", FIT_METHODS)
@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("max_features", [1, 17, 400])
def test_max_features_tie_goes_to_first_term(method, binary, max_features):
    generator = random.Random(max_features)
    docs = [[f"t{generator.randrange(900)}" for _ in range(300)] for _ in range(5)]
    counts = Counter(token for doc in docs for token in (set(doc) if binary else doc))
    expected = sorted(sorted(counts, key=lambda term: (-counts[term], term))[:max_features])
    vectorizer = CountVectorizer(analyzer=Analyzer(), max_features=max_features, binary=binary)
    assert fit_terms(vectorizer, method, list(map(" ".join, docs))) == expected


@pytest.mark.parametrize("ngram_range", [(1, 13), (11, 14), (13, 13), (15, 40), (250, 260)])
@pytest.mark.parametrize("min_df", [1, 2])
def test_long_ngrams_match_sklearn(ngram_range, min_df):
    generator = random.Random(0)
    passage = generator.choices(["aa", "bb", "cc"], k=300)
    docs = [
        " ".join(passage[generator.randrange(30) : generator.randrange(270, 300)]) for _ in range(4)
    ]
    docs += [" ".join(passage), " ".join(passage[:13]), "", "aa " * 45]
    with quickbag.config_context(n_threads=3):
        assert_matches_sklearn("TfidfVectorizer", docs, ngram_range=ngram_range, min_df=min_df)


def test_literal_unknown_token_has_only_the_unknown_index():
    vectorizer = SequenceVectorizer(analyzer=str.split, unknown="index", max_features=1)
    assert vectorizer.fit_transform(["<unk> <unk> ship"]).tolist() == [[1, 1, 2]]
    assert SequenceVectorizer(analyzer=str.split).fit(["<unk>"]).vocabulary_ == {"<unk>": 1}
