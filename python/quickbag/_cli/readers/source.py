"""One input, and its decompressed bytes."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tempfile
from collections.abc import Buffer, Callable, Iterator, Mapping
from compression import zstd
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, cast

from quickbag._cli.messages import print_message

BLOCK_BYTES = 4 << 20
MAX_MAGIC_BYTES = 10
STANDARD_INPUT = "-"


def _open_zstd(file: BinaryIO) -> io.BufferedIOBase:
    # The default limit rejects the output of `zstd --long=31`.
    parameter = zstd.DecompressionParameter.window_log_max
    return zstd.ZstdFile(file, options={parameter: parameter.bounds()[1]})


# Keyed by magic number: a pipe has no name, and `x.parquet.gzip` is not a gzip file.
DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], io.BufferedIOBase]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": _open_zstd,
}


@dataclass
class Source:
    """A file, a pipe, or a directory in which each file is a document."""

    name: str
    """The name in messages."""
    path: Path | None
    """None for standard input."""
    partition: Mapping[str, str] = field(default_factory=dict)
    """The values of the Hive partition keys in the path."""
    documents: list[Path] | None = None
    """The files of a directory of documents."""
    _reported_messages: set[str] = field(default_factory=set)

    @property
    def is_pipe(self) -> bool:
        """Whether the input can be read only once."""
        return self.path is None or not (self.path.is_file() or self.path.is_dir())

    def report(self, message: str) -> None:
        """Print `message`, unless an earlier pass over this input printed it."""
        if message not in self._reported_messages:
            self._reported_messages.add(message)
            print_message(f"{self.name}: {message}")


class _InterruptibleFile(io.FileIO):
    """Runs signal handlers between reads, which a buffered reader's loop in C does not.

    Otherwise a signal that arrives while a pipe has data is held until the pipe fills a block.
    """

    def readinto(self, buffer: Buffer, /) -> int | None:
        size = super().readinto(buffer)
        # `peek` reads once, and a pipe may deliver a magic number in parts.
        while size and size < MAX_MAGIC_BYTES and not self.isatty():
            if not (count := super().readinto(memoryview(buffer)[size:])):
                break
            size += count
        return size


@contextmanager
def open_bytes(path: Path | None) -> Iterator[io.BufferedReader]:
    """Open the file at `path`, or standard input for None, and decompress it if necessary."""
    raw = _InterruptibleFile(path or 0, closefd=path is not None)
    with cast("io.BufferedReader", io.BufferedReader(raw)) as file:
        head = file.peek()
        for magic, decompress in DECOMPRESSORS.items():
            if re.match(magic, head):
                # The decompressors have the `peek` and `read` of a buffered reader.
                with decompress(file) as decompressed:
                    yield cast("io.BufferedReader", decompressed)
                return
        yield file


@contextmanager
def make_seekable(file: io.BufferedReader) -> Iterator[BinaryIO]:
    """Return `file`, or a temporary copy if it is a pipe or a decompressor."""
    if isinstance(file, io.BufferedReader) and file.seekable():
        yield file
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        yield copy
