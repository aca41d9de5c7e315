"""Detects a change to the parameters that decide the terms, between batches or in a merge."""

import re
import reprlib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial
from operator import attrgetter, itemgetter, methodcaller
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from quickbag._sklearn.params import TEXT_PARAMETERS
from quickbag._sklearn.private_api import TEXT_HOOKS, SklearnEstimator, is_analyzer
from quickbag._text.spec import ANALYZER_TYPES
from quickbag._text.word_rules import WordRules

# These take effect only after the terms are counted.
PRUNING_PARAMETERS = ("min_df", "max_df", "max_features")
WEIGHTING_PARAMETERS = ("binary", "dtype", "norm", "use_idf", "smooth_idf", "sublinear_tf")
FINALIZING_PARAMETERS = PRUNING_PARAMETERS + WEIGHTING_PARAMETERS
# A subclass's get_params may omit these.
TERM_PARAMETERS = (*TEXT_PARAMETERS, "vocabulary", *ANALYZER_TYPES)
IMMUTABLE_TYPES = (type(None), bool, int, float, str, bytes, np.generic, re.Pattern)
MAX_DEPTH = 6


class ParameterFingerprint(NamedTuple):
    description: str
    summary: object
    """Plain data that is equal for copies of the value, which Dask and pickles make."""
    original: object = None
    """A callable or other object. It matches itself even after its state has changed."""

    def matches(self, other: ParameterFingerprint) -> bool:
        is_same_object = self.original is not None and self.original is other.original
        return is_same_object or self.summary == other.summary


type Fingerprint = Mapping[str, ParameterFingerprint]

UNSET = ParameterFingerprint("not set", ("unset",))


def make_fingerprint(vectorizer: SklearnEstimator) -> Fingerprint:
    values = _read_parameters(vectorizer)
    for name, value in list(values.items()):
        if _is_estimator(value):
            nested = value.get_params() | _read_parameters(value)
            values |= {f"{name}__{key}": item for key, item in nested.items()}
    values |= TEXT_HOOKS.find_overrides(vectorizer)
    fingerprint = {name: fingerprint_parameter(name, value) for name, value in values.items()}
    for name, value in values.items():
        if rules := _read_word_rules(value):
            description = f"revision {rules.revision}, {len(rules.stop_list)} built-in stop words"
            fingerprint[f"{name}'s set of word rules"] = ParameterFingerprint(
                description, (*rules,)
            )
    return fingerprint


def _read_word_rules(value: Any) -> WordRules | None:
    # While a reference cycle is unpickled, an Analyzer in it has no attributes yet.
    return value._resolve_word_rules() if is_analyzer(value) and vars(value) else None


def _is_estimator(value: object) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def _read_parameters(estimator: SklearnEstimator) -> dict[str, Any]:
    """Return the parameters that may decide the terms."""
    attributes = getattr(estimator, "__dict__", {})
    values = {name: attributes[name] for name in TERM_PARAMETERS if name in attributes}
    # While a reference cycle is unpickled, an estimator in it has no attributes yet. Another
    # library's get_params may lack `deep`.
    with suppress(AttributeError, TypeError):
        values |= estimator.get_params(deep=False)
    return {name: value for name, value in values.items() if name not in FINALIZING_PARAMETERS}


def fingerprint_parameter(name: str, value: Any) -> ParameterFingerprint:
    if not callable(value):
        if isinstance(value, IMMUTABLE_TYPES):
            return ParameterFingerprint(reprlib.repr(value), value)
        if isinstance(value, Mapping):
            entries = dict(zip(value, _summarize_elements(value.values()), strict=True))
            return ParameterFingerprint(f"a mapping of {len(value)} keys", entries)
        is_word_list = name.endswith(("stop_words", "vocabulary")) and isinstance(value, Collection)
        if is_word_list or isinstance(value, list | tuple | set | frozenset | np.ndarray):
            items = value.ravel() if isinstance(value, np.ndarray) else value
            is_unordered = name.endswith("stop_words") or isinstance(value, set | frozenset)
            summary = frozenset(items) if is_unordered else _summarize_elements(items)
            description = repr(value) if len(items) < 3 else f"a collection of {len(items)} items"
            return ParameterFingerprint(description, summary)
    description = getattr(value, "__qualname__", None) or reprlib.repr(value)
    return ParameterFingerprint(description, _summarize(value, 0, True), value)


