"""Which columns are predictors: `all`, lists, ranges, `except` and `categorical`, and those of each method."""

from collections.abc import Iterable, Mapping
from dataclasses import field
from functools import cached_property
from typing import Literal

from ldaspec.data.cells.fields import Aside, Field
from ldaspec.data.readers.table import DataTable
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.non_measurements import could_be_levels, holds_dates, number_pattern
from ldaspec.data.schema.wavelengths import by_wavelength, wavelength
from ldaspec.errors import Diagnostic, Span
from ldaspec.immutable import immutable
from ldaspec.language.spec import Spec
from ldaspec.syntax.spelling import format_name
from ldaspec.syntax.values import ColumnRange, Word

_Held = Literal["text", "names", "truth", "date", "category", "empty"]
Reason = Literal["running", "identifier", "unnamed", "partial", "split", "grouping"] | _Held | Aside

# A text column with no more distinct cells than this at its top may hold placeholders, with numbers further down.
_PLACEHOLDERS = 5


@immutable
class PredictorChoice:
    """The choice of predictors. `candidates` are in order, and include those that `all` has `skipped`."""

    candidates: tuple[str, ...] = ()
    skipped: Mapping[str, Reason] = field(default_factory=dict)
    categorical: frozenset[str] = frozenset()
    by_method: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    kept: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()  # the columns of equations
    maybe_running: tuple[str, ...] = ()
    maybe_numeric: tuple[str, ...] = ()

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        return tuple(name for name in self.candidates if name not in self.skipped)

    @cached_property
    def everything(self) -> tuple[str, ...]:
        """The predictors, then those that only a method names, the covariates, and the equations' answers."""
        of_methods = (name for names in self.by_method.values() for name in names)
        return tuple(dict.fromkeys([*self.predictors, *of_methods, *self.covariates, *self.answers]))

    def role(self, name: str) -> Literal["predictor", "covariate", "answer"]:
        return "covariate" if name in self.covariates else "answer" if name in self.answers else "predictor"


class Resolver:
    """Resolves a spec's words to columns, and collects the mistakes."""

    def __init__(self, columns: Columns, mistakes: list[Diagnostic]) -> None:
        self.columns, self.mistakes = columns, mistakes

    def one(self, word: Word | None) -> str | None:
        if word is None:
            return None
        if problem := self.columns.problem(word.text, word.span):
            self.mistakes.append(problem)
            return None
        return self.columns[word.text]

    def several(self, items: Iterable[Word | ColumnRange], passed: Mapping[str, str]) -> dict[str, Span | None]:
        """Each column with its place. A range runs past the columns that are `passed`, and empty unnamed ones."""
        places: dict[str, Span | None] = {}
        for item in items:
            if isinstance(item, Word):
                names = [name] if (name := self.one(item)) else []
            else:
                inside = [field for field in self._between(item) if field.named and field.name not in passed]
                names = list(filter(None, (self.one(Word(field.name, span=item.span)) for field in inside)))
            for name in names:
                places.setdefault(name, item.span)
        return places

    def _between(self, item: ColumnRange) -> list[Field]:
        if (by_value := self._by_value(item)) is not None:
            return by_value
        first, last, fields = self.one(item.first), self.one(item.last), self.columns.fields
        if first is None or last is None:
            return []
        if first not in fields or last not in fields:
            message = "a range runs between two of the file's own columns"
            self.mistakes.append(Diagnostic(message, item.span, help="list a derived column by itself"))
            return []
        if fields[first].position > fields[last].position:
            message = f"`{first}` comes after `{last}` in {self.columns.origin.name}"
            self.mistakes.append(Diagnostic(message, item.span, f"write `{format_name(last)}..{format_name(first)}`"))
        return [field for field in fields.values() if fields[first].position <= field.position <= fields[last].position]

    def _by_value(self, item: ColumnRange) -> list[Field] | None:
        """Where the ends are numbers, unless they name two columns in the file's order."""
        ends, fields = [wavelength(end.text) for end in (item.first, item.last)], self.columns.fields
        if None in ends or not (values := by_wavelength(fields.values())):
            return None
        first, last = (fields.get(self.columns.find(end.text) or "") for end in (item.first, item.last))
        if first and last and first.position <= last.position:
            return None
        low, high = sorted(end for end in ends if end is not None)
        inside = [fields[name] for name, value in values.items() if low <= value <= high]
        if not inside:
            message = f"no column of {self.columns.origin.name} is named by a number from {low:g} to {high:g}"
            label = f"its numbers run from {min(values.values()):g} to {max(values.values()):g}"
            self.mistakes.append(Diagnostic(message, item.span, label))
        return inside

    def need_numbers(self, name: str, span: Span | None, help: str = "") -> None:
        if "number" not in self.columns.types(name):
            holds = "dates" if name in self.columns.fields and self.columns.fields[name].kind == "date" else "text"
            self.mistakes.append(Diagnostic(f"`{name}` holds {holds}, not numbers", span, help=help))


