"""Subclasses, and code that uses an estimator's internals, work as they do in scikit-learn."""

import copy
import gc
import pickle

import cloudpickle
import numpy as np
import pytest
from comparison import assert_same_matrix, assert_same_model
from sklearn.feature_extraction import text

import quickbag

DOCS = ["zz yy aa", "yy mm", "aa yy yy"]
CLASS_NAMES = ["CountVectorizer", "TfidfVectorizer"]


@pytest.mark.parametrize("params", [{}, {"min_df": 2}, {"vocabulary": ["yy", "aa"]}])
@pytest.mark.parametrize("overrides_fit_step", [False, True])
def test_count_methods_of_tfidf_vectorizer_return_counts(params, overrides_fit_step):
    def call_count_methods(library):
        class Subclass(library.TfidfVectorizer):
            if overrides_fit_step:

                def _count_vocab(self, raw_documents, fixed_vocab):
                    return super()._count_vocab(raw_documents, fixed_vocab)

        unfitted, fitted = Subclass(**params), Subclass(**params).fit(DOCS)
        matrices = [
            super(library.TfidfVectorizer, fitted).transform(DOCS),
            super(library.TfidfVectorizer, unfitted).fit_transform(DOCS).sorted_indices(),
            library.CountVectorizer.transform(unfitted, DOCS),
        ]
        assert not hasattr(unfitted, "idf_")
        return matrices

    for actual, expected in zip(*map(call_count_methods, (quickbag, text)), strict=True):
        assert_same_matrix(actual, expected)


def test_tfidf_transformer_reads_idf_property():
    def transform(library):
        class Subclass(library.TfidfTransformer):
            idf_ = property(lambda self: self._idf, lambda self, v: setattr(self, "_idf", v))

        return Subclass().fit_transform([[3, 1], [0, 2]])

    assert_same_matrix(transform(quickbag), transform(text))


@pytest.mark.parametrize("class_name", CLASS_NAMES)
@pytest.mark.parametrize("method_name", ["fit", "fit_transform", "partial_fit"])
def test_hook_reads_fixed_vocabulary_during_fit(class_name, method_name):
    def make_vectorizer(library):
        class PhraseVectorizer(getattr(library, class_name)):
            def build_analyzer(self):
                self.phrase_count = len(self.vocabulary_)
                return lambda doc: [phrase for phrase in self.vocabulary_ if phrase in doc]

        return PhraseVectorizer(vocabulary=["yy mm", "aa"])

    actual, expected = make_vectorizer(quickbag), make_vectorizer(text).fit(DOCS)
    getattr(actual, method_name)(DOCS)
    assert actual.phrase_count == 2
    assert_same_matrix(actual.transform(DOCS), expected.transform(DOCS))
    for vectorizer in (actual, expected):
        vectorizer.set_params(vocabulary=["zz yy", "yy", "mm"]).fit(DOCS)
    assert_same_matrix(actual.transform(DOCS), expected.transform(DOCS))


def get_raw_state(self):
    return self.__dict__.copy()


def set_raw_state(self, state):
    self.__dict__.update(state)


@pytest.mark.parametrize("class_name", CLASS_NAMES)
@pytest.mark.parametrize("method_name", ["fit", "partial_fit"])
@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize(
    "methods",
    [
        {"__getstate__": get_raw_state},
        {"__setstate__": set_raw_state},
        {"__getstate__": get_raw_state, "__setstate__": set_raw_state},
    ],
)
def test_subclass_with_its_own_pickle_methods(class_name, method_name, is_edited, methods):
    subclass = type("Subclass", (getattr(quickbag, class_name),), methods)
    original = getattr(subclass(), method_name)(DOCS)
    if is_edited:
        original.vocabulary_.update(aa=1, mm=0)
    for duplicate in (copy.copy, copy.deepcopy, lambda v: pickle.loads(cloudpickle.dumps(v))):
        assert_same_matrix(duplicate(duplicate(original)).transform(DOCS), original.transform(DOCS))
        if method_name == "partial_fit":
            assert_same_model(duplicate(original).partial_fit(DOCS), subclass().fit(DOCS * 2))


@pytest.mark.parametrize("class_name", CLASS_NAMES)
def test_attributes_copied_from_sklearn(class_name):
    expected, actual = getattr(text, class_name)().fit(DOCS), getattr(quickbag, class_name)()
    vars(actual).update(vars(expected))
    assert_same_matrix(actual.transform(DOCS), expected.transform(DOCS))
    for vectorizer in (actual, expected):
        vectorizer.vocabulary_.update(aa=1, mm=0)
    assert_same_matrix(actual.transform(DOCS), expected.transform(DOCS))


@pytest.mark.parametrize(
    ("class_name", "X"), [("TfidfVectorizer", DOCS), ("TermWeighter", np.eye(2))]
)
def test_finalizer_runs_only_for_the_estimator(class_name, X):
    finalized = []

    class Subclass(getattr(quickbag, class_name)):
        def __del__(self):
            finalized.append(id(self))

    estimator = Subclass().partial_fit(X)
    estimator.transform(X)
    estimator.fit(X).__getstate__()
    gc.collect()
    assert not finalized
    del estimator
    gc.collect()
    assert len(finalized) == 1


@pytest.mark.parametrize("class_name", CLASS_NAMES)
def test_subclass_with_its_own_setattr(class_name):
    class Subclass(getattr(quickbag, class_name)):
        def __setattr__(self, name, value):
            self.__dict__[name] = value

    expected = getattr(text, class_name)().fit(DOCS).transform(DOCS)
    assert_same_matrix(Subclass().fit(DOCS).transform(DOCS), expected)
