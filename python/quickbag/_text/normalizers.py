"""Compiles spelling rules into native normalizers."""

from functools import cache
from typing import Literal, NamedTuple

from quickbag import _native
from quickbag._text.orthography import (
    COMMON,
    JOINER_REMOVAL,
    LETTER_EMOJI,
    UNACCENTED_LETTERS,
    Orthography,
    Rewrite,
    Spelling,
)


class NormalizerOptions(NamedTuple):
    orthography: Orthography
    revision: int
    lowercase: bool
    keep: Literal["all", "words", "emoji"] = "all"
    strip_html: bool = False
    strip_accents: bool = False
    is_for_stemmer: bool = False
    is_for_stop_words: bool = False


def compile_rewrite(rewrite: Rewrite) -> _native.Rewrite:
    return _compile_rules(rewrite.trigger, tuple(rewrite.rules.items()))


@cache
def _compile_rules(trigger: str, rules: tuple[tuple[str, str], ...]) -> _native.Rewrite:
    return _native.Rewrite(trigger, rules)


@cache
def get_accent_stripper(revision: int) -> _native.Normalizer:
    return _native.Normalizer.accents({} if revision == 1 else UNACCENTED_LETTERS)


@cache
def get_normalizer(options: NormalizerOptions) -> _native.Normalizer:
    spellings = [] if options.revision == 1 else _select_spellings(options)
    cased_rewrite = options.orthography.cased_rewrite
    return _native.Normalizer.unicode(
        options.orthography.lowercase if options.lowercase else "keep",
        options.keep,
        strip_html=options.strip_html,
        html_revision=options.revision,
        cased_rewrite=None if cased_rewrite is None else compile_rewrite(cased_rewrite),
        spellings={c: text for each in spellings for c, text in each.characters.items()},
        folds_digits=options.revision > 1,
        rewrites=[compile_rewrite(rewrite) for each in spellings for rewrite in each.rewrites],
        accents=get_accent_stripper(options.revision) if options.strip_accents else None,
    )


def _select_spellings(options: NormalizerOptions) -> list[Spelling]:
    language, has_emoji = options.orthography, options.keep == "emoji"
    spellings = [COMMON.text, language.text]
    if not has_emoji:
        spellings.append(Spelling(rewrites=(JOINER_REMOVAL,)))
    if options.keep != "all":
        letter_emoji = Spelling({LETTER_EMOJI: LETTER_EMOJI if has_emoji else " "})
        spellings += [COMMON.words, language.words, letter_emoji]
    if options.is_for_stemmer:
        spellings.append(language.stemmer_input)
    if options.is_for_stop_words:
        spellings += [COMMON.stop_words, language.stop_words]
    return spellings
