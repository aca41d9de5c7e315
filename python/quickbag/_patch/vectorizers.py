"""The patched methods of scikit-learn's ``CountVectorizer`` and ``TfidfVectorizer``.

Each returns ``NotImplemented`` if the original method must run, which then calls the patched
methods of the steps that it delegates to.
"""

from typing import Any

from sklearn.feature_extraction import DictVectorizer, text

from quickbag._count import invert_rows, list_feature_names
from quickbag._model import fit as fitting
from quickbag._model.vectorizer import VectorizerModel
from quickbag._model.vocabulary import Vocabulary
from quickbag._model.weighting import Weighting
from quickbag._native import TermList
from quickbag._patch.dispatch import Method, make_dispatcher
from quickbag._patch.inputs import may_wrap_around, open_plain_documents
from quickbag._sklearn import params, plain_vocabulary, private_api
from quickbag._sklearn.overrides import count_unpruned_terms
from quickbag._sklearn.plain_vocabulary import assign_vocabulary, compile_vocabulary
from quickbag._sklearn.private_api import HookGroup, SklearnEstimator, fit_method
from quickbag._sklearn.validation import wrap_arrays
from quickbag._sklearn.vectorizer import warn_of_uppercase
from quickbag._text.diagnostics import is_tokenization_checked
from quickbag._tfidf import make_transformer, read_weighting


def get_state(vectorizer: SklearnEstimator) -> Any:
    plain_vocabulary.materialize_attributes(vectorizer)
    return NotImplemented


def allows_lazy_state(vectorizer: SklearnEstimator) -> bool:
    """An overridden ``__getstate__`` may copy ``__dict__``, whose lazy containers skops stores."""
    return type(vectorizer).__getstate__ in STATE_GETTERS.values()


def fit_counts(vectorizer: SklearnEstimator, raw_documents: Any, y: object = None) -> Any:
    if getattr(vectorizer.fit_transform, "__func__", None) is not COUNT_METHODS["fit_transform"]:
        return NotImplemented
    return _fit(vectorizer, raw_documents, is_weighted=False, with_matrix=False)


def fit_transform_counts(vectorizer: SklearnEstimator, raw_documents: Any, y: object = None) -> Any:
    return _fit(vectorizer, raw_documents, is_weighted=False, with_matrix=True)


def fit_weights(vectorizer: SklearnEstimator, raw_documents: Any, y: object = None) -> Any:
    if not _inherits_count_method(vectorizer, "fit_transform"):
        return NotImplemented
    return _fit(vectorizer, raw_documents, is_weighted=True, with_matrix=False)


def fit_transform_weights(
    vectorizer: SklearnEstimator, raw_documents: Any, y: object = None
) -> Any:
    if not _inherits_count_method(vectorizer, "fit_transform"):
        return NotImplemented
    return _fit(vectorizer, raw_documents, is_weighted=True, with_matrix=True)


def _inherits_count_method(vectorizer: SklearnEstimator, name: str) -> bool:
    """A user's class may come between ``TfidfVectorizer`` and ``CountVectorizer`` in the MRO."""
    method = getattr(super(text.TfidfVectorizer, vectorizer), name)
    return getattr(method, "__func__", None) is COUNT_METHODS[name]


@fit_method
def _fit(vectorizer: SklearnEstimator, documents: Any, is_weighted: bool, with_matrix: bool) -> Any:
    # max_features ranks by counts that may have wrapped around, even those of dropped terms.
    if HOOKS.find_overrides(vectorizer) or (
        vectorizer.max_features and may_wrap_around(vectorizer)
    ):
        return NotImplemented
    if (source := open_plain_documents(vectorizer, documents)) is None:
        return NotImplemented
    if is_weighted:
        private_api.warn_of_integer_dtype(vectorizer)
    private_api.validate_ngram_range(vectorizer)
    private_api.warn_of_unused_parameters(vectorizer)
    _load_fixed_vocabulary(vectorizer)
    output = params.read_output_options(vectorizer)
    tfidf = params.read_tfidf_options(vectorizer) if is_weighted else None
    if not vectorizer.fixed_vocabulary_:
        pruning = params.read_pruning_options(vectorizer, output)
        pruning = pruning._replace(sklearn_ranking_dtype=params.get_sum_dtype(output.dtype))
        options = fitting.FitOptions(pruning, output, tfidf)
    elif (fixed := compile_vocabulary(vectorizer)) is None:
        return NotImplemented
    else:
        options = fitting.FitOptions(fixed, output, tfidf)
        if vectorizer.lowercase:
            warn_of_uppercase(fixed)
    spec = params.read_text_spec(vectorizer)
    with is_tokenization_checked.set(False):
        if with_matrix:
            result, arrays = fitting.fit_transform(spec, options, source)
        else:
            result = fitting.fit(spec, options, source)
    if tfidf is not None:
        column_count = len(result.vocabulary)
        vectorizer._tfidf = make_transformer(text.TfidfTransformer, tfidf, result.idf, column_count)
    if not vectorizer.fixed_vocabulary_:
        assign_vocabulary(vectorizer, result.vocabulary, allows_lazy_state(vectorizer))
    return wrap_arrays(arrays) if with_matrix else vectorizer