def find_differences(first: Fingerprint, second: Fingerprint) -> list[str]:
    names = {**first, **second}
    return [name for name in names if not first.get(name, UNSET).matches(second.get(name, UNSET))]


def check_same_terms(action: str, **fingerprints: Fingerprint) -> None:
    """Raise ValueError if the two `fingerprints` differ. The message labels each with its name."""
    if names := find_differences(*fingerprints.values()):
        values = (
            f"{k}: {each.get(names[0], UNSET).description}" for k, each in fingerprints.items()
        )
        raise ValueError(f"Cannot {action}: {names[0]} differs ({', '.join(values)}).")


def _summarize_elements(elements: Iterable[object]) -> tuple[object, ...]:
    """Return comparable data for the elements of a parameter, which may be arrays or objects."""
    items = tuple(elements)
    if all(issubclass(kind, IMMUTABLE_TYPES) for kind in set(map(type, items))):
        return items
    return tuple(_summarize(item, 1, True) for item in items)


def _read_cell(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _summarize(value: Any, depth: int, includes_mutable: bool = False) -> object:
    """Return comparable data for a callable, or for a value that it holds.

    A list or dict in a closure or an attribute is often a cache, so only its type is included.
    """

    def summarize_items(items: Any, includes_mutable: bool = False) -> tuple[object, ...]:
        return tuple(_summarize(item, depth + 1, includes_mutable) for item in items)

    type_name = type(value).__module__, type(value).__qualname__
    if isinstance(value, IMMUTABLE_TYPES):
        return value
    if depth > MAX_DEPTH:
        return type_name
    match value:
        case set() | frozenset():
            return frozenset(item for item in value if isinstance(item, IMMUTABLE_TYPES))
        case tuple():
            return summarize_items(value, includes_mutable)
        case list() | np.ndarray() if includes_mutable:
            return summarize_items(value if isinstance(value, list) else value.flat, True)
        case dict() if includes_mutable and not callable(value):
            return dict(zip(value, summarize_items(value.values(), True), strict=True))
        case partial():
            return summarize_items((value.func, value.args, value.keywords), True)
        case attrgetter() | itemgetter() | methodcaller():
            return summarize_items(value.__reduce__(), True)
        case slice():
            return summarize_items((value.start, value.stop, value.step))
        case CodeType():
            return value.co_code, value.co_names, summarize_items(value.co_consts)
        case FunctionType():
            cells = map(_read_cell, value.__closure__ or ())
            defaults = value.__defaults__, tuple((value.__kwdefaults__ or {}).items())
            held = summarize_items((value.__code__, *defaults, *cells))
            return value.__module__, value.__qualname__, held
        case MethodType():
            return summarize_items((value.__func__, value.__self__))
        case BuiltinMethodType():
            return value.__qualname__, summarize_items([value.__self__], True)
        case ModuleType():
            return value.__name__
    if isinstance(name := getattr(value, "__qualname__", None), str):
        return type_name, name, summarize_items([getattr(value, "__wrapped__", None)])
    if _is_estimator(value):
        # At depth 0, `make_fingerprint` gives each of its parameters a fingerprint.
        if not depth:
            return type_name, ()
        rules = tuple(_read_word_rules(value) or ())
        return type_name, summarize_items([_read_parameters(value)], True), rules
    attributes = getattr(value, "__dict__", {})
    if hasattr(value, "__slots__") and isinstance(state := object.__getstate__(value), tuple):
        attributes = {**attributes, **state[1]}
    contents = summarize_items(value, True) if depth == 0 and hasattr(value, "__array__") else ()
    return (
        type_name,
        dict(zip(attributes, summarize_items(attributes.values()), strict=True)),
        contents,
    )
