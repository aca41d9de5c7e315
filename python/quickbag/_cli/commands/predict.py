"""The options of ``quickbag predict``."""

from pathlib import Path

import click

from quickbag._cli import options
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.settings import select_options
from quickbag._cli.writers.options import TableOptions


@click.command("predict", cls=options.InputCommand)
@options.reading
@options.model_input
@options.table_writing
def predict_labels(model_path: Path, threads: int | None, **values: object) -> None:
    """Write each row with the label and score that a saved classifier gives it."""
    from quickbag._cli.prediction import run_predict

    run_predict(
        model_path,
        select_options(ReadOptions, values),
        select_options(TableOptions, values),
        threads,
    )
