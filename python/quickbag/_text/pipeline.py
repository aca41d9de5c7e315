"""`TextPipeline`: runs a spec's Python stages, and passes their output to a native job."""

import re
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, Literal, NoReturn

import numpy as np

from quickbag import _native
from quickbag._config import get_process_count, get_thread_limit
from quickbag._errors import warn_caller
from quickbag._io import containers
from quickbag._io.containers import Column
from quickbag._io.documents import DocumentSource, is_missing, raise_invalid_document, require_text
from quickbag._text.analyzer_stages import compile_analyzer_stages
from quickbag._text.patterns import find_equivalent_pattern
from quickbag._text.processes import map_in_processes, pack_tokens
from quickbag._text.sklearn_stages import compile_sklearn_stages
from quickbag._text.spec import AnalyzerOptions, PythonStep, SklearnOptions, StepName, TextSpec
from quickbag._text.stages import CompiledStages, Engine, TokenMapper

CACHE_SIZE = 32
FILE_INPUTS = ("file", "filename")
UTF8_NAMES = frozenset({"utf-8", "utf8", "UTF-8", "UTF8", "utf_8"})

type ItemKind = Literal["text", "utf8", "tokens", "features"]
type NativeJob[T] = Callable[[_native.TextPipeline, _native.Source], T]
type TokenEncoder = Callable[[object], bytes]
"""Returns the bytes that the core counts for a token that is not a string."""


def raise_non_string_token(token: object) -> NoReturn:
    raise TypeError(f"Terms must be strings here; got one of type {type(token).__name__}.")


def compile_pipeline(spec: TextSpec) -> TextPipeline:
    """Return the pipeline of `spec`. Its compiled stages are cached by value."""
    pipeline = _build_pipeline(spec)
    for message in pipeline._stages.warnings:
        warn_caller(message)
    return pipeline


def _build_pipeline(spec: TextSpec) -> TextPipeline:
    functions: dict[StepName, Any] = {}
    reasons: tuple[tuple[StepName, str], ...] = ()
    tokenizer = pattern = None
    for step in spec.steps:
        functions[step.name] = step.function
        reasons += ((step.name, step.reason),)
        if step.name == "tokenize" and isinstance(spec.options, AnalyzerOptions):
            tokenizer = _IdentityKey(step.function)
        elif step.name in ("tokenize", "analyze"):
            pattern = find_equivalent_pattern(step.function)
    return TextPipeline(spec, _compile_stages(spec.options, reasons, tokenizer, pattern), functions)


class _IdentityKey:
    """A cache key that compares an object by identity and, if possible, does not keep it alive."""

    def __init__(self, target: object) -> None:
        self._hash = id(target)
        self.get_target: Callable[[], Any]
        try:
            self.get_target = weakref.ref(target)
        except TypeError:
            self.get_target = lambda: target

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _IdentityKey) and self.get_target() is other.get_target()

    def __hash__(self) -> int:
        return self._hash


@lru_cache(CACHE_SIZE)
def _compile_stages(
    options: SklearnOptions | AnalyzerOptions,
    reasons: tuple[tuple[StepName, str], ...],
    tokenizer: _IdentityKey | None,
    pattern: re.Pattern[str] | None,
) -> CompiledStages:
    if isinstance(options, SklearnOptions):
        return compile_sklearn_stages(options, dict(reasons), pattern)
    tokenize = None if tokenizer is None else tokenizer.get_target()
    return compile_analyzer_stages(options, dict(reasons), tokenize)


