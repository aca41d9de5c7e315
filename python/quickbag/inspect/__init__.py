"""Inspect a vectorizer, and what a model learned from it."""

from quickbag._text.pipeline import compile_pipeline
from quickbag._text.stages import Engine
from quickbag.inspect._explain import Explanation, explain
from quickbag.inspect._plot import plot_top_terms
from quickbag.inspect._terms import Coverage, HashedTerms, coverage, hashed_terms, term_table
from quickbag.inspect._terms import read_spec as _read_spec
from quickbag.inspect._top_terms import top_terms

__all__ = [
    "Coverage",
    "Engine",
    "Explanation",
    "HashedTerms",
    "coverage",
    "engine",
    "explain",
    "hashed_terms",
    "plot_top_terms",
    "term_table",
    "top_terms",
]


def engine(vec: object) -> Engine:
    """Report which of a vectorizer's steps run in Rust and which in Python, and why.

    Examples
    --------
    >>> import quickbag
    >>> quickbag.inspect.engine(quickbag.TfidfVectorizer()).native
    True
    >>> quickbag.inspect.engine(quickbag.TfidfVectorizer(tokenizer=lambda text: text.split(";")))
    Engine(tokenizer='python', python_steps=('tokenize',), reason='tokenizer is a callable')
    """
    return compile_pipeline(_read_spec(vec)).describe_engine()
