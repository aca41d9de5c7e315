"""The running Python's Unicode data, in the form that the core reads."""

import codecs
import re
import sys
import unicodedata
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from quickbag import _native

SEPARATOR = bytes([_native.SEPARATOR])


def _keep_ascii(text: str) -> str:
    return "".join(filter(str.isascii, unicodedata.normalize("NFKD", text)))


def _drop_combining_marks(text: str) -> str:
    return "".join([c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)])


# By the value of scikit-learn's `strip_accents`.
ACCENT_STRIPPERS: dict[str | None, Callable[[str], str]] = {
    None: str,
    "ascii": _keep_ascii,
    "unicode": _drop_combining_marks,
}


def _make_characters(start: int, stop: int) -> str:
    # `bytes.decode` would import the codec on first use, under a lock that a fork could inherit.
    return codecs.utf_32_le_decode(np.arange(start, stop, dtype="<u4").tobytes(), "surrogatepass")[
        0
    ]


@lru_cache(maxsize=256)
def find_class_ranges(run_pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    """Return the ranges of code points in the character class that `run_pattern` repeats."""
    return [match.span() for match in run_pattern.finditer(_make_characters(0, sys.maxunicode + 1))]


def find_ascii_members(run_pattern: re.Pattern[str]) -> bytes:
    """Return the ASCII characters in the character class that `run_pattern` repeats."""
    return "".join(run_pattern.findall(_make_characters(0, 128))).encode()


@lru_cache(maxsize=32)
def get_python_normalizer(
    lowercase: bool, accents: str | None, run_pattern: re.Pattern[str] | None
) -> _native.Normalizer:
    """Return the normalizer that does what scikit-learn's preprocessor does.

    It also replaces each non-ASCII character outside `run_pattern` with a separator.
    """
    load_page = partial(_load_page, lowercase, accents, run_pattern)
    return _native.Normalizer.from_pages(lowercase, load_page)


def _load_page(
    lowercase: bool, accents: str | None, run_pattern: re.Pattern[str] | None, start: int
) -> tuple[list[bytes], bytes]:
    characters = _make_characters(start, start + _native.PAGE_LEN)
    # Stripping accents reorders only the marks that it drops, so it works a character at a time.
    lowered = map(str.lower, characters) if lowercase else characters

    def encode_text(text: str) -> bytes:
        if run_pattern is None or text.isascii() or run_pattern.fullmatch(text):
            return text.encode("utf-8", "surrogatepass")
        return b"".join(map(encode_text, text)) if len(text) > 1 else SEPARATOR

    replacements = list(map(encode_text, map(ACCENT_STRIPPERS[accents], lowered)))
    return replacements, "".join(map(_detect_casing, characters)).encode()


def _detect_casing(character: str) -> str:
    """Return "c" (cased), "i" (ignorable) or "u" (uncased), from the effect on a final sigma."""
    if f"A{character}Σ".lower()[-1] == "σ":
        return "u"
    return "c" if f"{character}Σ".lower()[-1] == "ς" else "i"
