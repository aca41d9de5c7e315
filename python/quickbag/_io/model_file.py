"""The bytes of a model file: a prefix, a JSON header, and arrays. See docs/model-files.md."""

import json
import math
import os
import struct
import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._errors import ModelFileError
from quickbag._io.atomic import FilePath, atomic_write

MAGIC = b"QUICKBAG"
FORMAT_VERSION = 2
PREFIX = struct.Struct("<8sIIQQ")
ALIGNMENT = 8
MAX_HEADER_BYTES = 1 << 30
ARRAY_DTYPES = ("|b1", "|u1", "<u2", "<u4", "<u8", "|i1", "<i2", "<i4", "<i8", "<f4", "<f8")


class ArrayDescriptor(NamedTuple):
    """What represents an array in the header."""

    dtype: str
    shape: int | tuple[int, ...]
    """Only the length, if the array has one dimension."""


def _start_checksum(version: int) -> int:
    """From version 2, the checksum covers the version, which decides how the header is read."""
    return 0 if version == 1 else zlib.crc32(struct.pack("<I", version))


class ModelFileWriter:
    def __init__(self) -> None:
        self._blocks: list[NDArray[np.uint8]] = []

    def add_array(self, array: NDArray[np.generic]) -> ArrayDescriptor:
        items = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel()
        if items.dtype.str not in ARRAY_DTYPES:
            raise ValueError(f"A model file cannot hold an array of dtype {array.dtype}.")
        self._blocks += [items.view(np.uint8), np.zeros(-items.nbytes % ALIGNMENT, np.uint8)]
        return ArrayDescriptor(items.dtype.str, len(array) if array.ndim == 1 else array.shape)

    def write_file(self, header: object, path: FilePath) -> None:
        text = json.dumps(header, separators=(",", ":")).encode()
        text += b" " * (-len(text) % ALIGNMENT)
        if len(text) > MAX_HEADER_BYTES:
            raise ValueError(
                f"The model's parameters take {len(text):,} bytes; "
                f"the limit is {MAX_HEADER_BYTES:,}."
            )
        blocks = [np.frombuffer(text, np.uint8), *self._blocks]
        checksum = _start_checksum(FORMAT_VERSION)
        for block in blocks:
            checksum = _native.update_crc32(checksum, block)
        sizes = len(text), sum(map(len, self._blocks))
        with atomic_write(path) as temporary_path, temporary_path.open("wb") as file:
            file.write(PREFIX.pack(MAGIC, FORMAT_VERSION, checksum, *sizes))
            file.writelines(block.data for block in blocks)


class ModelFileReader:
    def __init__(self, path: FilePath) -> None:
        with open(path, "rb") as file:
            prefix = file.read(PREFIX.size)
            if not prefix or not MAGIC.startswith(prefix[: len(MAGIC)]):
                raise ModelFileError(f"{path} is not a quickbag model file.")
            if len(prefix) < PREFIX.size:
                raise ModelFileError(f"{path} is truncated: found only {len(prefix)} bytes.")
            _, version, checksum, header_size, data_size = PREFIX.unpack(prefix)
            if not 1 <= version <= FORMAT_VERSION:
                raise ModelFileError(
                    f"{path} has format version {version}, and this quickbag reads versions "
                    f"1 to {FORMAT_VERSION}. A newer quickbag may open it."
                )
            size, expected = os.fstat(file.fileno()).st_size, PREFIX.size + header_size + data_size
            if size != expected:
                reason = "truncated" if size < expected else "too long"
                raise ModelFileError(
                    f"{path} is {reason}: expected {expected:,} bytes, found {size:,}."
                )
            if header_size > MAX_HEADER_BYTES or header_size % ALIGNMENT:
                raise ModelFileError(f"{path} is corrupt: its header has {header_size:,} bytes.")
            body = np.fromfile(file, np.uint8, header_size + data_size)
        if _native.update_crc32(_start_checksum(version), body) != checksum:
            raise ModelFileError(f"{path} is corrupt: its checksum does not match.")
        self.version: int = version
        self._header, self._unread = body[:header_size], body[header_size:]

    def parse_header(self) -> Any:
        return json.loads(self._header.tobytes())

    def read_array(self, dtype: str, shape: int | list[int]) -> NDArray[Any]:
        """Return a view of the next array."""
        if dtype not in ARRAY_DTYPES:
            raise ValueError(f"an array has the unsupported dtype {dtype!r}")
        shape = shape if isinstance(shape, list) else [shape]
        is_valid = all(type(length) is int and length >= 0 for length in shape)
        size = math.prod(shape) * np.dtype(dtype).itemsize if is_valid else -1
        if not 0 <= size <= len(self._unread):
            raise ValueError(f"an array of shape {shape!r} does not fit in the file")
        array, self._unread = self._unread[:size], self._unread[size + -size % ALIGNMENT :]
        return array.view(dtype).reshape(shape)
