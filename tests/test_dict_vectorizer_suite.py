"""scikit-learn's installed tests of DictVectorizer, run on quickbag's class."""

import pytest
from sklearn.feature_extraction.tests import test_dict_vectorizer as sklearn_tests
from sklearn.feature_extraction.tests.test_dict_vectorizer import *  # noqa: F403

import quickbag


@pytest.fixture(autouse=True)
def swap_class(monkeypatch):
    monkeypatch.setattr(sklearn_tests, "DictVectorizer", quickbag.DictVectorizer)


@pytest.fixture
def global_random_seed():
    return 0
