"""The track record of the rule for each fragment that some cases are: cross-validated, or else from normal theory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from ldaspec import limits
from ldaspec.analyses.cases.tables import all_rows
from ldaspec.arrays import Floats
from ldaspec.data.dataset import Dataset
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Advance, merge_all
from ldaspec.engine.sources import Executor
from ldaspec.evaluation.fragments import held_out_confusion
from ldaspec.evaluation.theory import Theory
from ldaspec.fitting.classifier import FittedMethod, Fragment
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.fitting.track_record import TrackRecord
from ldaspec.language.saving import json_files
from ldaspec.language.spec import Spec
from ldaspec.results.notices import Notice, notice
from ldaspec.rules.decision import Decision
from ldaspec.running.stage import Passes, Run
from ldaspec.running.stages.crossvalidating import first_scheme
from ldaspec.wording import counted, verb

# In fits of a small rule: what the main method's new cases may take, and what any other cases may.
_FITS_FOR_NEW_CASES, _OTHER_FITS = 20_000, 1_000
_LEAST_FOR_NEW_CASES = 3
_CELLS_OF_A_SMALL_FIT, _FITS_FOR_A_LEARNER = 20_000, 40


def passes(spec: Spec) -> Passes:
    if spec.missing != "available":
        return Passes()
    return Passes(for_each=(("source with incomplete cases", 1), ("set of predictors that they have", 2)))


def judge_fragments(run: Run, datasets: Sequence[Dataset], new: bool, advance: Advance) -> None:
    """Gives the run's rule their track records, and says if any has none from held-out cases."""
    assert run.rule
    run.rule = with_track_records(run.rule, run.spec, run.decision, datasets, run.executor, lambda: run, new, advance)
    main = run.rule.classifiers[0]
    records = [*main.fragments.values(), *filter(None, [main.track_record])]
    if any(record and record.simulated for record in records):
        run.record.note(_estimated_accuracy().on("predictions"))
    if unknown := records.count(None):
        run.record.note(_unknown_accuracy(unknown, len(main.fragments) >= limits.FRAGMENTS).on("predictions"))


def with_track_records(
    rule: FrozenRule,
    spec: Spec,
    decision: Decision,
    datasets: Sequence[Dataset],
    executor: Executor,
    fitted: Callable[[], Run] | None,
    new: bool = True,
    advance: Advance = lambda done, total: None,
) -> FrozenRule:
    """`fitted` gives the run that has the training rows, if they are to be had."""
    gappy = [dataset for dataset in datasets if dataset.rows.incomplete and rule.available]
    met = merge_all(all_rows(dataset, executor).scan(partial(_fragments_in, rule)) for dataset in gappy) or {}
    priors, classifiers = decision.priors if spec.priors.kind == "given" else None, []
    for classifier in rule.classifiers:
        settled = {one for one, record in classifier.fragments.items() if record and not record.simulated}
        wanted = (one for one in met.get(classifier.method.name, ()) if one not in settled)
        fragments = list(islice(wanted, limits.FRAGMENTS))
        most, confusion = 0, None
        if fragments and fitted and spec.schemes:
            most, confusion = _validator(fitted(), classifier, chief=new and classifier is rule.classifiers[0])
        theory, records = Theory(classifier, priors).record, dict(classifier.fragments)
        for done, fragment in enumerate(fragments):
            advance(done, len(fragments))
            counts = confusion(fragment) if confusion and done < most else None
            records[fragment] = theory(fragment) if counts is None else TrackRecord.of(counts, priors)
        complete = classifier.track_record or (theory(None) if spec.use else None)
        classifiers.append(replace(classifier, track_record=complete, fragments=records))
    return replace(rule, classifiers=tuple(classifiers))


def _fragments_in(rule: FrozenRule, block: Block) -> dict[str, dict[Fragment, None]]:
    """For each method, in the order that they are first met."""
    batch, met = block.batches[0], {}
    for classifier in rule.classifiers:
        x = block.x[batch.kept & ~batch.complete & rule.can_classify(classifier, batch)]
        first_rows = sorted((rows[0], fragment) for rows, fragment in classifier.fragments_in(x) if fragment)
        met[classifier.method.name] = dict.fromkeys(fragment for _, fragment in first_rows[: limits.FRAGMENTS])
    return met


def limits_of_saving(spec: Spec) -> Iterator[Notice]:
    if spec.missing == "available" and json_files(spec):
        yield from (_complete_cases_only(one.name) for one in spec.methods if one.can_be_saved and not one.gaussian)


def stranded_fragments(rule: FrozenRule, datasets: Sequence[Dataset], executor: Executor) -> Iterator[Notice]:
    """Without its training rows, only a Gaussian rule can classify a fragment."""
    gappy = [dataset for dataset in datasets if dataset.rows.incomplete and rule.available and not rule.refit]
    for classifier in (one for one in rule.classifiers if not one.method.gaussian):
        count = partial(_count_stranded, rule, classifier)
        if cases := sum(all_rows(dataset, executor).scan(count) or 0 for dataset in gappy):
            yield _unclassified_fragments(classifier.method.name, cases)


def _count_stranded(rule: FrozenRule, classifier: FittedMethod, block: Block) -> int:
    return int(rule.stranded(classifier, block.batches[0]).sum())


def _validator(run: Run, classifier: FittedMethod, chief: bool) -> tuple[int, Callable[[Fragment], Floats | None]]:
    """How many fragments there is time for, and the confusion table of one under the first scheme."""
    fitter, repeats = first_scheme(run)
    fits = (repeats.count * repeats.folds if repeats else 1) * max(fitter.rows.cells / _CELLS_OF_A_SMALL_FIT, 1)
    fits *= _FITS_FOR_A_LEARNER if classifier.method.is_learner else 1
    most = max(_FITS_FOR_NEW_CASES // fits, _LEAST_FOR_NEW_CASES) if chief else _OTHER_FITS // fits
    return int(most), partial(held_out_confusion, fitter, repeats, run.training.rows.used, classifier)


@notice("estimated_accuracy", "info")
def _estimated_accuracy() -> str:
    return (
        "For some cases, the accuracy of the rule on their own measurements is not cross-validated. It is an estimate "
        "of what leave-one-out would give in normal groups with the training sample's means and covariances."
    )


@notice("unknown_accuracy", "info")
def _unknown_accuracy(sets: int, or_more: bool) -> str:
    return (
        f"For {'at least ' * or_more}{counted(sets, 'set')} of measurements that incomplete cases have, the rule's "
        "accuracy was not worked out, and may be well below that for complete cases. To learn it, list such a set in "
        "`predictors`."
    )


@notice("complete_cases_only", "info")
def _complete_cases_only(method: str) -> str:
    return (
        f"The saved `{method}` rule will classify only complete cases, despite `missing available`: for any other, it "
        "has to be fitted again to the training rows. A saved `lda` rule classifies both."
    )


@notice("complete_cases_only")
def _unclassified_fragments(method: str, cases: int) -> str:
    return (
        f"{counted(cases, 'incomplete case')} {verb(cases, 'was', 'were')} not classified by `{method}`, despite "
        "`missing available`: that takes the training rows, which a saved rule lacks. Save a rule with `method lda`, "
        "or classify such cases in the spec that has the `data`."
    )
