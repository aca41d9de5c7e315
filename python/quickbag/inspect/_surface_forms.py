"""The most frequent word or phrase of some documents for each stem."""

from collections import ChainMap
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from quickbag import _native
from quickbag._io.containers import Column
from quickbag._io.documents import DocumentSource, open_documents
from quickbag._model.counts import count_terms
from quickbag._model.vectorizer import VectorizerModel
from quickbag._model.vocabulary import Vocabulary
from quickbag._text.pipeline import compile_pipeline
from quickbag._text.spec import AnalyzerOptions, TextSpec


def make_surface_form_field(
    spec: TextSpec | None, terms: NDArray[np.object_], docs: Column | None
) -> dict[str, NDArray[np.object_]]:
    """Return the field ``surface_form`` of a table of `terms`, or no field unless `spec` stems.

    A term that `docs` lack is its own surface form.
    """
    if spec is None or docs is None or not (options := get_stemming_options(spec)):
        return {}
    forms = _find_surface_forms(spec, options, list(set(terms)), docs) if len(terms) else {}
    return merge_surface_forms(terms, [forms])


def merge_surface_forms(
    terms: NDArray[np.object_], mappings: Iterable[dict[str, str] | None]
) -> dict[str, NDArray[np.object_]]:
    """Return the field ``surface_form`` from each branch's forms, or no field if none stems."""
    if not (known := [mapping for mapping in mappings if mapping is not None]):
        return {}
    forms = ChainMap(*known)
    return {"surface_form": np.fromiter((forms.get(t, t) for t in terms), object, len(terms))}


def get_stemming_options(spec: TextSpec | None) -> AnalyzerOptions | None:
    """Return the options of `spec` if it has a stemmer."""
    options = spec and spec.options
    return options if isinstance(options, AnalyzerOptions) and options.stem else None


def _find_surface_forms(
    spec: TextSpec, options: AnalyzerOptions, stems: list[str], docs: Column
) -> dict[str, str]:
    """Count the terms of `docs` without stemming, and then stem each as a document of its own."""
    unstemmed_spec = spec._replace(options=options._replace(stem=False, strip_accents=False))
    counts = count_terms(compile_pipeline(unstemmed_spec), open_documents(docs))
    order = np.argsort(-counts.collection_frequencies, kind="stable")
    forms, stem_list = counts.terms.select(order), _native.TermList(stems)
    form_strings = forms.to_list()

    has_custom_tokens = options.token_pattern or any(s.name == "tokenize" for s in spec.steps)
    stemming_options = options._replace(
        token_pattern=r"\S+" if has_custom_tokens else None,
        stop_words=(),
        map_token_keys=(),
        strip_html=False,
        skip=0,
        break_ngrams=False,
    )
    model = VectorizerModel(TextSpec(stemming_options), Vocabulary(stem_list))
    matches = model.transform(DocumentSource(form_strings))
    rows, columns = np.repeat(np.arange(len(forms)), np.diff(matches.indptr)), matches.indices
    # A phrase also matches its shorter n-grams.
    is_whole_form = _count_spaces(forms)[rows] == _count_spaces(stem_list)[columns]
    columns, first_matches = np.unique(columns[is_whole_form], return_index=True)
    pairs = zip(columns.tolist(), rows[is_whole_form][first_matches].tolist(), strict=True)
    return {stems[column]: form_strings[row] for column, row in pairs}


def _count_spaces(terms: _native.TermList) -> NDArray[np.intp]:
    offsets = np.flatnonzero(np.frombuffer(terms.get_text(), np.uint8) == ord(" "))
    return np.diff(np.searchsorted(offsets, terms.get_lengths().cumsum(dtype=np.intp)), prepend=0)
