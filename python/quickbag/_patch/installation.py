"""Installs and removes the replacements, here and for each batch of tasks in a joblib worker."""

import copy
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from joblib.parallel import BatchedCalls

from quickbag._patch.internals import check_internals

_lock = threading.RLock()
_holders: set[object] = set()
"""Who needs the patch: ``patch_sklearn``, and each `PatchedBatch` that is running."""


class Replacement(NamedTuple):
    owner: type
    name: str
    value: object
    original: object
    """None if `owner` inherits or lacks the attribute."""


def is_installed() -> bool:
    return bool(_holders)


def acquire_patch(holder: object, checks_internals: bool) -> None:
    """Install the replacements for `holder`. The internals are always checked the first time."""
    with _lock:
        if not _holders:
            if checks_internals or not _build_replacements.cache_info().currsize:
                check_internals()
            for owner, name, value, original in _build_replacements():
                if vars(owner).get(name) is original:
                    setattr(owner, name, value)
        _holders.add(holder)


def release_patch(holder: object | None) -> None:
    """Remove `holder`, or all if it is None. The originals return when no holder remains."""
    with _lock:
        if not _holders:
            return
        _holders.difference_update(list(_holders) if holder is None else [holder])
        if _holders:
            return
        for owner, name, value, original in _build_replacements():
            # If another library has wrapped a replacement, that stays and calls the original.
            if vars(owner).get(name) is not value:
                continue
            if original is None:
                delattr(owner, name)
            else:
                setattr(owner, name, original)
        from quickbag._sklearn.plain_vocabulary import release_vocabularies

        release_vocabularies()


@cache
def _build_replacements() -> list[Replacement]:
    # These modules use scikit-learn's private names, so they are imported after the check.
    from quickbag._patch.methods import ATTRIBUTES

    reduce_batch = BatchedCalls.__reduce__

    def reduce_patched_batch(batch: BatchedCalls) -> tuple[type, tuple[Any, ...]]:
        make_batch, (tasks, *arguments) = reduce_batch(batch)
        tasks = [_omit_previous_model(*task) for task in tasks]
        return PatchedBatch, (make_batch, (tasks, *arguments))

    attributes = {**ATTRIBUTES, (BatchedCalls, "__reduce__"): reduce_patched_batch}
    return [
        Replacement(owner, name, value, vars(owner).get(name))
        for (owner, name), value in attributes.items()
    ]


def _omit_previous_model(
    function: object, args: object, kwargs: dict[str, Any]
) -> tuple[object, object, dict[str, Any]]:
    """A search sends itself with each task. On a refit, that would include its old vocabulary."""
    is_search_task = getattr(function, "__name__", None) == "_fit_and_score"
    if is_search_task and hasattr(kwargs.get("caller"), "best_estimator_"):
        kwargs = kwargs | {"caller": copy.copy(kwargs["caller"])}
        vars(kwargs["caller"]).pop("best_estimator_", None)
    return function, args, kwargs


class PatchedBatch:
    """What a joblib worker receives for a batch of tasks that was pickled under the patch.

    The patch lasts for the batch. So a worker needs no initializer, and keeps no state to undo.
    """

    def __init__(self, make_batch: Callable[..., Any], arguments: tuple[object, ...]) -> None:
        self._batch = make_batch(*arguments)

    def __call__(self) -> object:
        acquire_patch(self, checks_internals=False)
        try:
            return self._batch()
        finally:
            # A search fits the estimators in the arguments. If they live, their dicts get built.
            del self._batch
            release_patch(self)
