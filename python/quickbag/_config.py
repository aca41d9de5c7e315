"""Settings that never change a result."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from numbers import Integral
from typing import TypedDict, Unpack

from quickbag._native import get_environment_variable

MAX_THREADS = 1024


class Config(TypedDict, total=False):
    """The settings of `set_config`."""

    n_threads: int | None
    n_processes: int
    progress: bool


_process_config = Config(n_threads=None, n_processes=1, progress=False)
_context_config: ContextVar[Config | None] = ContextVar("quickbag_config", default=None)


def get_config() -> Config:
    """Return the current settings. See `set_config` for their meaning.

    Examples
    --------
    >>> import quickbag
    >>> quickbag.get_config()["n_threads"] is None
    True
    """
    return _process_config | (_context_config.get() or {})


def set_config(**settings: Unpack[Config]) -> None:
    """Change settings for the whole process.

    Parameters
    ----------
    n_threads : int or None
        The maximum number of threads of one call. None, the default, takes the number from
        ``QUICKBAG_NUM_THREADS``, or else from ``OMP_NUM_THREADS``, which joblib sets in its
        workers, or else uses every core.
    n_processes : int
        The number of joblib worker processes that run a Python preprocessor, tokenizer or
        analyzer. Each gets a copy of the callable, so its result must depend on the document
        alone. With 1, the default, it runs in the calling thread.
    progress : bool
        Show a progress bar with documents and MB/s while text is read. It needs tqdm. Off by
        default.
    """
    _validate_settings(settings)
    _process_config.update(settings)


@contextmanager
def config_context(**settings: Unpack[Config]) -> Iterator[None]:
    """Change the settings of `set_config` in a ``with`` block, for the current thread only.

    Examples
    --------
    >>> import quickbag
    >>> with quickbag.config_context(n_threads=1):
    ...     quickbag.get_config()["n_threads"]
    1
    """
    _validate_settings(settings)
    with _context_config.set((_context_config.get() or Config()) | settings):
        yield


def _validate_settings(settings: Config) -> None:
    if unknown := sorted(settings.keys() - _process_config.keys()):
        raise TypeError(
            f"Unknown setting {unknown[0]!r}. The settings are {sorted(_process_config)}."
        )
    if (thread_count := settings.get("n_threads")) is not None:
        _validate_thread_count("n_threads", thread_count)
    _validate_thread_count("n_processes", settings.get("n_processes", 1))
    if settings.get("progress") and find_spec("tqdm") is None:
        raise ImportError("progress=True needs tqdm, which quickbag's 'progress' extra installs.")


def _validate_thread_count(name: str, value: object) -> int:
    if not isinstance(value, Integral) or not 1 <= int(value) <= MAX_THREADS:
        raise ValueError(f"{name} must be an integer from 1 to {MAX_THREADS}; got {value!r}.")
    return int(value)


def _read_config() -> Config:
    """`get_config` without its copy, unless a context overrides a setting."""
    return _process_config if _context_config.get() is None else get_config()


def is_progress_enabled() -> bool:
    return _read_config()["progress"]


def get_process_count() -> int:
    return int(_read_config()["n_processes"])


def get_thread_limit() -> int | None:
    """Return the maximum number of threads, or None for one per core."""
    if (configured := _read_config()["n_threads"]) is not None:
        return configured
    if (value := get_environment_variable("QUICKBAG_NUM_THREADS")) and (value := value.strip()):
        parsed = int(value) if value.isdecimal() else value
        return _validate_thread_count("QUICKBAG_NUM_THREADS", parsed)
    if not (value := get_environment_variable("OMP_NUM_THREADS")):
        return None
    # OpenMP's variable is a list by nesting level. Other libraries own it, so it is not rejected.
    value = value.partition(",")[0].strip()
    return min(int(value), MAX_THREADS) or None if value.isdecimal() else None
