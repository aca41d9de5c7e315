"""quickbag.inspect, against term counts from collections.Counter."""

import io
from collections import Counter

import matplotlib
import numpy as np
import pandas as pd
import pytest
from reference import PARAGRAPHS
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import murmurhash3_32

from quickbag import (
    Analyzer,
    CountVectorizer,
    HashingVectorizer,
    SequenceVectorizer,
    TfidfTransformer,
    inspect,
)

matplotlib.use("agg")

ANALYZE = text.CountVectorizer().build_analyzer()
COLLECTION_FREQUENCIES = Counter(term for doc in PARAGRAPHS for term in ANALYZE(doc))
DOCUMENT_FREQUENCIES = Counter(term for doc in PARAGRAPHS for term in set(ANALYZE(doc)))
EXPECTED_ROWS = [
    (term, COLLECTION_FREQUENCIES[term], DOCUMENT_FREQUENCIES[term])
    for term in sorted(COLLECTION_FREQUENCIES, key=lambda t: (-COLLECTION_FREQUENCIES[t], t))
]
DOCS = ["bad film", "bad plot", "good film", "good plot", "odd film", "odd plot"]
LABELS = ["neg", "neg", "pos", "pos", "so-so", "so-so"]


@pytest.mark.parametrize(
    "estimator_class", [CountVectorizer, HashingVectorizer, text.TfidfVectorizer]
)
def test_term_table_matches_counter(estimator_class):
    table = inspect.term_table(estimator_class(), iter(PARAGRAPHS))
    assert table.tolist() == EXPECTED_ROWS
    assert list(pd.DataFrame(table)) == ["term", "occurrences", "documents"]


@pytest.mark.parametrize("estimator_class", [CountVectorizer, text.CountVectorizer])
def test_term_table_and_coverage_partition_terms_by_vocabulary(estimator_class):
    vectorizer = estimator_class().fit(PARAGRAPHS[:50])
    unknown = [row for row in EXPECTED_ROWS if row[0] not in vectorizer.vocabulary_]
    assert inspect.term_table(vectorizer, PARAGRAPHS).tolist() == [
        r for r in EXPECTED_ROWS if r[0] in vectorizer.vocabulary_
    ]
    coverage = inspect.coverage(vectorizer, PARAGRAPHS, n=5)
    assert coverage.unknown_share == sum(row[1] for row in unknown) / COLLECTION_FREQUENCIES.total()
    assert coverage.unknown_distinct_share == len(unknown) / len(EXPECTED_ROWS)
    assert coverage.unknown.tolist() == unknown[:5]
    assert inspect.coverage(vectorizer, []).unknown_share == 0
    assert inspect.coverage(SequenceVectorizer().fit(["a"]), ["a b"]).unknown_share == 0.5
    with pytest.raises(NotFittedError):
        inspect.coverage(CountVectorizer(), PARAGRAPHS)


def test_hashed_terms_match_murmurhash3():
    actual = inspect.hashed_terms(HashingVectorizer(n_features=5000), PARAGRAPHS)
    hashes = {term: murmurhash3_32(term) for term in COLLECTION_FREQUENCIES}
    expected = {
        (abs(h) % 5000, term, -1 if h < 0 else 1, COLLECTION_FREQUENCIES[term])
        for term, h in hashes.items()
    }
    assert set(actual.terms.tolist()) == expected
    terms_per_column = Counter(row[0] for row in expected)
    assert actual.collision_rate == sum(terms_per_column[row[0]] > 1 for row in expected) / len(
        expected
    )


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize(
    ("vectorizer", "model"),
    [
        *[
            (CountVectorizer(), model())
            for model in (MultinomialNB, BernoulliNB, ComplementNB, LinearSVC)
        ],
        (make_pipeline(CountVectorizer(), SelectKBest(chi2, k=3)), LogisticRegression()),
        (CountVectorizer(), OneVsRestClassifier(LogisticRegression())),
        (HashingVectorizer(), LogisticRegression()),
        (HashingVectorizer(binary=True), LogisticRegression()),
        (make_pipeline(HashingVectorizer(norm=None), TfidfTransformer()), LogisticRegression()),
    ],
)
def test_top_terms_finds_discriminative_term_per_class(vectorizer, model, class_count):
    docs, labels = DOCS[: 2 * class_count], LABELS[: 2 * class_count]
    model.fit(vectorizer.fit_transform(docs, labels), labels)
    table = inspect.top_terms(vectorizer, model, n=1, docs=docs)
    assert (
        table[["label", "term"]].tolist()
        == [("neg", "bad"), ("pos", "good"), ("so-so", "odd")][:class_count]
    )


def test_top_terms_weights_equal_coefficients():
    model = make_pipeline(CountVectorizer(), Ridge()).fit(DOCS[:4], [0, 0, 1, 1])
    bad, good = (model[-1].coef_[model[0].vocabulary_[term]] for term in ("bad", "good"))
    assert inspect.top_terms(model, n=1).tolist() == [
        ("lower", "bad", -bad),
        ("higher", "good", good),
    ]


