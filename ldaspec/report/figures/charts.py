"""Charts with a labelled row for each predictor, method or group."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.report.drawing.axis import Axis, extent
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.legend import box_key, legend_under
from ldaspec.report.drawing.panel import AXIS_LINE, Panel
from ldaspec.report.drawing.shapes import Box, Drawing, Paint
from ldaspec.report.drawing.style import DASHED, FAINT, GREY, INK, SMALL, WHITE, WIDTH, look_of, tint
from ldaspec.report.drawing.typeface import block_width, wrapped_apart
from ldaspec.report.figures.lookup import evaluation_phrases, floats
from ldaspec.report.findings import Findings
from ldaspec.report.text.numbers import Style, percent
from ldaspec.report.text.phrases import sentences
from ldaspec.wording import spelled

_BAR = Paint(fill="#5b6b7a")
_GUIDE = Paint(stroke=FAINT, width=0.4)
_MOST_ROWS = 20
_PAGE_ONE_ROWS = 15
_GUTTER = 22.0
_STATUSES = {"assigned": 1.0, "undetermined": 0.35, "atypical": 0.0}  # how strong a fill each has


@dataclass(frozen=True)
class _Rows:
    """Row labels, drawn to the left of x = 0."""

    drawing: Drawing
    count: int
    pitch: float
    room: float  # the width that the labels leave

    @classmethod
    def labelled(cls, labels: Sequence[str], height: float = 250) -> _Rows:
        two_lines = 19 * len(labels) <= height
        names = wrapped_apart(labels, 150 if two_lines else 190, SMALL, 1 + two_lines)
        pitch = 19 if any(len(lines) > 1 for lines in names) else max(10.5, min(16, 130 / len(labels)))
        drawing = Drawing()
        for row, lines in enumerate(names):
            drawing.text(lines, -6, (row + 0.5) * pitch, SMALL, "end")
        return cls(drawing, len(labels), pitch, WIDTH - block_width(names, SMALL) - 16)

    def panel(self, x: Axis, left: float = 0.0) -> Panel:
        """Its y is the row's number, from 0 at the top."""
        panel = Panel(self.drawing, x, Axis(self.count - 0.3, -0.5, self.pitch * (self.count + 0.2)), left)
        for row in range(self.count):
            panel.horizontal(row, _GUIDE)
        return panel

    def bar(self, panel: Panel, row: int, start: float, end: float) -> Box:
        half = min(0.32, 4.5 / self.pitch)
        return panel.area((start, end), (row + half, row - half))

    def bars(self, panel: Panel, values: Floats) -> None:
        self.drawing.boxes([self.bar(panel, row, 0, end) for row, end in enumerate(values) if np.isfinite(end)], _BAR)
        panel.vertical(0, AXIS_LINE)
        panel.bottom_axis()

    def note(self, panel: Panel, texts: Sequence[str]) -> None:
        """A column of figures to the right."""
        right = panel.box.right + 8 + block_width([texts], SMALL)
        for row, text in enumerate(texts):
            self.drawing.text(text, right, (row + 0.5) * self.pitch, SMALL, "end")


def _largest(sizes: Floats, most: int) -> Ints:
    return np.argsort(-np.nan_to_num(sizes), kind="stable")[:most]


def _top_note(shown: int, total: int, which: str) -> str:
    return f"The {shown} of {total:,} {which} are shown." if shown < total else ""


def structure(f: Findings) -> Picture | None:
    table = f.table("canonical.structure")
    if not table or len(table.rows) < 2 or not table.columns:
        return None
    functions = table.columns[:3]
    values = floats(table.values)[:, : len(functions)]
    # The strongest on each function take turns, so that a later function's predictors aren't crowded out.
    ranks = np.argsort(np.argsort(-np.abs(values), axis=0, kind="stable"), axis=0).min(axis=1)
    top = _largest(-ranks.astype(float), _MOST_ROWS)
    top = top[_largest(np.abs(values[top, 0]), _MOST_ROWS)]

    def draw() -> Drawing:
        rows = _Rows.labelled([f.label(table.rows[row]) for row in top])
        width = min(230, (rows.room + _GUTTER) / len(functions) - _GUTTER)
        reach = next((end for end in (0.1, 0.2) if np.abs(values).max() <= end), 1.0)  # wide data has only weak ones
        for index, function in enumerate(functions):
            x = Axis(-reach, reach, width, f"Correlation with {function}", spacing=34)
            rows.bars(rows.panel(x, index * (width + _GUTTER)), values[top, index])
        return rows.drawing

    if len(functions) < len(table.columns):
        which = f"the first three of the {spelled(len(table.columns))} functions"
    else:
        which = "LD1" if len(functions) == 1 else "each function"
    caption = sentences(
        f"Structure coefficients: the pooled within-group correlation of each predictor with {which}.",
        _top_note(len(top), len(table.rows), "predictors that correlate most with a function"),
    )
    return Picture(caption, f"Bar chart of the predictors’ correlations with {which}.", draw)


