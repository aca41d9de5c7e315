"""An estimator's attributes: atomic updates, and the versioned pickle state."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from quickbag._model.vocabulary import EditableVocabulary

type State = dict[str, Any]
"""An estimator's ``__dict__``, or a copy of it."""

STATE_VERSION = 2
VERSION_KEY = "_quickbag_state"

# A subclass's __setattr__ may not expect "__dict__".
_set_attribute = object.__setattr__

# It is held only to compare and assign attributes. Readers copy `__dict__`, which is atomic.
_commit_lock = threading.RLock()


def _replace_commit_lock() -> None:
    global _commit_lock
    _commit_lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_replace_commit_lock)


def take_snapshot[E](estimator: E) -> E:
    """Return a shallow copy, whose attributes all belong to one fit."""
    kind: type = type(estimator)
    snapshot: E = object.__new__(_disable_finalizer(kind) if hasattr(kind, "__del__") else kind)
    _set_attribute(snapshot, "__dict__", estimator.__dict__.copy())
    return snapshot


def _skip_finalizer(snapshot: object) -> None:
    """A snapshot must not close the resources that it shares with its estimator."""


@lru_cache(maxsize=32)
def _disable_finalizer(kind: type) -> type:
    """Return `kind`, or a subclass of the same name, with a ``__del__`` that does nothing."""
    if vars(kind).get("__del__") is _skip_finalizer:
        return kind
    return type(kind.__name__, (kind,), {"__del__": _skip_finalizer, "__module__": kind.__module__})


class Transaction[E]:
    """Changes to an estimator that other threads see all at once, or not at all.

    They are made on `staged`, a snapshot, so a failure needs no rollback.
    """

    def __init__(self, estimator: E) -> None:
        self._target, self.staged = estimator, take_snapshot(estimator)
        self._original = vars(self.staged).copy()

    def commit(
        self, *, requires_unchanged: Iterable[str] = (), always_writes: Iterable[str] = ()
    ) -> bool:
        """Apply the changes, unless another thread replaced an attribute in `requires_unchanged`.

        The attributes in `always_writes` are applied even if they are as in the snapshot.
        """
        original, staged, target = self._original, vars(self.staged), vars(self._target)
        changes = {k: v for k, v in staged.items() if k not in original or original[k] is not v}
        changes.update({name: staged[name] for name in always_writes if name in staged})
        with _commit_lock:
            # While this copy lives, no destructor can run and switch threads within `update`.
            replaced = target.copy()
            if any(replaced.get(name) is not original.get(name) for name in requires_unchanged):
                return False
            for name in original.keys() - staged.keys():
                target.pop(name, None)
            target.update(changes)
        return True


def update_atomically[E](estimator: E, update: Callable[[E], None], guard: str) -> None:
    """Call `update` on a snapshot and commit it. Retry if another thread has replaced `guard`."""
    while True:
        transaction = Transaction(estimator)
        update(transaction.staged)
        if transaction.commit(requires_unchanged=[guard]):
            return


@dataclass(frozen=True)
class _SortedSet:
    """It is pickled as a set whose bytes do not depend on ``PYTHONHASHSEED``."""

    value: set[object] | frozenset[object]

    def __reduce__(self) -> tuple[type, tuple[list[object]]]:
        return type(self.value), (sorted(self.value, key=repr),)


def _wrap_sets(value: object) -> object:
    if isinstance(value, set | frozenset) and type(value) in (set, frozenset):
        return _SortedSet(value)
    if type(value) is dict and {set, frozenset} & set(map(type, value.values())):
        return {key: _wrap_sets(item) for key, item in value.items()}
    return value


def _unwrap_sets(value: object) -> object:
    """``copy.copy`` passes the state to ``__setstate__`` without pickling it."""
    if type(value) is dict and _SortedSet in map(type, value.values()):
        return {key: _unwrap_sets(item) for key, item in value.items()}
    return value.value if isinstance(value, _SortedSet) else value


def pack_state(attributes: Mapping[str, object]) -> State:
    state = {name: _wrap_sets(value) for name, value in attributes.items()}
    if isinstance(vocabulary := state.get("vocabulary_"), EditableVocabulary):
        state["vocabulary_"] = vocabulary.pack()
    return state | {VERSION_KEY: STATE_VERSION}


def unpack_state(state: State) -> State:
    """Return the attributes. Versions 1 and 2 differ only as ``_sklearn.checkpoint`` describes."""
    if (version := state.get(VERSION_KEY, STATE_VERSION)) > STATE_VERSION:
        raise ValueError(
            f"This pickle has state version {version}, and this quickbag reads up to "
            f"{STATE_VERSION}. Upgrade quickbag to open it."
        )
    attributes = {name: _unwrap_sets(value) for name, value in state.items() if name != VERSION_KEY}
    # A subclass's __getstate__ may return the attributes without packing them.
    if "vocabulary_" in state and not isinstance(state["vocabulary_"], EditableVocabulary):
        attributes["vocabulary_"] = EditableVocabulary.unpack(state["vocabulary_"])
    return attributes
