"""A fitted classifier: a rule with its features, what judges typicality, and the decision layer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.fitting.model import Model, Scorer, marginal
from ldaspec.fitting.stand_ins import Observed, StandIns
from ldaspec.fitting.track_record import TrackRecord
from ldaspec.fitting.tuning.search import Search
from ldaspec.fitting.typicality import Typicality
from ldaspec.immutable import immutable
from ldaspec.methods.method import Method
from ldaspec.rules.decision import Decision, Outcome
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.rule import PriorRule, Rule

# The columns of the data on which an incomplete case is classified.
Fragment = tuple[int, ...]
# Fits a method again on such columns, and plain LDA with it.
Refit = Callable[[Method, Fragment], tuple[Model[Rule], Model[GaussianRule] | None]]


@immutable
class FittedMethod:
    """A fitted method, with every option settled.

    `metric` gives its D²: its own model if that is Gaussian, or else plain LDA if there is one.
    """

    method: Method
    model: Model[Rule]
    metric: Model[GaussianRule] | None
    typicality: Typicality
    decision: Decision
    # It is plain LDA or QDA on predictors that the labels didn't choose, so normal theory can stand in for its rows.
    textbook: bool = field(default=False, kw_only=True)
    searches: tuple[Search, ...] = ()  # those that settled its number of components, and then its method's options
    stand_ins: StandIns | None = field(default=None, kw_only=True)
    track_record: TrackRecord | None = field(default=None, kw_only=True)
    # Those of the fragments that have been met; None where one couldn't be had.
    fragments: Mapping[Fragment, TrackRecord | None] = field(default_factory=dict, kw_only=True)

    @property
    def inputs(self) -> Ints:
        """The columns of the data that it needs."""
        return self.model.features.inputs

    @property
    def usable_inputs(self) -> Ints:
        """With those that can stand in for them."""
        return np.union1d(self.inputs, self.stand_ins.inputs) if self.stand_ins else self.inputs

    def fragments_in(self, x: Floats) -> Iterator[tuple[Ints, Fragment | None]]:
        """The rows that have the same predictors, with the fragment that they are, or None if they are complete."""
        if not len(x) or not (gaps := np.isnan(x[:, self.usable_inputs])).any():
            yield from [(np.arange(len(x)), None)] if len(x) else ()
            return
        _, pattern, sizes = np.unique(np.packbits(gaps, axis=1), axis=0, return_inverse=True, return_counts=True)
        for rows in np.split(np.argsort(pattern.ravel(), kind="stable"), np.cumsum(sizes)[:-1]):
            present = ~np.isnan(x[rows[0]])
            measured = self.inputs[present[self.inputs]]
            fragment = np.union1d(measured, self.stand_ins.informative(present)) if self.stand_ins else measured
            yield rows, None if len(measured) == len(self.inputs) else tuple(fragment.tolist())

    def observed(self, whole: Model[GaussianRule], fragment: Fragment) -> Model[GaussianRule] | None:
        """One of its models, on what a fragment shows of it; None if that is nothing."""
        inputs = np.array(fragment, dtype=int)
        if self.stand_ins and np.isin(self.stand_ins.inputs, inputs).any():
            return Observed.of(whole.features, inputs, self.stand_ins).model(whole.rule)
        return marginal(whole, inputs)

    def restricted(self, fragment: Fragment, refit: Refit | None = None) -> FittedMethod:
        """For cases that have just these columns: a Gaussian method's marginal rule, or any other fitted again."""
        inputs = np.array(fragment, dtype=int)
        model: Model[Rule]
        if self.metric and self.metric is self.model:
            metric = self.observed(self.metric, fragment)
            model = metric or Model(self.metric.features.take(inputs[:0]), PriorRule(np.sign(self.metric.rule.counts)))
        else:
            assert refit
            model, metric = refit(self.method, fragment)
        typicality, record = self.typicality.marginal(inputs), self.fragments.get(fragment)
        typicality = replace(typicality, exact=self.typicality.exact and self.observed(self.typicality.exact, fragment))
        return replace(self, model=model, metric=metric, typicality=typicality, stand_ins=None, track_record=record)

    def classify(self, scorer: Scorer, group: Ints, fitted_group: Ints | None = None) -> Outcome:
        """For labelled rows. `fitted_group` has the group of each that took part in the fit, and −1 for the others."""
        log_likelihood = scorer.log_likelihood(self.model)  # first, since it may bring the distances with it
        return self.decision.decide(log_likelihood, self.atypical(scorer, group, fitted_group))

    def atypical(self, scorer: Scorer, likely: Ints, fitted_group: Ints | None = None) -> Flags:
        return self.typicality.atypical(scorer, likely, self.decision.least_typicality, fitted_group)
