"""Every use of a private name of scikit-learn outside ``_patch``, which checks those it uses."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, lru_cache, partial
from operator import attrgetter
from types import SimpleNamespace
from typing import Any, cast

from sklearn.base import _fit_context
from sklearn.feature_extraction import DictVectorizer, text
from sklearn.utils._param_validation import Interval, StrOptions, validate_parameter_constraints
from sklearn.utils._set_output import _wrap_method_output
from sklearn.utils.validation import _check_feature_names_in

from quickbag._io.containers import Column
from quickbag._io.sparse import CsrMatrix
from quickbag._model.vocabulary import Term

__all__ = ["Interval", "StrOptions"]

type SklearnEstimator = Any
"""scikit-learn has no type information."""

OUTPUT_CONFIG = "_sklearn_output_config"
"""The attribute that ``set_output`` writes."""
STOP_WORDS_ID = "_stop_words_id"
"""The attribute with the address of the stop list that was last checked."""
MIN_DF_CONSTRAINT = text.CountVectorizer._parameter_constraints["min_df"]
SCALAR_TYPES = frozenset({type(None), bool, int, float, str, type, tuple})

NGRAM_HOOKS = {"word": "_word_ngrams", "char": "_char_ngrams", "char_wb": "_char_wb_ngrams"}
WHITESPACE_HOOK = "_white_spaces"
COUNT_HOOK, SORT_HOOK = "_count_vocab", "_sort_features"


class HookGroup:
    """Attributes that a subclass or an instance may override."""

    def __init__(self, defaults: dict[str, object], base: type = object) -> None:
        """A class may have the attribute of `base` in place of a default."""
        self._defaults, self._names = defaults, defaults.keys()
        self._inherited = {name: getattr(base, name, value) for name, value in defaults.items()}
        self._get_values = attrgetter(*defaults)
        self._unchanged_values = [
            self._get_values(SimpleNamespace(**values)) for values in (defaults, self._inherited)
        ]

    @classmethod
    def from_class(cls, owner: type, names: Iterable[str], base: type = object) -> HookGroup:
        return cls({name: getattr(owner, name) for name in names}, base)

    def find_overrides(self, estimator: object) -> dict[str, object]:
        """Return the overrides by name. Those of the class are unbound."""
        kind, attributes = type(estimator), estimator.__dict__
        is_class_unchanged = self._get_values(kind) in self._unchanged_values
        if is_class_unchanged and self._names.isdisjoint(attributes.keys()):
            return {}
        return {
            name: attributes[name] if name in attributes else getattr(kind, name)
            for name, default in self._defaults.items()
            if name in attributes
            or all(getattr(kind, name) is not own for own in (default, self._inherited[name]))
        }


def is_analyzer(value: object) -> bool:
    """Return whether `value` is an `Analyzer`, a class of a higher layer."""
    return hasattr(type(value), "_get_text_spec")


class AnalyzerHooks(text._VectorizerMixin):
    """Makes a vectorizer's public steps follow its `Analyzer`.

    List it after scikit-learn's vectorizer among the bases, so that it hides no user's override.
    """

    def build_preprocessor(self) -> Callable[[Any], Any]:
        """Return the function that turns a decoded document into the text to tokenize."""
        is_own = is_analyzer(self.analyzer)
        function = self.analyzer._preprocess if is_own else super().build_preprocessor()
        return cast("Callable[[Any], Any]", function)

    def build_tokenizer(self) -> Callable[[Any], Any]:
        """Return the function that splits text into tokens."""
        is_own = is_analyzer(self.analyzer)
        function = self.analyzer._build_tokenizer() if is_own else super().build_tokenizer()
        return cast("Callable[[Any], Any]", function)

    def get_stop_words(self) -> frozenset[str] | None:
        """Return the stop list in effect, or None."""
        if is_analyzer(self.analyzer):
            return frozenset(self.analyzer.get_stop_words()) or None
        return cast("frozenset[str] | None", super().get_stop_words())


TEXT_HOOKS = HookGroup.from_class(
    AnalyzerHooks,
    [
        *("decode", "build_preprocessor", "build_tokenizer", "build_analyzer", "get_stop_words"),
        *(WHITESPACE_HOOK, *NGRAM_HOOKS.values()),
    ],
    text.CountVectorizer,
)
HASHER_HOOKS = HookGroup.from_class(text.HashingVectorizer, ["_get_hasher"])
DICT_HOOKS = HookGroup.from_class(DictVectorizer, ["_transform", "_add_iterable_element"])


class CountHooks:
    """Forwards scikit-learn's private methods to those of quickbag's ``CountVectorizer``."""

    def _validate_vocabulary(self: Any) -> None:
        self._load_fixed_vocabulary(partial(text.CountVectorizer._validate_vocabulary, self))

    def _check_vocabulary(self: Any) -> None:
        self._require_vocabulary()

    def _count_vocab(
        self: Any, raw_documents: Column, fixed_vocab: bool
    ) -> tuple[dict[Term, int], CsrMatrix]:
        return self._count_unpruned(raw_documents, fixed_vocab)  # type: ignore[no-any-return]


FIT_HOOKS = HookGroup(
    {
        COUNT_HOOK: CountHooks._count_vocab,
        "_limit_features": text.CountVectorizer._limit_features,
        SORT_HOOK: text.CountVectorizer._sort_features,
    }
)
TRANSFORM_HOOKS = HookGroup.from_class(CountHooks, [COUNT_HOOK, "_check_vocabulary"])


class CachedParameterChecks:
    """Reading the signature and validating the parameters takes half of a small fit."""

    def _validate_params(self: SklearnEstimator) -> None:
        is_own_class = type(self).__module__.startswith("quickbag.")
        if not (is_own_class and has_valid_scalar_parameters(self)):
            super()._validate_params()  # type: ignore[misc]

    @classmethod
    def _get_param_names(cls) -> list[str]:
        return list(cls._read_parameter_names())

    @classmethod
    @cache
    def _read_parameter_names(cls) -> tuple[str, ...]:
        return tuple(super()._get_param_names())  # type: ignore[misc]


def has_valid_scalar_parameters(estimator: SklearnEstimator) -> bool:
    """A memoized check, for a class that has no user's methods. False means invalid or unknown."""
    kind: type = type(estimator)
    parameters = {name: getattr(estimator, name) for name in _get_parameter_names(kind)}
    if SCALAR_TYPES.issuperset(map(type, parameters.values())):
        # A tuple may have an unhashable item, and scikit-learn's error is a TypeError too.
        with suppress(TypeError):
            _validate_scalar_parameters(kind, **parameters)
            return True
    return False


