"""Spelling rules, stems, URLs, numbers and user words. The examples are model-labelled."""

import pickle
import unicodedata

import pyarrow as pa
import pytest
from reference import PARAGRAPHS, VECTORIZERS
from sklearn.feature_extraction import text

import quickbag
from quickbag import Analyzer, CountVectorizer
from quickbag._text.languages import CODE_BY_NAME


@pytest.mark.parametrize(
    ("language", "document", "expected"),
    [
        ("uk", "об'єкт об’єкт обʼєкт ОБ`ЄКТ 'дім' ʼлісʼ", "обʼєкт обʼєкт обʼєкт обʼєкт дім ліс"),
        ("be", "сям'я", "сямʼя"),
        ("he", 'צה"ל צה״ל צה\'\'ל ח"כים מנכ"לית', "צה״ל צה״ל צה״ל ח״כים מנכ״לית"),
        ("he", "צ'יפס צ׳יפס ה\"ספר\" ב'בית'", "צ׳יפס צ׳יפס ספר בית"),
        ("ca", "PEL·LÍCULA peŀlícula pel.lícula sol·mar", "pel·lícula " * 3 + "sol mar"),
        ("uz", "G'alla to‘g‘ri tog’ ma'no 'keng'", "gʻalla toʻgʻri togʻ maʼno keng"),
        ("hy", "Ո՞վ գնա՛ ինչպե՜ս", "ով գնա ինչպես"),
        ("tr", "İzmir’de 1990'larda IRAK'IN O'Neill", "izmir 1990 ırak neill"),
        ("az", "Bakı'da", "bakı"),
        ("ga", "nAthair tÁbhar n-athair tinE", "athair ábhar athair tine"),
        ("fr", "lʼeau d’hiver", "eau hiver"),
        ("en", "hy\xad\r\n  phen pa\xad\n\nra co\xadop", "hyphen pa ra coop"),
        ("en", "१२३ ๔๕ ۶۷ ৮৯ 𝟏𝟐", "123 45 67 89 12"),
        ("en", "ㅎㅎㅏㅏ ﾻﾻ", "ㅎㅎㅏㅏ ㅋㅋ"),
        ("en", "ང་ཁ། ꆈ", "ང ཁ ꆈ"),
        ("en", "ℹ️info", "info"),
    ],
)
def test_language_rules_give_expected_words(language, document, expected):
    assert Analyzer(language)(document) == expected.split()
    assert Analyzer(language)(unicodedata.normalize("NFD", document)) == expected.split()


@pytest.mark.parametrize(
    ("options", "first", "second"),
    [
        ({}, "คํา คํ่า เเมว", "คำ ค่ำ แมว"),
        ({}, "ນໍ້າ", "ນ້ຳ"),
        ({}, "അവര്\u200d പാല്\u200d হঠাত্\u200d", "അവർ പാൽ হঠাৎ"),
        ({"language": "fa"}, "يك ﻛﺎﺭ", "یک کار"),
        ({"language": "fa"}, unicodedata.normalize("NFD", "رئیس"), "رئیس"),
        ({"language": "ur", "token_pattern": r"\w+"}, "كيا", "کیا"),
        ({"language": "ro"}, "ŢARĂ s\u0327coală", "țară școală"),
        ({"language": "ro", "lowercase": False}, "Ţară", "Țară"),
        ({"strip_accents": True}, "Fuß Œuvre Ærø ılık ΟΔΟΣ", "fuss oeuvre aero ilik οδοσ"),
        ({"language": "fa", "stem": True}, "\u200cخانه\u200cها\u200c", "خانهها"),
        ({"stem": True, "tokenizer": str.split}, "dog’s", "dog's"),
    ],
)
def test_equivalent_spellings_give_equal_terms(options, first, second):
    assert Analyzer(**options)(first) == Analyzer(**options)(second) != []


