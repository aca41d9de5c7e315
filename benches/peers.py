"""The fastest other libraries for the headline cases. Neither gives scikit-learn's matrix.

lenlp splits at white space, drops punctuation and accents, and writes float32. The Polars pipeline
uses the Rust regex crate's word characters, and differs in the last bit of its weights.
"""

from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from benches.case import Implementation, prepare_fit_transform, prepare_transform
from quickbag._cli.timing import Call


def make_lenlp(class_name: str, fitted: bool = False, **params: Any) -> Implementation:
    def prepare(docs: list[str]) -> Call:
        from lenlp import sparse

        make_estimator = partial(getattr(sparse, class_name), **params)
        return (prepare_transform if fitted else prepare_fit_transform)(make_estimator, docs)

    return prepare


def make_polars(bigrams: bool, weighted: bool, fitted: bool = False) -> Implementation:
    def prepare(docs: list[str]) -> Call:
        vocabulary = _build_vocabulary(_count_terms(docs, bigrams), len(docs)) if fitted else None

        def call() -> Any:
            counts = _count_terms(docs, bigrams)
            fitted_vocabulary = (
                _build_vocabulary(counts, len(docs)) if vocabulary is None else vocabulary
            )
            return _build_matrix(counts, fitted_vocabulary, len(docs), weighted)

        return call

    return prepare


def _count_terms(docs: list[str], bigrams: bool) -> Any:
    import polars as pl

    term, row = pl.col("term"), pl.col("row")
    terms = (
        pl.LazyFrame({"term": docs})
        .with_row_index("row")
        .with_columns(term.str.to_lowercase().str.extract_all(r"\w\w+"))
        .explode("term")
    )
    if bigrams:
        pairs = terms.with_columns(term + " " + term.shift(-1)).filter(row == row.shift(-1))
        terms = pl.concat([terms, pairs])
    return terms.drop_nulls().group_by("row", "term").len("value").collect()


def _build_vocabulary(counts: Any, document_count: int) -> Any:
    import polars as pl

    idf = ((document_count + 1) / (pl.len() + 1)).log() + 1
    return counts.group_by("term").agg(idf=idf).sort("term").with_row_index("column")


def _build_matrix(counts: Any, vocabulary: Any, document_count: int, weighted: bool) -> Any:
    import polars as pl

    value, entries = pl.col("value"), counts.lazy().join(vocabulary.lazy(), on="term")
    if weighted:
        entries = entries.with_columns(value * pl.col("idf"))
        entries = entries.with_columns(value / (value * value).sum().over("row").sqrt())
    coordinates = entries.select("value", "row", "column").collect()
    values, rows, columns = map(np.asarray, coordinates)
    return sp.csr_matrix((values, (rows, columns)), (document_count, len(vocabulary)))
