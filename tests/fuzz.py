"""Random parameters, patterns and text against scikit-learn: ``python tests/fuzz.py CASES [SEED]``.

Hypothesis shrinks its failures, but is too slow for a million cases.
"""

import random
import re
import sys
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import sklearn
from reference import (
    VECTORIZERS,
    assert_mostly_matrices,
    assert_same_error,
    assert_same_matrix,
    assert_same_model,
    get_sklearn_class,
)

import quickbag

TEXT_FRAGMENTS = [
    *"aaabbcAB  \n\t,.'-_1\0\x1c\x85\xa0\u2003",
    *"éÉßİıſ\u212aΣςʕ\u0301\u200d²½ⓐ™ﬁ中한हि्😀𝐀\ud800\udc00",
    *["the ", "cat ", "aa ", "bb ", "ΟΔΟΣ", "twelve_bytes", "thirteen_byte", "x" * 33, "слово "],
]
CHARACTER_CLASSES = [
    *"abcA ,'éiks.",
    *[r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", r"\n", r"\.", "[ab]", "[^a]", "[^,]", "[a-z]"],
    *[r"[\w']", r"[^\W\d_]", "[а-я]", r"[^\x00-\x7f]"],
]
ASSERTIONS = [r"\b", r"\b", r"\B", "^", "$", r"\A", r"\Z"]
QUANTIFIERS = ["+", "+", "*", "?", "{2}", "{2,}", "{1,3}", "{,2}", "+?", "*?", "??", "{1,2}?"]
GROUP_PREFIXES = ["(", "(", "(?i:", "(?s:", "(?m:", "(?a:"]
LOOK_AROUND_PREFIXES = ["(?=", "(?!", "(?<=", "(?<!"]
FLAGS = ["", "", "", "(?u)", "(?i)", "(?a)", "(?m)", "(?s)", "(?ai)"]
TEXT_OPTIONS = {
    "analyzer": ["word", "word", "word", "char", "char_wb"],
    "lowercase": [True, False],
    "strip_accents": [None, "ascii", "unicode"],
    "stop_words": [None, "english", ["aa", "é", "thirteen_byte"], []],
    "ngram_range": [(min_n, min_n + extra) for min_n in range(4) for extra in range(4)],
    "binary": [True, False],
    "dtype": [np.float64, np.float32, np.int64, np.int32, np.int16, bool],
}
PRUNING_OPTIONS = {
    "min_df": [1, 2, 0.0, 0.4],
    "max_df": [1.0, 0.7, 1, 3],
    "max_features": range(1, 13),
}
NORM_OPTIONS = {"norm": ["l1", "l2", None]}
IDF_OPTIONS = dict.fromkeys(["use_idf", "smooth_idf", "sublinear_tf"], (True, False))
HASHING_OPTIONS = {"n_features": [1, 2, 7, 1000, 2**20, 2**31 - 2], "alternate_sign": [True, False]}
OPTIONS_BY_CLASS = {
    "CountVectorizer": TEXT_OPTIONS | PRUNING_OPTIONS,
    "TfidfVectorizer": TEXT_OPTIONS | PRUNING_OPTIONS | NORM_OPTIONS | IDF_OPTIONS,
    "HashingVectorizer": TEXT_OPTIONS | NORM_OPTIONS | HASHING_OPTIONS,
}
CASES_PER_PATTERN = 20


def is_valid_pattern(pattern):
    with warnings.catch_warnings(action="ignore"):
        try:
            return re.compile(pattern).groups <= 1
        except re.error:
            return False


def generate_subpattern(rng, depth):
    match rng.randrange(8 if depth else 4):
        case 0:
            return rng.choice(CHARACTER_CLASSES + ASSERTIONS)
        case 1 | 2 | 3:
            return rng.choice(CHARACTER_CLASSES) + rng.choice([*QUANTIFIERS, "", ""])
        case 4:
            left = generate_subpattern(rng, depth - 1)
            right = rng.choice([generate_subpattern(rng, depth - 1), ""])
            return f"(?:{left}|{right})"
        case 5:
            # No nested quantifier, on which Python's `re` can take exponential time.
            body = rng.choice(CHARACTER_CLASSES + ASSERTIONS) + rng.choice(CHARACTER_CLASSES)
            return f"(?:{body}){rng.choice(QUANTIFIERS)}"
        case 6:
            prefix = rng.choice(GROUP_PREFIXES + LOOK_AROUND_PREFIXES)
            return f"{prefix}{generate_subpattern(rng, depth - 1)})"
    return (
        generate_subpattern(rng, depth - 1)
        + rng.choice(["", "", "|"])
        + generate_subpattern(rng, depth - 1)
    )


def generate_documents(rng):
    fragments = [
        *rng.sample(TEXT_FRAGMENTS, rng.randint(3, len(TEXT_FRAGMENTS))),
        chr(rng.randrange(0x30000)),
    ]
    return ["".join(rng.choices(fragments, k=rng.randrange(40))) for _ in range(rng.randint(1, 5))]


def vectorize(vectorizer, docs, use_fit_transform):
    """Return the matrix of `docs`, or the ValueError or TypeError that `vectorizer` raises."""
    try:
        if use_fit_transform:
            return vectorizer.fit_transform(docs)
        return vectorizer.fit(iter(docs)).transform(docs)
    except (ValueError, TypeError) as error:
        return error


def generate_pattern(rng):
    while True:
        subpatterns = [generate_subpattern(rng, 2) for _ in range(rng.randint(1, 2))]
        if is_valid_pattern(pattern := rng.choice(FLAGS) + "".join(subpatterns)):
            return pattern


def run_case(class_name, params, docs, use_fit_transform):
    """Compare both libraries on one case, and return its counts for `run_cases`."""
    actual = getattr(quickbag, class_name)(**params)
    expected = get_sklearn_class(class_name)(**params)
    actual_result = vectorize(actual, docs, use_fit_transform)
    expected_result = vectorize(expected, docs, use_fit_transform=False)
    if gave_matrix := not isinstance(expected_result, Exception):
        assert_same_matrix(actual_result, expected_result)
        assert_same_model(actual, expected)
    else:
        assert_same_error(actual_result, expected_result)
    return {"cases": 1, "matrices": gave_matrix, "native": quickbag.inspect.engine(actual).native}


def run_cases(seed):
    """Run the cases of one random token pattern.

    Return a Counter of all "cases", those that gave "matrices", and those that were "native".
    """
    rng, counts = random.Random(seed), Counter()
    pattern = generate_pattern(rng)
    for _ in range(CASES_PER_PATTERN):
        class_name, docs = rng.choice(VECTORIZERS), generate_documents(rng)
        options = OPTIONS_BY_CLASS[class_name]
        params = {
            name: rng.choice(values) for name, values in options.items() if rng.random() < 0.3
        }
        if rng.random() < 0.6:
            params["token_pattern"] = pattern
        with (
            warnings.catch_warnings(action="ignore"),
            sklearn.config_context(skip_parameter_validation=True),
        ):
            try:
                counts.update(run_case(class_name, params, docs, rng.random() < 0.5))
            except Exception as error:
                error.add_note(f"{seed=}, {class_name=}, {params=}, {docs=}")
                raise
    return counts


if __name__ == "__main__":
    case_count, first_seed = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    seeds = range(first_seed, first_seed + case_count // CASES_PER_PATTERN)
    with ProcessPoolExecutor() as pool:
        counts = sum(pool.map(run_cases, seeds, chunksize=50), Counter())
    assert_mostly_matrices(counts["matrices"], counts["cases"])
    print(
        f"No difference in {counts['cases']:,} cases: {counts['matrices']:,} gave a matrix, "
        f"and {counts['native']:,} used only the native engine."
    )
