"""The patterns for text that is kept or dropped as a whole: URLs, numbers and user words."""

from collections.abc import Collection

from quickbag import _native

# The syntax is that of Rust's regex crate, and the text is normalized. Repetitions that can fail
# are bounded, which keeps the search linear.
BOUNDARY = r"(?-u:\b)"
# Letters of scripts with spaces. In the others, a sentence may continue right after a URL.
LETTERS = "A-Za-z0-9\xc0-\u0dff\u1e00-\u1eff"
PATH_CHARACTER = rf"[{LETTERS}_.,:;/?!#@$%&*+=~'\-]"
PARENTHESES = rf"\({PATH_CHARACTER}*\)"
PATH = rf"(?:{PATH_CHARACTER}|{PARENTHESES})*(?:[{LETTERS}_/=]|{PARENTHESES})"
SUBDOMAINS = r"(?:[A-Za-z0-9\-]{1,63}\.){1,6}"
URL_PATTERNS = (
    rf"{BOUNDARY}(?:[A-Za-z]{{2,12}}://|(?i-u:www\.|mailto:)){PATH}",
    rf"{BOUNDARY}[A-Za-z0-9_.%+\-]{{1,64}}@{SUBDOMAINS}[A-Za-z]{{2,24}}",
    rf"{BOUNDARY}{SUBDOMAINS}[a-z]{{2,3}}/{PATH}",
    rf"{BOUNDARY}{SUBDOMAINS}(?i-u:com|org|net|edu|gov|io)(?:\.[a-z]{{2}})?{BOUNDARY}",
)
NUMBER_PATTERN = "[0-9]+(?:[.,:][0-9]+)*"


def compile_compounds(
    urls: str, numbers: str, words: Collection[str], min_length: int
) -> _native.Compounds | None:
    """`words` are normalized user words. Return None if there is nothing to search for."""
    rules = []
    if words:
        longest_first = sorted(words, key=lambda word: (-len(word), word))
        rules.append(("|".join(map(_make_word_pattern, longest_first)), True))
    if urls != "split":
        rules += [(pattern, urls == "keep") for pattern in URL_PATTERNS]
    if numbers != "split":
        rules.append((NUMBER_PATTERN, numbers == "keep"))
    return _native.Compounds(rules, min_length) if rules else None


def _make_word_pattern(word: str) -> str:
    before, after = (BOUNDARY * (c.isascii() and c.isalnum()) for c in (word[0], word[-1]))
    return before + "".join(rf"\x{{{ord(c):x}}}" for c in word) + after
