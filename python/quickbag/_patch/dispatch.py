"""Chooses, in each call of a patched method, between its implementation and the original."""

import traceback
from collections.abc import Callable, Iterator, Mapping, MappingView, Set
from contextvars import ContextVar
from functools import wraps
from typing import Any

import scipy.sparse as sp

from quickbag._io.containers import is_in_memory
from quickbag._patch.installation import is_installed
from quickbag._sklearn.conversion import SklearnCompatMixin
from quickbag._sklearn.private_api import SklearnEstimator

type Method = Callable[..., Any]

_is_retrying = ContextVar("quickbag_patch_retry", default=False)


def make_dispatcher(owner: type, name: str, implementation: Method) -> Method:
    """Return the replacement for a method. `implementation` may return ``NotImplemented``.

    The original runs in that case, and for quickbag's own classes, which call it on purpose. It
    also runs if quickbag rejects input that can be read again, so that the caller gets
    scikit-learn's result or error.
    """

    def call_inherited(estimator: SklearnEstimator, *args: Any, **kwargs: Any) -> Any:
        return getattr(super(owner, estimator), name)(*args, **kwargs)

    original = vars(owner).get(name, call_inherited)

    @wraps(getattr(owner, name))
    def dispatch(self: SklearnEstimator, *args: Any, **kwargs: Any) -> Any:
        if isinstance(self, SklearnCompatMixin) or _is_retrying.get() or not is_installed():
            return original(self, *args, **kwargs)
        try:
            result = implementation(self, *args, **kwargs)
        except (ValueError, TypeError, OverflowError) as error:
            inputs = args[:1] or [value for key, value in kwargs.items() if key != "y"][:1]
            if not (_is_raised_by_quickbag(error) and all(map(_can_read_again, inputs))):
                raise
        else:
            return original(self, *args, **kwargs) if result is NotImplemented else result
        with _is_retrying.set(True):
            return original(self, *args, **kwargs)

    # pickle finds a function by this name.
    dispatch.__module__, dispatch.__qualname__ = owner.__module__, f"{owner.__qualname__}.{name}"
    return dispatch


def _is_raised_by_quickbag(error: Exception) -> bool:
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    module_name: str = frame.f_globals.get("__name__", "")
    return module_name.startswith("quickbag.")


def _can_read_again(rows: Any) -> bool:
    if sp.issparse(rows):
        return True
    is_container = isinstance(rows, list | tuple | Set | Mapping | MappingView)
    if not (is_container or is_in_memory(rows) or getattr(rows, "shape", None)):
        return False
    return not any(isinstance(row, Iterator) or hasattr(row, "read") for row in rows)
