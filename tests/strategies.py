"""Hypothesis strategies for the fuzzer's text, patterns and parameters."""

import fuzz
from hypothesis import given
from hypothesis import strategies as st
from reference import assert_mostly_matrices

NATIVE_PATTERNS = [
    *[r"\w+", r"\S+", r"[^,]+", r"\w{3,}", r"\b[a-z]{2,}\b", r"\w+|[^\w\s]", r"\w*", r"(\w+) "],
]

texts = st.lists(st.sampled_from(fuzz.TEXT_FRAGMENTS), max_size=40).map("".join) | st.text(
    max_size=20
)
documents = st.lists(texts, min_size=1, max_size=6)
# Short random documents often leave no term after pruning, so most corpora get these too.
BASE_DOCUMENTS = [
    "red cat, big dog, old hen ran",
    "red cat, big dog, sly fox hid",
    "we saw, one owl, fly by",
]
corpora = st.builds(list.__add__, documents, st.sampled_from([BASE_DOCUMENTS] * 3 + [[]]))
_classes, _quantifiers = st.sampled_from(fuzz.CHARACTER_CLASSES), st.sampled_from(fuzz.QUANTIFIERS)


def _extend_pattern(inner):
    return st.one_of(
        st.lists(inner, min_size=2, max_size=4).map("".join),
        st.lists(inner | st.just(""), min_size=2, max_size=3).map(lambda x: f"(?:{'|'.join(x)})"),
        st.builds("(?:{}){}".format, inner, _quantifiers),
        st.builds(
            "{}{})".format, st.sampled_from(fuzz.GROUP_PREFIXES + fuzz.LOOK_AROUND_PREFIXES), inner
        ),
    )


_leaves = (
    _classes | st.builds(str.__add__, _classes, _quantifiers) | st.sampled_from(fuzz.ASSERTIONS)
)
patterns = st.builds(
    str.__add__, st.sampled_from(fuzz.FLAGS), st.recursive(_leaves, _extend_pattern, max_leaves=6)
).filter(fuzz.is_valid_pattern)


def sample_options(options):
    return st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in options.items()})


parameters = {
    class_name: sample_options(options | {"token_pattern": NATIVE_PATTERNS})
    for class_name, options in fuzz.OPTIONS_BY_CLASS.items()
}


def run_examples(compare, **arguments):
    """Call `compare` on examples from the strategies `arguments`.

    It returns whether it compared matrices and not errors, which must be true of most examples.
    """
    outcomes = []

    @given(st.fixed_dictionaries(arguments))
    def run_example(example):
        outcomes.append(compare(**example))

    run_example()
    assert_mostly_matrices(sum(outcomes), len(outcomes))
