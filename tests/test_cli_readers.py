"""The command's readers of text, JSON, Arrow formats and workbooks, and its decoding."""

import bz2
import gzip
import json
import lzma
from compression import zstd

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cli_support import read_content, read_rows

from quickbag._cli.readers import text_stream

FRAME = pd.DataFrame({"text": ["green tea", "007", "thé vert"], "label": ["a", "b", "a"]})
ROWS = list(FRAME.itertuples(index=False, name=None))
COLUMNS = {"column": "text", "label_column": "label"}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('\ufeff"a\r\n\r\nb, c\u2028d\n\n', ['"a', "", "b, c\u2028d"]),
        ("a\rb\rc", ["a", "b", "c"]),
        ("a\rb\nc\n", ["a\rb", "c"]),
        ("a\r\r\nb\r\r\n", ["a", "b"]),
        ("a\0b\n", ["a\0b"]),
        ("Well, it rained\nYes, all day\n", ["Well, it rained", "Yes, all day"]),
        ("10:00:00,123 start\n10:00:01,456 stop\n", ["10:00:00,123 start", "10:00:01,456 stop"]),
        ("他来了,我走了\n天气好,去公园\n", ["他来了,我走了", "天气好,去公园"]),
        ("\tone\n\ttwo\n", ["\tone", "\ttwo"]),
        ("It cost 1,000 euros\nOr 2,000 of them\n", ["It cost 1,000 euros", "Or 2,000 of them"]),
        ("[1] note\n{x} __label__ y\n", ["[1] note", "{x} __label__ y"]),
    ],
)
def test_lines(content, expected):
    assert read_content("a.txt", content) == expected


@pytest.mark.parametrize(
    "content",
    [
        "good\tnice tea\nbad\tcold tea\n",
        "nice tea|1\ncold tea|0\n",
        "good,nice tea\nbad,cold, weak tea\n",
        "good, nice tea\nbad, cold tea\ngood, hot tea\nbad, weak tea\n",
        '1, "nice tea"\n2, "cold tea"\n',
        '{"text": "nice tea"}\n{"text": "cold tea"}\n',
    ],
)
def test_table_is_read_as_lines_only_with_format_text(content):
    with pytest.raises(ValueError, match=r"--column.*--format text"):
        read_content("a.txt", content)
    assert read_rows("a.txt", format="text") == content.splitlines()


@pytest.mark.parametrize("block_size", [1, 5, 1 << 20])
def test_blank_lines_at_the_end_are_documents_only_with_format_text(
    monkeypatch, capsys, block_size
):
    monkeypatch.setattr(text_stream, "BLOCK_BYTES", block_size)
    monkeypatch.setattr(text_stream, "SAMPLE_BYTES", 1)
    assert read_content("a.txt", "\na\n\n \nb \n\n  \n") == ["", "a", "", " ", "b "]
    assert "blank lines at its end, from line 6" in capsys.readouterr().err
    assert read_rows("a.txt", format="text") == ["", "a", "", " ", "b ", "", "  "]


def test_header_of_a_text_file_is_not_a_document():
    assert read_content("a.txt", "review\nhot tea\n", header=True) == ["hot tea"]


def test_fasttext_labels_are_not_text():
    content = "__label__a green tea\n\n__label__b __label__c thé\nblack tea __label__a\n"
    expected = [("green tea", "a"), ("thé", "b,c"), ("black tea", "a")]
    assert read_content("train.txt", content, needs_labels=True) == expected


@pytest.mark.parametrize("block_size", [1, 7, 1 << 20])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "utf-32", "gb18030"])
def test_encodings_at_any_block_size(monkeypatch, encoding, line_end, block_size):
    monkeypatch.setattr(text_stream, "BLOCK_BYTES", block_size)
    monkeypatch.setattr(text_stream, "SAMPLE_BYTES", 64)
    lines = ["thé", "", "绿茶 🍵"] * 20
    content = ("\ufeff" * (encoding == "utf-16-be") + line_end.join(lines)).encode(encoding)
    assert read_content("a.txt", content, encoding=encoding) == lines


