"""``patch_sklearn``: programs give the results that they give without it, from native counting."""

import io
import warnings
from collections import defaultdict
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from patching import assert_same_outcome, count_python_calls, patched_sklearn
from reference import PARAGRAPHS, VECTORIZERS, assert_same_matrix, get_sklearn_class
from sklearn.decomposition import TruncatedSVD, _truncated_svd
from sklearn.feature_extraction import DictVectorizer, FeatureHasher, _dict_vectorizer, text

import quickbag

DOCS = ["a bad film", "bad plot", "good film", "the good plot, the good cast"]
CORPUS = PARAGRAPHS[:60]
PARAMETER_SETS = [
    {},
    {"ngram_range": (1, 2), "stop_words": "english", "binary": True},
    {"analyzer": "char_wb", "ngram_range": (2, 3), "dtype": np.float32},
    {"tokenizer": str.split, "strip_accents": "unicode"},
    {"analyzer": lambda doc: doc.split()[:3]},
]
VOCABULARY_PARAMETER_SETS = [
    {"min_df": 2, "max_df": 0.9},
    {"max_features": 20},
    {"max_features": 20, "analyzer": quickbag.Analyzer(stem=True)},
    {"vocabulary": ["the", "And", "of"]},
    {"vocabulary": {"the": 1, "of": 0}},
    {"analyzer": lambda doc: [len(word) for word in doc.split()]},
]


def describe_fit(vectorizer, docs):
    """Return everything that a program can read from a fitted vectorizer."""
    matrix = vectorizer.fit(docs).transform(docs)
    state = vectorizer.__getstate__().keys() - {"_stop_words_id"}
    if not hasattr(vectorizer, "vocabulary_"):
        return matrix, state
    names, terms = vectorizer.get_feature_names_out(), vectorizer.inverse_transform(matrix)
    return matrix, state, names, terms, vectorizer.vocabulary_, getattr(vectorizer, "idf_", None)


@pytest.mark.parametrize(
    ("class_name", "params"),
    [
        *[(name, params) for name in VECTORIZERS for params in PARAMETER_SETS],
        *[(name, params) for name in VECTORIZERS[:2] for params in VOCABULARY_PARAMETER_SETS],
        ("TfidfVectorizer", {"sublinear_tf": True, "norm": "l1", "smooth_idf": False}),
        ("TfidfVectorizer", {"use_idf": False, "dtype": np.int64}),
    ],
)
def test_fitted_vectorizer_matches_unpatched(class_name, params):
    kind = get_sklearn_class(class_name)
    assert_same_outcome(lambda: describe_fit(kind(**params), CORPUS))
    with warnings.catch_warnings(action="ignore"):
        expected = kind(**params).fit(CORPUS).transform(CORPUS)
        with patched_sklearn():
            actual = kind(**params).fit_transform(CORPUS)
    assert_same_matrix(actual.sorted_indices(), expected)


def test_text_option_beside_analyzer_is_ignored():
    params = {"analyzer": quickbag.Analyzer(), "ngram_range": (1, 2)}
    assert_same_outcome(lambda: describe_fit(text.TfidfVectorizer(**params), DOCS))


@settings(max_examples=100)
@given(
    st.sampled_from(VECTORIZERS),
    st.sampled_from(PARAMETER_SETS),
    st.lists(st.text("ab Éß\n中\u0301", max_size=12) | st.binary(max_size=4), max_size=4),
)
def test_random_documents_match_unpatched(class_name, params, docs):
    kind = get_sklearn_class(class_name)
    assert_same_outcome(lambda: describe_fit(kind(**params), docs), may_raise=True)


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("container", [list, tuple, iter, np.array, pd.Series, pl.Series, set])
def test_existing_subclass_and_instance_run_natively(class_name, container):
    class Subclass(get_sklearn_class(class_name)):
        def transform(self, documents):
            return super().transform(documents) * 2

    fitted = Subclass().fit(DOCS)

    def transform_and_refit():
        return fitted.transform(container(DOCS)), Subclass().fit_transform(container(DOCS))

    assert count_python_calls(transform_and_refit) == 2 * len(DOCS)
    with patched_sklearn():
        assert count_python_calls(transform_and_refit) == 0
    assert_same_outcome(lambda: fitted.transform(container(DOCS)))


