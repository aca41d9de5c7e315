"""SearchIndex."""

import copy
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._config import get_thread_limit
from quickbag._io.atomic import FilePath
from quickbag._io.containers import Column
from quickbag._io.documents import DocumentSource, open_documents
from quickbag._model.document_ids import DocumentId, DocumentIds, IdArray, convert_ids
from quickbag._model.hit_limits import validate_limits
from quickbag._model.parameters import CONSTRAINTS, make_unfitted_record
from quickbag._model.records import WORD_RULES, EstimatorRecord, write_record
from quickbag._model.restore import restore_text_spec
from quickbag._model.vocabulary import Vocabulary, downcast_unsigned
from quickbag._text.pipeline import NativeJob, compile_pipeline
from quickbag._text.spec import make_callable_spec
from quickbag._text.word_rules import WordRules

type Hits = np.recarray[tuple[int], np.dtype[np.record]]

MAX_K1 = 1e6
TEXT_TYPES = str, bytes
STATE_VERSION = 1
INTEGER_HIT, STRING_HIT = (
    np.dtype((np.record, [("query", np.int64), ("document", id_type), ("score", np.float64)]))
    for id_type in (np.int64, object)
)


class _Contents(NamedTuple):
    """A row means the same in both. Dropping removed rows renumbers them, and makes a new pair."""

    native: _native.SearchIndex
    ids: DocumentIds


