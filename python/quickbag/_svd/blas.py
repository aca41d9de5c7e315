"""The thread limit of the dense steps."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import scipy.linalg  # noqa: F401  It loads SciPy's BLAS, before the controller lists the libraries.
import threadpoolctl

# Listing the libraries takes several times as long as a small fit, so it happens only once.
_controller = threadpoolctl.ThreadpoolController().select(user_api="blas")
# The limit is process-wide. Without the lock, a second thread would save the first thread's limit
# of 1 as the original, and restore it last.
_lock = threading.RLock()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Run BLAS on one thread, in one Python thread at a time.

    Idle BLAS threads would spin on the cores that the sparse products need, and the number of BLAS
    threads would change the rounding.
    """
    with _lock, _controller.limit(limits=1):
        yield
