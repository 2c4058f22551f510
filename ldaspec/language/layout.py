"""The canonical layout of a spec. It works on tokens, so comments, brackets, spellings and order all stay."""

from collections.abc import Set
from pathlib import Path

from lark import Token

from ldaspec.errors import LdaspecError, SourceText
from ldaspec.language.spec import STATEMENTS
from ldaspec.syntax.matcher import Matcher
from ldaspec.syntax.mistakes import Mistakes, in_reading_order
from ldaspec.syntax.parse import parse_statements
from ldaspec.syntax.signatures import PathBase
from ldaspec.syntax.tokens import CLOSERS, LAYOUT, OPENERS, VALUE_ENDS, code_in, logical_lines, start_of

WIDTH = 100
_INDENT = 4


def laid_out(source: SourceText) -> str:
    """Raises for a statement with a mistake: spacing out `chi2(0,999)` would only hide what was meant."""
    mistakes = Mistakes()
    matcher = Matcher(STATEMENTS, PathBase(Path()), mistakes)
    for statement in parse_statements(source, STATEMENTS, mistakes).statements:
        matcher.statement(statement)
    if mistakes.diagnostics:
        raise LdaspecError(*in_reading_order(mistakes.diagnostics))
    blocks: list[str] = []
    for tokens in logical_lines(source.text):
        if tokens or (blocks and blocks[-1]):
            blocks.append(_statement(tokens, _spellings(code_in(tokens), matcher.fixed)))
    text = "\n".join(blocks).rstrip("\n")
    return f"{text}\n" if text else ""


def _spellings(code: list[Token], fixed: Set[int]) -> dict[int, str]:
    """Each token by its start, in its standard letter case and after the space that belongs before it."""
    spellings = {}
    for index, token in enumerate(code):
        calls = token.type == "NAME" and code[index + 1 : index + 2] == ["("]
        text = token.lower() if calls or start_of(token) in fixed else str(token)
        spellings[start_of(token)] = f" {text}" if _spaced(code, index) else text
    return spellings


def _spaced(code: list[Token], index: int) -> bool:
    if index < 2:
        return index == 1
    earlier, before, token = code[index - 2 : index + 1]
    if before.type in (*OPENERS, "DOTS") or token.type in (*CLOSERS, "COMMA", "DOTS"):
        return False
    if token.type in OPENERS and before.type in ("NAME", "QUOTED_NAME"):
        return False
    is_unary = before.type == "SIGN" and (index == 2 or earlier.type not in VALUE_ENDS)
    return not is_unary


def _statement(tokens: list[Token], spellings: dict[int, str]) -> str:
    """Keeps the line breaks that were typed, and adds one after a comma where a line would be too long."""
    lines: list[str] = []
    line = ""
    indents: list[int] = []  # of the line on which each open bracket stands
    # A formula that is broken at some inner comma is harder to read than a long line.
    is_list = bool(code := code_in(tokens)) and not STATEMENTS[code[0].lower()].takes_expression
    for index, token in enumerate(tokens):
        wraps = is_list and index and tokens[index - 1].type == "COMMA" and token.type not in (*LAYOUT, *CLOSERS)
        if token.type == "NEWLINE" or (wraps and _overflows(line, tokens, index, spellings)):
            lines += filter(None, [line])
            line = ""
        if token.type == "NEWLINE":
            continue
        text = f"  {token.rstrip()}" if token.type == "COMMENT" else spellings[start_of(token)]
        if not line:
            inside = (indents[-1] if indents else 0) + _INDENT * (token.type not in CLOSERS)
            text = " " * (inside if lines else 0) + text.lstrip(" ")
        line += text
        if token.type in OPENERS:
            indents.append(len(line) - len(line.lstrip(" ")))
        elif token.type in CLOSERS:
            indents.pop()
    return "\n".join([*lines, line])


def _overflows(line: str, tokens: list[Token], index: int, spellings: dict[int, str]) -> bool:
    """Whether what comes before the next comma or line break would pass the margin."""
    ahead = ""
    while index < len(tokens) and tokens[index].type not in LAYOUT and not ahead.endswith(","):
        ahead += spellings[start_of(tokens[index])]
        index += 1
    return len(line.rpartition("\n")[2]) + len(ahead.partition("\n")[0]) > WIDTH
