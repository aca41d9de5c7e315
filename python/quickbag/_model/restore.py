"""Builds the model that a record describes, without scikit-learn."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from quickbag._model.parameters import complete_parameters
from quickbag._model.records import WORD_RULES, EstimatorRecord, ModelRecord
from quickbag._model.schemas import list_steps
from quickbag._model.statistics import TextStatistics, WordReader, compile_statistics
from quickbag._model.vectorizer import OutputOptions, VectorizerModel
from quickbag._model.vocabulary import Vocabulary
from quickbag._model.weighting import ColumnStatistics, TfidfOptions, Weighting, apply_bm25
from quickbag._native import CsrArrays, FeatureHashing
from quickbag._text.languages import load_sklearn_stop_list
from quickbag._text.pipeline import compile_pipeline
from quickbag._text.spec import Decoding, NgramRange, SklearnOptions, TextSpec, make_analyzer_spec

type Weighter = Callable[[CsrArrays], CsrArrays]
"""Returns the weights of its argument, which it may overwrite."""

VECTORIZER_NAMES = ("CountVectorizer", "HashingVectorizer", "TfidfVectorizer")
WEIGHTER_NAMES = ("BM25Transformer", "TermWeighter", "TfidfTransformer")


class UnusableModelError(Exception):
    """A record is valid, but is unfitted or does not turn text into a sparse matrix."""


class MatrixModel(NamedTuple):
    """A vectorizer, and the weighters that follow it in a pipeline."""

    vectorizer: VectorizerModel
    weighters: tuple[Weighter, ...] = ()

    @property
    def column_count(self) -> int:
        columns = self.vectorizer.columns
        return len(columns) if isinstance(columns, Vocabulary) else columns.column_count

    def apply_weighters(self, arrays: CsrArrays) -> CsrArrays:
        """Return the model's result for `arrays`, which is the vectorizer's."""
        for weighter in self.weighters:
            arrays = weighter(arrays)
        return arrays


def restore_matrix_model(record: ModelRecord) -> MatrixModel:
    """Return the model of `record`. For a file's record, call this in `report_corruption`."""
    first, *others = list_steps(record)
    model = MatrixModel(restore_vectorizer(first))
    return model._replace(
        weighters=tuple(restore_weighter(step, model.column_count) for step in others)
    )


def restore_text_spec(record: EstimatorRecord) -> TextSpec:
    """Return the spec of the record of an `Analyzer`, or of a vectorizer, fitted or not."""
    if record.class_name == "Analyzer":
        return _restore_analyzer(record)
    parameters = complete_parameters(record.class_name, record.parameters)
    analyzer, stop_words = parameters["analyzer"], parameters["stop_words"]
    if isinstance(analyzer, EstimatorRecord):
        spec = _restore_analyzer(analyzer)
    else:
        if isinstance(stop_words, str) and stop_words != "english":
            raise ValueError(f"stop_words is {stop_words!r}, which is not a built-in stop list")
        stop_words = load_sklearn_stop_list() if stop_words == "english" else stop_words
        options = SklearnOptions(
            analyzer,
            bool(parameters["lowercase"]),
            parameters["strip_accents"] or None,
            parameters["token_pattern"],
            frozenset(stop_words) if stop_words and analyzer == "word" else None,
            NgramRange.clamp(*parameters["ngram_range"]),
        )
        spec = TextSpec(options)
    decoding = Decoding(*(parameters[name] for name in Decoding._fields))
    return _validate_spec(spec._replace(decoding=decoding))


def _restore_analyzer(record: EstimatorRecord) -> TextSpec:
    if record.class_name != "Analyzer":
        raise ValueError(f"analyzer is a {record.class_name}, not an Analyzer")
    parameters = complete_parameters("Analyzer", record.parameters)
    return _validate_spec(make_analyzer_spec(parameters, record.get_word_rules()))


def _validate_spec(spec: TextSpec) -> TextSpec:
    # Compiling validates the options, and the result is cached.
    compile_pipeline(spec)
    return spec


