"""The fitted state of a vectorizer that has a vocabulary, and the fit that assigns it."""

from collections.abc import Callable, Mapping
from typing import ClassVar, Self

from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text

from quickbag._errors import warn_caller
from quickbag._io.containers import Column
from quickbag._io.documents import open_documents
from quickbag._io.sparse import CsrMatrix, get_arrays
from quickbag._model import fit as fitting
from quickbag._model.fit import FitOptions, FitResult
from quickbag._model.vectorizer import VectorizerModel
from quickbag._model.vocabulary import EditableVocabulary, Term, Vocabulary
from quickbag._model.weighting import Weighting
from quickbag._sklearn import params, private_api
from quickbag._sklearn.base import AttributeTypes
from quickbag._sklearn.checkpoint import Checkpoint
from quickbag._sklearn.conversion import SklearnCompatMixin
from quickbag._sklearn.overrides import count_unpruned_terms
from quickbag._sklearn.private_api import FIT_HOOKS, TRANSFORM_HOOKS, fit_method
from quickbag._sklearn.state import Transaction
from quickbag._sklearn.validation import wrap_arrays
from quickbag._sklearn.word_rules import upgrade_word_rules
from quickbag._text.diagnostics import warn_of_unreachable_terms
from quickbag._text.spec import TextSpec


