"""The containers that documents come in. They are recognized by protocol, not by library."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import islice
from typing import Any

import numpy as np

from quickbag._native import ArrowColumn

type Column = Iterable[Any]
"""Documents in any container. A user's callable decides what type a document may have."""

ROWS_PER_CONVERSION = 4096


def select_text_column(documents: Any) -> Column:
    """Return `documents`, or the only column of a table."""
    if isinstance(documents, str):
        raise ValueError("Iterable over raw text documents expected, string object received.")
    if isinstance(documents, Mapping) and _is_mapping_of_columns(documents):
        raise ValueError(
            f"Expected one column of text, but got a mapping of the columns {list(documents)[:20]}."
            " Pass the one that holds the documents, or list(mapping) to vectorize the keys."
        )
    column: Column = documents
    if _is_record_batch_reader(documents):
        if len(names := documents.schema.names) != 1:
            raise ValueError(
                f"Expected one column of text, but the record batch reader has the columns {names}."
                " Select the one that holds the documents, as in dataset.scanner(columns=[...])."
            )
        return RecordBatchColumn(documents)
    if (names := _get_column_names(documents)) is None:
        return column
    if len(names) != 1:
        raise ValueError(
            f"Expected one column of text, but the data frame has the columns {names}. "
            + _describe_column_choices([f"X[{name!r}]" for name in names], names)
        )
    try:
        column = documents[names[0]]
    except TypeError:
        pass
    else:
        if isinstance(column, Iterable) and _get_column_names(column) is None:
            return column
    raise TypeError(
        f"The column {names[0]!r} of this data frame ({type(documents).__name__}) is not iterable. "
        "Collect it first."
    )


def _describe_column_choices(expressions: Sequence[str], names: Sequence[object]) -> str:
    advice = "Pass the one that holds the documents."
    if len(names) < 2:
        return advice
    return (
        f"{advice} To join several, pass {expressions[0]} + ' ' + {expressions[1]}. To keep them "
        f"apart, use sklearn.compose.make_column_transformer((vectorizer, {names[0]!r}), "
        f"(vectorizer, {names[1]!r}))."
    )


def _is_record_batch_reader(documents: object) -> bool:
    kind = type(documents)
    return hasattr(kind, "__arrow_c_stream__") and hasattr(kind, "read_next_batch")


class RecordBatchColumn:
    """The only column of a stream of Arrow record batches. It can be read once."""

    def __init__(self, batches: Iterable[Any]) -> None:
        self._batches = batches

    def __iter__(self) -> Iterator[object]:
        for batch in self._batches:
            yield from iter_documents(batch.column(0))

    def iter_arrow_columns(self) -> Iterator[object]:
        """Yield each batch of strings as one `ArrowColumn`, and the documents of any other."""
        for batch in self._batches:
            strings = import_arrow_column(column := batch.column(0))
            yield from iter_documents(column) if strings is None else [strings]


def select_array_column(column: Column) -> Column:
    """Return the only column of a 2-D array. Its rows are documents only to a user's callable."""
    if not isinstance(column, np.ndarray) or column.ndim != 2:
        return column
    if column.shape[1] != 1:
        raise ValueError(
            f"Expected one column of text, but the array has the shape {column.shape}. "
            + _describe_column_choices(["X[:, 0]", "X[:, 1]"], range(column.shape[1]))
        )
    return np.asarray(column)[:, 0]


def _is_mapping_of_columns(mapping: Mapping[object, object]) -> bool:
    lengths = {
        len(value) if isinstance(value, Sized) and is_in_memory(value) else None
        for value in mapping.values()
    }
    return len(lengths) == 1 and None not in lengths


def _get_column_names(table: Any) -> list[object] | None:
    """Return None unless `table` is a table, whose iterator would not yield its documents."""
    dimension_count = getattr(table, "ndim", None)
    if dimension_count == 1 or isinstance(table, Iterator) or not hasattr(table, "columns"):
        return None
    names = getattr(table, "column_names", table.columns)
    if not isinstance(names, Iterable):
        return None
    names = list(names)
    if dimension_count == 2 or hasattr(table, "schema") or not isinstance(table, Iterable):
        return names
    # A user's corpus class may also have an attribute named `columns`.
    first_item = next(iter(table), None)
    return names if isinstance(first_item, str) and first_item in names else None


def is_in_memory(column: object) -> bool:
    """Return whether `column` can be sliced and read twice, unlike a lazy iterable."""
    kind = type(column)
    return isinstance(column, list | tuple) or (
        isinstance(column, Sized) and (hasattr(kind, "__array__") and _has_list_method(kind))
    )


def _has_list_method(kind: type) -> bool:
    return hasattr(kind, "tolist") or hasattr(kind, "to_list") or hasattr(kind, "to_pylist")


def iter_batches(column: Any, batch_size: int) -> Iterator[Any]:
    """Yield columns of `batch_size` documents. The last may have fewer."""
    if is_in_memory(column):
        rows = getattr(column, "iloc", column)
        return (rows[start : start + batch_size] for start in range(0, len(column), batch_size))
    documents = iter(column)
    return iter(lambda: list(islice(documents, batch_size)), [])


def iter_documents(column: Any) -> Column:
    """Return the documents as Python objects, by the container's quickest method."""
    documents: Column = column
    if hasattr(type(column), "to_pylist"):
        batches = iter_batches(column, ROWS_PER_CONVERSION)
        documents = (document for batch in batches for document in batch.to_pylist())
    elif hasattr(type(column), "tolist") and _has_object_dtype(column):
        documents = column.tolist()
    return documents


def iter_native_items(column: Column) -> Column:
    """Like `iter_documents`, for the native reader, which also takes whole Arrow columns."""
    if isinstance(column, RecordBatchColumn):
        return column.iter_arrow_columns()
    return iter_documents(column)


def _has_object_dtype(column: object) -> bool:
    kind = getattr(getattr(column, "dtype", None), "kind", "")
    return getattr(column, "ndim", 0) == 1 and kind in ("O", "U", "S", "T")


def import_arrow_column(column: Any) -> ArrowColumn | None:
    """Return a view of `column` if it stores Arrow strings."""
    if hasattr(type(column), "tolist") and hasattr(type(column), "array"):
        # pandas exports any column as Arrow, by converting it.
        if getattr(column.dtype, "storage", None) != "pyarrow":
            return None
        column = column.array.__arrow_array__()
    has_protocol = any(hasattr(type(column), f"__arrow_c_{kind}__") for kind in ("stream", "array"))
    return ArrowColumn.from_object(column) if has_protocol and is_in_memory(column) else None
