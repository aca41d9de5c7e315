"""`VectorizerModel`: everything that turns documents into a matrix."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._io.documents import DocumentSource
from quickbag._model.vocabulary import Vocabulary
from quickbag._model.weighting import FLOAT_DTYPES, Weighting
from quickbag._native import CsrArrays, FeatureHashing
from quickbag._text.pipeline import NativeJob, compile_pipeline
from quickbag._text.spec import TextSpec

FLOAT_DTYPE_NAMES = {dtype: dtype.name for dtype in FLOAT_DTYPES}


class OutputOptions(NamedTuple):
    """Counts have `dtype`. Weights have it too if it is a float, and are float64 otherwise."""

    dtype: np.dtype = np.dtype(np.int64)
    binary: bool = False
    weighting: Weighting | None = None

    def make_native_options(self) -> _native.OutputOptions:
        """The core applies the weights while it writes the matrix, where that is possible."""
        dtype, binary, weighting = self
        float_name = FLOAT_DTYPE_NAMES.get(dtype)
        if float_name is None:
            return _native.OutputOptions("int64", binary or dtype.kind == "b", None)
        weights = weighting.make_native_weights() if weighting and weighting.tf == "count" else None
        return _native.OutputOptions(float_name, binary, weights)

    def finish_arrays(self, arrays: CsrArrays) -> CsrArrays:
        """Do to the core's output what `make_native_options` could not request."""
        dtype, _, weighting = self
        if dtype in FLOAT_DTYPE_NAMES:
            return weighting.apply(arrays) if weighting and weighting.tf != "count" else arrays
        if arrays.data.dtype != dtype:
            check_value_range(arrays.data, dtype)
            data = arrays.data.astype(dtype)
            arrays = CsrArrays(data, arrays.indices, arrays.indptr, arrays.column_count)
        return weighting.apply(arrays) if weighting else arrays


class VectorizerModel(NamedTuple):
    """It is immutable, so threads may share it."""

    spec: TextSpec
    columns: Vocabulary | FeatureHashing
    output: OutputOptions = OutputOptions()

    def transform(self, source: DocumentSource) -> CsrArrays:
        """Return a row for each document. Rows are sorted and have no duplicates."""
        _, columns, output = self
        native_columns = columns.terms if isinstance(columns, Vocabulary) else columns
        options = output.make_native_options()
        arrays = self.run(
            lambda pipeline, items: _native.transform(pipeline, items, native_columns, options),
            source,
        )
        return output.finish_arrays(arrays)

    def run[T](self, job: NativeJob[T], source: DocumentSource) -> T:
        """Run `job`, with tokens that are not strings encoded for these columns."""
        spec, columns, _ = self
        if isinstance(columns, Vocabulary):
            return compile_pipeline(spec).run(job, source, columns.placeholders.find_placeholder)
        return compile_pipeline(spec).run(job, source, _require_bytes, True)


def _require_bytes(token: object) -> bytes:
    if not isinstance(token, bytes):
        raise TypeError("feature names must be strings")
    return token


def check_value_range(values: NDArray[Any], dtype: np.dtype) -> None:
    """Raise OverflowError if one of `values` would wrap around in `dtype`."""
    if dtype.kind not in "iu" or not len(values):
        return
    limits = np.iinfo(dtype)
    for value in (int(values.min()), int(values.max())):
        if not limits.min <= value <= limits.max:
            is_sign_lost = value < 0 and dtype.kind == "u"
            remedy = "a signed dtype, or alternate_sign=False" if is_sign_lost else "a wider dtype"
            raise OverflowError(f"The count {value} is out of bounds for {dtype}. Use {remedy}.")
