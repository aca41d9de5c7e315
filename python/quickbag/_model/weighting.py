"""The tf, idf and BM25 formulas.

scikit-learn's formulas take NumPy's logarithm, whose last bit depends on the CPU. The others take
a correctly rounded one.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._config import get_thread_limit
from quickbag._native import CsrArrays

FLOAT_DTYPES = (np.dtype(np.float64), np.dtype(np.float32))

type TfFormula = Literal["count", "share", "log", "binary", "sklearn_log"]
type IdfFormula = Literal["smooth", "plain", "bm25"]


class Weighting(NamedTuple):
    """In order: a function of each count, a factor for each column, and a norm for each row."""

    tf: TfFormula = "count"
    idf: NDArray[np.floating] | None = None
    norm: str | None = None

    def make_native_weights(self) -> _native.Weights:
        """Return `idf` and `norm` for the core."""
        idf = self.idf
        if idf is not None:
            idf = np.ascontiguousarray(idf)
            idf = idf if idf.dtype in FLOAT_DTYPES else idf.astype(np.float64)
        return _native.Weights(idf, self.norm)

    def apply(self, counts: CsrArrays) -> CsrArrays:
        """Return the weights. They overwrite ``counts.data`` if that holds floats."""
        arrays = _require_floats(counts)
        _apply_tf(arrays, self.tf)
        if self.idf is not None or self.norm is not None:
            _native.apply_weights(arrays, self.make_native_weights(), get_thread_limit())
        return arrays


class TfidfOptions(NamedTuple):
    """The parameters of scikit-learn's ``TfidfTransformer``."""

    norm: str | None = "l2"
    use_idf: bool = True
    smooth_idf: bool = True
    sublinear_tf: bool = False

    def compute_idf(
        self, document_frequencies: NDArray[np.int64], document_count: int, dtype: np.dtype
    ) -> NDArray[np.floating]:
        """Return scikit-learn's idf for counts of `dtype`, rounded as it does at each step."""
        smoothing = int(self.smooth_idf)
        idf = document_frequencies.astype(dtype if dtype in FLOAT_DTYPES else np.float64)
        idf += smoothing
        np.divide(idf.dtype.type(document_count + smoothing), idf, out=idf)
        np.log(idf, out=idf)
        idf += 1.0
        return idf

    def make_weighting(self, idf: NDArray[np.floating] | None) -> Weighting:
        return Weighting("sklearn_log" if self.sublinear_tf else "count", idf, self.norm)


class ColumnStatistics(NamedTuple):
    """What an idf is computed from."""

    document_frequencies: NDArray[np.int64]
    document_count: int

    @classmethod
    def from_counts(cls, counts: CsrArrays) -> ColumnStatistics:
        indices = np.ascontiguousarray(counts.indices)
        frequencies = _native.count_column_nonzeros(
            indices, counts.column_count, get_thread_limit()
        )
        return cls(frequencies, len(counts.indptr) - 1)

    def add(self, other: ColumnStatistics | None) -> ColumnStatistics:
        if other is None:
            return self
        return ColumnStatistics(
            self.document_frequencies + other.document_frequencies,
            self.document_count + other.document_count,
        )

    def compute_mean_length(self, total_count: float) -> float:
        return total_count / self.document_count if total_count else 1

    def compute_idf(self, formula: IdfFormula | None) -> NDArray[np.float64]:
        frequencies, count = self
        match formula:
            case "smooth":
                return _compute_logarithm((count + 1) / (frequencies + 1), "log") + 1
            case "plain":
                ratios = np.where(frequencies, count / frequencies.clip(1), 1)
                return _compute_logarithm(ratios, "log10")
            case "bm25":
                return _compute_logarithm(
                    (count - frequencies + 0.5) / (frequencies + 0.5), "log1p"
                )
        return np.ones(len(frequencies))

    def apply_weights(
        self, counts: CsrArrays, tf: TfFormula, idf: IdfFormula | None, norm: str | None
    ) -> CsrArrays:
        """`Weighting.apply` with the idf of these statistics."""
        if len(counts.data) >= counts.column_count:
            return Weighting(tf, self.compute_idf(idf), norm).apply(counts)
        # A few rows of a wide matrix need few of the logarithms.
        arrays = Weighting(tf).apply(counts)
        used = self._replace(document_frequencies=self.document_frequencies[arrays.indices])
        np.multiply(arrays.data, used.compute_idf(idf), out=arrays.data)
        return Weighting(norm=norm).apply(arrays)


def apply_bm25(
    counts: CsrArrays, statistics: ColumnStatistics, total_count: float, k1: float, b: float
) -> CsrArrays:
    """Return Lucene's BM25 weights. `total_count` is the length of all fitted documents."""
    arrays = _require_floats(counts)
    data, entry_counts = arrays.data, np.diff(arrays.indptr)
    mean_length = statistics.compute_mean_length(total_count)
    is_nonempty = entry_counts > 0
    lengths = np.add.reduceat(data, arrays.indptr[:-1][is_nonempty])
    divisors = np.repeat(k1 * (1 - b + b * lengths / mean_length), entry_counts[is_nonempty])
    divisors += data
    data /= divisors
    return statistics.apply_weights(arrays, "count", "bm25", None)


def _require_floats(arrays: CsrArrays) -> CsrArrays:
    """Return `arrays` in the layout of `_native.apply_weights`, copying only where needed."""
    data = arrays.data
    if data.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: dtype is {data.dtype}.")
    dtype = data.dtype if data.dtype in FLOAT_DTYPES else np.float64
    # The core returns int32 indices with an int64 indptr, which is the shorter array to convert.
    index_dtype = arrays.indices.dtype if len(data) < 1 << 31 else np.dtype(np.int64)
    return CsrArrays(
        np.require(data, dtype, ["C", "A", "W"]),
        np.ascontiguousarray(arrays.indices, index_dtype),
        np.ascontiguousarray(arrays.indptr, index_dtype),
        arrays.column_count,
    )


def _apply_tf(arrays: CsrArrays, formula: TfFormula) -> None:
    data = arrays.data
    match formula:
        case "share":
            _native.apply_weights(arrays, _native.Weights(None, "l1"), get_thread_limit())
        case "binary":
            data.fill(1)
        case "log":
            if (minimum := data.min(initial=1)) < 1:
                raise ValueError(
                    f"tf='log' needs counts of at least 1, but the matrix stores {minimum}. "
                    "Pass counts that are not normalized, as from HashingVectorizer(norm=None)."
                )
            np.add(_compute_logarithm(data.astype(np.float64, copy=False), "log"), 1, out=data)
        case "sklearn_log":
            if (minimum := data.min(initial=1)) <= 0:
                raise ValueError(
                    "sublinear_tf takes the logarithm of each stored count, but the matrix stores "
                    f"{minimum}. Hash with alternate_sign=False, or call eliminate_zeros()."
                )
            np.log(data, data)
            data += 1.0


def _compute_logarithm(
    values: NDArray[Any], function: Literal["log", "log1p", "log10"]
) -> NDArray[np.float64]:
    """Overwrite `values`, and return them."""
    _native.apply_logarithm(values, function)
    return values
