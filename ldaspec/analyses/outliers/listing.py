"""`outliers`: the rows that lie furthest from their centre."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from ldaspec.analyses.outliers.influence import outliers_notice
from ldaspec.analyses.sampling import Plotted
from ldaspec.analyses.scoring import Scored
from ldaspec.engine.picked import Picked
from ldaspec.fitting.prepare.screen import Screen
from ldaspec.fitting.view import View
from ldaspec.results.exhibits import OutlierPoints
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder, labelled
from ldaspec.stats.matrices import to_nine_digits
from ldaspec.wording import quoted

_LEAST_LISTED = 10


def record_outliers(screen: Screen, view: View, scored: Scored, plotted: Plotted, rows: int, record: Recorder) -> None:
    """`plotted` is the sample for the figures, out of so many `rows`."""
    setup = view.setup
    largest, excludes = scored.largest, setup.outliers.excludes
    assert largest is not None
    rule, centres = screen.model.rule, np.flatnonzero(screen.model.rule.counts > 1)
    finite = centres[np.isfinite(screen.cutoffs[centres])]
    expected = float(rule.counts[finite] @ screen.tail(screen.cutoffs[finite], finite))
    expected *= 1 if setup.design_effects is None else rows / view.summary.cases
    record.several("outliers", count=scored.flagged)
    record.value("outliers.expected", expected)
    record.value("outliers.own_covariance", [setup.groups[group] for group in np.flatnonzero(rule.has_own)])
    if excludes:
        record.several("data", rows_excluded=scored.flagged_rows)
    _record_largest(setup.groups, screen, largest, max(scored.flagged_rows, _LEAST_LISTED), record)
    record.exhibits.outliers = _points(rows, screen, largest, plotted)
    _note_unreachable(setup.groups, screen, record)
    # A few flags are what chance gives; only an excess, or a row far past the cutoff, is worth a word.
    extreme = (
        screen.tail(largest["d2"][:1], screen.centre(largest["group"][:1]))[0] * max(rule.counts.sum(), rows) < 0.01
    )
    if scored.flagged and not excludes and (extreme or special.pdtrc(scored.flagged - 1, expected) < 0.01):
        leading = list(map(str, largest["id"][: min(scored.flagged_rows, 5)]))
        record.note(outliers_notice(view, screen, scored, leading, record.values.get("verdict.groups_p")))


def _record_largest(groups: Sequence[str], screen: Screen, largest: Picked, count: int, record: Recorder) -> None:
    rows = np.flatnonzero(~np.isnan(largest["d2"]))[:count]
    rows = rows[np.argsort(-to_nine_digits(largest["d2"][rows]), kind="stable")]
    d2, group, rule = largest["d2"][rows], largest["group"][rows], screen.model.rule
    centre = screen.centre(group)
    # Leverage belongs to least squares with each case counted once.
    leverage = np.full(len(d2), np.nan) if screen.as_new else d2 / screen.reference.df[centre] + 1 / rule.counts[centre]
    labels = labelled(group if len(groups) > 1 else group - 1, groups)
    columns = (d2, screen.cutoffs[centre], screen.tail(d2, centre), leverage, labels, screen.flagged(d2, group))
    record.table("outliers.largest", largest["id"][rows], zip(*columns, strict=True))


def _note_unreachable(groups: Sequence[str], screen: Screen, record: Recorder) -> None:
    rule = screen.model.rule
    beyond = (screen.cutoffs > rule.reference.largest) & (rule.counts > 1) & np.isfinite(screen.cutoffs)
    if screen.as_new or not beyond.any():
        return
    some = [] if beyond[rule.counts > 1].all() else [groups[k] for k in np.flatnonzero(beyond).tolist()]
    largest, cutoff = float(rule.reference.largest[beyond].max()), float(screen.cutoffs[beyond].max())
    record.note(_unreachable_cutoff(some, largest, cutoff).on("outliers"))


@notice("unreachable_cutoff")
def _unreachable_cutoff(groups: Sequence[str], largest: float, cutoff: float) -> str:
    return (
        f"In so small a sample no row{f' of {quoted(groups)}' if groups else ''} can have a D² above {largest:.3g}, so "
        f"the cutoff of {cutoff:.3g} could not flag one however wrong it was. "
        "Use `outliers exact(0.999)`, which allows for the sample's size."
    )


def _points(rows: int, screen: Screen, largest: Picked, plotted: Plotted) -> OutlierPoints:
    rest = ~np.isin(plotted.columns["row"], largest["row"])
    columns = {name: np.concatenate([largest[name], plotted.columns[name][rest]]) for name in ("id", "row", "group")}
    d2 = np.concatenate([largest["d2"], plotted.measured(screen.d2)[rest]])
    # The largest rows stand for themselves, and the sampled ones for all the others.
    stands_for = np.ones(len(d2))
    stands_for[len(largest["row"]) :] = (rows - len(largest["row"])) / max(rest.sum(), 1)
    falling = np.argsort(-d2, kind="stable")[: np.count_nonzero(~np.isnan(d2))]
    tail, variables = np.zeros(len(d2)), len(screen.model.features)
    tail[falling] = (np.cumsum(stands_for[falling]) - stands_for[falling] / 2) / stands_for[falling].sum()
    order = falling[np.argsort(columns["row"][falling])]
    d2, group = d2[order], columns["group"][order]
    return OutlierPoints(
        rows,
        list(map(str, columns["id"][order])),
        columns["row"][order] + 1,
        group,
        d2,
        screen.cutoffs[screen.centre(group)],
        screen.flagged(d2, group),
        tail[order],
        variables,
    )
