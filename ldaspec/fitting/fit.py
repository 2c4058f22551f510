"""The one fit, which serves the full data and every fold: components, outliers, selection, then the method."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ldaspec.errors import Undefined
from ldaspec.fitting.classifier import Classifier, Model
from ldaspec.fitting.prepare.candidates import Candidates, TooWide, candidates, independent, refuse_giveaways, selected
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.prepare.screen import Screen, fit_screen
from ldaspec.fitting.setup import decision_for
from ldaspec.fitting.view import View
from ldaspec.methods.method import Method
from ldaspec.rules.linear import LinearRule
from ldaspec.rules.rule import PriorRule, Rule
from ldaspec.stats.rank import Rank
from ldaspec.stats.selection import Step
from ldaspec.stats.summary import Summary


@dataclass(frozen=True)
class FullRank:
    """Plain LDA on the features that are not redundant."""

    model: Model[LinearRule]
    rank: Rank


@dataclass(frozen=True)
class Prepared:
    """One set of predictors, ready for any method. `linear` is the reason instead, where plain LDA can't be fitted."""

    view: View
    candidates: Candidates
    features: Features
    steps: list[tuple[str, Step]]
    linear: FullRank | Undefined

    @staticmethod
    def of(view: View, found: Candidates, select: bool = True) -> Prepared:
        settings = view.setup.select if select else None
        features, steps = selected(view, found.features, settings) if settings else (found.features, [])
        return Prepared(view, found, features, steps, _full_rank(view, features))

    def require_linear(self) -> FullRank:
        if isinstance(self.linear, Undefined):
            raise type(self.linear)(*self.linear.args)
        return self.linear

    def linear_fit(self) -> tuple[Model[LinearRule], Summary]:
        """Plain LDA, with the summary of its predictors."""
        model = self.require_linear().model
        return model, model.features.summarize(self.view.summary)

    @property
    def linear_model(self) -> Model[LinearRule] | None:
        return None if isinstance(self.linear, Undefined) else self.linear.model

    def classifier(self, method: Method) -> Classifier:
        model = self._model(method)
        typical = model if method.plain and len(model.features) else self.linear_model
        return Classifier(method, model, typical, decision_for(method, self.view.setup.decision))  # type: ignore[arg-type]

    def _model(self, method: Method) -> Model[Rule]:
        features = self.features
        if not len(features):
            # A logistic cutoff applies to the fitted probability, which is then the group's share.
            counts = self.view.summary.counts
            return Model(features, PriorRule(np.sign(counts) if method.probability_cutoff is None else counts))
        if method.needs_full_rank:
            if isinstance(why := self.linear, TooWide):
                raise Undefined(
                    why.reason, f"write `method lda(shrinkage = auto)`, `method rda` or `select forward`, or {why.fix}"
                )
            linear = self.require_linear().model
            if method.plain and not method.needs_group_covariances:
                return linear
            features = linear.features
        training = self.view.training(features)
        if method.gaussian and not method.needs_full_rank:
            refuse_giveaways(features, training.summary)
        return Model(features, method.fit(training))


def _full_rank(view: View, features: Features) -> FullRank | Undefined:
    if not len(features):
        return Undefined("the rule has no predictor")
    summary = features.summarize(view.summary)
    try:
        found = independent(features, summary)
    except Undefined as reason:
        return reason.with_traceback(None)
    return FullRank(Model(features.take(found.kept), LinearRule.of(summary.take(found.kept))), found)


class Fit:
    """Everything that is learned from one view. Methods that have the same predictors share their preparation."""

    def __init__(self, view: View, fold: bool) -> None:
        setup = view.setup
        self.exclusion: Screen | None = None
        if setup.outliers.excludes:
            features = candidates(view, setup.main_predictors, fold).features
            try:
                self.exclusion = screen = fit_screen(view, features)
            except Undefined as why:
                reason = f"outliers can't be excluded: {why.reason}"
                raise Undefined(reason, f"{why.fix}; or write `action = flag`", "outliers") from None
            view = view.where(lambda block: screen.ordinary(block.x, block.group))
        self.view, self._fold = view, fold
        self._prepared: dict[tuple[int, ...], Prepared] = {}

    def prepared(self, method: Method | None = None) -> Prepared:
        """For a method's predictors, or else the main ones."""
        setup = self.view.setup
        predictors = setup.method_predictors[method.name] if method else setup.main_predictors
        if predictors not in self._prepared:
            self._prepared[predictors] = Prepared.of(self.view, candidates(self.view, predictors, self._fold))
        return self._prepared[predictors]

    def classifier(self, method: Method) -> Classifier:
        return self.prepared(method).classifier(method)

    def restricted(self, method: Method, inputs: tuple[int, ...]) -> Classifier:
        """The method fitted again on just these columns, for cases that lack the others."""
        return Prepared.of(self.view, candidates(self.view, inputs, fold=True), select=False).classifier(method)
