"""The estimator API: attributes, mutation, overridden hooks, pickling and meta-estimators."""

import copy
import inspect
import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from reference import PARAGRAPHS, VECTORIZERS, assert_same_matrix, get_sklearn_class
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.utils import estimator_checks, get_tags

import quickbag
from quickbag import SequenceVectorizer, TextStats

DROP_IN_CLASSES = [*VECTORIZERS, "TfidfTransformer", "FeatureHasher"]
DOCS = ["zz aa mm Aa", "mm aa zz bb", "The bb"]


def fit_both_libraries(class_name, **params):
    return getattr(quickbag, class_name)(**params).fit(DOCS), get_sklearn_class(class_name)(
        **params
    ).fit(DOCS)


@pytest.mark.parametrize("class_name", DROP_IN_CLASSES)
def test_signature_tags_and_routing_match_sklearn(class_name):
    actual, expected = getattr(quickbag, class_name), get_sklearn_class(class_name)
    assert issubclass(actual, expected)
    assert inspect.signature(actual) == inspect.signature(expected)
    assert get_tags(actual()) == get_tags(expected())
    assert hasattr(actual(), "set_output") == hasattr(expected(), "set_output")
    assert str(actual().get_metadata_routing()) == str(expected().get_metadata_routing())


@pytest.mark.parametrize("params", [{}, {"use_idf": False}, {"vocabulary": ["bb", "aa"]}])
def test_fitted_attributes_match_sklearn(params):
    actual, expected = fit_both_libraries("TfidfVectorizer", **params)
    for attribute in ["idf_", "stop_words_", "n_features_in_", "fixed_vocabulary_", "vocabulary_"]:
        assert hasattr(actual, attribute) == hasattr(expected, attribute)
    assert isinstance(actual, quickbag.CountVectorizer)
    assert "TfidfVectorizer" in actual._repr_html_()
    names = actual.get_feature_names_out()
    assert names.dtype == object
    assert list(names) == list(expected.get_feature_names_out())
    X = expected.transform(DOCS)
    for rows in (X, X.toarray()):
        pairs = zip(actual.inverse_transform(rows), expected.inverse_transform(rows), strict=True)
        assert all(a.dtype == b.dtype and list(a) == list(b) for a, b in pairs)


def test_vocabulary_is_dict_in_column_order():
    vocabulary = quickbag.CountVectorizer(max_features=3).fit(DOCS * 2 + ["bb mm"]).vocabulary_
    assert json.dumps(vocabulary) == '{"aa": 0, "bb": 1, "mm": 2}'
    assert type(pickle.loads(pickle.dumps(vocabulary))) is dict


MUTATIONS = {
    "add": lambda vectorizer: vectorizer.vocabulary_.__setitem__("new", 5),
    "swap": lambda vectorizer: vectorizer.vocabulary_.update(aa=1, bb=0),
    "alias": lambda vectorizer: vectorizer.vocabulary_.__ior__({"bb": 0}),
    "default": lambda vectorizer: vectorizer.vocabulary_.setdefault("new", 5),
    "pop": lambda vectorizer: vectorizer.vocabulary_.pop("zz"),
    "delete": lambda vectorizer: vectorizer.vocabulary_.__delitem__("zz"),
    "assign": lambda vectorizer: setattr(vectorizer, "vocabulary_", {"new": 1, "mm": 0}),
    "lowercase": lambda vectorizer: vectorizer.set_params(lowercase=False),
    "binary": lambda vectorizer: vectorizer.set_params(binary=True, dtype=np.float32),
    "vocabulary": lambda vectorizer: vectorizer.set_params(vocabulary=["new"]),
    "stop list": lambda vectorizer: vectorizer.stop_words.append("aa"),
}


