"""The options of ``quickbag hash``."""

import click
from click import IntRange, option

from quickbag._cli import options
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.settings import ModelOptions, select_options
from quickbag._cli.writers.options import WriteOptions


@click.command("hash", cls=options.InputCommand)
@options.reading
@options.analysis
@option(
    "--n-features",
    type=IntRange(1, 2**31 - 2),
    default=2**20,
    show_default=True,
    help="The number of columns.",
)
@options.make_weighting_option("l2", "counts", "tfidf", "bm25")
@options.model_output
@options.writing
def hash_terms(threads: int | None, **values: object) -> None:
    """Write a matrix of hashed terms, which needs no vocabulary."""
    from quickbag._cli import vectorize

    vectorize.run_fit(
        select_options(ModelOptions, values),
        select_options(ReadOptions, values),
        select_options(WriteOptions, values),
        threads,
    )
