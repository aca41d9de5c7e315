"""Analyzer, against references written from its documentation."""

import pickle
import re
import unicodedata
import warnings
from collections import Counter

import numpy as np
import pytest
import simplemma
import strategies
from hypothesis import given
from hypothesis import strategies as st
from nltk.util import skipgrams
from reference import (
    PARAGRAPHS,
    TOPICS,
    VECTORIZERS,
    assert_matches_sklearn,
    assert_same_matrix,
    compare_random_case,
    load_corpus,
)
from sklearn.base import clone
from sklearn.feature_extraction import text
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import quickbag
from quickbag import Analyzer


def to_nfd(string):
    return unicodedata.normalize("NFD", string)


@pytest.mark.parametrize(
    ("options", "document", "expected"),
    [
        ({}, "मुझे किताबें पसंद हैं", "मुझे किताबें पसंद हैं"),
        ({}, "ंकिताब ेंक ें ेंकि क", "किताब कि"),
        ({"min_length": 1}, "ंकिताब ेंक ें क", "किताब क क"),
        ({}, "எனக்கு புத்தகங்கள் பிடிக்கும்", "எனக்கு புத்தகங்கள் பிடிக்கும்"),
        ({}, "كَتَبَ الوَلَدُ كـتاب", "كَتَبَ الوَلَدُ كتاب"),
        ({}, to_nfd("Crème brûlée é"), "crème brûlée"),
        ({}, "İzmir izmir " + to_nfd("İzmir"), "izmir izmir izmir"),
        ({"language": "tr"}, "ISPARTA İzmir " + to_nfd("İL KÎ"), "ısparta izmir il kî"),
        ({}, "我喜欢喝绿茶。iPhone手机", "我 喜欢 喝 绿茶 iphone 手机"),
        ({"min_length": 3}, "我喜欢喝绿茶 an ant", "喜欢 绿茶 ant"),
        ({}, "私は東京でバスに乗る", "私 東京 バス 乗る"),
        ({}, "ฉันชอบดื่มน้ำ", "ฉัน ชอบ ดื่ม น้ำ"),
        ({}, "ຂ້ອຍມັກກິນເຂົ້າ", "ຂ້ອຍ ມັກ ກິນເຂົ້າ"),
        ({}, "ខ្ញុំស្រលាញ់អ្នក", "ខ្ញុំ ស្រលាញ់ អ្នក"),
        ({}, to_nfd("물 한국어"), "물 한국어"),
        ({}, "𝐁𝐈𝐆 big ＢＩＧ ﬁn ﾊﾞｽ", "big big big fin バス"),
        ({}, "co\xadop a\u200db mi\u200cra zero\u200bwidth", "coop ab mira zero width"),
        ({}, "Apple™ ΟΔΟΣ ok❤\ufe0fyes \u0301mark ab\ud800cd", "apple οδος ok yes mark ab cd"),
        ({"lowercase": False}, "İzmir Big", "İzmir Big"),
        ({"strip_accents": True}, "バス パス ハス ไม้ ไม่ किताबें", "バス パス ハス ไม้ ไม่ किताबें"),
        ({"strip_accents": True}, "Łódź Việt ёж мой كَتَبَ άλφα", "lodz viet еж мой كتب αλφα"),
        ({"strip_accents": True, "stem": True, "language": "fr"}, "générées", "gener"),
        ({"strip_accents": True, "stem": True, "stop_words": ["très"]}, "tres très cats", "cat"),
        ({"emoji": True}, "so😀😀good 👩‍👩‍👧 👍🏽 🇩🇪🇫🇷 ❤️", "so 😀 😀 good 👩‍👩‍👧 👍🏽 🇩🇪 🇫🇷 ❤"),
        ({"emoji": True, "stop_words": ["👩‍👩‍👧"]}, "a\u200db ©2020 👩‍👩‍👧", "ab 2020"),
        ({"stop_words": True}, "the fire system bill", "fire system bill"),
        ({"stop_words": True}, "We've seen, they’ll see", "seen see"),
        ({"stop_words": "german"}, "Für den Hund", "hund"),
        (
            {"stop_words": {"RUNNING", to_nfd("É-Mail")}, "stem": True},
            "running runs é-mail mail",
            "run mail",
        ),
        ({"stop_words": np.array(["aa", "bb"])}, "aa bb cc", "cc"),
        ({"language": "ro", "stop_words": True}, "și şi apă", "apă"),
        ({"language": "el", "stop_words": True}, "είναι από της αυτό αλλά νερό", "νερό"),
        ({"emoji": True, "map_token": {"🤷‍♀️": "shrug"}}, "🤷‍♀️", "shrug"),
        ({"stem": "porter"}, "generously dying", "gener dy"),
        ({"stem": True}, "generously dying", "generous die"),
        ({"map_token": {"Colour": "color", "um": None}}, "um colour red", "color red"),
        ({"map_token": {"teh": "the"}, "stop_words": True}, "teh cat", "cat"),
        ({"map_token": {"mice": "mouses"}, "stem": True}, "mice", "mous"),
        ({"token_pattern": r"#?\w+|!"}, "A #Ｔag!", "a #tag !"),
        ({"token_pattern": r"(?<=#)\w+", "min_length": 2}, "no #A #Tag", "tag"),
        ({"token_pattern": r"[\w']+", "stop_words": True}, "we've won it", "won"),
        ({"tokenizer": str.split, "stem": True, "stop_words": True}, "The Cats, dogs", "cats, dog"),
        ({"preprocessor": lambda row: row["text"]}, {"text": "Any Object"}, "any object"),
        ({"min_length": 1}, b"a caf\xc3\xa9", "a café"),
    ],
)
def test_analyzer_returns_expected_tokens(options, document, expected):
    assert Analyzer(**options)(document) == expected.split()


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ("if a<b then good stuff; x>y <img alt='a < b' src=c>", "if a b then good stuff x y"),
        ("the <script> tag, <style> too", "the tag too"),
        ("one<br />two<BR>three", "one two three"),
        ("<p class='a>b'>un<b>break</b>able</p><td>cell", "unbreakable cell"),
        (
            "caf&eacute; &#x41;&#66; R&amp;D &lt;br&gt; AT&T ?a=1&copy=2",
            "café ab r d br at t a 1 copy 2",
        ),
        ("<!DOCTYPE html><!-- no <b> -->yes<style>p {}</STYLE> <script>a<b</script>ok", "yes ok"),
        ("x<y and y < z <3 <me@example.org> <!-- open", "x y and y z 3 me example org open"),
    ],
)
def test_strip_html_removes_markup(document, expected):
    assert Analyzer(strip_html=True, min_length=1)(document) == expected.split()


