"""The options of ``quickbag match``."""

from dataclasses import replace

import click
from click import option

from quickbag._cli import options
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.settings import MatchOptions, ModelOptions, select_options
from quickbag._cli.writers.options import TableOptions


@click.command("match", cls=options.InputCommand)
@click.argument("left")
@click.argument("right", required=False)
@options.file_options
@option(
    "--right-column",
    "right_columns",
    multiple=True,
    help="The text column of RIGHT.  [default: --column]",
)
@option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=0.8,
    show_default=True,
    help="The minimum cosine similarity of a pair.",
)
@option(
    "--top",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    help="The maximum number of matches that each row selects.",
)
@option("--groups", is_flag=True, help="Write each row with its group of duplicates, not pairs.")
@options.make_ngram_options("char_wb", None)
@option(
    "--strip-accents/--keep-accents", default=True, help="Whether é matches e.  [default: strip]"
)
@options.language
@options.table_writing
@option(
    "--right-keep",
    "right_kept_columns",
    multiple=True,
    metavar="COLUMN",
    help="Copy this column of RIGHT.  [default: --keep]",
)
def match_rows(
    left: str,
    right: str | None,
    right_columns: tuple[str, ...],
    right_kept_columns: tuple[str, ...],
    ngram_range: tuple[int, int] | None,
    threads: int | None,
    **values: object,
) -> None:
    """Find similar rows within LEFT, or for each row of LEFT in RIGHT.

    The defaults suit names and addresses: tf-idf of character 3-grams, without letter case, accents
    or punctuation.
    """
    if right is None and (right_columns or right_kept_columns):
        raise click.UsageError("--right-column and --right-keep need a second input.")
    if left == right == "-":
        raise click.UsageError("Standard input can be only one of LEFT and RIGHT.")
    if right is not None and values["groups"]:
        raise click.UsageError("--groups takes one input, which may be a glob in quotes.")
    from quickbag._cli.matching.run import run_match

    readings = [select_options(ReadOptions, values | {"inputs": (left,)})]
    if right is not None:
        columns = right_columns or readings[0].columns
        kept_columns = right_kept_columns or readings[0].kept_columns
        readings += [
            replace(readings[0], inputs=(right,), columns=columns, kept_columns=kept_columns)
        ]
    ngram_range = ngram_range or ((1, 1) if values["unit"] == "word" else (3, 3))
    values |= {"ngram_range": ngram_range, "min_length": 1 if values["unit"] == "word" else None}
    run_match(
        select_options(MatchOptions, values),
        select_options(ModelOptions, values),
        readings,
        select_options(TableOptions, values),
        threads,
    )
