"""What the name of a file says about it."""

import re
from pathlib import Path

from quickbag._cli.readers.options import Format

SUFFIXES: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".arrows": "arrow",
    ".feather": "arrow",
    ".ipc": "arrow",
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".xlsb": "workbook",
    ".xls": "workbook",
    ".ods": "workbook",
}
COMPRESSION_SUFFIXES = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
TAR_SUFFIXES = (".tar", ".tgz")
UNSUPPORTED_SUFFIXES = (".doc", ".docx", ".odt", ".pdf", ".rtf", ".7z", ".rar", ".avro", ".orc")

# Written by operating systems, editors, Hadoop and Spark.
SYSTEM_FILE = re.compile(
    r"\..*|~\$.*|.*:Zone\.Identifier|Icon\r|(eh)?thumbs\.db|desktop\.ini|\$RECYCLE\.BIN|lost\+found"
    r"|System Volume Information|__MACOSX|__pycache__|@eaDir|_SUCCESS|_temporary|_delta_log|_logs"
    r"|_(common_|spark_)?metadata|_(committed|started)_.*|.*_\$folder\$",
    re.IGNORECASE,
)
# Describes a dataset, at any depth of its directory.
DOCUMENTATION_FILE = re.compile(
    r"(read_?me|licen[cs]e|copying|citation)([-_][a-z0-9]{1,8})?(\.(txt|md|rst|cff|html|pdf))?",
    re.IGNORECASE,
)
# Hugging Face's `save_to_disk` writes these beside the data.
DATASET_METADATA_FILE = re.compile(
    r"state\.json|dataset_(infos?|dict)\.json|cache-[0-9a-f]+\.arrow"
)
# Lists or describes the documents, when it is beside the class directories.
INDEX_FILE = re.compile(
    r"(labels?|classes|categories|index|manifest|meta(data)?|info|urls|vocab(ulary)?|changelog)"
    r"([-_.].*)?|.*\.(vocab|qb|npz|svm|mtx)",
    re.IGNORECASE,
)
# A part of the output of Hadoop or Spark.
PART_FILE = re.compile(r"part-([mr]-)?\d{5}\b.*")


def get_suffix(path: Path) -> str:
    """Return the lowercase suffix of `path` that precedes any compression suffix."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSION_SUFFIXES else name.suffix


def get_format(path: Path | None) -> Format | None:
    """Return the format that the suffix of `path` names, if any."""
    return None if path is None else SUFFIXES.get(get_suffix(path))


def make_natural_key(path: Path) -> list[list[str | int]]:
    """Return a sort key under which ``part.2`` precedes ``part.10``."""
    return [
        [int(run) if index % 2 else run for index, run in enumerate(re.split(r"(\d+)", part))]
        for part in path.parts
    ]
