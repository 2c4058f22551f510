"""Checks the expressions of `derive`, `where` and `holdout` against a table's columns."""

from collections.abc import Iterator
from dataclasses import replace

from ldaspec.data.cells.notation import NO_NUMBER
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.expression_types import Type, type_mistakes
from ldaspec.errors import Diagnostic
from ldaspec.language.spec import Spec
from ldaspec.syntax.spelling import format_name, format_text
from ldaspec.syntax.tree import EQUALITIES, Binary, Call, Items, Name, Node
from ldaspec.syntax.walk import children, names_in


def expressions_of(spec: Spec) -> Iterator[tuple[Node, Type | None]]:
    yield from ((derive.expression, None) for derive in spec.derives)
    yield from ((condition, "truth") for condition in spec.filters)
    yield from ((scheme.condition, "truth") for scheme in spec.schemes if scheme.condition)


def expression_mistakes(spec: Spec, columns: Columns) -> Iterator[Diagnostic]:
    for expression, wanted in expressions_of(spec):
        unknown = list(_name_mistakes(expression, columns, compared=False))
        yield from unknown or type_mistakes(expression, columns.types, wanted)


def _name_mistakes(node: Node, columns: Columns, compared: bool) -> Iterator[Diagnostic]:
    """A `compared` node stands where a label might: `F` in `sex == F`, or `non-smoker`, which reads as a difference."""
    typed = node.span.text
    one_word = isinstance(node, Call) or (isinstance(node, Binary) and node.operator in "-/" and " " not in typed)
    names = names_in(node) if one_word else []
    if isinstance(node, Name) or any(not columns.names.matches(name.text) for name in names):
        text = node.text if isinstance(node, Name) else typed
        problem = columns.problem(text, node.span)
        if problem is None and not isinstance(node, Name):
            yield Diagnostic("a column's name like this goes in backticks", node.span, f"write {format_name(text)}")
            return
        if problem and compared and not isinstance(node, Call) and not columns.names.matches(text):
            help = f"if it is a label, put it in quotes: {format_text(text)}"
            if text.casefold() in NO_NUMBER:
                help = "a missing value equals nothing: test for one with `is_missing(…)` or `not is_missing(…)`"
            yield replace(problem, help=help)
            return
        if problem and isinstance(node, Name):
            yield problem
    equality = isinstance(node, Binary) and node.operator in EQUALITIES
    for position, child in enumerate(children(node)):
        yield from _name_mistakes(child, columns, (equality and position == 1) or isinstance(node, Items))
