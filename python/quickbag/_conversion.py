"""``from_sklearn`` and ``to_sklearn``."""

import copy
from collections.abc import Iterator
from types import MethodType
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction import text
from sklearn.pipeline import FeatureUnion, Pipeline

from quickbag._analyzer import Analyzer
from quickbag._analyzer_conversion import inline_analyzer
from quickbag._count import CountVectorizer
from quickbag._dict_vectorizer import DictVectorizer
from quickbag._hashing import FeatureHasher, HashingVectorizer
from quickbag._sklearn.base import Estimator
from quickbag._sklearn.conversion import SklearnCompatMixin, convert_estimator
from quickbag._svd import TruncatedSVD
from quickbag._tfidf import TfidfTransformer, TfidfVectorizer

FROM_SKLEARN: dict[type, type] = {
    cls._sklearn_class: cls
    for cls in (
        CountVectorizer,
        DictVectorizer,
        FeatureHasher,
        HashingVectorizer,
        TfidfTransformer,
        TfidfVectorizer,
        TruncatedSVD,
    )
}
SKLEARN_VECTORIZERS = (text.CountVectorizer, text.HashingVectorizer)


def from_sklearn(model: object) -> Any:
    """Return a copy of a model in which quickbag's classes replace scikit-learn's, with no refit.

    Parameters
    ----------
    model : estimator
        An instance of a class that both libraries have, or anything that holds some, such as a
        fitted ``Pipeline``, ``ColumnTransformer`` or ``GridSearchCV``. Subclasses are kept.

    Examples
    --------
    >>> from sklearn.feature_extraction import text
    >>> import quickbag
    >>> vec = quickbag.from_sklearn(text.CountVectorizer().fit(["red fish"]))
    >>> isinstance(vec, quickbag.CountVectorizer), vec.transform(["fish"]).toarray()
    (True, array([[1, 0]]))
    """
    parts = list(_iter_parts(model, {}))
    if not any(type(part) in (*FROM_SKLEARN, *FROM_SKLEARN.values()) for part in parts):
        raise TypeError(
            f"{type(model).__name__} neither is nor holds one of scikit-learn's own text classes."
        )
    replacements = {
        id(part): convert_estimator(part, FROM_SKLEARN.get)
        for part in parts
        if type(part) in FROM_SKLEARN
    }
    return _copy_model(model, parts, replacements)


def to_sklearn(model: object) -> Any:
    """Return a copy of a model that has only scikit-learn's classes, with no refit.

    It loads without quickbag, and suits tools that go by exact type, such as skops and MLflow.
    An `Analyzer` becomes scikit-learn's parameters, with a warning that their terms are the same
    only for ASCII text.

    Parameters
    ----------
    model : estimator
        An estimator, or anything that holds some, such as a fitted ``Pipeline``, ``FeatureUnion``,
        ``ColumnTransformer`` or ``GridSearchCV``.

    Raises
    ------
    TypeError
        If the model holds a class that only quickbag has, or a subclass of one of quickbag's.
    ValueError
        If scikit-learn's parameters cannot express an option of an `Analyzer`. It names the option.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> import quickbag
    >>> model = make_pipeline(quickbag.CountVectorizer()).fit(["red fish"])
    >>> type(quickbag.to_sklearn(model)[0])
    <class 'sklearn.feature_extraction.text.CountVectorizer'>
    """
    replacements: dict[int, Any] = {}
    parts = list(_iter_parts(model, {}))
    for part in parts:
        if isinstance(part, SklearnCompatMixin):
            replacements[id(part)] = part.to_sklearn()
        elif isinstance(part, Estimator) and not (isinstance(part, Analyzer) and part is not model):
            raise TypeError(
                f"scikit-learn has no counterpart of {type(part).__name__}. Store this model with "
                "quickbag.save or pickle."
            )
    converted = _copy_model(model, parts, replacements)
    for part in list(_iter_parts(converted, {})):
        if isinstance(part, SKLEARN_VECTORIZERS) and isinstance(part.analyzer, Analyzer):
            inline_analyzer(part)
        elif isinstance(part, SKLEARN_VECTORIZERS) and isinstance(part.tokenizer, Analyzer):
            raise ValueError(
                "scikit-learn has no counterpart of tokenizer=Analyzer(...). Pass it as analyzer."
            )
        elif isinstance(part, ColumnTransformer):
            _select_text_columns_by_scalar(part)
        elif _has_analyzer_parameters(part):
            raise ValueError(
                "A search over analyzer options cannot be converted, because scikit-learn's "
                "vectorizers lack them. Convert its best_estimator_."
            )
    return converted


def _copy_model(model: object, parts: list[Any], replacements: dict[int, Any]) -> Any:
    """`replacements` is the memo of ``deepcopy``, which takes an entry as the copy of that id."""
    for part in parts:
        # The masked arrays of cv_results_ do not copy their items.
        if isinstance(part, np.ma.MaskedArray) and part.dtype == object:
            items = copy.deepcopy(np.asarray(part), replacements)
            replacements[id(part)] = np.ma.MaskedArray(items, part.mask, copy=True)
    return copy.deepcopy(model, replacements)


def _iter_parts(value: Any, visited: dict[int, object]) -> Iterator[Any]:
    """Yield `value` and the estimators and containers within it, except within a vectorizer."""
    if id(value) in visited:
        return
    visited[id(value)] = value
    children: Any
    if type(value) in FROM_SKLEARN or isinstance(value, (Estimator, *SKLEARN_VECTORIZERS)):
        children = ()
    elif isinstance(value, dict):
        children = value.values()
    elif isinstance(value, list | tuple):
        children = value
    elif isinstance(value, np.ndarray):
        children = np.asarray(value).flat if value.dtype == object else ()
    elif isinstance(value, MethodType):
        children = [value.__self__]
    # CalibratedClassifierCV keeps its fitted pipelines in objects that are not estimators.
    elif isinstance(value, BaseEstimator) or type(value).__module__.startswith("sklearn."):
        children = getattr(value, "__dict__", {}).values()
    else:
        return
    yield value
    for child in children:
        yield from _iter_parts(child, visited)


def _has_analyzer_parameters(part: object) -> bool:
    """Return whether `part` is an `Analyzer` outside a vectorizer, or a grid of its options."""
    keys = part if isinstance(part, dict) else ()
    has_option = any(isinstance(key, str) and "__analyzer__" in f"__{key}" for key in keys)
    return has_option or isinstance(part, Analyzer)


def _select_text_columns_by_scalar(column_transformer: Any) -> None:
    """Replace ``["text"]`` with ``"text"``. Given a table, scikit-learn vectorizes its header."""
    for attribute in {"transformers", "transformers_"} & vars(column_transformer).keys():
        steps = [
            (name, step, columns[0] if _is_text_column_list(step, columns) else columns)
            for name, step, columns in getattr(column_transformer, attribute)
        ]
        setattr(column_transformer, attribute, steps)


def _is_text_column_list(step: Any, columns: Any) -> bool:
    if isinstance(step, Pipeline):
        return _is_text_column_list(step.steps[0][1], columns)
    if isinstance(step, FeatureUnion):
        return all(_is_text_column_list(branch, columns) for _, branch in step.transformer_list)
    if not isinstance(step, SKLEARN_VECTORIZERS) or np.isscalar(columns):
        return False
    if np.shape(columns) != (1,) or isinstance(columns[0], bool | np.bool_):
        raise ValueError(
            f"A ColumnTransformer selects the text with {columns!r}, which gives a table. "
            "scikit-learn's vectorizers need a column: select it by its name or index."
        )
    return True
