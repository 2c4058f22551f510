"""Running one `cv` scheme: in closed form where there is one, and by refitting otherwise."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ldaspec.arrays import Flags, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Rows
from ldaspec.errors import Undefined
from ldaspec.evaluation.folds import Design, Folds, plan_folds, single_rows
from ldaspec.evaluation.refit import HeldOut, Judge, executor_for_fits, refit
from ldaspec.evaluation.repeats import LinearRepeats
from ldaspec.fitting.classifier import Classifier, Scorer
from ldaspec.fitting.fit import Fit
from ldaspec.fitting.setup import Setup
from ldaspec.fitting.view import View
from ldaspec.language.spec import Scheme
from ldaspec.rules.decision import Outcome
from ldaspec.rules.leave_one_out import ClosedForm
from ldaspec.stats.moments import Detail


class LeaveOneOut:
    """Leave-one-out from the full fit, for all but the few rows whose folds have to be refitted."""

    def __init__(self, classifiers: Sequence[Classifier]) -> None:
        self._methods = [
            (one, one.typical, ClosedForm(one.typical.rule, one.decision.least_typicality))
            for one in classifiers
            if one.typical
        ]

    def outcomes(self, scorer: Scorer, group: Ints) -> tuple[dict[str, Outcome], Flags]:
        """Each method's outcomes, and the rows for which they mean nothing."""
        outcomes, to_refit = {}, np.zeros(len(group), dtype=bool)
        for classifier, model, closed_form in self._methods:
            left = closed_form(scorer.d2(model), group)
            outcomes[classifier.method.name] = classifier.decision.decide(left.evidence.log_likelihood, left.atypical)
            to_refit |= left.refit
        return outcomes, to_refit

    def summarize(self, block: Block, scorer: Scorer, judge: Judge) -> tuple[Any, list[int]]:
        outcomes, to_refit = self.outcomes(scorer, block.group)
        if not to_refit.any():
            return judge(block, outcomes), []
        rest = np.flatnonzero(~to_refit)
        judged = judge(block.take(rest), {name: outcome.take(rest) for name, outcome in outcomes.items()})
        return judged, block.row[to_refit].tolist()


@dataclass(frozen=True)
class CrossValidation:
    """A scheme on some rows. `levels` counts the values of its `by` column."""

    setup: Setup
    scheme: Scheme
    rows: Rows
    design: Design
    detail: Detail
    levels: int
    shortcut: LinearRepeats | None = None
    keep_rules: bool = False  # the main method's, in the first repeat

    def folds(self, repeat: int) -> Folds:
        return plan_folds(self.scheme, self.design, self.rows, self.levels, repeat)

    def run(self, judge_of: Callable[[int], Judge], label: str = "") -> HeldOut:
        """`judge_of` gives the judge for each repeat."""
        if self.setup.spec.has_closed_form(self.scheme):
            return self._closed_form(judge_of(0))
        repeats = self.scheme.repeats
        if repeats == 1:
            return self._repeat(0, judge_of(0), label)
        found = HeldOut()
        for done, held_out in enumerate(self._repeats(judge_of), 1):
            found = found.merge(held_out)
            if label:
                self.rows.progress(label, done, repeats)
        return found

    def _repeats(self, judge_of: Callable[[int], Judge]) -> Iterator[HeldOut]:
        left = set(range(self.scheme.repeats))
        if self.shortcut:
            for repeat, held_out in self.shortcut.run(self._fold_setup, len(left), self.folds, judge_of):
                left.remove(repeat)
                yield held_out.with_main_rules(self.keep_rules and not repeat)
        if left:
            held = replace(self, rows=self.rows.held(whole=True))
            each = executor_for_fits(self.setup, held.rows).map if held.rows.in_memory else map
            yield from each(lambda repeat: held._repeat(repeat, judge_of(repeat)), sorted(left))

    @property
    def _fold_setup(self) -> Setup:
        return replace(self.setup, full_counts=self.design.cases if self.scheme.kind in ("loo", "kfold") else None)

    def _repeat(self, repeat: int, judge: Judge, label: str = "") -> HeldOut:
        folds = self.folds(repeat)
        return refit(self._fold_setup, self.rows, folds, self.detail, judge, label, self.keep_rules and not repeat)

    def _closed_form(self, judge: Judge) -> HeldOut:
        try:
            fit = Fit(View.read(self.setup, self.rows, self.detail), fold=True)
            leave_one_out = LeaveOneOut([fit.classifier(method) for method in self.setup.spec.methods])
        except Undefined:  # one method's failure must not take the others with it
            return self._repeat(0, judge)
        return self.finish(self.rows.scan(lambda block: leave_one_out.summarize(block, Scorer(block.x), judge)), judge)

    def finish(self, summary: tuple[Any, list[int]], judge: Judge) -> HeldOut:
        """Completes a closed-form leave-one-out by refitting the folds that it left."""
        judged, left = summary
        if not left:
            return HeldOut(judged)
        return HeldOut(judged).merge(refit(self.setup, self.rows, single_rows(np.array(left)), self.detail, judge))
