"""Compiles the `stop_words` of an `Analyzer` into words and phrases."""

import re
import string
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, cast

from quickbag import _native
from quickbag._text import languages
from quickbag._text.normalizers import NormalizerOptions, get_accent_stripper, get_normalizer
from quickbag._text.orthography import get_orthography
from quickbag._text.spec import AnalyzerOptions, TextSpec
from quickbag._text.word_rules import LATEST_REVISION

type TokenizeFunction = Callable[[str], Iterable[str]]

# After normalization that keeps only words, every non-ASCII character is part of one.
WORD_PATTERN = re.compile(r"[\w\x80-\U0010ffff]+")
CLAUSE_PUNCTUATION = ".!?,;:"


class EntryTokenizer(NamedTuple):
    """Reads an entry of a list as the analyzer reads a document."""

    normalization: NormalizerOptions
    tokenize: TokenizeFunction
    """It takes normalized text."""
    has_gaps: bool
    """True if the core sees the text between a document's tokens."""


def list_entries(options: AnalyzerOptions) -> frozenset[str]:
    """Return the built-in or the user's list, before normalization."""
    if (language := _get_list_language(options)) is not None:
        return options.rules.get_stop_list(language)
    entries = options.stop_words if isinstance(options.stop_words, tuple) else ()
    if invalid := [entry for entry in entries if not isinstance(entry, str)]:
        raise TypeError(f"stop_words must hold strings; got {invalid[0]!r}.")
    return frozenset(entries)


def list_effective_entries(spec: TextSpec) -> set[str]:
    """Return a list that, as the user's own, removes what the spec of an `Analyzer` does."""
    options = cast("AnalyzerOptions", spec.options)
    entries = set(list_entries(options))
    if options.rules.revision > 1 and (language := _get_list_language(options)) is not None:
        if _has_unaccented_capitals(language):
            entries |= set(map(get_accent_stripper(options.rules.revision).apply, entries))
        if not options.lowercase:
            entries |= {*map(str.capitalize, entries), *map(str.upper, entries)}
    return entries


def _get_list_language(options: AnalyzerOptions) -> str | None:
    name = options.language if options.stop_words is True else options.stop_words
    return languages.resolve_language(name) if isinstance(name, str) else None


def _has_unaccented_capitals(language: str) -> bool:
    return get_orthography(
        languages.CODE_BY_NAME[language], LATEST_REVISION
    ).has_unaccented_capitals


def compile_stop_words(
    options: AnalyzerOptions, tokenizer: EntryTokenizer
) -> _native.StopWords | None:
    entries, language = set(list_entries(options)), _get_list_language(options)
    if not entries:
        return None
    if language is not None and (options.strip_accents or _has_unaccented_capitals(language)):
        # Tokens keep their accents, so "maïs" is not "mais", but "etait" is "était".
        entries |= set(map(get_accent_stripper(options.rules.revision).apply, entries))
    key_options = NormalizerOptions(
        tokenizer.normalization.orthography,
        options.rules.revision,
        lowercase=language is not None or bool(options.lowercase),
        strip_accents=language is None and bool(options.strip_accents),
        is_for_stop_words=True,
    )
    key_normalizer, normalizer = map(get_normalizer, (key_options, tokenizer.normalization))
    words: set[str] = set()
    phrases: set[tuple[tuple[str, ...], tuple[str, ...], bytes]] = set()
    for entry in entries:
        text = normalizer.apply(entry).strip()
        tokens = list(tokenizer.tokenize(text)) if text else []
        keys, letters = tuple(map(key_normalizer.apply, tokens)), _find_gap_letters(text, tokens)
        words.add(key_normalizer.apply(text))
        if len(keys) == 1 and not any(letters):
            words.update(keys)
        elif len(keys) > 1 or (keys and tokenizer.has_gaps):
            phrases.add((keys, letters, _list_excluded_bytes(text)))
    words.discard("")
    phrase_words = {key for keys, _, _ in phrases for key in keys} - words
    word_ids = {word: word_id for word_id, word in enumerate([*words, *phrase_words])}
    return _native.StopWords(
        _native.TermList(word_ids),
        phrase_word_count=len(phrase_words),
        normalizer=key_normalizer,
        phrases=[([word_ids[k] for k in keys], letters, gaps) for keys, letters, gaps in phrases],
    )


def _find_gap_letters(text: str, tokens: list[str]) -> tuple[str, ...]:
    """Return the letters and digits of `text` before each token, and those after the last."""
    gaps = []
    for token in tokens:
        gap, found, text = text.partition(token) if token else ("", "", text)
        if token and not found:
            # The user's tokenizer changes its tokens.
            return ("",) * (len(tokens) + 1)
        gaps.append(gap)
    return tuple("".join(filter(str.isalnum, gap)) for gap in [*gaps, text])


def _list_excluded_bytes(text: str) -> bytes:
    """A phrase stays within a clause, and an entry without whitespace matches none."""
    excluded = CLAUSE_PUNCTUATION + (string.whitespace if len(text.split()) == 1 else "")
    return "".join(c for c in excluded if c not in text).encode()


def compile_revision_1_stop_words(
    options: AnalyzerOptions, tokenizer: EntryTokenizer, strips_accents_last: bool
) -> _native.StopWords | None:
    """In revision 1, each token of an entry is a stop word, and there are no phrases."""
    if not (entries := list_entries(options)):
        return None
    base = tokenizer.normalization._replace(keep="all", strip_accents=False)
    normalize = get_normalizer(base._replace(strip_accents=bool(options.strip_accents))).apply
    keep_words = get_normalizer(base._replace(keep="words")).apply
    words: set[str] = set()
    for entry in entries:
        text = normalize(entry)
        if len(entry.split()) < 2:
            has_custom_tokens = tokenizer.normalization.keep == "all"
            words.update(
                tokenizer.tokenize(text)
                if has_custom_tokens
                else WORD_PATTERN.findall(keep_words(text))
            )
        words.update([text, normalize_revision_1_token(entry, tokenizer.normalization)])
    accents = get_accent_stripper(1) if strips_accents_last else None
    return _native.StopWords(_native.TermList(words), normalizer=accents)


def normalize_revision_1_token(text: str, normalization: NormalizerOptions) -> str:
    is_emoji = normalization.keep == "emoji" and not any(map(str.isalnum, text))
    options = normalization._replace(keep="emoji" if is_emoji else "all", strip_accents=False)
    return get_normalizer(options).apply(text)


def describe_revision_1_phrases(options: AnalyzerOptions) -> Iterator[str]:
    words = options.stop_words if isinstance(options.stop_words, tuple) else ()
    if phrases := [word for word in words if len(word.split()) > 1]:
        yield f"The stop word {phrases[0]!r} is several words, so it matches no token."
