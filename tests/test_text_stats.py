"""TextStats, against a reference implementation in Python."""

import re
import string
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import PARAGRAPHS, TOPICS, tokenize_words
from sklearn.base import clone
from sklearn.pipeline import make_union

from quickbag import Analyzer, TextStats, TfidfVectorizer


def compute_expected_statistics(doc):
    tokens = tokenize_words(doc)
    return [
        len(doc),
        len(tokens),
        sum(map(len, tokens)) / max(len(tokens), 1),
        sum(token.isupper() for token in re.findall(r"\w+", doc)),
        sum(c in string.punctuation or unicodedata.category(c)[0] == "P" for c in doc),
        sum(c.isdecimal() for c in doc),
        sum(token not in ("a", "the") for token in tokens),
        sum(token in ("é", "is") for token in tokens),
    ]


TEXT_STATS = TextStats(vocabulary=["a", "The"], word_lists={"mine": {"É", "is"}})


@given(st.lists(st.text("aAÉéЖж  \n_1٣.$“😀ש", max_size=80), max_size=4))
def test_statistics_match_python_reference(docs):
    assert TEXT_STATS.transform(docs).tolist() == list(map(compute_expected_statistics, docs))


def test_text_stats_supports_bytes_feature_union_and_pandas_output():
    docs = [doc for doc in PARAGRAPHS * 8 + TOPICS if doc.isascii()]
    assert TEXT_STATS.transform(doc.encode() for doc in docs).tolist() == list(
        map(compute_expected_statistics, docs)
    )
    union = make_union(TfidfVectorizer(max_features=1), TEXT_STATS).fit(docs)
    assert list(union.get_feature_names_out()[-2:]) == [
        "textstats__unknown_words",
        "textstats__mine_hits",
    ]
    frame = clone(TEXT_STATS).set_output(transform="pandas").fit_transform(["WOW"])
    assert frame["capital_words"].tolist() == [1]


def count_hits(entries, docs, **options):
    stats = TextStats(analyzer=Analyzer(**options) if options else None, word_lists={"a": entries})
    return stats.fit_transform(docs)[:, -1].tolist()


WORDS = st.sampled_from(["aa", "ab", "b", "c"])
ENTRIES = st.tuples(st.lists(WORDS | st.just("a"), min_size=1, max_size=3), st.booleans())


@given(
    lists=st.lists(st.lists(ENTRIES, max_size=4), min_size=1, max_size=2),
    docs=st.lists(st.lists(WORDS, max_size=8), max_size=4),
)
def test_word_list_hits_are_maximal_matches(lists, docs):
    def count_expected(entries, doc):
        matches = {
            (start, start + len(words))
            for words, has_wildcard in entries
            for start in range(len(doc))
            if re.fullmatch(
                " ".join(words) + r"\w*" * has_wildcard, " ".join(doc[start : start + len(words)])
            )
        }
        return sum(sum(a <= start and end <= b for a, b in matches) == 1 for start, end in matches)

    word_lists = {
        str(index): [" ".join(words) + "*" * has_wildcard for words, has_wildcard in entries]
        for index, entries in enumerate(lists)
    }
    actual = TextStats(word_lists=word_lists).transform(list(map(" ".join, docs)))[:, 6:]
    assert actual.tolist() == [[count_expected(entries, doc) for entries in lists] for doc in docs]


def test_wildcard_prefix_is_not_stemmed_or_too_short():
    assert count_hits(["running*"], ["runs", "rung"], stem=True) == [1, 0]
    assert count_hits(["plan b*"], ["plan beta", "plan"], min_length=2) == [1, 0]


@pytest.mark.parametrize("entry", ["f#", ".net", "$5", "5%", "a+", "vitamin b"])
def test_entry_that_loses_a_symbol_or_word_has_no_hits(entry):
    options = {"min_length": 2} if " " in entry else {}
    with pytest.warns(UserWarning, match=f"drops the .* of {re.escape(repr(entry))}"):
        assert count_hits([entry], ["f net 5 a vitamin"], **options) == [0]


@pytest.mark.filterwarnings("error")
def test_entry_with_punctuation_or_user_word_has_hits():
    assert count_hits(["e-mail", "U.S.", "rock & roll"], ["E-mail the U.S. rock & roll"]) == [3]
    assert count_hits(["F#"], ["f# or f"], user_words=["f#"], min_length=1) == [1]


def test_word_lists_reject_iterators_and_character_analyzers():
    with pytest.raises(TypeError, match=r"word_lists\['a'\] must be a collection"):
        count_hits(iter(["win"]), ["win"])
    with pytest.raises(ValueError, match="unit='word'; got 'char_wb'"):
        count_hits(["win"], ["win"], unit="char_wb")


def test_analyzer_applies_to_word_lists_but_not_character_counts():
    analyzer = Analyzer(stem=True, strip_html=True, ngram_range=(1, 2))
    word_lists = {"offers": ["winning", "Free calls"], "empty": []}
    stats = TextStats(analyzer=analyzer, vocabulary={"calls": 0, "free": 1}, word_lists=word_lists)
    assert stats.transform(["<B>wins</B> free call"]).tolist() == [
        [21, 3, 11 / 3, 2, 5, 0, 1, 2, 0]
    ]
    assert stats.set_params(word_lists=None).transform(["win"]).shape == (1, 7)
    stats = TextStats(analyzer=Analyzer(stop_words=True), word_lists={"a": ["not good", ":)"]})
    with pytest.warns(UserWarning, match="no word in"):
        assert stats.transform(["good film", "not good"])[:, -1].tolist() == [0, 1]
    with pytest.raises(TypeError, match="collection of strings"):
        TextStats(word_lists={"one": "word"}).fit(["a"])
