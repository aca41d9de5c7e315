"""The branches of a ``FeatureUnion`` or ``ColumnTransformer``, and the vectorizer in each."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction import text
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import _safe_indexing

from quickbag._sklearn import private_api
from quickbag._sklearn.private_api import SklearnEstimator
from quickbag._text.spec import TextSpec
from quickbag.inspect._pipelines import (
    ColumnNames,
    Steps,
    expand_estimator,
    name_columns,
    split_projections,
)
from quickbag.inspect._surface_forms import make_surface_form_field
from quickbag.inspect._terms import read_spec

UNIONS = (FeatureUnion, ColumnTransformer)
VECTORIZERS = (text.CountVectorizer, text.HashingVectorizer)
IDENTITY = FunctionTransformer(feature_names_out="one-to-one")

type Names = NDArray[np.object_]


class Branch(NamedTuple):
    """Consecutive steps and their input. A whole pipeline is a branch too."""

    term_steps: Steps
    projections: Steps
    docs: Any
    input_names: Names | None = None
    add_prefix: Callable[[Names], Names] = np.asarray
    """Returns the names that the enclosing unions give to this branch's columns."""

    def name_columns(self) -> ColumnNames:
        return name_columns(self.term_steps, self.docs, self.input_names)

    def count_columns(self) -> int:
        """Return the number of columns after the last projection."""
        if svds := [step for step in self.projections if isinstance(step, TruncatedSVD)]:
            return len(svds[-1].components_)
        if isinstance(self.term_steps[-1], UNIONS):
            return sum(branch.count_columns() for branch, _ in self.iter_branches())
        return self._replace(docs=[]).name_columns().column_count

    def find_surface_forms(self, terms: Names) -> dict[str, str] | None:
        """Return the form of each term, both with their prefix, or None if there is no stemmer."""
        if not (
            field := make_surface_form_field(read_step_spec(self.term_steps[0]), terms, self.docs)
        ):
            return None
        keys, forms = self.add_prefix(terms), self.add_prefix(field["surface_form"])
        return dict(zip(keys, forms, strict=True))

    def iter_branches(self) -> Iterator[tuple[Branch, float]]:
        """Yield each branch of the union that is the last of `term_steps`, and its multiplier."""
        *previous_steps, union = self.term_steps
        multipliers = union.transformer_weights or {}
        for name, steps, docs, input_names in self._iter_inputs(tuple(previous_steps), union):
            add_prefix = partial(self._add_prefixes, union, name)
            branch = make_branch(*split_projections(steps), docs, input_names)
            yield branch._replace(add_prefix=add_prefix), multipliers.get(name, 1.0)

    def _iter_inputs(
        self, previous_steps: Steps, union: SklearnEstimator
    ) -> Iterator[tuple[str, Steps, Any, Names | None]]:
        if isinstance(union, FeatureUnion):
            for name, step in union.transformer_list:
                if step != "drop":
                    steps = previous_steps + next(expand_estimator(step))
                    yield name, steps or (IDENTITY,), self.docs, self.input_names
            return
        table = apply_steps(previous_steps, self.docs)
        for name, step, columns in union.transformers_:
            if (outputs := union.output_indices_[name]).stop > outputs.start:
                docs = None if table is None else _safe_indexing(table, columns, axis=1)
                input_names = private_api.get_branch_input_names(union, name)
                yield name, next(expand_estimator(step)), docs, input_names

    def _add_prefixes(self, union: SklearnEstimator, name: str, names: Names) -> Names:
        return self.add_prefix(private_api.add_branch_prefix(union, name, names))


def make_branch(
    term_steps: Steps, projections: Steps, docs: Any, input_names: Names | None = None
) -> Branch:
    """Return a branch that starts at the vectorizer, if there is one."""
    start = next((i for i, step in enumerate(term_steps) if isinstance(step, VECTORIZERS)), 0)
    docs = apply_steps(term_steps[:start], docs)
    return Branch(term_steps[start:], projections, docs, input_names)


def read_step_spec(step: SklearnEstimator) -> TextSpec | None:
    """Return None unless `step` is a vectorizer of text."""
    return read_spec(step) if isinstance(step, VECTORIZERS) else None


def apply_steps(steps: Steps, docs: Any) -> Any:
    for step in steps if docs is not None else ():
        docs = step.transform(docs)
    return docs


def has_svd(step: SklearnEstimator) -> bool:
    """Return whether `step` is a ``TruncatedSVD``, or a union with one at any depth."""
    if not isinstance(step, UNIONS):
        return isinstance(step, TruncatedSVD)
    branches = Branch((step,), (), None).iter_branches()
    return any(any(map(has_svd, b.term_steps + b.projections)) for b, _ in branches)
