"""``quickbag match``."""

import random

import numpy as np
import pytest
from cli_support import parse_csv, run_successfully, run_with_error, run_with_warnings, write_files
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer

generator = random.Random(0)
NAMES = [
    " ".join(generator.choices(["north", "nord", "ash", "field", "mill", "by"], k=3))
    for _ in range(60)
]
vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(NAMES)
SCORES = (vectors @ vectors.T).toarray()


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(
        {"a.csv": "id,name\n" + "".join(f"{i:03},{name}\n" for i, name in enumerate(NAMES))}
    )


def find_groups(names, options=""):
    write_files({"names.txt": "".join(f"{name}\n" for name in names)})
    rows = parse_csv(run_successfully(f"match names.txt --format text --groups {options}"))
    return [int(row[1]) for row in rows[1:]]


def test_pairs_match_the_dense_product():
    header, *rows = parse_csv(run_successfully("match a.csv --column name --top 60"))
    assert header == [
        "left_row",
        "left_id",
        "left_name",
        "right_row",
        "right_id",
        "right_name",
        "score",
    ]
    pairs = [(int(row[0]) - 1, int(row[3]) - 1) for row in rows]
    assert sorted(pairs) == list(zip(*np.nonzero(np.triu(SCORES >= 0.8, 1)), strict=True))
    assert [row[4:6] for row in rows] == [[f"{j:03}", NAMES[j]] for _, j in pairs]
    assert [float(row[6]) for row in rows] == pytest.approx([SCORES[p] for p in pairs], abs=1e-6)
    assert rows == sorted(rows, key=lambda row: (int(row[0]), -float(row[6])))


def test_best_match_in_a_second_file():
    write_files(
        {"a.txt": "name\n" + "\n".join(NAMES[:20]), "b.txt": "town\n" + "\n".join(NAMES[20:])}
    )
    line = "match a.txt b.txt --column name --right-column town --top 1 --threshold 0"
    header, *rows = parse_csv(run_successfully(line))
    assert header == ["left_row", "left_name", "right_row", "right_town", "score"]
    assert [float(row[4]) for row in rows] == pytest.approx(SCORES[:20, 20:].max(axis=1), abs=1e-6)
    assert [row[3] for row in rows] == [NAMES[19 + int(row[2])] for row in rows]


def test_groups_are_connected_components():
    expected = connected_components(SCORES >= 0.9)[1] + 1
    assert find_groups(NAMES, "--top 60 --threshold 0.9") == expected.tolist()


def test_defaults_ignore_case_accents_and_punctuation():
    names = [
        "I.B.M.",
        "Café-Crème",
        "",
        "ibm",
        "cafe creme",
        "",
        "-",
        "北京大学",
        "北京大学",
        "O’Neil",
        "ONEIL",
    ]
    assert find_groups(names, "--threshold 1") == [1, 2, 3, 1, 2, 4, 5, 6, 6, 7, 7]
    assert find_groups(["café", "cafe"], "--keep-accents") == [1, 2]
    assert find_groups(["No. 1.5", "No 15", "No 1,5"], "--threshold 1") == [1, 2, 1]
    assert find_groups(["a b", "b a", "ab"], "--unit word") == [1, 1, 2]


def test_many_copies_do_not_split_a_group():
    assert set(find_groups(["Northfield Mill", "Northfield Mills"] * 5000, "--threshold 0.6")) == {
        1
    }


def test_truncation_by_top_is_reported():
    write_files({"b.txt": "red\n" * 12 + "blue\n"})
    assert "--top 10, and may have more matches: 12" in run_with_warnings("match b.txt")
    assert not run_with_warnings("match b.txt --top 12") + run_with_warnings("match b.txt --top 1")


def test_rows_without_terms():
    write_files({"b.csv": "id,name\n1,\n2, ?\n"})
    assert "only punctuation" in run_with_error("match b.csv --column name")
    assert "They match no row" in run_with_warnings("match a.csv b.csv --column name")


def test_no_match_gives_a_header():
    write_files({"b.txt": "red\nblue\n"})
    assert run_successfully("match b.txt") == "left_row,left_text,right_row,right_text,score\n"
    assert "0 pairs" in run_successfully("match b.txt -o out.parquet")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.csv", "--column is needed"),
        ("- -", "only one of LEFT and RIGHT"),
        ("a.csv a.csv --column name --groups", "one input"),
        ("a.csv --column name --right-column id", "second input"),
        ("a.csv --column name --threshold 80", "--threshold"),
        ("a.csv --column name --threshold nan", "threshold"),
        ("a.csv --column name -o a.csv --force", "an input"),
    ],
)
def test_invalid_arguments(arguments, message):
    assert message in run_with_error(f"match {arguments}")
