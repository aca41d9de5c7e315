"""The table of patched attributes, and the implementations that need only a few lines."""

from typing import Any

from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction import DictVectorizer, FeatureHasher, text
from sklearn.utils.validation import check_is_fitted

from quickbag._hashing import hash_documents, hash_features
from quickbag._patch import mappings, vectorizers
from quickbag._patch.dispatch import Method, make_dispatcher
from quickbag._patch.inputs import needs_original, open_plain_documents
from quickbag._sklearn import params, private_api
from quickbag._sklearn.plain_vocabulary import NAMES_PROPERTY, VOCABULARY_PROPERTY
from quickbag._sklearn.private_api import SklearnEstimator, fit_method
from quickbag._svd import fit_components, project_rows
from quickbag._tfidf import apply_transformer, fit_transformer


def validate_parameters(estimator: SklearnEstimator) -> Any:
    is_valid = type(estimator) in CLASSES and private_api.has_valid_scalar_parameters(estimator)
    return None if is_valid else NotImplemented


def transform_hashed_documents(vectorizer: SklearnEstimator, X: Any) -> Any:
    source, hasher = open_plain_documents(vectorizer, X), params.read_hasher(vectorizer)
    if source is None or hasher is None:
        return NotImplemented
    matrix = hash_documents(vectorizer, hasher, source)
    return matrix if len(matrix.indptr) > 1 else NotImplemented


def transform_hashed_features(hasher: SklearnEstimator, raw_X: Any) -> Any:
    if needs_original(hasher, raw_X):
        return NotImplemented
    matrix = hash_features(hasher, raw_X)
    return matrix if len(matrix.indptr) > 1 else NotImplemented


@fit_method
def fit_idf(transformer: SklearnEstimator, X: Any, y: object = None) -> Any:
    fit_transformer(transformer, X, None, min_row_count=1)
    return transformer


def apply_idf(transformer: SklearnEstimator, X: Any, copy: bool = True) -> Any:
    check_is_fitted(transformer)
    return apply_transformer(transformer, X, copy, min_row_count=1)


@fit_method
def fit_svd(svd: SklearnEstimator, X: Any, y: object = None) -> Any:
    return fit_components(svd, X)


IMPLEMENTATIONS: dict[type, dict[str, Method]] = {
    text.TfidfVectorizer: {
        "fit": vectorizers.fit_weights,
        "fit_transform": vectorizers.fit_transform_weights,
        "transform": vectorizers.transform_weights,
    },
    text.TfidfTransformer: {"fit": fit_idf, "transform": apply_idf},
    text.HashingVectorizer: {"transform": transform_hashed_documents},
    FeatureHasher: {"transform": transform_hashed_features},
    DictVectorizer: {
        "fit": mappings.fit_features,
        "fit_transform": mappings.fit_transform_features,
        "transform": mappings.transform_features,
    },
    TruncatedSVD: {"fit_transform": fit_svd, "transform": project_rows},
}
CLASSES = {text.CountVectorizer, *IMPLEMENTATIONS}

ATTRIBUTES: dict[tuple[type, str], object] = {
    (DictVectorizer, "feature_names_"): NAMES_PROPERTY,
    **{(owner, "vocabulary_"): VOCABULARY_PROPERTY for owner in vectorizers.STATE_GETTERS},
    **{(owner, "__getstate__"): method for owner, method in vectorizers.STATE_GETTERS.items()},
    **{(text.CountVectorizer, name): method for name, method in vectorizers.COUNT_METHODS.items()},
    **{
        (owner, name): private_api.wrap_output(owner, name, make_dispatcher(owner, name, function))
        for owner, methods in IMPLEMENTATIONS.items()
        for name, function in methods.items()
    },
    **{
        (owner, "_validate_params"): make_dispatcher(owner, "_validate_params", validate_parameters)
        for owner in CLASSES
    },
}
