"""partial_fit and merge."""

import itertools
import pickle

import pytest
import strategies
from hypothesis import strategies as st
from reference import (
    PARAGRAPHS,
    VECTORIZERS,
    assert_same_error,
    assert_same_matrix,
    assert_same_model,
    get_sklearn_class,
)
from sklearn.utils.estimator_checks import check_fit_score_takes_y

import quickbag
from quickbag import Analyzer, CountVectorizer, TfidfVectorizer


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("class_name", VECTORIZERS[:2])
def test_partial_fit_on_any_batches_matches_sklearn_fit(class_name):
    def compare(params, steps):
        docs = [doc for batch, _ in steps for doc in batch]
        vectorizer = getattr(quickbag, class_name)(**params)
        for batch, should_pickle in steps:
            vectorizer.partial_fit(iter(batch))
            if should_pickle:
                vectorizer = pickle.loads(pickle.dumps(vectorizer))
        try:
            expected = get_sklearn_class(class_name)(**params).fit(docs)
        except ValueError as expected_error:
            with pytest.raises(ValueError, match=str(expected_error)[:20]) as actual_error:
                vectorizer.transform(docs)
            assert_same_error(actual_error.value, expected_error)
            return False
        assert_same_matrix(vectorizer.transform(docs), expected.transform(docs))
        assert_same_model(vectorizer, expected)
        return True

    batches = st.one_of(strategies.corpora, strategies.documents, st.just([]))
    strategies.run_examples(
        compare,
        params=strategies.parameters[class_name],
        steps=st.lists(st.tuples(batches, st.booleans()), min_size=1, max_size=5),
    )


@pytest.mark.parametrize(
    "params",
    [
        {"min_df": 2, "max_df": 0.5, "max_features": 300, "ngram_range": (1, 2)},
        {"vocabulary": ["the", "never", "class"]},
        {"analyzer": Analyzer(stem=True, stop_words=["the"], map_token=str.upper)},
    ],
)
def test_intermediate_and_merged_models_match_sklearn(params):
    first, second = TfidfVectorizer(**params), TfidfVectorizer(**params)
    for end in range(100, 1000, 100):
        first.partial_fit(PARAGRAPHS[end - 100 : end])
        assert_same_model(
            first, get_sklearn_class("TfidfVectorizer")(**params).fit(PARAGRAPHS[:end])
        )
    for doc in PARAGRAPHS[900:]:
        second.partial_fit([doc])
    assert_same_model(
        first.merge(second), get_sklearn_class("TfidfVectorizer")(**params).fit(PARAGRAPHS)
    )
    assert_same_model(second, get_sklearn_class("TfidfVectorizer")(**params).fit(PARAGRAPHS[900:]))


def test_partial_fit_defers_pruning():
    vectorizer = TfidfVectorizer(min_df=2).partial_fit(["one word"])
    with pytest.raises(ValueError, match="min_df"):
        vectorizer.transform(["word"])
    with pytest.raises(ValueError, match="row 1"):
        vectorizer.partial_fit(["one", None])
    assert vectorizer.partial_fit(["word"]).get_feature_names_out().tolist() == ["word"]
    assert len(vectorizer.set_params(min_df=1).idf_) == 2
    with pytest.raises(ValueError, match="vocabulary differs"):
        vectorizer.merge(TfidfVectorizer(vocabulary=["word"]).partial_fit(["word"]))
    with pytest.raises(ValueError, match="ngram_range differs"):
        vectorizer.set_params(ngram_range=(1, 2)).partial_fit(["word"])


@pytest.mark.parametrize(
    ("class_name", "X"),
    [("CountVectorizer", ["aa"]), ("TfidfVectorizer", ["aa"])],
)
def test_partial_fit_after_fit_or_load_raises_value_error(class_name, X, tmp_path):
    getattr(quickbag, class_name)().partial_fit(X).save(tmp_path / "model")
    for model in (
        getattr(quickbag, class_name)().partial_fit(X).fit(X),
        quickbag.load(tmp_path / "model"),
    ):
        with pytest.raises(ValueError, match="cannot follow fit or load"):
            model.partial_fit(X)


def test_tfidf_transformer_partial_fit_follows_fit_but_not_load(tmp_path):
    X = CountVectorizer().fit_transform(PARAGRAPHS)
    transformer = quickbag.TfidfTransformer().fit(X[:100]).partial_fit(X[100:])
    expected = get_sklearn_class("TfidfTransformer")().fit_transform(X)
    assert_same_matrix(transformer.transform(X), expected)
    transformer.save(tmp_path / "model")
    with pytest.raises(ValueError, match="cannot follow load"):
        quickbag.load(tmp_path / "model").partial_fit(X)
    check_fit_score_takes_y("TfidfTransformer", quickbag.TfidfTransformer())


@pytest.mark.parametrize("class_name", ["TfidfTransformer", "TermWeighter", "BM25Transformer"])
def test_weighter_partial_fit_matches_fit(class_name):
    X, model = CountVectorizer().fit_transform(PARAGRAPHS), getattr(quickbag, class_name)()
    for start, end in itertools.pairwise([0, 0, 1, 700, X.shape[0]]):
        model = pickle.loads(pickle.dumps(model.partial_fit(X[start:end])))
    assert_same_matrix(model.transform(X), getattr(quickbag, class_name)().fit_transform(X))


@pytest.mark.parametrize("method", ["fit", "fit_transform", "partial_fit", "transform"])
def test_generator_error_propagates_and_preserves_counts(method):
    def generate_documents():
        yield from PARAGRAPHS * 30
        raise OSError("read failed")

    vectorizer = CountVectorizer().partial_fit(["aa"])
    with pytest.raises(OSError, match="read failed"):
        getattr(vectorizer, method)(generate_documents())
    assert vectorizer.partial_fit(["bb"]).vocabulary_ == {"aa": 0, "bb": 1}
