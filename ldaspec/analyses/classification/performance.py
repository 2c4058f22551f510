"""`M.E`: how well each method classified, from its tally."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace

import numpy as np
from scipy import special

from ldaspec.analyses.classification import two_groups
from ldaspec.analyses.classification.comparison import record_comparison
from ldaspec.arrays import Floats
from ldaspec.evaluation.tally import Tally
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.immutable import immutable
from ldaspec.results.exhibits import Curve
from ldaspec.results.recorder import Recorder, labelled
from ldaspec.rules.decision import Decision
from ldaspec.stats.inference import accuracy
from ldaspec.stats.matrices import ratio
from ldaspec.stats.posteriors.calibration import STEP_STARTS


@immutable
class Scoresheet:
    """How some cases were scored. `labels` are the groups, then any that the rule has never seen.

    Where each case helped to fit the rules that judged the others, `apparent` has the methods' tallies of their own
    training rows. `paired_auc` is from pairs of cases under one rule, where scores from several would be biased.
    """

    name: str
    labels: Sequence[str]
    decision: Decision
    typed_priors: bool
    repeats: int = 1
    apparent: Mapping[str, Tally] = field(default_factory=dict)
    paired_auc: Mapping[str, float | None] = field(default_factory=dict)
    folds: Sequence[str] = ()  # of `cv by`
    sharing: float = 1.0  # how many times the usual allowance for shared training rows is due


def record_performance(
    tallies: Mapping[str, Tally], sheet: Scoresheet, classifiers: Sequence[FittedMethod], record: Recorder
) -> None:
    for classifier in (one for one in classifiers if one.method.name in tallies):
        of_method, tally = record.of(classifier.method.name, sheet.name), tallies[classifier.method.name]
        _record_measures(tally, sheet, of_method)
        # No case had a part in an equation, so its folds share nothing.
        _record_uncertainty(tally, sheet if classifier.method.fitted else replace(sheet, apparent={}), of_method)
        _record_mistakes(tally, sheet.labels, classifier, of_method)
        if classifier.method.fitted:
            _record_assignment(tally, classifier.decision, of_method)
            _record_two_groups(tally, sheet, of_method)
    if len(tallies) > 1:
        weights = _group_weights(next(iter(tallies.values())).confusion, sheet)
        effect = 1 + accuracy.SHARED_TRAINING * sheet.sharing * bool(sheet.apparent)
        effect *= next(iter(tallies.values())).design_effects.max()
        record_comparison(tallies, sheet.repeats, weights, effect, record.of(evaluation=sheet.name))


def _record_measures(tally: Tally, sheet: Scoresheet, record: Recorder) -> None:
    confusion, decision, groups = tally.confusion / sheet.repeats, sheet.decision, len(sheet.decision.priors)
    by_group = accuracy.by_group(confusion)
    by_group[:, 0] = tally.confusion.sum(axis=1) / sheet.repeats
    correct, wrong = tally.confusion.trace(), np.sum(np.triu(tally.confusion, 1) + np.tril(tally.confusion, -1))
    share, chance = correct / (correct + wrong), accuracy.chance_agreement(confusion)
    record.table("M.E.confusion", sheet.labels, confusion, sheet.labels[:groups])
    record.table("M.E.by_group", sheet.labels, by_group)
    record.several(
        "M.E",
        n=tally.confusion.sum() / sheet.repeats,
        accuracy=share,
        balanced_accuracy=np.nanmean(by_group[:, 2]),
        prior_weighted_error=accuracy.expected_loss(confusion, decision.priors, 1 - np.eye(groups)),
        kappa=float(ratio(share - chance, 1 - chance)),
        chance=chance,
    )
    if tally.by_fold is not None:
        sizes = tally.by_fold.sum(axis=1)
        record.table("M.E.by_fold", sheet.folds, np.column_stack([sizes, ratio(tally.by_fold[:, 1], sizes)]))
    if decision.costs is not None:
        record.value("M.E.expected_cost", accuracy.expected_loss(confusion, decision.priors, decision.costs))
        answers = (np.outer(confusion.sum(axis=1), answer) for answer in np.eye(groups))
        constant = [[accuracy.expected_loss(always, decision.priors, decision.costs)] for always in answers]
        record.table("M.E.constant_costs", sheet.labels[:groups], constant)


def _group_weights(confusion: Floats, sheet: Scoresheet) -> Floats:
    """Each group's part in the accuracy that page 1 quotes, for each of its cases."""
    sizes = confusion.sum(axis=1)
    shares = accuracy.shares_under(confusion, sheet.decision.priors) if sheet.typed_priors else sizes / sizes.sum()
    return np.nan_to_num(ratio(shares, sizes))


def _design(tally: Tally, repeats: int, of_kappa: bool = False) -> tuple[float, float]:
    """The design effect and its df. Of subjects, folds and sampling weights, those that leave more in doubt count."""
    clusters = (one / repeats for one in tally.clusters)
    designs = [accuracy.design_effect(one[:, 1], one.sum(axis=1)) for one in clusters]
    if tally.squared_weights is not None:
        sizes = tally.confusion.sum(axis=1)
        if of_kappa:
            effect = accuracy.weighting_effect_on_kappa(sizes, tally.design_effects)
        else:
            effect = accuracy.weighting_effect(tally.confusion, tally.squared_weights)
        designs.append((effect, max(sizes.sum() / repeats, 2) - 1))
    return max(designs, key=lambda design: accuracy.for_few_clusters(*design), default=(1.0, np.inf))


