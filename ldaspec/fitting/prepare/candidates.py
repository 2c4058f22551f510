"""Choosing a fit's features: constants out, then adjustment, components, selection and full rank."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.engine.rows import Advance
from ldaspec.errors import Undefined
from ldaspec.fitting.prepare.adjustment import Adjustment
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.prepare.projection import Projection
from ldaspec.fitting.prepare.residual import Residual
from ldaspec.fitting.tuning.components import search_components
from ldaspec.fitting.tuning.search import Search
from ldaspec.fitting.view import View
from ldaspec.immutable import immutable
from ldaspec.language.statements.preparation import Criterion, Select
from ldaspec.methods.method import Method
from ldaspec.stats.components.principal import Components
from ldaspec.stats.inference.hypotheses import FTest
from ldaspec.stats.rank import Rank, constancy, rank
from ldaspec.stats.selection import stepwise
from ldaspec.stats.summary import Summary
from ldaspec.syntax.spelling import format_name
from ldaspec.wording import counted, quoted

# With less than this of its squares left, a predictor is the covariates but for rounding.
_SPENT = 1e-14


@immutable
class Candidates:
    """What selection chooses from. `measured` are the data's columns that vary; `features` are those, or components."""

    features: Features
    measured: Features
    constant: tuple[str, ...]
    components: Components | None = None
    off_components: Residual | None = None
    search: Search | None = None  # for the number of components

    def residual(self, features: Features) -> Residual | None:
        """Off those of the components that are among these features, if they leave anything out."""
        if not (residual := self.off_components):
            return None
        used = [name in features.names for name in self.features.names[: residual.basis.shape[1]]]
        if sum(used) == len(residual.centre):
            return None
        return residual if all(used) else replace(residual, basis=residual.basis[:, used])


def candidates(
    view: View, predictors: tuple[int, ...], fold: bool, method: Method | None = None, advance: Advance | None = None
) -> Candidates:
    """A column that gives the group away stops the full fit. In a fold, only a method that can't use it stops.

    The number of components is tuned for the `method`, or else for the main one.
    """
    features = columns = view.setup.columns
    if predictors != tuple(range(len(columns))):
        names, terms = (tuple(every[i] for i in predictors) for every in (columns.names, columns.terms))
        features = Features(names, terms, np.array(predictors, dtype=int))
    summary = features.summarize(view.summary)
    constant, giveaway = constancy(summary)
    if giveaway.any() and not fold:
        refuse_giveaways(features, summary)
    measured = features.take(np.flatnonzero(~constant))
    names = tuple(features.names[column] for column in np.flatnonzero(constant))
    if view.setup.covariates and len(measured):
        measured = _adjusted(view, measured, fold)
    if not view.setup.projection:
        return Candidates(measured, measured, names)
    return _with_components(view, measured, names, method or next(iter(view.setup.methods), None), advance)


def _adjusted(view: View, measured: Features, fold: bool) -> Features:
    """What has no spread of its own within groups stops the full fit, and a fold does without it."""
    columns, covariates = view.setup.columns, np.array(view.setup.covariates)
    usable = covariates[rank(view.summary.take(covariates)).kept]
    if len(usable) < len(covariates) and not fold:
        name = columns.names[np.setdiff1d(covariates, usable)[0]]
        fault = "has no spread of its own within groups" if covariates[1:].size else "doesn't vary within groups"
        raise Undefined(f"the covariate `{name}` {fault}, so it has no slopes", "take it out of `adjust`", "transform")
    if not len(usable):
        return measured
    if view.summary.df <= len(usable):
        reason = (
            f"{counted(view.summary.cases, 'row')} leave no spread once {counted(len(usable), 'covariate')} are out"
        )
        raise Undefined(reason, "give `adjust` fewer covariates", "transform")
    summary = view.summary.take(inputs := np.concatenate([measured.inputs, usable]))
    adjusted = replace(measured, inputs=inputs, adjustment=Adjustment.of(summary, len(usable)))
    before, after = (features.summarize(view.summary).within_squares for features in (measured, adjusted))
    if len(spent := np.flatnonzero(after < _SPENT * before)) and not fold:
        names = quoted((measured.names[column] for column in spent), most=8)
        raise Undefined(f"the covariates leave nothing of {names} within groups", _except(measured, spent), "transform")
    return adjusted.take(np.delete(np.arange(len(adjusted)), spent))


