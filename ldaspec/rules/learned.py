"""A rule that is one of scikit-learn's estimators."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.immutable import immutable
from ldaspec.rules.rule import Evidence, Rule, likelihood_from_shares, log_of
from ldaspec.rules.training import Training, scaled


@immutable
class LearnedRule(Rule):
    """An estimator with the scaling of its input. `shares` are the priors that its probabilities have built in."""

    estimator: Any
    centre: Floats
    scale: Floats
    shares: Floats

    @staticmethod
    def fit(training: Training, estimator: Any, standardize: bool = True, shares: Floats | None = None) -> LearnedRule:
        """Without `shares`, they are those of the rows."""
        block, summary, (centre, scale) = training.all_rows(), training.summary, training.scaling(standardize)
        # Small groups make scikit-learn wonder aloud whether the labels are numbers to regress on.
        warnings.filterwarnings("ignore", "The number of unique classes")
        estimator.fit((block.x - centre) / scale, block.group)
        return LearnedRule(estimator, centre, scale, summary.counts / summary.cases if shares is None else shares)

    def evidence(self, x: Floats) -> Evidence:
        return Evidence(self._from_probability(self.estimator.predict_proba(scaled(x, self.centre, self.scale))))

    def variants(self, probabilities: Callable[[Floats], Floats], x: Floats) -> Floats:
        """The log-likelihoods of several rules that are read off its one estimator, given their probabilities."""
        return np.array(list(map(self._from_probability, probabilities(scaled(x, self.centre, self.scale)))))

    def _from_probability(self, probability: Floats) -> Floats:
        return likelihood_from_shares(log_of(np.ascontiguousarray(probability.T)), self.shares)