def selection(f: Findings) -> Picture | None:
    table = f.table("selection.frequency")
    if not table or not any(table.column("share")):
        return None
    shares = floats(table.column("share"))
    top = _largest(shares, _MOST_ROWS)

    def draw() -> Drawing:
        rows = _Rows.labelled([f.label(table.rows[row]) for row in top])
        panel = rows.panel(Axis(0, 100, min(260, rows.room - 30), "Folds in which it was chosen (%)"))
        rows.bars(panel, 100 * shares[top])
        rows.note(panel, [percent(share, 0) for share in shares[top].tolist()])
        return rows.drawing

    caption = sentences(
        "How often each predictor was chosen when the selection was repeated inside each cross-validation fold.",
        _top_note(len(top), len(table.rows), "predictors chosen most often"),
    )
    return Picture(caption, "Bar chart of the share of folds in which each predictor was chosen.", draw)


def drift(f: Findings) -> Picture | None:
    table = f.table("drift.predictors")
    if not table or not np.isfinite(shifts := floats(table.column("within_shift"))).any():
        return None
    top = _largest(np.abs(shifts), _MOST_ROWS)

    def draw() -> Drawing:
        rows = _Rows.labelled([f.label(table.rows[row]) for row in top])
        reach = max(1.0, extent(np.abs(shifts), 0)[1])  # a small drift should look small
        panel = rows.panel(Axis(-reach, reach, min(260, rows.room - 55), "Shift within groups (pooled SDs)"))
        rows.bars(panel, shifts[top])
        rows.note(panel, [Style().score(shift if np.isfinite(shift) else None) for shift in shifts[top].tolist()])
        return rows.drawing

    caption = sentences(
        "Drift of each predictor: how far the new cases lie, on average, from the training means of their predicted",
        "groups, in pooled standard deviations.",
        _top_note(len(top), len(table.rows), "predictors that moved most"),
    )
    return Picture(caption, "Bar chart of each predictor’s shift from the training data.", draw)


def comparison(f: Findings) -> Picture | None:
    for name, how in evaluation_phrases(f).items():
        table = f.table(f"comparison.{name}")
        if table and len(table.rows) > 1:
            limits = floats([table.column(f"accuracy{end}") for end in ("", "_low", "_high")])
            chance = f.value(f"{f.main}.{name}.chance")
            caption = sentences(
                f"Accuracy of each method {how}, with its 95% confidence interval.",
                f"The dashed line is chance, {percent(chance)}." if chance is not None else "",
            )
            alt = "Dot chart of the methods’ accuracies, with confidence intervals."
            methods = list(map(f.method_heading, table.rows))
            return Picture(caption, alt, partial(_draw_comparison, methods, limits, chance))
    return None


def _draw_comparison(methods: Sequence[str], limits: Floats, chance: float | None) -> Drawing:
    rows = _Rows.labelled(methods)
    accuracy, lows, highs = 100 * limits
    low, high = extent(100 * limits, [] if chance is None else [100 * chance])
    panel = rows.panel(Axis(max(low, 0), min(high, 100), min(300, rows.room - 35), "Classified correctly (%)"))
    if chance is not None:
        panel.vertical(100 * chance, Paint(stroke=GREY, width=0.7, dash=DASHED))
    for row in np.flatnonzero(np.isfinite(lows + highs)):
        panel.line([lows[row], highs[row]], row, Paint(stroke=INK, width=0.9))
    known = np.flatnonzero(np.isfinite(accuracy))
    rows.drawing.symbols(panel.place(accuracy[known], known), None, 2.6, Paint(fill=INK))
    panel.bottom_axis()
    rows.note(panel, [percent(share if np.isfinite(share) else None) for share in limits[0].tolist()])
    return rows.drawing


def batch(f: Findings) -> Picture | None:
    table = f.table(f"{f.main}.new.by_group")
    if not table or not (counts := floats([table.column(status) for status in _STATUSES]).T).any():
        return None
    totals = counts.sum(axis=1)
    top = np.sort(_largest(totals, _PAGE_ONE_ROWS))

    def paint(colour: str, strength: float) -> Paint:
        return Paint(fill=tint(colour, strength) if strength else WHITE, stroke=colour, width=0.6)

    def draw() -> Drawing:
        rows = _Rows.labelled([table.rows[group] for group in top], 160)
        panel = rows.panel(Axis(0, 1.02 * totals.max(), min(280, rows.room - 50), "New cases", whole=True))
        for row, group in enumerate(top.tolist()):
            for end, count, strength in zip(counts[group].cumsum(), counts[group], _STATUSES.values(), strict=True):
                if count:
                    rows.drawing.boxes([rows.bar(panel, row, end - count, end)], paint(look_of(group).colour, strength))
        panel.vertical(0, AXIS_LINE)
        panel.bottom_axis()
        rows.note(panel, [f"{total:,.0f}" for total in totals[top]])
        keys = [box_key(status.capitalize(), paint(GREY, strength)) for status, strength in _STATUSES.items()]
        legend_under(keys, WIDTH).draw_under(rows.drawing, panel.x.length / 2)
        return rows.drawing

    caption = sentences(
        "The new cases, by predicted group and status.", _top_note(len(top), len(totals), "groups with most cases")
    )
    return Picture(caption, "Stacked bar chart of the new cases by predicted group and status.", draw)