@pytest.mark.parametrize(
    ("vectorizer", "model", "message"),
    [
        (HashingVectorizer(), LinearSVC(), "docs="),
        (CountVectorizer(), DecisionTreeClassifier(), "neither a linear"),
        (CountVectorizer(), SVC(kernel="linear"), "each pair"),
    ],
)
def test_top_terms_rejects_unsupported_models(vectorizer, model, message):
    with pytest.raises((ValueError, TypeError), match=message):
        inspect.top_terms(make_pipeline(vectorizer, model).fit(DOCS, LABELS))


def test_top_terms_rejects_column_count_mismatch():
    with pytest.raises(ValueError, match="has 2 columns, but the vectorizer 5"):
        inspect.top_terms(CountVectorizer().fit(DOCS), LinearSVC().fit(np.eye(2), [0, 1]))


def test_plot_top_terms_disables_mathtext():
    terms = ["$5 or $6", r"$\frac$"]
    model = make_pipeline(CountVectorizer(token_pattern=".+"), MultinomialNB()).fit(
        terms, ["$^$", "b"]
    )
    figure = inspect.plot_top_terms(model)
    figure.canvas.draw()
    labels = [label for axes in figure.axes for label in axes.get_yticklabels()]
    assert [(label.get_text(), label.get_parse_math()) for label in labels] == [
        (t, False) for t in terms
    ]


@pytest.mark.parametrize("container", [list, iter, np.array, pd.Series])
def test_term_table_counts_by_label(container):
    docs = PARAGRAPHS[:300]
    labels = [len(doc) % 3 for doc in docs]
    vectorizer, expected = text.CountVectorizer(min_df=2).fit(docs), []
    for label in range(3):
        rows = [ANALYZE(doc) for doc in docs if len(doc) % 3 == label]
        occurrences = Counter(
            term for row in rows for term in row if term in vectorizer.vocabulary_
        )
        documents = Counter(term for row in rows for term in set(row))
        terms = sorted(occurrences, key=lambda term: (-occurrences[term], term))
        expected += [(label, term, occurrences[term], documents[term]) for term in terms]
    table = inspect.term_table(vectorizer, iter(docs), container(labels))
    assert table.dtype.names == ("label", "term", "occurrences", "documents")
    assert table.tolist() == expected


@pytest.mark.parametrize(
    "labels", [["a"], ["a", None], [1.0, np.nan], pd.Series([1, None], dtype="Int64"), np.eye(2)]
)
def test_term_table_rejects_invalid_labels(labels):
    with pytest.raises(ValueError, match="labels"):
        inspect.term_table(CountVectorizer(), ["red", "blue"], labels)


def test_term_table_of_no_terms_is_empty():
    vectorizer = CountVectorizer(analyzer=Analyzer(stem=True))
    assert inspect.term_table(vectorizer, [], []).tolist() == []
    assert inspect.term_table(vectorizer, [""], ["a"]).tolist() == []


def test_coverage_takes_a_given_sequence_vocabulary():
    assert inspect.coverage(SequenceVectorizer(vocabulary={"a": 7}), ["a b"]).unknown_share == 0.5


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ngram_range": (1, 2), "stop_words": True},
        {"ngram_range": (2, 2), "skip": 1},
        {"token_pattern": r"(\w+) ", "map_token": {"the": None}},
        {"tokenizer": str.split},
    ],
)
def test_surface_forms_are_the_most_frequent(options):
    docs = PARAGRAPHS[:200]
    stemmed, plain = Analyzer(stem=True, **options), Analyzer(**options)
    pairs = Counter(p for doc in docs for p in zip(stemmed(doc), plain(doc), strict=True))
    expected = {}
    for stem, form in sorted(pairs, key=lambda pair: (-pairs[pair], pair)):
        expected.setdefault(stem, form)
    table = inspect.term_table(text.CountVectorizer(analyzer=stemmed), iter(docs))
    assert dict(table[["term", "surface_form"]].tolist()) == expected


def test_surface_forms_keep_accents():
    analyzer = Analyzer("french", stem=True, strip_accents=True, strip_html=True)
    table = inspect.term_table(CountVectorizer(analyzer=analyzer), ["<b>Élèves</b> élève élèves"])
    assert table.tolist() == [("elev", 3, 1, "élèves")]


def test_open_files_are_read_once():
    vectorizer = CountVectorizer(input="file", analyzer=Analyzer(stem=True))
    table = inspect.term_table(vectorizer, map(io.StringIO, ["cats", "dogs"]), ["a", "b"])
    assert table.tolist() == [("a", "cat", 1, 1, "cats"), ("b", "dog", 1, 1, "dogs")]
    model = make_pipeline(vectorizer, LinearSVC()).fit(map(io.StringIO, ["cat", "dog"]), [0, 1])
    assert inspect.explain(model, io.StringIO("dogs")).terms.surface_form.tolist() == ["dogs"]


def test_term_table_reads_a_missing_file_as_empty():
    vectorizer = CountVectorizer(input="file", analyzer=Analyzer(missing="empty"))
    table = inspect.term_table(vectorizer, [io.StringIO("fish"), None], labels=["a", "b"])
    assert table.tolist() == [("a", "fish", 1, 1)]
