"""The results of one `cv` scheme, and its notices."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from ldaspec.arrays import Ints
from ldaspec.engine.picked import Picked
from ldaspec.errors import Undefined
from ldaspec.evaluation.crossvalidation import CrossValidated
from ldaspec.evaluation.tally import Tally
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.setup import Setup
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.resampling.folds import Units
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.stats.inference.roc import share_of_pairs
from ldaspec.stats.posteriors.calibration import MOST_CERTAIN, Calibration
from ldaspec.wording import counted

# While the smaller group has no more cases than this, and the data no more rows than that, the AUC comes from pairs.
_PAIRED_GROUP, _PAIRED_ROWS = 100, 2000


def complete_tallies(
    scheme: Scheme, setup: Setup, units: Units, folds: CrossValidated, record: Recorder
) -> dict[str, Tally]:
    """The tallies of the methods that could be fitted in every fold. The others get the reason."""
    scored, tallies = folds.summary.tallies if folds.summary else {}, {}
    for name in (method.name for method in setup.methods):
        why = next((why for (failed, _), why in folds.failures.items() if failed == name), None)
        if name in scored and not why:
            tallies[name] = scored[name]
            continue
        if why:
            why = Undefined(f"in at least one fold, {why.reason}", why.fix)
        else:
            why = Undefined("no row is held out", "check `cv`")
        record.of(name, scheme.name).unavailable("M.E", f"The cross-validation of `{name}`", why, "warning")
    if (count := int(units.sizes.sum())) < scheme.folds:
        record.note(_few_folds(count, "case" if units.strata is None else "subject", scheme.folds))
    return tallies


def needs_pairs(group_cases: Ints, rows: int) -> bool:
    """Scores from different folds' rules don't compare fairly: in small groups, their AUC is too low."""
    return len(group_cases) == 2 and group_cases.min() <= _PAIRED_GROUP and rows <= _PAIRED_ROWS


def leave_pair_out(classifier: FittedMethod, sample: Mapping[int, Picked]) -> float | None:
    """The AUC of Airola et al. (2011), in closed form. The sample has every row."""
    if not classifier.metric:
        return None
    features, rule = classifier.metric.features, classifier.metric.rule
    if rule.counts.min() < 2:
        return None
    leads = rule.pair_leads(features.apply(sample[0]["x"]), features.apply(sample[1]["x"]))
    return None if np.isnan(leads).any() else share_of_pairs(leads, np.outer(sample[0]["weight"], sample[1]["weight"]))


def calibrated(classifier: FittedMethod, tally: Tally, repeats: int, normal: bool) -> FittedMethod:
    """With what its held-out rows have shown: how far its posteriors hold, and how often a member is atypical.

    Theory is trusted for the latter only if the groups look `normal`, and those rows agree with it.
    """
    assert tally.at_priors is not None
    cases, groups = tally.confusion.sum() / repeats, len(classifier.decision.priors)
    # A unanimous vote is no better evidence than all n rows being right (Laplace's rule).
    ceiling = float(np.log(cases + 1)) if classifier.method.is_learner else MOST_CERTAIN
    calibration = Calibration.fit(tally.at_priors * cases / repeats, groups, ceiling)
    atypical, tail = min(tally.atypical / repeats, cases), classifier.decision.least_typicality
    as_theory = normal and (atypical < 0.5 or special.gammainc(atypical, cases * tail) > 0.01)
    # The upper 95% limit, by Jeffreys's prior.
    share = 0.0 if as_theory else float(special.betaincinv(atypical + 0.5, cases - atypical + 0.5, 0.95))
    decision, typicality = classifier.decision, replace(classifier.typicality, held_out_share=share)
    return replace(classifier, decision=replace(decision, calibration=calibration), typicality=typicality)


def with_usual(classifier: FittedMethod, tally: Tally | None, repeats: int) -> FittedMethod:
    if tally is None or tally.remoteness is None:
        return classifier
    return replace(classifier, typicality=classifier.typicality.with_usual(tally.remoteness / repeats))


def record_frequency(terms: Sequence[str], folds: CrossValidated, record: Recorder) -> None:
    ranked = sorted(dict.fromkeys(terms), key=lambda term: -folds.chosen[term])
    record.table(
        "selection.frequency", ranked, [[folds.chosen[term], folds.chosen[term] / folds.fitted] for term in ranked]
    )


def record_subset_accuracy(sizes: Mapping[str, int], folds: CrossValidated, record: Recorder) -> None:
    """Fills in `selection.subsets`, from the methods that were held to these sizes."""
    for name, size in sizes.items():
        table, tally = record.tables["selection.subsets"], folds.summary and folds.summary.tallies.get(name)
        if tally and all(failed != name for failed, _ in folds.failures):
            accuracy = float(tally.confusion.trace() / tally.confusion.sum())
            table.values[table.rows.index(str(size))][table.columns.index("accuracy")] = accuracy


@notice("few_folds", "info")
def _few_folds(units: int, noun: str, folds: int) -> str:
    return f"With {counted(units, noun)} there are {units} folds, not {folds}: one {noun} in each."
