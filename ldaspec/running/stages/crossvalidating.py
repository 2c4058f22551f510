"""Each `cv` scheme, and its permutation test."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ldaspec.analyses.classification.crossvalidation import (
    calibrated,
    complete_tallies,
    leave_pair_out,
    needs_pairs,
    record_frequency,
    record_subset_accuracy,
    with_usual,
)
from ldaspec.analyses.classification.performance import record_performance
from ldaspec.analyses.classification.tuning import record_tuned_in_folds
from ldaspec.analyses.verdict import LEVEL
from ldaspec.engine.rows import Advance
from ldaspec.evaluation.crossvalidation import CrossValidation
from ldaspec.evaluation.fold_rules import FoldFitter
from ldaspec.evaluation.fold_summary import FoldSummarizer
from ldaspec.evaluation.held_out import HeldOutPiece, HeldOutRows, in_row_order
from ldaspec.evaluation.permutations import permutation_p_values
from ldaspec.evaluation.stacking import Stacking
from ldaspec.evaluation.tally import Tally
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.track_record import TrackRecord
from ldaspec.language.spec import Spec
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.methods.method import Unfitted
from ldaspec.resampling.folds import Repeats, Units, repeats_of, scattered_folds
from ldaspec.resampling.resample import resample, waves
from ldaspec.running.stage import Passes, Run, Stage
from ldaspec.running.stages.fitting import method_passes, preparation_passes
from ldaspec.stats.inference.accuracy import after_search
from ldaspec.stats.inference.roc import within_folds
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
    if not _first_scheme_covers(spec) and (spec.projection or not all(one.needs_full_rank for one in spec.methods)):
        action = "With components or in wide data, learn from ten folds how far a member lies from its group"
        yield Stage("Learning what is typical", action, _learn_usual, Passes(for_each=(("set of ten folds", 2),)))


def _first_scheme_covers(spec: Spec) -> bool:
    """Whether its folds show how far a member lies. Those that tune for themselves measure it in different ways."""
    return bool(spec.schemes) and spec.schemes[0].kind != "holdout" and not spec.tunes


def _dealing_passes(spec: Spec, scheme: Scheme) -> Passes:
    """To find each subject's group and, where the folds are given, to check it; or to list the rows for `loo`."""
    if spec.subject:
        return Passes(1 + (scheme.kind != "loo" and not scheme.deals_at_random))
    return Passes(scheme.kind == "loo")


def _fit_passes(spec: Spec, scheme: Scheme, draws: int) -> Passes:
    one_fit = sum((method_passes(method) for method in spec.methods), preparation_passes(spec))
    folds = {"kfold": scheme.folds * scheme.repeats, "holdout": 1}.get(scheme.kind)
    return one_fit.times("fold" if folds is None else folds * draws)


def _fitter(run: Run, scheme: Scheme) -> FoldFitter:
    spec, view, precise = run.spec, run.view, run.fit.view.accumulation.precise
    if scheme.permutations or not spec.has_closed_form(scheme):
        run.fold_rows = run.fold_rows if run.fold_rows.in_memory else run.fold_rows.held()
    stacking = Stacking(run.classifiers, view.summary.means) if spec.plain else None
    from_whole, whole = scheme.kind in ("loo", "kfold"), {one.method.name: one.model for one in run.classifiers}
    return FoldFitter(view.setup, run.fold_rows, precise, from_whole, stacking, run.fit.own_spread(), whole=whole)


def _learning(run: Run) -> tuple[str, ...]:
    return tuple(one.method.name for one in run.classifiers if one.typicality.learns_what_is_usual)


def summarizer(run: Run, scheme: Scheme) -> FoldSummarizer:
    """The first scheme also tallies what it takes to learn each method's confidence."""
    tallier, dataset = run.tallier(scheme.repeats), run.training
    if scheme.kind == "by":
        tallier = replace(tallier, folds=(scheme.name, len(dataset.fold_levels[scheme.name])))
    if scheme is run.spec.schemes[0]:
        tallier = replace(tallier, prior_weights=run.decision.priors / dataset.group_cases)
    return FoldSummarizer(tallier)


def _draws(run: Run, scheme: Scheme) -> tuple[Units, Repeats | None]:
    dataset = run.training
    units = Units.of(run.fold_rows, dataset.group_units, dataset.subjects, run.spec.seed)
    if run.spec.has_closed_form(scheme):
        return units, None
    return units, repeats_of(scheme, units, run.fold_rows, len(dataset.fold_levels.get(scheme.name, ())))


def first_scheme(run: Run) -> tuple[FoldFitter, Repeats | None]:
    """What it takes to go through its folds again. There are no repeats for leave-one-out in closed form."""
    return _fitter(run, run.spec.schemes[0]), _draws(run, run.spec.schemes[0])[1]


