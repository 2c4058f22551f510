"""`data`, `groups`, the descriptive tables, `anova` and `pca`, with the notices about columns."""

import numpy as np

from ldaspec import limits
from ldaspec.analyses.scoring import Scored
from ldaspec.analyses.study import Study
from ldaspec.errors import Undefined
from ldaspec.fitting.fit import FullRank, Prepared
from ldaspec.methods.registry import needs_full_rank
from ldaspec.results.recorder import Recorder
from ldaspec.stats.hypotheses import univariate
from ldaspec.stats.matrices import column_squares, ratio
from ldaspec.stats.rank import tolerances
from ldaspec.wording import listed, quoted

_NEARLY_COLLINEAR = 0.001


def record_data(study: Study, scored: Scored, record: Recorder) -> None:
    dataset, rows, main = study.dataset, study.dataset.rows, study.main
    record.counts(
        "data",
        rows_read=rows.read,
        rows_used=rows.used,
        rows_filtered=rows.filtered,
        rows_incomplete=rows.incomplete,
        rows_unlabelled=rows.unlabelled,
        cases=dataset.group_cases.sum(),
    )
    if (tally := next(iter(scored.training.values()), None)) and tally.by_subject is not None:
        record.counts("data", subjects=np.count_nonzero(tally.by_subject.any(axis=1)))
    record.value("data.predictors", (study.classifiers[0].model.features if study.rule else main.features).names)
    record.value("data.candidates", main.candidates.features.names)
    if dataset.left_out:
        record.table("data.left_out", [name for name, _ in dataset.left_out], [[why] for _, why in dataset.left_out])
    record.notices(dataset.notices)


def record_descriptives(study: Study, record: Recorder) -> None:
    found, groups = study.main.candidates, study.setup.groups
    names, summary = found.features.names, found.features.summarize(study.main.view.summary)
    mean = summary.mean + summary.origin
    if found.components:  # they are centred, so anything but 0 is rounding, which `diff` would report as a change
        mean[found.features.numeric] = 0
    record.table("overall", names, np.column_stack([mean, summary.total_sd]))
    if study.spec.group:
        record.table("groups", groups, zip(study.dataset.group_cases, study.setup.decision.priors, strict=True))
        record.table("means", groups, summary.means + summary.origin, names)
        squares = np.array([column_squares(root) for root in summary.within_groups])
        record.table("sds", groups, np.sqrt(ratio(squares, summary.counts[:, None] - 1)), names)
        wilks, f, p = univariate(summary)
        record.table("anova", names, np.column_stack(np.broadcast_arrays(wilks, f, summary.groups - 1, summary.df, p)))
    with record.attempt("covariance, correlation", "The covariance matrix"):
        if len(names) > limits.MATRIX_PREDICTORS:
            raise Undefined(f"it is listed for up to {limits.MATRIX_PREDICTORS:,} predictors")
        covariance, sd = ratio(summary.within.T @ summary.within, summary.df), summary.pooled_sd
        correlation = np.clip(ratio(covariance, np.outer(sd, sd)), -1, 1)
        np.fill_diagonal(correlation, 1)
        record.table("covariance", names, covariance, names)
        record.table("correlation", names, correlation, names)
    if found.components:
        variances = found.components.variances
        shares, components = variances / found.components.total_variance, names[: len(variances)]
        record.table("pca.variance", components, np.column_stack([variances, shares, np.cumsum(shares)]))
        record.table(
            "pca.loadings", found.measured.take(found.measured.numeric).names, found.components.loadings, components
        )


def record_columns(study: Study, record: Recorder) -> None:
    """What was dropped or is in doubt, for each method's predictors."""
    for method in study.spec.methods or (None,):
        prepared = study.fit.prepared(method)
        if constant := prepared.candidates.constant:
            verb = "has" if len(constant) == 1 else "have"
            message = f"{quoted(constant, most=12)} {verb} the same value in every row, and so took no part."
            record.notice(
                "constant_column", "warning", f"{message} List such columns in `except` to say so in the spec."
            )
        if isinstance(prepared.linear, FullRank):
            _notice_collinear(prepared, prepared.linear, record, dropped=method is not None and needs_full_rank(method))
    if isinstance(study.main.linear, FullRank):
        model, summary = study.linear()
        tolerance = tolerances(summary)
        record.table("collinearity", model.features.names, np.column_stack([tolerance, 1 / tolerance]))
        if close := [model.features.names[column] for column in np.flatnonzero(tolerance < _NEARLY_COLLINEAR)]:
            record.notice(
                "near_collinear",
                "warning",
                f"The other predictors explain over 99.9% of the variation within groups in {quoted(close, most=12)}. "
                "The classification stands, but their separate coefficients are unstable and should not be "
                "interpreted. To interpret them, leave one out with `except`.",
            )


def _notice_collinear(prepared: Prepared, linear: FullRank, record: Recorder, dropped: bool) -> None:
    names, collinear = prepared.features.names, linear.rank.collinear
    if not collinear:
        return
    clauses = [
        f"`{names[column]}` follows exactly from {quoted((names[part] for part in parts), most=6) or 'the others'}"
        for column, parts in collinear.items()
    ]
    it = "it" if len(clauses) == 1 else "them"
    effect = f"The rule leaves {it} out" if dropped else f"The tests and Mahalanobis distances leave {it} out"
    transform = prepared.view.setup.transform
    if transform.mixes_columns and len(clauses) == 1:
        cause = f"After `{transform.steps[-1].kind}` a row's values sum to 0, so {clauses[0]}."
        record.notice("collinear", "info", f"{cause} {effect}, which loses nothing.")
    else:
        message = (
            f"{listed(clauses, most=8)}. {effect}, which loses nothing. Use `except` to choose which predictor goes."
        )
        record.notice("collinear", "warning", message)
