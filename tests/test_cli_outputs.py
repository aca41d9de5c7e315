"""The files that the command writes."""

import csv
import json
import stat
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from cli_support import run_successfully, run_with_error, write_files
from corpora import PARAGRAPHS
from sklearn.datasets import load_svmlight_file

import quickbag
from quickbag._cli.writers import svmlight

COLUMNS = "--column text --label-column label"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_labelled_table(name, labels):
    pd.DataFrame({"text": "red fox", "label": labels}).to_csv(name, index=False)


def read_svmlight_labels(name):
    return load_svmlight_file(name)[1].tolist()


def test_directory_to_svmlight_terms_and_labels():
    write_files({"in/pos/b.txt": "the\nbb", "in/neg/a.txt": "the aa the", "in/neg/z.txt": ""})
    run_successfully("fit in --weighting counts -o out.svm --terms terms.txt --labels labels.txt")
    assert Path("out.svm").read_text() == "0 1:1 3:2\n0 \n1 2:1 3:1\n"
    assert Path("terms.txt").read_text() == "aa\nbb\nthe\n"
    assert Path("labels.txt").read_text() == "neg\nneg\npos\n"


@pytest.mark.parametrize("command", ["fit", "hash"])
def test_svmlight_values_are_exact(monkeypatch, command):
    monkeypatch.setattr(svmlight, "CHUNK_ENTRY_COUNT", 100)
    texts = ["", *PARAGRAPHS[:300], ""]
    pd.DataFrame({"text": texts, "label": range(len(texts))}).to_parquet("a.parquet")
    run_successfully(f"{command} a.parquet --column text -o out.npz")
    run_successfully(f"{command} a.parquet {COLUMNS} -o out.svm")
    expected = sp.load_npz("out.npz")
    actual, labels = load_svmlight_file("out.svm", n_features=expected.shape[1], zero_based=False)
    assert (actual != expected).nnz == 0
    assert labels.tolist() == list(range(len(texts)))


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        (["b", "a", "b "], "", [1, 0, 1]),
        (["b", "a"], "--class b --class c --class a", [0, 2]),
        (["-1", "2.5", "+1", "1.0"], "", [-1, 2.5, 1, 1]),
        (["10", "9", "x"], "", [0, 1, 2]),
        (["01", "1"], "--class 1 --class 01", [1, 0]),
    ],
)
def test_svmlight_labels(labels, options, expected):
    write_labelled_table("a.csv", labels)
    run_successfully(f"hash a.csv {COLUMNS} {options} -o out.svm")
    assert read_svmlight_labels("out.svm") == expected


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([1.0, np.nan], "", "Document 2 has no label"),
        (["a", "b"], "--class a", "'b' of document 2 is not among"),
        (["a"], "--class a --class a", "repeats"),
        (["1.1", "1.10"], "", "would be one number"),
        ([2**53, 2**53 + 1], "", "would be one number"),
        (["1e999"], "", "too large"),
    ],
)
def test_svmlight_rejects_labels_that_it_would_lose(labels, options, message):
    write_labelled_table("a.csv", labels)
    assert message in run_with_error(f"fit a.csv {COLUMNS} {options} -o out.svm")
    assert not Path("out.svm").exists()


@pytest.mark.parametrize("arguments", ["fit -o train.svm", "fit", "hash", "hash -o train.svm"])
def test_transform_numbers_classes_as_fit_did(arguments):
    write_labelled_table("train.csv", ["7", "low", "high"])
    write_labelled_table("test.csv", ["low", "7"])
    write_labelled_table("other.csv", ["medium"])
    run_successfully(f"{arguments} train.csv {COLUMNS} --model model.qb")
    run_successfully(f"transform test.csv {COLUMNS} --model model.qb -o test.svm")
    assert read_svmlight_labels("test.svm") == [2, 0]
    assert "--class" in run_with_error(f"transform other.csv {COLUMNS} --model model.qb -o x.svm")
    assert quickbag.load("model.qb").transform(["red fox"]).nnz == 2


def test_transform_rejects_a_name_after_fit_on_numbers():
    write_labelled_table("train.csv", [3, 5])
    write_labelled_table("test.csv", [5, "unknown"])
    run_successfully(f"fit train.csv {COLUMNS} --model model.qb")
    assert "'unknown'" in run_with_error(f"transform test.csv {COLUMNS} --model model.qb -o x.svm")


def test_model_holds_no_labels_that_were_not_numbered():
    write_labelled_table("a.csv", ["customer-17"])
    run_successfully(f"fit a.csv {COLUMNS} --labels ids.txt --model model.qb")
    assert Path("ids.txt").read_text() == "customer-17\n"
    assert b"customer" not in Path("model.qb").read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        r"fit --token-pattern \S+",
        r"fit --token-pattern \S+ -o x.npz",
        "transform --model m.qb -o x/",
    ],
)
def test_terms_table_has_frequencies_and_no_formulas(arguments):
    write_files({"a.txt": '=1+1 "a,b" thé thé\n@x thé\n'})
    run_successfully(r"fit a.txt --token-pattern \S+ --model m.qb")
    run_successfully(f"{arguments} a.txt --terms terms.csv")
    with open("terms.csv", encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["term", "document_frequency", "collection_frequency"],
            ['"a,b"', "1", "1"],
            ["'=1+1", "1", "1"],
            ["'@x", "1", "1"],
            ["thé", "2", "3"],
        ]


def test_labels_table_has_no_formulas():
    write_labelled_table("a.csv", ["=A1", "-1", "a,\nb", ""])
    run_successfully(f"hash a.csv {COLUMNS} -o out.npz --labels labels.csv")
    assert Path("labels.csv").read_text() == '\'=A1\n-1\n"a,\nb"\n""\n'
    assert "line break" in run_with_error(f"hash a.csv {COLUMNS} -o x.npz --labels labels.txt")


def test_term_with_line_break_needs_json():
    write_files({"in/a": "a\nb"})
    line = "fit in --sklearn-tokens --unit char --terms"
    assert ".json" in run_with_error(line, "terms.txt")
    run_successfully(line, "terms.json")
    assert json.loads(Path("terms.json").read_text()) == ["\n", "a", "b"]


def test_only_force_replaces():
    write_files({"a.txt": "red fox", "out.npz": "old"})
    assert "--force" in run_with_error("fit a.txt -o out.npz")
    run_with_error("fit a.txt --min-df 2 -o out.npz --force")
    assert Path("out.npz").read_text() == "old"
    run_successfully("fit a.txt -o out.npz --force")
    assert sp.load_npz("out.npz").shape == (1, 2)


def test_force_replaces_only_a_directory_of_shards():
    write_files({"a.txt": "red fox", "out/part-000007.npz": "old"})
    run_successfully("hash a.txt -o out/ --force")
    assert [path.name for path in Path("out").iterdir()] == ["part-000000.npz"]
    write_files({"out/mine.txt": ""})
    assert "other than shards" in run_with_error("hash a.txt -o out/ --force")


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX permissions")
def test_force_keeps_permissions():
    modes = {"model.qb": 0o600, "terms.txt": 0o640, "out/part-000000.npz": 0o600, "out": 0o750}
    write_files({"a.txt": "red fox"})
    line = "fit a.txt --model model.qb --terms terms.txt -o out/ --force"
    run_successfully(line)
    for name, mode in modes.items():
        Path(name).chmod(mode)
    run_successfully(line)
    assert {name: stat.S_IMODE(Path(name).stat().st_mode) for name in modes} == modes
