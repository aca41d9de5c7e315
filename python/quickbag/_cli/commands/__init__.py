"""The commands' options. Each imports its implementation when it runs, so that --help is fast."""

import click

from quickbag import __version__
from quickbag._cli.commands import bench, fit, hash, info, match, predict, run, train, transform


@click.group(
    commands=[
        bench.run_benchmark,
        fit.fit_vocabulary,
        hash.hash_terms,
        info.print_model_info,
        match.match_rows,
        predict.predict_labels,
        run.run_program,
        train.train_classifier,
        transform.transform_corpus,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__)
def cli() -> None:
    """Vectorize, classify and match files of text.

    An input is a file (text, CSV, TSV, JSON, Parquet, Arrow or a workbook, optionally compressed),
    a directory or archive of tables or of documents, a glob, or - for standard input.
    """
