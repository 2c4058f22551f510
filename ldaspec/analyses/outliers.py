"""`outliers`: the rows that lie furthest from their centre."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ldaspec.analyses.result_set import OutlierPoints
from ldaspec.analyses.scoring import Scored
from ldaspec.analyses.study import Study
from ldaspec.engine.picked import Picked
from ldaspec.errors import Undefined
from ldaspec.fitting.classifier import Scorer
from ldaspec.fitting.prepare.screen import Screen
from ldaspec.results.recorder import Recorder, labelled, named_cases
from ldaspec.wording import counted, quoted

_LEAST_LISTED = 10


def record_outliers(study: Study, scored: Scored, plotted: Mapping[str, NDArray[Any]], record: Recorder) -> None:
    screen, largest = study.screen, scored.largest
    if isinstance(screen, Undefined):
        record.unavailable(
            "outliers", "The outlier screen", screen, "warning" if "outliers" in study.spec.places else "info"
        )
    if not isinstance(screen, Screen) or largest is None:
        return
    rule, centres = screen.model.rule, np.flatnonzero(screen.model.rule.counts > 1)
    finite = centres[np.isfinite(screen.cutoffs[centres])]
    expected = float(rule.counts[finite] @ screen.tail(screen.cutoffs[finite], finite))
    record.counts("outliers", count=scored.flagged)
    record.value("outliers.expected", expected)
    if study.fit.exclusion:
        record.counts("data", rows_excluded=scored.flagged_rows)
    _record_largest(study, screen, largest, max(scored.flagged_rows, _LEAST_LISTED), record)
    record.results.exhibits.outliers = _points(study, screen, largest, plotted)
    _notice_unreachable(study, screen, record)
    # A few flags are what chance gives; only an excess, or a row far past the cutoff, is worth a warning.
    extreme = screen.tail(largest["d2"][:1], screen.centre(largest["group"][:1]))[0] * rule.counts.sum() < 0.01
    if scored.flagged and not study.fit.exclusion and (extreme or special.pdtrc(scored.flagged - 1, expected) < 0.01):
        names = named_cases(largest["id"][: min(scored.flagged_rows, 5)], "row")
        record.notice(
            "outliers_flagged",
            "warning",
            f"{counted(scored.flagged_rows, 'row')} {'is' if scored.flagged_rows == 1 else 'are'} further from the "
            f"centre than chance explains ({'led by ' if scored.flagged_rows > 5 else ''}{names}), and can distort "
            "the results. Check the measurements; to refit without them, add `action = exclude` to `outliers`.",
        )


def _record_largest(study: Study, screen: Screen, largest: Picked, count: int, record: Recorder) -> None:
    rows = np.flatnonzero(~np.isnan(largest["d2"]))[:count]
    rows = rows[np.argsort(-largest["d2"][rows], kind="stable")]
    d2, group, rule = largest["d2"][rows], largest["group"][rows], screen.model.rule
    centre = screen.centre(group)
    # Leverage belongs to least squares, so a robust distance has none.
    leverage = np.full(len(d2), np.nan) if screen.robust else d2 / rule.df + 1 / rule.counts[centre]
    labels = labelled(group if study.spec.group else group - 1, study.setup.groups)
    columns = (d2, screen.cutoffs[centre], screen.tail(d2, centre), leverage, labels, screen.flagged(d2, group))
    record.table("outliers.largest", largest["id"][rows], zip(*columns, strict=True))


def _notice_unreachable(study: Study, screen: Screen, record: Recorder) -> None:
    rule = screen.model.rule
    beyond = (screen.cutoffs > rule.reference.largest) & (rule.counts > 1) & np.isfinite(screen.cutoffs)
    if screen.robust or not beyond.any():
        return
    whose = (
        "" if beyond[rule.counts > 1].all() else f" of {quoted(study.setup.groups[k] for k in np.flatnonzero(beyond))}"
    )
    record.notice(
        "unreachable_cutoff",
        "warning",
        f"In so small a sample no row{whose} can have a D² above {rule.reference.largest[beyond].max():.3g}, so the "
        f"cutoff of {screen.cutoffs[beyond].max():.3g} could not flag one however wrong it was. "
        "Use `outliers exact(0.999)`, which allows for the sample's size.",
        "outliers",
    )


def _points(study: Study, screen: Screen, largest: Picked, plotted: Mapping[str, NDArray[Any]]) -> OutlierPoints:
    rest = ~np.isin(plotted["row"], largest["row"])
    columns = {name: np.concatenate([largest[name], plotted[name][rest]]) for name in ("id", "row", "group")}
    d2 = np.concatenate([largest["d2"], screen.d2(Scorer(plotted["x"]), plotted["group"])[rest]])
    # The largest rows stand for themselves, and the sampled ones for all the others.
    stands_for = np.ones(len(d2))
    stands_for[len(largest["row"]) :] = (study.dataset.rows.used - len(largest["row"])) / max(rest.sum(), 1)
    falling = np.argsort(-d2, kind="stable")[: np.count_nonzero(~np.isnan(d2))]
    tail, variables = np.zeros(len(d2)), len(screen.model.features)
    tail[falling] = (np.cumsum(stands_for[falling]) - stands_for[falling] / 2) / stands_for[falling].sum()
    order = falling[np.argsort(columns["row"][falling])]
    d2, group = d2[order], columns["group"][order]
    return OutlierPoints(
        study.dataset.rows.used,
        list(map(str, columns["id"][order])),
        columns["row"][order] + 1,
        group,
        d2,
        screen.cutoffs[screen.centre(group)],
        screen.flagged(d2, group),
        special.chdtri(variables, tail[order]),
        variables,
    )