class TextPipeline:
    __slots__ = ("_functions", "_stages", "native", "spec")

    def __init__(
        self, spec: TextSpec, stages: CompiledStages, functions: Mapping[StepName, Any]
    ) -> None:
        self.spec, self._stages, self._functions, self.native = (
            spec,
            stages,
            functions,
            stages.native,
        )
        if "map_token" in functions and stages.build_native:
            mapper = _make_token_mapper(functions["map_token"], stages.original_keys)
            self.native = stages.build_native(mapper)

    def describe_engine(self) -> Engine:
        engine, reason = self._stages.engine, self._get_decode_fallback_reason()
        if reason is None or "decode" in engine.python_steps:
            return engine
        return replace(
            engine,
            python_steps=("decode", *engine.python_steps),
            reason=f"{reason}; {engine.reason}",
        )

    def run[T](
        self,
        job: NativeJob[T],
        source: DocumentSource,
        encode_token: TokenEncoder = raise_non_string_token,
        is_hashed: bool = False,
    ) -> T:
        """Return ``job(native pipeline, native source)`` for the documents of `source`."""
        column, first_row, progress, needs_progress_bar = source
        if needs_progress_bar:
            with source.track_progress() as tracked:
                return self.run(job, tracked, encode_token, is_hashed)
        stages, decoding, arrow_column = self._stages, self.spec.decoding, None
        decodes_in_python = decoding.input in FILE_INPUTS or "decode" in self._functions
        if type(column) is not list:
            if (
                stages.python_stages[:1] in ((), ("require_text",))
                and "decode" not in self._functions
            ):
                column = containers.select_array_column(column)
            arrow_column = containers.import_arrow_column(column)

        items: Column | _native.ArrowColumn
        kind: ItemKind = "text"
        is_packed = False
        convert: Callable[[int, object], str | bytes]
        if stages.python_stages or decodes_in_python:
            if arrow_column is not None:
                _validate_arrow_column(arrow_column, first_row)
            items = self._decode_documents(containers.iter_documents(column), first_row)
            if stages.python_stages and (process_count := get_process_count()) > 1:
                task = partial(_run_stages_in_worker, _strip_local_steps(self.spec))
                items, is_packed = map_in_processes(task, items, first_row, process_count), True
            else:
                items = self._run_python_stages(items, first_row)
            convert = _require_returned_text if stages.python_stages else require_text
            if stages.is_pretokenized:
                kind = "features" if is_hashed and stages.allows_any_token else "tokens"
                convert = partial(_convert_token, encode_token if stages.allows_any_token else None)
        elif arrow_column is not None:
            missing_value = getattr(getattr(column, "dtype", None), "na_value", None)
            items, convert = arrow_column, lambda row, _: self._read_text(row, missing_value)
        else:
            items = column if type(column) is list else containers.iter_native_items(column)
            kind, convert = "utf8" if decoding.encoding in UTF8_NAMES else "text", self._read_text
        return job(
            self.native,
            _native.Source(
                items, kind, convert, first_row, progress, get_thread_limit(), is_packed
            ),
        )

    def _get_decode_fallback_reason(self) -> str | None:
        if "decode" in self._functions:
            return next(step.reason for step in self.spec.steps if step.name == "decode")
        kind = self.spec.decoding.input
        return f"input is {kind!r}" if kind in FILE_INPUTS else None

    def _accepts_missing(self) -> bool:
        options = self.spec.options
        return isinstance(options, AnalyzerOptions) and options.missing == "empty"

    def _decode_document(self, row: int, document: Any) -> object:
        """Do what scikit-learn's ``decode`` does, with the row in any error."""
        kind, encoding, decode_error = self.spec.decoding
        if self._accepts_missing() and is_missing(document):
            return ""
        if document is np.nan:
            raise_invalid_document(row, document)
        if kind == "filename":
            with open(document, "rb") as file:
                document = file.read()
        elif kind == "file":
            document = document.read()
        try:
            return (
                document.decode(encoding, decode_error) if isinstance(document, bytes) else document
            )
        except UnicodeDecodeError as error:
            error.add_note(f"This is the document in row {row}. Set encoding or decode_error.")
            raise

    def _read_text(self, row: int, document: object) -> str:
        return require_text(row, self._decode_document(row, document))

    def _decode_documents(self, documents: Column, first_row: int) -> Column:
        if "decode" not in self._functions:
            unchanged: set[type] = {str, list} if self.spec.decoding.input == "content" else set()
            return _convert_documents(self._decode_document, documents, unchanged, first_row)
        decode = self._functions["decode"]
        if self._accepts_missing():
            return ("" if is_missing(document) else decode(document) for document in documents)
        return _map_documents(decode, documents)

    def _run_python_stages(self, items: Column, first_row: int) -> Column:
        check = require_text
        for stage in self._stages.python_stages:
            if stage == "require_text":
                items = _convert_documents(check, items, {str}, first_row)
            else:
                items = _map_documents(stage if callable(stage) else self._functions[stage], items)
                check = _require_returned_text
        return items


