"""Cases for tokenizers that users bring."""

import re
from collections.abc import Callable
from functools import partial

import quickbag
from benches.case import COUNT, Case, make_comparison, prepare_fit_transform
from quickbag._cli.timing import Call

PATTERNS = [r"\S+", r"[a-zA-Z]{3,}", r"\b\w[\w'-]+\b", r"\w+|[^\w\s]", r"[#@]?\w+(?:'\w+)?"]
LOOK_AROUND_PATTERNS = [r"(?<!\S)\w+(?!\S)", r"\b(?!\d+\b)\w\w+\b", r"(?<![#@])\b\w+(?:'\w+)?"]
FIND_TOKENS = re.compile(r"\w+|[^\w\s]").findall


def make_native_cases() -> list[Case]:
    def make_case(name: str, target: float, **params: object) -> Case:
        return make_comparison(name, target, COUNT, prepare_fit_transform, **params)

    return [
        *(make_case(pattern, 30, token_pattern=pattern) for pattern in PATTERNS),
        *(make_case(pattern, 20, token_pattern=pattern) for pattern in LOOK_AROUND_PATTERNS),
        make_case("tokenizer=findall", 20, tokenizer=FIND_TOKENS),
        make_case("tokenizer=str.split", 40, tokenizer=str.split),
        make_case("analyzer=str.split", 40, analyzer=str.split),
    ]


def make_process_cases() -> list[Case]:
    def strip_suffixes(text: str) -> list[str]:
        return [token.removesuffix("ing").removesuffix("s") for token in FIND_TOKENS(text)]

    def prepare(process_count: int, tokenizer: Callable[[str], list[str]], docs: list[str]) -> Call:
        def call() -> object:
            with quickbag.config_context(n_processes=process_count):
                return quickbag.CountVectorizer(analyzer=tokenizer).fit_transform(docs)

        return call

    tokenizers: dict[str, Callable[[str], list[str]]] = {
        "a regex and a loop": strip_suffixes,
        "a lambda that splits": lambda x: x.split(),
    }
    return [
        Case(
            f"n_processes=2, {name}",
            1.6,
            partial(prepare, 2, tokenizer),
            partial(prepare, 1, tokenizer),
            "one process",
            expected=partial(prepare, 1, tokenizer),
            runs_in_process=False,
        )
        for name, tokenizer in tokenizers.items()
    ]
