"""The options of ``quickbag train``."""

from pathlib import Path

import click
from click import option

from quickbag._cli import options
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.settings import ModelOptions, TrainOptions, select_options


@click.command("train", cls=options.InputCommand)
@options.reading
@option("--label-column", help="The column of labels. Class directories and fastText need none.")
@options.model_output
@option(
    "--test-size",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.2,
    show_default=True,
    help="The fraction of each class to hold out for the report.",
)
@options.seed
@options.json_report
@option("--plot", type=Path, help="Draw the terms and the confusion matrix in this image.")
@options.force
@options.make_ngram_options(None, None)
@options.word_analysis
@options.make_pruning_options(None)
def train_classifier(threads: int | None, **values: object) -> None:
    """Fit a classifier, report on held-out rows, and save it refitted on all rows."""
    from quickbag._cli.training.run import run_train

    given_values = {name: value for name, value in values.items() if value is not None}
    run_train(
        select_options(TrainOptions, values),
        select_options(ModelOptions, given_values),
        select_options(ReadOptions, values),
        threads,
    )
