"""Fits a `VectorizerModel`, from documents or from their counts."""

from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._io.containers import is_in_memory
from quickbag._io.documents import DocumentSource
from quickbag._model.counts import count_candidate_terms, count_terms, get_document_frequencies
from quickbag._model.pruning import PruningOptions, select_terms
from quickbag._model.vectorizer import OutputOptions, VectorizerModel
from quickbag._model.vocabulary import PlaceholderMap, Vocabulary
from quickbag._model.weighting import ColumnStatistics, TfidfOptions
from quickbag._native import CsrArrays, TermCounts
from quickbag._text.diagnostics import warn_of_mistokenized_text
from quickbag._text.pipeline import TextPipeline, compile_pipeline
from quickbag._text.spec import TextSpec


class FitOptions(NamedTuple):
    columns: PruningOptions | Vocabulary = PruningOptions()
    """How to choose the vocabulary, or a fixed one."""
    output: OutputOptions = OutputOptions()
    """For the counts. The fit adds the weighting."""
    tfidf: TfidfOptions | None = None

    @property
    def needs_idf(self) -> bool:
        return self.tfidf is not None and bool(self.tfidf.use_idf)

    @property
    def fixed_vocabulary(self) -> Vocabulary | None:
        return self.columns if isinstance(self.columns, Vocabulary) else None


class FitResult(NamedTuple):
    vocabulary: Vocabulary
    output: OutputOptions

    @property
    def idf(self) -> NDArray[np.floating] | None:
        return None if self.output.weighting is None else self.output.weighting.idf

    def make_model(self, spec: TextSpec) -> VectorizerModel:
        return VectorizerModel(spec, self.vocabulary, self.output)


def fit(spec: TextSpec, options: FitOptions, source: DocumentSource) -> FitResult:
    """Fit without building a matrix."""
    pipeline = compile_pipeline(spec)
    if isinstance(options.columns, Vocabulary):
        return fit_counts(count_candidate_terms(pipeline, source, options.columns), options)
    # With all token IDs in memory, rare n-grams are dropped before they are formed.
    is_loaded = is_in_memory(source.column) and spec.decoding.input == "content"
    if is_loaded and pipeline.native.sorts_ngrams:
        return _fit_corpus(pipeline, options.columns, options, source, with_matrix=False)[0]
    placeholders = PlaceholderMap()
    return fit_counts(
        count_terms(pipeline, source, placeholders.__getitem__), options, placeholders
    )


def fit_transform(
    spec: TextSpec, options: FitOptions, source: DocumentSource
) -> tuple[FitResult, CsrArrays]:
    """Fit, and also return what the model's ``transform`` would. The text is read once."""
    if isinstance(options.columns, Vocabulary):
        counts = VectorizerModel(spec, options.columns, options.output).transform(source)
        return fit_count_matrix(counts, options.columns, options)
    pipeline = compile_pipeline(spec)
    result, arrays = _fit_corpus(pipeline, options.columns, options, source, with_matrix=True)
    assert arrays is not None
    return result, arrays


def fit_counts(
    counts: TermCounts, options: FitOptions, placeholders: PlaceholderMap | None = None
) -> FitResult:
    if isinstance(options.columns, Vocabulary):
        vocabulary = options.columns
        frequencies = get_document_frequencies(counts, vocabulary) if options.needs_idf else None
    else:
        selection = select_terms(counts, options.columns, placeholders=placeholders)
        vocabulary = selection.vocabulary
        frequencies = selection.select_values(counts.document_frequencies)
    return _make_result(vocabulary, frequencies, counts.document_count, options)


def fit_count_matrix(
    counts: CsrArrays, vocabulary: Vocabulary, options: FitOptions
) -> tuple[FitResult, CsrArrays]:
    """Learn the idf of `counts`, and return their weights, which may overwrite them."""
    frequencies = ColumnStatistics.from_counts(counts)[0] if options.needs_idf else None
    result = _make_result(vocabulary, frequencies, len(counts.indptr) - 1, options)
    weighting = result.output.weighting
    return result, counts if weighting is None else weighting.apply(counts)


def _fit_corpus(
    pipeline: TextPipeline,
    pruning: PruningOptions,
    options: FitOptions,
    source: DocumentSource,
    with_matrix: bool,
) -> tuple[FitResult, CsrArrays | None]:
    """There are three native calls, because NumPy must break the ties and take the logarithm."""
    placeholders, diagnostics = PlaceholderMap(), _native.TokenizationDiagnostics()
    tokenize_corpus = partial(_native.TokenizedCorpus, diagnostics=diagnostics)
    # A corpus holds threads, which a stored traceback must not keep alive.
    with closing(pipeline.run(tokenize_corpus, source, placeholders.__getitem__)) as tokenized:
        warn_of_mistokenized_text(pipeline.spec, diagnostics)
        document_count = tokenized.document_count
        with_counts = pruning.may_prune(document_count) or bool(placeholders)
        with_counts |= options.needs_idf and pipeline.native.sorts_ngrams
        corpus = tokenized.build_vocabulary(
            with_counts=bool(with_counts),
            min_document_frequency=pruning.get_min_document_frequency(document_count),
            with_matrix=with_matrix,
        )
    with closing(corpus):
        counts = corpus.counts
        selection = select_terms(
            counts, pruning, placeholders=placeholders, has_dropped_terms=corpus.has_terms
        )
        vocabulary = selection.vocabulary

        def build_arrays(output: OutputOptions) -> CsrArrays:
            columns = selection.map_to_columns(len(counts.terms))
            arrays = corpus.to_csr(columns, len(vocabulary), output.make_native_options())
            return output.finish_arrays(arrays)

        if options.needs_idf and not with_counts:
            # Document frequencies are quicker to count in the matrix.
            return fit_count_matrix(build_arrays(options.output), vocabulary, options)
        frequencies = (
            selection.select_values(counts.document_frequencies) if options.needs_idf else None
        )
        result = _make_result(vocabulary, frequencies, document_count, options)
        return result, build_arrays(result.output) if with_matrix else None


def _make_result(
    vocabulary: Vocabulary,
    document_frequencies: NDArray[np.int64] | None,
    document_count: int,
    options: FitOptions,
) -> FitResult:
    if options.tfidf is None:
        return FitResult(vocabulary, options.output)
    if not document_count:
        raise ValueError("There are no documents to learn the idf from.")
    idf = None
    if options.needs_idf and document_frequencies is not None:
        idf = options.tfidf.compute_idf(document_frequencies, document_count, options.output.dtype)
    return FitResult(
        vocabulary, options.output._replace(weighting=options.tfidf.make_weighting(idf))
    )
