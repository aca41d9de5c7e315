"""Arrow strings, whose producers do not guarantee valid UTF-8."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from comparison import split_in_python

import quickbag
from quickbag import Analyzer, CountVectorizer, HashingVectorizer

INVALID_TEXTS = {
    "latin-1": (b"na\xefve", 2),
    "truncated": (b"ends with \xe2\x82", 10),
    "continuation byte": (b"\x80", 0),
    "overlong": (b"ab\xc0\xaf", 2),
    "surrogate": (b"ab\xed\xa0\x80", 2),
    "beyond U+10FFFF": (b"\xf4\x90\x80\x80", 0),
    "separator byte": (b"x" * 200 + b"\xff", 200),
}


def view_as(binary_type, string_type):
    return lambda values: pa.array(values, binary_type).view(string_type)


make_strings = view_as(pa.binary(), pa.string())
LAYOUTS = {
    "string": make_strings,
    "large_string": view_as(pa.large_binary(), pa.large_string()),
    "string_view": view_as(pa.binary_view(), pa.string_view()),
    "dictionary": lambda values: make_strings(values).dictionary_encode(),
    "chunked": lambda values: pa.chunked_array([make_strings([value]) for value in values]),
    "sliced": lambda values: make_strings([b"\xff", *values])[1:],
    "pandas": lambda values: pd.Series(pd.arrays.ArrowExtensionArray(make_strings(values))),
}
JOBS = {
    "fit": CountVectorizer().fit,
    "fit_transform": CountVectorizer(analyzer="char").fit_transform,
    "hashing": HashingVectorizer(analyzer=Analyzer()).transform,
    "python tokenizer": HashingVectorizer(analyzer=split_in_python).transform,
    "batches": lambda column: list(HashingVectorizer().transform_batches(column, 1)),
    "sequences": quickbag.SequenceVectorizer().fit,
    "statistics": quickbag.TextStats().transform,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", INVALID_TEXTS)
def test_invalid_utf8_error_names_row_and_offset(layout, kind):
    text, offset = INVALID_TEXTS[kind]
    column = LAYOUTS[layout]([b"valid", "déjà".encode(), text, b"last"])
    for job in JOBS.values():
        with pytest.raises(ValueError, match=f"row 2 has invalid UTF-8 at byte offset {offset}\\."):
            job(column)


def test_character_split_between_two_rows_is_invalid():
    with pytest.raises(ValueError, match="row 0 has invalid UTF-8"):
        CountVectorizer().fit(make_strings([b"caf\xc3", b"\xa9 noir"]))


def test_error_names_first_invalid_row_of_a_large_parquet_column(tmp_path):
    values = [b"some valid text"] * 400_000
    values[333_333] = values[390_000] = b"\xe9t\xe9"
    pq.write_table(pa.table({"text": make_strings(values)}), tmp_path / "data.parquet")
    with quickbag.config_context(n_threads=4), pytest.raises(ValueError, match="row 333333 "):
        HashingVectorizer().transform(pq.read_table(tmp_path / "data.parquet"))


def test_invalid_bytes_outside_the_slice_are_ignored():
    assert CountVectorizer().fit(LAYOUTS["sliced"]([b"aa"])).vocabulary_ == {"aa": 0}


def test_binary_column_obeys_decode_error():
    column = make_strings([b"na\xefve"]).cast(pa.binary())
    assert CountVectorizer(decode_error="ignore").fit(column).vocabulary_ == {"nave": 0}


def test_offsets_out_of_order_raise_value_error():
    offsets = pa.py_buffer(np.array([0, 4, 2, 4], np.int32))
    column = pa.Array.from_buffers(pa.string(), 3, [None, offsets, pa.py_buffer(b"aabb")])
    with pytest.raises(ValueError, match="malformed"):
        CountVectorizer().fit(column)
