"""Translates a ``token_pattern`` for the core, where the result is provably Python's.

Python's own parser gives the structure, and Python's own matcher says which characters each class
holds. So only the meaning of repeats, alternatives and assertions has to agree with Rust's.
"""

import re
from functools import lru_cache
from re import _compiler, _parser  # type: ignore[attr-defined]
from re import _constants as op  # type: ignore[attr-defined]
from types import BuiltinMethodType
from typing import Any, Literal, NamedTuple

from quickbag import _native
from quickbag._text.unicode import find_ascii_members, find_class_ranges

# The nodes and trees of `re`'s private parser have no type information.
type Node = tuple[Any, Any]
type Tree = Any
type Fragment = str | int | tuple[int, bool, bool]

CHARACTER_OPS = (op.LITERAL, op.NOT_LITERAL, op.IN, op.ANY)
REPEAT_OPS = (op.MAX_REPEAT, op.MIN_REPEAT)
LOOK_AROUND_OPS = (op.ASSERT, op.ASSERT_NOT)
BOUNDARY = (op.AT, op.AT_BOUNDARY)
WORD = (op.IN, [(op.CATEGORY, op.CATEGORY_WORD)])
UNSUPPORTED = {
    op.FAILURE: "an assertion that always fails",
    op.GROUPREF: "a back-reference",
    op.GROUPREF_EXISTS: "a conditional group",
    op.ATOMIC_GROUP: "an atomic group",
    op.POSSESSIVE_REPEAT: "a possessive repeat",
}
# Rust's parser merges the common start of alternatives, which can change which one wins. It does
# not merge them if one is a bare class, and this class matches nothing.
NO_ALTERNATIVE = "[a&&b]"
NON_WHITESPACE = re.compile(r"\S+")


class TokenizerChoice(NamedTuple):
    """How a pattern is run. `native` is None if Python's `re` must run it."""

    kind: Literal["simd", "regex", "python"]
    reason: str
    native: _native.Tokenizer | None = None
    run_pattern: re.Pattern[str] | None = None


class UnsupportedPatternError(Exception):
    """The pattern has the construct that the message names."""


def find_equivalent_pattern(tokenizer: object) -> re.Pattern[str] | None:
    """Return the pattern whose ``findall`` is `tokenizer`, if its identity or type proves that."""
    if tokenizer is str.split:
        return NON_WHITESPACE
    if isinstance(tokenizer, BuiltinMethodType) and tokenizer.__name__ == "findall":
        pattern = tokenizer.__self__
        if isinstance(pattern, re.Pattern) and isinstance(pattern.pattern, str):
            # With several groups, the tokens are tuples.
            return pattern if pattern.groups <= 1 else None
    return None


@lru_cache(maxsize=32)
def translate_pattern(pattern: re.Pattern[str], allows_scanner: bool = True) -> TokenizerChoice:
    """Choose the quickest engine that returns ``pattern.findall``.

    The scanner needs text that `get_python_normalizer` has prepared for `run_pattern`.
    """
    tree = _parser.parse(pattern.pattern, pattern.flags)
    if allows_scanner and (found := _match_single_run(list(tree), pattern.flags)):
        run_pattern, min_count = found
        native = _native.Tokenizer.runs(find_ascii_members(run_pattern), min_count)
        return TokenizerChoice(
            "simd", "token_pattern is a run of one character class", native, run_pattern
        )
    try:
        native = _PatternTranslator(tree, pattern.flags).compile()
    except UnsupportedPatternError as error:
        return TokenizerChoice("python", f"token_pattern has {error}")
    return TokenizerChoice("regex", "token_pattern means the same in Rust's regex engine", native)


def _compile_run(node: Node, flags: int) -> re.Pattern[str]:
    """Return a pattern for one or more of the characters that `node` matches."""
    state = _parser.State()
    repeat = (op.MAX_REPEAT, (1, op.MAXREPEAT, _parser.SubPattern(state, [node])))
    run: re.Pattern[str] = _compiler.compile(_parser.SubPattern(state, [repeat]), flags)
    return run


