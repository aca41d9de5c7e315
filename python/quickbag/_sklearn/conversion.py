"""Converts an estimator between scikit-learn's class and quickbag's class of the same name."""

import copy
from collections.abc import Callable
from typing import ClassVar

from quickbag._model.vocabulary import EditableVocabulary
from quickbag._sklearn import private_api
from quickbag._sklearn.base import Estimator
from quickbag._sklearn.private_api import SklearnEstimator

# These hold counts of pruned terms, or an address.
UNCONVERTED_ATTRIBUTES = {"_checkpoint", "_counts", "stop_words_", private_api.STOP_WORDS_ID}


class SklearnCompatMixin(Estimator):
    """A class that scikit-learn has too."""

    _sklearn_class: ClassVar[type]

    def to_sklearn(self) -> SklearnEstimator:
        """Return scikit-learn's class of this name, with the same parameters and fitted state.

        An `Analyzer` stays a callable parameter. `quickbag.to_sklearn` replaces that too.
        """
        if "_sklearn_class" not in vars(type(self)):
            raise TypeError(
                f"{type(self).__name__} is a subclass, whose own methods would be lost."
            )
        return convert_estimator(self._get_snapshot(), _get_sklearn_class)


def _get_sklearn_class(kind: type) -> type | None:
    sklearn_class: type | None = vars(kind).get("_sklearn_class")
    return sklearn_class


def convert_estimator(
    estimator: SklearnEstimator, get_class: Callable[[type], type | None]
) -> SklearnEstimator:
    """Return a deep copy as ``get_class(type(estimator))``, or as its own class if that is None."""
    if (kind := get_class(type(estimator))) is None:
        return copy.deepcopy(estimator)
    converted: SklearnEstimator = object.__new__(kind)
    for name, value in vars(estimator).items():
        if name == "vocabulary_":
            mapping = value.get_dict() if isinstance(value, EditableVocabulary) else value
            converted.vocabulary_ = {term: int(column) for term, column in mapping.items()}
        elif name == "_tfidf":
            converted._tfidf = convert_estimator(value, get_class)
        elif name not in UNCONVERTED_ATTRIBUTES:
            converted.__dict__[name] = copy.deepcopy(value)
    return converted
