"""The contribution of each term of a document to one prediction."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import Normalizer

from quickbag._io.containers import Column
from quickbag._sklearn.private_api import SklearnEstimator
from quickbag.inspect._branches import (
    UNIONS,
    Branch,
    Names,
    apply_steps,
    make_branch,
    read_step_spec,
)
from quickbag.inspect._pipelines import check_column_count, check_projections, flatten_model
from quickbag.inspect._surface_forms import merge_surface_forms
from quickbag.inspect._terms import Records, make_records, make_reusable
from quickbag.inspect._weights import Floats, Weights, get_scale, read_weights


class Explanation(NamedTuple):
    """One score of one document, as a sum.

    Attributes
    ----------
    label : object
        The class or cluster that the score is for. It is "higher" for a regressor.
    score : float
        `intercept` plus the sum of the contributions.
    intercept : float
        The part of the score that belongs to no term of the document.
    terms : numpy.recarray
        ``term`` and ``contribution``, largest magnitude first. A negative contribution counts
        against `label`. With stems, there is also ``surface_form``.
    """

    label: Any
    score: float
    intercept: float
    terms: Records


def explain(
    model: SklearnEstimator, doc: Any, *, label: object = None, docs: Column | None = None
) -> Explanation:
    """Split a model's score for one document into the contributions of its terms.

    A linear model's score is its decision function or its prediction, before any link function or
    calibration. That of naive Bayes is the log probability of the class, less the mean of that of
    the others. That of k-means is half the squared distance to the other centers on average, less
    half of that to the cluster's own.

    Parameters
    ----------
    model : fitted Pipeline, search or calibrated classifier
        From a vectorizer to a linear model, naive Bayes or k-means, also through ``TruncatedSVD``.
    doc : str, or what else the vectorizer takes as one document
        For a ``ColumnTransformer``, a data frame with one row.
    label : object, default=None
        The class or cluster to explain. None means the predicted one.
    docs : iterable or column of documents, default=None
        Where to find the most frequent surface form of each stem. None means in `doc`.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> from sklearn.naive_bayes import MultinomialNB
    >>> from sklearn.pipeline import make_pipeline
    >>> from quickbag import CountVectorizer, inspect
    >>> model = make_pipeline(CountVectorizer(), MultinomialNB())
    >>> _ = model.fit(["bad film", "good film"], ["neg", "pos"])
    >>> found = inspect.explain(model, "good, good and bad")
    >>> found.label, found.terms.term.tolist(), found.terms.contribution.round(2).tolist()
    ('pos', ['good', 'bad'], [1.39, -0.69])
    """
    pipelines = flatten_model(model)
    spec = read_step_spec(pipelines[0].term_steps[0])
    batch: Any = make_reusable(doc if hasattr(doc, "columns") else [doc], spec)
    docs = batch if docs is None else make_reusable(docs, spec)
    if len(batch) != 1:
        raise ValueError(f"doc must be one document; got a data frame with {len(batch)} rows.")
    fold_weights = [read_weights(pipeline.estimator, as_scores=True) for pipeline in pipelines]
    if fold_weights[0].kind not in ("class", "cluster"):
        raise TypeError(
            f"{type(pipelines[0].estimator).__name__} has no prediction to explain. Use top_terms."
        )
    label = _predict_label(model, batch, fold_weights[0]) if label is None else label
    contributions: defaultdict[str, float] = defaultdict(float)
    intercept, surface_forms = 0.0, []
    for (term_steps, projections, estimator), weights in zip(pipelines, fold_weights, strict=True):
        if label not in (labels := weights.labels.tolist()):
            raise ValueError(f"label must be one of {labels[:20]}; got {label!r}.")
        row, threshold = labels.index(label), getattr(estimator, "binarize", None)
        intercept += float(weights.intercepts[row]) / len(pipelines)
        roots = (make_branch(term_steps, projections, source) for source in (batch, docs))
        leaves = (_iter_leaves(root, weights.matrix[row], threshold) for root in roots)
        for (branch, branch_weights), (branch_of_docs, _) in zip(*leaves, strict=True):
            terms, values, constant = _split_score(branch, branch_weights, threshold)
            for name, value in zip(branch.add_prefix(terms), values, strict=True):
                contributions[name] += value / len(pipelines)
            intercept += constant / len(pipelines)
            surface_forms.append(branch_of_docs.find_surface_forms(terms))
    names = np.fromiter(contributions, object, len(contributions))
    values = np.fromiter(contributions.values(), np.float64, len(names))
    order = np.argsort(-np.abs(values), kind="stable")
    table = make_records(
        term=names[order],
        contribution=values[order],
        **merge_surface_forms(names[order], surface_forms),
    )
    return Explanation(labels[row], intercept + float(values.sum()), intercept, table)


def _predict_label(model: SklearnEstimator, batch: Column, weights: Weights) -> object:
    if (
        weights.kind == "class"
        and not hasattr(model, "classes_")
        and weights.labels.dtype == object
    ):
        return "higher"
    if np.ndim(predictions := model.predict(batch)) != 1:
        raise ValueError(
            f"The model has several outputs. Pass label=, one of {weights.labels.tolist()[:20]}."
        )
    return predictions[0]


def _iter_leaves(
    branch: Branch, weights: Floats, threshold: float | None
) -> Iterator[tuple[Branch, Floats]]:
    """Yield the branches whose outputs are multiplied by `weights`, each with its part of them."""
    if branch.projections or threshold is not None or not isinstance(branch.term_steps[-1], UNIONS):
        yield branch, weights
        return
    start = 0
    for child, multiplier in branch.iter_branches():
        end = start + child.count_columns()
        yield from _iter_leaves(child, weights[start:end] * multiplier, None)
        start = end


def _split_score(
    branch: Branch, weights: Floats, threshold: float | None
) -> tuple[Names, Floats, float]:
    """Return the terms of the branch's one document, their contributions, and the constant part."""
    check_projections(branch.projections)
    features = apply_steps(branch.term_steps, branch.docs)
    entries = sp.csr_array(
        features if sp.issparse(features) else np.asarray(features, float), copy=True
    )
    entries.sum_duplicates()
    if threshold is not None:
        if branch.projections:
            raise TypeError("BernoulliNB after TruncatedSVD is not a sum over terms.")
        entries.data = entries.data > threshold
    entries.eliminate_zeros()
    # Each projection is applied to the row of each term, and to a last row with the constant part.
    parts: Any = sp.csr_array(
        (entries.data.astype(np.float64), entries.indices, np.r_[: entries.nnz + 1, entries.nnz]),
        (entries.nnz + 1, entries.shape[1]),
    )
    for step in branch.projections:
        parts = _project_parts(step, parts)
    check_column_count(len(weights), parts.shape[1])
    scores = parts @ weights
    _, named_columns, _, names = branch.name_columns()
    is_hashed = not isinstance(named_columns, slice)
    indices = np.searchsorted(named_columns, entries.indices) if is_hashed else entries.indices  # type: ignore[arg-type]
    return names[indices], scores[:-1], float(scores[-1])


def _project_parts(step: SklearnEstimator, parts: Any) -> Floats:
    """Return rows whose sum is ``step.transform`` of the sum of the rows of `parts`."""
    if isinstance(step, TruncatedSVD):
        check_column_count(step.components_.shape[1], parts.shape[1])
        columns = np.unique(parts.indices) if isinstance(parts, sp.csr_array) else slice(None)
        return np.asarray(parts[:, columns] @ step.components_[:, columns].T)
    if isinstance(step, Normalizer):
        norm_order = {"l1": 1, "l2": 2, "max": np.inf}[step.norm]
        return np.asarray(parts / (np.linalg.norm(parts.sum(axis=0), norm_order) or 1))
    parts[-1] -= step.mean_ if step.with_mean else 0
    return np.asarray(parts / get_scale(step))