def _match_single_run(nodes: list[Node], flags: int) -> tuple[re.Pattern[str], int] | None:
    """Return the run and its minimum length, if the pattern finds maximal runs of one class."""
    inner = nodes[1:] if nodes[:1] == [BOUNDARY] else nodes
    inner = inner[:-1] if inner[-1:] == [BOUNDARY] else inner
    has_boundary = len(inner) < len(nodes)
    if len(inner) == 1 and inner[0][0] is op.SUBPATTERN and inner[0][1][1:3] == (0, 0):
        body = list(inner[0][1][3])
        return _match_single_run([BOUNDARY, *body] if has_boundary else body, flags)
    members, min_count, is_unbounded = [], 0, False
    for node in inner:
        if node[0] is op.MAX_REPEAT and len(node[1][2]) == 1:
            members.append(node[1][2][0])
            min_count += node[1][0]
            is_unbounded |= node[1][1] == op.MAXREPEAT
        else:
            members.append(node)
            min_count += 1
    if not is_unbounded or min_count == 0 or members[0][0] not in CHARACTER_OPS:
        return None
    # A boundary adds nothing only where the class is the word characters.
    if members.count(members[0]) < len(members) or (has_boundary and members[0] != WORD):
        return None
    return _compile_run(members[0], flags), min_count


def _may_be_empty(nodes: Tree) -> bool:
    return bool(nodes.getwidth()[0] == 0)


def _is_empty_last(nodes: Tree) -> bool:
    """Return whether an empty match is tried only after all the others.

    After an empty match Python looks for a longer one at the same position, and Rust does not.
    """
    if not _may_be_empty(nodes):
        return True
    for kind, value in nodes:
        if kind is op.BRANCH:
            *leading, last = value[1]
            if any(map(_may_be_empty, leading)) or not _is_empty_last(last):
                return False
        elif kind is op.MIN_REPEAT or (kind is op.SUBPATTERN and not _is_empty_last(value[3])):
            return False
    return True


def _has_look_around(nodes: Tree) -> bool:
    return any(
        kind in LOOK_AROUND_OPS
        or (kind is op.BRANCH and any(map(_has_look_around, value[1])))
        or (kind in (op.SUBPATTERN, *REPEAT_OPS) and _has_look_around(value[-1]))
        for kind, value in nodes
    )


def _measure_trim(tree: Tree) -> tuple[int, int] | None:
    """Return the number of characters before and after the token in each match, if it is fixed."""
    if tree.state.groups == 1:
        return 0, 0
    for i, (kind, value) in enumerate(tree):
        if kind is op.SUBPATTERN and value[0] == 1:
            before, after = tree[:i].getwidth(), tree[i + 1 :].getwidth()
            if before[0] == before[1] and after[0] == after[1]:
                return before[0], after[0]
    return None


