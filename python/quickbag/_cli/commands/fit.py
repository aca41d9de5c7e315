"""The options of ``quickbag fit``."""

import click

from quickbag._cli import options
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.settings import ModelOptions, select_options
from quickbag._cli.writers.options import WriteOptions


@click.command("fit", cls=options.InputCommand)
@options.reading
@options.analysis
@options.make_pruning_options()
@options.make_weighting_option("tfidf", "counts", "bm25")
@click.option(
    "--components",
    type=click.IntRange(1),
    help="Reduce the matrix to this many dense columns, with TruncatedSVD.",
)
@options.seed
@options.model_output
@options.terms_output
@options.writing
def fit_vocabulary(threads: int | None, **values: object) -> None:
    """Learn a vocabulary and weights, and write the model, the matrix or both."""
    from quickbag._cli import vectorize

    vectorize.run_fit(
        select_options(ModelOptions, values),
        select_options(ReadOptions, values),
        select_options(WriteOptions, values),
        threads,
    )
