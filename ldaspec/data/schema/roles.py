"""Checks a spec against the header and first rows of its data, and gives each column its role."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property

from ldaspec import limits
from ldaspec.data.cells.fields import Field, Names
from ldaspec.data.cells.labels import clean
from ldaspec.data.readers import find_files, open_memory, open_source
from ldaspec.data.readers.table import DataTable
from ldaspec.data.schema.columns import Columns, copied_columns, expression_mistakes, expressions_of
from ldaspec.data.schema.labelling import stated_labels
from ldaspec.data.schema.needs import Needs
from ldaspec.data.schema.predictors import PredictorChoice, Reason, Resolver, choose_predictors
from ldaspec.data.schema.recoding import recoding_of
from ldaspec.errors import Diagnostic, LdaspecError, collected, mistake
from ldaspec.immutable import immutable
from ldaspec.language.spec import Spec
from ldaspec.language.statements.outputs import Plot
from ldaspec.language.statements.sources import Source
from ldaspec.syntax.mistakes import in_reading_order
from ldaspec.syntax.tree import names_in
from ldaspec.syntax.values import Word
from ldaspec.wording import quoted

_COMPUTED_AXIS = re.compile(r"(?:LD|PC|PLS)[1-9][0-9]*", re.IGNORECASE)


@immutable
class Roles:
    """A spec's data with the role of each column. `plots` are the spec's, with each axis spelt as its column is."""

    tables: tuple[DataTable, ...] = ()
    choice: PredictorChoice = field(default_factory=PredictorChoice)
    needs: Needs = field(default_factory=Needs)
    plots: tuple[Plot, ...] = ()
    column_labels: Mapping[str, str] = field(default_factory=dict)
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    split: str | None = None

    def completed(self, spec: Spec) -> Spec:
        """The spec with the weights that its data file states, and its `split` spelt as the column is."""
        spec = replace(spec, split=replace(spec.split, text=self.split)) if spec.split and self.split else spec
        return replace(spec, weights=Word(self.needs.weights)) if self.needs.weights and not spec.weights else spec

    @property
    def predictors(self) -> tuple[str, ...]:
        """As the first rows show them: `all` may yet find that a column is a row number."""
        return self.choice.predictors

    @cached_property
    def columns(self) -> Columns:
        table = leading(self.tables)
        return Columns(table.origin, table.fields, self.needs.derives)

    def stored_order(self, column: str) -> tuple[str, ...]:
        return next((field.order for field in leading(self.tables).fields if field.name == column), ())


def leading(tables: Sequence[DataTable]) -> DataTable:
    """The file of a glob whose first rows say what the columns hold."""
    return next((table for table in tables if table.has_rows), tables[0])


def inspect(spec: Spec, table: object = None) -> Roles:
    """`table` is a pandas, Polars or Arrow table that stands in for the `data` statement."""
    mistakes: list[Diagnostic] = []
    names = list(_column_names(spec))

    tables: list[DataTable] = []
    if table is not None and spec.use:
        raise mistake("a spec with `use` takes no training data", spec.use.span, help="call `predict` on its results")
    if table is not None:
        tables = [open_memory(table, spec.data.missing if spec.data else ())]
    elif spec.data:
        with collected(mistakes):
            tables = open_source(spec.data, names)
    elif not spec.use:
        mistakes.append(Diagnostic("the spec has no `data` statement", help='add one, as in `data "survey.csv"`'))
    roles = _assign(spec, tables, mistakes) if tables else Roles()

    sources = [validate.source for validate in spec.validations] + [p.source for p in spec.predictions if p.source]
    pair = (spec.mantel.first, spec.mantel.second) if spec.mantel else ()
    for source in (*sources, *(Source(matrix) for matrix in pair if not isinstance(matrix, str))):
        with collected(mistakes):
            # Without the predictors' names to look for, the header can't be told from what is above it.
            if source.table is not None or (roles.predictors and source in sources):
                open_source(source, [*names, *roles.predictors])
            else:
                find_files(source.file)
    if mistakes:
        raise LdaspecError(*in_reading_order(mistakes))
    return roles


def _column_names(spec: Spec) -> Iterator[str]:
    """The names by which the header is recognized."""
    predictors = spec.predictors
    items = [spec.id, spec.split, *(spec.group.columns if spec.group else ()), spec.subject, spec.weights]
    for item in (*items, *predictors.columns, *predictors.excepted, *predictors.categorical, *spec.covariates):
        if item:
            yield from [item.text] if isinstance(item, Word) else [item.first.text, item.last.text]
    yield from (name.text for expression, _ in expressions_of(spec) for name in names_in(expression))


def _assign(spec: Spec, tables: list[DataTable], mistakes: list[Diagnostic]) -> Roles:
    table = leading(tables)
    others = [other for other in tables if other is not table]
    recoding = recoding_of(spec, Resolver(Columns(table.origin, table.fields, spec.computed), mistakes))
    for file in tables:
        file.fields = [recoding.judged_again(one, file) for one in file.fields]
    columns = Columns(table.origin, table.fields, spec.computed)
    resolver = Resolver(columns, [])
    one = resolver.one
    id, subject, weights = one(spec.id), one(spec.subject), one(spec.weights or None)
    weights = _file_weights(tables, resolver) if spec.weights is None else weights
    factors = list(filter(None, map(one, spec.group.columns if spec.group else ())))
    group = next(iter(factors), None)
    folds = {scheme.name: name for scheme in spec.schemes if (name := one(scheme.column))}
    holdouts = {scheme.name: scheme.condition for scheme in spec.schemes if scheme.condition}
    if weights and spec.weights:
        resolver.need_numbers(weights, spec.weights.span, "a weight is how many times its row counts")
    taken_by = dict.fromkeys(folds.values(), "cv")
    for keyword, column in (("id", id), ("subject", subject), ("weights", weights)):
        if column:
            taken_by[column] = keyword
    for column in factors:
        if (keyword := taken_by.get(column, "")) in ("subject", "weights", "group"):
            message = f"`{column}` is the `group` column, so it can't be the `{keyword}` column too"
            message = f"`{column}` stands twice in `group`" if keyword == "group" else message
            resolver.mistakes.append(Diagnostic(message, spec.places.get(keyword)))
        taken_by[column] = "group"
    if split := one(spec.split):
        if (keyword := taken_by.get(split, "id")) != "id":
            message = f"`{split}` has one value in each part of the `split`, so it can't be the `{keyword}` column too"
            resolver.mistakes.append(Diagnostic(message, spec.places.get(keyword)))
        taken_by[split] = "split"

    # A predictor that defines the groups would give them away, and one that defines the holdout wouldn't vary in it.
    held = columns.behind(name.text for condition in holdouts.values() for name in names_in(condition))
    splitting: dict[str, Reason] = dict.fromkeys(held, "split")
    splitting |= dict.fromkeys(columns.behind(factors), "grouping")
    for equation in spec.equations:
        if used := [name for name in factors if name in columns.behind([equation.column])]:
            message = f"the equation uses `{used[0]}`, which it is meant to predict"
            resolver.mistakes.append(Diagnostic(message, equation.formula.span, help="write it in the measurements"))
    choice = choose_predictors(spec, table, resolver, taken_by, splitting, table.more or len(tables) > 1)
    if spec.predictors.everything:
        numeric = (field.name for other in others for field in other.fields if field.named and field.kind == "number")
        partial: dict[str, Reason] = {name: "partial" for name in numeric if not columns.names.matches(name)}
        headers = [Names(field.name for field in other.fields) for other in tables if choice.maybe_numeric]
        shared = tuple(name for name in choice.maybe_numeric if all(header.find(name) for header in headers))
        choice = replace(choice, skipped={**choice.skipped, **partial}, maybe_numeric=shared)
    plots = tuple(replace(plot, axes=tuple(_axis(word, plot, resolver) for word in plot.axes)) for plot in spec.plots)
    axes = [word.text for plot in plots if plot.kind != "scores" for word in plot.axes]
    labels = {field.name: field.label for field in table.fields if field.label}
    stated, value_labels = stated_labels(spec, columns.find, one, columns.labels_by_code)
    resolver.mistakes += expression_mistakes(spec, columns)
    for word in (derive.name for derive in spec.computed):
        if any(field.name == word.text for field in table.fields):
            message = f"{table.origin.name} already has a column named `{word.text}`"
            resolver.mistakes.append(Diagnostic(message, word.span, "give the derived column a new name"))
    for case in spec.predictions:
        for word, _ in case.case:
            one(word)
    copied: tuple[str, ...] = ()
    if keep := spec.exports and spec.exports[0].keep:
        with collected(resolver.mistakes):
            copied = copied_columns(keep, [Columns(each.origin, each.fields, spec.computed) for each in tables])

    needs = Needs(
        derives=spec.computed,
        filters=spec.filters,
        id=id,
        group=group,
        crossed=tuple(factors[1:]),
        subject=subject,
        weights=weights,
        sampling_weights=spec.has_sampling_weights,
        folds=folds,
        holdouts=holdouts,
        plotted=tuple(name for name in dict.fromkeys(axes) if name in columns.names.exact),
        copied=copied,
        unknown=_unknown_labels(spec.group.unknown if spec.group else (), map(columns.fields.get, factors)),
        stated=frozenset(clean(word.text) for word in spec.group.stated_order) if spec.group else frozenset(),
        recoding=recoding,
        fitted=True,
        merge_similar=bool(spec.group and spec.group.similar == "merge"),
        refuse_incomplete=spec.missing == "error",
        places=dict(spec.places),
    )
    mistakes += resolver.mistakes
    if not mistakes:
        mistakes += choice_mistakes(spec, table, choice)
        wanted = columns.behind([*choice.everything, *needs.names()] if others else ())
        for other in others:
            its = Columns(other.origin, other.fields, spec.computed)
            mistakes += filter(None, (its.problem(name, other.origin.span) for name in wanted))
            if mistakes:
                break
    return Roles(tuple(tables), choice, needs, plots, labels | stated, value_labels, split)


def _file_weights(tables: Sequence[DataTable], resolver: Resolver) -> str | None:
    if len({table.weights for table in tables}) > 1:
        help = "name the column with `weights`, or write `weights none`"
        resolver.mistakes.append(Diagnostic("the files differ in their WEIGHT BY", tables[0].origin.span, help=help))
    return tables[0].weights


def _unknown_labels(words: Sequence[Word], factors: Iterable[Field | None]) -> frozenset[str]:
    """A value label may be named by its code."""
    typed = frozenset(clean(word.text) for word in words)
    coded = ((one, *pair) for one in factors if one for pair in zip(one.codes, one.order, strict=False))
    return typed | {label for one, code, label in coded if code in typed and code not in one.order}


def _axis(word: Word, plot: Plot, resolver: Resolver) -> Word:
    if _COMPUTED_AXIS.fullmatch(word.text) and (plot.kind == "scores" or not resolver.columns.find(word.text)):
        return replace(word, text=word.text.upper())
    if name := resolver.one(word):
        resolver.need_numbers(name, word.span, "a plot's axis is a numeric column, or a function such as `LD1`")
    return replace(word, text=name or word.text)


def choice_mistakes(spec: Spec, table: DataTable, choice: PredictorChoice) -> Iterator[Diagnostic]:
    span = spec.places.get("predictors") or table.origin.span
    if not table.has_rows:
        yield from table.origin.no_rows().diagnostics
    elif not choice.predictors and not choice.maybe_numeric:
        passed = f"; {quoted(choice.skipped, most=10)} can't be taken for measurements" if choice.skipped else ""
        yield Diagnostic(
            f"{table.origin.name} has no numeric column left to be a predictor{passed}",
            span,
            help="list the predictors, as in `predictors a, b, categorical = [b]`",
        )
    elif len(choice.everything) > limits.PREDICTORS:
        message = f"{len(choice.everything):,} predictors are more than the limit of {limits.PREDICTORS:,}"
        yield Diagnostic(message, span, help="list fewer, as in `predictors first..last`")