@pytest.mark.parametrize("mutation", MUTATIONS)
def test_transform_uses_mutated_vocabulary_and_parameters(mutation):
    actual, expected = (
        estimator_class(stop_words=["xx"]).fit(DOCS)
        for estimator_class in (quickbag.CountVectorizer, get_sklearn_class("CountVectorizer"))
    )
    docs = [*DOCS, "new"]
    for vectorizer in (actual, expected):
        vectorizer.transform(docs)
        MUTATIONS[mutation](vectorizer)
    for vectorizer in (actual, pickle.loads(pickle.dumps(actual))):
        assert_same_matrix(vectorizer.transform(docs), expected.transform(docs).tocoo().tocsr())
        assert vectorizer.vocabulary_ == expected.vocabulary_


def test_transform_validates_vocabulary_after_removals():
    vectorizer = quickbag.CountVectorizer().fit(DOCS)
    vectorizer.vocabulary_.popitem()
    assert vectorizer.transform(DOCS).shape == (3, 4)
    del vectorizer.vocabulary_["aa"]
    with pytest.raises(ValueError, match="gap"):
        vectorizer.transform(DOCS)
    vectorizer.vocabulary_.clear()
    with pytest.raises(ValueError, match="empty"):
        vectorizer.transform(DOCS)


@pytest.mark.parametrize(
    "mutate",
    [
        lambda vectorizer: vectorizer.idf_.__setitem__(0, 9.0),
        lambda vectorizer: setattr(vectorizer, "idf_", np.arange(5)),
        lambda vectorizer: setattr(vectorizer, "idf_", np.linspace(1, 2, 10)[::2]),
        lambda vectorizer: vectorizer.set_params(norm="l1", sublinear_tf=True),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_transform_uses_mutated_idf_and_weighting(mutate, dtype):
    actual, expected = fit_both_libraries("TfidfVectorizer", dtype=dtype)
    for vectorizer in (actual, expected):
        vectorizer.transform(DOCS)
        mutate(vectorizer)
    assert_same_matrix(actual.transform(DOCS), expected.transform(DOCS))


def test_fixed_vocabulary_requires_fit_only_for_idf():
    assert quickbag.CountVectorizer(vocabulary=["aa"]).transform(DOCS).sum() == 3
    vectorizer = quickbag.TfidfVectorizer(vocabulary=["aa"], norm=None)
    with pytest.raises(NotFittedError):
        vectorizer.transform(DOCS)
    vectorizer.idf_ = np.array([2.0])
    assert vectorizer.transform(DOCS).sum() == 6


OVERRIDES = {
    "build_analyzer": lambda self: str.split,
    "build_tokenizer": lambda self: list,
    "build_preprocessor": lambda self: str.upper,
    "decode": lambda self, doc: doc + " more",
    "get_stop_words": lambda self: {"aa"},
    "_word_ngrams": lambda self, tokens, stop_words=None: tokens[::2],
    "_char_ngrams": lambda self, text: [text[:2]],
    "_char_wb_ngrams": lambda self, text: [text[-2:]],
    "_white_spaces": re.compile("a+"),
}


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("hook", OVERRIDES)
@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
def test_overridden_hooks_match_sklearn(class_name, hook, analyzer):
    actual, expected = (
        type("Subclass", (base,), {hook: OVERRIDES[hook]})(analyzer=analyzer, ngram_range=(1, 2))
        for base in (getattr(quickbag, class_name), get_sklearn_class(class_name))
    )
    assert_same_matrix(actual.fit_transform(DOCS), expected.fit(DOCS).transform(DOCS))


def test_hook_assigned_to_instance_is_used():
    vectorizer = quickbag.CountVectorizer()
    vectorizer.build_analyzer = lambda: list
    assert list(vectorizer.fit(["ba"]).vocabulary_) == ["a", "b"]
    assert "build_analyzer is overridden" in str(quickbag.inspect.engine(vectorizer))


def test_fit_calls_overridden_fit_transform():
    class Subclass(quickbag.CountVectorizer):
        def fit_transform(self, docs, y=None):
            return super().fit_transform([*docs, "extra"])

    assert "extra" in Subclass().fit(DOCS).vocabulary_


@pytest.mark.parametrize("class_name", VECTORIZERS[:2])
@pytest.mark.parametrize("params", [{}, {"vocabulary": ["aa"]}])
def test_failed_fit_leaves_state_unchanged(class_name, params):
    vectorizer = getattr(quickbag, class_name)(**params)
    before = vars(vectorizer).copy()
    with pytest.raises(ValueError, match="row 1"):
        vectorizer.fit(["aa", None])
    assert vars(vectorizer) == before
    X = vectorizer.fit_transform(DOCS)
    with pytest.raises(ValueError, match="row 1"):
        vectorizer.fit_transform(["other", None])
    assert_same_matrix(vectorizer.transform(DOCS), X)


@pytest.mark.parametrize("class_name", VECTORIZERS)
def test_pickle_deepcopy_and_clone_preserve_output(class_name):
    first, second = (
        getattr(quickbag, class_name)(stop_words=["the"]).fit(PARAGRAPHS) for _ in range(2)
    )
    X = first.transform(PARAGRAPHS)
    getattr(first, "vocabulary_", None)
    assert pickle.dumps(first) == pickle.dumps(second)
    for restored in (
        pickle.loads(pickle.dumps(first)),
        copy.deepcopy(first),
        clone(first).fit(PARAGRAPHS),
    ):
        assert_same_matrix(restored.transform(PARAGRAPHS), X)
    assert pickle.loads(pickle.dumps(first.build_analyzer()))("The cat") == ["cat"]


def test_pickle_excludes_pruned_terms():
    vectorizer = quickbag.TfidfVectorizer(min_df=2).fit(["common secret", "common"])
    assert b"common" in pickle.dumps(vectorizer)
    assert b"secret" not in pickle.dumps(vectorizer)


def test_grid_search_scores_match_sklearn():
    frame = pd.DataFrame({"text": PARAGRAPHS[:300]})
    labels = [len(doc) > 100 for doc in frame.text]

    def run_grid_search(get_class):
        union = make_union(
            make_pipeline(get_class("CountVectorizer")(), get_class("TfidfTransformer")()),
            get_class("TfidfVectorizer")(analyzer="char_wb", ngram_range=(2, 3)),
            get_class("HashingVectorizer")(n_features=64, alternate_sign=False),
        )
        model = make_pipeline(ColumnTransformer([("text", union, "text")]), MultinomialNB())
        grid = {"columntransformer__text__tfidfvectorizer__min_df": [1, 5]}
        return GridSearchCV(model, grid, cv=2, n_jobs=2).fit(frame, labels).cv_results_

    actual, expected = (
        run_grid_search(lambda class_name: getattr(quickbag, class_name)),
        run_grid_search(get_sklearn_class),
    )
    assert list(actual["mean_test_score"]) == list(expected["mean_test_score"])


def test_subclass_can_mutate_get_param_names_result():
    class WithoutDtype(quickbag.CountVectorizer):
        @classmethod
        def _get_param_names(cls):
            names = super()._get_param_names()
            names.remove("dtype")
            return names

    expected = quickbag.CountVectorizer().get_params().keys() - {"dtype"}
    assert WithoutDtype().get_params().keys() == WithoutDtype().get_params().keys() == expected


@pytest.mark.parametrize("estimator_class", [SequenceVectorizer, TextStats])
@pytest.mark.parametrize(
    "check_name",
    [
        *["estimator_cloneable", "estimator_repr", "no_attributes_set_in_init", "set_params"],
        *["parameters_default_constructible", "get_params_invariance", "mixin_order"],
        *["do_not_raise_errors_in_init_or_set_params", "valid_tag_types"],
    ],
)
def test_text_transformers_pass_data_independent_estimator_checks(estimator_class, check_name):
    getattr(estimator_checks, f"check_{check_name}")(estimator_class.__name__, estimator_class())