@pytest.mark.parametrize(
    ("options", "document", "bigrams"),
    [
        ({}, "Soup was cold. Beer was great", ["soup was", "was cold", "beer was", "was great"]),
        ({"stop_words": True}, "hot soup and cold beer", ["hot soup", "cold beer"]),
        ({}, "what a day, sir\nnow\n\nthen 10.50", ["day sir", "sir now", "then 10", "10 50"]),
        ({}, "喜欢绿茶。喜欢咖啡", ["喜欢 绿茶", "喜欢 咖啡"]),
        ({"strip_html": True}, "<li>aa bb<li>cc", ["aa bb"]),
        ({"tokenizer": str.split}, "aa bb. cc dd", ["aa bb.", "cc dd"]),
        ({"skip": 1}, "aa bb cc! dd", ["aa bb", "aa cc", "bb cc"]),
    ],
)
def test_break_ngrams_stops_at_boundaries(options, document, bigrams):
    assert Analyzer(ngram_range=(2, 2), break_ngrams=True, **options)(document) == bigrams


@given(token_count=st.integers(0, 9), ngram_size=st.integers(2, 4), skip=st.integers(0, 4))
def test_skip_grams_match_nltk(token_count, ngram_size, skip):
    tokens = [f"w{i}" for i in range(token_count)]
    expected = [" ".join(gram) for gram in skipgrams(tokens, ngram_size, skip)]
    assert Analyzer(ngram_range=(ngram_size, ngram_size), skip=skip)(" ".join(tokens)) == expected


@given(
    document=st.text(st.characters(max_codepoint=127)),
    unit=st.sampled_from(["word", "char", "char_wb"]),
    ngram_range=st.sampled_from([(1, 1), (1, 2), (2, 4)]),
)
def test_ascii_terms_match_sklearn(document, unit, ngram_range):
    expected = text.CountVectorizer(analyzer=unit, ngram_range=ngram_range).build_analyzer()(
        document
    )
    assert Analyzer(unit=unit, ngram_range=ngram_range)(document) == expected


