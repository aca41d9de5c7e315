"""top_terms, its plot and explain, against the attributes and scores of scikit-learn's models."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reference import PARAGRAPHS
from sklearn import decomposition
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.decomposition import NMF, LatentDirichletAllocation
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import FeatureUnion, make_pipeline, make_union
from sklearn.preprocessing import Normalizer, PolynomialFeatures, StandardScaler
from sklearn.svm import LinearSVC

from quickbag import (
    Analyzer,
    CountVectorizer,
    DictVectorizer,
    HashingVectorizer,
    TfidfVectorizer,
    TruncatedSVD,
    inspect,
)

matplotlib.use("agg")

DOCS = PARAGRAPHS[:90]
LABELS = np.array(["a", "b", "c"] * 30)
DOC = f"{DOCS[7]} {DOCS[11]} unseenword"


def assert_top_terms(table, labels, weights, names):
    """Assert that `table` has the largest three of each row of `weights`."""
    assert table.label.tolist() == np.repeat(labels, 3).tolist()
    assert_allclose(table.weight, np.sort(weights)[:, :-4:-1].ravel())
    columns = [list(names).index(term) for term in table.term]
    assert_allclose(table.weight, weights[np.arange(len(table)) // 3, columns])


@pytest.mark.parametrize("vectorizer_class", [TfidfVectorizer, text.TfidfVectorizer])
@pytest.mark.parametrize(
    ("model", "get_weights"),
    [
        (NMF(3, max_iter=500), lambda model: model.components_),
        (TruncatedSVD(3), lambda model: model.components_),
        (decomposition.TruncatedSVD(3), lambda model: model.components_),
        (KMeans(3, random_state=0), lambda model: model.cluster_centers_),
        (
            LatentDirichletAllocation(3, max_iter=1),
            lambda model: model.components_ / model.components_.sum(axis=1)[:, None],
        ),
    ],
)
def test_top_terms_of_unsupervised_models(vectorizer_class, model, get_weights):
    pipeline = make_pipeline(vectorizer_class(), model).fit(DOCS)
    table = inspect.top_terms(pipeline, n=3)
    assert_top_terms(table, range(3), get_weights(model), pipeline[0].get_feature_names_out())
    assert inspect.top_terms(pipeline[0], model, n=3).tolist() == table.tolist()


@pytest.mark.parametrize("svd_class", [TruncatedSVD, decomposition.TruncatedSVD])
def test_top_terms_sees_through_svd(svd_class):
    vectorizer, svd = TfidfVectorizer(), svd_class(8, random_state=0)
    lsa = make_pipeline(vectorizer, make_pipeline(svd, Normalizer()))
    X, names = lsa.fit_transform(DOCS), vectorizer.get_feature_names_out()
    assert_top_terms(inspect.top_terms(lsa, n=3), range(8), svd.components_, names)
    kmeans, ridge = KMeans(3, random_state=0).fit(X), RidgeClassifier().fit(X, LABELS)
    centers = svd.inverse_transform(kmeans.cluster_centers_)
    assert_top_terms(inspect.top_terms(lsa, kmeans, n=3), range(3), centers, names)
    coefficients = ridge.coef_ @ svd.components_
    assert_top_terms(inspect.top_terms(lsa, ridge, n=3), ridge.classes_, coefficients, names)


@pytest.mark.parametrize("later_steps", [[], [StandardScaler()], [TruncatedSVD(3)]])
def test_top_terms_sees_through_svd_in_a_union(later_steps):
    lsa = make_pipeline(CountVectorizer(), TruncatedSVD(4))
    union = FeatureUnion([("unused", "drop"), ("outer", FeatureUnion([("lsa", lsa)]))])
    model = make_pipeline(union, *later_steps, RidgeClassifier()).fit(DOCS, LABELS)
    terms = CountVectorizer().fit(DOCS).get_feature_names_out()
    slopes = model.decision_function(terms) - model.decision_function([""])
    assert_top_terms(
        inspect.top_terms(model, n=3), model.classes_, slopes.T, "outer__lsa__" + terms
    )


def test_top_terms_undoes_scaling_after_a_union_of_svds():
    union = FeatureUnion([("lsa", TruncatedSVD(4))])
    model = make_pipeline(CountVectorizer(), union, StandardScaler(), RidgeClassifier())
    terms = model.fit(DOCS, LABELS)[0].get_feature_names_out()
    slopes = model.decision_function(terms) - model.decision_function([""])
    assert_top_terms(inspect.top_terms(model, n=3), model.classes_, slopes.T, "lsa__" + terms)


def test_top_terms_of_a_union_have_the_names_of_the_selected_columns():
    union = make_union(TfidfVectorizer(), CountVectorizer(analyzer="char"))
    model = make_pipeline(union, SelectKBest(chi2, k=50), RidgeClassifier()).fit(DOCS, LABELS)
    names = model[:-1].get_feature_names_out()
    assert_top_terms(inspect.top_terms(model, n=3), model.classes_, model[-1].coef_, names)


def test_branches_of_a_column_transformer_give_terms_and_surface_forms():
    texts = ["boring boring bored", "amazing amazed amazing"]
    frame = pd.DataFrame({"title": texts, "body": texts, "tag": ["red", "blue"], "size": [0, 1]})
    analyzer = Analyzer(stem=True)
    imputer = SimpleImputer(strategy="constant", fill_value="")
    columns = ColumnTransformer(
        [
            ("title", make_pipeline(CountVectorizer(analyzer=analyzer), TruncatedSVD(2)), "title"),
            ("body", make_pipeline(imputer, CountVectorizer(analyzer=analyzer)), ["body"]),
            ("tag", HashingVectorizer(n_features=64), "tag"),
        ],
        remainder="passthrough",
        transformer_weights={"body": 2},
    )
    model = make_pipeline(columns, RidgeClassifier()).fit(frame, ["neg", "pos"])
    expected = {
        "title__amaz": "title__amazing",
        "body__amaz": "body__amazing",
        "tag__blue": "tag__blue",
        "remainder__size": "remainder__size",
    }
    table = inspect.top_terms(model, docs=frame)
    assert dict(table[table.label == "pos"][["term", "surface_form"]].tolist()) == expected
    actual = inspect.explain(model, frame[1:])
    assert dict(actual.terms[["term", "surface_form"]].tolist()) == expected
    assert_allclose(actual.score, model.decision_function(frame[1:])[0])


def test_top_terms_undoes_scaling_after_svd():
    model = make_pipeline(CountVectorizer(), TruncatedSVD(8), StandardScaler(), RidgeClassifier())
    names = model.fit(DOCS, LABELS)[0].get_feature_names_out()
    slopes = model.decision_function(names) - model.decision_function([""])
    assert_top_terms(inspect.top_terms(model, n=3), model.classes_, slopes.T, names)


def test_top_terms_of_a_search_are_those_of_its_best_model():
    pipeline = make_pipeline(TfidfVectorizer(), "passthrough", LinearSVC())
    search = GridSearchCV(pipeline, {"linearsvc__C": [0.1, 1]}, cv=2)
    with pytest.raises(NotFittedError):
        inspect.top_terms(search)
    vectorizer, _, model = search.fit(DOCS, LABELS).best_estimator_
    names = vectorizer.get_feature_names_out()
    assert_top_terms(inspect.top_terms(search, n=3), model.classes_, model.coef_, names)
    with pytest.raises(ValueError, match="refit=False"):
        inspect.top_terms(GridSearchCV(pipeline, {}, cv=2, refit=False).fit(DOCS, LABELS))


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(CountVectorizer(), CalibratedClassifierCV(LinearSVC(), cv=3)),
        CalibratedClassifierCV(make_pipeline(CountVectorizer(), LinearSVC()), cv=3),
        CalibratedClassifierCV(
            FrozenEstimator(make_pipeline(CountVectorizer(), LinearSVC()).fit(DOCS, LABELS))
        ),
    ],
)
def test_calibrated_classifier_is_the_mean_of_its_folds(model):
    model.fit(DOCS, LABELS)
    is_outermost = isinstance(model, CalibratedClassifierCV)

    def compute_scores(docs):
        X = docs if is_outermost else model[0].transform(docs)
        folds = (model if is_outermost else model[1]).calibrated_classifiers_
        return np.mean([fold.estimator.decision_function(X) for fold in folds], axis=0)

    names = CountVectorizer().fit(DOCS).get_feature_names_out().tolist()
    slopes = compute_scores(names) - compute_scores([""])
    assert_top_terms(inspect.top_terms(model, n=3), model.classes_, slopes.T, names)
    assert inspect.explain(model, DOC).label == model.predict([DOC])[0]
    assert_allclose(inspect.explain(model, DOC, label="b").score, compute_scores([DOC])[0, 1])


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize(
    "steps",
    [
        (text.TfidfVectorizer(), LogisticRegression()),
        (CountVectorizer(), SelectKBest(chi2, k=200), LinearSVC()),
        (HashingVectorizer(n_features=64), OneVsRestClassifier(LinearSVC())),
        (make_union(TfidfVectorizer(), CountVectorizer(analyzer="char")), RidgeClassifier()),
        (make_union(HashingVectorizer(n_features=64), TfidfVectorizer()), LinearSVC()),
        (TfidfVectorizer(), make_union(TruncatedSVD(4), "passthrough"), LinearSVC()),
        (TfidfVectorizer(), TruncatedSVD(8), Normalizer(), LogisticRegression()),
        (
            HashingVectorizer(n_features=512),
            decomposition.TruncatedSVD(8),
            StandardScaler(),
            Normalizer("l1"),
            RidgeClassifier(),
        ),
    ],
)
def test_explanation_sums_to_the_decision_function(steps, class_count):
    model = make_pipeline(*steps).fit(DOCS, np.arange(len(DOCS)) % class_count)
    for doc in (DOC, ""):
        scores = model.decision_function([doc])[0]
        scores = [-scores, scores] if class_count == 2 else scores
        assert inspect.explain(model, doc).label == model.predict([doc])[0]
        for label, expected in enumerate(scores):
            actual = inspect.explain(model, doc, label=label)
            assert_allclose(
                [actual.score, actual.intercept + sum(actual.terms.contribution)], expected
            )


@pytest.mark.parametrize("vectorizer", [CountVectorizer(), HashingVectorizer(norm=None)])
@pytest.mark.parametrize("projections", [[], [TruncatedSVD(4, n_iter=0)]])
def test_contribution_is_the_effect_of_removing_the_term(vectorizer, projections):
    docs = ["bad film", "bad plot", "good film", "good good plot", "odd"]
    model = make_pipeline(vectorizer, *projections, Ridge()).fit(docs, [0, 1, 4, 5, 2])
    doc = "good bad good film"
    actual = inspect.explain(model, doc)
    expected = {
        term: np.subtract(*model.predict([doc, doc.replace(term, "")])) for term in doc.split()
    }
    assert dict(actual.terms.tolist()) == pytest.approx(expected)
    assert actual.terms.term.tolist() == sorted(expected, key=lambda term: -abs(expected[term]))
    assert (actual.label, actual.intercept) == ("higher", pytest.approx(model[-1].intercept_))


@pytest.mark.parametrize("model_class", [MultinomialNB, BernoulliNB, ComplementNB])
def test_naive_bayes_explanation_sums_to_the_log_odds(model_class):
    model = make_pipeline(CountVectorizer(), model_class()).fit(DOCS, LABELS == "a")
    actual = inspect.explain(model, DOC, label=True)
    assert_allclose(actual.score, np.diff(model.predict_log_proba([DOC])[0])[0])
    assert set(actual.terms.term) == set(model[0].build_analyzer()(DOC)) - {"unseenword"}


def test_kmeans_explanation_sums_to_the_difference_of_distances():
    model = make_pipeline(TfidfVectorizer(), TruncatedSVD(8), KMeans(2, random_state=0)).fit(DOCS)
    actual, squared_distances = inspect.explain(model, DOC), model.transform([DOC])[0] ** 2
    assert actual.label == squared_distances.argmin()
    assert_allclose(actual.score, np.ptp(squared_distances) / 2)


def test_explain_takes_mappings_and_data_frames():
    model = make_pipeline(DictVectorizer(), Ridge()).fit([{"a": "x"}, {"a": "y", "b": 2}], [0, 1])
    assert inspect.explain(model, {"b": 3}).terms.tolist() == [("b", 3 * model[1].coef_[2])]
    frame = pd.DataFrame({"body": DOCS, "size": np.arange(len(DOCS))})
    columns = make_column_transformer((TfidfVectorizer(), "body"), (StandardScaler(), ["size"]))
    model = make_pipeline(columns, Ridge()).fit(frame, np.arange(len(DOCS)) % 7)
    assert_allclose(inspect.explain(model, frame[3:4]).score, model.predict(frame[3:4])[0])
    with pytest.raises(ValueError, match="90 rows"):
        inspect.explain(model, frame)


@pytest.mark.parametrize(
    ("steps", "arguments", "message"),
    [
        ([], {}, "a vectorizer and a model"),
        ([TruncatedSVD()], {}, "no prediction"),
        ([TruncatedSVD(), PolynomialFeatures(), LinearSVC()], {}, "got PolynomialFeatures"),
        ([LinearSVC()], {"label": "d"}, "label must be one of"),
    ],
)
def test_explain_rejects_unsupported_input(steps, arguments, message):
    model = make_pipeline(TfidfVectorizer(), *steps).fit(DOCS, LABELS)
    with pytest.raises((TypeError, ValueError), match=message):
        inspect.explain(model, DOC, **arguments)


def test_explain_needs_a_label_for_several_outputs():
    model = make_pipeline(TfidfVectorizer(), OneVsRestClassifier(LinearSVC()))
    model.fit(DOCS, np.eye(3, dtype=int)[np.arange(len(DOCS)) % 3])
    with pytest.raises(ValueError, match="Pass label="):
        inspect.explain(model, DOC)
    assert_allclose(
        inspect.explain(model, DOC, label=2).score, model.decision_function([DOC])[0, 2]
    )


def get_panels(figure):
    panels = {
        axes.get_title(): [label.get_text() for label in axes.get_yticklabels()]
        for axes in figure.axes
        if axes.get_visible()
    }
    matplotlib.pyplot.close(figure)
    return panels


@pytest.mark.parametrize("vectorizer_class", [CountVectorizer, HashingVectorizer])
def test_stems_are_shown_with_surface_forms(vectorizer_class):
    docs = ["boring boring bored", "amazing amazed amazing"]
    model = make_pipeline(vectorizer_class(analyzer=Analyzer(stem=True)), LinearSVC())
    table = inspect.top_terms(model.fit(docs, ["neg", "pos"]), docs=iter(docs))
    assert table[["term", "surface_form"]].tolist() == [("bore", "boring"), ("amaz", "amazing")]
    panels = get_panels(inspect.plot_top_terms(model, docs=docs))
    assert panels == {"neg": ["boring"], "pos": ["amazing"]}
    assert inspect.explain(model, "Amazes").terms.surface_form.tolist() == ["amazes"]
    assert inspect.explain(model, "Amazes", docs=docs).terms.surface_form.tolist() == ["amazing"]


def test_plot_draws_the_selected_labels():
    model = make_pipeline(TfidfVectorizer(), TruncatedSVD(201, n_iter=0)).fit(PARAGRAPHS[:250])
    table = inspect.top_terms(model, n=2)
    assert get_panels(inspect.plot_top_terms(model, n=2, labels=[5, 1])) == {
        f"component {label}": table.term[table.label == label].tolist() for label in (5, 1)
    }
    with pytest.raises(ValueError, match="201 panels"):
        inspect.plot_top_terms(model)
    with pytest.raises(ValueError, match="labels has 'x'"):
        inspect.plot_top_terms(model, labels=["x"])
