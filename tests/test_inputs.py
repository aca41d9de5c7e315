"""Input containers, document types and decoding."""

import io
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from comparison import split_in_python
from reference import (
    VECTORIZERS,
    assert_matches_sklearn,
    assert_raises_like_sklearn,
    assert_same_matrix,
    get_sklearn_class,
)

import quickbag

DOCS = ["One fish, twö fish", "", "красная рыба и СИНЯЯ рыба 🐟", "One fish, twö fish", "x" * 40]
CONTAINERS = {
    "tuple": tuple,
    "generator": lambda docs: (doc for doc in docs),
    "bytes": lambda docs: [doc.encode() for doc in docs],
    "numpy scalars": lambda docs: list(np.array(docs)),
    "numpy object": lambda docs: np.array(docs, object),
    "numpy U": np.array,
    "numpy S": lambda docs: np.array([doc.encode() for doc in docs]),
    "numpy T": lambda docs: np.array(docs, "T"),
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas object": lambda docs: pd.Series(docs, dtype=object),
    "pandas category": lambda docs: pd.Series(docs, dtype="category"),
    "pandas arrow": lambda docs: pd.Series(docs, dtype=pd.ArrowDtype(pa.string())),
    "pandas frame": lambda docs: pd.DataFrame({"text": docs}),
    "polars": pl.Series,
    "polars categorical": lambda docs: pl.Series(docs, dtype=pl.Categorical),
    "polars sliced": lambda docs: pl.Series([None, *docs])[1:],
    "polars frame": lambda docs: pl.Series("text", docs).to_frame(),
    "arrow": pa.array,
    "arrow large": lambda docs: pa.array(docs, pa.large_string()),
    "arrow view": lambda docs: pa.array(docs, pa.string_view()),
    "arrow binary": lambda docs: pa.array(docs, pa.binary()),
    "arrow dictionary": lambda docs: pa.array([None, *docs]).dictionary_encode()[1:],
    "arrow chunked": lambda docs: pa.chunked_array([docs[:2], [], docs[2:]], pa.string()),
    "arrow sliced": lambda docs: pa.array([None, "no", *docs, None])[2:-1],
    "arrow table": lambda docs: pa.table({"text": docs}),
    "arrow reader": lambda docs: pa.table({"text": docs}).to_reader(max_chunksize=2),
    "arrow binary reader": lambda docs: pa.table([pa.array(docs, pa.binary())], ["a"]).to_reader(),
}


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("params", [{}, {"analyzer": split_in_python}])
def test_containers_match_sklearn_on_list(class_name, container, params):
    expected = get_sklearn_class(class_name)(**params).fit(DOCS).transform(DOCS)
    estimator_class, convert = getattr(quickbag, class_name), CONTAINERS[container]
    assert_same_matrix(estimator_class(**params).fit_transform(convert(DOCS)), expected)
    assert_same_matrix(
        estimator_class(**params).fit(convert(DOCS)).transform(convert(DOCS)), expected
    )


@pytest.mark.parametrize(
    "container", ["pandas arrow", "polars", "polars categorical", "arrow view"]
)
def test_arrow_input_creates_no_python_strings(container, monkeypatch):
    monkeypatch.delattr("quickbag._io.containers.iter_documents")
    assert quickbag.HashingVectorizer().transform(CONTAINERS[container](DOCS)).shape[0] == len(DOCS)


def test_input_strings_get_no_utf8_cache():
    docs = [doc + "é" for doc in DOCS]
    sizes = list(map(sys.getsizeof, docs))
    quickbag.TfidfVectorizer().fit(docs).transform(docs)
    quickbag.FeatureHasher(input_type="string").transform([docs])
    assert list(map(sys.getsizeof, docs)) == sizes


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize(
    "docs",
    [
        *(
            ["aa", value]
            for value in [None, np.nan, float("nan"), pd.NA, 7, bytearray(b"aa"), ["aa"]]
        ),
        *(convert(["aa", None]) for convert in [pd.Series, pa.array]),
        pa.array(["aa", None]).dictionary_encode(),
        pa.chunked_array([["aa"], [None]], pa.string()),
    ],
)
@pytest.mark.parametrize("params", [{}, {"tokenizer": split_in_python, "token_pattern": None}])
def test_non_text_document_error_names_row(class_name, docs, params):
    with pytest.raises(ValueError, match="row 1"):
        getattr(quickbag, class_name)(**params).fit_transform(docs)


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("params", [{}, {"tokenizer": split_in_python, "token_pattern": None}])
def test_polars_null_error_names_row(class_name, params):
    test_non_text_document_error_names_row(class_name, pl.Series(["aa", None]), params)


