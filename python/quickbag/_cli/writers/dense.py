"""Writes a dense matrix that arrives in blocks of rows."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from quickbag._cli.readers.columns import LABEL
from quickbag._cli.writers.tables import write_table

type DenseBlock = tuple[NDArray[np.floating], pa.Array | None]
"""Rows of the matrix, with their labels if there are any."""


def write_npy(path: Path, blocks: Iterable[DenseBlock]) -> None:
    """Write the vertical stack of `blocks` in the format of `numpy.save`."""
    row_count = 0
    with path.open("wb") as file:
        for rows, _ in blocks:
            row_count += len(rows)
            shape = row_count, rows.shape[1]
            # NumPy pads the header so that the first dimension can grow in place.
            file.seek(0)
            np.lib.format.write_array_header_1_0(
                file, {"descr": rows.dtype.str, "fortran_order": False, "shape": shape}
            )
            file.seek(0, os.SEEK_END)
            file.write(np.ascontiguousarray(rows).data)


def write_parquet(path: Path, blocks: Iterable[DenseBlock]) -> None:
    """Write the columns ``component_0`` and so on, and then the labels if there are any."""
    write_table(path, "parquet", (_make_batch(*block) for block in blocks))


def _make_batch(rows: NDArray[np.floating], labels: pa.Array | None) -> pa.RecordBatch:
    columns = {f"component_{index}": column for index, column in enumerate(rows.T)}
    return pa.record_batch(columns if labels is None else columns | {LABEL: labels})
