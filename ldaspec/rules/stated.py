"""The rule of an equation that the spec states."""

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.rules.rule import Evidence, Rule

# Against every group but the one that is answered. It is finite, so that differences of log-likelihoods are too.
_EVIDENCE = -50.0


@immutable(eq=False)
class StatedRule(Rule):
    """An equation as a rule. Its one feature numbers its answer, and `answers` has the group for each number."""

    answers: Ints
    groups: int

    def evidence(self, x: Floats) -> Evidence:
        return Evidence(_EVIDENCE * (np.arange(self.groups)[:, None] != self.answers[x[:, 0].astype(np.intp)]))