class _PatternTranslator:
    def __init__(self, tree: Tree, flags: int) -> None:
        self.tree, self.flags = tree, flags
        self.fragments: list[Fragment] = []
        self.look_arounds: tuple[list[list[Fragment]], list[list[Fragment]]] = ([], [])
        self.is_in_look_around = False
        self.has_look_around = _has_look_around(tree)
        self.classes: dict[tuple[tuple[int, int], ...], int] = {}
        self.assertions: set[Any] = set()

    def compile(self) -> _native.Tokenizer:
        self.add_nodes(self.tree, self.flags, is_repeated=False)
        assertions, may_be_empty = self.assertions, _may_be_empty(self.tree)
        if not _is_empty_last(self.tree):
            raise UnsupportedPatternError("an empty match that comes before a longer one")
        if may_be_empty and op.AT_NON_BOUNDARY in assertions:
            raise UnsupportedPatternError(r"\B in a match that may be empty")
        if op.AT_END in assertions and assertions & {op.AT_BEGINNING_LINE, op.AT_END_LINE}:
            raise UnsupportedPatternError("anchors both with and without the multiline flag")
        trim = _measure_trim(self.tree)
        if self.has_look_around and trim is None:
            raise UnsupportedPatternError("look-around and a group at a varying offset")
        boundaries = assertions & {op.AT_BOUNDARY, op.AT_NON_BOUNDARY}
        word_run = _compile_run(WORD, self.flags & (re.A | re.U))
        native = _native.Tokenizer.pattern(
            self.fragments,
            list(self.classes),
            look_arounds=self.look_arounds,
            word_ranges=find_class_ranges(word_run) if boundaries else [],
            final_newline_only=op.AT_END in assertions,
            depends_on_ends=may_be_empty or self.has_look_around or assertions != boundaries,
            trim=trim,
        )
        if native is None:
            raise UnsupportedPatternError(
                "more states or classes than Rust's regex engine supports"
            )
        return native

    def add_nodes(self, nodes: Tree, flags: int, is_repeated: bool) -> None:
        for node in nodes:
            self.add_node(node, flags, is_repeated)

    def add_node(self, node: Node, flags: int, is_repeated: bool) -> None:
        kind, value = node
        if kind in CHARACTER_OPS:
            self.add_class(node, flags)
        elif kind in LOOK_AROUND_OPS:
            self.add_look_around(value[1], flags, value[0] > 0, kind is op.ASSERT_NOT)
        elif kind is op.AT and self.has_look_around and not self.is_in_look_around:
            self.add_look_around([node], flags, looks_ahead=True, is_negated=False)
        elif kind is op.AT:
            self.add_assertion(op.AT_MULTILINE.get(value, value) if flags & re.M else value)
        elif kind is op.BRANCH:
            self.fragments.append("(?:")
            for branch in value[1]:
                self.add_nodes(branch, flags, is_repeated)
                self.fragments.append("|")
            self.fragments.append(f"{NO_ALTERNATIVE})")
        elif kind is op.SUBPATTERN:
            self.add_group(value, flags, is_repeated)
        elif kind in REPEAT_OPS:
            min_count, max_count, body = value
            if _may_be_empty(body):
                raise UnsupportedPatternError("a repeat of something that may be empty")
            self.fragments.append("(?:")
            self.add_nodes(body, flags, is_repeated or max_count != 1)
            lazy = "?" if kind is op.MIN_REPEAT else ""
            self.fragments.append(
                f"){{{min_count},{'' if max_count == op.MAXREPEAT else max_count}}}{lazy}"
            )
        else:
            raise UnsupportedPatternError(UNSUPPORTED.get(kind, f"the construct {kind}"))

    def add_class(self, node: Node, flags: int) -> None:
        if node[0] is op.LITERAL and not flags & re.IGNORECASE:
            members = [(node[1], node[1] + 1)]
        else:
            members = find_class_ranges(_compile_run(node, flags))
        self.fragments.append(self.classes.setdefault(tuple(members), len(self.classes)))

    def add_look_around(self, body: Tree, flags: int, looks_ahead: bool, is_negated: bool) -> None:
        if self.is_in_look_around:
            raise UnsupportedPatternError("look-around inside look-around")
        outer_fragments, self.fragments, self.is_in_look_around = self.fragments, [], True
        self.add_nodes(body, flags, is_repeated=False)
        patterns = self.look_arounds[looks_ahead]
        if self.fragments not in patterns:
            patterns.append(self.fragments)
        outer_fragments.append((patterns.index(self.fragments), looks_ahead, is_negated))
        self.fragments, self.is_in_look_around = outer_fragments, False

    def add_assertion(self, kind: Any) -> None:
        self.assertions.add(kind)
        self.fragments.append(
            {
                op.AT_BEGINNING: r"\A",
                op.AT_BEGINNING_STRING: r"\A",
                op.AT_BEGINNING_LINE: "(?m:^)",
                op.AT_END: "(?m:$)",
                op.AT_END_LINE: "(?m:$)",
                op.AT_END_STRING: r"\z",
                op.AT_BOUNDARY: r"\b",
                op.AT_NON_BOUNDARY: r"\B",
            }[kind]
        )

    def add_group(self, value: Any, flags: int, is_repeated: bool) -> None:
        number, added, removed, body = value
        if added & (re.ASCII | re.UNICODE) & ~flags:
            raise UnsupportedPatternError("a group with its own ASCII or Unicode flag")
        if number and is_repeated:
            raise UnsupportedPatternError("a capturing group inside a repeat")
        self.fragments.append("(" if number else "(?:")
        self.add_nodes(body, (flags | added) & ~removed, is_repeated)
        self.fragments.append(")")