def _cross_validate(scheme: Scheme, run: Run, advance: Advance) -> None:
    dataset, setup, fitter = run.training, run.view.setup, _fitter(run, scheme)
    (units, repeats), main, rows = _draws(run, scheme), setup.methods[0].name, dataset.rows.used
    first, paired = scheme is run.spec.schemes[0], needs_pairs(dataset.group_units, rows)
    keeps_rows = repeats is None or rows * len(setup.groups) <= _KEPT_POSTERIORS
    summarize = replace(summarizer(run, scheme), kept=main if first and keeps_rows else None)
    if repeats is None:
        assert run.scored.left_out
        folds = run.scored.left_out.finished(fitter, summarize, rows)
        aucs = {one.method.name: leave_pair_out(one, run.scored.sample) for one in run.classifiers if paired}
    else:
        learner = replace(fitter, learning=_learning(run)) if first and _first_scheme_covers(run.spec) else fitter
        if first and (subsets := run.fit.prepared().subsets):
            learner = replace(learner, setup=setup.with_subset_sizes(subsets.by_size))
        statistic = CrossValidation(learner, replace(summarize, folds=repeats.folds * paired))
        folds = resample(fitter.rows, repeats, statistic, rows, advance)
        record_subset_accuracy(learner.setup.subset_sizes, folds, run.record)
        scores = folds.summary.scores if folds.summary else {}
        aucs = {
            name: within_folds(*np.concatenate(pieces, axis=1))
            for name, pieces in scores.items()
            if name not in learner.setup.subset_sizes
        }
    tallies = complete_tallies(scheme, setup, units, folds, run.record)
    if first:
        _learn_from(tallies, scheme.repeats, run)
    sheet = replace(run.scoresheet(scheme.name, setup.groups), repeats=scheme.repeats, paired_auc=aucs)
    sheet = replace(sheet, folds=dataset.fold_levels.get(scheme.name, ()))
    if repeats and setup.select and (setup.select.most or setup.select.direction == "subsets"):
        sheet = replace(sheet, sharing=after_search(len(run.fit.prepared().candidates.features), repeats.folds))
    sheet = sheet if scheme.kind == "holdout" else replace(sheet, apparent=run.scored.training)
    # An AUC sorts all the cases, so those that are wanted are found side by side.
    with_area = [tally for tally in (*tallies.values(), *sheet.apparent.values()) if tally.has_area]
    list(fitter.executor.map(lambda tally: tally.area, with_area))
    record_performance(tallies, sheet, run.classifiers, run.record)
    if first:
        record_tuned_in_folds(folds.tuned, list(tallies), run.record)
    if first and main in tallies:
        if setup.select:
            record_frequency(run.fit.prepared().candidates.features.terms, folds, run.record)
        stored = partial(_stored_rows, run.classifiers[0] if repeats is None else None, folds.summary.pieces)
        run.held_out = stored if keeps_rows or repeats is None else partial(_refitted_rows, fitter, repeats, rows)


def _stored_rows(closed_form: FittedMethod | None, pieces: list[HeldOutPiece]) -> HeldOutRows:
    return HeldOutRows(closed_form, in_row_order(pieces) if pieces else None)


def _refitted_rows(fitter: FoldFitter, repeats: Repeats, rows: int) -> HeldOutRows:
    alone = replace(fitter, setup=replace(fitter.setup, methods=fitter.setup.methods[:1]))
    first = waves(replace(alone.rows, in_memory=False), replace(repeats, count=1), rows, alone.numbers_for_a_sample)
    return HeldOutRows(rules=list(map(alone.fit, first)))


def _learn_from(tallies: Mapping[str, Tally], repeats: int, run: Run) -> None:
    mardia = run.results.tables.get("mardia")
    normal = not mardia or all(isinstance(p, float) and p >= LEVEL for p in mardia.column("adjusted_p"))

    def learned(classifier: FittedMethod) -> FittedMethod:
        if not (tally := tallies.get(classifier.method.name)):
            return classifier
        typed_priors = run.decision.priors if run.spec.priors.kind == "given" else None
        classifier = replace(classifier, track_record=TrackRecord.of(tally.confusion / repeats, typed_priors))
        if not classifier.method.fitted:
            return classifier
        return with_usual(calibrated(classifier, tally, repeats, normal), tally, repeats)

    _revise(run, map(learned, run.classifiers))


def _revise(run: Run, classifiers: Iterable[FittedMethod]) -> None:
    assert run.rule
    run.classifiers = tuple(classifiers)
    run.rule = replace(run.rule, classifiers=run.classifiers)


def _learn_usual(run: Run, advance: Advance) -> None:
    """Only a Gaussian method's own fit has a part in its typicality."""
    if not (names := _learning(run)):
        return
    setup, rows = run.fit.settled(run.classifiers), run.fold_rows if run.fold_rows.in_memory else run.fold_rows.held()
    methods = tuple(one if one.gaussian else Unfitted(alias=one.name) for one in setup.methods if one.name in names)
    fitter = FoldFitter(
        replace(setup, methods=methods),
        rows,
        run.fit.view.accumulation.precise,
        True,
        None,
        run.fit.own_spread(),
        names,
    )
    statistic = CrossValidation(fitter, FoldSummarizer(run.tallier()))
    folds = resample(rows, Repeats.once(scattered_folds(10, setup.seed)), statistic, run.training.rows.used, advance)
    _revise(run, (with_usual(one, folds.summary.tallies.get(one.method.name), 1) for one in run.classifiers))


def _permute(scheme: Scheme, run: Run, advance: Advance) -> None:
    accuracies = {one.name: run.results.values.get(f"{one.name}.{scheme.name}.accuracy") for one in run.spec.methods}
    if observed := {name: accuracy for name, accuracy in accuracies.items() if isinstance(accuracy, float)}:
        fitter = _fitter(run, scheme)
        for name, p in permutation_p_values(fitter, scheme, *_draws(run, scheme), observed, advance).items():
            run.record.of(name, scheme.name).value("M.E.permutation_p", p)
