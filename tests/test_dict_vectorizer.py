"""DictVectorizer, against scikit-learn's."""

import enum
import pickle
import random
from collections import Counter, OrderedDict, defaultdict
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import PARAGRAPHS, assert_same_array
from sklearn import feature_extraction
from sklearn.exceptions import NotFittedError

from quickbag import DictVectorizer, _native, config_context

SklearnVectorizer = feature_extraction.DictVectorizer
DTYPES = [np.float64, np.float32, np.int64, np.int16, np.uint8, bool, int, float, np.complex128]
ROWS = [{"city": "Oslo", "rooms": 3}, {"tags": ["new", "quiet", "new"], "area": 0.5}, {}]


class Color(str, enum.Enum):  # noqa: UP042
    """Its ``str()`` is not its text."""

    RED = "red"


def assert_same_output(actual, expected):
    assert (type(actual), actual.shape) == (type(expected), expected.shape)
    if not sp.issparse(expected):
        return assert_same_array(actual, expected)
    assert_same_array(actual.indptr, expected.indptr)
    assert_same_array(actual.indices, expected.indices)
    return assert_same_array(actual.data, expected.data)


def assert_matches_sklearn(rows, unseen=({"unseen": 1},), **params):
    expected = SklearnVectorizer(**params)
    expected_matrix = expected.fit_transform(rows)
    for container in (list, iter):
        actual, fitted = DictVectorizer(**params), DictVectorizer(**params).fit(container(rows))
        assert_same_output(actual.fit_transform(container(rows)), expected_matrix)
        assert_same_output(fitted.transform(container(rows)), expected.transform(rows))
        assert_same_output(actual.transform(container(unseen)), expected.transform(unseen))
        assert actual.feature_names_ == fitted.feature_names_ == expected.feature_names_
        assert actual.vocabulary_ == fitted.vocabulary_ == expected.vocabulary_


strings = st.text("ab=\0é中😀\ud800", max_size=3) | st.text("ab", min_size=10, max_size=40)
values = st.one_of(
    strings,
    st.floats(width=32),
    st.integers(-(2**70), 2**70),
    st.booleans(),
    st.none(),
    st.lists(strings, max_size=4),
    st.tuples(strings),
    st.sets(strings, max_size=3),
)
rows = st.lists(st.dictionaries(strings, values, max_size=4), min_size=1, max_size=8)


@settings(max_examples=150)
@given(rows, rows, st.sampled_from(["=", "", "→", " and its category is "]), st.booleans())
def test_random_rows_match_sklearn(rows, unseen, separator, sort):
    assert_matches_sklearn(rows, unseen, separator=separator, sort=sort)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("sparse", [True, False])
def test_numbers_match_sklearn(dtype, sparse):
    numbers = [0, -0.0, 0.9, 7, True, Fraction(7, 2), Decimal("2.5"), np.float16(1.5), np.uint8(9)]
    numbers += [np.float64(0.1), np.float32(0.1), np.int64(5), np.int32(6), 255]
    if np.dtype(dtype).itemsize == 8:
        numbers += [2**53, 2**53 + 1, np.int64(2**62 + 1), -(2**63), -2.5]
    if dtype in (np.float64, np.float32, bool):
        numbers += [None, np.nan, -np.inf, np.array(0x7FF8 << 48 | 1).view(np.float64).item()]
    rows = [{"b": number, "a": ["x", "x"], str(i): number} for i, number in enumerate(numbers)]
    assert_matches_sklearn(rows, [{"unseen": None, "other": 1j}], dtype=dtype, sparse=sparse)


@pytest.mark.parametrize("sort", [True, False])
@pytest.mark.parametrize(
    "rows",
    [
        [{10: 1, 9: 2}, {2: 3, 10.0: 4, True: 5}],
        [{("b", 1): 1, ("a", 2): 2}, {("a", 1): 3}],
        [{b"b": 1, b"a": 2}],
        [{1: "x", None: ["y"], ("a",): {"z"}, Color.RED: Color.RED, "red": np.str_("x")}],
        [Counter("abracadabra"), defaultdict(int, z=1), MappingProxyType({"a": "b"})],
        [OrderedDict(b=1, a=2), pd.Series({"c": 1.5, "a": 2.5})],
        [
            {
                "l": ["x", np.str_("y")],
                "a": np.array(["x", "y"]),
                "b": {"k": 1}.keys(),
                "c": frozenset("z"),
            }
        ],
        [{"a=b": 3, "a": "b"}],
        [{}, {"a": []}],
    ],
)
def test_other_keys_and_containers_match_sklearn(rows, sort):
    assert_matches_sklearn(rows, [{9: 1, 77: 2, "a": 3}], sort=sort)


def make_large_rows():
    """Return rows of many chunks, with some that workers cannot read and one of 70,000 features."""
    generator, rows = random.Random(0), []
    for paragraph in PARAGRAPHS[:1500]:
        words = paragraph.split()
        row = {**Counter(words[5:]), "first": paragraph[:4], "words": words[:5]}
        rows.append(row | {"last": Fraction(1, 3)} if generator.random() < 0.02 else row)
    rows.insert(700, {f"{generator.random()}": index for index in range(70_000)})
    return rows


