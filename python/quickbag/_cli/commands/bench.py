"""The options of ``quickbag bench``."""

import click
from click import IntRange, option

from quickbag._cli import options
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.settings import ModelOptions, select_options


@click.command("bench", cls=options.InputCommand)
@options.reading
@options.make_ngram_options()
@options.sklearn_analysis
@options.make_pruning_options()
@options.make_weighting_option("tfidf", "counts", "hash")
@option("--limit", type=IntRange(1), help="Use at most this many documents.")
@option(
    "--rounds",
    type=IntRange(1),
    default=3,
    show_default=True,
    help="The number of times that each library is timed.",
)
@options.json_report
def run_benchmark(
    threads: int | None, limit: int | None, rounds: int, as_json: bool, **values: object
) -> None:
    """Time quickbag beside scikit-learn on your corpus, and check that the matrices are equal."""
    from quickbag._cli import benchmark

    benchmark.run_benchmark(
        select_options(ModelOptions, values),
        select_options(ReadOptions, values),
        thread_count=threads,
        max_documents=limit,
        round_count=rounds,
        as_json=as_json,
    )
