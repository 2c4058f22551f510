"""The folds of plain LDA and QDA, fitted and scored as one stack."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Rows
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.model import Model, Scorer
from ldaspec.immutable import immutable
from ldaspec.resampling.crossing import HeldOut
from ldaspec.resampling.draws import Deal
from ldaspec.resampling.resample import Wave
from ldaspec.rules.decision import Decision, Outcome
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.stacked import StackedRules

# From a block: deals of its held-out rows, each with every method's outcome.
Score = Callable[[Block], Iterator[tuple[Deal, dict[str, Outcome]]]]


@immutable
class Stacking:
    """What it takes to stack the fits: the full fit's, for their columns, and a centre near each group's mean."""

    classifiers: Sequence[FittedMethod]
    centres: Floats

    def scoring(
        self, wave: Wave, rows: Rows, by_group: bool, decisions: Mapping[str, Decision], tail: float
    ) -> Score | None:
        """What scores the wave's held-out rows, after one pass. None if some sample needs a fit of its own."""
        matrices = len(self.centres) if by_group else 1
        stack = wave.stack(rows, self.centres, matrices)
        wanted = {full.method.name: full for full in self.classifiers if full.method.name in decisions}
        models = {name: full.metric for name, full in wanted.items() if full.metric}
        judges = {name: exact for name in models if tail and (exact := wanted[name].typicality.exact)}
        equations = {name: full for name, full in wanted.items() if not full.method.fitted}
        rules: dict[Model[GaussianRule], StackedRules] = {}
        for model in {*models.values(), *judges.values()}:
            if not (stacked := StackedRules.of(stack.take(model.features.inputs).with_own(model.rule.has_own))):
                return None
            rules[model] = stacked
        # A quadratic rule's likelihoods bring the distances with them. Any other judge sees only the rows that are far.
        apart = {name: judge for name, judge in judges.items() if judge is not models[name] or judge.rule.pooled}
        safe = {judge: rules[judge].safe_distances(judge.rule, tail) for judge in apart.values()}

        def score(block: Block) -> Iterator[tuple[Deal, dict[str, Outcome]]]:
            x = {model: rules[model].centred(model.features.apply(block.x)) for model in rules}
            far = {judge: Scorer.of(block).own_d2(judge, block.group) >= safe[judge][block.group] for judge in safe}
            stated = {name: equation.classify(Scorer(block.x), block.group) for name, equation in equations.items()}

            def outcomes_of(name: str, held: HeldOut) -> Iterator[Outcome]:
                model, judge, source = models[name], apart.get(name), held.source
                own_tail = tail if name in judges and not judge else 0.0
                log_likelihood, atypical = rules[model].judge(x[model], source, held.piles, held.samples, own_tail)
                if judge and len(entries := np.flatnonzero(far[judge][source])):
                    samples = held.samples_of(entries)
                    found = rules[judge].atypical(
                        x[judge], np.tile(source[entries], len(samples)), samples.ravel(), tail
                    )
                    atypical[:, entries] = found.reshape(samples.shape)
                return map(decisions[name].decide, log_likelihood, atypical)

            for held in wave.held_out_in_piles(block, matrices):
                fitted = {name: outcomes_of(name, held) for name in models}
                given = {name: outcome.take(held.source) for name, outcome in stated.items()}
                for deal in held.deals:
                    yield deal, {name: next(outcomes) for name, outcomes in fitted.items()} | given

        return score
