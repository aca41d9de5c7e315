"""The command's inputs that are directories, globs and archives."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from cli_support import read_rows, write_files

DOCUMENTS = {"in/neg/deep/a.txt": "cold", "in/neg/_z": "weak", "in/pos/b.txt": "hot\r\ntea"}
ROWS = [("weak", "neg"), ("cold", "neg"), ("hot\ntea", "pos")]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make_parquet(*texts):
    return pd.DataFrame({"text": texts}).to_parquet()


@pytest.mark.parametrize(
    "name",
    [
        "pos/.hidden",
        "pos/Thumbs.db",
        "pos/Desktop.ini",
        "pos/~$draft.docx",
        "pos/README.txt",
        "__MACOSX/pos/b.txt",
        "LICENSE",
        "metadata.csv",
        "labels.txt",
        "_SUCCESS",
    ],
)
@pytest.mark.parametrize("argument", ["in", "in/*"])
def test_side_files_are_not_documents(name, argument):
    write_files(DOCUMENTS | {f"in/{name}": "other"})
    assert read_rows(argument) == [text for text, _ in ROWS]


def test_subdirectory_is_the_label():
    write_files(DOCUMENTS | {"in/kind=x%2Fy/c.txt": "green"})
    assert read_rows("in", needs_labels=True) == [("green", "x/y"), *ROWS]


def test_file_beside_the_class_directories_has_no_label():
    write_files(DOCUMENTS | {"in/stray.txt": "other"})
    assert read_rows("in")[-1] == "other"
    with pytest.raises(ValueError, match=r"stray\.txt has no label"):
        read_rows("in", needs_labels=True)


def test_corpus_of_readme_files():
    write_files({"in/a/README.md": "one", "in/b/README.md": "two"})
    assert read_rows("in") == ["one", "two"]


def test_error_names_the_document():
    write_files(DOCUMENTS | {"in/pos/c.txt": b"tea\ncaf\xe9"})
    with pytest.raises(ValueError, match=r"c\.txt: line 2 is not utf-8"):
        read_rows("in")


@pytest.mark.skipif(sys.platform == "win32", reason="uses symbolic links")
def test_link_cycle_is_rejected():
    write_files(DOCUMENTS)
    Path("in/pos/loop").symlink_to("..")
    with pytest.raises(ValueError, match="which contains it"):
        read_rows("in")


@pytest.mark.parametrize("argument", ["out", "out/*", "out/**", "out/**/*.csv"])
def test_parts_are_read_in_numeric_order(argument):
    write_files({f"out/part.{index}.csv": f"id,text\n0,row {index}\n" for index in range(12)})
    write_files({"out/_SUCCESS": "", "out/README.md": "x", "out/_temporary/0/a.csv": "text\nx"})
    assert read_rows(argument, column="text") == [f"row {index}" for index in range(12)]
    with pytest.raises(ValueError, match="--column is needed"):
        read_rows(argument)


def test_hadoop_text_parts_are_read_as_lines():
    write_files({"out/part-00000": "a\nb\n", "out/part-00001": "", "out/part-00002": "c\n"})
    assert read_rows("out") == ["a", "b", "c"]


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl"])
def test_hive_partition_is_the_label(suffix):
    content = {"parquet": make_parquet("a"), "csv": "id,text\n1,a\n", "jsonl": '{"text": "a"}'}
    for value in ("x%20y", "__HIVE_DEFAULT_PARTITION__"):
        write_files({f"out/year=2026/kind={value}/part-0.{suffix}": content[suffix]})
    assert read_rows("out", column="text", label_column="kind") == [("a", ""), ("a", "x y")]


def test_hugging_face_metadata_is_not_data():
    write_files({"ds/state.json": '{"text": "x"}', "ds/dataset_info.json": "{}"})
    pd.DataFrame({"text": ["a"]}).to_feather("ds/data-00000-of-00001.arrow")
    assert read_rows("ds", column="text") == ["a"]


@pytest.mark.parametrize("argument", ["table", "table/*"])
def test_delta_table_is_read_only_if_no_file_is_stale(argument):
    def commit(version, action, name):
        path = f"table/_delta_log/{version:020}.json"
        write_files({path: json.dumps({action: {"path": name}})})

    write_files({"table/a.parquet": make_parquet("a"), "table/b.parquet": make_parquet("b")})
    commit(0, "add", "a.parquet")
    with pytest.raises(ValueError, match="Delta Lake"):
        read_rows(argument, column="text")
    commit(1, "add", "b.parquet")
    assert read_rows(argument, column="text") == ["a", "b"]
    commit(2, "remove", "a.parquet")
    with pytest.raises(ValueError, match="Delta Lake"):
        read_rows(argument, column="text")


@pytest.mark.parametrize("archive_format", ["zip", "gztar"])
def test_archives(archive_format):
    write_files(DOCUMENTS | {"one/a.csv": "id,text\n1,a\n", "one/README": "x"})
    documents = shutil.make_archive("documents", archive_format, ".", "in")
    assert read_rows(documents, needs_labels=True) == ROWS
    assert read_rows(shutil.make_archive("table", archive_format, "one"), column="text") == ["a"]