@pytest.mark.parametrize(
    ("language", "document", "expected"),
    [
        ("fr", "Haches HUMAINES", "Hach HUMAIN"),
        ("en", "Yearly RUNNING McDonalds", "Year RUN McDonald"),
        ("de", "Häuser", "Haus"),
        ("tr", "IŞIKLAR Kitaplar", "IŞIK Kitap"),
        ("ko", "서울에서는 책을 동생이 바다로 연필로 iPhone을", "서울 책 동생 바다 연필 iPhone"),
        ("ko", "마을 결과 국가 민주주의 어린이 어린이는", "마을 결과 국가 민주주의 어린이 어린이"),
    ],
)
def test_stems_keep_letter_case(language, document, expected):
    assert Analyzer(language, stem=True, lowercase=False)(document) == expected.split()


def test_persian_stemmer_sees_non_joiner():
    assert Analyzer("fa", stem=True)("می\u200cنویسم") == ["نویس"]


def test_letter_emoji_is_a_token():
    assert Analyzer(emoji=True)("ℹ️Tickets") == ["ℹ", "tickets"]


@pytest.mark.parametrize("language", CODE_BY_NAME)
def test_rules_of_every_language_compile(language):
    assert Analyzer(language)("plain words") == ["plain", "words"]


@pytest.mark.parametrize(
    ("locale", "name"),
    [("pt-BR", "portuguese"), ("de_CH.UTF-8", "german"), ("zh-Hant-TW", "zh"), ("nb_NO", "no")],
)
def test_locale_selects_its_language(locale, name):
    expected = Analyzer(name, stop_words=True).get_stop_words()
    assert Analyzer(locale, stop_words=True).get_stop_words() == expected
    assert Analyzer(stop_words=locale).get_stop_words() == expected


@pytest.mark.parametrize(
    ("options", "document", "expected"),
    [
        ({"urls": "keep"}, "See HTTPS://a.org/x?q=1&r=2.", "see https://a.org/x?q=1&r=2"),
        ({"urls": "keep"}, "(www.a.de/b_(c)), me+x@a.co.uk!", "www.a.de/b_(c) me+x@a.co.uk"),
        ({"urls": "keep"}, "python.org or end.Community", "python.org or end community"),
        ({"urls": "keep"}, "见http://a.cn/x,绿茶", "见 http://a.cn/x 绿茶"),
        ({"urls": "keep", "stem": True}, "cats t.co/cats", "cat t.co/cats"),
        ({"urls": "drop"}, "go <http://a.org/Київ> or me@a.org now", "go or now"),
        ({"numbers": "keep"}, "1,250.75 at 9:30, v1.2.3. 2.5kg 7", "1,250.75 at 9:30 v1.2.3 2.5kg"),
        ({"numbers": "keep", "min_length": 1}, "7 ٣٫٥", "7 3.5"),
        ({"numbers": "drop"}, "1,250.75 mp3 h2o 2020年", "mp3 h2o 年"),
        ({"numbers": "drop", "urls": "keep"}, "a.org/12 34", "a.org/12"),
        ({"user_words": ["C++", ".NET", "f-16"]}, "c++, .Net f-16 f-160", "c++ .net f-16 160"),
        ({"user_words": ["f-16"], "numbers": "drop"}, "f-16 16", "f-16"),
        ({"user_words": ["喝绿茶", "T恤"]}, "我喜欢喝绿茶和T恤", "我 喜欢 喝绿茶 和 t恤"),
    ],
)
def test_urls_numbers_and_user_words(options, document, expected):
    analyzer = Analyzer(**options)
    assert analyzer(document) == expected.split()
    assert analyzer.tokenize(["", document, "7", document])[1::2] == [expected.split()] * 2


def test_dropped_number_breaks_ngrams():
    analyzer = Analyzer(numbers="drop", ngram_range=(2, 2), break_ngrams=True)
    assert analyzer("paid 30 for lunch") == ["for lunch"]


@pytest.mark.parametrize(
    "fragment", ["1-", "a.", "a@", "http://a(", "www.", "won'", "\xad ", "1a1.", "l·", 'א"']
)
@pytest.mark.parametrize("language", ["ca", "he", "tr"])
def test_word_rules_run_in_linear_time(fragment, language):
    analyzer = Analyzer(language, urls="keep", numbers="keep", stop_words="en")
    assert analyzer(fragment * 100_000 + " zebra")[-1] == "zebra"


