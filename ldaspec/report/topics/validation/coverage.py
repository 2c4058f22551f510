"""The trade-off between how many cases are assigned and how well."""

from functools import partial
from itertools import pairwise

import numpy as np

from ldaspec.language.statements.classification import Assign
from ldaspec.report.charts.sample import evaluation_phrases
from ldaspec.report.drawing.axis import Axis, extent
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.geometry import simplified
from ldaspec.report.drawing.panel import Panel
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import GREY, INK, WHITE
from ldaspec.report.findings import Findings
from ldaspec.report.text.markup import see
from ldaspec.report.text.numbers import percent
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.validation.roc import METHOD_LINES
from ldaspec.results.exhibits import Curve
from ldaspec.wording import listed

_LANDMARKS = (0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def coverage_sentence(f: Findings, key: str) -> str:
    coverage = f.value(f"{key}.coverage")
    if not sets_cases_aside(f, key):
        return ""
    if not coverage:
        return "No case meets the thresholds for assignment."
    thresholds = {"undetermined": f.spec.assign.posterior, "atypical": f.spec.assign.typicality}
    aside = [status for status, threshold in thresholds.items() if threshold]
    return (
        f"With {listed(aside) or 'no'} cases set aside, {percent(coverage)} are assigned, "
        f"and {f.share(f'{key}.assigned_accuracy')} of those correctly{see('tradeoff', kind='figure')}."
    )


def sets_cases_aside(f: Findings, key: str) -> bool:
    """Whether coverage is worth reporting: the spec asks for it, or many cases are atypical."""
    coverage = f.value(f"{key}.coverage")
    return coverage is not None and (f.spec.assign != Assign() or coverage < 0.95)


def tradeoff_figure(f: Findings) -> Picture | None:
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
    drawing.lines([line if len(line) > 1 else line[[0, 0]]], METHOD_LINES[0])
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