class Markup(str):
    def lower(self):
        return "markup " + self


UNUSUAL_DOCUMENTS = {
    "data frame": lambda: pd.DataFrame({"film": DOCS}),
    "wide data frame": lambda: pd.DataFrame({"film": DOCS, "plot": DOCS}),
    "polars data frame": lambda: pl.DataFrame({"film": DOCS}),
    "dict of columns": lambda: {"film": DOCS, "plot": DOCS},
    "2-D array": lambda: np.array(DOCS)[:, None],
    "arrow array": lambda: pa.array(DOCS),
    "None": lambda: ["film", None],
    "NaN": lambda: pd.Series(["film", np.nan]),
    "invalid UTF-8": lambda: [b"film \xff"],
    "str": lambda: "film",
    "int": lambda: 3,
    "empty list": list,
    "empty iterator": lambda: iter([]),
    "str subclass": lambda: [Markup("film")],
    "unsegmented script": lambda: ["我喜欢喝绿茶，你喜欢喝咖啡"] * 50,
}


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("name", UNUSUAL_DOCUMENTS)
def test_unusual_input_gives_unpatched_result_error_and_warnings(class_name, name):
    kind, make_documents = get_sklearn_class(class_name), UNUSUAL_DOCUMENTS[name]
    assert_same_outcome(lambda: kind().fit(DOCS).transform(make_documents()), may_raise=True)
    assert_same_outcome(lambda: kind().fit(make_documents()).transform(DOCS), may_raise=True)


@pytest.mark.parametrize("container", [list, iter])
@pytest.mark.parametrize(
    "make_vectorizer",
    [
        lambda: text.CountVectorizer(dtype=np.int8),
        lambda: text.CountVectorizer(dtype=np.int8, max_features=1),
        lambda: text.HashingVectorizer(dtype=np.int8, norm=None, n_features=4),
    ],
)
def test_overflowing_count_wraps_around(make_vectorizer, container):
    docs = ["aa " * 200, "bb"]
    assert_same_outcome(lambda: make_vectorizer().fit(container(docs)).transform(container(docs)))


def test_consumed_input_is_not_read_again():
    with patched_sklearn():
        with pytest.raises(ValueError, match="row 1"):
            text.CountVectorizer().fit(iter(["film", None, "plot"]))
        with pytest.raises(OverflowError):
            files = [io.StringIO("aa " * 200), io.StringIO("bb")]
            text.CountVectorizer(input="file", dtype=np.int8).fit_transform(files)


def test_error_of_user_callable_is_raised_once():
    calls = []

    def analyze(document):
        calls.append(document)
        raise ValueError("the analyzer failed")

    with patched_sklearn(), pytest.raises(ValueError, match="the analyzer failed"):
        text.TfidfVectorizer(analyzer=analyze).fit(DOCS)
    assert calls == DOCS[:1]


def swap_columns(vectorizer):
    vocabulary = vectorizer.vocabulary_
    vocabulary["bad"], vocabulary["good"] = vocabulary["good"], vocabulary["bad"]


def assign_then_edit(vectorizer):
    vectorizer.vocabulary_ = mapping = dict(vectorizer.vocabulary_)
    vectorizer.transform(DOCS)
    mapping["unseen"] = mapping.pop("bad")


def assign_defaultdict(vectorizer):
    vectorizer.vocabulary_ = defaultdict(int, vectorizer.vocabulary_)


@pytest.mark.parametrize("class_name", VECTORIZERS[:2])
@pytest.mark.parametrize(
    "edit",
    [
        swap_columns,
        assign_then_edit,
        assign_defaultdict,
        lambda vectorizer: vectorizer.vocabulary_.update(unseen=6),
        lambda vectorizer: vectorizer.vocabulary_.clear(),
        lambda vectorizer: vars(vectorizer)["vocabulary_"].pop("the"),
        lambda vectorizer: delattr(vectorizer, "vocabulary_"),
        lambda vectorizer: vectorizer.set_params(lowercase=False, binary=True),
        lambda vectorizer: setattr(vectorizer, "idf_", np.arange(6.0)),
    ],
)
def test_edit_after_transform_takes_effect(class_name, edit):
    def edit_and_transform():
        vectorizer = get_sklearn_class(class_name)().fit(DOCS)
        vectorizer.transform(DOCS)
        edit(vectorizer)
        return vectorizer.transform([*DOCS, "unseen Good film"])

    assert_same_outcome(edit_and_transform, may_raise=True)


