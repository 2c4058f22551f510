"""What stays fixed in every fit of a run: the spec's settings, resolved against the data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import field, replace

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.data.cells.labels import find_label
from ldaspec.data.dataset import Dataset
from ldaspec.errors import mistake
from ldaspec.fitting.model import Model
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.prepare.transforms import RowTransform
from ldaspec.immutable import immutable
from ldaspec.language.spec import Spec
from ldaspec.language.statements.distances import Outliers
from ldaspec.language.statements.preparation import Select, Transform
from ldaspec.methods.equation import Equation
from ldaspec.methods.method import Method
from ldaspec.rules.decision import Decision
from ldaspec.rules.rule import Rule
from ldaspec.rules.stated import StatedRule
from ldaspec.syntax.spelling import format_label
from ldaspec.wording import quoted


@immutable
class Setup:
    """How every fit of a run is made. `columns` has all the data's, and `main_predictors` the main method's places."""

    methods: tuple[Method, ...]
    projection: Transform | None
    select: Select | None
    outliers: Outliers
    standardize: bool
    seed: int
    groups: tuple[str, ...]
    df: float  # of all the data, so that every fold agrees on whether it is wide
    columns: Features
    main_predictors: tuple[int, ...]
    method_predictors: Mapping[str, tuple[int, ...]]
    forced: frozenset[str]
    transform: RowTransform
    decision: Decision
    subjects: int
    # By method, the number of components that tuning settled on, for fits that are not to tune it again.
    settled_counts: Mapping[str, int] = field(default_factory=dict)
    covariates: tuple[int, ...] = ()
    stated: Mapping[str, Model[Rule]] = field(default_factory=dict)  # the equations, by name
    design_effects: Floats | None = None  # by group, under sampling weights
    subset_sizes: Mapping[str, int] = field(default_factory=dict)  # of the methods that are held to one, by name

    @property
    def fits_pls(self) -> bool:
        """Whether there are components that go by the labels, and so flatter the rows that they are fitted to."""
        return self.projection is not None and self.projection.kind == "pls"

    def with_subset_sizes(self, sizes: Iterable[int]) -> Setup:
        """With the main method again for each size, under a name that no spec can give."""
        named = {f"size {size}": size for size in sizes}
        methods = (*self.methods, *(replace(self.methods[0], alias=name) for name in named))
        predictors = {**self.method_predictors, **dict.fromkeys(named, self.main_predictors)}
        return replace(self, methods=methods, method_predictors=predictors, subset_sizes=named)

    @staticmethod
    def of(spec: Spec, dataset: Dataset, transform: RowTransform) -> Setup:
        layout = dataset.layout
        groups = layout.groups if spec.group else ("all rows",)
        terms = tuple(column.source for column in layout.columns)
        positive = find_label(spec.group.positive, groups) if spec.group and spec.group.positive else 1
        for method in spec.methods:
            if method.probability_cutoff is not None and len(groups) != 2:
                reason = f"`cutoff` decides between two groups, and there are {len(groups)}"
                raise mistake(reason, method.span, help="write `logistic` alone, and set `priors` or `cost`")
        require_two_groups(spec, groups)
        if spec.projection and any(layout.columns[column].level is None for column in dataset.kept_predictors):
            kind = spec.projection.kind
            reason = f"`keep` can't hold on to a numeric column, since `{kind}` replaces those with components"
            raise mistake(reason, spec.places.get("select"), help=f"remove `keep`, or remove `{kind}`")
        priors, costs = _priors(spec, groups, dataset.group_cases / dataset.group_cases.sum()), _costs(spec, groups)
        predictors = {one.name: dataset.method_predictors.get(one.name, dataset.predictors) for one in spec.methods}
        return Setup(
            spec.methods,
            spec.projection,
            spec.select,
            spec.outliers,
            spec.standardize,
            spec.seed,
            groups,
            float(dataset.group_cases.sum()) - len(groups),
            Features(transform.names, terms, np.arange(len(terms))),
            predictors[spec.methods[0].name] if spec.methods else dataset.predictors,
            predictors,
            frozenset(terms[column] for column in dataset.kept_predictors),
            transform,
            Decision(priors, costs, spec.assign.posterior, spec.assign.typicality, spec.threshold, positive),
            dataset.subjects,
            covariates=tuple(place for place, column in enumerate(layout.columns) if column.role == "covariate"),
            stated={one.name: _stated(one, terms, groups) for one in spec.equations},
            design_effects=dataset.rescaling.design_effects if dataset.rescaling else None,
        )


def require_two_groups(spec: Spec, groups: tuple[str, ...]) -> None:
    """If any statement is for two groups alone."""
    if spec.threshold is not None and len(groups) != 2:
        reason = f"`threshold` decides between two groups, and there are {len(groups)}"
        raise mistake(reason, spec.places.get("threshold"), help="remove it; `cost` says which mistakes matter most")
    for plot in (plot for plot in spec.plots if plot.of_posteriors and len(groups) != 2):
        reason = f"`plot {plot.kind}` is for two groups, and there are {len(groups)}"
        raise mistake(reason, plot.span, help="remove it, or keep two groups with `where`")


def _stated(equation: Equation, columns: tuple[str, ...], groups: tuple[str, ...]) -> Model[Rule]:
    answers, name = np.array([find_label(label, groups) for label in equation.labels]), (equation.column,)
    return Model(Features(name, name, np.array([columns.index(equation.column)])), StatedRule(answers, len(groups)))


def decision_for(method: Method, decision: Decision) -> Decision:
    """A cutoff applies to the fitted probability, so the priors then play no part. Nothing sways an equation."""
    if not method.fitted:
        return Decision(
            np.full(len(decision.priors), 1 / len(decision.priors)), least_typicality=0, positive=decision.positive
        )
    return (
        decision
        if method.probability_cutoff is None
        else replace(decision, priors=np.full(2, 0.5), cutoff=method.probability_cutoff)
    )


def _priors(spec: Spec, groups: tuple[str, ...], shares: Floats) -> Floats:
    if spec.priors.kind != "given":
        return shares if spec.priors.kind == "proportional" else np.full(len(groups), 1 / len(groups))
    priors = np.full(len(groups), np.nan)
    for label, prior in spec.priors.given:
        group = find_label(label, groups)
        if not np.isnan(priors[group]):
            raise mistake(f"`priors` gives `{groups[group]}` twice", label.span, help="remove one of them")
        priors[group] = prior
    if (absent := np.isnan(priors)).any():
        example = ", ".join(
            f"{format_label(name)} = {weight:g}"
            for name, weight in zip(groups, np.where(absent, 1, priors), strict=True)
        )
        raise mistake(
            f"`priors` leaves out {quoted(groups[group] for group in np.flatnonzero(absent))}",
            spec.priors.span,
            help=f"give every group a prior; they are rescaled to sum to 1: `priors {example}`",
        )
    if np.count_nonzero(priors) < 2:
        reason = "`priors` leaves fewer than two groups possible, so there is nothing to decide"
        raise mistake(reason, spec.priors.span, help="give at least two groups a prior above 0")
    scaled = priors / priors.max()
    return np.maximum(scaled / scaled.sum(), np.finfo(float).tiny * (priors > 0))


def _costs(spec: Spec, groups: tuple[str, ...]) -> Floats | None:
    costs = 1 - np.eye(len(groups))
    for cost in spec.costs:
        costs[find_label(cost.actual, groups), find_label(cost.predicted, groups)] = cost.amount
    if spec.costs and not costs.any():
        raise mistake("every mistake costs 0, so no decision is better than another", spec.costs[0].span)
    return costs if spec.costs else None
