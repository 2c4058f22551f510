"""The rules of a wave's folds, and what they make of the rows that those folds hold out."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.executors import Threads
from ldaspec.engine.rows import Rows
from ldaspec.engine.sources import Executor
from ldaspec.errors import Undefined
from ldaspec.fitting.classifier import Classifier, Scorer
from ldaspec.fitting.fit import Fit
from ldaspec.fitting.setup import Setup, decision_for
from ldaspec.fitting.view import View
from ldaspec.resampling.draws import Deal
from ldaspec.resampling.resample import Resample, Wave
from ldaspec.rules.decision import Decision, Outcome
from ldaspec.rules.stacked import StackedRules
from ldaspec.stats.matrices import contiguous, take_rows
from ldaspec.stats.moments import Accumulation

# By method and draw, why a fold could not be fitted.
Failures = dict[tuple[str, int], Undefined]
# From a block's numbers, the held-out rows among them, and how many each sample has: log-likelihoods, and atypicality.
_Score = Callable[[Floats, Ints, Ints], Mapping[str, tuple[Floats, Flags]]]
_CELLS_WORTH_THREADS = 200_000
# Past this many predictors, the calls that stacking saves are nothing beside the arithmetic.
_MOST_STACKED = 100


@dataclass(frozen=True)
class FoldRules:
    """Every method, fitted to each sample of a wave. `chosen` counts the main rules that have each predictor."""

    wave: Wave
    score: _Score
    decisions: Mapping[str, Decision]
    failures: Failures = field(default_factory=dict)
    chosen: Counter[str] = field(default_factory=Counter)
    fitted: int = 0

    def outcomes(self, block: Block) -> Iterator[tuple[Deal, dict[str, Outcome]]]:
        """The rows that are held out, each under its own fold's rules. Those of a fit that failed mean nothing."""
        for held, sizes in self.wave.held_out(block):
            scores = self.score(block.x, held.source, sizes)
            yield held, {name: self.decisions[name].decide(*score) for name, score in scores.items()}


@dataclass(frozen=True)
class Stacking:
    """What it takes to stack the fits: the columns that the full fit could use, and a centre near each group's mean."""

    inputs: Mapping[str, Ints]
    centres: Floats


@dataclass(frozen=True)
class FoldFitter:
    """Fits a wave: stacked where it may and every sample allows it, and otherwise one by one, as the full data is.

    `from_whole` says that each fold leaves a fair share of the draw, whose groups' shares may then weight votes.
    """

    setup: Setup
    rows: Rows
    precise: bool
    from_whole: bool
    stacking: Stacking | None

    @property
    def accumulation(self) -> Accumulation:
        by_group = any(method.needs_group_covariances for method in self.setup.methods)
        return Accumulation(by_group=by_group, precise=self.precise)

    @property
    def executor(self) -> Executor:
        """Small fits spend their time in Python, where threads only get in each other's way."""
        compiled = self._stacks or any(method.gains_from_threads for method in self.setup.methods)
        return self.rows.local if compiled or self.rows.cells > _CELLS_WORTH_THREADS else Threads(1)

    @property
    def numbers_for_a_sample(self) -> int:
        columns, groups, methods = len(self.setup.columns), len(self.setup.groups), self.setup.methods
        matrices = min(self.rows.cells, columns**2) * (groups if self.accumulation.by_group else 1)
        copies = sum(method.library is not None for method in methods)
        # A thousand stands for the Python objects around the numbers.
        return matrices * (3 + 2 * len(methods)) + 3 * groups * columns + 2 * copies * self.rows.cells + 1000

    @property
    def _stacks(self) -> bool:
        return bool(self.stacking) and not self.precise and len(self.setup.columns) <= _MOST_STACKED

    def view(self, sample: Resample) -> View:
        view = View.of(self.setup, sample.rows, sample.moments)
        return replace(view, whole_counts=sample.whole_counts if self.from_whole else None)

    def fit(self, wave: Wave, done: Callable[[int], None] = lambda _: None) -> FoldRules:
        decisions = {method.name: decision_for(method, self.setup.decision) for method in self.setup.methods}
        if self._stacks and self.stacking and (score := self._stacked(wave, self.stacking)):
            done(len(wave))
            return FoldRules(wave, score, decisions)
        return self._one_by_one(wave, decisions, done)

    def _stacked(self, wave: Wave, stacking: Stacking) -> _Score | None:
        stack, tail = (
            wave.stack(self.rows, stacking.centres, self.accumulation.by_group),
            self.setup.decision.least_typicality,
        )
        inputs, rules = stacking.inputs, {}
        for method in self.setup.methods:
            own = (stack if method.needs_group_covariances else stack.pooled()).take(inputs[method.name])
            if not (stacked := StackedRules.of(own)):
                return None
            rules[method.name] = stacked

        def score(x: Floats, source: Ints, sizes: Ints) -> dict[str, tuple[Floats, Flags]]:
            def columns(name: str) -> Floats:
                return np.ascontiguousarray(x if len(inputs[name]) == x.shape[1] else x[:, inputs[name]])

            return {name: rule.score(columns(name), source, sizes, tail) for name, rule in rules.items()}

        return score

    def _one_by_one(self, wave: Wave, decisions: Mapping[str, Decision], done: Callable[[int], None]) -> FoldRules:
        """A method that has failed in one fold of a draw is tried in no more of them."""
        methods, groups, executor = self.setup.methods, len(self.setup.groups), self.executor
        failures: Failures = {}

        def fit_sample(sample: Resample) -> tuple[int, int, dict[str, Classifier | Undefined]]:
            fitted: dict[str, Classifier | Undefined] = {}
            fit = None
            for method in (method for method in methods if (method.name, sample.draw) not in failures):
                try:
                    fit = fit or Fit(self.view(sample), fold=True)
                    fitted[method.name] = fit.classifier(method)
                except Undefined as reason:
                    fitted[method.name] = reason.with_traceback(None)
            return sample.index, sample.draw, fitted

        classifiers: dict[int, dict[str, Classifier]] = {}
        for index, draw, fitted in executor.map(fit_sample, wave.samples(self.rows, groups, self.accumulation)):
            classifiers[index] = {name: one for name, one in fitted.items() if isinstance(one, Classifier)}
            for name, reason in fitted.items():
                if isinstance(reason, Undefined):
                    failures.setdefault((name, draw), reason)
            done(1)

        def score(x: Floats, source: Ints, sizes: Ints) -> dict[str, tuple[Floats, Flags]]:
            scores: dict[str, tuple[Floats, Flags]] = {
                name: (np.zeros((groups, len(source))), np.zeros(len(source), dtype=bool)) for name in decisions
            }
            x, ends = contiguous(x), np.cumsum(sizes)

            def score_sample(index: int) -> None:
                rows = slice(ends[index] - sizes[index], ends[index])
                scorer = Scorer(take_rows(x, source[rows]))
                for name, classifier in classifiers[index].items():
                    scores[name][1][rows] = classifier.atypical(scorer)
                    scores[name][0][:, rows] = scorer.log_likelihood(classifier.model)

            list(executor.map(score_sample, np.flatnonzero(sizes).tolist()))
            return scores

        main = [own[methods[0].name] for own in classifiers.values() if methods[0].name in own]
        chosen = Counter(term for classifier in main for term in set(classifier.model.features.terms))
        return FoldRules(wave, score, decisions, failures, chosen, len(main))
