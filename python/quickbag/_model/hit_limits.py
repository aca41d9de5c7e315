"""The parameters ``k`` and ``threshold`` of ``top_k`` and ``SearchIndex.search``."""

import math
import sys
from numbers import Integral, Real


def validate_limits(k: int | None, threshold: float | None) -> tuple[int, float]:
    """Return the maximum number of hits and the minimum score, as the core takes them."""
    if k is None:
        if threshold is None:
            raise ValueError("k=None needs a threshold; otherwise every nonzero score is returned.")
        k = sys.maxsize
    elif (type(k) is not int and (isinstance(k, bool) or not isinstance(k, Integral))) or k < 0:
        raise ValueError(f"k must be a non-negative integer or None; got {k!r}.")
    if threshold is None:
        threshold = -math.inf
    elif not isinstance(threshold, float | Real) or math.isnan(threshold):
        raise ValueError(f"threshold must be a number or None; got {threshold!r}.")
    return min(k, sys.maxsize), threshold
