"""Cross-validation: the statistic that fits each wave's folds, and sums up the rows that they hold out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any

from ldaspec.engine.rows import Rows, merge, merge_all
from ldaspec.engine.sources import Executor
from ldaspec.evaluation.fold_rules import Failures, FoldFitter, Tuned
from ldaspec.immutable import immutable
from ldaspec.resampling.draws import Deal
from ldaspec.resampling.resample import Wave
from ldaspec.rules.decision import Outcome

# Sums up held-out rows, given each method's outcome for them. Its results have to merge.
Summarize = Callable[[Deal, Mapping[str, Outcome]], Any]


@immutable
class CrossValidated:
    """The merged results of some folds. `chosen` counts how many of the `fitted` main rules have each predictor."""

    summary: Any = None
    failures: Failures = field(default_factory=dict)
    chosen: Counter[str] = field(default_factory=Counter)
    fitted: int = 0
    tuned: Tuned = field(default_factory=Counter)

    def merge(self, later: CrossValidated) -> CrossValidated:
        failures = self.failures | later.failures | self.failures
        summary = merge(self.summary, later.summary)
        return CrossValidated(
            summary, failures, self.chosen + later.chosen, self.fitted + later.fitted, self.tuned + later.tuned
        )


@immutable
class CrossValidation:
    """The `Statistic` that fits each fold, and summarizes the rows that it holds out."""

    fitter: FoldFitter
    summarize: Summarize

    @property
    def numbers_for_a_sample(self) -> int:
        return self.fitter.numbers_for_a_sample

    @property
    def executor(self) -> Executor:
        return self.fitter.executor

    def __call__(self, wave: Wave, rows: Rows, done: Callable[[int], None]) -> CrossValidated:
        rules, summarize = self.fitter.fit(wave, done), self.summarize
        summary = rows.scan(lambda block: merge_all(summarize(*held) for held in rules.outcomes(block)))
        return CrossValidated(summary, rules.failures, rules.chosen, rules.fitted, rules.tuned)
