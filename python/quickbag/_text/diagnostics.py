"""Warns when the text options suit a corpus or a fixed vocabulary badly."""

from contextvars import ContextVar

import numpy as np

from quickbag._errors import warn_caller
from quickbag._io.documents import DocumentSource
from quickbag._native import TermList, TokenizationDiagnostics, list_terms
from quickbag._text.pipeline import compile_pipeline
from quickbag._text.spec import (
    DEFAULT_TOKEN_PATTERN,
    AnalyzerOptions,
    NgramRange,
    SklearnOptions,
    TextSpec,
)

MAX_MISTOKENIZED_FRACTION = 0.05
MAX_CHECKED_TERMS = 10_000

is_tokenization_checked = ContextVar("quickbag_tokenization_check", default=True)
"""False in a patched method of scikit-learn, whose callers expect no new warning."""


def warn_of_mistokenized_text(spec: TextSpec, sample: TokenizationDiagnostics) -> None:
    options = spec.options
    if not (isinstance(options, SklearnOptions) and is_tokenization_checked.get()):
        return
    strips_accents = options.strip_accents or any(s.name == "strip_accents" for s in spec.steps)
    unsegmented = sample.unsegmented_letter_count
    split = sample.vowel_sign_letter_count + (0 if strips_accents else sample.accented_letter_count)
    is_default = options.unit == "word" and options.token_pattern == DEFAULT_TOKEN_PATTERN
    if is_default and unsegmented + split > MAX_MISTOKENIZED_FRACTION * sample.letter_count:
        effect = (
            "takes whole clauses as tokens"
            if unsegmented > split
            else "splits words at their marks"
        )
        warn_caller(
            f"On this text, scikit-learn's default token_pattern {effect}. "
            "Pass analyzer=quickbag.Analyzer() to get the right words."
        )


def warn_of_unreachable_terms(spec: TextSpec, vocabulary: TermList) -> None:
    """Warn if an `Analyzer` with the built-in tokenizer cannot produce one of the first terms."""
    options = spec.options
    if not isinstance(options, AnalyzerOptions) or options.unit != "word":
        return
    if options.token_pattern or any(step.name != "preprocess" for step in spec.steps):
        return
    sample = vocabulary.select(np.arange(min(len(vocabulary), MAX_CHECKED_TERMS))).to_list()
    terms = [term for term in sample if isinstance(term, str)]
    # Stems and unaccented words may be short, may be stop words, and may have other stems.
    word_options = options._replace(
        ngram_range=NgramRange(1, 1), lowercase=False, strip_html=False, stem=False
    )
    if options.stem or options.strip_accents:
        word_options = word_options._replace(min_length=1, stop_words=False)
    pipeline = compile_pipeline(TextSpec(word_options))
    (min_n, max_n), rows = options.ngram_range, pipeline.run(list_terms, DocumentSource(terms))
    # Outside ASCII, the segmentation of a term may depend on its context.
    unreachable = [
        term
        for term, tokens in zip(terms, rows, strict=True)
        if not min_n <= term.count(" ") + 1 <= max_n
        or (term.isascii() and tokens != term.split(" "))
    ]
    if unreachable:
        warn_caller(
            f"vocabulary has terms that the Analyzer never produces, such as {unreachable[0]!r}. "
            f"Check its ngram_range={tuple(options.ngram_range)}, min_length and stop_words, and "
            "list words with punctuation in user_words."
        )
