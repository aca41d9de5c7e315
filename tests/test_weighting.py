"""TermWeighter and BM25Transformer, against their formulas and against bm25s."""

import decimal
import math

import bm25s
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from reference import PARAGRAPHS, assert_same_matrix
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text
from sklearn.utils.estimator_checks import parametrize_with_checks

from quickbag import (
    BM25Transformer,
    CountVectorizer,
    FeatureHasher,
    HashingVectorizer,
    TermWeighter,
)

matrices = st.lists(st.lists(st.integers(0, 3), min_size=4, max_size=4), min_size=1, max_size=6)
WEIGHTER_CLASSES = [TermWeighter, BM25Transformer]


@parametrize_with_checks([TermWeighter(), BM25Transformer()])
def test_weighters_pass_estimator_checks(estimator, check):
    check(estimator)


def compute_expected_weights(train, row, tf, idf, norm):
    weights = []
    for column, count in enumerate(row):
        document_count, document_frequency = (
            len(train),
            sum(train_row[column] > 0 for train_row in train),
        )
        tf_weight = (
            count
            and {
                "count": count,
                "share": count / sum(row),
                "log": 1 + math.log(count),
                "binary": 1,
            }[tf]
        )
        idf_weights = {
            "smooth": 1 + math.log((1 + document_count) / (1 + document_frequency)),
            "plain": document_frequency and math.log10(document_count / document_frequency),
            None: 1,
        }
        weights.append(tf_weight * idf_weights[idf])
    row_norm = {"l1": sum(weights), "l2": math.hypot(*weights), None: 1}[norm]
    return [weight / (row_norm or 1) for weight in weights]


@given(
    train=matrices,
    unseen=matrices,
    tf=st.sampled_from(["count", "share", "log", "binary"]),
    idf=st.sampled_from(["smooth", "plain", None]),
    norm=st.sampled_from(["l1", "l2", None]),
    container=st.sampled_from([np.array, sp.csr_matrix, sp.csc_array]),
)
def test_term_weighter_matches_formulas(train, unseen, tf, idf, norm, container):
    weighter = TermWeighter(tf=tf, idf=idf, norm=norm).fit(container(np.array(train)))
    expected = [compute_expected_weights(train, row, tf, idf, norm) for row in unseen]
    np.testing.assert_allclose(weighter.transform(container(np.array(unseen))).toarray(), expected)


def test_default_term_weighter_matches_tfidf_transformer():
    X = CountVectorizer().fit_transform(PARAGRAPHS)
    actual, expected = TermWeighter().fit_transform(X), text.TfidfTransformer().fit(X)
    # NumPy's logarithm may be off by one bit, depending on the CPU. All else is bit for bit.
    idf = TermWeighter().fit(X).idf_
    np.testing.assert_array_max_ulp(idf, expected.idf_, 1)
    expected.idf_ = idf
    assert_same_matrix(actual, expected.transform(X))


@pytest.mark.parametrize(("k1", "b"), [(1.5, 0.75), (0.9, 0.4), (2, 1), (1.2, 0)])
@pytest.mark.parametrize("hashed", [False, True])
def test_bm25_scores_match_bm25s(k1, b, hashed):
    vectorizer = (
        HashingVectorizer(n_features=2**23, alternate_sign=False, norm=None)
        if hashed
        else CountVectorizer()
    )
    index = BM25Transformer(k1=k1, b=b).fit_transform(vectorizer.fit_transform(PARAGRAPHS))
    analyze, reference_index = (
        vectorizer.build_analyzer(),
        bm25s.BM25(k1=k1, b=b, method="lucene", dtype="float64"),
    )
    reference_index.index([analyze(doc) for doc in PARAGRAPHS], show_progress=False)
    for query in ["class attribute", "the exception is raised raised", "lambda xyzzy"]:
        scores = (vectorizer.transform([query]) @ index.T).toarray()[0]
        np.testing.assert_allclose(scores, reference_index.get_scores(analyze(query)), rtol=1e-6)


@pytest.mark.parametrize("estimator_class", WEIGHTER_CLASSES)
def test_transform_weights_rows_independently(estimator_class):
    X = CountVectorizer().fit_transform(PARAGRAPHS)
    weighter = estimator_class().fit(X[:500])
    assert_same_matrix(weighter.transform(X[600:601]), weighter.transform(X)[600:601])


@pytest.mark.parametrize("make_weighter", [lambda: TermWeighter(tf="log"), BM25Transformer])
def test_noncanonical_matrix_matches_dense_input(make_weighter):
    noncanonical = sp.csr_matrix(([1.0, 2.0, 0.0, 1.0], [0, 0, 1, 1], [0, 3, 4, 4]), (3, 2))
    assert_same_matrix(
        make_weighter().fit_transform(noncanonical),
        make_weighter().fit_transform(noncanonical.toarray()),
    )
    assert noncanonical.data.tolist() == [1, 2, 0, 1]


@pytest.mark.parametrize("estimator_class", WEIGHTER_CLASSES)
def test_invalid_input_and_unfitted_weighter_raise(estimator_class):
    with pytest.raises(ValueError, match="alternate_sign=False, norm=None"):
        estimator_class().fit(HashingVectorizer().transform(PARAGRAPHS))
    with pytest.raises(NotFittedError):
        estimator_class().transform([[1]])
    with pytest.raises(ValueError, match="has 1 features"):
        estimator_class().fit([[1, 2]]).transform([[1]])


def compute_rounded_logarithms(function, arguments):
    with decimal.localcontext(prec=60):
        return [float(function(decimal.Decimal(argument))) for argument in arguments]


def test_logarithms_are_correctly_rounded():
    """So they are the same on every CPU, unlike NumPy's."""
    X, frequencies = np.tri(1500), np.arange(1500, 0, -1)
    odds = (1500 - frequencies + 0.5) / (frequencies + 0.5)
    expected = compute_rounded_logarithms(lambda value: (1 + value).ln(), odds)
    assert BM25Transformer().fit(X).idf_.tolist() == expected
    expected = compute_rounded_logarithms(decimal.Decimal.log10, 1500 / frequencies)
    assert TermWeighter(idf="plain").fit(X).idf_.tolist() == expected
    expected = compute_rounded_logarithms(decimal.Decimal.ln, 1501 / (frequencies + 1))
    assert TermWeighter().fit(X).idf_.tolist() == [value + 1 for value in expected]
    expected = compute_rounded_logarithms(decimal.Decimal.ln, range(1, 10_000))
    actual = TermWeighter(tf="log", idf=None, norm=None).fit_transform([range(1, 10_000)])
    assert actual.data.tolist() == [value + 1 for value in expected]


def test_log_tf_rejects_values_below_one():
    with pytest.raises(ValueError, match=r"stores 0\.25.*norm=None"):
        TermWeighter(tf="log").fit_transform([[2, 0.25]])


@pytest.mark.parametrize(
    "transform",
    [
        CountVectorizer().fit_transform,
        lambda docs: HashingVectorizer(n_features=3, norm=None).transform(docs),
        lambda docs: FeatureHasher(3).transform([dict.fromkeys(docs[0].split(), 1)]),
        lambda docs: BM25Transformer().fit_transform(CountVectorizer().fit_transform(docs)),
    ],
)
def test_scipy_notices_edited_indices(transform):
    X = transform(["one two three four five six"])
    expected = X.data.sum()
    assert X.nnz > 1
    X.indices[:] = 0
    X.sum_duplicates()
    assert X.data.tolist() == [pytest.approx(expected)]
