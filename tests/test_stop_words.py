"""Built-in stop lists, stop phrases and `Analyzer.get_stop_words`."""

from collections import Counter
from importlib import resources

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quickbag import Analyzer, CountVectorizer

LIST_FILES = sorted((resources.files("quickbag._text") / "stop_lists").iterdir(), key=str)


@pytest.mark.parametrize(
    ("options", "document", "expected"),
    [
        ({}, "Don won, but we won't and DON’T; a won t-shirt", "don won won shirt"),
        ({"min_length": 1}, "I haven't a haven", "haven"),
        ({"token_pattern": r"\w\w+"}, "won't won", "won"),
        ({"tokenizer": str.split}, "won’t won", "won"),
        ({"lowercase": False}, "THE Tide WON'T Turn", "Tide Turn"),
        ({"language": "tr", "lowercase": False}, "İÇİN Işık", "Işık"),
        ({"language": "es", "strip_accents": True}, "él está esta té te", "te"),
        ({"language": "el"}, "ΕΙΝΑΙ ΝΕΡΟ", "νερο"),
        ({"language": "he"}, "שֶׁל סֵפֶר", "סֵפֶר"),
        ({"language": "ar", "strip_accents": True}, "فِي بَيْت بِ", "بيت"),
        ({"language": "ru"}, "из-за неё дождь", "дождь"),
    ],
)
def test_builtin_list_removes_whole_entries(options, document, expected):
    assert Analyzer(stop_words=True, **options)(document) == expected.split()


@pytest.mark.parametrize(
    ("entries", "options", "document", "expected"),
    [
        (["we've"], {}, "We've ve we", "ve we"),
        (["i'll"], {}, "I'll ll taxi'll", "ll taxi ll"),
        (["read more"], {}, "Read\nmore to read. More", "to read more"),
        (["out of a job"], {}, "out of a job, out of job", "out of job"),
        (["vitamin c"], {}, "Vitamin C vitamin D vitamin cc", "vitamin vitamin cc"),
        (["aa bb", "bb cc"], {}, "aa bb cc bb", "bb"),
        (["read more"], {"tokenizer": str.split}, "read more read", "read"),
        (["new cars"], {"stem": True}, "new cars new car", "new car"),
        (["喜欢喝"], {}, "我喜欢喝绿茶,喜欢,喝", "我 绿茶 喜欢 喝"),
        (["us"], {"lowercase": False}, "US us", "US"),
        (["tres"], {"strip_accents": True}, "très bien", "bien"),
    ],
)
def test_own_list_removes_words_and_phrases(entries, options, document, expected):
    assert Analyzer(stop_words=entries, **options)(document) == expected.split()


PHRASES = st.lists(st.sampled_from(["aa", "bb", "cc"]), min_size=1, max_size=3)


@given(
    entries=st.lists(PHRASES, max_size=3),
    docs=st.lists(st.lists(st.sampled_from(["aa", "bb", "cc", "dd"]), max_size=8), max_size=4),
)
def test_phrases_match_reference(entries, docs):
    def remove_phrases(doc):
        removed = {
            start + offset
            for entry in entries
            for start in range(len(doc))
            if doc[start : start + len(entry)] == entry
            for offset in range(len(entry))
        }
        return [word for index, word in enumerate(doc) if index not in removed]

    docs = [*docs, ["dd"]]
    analyzer, texts = Analyzer(stop_words=list(map(" ".join, entries))), list(map(" ".join, docs))
    expected = list(map(remove_phrases, docs))
    assert analyzer.tokenize(texts) == expected
    vectorizer = CountVectorizer(analyzer=analyzer)
    totals = vectorizer.fit_transform(texts).toarray().sum(axis=0)
    actual_counts = dict(zip(vectorizer.get_feature_names_out(), totals, strict=True))
    assert actual_counts == dict(Counter(word for row in expected for word in row))


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
@pytest.mark.parametrize("entry", ["read more", "won't"])
def test_phrases_are_removed_throughout_long_document(entry, ngram_range):
    vectorizer = CountVectorizer(analyzer=Analyzer(stop_words=[entry], ngram_range=ngram_range))
    counts = vectorizer.fit_transform([f"{entry} {entry} cat " * 40_000])
    assert counts.toarray().tolist() == [[40_000, 39_999][: ngram_range[1]]]


@pytest.mark.parametrize("path", LIST_FILES, ids=lambda path: path.name)
def test_every_entry_of_a_builtin_list_is_removed(path):
    assert "model-labelled" in path.read_text("utf-8")
    analyzer = Analyzer(path.name.removesuffix(".txt"), stop_words=True, min_length=1)
    entries = sorted(analyzer.get_stop_words())
    assert len(entries) > 50
    assert [entry for entry in entries if analyzer(entry)] == []


@pytest.mark.parametrize("lowercase", [True, False])
def test_get_stop_words_can_be_edited_and_passed_back(lowercase):
    builtin = Analyzer(stop_words=True, lowercase=lowercase)
    words = builtin.get_stop_words()
    words.remove("not")
    edited = Analyzer(stop_words=words, lowercase=lowercase)
    assert edited("The soup won't win, it's not HERE") == ["soup", "win", "not"]
    assert "not" in builtin.get_stop_words()
    assert Analyzer().get_stop_words() == set()
