"""Combines a vectorizer, its weighters and the coefficients after them into one native pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._config import get_thread_limit
from quickbag._io.documents import DocumentSource
from quickbag._model.classifiers import Coefficients
from quickbag._model.parameters import complete_parameters
from quickbag._model.records import EstimatorRecord
from quickbag._model.restore import (
    get_attribute,
    restore_statistics,
    restore_tfidf,
    restore_vectorizer,
)
from quickbag._model.vectorizer import OutputOptions, VectorizerModel
from quickbag._model.vocabulary import Vocabulary
from quickbag._model.weighting import TfFormula, Weighting
from quickbag._text.pipeline import compile_pipeline

type NativeTf = Literal["count", "log"] | tuple[float, float, float]
type Tf = NativeTf | Literal["binary"]

TF_FORMULAS: dict[TfFormula, Tf] = {
    "binary": "binary",
    "count": "count",
    "log": "log",
    "share": (0.0, 1.0, 0.0),
    "sklearn_log": "log",
}


@dataclass(frozen=True)
class FusedScorer:
    vectorizer: VectorizerModel
    native: _native.LinearScorer

    def __call__(self, source: DocumentSource) -> NDArray[np.float64]:
        return self.vectorizer.run(self.native.compute_scores, source)


class _Weights(NamedTuple):
    """What one native pass can do to a row of counts, in order."""

    tf: Tf = "count"
    idf: NDArray[np.floating] | None = None
    norm: str | None = None

    @classmethod
    def from_weighting(cls, weighting: Weighting) -> _Weights:
        return cls(TF_FORMULAS[weighting.tf], weighting.idf, weighting.norm)

    def compose(self, other: _Weights) -> _Weights | None:
        """Return the equivalent of these weights followed by `other`, if there is one."""
        if self.tf == "count" and self.idf is None and self.norm is None:
            return other
        if other.tf == "binary" and (self.idf is None or self.idf.min() > 0):
            return other
        # A second norm cancels the first.
        if other.tf != "count" or (self.norm and not other.norm):
            return None
        if self.idf is None or other.idf is None:
            return _Weights(self.tf, other.idf if self.idf is None else self.idf, other.norm)
        return _Weights(self.tf, np.multiply(self.idf, other.idf, dtype=np.float64), other.norm)


def fuse_steps(
    steps: Sequence[EstimatorRecord], coefficients: Coefficients, scale: float
) -> FusedScorer | None:
    """Return None unless one pass can do `steps`, which start with a vectorizer."""
    vectorizer = restore_vectorizer(steps[0])
    _, columns, (dtype, binary, weighting) = vectorizer
    is_signed = not isinstance(columns, Vocabulary) and columns.alternate_sign and not binary
    weights: _Weights | None = _Weights.from_weighting(weighting or Weighting())
    for other in map(_read_weights, steps[1:]):
        if weights is None or other is None or (is_signed and other.tf != "count"):
            return None
        weights = weights.compose(other)
    if weights is None:
        return None
    tf, idf, norm = weights
    idf = np.ones(coefficients.shape[1], np.float32) if idf is None else idf
    table_dtype = np.float32 if idf.dtype == coefficients.dtype == np.float32 else np.float64
    native = _native.LinearScorer(
        columns.terms if isinstance(columns, Vocabulary) else columns,
        np.asarray(idf, table_dtype),
        np.asarray(coefficients, table_dtype),
        binary or dtype.kind == "b" or tf == "binary",
        "count" if tf == "binary" else tf,
        norm,
        scale,
    )
    native.build_lookup(compile_pipeline(vectorizer.spec).native, get_thread_limit())
    return FusedScorer(vectorizer._replace(output=OutputOptions()), native)


def _read_weights(record: EstimatorRecord) -> _Weights | None:
    match record.class_name:
        case "TfidfTransformer":
            return _Weights.from_weighting(restore_tfidf(record))
        case "TermWeighter":
            parameters = complete_parameters(record.class_name, record.parameters)
            idf = restore_statistics(record).compute_idf(parameters["idf"])
            return _Weights(TF_FORMULAS[parameters["tf"]], idf, parameters["norm"])
        case "BM25Transformer":
            parameters = complete_parameters(record.class_name, record.parameters)
            k1, b, statistics = parameters["k1"], parameters["b"], restore_statistics(record)
            mean_length = statistics.compute_mean_length(
                get_attribute(record, "total_count_", float)
            )
            return _Weights(
                (1.0, k1 * b / mean_length, k1 * (1 - b)), statistics.compute_idf("bm25")
            )
        case "Normalizer" if (norm := record.parameters.get("norm", "l2")) in ("l1", "l2"):
            return _Weights(norm=norm)
        case "Binarizer" if record.parameters["threshold"] == 0:
            return _Weights("binary")
    return None
