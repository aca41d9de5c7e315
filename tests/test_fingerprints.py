"""merge accepts copies of a tokenizer, and rejects one that gives other terms."""

import pickle
from collections import deque
from dataclasses import dataclass
from functools import partial
from operator import itemgetter, methodcaller

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction import text

from quickbag import Analyzer, CountVectorizer

DOCS = ["cats aa,bb"]


@dataclass(slots=True)
class SlottedSplitter:
    separator: str

    def __call__(self, document):
        return document.split(self.separator)


class KeywordSubclass(CountVectorizer):
    """Its get_params() is empty."""

    def __init__(self, **params):
        super().__init__(**params)


class EmbeddingSubclass(CountVectorizer):
    def __init__(self, embeddings):
        super().__init__()
        self.embeddings = embeddings


def wrap_in_closure(analyzer):
    return lambda document: analyzer(document)


def make_vectorizers(name, make_value, *arguments):
    return [partial(lambda a: CountVectorizer(**{name: make_value(a)}), a) for a in arguments]


CASES = {
    "methodcaller": make_vectorizers("analyzer", partial(methodcaller, "split"), " ", ","),
    "itemgetter": make_vectorizers("preprocessor", itemgetter, slice(4), slice(7)),
    "slots": make_vectorizers("analyzer", SlottedSplitter, " ", ","),
    "build_analyzer": make_vectorizers(
        "analyzer", lambda n: text.CountVectorizer(ngram_range=(1, n)).build_analyzer(), 1, 2
    ),
    "analyzer in a closure": make_vectorizers(
        "analyzer", lambda stem: wrap_in_closure(Analyzer(stem=stem)), False, True
    ),
    "method of an analyzer": make_vectorizers(
        "analyzer", lambda words: Analyzer(stop_words=words).__call__, ["aa"], ["bb"]
    ),
    "dict keys": make_vectorizers("vocabulary", lambda t: {t: 0}.keys(), "aa", "bb"),
    "deque": make_vectorizers("vocabulary", lambda t: deque([t]), "aa", "bb"),
    "series": make_vectorizers("vocabulary", lambda t: pd.Series([t]), "aa", "bb"),
    "generator": make_vectorizers("vocabulary", lambda t: (t for _ in "1"), "aa", "bb"),
    "2-D array": [lambda n=n: EmbeddingSubclass(np.full((2, 2), n)) for n in (1, 2)],
    "dict of arrays": [lambda n=n: EmbeddingSubclass({"aa": np.full(2, n)}) for n in (1, 2)],
    "hidden parameter": [partial(KeywordSubclass, ngram_range=(1, n)) for n in (1, 2)],
    "hidden analyzer": [
        lambda: KeywordSubclass(analyzer=Analyzer()),
        lambda: KeywordSubclass(analyzer=Analyzer(stem=True)),
    ],
}


@pytest.mark.parametrize("case", CASES)
def test_merge_compares_what_decides_the_terms(case):
    make_first, make_second = CASES[case]
    first = make_first().partial_fit(DOCS).merge(make_first().partial_fit(DOCS))
    if case not in ("dict keys", "generator"):
        first.merge(pickle.loads(cloudpickle.dumps(first)))
    with pytest.raises(ValueError, match=r"Cannot merge: \w+ differs"):
        first.merge(make_second().partial_fit(DOCS))


def test_method_of_the_vectorizer_as_tokenizer_allows_other_pruning():
    class Subclass(CountVectorizer):
        def __init__(self, min_df=1):
            super().__init__(analyzer=self.split_document, min_df=min_df)

        def split_document(self, document):
            return document.split()

    merged = Subclass(min_df=2).partial_fit(DOCS).merge(Subclass().partial_fit(["cats"]))
    assert pickle.loads(cloudpickle.dumps(merged)).partial_fit(["aa"]).vocabulary_ == {"cats": 0}
