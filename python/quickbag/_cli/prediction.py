"""``quickbag predict``, which imports neither scikit-learn nor SciPy."""

import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa

from quickbag._cli.readers.columns import ROW, TEXT
from quickbag._cli.readers.corpus import Corpus
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.writers.options import TableOptions
from quickbag._cli.writers.outputs import Outputs
from quickbag._cli.writers.tables import TableOutput
from quickbag._config import config_context
from quickbag._io.documents import DocumentSource
from quickbag._model.linear import LinearPipeline, restore_linear_pipeline
from quickbag._model.records import read_record, report_corruption
from quickbag._model.restore import UnusableModelError

EMPTY_EFFECT = "Their predictions reflect only the model's intercept."


def run_predict(
    model_path: Path, reading: ReadOptions, writing: TableOptions, thread_count: int | None
) -> None:
    """Run ``predict``."""
    start_time = time.perf_counter()
    with config_context(n_threads=thread_count), ExitStack() as stack:
        corpus = Corpus(reading, stack, needs_labels=False, empty_effect=EMPTY_EFFECT)
        outputs = Outputs([*corpus.list_paths(), model_path], stack, force=writing.force)
        output = TableOutput(writing, outputs)
        model = _load_classifier(model_path)
        classes = None if model.classes is None else pa.array(model.classes.tolist())

        def label_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
            rows = pa.RecordBatch.from_struct_array(batch[ROW])
            return output.append_columns(rows, _predict_columns(model, classes, batch[TEXT]))

        output.write_batches(map(label_batch, corpus.iter_batches_with_progress()))
    output.print_summary(
        f"{corpus.document_count:,} rows, {time.perf_counter() - start_time:.2f} s"
    )


def _load_classifier(path: Path) -> LinearPipeline:
    record = read_record(path)
    try:
        with report_corruption(path):
            return restore_linear_pipeline(record)
    except UnusableModelError as error:
        raise ValueError(f"{path}: {error} quickbag train makes a model for predict.") from error


def _predict_columns(
    model: LinearPipeline, classes: pa.Array | None, texts: pa.Array
) -> dict[str, pa.Array]:
    """Return each label with its probability, or with its margin if the model has none."""
    raw_scores = model.compute_scores(DocumentSource(texts))
    scores = model.decision.convert(
        raw_scores, "probabilities" if model.has_probabilities else "scores"
    ).reshape(len(texts), -1)
    if classes is None:
        return {
            "predicted_value" + (f"_{number}" if number > 1 else ""): pa.array(column)
            for number, column in enumerate(scores.T, 1)
        }
    indices = model.decision.convert(raw_scores, "labels")
    if indices.ndim == 2:
        # A multilabel model gives each row a list of labels.
        rows, columns = np.nonzero(indices)
        offsets = np.searchsorted(rows, np.arange(len(texts) + 1))
        labels = pa.LargeListArray.from_arrays(offsets, classes.take(columns))
        label_scores = pa.LargeListArray.from_arrays(offsets, scores[rows, columns])
    elif scores.shape[1] < len(classes):
        labels, label_scores = classes.take(indices), pa.array(np.abs(scores[:, 0]))
    else:
        labels = classes.take(indices)
        label_scores = pa.array(scores[np.arange(len(texts)), indices])
    return {"predicted_label": labels, "predicted_score": label_scores}
