"""The folds of plain LDA and QDA, fitted and scored as one stack."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.model import Model, Scorer
from ldaspec.immutable import immutable
from ldaspec.resampling.draws import Deal
from ldaspec.rules.decision import Decision, Outcome
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.stacked import StackedRules
from ldaspec.stats.stacks import Stack

# From a block, and deals of its held-out rows with how many each sample has: each method's outcomes for each deal.
Score = Callable[[Block, Iterator[tuple[Deal, Ints]]], Iterator[tuple[Deal, dict[str, Outcome]]]]


@immutable
class Stacking:
    """What it takes to stack the fits: the full fit's, for their columns, and a centre near each group's mean."""

    classifiers: Sequence[FittedMethod]
    centres: Floats

    def scoring(self, stack: Stack, decisions: Mapping[str, Decision], tail: float) -> Score | None:
        """None if some sample needs the care of a fit of its own."""
        wanted = {full.method.name: full for full in self.classifiers if full.method.name in decisions}
        models = {name: full.metric for name, full in wanted.items() if full.metric}
        judges = {name: exact for name in models if tail and (exact := wanted[name].typicality.exact)}
        equations = {name: full for name, full in wanted.items() if not full.method.fitted}
        rules: dict[Model[GaussianRule], StackedRules] = {}
        for model in {*models.values(), *judges.values()}:
            if not (stacked := StackedRules.of(stack.take(model.features.inputs).with_own(model.rule.has_own))):
                return None
            rules[model] = stacked
        safe = {judge: rules[judge].safe_distances(judge.rule, tail) for judge in judges.values()}

        def score(block: Block, deals: Iterator[tuple[Deal, Ints]]) -> Iterator[tuple[Deal, dict[str, Outcome]]]:
            x = {model: rules[model].centred(model.features.apply(block.x)) for model in rules}
            far = {judge: Scorer(block.x).own_d2(judge, block.group) >= safe[judge][block.group] for judge in safe}
            stated = {name: equation.classify(Scorer(block.x), block.group) for name, equation in equations.items()}
            for held, sizes in deals:
                outcomes = {}
                for name, model in models.items():
                    atypical = np.zeros(len(held.source), dtype=bool)
                    if (judge := judges.get(name)) and len(rows := np.flatnonzero(far[judge][held.source])):
                        sample = np.searchsorted(np.cumsum(sizes), rows, side="right")
                        atypical[rows] = rules[judge].atypical(x[judge][held.source[rows]], sample, tail)
                    log_likelihood = rules[model].log_likelihood(x[model], held.source, sizes)
                    outcomes[name] = decisions[name].decide(log_likelihood, atypical)
                for name, outcome in stated.items():
                    outcomes[name] = outcome.take(held.source)
                yield held, outcomes

        return score
