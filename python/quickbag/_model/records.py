"""Model files as plain records, which can be read and written without scikit-learn."""

import json
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._config import get_thread_limit
from quickbag._errors import ModelFileError, VersionWarning, warn_caller
from quickbag._io.atomic import FilePath
from quickbag._io.model_file import ModelFileReader, ModelFileWriter
from quickbag._model.vocabulary import Vocabulary, pack_terms, unpack_terms
from quickbag._text.spec import REVISION_2_DEFAULTS
from quickbag._text.word_rules import FIRST_RULES, WordRules

type Json = Any

WORD_RULES = "_word_rules"
"""The attribute that every record of `WORD_RULE_CLASSES` has."""
WORD_RULE_CLASSES = ("Analyzer", "SequenceVectorizer", "TextStats")
PER_COLUMN_ATTRIBUTES = ("vocabulary_", "idf_", "document_frequency_", "feature_names_in_")

COLLECTION_TYPES: dict[str, Callable[[list[Any]], object]] = {
    "list": list,
    "tuple": tuple,
    "set": set,
}


@dataclass(frozen=True)
class SparseRecord:
    """A CSR matrix."""

    data: NDArray[Any]
    indices: NDArray[np.integer]
    indptr: NDArray[np.integer]
    shape: tuple[int, ...]
    """It may have one dimension, for a single row."""

    def __post_init__(self) -> None:
        *row_counts, column_count = map(operator.index, self.shape)
        data, indices, indptr = self.data, self.indices, self.indptr
        if not (
            indices.dtype.kind == indptr.dtype.kind == "i"
            and len(row_counts) <= 1
            and indptr.shape == (math.prod(row_counts) + 1,)
            and data.shape == indices.shape == (indptr[-1],)
            and indptr[0] == 0 <= np.diff(indptr).min(initial=0)
            and 0 <= indices.min(initial=0) <= indices.max(initial=0) < column_count
        ):
            raise ValueError(f"the arrays of a sparse matrix contradict its shape {self.shape}")

    def to_dense(self) -> NDArray[np.float64]:
        dense = np.zeros((len(self.indptr) - 1, self.shape[-1]))
        rows = np.arange(len(dense)).repeat(np.diff(self.indptr))
        np.add.at(dense, (rows, self.indices), self.data)
        return dense.reshape(self.shape)


@dataclass(frozen=True, kw_only=True)
class _FileRecord:
    label_classes: tuple[str, ...] | None = None
    """The labels that the command numbered from 0, or none if they were numbers already.

    It is None if the model was fitted without labels, and in a nested record.
    """


@dataclass(frozen=True)
class EstimatorRecord(_FileRecord):
    """An estimator as data. A nested one is a record too, and ``vocabulary_`` a `Vocabulary`."""

    class_name: str
    parameters: Mapping[str, Any]
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def iter_records(self) -> Iterator[EstimatorRecord]:
        """Yield this record and those nested in it."""
        yield self
        yield from _iter_nested_records([*self.parameters.values(), *self.attributes.values()])

    def get_word_rules(self) -> WordRules:
        """Return the rules of an `Analyzer`, or those of another class for ``analyzer=None``."""
        if not isinstance(rules := self.attributes.get(WORD_RULES), WordRules):
            raise ValueError(f"{self.class_name} has no word rules")
        return rules

    def check_consistency(self) -> None:
        """Raise ValueError if the fitted attributes contradict each other."""
        if self.class_name in WORD_RULE_CLASSES:
            self.get_word_rules()
        counts = {
            value if name == "n_features_in_" else len(value)
            for record in (self, self.attributes.get("_tfidf", self))
            for name, value in record.attributes.items()
            if name == "n_features_in_"
            or (name in PER_COLUMN_ATTRIBUTES and isinstance(value, Vocabulary | np.ndarray))
        }
        if len(counts) > 1:
            raise ValueError(f"the terms and weights have different lengths: {sorted(counts)}")
        document_count = self.attributes.get("n_documents_")
        if document_count is not None:
            frequencies, total = (
                self.attributes["document_frequency_"],
                self.attributes["total_count_"],
            )
            is_in_range = (
                frequencies.min(initial=0) >= 0 and frequencies.max(initial=0) <= document_count
            )
            if not (is_in_range and total >= 0 and (document_count or not total)):
                raise ValueError(f"n_documents_ is {document_count}, which contradicts the counts")
        size = self.attributes.get("vocabulary_size_")
        if size is not None and size - len(self.attributes["vocabulary_"]) not in (1, 2):
            raise ValueError(f"vocabulary_size_ is {size}, which does not match the terms")


@dataclass(frozen=True)
class PipelineRecord(_FileRecord):
    steps: list[tuple[str, ModelRecord]]

    def iter_records(self) -> Iterator[EstimatorRecord]:
        for _, step in self.steps:
            yield from step.iter_records()


type ModelRecord = EstimatorRecord | PipelineRecord


