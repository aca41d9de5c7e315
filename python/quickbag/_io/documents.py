"""`DocumentSource`: the documents of one call, with their row offset and progress callback."""

from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, NoReturn

import numpy as np

from quickbag._config import is_progress_enabled
from quickbag._io.containers import Column, iter_batches, select_text_column
from quickbag._io.progress import ProgressCallback, open_progress_bar

BATCH_SIZE = 10_000


class DocumentSource(NamedTuple):
    column: Column
    first_row: int = 0
    """The row of the first document in the user's input, for error messages."""
    progress: ProgressCallback | None = None
    needs_progress_bar: bool = False
    """True if the consumer has yet to open the bar that `progress` will report to."""

    @contextmanager
    def track_progress(self) -> Iterator[DocumentSource]:
        """Yield this source, with a progress bar open if it needs one."""
        if not self.needs_progress_bar:
            yield self
            return
        with open_progress_bar(len(self.column) if isinstance(self.column, Sized) else None) as bar:
            yield DocumentSource(self.column, self.first_row, bar)

    def map_batches[T](
        self, function: Callable[[DocumentSource], T], batch_size: int = BATCH_SIZE
    ) -> Iterator[T]:
        """Yield `function` of each batch, with one progress bar for all of them."""
        first_row = self.first_row
        with self.track_progress() as source:
            for batch in iter_batches(self.column, batch_size):
                result = function(DocumentSource(batch, first_row, source.progress))
                first_row += len(batch)
                # Neither is kept alive while the next batch is read.
                del batch
                yield result
                del result


_enclosing_batch: ContextVar[DocumentSource | None] = ContextVar("quickbag_batch", default=None)


def open_documents(documents: Column) -> DocumentSource:
    """Return the source for the documents that a user passed to a public method."""
    return open_rows(documents if type(documents) is list else select_text_column(documents))


def open_rows(rows: Column) -> DocumentSource:
    """Like `open_documents`, for rows of features, which are never a column of a table."""
    if (batch := _enclosing_batch.get()) is not None:
        return DocumentSource(rows, batch.first_row, batch.progress)
    return DocumentSource(rows, 0, None, is_progress_enabled())


def call_public_method[T](method: Callable[[Column], T], batch: DocumentSource) -> T:
    """Call a method that users may override. Its source inherits the row and bar of `batch`."""
    with _enclosing_batch.set(batch):
        return method(batch.column)


def require_text(row: int, document: object) -> str:
    """Return `document` if a built-in step can read it."""
    if not isinstance(document, str):
        raise_invalid_document(row, document)
    if type(document).lower is not str.lower:
        raise ValueError(
            f"The document in row {row} is a {type(document).__name__}, which overrides lower(). "
            "Convert it to a plain str, or call that method in a preprocessor."
        )
    return document


def is_missing(document: object) -> bool:
    """Return whether `document` is None, NaN, or one of pandas's missing values."""
    if isinstance(document, float | np.floating):
        return bool(np.isnan(document))
    return document is None or type(document).__name__ in ("NAType", "NaTType")


def raise_invalid_document(row: int, document: object) -> NoReturn:
    type_name = type(document).__name__
    if is_missing(document):
        name = "np.nan" if isinstance(document, float | np.floating) else document
        raise ValueError(
            f"{name} is an invalid document, expected byte or unicode string. The text in row "
            f"{row} is missing: drop that row, fill it with '', or use Analyzer(missing='empty')."
        )
    raise ValueError(
        f"The document in row {row} is of type {type_name}, not str or bytes. Pass one string for "
        "each document, or give a preprocessor or analyzer that takes this type."
    )
