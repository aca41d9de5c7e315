"""Expands the command's arguments, which may be globs, directories and archives, into sources."""

import glob
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import unquote

from quickbag._cli.messages import print_message
from quickbag._cli.readers import file_names as names
from quickbag._cli.readers.options import ReadOptions
from quickbag._cli.readers.source import STANDARD_INPUT, Source

PARTITION_DIRECTORY = re.compile(r"(\w+)=(.*)")
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def find_sources(options: ReadOptions, needs_labels: bool, stack: ExitStack) -> list[Source]:
    """Return the sources of ``options.inputs`` in order. `stack` owns any extracted archives."""
    paths = [path for argument in options.inputs for path in expand_glob(argument)]
    if len(paths) > 1:
        paths = _drop_side_arguments(paths, options)
        _check_table_formats([path for path in paths if path])
    sources: list[Source] = []
    for path in paths:
        if path is None:
            sources.append(Source("standard input", None))
        elif path.is_dir():
            sources += _expand_directory(path, str(path), options, needs_labels)
        elif names.get_suffix(path) in (".zip", *names.TAR_SUFFIXES):
            sources += _expand_archive(path, options, needs_labels, stack)
        else:
            sources.append(_make_file_source(path, str(path), options))
    return sources


def expand_glob(argument: str) -> list[Path | None]:
    """Return the paths that `argument` names. None stands for standard input."""
    if argument == STANDARD_INPUT:
        return [None]
    if os.path.exists(argument):
        return [Path(argument)]
    matches = [Path(match) for match in glob.glob(argument, recursive=True)]
    if not matches:
        raise FileNotFoundError(f"There is no file or directory {argument}.")
    # A directory that contains other matches would be read twice.
    parents = {parent for match in matches for parent in match.parents}
    literal_count = next(
        (index for index, part in enumerate(Path(argument).parts) if glob.escape(part) != part), 0
    )
    matches = [
        match
        for match in matches
        if match not in parents
        and not any(map(names.SYSTEM_FILE.fullmatch, match.parts[literal_count:-1]))
    ]
    return [*sorted(matches, key=names.make_natural_key)]


def parse_partition(directory_names: Iterable[str]) -> dict[str, str]:
    """Return the keys and values of those `directory_names` that have Hive's form key=value."""
    matches = filter(None, map(PARTITION_DIRECTORY.fullmatch, directory_names))
    return {match[1]: unquote(match[2]).replace(NULL_PARTITION, "") for match in matches}


def _drop_side_arguments(paths: list[Path | None], options: ReadOptions) -> list[Path | None]:
    """Remove the files that a glob such as ``data/*`` matches beside the data."""
    paths = [
        path
        for path in paths
        if not (path and path.name[:1] != "." and names.SYSTEM_FILE.fullmatch(path.name))
    ]
    files = [path for path in paths if path and not path.is_dir()]
    has_directories = len(files) < sum(path is not None for path in paths)
    if not has_directories and not any(map(names.get_format, files)):
        return paths
    side_files = {path for path in files if _is_side_file(path, files)}
    if has_directories and not options.columns:
        side_files |= {path for path in files if names.INDEX_FILE.fullmatch(path.name)}
    _report_skipped(sorted(side_files))
    return [path for path in paths if path not in side_files]


def _is_side_file(path: Path, files: list[Path]) -> bool:
    if names.DATASET_METADATA_FILE.fullmatch(path.name):
        return any(other.suffix == ".arrow" for other in files)
    return bool(names.DOCUMENTATION_FILE.fullmatch(path.name))


def _report_skipped(paths: list[Path]) -> None:
    if paths:
        listed = ", ".join(map(str, paths[:3])) + (", ..." if len(paths) > 3 else "")
        print_message(f"skipped as a description of the data, not a part of it: {listed}")


def _make_file_source(path: Path, name: str, options: ReadOptions) -> Source:
    suffix = names.get_suffix(path)
    if suffix in names.UNSUPPORTED_SUFFIXES and not options.format:
        raise ValueError(
            f"{name}: {suffix} files are not supported. Convert it to text, CSV, JSON or Parquet."
        )
    return Source(name, path, parse_partition(path.parent.parts))


