"""TextStats."""

from collections.abc import Collection, Mapping
from copy import copy
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from quickbag._analyzer import DEFAULT_ANALYZER, Analyzer
from quickbag._io.containers import Column
from quickbag._io.documents import open_documents
from quickbag._model.statistics import (
    STATISTICS_COLUMNS,
    TextStatistics,
    WordReader,
    compile_statistics,
)
from quickbag._sklearn.params import read_analyzer
from quickbag._sklearn.private_api import constrain_parameters, fit_method
from quickbag._sklearn.text_transformer import AnalyzerFunction, BaseTextTransformer
from quickbag._sklearn.word_rules import upgrade_stateless_estimator
from quickbag._text.word_rules import LATEST_RULES


@constrain_parameters(
    analyzer=[callable, None], vocabulary=[Collection, None], word_lists=[Mapping, None]
)
class TextStats(BaseTextTransformer):
    """Describe each document by a few counts, as dense, named columns.

    ``characters``, ``capital_words``, ``punctuation`` and ``digits`` are counted on the raw text. A
    capital word has an uppercase letter and no lowercase one. Punctuation is Unicode's, and all of
    ``string.punctuation``. ``words`` and ``mean_word_length`` are those of the analyzer's terms.

    Parameters
    ----------
    analyzer : Analyzer or callable, default=None
        Returns the words of a document. None means ``Analyzer(min_length=1)``. An `Analyzer`'s
        n-gram options are not used.
    vocabulary : collection of str, default=None
        Adds the column ``unknown_words``, for the words that are not in it.
    word_lists : mapping of str to collection of str, default=None
        Adds a column ``<name>_hits`` for each list. Entries go through the analyzer, and with an
        `Analyzer` they may be phrases. A trailing ``*`` matches any ending. An entry within a
        longer match is no further hit. One that loses a word or a symbol in analysis has no hits.

    Examples
    --------
    >>> from quickbag import TextStats
    >>> stats = TextStats(word_lists={"spam": ["win", "call now"]})
    >>> row = stats.fit_transform(["WIN $100! Call now"])[0]
    >>> dict(zip(stats.get_feature_names_out(), row.tolist()))  # doctest: +NORMALIZE_WHITESPACE
    {'characters': 18.0, 'words': 4.0, 'mean_word_length': 3.25, 'capital_words': 1.0,
     'punctuation': 2.0, 'digits': 3.0, 'spam_hits': 2.0}
    """

    _default_analyzer = DEFAULT_ANALYZER
    _transient_attributes = ("_counter_cache",)
    _counter_cache: tuple[object, TextStatistics] | None = None

    def __init__(
        self,
        *,
        analyzer: AnalyzerFunction | None = None,
        vocabulary: Collection[str] | None = None,
        word_lists: Mapping[str, Collection[str]] | None = None,
    ) -> None:
        self.analyzer = analyzer
        self.vocabulary = vocabulary
        self.word_lists = word_lists
        self._word_rules = LATEST_RULES

    @fit_method
    def fit(self, X: Column | None = None, y: object = None) -> Self:
        """Compile the word lists, and return self. The documents are not read.

        A stored model gets the latest word rules.
        """
        upgrade_stateless_estimator(self)
        self._get_counters()
        return self

    def transform(self, X: Column) -> NDArray[np.float64]:
        """Return an array with a row for each document of an iterable or column."""
        blocks = open_documents(X).map_batches(self._get_counters().describe_batch)
        return np.vstack([np.empty((0, len(self.get_feature_names_out()))), *blocks])

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return the name of each column."""
        unknown = [] if self.vocabulary is None else ["unknown_words"]
        return np.array(
            [*STATISTICS_COLUMNS, *unknown, *(f"{name}_hits" for name in self.word_lists or ())],
            object,
        )

    def _get_counters(self) -> TextStatistics:
        """Return the counters for the current values of the parameters."""
        analyzer, cache = self._get_analyzer(), self._counter_cache
        spec, lists = read_analyzer(analyzer), self.word_lists
        frozen_lists = [*map(_freeze, lists.values())] if isinstance(lists, Mapping) else lists
        # The words of the lists depend on the values of a map_token mapping too.
        has_lists = bool(lists) or self.vocabulary is not None
        mappings = [
            dict(s.function) for s in spec.steps if has_lists and isinstance(s.function, Mapping)
        ]
        revision = self._word_rules.revision
        key = spec, revision, mappings, _freeze(self.vocabulary), frozen_lists
        if cache is None or cache[0] != key:
            self._validate_parameters()
            cache = self._counter_cache = (
                key,
                compile_statistics(
                    _make_word_reader(analyzer), self.vocabulary, self.word_lists, revision
                ),
            )
        return cache[1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


def _freeze(words: object) -> object:
    return tuple(words) if isinstance(words, Collection) and not isinstance(words, str) else words


def _make_word_reader(analyzer: AnalyzerFunction) -> WordReader:
    if not isinstance(analyzer, Analyzer):
        return WordReader(lambda **_: read_analyzer(analyzer), None)
    return WordReader(
        lambda **options: read_analyzer(copy(analyzer).set_params(**options)), analyzer.unit
    )
