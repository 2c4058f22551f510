"""The permutation test of cross-validated accuracy: the whole validation again, under shuffled labels."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.engine.rows import Advance, Rows, merge_all
from ldaspec.engine.sources import Executor
from ldaspec.errors import Undefined
from ldaspec.evaluation.crossvalidation import CrossValidated, CrossValidation
from ldaspec.evaluation.fold_rules import FoldFitter
from ldaspec.evaluation.leave_one_out import ClosedForm
from ldaspec.fitting.model import Scorer
from ldaspec.immutable import immutable
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.resampling.draws import Deal
from ldaspec.resampling.folds import NO_FOLDS, Repeats, Units, random_folds, single_rows
from ldaspec.resampling.resample import Resample, Wave, resample
from ldaspec.resampling.shuffles import Shuffles, numbered_cases, subjects_of_cases
from ldaspec.rules.decision import Outcome


def permutation_p_values(
    fitter: FoldFitter,
    scheme: Scheme,
    units: Units,
    repeats: Repeats | None,
    observed: Mapping[str, float],
    advance: Advance,
) -> dict[str, float]:
    """(b + 1)/(B + 1) for each method's accuracy. A shuffle that can't be fitted counts against the method.

    Without `repeats`, the scheme is leave-one-out in closed form.
    """
    setup, count, cases = fitter.setup, scheme.permutations, int(units.cases.sum())
    rows = replace(numbered_cases(fitter.rows, units), cells=cases * len(setup.columns), in_memory=False).held()
    stacking = fitter.stacking
    if stacking:  # shuffled groups all lie about the overall mean
        overall = np.average(stacking.centres, axis=0, weights=units.cases)
        stacking = replace(stacking, centres=np.tile(overall, (len(units.cases), 1)))
    # Only the accuracy counts here, so no case needs its typicality.
    setup = replace(setup, decision=replace(setup.decision, least_typicality=0))
    fitter, subject = replace(fitter, setup=setup, rows=rows, stacking=stacking), subjects_of_cases(rows, units)

    def shuffled(repeat: int) -> CrossValidated:
        def progress(done: int, total: int) -> None:
            advance(repeat * total + done, scheme.repeats * total)

        if repeats is None:
            draws = Shuffles(count, 0, units, subject, lambda _: NO_FOLDS)
            return resample(rows, draws, _ClosedForms(fitter, cases), cases, progress)
        folds = single_rows(np.arange(cases)) if scheme.kind == "loo" and subject is None else repeats.division(0)
        division = partial(random_folds, scheme, repeat=repeat) if scheme.deals_at_random else lambda _: folds
        draws = Shuffles(count, folds.count, units, subject, division)
        return resample(rows, draws, CrossValidation(fitter, _count_right), cases, progress)

    found: CrossValidated = merge_all(map(shuffled, range(scheme.repeats)))
    reached = dict.fromkeys(observed, count)
    for (name, draw), (right, scored) in (found.summary or {}).items():
        if name in observed and (name, draw) not in found.failures and right / scored < observed[name] - 1e-12:
            reached[name] -= 1
    return {name: (times + 1) / (count + 1) for name, times in reached.items()}


def _count_right(held: Deal, outcomes: Mapping[str, Outcome], first: int = 0) -> dict[tuple[str, int], Floats]:
    """By method and draw, counting from `first`: the cases that were right, and all that were scored."""
    scored = np.bincount(held.draw)
    right = {name: np.bincount(held.draw, one.predicted == held.cases.group) for name, one in outcomes.items()}
    draws = np.flatnonzero(scored).tolist()
    return {(name, first + draw): np.array([right[name][draw], scored[draw]]) for name in right for draw in draws}


@immutable
class _ClosedForms:
    """The `Statistic` that fits each whole draw once, and leaves its rows out in closed form."""

    fitter: FoldFitter
    cases: int

    @property
    def numbers_for_a_sample(self) -> int:
        return self.fitter.numbers_for_a_sample

    @property
    def executor(self) -> Executor:
        return replace(self.fitter, stacking=None).executor

    def __call__(self, wave: Wave, rows: Rows, done: Callable[[int], None]) -> CrossValidated:
        def one(sample: Resample) -> CrossValidated:
            found = self._validated(sample)
            done(1)
            return replace(found, failures={(name, sample.draw): why for (name, _), why in found.failures.items()})

        return merge_all(map(one, wave.samples(rows, len(self.fitter.setup.groups), self.fitter.accumulation)))

    def _validated(self, sample: Resample) -> CrossValidated:
        summarize = partial(_count_right, first=sample.draw)
        try:
            fit = self.fitter.fit_sample(sample)
            classifiers = [fit.classifier(method) for method in self.fitter.setup.methods]
            closed = sample.rows.scan(lambda block: ClosedForm.of(classifiers, block, Scorer(block.x), summarize))
        except Undefined:  # one method's failure must not take the others with it
            closed = ClosedForm(None, list(range(self.cases)))
        return closed.finished(replace(self.fitter, rows=sample.rows), summarize, self.cases)
