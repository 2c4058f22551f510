"""A fitted classifier: a rule with its features, the model that judges typicality, and the decision layer."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.fitting.prepare.features import Features
from ldaspec.methods.method import Method
from ldaspec.rules.decision import Decision, Outcome
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.rule import Evidence, Rule

R = TypeVar("R", bound=Rule, covariant=True)


@dataclass(frozen=True, eq=False)
class Model(Generic[R]):
    """A rule with the features that it sees."""

    features: Features
    rule: R


class Scorer:
    """Evaluates each model once on a block of rows, however many results need it."""

    def __init__(self, x: Floats) -> None:
        self.x = x
        self._found: dict[Model[Rule], Evidence] = {}

    def evidence(self, model: Model[Rule]) -> Evidence:
        if model not in self._found:
            self._found[model] = model.rule.evidence(model.features.apply(self.x))
        return self._found[model]

    def log_likelihood(self, model: Model[Rule]) -> Floats:
        if model not in self._found:
            return model.rule.log_likelihood(model.features.apply(self.x))
        return self.evidence(model).log_likelihood

    def d2(self, model: Model[GaussianRule]) -> Floats:
        d2 = self.evidence(model).d2
        assert d2 is not None
        return d2


@dataclass(frozen=True)
class Classifier:
    """A fitted method. `typical` is plain QDA's own model and otherwise plain LDA's; None where there is none."""

    method: Method
    model: Model[Rule]
    typical: Model[GaussianRule] | None
    decision: Decision

    @property
    def inputs(self) -> Ints:
        """The columns of the data that it needs."""
        return self.model.features.inputs

    def classify(self, scorer: Scorer, fitted_group: Ints | None = None) -> Outcome:
        """`fitted_group` has the group of each row that took part in the fit, and −1 for the others."""
        atypical = self.atypical(scorer, fitted_group)
        return self.decision.decide(scorer.log_likelihood(self.model), atypical)

    def atypical(self, scorer: Scorer, fitted_group: Ints | None = None) -> Flags:
        if self.typical is None or not self.decision.least_typicality:
            return np.zeros(len(scorer.x), dtype=bool)
        d2, reference, tail = scorer.d2(self.typical), self.typical.rule.reference, self.decision.least_typicality
        far = d2 >= reference.new_cutoffs(tail)[:, None]
        if fitted_group is not None:
            own = fitted_group == np.arange(len(d2))[:, None]
            far = (far & ~own) | (own & (d2 > reference.fitted_cutoffs(tail)[:, None]))
        return np.all(far, axis=0)

    def typicality(self, scorer: Scorer, fitted_group: Ints | None = None) -> Floats | None:
        """Groups × cases."""
        if self.typical is None:
            return None
        d2, reference = scorer.d2(self.typical), self.typical.rule.reference
        typicality = reference.new_tail(d2)
        if fitted_group is not None:
            rows = np.flatnonzero(fitted_group >= 0)
            own = fitted_group[rows]
            typicality[own, rows] = reference.fitted_tail(d2[own, rows], own)
        return typicality

    def distances(self, scorer: Scorer) -> Floats | None:
        """D² under the method's covariance, or plain LDA's for a method that has none."""
        d2 = scorer.evidence(self.model).d2
        return scorer.d2(self.typical) if d2 is None and self.typical else d2
