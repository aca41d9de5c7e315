"""The native counting step for a subclass that overrides a step of scikit-learn's fit."""

from collections.abc import Callable, Iterable

import numpy as np

from quickbag._io.documents import DocumentSource
from quickbag._io.sparse import CsrMatrix
from quickbag._model.fit import FitOptions, fit_transform
from quickbag._model.vectorizer import VectorizerModel
from quickbag._model.vocabulary import EditableVocabulary, Term
from quickbag._sklearn import params
from quickbag._sklearn.private_api import FIT_HOOKS, SORT_HOOK, SklearnEstimator
from quickbag._sklearn.validation import wrap_arrays
from quickbag._text.spec import make_document_analyzer_spec


def count_unpruned_terms(
    vectorizer: SklearnEstimator, source: DocumentSource, fixed: EditableVocabulary | None
) -> tuple[dict[Term, int], CsrMatrix]:
    """Return the vocabulary and the counts, before ``binary`` and pruning are applied."""
    spec = params.read_text_spec(vectorizer)
    output = params.read_output_options(vectorizer)._replace(binary=False)
    if fixed is not None:
        arrays = VectorizerModel(spec, fixed.get_vocabulary(), output).transform(source)
        return fixed.get_dict(), wrap_arrays(arrays)
    # The core sorts the terms. An overridden sort may depend on the order of first occurrence.
    first_seen: dict[Term, None] = {}
    if SORT_HOOK in FIT_HOOKS.find_overrides(vectorizer):
        analyze = _record_terms(vectorizer.build_analyzer(), first_seen)
        spec = make_document_analyzer_spec(analyze, f"{SORT_HOOK} is overridden")
    result, arrays = fit_transform(spec, FitOptions(output=output), source)
    columns, counts = EditableVocabulary(result.vocabulary).get_dict(), wrap_arrays(arrays)
    if not first_seen:
        return dict(columns), counts
    reordered = counts[:, np.array([columns[term] for term in first_seen])].sorted_indices()
    return {term: column for column, term in enumerate(first_seen)}, reordered


def _record_terms(
    analyze: Callable[[object], Iterable[Term]], first_seen: dict[Term, None]
) -> Callable[[object], list[Term]]:
    def analyze_and_record(document: object) -> list[Term]:
        terms = list(analyze(document))
        first_seen.update(dict.fromkeys(terms))
        return terms

    return analyze_and_record