def restore_vectorizer(record: EstimatorRecord) -> VectorizerModel:
    """Return the model of the record of one of the three vectorizers."""
    _require_class(record, VECTORIZER_NAMES)
    parameters, spec = (
        complete_parameters(record.class_name, record.parameters),
        restore_text_spec(record),
    )
    dtype, binary = parameters["dtype"], bool(parameters["binary"])
    if record.class_name == "HashingVectorizer":
        hashing = FeatureHashing(parameters["n_features"], bool(parameters["alternate_sign"]))
        weighting = Weighting(norm=parameters["norm"]) if parameters["norm"] else None
        output = OutputOptions(np.dtype(dtype or np.float64), binary, weighting)
        return VectorizerModel(spec, hashing, output)
    if "vocabulary_" not in record.attributes and parameters["vocabulary"] is not None:
        vocabulary = _restore_fixed_vocabulary(parameters["vocabulary"])
    else:
        vocabulary = get_attribute(record, "vocabulary_", Vocabulary)
    weighting = None
    if record.class_name == "TfidfVectorizer":
        weighting = restore_tfidf(get_attribute(record, "_tfidf", EstimatorRecord))
    output = OutputOptions(np.dtype(dtype or np.int32), binary, weighting)
    return VectorizerModel(spec, vocabulary, output)


def restore_weighter(record: EstimatorRecord, column_count: int) -> Weighter:
    """Return the function of the record of a weighter that follows `column_count` columns."""
    _require_class(record, WEIGHTER_NAMES)
    for value in record.attributes.values():
        if isinstance(value, np.ndarray) and len(value) != column_count:
            raise ValueError(
                f"{record.class_name} has {len(value):,} columns, but follows {column_count:,}"
            )
    if record.class_name == "TfidfTransformer":
        return restore_tfidf(record).apply
    parameters = complete_parameters(record.class_name, record.parameters)
    statistics = restore_statistics(record)
    if record.class_name == "TermWeighter":
        return partial(statistics.apply_weights, **parameters)
    total_count = get_attribute(record, "total_count_", float)
    return partial(apply_bm25, statistics=statistics, total_count=total_count, **parameters)


def restore_statistics(record: EstimatorRecord) -> ColumnStatistics:
    return ColumnStatistics(
        get_attribute(record, "document_frequency_", np.ndarray),
        get_attribute(record, "n_documents_", int),
    )


def restore_text_statistics(record: EstimatorRecord) -> TextStatistics:
    """Return the model of the record of a `TextStats`."""
    parameters, rules = complete_parameters("TextStats", record.parameters), record.get_word_rules()
    default = EstimatorRecord("Analyzer", {"min_length": 1}, {WORD_RULES: rules})
    analyzer = parameters["analyzer"] or default

    def make_spec(**options: object) -> TextSpec:
        return _restore_analyzer(replace(analyzer, parameters={**analyzer.parameters, **options}))

    words = WordReader(make_spec, analyzer.parameters.get("unit", "word"))
    return compile_statistics(
        words, parameters["vocabulary"], parameters["word_lists"], rules.revision
    )


def restore_tfidf(record: EstimatorRecord) -> Weighting:
    options = TfidfOptions(**complete_parameters("TfidfTransformer", record.parameters))
    has_idf = options.use_idf or "idf_" in record.attributes
    return options.make_weighting(get_attribute(record, "idf_", np.ndarray) if has_idf else None)


def _restore_fixed_vocabulary(terms: Mapping[str, int] | list[str] | set[str]) -> Vocabulary:
    if not isinstance(terms, Mapping):
        ordered = sorted(terms) if isinstance(terms, set) else terms
        terms = {term: column for column, term in enumerate(ordered)}
    return Vocabulary.from_mapping(terms)


def _require_class(record: EstimatorRecord, class_names: tuple[str, ...]) -> None:
    if record.class_name not in class_names:
        raise UnusableModelError(
            f"it holds a {record.class_name}, which makes no sparse matrix of text; "
            f"expected one of {', '.join(class_names)}."
        )


def get_attribute[T](record: EstimatorRecord, name: str, expected_type: type[T]) -> T:
    if name not in record.attributes:
        raise UnusableModelError(f"its {record.class_name} is not fitted: it has no {name}.")
    value = record.attributes[name]
    if not isinstance(value, expected_type):
        raise ValueError(f"{record.class_name} cannot have a {name} of type {type(value).__name__}")
    return value
