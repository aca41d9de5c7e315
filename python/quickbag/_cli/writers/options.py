"""The options that say what to write."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import click

type MatrixFormat = Literal["npz", "mtx", "svmlight", "shards", "npy", "parquet"]
type TableFormat = Literal["csv", "tsv", "jsonl", "parquet"]

MATRIX_FORMATS: dict[str, MatrixFormat] = {
    ".npz": "npz",
    ".mtx": "mtx",
    ".svm": "svmlight",
    ".svmlight": "svmlight",
    ".libsvm": "svmlight",
    "": "shards",
    ".npy": "npy",
    ".parquet": "parquet",
    ".pq": "parquet",
}
DENSE_FORMATS = ("npy", "parquet")
TABLE_FORMATS: dict[str, TableFormat] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}


@dataclass(frozen=True, kw_only=True)
class WriteOptions:
    """The values of the writing options. None means that the option was not given."""

    output: str | None = None
    """A string, because a `Path` drops the trailing slash that marks a directory."""
    model: Path | None = None
    terms: Path | None = None
    labels: Path | None = None
    classes: tuple[str, ...] = ()
    components: int | None = None
    """The number of dense columns to reduce the matrix to."""
    seed: int = 0
    force: bool = False

    @property
    def matrix_format(self) -> MatrixFormat | None:
        if not self.output:
            return None
        suffix = "" if self.output.endswith(("/", "\\")) else Path(self.output).suffix.lower()
        if suffix not in MATRIX_FORMATS or self.output == "-":
            raise click.UsageError(
                f"--output must end in .npz, .mtx, .svm, /, .npy or .parquet; got {self.output}."
            )
        return MATRIX_FORMATS[suffix]

    @property
    def needs_matrix(self) -> bool:
        return bool(self.output or self.components)

    @property
    def holds_matrix_in_memory(self) -> bool:
        return self.matrix_format in ("npz", "mtx") or self.components is not None

    def check_density(self, is_dense: bool) -> None:
        """Raise an error unless the format of --output is dense exactly if `is_dense`."""
        if not self.output or is_dense == (self.matrix_format in DENSE_FORMATS):
            return
        raise click.UsageError(
            f"Components are dense, so --output must end in .npy or .parquet; got {self.output}."
            if is_dense
            else f"{self.output} is for the dense matrix of fit --components. For a sparse one, "
            "--output must end in .npz, .mtx, .svm or /."
        )


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The values of the options of a command that writes a table."""

    output: str = "-"
    output_format: TableFormat | None = None
    force: bool = False

    @property
    def path(self) -> Path | None:
        """None stands for standard output."""
        return None if self.output == "-" else Path(self.output)

    @property
    def table_format(self) -> TableFormat:
        by_name = TABLE_FORMATS.get(self.path.suffix.lower()) if self.path else "csv"
        if (table_format := self.output_format or by_name) is None:
            raise click.UsageError(
                "--output must end in .csv, .tsv, .jsonl or .parquet, unless --output-format is "
                f"given; got {self.output}."
            )
        return table_format
