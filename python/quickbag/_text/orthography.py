"""The spelling rules of each language, as data. `normalizers` compiles them.

A change here changes terms, and so needs a new revision of the word rules.
"""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple


class Rewrite(NamedTuple):
    """Replacements that depend on their context. The leftmost match wins, then the first rule."""

    trigger: str
    """A substring of every match. Text without it is not searched."""
    rules: Mapping[str, str]
    """Patterns in the syntax of Rust's regex crate, each with the replacement of its one group."""


class Spelling(NamedTuple):
    characters: Mapping[str, str] = {}
    """The replacement of non-ASCII characters. It takes precedence over NFKC."""
    rewrites: tuple[Rewrite, ...] = ()
    """These run in order, after `characters` and lowercasing, and before marks are composed."""


@dataclass(frozen=True, eq=False)
class Orthography:
    lowercase: Literal["lower", "turkish"] = "lower"
    cased_rewrite: Rewrite | None = None
    """It runs first, on the document's own letter case."""
    text: Spelling = field(default_factory=Spelling)
    """Equivalent spellings, for any kind of token."""
    words: Spelling = field(default_factory=Spelling)
    """Punctuation within a word, for the built-in tokenizer, which splits only at ASCII."""
    stemmer_input: Spelling = field(default_factory=Spelling)
    """Invisible characters that stay in a word until it is stemmed."""
    stop_words: Spelling = field(default_factory=Spelling)
    """Differences that the matching of stop words ignores."""
    has_unaccented_capitals: bool = False


ZWNJ, ZWJ, WORD_JOINER = "\u200c", "\u200d", "\u2060"
LATIN = "A-Za-zÀ-ÖØ-öø-ʯ\u0300-\u036f"
CYRILLIC = "\u0400-\u052f\u0301"
HEBREW, HEBREW_POINTS = "א-ת", "\u0591-\u05c7"
ARABIC = "\u0620-\u065f\u066e-\u06d3"


def _list_characters(first: str, last: str) -> list[str]:
    return list(map(chr, range(ord(first), ord(last) + 1)))


def _make_sara_am_rewrite(nikhahit: str, aa: str, am: str, tones: str) -> Rewrite:
    """Thai and Lao have one character for this vowel, which is also typed as its two parts."""
    orders = {f"({nikhahit}{tone}{aa})": tone + am for tone in ("", *tones)}
    return Rewrite(nikhahit, orders)


def _make_apostrophe_rewrites(rules: Mapping[str, str]) -> tuple[Rewrite, ...]:
    """Return `rules` for the apostrophe, and for the backtick that is typed in its place."""
    return tuple(
        Rewrite(mark, {pattern.replace("'", mark): text for pattern, text in rules.items()})
        for mark in "'`"
    )


# NFKC would turn these Korean letters into parts of syllables, which then compose.
_STANDALONE_JAMO = {c: c for c in _list_characters("\u3131", "\u318e") if c != "\u3164"} | {
    c: chr(int(unicodedata.decomposition(c).split()[1], 16))
    for c in _list_characters("\uffa1", "\uffdc")
    if unicodedata.decomposition(c)
}
# A consonant, a virama and a joiner are the older encoding of these Malayalam and Bengali letters.
_JOINED_LETTERS = {
    f"({consonant}\u0d4d{ZWJ})": chillu
    for consonant, chillu in zip("ണനരലളക", "ൺൻർൽൾൿ", strict=True)
} | {f"(ত\u09cd{ZWJ})": "ৎ"}

COMMON = Orthography(
    text=Spelling(
        # The soft hyphen is replaced, because only text beyond Cyrillic is searched for triggers.
        {"\xad": WORD_JOINER, ZWJ: ZWJ, **_STANDALONE_JAMO},
        (
            Rewrite(WORD_JOINER, {f"({WORD_JOINER}(?:[ \t]{{0,8}}\r?\n[ \t]{{0,16}})?)": ""}),
            Rewrite(ZWJ, _JOINED_LETTERS),
            _make_sara_am_rewrite("\u0e4d", "า", "ำ", "\u0e48\u0e49\u0e4a\u0e4b"),
            _make_sara_am_rewrite("\u0ecd", "າ", "ຳ", "\u0ec8\u0ec9\u0eca\u0ecb"),
            Rewrite("เเ", {"(เเ)": "แ"}),
        ),
    ),
    words=Spelling(
        dict.fromkeys("’‘´", "'")
        | {"\u2010": "-", "٫": ".", "٬": ","}
        # Armenian writes its question, exclamation and emphasis marks on a vowel of the word.
        | dict.fromkeys("՞՜՛", "")
    ),
    stop_words=Spelling(
        dict.fromkeys("’‘ʼ", "'")
        | dict.fromkeys([*_list_characters("\u064b", "\u0652"), "\u0670"], "")
        | {c: "" for c in _list_characters("\u0591", "\u05c7") if unicodedata.combining(c)}
        | {"ς": "σ"}
    ),
)
JOINER_REMOVAL = Rewrite(ZWJ, {f"({ZWJ})": ""})
"""It follows the other rewrites, unless emoji are tokens."""
LETTER_EMOJI = "ℹ"
"""NFKC would make it a letter of the adjacent word."""
UNACCENTED_LETTERS = {
    "ß": "ss",
    "ẞ": "SS",
    "œ": "oe",
    "Œ": "OE",
    "æ": "ae",
    "Æ": "AE",
    "ı": "i",
    "ς": "σ",
    "ð": "d",
    "Ð": "D",
    "þ": "th",
    "Þ": "TH",
    "ŧ": "t",
    "Ŧ": "T",
    ZWNJ: "",
}
"""What ``strip_accents`` gives for letters that have no accent to strip."""

