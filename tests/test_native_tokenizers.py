"""Look-around, ``findall`` and ``str.split`` run in Rust, with Python's result."""

import random
import re
import sys

import fuzz
import pytest
from reference import VECTORIZERS, assert_matches_sklearn

import quickbag
from quickbag import Analyzer
from quickbag.inspect import engine

DOCS = [
    "The cat's 2nd life: #Nine @lives, 9 x42 won't end.\n",
    "",
    "a\x1cb\x85c\xa0d\u2003e\u200bf  ÉTÉ été-là 中文 #тег 3.14 $5 the and then",
    "ab" * 100 + "1 " + "ab" * 100,
]
LOOK_AROUND_PATTERNS = [
    *[r"(?<!\w)\w+(?!\w)", r"(?<!\S)\w+(?!\S)", r"(?u)\b(?!\d)\w\w+\b", r"\b(?!\d+\b)\w+\b"],
    *[r"(?<![#@])\b\w+\b", r"(?<=#)\w+", r"\w+(?=\s)", r"\b(?=\w*[a-z])\w+\b", r"\w+(?=,|$)"],
    *[r"\b(?!(?:the|and)\b)\w+", r"(?:(?!ab)\w)+", r"(?<=the )\w+", r"\w+(?<!s)\b", r"(?<= )\w*"],
    *[r"(?<!\w)#(\w+)", r"(?:(?<![aeiou])\w(?!\d))+", r"(?m)(?<=^)\w+", r"[ab]+(?=1)"],
]
CALLABLES = [str.split, re.compile(r"\w+|\S").findall, re.compile(r"#(\w+)|\d", re.I).findall]


@pytest.mark.parametrize("pattern", LOOK_AROUND_PATTERNS)
@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
def test_look_around_matches_sklearn(pattern, ngram_range):
    docs = [*DOCS, "#aa #bb ab1 ab1\nthe cc, the dd,"]
    assert_matches_sklearn("CountVectorizer", docs, token_pattern=pattern, ngram_range=ngram_range)


def test_look_around_sees_across_a_long_document():
    doc = "the cat and a dog " * 40_000
    assert_matches_sklearn("CountVectorizer", [doc], token_pattern=r"(?<=the )\w+|\w+(?= dog)")


def test_random_look_around_matches_findall():
    rng, native_count = random.Random(0), 0
    classes = ["a", "b", " ", r"\w", r"\S", "[^a]", "."]

    def generate_fragment():
        atom = rng.choice(classes)
        body = rng.choice([atom, atom + rng.choice(classes + fuzz.ASSERTIONS), f"{atom}|b"])
        assertion = f"{rng.choice(fuzz.LOOK_AROUND_PREFIXES)}{body})"
        quantifier = rng.choice(["", *fuzz.QUANTIFIERS])
        return rng.choice(
            [
                *[assertion, atom + quantifier, rng.choice(fuzz.ASSERTIONS), f"(?={atom}+b)"],
                *[f"(?:{assertion}{atom}{assertion}){quantifier}", f"(?:{assertion}a|{atom}b)"],
            ]
        )

    for _ in range(400):
        pattern = "".join(generate_fragment() for _ in range(rng.randint(2, 3)))
        docs = ["".join(rng.choices("aabb é\n", k=rng.randrange(12))) for _ in range(30)]
        vectorizer = quickbag.CountVectorizer(token_pattern=pattern)
        native_count += engine(vectorizer).native
        expected = [re.findall(pattern, doc) for doc in docs]
        if any(expected):
            counts, terms = vectorizer.fit_transform(docs), vectorizer.get_feature_names_out()
            actual = [list(terms.repeat(row)) for row in counts.toarray()]
            assert actual == list(map(sorted, expected)), pattern
    assert native_count > 300


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("function", CALLABLES)
@pytest.mark.parametrize("parameter", ["tokenizer", "analyzer"])
@pytest.mark.parametrize("params", [{}, {"ngram_range": (1, 2), "stop_words": ["the"]}])
def test_known_callable_matches_sklearn(class_name, function, parameter, params):
    assert_matches_sklearn(class_name, DOCS, **{parameter: function}, **params)


def test_split_matches_python_on_all_code_points():
    doc = "a".join(map(chr, range(sys.maxunicode + 1)))
    assert_matches_sklearn("CountVectorizer", [doc], analyzer=str.split)


@pytest.mark.parametrize("function", CALLABLES)
@pytest.mark.parametrize(
    "params",
    [
        {"stem": True, "stop_words": True},
        {"stop_words": ["the cat's", "end"], "ngram_range": (1, 2), "break_ngrams": True},
    ],
)
def test_analyzer_with_known_callable_matches_python_call(function, params):
    analyzer = Analyzer(tokenizer=function, **params)
    assert engine(quickbag.CountVectorizer(analyzer=analyzer)).native
    expected = Analyzer(tokenizer=lambda doc: function(doc), **params).tokenize(DOCS)
    assert analyzer.tokenize(DOCS) == expected


@pytest.mark.parametrize(
    "function",
    [
        lambda doc: doc.split(),
        re.compile(r"\W+").split,
        re.compile(r"(\w)(\w)").findall,
        str.rsplit,
    ],
)
def test_other_callable_runs_in_python(function):
    assert_matches_sklearn("CountVectorizer", DOCS, analyzer=function, engine="mixed")
