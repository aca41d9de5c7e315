"""The input's values in the tables that ``predict`` and ``match`` write."""

import datetime
import json
import os
import uuid
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cli_support import parse_csv, run_successfully, run_with_error, run_with_warnings, write_files
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import quickbag
from quickbag._cli.readers import text_stream
from quickbag._cli.writers import cells
from quickbag._cli.writers.tables import write_table

PREDICT = "predict --model model.qb --column text"
ADDED = ["predicted_label", "predicted_score"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = make_pipeline(quickbag.CountVectorizer(), MultinomialNB())
    quickbag.save(model.fit(["red", "blue"], ["warm", "=cold"]), "model.qb")


def predict_records(name):
    """Return the input's part of each record that ``predict`` writes as JSON Lines."""
    lines = run_successfully(f"{PREDICT} {name} --output-format jsonl").splitlines()
    records = [json.loads(line, parse_float=Decimal) for line in lines]
    return [{key: record[key] for key in record if key not in ADDED} for record in records]


def test_cells_stay_as_typed():
    header = ["zip", "id", "text", "amount"]
    rows = [["007", "12345678901234567890123", 'red, "a"\nb', "-1.50"], ["NA", " ", "blue é", ""]]
    write_files(
        {"a.csv": f'zip;id;text;amount\n007;{rows[0][1]};"red, ""a""\nb";-1.50\nNA; ;blue é;\n'}
    )
    records = [dict(zip(header, row, strict=True)) for row in rows]
    assert predict_records("a.csv") == records
    run_successfully(f"{PREDICT} a.csv -o out.parquet")
    assert pq.read_table("out.parquet", columns=header).to_pylist() == records
    for name, delimiter in (("out.csv", ","), ("out.tsv", "\t")):
        run_successfully(f"{PREDICT} a.csv -o {name}")
        text = Path(name).read_text("utf-8")
        assert text.startswith("\ufeff")
        assert [row[:4] for row in parse_csv(text[1:], delimiter=delimiter)] == [header, *rows]


def test_formulas_are_escaped_only_in_csv():
    write_files({"a.csv": '@id,text\n+A1,"=blue(1,2)"\n-5,\t@red\n'})
    assert [row[:3] for row in parse_csv(run_successfully(f"{PREDICT} a.csv"))] == [
        ["'@id", "text", "predicted_label"],
        ["'+A1", "'=blue(1,2)", "'=cold"],
        ["-5", "'\t@red", "warm"],
    ]
    assert predict_records("a.csv")[0] == {"@id": "+A1", "text": "=blue(1,2)"}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((number, number) for number in ("-.5", "-12%", "+1e-3")),
        *((number, f'"{number}"') for number in ("-1,5", "-1.234,50")),
        *((formula, f"'{formula}") for formula in ("-1-1", "-1%A1", "\uff1dA1")),
        ("a\t=A1", '"a\t=A1"'),
    ],
)
def test_numbers_are_not_escaped_as_formulas(cell, expected):
    write_table(Path("out.csv"), "csv", [pa.record_batch({"a": [cell]})])
    assert Path("out.csv").read_text("utf-8-sig") == f"a\n{expected}\n"


@pytest.mark.parametrize(
    "lines",
    [
        ['{"id": 9007199254740993, "text": "red", "ok": true, "zip": "007"}'] * 2,
        ['{"text": "red", "x": 0.1, "y": 1}', '{"text": "a\\n\\"", "x": 2.0, "y": null}'],
        ['{"text": "red", "id": 123456789012345678901234}', '{"text": 7, "id": "A\\\\"}'],
        ['{"text": "red", "user": {"tags": [0.12345678901234567890123, "é", {}]}}'] * 2,
    ],
)
def test_json_values_are_unchanged(lines):
    write_files({"a.jsonl": "\n".join(lines), "a.json": f"[{','.join(lines)}]"})
    expected = [json.loads(line, parse_float=Decimal) for line in lines]
    assert predict_records("a.jsonl") == predict_records("a.json") == expected


def test_json_fields_that_change_in_a_later_block(monkeypatch):
    monkeypatch.setattr(text_stream, "BLOCK_BYTES", 4096)
    head = '{"id": 1, "text": "red"}\n' * 3000
    write_files(
        {
            "a.jsonl": head + '{"text": "red", "id": "007"}',
            "b.jsonl": head + '{"text": "red", "x": 1}',
        }
    )
    assert parse_csv(run_successfully(f"{PREDICT} a.jsonl"))[-1][:2] == ["007", "red"]
    assert "'id' has the type int64" in run_with_error(f"{PREDICT} a.jsonl -o out.parquet")
    assert "'x' is in later rows" in run_with_error(f"{PREDICT} b.jsonl -o out.csv")
    assert not [name for name in os.listdir() if "out" in name]
    assert predict_records("b.jsonl")[-1] == {"id": None, "text": "red", "x": 1}
    assert parse_csv(run_successfully(f"{PREDICT} b.jsonl --keep id"))[-1][:2] == ["", "warm"]


