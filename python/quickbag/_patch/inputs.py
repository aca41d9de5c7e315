"""Reads input as scikit-learn does, without the conveniences of quickbag's own classes."""

from typing import Any

import numpy as np

from quickbag._io.containers import is_in_memory
from quickbag._io.documents import DocumentSource, open_rows
from quickbag._sklearn.private_api import SklearnEstimator


def open_plain_documents(estimator: SklearnEstimator, documents: Any) -> DocumentSource | None:
    """Return what iterating over `documents` yields, or None if the original method must run."""
    if type(documents) is list:
        return open_rows(documents)
    if isinstance(documents, str) or needs_original(estimator, documents):
        return None
    # A data frame yields its column names, and a pyarrow array its scalars.
    is_column = type(documents) is tuple or (
        is_in_memory(documents) and len(getattr(documents, "shape", ())) == 1
    )
    return open_rows(documents if is_column else iter(documents))


def needs_original(estimator: SklearnEstimator, rows: object) -> bool:
    """Return whether an overflow is likely, and would be detected too late to read `rows` again."""
    return not is_in_memory(rows) and may_wrap_around(estimator)


def may_wrap_around(estimator: SklearnEstimator) -> bool:
    dtype = np.dtype(estimator.dtype)
    return dtype.kind in "iu" and dtype.itemsize < 4 and not getattr(estimator, "binary", False)
