"""A spec after binding: every option checked, every default filled in, no data read yet."""

from collections.abc import Mapping
from dataclasses import field, fields
from pathlib import Path
from typing import Any, Literal

from ldaspec.errors import Span
from ldaspec.immutable import immutable
from ldaspec.language.statements import (
    classification,
    columns,
    crossvalidation,
    derive,
    front_matter,
    outputs,
    preparation,
    sources,
    values,
)
from ldaspec.language.statements.distances import DISTANCES, MANTEL, OUTLIERS, Distances, Mantel, Outliers
from ldaspec.language.statements.statement import Statement
from ldaspec.methods.equation import Equation
from ldaspec.methods.method import Method
from ldaspec.syntax.tree import Node
from ldaspec.syntax.values import ColumnList, File, Word


def _set_by(statement: Statement) -> Any:
    return field(default=statement.absent if statement.repeats == "once" else (), metadata={"statement": statement})


@immutable
class Spec:
    """A checked analysis, from `ldaspec.parse`. It reads no data until it is run.

    Each statement has one field. They are bound, and written out again, in this order.
    """

    title: str = _set_by(front_matter.TITLE)
    path: Path | None = None
    included: tuple[Path, ...] = ()
    places: Mapping[str, Span] = field(default_factory=dict, compare=False, repr=False)  # first of each keyword
    author: str | None = _set_by(front_matter.AUTHOR)
    notes: tuple[front_matter.Note, ...] = _set_by(front_matter.NOTE)

    use: File | None = _set_by(sources.USE)
    data: sources.Source | None = _set_by(sources.DATA)
    group: columns.Group | None = _set_by(columns.GROUP)
    split: Word | None = _set_by(columns.SPLIT)
    id: Word | None = _set_by(columns.ID)
    subject: Word | None = _set_by(columns.SUBJECT)
    weights: Word | None = _set_by(columns.WEIGHTS)
    derives: tuple[derive.Derive, ...] = _set_by(derive.DERIVE)  # each after those that it uses
    predictors: columns.Predictors = _set_by(columns.PREDICTORS)
    labels: tuple[tuple[columns.Labelled, str], ...] = _set_by(columns.LABEL)
    filters: tuple[Node, ...] = _set_by(columns.WHERE)
    missing: Literal["drop", "error", "available"] = _set_by(columns.MISSING)
    blanks: tuple[values.Blank, ...] = _set_by(values.BLANK)
    nondetects: values.Nondetects | None = _set_by(values.NONDETECTS)
    allowed: tuple[str, ...] = _set_by(values.ALLOW)

    transforms: tuple[preparation.Transform, ...] = _set_by(preparation.TRANSFORM)
    standardize: bool = _set_by(preparation.STANDARDIZE)
    methods: tuple[Method, ...] = _set_by(classification.METHOD)  # empty without `group`
    priors: classification.Priors = _set_by(classification.PRIORS)
    costs: tuple[classification.Cost, ...] = _set_by(classification.COST)
    threshold: float | None = _set_by(classification.THRESHOLD)
    assign: classification.Assign = _set_by(classification.ASSIGN)
    select: preparation.Select | None = _set_by(preparation.SELECT)
    canonical: classification.Canonical | None = _set_by(classification.CANONICAL)

    bootstrap: int | None = _set_by(classification.BOOTSTRAP)
    distances: Distances = _set_by(DISTANCES)
    mantel: Mantel | None = _set_by(MANTEL)
    outliers: Outliers = _set_by(OUTLIERS)
    schemes: tuple[crossvalidation.Scheme, ...] = _set_by(crossvalidation.CV)  # empty for `cv none`
    validations: tuple[sources.Validate, ...] = _set_by(sources.VALIDATE)
    predictions: tuple[sources.Predict, ...] = _set_by(sources.PREDICT)
    save: tuple[File, ...] = _set_by(outputs.SAVE)
    seed: int = _set_by(front_matter.SEED)

    expectations: tuple[Node, ...] = _set_by(outputs.EXPECT)
    plots: tuple[outputs.Plot, ...] = _set_by(outputs.PLOT)
    reports: tuple[outputs.Report, ...] = _set_by(outputs.REPORT)
    exports: tuple[outputs.CaseFile, ...] = _set_by(outputs.EXPORT)

    @property
    def grouped(self) -> bool:
        return self.group is not None

    @property
    def row_transforms(self) -> tuple[preparation.Transform, ...]:
        """Those that look at one row at a time, and so learn nothing from the data."""
        return tuple(step for step in self.transforms if step.by_row)

    @property
    def covariates(self) -> ColumnList:
        return next((step.covariates for step in self.transforms if step.covariates), ())

    @property
    def projection(self) -> preparation.Transform | None:
        """The step that replaces the predictors with components."""
        return next((step for step in self.transforms if step.projects), None)

    @property
    def components(self) -> int:
        """How many the spec asks for, if it gives a number."""
        return 0 if not self.projection or self.projection.components == "auto" else self.projection.components

    @property
    def tunes_components(self) -> bool:
        return bool(self.projection) and not self.components

    @property
    def tunes(self) -> bool:
        return self.tunes_components or any(method.open_options for method in self.methods)

    @property
    def equations(self) -> list[Equation]:
        return [method for method in self.methods if isinstance(method, Equation)]

    @property
    def computed(self) -> tuple[derive.Derive, ...]:
        """The derived columns, and then one for each equation's answer."""
        answers = (derive.Derive(Word(one.column, span=one.span), one.numbered) for one in self.equations)
        return (*self.derives, *answers)

    @property
    def has_sampling_weights(self) -> bool:
        return isinstance(self.weights, columns.SamplingWeights)

    @property
    def shuffles_rows(self) -> bool:
        return bool(self.bootstrap) or any(scheme.deals_at_random or scheme.permutations for scheme in self.schemes)

    @property
    def plain(self) -> bool:
        """Whether every method is textbook LDA or QDA, on predictors and rows that the data didn't choose."""
        return all(method.plain for method in self.methods) and not (
            self.select or self.projection or self.covariates or self.outliers.excludes
        )

    def has_closed_form(self, scheme: crossvalidation.Scheme) -> bool:
        """Whether the scheme is a leave-one-out that needs no refitting."""
        return scheme.kind == "loo" and self.plain and not (self.subject or self.has_sampling_weights)


# Each statement by the name of its field, and then every statement by its keyword.
FIELDS: dict[str, Statement] = {one.name: one.metadata["statement"] for one in fields(Spec) if one.metadata}
STATEMENTS = {statement.name: statement for statement in (front_matter.INCLUDE, *FIELDS.values())}