@pytest.mark.parametrize(("thread_count", "sort"), [(1, True), (3, True), (3, False)])
def test_large_input_matches_sklearn(thread_count, sort):
    rows = make_large_rows()
    with config_context(n_threads=thread_count):
        assert_matches_sklearn(rows[:1200], rows[::-1], sort=sort)


def test_every_instruction_set_matches_sklearn():
    generator = random.Random(1)
    rows = [{str(key): key for key in generator.sample(range(999), size)} for size in range(300)]
    expected, default_level = SklearnVectorizer().fit_transform(rows), _native.get_simd_level()
    try:
        for level in _native.list_simd_levels():
            _native.set_simd_level(level)
            assert_same_output(DictVectorizer().fit_transform(rows), expected)
    finally:
        _native.set_simd_level(default_level)


@pytest.mark.parametrize(
    ("method", "rows", "dtype"),
    [
        *[
            (method, rows, float)
            for method in ("fit", "fit_transform")
            for rows in ([{"a": {"b": 1}}], [{"a": ["b", 1]}], [{"a": b"b"}], [{"a": 1, 2: 1}])
        ],
        ("fit_transform", [{"a": np.True_}], float),
        ("fit_transform", [{"a": None}], float),
        ("fit_transform", [{"a": np.nan}], int),
        ("fit_transform", [{"a": np.inf}], int),
        ("fit_transform", [{"a": 256}], np.uint8),
        ("fit_transform", [{"a": -1}], np.uint8),
        ("fit_transform", [{"a": 2**63}], np.int64),
        ("fit_transform", [{"a": 1}], np.float16),
        ("fit_transform", ["a"], float),
        ("fit_transform", [], float),
    ],
)
def test_errors_match_sklearn(method, rows, dtype):
    with pytest.raises((TypeError, ValueError, OverflowError, AttributeError)) as expected:
        getattr(SklearnVectorizer(dtype=dtype), method)(rows)
    vectorizer = DictVectorizer(dtype=dtype).fit([{"kept": 1}])
    with pytest.raises(expected.type) as actual:
        getattr(vectorizer, method)(rows)
    if "Unsupported" in str(expected.value):
        assert str(actual.value) == str(expected.value)
    assert vectorizer.feature_names_ == ["kept"]


def test_generator_may_reuse_its_dict():
    def generate_rows():
        row = {}
        for index in range(5000):
            row["index"] = index
            yield row

    assert DictVectorizer().fit_transform(generate_rows()).data.tolist() == list(range(5000))


def test_row_that_clears_the_list_raises_index_error():
    class ClearingRow:
        def items(self):
            rows.clear()
            return [("a", 1)]

    rows = [ClearingRow(), {"a": 1}]
    with pytest.raises(IndexError):
        DictVectorizer().fit_transform(rows)


def test_edited_attributes_match_sklearn():
    actual, expected = DictVectorizer().fit(ROWS), SklearnVectorizer().fit(ROWS)
    for vectorizer in (actual, expected):
        vectorizer.vocabulary_["size"] = vectorizer.vocabulary_.pop("area")
        vectorizer.vocabulary_["alias"] = 0
    rows = [*ROWS, {"alias": 2, "size": 3, "rooms": 1}]
    assert_same_output(actual.transform(rows), expected.transform(rows))
    assert pickle.loads(pickle.dumps(actual)).feature_names_ == expected.feature_names_
    for vectorizer in (actual, expected):
        vectorizer.fit(ROWS).restrict([4, 2], indices=True)
    assert_same_output(actual.transform(ROWS), expected.transform(ROWS))
    assert actual.fit([{"a": 1}]).feature_names_ == ["a"]


def test_pickle_and_conversion_keep_the_model():
    vectorizer, expected = DictVectorizer().fit(ROWS), SklearnVectorizer().fit(ROWS)
    pickled = pickle.dumps(vectorizer)
    assert vars(pickle.loads(pickled).to_sklearn()) == vars(expected)
    assert vectorizer.vocabulary_ == expected.vocabulary_
    assert pickle.dumps(vectorizer) == pickled
    with pytest.raises(NotFittedError):
        DictVectorizer().transform(ROWS)
    assert not hasattr(DictVectorizer(), "feature_names_")


def test_output_containers_match_sklearn():
    with sklearn.config_context(sparse_interface="sparray"):
        assert_matches_sklearn(ROWS)
    actual, expected = (
        kind(sparse=False).set_output(transform="pandas").fit_transform(ROWS)
        for kind in (DictVectorizer, SklearnVectorizer)
    )
    pd.testing.assert_frame_equal(actual, expected)


def test_overridden_private_method_is_called():
    class UppercaseVectorizer(DictVectorizer):
        def _add_iterable_element(self, name, items, *args, **kwargs):
            super()._add_iterable_element(name, map(str.upper, items), *args, **kwargs)

    vectorizer = UppercaseVectorizer(sparse=False)
    assert vectorizer.fit_transform([{"a": ["x", "X"]}]).tolist() == [[2]]
    assert vectorizer.fit([{"a": ["y"]}]).transform([{"a": ["y"]}]).tolist() == [[1]]
    assert vectorizer.feature_names_ == ["a=Y"]


def test_column_of_dicts_matches_a_list():
    assert_same_output(
        DictVectorizer().fit_transform(pd.Series(ROWS)), SklearnVectorizer().fit_transform(ROWS)
    )
