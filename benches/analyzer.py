"""Cases for Analyzer."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.feature_extraction import text as sklearn_text

from benches.case import Case, Implementation, prepare_fit_transform
from quickbag import Analyzer, TfidfVectorizer
from quickbag._cli.timing import Call

DEFAULT_PATTERN = "the default pattern"


def _make_analyzer_implementation(**options: Any) -> Implementation:
    return partial(prepare_fit_transform, lambda: TfidfVectorizer(analyzer=Analyzer(**options)))


def _compare_with_default(name: str, max_slowdown: float, **options: Any) -> Case:
    return Case(
        name,
        1 / max_slowdown,
        _make_analyzer_implementation(**options),
        partial(prepare_fit_transform, TfidfVectorizer),
        DEFAULT_PATTERN,
    )


def _prepare_sklearn_with_tokenizer(tokenizer: Callable[[str], list[str]], docs: list[str]) -> Call:
    return prepare_fit_transform(
        partial(sklearn_text.TfidfVectorizer, tokenizer=tokenizer, token_pattern=None), docs
    )


def make_english_cases() -> list[Case]:
    def prepare_pystemmer(docs: list[str]) -> Call:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
        from Stemmer import Stemmer

        stem, find_tokens = Stemmer("english").stemWords, re.compile(r"\w\w+").findall
        return _prepare_sklearn_with_tokenizer(
            lambda text: stem(
                [token for token in find_tokens(text) if token not in ENGLISH_STOP_WORDS]
            ),
            docs,
        )

    def prepare_tokenize(docs: list[str]) -> Call:
        return partial(Analyzer().tokenize, docs)

    def prepare_analyzer_loop(docs: list[str]) -> Call:
        analyze = sklearn_text.CountVectorizer().build_analyzer()
        return lambda: [analyze(doc) for doc in docs]

    stem_options = {"stem": True, "stop_words": True}
    return [
        _compare_with_default("Analyzer()", 1.1),
        _compare_with_default("stems and stop words", 1.4, **stem_options),
        Case(
            "stems and stop words",
            40,
            _make_analyzer_implementation(**stem_options),
            prepare_pystemmer,
            "scikit-learn with PyStemmer",
        ),
        _compare_with_default("strip_html", 1.5, strip_html=True),
        Case("tokenize", 5, prepare_tokenize, prepare_analyzer_loop, "scikit-learn's analyzer"),
    ]


def make_script_cases() -> list[Case]:
    def prepare_jieba(docs: list[str]) -> Call:
        import jieba

        jieba.initialize()
        return _prepare_sklearn_with_tokenizer(jieba.lcut, docs)

    space_delimited = _compare_with_default("Analyzer()", 2)
    space_delimited.corpus_pattern = "(?!imdb|zh|ja|udhr)"
    return [
        space_delimited,
        Case(
            "Analyzer()",
            40,
            _make_analyzer_implementation(),
            prepare_jieba,
            "scikit-learn with jieba",
            corpus_pattern="zh",
        ),
    ]
