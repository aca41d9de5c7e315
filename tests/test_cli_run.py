"""``quickbag run`` beside ``python``."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from cli_support import write_files

RUN = [sys.executable, "-m", "quickbag", "run"]
PROGRAM = """\
import os, signal, sys, warnings
print(sys.argv, sys.path, __name__, __file__, __spec__ and __spec__.name, sorted(globals()))
print(sys.stdin.read(), warnings.filters, list(map(signal.getsignal, signal.valid_signals())))
print([name for name in ("click", "numpy", "quickbag", "sklearn") if name in sys.modules])
warnings.warn("a warning")
1 / 0
"""
# An unpatched vectorizer calls this function of scikit-learn for each document.
WORKER_PROGRAM = """\
import multiprocessing, sys

def count_python_calls(_=None):
    from sklearn.feature_extraction import text

    names = []
    sys.setprofile(lambda frame, *_: names.append(frame.f_code.co_name))
    text.CountVectorizer().fit_transform(["red fish"])
    sys.setprofile(None)
    return "_analyze" in names

if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        results = pool.map(count_python_calls, [0])
    from joblib import Parallel, delayed

    print(count_python_calls(), *results, *Parallel(2)([delayed(count_python_calls)()]))
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_process(command, stdin="input"):
    process = subprocess.run(command, input=stdin, capture_output=True, text=True)
    return process.returncode, process.stdout, process.stderr


@pytest.mark.parametrize(
    ("arguments", "expected_status"),
    [
        (["package/__main__.py", "--help", "-m", "", "a b"], 1),
        (["-m", "package", "--version"], 1),
        (["package"], 1),
        (["-c", "raise SystemExit(7)"], 7),
        (["-c", "raise KeyboardInterrupt"], -signal.SIGINT),
        (["-c", "import os; os.kill(os.getpid(), 15)"], -signal.SIGTERM),
        (["absent.py"], 2),
        (["-"], 0),
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX")
def test_program_behaves_as_under_python(arguments, expected_status):
    write_files({"package/__main__.py": PROGRAM})
    expected = run_process([sys.executable, *arguments])
    assert expected[0] == expected_status
    assert run_process([*RUN, *arguments]) == expected


def test_program_and_workers_are_patched():
    write_files({"program.py": WORKER_PROGRAM})
    assert run_process([*RUN, "program.py"]) == (0, "False False False\n", "")
    code = "import program; print(program.count_python_calls())"
    assert run_process([sys.executable, "-c", code]) == (0, "True\n", "")


def test_program_may_import_quickbag_first():
    write_files({"program.py": WORKER_PROGRAM})
    code = (
        "from quickbag import TfidfVectorizer; import program as p; print(p.count_python_calls())"
    )
    assert run_process([*RUN, "-c", code]) == (0, "False\n", "")


def test_own_sitecustomize_runs_and_extra_is_not_needed(monkeypatch):
    blocker = "import sys; sys.modules.update(click=None, pyarrow=None); MARK = 1"
    write_files({"hooks/sitecustomize.py": blocker})
    monkeypatch.setenv("PYTHONPATH", str(Path("hooks").resolve()), os.pathsep)
    code = "import sitecustomize; print(sitecustomize.MARK)"
    assert run_process([*RUN, "-c", code]) == (0, "1\n", "")


def test_usage():
    assert run_process([*RUN, "--help"])[1].startswith("Usage: quickbag run")
    assert run_process(RUN)[0] == 2
    status, _, message = run_process([*RUN, "-I", "program.py"])
    assert (status, "got -I" in message) == (2, True)
