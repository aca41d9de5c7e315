"""Assertions that compare quickbag's results with scikit-learn's."""

import re
import warnings

import numpy as np
import pytest
from sklearn import feature_extraction
from sklearn.feature_extraction import text

import quickbag

VECTORIZERS = ["CountVectorizer", "TfidfVectorizer", "HashingVectorizer"]


def get_sklearn_class(class_name):
    return getattr(feature_extraction if class_name == "FeatureHasher" else text, class_name)


def assert_same_array(actual, expected):
    assert actual.dtype == expected.dtype
    np.testing.assert_array_equal(actual, expected)
    if actual.dtype in (np.float16, np.float32, np.float64):
        is_number = ~np.isnan(actual)
        assert actual[is_number].tobytes() == expected[is_number].tobytes()


def assert_same_matrix(actual, expected):
    assert type(actual) is type(expected)
    assert actual.shape == expected.shape
    for attribute in ("indptr", "indices", "data"):
        assert_same_array(getattr(actual, attribute), getattr(expected, attribute))


def assert_same_model(actual, expected):
    assert getattr(actual, "vocabulary_", None) == getattr(expected, "vocabulary_", None)
    assert hasattr(actual, "idf_") == hasattr(expected, "idf_")
    if hasattr(expected, "idf_"):
        assert_same_array(actual.idf_, expected.idf_)


def assert_same_error(actual, expected):
    """Assert equal exception types, and equal messages for vocabulary and pruning errors."""
    assert type(actual) is type(expected), (actual, expected)
    if "vocabulary" in str(expected) or "df" in str(expected):
        assert str(actual) == str(expected)


def assert_matches_sklearn(class_name, docs, *, unseen=(), engine="native", **params):
    """Assert that both libraries give the same model and matrices, and return quickbag's estimator.

    An exception from either library fails the test. `unseen` holds more documents to transform.
    `engine` is "native", "mixed", the name of a tokenizer, or None for any.
    """
    estimator_class = getattr(quickbag, class_name)
    with warnings.catch_warnings(action="ignore"):
        expected = get_sklearn_class(class_name)(**params).fit(docs)
        expected_matrix = expected.transform(docs)
        actual = estimator_class(**params)
        assert_same_matrix(actual.fit_transform(docs), expected_matrix)
        assert_same_matrix(actual.transform(docs), expected_matrix)
        assert_same_model(actual, expected)
        assert_same_model(estimator_class(**params).fit(docs), expected)
        assert_same_model(estimator_class(**params).fit(iter(docs)), expected)
        if unseen:
            assert_same_matrix(actual.transform(unseen), expected.transform(unseen))
        report = quickbag.inspect.engine(actual)
    assert engine in (None, "native" if report.native else "mixed", report.tokenizer), report
    return actual


def assert_raises_like_sklearn(error_type, class_name, docs, **params):
    """Assert that scikit-learn raises `error_type`, and that quickbag raises the same error."""
    with warnings.catch_warnings(action="ignore"):
        with pytest.raises(error_type) as expected:
            get_sklearn_class(class_name)(**params).fit(docs).transform(docs)
        with pytest.raises(error_type) as actual:
            getattr(quickbag, class_name)(**params).fit_transform(docs)
    assert_same_error(actual.value, expected.value)


def compare_random_case(class_name, docs, *, unseen=(), engine="native", **params):
    """Compare a case that may be invalid. Return True if it gave a matrix and False if an error.

    The caller must check that most cases give a matrix: see `assert_mostly_matrices`.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            get_sklearn_class(class_name)(**params).fit(docs).transform(docs)
    except (ValueError, TypeError) as error:
        assert_raises_like_sklearn(type(error), class_name, docs, **params)
        return False
    assert_matches_sklearn(class_name, docs, unseen=unseen, engine=engine, **params)
    return True


def assert_mostly_matrices(matrix_count, case_count):
    """Assert that over half of the random cases compared matrices and not errors."""
    assert 2 * matrix_count > case_count, f"{matrix_count} of {case_count} cases gave a matrix"


def tokenize_words(doc):
    return re.findall(r"\w+", doc.lower())


def split_in_python(doc):
    """`str.split`, as a function that quickbag must call."""
    return doc.split()
