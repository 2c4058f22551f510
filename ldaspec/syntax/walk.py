"""Walks over the syntax tree."""

from collections.abc import Iterator

from ldaspec.syntax.tree import Argument, Binary, Call, Cell, Items, Line, Name, Node, Range, Unary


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
