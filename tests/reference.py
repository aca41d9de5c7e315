"""The helpers that test modules share."""

from comparison import (
    VECTORIZERS,
    assert_matches_sklearn,
    assert_mostly_matrices,
    assert_raises_like_sklearn,
    assert_same_array,
    assert_same_error,
    assert_same_matrix,
    assert_same_model,
    compare_random_case,
    get_sklearn_class,
    tokenize_words,
)
from corpora import PARAGRAPHS, TOPICS, get_corpus_path, load_corpus
from processes import linux_only, run_python

__all__ = [
    "PARAGRAPHS",
    "TOPICS",
    "VECTORIZERS",
    "assert_matches_sklearn",
    "assert_mostly_matrices",
    "assert_raises_like_sklearn",
    "assert_same_array",
    "assert_same_error",
    "assert_same_matrix",
    "assert_same_model",
    "compare_random_case",
    "get_corpus_path",
    "get_sklearn_class",
    "linux_only",
    "load_corpus",
    "run_python",
    "tokenize_words",
]
