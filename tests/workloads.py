"""Input sizes and parameter sets for stress tests. QUICKBAG_FULL_SIZE=1 selects full size."""

import os

from quickbag import Analyzer

TEXT_PARAMETER_SETS = [
    {},
    {"ngram_range": (1, 3), "stop_words": "english"},
    {"analyzer": "char", "ngram_range": (1, 3)},
    {"analyzer": "char_wb", "ngram_range": (2, 4)},
    {"token_pattern": r"\w+|[^\w\s]", "ngram_range": (2, 2)},
    {"token_pattern": r"\S+", "ngram_range": (1, 2), "strip_accents": "ascii"},
]
PARAMETER_SETS = [
    {},
    {"ngram_range": (1, 2)},
    {"token_pattern": r"\w+(?:'\w+)?"},
    {"analyzer": Analyzer(stem=True)},
]


def scale_size(full_size):
    return full_size if os.environ.get("QUICKBAG_FULL_SIZE") else full_size // 200