class SearchIndex:
    """Search documents by BM25 or cosine similarity, while they are added and removed.

    Results are exact, and scores always equal those of a fresh index of the current documents.
    Threads may search while another thread adds or removes. The index keeps no text.

    Parameters
    ----------
    analyzer : Analyzer or callable, default=None
        Returns the terms of a document or a query. None means ``Analyzer(min_length=1)``. The index
        keeps a copy of an `Analyzer`, with its word rules.
    scoring : {"bm25", "cosine"}, default="bm25"
        Lucene's BM25, or the cosine between vectors weighted as by ``TfidfVectorizer``.
    k1 : float, default=1.5
        For BM25, how slowly the repetitions of a term stop adding to the score.
    b : float, default=0.75
        For BM25, how much a document's length counts against it, from 0 to 1.

    Examples
    --------
    >>> from quickbag import SearchIndex
    >>> index = SearchIndex().add(["red apples", "green apples and pears", "red wine"])
    >>> index.search("red apples").document.tolist()
    [0, 2, 1]
    >>> index.remove([0]).search(["pears", "wine"])[["query", "document"]].tolist()
    [(0, 1), (1, 2)]
    """

    def __init__(
        self,
        analyzer: Callable[[Any], Iterable[str]] | None = None,
        *,
        scoring: Literal["bm25", "cosine"] = "bm25",
        k1: float = 1.5,
        b: float = 0.75,
    ) -> None:
        if analyzer is None:
            self._initialize(make_unfitted_record("Analyzer", {"min_length": 1}), scoring, k1, b)
        elif callable(analyzer):
            self._initialize(_copy_analyzer(analyzer), scoring, k1, b)
        else:
            raise TypeError(f"analyzer must be an Analyzer, a callable or None; got {analyzer!r}.")

    def _initialize(self, analyzer: Any, scoring: str, k1: float, b: float) -> None:
        if not CONSTRAINTS["k1"](k1) or k1 > MAX_K1:
            raise ValueError(f"k1 must be a number from 0 to {MAX_K1:,.0f}; got {k1!r}.")
        if not CONSTRAINTS["b"](b):
            raise ValueError(f"b must be a number from 0 to 1; got {b!r}.")
        if isinstance(analyzer, EstimatorRecord):
            if analyzer.class_name != "Analyzer":
                raise ValueError(f"analyzer is a {analyzer.class_name}, not an Analyzer")
            spec = restore_text_spec(analyzer)
        elif hasattr(analyzer, "_get_text_spec"):
            spec = analyzer._get_text_spec()
        else:
            spec = make_callable_spec(analyzer, "analyzer is a callable")
        self._analyzer, self._scoring = analyzer, (scoring, float(k1), float(b))
        self._pipeline = compile_pipeline(spec)
        self._contents = _Contents(_native.SearchIndex(*self._scoring), DocumentIds())
        self._write_lock = threading.RLock()

    def __len__(self) -> int:
        return self._contents.native.count_documents()

    def __contains__(self, document_id: DocumentId) -> bool:
        return bool(self._contents.ids.find_rows(convert_ids("An ID", [document_id]))[1][0])

    def __repr__(self) -> str:
        return f"<SearchIndex of {len(self):,} documents, scoring={self._scoring[0]!r}>"

    @property
    def ids(self) -> IdArray:
        """The IDs of the documents, in the order in which they were added."""
        return self._contents.ids.list_live_ids()

    def add(self, docs: Column, ids: Iterable[DocumentId] | None = None) -> Self:
        """Add documents, and return the index. After an error, none has been added.

        Parameters
        ----------
        docs : iterable or column of str
            The documents.
        ids : iterable of int or of str, default=None
            A new, distinct ID for each document. The default counts on from the highest integer ID
            that the index has ever had, or from 0.
        """
        if isinstance(docs, Mapping):
            raise TypeError(
                "docs is a mapping. For texts by ID, call add(docs.values(), ids=docs)."
            )
        if ids is not None and any(isinstance(each, set | frozenset) for each in (docs, ids)):
            raise TypeError("docs and ids are paired in order, so neither may be a set.")
        new_ids = None if ids is None else convert_ids("ids", ids)
        batch = self._run(_native.DocumentBatch, open_documents(docs))
        count = batch.document_count
        if new_ids is not None and len(new_ids) != count:
            raise ValueError(f"len(ids) is {len(new_ids):,}, but there are {count:,} documents.")
        if not count:
            return self
        with self._write_lock:
            native, table = self._contents
            old_count = native.count_documents()
            table.prepare_rows(table.make_default_ids(count) if new_ids is None else new_ids)
            try:
                native.add(batch, get_thread_limit())
            finally:
                # Ctrl-C may also arrive just after the core has added the rows.
                if native.count_documents() > old_count:
                    table.commit_rows(count)
        if count >= old_count:
            # Smaller additions are indexed together, by the next search.
            native.refresh(get_thread_limit())
        return self

    def remove(self, ids: DocumentId | Iterable[DocumentId]) -> Self:
        """Remove the documents with these IDs, and return the index.

        Raises
        ------
        ValueError
            If an ID is not in the index. Nothing is removed then.
        """
        ids = convert_ids("ids", ids)
        with self._write_lock:
            native, table = self._contents
            rows = table.require_rows("ids", ids)
            try:
                native.remove(rows)
            finally:
                table.remove_rows(rows)
            if native.is_mostly_removed():
                self._import_documents(self._export_documents())
        return self

    def search(
        self,
        queries: str | Column,
        k: int | None = 10,
        threshold: float | None = None,
        allowed_ids: Iterable[DocumentId] | None = None,
    ) -> Hits:
        """Return the best documents for each query, among those that share a term with it.

        Parameters
        ----------
        queries : str, or iterable or column of str
            One query, or a batch, which is searched in parallel.
        k : int or None, default=10
            The maximum number of hits for each query. Ties go to the document that was added first.
            None keeps all hits that reach `threshold`.
        threshold : float, default=None
            The minimum score.
        allowed_ids : iterable of int or of str, default=None
            Only these documents can be hits. Their scores do not change.

        Returns
        -------
        hits : numpy.recarray
            The fields are ``query`` (its index in the batch), ``document`` (the ID) and ``score``.
            Hits are ordered by query, and then from the best to the worst.
        """
        limits, (native, table) = validate_limits(k, threshold), self._contents
        rows = None if allowed_ids is None else table.require_rows("allowed_ids", allowed_ids)
        if isinstance(queries, TEXT_TYPES):
            source = DocumentSource([queries])
        elif queries is None or np.isscalar(queries):
            raise TypeError(f"queries must be a str or an iterable of str; got {queries!r}.")
        else:
            source = open_documents(queries)
        values = self._run(partial(native.search, limits, rows), source)
        return _make_hits(values, table.by_row)

    def save(self, path: FilePath) -> None:
        """Write a model file, which `quickbag.load` opens without scikit-learn or SciPy.

        The file is replaced atomically. An analyzer that holds a Python callable is refused.
        """
        write_record(self._make_record(), path)

    def _run[T](self, job: NativeJob[T], source: DocumentSource) -> T:
        pipeline = self._pipeline
        # A pipeline memoizes map_token, which must not grow with every query.
        return (compile_pipeline(pipeline.spec) if pipeline.spec.steps else pipeline).run(
            job, source
        )

    def _export_documents(self) -> dict[str, Any]:
        with self._write_lock:
            native, table = self._contents
            (terms, counts), ids = native.export_counts(), table.list_live_ids()
            next_id = table.next_id
        return {
            "vocabulary_": Vocabulary(terms),
            "entry_counts_": downcast_unsigned(np.diff(counts.indptr)),
            "columns_": downcast_unsigned(counts.indices),
            "counts_": downcast_unsigned(counts.data.astype(np.uint32)),
            "ids_": ids,
            "next_id_": next_id,
        }

    def _import_documents(self, attributes: Mapping[str, Any]) -> None:
        """Replace the contents with what `_export_documents` returned, which a file may falsify."""
        vocabulary, next_id = attributes["vocabulary_"], attributes["next_id_"]
        arrays = [attributes[name] for name in ("entry_counts_", "columns_", "counts_")]
        if any(each.ndim != 1 or each.dtype.kind != "u" or each.itemsize > 4 for each in arrays):
            raise ValueError("the counts are not vectors of unsigned integers")
        if vocabulary.irregular_mapping is not None or type(next_id) is not int or next_id < 0:
            raise ValueError("vocabulary_ or next_id_ is malformed")
        (entry_counts, columns, counts), ids = arrays, convert_ids("ids_", attributes["ids_"])
        if len(ids) != len(entry_counts):
            raise ValueError(f"there are {len(ids):,} IDs for {len(entry_counts):,} documents")
        native, table = _native.SearchIndex(*self._scoring), DocumentIds(next_id)
        indptr = np.cumulative_sum(entry_counts, dtype=np.int64, include_initial=True)
        native.import_counts(
            vocabulary.terms, indptr, columns.astype(np.int32), counts.astype(np.float32)
        )
        native.refresh(get_thread_limit())
        if len(ids):
            table.prepare_rows(ids)
            table.commit_rows(len(ids))
        self._contents = _Contents(native, table)

    def _make_record(self) -> EstimatorRecord:
        analyzer = self._analyzer
        if hasattr(analyzer, "_make_record"):
            analyzer = analyzer._make_record()
        names, values = ("analyzer", "scoring", "k1", "b"), (analyzer, *self._scoring)
        parameters = dict(zip(names, values, strict=True))
        return EstimatorRecord("SearchIndex", parameters, self._export_documents())

    @classmethod
    def _from_record(cls, record: EstimatorRecord) -> Self:
        if not isinstance(record.parameters["analyzer"], EstimatorRecord):
            raise ValueError("analyzer is not an Analyzer")
        index = cls.__new__(cls)
        index._initialize(**record.parameters)
        index._import_documents(record.attributes)
        return index

    def __getstate__(self) -> dict[str, Any]:
        """The state names no private class, so that those can move."""
        analyzer, state = self._analyzer, self._export_documents()
        if isinstance(analyzer, EstimatorRecord):
            analyzer = dict(analyzer.parameters), analyzer.get_word_rules().pack()
        return state | {
            "version": STATE_VERSION,
            "analyzer": analyzer,
            "scoring": self._scoring,
            "vocabulary_": state["vocabulary_"].pack(),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > STATE_VERSION:
            raise ValueError(
                f"This pickled SearchIndex has version {state['version']}, and this quickbag reads "
                f"up to version {STATE_VERSION}. A newer quickbag may open it."
            )
        analyzer = state["analyzer"]
        if not callable(analyzer):
            parameters, rules = analyzer
            analyzer = EstimatorRecord(
                "Analyzer", parameters, {WORD_RULES: WordRules.unpack(rules)}
            )
        self._initialize(analyzer, *state["scoring"])
        self._import_documents(state | {"vocabulary_": Vocabulary.unpack(state["vocabulary_"])})


def _make_hits(values: NDArray[np.int64], ids_by_row: IdArray) -> Hits:
    """Return the core's hits, with IDs for rows. For one query, field access would be slow."""
    rows = values[1::3]
    hits = np.ndarray.__new__(np.recarray, len(rows), INTEGER_HIT, values)
    if ids_by_row.dtype.hasobject:
        hits = hits.astype(STRING_HIT)
        hits["document"] = ids_by_row[rows]
    else:
        rows[...] = ids_by_row.take(rows)
    return cast("Hits", hits)


def _copy_analyzer[T](analyzer: T) -> T:
    """Return a copy of an `Analyzer` that later edits do not reach, or a plain callable."""
    if not hasattr(analyzer, "_get_text_spec"):
        return analyzer
    copied = copy.copy(analyzer)
    for name, value in vars(copied).items():
        if isinstance(value, list | set | dict):
            vars(copied)[name] = copy.copy(value)
    return copied
