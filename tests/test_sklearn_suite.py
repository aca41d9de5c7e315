"""scikit-learn's installed tests of the five drop-in classes, run on quickbag's classes."""

import importlib
from contextlib import ExitStack
from unittest.mock import patch

from sklearn import feature_extraction
from sklearn.feature_extraction import text

import quickbag

TEXT_CLASSES = ["CountVectorizer", "HashingVectorizer", "TfidfTransformer", "TfidfVectorizer"]


def import_sklearn_tests(name):
    with ExitStack() as patches:
        for class_name in TEXT_CLASSES:
            patches.enter_context(patch.object(text, class_name, getattr(quickbag, class_name)))
        patches.enter_context(
            patch.object(feature_extraction, "FeatureHasher", quickbag.FeatureHasher)
        )
        module = importlib.import_module(f"sklearn.feature_extraction.tests.{name}")
    globals().update(
        {name: test for name, test in vars(module).items() if name.startswith("test_")}
    )
    return module


MODULES = [import_sklearn_tests("test_text"), import_sklearn_tests("test_feature_hasher")]


def test_class_patches_apply_only_to_imported_tests():
    for class_name in TEXT_CLASSES:
        assert (
            getattr(MODULES[0], class_name)
            is getattr(quickbag, class_name)
            is not getattr(text, class_name)
        )
    for module in MODULES:
        tests = {name: test for name, test in vars(module).items() if name.startswith("test_")}
        assert len(tests) >= 10
        assert tests.items() <= globals().items()
    assert MODULES[1].FeatureHasher is quickbag.FeatureHasher
