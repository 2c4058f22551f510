"""The outlier screen: each row's D² from its centre, and the cutoff that flags it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.errors import Undefined
from ldaspec.fitting.classifier import Model, Scorer
from ldaspec.fitting.prepare.candidates import independent
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.view import View
from ldaspec.rules.linear import LinearRule
from ldaspec.stats.matrices import own_entries
from ldaspec.stats.robust import adaptive_cutoff, adaptive_start
from ldaspec.wording import counted


@dataclass(frozen=True)
class Screen:
    """Flags rows that lie far from their centre, a group's mean or the overall one. Each centre has a cutoff."""

    model: Model[LinearRule]
    robust: bool
    cutoffs: Floats

    def centre(self, group: Ints) -> Ints:
        return group if len(self.cutoffs) > 1 else np.zeros_like(group)

    def d2(self, scorer: Scorer, group: Ints) -> Floats:
        """NaN for a row that is alone in its group."""
        centre = self.centre(group)
        own = own_entries(scorer.d2(self.model), centre)
        alone = self.model.rule.counts < 2
        return np.where(alone[centre], np.nan, own) if alone.any() else own

    def flagged(self, d2: Floats, group: Ints) -> Flags:
        # The adaptive cutoff is itself a row's D², which another pass may round differently.
        return d2 >= (self.cutoffs * (1 - 1e-12))[self.centre(group)]

    def ordinary(self, x: Floats, group: Ints) -> Flags:
        return ~self.flagged(self.d2(Scorer(x), group), group)

    def tail(self, d2: Floats, centre: Ints) -> Floats:
        """The chance of so large a D² in normal data. An outlier has no part in a robust fit, so it counts as new."""
        reference = self.model.rule.reference
        if self.robust:
            return own_entries(reference.new_tail(d2[None]), centre)
        return reference.fitted_tail(d2, centre)


def fit_screen(view: View, features: Features, linear: Model[LinearRule] | None = None) -> Screen:
    """`linear` is plain LDA on these features, which serves as it is under the usual settings."""
    settings = view.setup.outliers
    robust = settings.estimator == "mcd"
    if linear is None or robust or settings.centre == "overall" or len(features.numeric) < len(features):
        linear = _fit_model(view, features.take(features.numeric), settings.centre == "overall", robust)
    reference = linear.rule.reference
    p, df = reference.variables, linear.rule.df
    if df <= p:
        reason = (
            f"{counted(linear.rule.counts.sum(), 'row')} leave no room for an outlier among {counted(p, 'predictor')}"
        )
        raise Undefined(reason, "use fewer `predictors`", "outliers")
    screen, tail = Screen(linear, robust, np.zeros(len(reference.counts))), 1 - settings.level
    cutoff: Floats | float
    match settings.rule:
        case "exact":
            cutoff = reference.new_cutoffs(tail) if robust else reference.fitted_cutoffs(tail)
        case "chi2":
            cutoff = special.chdtri(p, tail)
        case "f":
            cutoff = p * special.fdtri(p, df - p, settings.level)
        case "adaptive":
            cutoff = _adaptive(view, screen, p)
        case _:
            cutoff = settings.level
    return replace(screen, cutoffs=screen.cutoffs + cutoff)


def _fit_model(view: View, features: Features, overall: bool, robust: bool) -> Model[LinearRule]:
    if not len(features):
        raise Undefined("there is no numeric predictor to measure distances on", "add one to `predictors`", "outliers")
    training = view.training(features)
    if overall:
        rows = training.rows.then(lambda block: replace(block, group=np.zeros_like(block.group)))
        training = replace(training, rows=rows, summary=training.summary.as_one_group())
    kept = independent(features, training.summary).kept
    training = training.take(kept)
    return Model(
        features.take(kept), LinearRule.of(training.robust_summary("outliers") if robust else training.summary)
    )


def _adaptive(view: View, screen: Screen, variables: int) -> float:
    def large(block: Block) -> list[Floats]:
        d2 = screen.d2(Scorer(block.x), block.group)
        return [np.array([d2, block.weights])[:, d2 >= adaptive_start(variables)]]

    tail, weight = np.concatenate(view.rows.scan(large), axis=1)
    counts = screen.model.rule.counts
    return adaptive_cutoff(tail, weight, counts[counts > 1].sum(), variables)