def make_override(name):
    def reverse_tokens(self):
        return lambda doc: doc[::-1].split()

    def double_counts(self, raw_documents, fixed_vocab):
        vocabulary, counts = text.CountVectorizer._count_vocab(self, raw_documents, fixed_vocab)
        return vocabulary, counts * 2

    def raise_min_df(self, X, vocabulary, high, low, limit):
        return text.CountVectorizer._limit_features(self, X, vocabulary, high, 2, limit)

    def load_vocabulary(self):
        self.vocabulary_, self.fixed_vocabulary_, self.vocabulary = {"film": 0}, True, ["film"]

    return {
        "build_tokenizer": reverse_tokens,
        "get_stop_words": lambda self: {"film"},
        "_count_vocab": double_counts,
        "_limit_features": raise_min_df,
        "_sort_features": lambda self, X, vocabulary: X,
        "_validate_vocabulary": load_vocabulary,
    }[name]


@pytest.mark.parametrize("class_name", VECTORIZERS[:2])
@pytest.mark.parametrize(
    "name",
    [
        *("build_tokenizer", "get_stop_words", "_count_vocab", "_limit_features"),
        *("_sort_features", "_validate_vocabulary"),
    ],
)
def test_overridden_step_is_called(class_name, name):
    subclass = type("Subclass", (get_sklearn_class(class_name),), {name: make_override(name)})
    assert_same_outcome(lambda: describe_fit(subclass(), DOCS))


def test_method_replaced_on_sklearn_class_after_patch_is_called(monkeypatch):
    with patched_sklearn():
        monkeypatch.setattr(text._VectorizerMixin, "build_tokenizer", lambda self: list)
        assert text.CountVectorizer().fit(["ab"]).vocabulary_ == {"a": 0, "b": 1}


def test_class_between_tfidf_and_count_vectorizer_is_called():
    class PrefixedCounts(text.CountVectorizer):
        def fit_transform(self, raw_documents, y=None):
            return super().fit_transform([f"prefix {doc}" for doc in raw_documents])

        def transform(self, raw_documents):
            return super().transform([f"prefix {doc}" for doc in raw_documents])

    class PrefixedWeights(text.TfidfVectorizer, PrefixedCounts):
        pass

    for kind in (PrefixedCounts, PrefixedWeights):
        assert "prefix" in assert_same_outcome(lambda kind=kind: describe_fit(kind(), DOCS))[2]


def test_keyword_arguments_and_sparse_interface():
    def call_with_keywords():
        vectorizer = text.TfidfVectorizer().fit(raw_documents=DOCS, y=None)
        with sklearn.config_context(sparse_interface="sparray"):
            return (
                vectorizer.transform(raw_documents=DOCS),
                text.HashingVectorizer().transform(X=[Markup("film")]),
            )

    assert_same_outcome(call_with_keywords)


@pytest.mark.parametrize("class_name", [*VECTORIZERS, "TfidfTransformer", "FeatureHasher"])
def test_invalid_parameter_gives_unpatched_error(class_name):
    estimator = get_sklearn_class(class_name)()
    estimator.input = estimator.norm = estimator.input_type = "invalid"
    error = assert_same_outcome(lambda: estimator.fit(DOCS), may_raise=True)
    assert "must be a str among" in error[1]


@pytest.mark.parametrize("params", [{}, {"sublinear_tf": True, "norm": None}, {"use_idf": False}])
@pytest.mark.parametrize(
    "counts",
    [
        [[3, 0], [1, 1]],
        sp.csc_array([[3, 0], [1, 1]], dtype=np.float32),
        sp.csr_matrix(([0.0, -1.0, 2.0], [1, 0, 1], [0, 2, 3])),
        np.zeros((0, 2)),
    ],
)
def test_tfidf_transformer_matches_unpatched(params, counts):
    def fit_and_transform():
        transformer = text.TfidfTransformer(**params)
        return transformer.fit_transform(counts), vars(transformer)

    assert_same_outcome(fit_and_transform, may_raise=isinstance(counts, np.ndarray))


