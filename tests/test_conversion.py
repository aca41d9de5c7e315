"""Conversion of fitted models to and from scikit-learn."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import (
    PARAGRAPHS,
    VECTORIZERS,
    assert_same_matrix,
    assert_same_model,
    get_sklearn_class,
)
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction import DictVectorizer, text
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union

import quickbag
from quickbag import Analyzer
from quickbag._text.languages import CODE_BY_NAME

DOCS = ["a bad film", "bad plot", "good film", "the good plot"]
LABELS = [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("class_name", "params", "X"),
    [
        *[(class_name, {"ngram_range": (1, 2)}, PARAGRAPHS) for class_name in VECTORIZERS],
        ("TfidfVectorizer", {"max_features": 50, "sublinear_tf": True}, PARAGRAPHS),
        ("TfidfTransformer", {"norm": "l1"}, [[1, 0], [2, 3]]),
        ("FeatureHasher", {"n_features": 8}, [{"a": 2}]),
    ],
)
def test_sklearn_conversion_round_trip(class_name, params, X):
    original = get_sklearn_class(class_name)(**params).fit(X)
    converted = quickbag.from_sklearn(original)
    restored = converted.to_sklearn()
    assert (type(converted), type(restored)) == (getattr(quickbag, class_name), type(original))
    assert b"quickbag" not in pickle.dumps(restored)
    for model in (converted, restored):
        assert model.get_params() == original.get_params()
        assert_same_model(model, original)
        assert_same_matrix(model.transform(X), original.transform(X))


def test_from_sklearn_converts_estimators_in_grid_search():
    frame = pd.DataFrame({"text": DOCS})
    union = make_union(text.TfidfVectorizer(), text.CountVectorizer(analyzer="char"))
    model = make_pipeline(make_column_transformer((union, "text")), LogisticRegression())
    search = GridSearchCV(model, {"logisticregression__alpha": [1]}, cv=2).fit(frame, LABELS)
    converted = quickbag.from_sklearn(search)
    for estimator, module in [(search, text), (converted, quickbag)]:
        steps = estimator.best_estimator_[0].transformers_[0][1].transformer_list
        assert [type(step) for _, step in steps] == [module.TfidfVectorizer, module.CountVectorizer]
    assert (converted.predict_proba(frame) == search.predict_proba(frame)).all()
    with pytest.raises(TypeError, match="neither is nor holds"):
        quickbag.from_sklearn(LogisticRegression())


@pytest.mark.parametrize("rows", [[{"b": 2, "a": "c"}, {"d": ["e"]}], [{2: 1, 1: 3}]])
def test_dict_vectorizer_round_trip(rows):
    original = DictVectorizer(sparse=False, sort=False).fit(rows)
    converted = quickbag.from_sklearn(original)
    fitted = quickbag.DictVectorizer(sparse=False, sort=False).fit(rows)
    assert type(converted) is quickbag.DictVectorizer
    np.testing.assert_array_equal(converted.transform(rows), original.transform(rows))
    for model in (converted, fitted):
        restored = quickbag.to_sklearn(model)
        assert (type(restored), vars(restored)) == (DictVectorizer, vars(original))


def make_classifier(*steps):
    return make_pipeline(*steps, LogisticRegression())


def make_search(**grid):
    model = make_classifier(quickbag.TfidfVectorizer())
    return GridSearchCV(model, {f"tfidfvectorizer{key}": grid[key] for key in grid}, cv=2)


MODELS = {
    "pipeline": lambda: make_classifier(
        quickbag.CountVectorizer(),
        quickbag.TfidfTransformer(),
        quickbag.TruncatedSVD(random_state=0),
    ),
    "union": lambda: make_classifier(
        make_union(quickbag.TfidfVectorizer(), quickbag.HashingVectorizer(n_features=8))
    ),
    "search": lambda: make_search(__binary=[False, True]),
    "search over steps": lambda: make_search(
        **{"": [quickbag.CountVectorizer(), quickbag.TfidfVectorizer()]}
    ),
    "calibrated": lambda: CalibratedClassifierCV(make_classifier(quickbag.CountVectorizer()), cv=2),
    "frozen": lambda: make_classifier(FrozenEstimator(quickbag.CountVectorizer().fit(DOCS))),
}


@pytest.mark.parametrize("name", MODELS)
def test_to_sklearn_is_inverse_of_from_sklearn(name):
    model = MODELS[name]().fit(DOCS, LABELS)
    class_count = pickle.dumps(model).count(b"quickbag._")
    plain = quickbag.to_sklearn(model)
    restored = quickbag.from_sklearn(plain)
    assert b"quickbag" not in pickle.dumps(plain)
    assert b"sklearn.feature_extraction" not in pickle.dumps(restored)
    assert pickle.dumps(model).count(b"quickbag._") == class_count > 0
    for converted in (plain, restored):
        np.testing.assert_allclose(converted.predict_proba(DOCS), model.predict_proba(DOCS), 1e-12)


@pytest.mark.parametrize("columns", ["text", ["text"], [1]])
@pytest.mark.parametrize("wrap", [lambda step: step, make_pipeline, make_union])
def test_to_sklearn_passes_text_column_and_not_table(columns, wrap):
    frame = pd.DataFrame({"year": range(4), "text": DOCS})
    model = make_column_transformer(
        (wrap(quickbag.CountVectorizer()), columns), remainder="passthrough", sparse_threshold=0
    )
    expected = model.fit_transform(frame)
    plain = quickbag.to_sklearn(model)
    np.testing.assert_array_equal(plain.transform(frame), expected)
    np.testing.assert_array_equal(plain.fit_transform(frame), expected)


class CountSubclass(quickbag.CountVectorizer):
    pass


class AnalyzerSubclass(Analyzer):
    pass


@pytest.mark.parametrize(
    ("model", "error_type", "message"),
    [
        (make_pipeline(quickbag.BM25Transformer()), TypeError, "no counterpart of BM25Transformer"),
        (Analyzer(), TypeError, "no counterpart of Analyzer"),
        (make_pipeline(CountSubclass()), TypeError, "CountSubclass is a subclass"),
        (quickbag.CountVectorizer(analyzer=AnalyzerSubclass()), TypeError, "AnalyzerSubclass is"),
        (quickbag.CountVectorizer(tokenizer=Analyzer()), ValueError, "tokenizer=Analyzer"),
        (make_search(__analyzer=[Analyzer()]), ValueError, "best_estimator_"),
        (make_search(__analyzer__lowercase=[True]), ValueError, "best_estimator_"),
        (
            make_column_transformer((quickbag.CountVectorizer(), make_column_selector("text"))),
            ValueError,
            "select it by its name",
        ),
    ],
)
def test_to_sklearn_rejects_model_without_counterpart(model, error_type, message):
    with pytest.raises(error_type, match=message):
        quickbag.to_sklearn(model)


@pytest.mark.parametrize(
    "options",
    [
        {"stem": True},
        {"map_token": {"film": "movie"}},
        {"strip_html": True},
        {"emoji": True},
        {"skip": 1, "ngram_range": (1, 2)},
        {"break_ngrams": True, "ngram_range": (1, 2)},
        {"user_words": ["c++"]},
        {"urls": "keep"},
        {"numbers": "drop"},
        {"missing": "empty"},
        *({"language": code} for code in ("turkish", "ro", "fa", "uk", "he", "zh", "ko", "hi")),
        {"language": "russian", "stop_words": ["ещё"]},
        {"strip_accents": True},
        {"preprocessor": str.strip},
        {"min_length": 3, "tokenizer": str.split},
        {"stop_words": ["read more"]},
        {"stop_words": True},
        {"stop_words": "german", "lowercase": False},
    ],
)
def test_to_sklearn_names_inexpressible_analyzer_option(options):
    with pytest.raises(ValueError, match=rf"cannot express Analyzer\({next(iter(options))}="):
        quickbag.to_sklearn(make_classifier(quickbag.CountVectorizer(analyzer=Analyzer(**options))))


@pytest.mark.parametrize("document", ["我喜欢喝绿茶", "मुझे किताबें पसंद हैं", "책 한 권"])
def test_to_sklearn_rejects_vocabulary_that_needs_builtin_tokenizer(document):
    with pytest.raises(ValueError, match="the built-in tokenizer"):
        quickbag.to_sklearn(quickbag.CountVectorizer(analyzer=Analyzer()).fit([document]))


@pytest.mark.parametrize("class_name", VECTORIZERS)
def test_to_sklearn_replaces_analyzer_with_parameters(class_name):
    docs = [*DOCS, "Café crème, хороший фильм"]
    analyzer = Analyzer(stop_words=["The"], ngram_range=(1, 2), min_length=1)
    vectorizer = getattr(quickbag, class_name)(analyzer=analyzer).fit(docs)
    with pytest.warns(UserWarning, match="same terms for ASCII text"):
        plain = quickbag.to_sklearn(vectorizer)
    assert vectorizer.analyzer is analyzer
    assert b"quickbag" not in pickle.dumps(plain)
    assert_same_matrix(plain.transform(docs), vectorizer.transform(docs))


WORD_OPTIONS = st.fixed_dictionaries(
    {"stop_words": st.sampled_from([None, ["Ab", "l", "o."], ["#ab", "'"], "german"])},
    optional={"min_length": st.integers(1, 3)},
)
TOKEN_OPTIONS = st.sampled_from(
    [{}, {}, {"tokenizer": str.split}, *({"token_pattern": p} for p in (r"#?\w+", r"\w*", "[^,]+"))]
)
COMMON_OPTIONS = st.fixed_dictionaries(
    {"lowercase": st.booleans(), "ngram_range": st.sampled_from([(1, 1), (1, 2), (2, 3)])},
    optional={
        "language": st.sampled_from([*sorted(CODE_BY_NAME), *["tr", "ca", "ga", "uz"] * 5]),
        "preprocessor": st.just(str.swapcase),
    },
)
FRAGMENTS = [*"'`.,#_-1 \t\n\0\x1c", " ", " ", "ab", "Ab", "I", "o", "g", "l", "al.la", "tU", "der"]


def test_converted_analyzer_gives_same_terms_for_ascii_text():
    is_converted = []

    @settings(max_examples=200)
    @given(
        COMMON_OPTIONS,
        st.builds(dict.__or__, WORD_OPTIONS, TOKEN_OPTIONS)
        | st.sampled_from([{"unit": "char"}, {"unit": "char_wb"}]),
        st.lists(st.lists(st.sampled_from(FRAGMENTS), min_size=5).map("".join), min_size=5),
    )
    def compare_terms(common_options, unit_options, docs):
        analyzer = Analyzer(**common_options, **unit_options)
        with warnings.catch_warnings(action="ignore"):
            try:
                plain = quickbag.to_sklearn(quickbag.CountVectorizer(analyzer=analyzer))
            except ValueError as error:
                assert "cannot express" in str(error)
                is_converted.append(False)
                return
            assert list(map(plain.build_analyzer(), docs)) == analyzer.tokenize(docs)
        is_converted.append(True)

    compare_terms()
    assert np.mean(is_converted) > 0.4
