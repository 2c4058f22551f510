"""`M.E` and `comparison.E`: how well each method classified, from its tally."""

from collections.abc import Mapping, Sequence

import numpy as np

from ldaspec.evaluation.tally import CONFIDENCE_STEPS, Tally
from ldaspec.results.exhibits import Curve
from ldaspec.results.recorder import Recorder, labelled
from ldaspec.rules.decision import Decision
from ldaspec.stats.inference import accuracy
from ldaspec.stats.matrices import ratio

_COMPARED = ("accuracy", "accuracy_low", "accuracy_high", "balanced_accuracy", "kappa")


def record_performance(
    tallies: Mapping[str, Tally],
    evaluation: str,
    labels: Sequence[str],
    decision: Decision,
    record: Recorder,
    repeats: int = 1,
) -> None:
    """`labels` are the groups, then any that the rule has never seen."""
    for name, tally in tallies.items():
        own = record.of(name, evaluation)
        _record_measures(tally, labels, decision, own, repeats)
        _record_curves(tally, decision, own)
        mistakes = tally.mistakes
        once = np.unique(mistakes["key"], return_index=True)[1]
        columns = (labelled(mistakes[part][once], labels) for part in ("group", "predicted"))
        own.table("M.E.misclassified", mistakes["id"][once], zip(*columns, mistakes["posterior"][once], strict=True))
    if len(tallies) > 1:
        _record_comparison(tallies, record.of(evaluation=evaluation), repeats)


def _record_measures(tally: Tally, labels: Sequence[str], decision: Decision, record: Recorder, repeats: int) -> None:
    confusion, groups = tally.confusion / repeats, len(decision.priors)
    cases, by_group = tally.confusion.sum() / repeats, accuracy.by_group(confusion)
    by_group[:, 0] = tally.confusion.sum(axis=1) / repeats
    share, chance = tally.confusion.trace() / tally.confusion.sum(), accuracy.chance_agreement(confusion)
    independent = cases
    if tally.by_subject is not None:
        independent = accuracy.effective_cases(tally.by_subject[:, 1] / repeats, tally.by_subject.sum(axis=1) / repeats)
    low, high = accuracy.wilson(share, independent)
    record.several("M.E", n=cases)
    record.table("M.E.confusion", labels, confusion, labels[:groups])
    record.table("M.E.by_group", labels, by_group)
    measures = {
        "accuracy": share,
        "accuracy_low": low,
        "accuracy_high": high,
        "balanced_accuracy": np.nanmean(by_group[:, 2]),
        "prior_weighted_error": accuracy.expected_loss(confusion, decision.priors, 1 - np.eye(groups)),
        "kappa": float(ratio(share - chance, 1 - chance)),
        "chance": chance,
        "coverage": tally.assigned.sum() / tally.confusion.sum(),
        "assigned_accuracy": float(ratio(tally.assigned[1], tally.assigned.sum())),
    }
    if decision.costs is not None:
        measures["expected_cost"] = accuracy.expected_loss(confusion, decision.priors, decision.costs)
    for name, value in measures.items():
        record.value(f"M.E.{name}", value)


def _record_curves(tally: Tally, decision: Decision, record: Recorder) -> None:
    exhibits, name = record.exhibits, record.name("M.E")
    at_least = np.cumsum(tally.by_confidence[::-1], axis=0)[::-1]
    steps = np.flatnonzero(at_least.sum(axis=1))
    assigned = at_least[steps].sum(axis=1)
    if len(steps):
        exhibits.tradeoff[name] = Curve(
            assigned / tally.confusion.sum(), at_least[steps, 1] / assigned, steps / CONFIDENCE_STEPS
        )
    if tally.log_odds and tally.confusion[:2].sum(axis=1).all():
        first, second = (own.scores() for own in tally.log_odds)
        record.value("M.E.auc", second.area_above(first))
        x, y = accuracy.roc(first, second)
        exhibits.roc[name] = Curve(x, y) if decision.positive else Curve(1 - y[::-1], 1 - x[::-1])


def _record_comparison(tallies: Mapping[str, Tally], record: Recorder, repeats: int) -> None:
    values = record.values
    best = max(tallies, key=lambda name: tallies[name].confusion.trace())
    rows = []
    for name, tally in tallies.items():
        leader = tallies[best]
        if name == best:
            p = np.nan
        elif tally.by_subject is not None and leader.by_subject is not None:
            p = accuracy.paired_by_subject(
                leader.by_subject[:, 1] - tally.by_subject[:, 1], tally.by_subject.sum(axis=1)
            )
        else:
            p = accuracy.mcnemar(
                leader.right_where_other_wrong[name] / repeats, tally.right_where_other_wrong[best] / repeats
            )
        rows.append([*(values.get(f"{name}.{record.evaluation}.{measure}") for measure in _COMPARED), p])
    record.table("comparison.E", tallies, rows)
