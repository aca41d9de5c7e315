"""Compiles the options of `Analyzer`."""

from collections.abc import Iterable, Iterator
from functools import partial

from quickbag import _native
from quickbag._io.documents import require_text
from quickbag._text import languages, stop_words
from quickbag._text.compounds import compile_compounds
from quickbag._text.normalizers import (
    NormalizerOptions,
    compile_rewrite,
    get_accent_stripper,
    get_normalizer,
)
from quickbag._text.orthography import PLAIN, get_orthography
from quickbag._text.patterns import TokenizerChoice, find_equivalent_pattern, translate_pattern
from quickbag._text.spec import AnalyzerOptions, validate_analyzer_options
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
from quickbag._text.stop_words import EntryTokenizer, TokenizeFunction
from quickbag._text.unicode import get_python_normalizer

DEFAULT_MIN_LENGTH = 2


def compile_analyzer_stages(
    options: AnalyzerOptions, reasons: StepReasons, user_tokenizer: TokenizeFunction | None
) -> CompiledStages:
    """`user_tokenizer` is the spec's "tokenize" step, which splits the stop words too."""
    validate_analyzer_options(options, reasons)
    revision, normalization = options.rules.revision, choose_normalization(options, reasons)
    segments_words, rewrites_tokens = (
        normalization.keep != "all",
        _rewrites_tokens(options, reasons),
    )
    strips_accents_last = bool(options.strip_accents) and not normalization.strip_accents
    normalizer = get_normalizer(normalization)
    normalization = normalization._replace(strip_html=False)
    choice, compounds, tokenize = _choose_tokenizer(options, normalization, user_tokenizer)

    stages: list[Stage] = ["preprocess"] if "preprocess" in reasons else []
    python_steps = ["preprocess"] if "preprocess" in reasons else []
    if choice.native is None:
        last_stage: Stage = tokenize if user_tokenizer is None else "tokenize"
        stages += ["require_text", normalizer.apply, last_stage]
        python_steps.append("tokenize")
        normalizer = get_python_normalizer(False, None, None)
    python_steps += ["map_token"] if "map_token" in reasons else []

    warnings: list[str] = []
    has_gaps = choice.native is not None and user_tokenizer is None
    entry_tokenizer = EntryTokenizer(normalization, tokenize, has_gaps)
    if revision > 1:
        stop_list = stop_words.compile_stop_words(options, entry_tokenizer)
    else:
        stop_list = stop_words.compile_revision_1_stop_words(
            options, entry_tokenizer, strips_accents_last
        )
        warnings += stop_words.describe_revision_1_phrases(options) if segments_words else ()

    min_n, max_n = options.ngram_range
    build_tokenizer = partial(
        _native.TextPipeline, normalizer, choice.native or PRETOKENIZED, compounds=compounds
    )
    build_native = partial(
        build_tokenizer,
        unit=options.unit,
        min_n=min_n,
        max_n=max_n,
        skip=int(options.skip) if max_n > 1 else 0,
        break_ngrams=bool(options.break_ngrams) and max_n > 1,
        min_length=0 if segments_words else int(options.min_length or 0),
        weighs_syllables=revision > 1,
        stop_words=stop_list,
        stemmer=_compile_stemmer(options, normalization, compounds is not None),
        accents=_choose_last_normalizer(normalization, strips_accents_last),
        has_gaps=has_gaps,
        min_stripped_length=0 if rewrites_tokens else _get_min_length(options),
    )
    keys = {
        _normalize_key(key, normalization): key
        for key in options.map_token_keys
        if isinstance(key, str)
    }
    if segments_words:
        warnings += _describe_unmatched_keys(keys, build_tokenizer())
    return CompiledStages(
        Engine(choice.kind, tuple(python_steps), choice.reason),
        build_native(),
        tuple(stages),
        is_pretokenized=choice.native is None,
        build_native=lambda map_tokens: build_native(map_tokens=map_tokens),
        original_keys={token: key for token, key in keys.items() if token != key},
        warnings=tuple(warnings),
    )


def choose_normalization(options: AnalyzerOptions, reasons: StepReasons) -> NormalizerOptions:
    """Return the options for everything between the preprocessor and the tokenizer."""
    revision, language = options.rules.revision, languages.resolve_language(options.language)
    orthography = get_orthography(languages.CODE_BY_NAME[language], revision)
    has_custom_tokens = "tokenize" in reasons or options.token_pattern is not None
    segments_words = options.unit == "word" and not has_custom_tokens
    # Stemmers, lemmatizers and the built-in stop lists need the accents.
    has_builtin_list = options.stop_words is True or isinstance(options.stop_words, str)
    needs_accents = _rewrites_tokens(options, reasons) or (
        revision > 1 and segments_words and has_builtin_list
    )
    return NormalizerOptions(
        orthography,
        revision,
        bool(options.lowercase),
        ("emoji" if options.emoji else "words") if segments_words else "all",
        bool(options.strip_html),
        bool(options.strip_accents) and not needs_accents,
        is_for_stemmer=bool(options.stem and segments_words and orthography.stemmer_input.rewrites),
    )