def test_arrow_types_are_kept_in_parquet_and_formatted_in_text():
    values = {
        "text": (pa.array(["red", None], pa.string_view()), "red"),
        "id": (pa.array([2**64 - 1, None], pa.uint64()), 2**64 - 1),
        "price": (pa.array([Decimal("1.10"), None]), Decimal("1.10")),
        "ratio": (pa.array([2.0, None], pa.float32()), Decimal("2.0")),
        "day": (pa.array([datetime.date(2020, 1, 2), None]), "2020-01-02"),
        "kind": (pa.array(["a", None]).dictionary_encode(), "a"),
        "nested": (pa.array([{"a": [1, None]}, None]), {"a": [1, None]}),
        "map": (
            pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int8())),
            [{"key": "k", "value": 1}],
        ),
        "key": (pa.array([uuid.UUID(int=171).bytes, None], pa.uuid()), str(uuid.UUID(int=171))),
        "nothing": (pa.nulls(2), None),
    }
    table = pa.table({name: column for name, (column, _) in values.items()})
    pq.write_table(table, "a.parquet")
    run_successfully(f"{PREDICT} a.parquet -o out.parquet")
    written = pq.read_table("out.parquet")
    assert written["text"].to_pylist() == ["red", None]
    assert written.select(list(values)[1:-1]) == table.drop_columns(["text", "nothing"])
    expected = {name: value for name, (_, value) in values.items()}
    assert predict_records("a.parquet") == [expected, dict.fromkeys(values)]
    _, first, second = parse_csv(run_successfully(f"{PREDICT} a.parquet"))
    assert first[1:7] == [str(2**64 - 1), "1.10", "2.0", "2020-01-02", "a", '{"a":[1,null]}']
    assert not any(second[: len(values)])


@pytest.mark.parametrize("command", [PREDICT, "match --column text --groups"])
def test_view_types_of_polars(command):
    frame = pl.DataFrame(
        {
            "text": ["red", "Red", None],
            "kind": pl.Series(["a", "b", None], dtype=pl.Categorical),
            "nested": [{"tags": ["x"]}, None, {"tags": []}],
            "pair": pl.Series([[b"a"], [b"b"], [b"c"]], dtype=pl.Array(pl.Binary, 1)),
        }
    )
    frame.write_ipc("a.arrow")
    run_successfully(f"{command} a.arrow -o out.parquet")
    assert pl.read_parquet("out.parquet").select(frame.columns).rows() == frame.rows()
    _, pair = parse_csv(run_successfully("match a.arrow --column text"))
    assert pair[:5] == ["1", "red", "a", '{"tags":["x"]}', '["a"]']


def test_renamed_result_column_is_reported_once():
    write_files({"a.csv": "text,group,predicted_label\nred,x,y\n"})
    write_files({"b.csv": "group,text,predicted_label\nx,red,y\n"})
    assert run_with_warnings(f"{PREDICT} a.csv b.csv").count("in 'predicted_label_2'") == 1
    assert "in 'group_2'" in run_with_warnings("match a.csv --column text --groups")


def test_binary_column_names_the_remedy():
    pq.write_table(pa.table({"text": ["red"], "image": [b"\xff"]}), "a.parquet")
    assert "'image'" in run_with_error(f"{PREDICT} a.parquet")
    assert predict_records("a.parquet --keep text") == [{"text": "red"}]


@pytest.mark.parametrize(
    ("files", "arguments", "expected"),
    [
        ({"a.txt": "red\n"}, "a.txt", [["text"], ["red"]]),
        ({"d/x.txt": "red"}, "d", [["path", "text"], [os.path.join("d", "x.txt"), "red"]]),
        ({"d/k=07/a.csv": "t\nred\n"}, "d --column t", [["t", "k"], ["red", "07"]]),
        ({"a.csv": "1,red\n2,red\n"}, "a.csv --column 2 --keep 1", [["column_1"], ["1"], ["2"]]),
        (
            {"a.csv": ",t,x,x\n0,red,1,2\n"},
            "a.csv --column t",
            [["column_1", "t", "x", "x_2"], ["0", "red", "1", "2"]],
        ),
        (
            {"a.csv": "id,t\n1,red\n", "b.csv": "t,id\nblue,2\n"},
            "a.csv b.csv --column t",
            [["id", "t"], ["1", "red"], ["2", "blue"]],
        ),
    ],
)
def test_columns_of_each_kind_of_input(files, arguments, expected):
    write_files(files)
    rows = parse_csv(run_successfully(f"predict --model model.qb {arguments}"))
    assert [row[:-2] for row in rows] == expected


def test_output_never_replaces_an_input():
    write_files({"a.csv": "text,predicted_label\nred,old\n", "out.csv": "old"})
    assert "an input" in run_with_error(f"{PREDICT} a.csv -o a.csv --force")
    assert "an input" in run_with_error(f"{PREDICT} a.csv -o model.qb --output-format csv --force")
    assert "--force" in run_with_error(f"{PREDICT} a.csv -o out.csv")
    assert "must end in" in run_with_error(f"{PREDICT} a.csv -o out.xlsx")
    assert "(--keep)" in run_with_error(f"{PREDICT} a.csv --keep absent")
    run_successfully(f"{PREDICT} a.csv -o out.csv --force")
    assert Path("out.csv").read_text().startswith("text,predicted_label,predicted_label_2,")


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.text(st.sampled_from("a1,;\t\"'\\\r\n\0\x1f=-é ")), min_size=2, max_size=5))
def test_text_round_trips(texts):
    column = pa.array(texts)[1:]
    assert list(map(json.loads, cells.convert_to_json(column).to_pylist())) == texts[1:]
    write_table(Path("a.csv"), "csv", [pa.record_batch({"text": column})])
    actual = [row[0] for row in parse_csv(Path("a.csv").read_bytes().decode("utf-8-sig"))[1:]]
    for cell, text in zip(actual, texts[1:], strict=True):
        assert cell in (text, f"'{text}")
        assert not cell.lstrip(" \t\r\n").startswith("=")
