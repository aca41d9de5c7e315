"""`Predictor` and loaded pipelines, against the pipelines that were saved."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
from pipelines import (
    FEATURES,
    FINAL_ESTIMATORS,
    NEW_DOCS,
    TARGETS,
    TRAINING_DOCS,
    fit_pipeline,
    make_sgd,
)
from reference import PARAGRAPHS, linux_only, run_python
from sklearn import decomposition, feature_extraction
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from test_inputs import CONTAINERS

import quickbag
from quickbag import CountVectorizer, ModelFileError, Predictor, TfidfVectorizer, _native

METHODS = ("predict", "predict_proba", "decision_function")

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:Label", "ignore:The number of unique"
)


@pytest.fixture
def model_path(tmp_path):
    return tmp_path / "model.qb"


def make_predictor(pipeline, path):
    quickbag.save(pipeline, path)
    return Predictor(path)


def assert_same_predictions(actual, expected, tolerance=1e-9):
    expected = expected.toarray() if sp.issparse(expected) else expected
    actual = actual.toarray() if sp.issparse(actual) else actual
    if actual.dtype.kind == "f":
        expected = expected.astype(actual.dtype)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, strict=True)
    else:
        np.testing.assert_array_equal(actual, expected, strict=True)


def assert_serves_pipeline(pipeline, path, docs=NEW_DOCS, tolerance=1e-9):
    """Compare the loaded pipeline and `Predictor`, for a batch and for each single document."""
    predictor, loaded = make_predictor(pipeline, path), quickbag.load(path)
    for name in ("classes_", *METHODS):
        assert hasattr(predictor, name) == hasattr(loaded, name) == hasattr(pipeline, name)
    if hasattr(pipeline, "classes_"):
        np.testing.assert_array_equal(predictor.classes_, pipeline.classes_, strict=True)
    for name in filter(lambda name: hasattr(pipeline, name), METHODS):
        expected, method = getattr(pipeline, name)(docs), getattr(predictor, name)
        assert_same_predictions(getattr(loaded, name)(docs), expected, 1e-11)
        assert_same_predictions(method(docs), expected, tolerance)
        single_results = np.concatenate([method([doc]) for doc in docs])
        assert_same_predictions(single_results, expected, tolerance)
        assert method([]).shape == (0, *expected.shape[1:])
    data = path.read_bytes()
    quickbag.save(loaded, path)
    assert path.read_bytes() == data


@pytest.mark.parametrize(
    ("estimator", "target"),
    [(estimator, target) for estimator, targets in FINAL_ESTIMATORS for target in targets],
    ids=lambda value: str(value).split("(random")[0][:50],
)
def test_final_estimator_matches_pipeline(estimator, target, model_path):
    assert_serves_pipeline(fit_pipeline([TfidfVectorizer(), estimator], target), model_path)


@pytest.mark.parametrize("name", FEATURES)
def test_features_match_pipeline(name, model_path):
    steps = [*FEATURES[name], RidgeClassifier(solver="lsqr")]
    assert_serves_pipeline(fit_pipeline(steps, "strings"), model_path)


@pytest.mark.parametrize("name", ["hashing and idf", "share", "SVD", "weighted union"])
def test_bernoulli_binarizes_any_features(name, model_path):
    assert_serves_pipeline(fit_pipeline([*FEATURES[name], BernoulliNB()], "strings"), model_path)


@pytest.mark.parametrize("target", ["boolean", "strings"])
def test_sparsified_coefficients(target, model_path):
    pipeline = fit_pipeline([TfidfVectorizer(), make_sgd("log_loss", penalty="l1")], target)
    pipeline[-1].sparsify()
    assert_serves_pipeline(pipeline, model_path)
    assert sp.issparse(quickbag.load(model_path)[-1].coef_)


@pytest.mark.parametrize("steps", [[], [quickbag.TruncatedSVD(5)]])
def test_float32_pipeline_matches_to_its_precision(steps, model_path):
    vectorizer = TfidfVectorizer(dtype=np.float32, sublinear_tf=True)
    pipeline = fit_pipeline([vectorizer, *steps, LogisticRegression()], "strings")
    assert pipeline[-1].coef_.dtype == np.float32
    assert_serves_pipeline(pipeline, model_path, tolerance=1e-6)


@pytest.mark.parametrize(
    ("vectorizer", "make_row"),
    [
        (quickbag.DictVectorizer(), lambda doc: {"words": doc.split(), "length": len(doc) / 99}),
        (feature_extraction.DictVectorizer(sparse=False), lambda doc: {"words": doc.split()}),
        (quickbag.FeatureHasher(64), lambda doc: {"start": doc[:2], "length": len(doc) / 99}),
        (quickbag.FeatureHasher(64, input_type="pair"), lambda doc: [(c, 0.5) for c in doc]),
        (feature_extraction.FeatureHasher(64, input_type="string"), str.split),
    ],
)
def test_rows_of_named_features(vectorizer, make_row, model_path):
    pipeline = make_pipeline(vectorizer, quickbag.TfidfTransformer(), RidgeClassifier())
    pipeline.fit(list(map(make_row, TRAINING_DOCS)), TARGETS["strings"])
    assert_serves_pipeline(pipeline, model_path, list(map(make_row, NEW_DOCS)))


def test_search_saves_its_best_pipeline(model_path):
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression())
    search = GridSearchCV(pipeline, {"tfidfvectorizer__min_df": [1, 3]}, cv=2)
    with pytest.raises(ValueError, match="GridSearchCV has no best_estimator_"):
        quickbag.save(search, model_path)
    assert_serves_pipeline(search.fit(TRAINING_DOCS, TARGETS["boolean"]), model_path)


@pytest.mark.parametrize("name", ["bigrams", "BM25", "char_wb", "hashing and idf", "LSA"])
def test_scores_of_split_documents_are_independent_of_threads_and_simd(name, model_path):
    pipeline = fit_pipeline([*FEATURES[name], RidgeClassifier()], "strings")
    long_document = " ".join(PARAGRAPHS)[:600_000]
    docs = ["the", long_document, long_document[::-1], *PARAGRAPHS[:900], long_document[9:]]
    predictor = make_predictor(pipeline, model_path)
    scores = predictor.decision_function(docs)
    assert_same_predictions(scores, pipeline.decision_function(docs))
    original_level = _native.get_simd_level()
    try:
        for thread_count, level in enumerate(_native.list_simd_levels(), 1):
            _native.set_simd_level(level)
            with quickbag.config_context(n_threads=thread_count):
                np.testing.assert_array_equal(predictor.decision_function(docs), scores)
    finally:
        _native.set_simd_level(original_level)


@pytest.mark.parametrize("name", ["bigrams", "union with statistics"])
def test_containers_and_invalid_documents(name, model_path):
    pipeline = fit_pipeline([*FEATURES[name], RidgeClassifier()], "strings")
    predictor, expected = make_predictor(pipeline, model_path), pipeline.decision_function(NEW_DOCS)
    for make_container in CONTAINERS.values():
        assert_same_predictions(predictor.decision_function(make_container(NEW_DOCS)), expected)
    with pytest.raises(ValueError, match="string object received"):
        predictor.predict("one document")
    for row in (1, 10_001):
        with pytest.raises(ValueError, match=f"row {row} is missing"):
            predictor.predict(["the"] * row + [None])


def test_threads_share_a_predictor(model_path):
    pipeline = fit_pipeline([*FEATURES["stems"], LogisticRegression()], "strings")
    predictor = make_predictor(pipeline, model_path)
    batches = [PARAGRAPHS[start : start + 1 + start % 20] for start in range(400)]
    with ThreadPoolExecutor(4) as executor:
        actual = np.concatenate(list(executor.map(predictor.predict_proba, batches)))
    assert_same_predictions(actual, pipeline.predict_proba([d for batch in batches for d in batch]))


@linux_only
def test_predictor_needs_no_sklearn_and_works_after_fork(tmp_path):
    for name in ("scikit-learn's tf-idf", "stems", "statistics", "LSA", "weights after a union"):
        pipeline = fit_pipeline([*FEATURES[name], RidgeClassifier()], "strings")
        quickbag.save(pipeline, tmp_path / f"{name}.qb")
    code = f"""
        import os, pathlib, sys, quickbag
        from pydoc_data.topics import topics
        predictors = list(map(quickbag.Predictor, pathlib.Path({str(tmp_path)!r}).iterdir()))
        batches = list(topics.values()), ["the class"]
        predict = lambda: [p.predict(docs).tolist() for p in predictors for docs in batches]
        expected = predict()
        if os.fork() == 0:
            os._exit(int(predict() != expected))
        print(len(predictors), os.wait()[1], {{"sklearn", "scipy"}} & sys.modules.keys())
    """
    assert run_python(code, QUICKBAG_NUM_THREADS="2") == "5 0 set()"


def test_save_under_the_patch(model_path):
    steps = [*FEATURES["scikit-learn's tf-idf"], decomposition.TruncatedSVD(), RidgeClassifier()]
    quickbag.patch_sklearn()
    try:
        assert_serves_pipeline(fit_pipeline(steps, "strings"), model_path)
    finally:
        quickbag.unpatch_sklearn()


def test_predictor_is_immutable(model_path):
    pipeline = fit_pipeline([CountVectorizer(), RidgeClassifier()], "strings")
    predictor = make_predictor(pipeline, model_path)
    with pytest.raises(AttributeError, match="immutable"):
        predictor.classes_ = None
    with pytest.raises(ValueError, match="read-only"):
        predictor.classes_[0] = "c"
    with pytest.raises(TypeError, match="Pass its path"):
        pickle.dumps(predictor)
    with pytest.raises(AttributeError, match="has no predict_proba"):
        predictor.predict_proba(NEW_DOCS)


def test_unusable_model_error_states_reason(model_path):
    fitted = fit_pipeline(
        [CountVectorizer(), quickbag.TermWeighter(), RidgeClassifier()], "boolean"
    )
    for model, reason in [
        (fitted[:2], "last step is a TermWeighter"),
        (fitted[1:], "starts with a TermWeighter"),
        (fitted[2], "no vectorizer"),
        (make_pipeline(fitted[0], RidgeClassifier()), "RidgeClassifier is not fitted"),
    ]:
        with pytest.raises(ModelFileError, match=reason):
            make_predictor(model, model_path)


def test_file_input_within_a_union_needs_allow_file_input(model_path, tmp_path):
    pipeline = fit_pipeline([*FEATURES["weighted union"], RidgeClassifier()], "strings")
    expected = pipeline.decision_function(NEW_DOCS[:1])
    pipeline[0].set_params(words__countvectorizer__input="filename", characters__input="filename")
    with pytest.raises(ModelFileError, match="allow_file_input=True"):
        make_predictor(pipeline, model_path)
    (tmp_path / "document.txt").write_text(NEW_DOCS[0], "utf-8")
    predictor = Predictor(model_path, allow_file_input=True)
    assert_same_predictions(predictor.decision_function([str(tmp_path / "document.txt")]), expected)
