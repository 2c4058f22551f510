"""Text to syntax tree, one statement at a time, so that every syntax error is found at once."""

import math
import re
import textwrap
import unicodedata
from dataclasses import dataclass, field, replace
from typing import Any

from lark import Token, Transformer_NonRecursive, UnexpectedToken

from ldaspec import limits
from ldaspec.errors import LdaspecError, SourceText, Span, mistake
from ldaspec.syntax import tree
from ldaspec.syntax.mistakes import Mistakes
from ldaspec.syntax.signatures import Signatures
from ldaspec.syntax.syntax_errors import explain
from ldaspec.syntax.tokens import CLOSERS, OPENERS, code_in, end_of, grammar, logical_lines, start_of
from ldaspec.syntax.tree import depth_of


@dataclass
class Parsed:
    """A source's statements. `unreadable` has the first word of each statement that has a syntax error."""

    statements: list[tree.Line] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)


def source_text(name: str, text: str) -> SourceText:
    if len(text) > limits.SPEC_CHARACTERS:
        raise mistake(
            f"{name} is too large for a spec: the limit is {limits.SPEC_CHARACTERS:,} characters",
            help="name many columns at once with a range, such as `predictors first..last`, or with `all`",
        )
    # Python hands over the undecodable bytes of a command line as lone surrogates, which no report could hold.
    if re.search("[\ud800-\udfff]", text):
        raise mistake(f"{name} isn't UTF-8 text")
    return SourceText(name, plain_text(text))


def plain_text(text: str) -> str:
    """With no byte order mark, and with one kind of line end."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def parse_statements(source: SourceText, statements: Signatures, mistakes: Mistakes) -> Parsed:
    parsed = Parsed()
    previous: list[Token] = []
    cut_short = False
    for line in filter(None, map(code_in, logical_lines(source.text))):
        # The rest of a statement that was cut short is the same mistake, not another.
        if cut_short and line[0].lower() not in statements:
            cut_short = _is_unfinished(line)
            continue
        try:
            parsed.statements.append(_parse(source, line, "statement", previous, statements))
        except LdaspecError as error:
            mistakes.extend(error.diagnostics)
            parsed.unreadable.append(line[0].lower())
        previous, cut_short = line, _is_unfinished(line)
    return parsed


def _is_unfinished(line: list[Token]) -> bool:
    return line[-1].type in ("COMMA", "AND", "OR", "SIGN", "TIMES")


def parse_expression(text: str) -> tree.Node:
    source = source_text("<expression>", text)
    tokens = code_in(list(grammar().lex(source.text)))
    if not tokens:
        raise mistake("the expression is empty")
    return _parse(source, tokens, "expression", [], {})


def _parse(source: SourceText, tokens: list[Token], rule: str, previous: list[Token], statements: Signatures) -> Any:
    _refuse_deep_brackets(source, tokens)
    parser = grammar().parse_interactive("", start=rule)
    position = 0
    try:
        for token in tokens:
            parser.feed_token(token)
            position += 1
        parse_tree = parser.feed_eof(tokens[-1])
    except UnexpectedToken:
        raise LdaspecError(explain(source, tokens, position, previous, statements)) from None
    builder = _Builder(source)
    node = builder.transform(parse_tree)
    if builder.overflow:
        raise mistake("this number is too large", builder.overflow, label="the largest is about 1e308")
    # A statement and its argument are two levels that the user doesn't see.
    if depth_of(node) > limits.EXPRESSION_DEPTH + (2 if rule == "statement" else 0):
        raise mistake(
            f"this expression is too long: the limit is {limits.EXPRESSION_DEPTH} operators in a chain",
            node.span,
            help="split it over several `derive` statements, or test many values at once with `in [a, b, c]`",
        )
    return node


def _refuse_deep_brackets(source: SourceText, tokens: list[Token]) -> None:
    depth = 0
    for token in tokens:
        depth += (token.type in OPENERS) - (token.type in CLOSERS)
        if depth > limits.NESTING:
            raise mistake(
                f"brackets are nested too deeply: the limit is {limits.NESTING}",
                Span(source, start_of(token), end_of(token)),
                help="give the inner parts names of their own with `derive`",
            )


def _nodes(parts: list[Any]) -> tuple[Any, ...]:
    return tuple(part for part in parts if isinstance(part, tree.Node))


class _Builder(Transformer_NonRecursive):
    """One method for each rule of the grammar; `parts` are its tokens and finished nodes."""

    def __init__(self, source: SourceText) -> None:
        super().__init__(visit_tokens=False)
        self.source = source
        self.overflow: Span | None = None

    def _span(self, parts: list[Any]) -> Span:
        first, last = parts[0], parts[-1]
        start = start_of(first) if isinstance(first, Token) else first.span.start
        return Span(self.source, start, end_of(last) if isinstance(last, Token) else last.span.end)

    def statement(self, parts: list[Any]) -> tree.Line:
        return tree.Line(self.name(parts[:1]), _nodes(parts), span=self._span(parts))

    def argument(self, parts: list[Any]) -> tree.Argument:
        return tree.Argument(parts[0] if len(parts) > 1 else None, parts[-1], span=self._span(parts))

    def range(self, parts: list[Any]) -> tree.Range:
        return tree.Range(parts[0], parts[-1], span=self._span(parts))

    def binary(self, parts: list[Any]) -> tree.Binary:
        return tree.Binary(" ".join(map(str, parts[1:-1])), parts[0], parts[-1], span=self._span(parts))

    def unary(self, parts: list[Any]) -> tree.Unary:
        return tree.Unary(str(parts[0]), parts[1], span=self._span(parts))

    def name(self, parts: list[Any]) -> tree.Name:
        backticked = parts[0].type == "QUOTED_NAME"
        text = parts[0][1:-1].replace("``", "`") if backticked else str(parts[0])
        return tree.Name(unicodedata.normalize("NFC", text), backticked, span=self._span(parts))

    def number(self, parts: list[Any]) -> tree.Number:
        number = tree.Number(float(parts[0]), str(parts[0]), span=self._span(parts))
        if math.isinf(number.value):
            self.overflow = number.span
        return number

    def text(self, parts: list[Any]) -> tree.Text:
        quotes = 3 if parts[0].type == "LONG_STRING" else 1
        value = parts[0][quotes:-quotes].replace('""', '"')
        if "\n" in value:
            first, rest = value.split("\n", 1)
            value = f"{first}\n{textwrap.dedent(rest)}".strip()
        return tree.Text(value, span=self._span(parts))

    def items(self, parts: list[Any]) -> tree.Items:
        return tree.Items(_nodes(parts), span=self._span(parts))

    def call(self, parts: list[Any]) -> tree.Call:
        return tree.Call(parts[0].lower(), _nodes(parts), span=self._span(parts))

    def cell(self, parts: list[Any]) -> tree.Cell:
        return tree.Cell(parts[0], _nodes(parts[1:]), span=self._span(parts))

    def brackets(self, parts: list[Any]) -> tree.Node:
        return replace(parts[1], span=self._span(parts))