def _load_fixed_vocabulary(vectorizer: SklearnEstimator) -> None:
    if (vocabulary := Vocabulary.from_distinct_strings(vectorizer.vocabulary)) is None:
        private_api.load_fixed_vocabulary(vectorizer)
    else:
        vectorizer.fixed_vocabulary_ = True
        assign_vocabulary(vectorizer, vocabulary, allows_lazy_state(vectorizer))


def transform_counts(vectorizer: SklearnEstimator, raw_documents: Any) -> Any:
    if HOOKS.find_overrides(vectorizer):
        return NotImplemented
    if "vocabulary_" not in vectorizer.__dict__ and not hasattr(vectorizer, "vocabulary_"):
        _load_fixed_vocabulary(vectorizer)
    return _transform(vectorizer, raw_documents, compile_vocabulary(vectorizer), None)


def transform_weights(vectorizer: SklearnEstimator, raw_documents: Any) -> Any:
    if (
        type(tfidf := vectorizer.__dict__.get("_tfidf")) is not text.TfidfTransformer
        or HOOKS.find_overrides(vectorizer)
        or not _inherits_count_method(vectorizer, "transform")
        or (vocabulary := compile_vocabulary(vectorizer)) is None
        or tfidf.__dict__.get("n_features_in_", len(getattr(tfidf, "idf_", ()))) != len(vocabulary)
    ):
        return NotImplemented
    return _transform(vectorizer, raw_documents, vocabulary, read_weighting(tfidf))


def _transform(
    vectorizer: SklearnEstimator,
    documents: Any,
    vocabulary: Vocabulary | None,
    weighting: Weighting | None,
) -> Any:
    if vocabulary is None or (source := open_plain_documents(vectorizer, documents)) is None:
        return NotImplemented
    output = params.read_output_options(vectorizer, weighting)
    model = VectorizerModel(params.read_text_spec(vectorizer), vocabulary, output)
    matrix = wrap_arrays(model.transform(source))
    return matrix if len(matrix.indptr) > 1 else NotImplemented


def count_terms(vectorizer: SklearnEstimator, raw_documents: Any, fixed_vocab: bool) -> Any:
    """The counting step of an original method, which calls a subclass's overrides around it."""
    vocabulary = compile_vocabulary(vectorizer) if fixed_vocab else None
    source = open_plain_documents(vectorizer, raw_documents)
    if source is None or (fixed_vocab and vocabulary is None):
        return NotImplemented
    if vocabulary is None:
        with is_tokenization_checked.set(False):
            return count_unpruned_terms(vectorizer, source, None)
    output = params.read_output_options(vectorizer)._replace(binary=False)
    model = VectorizerModel(params.read_text_spec(vectorizer), vocabulary, output)
    return vectorizer.vocabulary_, wrap_arrays(model.transform(source))


def get_feature_names(vectorizer: SklearnEstimator, input_features: object = None) -> Any:
    terms = _get_ordered_terms(vectorizer)
    return NotImplemented if terms is None else list_feature_names(terms)


def invert_matrix(vectorizer: SklearnEstimator, X: Any) -> Any:
    terms = _get_ordered_terms(vectorizer)
    return NotImplemented if terms is None else invert_rows(terms, X)


def _get_ordered_terms(vectorizer: SklearnEstimator) -> TermList | None:
    vocabulary = None if HOOKS.find_overrides(vectorizer) else compile_vocabulary(vectorizer)
    return None if vocabulary is None or vocabulary.irregular_mapping else vocabulary.terms


STATE_GETTERS = {
    owner: make_dispatcher(owner, "__getstate__", get_state)
    for owner in (text.CountVectorizer, DictVectorizer)
}
COUNT_IMPLEMENTATIONS: dict[str, Method] = {
    "fit": fit_counts,
    "fit_transform": fit_transform_counts,
    "transform": transform_counts,
    "get_feature_names_out": get_feature_names,
    "inverse_transform": invert_matrix,
    private_api.COUNT_HOOK: count_terms,
}
COUNT_METHODS = {
    name: make_dispatcher(text.CountVectorizer, name, implementation)
    for name, implementation in COUNT_IMPLEMENTATIONS.items()
}
HOOKS = HookGroup(
    {
        name: COUNT_METHODS.get(name, getattr(text.CountVectorizer, name))
        for name in (
            *(private_api.COUNT_HOOK, private_api.SORT_HOOK, "_limit_features"),
            *("_validate_vocabulary", "_check_vocabulary"),
        )
    }
)
