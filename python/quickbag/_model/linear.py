"""`LinearPipeline`: a stored pipeline that ends in a linear model, without scikit-learn.

The coefficients move back through every linear step, a union or an SVD, until they reach a
vectorizer and are fused with it. The features of any other step are computed a batch at a time.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._io.containers import Column
from quickbag._io.documents import DocumentSource, open_documents, open_rows
from quickbag._model import matrices
from quickbag._model.classifiers import Coefficients, restore_final_step
from quickbag._model.fusion import FusedScorer, fuse_steps
from quickbag._model.mappings import transform_mappings
from quickbag._model.matrices import Dense, Features
from quickbag._model.parameters import complete_parameters
from quickbag._model.records import EstimatorRecord, ModelRecord
from quickbag._model.restore import (
    VECTORIZER_NAMES,
    WEIGHTER_NAMES,
    UnusableModelError,
    get_attribute,
    restore_text_statistics,
    restore_vectorizer,
    restore_weighter,
)
from quickbag._model.schemas import count_columns, list_branches, list_steps, validate_model
from quickbag._model.vectorizer import OutputOptions, VectorizerModel
from quickbag._model.vocabulary import Vocabulary
from quickbag._native import CsrArrays
from quickbag._text.pipeline import compile_pipeline
from quickbag._text.spec import PRETOKENIZED_SPEC

type Steps = Sequence[EstimatorRecord]
type Scorer = Callable[[DocumentSource], Dense]
type Transform = Callable[[DocumentSource], Features]

ROW_VECTORIZER_NAMES = ("DictVectorizer", "FeatureHasher")


class LinearPipeline(NamedTuple):
    """It is immutable, so threads may share it. `FinalStep` describes the later fields."""

    scorers: Sequence[Scorer]
    """The scores are the sum of their results."""
    score_count: int
    reads_rows: bool
    """Whether it takes rows of named features, not documents."""
    decision: _native.Decision
    classes: NDArray[Any] | None
    is_multilabel: bool
    has_probabilities: bool
    has_decision_function: bool

    def open_source(self, documents: Column) -> DocumentSource:
        if self.reads_rows:
            return open_rows([documents] if isinstance(documents, Mapping) else documents)
        return open_documents(documents)

    def compute_scores(self, source: DocumentSource) -> Dense:
        """Return a row for each document, which `decision` converts."""
        if len(self.scorers) == 1 and isinstance(self.scorers[0], FusedScorer):
            return self.scorers[0](source)
        blocks = source.map_batches(partial(_sum_scores, self.scorers))
        return np.vstack([np.empty((0, self.score_count)), *blocks])

    def make_short_text_model(self) -> _native.ShortTextModel | None:
        """Return None if any work is done in Python."""
        branches = []
        for scorer in self.scorers:
            if not isinstance(scorer, FusedScorer):
                return None
            pipeline = compile_pipeline(spec := scorer.vectorizer.spec)
            if spec.steps or pipeline.describe_engine().python_steps:
                return None
            branches.append((pipeline.native, scorer.native))
        return _native.ShortTextModel(branches, self.decision)


def restore_linear_pipeline(record: ModelRecord) -> LinearPipeline:
    """Return the model of `record`. For a file's record, call this in `report_corruption`."""
    if isinstance(record, EstimatorRecord) and record.class_name == "SearchIndex":
        raise UnusableModelError("it holds a SearchIndex, not a classifier.")
    validate_model(record)
    *steps, last = list_steps(record)
    final = restore_final_step(last)
    if final.binarize is not None:
        steps.append(EstimatorRecord("Binarizer", {"threshold": final.binarize}))
    reads_rows = any(each.class_name in ROW_VECTORIZER_NAMES for each in record.iter_records())
    return LinearPipeline(
        _compile_scorers(steps, final.coefficients, 1.0),
        len(final.coefficients),
        reads_rows,
        final.decision,
        final.classes,
        final.is_multilabel,
        final.has_probabilities,
        final.has_decision_function,
    )


