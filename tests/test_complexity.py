"""Worst-case inputs, on which a naive algorithm takes quadratic time.

At these sizes a linear algorithm takes seconds at most, and a quadratic one needs over 10**12
steps, so only the latter exceeds the timeout.
"""

import itertools

import numpy as np
import pytest

import quickbag
from quickbag import Analyzer, CountVectorizer

REPEAT_COUNT = 4_000_000

# The signal method cannot interrupt a loop in native code.
pytestmark = pytest.mark.timeout(120, method="thread")


def count_terms(vectorizer, docs):
    """Return a dict of term counts for each of `docs`."""
    X = vectorizer.fit_transform(docs).toarray()
    terms = vectorizer.get_feature_names_out()
    return [{term: count for term, count in zip(terms, row, strict=True) if count} for row in X]


@pytest.mark.parametrize("template", ["xxx{}x{}x{}xxxx", "xxxxxxx{}x{}x{}"])
def test_colliding_terms_are_indexed_in_linear_time(template):
    """For any seed, the term table's hash has only 65,536 values on these 128**3 terms."""
    characters = [chr(code) for code in range(128)]
    rows = [[template.format(*triple)] for triple in itertools.product(characters, repeat=3)]
    vectorizer = CountVectorizer(analyzer=list)
    expected_columns = np.arange(len(rows))
    np.testing.assert_array_equal(vectorizer.fit_transform(rows).indices, expected_columns)
    np.testing.assert_array_equal(vectorizer.transform(rows[::-1]).indices, expected_columns[::-1])


@pytest.mark.parametrize(
    ("fragment", "normalized", "term_count"),
    [
        *[
            (markup, "", 0)
            for markup in ["<", "<a ", "<!--", "<a b='", "<a b='<'", "<style>", "&amp"]
        ],
        ("\u0301\u0323", "", 0),
        ("Σ'", "", 0),
        ("e\u0301\u0323", "\u1eb9\u0301", 1),
        ("ア", "ア", 1),
        *[(character, character, REPEAT_COUNT // 2) for character in "绿ก🇩"],
    ],
    ids=ascii,
)
def test_analyzer_runs_in_linear_time(fragment, normalized, term_count):
    """`fragment` becomes `normalized`, and its repetitions form `term_count` equal tokens."""
    analyzer = Analyzer(strip_html=True, emoji=True, stem=True)
    document = f"first {fragment * REPEAT_COUNT} last"
    expected = {"first": 1, "last": 1}
    if term_count:
        expected[normalized * (REPEAT_COUNT // term_count)] = term_count
    assert count_terms(CountVectorizer(analyzer=analyzer), [document]) == [expected]


@pytest.mark.parametrize(("pattern", "term"), [(r"\w+!", "aab!"), (r"(?:a|aa)+b", "aab")])
def test_token_pattern_runs_in_linear_time(pattern, term):
    vectorizer = CountVectorizer(token_pattern=pattern)
    assert quickbag.inspect.engine(vectorizer).native
    assert count_terms(vectorizer, ["a" * REPEAT_COUNT + " aab!", "aab!"]) == [{term: 1}] * 2


def test_token_over_the_length_limit_is_not_stemmed():
    analyzer, long_token = Analyzer(stem=True), "ey" * REPEAT_COUNT + "ing"
    assert analyzer(long_token) == [long_token]
    assert analyzer("ab" * 510 + "ings") == ["ab" * 510]
