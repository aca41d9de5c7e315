"""``python -m benches.patch``: scikit-learn's patched classes beside quickbag's own."""

import statistics
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import quickbag
from benches.case import COUNT, HASHING, TFIDF, Preparer, prepare_fit_transform, prepare_transform
from benches.corpora import get_default_paths, load_corpus
from quickbag._cli.timing import Call, compute_median_ratio, describe_machine, time_interleaved

TARGET = 1.1
ROUND_COUNT = 5


def prepare_fit_and_read(make_estimator: Call, docs: list[str]) -> Call:
    def fit_and_read() -> object:
        vectorizer = make_estimator().fit(docs)
        return vectorizer.get_feature_names_out(), vectorizer.vocabulary_

    return fit_and_read


def prepare_one_row(make_estimator: Call, rows: Any) -> Call:
    return partial(make_estimator().fit(rows).transform, rows[:1])


def prepare_search(make_estimator: Call, docs: list[str]) -> Call:
    model = make_pipeline(make_estimator(), MultinomialNB())
    grid, labels = {"multinomialnb__alpha": [0.1, 1]}, [len(doc) % 2 for doc in docs]

    def fit_search() -> object:
        return GridSearchCV(model, grid, cv=3, n_jobs=2).fit(docs, labels)

    # This starts the worker processes.
    fit_search()
    return fit_search


def prepare_search_refit(make_estimator: Call, docs: list[str]) -> Call:
    search: Any = prepare_search(make_estimator, docs)()
    return partial(search.fit, docs, [len(doc) % 2 for doc in docs])


def list_cases(docs: list[str]) -> list[tuple[str, str, dict[str, Any], Preparer, Any]]:
    sentences = [" ".join(doc.split()[:12]) for doc in docs[:2000]]
    mappings = [dict(Counter(doc.split())) for doc in docs[:5000]]
    counts, bigrams = quickbag.CountVectorizer().fit_transform(docs[:5000]), {"ngram_range": (1, 2)}
    return [
        ("fit_transform", COUNT, {}, prepare_fit_transform, docs),
        ("fit_transform", TFIDF, {}, prepare_fit_transform, docs),
        ("fit_transform, bigrams", TFIDF, bigrams, prepare_fit_transform, docs),
        ("fit_transform, 10 sentences", TFIDF, {}, prepare_fit_transform, sentences[:10]),
        ("fit, names and vocabulary_", TFIDF, {}, prepare_fit_and_read, docs),
        ("transform", TFIDF, {}, prepare_transform, docs),
        ("transform", HASHING, {}, prepare_transform, docs),
        *[("one row", name, {}, prepare_one_row, sentences) for name in (COUNT, TFIDF, HASHING)],
        ("fit_transform", "TfidfTransformer", {}, prepare_fit_transform, counts),
        ("transform", "FeatureHasher", {}, prepare_transform, mappings),
        ("fit_transform", "DictVectorizer", {}, prepare_fit_transform, mappings),
        ("transform", "DictVectorizer", {}, prepare_transform, mappings),
        ("fit_transform", "TruncatedSVD", {"n_components": 20}, prepare_fit_transform, counts),
        ("GridSearchCV(n_jobs=2)", TFIDF, {}, prepare_search, docs[:10_000]),
        ("GridSearchCV(n_jobs=2), refit", TFIDF, {}, prepare_search_refit, docs[:10_000]),
    ]


def main() -> None:
    """An argument selects the cases whose class or job contains it."""
    docs = load_corpus(get_default_paths()[0])
    print(f"{describe_machine()}. The target is a ratio of at most {TARGET}.\n")
    print("| Class | Job | Changed import, ms | Patch, ms | Ratio |\n|---|---|---|---|---|")
    quickbag.patch_sklearn()
    for job, class_name, params, prepare, rows in list_cases(docs):
        if sys.argv[1:] and not any(word in f"{class_name} {job}" for word in sys.argv[1:]):
            continue
        own_class = getattr(quickbag, class_name)
        classes: dict[str, Callable[..., object]] = {
            "import": own_class,
            "patch": own_class._sklearn_class,
        }
        calls = {name: prepare(partial(kind, **params), rows) for name, kind in classes.items()}
        seconds = time_interleaved(calls, ROUND_COUNT)
        medians = " | ".join(f"{statistics.median(times) * 1e3:.4g}" for times in seconds.values())
        ratio = compute_median_ratio(seconds["patch"], seconds["import"])
        print(f"| {class_name} | {job} | {medians} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
