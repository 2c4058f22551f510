"""The types of expressions. A value has a set of them: a column of numbers can also be read as labels."""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from ldaspec.errors import Diagnostic
from ldaspec.syntax.spelling import format_expression, format_text
from ldaspec.syntax.tree import ORDERINGS, Binary, Call, Cell, Items, Name, Node, Number, Text, Unary, operands_in

Type = Literal["number", "text", "truth", "list"]
Types = frozenset[Type]
Lookup = Callable[[Name | Cell], Types]

NUMBER: Types = frozenset({"number"})
TEXT: Types = frozenset({"text"})
TRUTH: Types = frozenset({"truth", "number"})
LIST: Types = frozenset({"list"})
ANY: Types = TRUTH | TEXT

ARITHMETIC = ("+", "-", "*", "/", "^")
# Only text in this form sorts as its meaning does.
ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9].*)?")


def types_of(node: Node, lookup: Lookup) -> Types:
    match node:
        case Name() | Cell():
            return lookup(node)
        case Text():
            return TEXT
        case Items():
            return LIST
        case Call("if", (_, then, otherwise)):
            return types_of(then.value, lookup) & types_of(otherwise.value, lookup) or ANY
        case Call("is_missing" | "near") | Unary("not"):
            return TRUTH
        case Binary(operator) if operator not in ARITHMETIC:
            return TRUTH
    return NUMBER


def is_text(lookup: Lookup, *nodes: Node) -> bool:
    """Whether these values meet as text, which they do only when they can't as numbers."""
    return ANY.intersection(*(types_of(node, lookup) for node in nodes)) == TEXT


def has_condition(node: Node) -> bool:
    """Whether anything in it is true or false, or chosen by what is."""
    return any(
        (isinstance(part, Call) and part.function == "if") or "truth" in types_of(part, lambda _: NUMBER)
        for part in operands_in(node)
    )


def _described(types: Types) -> str:
    if "truth" in types:
        return "true or false"
    return "a number" if "number" in types else "a list" if "list" in types else "text"


def _mismatch(left: Node, right: Node, lookup: Lookup, verb: str) -> Iterator[Diagnostic]:
    first, second = types_of(left, lookup), types_of(right, lookup)
    if not ANY & first & second:
        literal = next((node for node in (right, left) if isinstance(node, Number)), None)
        yield Diagnostic(
            f"can't {verb} `{format_expression(left)}`, which is {_described(first)}, "
            f"with `{format_expression(right)}`, which is {_described(second)}",
            right.span,
            help=f"text goes in quotes: {format_text(literal.text)}" if literal and TEXT in (first, second) else "",
        )


def _ordering(node: Binary, lookup: Lookup) -> Iterator[Diagnostic]:
    sides = (node.left, node.right)
    undated = [side for side in sides if isinstance(side, Text) and not ISO_DATE.fullmatch(side.value)]
    if undated:
        yield Diagnostic(
            f"`{node.operator}` compares numbers or dates, not text",
            undated[0].span,
            help='write a number without quotes, or a date as "2024-12-31"; for labels, use `==` or `in`',
        )


def type_mistakes(node: Node, lookup: Lookup, wanted: Type | None = None) -> Iterator[Diagnostic]:
    types = types_of(node, lookup)
    if wanted and wanted not in types:
        text = format_expression(node)
        needed = {"truth": "a condition", "number": "a number", "list": "a list"}[wanted]
        example = f'{text} == "yes"' if "number" not in types else f"{text} == 1"
        yield Diagnostic(
            f"`{text}` is {_described(types)}, but {needed} belongs here",
            node.span,
            help=f"compare it with something, as in `{example}`" if wanted == "truth" else "",
        )
    operands: list[tuple[Node, Type | None]] = []
    match node:
        case Unary(operator, operand):
            operands = [(operand, "truth" if operator == "not" else "number")]
        case Binary("and" | "or", left, right):
            operands = [(left, "truth"), (right, "truth")]
        case Binary(operator, left, right) if operator in ARITHMETIC:
            operands = [(left, "number"), (right, "number")]
        case Binary("in" | "not in", left, Items(items)):
            operands = [(operand, None) for operand in (left, *items)]
            yield from [one for item in items for one in _mismatch(left, item, lookup, "compare")][:1]
        case Binary("in" | "not in", left, right):
            operands = [(left, None), (right, "list")]
        case Binary(operator, left, right):
            operands = [(left, None), (right, None)]
            yield from _mismatch(left, right, lookup, "compare")
            if operator in ORDERINGS:
                yield from _ordering(node, lookup)
        case Call("if", (condition, then, otherwise)):
            operands = [(condition.value, "truth"), (then.value, None), (otherwise.value, None)]
            yield from _mismatch(then.value, otherwise.value, lookup, "mix")
        case Call(function, arguments):
            operands = [(argument.value, None if function == "is_missing" else "number") for argument in arguments]
    for operand, its_type in operands:
        yield from type_mistakes(operand, lookup, its_type)
