"""Repeated folds for LDA on many rows. The fits and the decisions are the usual ones; only the passes are shared.

Dealing and small fits each stay on one thread: they are short calls, in which threads queue for the interpreter.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.executors import Threads
from ldaspec.engine.rows import Rows, merge_all
from ldaspec.evaluation.crossing import Crossing
from ldaspec.evaluation.folds import Folds
from ldaspec.evaluation.refit import HeldOut, Judge, fit_folds
from ldaspec.evaluation.residuals import Residuals
from ldaspec.evaluation.yardstick import Yardstick
from ldaspec.fitting.fit import Prepared
from ldaspec.fitting.setup import Setup
from ldaspec.language.spec import Scheme
from ldaspec.rules.decision import Decision

_LEAST_ROWS = 5000
_MOST_CELLS = 400  # folds and cells are numbered in 16 bits
# In a cell with fewer numbers than this, Python's calls cost more than sharing the cell saves.
_NUMBERS_IN_A_CELL = 40_000
_NUMBERS_IN_A_TASK = 3_000_000
# Repeats are taken in waves that keep about this many numbers.
_WAVE_NUMBERS = 6_000_000
_COLUMNS_WORTH_THREADS = 150


@dataclass(frozen=True)
class _Fitted:
    """One repeat, ready to score by the methods that never failed. `weights` are by fold, and then by method."""

    found: HeldOut
    decisions: dict[str, Decision]
    atypical: dict[str, Flags]
    weights: dict[int, list[Floats]]


@dataclass(frozen=True)
class LinearRepeats:
    rows: Rows
    yardstick: Yardstick
    residuals: Residuals
    filling: list[Callable[[], None]]  # the jobs that make the residuals, until the first wave has run them

    @staticmethod
    def suits(main: Prepared, scheme: Scheme) -> bool:
        """Whether every method is linear and needs only the moments, and there are rows enough to gain by it."""
        view, rows = main.view, main.view.rows
        spec, (groups, columns) = view.setup.spec, view.summary.means.shape
        linear = all(one.kind == "lda" and one.estimator != "mcd" and one.shrinkage != "auto" for one in spec.methods)
        # Beyond these, the indicators or the folds' products would take more room than the rows.
        compact = groups <= columns and scheme.folds <= _most_cells(view.summary.cases, columns + groups)
        large = scheme.repeats > 1 and view.summary.cases >= _LEAST_ROWS and rows.can_be_held
        usual = not (spec.weights or spec.outliers.excludes or view.detail.precise)
        return linear and compact and large and usual and bool(main.linear_model)

    @staticmethod
    def of(main: Prepared, radii: Sequence[Floats]) -> LinearRepeats | None:
        """None if one row makes a group, or half of the spread in some direction: `run` could do no repeat."""
        rows, yardstick = main.view.rows, Yardstick(main.require_linear().model, np.concatenate(radii))
        summary = main.view.summary
        if summary.counts.min() < 2 or yardstick.radius.max() ** 2 > summary.df / 2:
            return None
        return LinearRepeats(rows, yardstick, *Residuals.planned(rows, summary.means))

    def run(
        self, setup: Setup, repeats: int, folds_of: Callable[[int], Folds], judge_of: Callable[[int], Judge]
    ) -> Iterator[tuple[int, HeldOut]]:
        """What `refit` would find, for each repeat whose folds all have accurate moments."""
        (cases, width), folds = self.residuals.z.shape, folds_of(0).count
        cells = min(cases * width / _NUMBERS_IN_A_CELL, _most_cells(cases, width))
        crossed = max(1, int(math.log(cells, max(folds, 2))))
        # A repeat keeps up to three numbers for each row, and three matrices for each fit.
        kept = 3 * (cases + folds * width**2 * len(setup.spec.methods))
        step = crossed * max(1, _WAVE_NUMBERS // (kept * crossed))
        for start in range(0, repeats, step):
            wave = range(start, min(start + step, repeats))
            bundles = [wave[first : first + crossed] for first in range(0, len(wave), crossed)]
            yield from self._run_wave(setup, {repeat: folds_of(repeat) for repeat in wave}, judge_of, bundles)

    def _run_wave(
        self, setup: Setup, plans: Mapping[int, Folds], judge_of: Callable[[int], Judge], bundles: Sequence[range]
    ) -> Iterator[tuple[int, HeldOut]]:
        residuals, executor, folds = self.residuals, self.rows.executor, plans[bundles[0][0]].count
        dealt: dict[int, Ints] = {}
        tasks: list[tuple[range, Crossing]] = []

        def deal() -> None:
            for repeat, plan in plans.items():
                dealt[repeat] = np.asarray(plan.deal(residuals.cases).fold, dtype=np.uint16)
            parts = math.ceil(residuals.z.size / _NUMBERS_IN_A_TASK)
            for bundle in bundles:
                crossing = Crossing.of([dealt[repeat] for repeat in bundle], folds)
                tasks.extend((bundle, part) for part in crossing.split(parts))

        list(executor.map(operator.call, [deal, *self.filling]))
        self.filling.clear()
        products = merge_all(
            executor.map(
                lambda task: dict(zip(task[0], residuals.training_products(task[1], folds), strict=True)), tasks
            )
        )
        fits = self._rows_for_fits.executor.map(
            lambda repeat: self._fit(setup, plans[repeat], dealt[repeat], products[repeat]), plans
        )
        fitted = {repeat: own for repeat, own in zip(plans, fits, strict=True) if own}
        judged = merge_all(executor.map(lambda task: self._score(task[0], task[1], fitted, judge_of), tasks))
        return ((repeat, replace(own.found, judged=judged.get(repeat))) for repeat, own in fitted.items())

    @property
    def _rows_for_fits(self) -> Rows:
        wide = self.residuals.z.shape[1] >= _COLUMNS_WORTH_THREADS
        return self.rows if wide else replace(self.rows, executor=Threads(1))

    def _fit(self, setup: Setup, folds: Folds, dealt: Ints, products: Floats) -> _Fitted | None:
        residuals = self.residuals
        moments = {fold: residuals.moments(products[fold]) for fold in np.flatnonzero(np.bincount(dealt)).tolist()}
        accurate = [(fold, own) for fold, own in moments.items() if own]
        if len(accurate) < len(moments):
            return None
        found = fit_folds(setup, self._rows_for_fits.then(folds.deal), folds, accurate)
        weights = {fold: [residuals.weights(one.model) for one in own] for fold, own in found.rules.items()}
        fitted = _Fitted(found, {}, {}, weights)
        for by_fold in zip(*found.rules.values(), strict=True):
            name, classifiers = by_fold[0].method.name, dict(zip(found.rules, by_fold, strict=True))
            fitted.decisions[name] = by_fold[0].decision
            fitted.atypical[name] = self.yardstick.atypical(classifiers, dealt, residuals)
        return fitted

    def _score(
        self, bundle: range, part: Crossing, fitted: Mapping[int, _Fitted], judge_of: Callable[[int], Judge]
    ) -> dict[int, Any]:
        scored = [repeat for repeat in bundle if repeat in fitted and fitted[repeat].decisions]
        if not scored:
            return {}
        weights = [
            [own for repeat in scored for own in fitted[repeat].weights[folds[bundle.index(repeat)]]]
            for folds in part.folds.T.tolist()
        ]
        log_likelihoods = iter(self.residuals.log_likelihoods(part, np.array(weights)))
        cases, judged = replace(self.residuals.cases, position=None).take(part.order), {}
        for repeat in scored:
            outcomes = {
                name: decision.decide(next(log_likelihoods), fitted[repeat].atypical[name][part.order])
                for name, decision in fitted[repeat].decisions.items()
            }
            judged[repeat] = judge_of(repeat)(cases, outcomes)
        return judged


def _most_cells(cases: float, width: int) -> float:
    """With four rows for each column, the cells' products take a quarter of the room of the rows."""
    return min(cases / (4 * width), _MOST_CELLS)
