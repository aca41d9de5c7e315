"""How an estimator stores its word rules, and how a fit replaces those of a stored model."""

from typing import ClassVar, Self

from quickbag._errors import VersionWarning, warn_caller
from quickbag._model.records import WORD_RULES
from quickbag._sklearn.base import AttributeTypes, Estimator
from quickbag._sklearn.private_api import SklearnEstimator, is_analyzer
from quickbag._sklearn.state import State, take_snapshot
from quickbag._text.word_rules import FIRST_RULES, LATEST_RULES, WordRules


class WordRulesMixin(Estimator):
    """``__init__`` sets `_word_rules` to the latest. It is no parameter, so ``clone`` resets it."""

    _fitted_attributes: ClassVar[AttributeTypes] = {WORD_RULES: WordRules}
    _word_rules = FIRST_RULES
    """A pickle of version 1 lacks the attribute, and so gets this."""

    def _resolve_word_rules(self) -> WordRules:
        """Return the rules with the built-in stop list that is in use."""
        return self._word_rules

    def _copy_with(self, **attributes: object) -> Self:
        snapshot = take_snapshot(self)
        vars(snapshot).update(attributes)
        return snapshot

    def _get_snapshot(self) -> Self:
        return self._copy_with(_word_rules=self._resolve_word_rules())

    def __getstate__(self) -> State:
        return super().__getstate__() | {WORD_RULES: self._resolve_word_rules().pack()}

    def __setstate__(self, state: State) -> None:
        if isinstance(packed := state.get(WORD_RULES), dict):
            state = state | {WORD_RULES: WordRules.unpack(packed)}
        super().__setstate__(state)


def upgrade_word_rules(estimator: SklearnEstimator) -> bool:
    """Give `estimator` and its ``analyzer`` the latest rules. Return whether any changed.

    The analyzer is replaced with a copy, because other stored models may share it.
    """
    analyzer, is_changed = estimator.analyzer, False
    if getattr(estimator, WORD_RULES, LATEST_RULES) != LATEST_RULES:
        estimator._word_rules, is_changed = LATEST_RULES, True
    if is_analyzer(analyzer) and analyzer._word_rules != LATEST_RULES:
        latest = analyzer._copy_with(_word_rules=LATEST_RULES)
        if latest._resolve_word_rules() != analyzer._resolve_word_rules():
            estimator.analyzer, is_changed = latest, True
    return is_changed


def upgrade_stateless_estimator(estimator: SklearnEstimator) -> None:
    """`upgrade_word_rules` with a warning, since users call ``fit_transform`` only to transform."""
    if upgrade_word_rules(estimator):
        warn_caller(
            f"fit gave this stored {type(estimator).__name__} the latest word rules, so its output "
            "may differ. To feed a classifier that is already trained, load it again and call only "
            "transform.",
            VersionWarning,
        )
