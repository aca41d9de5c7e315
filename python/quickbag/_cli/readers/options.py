"""The options that say how to read the inputs."""

from dataclasses import dataclass
from typing import Literal

type Format = Literal["text", "fasttext", "csv", "tsv", "jsonl", "parquet", "arrow", "workbook"]
type DecodeError = Literal["strict", "ignore", "replace"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The values of the reading options. None means that the option was not given."""

    inputs: tuple[str, ...]
    columns: tuple[str, ...] = ()
    label_column: str | None = None
    format: Format | None = None
    encoding: str = "utf-8"
    """A canonical codec name, as `codecs.lookup` returns it."""
    decode_error: DecodeError = "strict"
    delimiter: str | None = None
    header: bool | None = None
    quotes: bool | None = None
    sheet: str | None = None
    kept_columns: tuple[str, ...] | None = None
    """The columns to copy to a table output. Empty means all, and None that there is no table."""

    @property
    def requested_columns(self) -> tuple[str, ...]:
        """The text columns, followed by the label column if there is one."""
        return self.columns if self.label_column is None else (*self.columns, self.label_column)
