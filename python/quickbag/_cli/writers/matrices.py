"""Writes a matrix that arrives in blocks of rows. Each output format is a `MatrixWriter`."""

import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from quickbag._cli.writers.options import MatrixFormat
from quickbag._native import CsrArrays

SHARD_BYTES = 24 << 20


class MatrixWriter(Protocol):
    def write(self, block: CsrArrays, labels: pa.Array | None) -> None:
        """Append the rows of `block`."""

    def finish(self) -> None:
        """Write whatever is still in memory."""


class NpzWriter:
    """Writes the uncompressed format of `scipy.sparse.save_npz`, without importing SciPy."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._blocks: list[CsrArrays] = []

    def write(self, block: CsrArrays, labels: pa.Array | None) -> None:
        self._blocks.append(block)

    def finish(self) -> None:
        _save_npz(self._path, self._blocks)


class MatrixMarketWriter(NpzWriter):
    def finish(self) -> None:
        import scipy.io
        import scipy.sparse

        matrix = scipy.sparse.vstack(
            [
                scipy.sparse.csr_array(
                    (block.data, block.indices, block.indptr),
                    shape=(len(block.indptr) - 1, block.column_count),
                )
                for block in self._blocks
            ]
        )
        self._blocks.clear()
        with self._path.open("wb") as file:
            scipy.io.mmwrite(file, matrix, symmetry="general")


class ShardWriter:
    """Writes a directory of npz files of about SHARD_BYTES each."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._blocks: list[CsrArrays] = []
        self._size = self._shard_count = 0

    def write(self, block: CsrArrays, labels: pa.Array | None) -> None:
        self._blocks.append(block)
        self._size += block.data.nbytes + block.indices.nbytes + block.indptr.nbytes
        if self._size >= SHARD_BYTES:
            self.finish()

    def finish(self) -> None:
        if self._blocks:
            _save_npz(self._directory / f"part-{self._shard_count:06}.npz", self._blocks)
            self._blocks, self._size = [], 0
            self._shard_count += 1


# The formats without labels.
WRITERS: dict[MatrixFormat, Callable[[Path], MatrixWriter]] = {
    "npz": NpzWriter,
    "mtx": MatrixMarketWriter,
    "shards": ShardWriter,
}


def _save_npz(path: Path, blocks: list[CsrArrays]) -> None:
    """Write the vertical stack of `blocks` without building it in memory."""
    offsets = np.cumsum([0, *(len(block.data) for block in blocks)])
    shape = (sum(len(block.indptr) - 1 for block in blocks), blocks[0].column_count)
    is_large = max(offsets[-1], *shape) > np.iinfo(np.int32).max
    index_type = np.dtype(np.int64 if is_large else np.int32)
    row_ends = [block.indptr[1:] + offset for block, offset in zip(blocks, offsets, strict=False)]
    with zipfile.ZipFile(path, "w") as archive:
        _add_array(archive, "indices", [block.indices for block in blocks], index_type)
        _add_array(archive, "indptr", [offsets[:1], *row_ends], index_type)
        _add_array(archive, "data", [block.data for block in blocks], blocks[0].data.dtype)
        for name, value in (("format", b"csr"), ("shape", shape)):
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, value)


def _add_array(
    archive: zipfile.ZipFile, name: str, parts: Sequence[NDArray[np.number]], dtype: np.dtype
) -> None:
    header = {"descr": dtype.str, "fortran_order": False, "shape": (sum(map(len, parts)),)}
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        np.lib.format.write_array_header_1_0(member, header)
        for part in parts:
            member.write(np.ascontiguousarray(part, dtype).data)
