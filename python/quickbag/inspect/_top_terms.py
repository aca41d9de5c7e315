"""The terms with the largest weights in a fitted model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin
from sklearn.feature_selection import SelectorMixin

from quickbag._io.containers import Column
from quickbag._sklearn.private_api import SklearnEstimator
from quickbag.inspect._branches import UNIONS, Branch, Names, has_svd, make_branch, read_step_spec
from quickbag.inspect._pipelines import check_column_count, flatten_model
from quickbag.inspect._surface_forms import get_stemming_options, merge_surface_forms
from quickbag.inspect._terms import Records, make_records, make_reusable
from quickbag.inspect._weights import Floats, LabelKind, Weights, project_to_terms, read_weights


class TermWeights(NamedTuple):
    """The weights of the named columns of one branch."""

    branch: Branch
    terms: Names
    matrix: Floats


class Ranking(NamedTuple):
    kind: LabelKind
    table: Records


def top_terms(
    vec: SklearnEstimator, model: SklearnEstimator = None, n: int = 10, docs: Column | None = None
) -> Records:
    """List the terms with the largest weights for each class, topic, component or cluster.

    Parameters
    ----------
    vec : fitted vectorizer, Pipeline or search
        The source of the model's columns. It may end in the model. The weights of a model that
        follows a ``TruncatedSVD`` are mapped back to terms, also within a ``FeatureUnion`` or a
        ``ColumnTransformer``.
    model : fitted estimator, default=None
        One with ``coef_``, ``components_`` or ``cluster_centers_``, or naive Bayes; or a pipeline,
        search or calibrated classifier around one. In naive Bayes, a term's weight is its log
        probability in the class, less the mean of that in the other classes. In LDA, it is its
        probability in the topic. In a calibrated classifier, it is the mean over the folds.
    n : int, default=10
        The maximum number of terms for each label.
    docs : iterable or column of documents, default=None
        Needed for hashing, to find the terms. A column is named by its most frequent. With stems,
        they give the field ``surface_form``: each term's most frequent form before stemming. For
        a ``ColumnTransformer``, pass the data frame.

    Returns
    -------
    numpy.recarray
        ``label``, ``term`` and ``weight``, by label and then strongest first. All weights are
        positive. A regressor has the labels "lower" and "higher". Topics, components and clusters
        are numbered from 0.

    Examples
    --------
    >>> from sklearn.naive_bayes import MultinomialNB
    >>> from quickbag import CountVectorizer, inspect
    >>> vec = CountVectorizer()
    >>> model = MultinomialNB().fit(vec.fit_transform(["bad film", "good film"]), ["neg", "pos"])
    >>> inspect.top_terms(vec, model, n=1).term.tolist()
    ['bad', 'good']
    """
    return rank_terms(vec, model, n, docs).table


def rank_terms(
    vec: SklearnEstimator, model: SklearnEstimator, n: int, docs: Column | None
) -> Ranking:
    if n < 1:
        raise ValueError(f"n must be positive; got {n}.")
    folds: list[list[TermWeights]] = []
    pipelines = flatten_model(vec, model)
    spec = read_step_spec(pipelines[0].term_steps[0])
    has_union = any(isinstance(step, UNIONS) for step in pipelines[0].term_steps)
    is_read_once = len(pipelines) == 1 and spec and not (has_union or get_stemming_options(spec))
    if docs is not None and not is_read_once:
        docs = make_reusable(docs, spec)
    for term_steps, projections, estimator in pipelines:
        weights = read_weights(estimator)
        folds.append(list(_trace_weights(make_branch(term_steps, projections, docs), weights)))
    matrix, names = _average_folds(folds)
    top_indices = [_find_largest(row, n) for row in matrix]
    rows = np.repeat(np.arange(len(top_indices)), list(map(len, top_indices)))
    columns = np.concatenate(top_indices)
    table = make_records(
        label=weights.labels[rows],
        term=names[columns],
        weight=matrix[rows, columns].astype(np.float64),
        **merge_surface_forms(names[columns], _find_surface_forms(folds, set(names[columns]))),
    )
    return Ranking(weights.kind, table)


def _trace_weights(branch: Branch, weights: Weights) -> Iterator[TermWeights]:
    """Map `weights` from the output of `branch` back to the terms of each of its vectorizers."""
    matrix, steps = project_to_terms(weights, branch.projections), branch.term_steps
    union_index = max((i for i, step in enumerate(steps) if isinstance(step, UNIONS)), default=-1)
    later_steps = steps[union_index + 1 :]
    if union_index >= 0 and has_svd(steps[union_index]):
        matrix = project_to_terms(weights._replace(matrix=matrix), later_steps)
    elif union_index >= 0 and all(
        isinstance(step, OneToOneFeatureMixin | SelectorMixin) for step in later_steps
    ):
        for step in reversed(later_steps):
            matrix = step.inverse_transform(matrix) if isinstance(step, SelectorMixin) else matrix
    else:
        column_count, columns, signs, terms = branch.name_columns()
        check_column_count(matrix.shape[1], column_count)
        is_hashed = not isinstance(columns, slice)
        yield TermWeights(branch, terms, matrix[:, columns] * signs if is_hashed else matrix)
        return
    union = branch._replace(term_steps=steps[: union_index + 1])
    children = [child for child, _ in union.iter_branches()]
    ends = np.cumsum([child.count_columns() for child in children])
    check_column_count(matrix.shape[1], ends[-1])
    for child, columns_of_child in zip(children, np.hsplit(matrix, ends[:-1]), strict=True):
        yield from _trace_weights(child, weights._replace(matrix=columns_of_child))


def _average_folds(folds: list[list[TermWeights]]) -> tuple[Floats, Names]:
    """Return the mean weights, and the name of each of their columns."""
    parts = [(matrix, branch.add_prefix(terms)) for fold in folds for branch, terms, matrix in fold]
    if len(parts) == 1:
        return parts[0]
    # A fold that fits its own vectorizer has its own columns.
    all_names = dict.fromkeys(name for _, names in parts for name in names.tolist())
    indices = {name: index for index, name in enumerate(all_names)}
    mean = np.zeros((len(parts[0][0]), len(indices)))
    for matrix, names in parts:
        if len(matrix) != len(mean):
            raise ValueError("The folds of the calibrated classifier have different classes.")
        mean[:, [indices[name] for name in names.tolist()]] += matrix / len(folds)
    return mean, np.fromiter(indices, object, len(indices))


def _find_surface_forms(
    folds: list[list[TermWeights]], names: set[str]
) -> Iterator[dict[str, str]]:
    """Yield the forms of `names` in each branch that stems. A name is looked up only once."""
    for fold in folds:
        for branch, terms, _ in fold:
            spec = read_step_spec(branch.term_steps[0])
            if branch.docs is not None and get_stemming_options(spec):
                is_selected = [name in names for name in branch.add_prefix(terms).tolist()]
                forms = branch.find_surface_forms(terms[np.array(is_selected, bool)]) or {}
                names = names - forms.keys()
                yield forms


def _find_largest(weights: Floats, max_count: int) -> NDArray[np.intp]:
    """Return the indices of the largest positive weights. A tie goes to the lower index."""
    weights = np.ascontiguousarray(weights)
    indices = np.flatnonzero(weights > 0)
    if len(indices) > max_count:
        positive = weights[indices]
        indices = indices[positive >= np.partition(positive, -max_count)[-max_count]]
    return indices[np.argsort(-weights[indices], kind="stable")[:max_count]]
