"""`derive`: columns that are computed from others, and the order to compute them in."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.immutable import immutable
from ldaspec.language.statements.statement import Statement
from ldaspec.syntax import kinds
from ldaspec.syntax.expressions import FORMULA
from ldaspec.syntax.hints import rewritten
from ldaspec.syntax.spelling import format_expression, format_name
from ldaspec.syntax.tree import Node, names_in
from ldaspec.syntax.values import Placed, Word


@immutable
class Derive(Placed):
    """A derived column, and the formula that computes it."""

    name: Word
    expression: Node


def _in_dependency_order(derives: Sequence[Derive]) -> tuple[Derive, ...]:
    """Each derived column after those that it uses, and otherwise as they were written."""
    exact = {derive.name.text: position for position, derive in enumerate(derives)}
    folded = {derive.name.text.casefold(): position for position, derive in enumerate(derives)}
    uses = [[name.text for name in names_in(derive.expression)] for derive in derives]
    surely = {user: {exact[name] for name in names if name in exact} for user, names in enumerate(uses)}
    # A name in another letter case may be a column of the file, so it can order columns but never makes a cycle.
    perhaps = {
        user: surely[user] | ({folded.get(name.casefold(), user) for name in names if name not in exact} - {user})
        for user, names in enumerate(uses)
    }
    for graph in (perhaps, surely):
        if all(needed < user for user, needs in graph.items() for needed in needs):
            return tuple(derives)
        try:
            return tuple(derives[position] for position in TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle = [derives[position] for position in reversed(error.args[1])]
    raise LdaspecError(_cycle(cycle))


def _cycle(cycle: list[Derive]) -> Diagnostic:
    name = cycle[0].name
    if len(cycle) == 2 and name.span:
        help = rewritten(name.span, format_name(f"new_{name.text}"))
        return Diagnostic(f"`derive` can't redefine the column `{name.text}`", name.span, "give it a new name", help)
    circle = " → ".join(derive.name.text for derive in cycle[:10])
    return Diagnostic(f"derived columns depend on each other in a circle: {circle}", name.span)


DERIVE = Statement(
    "derive",
    "A new column, computed from others. `all` doesn't take it in, so name it where it is to be used.",
    "derive log_mass = log(mass)",
    pairs=(kinds.COLUMN, FORMULA),
    repeats="keyed",
    takes_expression=True,
    read=lambda bound: Derive(*bound.pairs[0], span=bound.span),
    spell=lambda derive: f"{format_name(derive.name.text)} = {format_expression(derive.expression)}",
    combine=lambda derives, _: _in_dependency_order(derives),
)
