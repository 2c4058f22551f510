"""The check that every derived column is put to use."""

from collections.abc import Iterator

from ldaspec.errors import Diagnostic
from ldaspec.language.spec import Spec
from ldaspec.syntax.spelling import format_name
from ldaspec.syntax.tree import names_in
from ldaspec.syntax.values import ColumnRange, Word


def _mentions(spec: Spec) -> Iterator[str | ColumnRange]:
    """The columns that take part in the analysis, but for those that only `derive` names."""
    listed: list[Word | ColumnRange | None] = [spec.id, spec.split, spec.subject, spec.weights]
    listed += spec.group.columns if spec.group else []
    listed += [*spec.predictors.columns, *spec.predictors.categorical, *(scheme.column for scheme in spec.schemes)]
    listed += [column for method in spec.methods for column in method.predictors or ()]
    listed += spec.covariates
    listed += [axis for plot in spec.plots for axis in plot.axes]
    files = filter(None, [*spec.exports, *(one.to for one in spec.predictions)])
    listed += [column for file in files for column in file.keep if isinstance(column, Word)]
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
        for derive in spec.computed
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
