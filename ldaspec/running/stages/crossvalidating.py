"""Each `cv` scheme, and its permutation test."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ldaspec.analyses.classification.crossvalidation import FoldSummary, note_chance, record_frequency, record_scheme
from ldaspec.engine.rows import Advance
from ldaspec.evaluation.crossvalidation import CrossValidated, CrossValidation
from ldaspec.evaluation.fold_rules import FoldFitter, Stacking
from ldaspec.evaluation.held_out import HeldOutRows, in_row_order
from ldaspec.evaluation.permutations import permutation_p_values
from ldaspec.evaluation.tally import Tallier
from ldaspec.language.spec import Spec
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.resampling.folds import Repeats, Units, repeats_of
from ldaspec.resampling.resample import resample, waves
from ldaspec.running.stage import Passes, Run, Stage
from ldaspec.running.stages.fitting import preparation_passes
from ldaspec.wording import counted

# Up to this many posteriors, held-out rows are kept for `export`; past it, the folds are fitted again for it.
_KEPT_POSTERIORS = 5_000_000


def stages(spec: Spec) -> Iterator[Stage]:
    for scheme in spec.schemes:
        if spec.has_closed_form(scheme):
            action, passes = "Sum up leave-one-out", Passes()
        else:
            action = f"Cross-validate by {scheme.form}, refitting everything in each fold"
            passes = _dealing_passes(spec, scheme) + Passes(2) + _fit_passes(spec, scheme, 1)
        yield Stage("Cross-validating", action, partial(_cross_validate, scheme), passes)
        if count := scheme.permutations:
            if spec.has_closed_form(scheme):
                passes = Passes(1 + count)
            else:
                passes = _dealing_passes(spec, scheme) + Passes(bool(spec.subject) + 2 * scheme.repeats)
                passes += _fit_passes(spec, scheme, count)
            action = f"Repeat that with shuffled labels, {counted(count, 'time')}"
            yield Stage("Permuting labels", action, partial(_permute, scheme), passes)


def _dealing_passes(spec: Spec, scheme: Scheme) -> Passes:
    """To find each subject's group and, where the folds are given, to check it; or to list the rows for `loo`."""
    if spec.subject:
        return Passes(1 + (scheme.kind != "loo" and not scheme.deals_at_random))
    return Passes(scheme.kind == "loo")


def _fit_passes(spec: Spec, scheme: Scheme, draws: int) -> Passes:
    one_fit = sum((Passes.of_fit(method.passes) for method in spec.methods), preparation_passes(spec))
    folds = {"kfold": scheme.folds * scheme.repeats, "holdout": 1}.get(scheme.kind)
    return one_fit.times("fold" if folds is None else folds * draws)


def _fitter(run: Run, scheme: Scheme) -> FoldFitter:
    spec, view, stacking = run.spec, run.view, None
    if scheme.permutations or not spec.has_closed_form(scheme):
        run.fold_rows = run.fold_rows if run.fold_rows.in_memory else run.fold_rows.held()
    if spec.plain:
        stacking = Stacking({one.method.name: one.inputs for one in run.classifiers}, view.summary.means)
    return FoldFitter(
        view.setup, run.fold_rows, run.fit.view.accumulation.precise, scheme.kind in ("loo", "kfold"), stacking
    )


def _draws(run: Run, scheme: Scheme) -> tuple[Units, Repeats | None]:
    dataset = run.training
    units = Units.of(run.fold_rows, dataset.group_cases, dataset.subjects, run.spec.seed)
    if run.spec.has_closed_form(scheme):
        return units, None
    return units, repeats_of(scheme, units, run.fold_rows, len(dataset.fold_levels.get(scheme.name, ())))


def _cross_validate(scheme: Scheme, run: Run, advance: Advance) -> None:
    dataset, setup, fitter = run.training, run.view.setup, _fitter(run, scheme)
    (units, repeats), main, rows = _draws(run, scheme), setup.methods[0].name, dataset.rows.used
    first = scheme is run.spec.schemes[0]
    keeps_rows = repeats is None or rows * len(setup.groups) <= _KEPT_POSTERIORS
    tallier = Tallier(len(setup.groups), dataset.subjects, float(dataset.group_cases.sum()) * scheme.repeats)
    summarize = FoldSummary(tallier, main if first and keeps_rows else None)
    found: CrossValidated
    if repeats is None:
        assert run.scored.left_out
        found = run.scored.left_out.finished(fitter, summarize, rows)
    else:
        found = resample(fitter.rows, repeats, CrossValidation(fitter, summarize), rows, advance)
    if main not in record_scheme(scheme, setup, units, found, run.record) or not first:
        return
    if setup.select:
        record_frequency(run.fit.prepared().candidates.features.terms, found, run.record)
    note_chance(run.record.of(main, scheme.name))
    pieces, closed_form = found.summary[1], run.classifiers[0] if repeats is None else None

    def held_out() -> HeldOutRows:
        if keeps_rows or repeats is None:
            return HeldOutRows(closed_form, in_row_order(pieces) if pieces else None)
        alone, draws = replace(fitter, setup=replace(setup, methods=setup.methods[:1])), replace(repeats, count=1)
        in_waves = waves(replace(alone.rows, in_memory=False), draws, rows, alone.numbers_for_a_sample)
        return HeldOutRows(rules=list(map(alone.fit, in_waves)))

    run.held_out = held_out


def _permute(scheme: Scheme, run: Run, advance: Advance) -> None:
    accuracies = {one.name: run.results.values.get(f"{one.name}.{scheme.name}.accuracy") for one in run.spec.methods}
    if observed := {name: accuracy for name, accuracy in accuracies.items() if isinstance(accuracy, float)}:
        fitter = _fitter(run, scheme)
        for name, p in permutation_p_values(fitter, scheme, *_draws(run, scheme), observed, advance).items():
            run.record.of(name, scheme.name).value("M.E.permutation_p", p)
