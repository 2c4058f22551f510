"""The syntax tree, and walks over it. Every node keeps its place, so that a late error still gets carets."""

from collections.abc import Iterator
from dataclasses import field

from ldaspec.errors import Span
from ldaspec.immutable import immutable

EQUALITIES = ("==", "!=", "in", "not in")
ORDERINGS = ("<", "<=", ">", ">=")
COMPARISONS = (*EQUALITIES, *ORDERINGS)


@immutable
class Node:
    span: Span = field(compare=False, repr=False, kw_only=True)


@immutable
class Name(Node):
    """A bare or backticked name, in Unicode's composed form. Backticks keep `all` from being a fixed word."""

    text: str
    backticked: bool = field(default=False, compare=False)


@immutable
class Number(Node):
    """An unsigned number; `text` is its spelling, by which it matches a label."""

    value: float
    text: str


@immutable
class Text(Node):
    value: str


@immutable
class Items(Node):
    """`[a, b]`"""

    items: tuple[Node, ...]


@immutable
class Range(Node):
    """`a..d`"""

    first: Node
    last: Node


@immutable
class Argument(Node):
    """`value`, or `name = value`."""

    name: Node | None
    value: Node


@immutable
class Call(Node):
    """`function` is in lower case."""

    function: str
    arguments: tuple[Argument, ...]


@immutable
class Cell(Node):
    """`table[row, column]`, in `expect`."""

    table: Name
    labels: tuple[Node, ...]


@immutable
class Unary(Node):
    """`operator` is `-`, `+` or `not`."""

    operator: str
    operand: Node


@immutable
class Binary(Node):
    """`operator` is one of `+ - * / ^ == != < <= > >= and or`, `in` or `not in`."""

    operator: str
    left: Node
    right: Node


@immutable
class Line(Node):
    """A whole statement, before it is matched to its signature."""

    keyword: Name
    arguments: tuple[Argument, ...]


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Items(items) | Call(_, items) | Line(_, items):
            return items
        case Range(left, right) | Binary(_, left, right):
            return (left, right)
        case Argument(name, value):
            return (value,) if name is None else (name, value)
        case Cell(table, labels):
            return (table, *labels)
        case Unary(_, operand):
            return (operand,)
    return ()


def depth_of(node: Node) -> int:
    """How many levels of operators and brackets lie above the deepest value."""
    depth, level = 0, list(children(node))
    while level:
        depth, level = depth + 1, [child for parent in level for child in children(parent)]
    return depth


def operands_in(node: Node) -> Iterator[Node]:
    """An expression and every part of it, from left to right. The labels of a cell are no operands."""
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        if not isinstance(current, Cell):
            waiting.extend(reversed(children(current)))


def names_in(node: Node) -> list[Name]:
    """The columns, or in `expect` the results, that an expression names: every mention, from left to right."""
    parts = operands_in(node)
    return [part.table if isinstance(part, Cell) else part for part in parts if isinstance(part, Name | Cell)]
