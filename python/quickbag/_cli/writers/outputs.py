"""The files that a command writes. All of them appear when it succeeds, and none otherwise."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from quickbag._io.atomic import atomic_write, fsync_file, make_temporary_path

WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
STANDARD_OUTPUT_PATH = Path("/dev/stdout")
SHARD_NAME = re.compile(r"part-\d{6}\.npz")


class Outputs:
    """Validates the output paths, and creates a temporary path for each.

    Closing `stack` without an error renames the temporary paths to the outputs.
    """

    def __init__(self, input_paths: Sequence[Path], stack: ExitStack, *, force: bool) -> None:
        self._used_paths = [path.resolve() for path in input_paths]
        self._stack, self._force = stack, force

    def add_file(self, path: Path | None) -> Path | None:
        """Return the empty file that will replace `path`, or None if `path` is None."""
        if path is None:
            return None
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            raise click.UsageError(f"{path}: a workbook cannot be written. Use a .csv name.")
        self._reserve(path)
        return self._stack.enter_context(atomic_write(path))

    def add_shard_directory(self, path: Path) -> Path:
        """Return the empty directory that will replace `path`."""
        self._reserve(path)
        return self._stack.enter_context(_replace_shard_directory(path))

    def check_standard_output(self) -> None:
        """Raise an error if the shell has redirected standard output to an input."""
        if STANDARD_OUTPUT_PATH.is_file() and STANDARD_OUTPUT_PATH.resolve() in self._used_paths:
            raise click.UsageError("Standard output is redirected to an input.")

    def _reserve(self, path: Path) -> None:
        target = path.resolve()
        for other in self._used_paths:
            if target.is_relative_to(other) or other.is_relative_to(target):
                raise click.UsageError(f"{path} is, or overlaps, an input or another output.")
        if path.exists() and not self._force:
            raise FileExistsError(f"{path} exists. Use --force to replace it.")
        self._used_paths.append(target)


@contextmanager
def _replace_shard_directory(path: Path) -> Iterator[Path]:
    target = path.resolve()
    old_shards = sorted(target.iterdir()) if target.is_dir() else []
    if target.is_file() or not all(SHARD_NAME.fullmatch(shard.name) for shard in old_shards):
        raise FileExistsError(f"{path} holds something other than shards, so it is not replaced.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no directory {path.parent}.")
    temporary_path, backup_path = make_temporary_path(target), make_temporary_path(target)
    try:
        # It is private until it has the permissions of the directory that it replaces.
        temporary_path.mkdir(0o700 if target.exists() else 0o777)
        yield temporary_path
        for shard in temporary_path.iterdir():
            fsync_file(shard)
            if old_shards:
                shutil.copymode(old_shards[0], shard)
        if target.exists():
            shutil.copymode(target, temporary_path)
            target.rename(backup_path)
        temporary_path.rename(target)
    finally:
        if backup_path.exists() and not target.exists():
            backup_path.rename(target)
        for leftover in (temporary_path, backup_path):
            shutil.rmtree(leftover, ignore_errors=True)
