"""Helpers that run a function with and without ``patch_sklearn``."""

import warnings
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd
import scipy.sparse as sp
from comparison import assert_same_array, assert_same_matrix
from sklearn.feature_extraction import text

import quickbag


@contextmanager
def patched_sklearn():
    quickbag.patch_sklearn()
    try:
        yield
    finally:
        quickbag.unpatch_sklearn()


def count_python_calls(function):
    """Return the number of documents that scikit-learn's Python analyzer gets during `function`."""
    with patch.object(text, "_analyze", wraps=text._analyze) as analyze:
        function()
    return analyze.call_count


def assert_same_outcome(function, may_raise=False):
    """Assert that the patch changes no result, error or warning, and return the result.

    With `may_raise`, the type and message of an exception are the result.
    """
    expected = _record_outcome(function, may_raise)
    with patched_sklearn():
        actual = _record_outcome(function, may_raise)
    assert_same_value(actual, expected)
    return actual[0]


def _record_outcome(function, may_raise):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = function()
        except Exception as error:
            if not may_raise:
                raise
            result = type(error), str(error)
    return result, {(warning.category, str(warning.message)) for warning in caught}


def assert_same_value(actual, expected):
    # scikit-learn's vocabulary_ has np.int64 values after pruning.
    assert type(actual) is type(expected) or isinstance(expected, np.int64), (actual, expected)
    if sp.issparse(expected):
        assert_same_matrix(actual, expected)
    elif isinstance(expected, np.ndarray):
        assert_same_array(actual, expected)
    elif isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(actual, expected, check_exact=True)
    elif isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        assert_same_value([actual[key] for key in expected], list(expected.values()))
    elif isinstance(expected, list | tuple):
        assert len(actual) == len(expected), (actual, expected)
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_same_value(actual_item, expected_item)
    else:
        assert actual == expected