def _compile_scorers(steps: Steps, coefficients: Coefficients, scale: float) -> list[Scorer]:
    """Return functions whose results sum to ``scale * features @ coefficients.T``."""
    if not steps:
        raise UnusableModelError("it has no vectorizer, so it cannot read documents.")
    *earlier, last = steps
    if last.class_name == "FeatureUnion":
        scorers = []
        for branch_steps, weight in list_branches(last):
            branch = [*earlier, *branch_steps]
            own, coefficients = np.hsplit(coefficients, [count_columns(branch) or 0])
            scorers += _compile_scorers(branch, own, scale * weight)
        return scorers
    if last.class_name == "TruncatedSVD":
        components = get_attribute(last, "components_", np.ndarray)
        if len(coefficients) <= len(components):
            return _compile_scorers(earlier, coefficients @ components, scale)
    if steps[0].class_name in VECTORIZER_NAMES and (
        fused := fuse_steps(steps, coefficients, scale)
    ):
        return [fused]
    transform = _compile_transform(steps)
    factors = np.multiply(coefficients.T, scale, dtype=np.float64, order="C")
    return [lambda batch: matrices.multiply_features(transform(batch), factors)]


def _compile_transform(steps: Steps) -> Transform:
    if not steps:
        raise UnusableModelError("it has no vectorizer, so it cannot read documents.")
    *earlier, last = steps
    if last.class_name == "FeatureUnion":
        branches, weights = zip(*list_branches(last), strict=True)
        transforms = [_compile_transform([*earlier, *branch]) for branch in branches]
        return lambda batch: matrices.stack_columns(_run_each(transforms, batch), weights)
    if last.class_name == "TruncatedSVD":
        components = get_attribute(last, "components_", np.ndarray)
        return partial(_sum_scores, _compile_scorers(earlier, components, 1.0))
    if not earlier:
        return _restore_first_step(last)
    transform = _compile_transform(earlier)
    apply_step = _restore_later_step(last, count_columns(earlier) or 0)
    return lambda batch: apply_step(transform(batch))


def _restore_first_step(record: EstimatorRecord) -> Transform:
    if record.class_name in VECTORIZER_NAMES:
        return restore_vectorizer(record).transform
    if record.class_name == "TextStats":
        return restore_text_statistics(record).describe_batch
    if record.class_name in ROW_VECTORIZER_NAMES:
        return _restore_row_vectorizer(record)
    raise UnusableModelError(f"it starts with a {record.class_name}, not with a vectorizer.")


def _restore_row_vectorizer(record: EstimatorRecord) -> Transform:
    parameters = complete_parameters(record.class_name, record.parameters)
    dtype = np.dtype(parameters["dtype"])
    if record.class_name == "DictVectorizer":
        vocabulary = get_attribute(record, "vocabulary_", Vocabulary)

        def read_mappings(batch: DocumentSource) -> CsrArrays:
            arrays = transform_mappings(
                batch.column, parameters["separator"], vocabulary, dtype.type
            )
            return arrays if parameters["sparse"] else matrices.sum_duplicates(arrays)

        return read_mappings
    hashing = _native.FeatureHashing(parameters["n_features"], bool(parameters["alternate_sign"]))
    if parameters["input_type"] == "string":
        return VectorizerModel(PRETOKENIZED_SPEC, hashing, OutputOptions(dtype)).transform

    def hash_pairs(batch: DocumentSource) -> CsrArrays:
        has_mappings = parameters["input_type"] == "dict"
        pairs = hashing.hash_pairs(row.items() if has_mappings else row for row in batch.column)
        values = pairs.data.astype(dtype)
        return matrices.sum_duplicates(
            CsrArrays(values, pairs.indices, pairs.indptr, pairs.column_count)
        )

    return hash_pairs


def _restore_later_step(
    record: EstimatorRecord, column_count: int
) -> Callable[[Features], Features]:
    if record.class_name == "Binarizer":
        return partial(matrices.binarize_values, threshold=record.parameters["threshold"])
    if record.class_name == "Normalizer":
        if (norm := record.parameters.get("norm", "l2")) not in matrices.NORM_ORDERS:
            raise ValueError(f"Normalizer cannot have norm={norm!r}")
        return partial(matrices.normalize_rows, norm=norm)
    if record.class_name not in WEIGHTER_NAMES:
        raise ValueError(f"a {record.class_name} cannot follow another step")
    weighter = restore_weighter(record, column_count)
    if record.class_name == "TfidfTransformer":
        return lambda features: weighter(matrices.convert_to_sparse(features))
    return lambda features: weighter(matrices.sum_duplicates(matrices.convert_to_sparse(features)))


def _sum_scores(scorers: Sequence[Scorer], batch: DocumentSource) -> Dense:
    first, *others = _run_each(scorers, batch)
    return sum(others, first)


def _run_each[T](
    functions: Sequence[Callable[[DocumentSource], T]], batch: DocumentSource
) -> list[T]:
    """Only the first pass over `batch` advances the progress bar."""
    silent = batch._replace(progress=None)
    return [function(silent if index else batch) for index, function in enumerate(functions)]