def _iter_nested_records(values: Iterable[object]) -> Iterator[EstimatorRecord]:
    for value in values:
        if isinstance(value, EstimatorRecord | PipelineRecord):
            yield from value.iter_records()
        elif isinstance(value, list | tuple):
            yield from _iter_nested_records(value)


def get_data_versions() -> dict[str, str]:
    return {"python_unicode": unicodedata.unidata_version} | _native.get_data_versions()


def write_record(record: ModelRecord, path: FilePath) -> None:
    for estimator in record.iter_records():
        estimator.check_consistency()
    writer = ModelFileWriter()
    header = {"versions": get_data_versions(), "model": _encode_value(record, "model", writer)}
    if record.label_classes is not None:
        header["label_classes"] = record.label_classes
    writer.write_file(header, path)


def read_record(path: FilePath, allow_file_input: bool = False) -> ModelRecord:
    """Read a model file of any version, as records of the latest.

    The caller validates class names, parameters and attribute types.
    """
    reader = ModelFileReader(path)
    with report_corruption(path):
        header = reader.parse_header()
        record = _decode_value(header["model"], reader)
        if not isinstance(record, EstimatorRecord | PipelineRecord):
            raise ValueError("it holds no estimator")
        if (classes := header.get("label_classes")) is not None:
            if not isinstance(classes, list) or not all(isinstance(c, str) for c in classes):
                raise ValueError("label_classes is not a list of strings")
            record = replace(record, label_classes=tuple(classes))
        estimators = list(record.iter_records())
        for estimator in estimators:
            estimator.check_consistency()
        saved, current = header["versions"], get_data_versions()
        used = dict.fromkeys(name for each in estimators for name in _list_used_data(each))
        changes = [f"{n} {saved[n]} (now {current[n]})" for n in used if saved[n] != current[n]]
        opens_files = any(each.parameters.get("input") == "filename" for each in estimators)
    if opens_files and not allow_file_input:
        raise ModelFileError(
            f"{path} has input='filename', so it opens the local file that each document names. "
            "If you expect that, pass allow_file_input=True."
        )
    if changes:
        message = f"{path} was saved with {', '.join(changes)}, so some words may give other terms."
        warn_caller(message, VersionWarning)
    return record


@contextmanager
def report_corruption(path: FilePath) -> Iterator[None]:
    """Turn the errors that a malformed header causes into `ModelFileError`."""
    try:
        yield
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        re.PatternError,
        RecursionError,
    ) as error:
        raise ModelFileError(f"{path} is corrupt: {error}") from error


def _list_used_data(record: EstimatorRecord) -> Iterator[str]:
    parameters = record.parameters
    if record.class_name == "Analyzer":
        yield "icu"
        yield from ["python_unicode"] * bool(parameters.get("token_pattern"))
        # The stems of revision 1 are frozen, and a record holds its own stop list.
        is_frozen = record.get_word_rules().revision == 1
        yield from ["snowball"] * bool(parameters.get("stem") and not is_frozen)
    elif "analyzer" in parameters and not isinstance(parameters["analyzer"], EstimatorRecord):
        yield "icu" if parameters["analyzer"] is None else "python_unicode"


def _encode_value(value: Any, name: str, writer: ModelFileWriter) -> Json:
    """Return a JSON scalar, or an object whose one key gives the type of the parameter `name`."""

    def encode_items(items: Iterable[object]) -> list[Json]:
        return [_encode_value(item, name, writer) for item in items]

    match value.item() if isinstance(value, np.generic) else value:
        case None | bool() | int() | float() | str() as scalar:
            return scalar
        case PipelineRecord(steps):
            return {"pipeline": [[key, _encode_step(step, writer)] for key, step in steps]}
        case EstimatorRecord():
            return {"estimator": _encode_estimator(value, writer)}
        case _ if name == "random_state" and isinstance(value, np.random.RandomState):
            return None
        case WordRules():
            return {"word_rules": value.pack()}
        case Vocabulary(terms, irregular_mapping=None):
            text, lengths = pack_terms(terms)
            return {
                "terms": [
                    writer.add_array(np.frombuffer(text, np.uint8)),
                    writer.add_array(lengths),
                ]
            }
        case Vocabulary(irregular_mapping=Mapping() as mapping):
            return {"vocabulary": [encode_items(mapping), encode_items(mapping.values())]}
        case _ if name == "dtype":
            return {"dtype": np.dtype(value).name}
        case SparseRecord(data, indices, indptr, shape):
            return {"sparse": [*map(writer.add_array, (data, indices, indptr)), shape]}
        case _ if name == "feature_names_in_":
            return {"names": encode_items(value)}
        case np.ndarray() if value.dtype.kind in "biuf":
            if value.flags.f_contiguous and not value.flags.c_contiguous:
                return {"transposed": writer.add_array(value.T)}
            return {"array": writer.add_array(value)}
        case np.ndarray() if name.endswith("_") and value.ndim == 1 and value.dtype.kind in "OU":
            return {"labels": [value.dtype.kind, encode_items(value)]}
        case Mapping():
            return {"dict": [encode_items(value), encode_items(value.values())]}
        case frozenset() if name == "vocabulary":
            # scikit-learn sorts a set, but numbers the terms of a frozenset in iteration order.
            return {"list": encode_items(value)}
        case set() | frozenset():
            return {"set": sorted(encode_items(value), key=json.dumps)}
        case Collection() if not isinstance(value, bytes):
            return {"tuple" if isinstance(value, tuple) else "list": encode_items(value)}
    raise make_unsupported_value_error(name, value)


