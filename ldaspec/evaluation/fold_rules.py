"""The rules of a wave's folds, and what they make of the rows that those folds hold out."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, replace

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.executors import Threads
from ldaspec.engine.rows import Rows
from ldaspec.engine.sources import Executor
from ldaspec.errors import Undefined
from ldaspec.evaluation.stacking import Score, Stacking
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.fit import Fit
from ldaspec.fitting.model import Model, Scorer
from ldaspec.fitting.setup import Setup, decision_for
from ldaspec.fitting.typicality import LEARNED
from ldaspec.fitting.view import View
from ldaspec.immutable import immutable
from ldaspec.methods.method import Method
from ldaspec.resampling.draws import Deal
from ldaspec.resampling.resample import Resample, Wave
from ldaspec.rules.decision import Decision, Outcome
from ldaspec.rules.rule import Rule
from ldaspec.stats.matrices import contiguous, take_rows
from ldaspec.stats.moments import Accumulation

# By method and draw, why a fold could not be fitted.
Failures = dict[tuple[str, int], Undefined]
# By method and option, how many folds chose each value.
Tuned = Counter[tuple[str, str, float]]
# In rows × columns × groups.
_WORK_WORTH_THREADS = 600_000
# Past this many predictors, the calls that stacking saves are nothing beside the arithmetic.
_MOST_STACKED = 100


@immutable
class FoldRules:
    """Every method, fitted to each sample of a wave. `chosen` counts the main rules that have each predictor.

    `outcomes` are of the rows that are held out, each under its own fold's rules. A failed fit's mean nothing.
    """

    outcomes: Score
    failures: Failures = field(default_factory=dict)
    chosen: Counter[str] = field(default_factory=Counter)
    fitted: int = 0
    tuned: Tuned = field(default_factory=Counter)


@immutable
class FoldFitter:
    """Fits a wave: stacked where it may and every sample allows it, and otherwise one by one, as the full data is.

    `from_whole` says that each fold leaves a fair share of the draw, whose groups' shares may then weight votes.
    """

    setup: Setup
    rows: Rows
    precise: bool
    from_whole: bool
    stacking: Stacking | None
    own_spread: Flags
    learning: tuple[str, ...] = ()  # the methods whose typicality needs each held-out row's remoteness
    whole: Mapping[str, Model[Rule]] = field(default_factory=dict)  # each method's model of the full data

    @property
    def accumulation(self) -> Accumulation:
        by_group = any(method.needs_group_covariances for method in self.setup.methods)
        by_group |= bool(
            self.own_spread.any() and (self.setup.decision.least_typicality or self.setup.outliers.excludes)
        )
        return Accumulation(by_group=by_group, precise=self.precise)

    @property
    def executor(self) -> Executor:
        """Small fits spend their time in Python, where threads only get in each other's way."""
        compiled = self._stacks or any(method.gains_from_threads for method in self.setup.methods)
        large = self.rows.cells * len(self.setup.groups) > _WORK_WORTH_THREADS
        return self.rows.local if compiled or large else Threads(1)

    @property
    def numbers_for_a_sample(self) -> int:
        columns, groups, methods = len(self.setup.columns), len(self.setup.groups), self.setup.methods
        matrices = min(self.rows.cells, columns**2) * (groups if self.accumulation.by_group else 1)
        fitted, projection = matrices * (3 + 2 * len(methods)), self.setup.projection
        if projection and projection.components != "auto" and self.rows.cells < columns**2:
            # The folds of wide data share their rows, and a rule keeps only its components.
            fitted = self.rows.cells // 4 + 3 * columns * projection.components * len(methods)
        copies = sum(method.is_learner for method in methods)
        # A thousand stands for the Python objects around the numbers.
        return fitted + 3 * groups * columns + 2 * copies * self.rows.cells + 1000

    @property
    def _stacks(self) -> bool:
        return bool(self.stacking) and not self.precise and len(self.setup.columns) <= _MOST_STACKED

    def fit_sample(self, sample: Resample) -> Fit:
        view = View.of(self.setup, sample.rows, sample.moments)
        own_spread = self.own_spread & self.accumulation.by_group
        return Fit(replace(view, whole_counts=sample.whole_counts if self.from_whole else None), own_spread, sample)

    def classifier(self, fit: Fit, method: Method) -> FittedMethod:
        return fit.classifier(method, self.whole.get(method.name))

    def fit(self, wave: Wave, done: Callable[[int], None] = lambda _: None) -> FoldRules:
        decisions = {method.name: decision_for(method, self.setup.decision) for method in self.setup.methods}
        if self._stacks and self.stacking:
            by_group, tail = self.accumulation.by_group, self.setup.decision.least_typicality
            if score := self.stacking.scoring(wave, self.rows, by_group, decisions, tail):
                done(len(wave))
                return FoldRules(score)
        return self._one_by_one(wave, decisions, done)

    def _one_by_one(self, wave: Wave, decisions: Mapping[str, Decision], done: Callable[[int], None]) -> FoldRules:
        """A method that has failed in one fold of a draw is tried in no more of them."""
        methods, groups, executor, learning = self.setup.methods, len(self.setup.groups), self.executor, self.learning
        failures: Failures = {}

        def fit_methods(sample: Resample) -> tuple[int, int, dict[str, FittedMethod | Undefined]]:
            fitted: dict[str, FittedMethod | Undefined] = {}
            fit = None
            for method in (method for method in methods if (method.name, sample.draw) not in failures):
                try:
                    fit = fit or self.fit_sample(sample)
                    fitted[method.name] = self.classifier(fit, method)
                except Undefined as reason:
                    fitted[method.name] = reason.with_traceback(None)
            return sample.index, sample.draw, fitted

        classifiers: dict[int, dict[str, FittedMethod]] = {}
        for index, draw, fitted in executor.map(fit_methods, wave.samples(self.rows, groups, self.accumulation)):
            classifiers[index] = {name: result for name, result in fitted.items() if isinstance(result, FittedMethod)}
            for name, reason in fitted.items():
                if isinstance(reason, Undefined):
                    failures.setdefault((name, draw), reason)
            done(1)

        def outcomes(x: Floats, held: Deal, sizes: Ints) -> dict[str, Outcome]:
            cases, ends = len(held.source), np.cumsum(sizes)
            log_likelihood = {name: np.zeros((groups, cases)) for name in decisions}
            atypical = {name: np.zeros(cases, dtype=bool) for name in decisions}
            remoteness = {name: np.full((len(LEARNED), cases), np.nan) for name in learning}

            def score_sample(index: int) -> None:
                rows = slice(ends[index] - sizes[index], ends[index])
                scorer, group = Scorer(take_rows(x, held.source[rows])), held.cases.group[rows]
                for name, classifier in classifiers[index].items():
                    atypical[name][rows] = classifier.atypical(scorer, group)
                    if name in remoteness and classifier.typicality.learns_what_is_usual:
                        remoteness[name][:, rows] = classifier.typicality.own_remoteness(scorer, group)
                    log_likelihood[name][:, rows] = scorer.log_likelihood(classifier.model)

            list(executor.map(score_sample, np.flatnonzero(sizes).tolist()))
            return {
                name: decision.decide(log_likelihood[name], atypical[name], remoteness.get(name))
                for name, decision in decisions.items()
            }

        def score(block: Block) -> Iterator[tuple[Deal, dict[str, Outcome]]]:
            x = contiguous(block.x)
            return ((held, outcomes(x, held, sizes)) for held, sizes in wave.held_out(block))

        main = [fold[methods[0].name] for fold in classifiers.values() if methods[0].name in fold]
        chosen = Counter(term for classifier in main for term in set(classifier.model.features.terms))
        searches = [(name, search) for fold in classifiers.values() for name in fold for search in fold[name].searches]
        tuned = Counter((name, *setting) for name, search in searches for setting in search.chosen.items())
        return FoldRules(score, failures, chosen, len(main), tuned)
