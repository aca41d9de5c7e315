"""The languages that have a stemmer or a stop list."""

import re
import runpy
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib import resources
from importlib.util import find_spec
from pathlib import Path

from quickbag import _native
from quickbag._text.korean import make_particle_rewrite
from quickbag._text.orthography import Rewrite

_NAMES = """
    af:afrikaans ar:arabic az:azerbaijani be:belarusian bg:bulgarian bn:bengali br:breton
    ca:catalan cs:czech da:danish de:german el:greek en:english eo:esperanto es:spanish
    et:estonian eu:basque fa:persian fi:finnish fr:french ga:irish gl:galician gu:gujarati
    ha:hausa he:hebrew hi:hindi hr:croatian hu:hungarian hy:armenian id:indonesian it:italian
    ja:japanese kk:kazakh ko:korean ku:kurdish la:latin lt:lithuanian lv:latvian mr:marathi
    ms:malay ne:nepali nl:dutch no:norwegian pl:polish pt:portuguese ro:romanian ru:russian
    sk:slovak sl:slovenian so:somali sq:albanian sr:serbian st:sesotho sv:swedish sw:swahili
    ta:tamil tg:tajik th:thai tl:tagalog tr:turkish uk:ukrainian ur:urdu uz:uzbek vi:vietnamese
    yi:yiddish yo:yoruba zh:chinese zu:zulu
"""
NAME_BY_CODE = dict(entry.split(":") for entry in _NAMES.split())
# Snowball counts these other stemmers as languages.
CODE_BY_NAME = {name: code for code, name in NAME_BY_CODE.items()} | {
    "dutch_porter": "nl",
    "earlymodernenglish": "en",
    "lovins": "en",
    "porter": "en",
}
CODE_BY_ALIAS = {"fil": "tl", "in": "id", "iw": "he", "ji": "yi", "nb": "no", "nn": "no"}
LOCALE_PATTERN = re.compile(r"([a-z]{2,3})(?:[-_.@][a-z0-9]+)*")
RULE_STEMMERS = {"korean": make_particle_rewrite}


def resolve_language(language: str) -> str:
    """Return the full name for a name, an ISO 639-1 code or a locale, in any letter case."""
    name = language.lower()
    if locale := LOCALE_PATTERN.fullmatch(name):
        name = NAME_BY_CODE.get(CODE_BY_ALIAS.get(locale[1], locale[1]), name)
    if name not in CODE_BY_NAME:
        raise ValueError(
            f"language is {language!r}, which is none of: {_join_names(CODE_BY_NAME)}."
        )
    return name


def has_stemmer(language: str) -> bool:
    return language in RULE_STEMMERS or _native.has_stemmer(language)


def choose_stemmer(language: str, stem: bool | str) -> str | Rewrite | None:
    """Return the Snowball name or the rules of the stemmer for `Analyzer`'s parameters, if any."""
    if stem == "porter" and CODE_BY_NAME[language] != "en":
        raise ValueError(f"stem='porter' is for English; got language={language!r}.")
    name = "porter" if stem == "porter" else language
    if stem and not has_stemmer(name):
        supported = _join_names(filter(has_stemmer, CODE_BY_NAME))
        raise ValueError(f"There is no stemmer for {name}. stem=True supports: {supported}.")
    if not stem:
        return None
    return RULE_STEMMERS[name]() if name in RULE_STEMMERS else name


@cache
def load_stop_list(language: str, revision: int) -> frozenset[str]:
    """Return quickbag's own list if `revision` has one, and otherwise the third-party list."""
    path = resources.files(__package__) / "stop_lists" / f"{CODE_BY_NAME[language]}.txt"
    if revision > 1 and path.is_file():
        return frozenset(re.sub("#.*", "", path.read_text("utf-8")).split())
    return frozenset(_load_third_party_list(language))


def _load_third_party_list(language: str) -> list[str]:
    words = _native.get_stop_list(CODE_BY_NAME[language])
    if words is None:
        raise ValueError(f"There is no stop list for {language}. Pass your own as stop_words.")
    words = [word.strip() for word in words if len(word.split()) == 1]
    if language == "romanian":
        # The list has the cedillas of legacy encodings.
        words += [word.replace("ş", "ș").replace("ţ", "ț") for word in words]
    if language == "greek":
        return [spelling for word in words for spelling in _list_greek_spellings(word)]
    return words


@cache
def load_sklearn_stop_list() -> frozenset[str]:
    """Return the installed scikit-learn's English stop list, without importing that package."""
    package = find_spec("sklearn")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("stop_words='english' needs scikit-learn.", name="sklearn")
    path = Path(package.origin).parent / "feature_extraction" / "_stop_words.py"
    return frozenset(runpy.run_path(str(path))["ENGLISH_STOP_WORDS"])


def _list_greek_spellings(word: str) -> list[str]:
    """The list is polytonic or unaccented, and has no final sigma. Modern text has one accent."""
    plain = "".join(filter(str.isalpha, unicodedata.normalize("NFD", word))).upper().lower()
    stressed = (f"{plain[:i]}\u0301{plain[i:]}" for i, c in enumerate(plain, 1) if c in "αεηιουω")
    return [word, plain, *stressed]


def _join_names(names: Iterable[str]) -> str:
    return ", ".join(sorted(names))
