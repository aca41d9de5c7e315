"""scikit-learn's installed tests of TruncatedSVD, run on quickbag's class."""

import importlib
from unittest.mock import patch

import pytest
from sklearn import decomposition
from sklearn.utils.estimator_checks import parametrize_with_checks

import quickbag

with patch.object(decomposition, "TruncatedSVD", quickbag.TruncatedSVD):
    MODULE = importlib.import_module("sklearn.decomposition.tests.test_truncated_svd")
TESTS = {name: test for name, test in vars(MODULE).items() if name.startswith("test_")}
globals().update(TESTS, X_sparse=MODULE.X_sparse)


@pytest.fixture(params=[0, 42])
def global_random_seed(request):
    """scikit-learn defines this fixture in its own conftest."""
    return request.param


def test_class_patch_applies_only_to_imported_tests():
    assert MODULE.TruncatedSVD is quickbag.TruncatedSVD is not decomposition.TruncatedSVD
    assert len(TESTS) >= 10


@parametrize_with_checks([quickbag.TruncatedSVD(1)])
def test_estimator_checks(estimator, check):
    check(estimator)
