"""The patched methods of scikit-learn's ``DictVectorizer``."""

from collections.abc import Mapping
from typing import Any

from quickbag._dict_vectorizer import fit_transform_rows, fit_vocabulary, transform_rows
from quickbag._model.vocabulary import Vocabulary
from quickbag._patch.inputs import needs_original
from quickbag._patch.vectorizers import allows_lazy_state
from quickbag._sklearn.plain_vocabulary import assign_names, assign_vocabulary, compile_vocabulary
from quickbag._sklearn.private_api import DICT_HOOKS, SklearnEstimator, fit_method


@fit_method
def fit_features(vectorizer: SklearnEstimator, X: Any, y: object = None) -> Any:
    # Only scikit-learn's other methods accept a single mapping.
    if DICT_HOOKS.find_overrides(vectorizer) or isinstance(X, Mapping):
        return NotImplemented
    _assign_features(vectorizer, fit_vocabulary(vectorizer, X))
    return vectorizer


@fit_method
def fit_transform_features(vectorizer: SklearnEstimator, X: Any, y: object = None) -> Any:
    if DICT_HOOKS.find_overrides(vectorizer) or needs_original(vectorizer, X):
        return NotImplemented
    vocabulary, matrix = fit_transform_rows(vectorizer, X)
    _assign_features(vectorizer, vocabulary)
    return matrix


def transform_features(vectorizer: SklearnEstimator, X: Any) -> Any:
    if (
        DICT_HOOKS.find_overrides(vectorizer)
        or needs_original(vectorizer, X)
        or "feature_names_" not in vectorizer.__dict__
        or (vocabulary := compile_vocabulary(vectorizer)) is None
    ):
        return NotImplemented
    return transform_rows(vectorizer, X, vocabulary)


def _assign_features(vectorizer: SklearnEstimator, vocabulary: Vocabulary) -> None:
    is_lazy = allows_lazy_state(vectorizer)
    assign_names(vectorizer, vocabulary, is_lazy)
    assign_vocabulary(vectorizer, vocabulary, is_lazy)
