"""The one fit, which serves the full data and every fold: components, outliers, selection, then the method."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import cast

import numpy as np

from ldaspec.arrays import Flags, Floats
from ldaspec.engine.rows import Advance
from ldaspec.errors import Undefined
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.model import Model
from ldaspec.fitting.prepare.candidates import Candidates, TooWide, candidates, independent, refuse_giveaways, selected
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.prepare.screen import Screen, as_one_group, fit_screen, pooled_model
from ldaspec.fitting.prepare.spread import groups_with_own_spread, with_own_spread
from ldaspec.fitting.prepare.subsets import Subsets
from ldaspec.fitting.setup import Setup, decision_for
from ldaspec.fitting.tuning.methods import search_options
from ldaspec.fitting.tuning.search import Search
from ldaspec.fitting.typicality import Typicality
from ldaspec.fitting.view import View
from ldaspec.immutable import immutable
from ldaspec.methods.method import Method
from ldaspec.resampling.resample import Resample
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.linear import LinearRule
from ldaspec.rules.rule import PriorRule, Rule
from ldaspec.rules.training import Whole
from ldaspec.stats.rank import Rank, constancy
from ldaspec.stats.selection.stepwise import Step
from ldaspec.stats.summary import Summary

# The shrinkage behind typicality in wide data, for a method that has none of its own.
HALFWAY = 0.5


@immutable
class FullRank:
    """Plain LDA on the features that are not redundant."""

    model: Model[LinearRule]
    rank: Rank


@immutable
class Prepared:
    """One set of predictors, ready for any method. `linear` is the reason instead, where plain LDA can't be fitted."""

    view: View
    candidates: Candidates
    features: Features
    steps: list[tuple[str, Step]]
    linear: FullRank | Undefined
    subsets: Subsets | None = None

    @staticmethod
    def of(view: View, offered: Candidates, select: bool = True) -> Prepared:
        settings = view.setup.select if select else None
        if settings and settings.direction == "subsets":
            subsets = Subsets.of(view, offered.features, settings)
            return Prepared(view, offered, chosen := subsets.chosen, [], _full_rank(view, chosen), subsets)
        features, steps = selected(view, offered.features, settings) if settings else (offered.features, [])
        return Prepared(view, offered, features, steps, _full_rank(view, features))

    def of_size(self, size: int) -> Prepared:
        """With the best subset of this size, whatever its BIC."""
        assert self.subsets
        features = self.subsets.of_size(size)
        return replace(self, features=features, linear=_full_rank(self.view, features))

    def require_linear(self) -> FullRank:
        if isinstance(self.linear, Undefined):
            raise type(self.linear)(*self.linear.args)
        return self.linear

    def linear_fit(self) -> tuple[Model[LinearRule], Summary]:
        """Plain LDA, with the summary of its predictors."""
        model = self.require_linear().model
        return model, model.features.summarize(self.view.summary)

    def tested_eigenvalues(self) -> Floats:
        """Of W⁻¹H, which without covariates are those of the discriminant functions."""
        model, summary = self.linear_fit()
        return (LinearRule.of(summary.tested) if model.features.adjustment else model.rule).directions()[0]

    @property
    def linear_model(self) -> Model[LinearRule] | None:
        return None if isinstance(self.linear, Undefined) else self.linear.model

    @cached_property
    def pooled(self) -> Model[LinearRule] | Undefined:
        """What distances from a group start from: plain LDA on the numeric features, or why there is none."""
        try:
            return pooled_model(self.view, self.features, self.linear_model)
        except Undefined as why:
            return why.with_traceback(None)

    def tuned(self, method: Method, advance: Advance | None = None) -> tuple[Method, Search | None]:
        """The method with its open options settled, and the search that settled them."""
        if not method.open_options or not len(self.features):
            return method, None
        search = search_options(self.view, self._features_for(method), method, advance)
        return replace(method, **search.chosen), search

    def _features_for(self, method: Method) -> Features:
        if not method.needs_full_rank:
            return self.features
        if isinstance(why := self.linear, TooWide):
            raise Undefined(
                why.reason, f"write `method lda(shrinkage = auto)`, `method rda` or `select forward`, or {why.fix}"
            )
        return self.require_linear().model.features

    def model(self, method: Method, whole: Model[Rule] | None = None, sample: Resample | None = None) -> Model[Rule]:
        """A fold is given the method's model of the `whole` data, and the `sample` if the view has just its rows."""
        features = self.features
        if not len(features):
            # A logistic cutoff applies to the fitted probability, which is then the group's share.
            counts = self.view.summary.counts
            return Model(features, PriorRule(np.sign(counts) if method.probability_cutoff is None else counts))
        method, features = self.tuned(method)[0], self._features_for(method)
        if method.plain and not method.needs_group_covariances:
            return self.require_linear().model
        training = self.view.training(features)
        if method.gaussian and not method.needs_full_rank:
            refuse_giveaways(features, training.summary)
        if whole and whole.features.are_columns and whole.features.names == features.names:
            training = replace(training, whole=_whole(whole, self.view, sample))
        return Model(features, method.fit(training))