@pytest.mark.parametrize(
    ("decode_error", "expected"), [("ignore", "th vert"), ("replace", "th\ufffd vert")]
)
def test_decode_error(decode_error, expected):
    content = b"th\xe9 vert"
    pq.write_table(pa.table({"text": pa.array([content]).view(pa.string())}), "a.parquet")
    assert read_content("a.txt", content, decode_error=decode_error) == [expected]
    assert read_rows("a.parquet", decode_error=decode_error) == [expected]
    with pytest.raises(ValueError, match=r"row 1 of the column 'text' is not utf-8.*0xe9"):
        read_rows("a.parquet")


def compress_with_long_window(data):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    return compressor.compress(data) + compressor.flush()


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        ("a.csv.gz", gzip.compress),
        ("a.csv", gzip.compress),
        ("a.CSV.BZ2", bz2.compress),
        ("a.csv.xz", lzma.compress),
        ("a.csv.zst", compress_with_long_window),
        ("a.parquet.gz", gzip.compress),
        ("a.parquet.gzip", bytes),
    ],
)
def test_compression(name, compress):
    data = FRAME.to_parquet() if "parquet" in name else FRAME.to_csv().encode()
    assert read_content(name, compress(data), **COLUMNS) == ROWS


@pytest.mark.parametrize(
    "content",
    [
        *(
            FRAME.to_json(orient=orient, indent=indent)
            for orient in ("records", "columns", "table")
            for indent in (0, 2)
        ),
        FRAME.to_json(orient="records", lines=True),
        json.dumps(FRAME.to_dict("list")),
        json.dumps({"count": 3, "items": FRAME.to_dict("records")}),
        json.dumps({"result": {"items": FRAME.to_dict("records")}}),
        "\n".join(json.dumps(record, indent=2) for record in FRAME.to_dict("records")),
    ],
)
@pytest.mark.parametrize("name", ["a.json", "export"])
def test_json_shapes(name, content):
    assert read_content(name, content, **COLUMNS) == ROWS


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('"a"\n"b"\r\n', {}, ["a", "b"]),
        ('["a", "b"]\n', {}, ["a", "b"]),
        ('"a"\n\nnull\n1.50\n"\\ud83d"', {}, ["a", "", "1.50", "?"]),
        ('{"text": "a"}', {}, ["a"]),
        ('{"text": "a"}\n{"error": "b"}\n', {}, ["a", ""]),
        ('{"id": 1}\n{"TEXT": "a"}\n{"text": 7}\n', {"column": "text"}, ["", "a", "7"]),
        ('{"text": "a"}\n{"Text": "b"}\n{"text": NaN}\n', {"column": "text"}, ["a", "b", ""]),
        ('{"a": {"b": "x"}}\n{"a": {"b": "y"}}\n', {"column": "a.b"}, ["x", "y"]),
        ('{"a": {"b": "x"}}\n{"a": null}\n', {"column": "a.b"}, ["x", ""]),
        ('{"a.b": "x", "a": {"b": "y"}}\n' * 2, {"column": "a.b"}, ["x", "x"]),
        ('{"a": "x", "b": "y"}\n' * 2, {"column": ["b", "a"]}, ["y\nx"] * 2),
        ('{"x": [{"t": "a"}], "y": [{"t": "b"}]}', {"column": "y.t"}, ["b"]),
        ('{"t": "a", "data": [{"t": "b"}]}', {"column": "t"}, ["a"]),
        ('{"t": "a", "x": {"y": [{"t": "b"}]}}', {"column": "x.y.t"}, ["b"]),
        ('[1, "x"]\n[2, "y"]\n', {"column": "2"}, ["x", "y"]),
        ('{"t": "x", "y": 1}\n' * 2, {"column": "t", "label_column": "y"}, [("x", "1")] * 2),
        ('{"t": "x", "y": 5.0}\n' * 2, {"column": "t", "label_column": "y"}, [("x", "5.0")] * 2),
        (
            '{"t": "x", "y": true}\n{"t": "z", "y": "no"}\n',
            {"column": "t", "label_column": "y"},
            [("x", "true"), ("z", "no")],
        ),
    ],
)
def test_json_fields(content, options, expected):
    assert read_content("a.jsonl", content, **options) == expected


@pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.arrows", "no-suffix"])
def test_arrow_formats(name):
    table = pa.table(
        {
            "post": [{"text": text} for text in FRAME["text"]],
            "label": pa.array(FRAME["label"]).dictionary_encode(),
        }
    )
    if name in ("a.parquet", "no-suffix"):
        pq.write_table(table, name, row_group_size=2)
    else:
        open_writer = pa.ipc.new_file if name == "a.feather" else pa.ipc.new_stream
        with open_writer(name, table.schema) as writer:
            writer.write_table(table, max_chunksize=2)
    assert read_rows(name, column="post.text", label_column="label") == ROWS