def make_unsupported_value_error(name: str, value: object) -> ValueError:
    kind = "Python code" if callable(value) else "an object"
    return ValueError(
        f"{name} is {kind} ({type(value).__name__}) that a model file cannot hold, "
        "because loading one runs no code. Use Analyzer's built-in options, or pickle the model."
    )


def _encode_step(step: ModelRecord, writer: ModelFileWriter) -> Json:
    if isinstance(step, PipelineRecord):
        return _encode_value(step, "steps", writer)
    return _encode_estimator(step, writer)


def _encode_estimator(record: EstimatorRecord, writer: ModelFileWriter) -> Json:
    parameters, attributes = (
        {name: _encode_value(value, name, writer) for name, value in values.items()}
        for values in (record.parameters, record.attributes)
    )
    return [record.class_name, parameters, attributes]


def _decode_value(node: Json, reader: ModelFileReader) -> Any:
    def decode_items(nodes: Json) -> list[Any]:
        return [_decode_value(item, reader) for item in nodes]

    if isinstance(node, list):
        raise ValueError("it holds a list without a type")
    if not isinstance(node, dict):
        return node
    ((kind, body),) = node.items()
    if kind in COLLECTION_TYPES:
        return COLLECTION_TYPES[kind](decode_items(body))
    match kind:
        case "estimator":
            return _decode_estimator(body, reader)
        case "pipeline":
            return _decode_pipeline(body, reader)
        case "dict" | "vocabulary":
            mapping = dict(zip(decode_items(body[0]), decode_items(body[1]), strict=True))
            return mapping if kind == "dict" else Vocabulary.from_mapping(mapping)
        case "terms":
            text, lengths = (reader.read_array(*descriptor) for descriptor in body)
            return Vocabulary(_validate_terms(unpack_terms((text, lengths))))
        case "word_rules":
            return WordRules.unpack(body)
        case "array":
            return reader.read_array(*body).copy()
        case "transposed":
            return reader.read_array(*body).copy().T
        case "sparse":
            data, indices, indptr = (reader.read_array(*array).copy() for array in body[:3])
            return SparseRecord(data, indices, indptr, tuple(body[3]))
        case "labels":
            return _decode_labels(*body)
        case "names":
            return np.array(list(map(str, body)), object)
        case "dtype":
            return np.sctypeDict[body]
    raise ValueError(f"it holds a value of the unknown kind {kind!r}")


def _validate_terms(terms: _native.TermList) -> _native.TermList:
    if not terms.is_valid_utf8():
        raise ValueError("its terms are not valid UTF-8")
    if not terms.is_sorted(get_thread_limit()) and len(set(terms.to_list())) < len(terms):
        raise ValueError("it has a duplicate term")
    return terms


def _decode_labels(kind: str, labels: list[Json]) -> NDArray[Any]:
    label_types = {"U": str, "O": str | int | float}[kind]
    if not (isinstance(labels, list) and all(isinstance(label, label_types) for label in labels)):
        raise ValueError("it has a label that is neither a string nor a number")
    return np.array(labels, kind)


def _decode_pipeline(body: Json, reader: ModelFileReader) -> PipelineRecord:
    def decode_step(step: Json) -> ModelRecord:
        if isinstance(step, dict):
            return _decode_pipeline(step["pipeline"], reader)
        return _decode_estimator(step, reader)

    return PipelineRecord([(str(key), decode_step(step)) for key, step in body])


def _decode_estimator(body: Json, reader: ModelFileReader) -> EstimatorRecord:
    class_name, *sections = body
    parameters, attributes = (
        {name: _decode_value(node, reader) for name, node in section.items()}
        for section in sections
    )
    record = EstimatorRecord(class_name, parameters, attributes)
    return _migrate_version_1(record) if reader.version == 1 else record


def _migrate_version_1(record: EstimatorRecord) -> EstimatorRecord:
    """Add what version 1 left implicit: revision 1 of the word rules, with its stop list."""
    if record.class_name not in WORD_RULE_CLASSES:
        return record
    parameters = dict(record.parameters)
    if record.class_name == "Analyzer":
        parameters |= REVISION_2_DEFAULTS
    rules = FIRST_RULES.resolve(parameters.get("language"), parameters.get("stop_words"))
    return EstimatorRecord(record.class_name, parameters, {**record.attributes, WORD_RULES: rules})
