"""``quickbag bench``."""

import json
import statistics
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import click
from sklearn.feature_extraction import text

import quickbag
from quickbag._cli import models, timing
from quickbag._cli.readers.columns import TEXT
from quickbag._cli.readers.corpus import Corpus
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.settings import ModelOptions

type VectorizerFactory = Callable[[], text.CountVectorizer | text.HashingVectorizer]

CLASS_NAMES = {"tfidf": "TfidfVectorizer", "counts": "CountVectorizer", "hash": "HashingVectorizer"}


class Measurement(NamedTuple):
    seconds: float
    peak_bytes: int | None

    def format_line(self, library: str) -> str:
        peak = "" if self.peak_bytes is None else f"  {self.peak_bytes / 1e6:7,.0f} MB at peak"
        return f"{library:12}  {self.seconds:9.4f} s{peak}"


def _prepare_call(
    make_vectorizer: VectorizerFactory, documents: list[str], thread_count: int | None
) -> timing.Call:
    warnings.filterwarnings("ignore", "On this text")
    quickbag.set_config(n_threads=thread_count)
    return lambda: make_vectorizer().fit_transform(documents)


def _read_documents(reading: ReadOptions, max_documents: int | None) -> list[str]:
    with ExitStack() as stack:
        batches = Corpus(reading, stack, needs_labels=False).iter_batches()
        documents = chain.from_iterable(batch[TEXT].to_pylist() for batch in batches)
        return list(islice(documents, max_documents))


def run_benchmark(
    options: ModelOptions,
    reading: ReadOptions,
    *,
    thread_count: int | None,
    max_documents: int | None,
    round_count: int,
    as_json: bool,
) -> None:
    """Time ``fit_transform`` in both libraries, and print the report."""
    parameters = models.get_sklearn_text_parameters(options)
    if options.weighting != "hash":
        parameters |= models.get_pruning_parameters(options)
    elif options.prunes_terms:
        raise click.UsageError("--min-df, --max-df and --max-features need a vocabulary, not hash.")
    documents = _read_documents(reading, max_documents)
    factories = {
        library: partial(getattr(module, CLASS_NAMES[options.weighting]), **parameters)
        for library, module in (("quickbag", quickbag), ("scikit-learn", text))
    }
    jobs = {
        library: partial(_prepare_call, factory, documents, thread_count)
        for library, factory in factories.items()
    }

    matrix = jobs["quickbag"]()()
    expected = factories["scikit-learn"]().fit(documents).transform(documents)
    is_equal = timing.is_same_matrix(matrix, expected)
    times = timing.time_interleaved({library: job() for library, job in jobs.items()}, round_count)
    ratio = timing.compute_median_ratio(times["scikit-learn"], times["quickbag"])
    measurements = {
        library: Measurement(statistics.median(times[library]), timing.measure_peak_memory(job))
        for library, job in jobs.items()
    }

    job_name, machine = f"{factories['quickbag']()}.fit_transform", timing.describe_machine()
    if as_json:
        report = {
            "job": job_name,
            "machine": machine,
            "documents": len(documents),
            "columns": matrix.shape[1],
            "entries": matrix.nnz,
            "equal": is_equal,
            "ratio": ratio,
        } | {library: measurement._asdict() for library, measurement in measurements.items()}
        click.echo(json.dumps(report, indent=2))
    else:
        click.echo(f"{job_name} on {len(documents):,} documents\n{machine}\n")
        for library, measurement in measurements.items():
            click.echo(measurement.format_line(library))
        verdict = "equal, bit for bit" if is_equal else "DIFFERENT"
        click.echo(f"\n{ratio:.1f} times as fast. The matrices are {verdict}.")
    if not is_equal:
        raise click.ClickException("The matrices differ. That is a bug in quickbag.")
