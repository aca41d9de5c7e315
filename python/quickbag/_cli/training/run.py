"""The steps of ``quickbag train``."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from importlib import import_module
from importlib.util import find_spec

import click

from quickbag._cli.messages import print_message
from quickbag._cli.readers.corpus import Corpus
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.settings import ModelOptions, TrainOptions
from quickbag._cli.training.examples import read_examples, select_held_out
from quickbag._cli.training.features import choose_vectorizers, fit_features
from quickbag._cli.training.report import format_report, make_report
from quickbag._cli.writers.outputs import Outputs
from quickbag._config import config_context
from quickbag._serialization import save


def run_train(
    options: TrainOptions, given: ModelOptions, reading: ReadOptions, thread_count: int | None
) -> None:
    """Run ``train``. Without --model, nothing is refitted."""
    if reading.label_column in reading.columns:
        raise click.UsageError(
            f"{reading.label_column!r} is both --column and --label-column, so each document would "
            "contain its label."
        )
    if options.plot:
        if find_spec("matplotlib") is None:
            raise ImportError("--plot needs matplotlib. Install quickbag with its 'plot' extra.")
        from quickbag._cli.training import plot

        image_format = plot.get_image_format(options.plot)
    with config_context(n_threads=thread_count), ExitStack() as stack:
        corpus = Corpus(reading, stack, needs_labels=True)
        input_paths = [*corpus.list_paths(), *given.stop_words_files]
        outputs = Outputs(input_paths, stack, force=options.force)
        model_path, plot_path = outputs.add_file(options.model), outputs.add_file(options.plot)
        # Importing scikit-learn takes as long as reading and vectorizing 30 MB.
        with ThreadPoolExecutor(1) as executor:
            executor.submit(import_module, "quickbag._cli.training.classifier")
            examples = read_examples(corpus)
            is_held_out = select_held_out(examples, options.test_size, options.seed)
            if sys.stderr.isatty():
                print_message(
                    f"training on {len(is_held_out):,} rows in {len(examples.classes):,} classes"
                )
            parts = choose_vectorizers(examples, options, given)
            training_sets = [
                (rows, {name: fit_features(part, rows) for name, part in parts.items()})
                for rows in [
                    examples.select_rows(~is_held_out),
                    *([examples] if model_path else []),
                ]
            ]
        from quickbag._cli.training.classifier import find_top_terms, fit_pipelines, predict_targets

        models = fit_pipelines(training_sets, options.seed)
        held_out = examples.select_rows(is_held_out)
        terms = find_top_terms(models[-1], len(training_sets[-1][0].targets))
        report = make_report(examples, held_out, predict_targets(models[0], held_out), terms)
        if model_path:
            save(models[-1], model_path)
        if plot_path:
            plot.draw_report(report, plot_path, image_format)
    click.echo(json.dumps(asdict(report), indent=2) if options.as_json else format_report(report))
