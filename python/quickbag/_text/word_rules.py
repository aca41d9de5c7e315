"""`WordRules`: what decides an `Analyzer`'s terms besides its parameters. Stored models hold it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from quickbag._text import languages

LATEST_REVISION = 2


class WordRules(NamedTuple):
    revision: int
    """Of normalization, segmentation, stemming and the matching of stop words."""
    stop_language: str | None = None
    stop_list: frozenset[str] = frozenset()
    """The built-in list of `stop_language`, as it was when the model was stored."""

    def get_stop_list(self, language: str) -> frozenset[str]:
        if language == self.stop_language:
            return self.stop_list
        return languages.load_stop_list(language, self.revision)

    def resolve(self, language: object, stop_words: object) -> WordRules:
        """Return these rules with the built-in list that the two parameters select, if any."""
        name = language if stop_words is True else stop_words
        if not isinstance(name, str):
            return WordRules(self.revision)
        try:
            name = languages.resolve_language(name)
            return WordRules(self.revision, name, self.get_stop_list(name))
        except ValueError:
            # Invalid parameters can be pickled. They are reported when they are used.
            return WordRules(self.revision)

    def pack(self) -> dict[str, Any]:
        return {**self._asdict(), "stop_list": sorted(self.stop_list)}

    @classmethod
    def unpack(cls, packed: Mapping[str, Any]) -> WordRules:
        revision, language, words = (packed[name] for name in cls._fields)
        if type(revision) is not int or not 1 <= revision <= LATEST_REVISION:
            raise ValueError(
                f"The model has revision {revision!r} of the word rules, and this quickbag has "
                f"revisions 1 to {LATEST_REVISION}. A newer quickbag may open it."
            )
        if not (isinstance(language, str | None) and isinstance(words, list)):
            raise ValueError(f"The stop list of stop_language={language!r} is malformed.")
        if invalid := [word for word in words if not isinstance(word, str)]:
            raise ValueError(f"stop_list must hold strings; got {invalid[0]!r}.")
        return cls(revision, language, frozenset(words))


FIRST_RULES = WordRules(1)
LATEST_RULES = WordRules(LATEST_REVISION)
