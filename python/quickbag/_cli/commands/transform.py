"""The options of ``quickbag transform``."""

from pathlib import Path

import click

from quickbag._cli import options
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.settings import select_options
from quickbag._cli.writers.options import WriteOptions


@click.command("transform", cls=options.InputCommand)
@options.reading
@options.model_input
@options.terms_output
@options.writing
def transform_corpus(model_path: Path, threads: int | None, **values: object) -> None:
    """Write the matrix that a saved model gives."""
    from quickbag._cli import vectorize

    vectorize.run_transform(
        model_path,
        select_options(ReadOptions, values),
        select_options(WriteOptions, values),
        threads,
    )
