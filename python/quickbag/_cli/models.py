"""The records of the estimators that the command's options describe."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from quickbag._cli.frequencies import ColumnFrequencies
from quickbag._cli.messages import print_message
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.readers.text_stream import decode_file
from quickbag._cli.settings import ModelOptions
from quickbag._model.parameters import make_unfitted_record
from quickbag._model.records import (
    EstimatorRecord,
    ModelRecord,
    PipelineRecord,
    read_record,
    report_corruption,
)
from quickbag._model.restore import (
    MatrixModel,
    UnusableModelError,
    restore_matrix_model,
)
from quickbag._model.schemas import list_steps
from quickbag._model.vocabulary import Vocabulary
from quickbag._model.weighting import TfidfOptions
from quickbag._text import languages
from quickbag._text.spec import ANALYZER_DEFAULTS, Decoding, Parameters, make_analyzer_spec
from quickbag._text.stop_words import list_effective_entries

ANALYZER_ONLY_OPTIONS = ("language", "stem", "strip_html", "emoji", "break_ngrams", "min_length")
SHARED_OPTIONS = ("ngram_range", "lowercase", "token_pattern")
# A longer entry shows that spaces separate the entries of --stop-words-file.
MAX_STOP_PHRASE_WORDS = 6


def _select_parameters(options: ModelOptions, names: tuple[str, ...]) -> dict[str, object]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def get_pruning_parameters(options: ModelOptions) -> dict[str, object]:
    """Return ``min_df``, ``max_df`` and ``max_features``."""
    return _select_parameters(options, ("min_df", "max_df", "max_features"))


def get_sklearn_text_parameters(options: ModelOptions) -> dict[str, object]:
    """Return a vectorizer's parameters for scikit-learn's tokens."""
    for name in ANALYZER_ONLY_OPTIONS:
        if getattr(options, name):
            option = f"--{name.replace('_', '-')}"
            raise click.UsageError(f"{option} and --sklearn-tokens are mutually exclusive.")
    stop_words: str | list[str] | None = "english" if options.stop_words else None
    if options.stop_words_files:
        words = _read_stop_words(options)
        built_in = languages.load_sklearn_stop_list() if options.stop_words else ()
        stop_words = sorted({*built_in, *(map(str.lower, words) if options.lowercase else words)})
    if options.unit != "word" and (stop_words or options.token_pattern):
        print_message(f"stop words and --token-pattern have no effect with --unit {options.unit}.")
    return _select_parameters(options, SHARED_OPTIONS) | {
        "analyzer": options.unit,
        "stop_words": stop_words,
        "strip_accents": "unicode" if options.strip_accents else None,
    }


def _make_analyzer_record(options: ModelOptions) -> EstimatorRecord:
    names = (*ANALYZER_ONLY_OPTIONS, *SHARED_OPTIONS, "unit", "stop_words", "strip_accents")
    parameters = _select_parameters(options, names)
    if options.stop_words_files:
        built_in = list_effective_entries(make_analyzer_spec({**ANALYZER_DEFAULTS, **parameters}))
        parameters["stop_words"] = sorted({*built_in, *_read_stop_words(options)})
    return make_unfitted_record("Analyzer", parameters)


def _read_stop_words(options: ModelOptions) -> list[str]:
    """Return the entries, which line breaks or commas separate, and which may be phrases."""
    words: list[str] = []
    for path in options.stop_words_files:
        try:
            text = decode_file(path.read_bytes(), ReadOptions(inputs=()))
        except ValueError as error:
            raise ValueError(f"--stop-words-file {path} must be UTF-8 text.") from error
        lines = [line for line in text.splitlines() if not line.startswith("# ")]
        entries = [entry.split() for line in lines for entry in line.split(",") if entry.strip()]
        if len(entries) == 1 or any(len(entry) > MAX_STOP_PHRASE_WORDS for entry in entries):
            entries = [[word] for entry in entries for word in entry]
        elif phrases := [" ".join(entry) for entry in entries if len(entry) > 1]:
            print_message(
                f"--stop-words-file {path} has phrases, such as {phrases[0]!r}. To drop their "
                "words separately, put each on its own line."
            )
        words += map(" ".join, entries)
    return words


def make_vectorizer_record(options: ModelOptions) -> EstimatorRecord:
    """Return the unfitted vectorizer that `options` describe."""
    parameters: Parameters = (
        get_sklearn_text_parameters(options)
        if options.sklearn_tokens
        else {"analyzer": _make_analyzer_record(options)}
    )
    if options.n_features is None:
        class_name = "TfidfVectorizer" if options.weighting == "tfidf" else "CountVectorizer"
        return make_unfitted_record(class_name, {**parameters, **get_pruning_parameters(options)})
    if options.weighting != "l2":
        parameters = {**parameters, "alternate_sign": False, "norm": None}
    return make_unfitted_record(
        "HashingVectorizer", {**parameters, "n_features": options.n_features}
    )


def make_weighter_record(options: ModelOptions, frequencies: ColumnFrequencies) -> EstimatorRecord:
    """Return the fitted transformer of --weighting tfidf or bm25."""
    document_frequencies, document_count = frequencies.statistics
    attributes: dict[str, object] = {"n_features_in_": len(document_frequencies)}
    if options.weighting == "tfidf":
        dtype = np.dtype(np.float64)
        attributes["idf_"] = TfidfOptions().compute_idf(document_frequencies, document_count, dtype)
        return replace(make_unfitted_record("TfidfTransformer", {}), attributes=attributes)
    attributes |= {
        "document_frequency_": document_frequencies,
        "n_documents_": document_count,
        "total_count_": frequencies.total_count,
    }
    return replace(make_unfitted_record("BM25Transformer", {}), attributes=attributes)


def assemble_record(
    vectorizer: EstimatorRecord, vocabulary: Vocabulary | None, weighter: EstimatorRecord | None
) -> ModelRecord:
    """Return the fitted model, from the unfitted `vectorizer` and what was learned."""
    attributes: dict[str, object] = {}
    if vocabulary is not None:
        attributes = {"vocabulary_": vocabulary, "fixed_vocabulary_": False}
    if vectorizer.class_name == "TfidfVectorizer":
        attributes["_tfidf"], weighter = weighter, None
    vectorizer = replace(vectorizer, attributes=attributes)
    if weighter is None:
        return vectorizer
    return make_pipeline_record([vectorizer, weighter])


def make_pipeline_record(steps: list[EstimatorRecord]) -> PipelineRecord:
    """Return the pipeline of `steps`, which are named as by scikit-learn's ``make_pipeline``."""
    return PipelineRecord([(step.class_name.lower(), step) for step in steps])


class LoadedModel(NamedTuple):
    matrix_model: MatrixModel
    svd: EstimatorRecord | None
    """The last step, if it is a fitted `TruncatedSVD`."""
    label_classes: tuple[str, ...] | None


def load_model(path: Path) -> LoadedModel:
    """Return the model in the file at `path`, for ``transform``."""
    record = read_record(path, allow_file_input=True)
    try:
        with report_corruption(path):
            steps = list_steps(record)
            svd = steps.pop() if len(steps) > 1 and "components_" in steps[-1].attributes else None
            if "classes_" in steps[-1].attributes or "coef_" in steps[-1].attributes:
                raise UnusableModelError(
                    f"it ends in {steps[-1].class_name}. Use quickbag predict."
                )
            model = restore_matrix_model(make_pipeline_record(steps))
    except UnusableModelError as error:
        raise ValueError(f"{path}: {error}") from error
    # The documents are always content, never the names of other files.
    spec = model.vectorizer.spec._replace(decoding=Decoding())
    model = model._replace(vectorizer=model.vectorizer._replace(spec=spec))
    return LoadedModel(model, svd, record.label_classes)
