"""Time and memory measurement for ``quickbag bench`` and the project's benchmarks."""

import gc
import multiprocessing
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from os import cpu_count
from pathlib import Path
from typing import Any

import numpy as np

from quickbag import _native

Call = Callable[[], Any]

# Within a round, a call is repeated for MIN_SECONDS. It runs MIN_RUN_COUNT times unless that would
# exceed MAX_SECONDS.
MIN_SECONDS = 0.1
MIN_RUN_COUNT = 3
MAX_SECONDS = 0.5


def _measure_seconds(call: Call) -> float:
    gc.collect()
    times: list[float] = []
    total = 0.0
    while total < MIN_SECONDS or (len(times) < MIN_RUN_COUNT and total < MAX_SECONDS):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        total += times[-1]
        del result
    return statistics.median(times)


def time_interleaved(calls: Mapping[str, Call], round_count: int) -> dict[str, list[float]]:
    """Return the seconds of each of `calls` in each round. A round runs every call in order."""
    rounds = [[_measure_seconds(call) for call in calls.values()] for _ in range(round_count)]
    return {name: [seconds[i] for seconds in rounds] for i, name in enumerate(calls)}


def compute_median_ratio(numerators: list[float], denominators: list[float]) -> float:
    """Return the median of the element-wise ratios."""
    return statistics.median(a / b for a, b in zip(numerators, denominators, strict=True))


def is_same_matrix(actual: Any, expected: Any) -> bool:
    """Return whether two CSR matrices are equal bit for bit, ignoring the order within a row."""
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return False
    pair = actual.sorted_indices(), expected.sorted_indices()
    return all(
        np.array_equal(*(getattr(X, name) for X in pair)) for name in ("indptr", "indices", "data")
    )


def measure_peak_memory(prepare: Callable[[], Call]) -> int | None:
    """Return the peak resident bytes of ``prepare()()`` above the level after ``prepare()``.

    It runs in a new process, so `prepare` must be picklable. The result is None outside Linux.
    """
    if sys.platform != "linux":
        return None
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["quickbag"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(measure_peak_memory_in_process, prepare).result()


def measure_peak_memory_in_process(prepare: Callable[[], Call]) -> int:
    call = prepare()
    gc.collect()
    # Pages that `prepare` freed would be reused by the call and not be counted.
    _native.release_cached_pages()
    Path("/proc/self/clear_refs").write_text("5")
    before = _read_peak_resident_bytes()
    call()
    return _read_peak_resident_bytes() - before


def _read_peak_resident_bytes() -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10


def describe_machine() -> str:
    """Return a one-line description of the hardware and software."""
    from sklearn import __version__ as sklearn_version

    return (
        f"{platform.machine()}, {cpu_count()} cores, {_native.get_simd_level()}, "
        f"Python {platform.python_version()}, scikit-learn {sklearn_version}"
    )
