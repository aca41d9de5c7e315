"""The default classifier: logistic regression by stochastic gradient descent."""

import os
from copy import copy

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.parallel import Parallel, delayed

from quickbag._cli.training.examples import Examples
from quickbag._cli.training.features import Features
from quickbag._cli.training.report import TermWeights
from quickbag._config import get_thread_limit
from quickbag._io.sparse import build_csr
from quickbag._serialization.estimators import restore_model
from quickbag.inspect import top_terms

INVERSE_REGULARIZATION = 30
# A small set takes more epochs, up to these numbers of updates for each class and for all.
MAX_CLASS_UPDATES = 150_000
MAX_TOTAL_UPDATES = 3_000_000
EPOCH_RANGE = (5, 50)
TERM_COUNT = 10
PREDICTION_BATCH_ROWS = 4096


def fit_pipelines(
    training_sets: list[tuple[Examples, dict[str, Features]]], seed: int
) -> list[Pipeline]:
    """Fit each set. With two classes a fit uses one thread, so the sets run in parallel."""
    thread_count = get_thread_limit() or os.process_cpu_count() or 1
    is_binary = len(training_sets[0][0].classes) == 2
    run_jobs = Parallel(
        min(thread_count, len(training_sets)) if is_binary else 1, backend="threading"
    )
    return list(
        run_jobs(delayed(_fit_pipeline)(*each, seed, thread_count) for each in training_sets)
    )


def _fit_pipeline(
    examples: Examples, parts: dict[str, Features], seed: int, job_count: int
) -> Pipeline:
    vectorizers = [(name, restore_model(part.vectorizer)) for name, part in parts.items()]
    matrices = [build_csr(part.matrix, sp.csr_array) for part in parts.values()]
    if len(parts) == 1:
        vectorizer, matrix = vectorizers[0][1], matrices[0]
    else:
        vectorizer, matrix = FeatureUnion(vectorizers), sp.hstack(matrices, "csr")
    row_count = len(examples.targets)
    update_count = min(MAX_CLASS_UPDATES, MAX_TOTAL_UPDATES // len(examples.classes))
    classifier = SGDClassifier(
        "log_loss",
        alpha=1 / (INVERSE_REGULARIZATION * row_count),
        learning_rate="constant",
        eta0=1.0,
        max_iter=int(np.clip(update_count // row_count, *EPOCH_RANGE)),
        tol=None,
        random_state=seed,
        n_jobs=job_count,
    )
    classifier.fit(matrix, examples.targets)
    classifier.intercept_ -= _compute_prior_offsets(examples.count_classes())
    # Integer targets train faster than strings, and the file must not depend on the thread count.
    classifier.classes_ = np.array(examples.classes, object)
    return Pipeline(
        [("vectorizer", vectorizer), ("classifier", classifier.set_params(n_jobs=None))]
    )


def _compute_prior_offsets(counts: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return the part of each intercept to remove, so that rare classes are predicted too.

    This is logit adjustment. Class weights would have little effect, because text is nearly
    separable. The factor falls from 0.9 for two classes to 0.4 for a hundred, where a larger one
    lets the many tiny classes take rows from the large ones.
    """
    offsets: NDArray[np.float64] = 0.9 * (2 / len(counts)) ** 0.2 * np.log(counts / counts.max())
    return np.diff(offsets) if len(counts) == 2 else offsets


def predict_targets(model: Pipeline, examples: Examples) -> NDArray[np.int32]:
    """Return the index of the class that `model` gives each of `examples`."""
    # The scores of all rows at once would be large if there are many classes.
    labels = [
        model.predict(examples.texts.slice(start, PREDICTION_BATCH_ROWS))
        for start in range(0, len(examples.targets), PREDICTION_BATCH_ROWS)
    ]
    return np.asarray(pc.index_in(pa.array(np.concatenate(labels)), pa.array(examples.classes)))


def find_top_terms(model: Pipeline, row_count: int) -> TermWeights:
    """Return the strongest words of `model`, which was fitted on `row_count` rows.

    Character n-grams tell a reader little, and so does a term of a single document.
    """
    vectorizer, classifier = model[0], copy(model[-1])
    if isinstance(vectorizer, FeatureUnion):
        vectorizer = vectorizer.transformer_list[0][1]
    document_frequencies = np.rint((row_count + 1) / np.exp(vectorizer.idf_ - 1)) - 1
    classifier.coef_ = classifier.coef_[:, : len(vectorizer.idf_)] * (document_frequencies > 1)
    terms: TermWeights = {}
    for row in top_terms(vectorizer, classifier, TERM_COUNT):
        terms.setdefault(row.label, {})[row.term] = float(row.weight)
    return terms
