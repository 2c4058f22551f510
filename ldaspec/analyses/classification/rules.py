"""Each method's own results: its functions or coefficients, its cutoffs, and the selection behind it."""

from collections.abc import Sequence

import numpy as np

from ldaspec.errors import Undefined
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.fit import Fit, Prepared
from ldaspec.fitting.functions import Functions
from ldaspec.fitting.prepare.subsets import Subsets
from ldaspec.language.statements.preparation import Criterion
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.rules.linear import LinearRule
from ldaspec.rules.rule import Terms


def record_rules(fit: Fit, classifiers: Sequence[FittedMethod], record: Recorder) -> None:
    for classifier in (one for one in classifiers if one.method.fitted):
        of_method, features, rule = record.of(classifier.method.name), classifier.model.features, classifier.model.rule
        of_method.value("M.predictors", features.names)
        if rule.shrinkage:
            of_method.value("M.shrinkage", rule.shrinkage)
        summary = features.summarize(fit.view.summary)
        rule.record(Terms(features.names, fit.view.setup.groups, classifier.decision.priors, summary), of_method)
        if not classifier.typicality.exists and len(features):
            why = fit.prepared(classifier.method).linear
            cause = why.reason if isinstance(why, Undefined) else "the components were fitted to the groups"
            reason = f"{cause}, and no held-out rows show how far a member lies. So no case is called atypical"
            of_method.unavailable("M.typicality", "Typicality", Undefined(reason))


def record_checks(classifiers: Sequence[FittedMethod], groups: Sequence[str], record: Recorder) -> None:
    """What stands behind the confidence and the typicality of new cases."""
    for classifier in classifiers:
        of_method, typicality = record.of(classifier.method.name), classifier.typicality
        if calibration := classifier.decision.calibration:
            of_method.value("M.temperature", calibration.temperature)
        has_own = np.flatnonzero(typicality.exact.rule.has_own).tolist() if typicality.exact else []
        of_method.value("M.typicality_tests", [*["exact"] * bool(typicality.exact), *typicality.usual])
        of_method.value("M.own_covariance", [groups[group] for group in has_own])


def record_cutoffs(main: FittedMethod, canonical: LinearRule, functions: Functions, record: Recorder) -> None:
    """For two groups, where the main rule's decision depends on LD1 alone."""
    rule, decision = main.model.rule, main.decision
    if len(decision.priors) != 2 or not functions.names or not canonical.shares_covariance_with(rule):
        return
    first, second = ((canonical.means - functions.centre) @ functions.coefficients)[:, 0]

    def score_at(log_odds: float) -> float:
        return float(
            (first + second) / 2 + (log_odds - np.log(decision.priors[1] / decision.priors[0])) / (second - first)
        )

    if np.isinf(turning := decision.turning_log_odds):
        return
    record.value("M.cutoff", score_at(turning))
    if zone := decision.undetermined_log_odds:
        low, high = sorted(map(score_at, zone))
        record.value("M.cutoff_low", low)
        record.value("M.cutoff_high", high)


def record_selection(main: Prepared, record: Recorder) -> None:
    if main.subsets:
        _record_subsets(main.subsets, record)
    else:
        _record_steps(main, record)
    if not len(main.features):
        record.note(_nothing_selected())


def _record_subsets(subsets: Subsets, record: Recorder) -> None:
    """Their accuracy is left for cross-validation to fill in."""
    terms, best = list(subsets.offered.by_term()), subsets.by_size.values()
    record.exhibits.subsets = members = [[terms[term] for term in subset.terms] for subset in best]
    cells = ([", ".join(names), subset.wilks, subset.bic, None] for names, subset in zip(members, best, strict=True))
    record.table("selection.subsets", subsets.by_size, cells)


def _record_steps(main: Prepared, record: Recorder) -> None:
    steps = [
        ["enter" if step.entered else "remove", name, step.test.f, step.test.p, step.wilks] for name, step in main.steps
    ]
    record.table("selection.steps", range(1, len(steps) + 1), steps)
    setup = main.view.setup
    if setup.select and Criterion() in (setup.select.enter, setup.select.stay):
        record.value("selection.threshold", Criterion().for_data(len(main.candidates.features), setup.df).value)


@notice("nothing_selected")
def _nothing_selected() -> str:
    return (
        "No predictor met the criterion of `select`, so the rule is the priors alone and puts every case in "
        "one group. To see the analysis with all the predictors, remove `select`."
    )
