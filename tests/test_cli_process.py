"""The installed command as a process: pipes, signals, terminals and imports."""

import gzip
import json
import os
import signal
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

import pandas as pd
import pytest
import scipy.sparse as sp
from cli_support import read_rows, run_successfully
from comparison import assert_same_matrix
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

from quickbag import Analyzer, TfidfVectorizer, save
from quickbag._cli.readers import corpus

COMMAND = Path(sysconfig.get_path("scripts"), "quickbag")
DOCUMENTS = ["007", "NA", "", "null", 'Café, "the" cats; 绿茶', "the cats"]
FRAME = pd.DataFrame({"id": range(len(DOCUMENTS)), "text": DOCUMENTS})
LINES = "".join(f"{document}\n" for document in DOCUMENTS).encode()

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_process(line, stdin=b"", **env):
    command = [COMMAND, *line.split()]
    return subprocess.run(command, input=stdin, capture_output=True, env=os.environ | env)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (LINES, ""),
        (gzip.compress(FRAME.to_csv().encode()), "--column text"),
        (FRAME.to_json(orient="records", lines=True).encode(), "--column text"),
        (FRAME.to_parquet(), "--column text"),
    ],
    ids=["text", "csv.gz", "jsonl", "parquet"],
)
def test_standard_input(data, options):
    process = run_process(f"fit - -o out/ {options}", data)
    assert process.stdout.startswith(b"6 documents"), process.stderr
    expected = TfidfVectorizer(analyzer=Analyzer()).fit_transform(DOCUMENTS)
    assert_same_matrix(sp.load_npz("out/part-000000.npz"), expected)


@needs_posix
def test_pipe_larger_than_the_cache_is_read_twice(monkeypatch):
    monkeypatch.setattr(corpus, "MAX_CACHE_BYTES", 0)
    reader, writer = os.pipe()
    os.write(writer, LINES)
    os.close(writer)
    run_successfully(f"fit /dev/fd/{reader} -o out/")
    os.close(reader)
    expected = TfidfVectorizer(analyzer=Analyzer()).fit_transform(DOCUMENTS)
    assert_same_matrix(sp.load_npz("out/part-000000.npz"), expected)


def test_error_is_one_line():
    process = run_process("hash - -o out.npz")
    assert process.returncode == 1
    assert process.stderr.splitlines() == [b"quickbag: There are no documents in standard input."]


@needs_posix
@pytest.mark.parametrize("arguments", ["hash - -o out/", "fit - -o out.npz", "fit - -o out/"])
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGHUP"])
def test_signal_leaves_no_file(tmp_path, signal_name, arguments):
    number = signal.Signals[signal_name]
    with subprocess.Popen(
        [COMMAND, *arguments.split()],
        stdin=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        # The write returns once the command is reading.
        process.stdin.write(b"more than a pipe holds\n" * 20_000)
        process.stdin.flush()
        assert os.listdir()
        process.send_signal(number)
        process.wait(30)
    assert (process.returncode, os.listdir()) == (130, [])


@needs_posix
def test_progress_bar_on_a_terminal():
    import termios

    reader, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    command = [COMMAND, "hash", "-", "-o", "out.npz"]
    subprocess.run(command, input=LINES, stderr=terminal, check=True)
    assert b"MB/s" in os.read(reader, 4096)
    subprocess.run([COMMAND, "match", "-"], input=LINES, stderr=terminal, check=True)
    assert b"matching: 100%" in os.read(reader, 4096)


@needs_posix
def test_table_on_standard_output_ends_quietly_and_spares_its_input():
    Path("a.txt").write_bytes(content := b"".join(b"%d red fish\n" % i for i in range(5000)))
    line = f"'{COMMAND}' match a.txt --threshold 0 --top 1"
    process = subprocess.run(f"{line} | head -n 1", shell=True, capture_output=True)
    assert (process.stdout, process.stderr) == (
        b"left_row,left_text,right_row,right_text,score\n",
        b"",
    )
    if sys.platform == "linux":
        for redirected in (
            f"{line} >> a.txt",
            f"'{COMMAND}' match - --output-format csv -o a.txt --force < a.txt",
        ):
            assert b"an input" in subprocess.run(redirected, shell=True, capture_output=True).stderr
        assert Path("a.txt").read_bytes() == content


@needs_posix
def test_suspending_an_unbuffered_process_loses_no_rows():
    Path("a.txt").write_text("red fish\n" * 50_000)
    command = [COMMAND, "match", "a.txt", "--groups"]
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        # The command is now in a write that exceeds the pipe's capacity.
        head = process.stdout.read(1000)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        process.send_signal(signal.SIGCONT)
        assert (head + process.stdout.read()).count(b"\n") == 50_001


@needs_posix
@pytest.mark.parametrize(
    "content", [FRAME.to_parquet(), gzip.compress(FRAME.to_csv().encode())], ids=["parquet", "gzip"]
)
def test_magic_number_that_arrives_in_parts(content):
    reader, writer = os.pipe()
    os.write(writer, content[:1])

    def write_rest():
        with open(writer, "wb") as file:
            file.write(content[1:])

    threading.Timer(0.2, write_rest).start()
    assert read_rows(f"/dev/fd/{reader}", column="text") == DOCUMENTS
    os.close(reader)


def list_imported_packages(line):
    process = run_process(line, LINES, PYTHONPROFILEIMPORTTIME="1")
    assert process.returncode == 0
    modules = {line.rpartition("|")[2].strip() for line in process.stderr.decode().splitlines()}
    # An import that fails is listed too, but without submodules.
    return {module.partition(".")[0] for module in modules if "." in module}


def test_slow_packages_are_not_imported():
    assert not list_imported_packages("fit --help") & {"sklearn", "scipy", "pyarrow"}
    save(
        make_pipeline(TfidfVectorizer(), SGDClassifier()).fit(DOCUMENTS, [0, 1] * 3),
        "classifier.qb",
    )
    for line in (
        "fit - --sklearn-tokens --stop-words --weighting bm25 --model model.qb -o a.npz",
        "transform - --model model.qb -o b/",
        "hash - --weighting tfidf -o c.npz",
        "predict - --model classifier.qb",
        "match - --groups",
    ):
        packages = list_imported_packages(line)
        assert "pyarrow" in packages
        assert not packages & {"sklearn", "scipy", "pandas"}


def test_bench():
    report = json.loads(run_process("bench - --ngrams 1 2 --rounds 1 --json", LINES).stdout)
    assert (report["documents"], report["equal"]) == (6, True)
    assert report["ratio"] == report["scikit-learn"]["seconds"] / report["quickbag"]["seconds"]
    process = run_process("bench - --weighting hash --rounds 1", LINES)
    assert b"equal, bit for bit" in process.stdout