@pytest.mark.parametrize("docs", [b"aa bb", np.array([[["aa"]], [["bb"]]]), pa.array([1, 2])])
def test_non_text_container_raises_value_error(docs):
    with pytest.raises(ValueError, match="row 0"):
        quickbag.CountVectorizer().fit(docs)


@pytest.mark.parametrize(
    "make_frame",
    [pd.DataFrame, pl.DataFrame, pa.table],
)
def test_multi_column_frame_raises_value_error(make_frame):
    with pytest.raises(ValueError, match="'text', 'label'"):
        quickbag.CountVectorizer().fit(make_frame({"text": ["aa"], "label": [1]}))


def test_str_subclass_overriding_lower_raises_value_error():
    class OverridesLower(str):
        def lower(self):
            return self.upper()

    with pytest.raises(ValueError, match="overrides lower"):
        quickbag.CountVectorizer().fit([OverridesLower("aa")])


BYTES_DOCS = [b"ab\xffcd", b"\xef\xbb\xbfab \xc3\xa9t\xc3\xa9", b"\xed\xa0\x80aa"]


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize(
    ("docs", "params"),
    [
        (BYTES_DOCS[1:2], {}),
        (BYTES_DOCS, {"decode_error": "ignore"}),
        (BYTES_DOCS, {"decode_error": "replace"}),
        (BYTES_DOCS, {"encoding": "latin-1"}),
    ],
)
def test_bytes_decoding_matches_sklearn(class_name, docs, params):
    assert_matches_sklearn(class_name, docs, **params)


@pytest.mark.parametrize("class_name", VECTORIZERS)
@pytest.mark.parametrize("docs", [BYTES_DOCS, BYTES_DOCS[1:]])
def test_invalid_utf8_raises_like_sklearn(class_name, docs):
    assert_raises_like_sklearn(UnicodeDecodeError, class_name, docs)


def test_filename_and_file_input_match_sklearn(tmp_path):
    path = tmp_path / "doc.txt"
    path.write_bytes("\ufeffa\r\né".encode())
    vectorizer = assert_matches_sklearn(
        "CountVectorizer", [path, str(path)], input="filename", analyzer="char", engine="simd"
    )
    files = [io.BytesIO(path.read_bytes()), io.StringIO("\ufeffa\r\né")]
    expected = vectorizer.transform([path, path])
    assert_same_matrix(vectorizer.set_params(input="file").transform(files), expected)


@pytest.mark.parametrize("class_name", VECTORIZERS)
def test_empty_input_gives_zero_rows(class_name):
    vectorizer = getattr(quickbag, class_name)().fit(["aa bb"])
    assert vectorizer.transform([]).shape == (0, vectorizer.transform(["aa"]).shape[1])


@pytest.mark.parametrize("input_type", ["dict", "pair", "string"])
def test_feature_hasher_empty_input_gives_zero_rows(input_type):
    assert quickbag.FeatureHasher(8, input_type=input_type).transform([]).shape == (0, 8)


@pytest.mark.parametrize("class_name", VECTORIZERS)
def test_callables_receive_non_string_documents(class_name):
    assert_matches_sklearn(class_name, [{"text": "aa bb"}, None], preprocessor=str, engine="simd")
    assert_matches_sklearn(class_name, [["aa", "bb"], ("aa",)], analyzer=list, engine="python")
    assert_matches_sklearn(
        class_name, [["aa", "bb"], ["aa"]], tokenizer=list, lowercase=False, engine="python"
    )
