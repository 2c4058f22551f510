"""Repeated folds for LDA on many rows. The fits and the decisions are the usual ones; only the passes are shared.

Threads get only the passes. Dealing and small fits are short calls, in which they would queue for the interpreter.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.executors import Threads
from ldaspec.engine.rows import Rows, merge, merge_all
from ldaspec.fitting.crossing import Crossing
from ldaspec.fitting.folds import Folds
from ldaspec.fitting.model import Classifier
from ldaspec.fitting.pipeline import Prepared
from ldaspec.fitting.refit import HeldOut, Judge, fit_folds, refit
from ldaspec.fitting.residuals import Residuals
from ldaspec.fitting.setup import Setup
from ldaspec.fitting.yardstick import Yardstick
from ldaspec.language.spec import Scheme

_LEAST_ROWS = 5000
_MOST_FOLDS = 250
# In a cell with fewer numbers than this, Python's calls cost more than sharing the cell saves.
_NUMBERS_IN_A_CELL = 40_000
_NUMBERS_IN_A_TASK = 3_000_000
# Repeats are taken in waves that keep about this many numbers.
_WAVE_NUMBERS = 6_000_000
_COLUMNS_WORTH_THREADS = 150


@dataclass(frozen=True)
class _Fitted:
    """One repeat. `methods` are those left to score, each with any fold's classifier and the atypical rows."""

    found: HeldOut
    methods: list[tuple[Classifier, Flags]]
    weights: dict[int, list[Floats]]
    judge: Judge


@dataclass(frozen=True)
class LinearRepeats:
    rows: Rows
    residuals: Residuals
    yardstick: Yardstick

    @staticmethod
    def suits(main: Prepared, scheme: Scheme) -> bool:
        """Whether every method is linear and needs only the moments, and there are rows enough to gain by it."""
        view, rows = main.view, main.view.rows
        spec, (groups, columns) = view.setup.spec, view.summary.means.shape
        linear = all(one.kind == "lda" and one.estimator != "mcd" and one.shrinkage != "auto" for one in spec.methods)
        # Beyond these, the indicators or the folds' products would take more room than the rows.
        compact = groups <= columns and scheme.folds <= min(_MOST_FOLDS, view.summary.cases / (4 * (columns + groups)))
        large = scheme.repeats > 1 and view.summary.cases >= _LEAST_ROWS and rows.can_be_held
        usual = not (spec.weights or spec.outliers.excludes or view.detail.precise)
        return linear and compact and large and usual and bool(main.linear_model)

    @staticmethod
    def of(main: Prepared, radii: Sequence[Floats]) -> LinearRepeats:
        rows, yardstick = main.view.rows, Yardstick(main.require_linear().model, np.concatenate(radii))
        return LinearRepeats(rows, Residuals.of(rows, main.view.summary.means), yardstick)

    def run(self, setup: Setup, plans: Sequence[Folds], judge_of: Callable[[int], Judge]) -> Iterator[HeldOut]:
        """What `refit` would find for each repeat."""
        (cases, width), folds = self.residuals.z.shape, plans[0].count
        cells = min(cases * width / _NUMBERS_IN_A_CELL, cases / (4 * width))
        crossed = max(1, int(math.log(cells, folds)))
        kept = 3 * (cases + folds * width**2 * len(setup.spec.methods))
        step = crossed * max(1, _WAVE_NUMBERS // (kept * crossed))
        for start in range(0, len(plans), step):
            wave = range(start, min(start + step, len(plans)))
            bundles = [wave[first : first + crossed] for first in range(0, len(wave), crossed)]
            yield from self._run_wave(setup, plans, judge_of, bundles)

    def _run_wave(
        self, setup: Setup, plans: Sequence[Folds], judge_of: Callable[[int], Judge], bundles: Sequence[range]
    ) -> Iterator[HeldOut]:
        residuals, executor, folds = self.residuals, self.rows.executor, plans[0].count
        dealt = {repeat: np.asarray(plans[repeat].deal(residuals.cases).fold) for own in bundles for repeat in own}
        parts = math.ceil(residuals.z.size / _NUMBERS_IN_A_TASK)
        tasks = [
            (bundle, part)
            for bundle in bundles
            for part in Crossing.of([dealt[repeat] for repeat in bundle], folds).split(parts)
        ]

        def by_repeat(work: Callable[[range, Crossing], Any]) -> dict[int, Any]:
            return merge_all(executor.map(lambda task: dict(zip(task[0], work(*task), strict=True)), tasks))

        products = by_repeat(lambda _, part: residuals.training_products(part, folds))
        fits = self._rows_for_fits.executor.map(
            lambda repeat: self._fit(setup, plans[repeat], dealt[repeat], products[repeat], judge_of(repeat)), dealt
        )
        fitted = dict(zip(dealt, fits, strict=True))
        judged = by_repeat(lambda bundle, part: self._score([fitted[repeat] for repeat in bundle], part))
        return (replace(own.found, judged=merge(own.found.judged, judged[repeat])) for repeat, own in fitted.items())

    @property
    def _rows_for_fits(self) -> Rows:
        wide = self.residuals.z.shape[1] >= _COLUMNS_WORTH_THREADS
        return self.rows if wide else replace(self.rows, executor=Threads(1))

    def _fit(self, setup: Setup, folds: Folds, dealt: Ints, products: Floats, judge: Judge) -> _Fitted:
        rows, residuals = self._rows_for_fits, self.residuals
        moments = {fold: residuals.moments(products[fold]) for fold in np.flatnonzero(np.bincount(dealt)).tolist()}
        sound = [(fold, own) for fold, own in moments.items() if own]
        if len(sound) < len(moments):
            return _Fitted(refit(setup, self.rows, folds, setup.fold_detail, judge, kept_rules=1), [], {}, judge)
        found = fit_folds(setup, rows.then(folds.deal), folds, sound)
        methods = [
            (own[0], self.yardstick.atypical(dict(zip(found.rules, own, strict=True)), dealt, residuals))
            for own in zip(*found.rules.values(), strict=True)
        ]
        weights = {fold: [residuals.weights(one.model) for one in own] for fold, own in found.rules.items()}
        return _Fitted(found, methods, weights, judge)

    def _score(self, repeats: Sequence[_Fitted], part: Crossing) -> Iterator[Any]:
        cases = replace(self.residuals.cases, position=None).take(part.order)
        weights = [
            [own for repeat, fold in zip(repeats, folds, strict=True) for own in repeat.weights.get(fold, ())]
            for folds in part.folds.T.tolist()
        ]
        log_likelihoods = iter(self.residuals.log_likelihoods(part, np.array(weights)) if weights[0] else ())
        for repeat in repeats:
            outcomes = {
                one.method.name: one.decision.decide(next(log_likelihoods), atypical[part.order])
                for one, atypical in repeat.methods
            }
            yield repeat.judge(cases, outcomes)
