"""The values of the command's options, in groups that the readers, models and writers take."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

type Unit = Literal["word", "char", "char_wb"]


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """The options that define a vectorizer. None means that the option was not given."""

    weighting: Literal["tfidf", "counts", "bm25", "l2", "hash"] = "tfidf"
    n_features: int | None = None
    """The number of hashed columns, or None for a vocabulary."""
    ngram_range: tuple[int, int] = (1, 1)
    unit: Unit = "word"
    lowercase: bool = True
    stop_words: bool = False
    stop_words_files: tuple[Path, ...] = ()
    strip_accents: bool = False
    token_pattern: str | None = None
    language: str | None = None
    stem: bool = False
    strip_html: bool = False
    emoji: bool = False
    break_ngrams: bool = False
    min_length: int | None = None
    sklearn_tokens: bool = False
    min_df: float = 1
    max_df: float = 1.0
    max_features: int | None = None

    @property
    def prunes_terms(self) -> bool:
        # An int and a float mean different things, although 1 == 1.0.
        return (repr(self.min_df), repr(self.max_df), self.max_features) != ("1", "1.0", None)


@dataclass(frozen=True, kw_only=True)
class MatchOptions:
    threshold: float
    top: int
    groups: bool


@dataclass(frozen=True, kw_only=True)
class TrainOptions:
    """The options of ``train``. The data decide `unit`, `ngram_range` and `min_df` if None."""

    model: Path | None
    plot: Path | None
    as_json: bool
    force: bool
    test_size: float
    seed: int
    unit: Unit | None
    ngram_range: tuple[int, int] | None
    min_df: float | None


def select_options[Group: DataclassInstance](
    group: type[Group], values: Mapping[str, object]
) -> Group:
    """Return the `group` that holds those of click's `values` for which it has a field."""
    return group(
        **{field.name: values[field.name] for field in fields(group) if field.name in values}
    )