_ELISION = Orthography(words=Spelling({"ʼ": "'"}))
_EAST_SLAVIC_APOSTROPHE = Spelling(
    {"ʼ": "'"}, _make_apostrophe_rewrites({f"[{CYRILLIC}](')[{CYRILLIC}]": "ʼ"})
)
_OPTIONAL_DIAERESIS = Spelling({"ё": "е", "Ё": "Е"})
_TURKIC = Orthography(
    "turkish",
    text=Spelling({"ș": "ş", "Ș": "Ş"}, (Rewrite("\u0326", {"[sS](\u0326)": "\u0327"}),)),
    # An apostrophe separates a name or a number from its case ending.
    words=Spelling(
        {"ʼ": "'"}, _make_apostrophe_rewrites({f"(?:[{LATIN}]{{2}}|[0-9])('[{LATIN}]+)": ""})
    ),
)
_HEBREW_LETTER = f"(?:[{HEBREW}][{HEBREW_POINTS}]*)"
_HEBREW_SCRIPT = Orthography(
    words=Spelling(
        {"׳": "'", "״": '"', "”": '"', "“": '"'},
        (
            Rewrite("''", {f"{_HEBREW_LETTER}('')[{HEBREW}]": '"'}),
            # After a prefix of one or two letters, a quotation mark may open a quotation instead.
            Rewrite(
                '"',
                {
                    f'{_HEBREW_LETTER}("){_HEBREW_LETTER}(?:ים|ות|ית|י)?(?:[^{HEBREW}]|$)': "״",
                    f'{_HEBREW_LETTER}{{3}}(")[{HEBREW}]': "״",
                },
            ),
            *_make_apostrophe_rewrites({f"[גדזחטסעצץרת][{HEBREW_POINTS}]*(')[{HEBREW}]": "׳"}),
        ),
    )
)
_PERSIAN_LETTERS = Spelling(
    {"ك": "ک", "ي": "ی", "ى": "ی"}, (Rewrite("\u0654", {"(ی\u0654)": "ئ"}),)
)

BY_LANGUAGE_CODE = {
    "ar": Orthography(text=Spelling({"ک": "ك", "ی": "ي"})),
    "az": _TURKIC,
    "be": Orthography(words=_EAST_SLAVIC_APOSTROPHE, stop_words=_OPTIONAL_DIAERESIS),
    "ca": Orthography(
        words=Spelling(
            dict.fromkeys("·•∙‧⋅", "·") | {"ʼ": "'"},
            (
                Rewrite(".", {r"[aeiouàèéíòóú]l(\.)l[aeiouàèéíòóú]": "·"}),
                Rewrite("·", {"[lL](·)[lL]": "·", "(·)": " "}),
            ),
        )
    ),
    "el": Orthography(has_unaccented_capitals=True),
    "fa": Orthography(
        text=_PERSIAN_LETTERS,
        stemmer_input=Spelling(
            {ZWNJ: ZWNJ},
            (Rewrite(ZWNJ, {f"[{ARABIC}]({ZWNJ}+)[{ARABIC}]": ZWNJ, f"({ZWNJ}+)": ""}),),
        ),
    ),
    "fr": _ELISION,
    # Before a capital vowel, the prefixes n and t are written without their hyphen.
    "ga": Orthography(cased_rewrite=Rewrite("", {f"(?:^|[^{LATIN}])[nt]()[AEIOUÁÉÍÓÚ]": "-"})),
    "he": _HEBREW_SCRIPT,
    "it": _ELISION,
    "ro": Orthography(
        text=Spelling(
            {"ş": "ș", "Ş": "Ș", "ţ": "ț", "Ţ": "Ț"},
            (Rewrite("\u0327", {"[sStT](\u0327)": "\u0326"}),),
        )
    ),
    "ru": Orthography(stop_words=_OPTIONAL_DIAERESIS),
    "tr": _TURKIC,
    "uk": Orthography(words=_EAST_SLAVIC_APOSTROPHE),
    "ur": Orthography(text=_PERSIAN_LETTERS),
    # A turned comma makes the letters oʻ and gʻ. Between other letters, the mark is a glottal stop.
    "uz": Orthography(
        words=Spelling(
            dict.fromkeys("ʻʼ", "'"),
            _make_apostrophe_rewrites(
                {
                    "[oOgG](')[A-Za-z]": "ʻ",
                    "[aeiouAEIOUʻ][gG](')": "ʻ",
                    "[A-Za-z](')[A-Za-z]": "ʼ",
                }
            ),
        )
    ),
    "yi": _HEBREW_SCRIPT,
}
PLAIN = Orthography()
_REVISION_1_BY_LANGUAGE_CODE = dict.fromkeys(["az", "tr"], Orthography("turkish"))


def get_orthography(code: str, revision: int) -> Orthography:
    """Return the rules of one language. From revision 2, `COMMON` applies too."""
    return (_REVISION_1_BY_LANGUAGE_CODE if revision == 1 else BY_LANGUAGE_CODE).get(code, PLAIN)
