"""``quickbag info``."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from textwrap import indent

from sklearn.base import BaseEstimator
from sklearn.pipeline import FeatureUnion, Pipeline

import quickbag
from quickbag._model.records import EstimatorRecord, read_record
from quickbag._serialization.estimators import restore_model

MAX_REPR_LENGTH = 2000
SAMPLE_TERM_COUNT = 8
MAX_LISTED_CLASSES = 50


def describe_model(path: Path) -> str:
    """Return the steps, columns and classes of the model file at `path`."""
    model = quickbag.load(path, allow_file_input=True)
    lines = [f"{path}: {path.stat().st_size:,} bytes", *_describe_step(model)]
    record = read_record(path, allow_file_input=True)
    if isinstance(model, quickbag.SearchIndex) and isinstance(record, EstimatorRecord):
        lines += _describe_step(restore_model(record.parameters["analyzer"]))
    if classes := record.label_classes:
        lines.append(f"classes: {', '.join(f'{i} {name!r}' for i, name in enumerate(classes))}")
    return "\n".join(lines)


def _describe_step(step: object) -> Iterator[str]:
    if isinstance(step, Pipeline):
        for _, inner in step.steps:
            yield from _describe_step(inner)
    elif isinstance(step, FeatureUnion):
        yield "FeatureUnion of"
        for name, inner in step.transformer_list:
            yield f"  {name}:"
            yield from (indent(line, "    ") for line in _describe_step(inner))
    elif isinstance(step, BaseEstimator):
        yield BaseEstimator.__repr__(step, MAX_REPR_LENGTH)
        yield from _describe_fitted_state(step)
    else:
        yield repr(step)


def _describe_fitted_state(step: BaseEstimator) -> Iterator[str]:
    if isinstance(step, quickbag.HashingVectorizer):
        yield f"{step.n_features:,} hashed columns"
    elif hasattr(step, "vocabulary_"):
        terms = list(step.vocabulary_)
        stride = len(terms) // SAMPLE_TERM_COUNT + 1
        yield f"{len(terms):,} terms, such as {_list_values(terms[stride // 2 :: stride])}"
    elif hasattr(step, "components_"):
        ratio = step.explained_variance_ratio_.sum()
        yield f"{len(step.components_):,} components, which explain {ratio:.1%} of the variance"
    elif hasattr(step, "classes_"):
        classes = step.classes_.tolist()
        ellipsis = ", ..." if len(classes) > MAX_LISTED_CLASSES else ""
        yield f"{len(classes):,} classes: {_list_values(classes[:MAX_LISTED_CLASSES])}{ellipsis}"
        yield f"scores are {'probabilities' if hasattr(step, 'predict_proba') else 'margins'}"


def _list_values(values: Iterable[object]) -> str:
    return ", ".join(map(repr, values))