@cache
def _get_parameter_names(cls: SklearnEstimator) -> tuple[str, ...]:
    return tuple(cls._get_param_names())


@lru_cache(maxsize=32, typed=True)
def _validate_scalar_parameters(cls: SklearnEstimator, /, **parameters: object) -> None:
    validate_parameter_constraints(cls._parameter_constraints, parameters, cls.__name__)


def fit_method[F: Callable[..., object]](method: F) -> F:
    """Decorate a ``fit`` as scikit-learn does: validate the parameters, and manage callbacks."""
    return cast("F", _fit_context(prefer_skip_nested_validation=True)(method))


def wrap_output[F: Callable[..., object]](owner: type, name: str, method: F) -> F:
    """Make `method` obey ``set_output``, if the method `name` of `owner` does."""
    is_wrapped = name in ("transform", "fit_transform") and "transform" in getattr(
        owner, "_sklearn_auto_wrap_output_keys", ()
    )
    return cast("F", _wrap_method_output(method, "transform")) if is_wrapped else method


def constrain_parameters[C: type](**constraints: list[object]) -> Callable[[C], C]:
    """Return a class decorator that declares the accepted values of each parameter."""

    def decorate(cls: C) -> C:
        cls._parameter_constraints = constraints  # type: ignore[attr-defined]
        return cls

    return decorate


def validate_parameters(estimator: SklearnEstimator) -> None:
    estimator._validate_params()


def validate_ngram_range(vectorizer: SklearnEstimator) -> None:
    vectorizer._validate_ngram_range()


def warn_of_unused_parameters(vectorizer: SklearnEstimator) -> None:
    vectorizer._warn_for_unused_params()


def warn_of_integer_dtype(tfidf_vectorizer: SklearnEstimator) -> None:
    tfidf_vectorizer._check_params()


def warn_of_inconsistent_stop_words(vectorizer: SklearnEstimator, stop_words: object) -> None:
    if id(vectorizer.stop_words) != getattr(vectorizer, STOP_WORDS_ID, None):
        preprocess, tokenize = vectorizer.build_preprocessor(), vectorizer.build_tokenizer()
        vectorizer._check_stop_words_consistency(stop_words, preprocess, tokenize)


def skip_stop_words_check(vectorizer: SklearnEstimator) -> None:
    setattr(vectorizer, STOP_WORDS_ID, id(vectorizer.stop_words))


def load_fixed_vocabulary(vectorizer: SklearnEstimator) -> None:
    """Set ``fixed_vocabulary_``, and ``vocabulary_`` if the ``vocabulary`` parameter is given."""
    vectorizer._validate_vocabulary()


def require_vocabulary(vectorizer: SklearnEstimator) -> None:
    vectorizer._check_vocabulary()


def build_hasher(hashing_vectorizer: SklearnEstimator) -> SklearnEstimator:
    return hashing_vectorizer._get_hasher()


def build_ngram_function(
    vectorizer: SklearnEstimator, stop_words: frozenset[object] | None
) -> Callable[[Any], object]:
    """Return the vectorizer's last step, from tokens or text to terms."""
    method: Callable[..., object] = getattr(vectorizer, NGRAM_HOOKS[vectorizer.analyzer])
    return method if stop_words is None else partial(_call_with_stop_words, method, stop_words)


def _call_with_stop_words(
    method: Callable[..., object], stop_words: object, tokens: object
) -> object:
    return method(tokens, stop_words)


def get_branch_input_names(column_transformer: SklearnEstimator, name: str) -> Any:
    """Return the names of the columns that a fitted ``ColumnTransformer`` gives to a branch."""
    names = _check_feature_names_in(column_transformer)
    return names[column_transformer._transformer_to_input_indices[name]]


def add_branch_prefix(union: SklearnEstimator, name: str, names: Any) -> Any:
    """Return the names that a ``FeatureUnion`` or ``ColumnTransformer`` gives to `names`."""
    return union._add_prefix_for_feature_names_out([(name, names)]) if len(names) else names
