"""A fitted classifier: a rule with its features, what judges typicality, and the decision layer."""

from dataclasses import dataclass, field

from ldaspec.arrays import Flags, Ints
from ldaspec.fitting.model import Model, Scorer
from ldaspec.fitting.tuning.search import Search
from ldaspec.fitting.typicality import Typicality
from ldaspec.methods.method import Method
from ldaspec.rules.decision import Decision, Outcome
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.rule import Rule


@dataclass(frozen=True)
class Classifier:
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

    @property
    def inputs(self) -> Ints:
        """The columns of the data that it needs."""
        return self.model.features.inputs

    def classify(self, scorer: Scorer, group: Ints, fitted_group: Ints | None = None) -> Outcome:
        """For labelled rows. `fitted_group` has the group of each that took part in the fit, and −1 for the others."""
        atypical = self.atypical(scorer, group, fitted_group)
        return self.decision.decide(scorer.log_likelihood(self.model), atypical)

    def atypical(self, scorer: Scorer, likely: Ints, fitted_group: Ints | None = None) -> Flags:
        return self.typicality.atypical(scorer, likely, self.decision.least_typicality, fitted_group)