def _rewrites_tokens(options: AnalyzerOptions, reasons: StepReasons) -> bool:
    return bool(options.stem) or "map_token" in reasons


def _get_min_length(options: AnalyzerOptions) -> int:
    return int(options.min_length or DEFAULT_MIN_LENGTH)


def _choose_tokenizer(
    options: AnalyzerOptions,
    normalization: NormalizerOptions,
    user_tokenizer: TokenizeFunction | None,
) -> tuple[TokenizerChoice, _native.Compounds | None, TokenizeFunction]:
    """Return the tokenizer, and a function that splits normalized text as it does."""
    if options.unit != "word":
        return choose_character_tokenizer(options.unit), None, str.split
    if user_tokenizer is not None:
        equivalent = find_equivalent_pattern(user_tokenizer)
        choice = choose_callable_tokenizer("tokenizer is a callable", equivalent, False)
        return choice, None, user_tokenizer
    if options.token_pattern is not None:
        pattern = compile_token_pattern(options.token_pattern)
        return translate_pattern(pattern, allows_scanner=False), None, pattern.findall
    revision, min_length = options.rules.revision, _get_min_length(options)
    user_words = _normalize_user_words(options.user_words, normalization)
    native = _native.Tokenizer.scripts(
        min_length, segmenter_revision=revision, user_words=user_words
    )
    unchanged = get_python_normalizer(False, None, None)
    segmenter = _native.TextPipeline(unchanged, native)
    split_words = [word for word in user_words if _analyze_text(segmenter, word) != [word]]
    compounds = compile_compounds(options.urls, options.numbers, split_words, min_length)
    return (
        TokenizerChoice("simd", "Analyzer finds the words", native),
        compounds,
        partial(_analyze_text, _native.TextPipeline(unchanged, native, compounds=compounds)),
    )


def _normalize_user_words(words: Iterable[object], normalization: NormalizerOptions) -> list[str]:
    normalize, normalized = get_normalizer(normalization).apply, set()
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"user_words must hold strings; got {word!r}.")
        if len(parts := normalize(word).split()) != 1 or not parts[0].isprintable():
            raise ValueError(
                "user_words must hold single words, without whitespace or non-ASCII punctuation; "
                f"got {word!r}."
            )
        normalized.add(parts[0])
    return sorted(normalized)


def _compile_stemmer(
    options: AnalyzerOptions, normalization: NormalizerOptions, has_compounds: bool
) -> _native.Stemmer | None:
    algorithm = languages.choose_stemmer(languages.resolve_language(options.language), options.stem)
    if algorithm is None:
        return None
    return _native.Stemmer(
        algorithm if isinstance(algorithm, str) else compile_rewrite(algorithm),
        revision=normalization.revision,
        input_case="keep" if normalization.revision == 1 else normalization.orthography.lowercase,
        skips_compounds=has_compounds,
    )


def _choose_last_normalizer(
    normalization: NormalizerOptions, strips_accents: bool
) -> _native.Normalizer | None:
    """Return what runs on each stem. It also removes the characters that only the stemmer needs."""
    if strips_accents:
        return get_accent_stripper(normalization.revision)
    if normalization.is_for_stemmer:
        plain = NormalizerOptions(PLAIN, normalization.revision, lowercase=False)
        return get_normalizer(
            plain._replace(keep="emoji") if normalization.keep == "emoji" else plain
        )
    return None


def _normalize_key(key: str, normalization: NormalizerOptions) -> str:
    if normalization.revision == 1:
        return stop_words.normalize_revision_1_token(key, normalization)
    return get_normalizer(normalization).apply(key)


def _analyze_text(pipeline: _native.TextPipeline, text: str) -> list[str]:
    return pipeline.analyze(_native.Source([text], "text", require_text, 0, None, None))


def _describe_unmatched_keys(
    keys: dict[str, str], tokenizer: _native.TextPipeline
) -> Iterator[str]:
    """`keys` maps each normalized key of ``map_token`` to the original."""
    tokens = set(_analyze_text(tokenizer, " ".join(keys)))
    if unmatched_keys := [key for token, key in keys.items() if token not in tokens]:
        yield (
            f"{len(unmatched_keys)} keys of map_token, such as {unmatched_keys[0]!r}, are never a "
            "whole token. Lower min_length, or set a token_pattern that keeps them."
        )
