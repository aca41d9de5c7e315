"""Stemmers and stop lists, against Snowball's vocabularies and PyStemmer."""

import pytest
import Stemmer
from reference import (
    get_corpus_path,
    load_corpus,
)

import quickbag
from quickbag import Analyzer
from quickbag._text.languages import CODE_BY_NAME
from quickbag._text.word_rules import FIRST_RULES

STEMMED_LANGUAGES = """
    arabic armenian basque catalan czech danish dutch english esperanto estonian finnish french
    german greek hindi hungarian indonesian irish italian lithuanian nepali norwegian persian polish
    porter portuguese romanian russian serbian sesotho spanish swedish tamil turkish
    ukrainian yiddish
"""


@pytest.mark.parametrize(
    "language", ["english", "french", "german", "porter", "russian", "spanish"]
)
def test_stems_match_snowball_vocabularies(language):
    words, stems = (
        get_corpus_path(f"snowball/{language}/{name}.txt").read_text("utf-8").splitlines()
        for name in ("voc", "output")
    )
    analyzer = Analyzer(language, stem=True, tokenizer=str.split, lowercase=False)
    assert analyzer(" ".join(words)) == [
        stem or word for word, stem in zip(words, stems, strict=True)
    ]


def test_stems_match_pystemmer():
    document = " ".join(load_corpus("udhr")[::7]) + " ".join(load_corpus("tr")[:300])
    # The two libraries can have different Snowball releases, and so different languages.
    languages = set(Stemmer.algorithms()) & set(filter(quickbag._native.has_stemmer, CODE_BY_NAME))
    assert languages >= set(STEMMED_LANGUAGES.split())
    for language in sorted(languages):
        words = sorted(set(Analyzer(language)(document)))
        stemming_analyzer = Analyzer(language, stem=True, tokenizer=str.split, lowercase=False)
        if language == "persian":
            # PyStemmer 3.2 has the Persian algorithm of revision 1, which Snowball has replaced.
            stemming_analyzer._word_rules = FIRST_RULES
        expected = Stemmer.Stemmer(language).stemWords(words)
        expected = [stem or word for word, stem in zip(words, expected, strict=True)]
        assert stemming_analyzer(" ".join(words)) == expected, language


def test_every_snowball_algorithm_is_a_language():
    # PyStemmer 3.2 lacks these two.
    names = [*Stemmer.algorithms(), "azerbaijani", "lovins"]
    assert [name for name in names if not Analyzer(name, stem=True)("word")] == []


def test_every_language_has_stemmer_or_stop_list():
    for language, code in CODE_BY_NAME.items():
        assert quickbag._native.has_stemmer(language) or quickbag._native.get_stop_list(code), (
            language
        )
