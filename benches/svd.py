"""Times TruncatedSVD beside scikit-learn's: ``python -m benches.svd [--only REGEX]``.

It reads imdb.jsonl.gz, places.jsonl.gz and sms.tsv from the directory QUICKBAG_CORPORA. Each job
runs in a new process, and fits once with each library. Measuring peak memory needs Linux.
"""

import argparse
import os
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn import decomposition

import quickbag
from benches import corpora, report
from benches.case import QUICKBAG, SKLEARN
from quickbag._cli import timing

BIGRAMS: dict[str, Any] = {"ngram_range": (1, 2)}
TRIGRAMS: dict[str, Any] = {"analyzer": "char_wb", "ngram_range": (3, 3)}
BATCH_TARGET, ROW_TARGET = 4, 10
HEADER = ["Job", "Seconds", SKLEARN, "Speedup", "Target", "Peak MB", "Largest difference"]


class Job(NamedTuple):
    file_name: str
    vectorizer_parameters: dict[str, Any]
    component_count: int
    target: float


JOBS = {
    "IMDB bigrams": Job("imdb.jsonl.gz", BIGRAMS | {"min_df": 2}, 100, 10),
    "IMDB bigrams, float32": Job(
        "imdb.jsonl.gz", BIGRAMS | {"min_df": 2, "dtype": np.float32}, 100, 10
    ),
    "place names": Job("places.jsonl.gz", TRIGRAMS, 30, 5),
    "SMS bigrams": Job("sms.tsv", BIGRAMS, 300, 5),
}


def build_matrix(job: Job) -> Any:
    docs = corpora.load_corpus(str(Path(os.environ["QUICKBAG_CORPORA"], job.file_name)))
    if job.file_name.endswith(".tsv"):
        docs = [line.partition("\t")[2] for line in docs]
    return quickbag.TfidfVectorizer(**job.vectorizer_parameters).fit_transform(docs)


def measure_fit(svd: Any, X: Any) -> tuple[float, int]:
    """Return the seconds and the peak bytes of one ``fit_transform``."""
    times = []

    def fit() -> None:
        start = time.perf_counter()
        svd.fit_transform(X)
        times.append(time.perf_counter() - start)

    peak_bytes = timing.measure_peak_memory_in_process(lambda: fit)
    return times[0], peak_bytes


def format_times(seconds: float, baseline_seconds: float, target: float) -> list[str]:
    ratio = baseline_seconds / seconds
    return [f"{seconds:.3g}", f"{baseline_seconds:.3g}", f"{ratio:.1f}×", f"{target}×"]


def measure_job(name: str) -> list[list[str]]:
    job = JOBS[name]
    X = build_matrix(job)
    svd = quickbag.TruncatedSVD(job.component_count, random_state=0)
    baseline = decomposition.TruncatedSVD(job.component_count, random_state=0)
    (seconds, peak), (baseline_seconds, baseline_peak) = (
        measure_fit(m, X) for m in (svd, baseline)
    )
    memory = f"{peak / 1e6:.0f} / {baseline_peak / 1e6:.0f}"
    difference = f"{np.abs(svd.transform(X) - baseline.transform(X)).max():.0e}"
    rows = [[name, *format_times(seconds, baseline_seconds, job.target), memory, difference]]
    for label, batch, target in (("all rows", X, BATCH_TARGET), ("one row", X[:1], ROW_TARGET)):
        calls = {QUICKBAG: svd.transform, SKLEARN: baseline.transform}
        times = timing.time_interleaved({k: partial(call, batch) for k, call in calls.items()}, 3)
        seconds, baseline_seconds = map(statistics.median, times.values())
        rows += [
            [f"  transform, {label}", *format_times(seconds, baseline_seconds, target), "", ""]
        ]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser("python -m benches.svd", description=__doc__)
    parser.add_argument("--only", default="", help="a regex for the names of the jobs to run")
    names = filter(re.compile(parser.parse_args().only).search, JOBS)
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rows = [row for job_rows in pool.map(measure_job, names) for row in job_rows]
    print(timing.describe_machine(), end="\n\n")
    report.print_table(HEADER, rows)


if __name__ == "__main__":
    main()
