"""What compiling a spec produces: the stages that run in Python, and the native pipeline."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from quickbag import _native
from quickbag._text.patterns import NON_WHITESPACE, TokenizerChoice, translate_pattern
from quickbag._text.spec import StepName

PRETOKENIZED = _native.Tokenizer.pretokenized()

type TokenMapper = Callable[[list[str]], list[str]]
type Stage = StepName | Literal["require_text"] | Callable[[Any], object]
"""Applied to each document: the spec's step of that name, a type check, or a built-in function."""
type StepReasons = Mapping[StepName, str]
"""The `PythonStep.reason` of each step that a spec has."""


@dataclass(frozen=True)
class Engine:
    """What runs a vectorizer's steps. Counting, hashing and weighting always run in Rust.

    Attributes
    ----------
    tokenizer : {"simd", "regex", "python"}
        What finds the tokens: the native scanner, Rust's regex engine, or Python.
    python_steps : tuple of str
        Which of "decode", "preprocess", "tokenize", "map_token" and "ngrams" run in Python.
    reason : str
        The parameter or override that decided this.
    """

    tokenizer: Literal["simd", "regex", "python"]
    python_steps: tuple[str, ...]
    reason: str

    @property
    def native(self) -> bool:
        """Whether every step runs in Rust."""
        return not self.python_steps

    @property
    def instructions(self) -> str:
        """The SIMD instruction set in use, such as "avx2"."""
        return _native.get_simd_level()

    def __str__(self) -> str:
        languages = "Rust" if self.native else f"Python ({', '.join(self.python_steps)}), then Rust"
        return f"{languages}, with {self.instructions}: {self.reason}"


@dataclass(frozen=True, slots=True)
class CompiledStages:
    """It holds no user's callable, so caching it keeps none alive."""

    engine: Engine
    native: _native.TextPipeline
    python_stages: tuple[Stage, ...] = ()
    """These run first, after decoding."""
    is_pretokenized: bool = False
    """True if `python_stages` end in tokens rather than in text."""
    allows_any_token: bool = False
    """True if a token is a term, which then need not be a string."""
    build_native: Callable[[TokenMapper], _native.TextPipeline] | None = None
    """Returns `native` with a token mapper."""
    original_keys: Mapping[str, str] = field(default_factory=dict)
    """The keys of a ``map_token`` mapping that normalization changes, by their normalized form."""
    warnings: tuple[str, ...] = ()


@cache
def choose_character_tokenizer(unit: str) -> TokenizerChoice:
    """Return the tokenizer for "char" or "char_wb" n-grams."""
    reason = f"the terms are {unit!r} n-grams"
    if unit == "char":
        return TokenizerChoice("simd", reason, _native.Tokenizer.chars())
    return translate_pattern(NON_WHITESPACE)._replace(reason=reason)


def choose_callable_tokenizer(
    reason: str, pattern: re.Pattern[str] | None, allows_scanner: bool = True
) -> TokenizerChoice:
    """Return the tokenizer for a user's callable, which equals ``pattern.findall`` if known."""
    if pattern is not None and (choice := translate_pattern(pattern, allows_scanner)).native:
        return choice._replace(reason=f"{reason}, and finds the matches of {pattern.pattern}")
    return TokenizerChoice("python", reason)


def compile_token_pattern(token_pattern: Any) -> re.Pattern[str]:
    pattern: re.Pattern[str] = re.compile(token_pattern)
    if pattern.groups > 1:
        raise ValueError(
            "More than 1 capturing group in token pattern. token_pattern may have at most one "
            f"capturing group; got {token_pattern!r}."
        )
    return pattern
