"""The default tf-idf features, which are fitted while scikit-learn is still being imported."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from quickbag._cli import models
from quickbag._cli.settings import ModelOptions, TrainOptions
from quickbag._cli.training.examples import Examples
from quickbag._io.documents import DocumentSource
from quickbag._model.fit import FitOptions, fit_transform
from quickbag._model.parameters import make_unfitted_record
from quickbag._model.pruning import PruningOptions
from quickbag._model.records import ModelRecord
from quickbag._model.restore import restore_text_spec
from quickbag._model.vectorizer import OutputOptions
from quickbag._model.weighting import TfidfOptions
from quickbag._native import CsrArrays

WORD_NGRAM_RANGE = (1, 2)
CHARACTER_NGRAM_RANGE = (1, 4)
# Short documents have too few words, so they get character n-grams too, within this total size.
MAX_SHORT_CHARACTER_COUNT = 300
MAX_SHORT_CORPUS_CHARACTERS = 50_000_000
# With fewer documents, a term that occurs once is a useful part of the evidence.
MIN_PRUNED_ROW_COUNT = 1000
# In a list of names every word may be unique, so pruning could leave none.
MAX_NAME_CHARACTER_COUNT = 40
# The weights are dense, so their number limits the terms when there are many classes.
MAX_WEIGHT_COUNT = 1 << 24
MIN_TERM_LIMIT = 25_000


class Features(NamedTuple):
    vectorizer: ModelRecord
    matrix: CsrArrays


def choose_vectorizers(
    examples: Examples, options: TrainOptions, given: ModelOptions
) -> dict[str, ModelOptions]:
    """Return the name and options of each vectorizer for `examples`. Words come first."""
    is_word = options.unit in (None, "word")
    lengths = pc.utf8_length(examples.texts).to_numpy()
    median_length = np.median(lengths)
    is_pruned = options.min_df is None and len(lengths) >= MIN_PRUNED_ROW_COUNT
    min_df = 2 if is_pruned else given.min_df
    has_names = is_word and median_length <= MAX_NAME_CHARACTER_COUNT
    words = replace(
        given,
        ngram_range=options.ngram_range or (WORD_NGRAM_RANGE if is_word else CHARACTER_NGRAM_RANGE),
        min_length=1 if is_word else None,
        emoji=is_word and not given.token_pattern,
        min_df=given.min_df if has_names else min_df,
    )
    parts = {"words": words}
    token_options = (given.stem, given.stop_words, given.stop_words_files, given.token_pattern)
    if (
        median_length <= MAX_SHORT_CHARACTER_COUNT
        and lengths.sum() <= MAX_SHORT_CORPUS_CHARACTERS
        and not any((options.unit, options.ngram_range, *token_options))
    ):
        parts["characters"] = replace(
            given,
            unit="char_wb",
            ngram_range=CHARACTER_NGRAM_RANGE,
            break_ngrams=False,
            min_df=min_df,
        )
    term_limit = max(MAX_WEIGHT_COUNT // len(examples.classes) // len(parts), MIN_TERM_LIMIT)
    max_features = given.max_features or term_limit
    return {name: replace(part, max_features=max_features) for name, part in parts.items()}


def fit_features(options: ModelOptions, examples: Examples) -> Features:
    """Fit a ``TfidfVectorizer`` with `options` and sublinear counts.

    The training matrix and the weights are float32, which is quicker. The vectorizer itself gives
    float64, so that the saved pipeline computes what `Predictor` does.
    """
    tfidf = TfidfOptions(sublinear_tf=True)
    parameters = models.make_vectorizer_record(options).parameters
    record = make_unfitted_record("TfidfVectorizer", {**parameters, **tfidf._asdict()})
    pruning = PruningOptions(options.min_df, options.max_df, options.max_features)
    result, matrix = fit_transform(
        restore_text_spec(record),
        FitOptions(pruning, OutputOptions(np.dtype(np.float32)), tfidf),
        DocumentSource(examples.texts),
    )
    weighter = replace(
        make_unfitted_record("TfidfTransformer", tfidf._asdict()),
        attributes={"n_features_in_": matrix.column_count, "idf_": result.idf},
    )
    return Features(models.assemble_record(record, result.vocabulary, weighter), matrix)