def test_long_document_is_not_split_after_soft_hyphen():
    vectorizer = CountVectorizer(analyzer=Analyzer()).fit(["hyphena\xad\r\n tion " * 50_000])
    assert list(vectorizer.vocabulary_) == ["hyphenation"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"urls": "remove"}, "urls must be one of .* got 'remove'"),
        ({"numbers": True}, "numbers must be one of .* got True"),
        ({"user_words": "word"}, "user_words must be a collection .* got 'word'"),
        ({"user_words": [3]}, "user_words must hold strings; got 3"),
        ({"user_words": ["two words"]}, "user_words must hold single words.* 'two words'"),
        ({"user_words": [""]}, "user_words must hold single words.* ''"),
        ({"urls": "keep", "token_pattern": "a"}, "token_pattern and urls are mutually exclusive"),
        ({"numbers": "drop", "unit": "char"}, "numbers needs unit='word'"),
        ({"language": "xx-US"}, "language is 'xx-US'"),
    ],
)
def test_invalid_option_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Analyzer(**options)("text")


@pytest.mark.parametrize("container", [list, iter, pa.array])
@pytest.mark.parametrize(
    "options",
    [
        {"stem": True, "stop_words": True},
        {"ngram_range": (1, 2), "tokenizer": str.split},
        {"unit": "char_wb", "ngram_range": (2, 3)},
    ],
)
def test_tokenize_matches_calls(options, container):
    analyzer, docs = Analyzer(**options), ["", *PARAGRAPHS, "我喜欢喝绿茶"]
    with quickbag.config_context(n_threads=3):
        assert analyzer.tokenize(container(docs)) == list(map(analyzer, docs))


def test_tokenize_checks_input_and_follows_subclass():
    class UppercaseAnalyzer(Analyzer):
        def __call__(self, document):
            return [term.upper() for term in super().__call__(document)]

    assert UppercaseAnalyzer().tokenize(["aa bb"]) == [["AA", "BB"]]
    assert Analyzer().tokenize([]) == []
    with pytest.raises(ValueError, match="row 1 is missing"):
        Analyzer().tokenize(["aa", None])
    with pytest.raises(ValueError, match="string object received"):
        Analyzer().tokenize("one document")


@pytest.mark.parametrize("class_name", VECTORIZERS)
def test_vectorizer_steps_follow_analyzer(class_name):
    analyzer = Analyzer(stop_words=["the"], strip_html=True, user_words=["C++"], ngram_range=(1, 2))
    vectorizer = getattr(quickbag, class_name)(analyzer=analyzer)
    preprocess, tokenize = pickle.loads(
        pickle.dumps((vectorizer.build_preprocessor(), vectorizer.build_tokenizer()))
    )
    assert preprocess("<b>The</b> ＣＡＴ") == "the cat"
    assert tokenize("The C++ 绿茶") == ["The", "C++", "绿茶"]
    assert tokenize(preprocess("<i>The</i> C++")) == ["the", "c++"]
    assert vectorizer.get_stop_words() == {"the"}
    assert vectorizer.set_params(analyzer=Analyzer()).get_stop_words() is None
    assert quickbag.inspect.engine(vectorizer.set_params(analyzer="word")).native


def test_override_in_later_base_class_is_used():
    class SplittingVectorizer(text.CountVectorizer):
        def build_tokenizer(self):
            return str.split

    class FastSplittingVectorizer(CountVectorizer, SplittingVectorizer):
        pass

    assert list(FastSplittingVectorizer().fit(["a-b"]).vocabulary_) == ["a-b"]


@pytest.mark.parametrize("term", ["red wine", "e-mail", "x", "the"])
def test_unreachable_fixed_term_warns(term):
    with pytest.warns(UserWarning, match=f"never produces, such as '{term}'"):
        CountVectorizer(analyzer=Analyzer(stop_words=True), vocabulary=["cat", term]).fit(["cat"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"stem": True, "stop_words": True}, {"urls": "keep"}])
def test_learned_vocabulary_is_reachable(options):
    analyzer = Analyzer(ngram_range=(1, 2), **options)
    terms = CountVectorizer(analyzer=analyzer).fit(PARAGRAPHS).vocabulary_
    assert CountVectorizer(analyzer=analyzer, vocabulary=terms).fit(["cat"]).vocabulary_ == terms
