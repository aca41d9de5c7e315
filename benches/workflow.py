"""Cases for weights, sequences, statistics, inspection and model files."""

import pickle
import re
import string
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction import text as sklearn_text

import quickbag
from benches.case import COUNT, Case, Implementation, prepare_fit_transform
from benches.dropin import SENTENCE
from quickbag._cli.timing import Call

PYTHON = "plain Python"
find_tokens = re.compile(r"\w+").findall


def make_cases() -> list[Case]:
    def make_sequence_case(max_length: int | None) -> Case:
        candidate = partial(
            prepare_fit_transform, partial(quickbag.SequenceVectorizer, max_length=max_length)
        )
        name = f"SequenceVectorizer(max_length={max_length})"
        return Case(
            name, 15, candidate, lambda docs: partial(_pad_sequences, docs, max_length), PYTHON
        )

    def make_weighting_implementation(make_estimator: Call) -> Implementation:
        return lambda docs: prepare_fit_transform(
            make_estimator, quickbag.CountVectorizer().fit_transform(docs)
        )

    return [
        Case("BM25, from text to index", 20, _prepare_bm25_transformer, _prepare_bm25s, "bm25s"),
        Case(
            "TermWeighter",
            1,
            make_weighting_implementation(quickbag.TermWeighter),
            make_weighting_implementation(sklearn_text.TfidfTransformer),
        ),
        make_sequence_case(None),
        make_sequence_case(256),
        Case(
            "TextStats",
            2,
            partial(prepare_fit_transform, quickbag.TextStats),
            _prepare_python_statistics,
            PYTHON,
        ),
        Case(
            "term_table",
            2,
            _make_inspection_implementation(COUNT, quickbag.inspect.term_table),
            _prepare_counter,
            PYTHON,
        ),
        Case(
            "coverage",
            2,
            _make_inspection_implementation(COUNT, quickbag.inspect.coverage),
            _prepare_counter,
            PYTHON,
        ),
        Case(
            "hashed_terms",
            2,
            _make_inspection_implementation("HashingVectorizer", quickbag.inspect.hashed_terms),
            _prepare_counter,
            PYTHON,
        ),
        Case(
            "load (1,2), then one sentence",
            10,
            _prepare_load,
            _prepare_unpickle,
            "scikit-learn's pickle",
        ),
    ]


def _prepare_bm25_transformer(docs: list[str]) -> Call:
    return lambda: quickbag.BM25Transformer().fit_transform(
        quickbag.CountVectorizer().fit_transform(docs)
    )


def _prepare_bm25s(docs: list[str]) -> Call:
    import bm25s

    tokenize = partial(bm25s.tokenize, stopwords=None, show_progress=False)
    return lambda: bm25s.BM25(method="lucene").index(tokenize(docs), show_progress=False)


def _pad_sequences(docs: list[str], max_length: int | None) -> Any:
    indices: dict[str, int] = {}
    rows = [
        [indices.setdefault(token, len(indices) + 1) for token in find_tokens(doc.lower())][
            :max_length
        ]
        for doc in docs
    ]
    padded = np.zeros((len(rows), max_length or max(map(len, rows))), np.int64)
    for i, row in enumerate(rows):
        padded[i, : len(row)] = row
    return padded


def _prepare_python_statistics(docs: list[str]) -> Call:
    punctuation, digits = re.compile(f"[{re.escape(string.punctuation)}]"), re.compile(r"\d")

    def compute_statistics(doc: str) -> list[float]:
        tokens = find_tokens(doc)
        counts = (
            sum(map(str.isupper, tokens)),
            len(punctuation.findall(doc)),
            len(digits.findall(doc)),
        )
        return [len(doc), len(tokens), sum(map(len, tokens)) / (len(tokens) or 1), *counts]

    return lambda: np.array(list(map(compute_statistics, docs)))


def _make_inspection_implementation(
    class_name: str, function: Callable[..., object]
) -> Implementation:
    return lambda docs: partial(function, getattr(quickbag, class_name)().fit(docs[::2]), docs)


def _prepare_counter(docs: list[str]) -> Call:
    return lambda: Counter(
        token for doc in docs for token in find_tokens(doc.lower())
    ).most_common()


def _prepare_load(docs: list[str]) -> Call:
    directory = tempfile.TemporaryDirectory()
    quickbag.TfidfVectorizer(ngram_range=(1, 2)).fit(docs).save(Path(directory.name, "model"))
    return lambda: quickbag.load(Path(directory.name, "model")).transform([SENTENCE])


def _prepare_unpickle(docs: list[str]) -> Call:
    serialized = pickle.dumps(quickbag.TfidfVectorizer(ngram_range=(1, 2)).fit(docs).to_sklearn())
    return lambda: pickle.loads(serialized).transform([SENTENCE])
