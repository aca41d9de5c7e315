"""Measurement of one case on one corpus."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import scipy.sparse as sp

import quickbag
from benches import analyzer, corpora, dropin, large, tokenizers, workflow
from benches.case import QUICKBAG, Case
from quickbag import _native
from quickbag._cli import timing

FIRST_CORPUS_GROUPS: dict[str, Callable[[], list[Case]]] = {
    "headline": dropin.make_headline_cases,
    "sizes": dropin.make_size_cases,
    "analyzer": analyzer.make_english_cases,
    "processes": tokenizers.make_process_cases,
    "workflow": workflow.make_cases,
    "streaming": large.make_streaming_cases,
    "dask": large.make_dask_cases,
}
ALL_CORPORA_GROUPS: dict[str, Callable[[], list[Case]]] = {
    "options": dropin.make_option_cases,
    "patterns": tokenizers.make_native_cases,
    "python-objects": dropin.make_python_object_cases,
    "containers": dropin.make_container_cases,
    "scripts": analyzer.make_script_cases,
}
GROUPS = FIRST_CORPUS_GROUPS | ALL_CORPORA_GROUPS
ONE_THREAD, OVERHEAD = "one thread", "overhead"


@dataclass(frozen=True)
class CaseId:
    """A picklable identifier of a case and its corpus, from which another process can build it."""

    group: str
    index: int
    path: str
    character_count: int | None
    simd_level: str

    @property
    def case(self) -> Case:
        return GROUPS[self.group]()[self.index]

    def prepare(self, implementation: str) -> timing.Call:
        _native.set_simd_level(self.simd_level)
        call: timing.Call = getattr(self.case, implementation)(
            corpora.load_corpus(self.path, self.character_count)
        )
        return call


@dataclass
class Measurement:
    group: str
    name: str
    corpus: str
    baseline: str
    seconds: float
    ratio: float
    target: float
    is_equal: bool | None
    peak_bytes: int | None = None
    memory_limit: float | None = None
    peers: dict[str, float] = field(default_factory=dict)
    """The speedup of each peer over the baseline."""
    serial_fraction: float | None = None

    @property
    def margin(self) -> float:
        """The smaller of speedup / target and memory limit / peak, or 0 for a wrong result."""
        memory_margin = (
            self.memory_limit / self.peak_bytes
            if self.memory_limit and self.peak_bytes
            else float("inf")
        )
        return 0 if self.is_equal is False else min(self.ratio / self.target, memory_margin)


def _call_on_one_thread(call: timing.Call) -> object:
    with quickbag.config_context(n_threads=1):
        return call()


def measure_case(case_id: CaseId, round_count: int, measure_memory: bool) -> Iterator[Measurement]:
    case, docs = case_id.case, corpora.load_corpus(case_id.path, case_id.character_count)
    candidate = case_id.prepare("candidate")
    X = candidate()
    is_csr = isinstance(X, sp.csr_matrix | sp.csr_array)
    result_bytes = X.data.nbytes + X.indices.nbytes + X.indptr.nbytes if is_csr else 0
    del X
    baseline = case.baseline(docs)
    results: list[object] = []

    def call_baseline() -> object:
        """Keep the first result if it is the expected matrix, which saves computing that again."""
        result = baseline()
        if case.expected is case.baseline and not results:
            results.append(result)
        return result

    calls: dict[str, timing.Call] = {case.baseline_name: call_baseline, QUICKBAG: candidate}
    if case.one_thread_target:
        calls[ONE_THREAD] = partial(_call_on_one_thread, candidate)
    if case.overhead:
        calls[OVERHEAD] = case.overhead(docs)
    times = timing.time_interleaved(
        calls | {name: implementation(docs) for name, implementation in case.peers.items()},
        round_count,
    )
    if case.overhead:
        times[QUICKBAG] = [a - b for a, b in zip(times[QUICKBAG], times[OVERHEAD], strict=True)]
    is_equal = None
    if case.expected:
        is_equal = timing.is_same_matrix(
            candidate(), results.pop() if results else case.expected(docs)()
        )
    ratios = {
        name: timing.compute_median_ratio(times[case.baseline_name], seconds)
        for name, seconds in times.items()
    }

    def make_measurement(name: str, implementation: str, target: float) -> Measurement:
        corpus, seconds = (
            corpora.get_corpus_name(case_id.path),
            statistics.median(times[implementation]),
        )
        return Measurement(
            case_id.group,
            name,
            corpus,
            case.baseline_name,
            seconds,
            ratios[implementation],
            target,
            is_equal,
        )

    def measure_peak_bytes(implementation: str) -> int:
        return timing.measure_peak_memory(partial(case_id.prepare, implementation)) or 0

    measurement = make_measurement(case.name, QUICKBAG, case.target)
    measurement.peers = {name: ratios[name] for name in case.peers}
    if measure_memory and case.runs_in_process:
        measurement.peak_bytes = measure_peak_bytes("candidate")
        measurement.memory_limit = case.memory_limit and case.memory_limit(
            result_bytes, partial(measure_peak_bytes, "baseline")
        )
    if case.one_thread_target:
        measurement.serial_fraction = _measure_serial_fraction(candidate)
        yield make_measurement(f"{case.name}, {ONE_THREAD}", ONE_THREAD, case.one_thread_target)
    yield measurement


def _measure_serial_fraction(call: timing.Call) -> float:
    """Return the fraction of a one-thread call's time that is outside parallelizable steps."""

    def measure_once() -> float:
        parallel_start, start = _native.get_parallel_seconds(), time.perf_counter()
        result = _call_on_one_thread(call)
        seconds = time.perf_counter() - start
        del result
        return 1 - (_native.get_parallel_seconds() - parallel_start) / seconds

    return statistics.median(measure_once() for _ in range(5))
