"""Times the command on a large CSV, against pandas with scikit-learn and save_npz."""

import argparse
import csv
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from benches import corpora
from quickbag._cli import timing

TARGET_SPEEDUP = 30
MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024
FIT_COMMAND = [
    str(Path(sysconfig.get_path("scripts"), "quickbag")),
    "fit",
    "docs.csv",
    "--column",
    "text",
]
BASELINE_SCRIPT = """
import pandas, scipy.sparse
from sklearn.feature_extraction.text import TfidfVectorizer
texts = pandas.read_csv("docs.csv")["text"].fillna("")
scipy.sparse.save_npz("baseline.npz", TfidfVectorizer().fit_transform(texts), compressed=False)
"""
COMMANDS = {
    "quickbag fit, to shards": [*FIT_COMMAND, "--model", "model.qb", "-o", "shards/"],
    "pandas, scikit-learn and uncompressed save_npz": [sys.executable, "-c", BASELINE_SCRIPT],
}


def measure_process(command: list[str], directory: str) -> tuple[float, float]:
    """Run `command` in `directory`, and return its seconds and peak resident megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed with wait status {status}.")
    return time.perf_counter() - start, usage.ru_maxrss * MAXRSS_UNIT_BYTES / 1e6


def main() -> None:
    parser = argparse.ArgumentParser("python -m benches.command", description=__doc__)
    parser.add_argument("corpus", nargs="?", default=corpora.get_default_paths()[0])
    parser.add_argument("--megabytes", type=int, default=1000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        with Path(directory, "docs.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["id", "text"])
            while file.tell() < args.megabytes * 1e6:
                writer.writerows(enumerate(corpora.load_corpus(args.corpus)))
            print(f"{file.tell() / 1e6:,.0f} MB; {timing.describe_machine()}")
        results = {name: measure_process(command, directory) for name, command in COMMANDS.items()}
    for name, (seconds, peak_megabytes) in results.items():
        print(f"{name}: {seconds:.1f} s, {peak_megabytes:,.0f} MB at peak")
    candidate, baseline = results.values()
    print(f"{baseline[0] / candidate[0]:.1f} times as fast (target {TARGET_SPEEDUP})")


if __name__ == "__main__":
    main()
