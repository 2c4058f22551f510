"""The permutation test of cross-validated accuracy: the whole validation again, under shuffled labels."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.engine.rows import Advance, Rows, merge_all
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
            statistic = _ClosedForms(replace(fitter, stacking=None), _count_right, cases)
            return resample(rows, draws, statistic, cases, progress)
        folds = single_rows(np.arange(cases)) if scheme.kind == "loo" and subject is None else repeats.division(0)
        division = partial(random_folds, scheme, repeat=repeat) if scheme.deals_at_random else lambda _: folds
        draws = Shuffles(count, folds.count, units, subject, division)
        return resample(rows, draws, CrossValidation(fitter, _count_right), cases, progress)

    shuffles: CrossValidated = merge_all(map(shuffled, range(scheme.repeats)))
    reached = dict.fromkeys(observed, count)
    for (name, draw), (right, scored) in (shuffles.summary or {}).items():
        if name in observed and (name, draw) not in shuffles.failures and right / scored < observed[name] - 1e-12:
            reached[name] -= 1
    return {name: (times + 1) / (count + 1) for name, times in reached.items()}


def _count_right(held: Deal, outcomes: Mapping[str, Outcome]) -> dict[tuple[str, int], Floats]:
    """By method and draw: the cases that were right, and all that were scored."""
    scored = np.bincount(held.draw)
    right = {name: np.bincount(held.draw, outcome.predicted == held.cases.group) for name, outcome in outcomes.items()}
    draws = np.flatnonzero(scored).tolist()
    return {(name, draw): np.array([right[name][draw], scored[draw]]) for name in right for draw in draws}


@immutable
class _ClosedForms(CrossValidation):
    """The cross-validation that fits each whole draw once, and leaves its rows out in closed form."""

    cases: int

    def __call__(self, wave: Wave, rows: Rows, done: Callable[[int], None]) -> CrossValidated:
        def validated(sample: Resample) -> CrossValidated:
            alone = self._validated(sample)
            done(1)
            summary, failures = (
                {(name, sample.draw): value for (name, _), value in by_method.items()}
                for by_method in (alone.summary or {}, alone.failures)
            )
            return replace(alone, summary=summary, failures=failures)

        samples = wave.samples(rows, len(self.fitter.setup.groups), self.fitter.accumulation)
        return merge_all(map(validated, samples))

    def _validated(self, sample: Resample) -> CrossValidated:
        """As if the sample were all the data, so that its results are of draw 0."""
        summarize = self.summarize
        try:
            fit = self.fitter.fit_sample(sample)
            classifiers = [fit.classifier(method) for method in self.fitter.setup.methods]
            closed = sample.rows.scan(lambda block: ClosedForm.of(classifiers, block, Scorer(block.x), summarize))
        except Undefined:  # one method's failure must not take the others with it
            closed = ClosedForm(None, list(range(self.cases)))
        return closed.finished(replace(self.fitter, rows=sample.rows), summarize, self.cases)