def _expand_archive(
    path: Path, options: ReadOptions, needs_labels: bool, stack: ExitStack
) -> list[Source]:
    """Extract the archive, and return the sources of its only file or of its directory."""
    root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="quickbag-")), path.stem)
    root.mkdir()
    try:
        shutil.unpack_archive(path, root, "zip" if names.get_suffix(path) == ".zip" else "tar")
    except Exception as error:
        raise ValueError(f"{path}: the archive cannot be extracted: {error}") from error
    files = list(_walk_directory(root))
    files = [file for file in files if not _is_side_file(file, files)] or files
    if len(files) == 1:
        return [_make_file_source(files[0], str(path / files[0].relative_to(root)), options)]
    directory = Path(os.path.commonpath(files)) if files else root
    name = str(path / directory.relative_to(root))
    return _expand_directory(directory, name, options, needs_labels)


def _walk_directory(directory: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yield the files below `directory` in name order, without hidden and system files."""
    target = directory.resolve()
    if target in ancestors:
        raise ValueError(f"{directory} is a link to {target}, which contains it.")
    with os.scandir(directory) as scan:
        entries = sorted(scan, key=lambda entry: entry.name)
    for entry in entries:
        if names.SYSTEM_FILE.fullmatch(entry.name):
            continue
        if entry.is_dir():
            yield from _walk_directory(Path(entry), ancestors | {target})
        elif entry.is_file():
            yield Path(entry)
        else:
            raise ValueError(f"{entry.path} is a broken link, or is not a regular file.")


def _expand_directory(
    directory: Path, name: str, options: ReadOptions, needs_labels: bool
) -> list[Source]:
    """Return a source for each table or part in `directory`, or one for all its documents."""
    files = list(_walk_directory(directory))
    skipped = {path for path in files if _is_side_file(path, files)}
    if all(map(names.DOCUMENTATION_FILE.fullmatch, (path.name for path in files[:100]))):
        # This is a corpus of such files.
        skipped = set()
    files = [path for path in files if path not in skipped]
    are_tables = all(names.get_format(path) or names.PART_FILE.match(path.name) for path in files)
    if options.columns or options.format or options.delimiter or are_tables:
        _report_skipped(sorted(skipped))
        files = [path for path in files if not _is_hadoop_hidden(path.relative_to(directory))]
        _check_table_formats(files)
        return [
            _make_file_source(path, str(name / path.relative_to(directory)), options)
            for path in sorted(files, key=names.make_natural_key)
        ]
    top_files = [path for path in files if path.parent == directory]
    if len(top_files) < len(files):
        skipped |= {
            path
            for path in top_files
            if names.INDEX_FILE.fullmatch(path.name) or names.get_format(path)
        }
        unlabelled = [path for path in top_files if path not in skipped]
        if needs_labels and unlabelled:
            raise ValueError(
                f"{name}: {unlabelled[0].name} has no label, because it is beside the class "
                f"directories. Move it, or give only the directories, as in '{name}/*/'."
            )
    _report_skipped(sorted(skipped))
    return [Source(name, directory, documents=[path for path in files if path not in skipped])]


def _is_hadoop_hidden(relative_path: Path) -> bool:
    return any(part.startswith("_") and "=" not in part for part in relative_path.parts)


def _check_table_formats(files: list[Path]) -> None:
    """Reject a table in which only a transaction log says which of `files` are current."""
    parquet_files = [path.absolute() for path in files if names.get_format(path) == "parquet"]
    for directory in {parent for path in parquet_files for parent in path.parents}:
        log_directory = directory / "_delta_log"
        if log_directory.is_dir():
            log = unquote("".join(path.read_text("utf-8") for path in log_directory.glob("*.json")))
            added = set(re.findall(r'"path"\s*:\s*"(?:[^"]*/)?([^"/]*)"', log))
            is_append_only = (
                (log_directory / f"{0:020}.json").exists()
                and not re.search(r'"remove"\s*:\s*\{|"deletionVector"\s*:\s*\{', log)
                and all(path.name in added for path in parquet_files if directory in path.parents)
            )
            kind = None if is_append_only else "a Delta Lake"
        elif (directory / ".hoodie").is_dir():
            kind = "a Hudi"
        else:
            kind = "an Iceberg" if any(directory.glob("metadata/*.metadata.json")) else None
        if kind:
            raise ValueError(
                f"{directory} is {kind} table, in which only the transaction log says which files "
                "are current. Export it to plain Parquet files."
            )