def _strip_local_steps(spec: TextSpec) -> TextSpec:
    """Return `spec` without the functions that only the calling process runs."""
    steps = (
        PythonStep(step.name, None, step.reason) if step.name in ("decode", "map_token") else step
        for step in spec.steps
    )
    return spec._replace(steps=tuple(steps))


def _run_stages_in_worker(spec: TextSpec, documents: list[object], first_row: int) -> list[object]:
    pipeline = _build_pipeline(spec)
    results = pipeline._run_python_stages(documents, first_row)
    return [pack_tokens(row) for row in results] if pipeline._stages.is_pretokenized else [*results]


def _require_returned_text(row: int, document: object) -> str:
    """`require_text` for the result of a user's preprocessor."""
    if not isinstance(document, str):
        raise ValueError(
            f"The preprocessor must return a str, but for row {row} it returned "
            f"{type(document).__name__}."
        )
    return require_text(row, document)


def _validate_arrow_column(column: _native.ArrowColumn, first_row: int) -> None:
    """Raise for invalid UTF-8. Nulls are left to the Python stages, which may accept them."""
    source = _native.Source(column, "text", lambda *_: "", first_row, None, get_thread_limit())
    _native.validate_source(source)


def _convert_token(encode_token: TokenEncoder | None, row: int, token: object) -> bytes:
    if encode_token is None:
        raise TypeError(
            f"Row {row} has a token of type {type(token).__name__}; it must be a string."
        )
    return encode_token(token)


def _map_documents(function: Callable[[Any], object] | None, documents: Column) -> Column:
    if function is None:
        return documents
    # With map(), a StopIteration from the user's function would silently end the corpus.
    return (function(document) for document in documents)


def _convert_documents(
    convert: Callable[[int, Any], object], documents: Column, unchanged: set[type], first_row: int
) -> Iterator[object]:
    """Yield each document, or ``convert(row, document)`` if its type is not in `unchanged`."""
    if type(documents) is list:
        # Checking a copy at once is quicker than passing it through a generator.
        documents = tuple(documents)
        if set(map(type, documents)) <= unchanged:
            return iter(documents)
    return (
        document if type(document) in unchanged else convert(row, document)
        for row, document in enumerate(documents, first_row)
    )


def _make_token_mapper(map_token: Any, original_keys: Mapping[str, str]) -> TokenMapper:
    """Memoize `map_token` for one call. A lock serializes the calls from worker threads."""
    replacements, lock = {"": ""}, threading.Lock()

    def look_up(token: str) -> object:
        return map_token.get(token, map_token.get(original_keys.get(token), token))

    compute = look_up if isinstance(map_token, Mapping) else map_token

    def add_replacement(token: str) -> str:
        replacement = compute(token)
        if not isinstance(replacement, str | None):
            raise TypeError(
                f"map_token must return a str or None; got {replacement!r} for {token!r}."
            )
        return replacements.setdefault(token, replacement or "")

    def map_tokens(tokens: list[str]) -> list[str]:
        with lock:
            return [replacements[t] if t in replacements else add_replacement(t) for t in tokens]

    return map_tokens
