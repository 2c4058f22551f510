"""The syntax tree. Every node keeps its place in the source, so that a late error still gets carets."""

from __future__ import annotations

from dataclasses import dataclass, field

from ldaspec.errors import Span

EQUALITIES = ("==", "!=", "in", "not in")
ORDERINGS = ("<", "<=", ">", ">=")
COMPARISONS = (*EQUALITIES, *ORDERINGS)


@dataclass(frozen=True)
class Node:
    span: Span = field(compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Name(Node):
    """A bare or backticked name, in Unicode's composed form. Backticks keep `all` from being a fixed word."""

    text: str
    backticked: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Number(Node):
    """An unsigned number; `text` is its spelling, by which it matches a label."""

    value: float
    text: str


@dataclass(frozen=True)
class Text(Node):
    value: str


@dataclass(frozen=True)
class Items(Node):
    """`[a, b]`"""

    items: tuple[Node, ...]


@dataclass(frozen=True)
class Range(Node):
    """`a..d`"""

    first: Node
    last: Node


@dataclass(frozen=True)
class Argument(Node):
    """`value`, or `name = value`."""

    name: Node | None
    value: Node


@dataclass(frozen=True)
class Call(Node):
    """`function` is in lower case."""

    function: str
    arguments: tuple[Argument, ...]


@dataclass(frozen=True)
class Cell(Node):
    """`table[row, column]`, in `expect`."""

    table: Name
    labels: tuple[Node, ...]


@dataclass(frozen=True)
class Unary(Node):
    """`operator` is `-`, `+` or `not`."""

    operator: str
    operand: Node


@dataclass(frozen=True)
class Binary(Node):
    """`operator` is one of `+ - * / ^ == != < <= > >= and or`, `in` or `not in`."""

    operator: str
    left: Node
    right: Node


@dataclass(frozen=True)
class Line(Node):
    keyword: Name
    arguments: tuple[Argument, ...]
