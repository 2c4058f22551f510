"""The listed cases of unknown group, with what it takes to draw them and to report on each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.fitting.classifier import Fragment
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.fitting.functions import Functions
from ldaspec.fitting.model import Model
from ldaspec.fitting.stand_ins import Observed
from ldaspec.fitting.track_record import TrackRecord
from ldaspec.immutable import immutable
from ldaspec.results.exhibits import Sample
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.linear import LinearRule
from ldaspec.stats.covariance import Covariance

# Placing a fragment takes a square matrix of the predictors.
_MOST_PREDICTORS_TO_PLACE = 2000


@immutable
class ListedCase:
    """A case at this `place` in the main method's `table`, `predictions` or `unlabelled`. `x` is after transforms."""

    table: str
    place: int
    id: str
    as_read: Floats
    x: Floats


@immutable
class ScoreSpace:
    """The groups on one or two discriminant functions: their `centroids`, their covariance matrices as the rule has
    them, any sampled training `points` with their `group`, and the `cases`."""

    centroids: Floats
    spreads: Floats
    points: Floats
    group: Ints
    cases: Floats


@immutable
class Casebook:
    """Some cases with the rule that classified them. It holds no training row."""

    rule: FrozenRule
    cases: Sequence[ListedCase]

    def only(self, index: int) -> Casebook:
        """That case, as the only one under `predict`."""
        return Casebook(self.rule, [replace(self.cases[index], table="predictions", place=0)])

    @cached_property
    def predictors(self) -> list[str]:
        return self.rule.predictors_of(self.rule.classifiers[0])

    @cached_property
    def _x(self) -> Floats:
        return np.array([case.x for case in self.cases])

    @cached_property
    def fragments(self) -> list[Fragment | None]:
        """None for a complete case."""
        by_row = {row: one for rows, one in self.rule.classifiers[0].fragments_in(self._x) for row in rows.tolist()}
        return [by_row[row] for row in range(len(self.cases))]

    @cached_property
    def partial(self) -> Flags:
        """Under `missing available`, the cases that lack something which no other column gives back."""
        inputs = self.rule.classifiers[0].inputs
        return np.array([one is not None and len(one) < len(inputs) for one in self.fragments]) & self.rule.available

    def track_record(self, index: int) -> TrackRecord | None:
        main, fragment = self.rule.classifiers[0], self.fragments[index]
        return main.track_record if fragment is None else main.fragments.get(fragment)

    @cached_property
    def _origins(self) -> dict[str, float]:
        """What has been taken off each column, and each of the rule's features, for the sake of accuracy."""
        transform, features = self.rule.transform, self.rule.classifiers[0].model.features
        names, origins = [*transform.names, *features.names], [*transform.origin, *self.rule.baseline.origin]
        return dict(zip(names, origins, strict=True))

    def column(self, name: str) -> Floats:
        """One of the rule's features, or else a column after transforms; NaN for one that wasn't read."""
        features, transform = self.rule.classifiers[0].model.features, self.rule.transform
        if name in features.names:
            return features.take(np.array([features.names.index(name)])).apply(self._x)[:, 0] + self._origins[name]
        if name in transform.names:
            return self._x[:, transform.names.index(name)] + self._origins[name]
        return np.full(len(self.cases), np.nan)

    @cached_property
    def scores(self) -> Floats:
        """On the rule's functions. A fragment has those to be expected from its measurements."""
        return self.rule.functions.scores(self._completed) if self.rule.functions else np.empty((len(self.cases), 0))

    @cached_property
    def _completed(self) -> Floats:
        """What is missing is the regression on what isn't, about the groups' means in their posterior mix."""
        x, main = self._x.copy(), self.rule.classifiers[0]
        if not (self.rule.available and main.metric and len(main.inputs) <= _MOST_PREDICTORS_TO_PLACE):
            return x
        features, pooled = main.metric.features, _pooled(main.metric.rule)
        for rows, fragment in main.fragments_in(self._x):
            if not fragment or not (observed := Observed.of(features, np.array(fragment), main.stand_ins)).features:
                continue
            shrinkage, seen = pooled.shrinkage, observed.features.apply(x[rows])
            part = LinearRule(
                pooled.counts,
                pooled.means @ observed.loadings + observed.constants,
                Covariance(pooled.covariance.root @ observed.loadings, shrinkage),
            )
            posterior = main.decision.decide(part.log_likelihood(seen), np.zeros(len(rows), bool)).posterior.T
            pull = part.covariance.coefficients(part.covariance.whiten((seen - posterior @ part.means).T))
            expected = posterior @ pooled.means + pooled.covariance.times(observed.loadings @ pull).T
            x[np.ix_(rows, features.inputs)] = expected
        return x

    def space(self, sample: Sample | None) -> ScoreSpace | None:
        """That of the rule's own functions; for a single fragment, that of the functions of its measurements."""
        main, fragment = self.rule.classifiers[0], self.fragments[0]
        metric, functions, x = main.metric, self.rule.functions, self._completed
        if metric and len(self.cases) == 1 and self.partial[0] and fragment:
            metric, functions, x = main.observed(metric, fragment), None, self._x
        if not metric:
            return None
        rule, features = metric.rule, metric.features
        if not functions or functions.features.names != features.names:
            functions = Functions.of(Model(features, _pooled(rule)), ())
        if not (coefficients := functions.coefficients[:, :2]).size:
            return None
        matrices = [rule.covariances[0 if rule.pooled else group] for group in range(len(rule.counts))]
        spreads = np.array([coefficients.T @ one.times(coefficients) for one in matrices if one])
        points, group = np.empty((0, coefficients.shape[1])), np.empty(0, int)
        if sample and {*features.names} <= {*sample.columns}:
            values = np.column_stack([sample.columns[name] - self._origins[name] for name in features.names])
            points, group = (values - functions.centre) @ coefficients, sample.group
        return ScoreSpace(
            (rule.means - functions.centre) @ coefficients, spreads, points, group, functions.scores(x)[:, :2]
        )


def _pooled(rule: GaussianRule) -> LinearRule:
    if isinstance(rule, LinearRule):
        return rule
    weights = np.maximum(rule.counts - 1, 0) / np.maximum(rule.counts - 1, 0).sum()
    roots = [one.root * weight**0.5 for one, weight in zip(rule.covariances, weights, strict=True) if one]
    return LinearRule(rule.counts, rule.means, Covariance(np.concatenate(roots), rule.shrinkage))
