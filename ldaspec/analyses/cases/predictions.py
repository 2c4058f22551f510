"""`M.predictions`, `M.new`, `M.unlabelled` and `drift`: cases whose group is not known."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ldaspec.analyses.cases.tables import all_rows, new_cases, record_listed, status_of
from ldaspec.arrays import Floats
from ldaspec.data.dataset import Dataset
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import merge
from ldaspec.engine.sources import Executor
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.limits import LISTED_CASES
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.rules.decision import Outcome
from ldaspec.stats.matrices import ratio, take_rows
from ldaspec.wording import counted, named_cases, quoted, verb

# In pooled SDs: a shift that is both this large and far beyond its standard error gets a warning.
_NOTABLE_DRIFT = 0.5


def record_predictions(datasets: Sequence[Dataset], rule: FrozenRule, executor: Executor, record: Recorder) -> None:
    found: dict[str, Any] = {}
    read = 0
    for dataset in datasets:
        record.note(*dataset.notices)
        found = merge(found, all_rows(dataset, executor).scan(partial(_summarize, rule, read, bool(dataset.files))))
        read += dataset.rows.read - dataset.rows.filtered
    for classifier in rule.classifiers:
        own = record.of(classifier.method.name)
        counts, listed = found[own.method]
        assigned, undetermined, atypical = counts.sum(axis=0)
        record_listed("M.predictions", listed, own)
        own.several(
            "M.new",
            n=read,
            assigned=assigned,
            undetermined=undetermined,
            atypical=atypical,
            incomplete=read - counts.sum(),
        )
        own.value("M.new.coverage", assigned / read)
        own.table("M.new.by_group", rule.layout.groups, np.column_stack([counts.sum(axis=1), counts]))
    counts, listed = found[rule.classifiers[0].method.name]
    _note_atypical(int(counts[:, 2].sum()), listed, "new case", record)
    if "(drift)" in found and len(rule.classifiers[0].model.features):
        _record_drift(found["(drift)"], rule, record)


def _summarize(rule: FrozenRule, earlier: int, from_file: bool, block: Block) -> dict[str, Any]:
    """For each method, its counts by group and status, and its first cases. `earlier` rows came from other sources."""
    batch, groups = block.batches[0], len(rule.layout.groups)
    x = rule.numbers(batch, np.ones(len(block), dtype=bool))
    to_list = np.flatnonzero(block.row + earlier < LISTED_CASES)
    summary: dict[str, Any] = {}
    for classifier in rule.classifiers:
        able = rule.can_classify(classifier, batch)
        own = x if able.all() else take_rows(x, np.flatnonzero(able))
        outcome = rule.classify(classifier, own, detailed=False).outcome
        counts = np.bincount(outcome.predicted * 3 + status_of(outcome), minlength=3 * groups).reshape(groups, 3)
        listed = new_cases(rule, classifier, batch, to_list).records() if len(to_list) else []
        for row, case in zip((block.row[to_list] + 1).tolist(), listed, strict=True):
            # Cases that have no id of their own are numbered on from the sources before.
            if earlier and not rule.layout.id_column and case["id"] == str(row):
                case["id"] = str(row + earlier)
        summary[classifier.method.name] = (counts, listed)
        if from_file and classifier is rule.classifiers[0]:
            summary["(drift)"] = _drift_sums(rule, classifier.model.features.apply(own), outcome)
    return summary


def _drift_sums(rule: FrozenRule, x: Floats, outcome: Outcome) -> Floats:
    """For each predictor: the count, and sums about the training mean and about the predicted group's mean."""
    baseline = rule.baseline
    overall, within = (
        x - np.average(baseline.means, axis=0, weights=baseline.counts),
        x - baseline.means[outcome.predicted],
    )
    return np.array([np.nansum(part, axis=0) for part in (~np.isnan(x), overall, within, within**2)])


def _record_drift(sums: Floats, rule: FrozenRule, record: Recorder) -> None:
    baseline, names, (cases, overall, within, squares) = rule.baseline, rule.classifiers[0].model.features.names, sums
    if not cases.any():
        return
    training = np.average(baseline.means, axis=0, weights=baseline.counts) + baseline.origin
    change, within_shift = ratio(overall, cases), ratio(ratio(within, cases), baseline.pooled_sd)
    sd = np.sqrt(ratio(np.maximum(squares - ratio(within**2, cases), 0), cases - 1))
    columns = [
        cases,
        training,
        training + change,
        change / baseline.total_sd,
        within_shift,
        ratio(sd, baseline.pooled_sd),
    ]
    record.table("drift.predictors", names, np.column_stack(columns))
    record.value("drift.largest", np.fmax.reduce(np.abs(within_shift)))
    bar = np.maximum(_NOTABLE_DRIFT, 4 * np.sqrt(ratio(1, cases) + 1 / baseline.counts.sum()))
    # A handful of cases is no batch: one odd case among them is atypical, not drift.
    if len(moved := np.flatnonzero((np.abs(within_shift) > bar) & (cases >= 10))):
        record.note(_drift([names[i] for i in moved], float(np.abs(within_shift[moved]).max())).on("drift"))


@notice("drift")
def _drift(predictors: Sequence[str], largest: float) -> str:
    return (
        f"The new cases differ from the training data of their own groups in {quoted(predictors, most=6)}, by up to "
        f"{largest:.3g} standard deviations, so the assignments may be wrong. "
        "Check the units and the calibration, or fit the rule again on recent data."
    )


def record_unlabelled(dataset: Dataset, rule: FrozenRule, executor: Executor, record: Recorder) -> None:
    """Rows of the training data that were classified but not fitted."""
    main = rule.classifiers[0]

    def listed(block: Block) -> list[dict[str, Any]]:
        batch = block.batches[0]
        rows = np.flatnonzero(~batch.used & rule.can_classify_training(batch))
        return new_cases(rule, main, batch, rows[:LISTED_CASES]).records() if len(rows) else []

    cases: list[dict[str, Any]] = []
    if dataset.rows.unlabelled or (rule.available and dataset.rows.incomplete):
        for found in all_rows(dataset, executor).stream(listed):
            cases += found
            if len(cases) >= LISTED_CASES:
                break
    record_listed("M.unlabelled", cases, record.of(main.method.name))
    _note_atypical(
        sum(case["status"] == "atypical" for case in cases[:LISTED_CASES]), cases, "listed unlabelled row", record
    )


def _note_atypical(count: int, cases: list[dict[str, Any]], noun: str, record: Recorder) -> None:
    if count:
        record.note(_atypical(count, [case["id"] for case in cases if case["status"] == "atypical"][:5], noun))


@notice("atypical")
def _atypical(count: int, first: Sequence[str], noun: str) -> str:
    which = f" ({'among them ' if count > 5 else ''}{named_cases(first, noun.split()[-1])})" if first else ""
    return (
        f"{counted(count, noun)}{which} {verb(count, 'is', 'are')} atypical of every group. "
        "Such a case may belong to none of them, whatever its posterior says. "
        "Check its measurements before you accept its group."
    )