class BaseVectorizer(
    SklearnCompatMixin, private_api.CountHooks, text.CountVectorizer, private_api.AnalyzerHooks
):
    """It stores only what users may edit, and assembles a `VectorizerModel` in each call."""

    _fitted_attributes: ClassVar[AttributeTypes] = {
        "vocabulary_": EditableVocabulary,
        "fixed_vocabulary_": bool,
    }
    _checkpoint: Checkpoint | None = None
    fixed_vocabulary_: bool

    @property
    def vocabulary_(self) -> dict[Term, int]:
        """The column of each term. It is built on first use, and edits take effect."""
        if (vocabulary := self._get_attribute_snapshot()._get_stored_vocabulary()) is None:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute 'vocabulary_'")
        return vocabulary.get_dict()

    @vocabulary_.setter
    def vocabulary_(self, vocabulary: Mapping[Term, int]) -> None:
        # After partial_fit, a later read must not replace this with the pruned vocabulary.
        self._get_snapshot()
        self.__dict__["vocabulary_"] = EditableVocabulary(vocabulary)

    @vocabulary_.deleter
    def vocabulary_(self) -> None:
        if self.__dict__.pop("vocabulary_", None) is None:
            raise AttributeError("vocabulary_")

    def _get_attribute_snapshot(self) -> Self:
        """For a property. A pruning error becomes an AttributeError too, so ``dir`` works."""
        try:
            return self._get_snapshot()
        except ValueError as error:
            raise NotFittedError(*error.args) from error

    def _get_fitted_snapshot(self) -> Self:
        private_api.require_vocabulary(self)
        return self._get_snapshot()

    def _get_stored_vocabulary(self) -> EditableVocabulary | None:
        vocabulary: EditableVocabulary | None = vars(self).get("vocabulary_")
        return vocabulary

    def _get_vocabulary(self) -> EditableVocabulary:
        vocabulary: EditableVocabulary = self.__dict__["vocabulary_"]
        return vocabulary

    def _get_fixed_vocabulary(self) -> Vocabulary | None:
        return self._get_vocabulary().get_vocabulary() if self.fixed_vocabulary_ else None

    def _transform(self, raw_documents: Column, is_weighted: bool) -> CsrMatrix:
        """Hooks run on `self`, where they may keep state. The model comes from one snapshot."""
        source, snapshot = open_documents(raw_documents), self._get_snapshot()
        overrides = TRANSFORM_HOOKS.find_overrides(self)
        stored = None if overrides else snapshot.__dict__.get("vocabulary_")
        if stored is None or not len((vocabulary := stored.get_vocabulary()).terms):
            if is_weighted:
                # An unfitted TfidfVectorizer reports that before its vocabulary.
                snapshot._get_weighting(None)
            snapshot = self._get_fitted_snapshot()
            vocabulary = snapshot._get_vocabulary().get_vocabulary()
        weighting = snapshot._get_weighting(len(vocabulary.terms)) if is_weighted else None
        if private_api.COUNT_HOOK in overrides:
            counts = get_arrays(text.CountVectorizer.transform(snapshot, source.column).tocsr())
            return wrap_arrays(counts if weighting is None else weighting.apply(counts))
        output = params.read_output_options(self, weighting)
        model = VectorizerModel(params.read_text_spec(self), vocabulary, output)
        return wrap_arrays(model.transform(source))

    def _get_weighting(self, column_count: int | None) -> Weighting | None:
        """Counts have no weights."""
        return None

    # Fitting. These methods assign attributes only on the staged copy of a transaction.

    @fit_method
    def _fit(self, raw_documents: Column) -> None:
        if FIT_HOOKS.find_overrides(self):
            self._fit_with_overrides(raw_documents, is_weighted=True)
            return
        source, transaction = open_documents(raw_documents), self._begin_fit()
        options = transaction.staged._read_fit_options()
        spec = self._read_fit_spec(transaction)
        self._commit_fit(transaction, fitting.fit(spec, options, source))

    @fit_method
    def _fit_transform(self, raw_documents: Column, is_weighted: bool) -> CsrMatrix:
        if FIT_HOOKS.find_overrides(self):
            return self._fit_with_overrides(raw_documents, is_weighted)
        source, transaction = open_documents(raw_documents), self._begin_fit()
        options = transaction.staged._read_fit_options(is_weighted)
        result, arrays = fitting.fit_transform(self._read_fit_spec(transaction), options, source)
        matrix = wrap_arrays(arrays)
        self._commit_fit(transaction, result)
        return matrix

    def _fit_with_overrides(self, raw_documents: Column, is_weighted: bool) -> CsrMatrix:
        """Run scikit-learn's fit, which calls the overrides, over the native counting."""
        transaction = Transaction(self)
        staged = transaction.staged
        staged._checkpoint = None
        upgrade_word_rules(staged)
        counts = text.CountVectorizer.fit_transform(staged, open_documents(raw_documents).column)
        result, arrays = fitting.fit_count_matrix(
            get_arrays(counts.tocsr().sorted_indices()),
            staged._get_vocabulary().get_vocabulary(),
            staged._read_fit_options(is_weighted),
        )
        staged._assign_weights(result)
        transaction.commit(always_writes=[*self._fitted_attributes, "_checkpoint"])
        return wrap_arrays(arrays)

    def _begin_fit(self) -> Transaction[Self]:
        transaction = Transaction(self)
        upgrade_word_rules(transaction.staged)
        transaction.staged._prepare_fit()
        return transaction

    def _read_fit_spec(self, transaction: Transaction[Self]) -> TextSpec:
        """Hooks run on `self`, where they may keep state, unless only the staged copy has the
        fixed ``vocabulary_`` or the upgraded analyzer that they may read."""
        staged = transaction.staged
        is_new = staged._get_stored_vocabulary() is not self._get_stored_vocabulary()
        needs_staged = (staged.fixed_vocabulary_ and is_new) or staged.analyzer is not self.analyzer
        return params.read_text_spec(staged if needs_staged else self)

    def _prepare_fit(self) -> None:
        self._checkpoint = None
        self._check_options()
        private_api.load_fixed_vocabulary(self)
        if self.fixed_vocabulary_ and getattr(self.analyzer, "lowercase", self.lowercase):
            warn_of_uppercase(self._get_vocabulary().get_vocabulary())
        if self.fixed_vocabulary_ and private_api.is_analyzer(self.analyzer):
            terms = self._get_vocabulary().get_vocabulary().terms
            warn_of_unreachable_terms(params.read_analyzer(self.analyzer), terms)

    def _commit_fit(self, transaction: Transaction[Self], result: FitResult) -> None:
        transaction.staged._assign_vocabulary(result)
        transaction.staged._assign_weights(result)
        transaction.commit(always_writes=[*self._fitted_attributes, "_checkpoint"])

    def _reject_fit_overrides(self, method_name: str) -> None:
        if overrides := FIT_HOOKS.find_overrides(self):
            raise TypeError(
                f"{method_name} builds no count matrix, so it cannot call the overridden "
                f"{min(overrides)}. Use fit."
            )

    def _check_options(self) -> None:
        private_api.validate_ngram_range(self)
        if not private_api.is_analyzer(self.analyzer):
            private_api.warn_of_unused_parameters(self)

    def _read_fit_options(self, is_weighted: bool = True) -> FitOptions:
        """`is_weighted` is False when a method of CountVectorizer is called on a subclass."""
        output, fixed = params.read_output_options(self), self._get_fixed_vocabulary()
        return FitOptions(
            params.read_pruning_options(self, output) if fixed is None else fixed, output
        )

    def _assign_vocabulary(self, result: FitResult) -> None:
        if not self.fixed_vocabulary_:
            self.__dict__["vocabulary_"] = EditableVocabulary(result.vocabulary)

    def _assign_weights(self, result: FitResult) -> None:
        """Counts have no weights."""

    # The implementations of `private_api.CountHooks`.

    def _load_fixed_vocabulary(self, load_with_sklearn: Callable[[], None]) -> None:
        if (vocabulary := Vocabulary.from_distinct_strings(self.vocabulary)) is None:
            load_with_sklearn()
        else:
            self._get_snapshot()
            self.__dict__.update(vocabulary_=EditableVocabulary(vocabulary), fixed_vocabulary_=True)

    def _require_vocabulary(self) -> None:
        vocabulary = self._get_snapshot()._get_stored_vocabulary()
        if vocabulary is None:
            transaction = Transaction(self)
            private_api.load_fixed_vocabulary(transaction.staged)
            transaction.commit(requires_unchanged=["vocabulary_", "fixed_vocabulary_"])
            if not transaction.staged.fixed_vocabulary_:
                raise NotFittedError("Vocabulary not fitted or provided")
        elif not len(vocabulary):
            raise ValueError("Vocabulary is empty")

    def _count_unpruned(
        self, raw_documents: Column, is_fixed: bool
    ) -> tuple[dict[Term, int], CsrMatrix]:
        vocabulary = self._get_snapshot()._get_vocabulary() if is_fixed else None
        return count_unpruned_terms(self, open_documents(raw_documents), vocabulary)


def warn_of_uppercase(vocabulary: Vocabulary) -> None:
    characters = vocabulary.concatenate_terms()
    # The first test is quick, but takes title case for upper case.
    if not f"a{characters}".islower() and any(map(str.isupper, set(characters))):
        warn_caller(
            "Upper case characters found in vocabulary while 'lowercase' is True. "
            "These entries will not be matched with any documents"
        )
