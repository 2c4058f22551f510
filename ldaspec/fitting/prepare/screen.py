"""The outlier screen: each row's D² from its centre, and the cutoff that flags it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy import special

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.errors import Undefined
from ldaspec.fitting.model import Model, Scorer
from ldaspec.fitting.prepare.candidates import independent
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.view import View
from ldaspec.immutable import immutable
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.linear import LinearRule
from ldaspec.rules.quadratic import QuadraticRule
from ldaspec.stats.inference.typicality import Reference
from ldaspec.stats.matrices import own_entries
from ldaspec.stats.robust import adaptive_cutoff, adaptive_start
from ldaspec.wording import counted


@immutable
class Screen:
    """Flags rows that lie far from their centre, a group's mean or the overall one. Each centre has a cutoff.

    A robust model rests on only the rows that it kept, and its `reference` counts those. Its rows are judged `as_new`,
    since an outlier has no part in it; so are rows with sampling weights, since a light one has next to none.
    """

    model: Model[GaussianRule]
    reference: Reference
    as_new: bool
    cutoffs: Floats

    def centre(self, group: Ints) -> Ints:
        return group if len(self.cutoffs) > 1 else np.zeros_like(group)

    def d2(self, scorer: Scorer, group: Ints) -> Floats:
        """NaN for a row that is alone in its group."""
        centre = self.centre(group)
        own, alone = scorer.own_d2(self.model, centre), self.model.rule.counts < 2
        return np.where(alone[centre], np.nan, own) if alone.any() else own

    def flagged(self, d2: Floats, group: Ints) -> Flags:
        # The adaptive cutoff is itself a row's D², which another pass may round differently.
        return d2 >= (self.cutoffs * (1 - 1e-9))[self.centre(group)]

    def ordinary(self, x: Floats, group: Ints) -> Flags:
        return ~self.flagged(self.d2(Scorer(x), group), group)

    def tail(self, d2: Floats, centre: Ints) -> Floats:
        """The chance of so large a D² in normal data."""
        if self.as_new:
            return own_entries(self.reference.new_tail(d2[None]), centre)
        return self.reference.fitted_tail(d2, centre)


def pooled_model(view: View, features: Features, linear: Model[LinearRule] | None = None) -> Model[LinearRule]:
    """Plain LDA on the numeric features. `linear` is that on all of them, which serves if none is an indicator."""
    features = linear.features if linear else features
    if linear and len(features.numeric) == len(features):
        return linear
    if not len(features := features.take(features.numeric)):
        raise Undefined("there is no numeric predictor to measure distances on", "add one to `predictors`", "outliers")
    summary = features.summarize(view.summary)
    kept = independent(features, summary).kept
    return Model(features.take(kept), LinearRule.of(summary.take(kept)))


def as_one_group(view: View) -> View:
    rows = view.rows.then(lambda block: replace(block, group=np.zeros_like(block.group)))
    return replace(view, rows=rows, summary=view.summary.as_one_group())


def fit_screen(view: View, classical: Model[GaussianRule]) -> Screen:
    """With the features, the centres and the choice of matrices that the `classical` model has."""
    settings = view.setup.outliers
    robust = settings.estimator == "mcd"
    model, reference = _robust_model(view, classical) if robust else (classical, classical.rule.reference)
    p, df, counts = reference.variables, classical.rule.reference.df, classical.rule.counts
    if df.max() <= p:
        reason = f"{counted(counts.sum(), 'row')} leave no room for an outlier among {counted(p, 'predictor')}"
        raise Undefined(reason, "use fewer `predictors`", "outliers")
    as_new = robust or view.setup.design_effects is not None
    screen, tail = Screen(model, reference, as_new, np.zeros(len(counts))), 1 - settings.level
    cutoff: Floats | float
    match settings.rule:
        case "exact":
            cutoff = reference.new_cutoffs(tail) if as_new else reference.fitted_cutoffs(tail)
        case "chi2":
            cutoff = special.chdtri(p, tail)
        case "f":
            cutoff = p * special.fdtri(p, np.maximum(df - p, 1), settings.level)
        case "adaptive":
            cutoff = _adaptive(view, screen)
        case _:
            cutoff = settings.level
    return replace(screen, cutoffs=screen.cutoffs + cutoff)


def _robust_model(view: View, classical: Model[GaussianRule]) -> tuple[Model[GaussianRule], Reference]:
    """A group whose own MCD can't be had keeps the pooled one."""
    training, features = view.training(classical.features), classical.features
    pooled = training.robust_fit("outliers")
    rule, kept = LinearRule.of(pooled.summary), pooled.kept.copy()
    df = np.full(len(kept), kept.sum() - np.count_nonzero(kept))
    if classical.rule.pooled:
        return Model(features, rule), Reference(np.maximum(kept, 1), df, len(features))
    means, covariances = rule.means.copy(), [rule.covariance if count else None for count in rule.counts]
    for group in np.flatnonzero(classical.rule.has_own).tolist():
        with suppress(Undefined):
            alone = training.only_group(group).robust_fit("outliers")
            [means[group]], [kept[group]] = alone.summary.means, alone.kept
            covariances[group], df[group] = LinearRule.of(alone.summary).covariance, kept[group] - 1
    reference = Reference(np.maximum(kept, 1), df, len(features))
    return Model(features, QuadraticRule(rule.counts, means, covariances, df)), reference


def _adaptive(view: View, screen: Screen) -> Floats | float:
    """The rule is for χ², so robust distances are first given the χ² with the same tail in a sample of this size."""
    variables, reference = screen.reference.variables, screen.reference

    def on_own_scale(chi2: float) -> Floats | float:
        return reference.new_cutoffs(float(special.chdtrc(variables, chi2))) if screen.as_new else chi2

    start = on_own_scale(adaptive_start(variables)) + screen.cutoffs

    def large(block: Block) -> list[Floats]:
        d2, centre = screen.d2(Scorer(block.x), block.group), screen.centre(block.group)
        rows = np.flatnonzero(d2 >= start[centre])
        chi2 = (
            special.chdtri(variables, np.maximum(screen.tail(d2[rows], centre[rows]), 1e-300))
            if screen.as_new
            else d2[rows]
        )
        return [np.array([chi2, block.weights[rows]])]

    tail, weight = np.concatenate(view.rows.scan(large), axis=1)
    counts = screen.model.rule.counts
    return on_own_scale(adaptive_cutoff(tail, weight, counts[counts > 1].sum(), variables))