def test_parquet_list_column_is_rejected():
    pq.write_table(pa.table({"tokens": [["a", "b"]]}), "a.parquet")
    with pytest.raises(ValueError, match="'tokens' has the type list"):
        read_rows("a.parquet")


def write_workbook(**sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save("a.xlsx")


def test_workbook_with_title_and_numbers():
    table = [["Survey"], [], ["Text", "label"], ['a, "b"\nc', 1], [], ["007", 2.5], [None, 3]]
    write_workbook(notes=[["Exported on Monday"]], data=table)
    assert read_rows("a.xlsx", **COLUMNS) == [('a, "b"\nc', "1"), ("007", "2.5"), ("", "3")]


def test_workbook_with_two_tables_needs_sheet():
    write_workbook(train=[["text"], ["a"]], test=[["text"], ["b"]])
    with pytest.raises(ValueError, match=r"--sheet is needed.*'train', 'test'"):
        read_rows("a.xlsx", column="text")
    assert read_rows("a.xlsx", column="text", sheet="Test") == ["b"]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        (
            "a.csv",
            b"id,text\n" + b"1,a\n" * 9000 + b"2,\xe9",
            {"column": "text"},
            "a.csv: line 9002 is not utf-8",
        ),
        ("a.txt", b"tea\ncaf\xe9\n", {}, "line 2.*0xe9.*--encoding.*--decode-error"),
        ("a.txt", "abc".encode("utf-16-le"), {}, "binary.*--encoding utf-16-le"),
        ("a.txt", "abc".encode("utf-16"), {"encoding": "cp1252"}, "--encoding utf-16"),
        ("a.txt", "abc".encode("utf-8-sig"), {"encoding": "cp1252"}, "--encoding utf-8"),
        ("a.bin", bytes(range(256)), {"encoding": "iso8859-1"}, "binary file"),
        ("a.txt", "abc", {"needs_labels": True}, "no labels.*--label-column"),
        ("a.txt.gz", gzip.compress(b"abc" * 99)[:-9], {}, "a.txt.gz"),
        ("a.pdf", "%PDF", {}, "pdf files are not supported"),
        ("a.xlsx", "PK", {}, "not a readable workbook"),
        ("a.zip", "PK", {}, "cannot be extracted"),
        ("a.parquet", "text", {}, "a.parquet"),
        ("a.jsonl", '{"id": 1, "body": "a"}', {"column": "text"}, "no record has 'text'.*'body'"),
        ("a.jsonl", '{"id": 1, "body": "a"}', {}, "--column is needed.*'body'"),
        ("a.jsonl", '{"a": {"b": "x"}}\n' * 2, {"column": "a"}, r"--column a\.b"),
        ("a.jsonl", '{"a": "x"}\n{"a": "y"}\n{"a": ', {}, "line 3 is not valid JSON"),
        ("a.jsonl", '// notes\n{"a": "x"}\n', {}, "line 1 is not valid JSON: '// notes'"),
        ("a.json", '{"id": 1, "text": ["a", "b"]}', {"column": "text"}, "holds a list"),
        ("a.json", '{"tags": ["x"], "text": ["a", "b"]}', {"column": "text"}, "holds a list"),
        ("a.json", '{"id": 1, "text": {"en": "a"}}', {"column": "text"}, r"--column text\.en"),
        ("a.jsonl", '{"text": ["a", "b"]}', {"column": "text"}, "holds a list"),
        ("a.json", '{"t": "a", "data": [{"t": "b"}]}', {"column": "t"}, r"--column data\.t"),
        ("a.json", '{"t": ["a"], "x": {"y": [{"t": "b"}]}}', {"column": "t"}, r"--column x\.y\.t"),
        ("a.json", FRAME.to_json(orient="index"), {"column": "text"}, "no record has 'text'"),
        ("a.json", FRAME.to_json(orient="split"), {"column": "text"}, "no record has 'text'"),
        ("a.json", '{"x": [{"t": "a"}], "y": [{"t": "b"}]}', {"column": "t"}, "several lists"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_input_raises_value_error(name, content, options, message):
    with pytest.raises(ValueError, match=message):
        read_content(name, content, **options)
