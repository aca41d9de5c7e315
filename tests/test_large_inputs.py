"""Very large documents, tokens, vocabularies and n-gram ranges."""

import itertools

import pytest
from reference import (
    VECTORIZERS,
    assert_matches_sklearn,
)
from workloads import PARAMETER_SETS, scale_size

import quickbag
from quickbag import CountVectorizer


def sum_counts(class_name, docs, params):
    """Return the sum of all counts, and the count matrix."""
    unweighted = (
        {"alternate_sign": False, "norm": None} if class_name == "HashingVectorizer" else {}
    )
    X = getattr(quickbag, class_name)(**params, **unweighted).fit_transform(docs)
    return X.sum(), X


def count_expected_terms(token_count, params):
    return 2 * token_count - 1 if "ngram_range" in params else token_count


parametrize_vectorizers = pytest.mark.parametrize(
    ("class_name", "params"),
    list(itertools.product(["CountVectorizer", "HashingVectorizer"], PARAMETER_SETS)),
)


@parametrize_vectorizers
def test_large_document_gives_exact_term_count(class_name, params):
    fragment = "".join(f"word{n:05} " for n in range(10_000))
    repeat_count = scale_size(10**9) // len(fragment)
    assert sum_counts(class_name, [fragment * repeat_count], params)[0] == count_expected_terms(
        10_000 * repeat_count, params
    )


@parametrize_vectorizers
def test_long_token_counts_once(class_name, params):
    assert sum_counts(class_name, ["ab" * scale_size(5 * 10**7)], params)[0] == 1


@parametrize_vectorizers
def test_many_empty_documents_keep_their_rows(class_name, params):
    count, X = sum_counts(class_name, [""] * scale_size(10**7) + ["word"], params)
    assert (count, X.shape[0]) == (1, scale_size(10**7) + 1)


@parametrize_vectorizers
def test_all_distinct_tokens_are_counted(class_name, params):
    docs = [
        " ".join(map(str, range(first, first + 100)))
        for first in range(100, scale_size(2 * 10**7), 100)
    ]
    count, X = sum_counts(class_name, docs, params)
    assert count == len(docs) * count_expected_terms(100, params)
    assert class_name == "HashingVectorizer" or X.shape[1] == count


@parametrize_vectorizers
def test_repeated_token_gives_exact_count(class_name, params):
    assert sum_counts(class_name, ["aa " * scale_size(10**8)], params)[1].max() == scale_size(10**8)


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
def test_large_ngram_range_matches_sklearn(class_name, analyzer):
    docs = [" ".join(map(str, range(10, 60 + scale_size(400)))), "short one"]
    assert_matches_sklearn(class_name, docs, analyzer=analyzer, ngram_range=(1, 1000))


@pytest.mark.parametrize(
    "template", ["{:012}", "{:07}" + "x" * 40, "x" * 40 + "{:07}", "x" * 90 + "{:07}x"]
)
def test_terms_with_common_affixes_get_distinct_columns(template):
    terms = [template.format(n) for n in range(scale_size(4 * 10**6))]
    vectorizer = CountVectorizer()
    assert vectorizer.fit_transform(terms).indices.tolist() == list(range(len(terms)))
    assert vectorizer.transform(terms[::-1]).indices.tolist() == list(range(len(terms)))[::-1]
