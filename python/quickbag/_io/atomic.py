"""Atomic file replacement."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

type FilePath = str | os.PathLike[str]


@contextmanager
def atomic_write(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block ends without an error."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"{path} exists and is not a regular file.")
    temporary_path = make_temporary_path(target)
    try:
        temporary_path.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    try:
        if target.exists():
            shutil.copymode(target, temporary_path)
        yield temporary_path
        fsync_file(temporary_path)
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)


def make_temporary_path(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{secrets.token_hex(6)}.part")


def fsync_file(path: Path) -> None:
    """Flush the file to the disk, so that a crash after a rename cannot leave it partial."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())