def _with_components(
    view: View, measured: Features, constant: tuple[str, ...], method: Method | None, advance: Advance | None
) -> Candidates:
    step, search, varies = view.setup.projection, None, len(measured.numeric) > 0
    assert step
    if step.components != "auto":
        count = least = step.components
    else:
        assert method
        count, least = view.setup.settled_counts.get(method.name, 0), 1
        if varies and not count:
            search = search_components(view, measured, method.judging_pooling, advance)
            count = search.chosen["components"]
    projection = Projection.of(view, measured, count) if varies else None
    if projection and projection.components.saturated and count < min(len(measured.numeric) + 1, view.summary.cases):
        least = 1  # the data has the others, but they would change nothing except the rounding
    if projection is None or len(projection) < least:
        source = quoted(measured.take(measured.numeric).names, most=4) or "the data"
        most = len(projection) if projection else 0
        fewer = replace(step, components=min(most, _safe_components(view.summary)))
        fix = f"write `{fewer.spelt()}`, say" if most else f"remove `{step.kind}`"
        raise Undefined(f"`{step.spelt()}` asks for more components than the {most} in {source}", fix, "transform")
    return Candidates(projection.features, measured, constant, projection.components, projection.residual, search)


def selected(view: View, features: Features, select: Select) -> tuple[Features, list[tuple[str, stepwise.Step]]]:
    """The chosen features, and each step with its predictor."""
    backward = select.direction == "backward"
    if backward:
        try:
            features = features.take(independent(features, features.summarize(view.summary)).kept)
        except TooWide as why:
            reason = f"{why.reason} for `select backward` to start from"
            raise Undefined(reason, f"write `select forward`, or {why.fix}", "select") from None
    if not len(features):
        return features, []
    terms = features.by_term()
    names = list(terms)
    columns, steps = stepwise.select(
        features.summarize(view.summary).tested,
        list(terms.values()),
        {index for index, name in enumerate(names) if name in view.setup.forced},
        enters=None if backward else _passes(select.enter.for_data(len(features), view.setup.df)),
        stays=None if select.direction == "forward" else _passes(select.stay.for_data(len(features), view.setup.df)),
        most=select.most or len(names),
    )
    return features.take(columns), [(names[step.term], step) for step in steps]


def _passes(threshold: Criterion) -> Callable[[FTest], bool]:
    return lambda test: bool(test.p <= threshold.value if threshold.scale == "p" else test.f >= threshold.value)


class TooWide(Undefined):
    """More predictors than degrees of freedom. The fix that it offers suits any result; callers add their own."""


def independent(features: Features, summary: Summary) -> Rank:
    """The features that are not redundant. Stops where the pooled covariance matrix has no inverse even then."""
    # Up to twice ν, redundant columns may yet bring p within reach.
    ranked = rank(summary) if summary.columns <= 2 * summary.df else None
    if ranked is None or (summary.df <= len(ranked.kept) < summary.columns and not _spare(ranked, summary)):
        raise _too_wide(summary)
    if ranked.separating:
        refuse_giveaways(features, summary)
        column, parts = next(iter(ranked.separating.items()))
        raise Undefined(
            f"a combination of {quoted((features.names[part] for part in [*parts, column]), most=8)} is constant "
            "within each group but differs between them, so it gives the group away",
            _except(features, np.array(list(ranked.separating))),
        )
    return ranked


def _spare(ranked: Rank, summary: Summary) -> bool:
    """Whether the columns past ν are truly redundant, which only their behaviour between groups can show."""
    return summary.groups > 1 and not ranked.separating


def refuse_giveaways(features: Features, summary: Summary) -> None:
    columns = np.flatnonzero(constancy(summary)[1])
    if summary.df < 1:
        raise Undefined("every group has a single row, so there is no spread within groups", "check `group`", "group")
    if len(columns):
        names = quoted((features.names[column] for column in columns), most=8)
        verbs = ("is", "differs", "it gives") if len(columns) == 1 else ("are", "differ", "they give")
        reason = (
            f"{names} {verbs[0]} constant within each group but {verbs[1]} between them, so {verbs[2]} the group away"
        )
        raise Undefined(reason, _except(features, columns))


def _except(features: Features, columns: Ints) -> str:
    if features.matrix is not None:
        return "ask for fewer components, or for `auto`, or use `method lda(shrinkage = auto)`"
    names = ", ".join(format_name(term) for term in dict.fromkeys(features.terms[column] for column in columns))
    return f"add `except = [{names}]` to `predictors`, and take it out of any method's own `predictors`"


def _too_wide(summary: Summary) -> TooWide:
    rows = counted(summary.cases, "row") + (f" in {summary.groups} groups" if summary.groups > 1 else "")
    reason = f"there are {counted(summary.columns, 'predictor')}, but {rows} can support at most {summary.df:,.0f}"
    return TooWide(reason, f"use fewer `predictors`, or `transform pca({_safe_components(summary)})`")


def _safe_components(summary: Summary) -> int:
    """Few enough to leave room for folds and outliers."""
    return int(np.clip(summary.df // 3, 1, 20))
