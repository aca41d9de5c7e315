"""The ``vocabulary_`` of an instance of scikit-learn's own class, under ``patch_sklearn``.

Users only ever get a plain dict. Building it takes longer than the fit, so that waits for the first
read. Its native table is kept outside the estimator, whose state thus stays scikit-learn's.
The list ``feature_names_`` of a ``DictVectorizer`` is deferred likewise.
"""

import weakref
from collections import UserDict, UserList
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from quickbag._model.vocabulary import Term, Vocabulary
from quickbag._native import watch_dict_items
from quickbag._sklearn.private_api import SklearnEstimator

ATTRIBUTE, NAMES_ATTRIBUTE = "vocabulary_", "feature_names_"


class LazyVocabulary(UserDict[Term, int]):
    """Replaces the dict in ``__dict__``. It is a mapping, for code that reads it there."""

    vocabulary: Vocabulary

    @cached_property
    def data(self) -> dict[Term, int]:  # type: ignore[override]
        # Threads that race here all return the one dict that is stored.
        stored: dict[Term, int] = vars(self).setdefault("_dict", _build_dict(self.vocabulary))
        return stored

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, iter(self.data.items())


class LazyNames(UserList[Term]):
    """The same for the list of names."""

    vocabulary: Vocabulary

    @cached_property
    def data(self) -> list[Term]:  # type: ignore[override]
        stored: list[Term] = vars(self).setdefault("_list", _list_names(self.vocabulary))
        return stored

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (), None, iter(self.data)


class _CacheEntry(NamedTuple):
    estimator: weakref.ref[SklearnEstimator]
    mapping: object
    revision: int
    vocabulary: Vocabulary | None


# The key is the estimator's id, because a subclass may be unhashable.
_cache: dict[int, _CacheEntry] = {}


def _store_entry(
    estimator: SklearnEstimator, mapping: object, revision: int, vocabulary: Vocabulary | None
) -> None:
    key, remove = id(estimator), _cache.pop
    reference = weakref.ref(estimator, lambda _: remove(key, None))
    _cache[key] = _CacheEntry(reference, mapping, revision, vocabulary)


def _build_dict(vocabulary: Vocabulary) -> dict[Term, int]:
    mapping = dict(vocabulary.irregular_mapping or ())
    if not mapping:
        vocabulary.terms.fill_dict(mapping)
    return mapping


def _list_names(vocabulary: Vocabulary) -> list[Term]:
    return list(vocabulary.irregular_mapping or ()) or vocabulary.terms.to_list(cache=True)


def assign_names(estimator: SklearnEstimator, vocabulary: Vocabulary, is_lazy: bool) -> None:
    """Call `assign_vocabulary` too, which registers `estimator` for `release_vocabularies`."""
    if is_lazy and getattr(type(estimator), NAMES_ATTRIBUTE, None) is NAMES_PROPERTY:
        lazy = object.__new__(LazyNames)
        lazy.vocabulary = vocabulary
        estimator.__dict__[NAMES_ATTRIBUTE] = lazy
    else:
        estimator.feature_names_ = _list_names(vocabulary)


def assign_vocabulary(estimator: SklearnEstimator, vocabulary: Vocabulary, is_lazy: bool) -> None:
    if is_lazy and getattr(type(estimator), ATTRIBUTE, None) is VOCABULARY_PROPERTY:
        lazy = object.__new__(LazyVocabulary)
        lazy.vocabulary = vocabulary
        estimator.__dict__[ATTRIBUTE] = lazy
        _store_entry(estimator, lazy, 0, vocabulary)
    else:
        mapping = _build_dict(vocabulary)
        _store_entry(estimator, mapping, watch_dict_items(mapping), vocabulary)
        estimator.vocabulary_ = mapping


def materialize_attributes(estimator: SklearnEstimator) -> None:
    """Replace the lazy containers with a dict and a list."""
    _materialize_dict(estimator)
    _materialize_names(estimator)


def _materialize_names(estimator: SklearnEstimator) -> None:
    if type(lazy := estimator.__dict__.get(NAMES_ATTRIBUTE)) is LazyNames:
        estimator.__dict__[NAMES_ATTRIBUTE] = lazy.data


def _materialize_dict(estimator: SklearnEstimator) -> None:
    attributes = estimator.__dict__
    if isinstance(lazy := attributes.get(ATTRIBUTE), LazyVocabulary):
        may_be_edited, mapping = "data" in vars(lazy), lazy.data
        if attributes.get(ATTRIBUTE) is lazy:
            if not may_be_edited:
                _store_entry(estimator, mapping, watch_dict_items(mapping), lazy.vocabulary)
            attributes[ATTRIBUTE] = mapping


def release_vocabularies() -> None:
    """Give every estimator its plain dict, and free the native tables."""
    for entry in _cache.copy().values():
        if (estimator := entry.estimator()) is not None:
            materialize_attributes(estimator)
    _cache.clear()


def compile_vocabulary(estimator: SklearnEstimator) -> Vocabulary | None:
    """Return the current ``vocabulary_``, or None if it is absent, empty, invalid or no plain dict.

    A subclass of dict may look terms up in its own way, as ``defaultdict`` does.
    """
    lazy = estimator.__dict__.get(ATTRIBUTE)
    if type(lazy) is LazyVocabulary and "data" not in lazy.__dict__:
        return lazy.vocabulary
    if type(mapping := getattr(estimator, ATTRIBUTE, None)) is not dict or not mapping:
        return None
    # The revision is read before the copy, to miss no edit.
    entry, revision = _cache.get(id(estimator)), watch_dict_items(mapping)
    if entry is not None and entry.mapping is mapping and entry.revision == revision:
        return entry.vocabulary
    try:
        vocabulary = Vocabulary.from_mapping(mapping.copy())
    except ValueError, TypeError, OverflowError:
        vocabulary = None
    _store_entry(estimator, mapping, revision, vocabulary)
    return vocabulary


def _make_property(name: str, materialize: Callable[[SklearnEstimator], None]) -> property:
    """Return a property that acts as an ordinary attribute, and never gives a lazy container."""

    def get_value(estimator: SklearnEstimator) -> object:
        if name not in (attributes := estimator.__dict__):
            raise AttributeError(f"{type(estimator).__name__!r} object has no attribute {name!r}")
        materialize(estimator)
        return attributes[name]

    def set_value(estimator: SklearnEstimator, value: object) -> None:
        estimator.__dict__[name] = value

    def delete_value(estimator: SklearnEstimator) -> None:
        get_value(estimator)
        del estimator.__dict__[name]

    return property(get_value, set_value, delete_value)


VOCABULARY_PROPERTY = _make_property(ATTRIBUTE, _materialize_dict)
NAMES_PROPERTY = _make_property(NAMES_ATTRIBUTE, _materialize_names)