def choose_predictors(
    spec: Spec,
    table: DataTable,
    resolver: Resolver,
    roles: Mapping[str, str],
    splitting: Mapping[str, Reason],
    more: bool,
) -> PredictorChoice:
    """`roles` gives the keyword of each column that has one; `splitting` has those that make groups or folds.

    With `more`, there are rows beyond the table's first ones.
    """
    statement = spec.predictors
    listed = resolver.several(statement.columns, roles)
    covariates = resolver.several(spec.covariates, roles)
    excepted = resolver.several(statement.excepted, {}) | covariates
    categorical = resolver.several(statement.categorical, roles)
    by_method = {m.name: resolver.several(m.predictors, roles) for m in spec.methods if m.predictors is not None}
    for names in by_method.values():
        for name in names.keys() & covariates:
            del names[name]
    kept = resolver.several(spec.select.keep, roles) if spec.select else {}

    only_methods = {name for names in by_method.values() for name in names if not statement.everything}
    named = {name: span for name, span in categorical.items() if name not in only_methods} | listed
    judged = [
        field
        for field in table.fields
        if statement.everything and field.name not in roles and field.name not in named and field.name not in excepted
    ]
    judged = [field for field in judged if not field.blank]
    patterns = {f.name: number_pattern(table, f) for f in judged if f.named and f.kind == "number"}
    reasons = {
        field.name: splitting.get(field.name) or _reason(table, field, patterns.get(field.name)) for field in judged
    }
    skipped = {name: reason for name, reason in reasons.items() if reason and name not in kept}
    in_file = [field.name for field in table.fields if field.name in reasons or field.name in named]
    order = [*(in_file if statement.everything else []), *listed, *named]
    candidates = tuple(name for name in dict.fromkeys(order) if name not in excepted)

    for names in (
        named,
        covariates,
        *by_method.values(),
        {name: span for name, span in kept.items() if name in reasons},
    ):
        for name, span in names.items():
            if name not in excepted or names is not named:
                _check_predictor(name, span, resolver, roles, name in categorical)
    repeated = [field for field in judged if field.repeated and field.name not in skipped]
    if repeated:
        # Resolving a name that two columns share is what reports it.
        resolver.one(Word(repeated[0].name, span=table.origin.span))
    for method in (one for one in spec.methods if one.predictors and covariates and not by_method[one.name]):
        message = f"`{method.name}` has no predictor left, since a covariate is none"
        resolver.mistakes.append(Diagnostic(message, method.span, help="list another column in its `predictors`"))
    for name, span in kept.items():
        if name in covariates:
            message = f"`{name}` is a covariate, so it is taken out whatever is selected"
            resolver.mistakes.append(Diagnostic(message, span, "remove it here"))
        elif name not in candidates:
            resolver.mistakes.append(Diagnostic(f"`{name}` is not among the predictors", span, "add it to them"))

    def unsure(field: Field) -> bool:
        passed_over = more and skipped.get(field.name) in ("empty", "text", "names") and not field.order
        return passed_over and len(set(table.samples[field.position])) <= _PLACEHOLDERS

    return PredictorChoice(
        candidates,
        skipped,
        categorical=frozenset(categorical),
        by_method={method: tuple(names) for method, names in by_method.items()},
        kept=tuple(kept),
        covariates=tuple(covariates),
        answers=tuple(equation.column for equation in spec.equations),
        maybe_running=tuple(
            name
            for name, pattern in patterns.items()
            if pattern and reasons[name] in (None, "running") and name not in kept
        ),
        maybe_numeric=tuple(field.name for field in judged if unsure(field)),
    )


def _reason(table: DataTable, field: Field, pattern: str | None) -> Reason | None:
    if not field.named and field.kind == "number":
        return "unnamed"
    if field.aside:
        return field.aside
    if field.kind == "text" and not could_be_levels(table, field):
        return "names"
    if field.kind != "number":
        return field.kind
    if holds_dates(table, field):
        return "date"
    if pattern == "identifier":
        return "identifier"
    return "running" if pattern == "consecutive" else None


def _check_predictor(
    name: str, span: Span | None, resolver: Resolver, roles: Mapping[str, str], categorical: bool
) -> None:
    if roles.get(name) in ("group", "subject", "weights", "split"):
        message = f"`{name}` is the `{roles[name]}` column, so it can't be a predictor too"
        by_file = resolver.columns.aside(name) == "weights"
        help = "the file has it as its WEIGHT BY; to turn that off, write `weights none`" if by_file else ""
        resolver.mistakes.append(Diagnostic(message, span, "remove it here", help))
    elif not categorical:
        written = format_name(name)
        help = f"remove it here; if its values are categories, add `categorical = [{written}]` to `predictors`"
        resolver.need_numbers(name, span, help)
