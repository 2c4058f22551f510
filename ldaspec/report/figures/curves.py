"""ROC curves, and the trade-off between how many cases are assigned and how well."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from itertools import pairwise

import numpy as np

from ldaspec.report.drawing.axis import Axis, extent
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.geometry import simplified
from ldaspec.report.drawing.legend import legend_beside, line_key
from ldaspec.report.drawing.panel import Panel
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import DASHED, DOTTED, GREY, INK, RULE, WHITE
from ldaspec.report.figures.lookup import evaluation_phrases, group_names
from ldaspec.report.findings import Findings
from ldaspec.report.text.numbers import percent
from ldaspec.report.text.phrases import sentences
from ldaspec.results.exhibits import Curve

# Methods are told apart by dash and by grey, since colour means a group.
_METHOD_LINES = [
    Paint(stroke=colour, width=width, dash=dash)
    for colour, width in ((INK, 1.1), ("#8c8c8c", 1.4))
    for dash in ((), DASHED, DOTTED, (6, 2, 1, 2))
]
_SIDE = 165.0
_LANDMARKS = (0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def roc(f: Findings) -> Picture | None:
    for name, how in evaluation_phrases(f).items():
        keys = {method.name: f"{method.name}.{name}" for method in f.spec.methods}
        found = {method: key for method, key in keys.items() if key in f.results.exhibits.roc}
        if not found:
            continue
        shown = dict(list(found.items())[: len(_METHOD_LINES)])
        curves = {_with_area(f, method, key): f.results.exhibits.roc[key] for method, key in shown.items()}
        label = dict(zip(f.results.groups, group_names(f), strict=True)).get(f.results.positive or "")
        positive = f", with {label} as the positive group" if label else ""
        caption = sentences(
            f"ROC curve{'s' if len(curves) > 1 else ''} {how}{positive}. The diagonal is chance.",
            f"The first {len(shown)} of the {len(found)} methods are shown." if len(shown) < len(found) else "",
        )
        return Picture(caption, f"ROC curve of {'; '.join(curves)}.", partial(_draw_roc, curves))
    return None


def _with_area(f: Findings, method: str, key: str) -> str:
    area = f.value(f"{key}.auc")
    return f.method_heading(method) + ("" if area is None else f" (AUC {area:.3f})")


def _draw_roc(curves: Mapping[str, Curve]) -> Drawing:
    drawing = Drawing()
    x = Axis(-0.02, 1.02, _SIDE, "1 − specificity", spacing=32)
    panel = Panel(drawing, x, Axis(-0.02, 1.02, _SIDE, "Sensitivity", upright=True, spacing=32))
    panel.line([0, 1], [0, 1], Paint(stroke=RULE, width=0.5))
    lines = list(zip(curves.items(), _METHOD_LINES, strict=False))
    for (_, curve), paint in reversed(lines):
        drawing.lines([simplified(panel.place(curve.x, curve.y))], paint)
    panel.frame()
    legend = legend_beside([line_key(text, paint) for (text, _), paint in lines], "", 190, _SIDE)
    if legend.width < 0.62 * _SIDE and len(lines) == 1 and _corner_is_free(lines[0][0][1]):
        legend.draw(drawing, _SIDE - legend.width - 6, _SIDE - legend.height - 5)
    else:
        legend.draw(drawing, _SIDE + 12, 0)
    return drawing


def _corner_is_free(curve: Curve) -> bool:
    order = np.lexsort((curve.y, curve.x))
    return bool(np.interp(0.3, curve.x[order], curve.y[order]) > 0.2)


def tradeoff(f: Findings) -> Picture | None:
    if "assign" not in f.spec.places:
        return None
    for name, how in evaluation_phrases(f).items():
        key = f"{f.main}.{name}"
        curve = f.results.exhibits.tradeoff.get(key)
        if not curve or not np.isfinite(curve.y).any():
            continue
        coverage, accuracy = f.value(f"{key}.coverage"), f.value(f"{key}.assigned_accuracy")
        chosen = None if coverage is None or accuracy is None else (coverage, accuracy)
        threshold = f.spec.assign.posterior
        caption = sentences(
            f"Accuracy among the assigned cases against the share assigned, {how},",
            "as the posterior probability needed to assign a case rises from right to left.",
            "Labels give that probability." if curve.thresholds is not None else "",
            f"The ring marks this analysis: at {threshold:g}, {percent(chosen[0])} of the cases are assigned,"
            f" {percent(chosen[1])} of them correctly."
            if chosen
            else f"At this analysis’s {threshold:g}, no case is assigned.",
        )
        alt = "Line chart of accuracy against the share of cases that are assigned."
        return Picture(caption, alt, partial(_draw_tradeoff, curve, chosen, threshold))
    return None


def _draw_tradeoff(curve: Curve, chosen: tuple[float, float] | None, threshold: float) -> Drawing:
    drawing, known = Drawing(), np.isfinite(curve.y)
    coverage, accuracy = 100 * curve.x[known], 100 * curve.y[known]
    marked = 100 * np.reshape(chosen or (), (-1, 2))
    x = Axis(*extent(coverage, marked[:, 0], [90, 100], pad=0.06), 270, "Cases assigned (%)", most=100)
    ends = extent(accuracy, marked[:, 1], [98, 100], pad=0.12)
    panel = Panel(drawing, x, Axis(*ends, 150, "Correct among the assigned (%)", True, spacing=30, most=100))
    line = simplified(panel.place(coverage, accuracy))
    drawing.lines([line if len(line) > 1 else line[[0, 0]]], _METHOD_LINES[0])
    panel.frame()
    places, texts = list(panel.place(*marked.T)), [f"{threshold:g}"] * len(marked)
    if curve.thresholds is not None:
        thresholds = curve.thresholds[known]
        for landmark in _LANDMARKS:
            # The cases at or above a threshold are those at or above the next one on the curve.
            beyond = np.flatnonzero(thresholds >= landmark - 1e-9)
            if len(beyond) and landmark != threshold:
                at = beyond[thresholds[beyond].argmin()]
                (place,) = panel.place(coverage[at], accuracy[at])
                if all(np.hypot(*(place - other)) > 14 for other in places):
                    places.append(place)
                    texts.append(f"{landmark:g}")
    drawing.symbols(places[len(marked) :], None, 1.8, Paint(fill=GREY))
    drawing.symbols(places[: len(marked)], None, 3.6, Paint(fill=WHITE, stroke=INK, width=1.0))
    drawing.symbols(places[: len(marked)], None, 1.4, Paint(fill=INK))
    along = np.concatenate([line, *(np.linspace(start, end, 30) for start, end in pairwise(line))])
    panel.annotate(np.reshape(places, (-1, 2)), texts, along)
    return drawing