def _whole(model: Model[Rule], view: View, sample: Resample | None) -> Whole:
    columns = model.features.apply
    if sample is None:
        return Whole(model.rule, partial(view.rows.mapped, columns))
    return Whole(model.rule, partial(sample.as_weights, columns), sample.held_out.mapped(columns))


def _full_rank(view: View, features: Features) -> FullRank | Undefined:
    if not len(features):
        return Undefined("the rule has no predictor")
    summary = features.summarize(view.summary)
    try:
        rank = independent(features, summary)
    except Undefined as reason:
        return reason.with_traceback(None)
    return FullRank(Model(features.take(rank.kept), LinearRule.of(summary.take(rank.kept))), rank)


class Fit:
    """Everything that is learned from one view. Methods that have the same predictors share their preparation.

    The full fit settles which groups have their `own_spread`, and a fold is given that.
    """

    def __init__(self, view: View, own_spread: Flags | None = None, sample: Resample | None = None) -> None:
        self.view, self._fold, self._own_spread = view, own_spread is not None, own_spread
        self._sample = None if view.setup.outliers.excludes else sample  # whose rows would then not be the view's
        self._prepared: dict[tuple[tuple[int, ...], int, float], Prepared] = {}
        self._distances: dict[Model[LinearRule], Model[GaussianRule]] = {}
        self.exclusion: Screen | None = None
        if view.setup.outliers.excludes:
            try:
                offered = candidates(view, view.setup.main_predictors, self._fold)
                self.exclusion = screen = self.screen(Prepared.of(view, offered, select=False))
            except Undefined as why:
                reason = f"outliers can't be excluded: {why.reason}"
                raise Undefined(reason, f"{why.fix}; or write `action = flag`", "outliers") from None
            self.view = view.where(lambda block: screen.ordinary(block.x, block.group))

    def prepared(self, method: Method | None = None, advance: Advance | None = None) -> Prepared:
        """For a method's predictors, or else the main ones."""
        setup = self.view.setup
        predictors = setup.method_predictors[method.name] if method else setup.main_predictors
        size = setup.subset_sizes.get(method.name) if method else None
        method, key = method or next(iter(setup.methods), None), (predictors, 0, 1.0)
        if method and setup.projection and setup.projection.components == "auto":
            key = predictors, setup.settled_counts.get(method.name, 0), method.judging_pooling
        if key not in self._prepared:
            self._prepared[key] = Prepared.of(self.view, candidates(self.view, predictors, self._fold, method, advance))
        return self._prepared[key].of_size(size) if size else self._prepared[key]

    def settled(self, classifiers: Sequence[FittedMethod]) -> Setup:
        """For further fits that take over whatever tuning chose for these."""
        searches = {fitted.method.name: self.prepared(fitted.method).candidates.search for fitted in classifiers}
        counts = {name: search.chosen["components"] for name, search in searches.items() if search}
        return replace(self.view.setup, methods=tuple(fitted.method for fitted in classifiers), settled_counts=counts)

    def own_spread(self, main: Prepared | None = None) -> Flags:
        if self._own_spread is None:
            main, groups = main or self.prepared(), len(self.view.setup.groups)
            if groups == 1 or isinstance(main.pooled, Undefined):
                self._own_spread = np.zeros(groups, dtype=bool)
            else:
                self._own_spread = groups_with_own_spread(main.view, main.pooled)
        return self._own_spread

    def _distance_model(self, prepared: Prepared, pooled: Model[LinearRule]) -> Model[GaussianRule]:
        if pooled not in self._distances:
            self._distances[pooled] = with_own_spread(prepared.view, pooled, self.own_spread(prepared))
        return self._distances[pooled]

    def screen(self, main: Prepared) -> Screen:
        if main.view.setup.outliers.centre == "overall" and len(main.view.setup.groups) > 1:
            view = as_one_group(main.view)
            return fit_screen(view, pooled_model(view, main.features))
        if isinstance(main.pooled, Undefined):
            raise Undefined(*main.pooled.args)
        return fit_screen(main.view, self._distance_model(main, main.pooled))

    def classifier(
        self, method: Method, whole: Model[Rule] | None = None, advance: Advance | None = None
    ) -> FittedMethod:
        if stated := self.view.setup.stated.get(method.name):
            return FittedMethod(method, stated, None, Typicality(), decision_for(method, self.view.setup.decision))
        prepared, decision = self.prepared(method), decision_for(method, self.view.setup.decision)
        method, search = prepared.tuned(method, advance)
        searches = prepared.candidates.search, search
        model = prepared.model(method, whole, self._sample)
        gaussian = cast("Model[GaussianRule]", model) if isinstance(model.rule, GaussianRule) else None
        wanted = decision.least_typicality or not self._fold
        typicality = self._typicality(prepared, method, gaussian) if wanted else Typicality()
        return FittedMethod(
            method, model, gaussian or prepared.linear_model, typicality, decision, tuple(filter(None, searches))
        )

    def _typicality(self, prepared: Prepared, method: Method, gaussian: Model[GaussianRule] | None) -> Typicality:
        """On the numeric features, where there are any: a rare level would be many SDs from its indicator's mean."""
        features, view = prepared.features, prepared.view
        residual = prepared.candidates.residual(features)
        pooled = prepared.linear_model if isinstance(prepared.pooled, Undefined) else prepared.pooled
        if pooled and view.setup.fits_pls:
            # The components were fitted to bring each row near its group, so a new member lies further out.
            return Typicality(residual=residual, scores=pooled)
        if pooled is None:
            return Typicality(None, residual, None if residual else _shrunk(view, features, gaussian))
        if not (method.plain and method.needs_group_covariances) or view.setup.outliers.covariance == "pooled":
            return Typicality(self._distance_model(prepared, pooled), residual)
        every = np.ones(len(view.setup.groups), dtype=bool)
        return Typicality(
            gaussian if pooled is prepared.linear_model else with_own_spread(view, pooled, every), residual
        )

    def restricted(self, method: Method, inputs: tuple[int, ...]) -> tuple[Model[Rule], Model[LinearRule] | None]:
        """The method and plain LDA, fitted again on just these columns, for cases that lack the others."""
        prepared = Prepared.of(self.view, candidates(self.view, inputs, fold=True), select=False)
        return prepared.model(method), prepared.linear_model


def _shrunk(view: View, features: Features, gaussian: Model[GaussianRule] | None) -> Model[GaussianRule] | None:
    """For wide data: the method's own model, or else covariances that are shrunk halfway."""
    if gaussian or not len(features):
        return gaussian
    summary = features.summarize(view.summary)
    varying = np.flatnonzero(~np.logical_or(*constancy(summary)))
    return Model(features.take(varying), LinearRule.of(summary.take(varying), HALFWAY)) if len(varying) else None
