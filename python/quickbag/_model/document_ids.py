"""`DocumentIds`: the ID of each row of a search index, and the row of each ID."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quickbag._io.containers import iter_documents

type DocumentId = int | str
type IdArray = NDArray[Any]
"""Either int64, or objects that are all strings."""

MAX_ID = np.iinfo(np.int64).max


def convert_ids(name: str, ids: object) -> IdArray:
    """Return the IDs of any container, or a single ID, as a new array."""
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        ids = [ids]
    array = np.asarray(ids) if hasattr(ids, "__array__") else None
    if array is not None and array.ndim == 1 and array.dtype.kind == "i":
        return array.astype(np.int64)
    values = list(iter_documents(ids))
    types = set(map(type, values))
    if all(issubclass(each, int | np.integer) and each is not bool for each in types):
        try:
            return np.array(values, np.int64)
        except OverflowError:
            raise ValueError(f"{name} has an integer outside int64. Pass strings.") from None
    if all(issubclass(each, str) for each in types):
        return np.array(values if types == {str} else list(map(str.__str__, values)), object)
    names = " and ".join(sorted(each.__name__ for each in types))
    raise TypeError(f"{name} must be all integers or all strings; got {names}.")


class DocumentIds:
    """Rows are only appended. One thread may change this while others read it."""

    def __init__(self, next_id: int = 0) -> None:
        self.next_id = next_id
        """Above every integer ID that the index has ever had."""
        self.by_row: IdArray = np.zeros(0, np.int64)
        """It has spare capacity, and keeps the IDs of removed rows."""
        self.row_count = 0
        self._is_live: NDArray[np.bool_] = np.zeros(0, bool)
        # The last row of each ID. While IDs are ascending integers, a binary search replaces it.
        self._rows: dict[DocumentId, int] | None = None

    def list_live_ids(self) -> IdArray:
        row_count = self.row_count
        return self.by_row[:row_count][self._is_live[:row_count]]

    def find_rows(self, ids: IdArray) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """Return the row of each ID, and whether the index has that ID."""
        row_count, rows_by_id = self.row_count, self._rows
        if not row_count or ids.dtype != self.by_row.dtype:
            return np.zeros(len(ids), np.intp), np.zeros(len(ids), bool)
        if rows_by_id is None:
            rows = self.by_row[: row_count - 1].searchsorted(ids)
            is_found = self.by_row[rows] == ids
        else:
            rows = np.array([rows_by_id.get(each, -1) for each in ids.tolist()], np.intp)
            is_found = rows >= 0
        return rows, is_found & self._is_live[rows]

    def require_rows(self, name: str, ids: DocumentId | Iterable[DocumentId]) -> NDArray[np.uintp]:
        array = convert_ids(name, ids)
        rows, is_found = self.find_rows(array)
        if not is_found.all():
            unknown = array[~is_found].tolist()
            others = f" and {len(unknown) - 1:,} more" if len(unknown) > 1 else ""
            raise ValueError(f"{name} has IDs that are not in the index: {unknown[0]!r}{others}.")
        return rows.view(np.uintp)

    def make_default_ids(self, count: int) -> IdArray:
        if count and self.row_count and self.by_row.dtype == object:
            raise ValueError("The index has string IDs, so add needs ids.")
        if self.next_id + count - 1 > MAX_ID:
            raise ValueError(f"The next default ID would exceed {MAX_ID}, so add needs ids.")
        return np.arange(count, dtype=np.int64) + min(self.next_id, MAX_ID)

    def prepare_rows(self, ids: IdArray) -> None:
        """Validate the IDs of the next rows, and store them where a search can translate a row."""
        if self.row_count and ids.dtype != self.by_row.dtype:
            expected = "strings" if self.by_row.dtype == object else "integers"
            raise TypeError(f"ids must be {expected}, like those in the index.")
        if not _is_ascending(ids) and len(set(values := ids.tolist())) < len(ids):
            raise ValueError(f"ids has {Counter(values).most_common(1)[0][0]!r} more than once.")
        if (is_found := self.find_rows(ids)[1]).any():
            raise ValueError(
                f"The ID {ids[is_found].tolist()[0]!r} is already in the index. To replace its "
                "document, remove it first."
            )
        start, end = self.row_count, self.row_count + len(ids)
        if end > len(self.by_row) or not start:
            by_row, is_live = np.zeros(end + start, ids.dtype), np.zeros(end + start, bool)
            by_row[:start], is_live[:start] = self.by_row[:start], self._is_live[:start]
            self.by_row, self._is_live = by_row, is_live
        self.by_row[start:end] = ids

    def commit_rows(self, count: int) -> None:
        """Add the `count` rows that `prepare_rows` stored."""
        start, end = self.row_count, self.row_count + count
        if self._rows is not None:
            self._rows.update(zip(self.by_row[start:end].tolist(), range(start, end), strict=True))
        elif not _is_ascending(self.by_row[max(start - 1, 0) : end]):
            self._rows = dict(zip(self.by_row[:end].tolist(), range(end), strict=True))
        if self.by_row.dtype != object:
            self.next_id = max(self.next_id, int(self.by_row[start:end].max()) + 1)
        self._is_live[start:end] = True
        self.row_count = end

    def remove_rows(self, rows: NDArray[np.uintp]) -> None:
        self._is_live[rows] = False


def _is_ascending(ids: IdArray) -> bool:
    return ids.dtype != object and bool((ids[:-1] < ids[1:]).all())
