"""Cases for the five drop-in replacements of scikit-learn's classes."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import quickbag
from benches import corpora, peers
from benches.case import (
    COUNT,
    HASHING,
    TFIDF,
    Case,
    Implementation,
    MemoryLimit,
    Preparer,
    make_comparison,
    prepare_fit,
    prepare_fit_transform,
    prepare_transform,
)
from benches.tokenizers import PATTERNS
from quickbag._cli.timing import Call

BIGRAMS: dict[str, Any] = {"ngram_range": (1, 2)}
CHAR_WB: dict[str, Any] = {"analyzer": "char_wb", "ngram_range": (2, 5)}
SENTENCE = "The film was far better than the book, which nobody had read"
OPTION_TARGET = 40
MIN_GAIN_OVER_RELEASE = 1.2
# The speedups of release 0.1.0 over scikit-learn 1.10 on IMDB, on one and two threads. They depend
# on the CPU; each is the lower of the figures for AMD Zen 3 and Zen 5.
RELEASE_SPEEDUPS = {
    "hash": (58, 102),
    "hash (1,2)": (45, 84),
    "count": (51, 85),
    "tf-idf": (45, 73),
    "tf-idf (1,2)": (56, 92),
    "tf-idf (1,2) transform": (52, 100),
    "count char_wb (2,5)": (61, 106),
}


def compute_transform_memory_limit(result_bytes: int, measure_baseline: Callable[[], int]) -> float:
    return 1.3 * result_bytes + 30e6


def make_headline_cases() -> list[Case]:
    def make_case(
        name: str,
        class_name: str,
        prepare: Preparer,
        memory_limit: MemoryLimit | None = None,
        competitors: dict[str, Implementation] | None = None,
        **params: Any,
    ) -> Case:
        one_thread_target, target = (
            MIN_GAIN_OVER_RELEASE * speedup for speedup in RELEASE_SPEEDUPS[name]
        )
        return replace(
            make_comparison(name, target, class_name, prepare, **params),
            one_thread_target=one_thread_target,
            memory_limit=memory_limit,
            peers=competitors or {},
        )

    return [
        make_case("hash", HASHING, prepare_transform, compute_transform_memory_limit),
        make_case(
            "hash (1,2)", HASHING, prepare_transform, compute_transform_memory_limit, **BIGRAMS
        ),
        make_case(
            "count",
            COUNT,
            prepare_fit_transform,
            competitors={
                "lenlp": peers.make_lenlp(COUNT),
                "Polars": peers.make_polars(bigrams=False, weighted=False),
            },
        ),
        make_case(
            "tf-idf",
            TFIDF,
            prepare_fit_transform,
            competitors={
                "lenlp": peers.make_lenlp(TFIDF),
                "Polars": peers.make_polars(bigrams=False, weighted=True),
            },
        ),
        make_case(
            "tf-idf (1,2)",
            TFIDF,
            prepare_fit_transform,
            lambda _, measure_baseline: measure_baseline() / 2,
            {
                "lenlp": peers.make_lenlp(TFIDF, **BIGRAMS),
                "Polars": peers.make_polars(bigrams=True, weighted=True),
            },
            **BIGRAMS,
        ),
        make_case(
            "tf-idf (1,2) transform",
            TFIDF,
            prepare_transform,
            compute_transform_memory_limit,
            {
                "lenlp": peers.make_lenlp(TFIDF, fitted=True, **BIGRAMS),
                "Polars": peers.make_polars(bigrams=True, weighted=True, fitted=True),
            },
            **BIGRAMS,
        ),
        make_case(
            "count char_wb (2,5)",
            COUNT,
            prepare_fit_transform,
            competitors={"lenlp": peers.make_lenlp(COUNT, **CHAR_WB)},
            **CHAR_WB,
        ),
    ]


def make_option_cases() -> list[Case]:
    def make_case(name: str, class_name: str = COUNT, **params: Any) -> Case:
        return make_comparison(name, OPTION_TARGET, class_name, prepare_fit_transform, **params)

    return [
        make_case("count"),
        make_case("tf-idf", TFIDF),
        make_case("hash", HASHING),
        make_comparison("tf-idf fit", OPTION_TARGET, TFIDF, prepare_fit),
        make_comparison("tf-idf transform", OPTION_TARGET, TFIDF, prepare_transform),
        make_case("tf-idf (1,2)", TFIDF, **BIGRAMS),
        make_case("hash (1,3)", HASHING, ngram_range=(1, 3)),
        make_case("(1,4) min_df=4", ngram_range=(1, 4), min_df=4),
        make_case("char (1,3)", analyzer="char", ngram_range=(1, 3)),
        make_case("hash char (3,3)", HASHING, analyzer="char", ngram_range=(3, 3)),
        make_case("char_wb (2,3)", analyzer="char_wb", ngram_range=(2, 3)),
        make_case("stop words", stop_words="english"),
        make_case("accents", strip_accents="unicode"),
        make_case("min_df, max_df", min_df=2, max_df=0.9),
        make_case("max_features", max_features=5000),
        make_case("binary float32", TFIDF, binary=True, dtype=np.float32),
        make_case("sublinear_tf", TFIDF, sublinear_tf=True),
        make_comparison("fixed vocabulary", OPTION_TARGET, COUNT, _prepare_fixed_vocabulary),
    ]


def _prepare_fixed_vocabulary(make_estimator: Callable[..., Any], docs: list[str]) -> Call:
    terms = list(quickbag.CountVectorizer(max_features=5000).fit(docs).get_feature_names_out())
    return prepare_fit_transform(partial(make_estimator, vocabulary=terms), docs)


def make_python_object_cases() -> list[Case]:
    """Return the cases whose time is dominated by reading or creating Python objects."""
    return [
        make_comparison("names and vocabulary_", 12, TFIDF, _prepare_with_feature_names),
        make_comparison(
            "FeatureHasher", 10, "FeatureHasher", _prepare_token_lists, input_type="string"
        ),
        make_comparison("outside a callable", 10, COUNT, _prepare_token_lists, analyzer=_identity),
        make_comparison("TfidfTransformer", 1, "TfidfTransformer", _prepare_count_matrix),
    ]


def _identity(tokens: list[str]) -> list[str]:
    return tokens


def _prepare_with_feature_names(make_estimator: Call, docs: list[str]) -> Call:
    def call() -> Any:
        vectorizer = make_estimator()
        return (
            vectorizer.fit_transform(docs),
            vectorizer.get_feature_names_out(),
            vectorizer.vocabulary_,
        )

    return call


def _prepare_token_lists(make_estimator: Call, docs: list[str]) -> Call:
    return prepare_fit_transform(make_estimator, [doc.split() for doc in docs])


def _prepare_count_matrix(make_estimator: Call, docs: list[str]) -> Call:
    return prepare_fit_transform(make_estimator, quickbag.CountVectorizer().fit_transform(docs))


def make_container_cases() -> list[Case]:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    def prepare_generator(make_estimator: Call, docs: list[str]) -> Call:
        return lambda: make_estimator().fit_transform(doc for doc in docs)

    def make_container_preparer(
        convert: Callable[[list[str]], Any],
    ) -> Preparer:
        return lambda make_estimator, docs: prepare_fit_transform(make_estimator, convert(docs))

    preparers = {
        "pandas": make_container_preparer(pd.Series),
        "Polars": make_container_preparer(pl.Series),
        "pyarrow": make_container_preparer(pa.array),
        "NumPy objects": make_container_preparer(partial(np.array, dtype=object)),
        "bytes": make_container_preparer(lambda docs: [doc.encode() for doc in docs]),
        "generator": prepare_generator,
    }
    on_list = partial(prepare_fit_transform, quickbag.TfidfVectorizer)
    return [
        Case(name, 1 / 1.2, partial(prepare, quickbag.TfidfVectorizer), on_list, "a list", on_list)
        for name, prepare in preparers.items()
    ]


def make_size_cases() -> list[Case]:
    def make_prefix_preparer(document_count: int) -> Preparer:
        return lambda make_estimator, docs: prepare_fit_transform(
            make_estimator, docs[:document_count]
        )

    def prepare_one_sentence(make_estimator: Call, docs: list[str]) -> Call:
        return partial(make_estimator().fit(docs).transform, [SENTENCE])

    def prepare_pickle_round_trip(make_estimator: Call, docs: list[str]) -> Call:
        vectorizer = make_estimator().fit(docs)
        return lambda: pickle.loads(pickle.dumps(vectorizer))

    def make_scaling_case(make_estimator: Call) -> Case:
        def make_implementation(copy_count: int) -> Implementation:
            return lambda docs: prepare_fit_transform(
                make_estimator, corpora.replicate_corpus(docs, copy_count)
            )

        name = f"ten times the corpus, {make_estimator().ngram_range}"
        return Case(
            name,
            1 / 12,
            make_implementation(10),
            make_implementation(1),
            "the corpus",
            memory_limit=lambda _, measure_baseline: 12 * measure_baseline(),
        )

    fourgrams = make_comparison(
        "(1,4) min_df=4", OPTION_TARGET, COUNT, prepare_fit_transform, ngram_range=(1, 4), min_df=4
    )
    return [
        make_comparison("one sentence, transform", 30, TFIDF, prepare_one_sentence),
        make_comparison("one document, hash", 1, HASHING, make_prefix_preparer(1)),
        make_comparison("3 documents", 1, TFIDF, make_prefix_preparer(3)),
        make_comparison(
            "3 documents, pattern", 1, COUNT, make_prefix_preparer(3), token_pattern=PATTERNS[-1]
        ),
        make_comparison(
            "3 documents, TfidfTransformer", 1, "TfidfTransformer", _prepare_small_count_matrix
        ),
        make_comparison("100 documents", 1, TFIDF, make_prefix_preparer(100)),
        make_comparison("100 documents (1,2)", 1, TFIDF, make_prefix_preparer(100), **BIGRAMS),
        make_comparison(
            "pickle and unpickle (1,2)", 30, TFIDF, prepare_pickle_round_trip, **BIGRAMS
        ),
        make_comparison("names and vocabulary_", 40, TFIDF, _prepare_with_feature_names),
        replace(fourgrams, memory_limit=lambda _, measure_baseline: measure_baseline() / 8),
        make_scaling_case(quickbag.TfidfVectorizer),
        make_scaling_case(partial(quickbag.TfidfVectorizer, **BIGRAMS)),
    ]


def _prepare_small_count_matrix(make_estimator: Call, docs: list[str]) -> Call:
    return _prepare_count_matrix(make_estimator, docs[:3])