@given(strategies.texts | st.text())
def test_nfc_and_nfd_give_equal_terms(document):
    document = "".join(c for c in document if unicodedata.category(c) != "Cn")
    assert Analyzer()(to_nfd(document)) == Analyzer()(unicodedata.normalize("NFC", document))


OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "language": st.sampled_from(["english", "turkish", "russian"]),
        "map_token": st.sampled_from([{"aa": "b b", "cat": None}, str.upper]),
        "ngram_range": st.sampled_from([(1, 2), (2, 3)]),
        "min_length": st.integers(1, 5),
        "skip": st.integers(0, 2),
        "urls": st.sampled_from(["keep", "drop"]),
        "numbers": st.sampled_from(["keep", "drop"]),
        "user_words": st.just(["a-a", "绿茶"]),
    }
    | dict.fromkeys(
        ["stem", "stop_words", "strip_html", "lowercase", "strip_accents", "emoji", "break_ngrams"],
        st.booleans(),
    ),
)


@pytest.mark.parametrize("class_name", VECTORIZERS)
def test_native_analyzer_matches_sklearn_calling_analyzer(class_name):
    def compare(docs, options):
        return compare_random_case(class_name, docs, analyzer=Analyzer(**options), engine="simd")

    strategies.run_examples(compare, docs=strategies.corpora, options=OPTIONS)


@pytest.mark.parametrize(
    "options",
    [
        {"stem": True, "stop_words": True, "ngram_range": (1, 2)},
        {"map_token": {"the": "a b", "of": None}, "ngram_range": (1, 3)},
        {"unit": "char", "ngram_range": (2, 3), "strip_accents": True},
        {"ngram_range": (1, 2), "skip": 1, "break_ngrams": True, "strip_html": True},
    ],
)
def test_multithreaded_analyzer_matches_sklearn_on_long_documents(options):
    docs = [*PARAGRAPHS, " ".join(TOPICS), to_nfd("déjà vu 我喜欢喝绿茶 ") * 30_000]
    with quickbag.config_context(n_threads=3):
        assert_matches_sklearn("TfidfVectorizer", docs, analyzer=Analyzer(**options), engine="simd")


def test_segmentation_across_window_boundary():
    assert Analyzer()("我喜欢喝绿茶" * 2000) == ["我", "喜欢", "喝", "绿茶"] * 2000


def test_tokens_do_not_split_at_combining_marks():
    def is_mark(character):
        return unicodedata.category(character) in ("Mn", "Mc")

    analyzer, char_analyzer = Analyzer(min_length=1), Analyzer(unit="char")
    for document in load_corpus("udhr"):
        terms, normalized, offset = analyzer(document), "".join(char_analyzer(document)), 0
        assert bool(terms) == bool(re.search(r"\w", normalized))
        for term in terms:
            start = normalized.index(term, offset)
            assert not any(map(str.isalnum, normalized[offset:start]))
            offset = start + len(term)
            assert not is_mark(term[0])
            assert not is_mark(normalized[offset : offset + 1] or " ")


def test_map_token_is_called_once_per_distinct_token():
    call_counts = Counter()

    def lemmatize(token):
        call_counts[token] += 1
        return simplemma.lemmatize(token, lang="en")

    vectorizer = quickbag.CountVectorizer(analyzer=Analyzer(map_token=lemmatize))
    with quickbag.config_context(n_threads=4):
        vectorizer.fit_transform([*PARAGRAPHS * 3, "The mice were running"])
    assert set(call_counts.values()) == {1}
    assert "mouse" in vectorizer.vocabulary_
    assert "were" not in vectorizer.vocabulary_


def test_map_token_errors_propagate():
    with pytest.raises(KeyError, match="class"):
        quickbag.HashingVectorizer(analyzer=Analyzer(map_token=lambda w: {}["class"])).transform(
            TOPICS
        )
    with pytest.raises(TypeError, match="got 3 for 'one'"):
        Analyzer(map_token=len)("one")


@pytest.mark.parametrize("key", ["u", "can't"])
def test_unmatchable_map_token_key_warns(key):
    with pytest.warns(UserWarning, match="never a whole token"):
        Analyzer(map_token={key: "other", "fine": None})("text")