def _record_uncertainty(tally: Tally, sheet: Scoresheet, record: Recorder) -> None:
    """The intervals, and the test against chance."""
    confusion, apparent = tally.confusion / sheet.repeats, sheet.apparent.get(record.method)
    (sizes, correct), cases = accuracy.by_group(confusion)[:, :2].T, float(confusion.sum())
    effects, (effect, df) = tally.design_effects, _design(tally, sheet.repeats)
    widening = accuracy.for_few_clusters(effect, df)

    def interval(shares: Floats, centre: float, variance: Callable[[float], float]) -> tuple[float, float]:
        """Of the accuracy with the groups in these shares."""
        if apparent is None:
            return accuracy.score_interval(centre, centre, lambda true: variance(true) * widening)
        fitted = float(shares @ (apparent.confusion.diagonal() / apparent.confusion.sum(axis=1)))
        chance, shared = accuracy.chance_agreement(confusion, shares), accuracy.SHARED_TRAINING * sheet.sharing
        # Leaving cases out can drive a useless rule far below chance, which says nothing about new cases.
        return accuracy.score_interval(
            centre - 0.5 / cases,
            max(centre + 0.5 / cases, chance),
            lambda true: variance(true) * widening * accuracy.inflation(true, centre, fitted, chance, shared),
        )

    low, high = interval(sizes / cases, record.number("M.E.accuracy"), lambda true: true * (1 - true) / cases)
    record.several("M.E", accuracy_low=low, accuracy_high=high)
    if sheet.typed_priors:
        shares, present = accuracy.shares_under(confusion, sheet.decision.priors), sizes > 0
        centre, variance = accuracy.price_bonett(
            (correct / effects)[present], (sizes / effects)[present], shares[present]
        )
        (low, high), share = interval(shares, centre, lambda _: variance), 1 - record.number("M.E.prior_weighted_error")
        record.several("M.E", expected_accuracy=share, expected_low=min(low, share), expected_high=max(high, share))
        record.value("M.E.expected_chance", accuracy.chance_agreement(confusion, shares))
    if sheet.name != "training" and np.count_nonzero(sizes) > 1:
        effect, df = _design(tally, sheet.repeats, of_kappa=True)
        z = accuracy.agreement_z(confusion, sheet.sharing * bool(apparent)) / np.sqrt(effect)
        record.value("M.E.chance_p", special.stdtr(df, -z) if df < np.inf else special.ndtr(-z))


def _record_assignment(tally: Tally, decision: Decision, record: Recorder) -> None:
    assigned, undetermined = tally.typical, np.zeros(2)
    if tally.certainties:
        joined = (pile.joined() for pile in tally.certainties)
        assigned, undetermined = np.array(
            [np.bincount(decision.undetermined(x.astype(float)), w, 2) for x, w in joined]
        ).T
    # From its parts, so that the rounding of sampling weights can't keep a coverage from being exactly 1.
    cases = assigned.sum() + undetermined.sum() + tally.atypical
    record.several("M.E", coverage=assigned.sum() / cases, assigned_accuracy=float(ratio(assigned[1], assigned.sum())))
    if tally.by_certainty is None:
        return
    at_least = np.cumsum(tally.by_certainty[::-1], axis=0)[::-1]
    steps = np.flatnonzero(tally.by_certainty.any(axis=1))
    # Past a ceiling, no threshold tells the steps apart.
    thresholds, first = np.unique(decision.scale.confidence(STEP_STARTS[steps]), return_index=True)
    if len(steps):
        kept = at_least[steps[first]]
        curve = Curve(kept.sum(axis=1) / cases, kept[:, 1] / kept.sum(axis=1), thresholds)
        record.exhibits.tradeoff[record.name("M.E")] = curve


def _record_two_groups(tally: Tally, sheet: Scoresheet, record: Recorder) -> None:
    if tally.bands and tally.has_area:
        apparent, paired = sheet.apparent.get(record.method), sheet.paired_auc.get(record.method)
        widening = accuracy.for_few_clusters(*_design(tally, sheet.repeats))
        two_groups.record_area(tally, apparent, paired, sheet.repeats, widening, record)
        two_groups.record_curves(tally, sheet.decision.positive, record)
        two_groups.record_bands(tally.bands, sheet.repeats, widening, record)


def _record_mistakes(tally: Tally, labels: Sequence[str], classifier: FittedMethod, record: Recorder) -> None:
    mistakes = tally.mistakes
    once = np.sort(np.unique(mistakes["row"], return_index=True)[1])  # a weighted row can be in several folds
    groups = (labelled(mistakes[part][once], labels) for part in ("group", "predicted"))
    certainty = mistakes["certainty"][once] * (1 if classifier.method.fitted else np.nan)
    cells = zip(*groups, special.expit(certainty), classifier.decision.scale.confidence(certainty), strict=True)
    record.table("M.E.misclassified", mistakes["id"][once], cells)