@pytest.mark.parametrize(
    ("input_type", "rows"),
    [
        ("dict", [{"a": 2, "b": "c"}, {}]),
        ("pair", [[("a", 0.1), ("a", 0.2)]]),
        ("string", [["a", "b", "a"], []]),
        ("string", [["a"], "later string"]),
        ("string", ["first string"]),
        ("dict", []),
    ],
)
def test_feature_hasher_matches_unpatched(input_type, rows):
    assert_same_outcome(
        lambda: FeatureHasher(8, input_type=input_type).transform(rows),
        may_raise=rows in ([], ["first string"]),
    )


@pytest.mark.parametrize("params", [{}, {"sort": False, "dtype": np.int8}, {"sparse": False}])
@pytest.mark.parametrize("container", [list, iter])
@pytest.mark.parametrize(
    "rows",
    [
        [{"rooms": 3, "city": "Oslo"}, {"tags": ["new", "quiet"], "rooms": np.int64(300)}, {}],
        [{2: 1, 1: 0}],
        [{}],
    ],
)
def test_dict_vectorizer_matches_unpatched(params, container, rows):
    def describe_vectorizer():
        vectorizer = DictVectorizer(**params)
        results = [vectorizer.fit_transform(container(rows)), list(vectorizer.feature_names_)]
        results += [vectorizer.fit(container(rows)).transform(container([*rows, {"unseen": 1}]))]
        results += [vectorizer.transform(rows[0]), vectorizer.__getstate__()]
        if vectorizer.feature_names_:
            results += [vectorizer.restrict([1], indices=True).transform(rows)]
        return results

    assert_same_outcome(describe_vectorizer)


@pytest.mark.parametrize("rows", [{"a": 1}, [], [{"a": {"b": 1}}], [{"a": [1]}], [{"a": 1, 2: 1}]])
@pytest.mark.parametrize("method", ["fit", "fit_transform", "transform"])
def test_dict_vectorizer_gives_unpatched_error(rows, method):
    def call_method():
        result = getattr(DictVectorizer(), method)(rows)
        return result.vocabulary_ if method == "fit" else result

    assert_same_outcome(call_method, may_raise=True)


def test_dict_vectorizer_runs_natively_and_obeys_set_output():
    def fit_frame():
        return DictVectorizer(sparse=False).set_output(transform="pandas").fit_transform([{"a": 1}])

    assert list(assert_same_outcome(fit_frame)) == ["a"]
    with patched_sklearn(), patch.object(_dict_vectorizer, "Number", None):
        assert DictVectorizer().fit([{"a": 2}]).transform([{"a": 3}]).sum() == 3
        assert fit_frame().shape == (1, 1)


@pytest.mark.parametrize("is_sparse", [True, False])
def test_truncated_svd_agrees_to_rounding_error(monkeypatch, is_sparse):
    X = text.TfidfVectorizer().fit_transform(CORPUS)
    X = X if is_sparse else X.toarray()

    def describe_svd():
        random_state = np.random.RandomState(0)
        svd = TruncatedSVD(3, random_state=random_state).set_output(transform="pandas")
        frames = svd.fit_transform(X), svd.transform(X)
        return frames, svd.components_, sorted(vars(svd)), random_state.rand()

    expected = describe_svd()
    if is_sparse:
        monkeypatch.delattr(_truncated_svd, "_randomized_svd")
    with patched_sklearn():
        actual = describe_svd()
    for frame, expected_frame in zip(actual[0], expected[0], strict=True):
        pd.testing.assert_frame_equal(frame, expected_frame, rtol=0, atol=1e-10)
    np.testing.assert_allclose(actual[1], expected[1], atol=1e-10)
    assert actual[2:] == expected[2:]


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("name", ["build_tokenizer", "_limit_features", "_count_vocab"])
def test_quickbag_classes_are_unaffected(class_name, name):
    kind = getattr(quickbag, class_name)
    subclass = type("Subclass", (kind,), {name: make_override(name)})
    for vectorizer in (
        kind(),
        kind(vocabulary={"film": 0}) if hasattr(kind(), "max_df") else kind(),
    ):
        assert_same_outcome(lambda vectorizer=vectorizer: describe_fit(vectorizer, DOCS))
    assert_same_outcome(lambda: describe_fit(subclass(), DOCS))