def test_analyzer_uses_mutated_parameters():
    analyzer = Analyzer(stop_words=["aa"], map_token={"cc": "dd"})
    assert analyzer("aa bb cc") == ["bb", "dd"]
    analyzer.stop_words[0], analyzer.map_token["cc"] = "bb", "ee"
    assert analyzer("aa bb cc") == ["aa", "ee"]
    assert analyzer.set_params(stop_words=None, map_token=None)("aa bb") == ["aa", "bb"]


def test_analyzer_supports_pickle_clone_and_grid_search():
    analyzer = Analyzer(stop_words=True)
    initial_pickle = pickle.dumps(analyzer)
    assert (
        analyzer("the cats")
        == clone(analyzer)("the cats")
        == pickle.loads(initial_pickle)("the cats")
    )
    assert pickle.dumps(analyzer) == initial_pickle
    docs = ["running", "jumping", "runs", "jumps"]
    model = make_pipeline(quickbag.CountVectorizer(analyzer=analyzer), MultinomialNB())
    grid = {"countvectorizer__analyzer__stem": [False, True]}
    search = GridSearchCV(model, grid, cv=2).fit(docs, [0, 1, 0, 1])
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]


def test_analyzer_and_subclass_accept_filename_input(tmp_path):
    class ReversingAnalyzer(Analyzer):
        def __call__(self, document):
            return [term[::-1] for term in super().__call__(document)]

    (path := tmp_path / "doc").write_bytes("Café".encode("latin-1"))
    vectorizer = quickbag.CountVectorizer(input="filename", encoding="latin-1", analyzer=Analyzer())
    assert vectorizer.fit([path]).vocabulary_ == {"café": 0}
    assert vectorizer.set_params(analyzer=ReversingAnalyzer()).fit([path]).vocabulary_ == {
        "éfac": 0
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "klingon"}, "klingon.*english.*german"),
        ({"language": "chinese", "stem": True}, "no stemmer for chinese.*arabic"),
        ({"language": "yiddish", "stop_words": True}, "no stop list"),
        ({"language": "german", "stem": "porter"}, "for English"),
        ({"ngram_range": (0, 1)}, "ngram_range"),
        ({"ngram_range": (1, 50), "skip": 50}, "over 10,000"),
        ({"unit": "char", "stem": True}, "stem needs unit='word'"),
        ({"tokenizer": str.split, "emoji": True}, "tokenizer and emoji are mutually exclusive"),
        ({"token_pattern": "(a)(b)"}, "one capturing group"),
        ({"strip_accents": "unicode"}, "strip_accents"),
    ],
)
def test_invalid_options_raise_value_error(options, message):
    with pytest.raises(ValueError, match=message):
        Analyzer(**options)("text")


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize(
    "option", [{"ngram_range": (1, 2)}, {"stop_words": "english"}, {"lowercase": False}]
)
def test_vectorizer_text_option_with_analyzer_raises_value_error(class_name, option):
    with pytest.raises(ValueError, match=rf"Analyzer\({next(iter(option))}="):
        getattr(quickbag, class_name)(analyzer=Analyzer(), **option).fit_transform(["some text"])


@pytest.mark.parametrize("container", [list, iter])
@pytest.mark.parametrize(
    ("document", "params", "reason"),
    [
        ("मुझे किताबें पसंद हैं", {}, "at their marks"),
        (to_nfd("crème brûlée"), {}, "at their marks"),
        ("我喜欢喝绿茶。", {}, "whole clauses"),
        (to_nfd("crème brûlée"), {"strip_accents": "unicode"}, None),
        ("我 喜欢 喝 绿茶 crème слово ok❤\ufe0f", {}, None),
        ("plain words " * 20 + "किताबें", {}, None),
        ("我喜欢喝绿茶。", {"analyzer": "char"}, None),
        ("我喜欢喝绿茶。", {"analyzer": Analyzer()}, None),
    ],
)
def test_fit_warns_when_default_pattern_missegments_text(container, document, params, reason):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        quickbag.TfidfVectorizer(**params).fit(container([document] * 100))
    assert [bool(re.search(f"{reason}.*Analyzer", str(w.message))) for w in caught] == [
        True
    ] * bool(reason)


def test_default_analyzer_matches_sklearn_on_ascii_reviews():
    docs = [doc for doc in load_corpus("imdb")[:3000] if doc.isascii()]
    actual = quickbag.TfidfVectorizer(analyzer=Analyzer()).fit_transform(docs)
    assert_same_matrix(actual, text.TfidfVectorizer().fit(docs).transform(docs))
