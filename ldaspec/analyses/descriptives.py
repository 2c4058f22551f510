"""`data`, `groups`, the descriptive tables, `anova`, `pca` and `pls`."""

from collections.abc import Sequence

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Floats
from ldaspec.data.dataset import Dataset
from ldaspec.errors import Undefined
from ldaspec.fitting.fit import Prepared
from ldaspec.fitting.prepare.features import Features
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.stats.components.pls import PlsComponents
from ldaspec.stats.components.principal import Components
from ldaspec.stats.inference import effect_sizes
from ldaspec.stats.inference.hypotheses import univariate
from ldaspec.stats.matrices import column_squares, ratio
from ldaspec.stats.summary import Summary
from ldaspec.wording import counted


def record_data(dataset: Dataset, main: Prepared, final: Features, subjects: int, record: Recorder) -> None:
    """`final` are the main method's features."""
    rows = dataset.rows
    record.several(
        "data",
        rows_read=rows.read,
        rows_used=rows.used,
        rows_filtered=rows.filtered,
        rows_incomplete=rows.incomplete,
        rows_unlabelled=rows.unlabelled,
        cases=dataset.group_cases.sum(),
    )
    if subjects:
        record.value("data.subjects", subjects)
    record.value("data.predictors", final.names)
    record.value("data.candidates", main.candidates.features.names)
    if dataset.left_out:
        record.table("data.left_out", [name for name, _ in dataset.left_out], [[why] for _, why in dataset.left_out])
    if dataset.nondetects:
        record.table("data.nondetects", dataset.nondetects, dataset.nondetects.values(), dataset.labels or ["all"])
    record.note(*dataset.notices)


def record_descriptives(main: Prepared, group_cases: Floats, record: Recorder) -> None:
    offered, groups = main.candidates, main.view.setup.groups
    names, summary = offered.features.names, offered.features.summarize(main.view.summary)
    mean = summary.mean + summary.origin
    if offered.components:  # they are centred, so anything but 0 is rounding, which `diff` would report as a change
        mean[offered.features.numeric] = 0
    record.table("overall", names, np.column_stack([mean, summary.total_sd]))
    if len(groups) > 1:
        record.table("groups", groups, zip(group_cases, main.view.setup.decision.priors, strict=True))
        record.table("means", groups, summary.means + summary.origin, names)
        squares = np.array([column_squares(root) for root in summary.within_groups])
        record.table("sds", groups, np.sqrt(ratio(squares, summary.counts[:, None] - 1)), names)
        _record_anova(main, names, summary, record)
    with record.attempt("covariance correlation", "The covariance matrix"):
        if len(names) > limits.MATRIX_PREDICTORS:
            raise Undefined(f"it is listed for up to {limits.MATRIX_PREDICTORS:,} predictors")
        covariance, sd = ratio(summary.within.T @ summary.within, summary.df), summary.pooled_sd
        correlation = np.clip(ratio(covariance, np.outer(sd, sd)), -1, 1)
        np.fill_diagonal(correlation, 1)
        record.table("covariance", names, covariance, names)
        record.table("correlation", names, correlation, names)
    if offered.components:
        _record_components(offered.components, names, offered.measured.take(offered.measured.numeric).names, record)


def _record_anova(main: Prepared, names: Sequence[str], summary: Summary, record: Recorder) -> None:
    """Only the predictors of plain LDA have an F to remove."""
    (wilks, f, p), degrees = univariate(summary), (summary.groups - 1, summary.df)
    removals = {}
    if main.linear_model:
        model, fitted = main.linear_fit()
        removals = dict(zip(model.features.names, effect_sizes.f_to_remove(fitted), strict=True))
    ends = effect_sizes.eta2_limits(f if len(names) <= limits.MATRIX_PREDICTORS else f * np.nan, *degrees)
    given_others = np.array([removals.get(name, np.nan) for name in names])
    sizes = (*effect_sizes.variance_explained(f, *degrees), given_others, *ends)
    record.table("anova", names, np.column_stack(np.broadcast_arrays(wilks, f, *degrees, p, *sizes)))


def _record_components(components: Components, names: Sequence[str], measured: Sequence[str], record: Recorder) -> None:
    shares, names = components.variances / components.total_variance, names[: len(components.variances)]
    variance = [components.variances, shares, np.cumsum(shares)]
    if isinstance(components, PlsComponents):
        variance += [components.group_shares, np.cumsum(components.group_shares)]
        record.table("pls.variance", names, np.column_stack(variance))
        record.table("pls.weights", measured, components.weights, names)
        record.table("pls.vip", measured, components.vip[:, None])
        if components.saturated:
            record.note(_saturated(len(names)).on("pls"))
    else:
        record.table("pca.variance", names, np.column_stack(variance))
        record.table("pca.loadings", measured, components.loadings, names)


@notice("saturated", "info")
def _saturated(components: int) -> str:
    return (
        f"PLS stops at {counted(components, 'component')}, which already fit these rows' groups all but exactly. With "
        "more, the spread within groups would be only rounding error."
    )
