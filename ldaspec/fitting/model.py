"""A rule together with the features that it sees, and its evaluation on a block of rows."""

from __future__ import annotations

from typing import Generic, TypeVar

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.fitting.prepare.features import Features
from ldaspec.immutable import immutable
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.rule import Evidence, Rule
from ldaspec.stats.matrices import own_entries, take_rows

R = TypeVar("R", bound=Rule, covariant=True)


@immutable(eq=False)
class Model(Generic[R]):
    """A rule with the features that it sees."""

    features: Features
    rule: R


class Scorer:
    """Evaluates each model once on a block of rows, however many results need it."""

    def __init__(self, x: Floats) -> None:
        self.x = x
        self._components: dict[Features, Floats] = {}
        self._evidence: dict[Model[Rule], Evidence] = {}
        self._own: dict[Model[Rule], tuple[Ints, Floats]] = {}
        self._part: tuple[Ints, Scorer] | None = None

    @staticmethod
    def of(block: Block) -> Scorer:
        """One that shares each row's distance from its own group with the other passes over this block."""
        scorer = Scorer(block.x)
        scorer._own = block.remembered
        return scorer

    def take(self, rows: Ints) -> Scorer:
        """The same rows are often asked for again, and then keep what has been worked out for them."""
        if self._part is None or not np.array_equal(self._part[0], rows):
            self._part = rows, Scorer(take_rows(self.x, rows))
        return self._part[1]

    def values(self, features: Features) -> Floats:
        """Components are kept, since they are few and take long to find."""
        if features.matrix is None:
            return features.apply(self.x)
        if features not in self._components:
            self._components[features] = features.apply(self.x)
        return self._components[features]

    def evidence(self, model: Model[Rule]) -> Evidence:
        if model not in self._evidence:
            self._evidence[model] = model.rule.evidence(self.values(model.features))
        return self._evidence[model]

    def log_likelihood(self, model: Model[Rule]) -> Floats:
        if model.rule.has_shortcut and model not in self._evidence:
            return model.rule.log_likelihood(self.values(model.features))
        return self.evidence(model).log_likelihood

    def d2(self, model: Model[GaussianRule]) -> Floats:
        d2 = self.evidence(model).d2
        assert d2 is not None
        return d2

    def own_d2(self, model: Model[GaussianRule], group: Ints) -> Floats:
        """From one group for each row, which where the groups have their own matrices is a fraction of the work."""
        if model not in self._own or self._own[model][0] is not group:
            if model.rule.pooled or model in self._evidence:
                self._own[model] = group, own_entries(self.d2(model), group)
            else:
                self._own[model] = group, model.rule.own_d2(self.values(model.features), group)
        return self._own[model][1]


def marginal(model: Model[GaussianRule], inputs: Ints) -> Model[GaussianRule] | None:
    """On just these columns of the data; None if it has none of them."""
    features = np.flatnonzero(np.isin(model.features.inputs, inputs))
    return Model(model.features.take(features), model.rule.marginal(features)) if len(features) else None
