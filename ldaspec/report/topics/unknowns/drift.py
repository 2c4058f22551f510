"""Whether new cases resemble the training data."""

import numpy as np

from ldaspec.report.charts.sample import floats
from ldaspec.report.drawing.axis import Axis, extent
from ldaspec.report.drawing.bars import MOST_BARS, LabelledRows, largest, top_note
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.shapes import Drawing
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, field_of, first_rows, numeric, words
from ldaspec.report.text.markup import N, see
from ldaspec.report.text.numbers import Style, count, significant, to_place
from ldaspec.report.text.phrases import sentences
from ldaspec.wording import counted


def drift_outcome(f: Findings, reference: str = "") -> str:
    rows = [row for row in f.rows("drift.predictors") if row.within_shift is not None]
    if not rows:
        return ""
    top = max(rows, key=lambda row: abs(row.within_shift))
    shift = f"{f.style.score(abs(top.within_shift))} SDs {'above' if top.within_shift > 0 else 'below'}"
    if f.notices("drift"):
        return f"The new cases have drifted: {f.column(top.label)} lies {shift} its training means{reference}."
    return f"The largest drift is in {f.column(top.label)}, {shift} its training means{reference}."


def drift(f: Findings) -> str:
    cases = max((row.n or 0 for row in f.rows("drift.predictors")), default=0)
    if cases < 2:
        return ""
    noise = (
        f"With {counted(cases, 'case')}, "
        f"sampling alone moves a mean by up to about {significant(2 / cases**0.5, 2)} SDs."
    )
    return sentences(drift_outcome(f, see("drift") + see("drift", kind="figure")), noise)


def drift_methods(f: Findings) -> str:
    if not f.rows("drift.predictors"):
        return ""
    return (
        "Drift was measured as the mean difference between the new cases and the training means of their predicted "
        "groups, in pooled standard deviations."
    )


def drift_table(f: Findings) -> Grid | None:
    every = sorted(f.rows("drift.predictors"), key=lambda row: -abs(row.within_shift or 0))
    rows, cut = first_rows(every, "predictors", "drift.predictors", 25)
    if not rows:
        return None
    places = [f.style.place([row.training_mean, row.mean]) - 1 for row in rows]
    return Grid(
        "Drift of the new cases from the training data, largest first",
        [
            words("Predictor", (f.label(row.label) for row in rows)),
            field_of(N, rows, "n", count),
            numeric("Training", map(to_place, (row.training_mean for row in rows), places), "Mean"),
            numeric("New", map(to_place, (row.mean for row in rows), places), "Mean"),
            field_of("Overall", rows, "shift", f.style.score, "Shift, in SDs"),
            field_of("Within groups", rows, "within_shift", f.style.score, "Shift, in SDs"),
            field_of("SD ratio", rows, "sd_ratio", f.style.score),
        ],
        [
            "The overall shift also moves when the mix of groups changes. The shift within groups, and the ratio of "
            "new to training SD, take each case from the training mean of its predicted group.",
            cut,
        ],
    )


def drift_figure(f: Findings) -> Picture | None:
    table = f.table("drift.predictors")
    if not table or not np.isfinite(shifts := floats(table.column("within_shift"))).any():
        return None
    top = largest(np.abs(shifts), MOST_BARS)

    def draw() -> Drawing:
        rows = LabelledRows.labelled([f.label(table.rows[row]) for row in top])
        reach = max(1.0, extent(np.abs(shifts), 0)[1])  # a small drift should look small
        panel = rows.panel(Axis(-reach, reach, min(260, rows.room - 55), "Shift within groups (pooled SDs)"))
        rows.bars(panel, shifts[top])
        rows.note(panel, [Style().score(shift if np.isfinite(shift) else None) for shift in shifts[top].tolist()])
        return rows.drawing

    caption = sentences(
        "Drift of each predictor: how far the new cases lie, on average, from the training means of their predicted",
        "groups, in pooled standard deviations.",
        top_note(len(top), len(table.rows), "predictors that moved most"),
    )
    return Picture(caption, "Bar chart of each predictor’s shift from the training data.", draw)
