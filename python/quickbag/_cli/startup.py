"""Imports pyarrow without pandas."""

import sys


class _PandasBlocker:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def import_pyarrow_without_pandas() -> None:
    """Stop pyarrow from importing pandas, which takes longer than vectorizing a 30 MB file.

    pyarrow tries the import once, when it first converts a Python value, and after a failure only
    when a caller asks for a data frame.
    """
    import pyarrow

    blocker = _PandasBlocker()
    sys.meta_path.insert(0, blocker)
    try:
        pyarrow.array([])
    finally:
        sys.meta_path.remove(blocker)
