"""Derived columns: the order to compute them in, and those that nothing uses."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from ldaspec.errors import Diagnostic
from ldaspec.language.spec import ColumnRange, Derive, Spec, Word
from ldaspec.syntax.hints import rewritten
from ldaspec.syntax.spelling import format_name
from ldaspec.syntax.walk import names_in


def in_dependency_order(derives: Sequence[Derive]) -> tuple[tuple[Derive, ...], list[Diagnostic]]:
    """Each derived column after those that it uses, and otherwise as they were written."""
    exact = {derive.name.text: position for position, derive in enumerate(derives)}
    folded = {derive.name.text.casefold(): position for position, derive in enumerate(derives)}
    uses = [[name.text for name in names_in(derive.expression)] for derive in derives]
    surely = {own: {exact[name] for name in names if name in exact} for own, names in enumerate(uses)}
    # A name in another letter case may be a column of the file, so it can order columns but never makes a cycle.
    perhaps = {
        own: surely[own] | ({folded.get(name.casefold(), own) for name in names if name not in exact} - {own})
        for own, names in enumerate(uses)
    }
    for graph in (perhaps, surely):
        if all(needed < own for own, needs in graph.items() for needed in needs):
            return tuple(derives), []
        try:
            return tuple(derives[position] for position in TopologicalSorter(graph).static_order()), []
        except CycleError as error:
            cycle = [derives[position] for position in reversed(error.args[1])]
    return (), [_cycle(cycle)]


def _cycle(cycle: list[Derive]) -> Diagnostic:
    name = cycle[0].name
    if len(cycle) == 2 and name.span:
        help = rewritten(name.span, format_name(f"new_{name.text}"))
        return Diagnostic(f"`derive` can't redefine the column `{name.text}`", name.span, "give it a new name", help)
    circle = " → ".join(derive.name.text for derive in cycle[:10])
    return Diagnostic(f"derived columns depend on each other in a circle: {circle}", name.span)


def _mentions(spec: Spec) -> Iterator[str | ColumnRange]:
    """The columns that take part in the analysis, but for those that only `derive` names."""
    listed: list[Word | ColumnRange | None] = [spec.id, spec.subject, spec.weights]
    listed += [spec.group.column] if spec.group else []
    listed += [*spec.predictors.columns, *spec.predictors.categorical, *(scheme.column for scheme in spec.schemes)]
    listed += [column for method in spec.methods for column in method.predictors or ()]
    listed += [axis for plot in spec.plots for axis in plot.axes]
    yield from (column.text if isinstance(column, Word) else column for column in listed if column)
    for condition in filter(None, [*spec.filters, *(scheme.condition for scheme in spec.schemes)]):
        yield from (name.text for name in names_in(condition))


def unused_columns(spec: Spec) -> Iterator[Diagnostic]:
    position = {derive.name.text.casefold(): index for index, derive in enumerate(spec.derives)}
    used = set()
    for mention in _mentions(spec):
        if isinstance(mention, str):
            used.add(mention.casefold())
        elif (last := position.get(mention.last.text.casefold())) is not None:
            used |= set(list(position)[position.get(mention.first.text.casefold(), 0) : last + 1])
    used |= {
        name.text.casefold()
        for derive in spec.derives
        for name in names_in(derive.expression)
        if name.text.casefold() != derive.name.text.casefold()
    }
    chosen = None if spec.predictors.everything else spec.places.get("predictors")
    for name in (derive.name for derive in spec.derives if derive.name.text.casefold() not in used):
        # An including file, or `--set`, may list other predictors, and has no way to take a `derive` back.
        if chosen and name.span and chosen.source is not name.span.source:
            continue
        spelt = format_name(name.text)
        help = "add it to `predictors`, or remove it"
        if spec.predictors.everything:
            help = f"`all` doesn't take in derived columns; to add it, write: predictors all, {spelt}"
        yield Diagnostic(f"nothing uses the derived column `{name.text}`", name.span, help=help)
