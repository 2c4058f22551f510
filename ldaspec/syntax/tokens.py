"""The grammar's lexer, and the rule that says where a statement ends."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from lark import Lark, Token
from lark.lark import PostLex

from ldaspec.caches import cache_folder

RESERVED = ("and", "or", "not", "in")
OPENERS = ("LPAR", "LSQB")
CLOSERS = ("RPAR", "RSQB")
VALUE_ENDS = ("NAME", "QUOTED_NAME", "NUMBER", "STRING", "LONG_STRING", *CLOSERS)
LAYOUT = ("NEWLINE", "COMMENT")


class _KeepEverything(PostLex):
    """Lark drops the terminals that no rule uses, unless a post-lexer asks for them."""

    always_accept = (*LAYOUT, "UNCLOSED", "STRAY")

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


@cache
def grammar() -> Lark:
    rules = files("ldaspec.grammars").joinpath("lda.lark").read_text(encoding="utf-8")
    kept = str(folder / "grammar.lark") if (folder := cache_folder()) else False
    starts = ["statement", "expression"]
    return Lark(rules, parser="lalr", lexer="basic", start=starts, postlex=_KeepEverything(), cache=kept)


def terminal_pattern(terminal: str) -> str:
    """The regular expression by which the grammar knows a kind of token."""
    return grammar().get_terminal(terminal).pattern.to_regexp()


def is_token(terminal: str, text: str) -> bool:
    return text not in RESERVED and re.fullmatch(terminal_pattern(terminal), text) is not None


def start_of(token: Token) -> int:
    return token.start_pos or 0


def end_of(token: Token) -> int:
    return start_of(token) + len(token)


def code_in(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if token.type not in LAYOUT]


def unclosed_brackets(tokens: list[Token]) -> list[Token]:
    opened: list[Token] = []
    for token in tokens:
        if token.type in OPENERS:
            opened.append(token)
        elif token.type in CLOSERS and opened:
            opened.pop()
    return opened


def logical_lines(text: str) -> Iterator[list[Token]]:
    """The tokens of each statement, with its comments and inner line breaks. A blank line has none."""
    tokens = list(grammar().lex(text))
    # A bracket that is never closed holds only the indented lines below it, so later statements are still read.
    never_closed = {start_of(token) for token in unclosed_brackets(tokens)}
    indented = _next_code_is_indented(tokens)
    line: list[Token] = []
    depth, wants_more, dangling = 0, False, False
    for token, next_is_indented in zip(tokens, indented, strict=True):
        if token.type == "NEWLINE" and not depth and not ((wants_more or dangling) and next_is_indented):
            yield line
            line, wants_more, dangling = [], False, False
            continue
        line.append(token)
        if start_of(token) in never_closed:
            dangling = True
        elif token.type in OPENERS:
            depth += 1
        elif token.type in CLOSERS and depth:
            depth -= 1
        if token.type not in LAYOUT:
            wants_more = token.type == "COMMA"
    if line:
        yield line


def _next_code_is_indented(tokens: list[Token]) -> list[bool]:
    flags, indented = [], False
    for token in reversed(tokens):
        flags.append(indented)
        if token.type not in LAYOUT:
            indented = token.column != 1
    return flags[::-1]
