"""The `TruncatedSVD` step of ``fit --components`` and of ``transform``."""

from collections.abc import Iterable, Iterator

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from quickbag._cli.models import make_pipeline_record
from quickbag._cli.session import Block
from quickbag._cli.writers.dense import DenseBlock
from quickbag._io.sparse import build_csr
from quickbag._model.records import EstimatorRecord, ModelRecord, PipelineRecord
from quickbag._model.schemas import list_steps
from quickbag._serialization.estimators import restore_model
from quickbag._sklearn.base import make_record
from quickbag._svd import TruncatedSVD


def fit_components(
    record: ModelRecord, blocks: Iterable[Block], component_count: int, seed: int
) -> tuple[PipelineRecord, NDArray[np.floating]]:
    """Return `record` followed by the SVD of its matrix `blocks`, and the reduced matrix."""
    parts = [build_csr(arrays, sp.csr_array) for arrays, _ in blocks]
    matrix = parts[0] if len(parts) == 1 else sp.vstack(parts, "csr")
    del parts
    if component_count > min(matrix.shape):
        raise ValueError(
            f"--components is {component_count:,}, but must not exceed the {matrix.shape[0]:,} "
            f"documents or the {matrix.shape[1]:,} terms."
        )
    svd = TruncatedSVD(component_count, random_state=seed)
    rows = svd.fit_transform(matrix)
    return make_pipeline_record([*list_steps(record), make_record(svd)]), rows


def project_blocks(record: EstimatorRecord, blocks: Iterable[Block]) -> Iterator[DenseBlock]:
    """Yield each of `blocks` as the SVD of `record` reduces it."""
    svd = restore_model(record)
    for arrays, labels in blocks:
        yield svd.transform(build_csr(arrays, sp.csr_array)), labels
