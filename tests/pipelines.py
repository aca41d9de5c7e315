"""Labelled documents, and the pipelines that model files and `Predictor` are tested with."""

import numpy as np
import scipy.sparse as sp
from corpora import PARAGRAPHS
from sklearn import decomposition, linear_model, naive_bayes, svm
from sklearn.base import clone
from sklearn.feature_extraction import text
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import FeatureUnion, make_pipeline, make_union
from sklearn.preprocessing import Normalizer

from quickbag import (
    Analyzer,
    BM25Transformer,
    CountVectorizer,
    HashingVectorizer,
    TermWeighter,
    TextStats,
    TfidfTransformer,
    TfidfVectorizer,
    TruncatedSVD,
)

TRAINING_DOCS = [paragraph[:200] for paragraph in PARAGRAPHS[:270:3]]
NEW_DOCS = [*PARAGRAPHS[1:120:3], "", "zzzz", "The déjà vu 中文 CLASS, class!", "the " * 200]
INDICES = np.arange(len(TRAINING_DOCS))
INDICATORS = np.column_stack([INDICES < 40, INDICES % 7 == 0, INDICES >= 0, INDICES < 0]) * 1
TARGETS = {
    "boolean": INDICES < 40,
    "strings": np.array(["b", "a", "ü"])[INDICES * 3 // 100],
    "objects": np.array(["no", "yes"], object)[INDICES // 50],
    "integers": (INDICES // 2 * 3 - 7).astype(np.int16),
    "one class": np.full(len(INDICES), "only"),
    "multilabel": INDICATORS[:, :2],
    "constant labels": INDICATORS,
    "constant first label": sp.csr_array(INDICATORS[:, ::-1]),
    "numbers": np.sin(INDICES / 9),
    "column": np.sin(INDICES / 9)[:, None],
    "vectors": np.column_stack([np.sin(INDICES / 9), INDICES]),
}
CLASS_TARGETS = ["boolean", "strings"]
LABEL_TARGETS = [*CLASS_TARGETS, "multilabel", "constant labels"]


def make_sgd(loss, **parameters):
    return linear_model.SGDClassifier(loss, random_state=0, **parameters)


FINAL_ESTIMATORS = [
    (linear_model.LogisticRegression(), [*CLASS_TARGETS, "objects", "integers"]),
    (linear_model.LogisticRegressionCV(alphas=2, cv=2, scoring="accuracy"), ["strings"]),
    (linear_model.Perceptron(), ["strings"]),
    (svm.LinearSVC(class_weight={"a": 2}), ["strings"]),
    (svm.LinearSVC(fit_intercept=False, random_state=np.random.RandomState(0)), CLASS_TARGETS),
    (make_sgd("hinge", average=True), CLASS_TARGETS),
    (make_sgd("log_loss"), CLASS_TARGETS),
    (make_sgd("modified_huber"), [*CLASS_TARGETS, "integers"]),
    (linear_model.RidgeClassifier(), [*LABEL_TARGETS, "one class"]),
    (linear_model.RidgeClassifierCV(), CLASS_TARGETS),
    (naive_bayes.MultinomialNB(), [*CLASS_TARGETS, "one class"]),
    (naive_bayes.ComplementNB(norm=True), [*CLASS_TARGETS, "one class"]),
    (naive_bayes.BernoulliNB(), CLASS_TARGETS),
    (naive_bayes.BernoulliNB(binarize=0.2), ["strings"]),
    (naive_bayes.BernoulliNB(binarize=None), ["strings"]),
    (linear_model.Ridge(), ["numbers", "column", "vectors"]),
    (linear_model.RidgeCV(), ["numbers"]),
    (linear_model.LinearRegression(), ["numbers", "column"]),
    (linear_model.Lasso(alpha=1e-3), ["numbers", "vectors"]),
    (linear_model.ElasticNet(alpha=1e-3), ["numbers"]),
    (linear_model.SGDRegressor(average=True), ["numbers"]),
    (svm.LinearSVR(), ["numbers"]),
    (
        OneVsRestClassifier(linear_model.LogisticRegression()),
        [*LABEL_TARGETS, "constant first label", "one class"],
    ),
    (OneVsRestClassifier(svm.LinearSVC()), LABEL_TARGETS),
    (OneVsRestClassifier(make_sgd("modified_huber")), CLASS_TARGETS),
    (OneVsRestClassifier(naive_bayes.MultinomialNB(alpha=0.01)), LABEL_TARGETS),
    (OneVsRestClassifier(naive_bayes.BernoulliNB()), ["strings"]),
    (OneVsRestClassifier(linear_model.Ridge()), ["strings", "multilabel"]),
    (GridSearchCV(svm.LinearSVC(), {"C": [0.1, 1]}, cv=2), ["boolean"]),
]


def make_hashing(**parameters):
    return HashingVectorizer(n_features=300, **parameters)


STATISTICS = TextStats(vocabulary=["the"], word_lists={"a": ["the class", "obj*"], "b": ["is"]})
FEATURES = {
    "scikit-learn's tf-idf": [text.TfidfVectorizer(stop_words="english", sublinear_tf=True)],
    "scikit-learn's steps": [text.CountVectorizer(), "passthrough", text.TfidfTransformer()],
    "scikit-learn's hashing": [text.HashingVectorizer(n_features=99, ngram_range=(1, 2))],
    "bigrams": [TfidfVectorizer(ngram_range=(1, 2), norm="l1")],
    "binary": [TfidfVectorizer(binary=True, use_idf=False)],
    "boolean dtype": [CountVectorizer(dtype=bool)],
    "fixed vocabulary": [CountVectorizer(vocabulary=["the", "is"])],
    "characters": [TfidfVectorizer(analyzer="char", ngram_range=(1, 3))],
    "char_wb": [TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3), sublinear_tf=True)],
    "pattern in Python": [TfidfVectorizer(token_pattern=r"(\w)\w*\1")],
    "stems": [TfidfVectorizer(analyzer=Analyzer(stem=True, stop_words=True))],
    "mapping": [CountVectorizer(analyzer=Analyzer(map_token={"is": "the"}, ngram_range=(1, 2)))],
    "signed binary hashing": [make_hashing(binary=True)],
    "hashing and idf": [make_hashing(), TfidfTransformer()],
    "idf after the norm": [make_hashing(), TfidfTransformer(norm=None)],
    "two idfs": [TfidfVectorizer(sublinear_tf=True), TfidfTransformer(norm="l1")],
    "BM25": [CountVectorizer(), BM25Transformer(k1=1.2, b=0.5)],
    "binary BM25": [make_hashing(binary=True, norm=None), BM25Transformer(), Normalizer()],
    "BM25 of weights": [TfidfVectorizer(), BM25Transformer()],
    "share": [CountVectorizer(), TermWeighter(tf="share", idf="plain", norm=None)],
    "log": [CountVectorizer(), TermWeighter(tf="log")],
    "presence": [TfidfVectorizer(), TermWeighter(tf="binary", idf=None)],
    "max norm": [make_hashing(norm=None), Normalizer("max")],
    "statistics": [STATISTICS],
    "weighted statistics": [TextStats(analyzer=Analyzer(stem=True)), TfidfTransformer()],
    "weighted union": [
        FeatureUnion(
            [
                ("words", make_pipeline(CountVectorizer(), BM25Transformer())),
                ("unused", "drop"),
                ("characters", TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 2))),
            ],
            transformer_weights={"words": 0.5, "unused": 3},
        )
    ],
    "union with statistics": [make_union(TfidfVectorizer(), TextStats())],
    "weights after a union": [
        FeatureUnion(
            [("words", CountVectorizer()), ("hashes", make_hashing()), ("stats", TextStats())],
            transformer_weights={"stats": 0.1},
        ),
        TfidfTransformer(),
    ],
    "SVD": [TfidfVectorizer(), TruncatedSVD(5, random_state=0)],
    "narrow SVD": [TfidfVectorizer(), TruncatedSVD(2, random_state=0)],
    "LSA": [TfidfVectorizer(), decomposition.TruncatedSVD(47, random_state=0), Normalizer()],
    "LSA of a union": [
        make_union(CountVectorizer(), TextStats()),
        TruncatedSVD(),
        Normalizer("l1"),
    ],
    "SVD beside its input": [TfidfVectorizer(), make_union(TruncatedSVD(), "passthrough")],
}


def fit_pipeline(steps, target):
    """Return a fitted copy of `steps`, for the target with this name."""
    return clone(make_pipeline(*steps)).fit(TRAINING_DOCS, TARGETS[target])
