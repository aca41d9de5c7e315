"""Compiles scikit-learn's text options. Rust runs everything after the last Python step."""

import re

from quickbag import _native
from quickbag._text.patterns import TokenizerChoice, translate_pattern
from quickbag._text.spec import SklearnOptions, StepName
from quickbag._text.stages import (
    PRETOKENIZED,
    CompiledStages,
    Engine,
    Stage,
    StepReasons,
    choose_callable_tokenizer,
    choose_character_tokenizer,
    compile_token_pattern,
)
from quickbag._text.unicode import ACCENT_STRIPPERS, get_python_normalizer

STEP_ORDER: tuple[StepName, ...] = ("decode", "preprocess", "tokenize", "ngrams")


def compile_sklearn_stages(
    options: SklearnOptions, reasons: StepReasons, pattern: re.Pattern[str] | None
) -> CompiledStages:
    """`pattern` is equivalent to the "analyze" or "tokenize" step, if one is known to be."""
    if "analyze" in reasons:
        if choose_callable_tokenizer(reasons["analyze"], pattern).native is None:
            return _build_term_reader(Engine("python", STEP_ORDER, reasons["analyze"]), ["analyze"])
        options, reasons = SklearnOptions(lowercase=False), {"tokenize": reasons["analyze"]}
    lowercase, accents = options.lowercase, options.strip_accents
    if accents not in ACCENT_STRIPPERS:
        raise ValueError(f'Invalid value for "strip_accents": {accents}')
    tokenizer = _choose_tokenizer(options, reasons, pattern)
    engine = _describe_engine(tokenizer, reasons)

    stages: list[Stage] = []
    if "preprocess" in reasons:
        stages, lowercase, accents = ["preprocess"], False, None
    elif "strip_accents" in reasons:
        stages = ["require_text", str.lower, "strip_accents"] if lowercase else ["strip_accents"]
        lowercase = False
    if tokenizer.native is not None and "ngrams" not in reasons:
        normalizer = get_python_normalizer(lowercase, accents, tokenizer.run_pattern)
        native = _build_native(normalizer, tokenizer.native, options)
        return CompiledStages(engine, native, tuple(stages))

    if lowercase or accents:
        stages += ["require_text", get_python_normalizer(lowercase, accents, None).apply]
    if "tokenize" in reasons:
        stages.append("tokenize")
    elif options.unit == "word":
        stages += ["require_text", compile_token_pattern(options.token_pattern).findall]
    if "ngrams" in reasons:
        return _build_term_reader(engine, [*stages, "ngrams"])
    native = _build_native(get_python_normalizer(False, None, None), PRETOKENIZED, options)
    is_unigram = options.ngram_range.max_n == 1
    return CompiledStages(
        engine, native, tuple(stages), is_pretokenized=True, allows_any_token=is_unigram
    )


def _choose_tokenizer(
    options: SklearnOptions, reasons: StepReasons, pattern: re.Pattern[str] | None
) -> TokenizerChoice:
    if options.unit != "word":
        return choose_character_tokenizer(options.unit)
    if "tokenize" in reasons:
        return choose_callable_tokenizer(reasons["tokenize"], pattern)
    return translate_pattern(compile_token_pattern(options.token_pattern))


def _describe_engine(tokenizer: TokenizerChoice, reasons: StepReasons) -> Engine:
    by_step = {
        "preprocess": reasons.get("preprocess") or reasons.get("strip_accents"),
        "tokenize": tokenizer.reason if tokenizer.native is None else None,
        "ngrams": reasons.get("ngrams"),
    }
    reason = "; ".join(filter(None, by_step.values())) or tokenizer.reason
    if "ngrams" in reasons:
        by_step["tokenize"] = reason
    kind = "python" if by_step["tokenize"] else tokenizer.kind
    return Engine(kind, tuple(filter(by_step.get, by_step)), reason)


def _build_native(
    normalizer: _native.Normalizer, tokenizer: _native.Tokenizer, options: SklearnOptions
) -> _native.TextPipeline:
    min_n, max_n = options.ngram_range
    return _native.TextPipeline(
        normalizer,
        tokenizer,
        unit=options.unit,
        # scikit-learn returns words as they are whenever max_n is one.
        min_n=1 if max_n == 1 and options.unit == "word" else min_n,
        max_n=max_n,
        stop_words=_native.StopWords(_native.TermList(options.stop_words))
        if options.stop_words
        else None,
    )


def _build_term_reader(engine: Engine, stages: list[Stage]) -> CompiledStages:
    """For `stages` that produce the final terms."""
    native = _native.TextPipeline(get_python_normalizer(False, None, None), PRETOKENIZED)
    return CompiledStages(
        engine, native, tuple(stages), is_pretokenized=True, allows_any_token=True
    )
