"""Third-party tools that explain or export fitted vectorizers."""

import warnings

import numpy as np
import onnxruntime
import pytest
import skl2onnx
import skops.io
from reference import VECTORIZERS, assert_same_matrix, get_sklearn_class
from sklearn.feature_extraction import text
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import quickbag

DOCS = ["a bad film", "bad plot", "good film", "the good plot"]
LABELS = [0, 0, 1, 1]


@pytest.fixture
def fitted_steps():
    vectorizer = quickbag.TfidfVectorizer().partial_fit(DOCS)
    return vectorizer, LogisticRegression().fit(vectorizer.transform(DOCS), LABELS)


# eli5 0.16 cannot be imported with scikit-learn 1.10. The next three tests cover the attributes
# and methods that its explain_prediction uses.


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
def test_attributes_for_eli5_highlighting_match_sklearn(class_name, analyzer):
    def read_attributes(vectorizer):
        assert isinstance(vectorizer, text._VectorizerMixin)
        document = vectorizer.build_preprocessor()(vectorizer.decode("The  GOOD café".encode()))
        return (
            vectorizer._white_spaces.sub(" ", document),
            vectorizer.get_stop_words(),
            vectorizer.analyzer,
            vectorizer.tokenizer,
            vectorizer.token_pattern,
            vectorizer.ngram_range,
        )

    params = {
        "analyzer": analyzer,
        "stop_words": ["the"],
        "strip_accents": "ascii",
        "ngram_range": (1, 2),
    }
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        actual = getattr(quickbag, class_name)(**params).fit(DOCS)
        expected = get_sklearn_class(class_name)(**params).fit(DOCS)
    assert read_attributes(actual) == read_attributes(expected)


def test_feature_names_for_eli5_identify_largest_contribution(fitted_steps):
    vectorizer, model = fitted_steps
    for candidate in (vectorizer, vectorizer.to_sklearn()):
        # eli5 ignores a vectorizer that is falsy.
        assert candidate
        contributions = candidate.transform(["good film, bad plot"]).toarray()[0] * model.coef_[0]
        names = candidate.get_feature_names_out()
        assert (names[contributions.argmax()], names[contributions.argmin()]) == ("good", "bad")


def test_hasher_for_eli5_gives_columns_and_signs_of_transform():
    vectorizer = quickbag.HashingVectorizer(n_features=64, norm=None)
    assert isinstance(vectorizer, text.HashingVectorizer)
    terms = np.array(vectorizer.build_analyzer()(" ".join(DOCS)))
    expected = text.HashingVectorizer(n_features=64, norm=None).transform(terms)
    assert_same_matrix(vectorizer._get_hasher().transform(terms.reshape(-1, 1)), expected)
    assert_same_matrix(vectorizer.transform(terms), expected)


def test_skops_round_trip_needs_no_untrusted_types(fitted_steps):
    serialized = skops.io.dumps(make_pipeline(fitted_steps[0].to_sklearn(), fitted_steps[1]))
    assert skops.io.get_untrusted_types(data=serialized) == []
    restored = quickbag.from_sklearn(skops.io.loads(serialized))
    assert (restored.predict_proba(DOCS) == make_pipeline(*fitted_steps).predict_proba(DOCS)).all()


def test_onnx_export_predicts_same_probabilities(fitted_steps):
    vectorizer, model = fitted_steps[0].to_sklearn(), fitted_steps[1]
    graph = skl2onnx.convert_sklearn(
        make_pipeline(vectorizer, model),
        initial_types=[("text", skl2onnx.common.data_types.StringTensorType([None]))],
        options={id(vectorizer): {"locale": "C"}, id(model): {"zipmap": False}},
    )
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    docs = ["bad film", "good good plot"]
    actual = session.run(None, {"text": np.array(docs)})[1]
    np.testing.assert_allclose(actual, make_pipeline(*fitted_steps).predict_proba(docs), rtol=1e-5)
