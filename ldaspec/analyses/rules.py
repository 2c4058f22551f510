"""Each method's own results: its functions or coefficients, its cutoffs, and the selection behind it."""

import numpy as np
from scipy import special

from ldaspec.analyses.study import Study
from ldaspec.arrays import Floats
from ldaspec.errors import Undefined
from ldaspec.fitting.classifier import Classifier
from ldaspec.results.catalogue import CONSTANT
from ldaspec.results.recorder import Recorder
from ldaspec.rules.gaussian import LinearRule
from ldaspec.rules.logistic import LogisticRule
from ldaspec.stats.matrices import column_squares


def record_rules(study: Study, record: Recorder) -> None:
    for classifier in study.classifiers:
        own, features, rule = record.of(classifier.method.name), classifier.model.features, classifier.model.rule
        origin = features.summarize(study.main.view.summary).origin
        own.value("M.predictors", features.names)
        if classifier.shrinkage:
            own.value("M.shrinkage", classifier.shrinkage)
        if isinstance(rule, LinearRule):
            _record_functions(study, classifier, rule, origin, own)
        if isinstance(rule, LogisticRule):
            _record_logistic(study, classifier, rule, origin, own)
        if classifier.typical is None and len(features):
            why = study.fit.prepared(classifier.method).linear
            assert isinstance(why, Undefined)
            own.unavailable("M.typicality", "Typicality", Undefined(f"{why.reason}. So no case is called atypical"))
    _record_cutoffs(study, record.of(study.classifiers[0].method.name))


def _record_functions(study: Study, classifier: Classifier, rule: LinearRule, origin: Floats, record: Recorder) -> None:
    whitened, priors = rule.covariance.whiten((rule.means + origin).T), classifier.decision.priors
    constants = column_squares(whitened) / -2 + (np.log(priors) if np.ptp(priors) else 0)
    rows = [*classifier.model.features.names, CONSTANT]
    record.table(
        "M.functions", rows, np.vstack([rule.covariance.coefficients(whitened), constants]), study.setup.groups
    )


def _record_logistic(
    study: Study, classifier: Classifier, rule: LogisticRule, origin: Floats, record: Recorder
) -> None:
    name = classifier.method.name
    if rule.inference is None:
        why = "the groups are separated, so the likelihood has no maximum"
        record.unavailable("M.coefficients", f"The coefficient table of `{name}`", Undefined(why))
        record.notice(
            "separation",
            "warning",
            f"The predictors separate some of the groups completely, so the coefficients of `{name}` would be infinite "
            "and its probabilities of 0 and 1 overstate the evidence. Its accuracy is still measured fairly. "
            "For coefficients and probabilities use `method lda`.",
            name,
        )
        return
    # From coefficients about the centre to the slopes, followed by the constant at 0.
    slopes = len(origin)
    recode = np.vstack([np.eye(slopes, slopes + 1, 1), np.append(1, -(rule.centre + origin))])
    coefficients = recode @ rule.coefficients
    errors = np.sqrt([column_squares(root @ recode.T) for root in rule.inference.covariance_roots]).T
    rows, columns = [*classifier.model.features.names, CONSTANT], study.setup.groups[1:]
    record.table("M.coefficients", rows, coefficients, columns)
    record.table("M.standard_errors", rows, errors, columns)
    record.table("M.p", rows, 2 * special.ndtr(-np.abs(coefficients / errors)), columns)
    counts = study.main.view.summary.counts
    chi2 = max(2 * (rule.inference.log_likelihood - float(counts @ np.log(counts / counts.sum()))), 0.0)
    record.value("M.log_likelihood", rule.inference.log_likelihood)
    record.value("M.model.chi2", chi2)
    record.value("M.model.df", slopes * len(columns))
    record.value("M.model.p", special.chdtrc(slopes * len(columns), chi2))


def _record_cutoffs(study: Study, record: Recorder) -> None:
    """For two groups, where the main rule's decision depends on LD1 alone."""
    main, functions = study.classifiers[0], study.rule and study.rule.functions
    if not functions or not functions.names or not study.canonical or len(study.setup.groups) != 2:
        return
    rule, decision = main.model.rule, main.decision
    if (
        not isinstance(rule, LinearRule)
        or main.method.estimator == "mcd"
        or main.shrinkage != study.canonical.rule.covariance.shrinkage
    ):
        return
    first, second = ((study.canonical.rule.means - functions.centre) @ functions.coefficients)[:, 0]

    def score_at(log_odds: float) -> float:
        return float(
            (first + second) / 2 + (log_odds - np.log(decision.priors[1] / decision.priors[0])) / (second - first)
        )

    costs = 1 - np.eye(2) if decision.costs is None else decision.costs
    stakes = costs[0, 1] - costs[0, 0], costs[1, 0] - costs[1, 1]
    if min(stakes) <= 0:
        return
    turning = float(np.log(stakes[0] / stakes[1]))
    record.value("M.cutoff", score_at(turning))
    sure = float(special.logit(decision.least_posterior))
    if sure > -abs(turning):
        low, high = sorted([score_at(min(-sure, turning)), score_at(max(sure, turning))])
        record.value("M.cutoff_low", low)
        record.value("M.cutoff_high", high)


def record_selection(study: Study, record: Recorder) -> None:
    steps = [
        ["enter" if step.entered else "remove", name, step.test.f, step.test.p, step.wilks]
        for name, step in study.main.steps
    ]
    record.table("selection.steps", range(1, len(steps) + 1), steps)
    if not len(study.main.features):
        record.notice(
            "nothing_selected",
            "warning",
            "No predictor met the criterion of `select`, so the rule is the priors alone and puts every case in "
            "one group. To see the analysis with all the predictors, remove `select`.",
        )
