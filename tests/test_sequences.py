"""SequenceVectorizer, against a reference implementation in Python."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import PARAGRAPHS, TOPICS, tokenize_words
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from quickbag import SequenceVectorizer, config_context, load

documents = st.lists(st.text("abc  ", max_size=20), max_size=5)
sides = st.sampled_from(["left", "right"])


def compute_expected_sequences(
    train, docs, min_df=1, max_features=None, unknown="drop", max_length=None, truncation="right"
):
    collection_frequencies = Counter(token for doc in train for token in tokenize_words(doc))
    document_frequencies = Counter(token for doc in train for token in set(tokenize_words(doc)))
    terms = sorted(
        (term for term in collection_frequencies if document_frequencies[term] >= min_df),
        key=lambda term: (-collection_frequencies[term], term),
    )
    indices = {
        term: i for i, term in enumerate(sorted(terms[:max_features]), 1 + (unknown == "index"))
    }
    rows = [
        [
            indices.get(term, 1)
            for term in tokenize_words(doc)
            if term in indices or unknown == "index"
        ]
        for doc in docs
    ]
    if max_length:
        rows = [row[:max_length] if truncation == "right" else row[-max_length:] for row in rows]
    return indices, rows


@given(
    train=documents,
    docs=documents,
    padding=sides,
    params=st.fixed_dictionaries(
        {},
        optional={
            "min_df": st.integers(1, 2),
            "max_features": st.integers(1, 4),
            "unknown": st.sampled_from(["drop", "index"]),
            "max_length": st.integers(1, 6),
            "truncation": sides,
        },
    ),
)
def test_sequences_match_python_reference(train, docs, padding, params):
    train = [*train, "a", "a"]
    indices, rows = compute_expected_sequences(train, docs, **params)
    vectorizer = SequenceVectorizer(padding=padding, **params).fit(train)
    column_count = params.get("max_length") or max(map(len, rows), default=0)
    zeros = [[0] * (column_count - len(row)) for row in rows]
    pairs = zip(rows, zeros, strict=True) if padding == "right" else zip(zeros, rows, strict=True)
    X, (values, offsets) = vectorizer.transform(docs), vectorizer.transform_flat(docs)
    assert (X.shape, X.tolist()) == ((len(docs), column_count), [a + b for a, b in pairs])
    assert values.tolist() == [index for row in rows for index in row]
    assert offsets.tolist() == [sum(map(len, rows[:i])) for i in range(len(rows))]
    assert (vectorizer.vocabulary_, vectorizer.vocabulary_size_) == (
        indices,
        max(indices.values()) + 1,
    )
    terms_by_index = {1: "<unk>"} | {index: term for term, index in indices.items()}
    terms = [[terms_by_index[index] for index in row] for row in rows]
    assert vectorizer.inverse_transform(X) == vectorizer.inverse_transform(values, offsets) == terms


@pytest.mark.parametrize("analyzer", [None, tokenize_words])
def test_sequences_are_contiguous_writable_int64(analyzer):
    docs = [doc for doc in PARAGRAPHS if doc.isascii()] + [
        " ".join(TOPICS).encode("ascii", "ignore").decode()
    ]
    with config_context(n_threads=3):
        vectorizer = SequenceVectorizer(
            analyzer=analyzer, min_df=2, max_length=50, truncation="left"
        )
        X = vectorizer.fit_transform(iter(docs))
    rows = compute_expected_sequences(docs, docs, min_df=2, max_length=50, truncation="left")[1]
    assert X.tolist() == [row + [0] * (50 - len(row)) for row in rows]
    assert (X.dtype, X.flags.c_contiguous, X.flags.writeable) == (np.int64, True, True)
    assert (pickle.loads(pickle.dumps(vectorizer)).transform(pd.Series(docs)) == X).all()


def test_invalid_input_and_unfitted_vectorizer_raise():
    with pytest.raises(NotFittedError):
        SequenceVectorizer().transform(["a"])
    with pytest.raises(ValueError, match="min_df=2"):
        SequenceVectorizer(min_df=2).fit(["a"])
    vectorizer = SequenceVectorizer().fit(["a"])
    for X, message in [
        ([1], "2-D"),
        ([[0.5]], "dtype float64"),
        ([[2]], "0 to 1"),
        ([[-1]], "0 to 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            vectorizer.inverse_transform(X)
    with pytest.raises(ValueError, match="padding"):
        vectorizer.set_params(padding="pre").transform(["a"])


def test_default_analyzer_accepts_nested_parameters():
    vectorizer = clone(SequenceVectorizer()).set_params(analyzer__stem=True)
    assert list(vectorizer.fit(["a cats"]).vocabulary_) == ["a", "cat"]
    assert list(SequenceVectorizer().fit(["cats"]).vocabulary_) == ["cats"]


@pytest.mark.parametrize("unknown", ["drop", "index"])
@pytest.mark.parametrize(
    ("vocabulary", "red", "fish", "padding_index", "unknown_index", "sizes"),
    [
        (["red", "fish"], 0, 1, 2, 3, (3, 4)),
        (np.array(["fish", "red"]), 1, 0, 2, 3, (3, 4)),
        ({"fish": 5, "red": 1}.keys(), 1, 0, 2, 3, (3, 4)),
        ({"red": 1, "fish": np.int64(5)}, 1, 5, 0, 6, (6, 7)),
        ({"red": 0, "fish": 0}, 0, 0, 1, 2, (2, 3)),
        (["", "[UNK]", "red", "fish"], 2, 3, 0, 1, (4, 4)),
        (["<unk>", "<pad>", "red", "fish"], 2, 3, 1, 0, (4, 4)),
        (pd.Index(["red", "fish", "<unk>"]), 0, 1, 3, 2, (4, 4)),
    ],
)
def test_given_vocabulary_keeps_its_indices(
    vocabulary, red, fish, padding_index, unknown_index, sizes, unknown
):
    vectorizer = SequenceVectorizer(vocabulary=vocabulary, unknown=unknown, min_df=9)
    docs, has_unknown_index = ["Red whale fish", "fish"], unknown == "index"
    first_row = [red, unknown_index, fish] if has_unknown_index else [red, fish]
    expected = [first_row, [fish] + [padding_index] * (len(first_row) - 1)]
    assert vectorizer.transform(docs).tolist() == expected
    assert vectorizer.fit_transform(iter(docs)).tolist() == expected
    assert vectorizer.transform_flat(docs)[0].tolist() == [*first_row, fish]
    assert vectorizer.vocabulary_size_ == sizes[has_unknown_index]
    assert vectorizer.padding_index_ == padding_index
    assert vectorizer.unknown_index_ == (unknown_index if has_unknown_index else None)
    assert (vectorizer.vocabulary_["red"], vectorizer.vocabulary_["fish"]) == (red, fish)


def test_given_vocabulary_is_stored_and_inverted(tmp_path):
    vectorizer = SequenceVectorizer(vocabulary={"red": 0, "ruby": 0, "fish": 3}, unknown="index")
    vectorizer.fit([]).save(tmp_path / "model.qb")
    for restored in (load(tmp_path / "model.qb"), pickle.loads(pickle.dumps(vectorizer))):
        indices = restored.transform(["ruby whale", "fish"])
        assert indices.tolist() == [[0, 5], [3, 4]]
        assert restored.inverse_transform(indices) == [["red", "<unk>"], ["fish"]]
    assert make_pipeline(clone(vectorizer)).transform(["fish"]).tolist() == [[3]]


def test_vocabulary_parameter_replaces_a_learned_one():
    vectorizer, terms = SequenceVectorizer().fit(["a b"]), ["b"]
    assert vectorizer.set_params(vocabulary=terms).transform(["a b"]).tolist() == [[0]]
    terms.append("a")
    assert vectorizer.fit_transform(["a b"]).tolist() == [[1, 0]]
    with pytest.raises(NotFittedError):
        vectorizer.set_params(vocabulary=None).transform(["a"])


@pytest.mark.parametrize(
    ("vocabulary", "message"),
    [
        ([], "is empty"),
        ({"a", "b"}, "got a set"),
        ("glove.txt", "vocabulary"),
        (iter("ab"), "vocabulary"),
        (["a", "b", "a"], "'a' more than once"),
        (["a", None], "strings; got None"),
        ({0: "a"}, "strings; got 0"),
        ({"a": 0.5}, "integers; got 0.5"),
        ({"a": -1}, "got -1"),
        ({"a": 2**70}, f"got {2**70}"),
    ],
)
def test_invalid_vocabulary_is_rejected(vocabulary, message):
    for method in ("fit", "transform"):
        with pytest.raises((TypeError, ValueError), match=message):
            getattr(SequenceVectorizer(vocabulary=vocabulary), method)(["a"])
