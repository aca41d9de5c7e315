"""The base class of the text estimators that scikit-learn lacks."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from quickbag._sklearn import params
from quickbag._sklearn.base import BatchTransformMixin
from quickbag._sklearn.word_rules import WordRulesMixin
from quickbag._text.spec import TextSpec

type AnalyzerFunction = Callable[[Any], Iterable[str]]


class BaseTextTransformer(
    WordRulesMixin, BatchTransformMixin, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None
):  # type: ignore[call-arg]
    """A transformer of documents with an ``analyzer`` parameter."""

    _default_analyzer: ClassVar[Any]
    """The `Analyzer` that ``analyzer=None`` means, with this estimator's word rules."""
    analyzer: AnalyzerFunction | None

    def set_params(self, **parameters: object) -> Self:
        """Set parameters. The default analyzer's can be set too, as in ``analyzer__stem``."""
        is_nested = any(name.startswith("analyzer__") for name in parameters)
        if is_nested and parameters.get("analyzer", self.analyzer) is None:
            parameters["analyzer"] = self._default_analyzer._copy_with(_word_rules=self._word_rules)
        super().set_params(**parameters)
        return self

    def _get_analyzer(self) -> AnalyzerFunction:
        if self.analyzer is not None:
            return self.analyzer
        analyzer: AnalyzerFunction = self._default_analyzer._copy_with(_word_rules=self._word_rules)
        return analyzer

    def _read_text_spec(self) -> TextSpec:
        return params.read_analyzer(self._get_analyzer())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags
