"""The trade-off between how many cases are assigned and how well."""

from functools import partial
from itertools import pairwise

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.language.statements.classification import Assign
from ldaspec.report.drawing.axis import Scale, extent
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.geometry import simplified
from ldaspec.report.drawing.panel import Panel, mark_choice
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import GREY, INK, PHONE_WIDTH
from ldaspec.report.findings import Findings, Row
from ldaspec.report.text.markup import see_figure
from ldaspec.report.text.numbers import Style, percent
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import FIGURES
from ldaspec.results.exhibits import Curve
from ldaspec.wording import listed

_LANDMARKS = (0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def sets_cases_aside(f: Findings, score: Row) -> bool:
    """Whether coverage is worth reporting: the spec asks for it, or many cases are atypical."""
    return score.coverage is not None and (f.spec.assign != Assign() or score.coverage < 0.95)


def coverage_sentence(f: Findings, score: Row) -> str:
    if not sets_cases_aside(f, score):
        return ""
    if not score.coverage:
        return "No case meets the thresholds for assignment."
    thresholds = {"undetermined": f.spec.assign.posterior, "atypical": f.spec.assign.typicality}
    aside = listed(status for status, threshold in thresholds.items() if threshold)
    return (
        f"With {aside or 'no'} cases set aside, {percent(score.coverage)} are assigned, "
        f"and {percent(score.assigned_accuracy)} of those correctly{see_figure('tradeoff')}."
    )


@FIGURES.add("tradeoff")
def tradeoff_figure(f: Findings) -> Picture | None:
    curves = ((one, f.results.exhibits.tradeoff.get(f"{f.main}.{one.name}")) for one in f.honest_first)
    drawable = [(one, curve) for one, curve in curves if curve and np.isfinite(curve.y).any()]
    if "assign" not in f.spec.places or not drawable:
        return None
    (evaluation, curve), threshold = drawable[0], f.spec.assign.posterior
    score = f.values(f.main, evaluation.name)
    chosen = [] if score.assigned_accuracy is None else [score.coverage, score.assigned_accuracy]
    assigned, correct = percent(score.coverage), percent(score.assigned_accuracy)
    outcome = f"{assigned} of the cases are assigned, {correct} of them correctly"
    ring = f"The ring marks this analysis: at {f.style.limit(threshold)}, {outcome}."
    caption = sentences(
        f"Accuracy among the assigned cases against the share assigned, {evaluation.figure_source},",
        "as the confidence needed to assign a case rises from right to left.",
        "Labels give that confidence." if curve.thresholds is not None else "",
        ring if chosen else f"At this analysis’s {f.style.limit(threshold)}, no case is assigned.",
    )
    alt = "Line chart of accuracy against the share of cases that are assigned."
    draw = partial(_draw, curve, 100 * np.reshape(chosen, (-1, 2)), threshold, f.style)
    return Picture(caption, alt, draw, partial(draw, width=PHONE_WIDTH - 45))


def _draw(curve: Curve, marked: Floats, threshold: float, style: Style, width: float = 270) -> Drawing:
    drawing, known = Drawing(), np.isfinite(curve.y)
    coverage, accuracy = 100 * curve.x[known], 100 * curve.y[known]
    x = Scale(*extent(coverage, marked[:, 0], [90, 100], pad=0.06), width, "Cases assigned (%)", most=100)
    ends = extent(accuracy, marked[:, 1], [98, 100], pad=0.12)
    panel = Panel(drawing, x, Scale(*ends, 150, "Correct among the assigned (%)", True, spacing=30, most=100))
    line = simplified(panel.place(coverage, accuracy))
    drawing.lines([line if len(line) > 1 else line[[0, 0]]], Paint(stroke=INK, width=1.1))
    panel.frame()
    places, texts = list(panel.place(*marked.T)), [style.limit(threshold)] * len(marked)
    thresholds = np.zeros(0) if curve.thresholds is None else curve.thresholds[known]
    for landmark in _LANDMARKS:
        # The cases at or above a threshold are those at or above the next one on the curve.
        if len(beyond := np.flatnonzero(thresholds >= landmark - 1e-9)) and landmark != threshold:
            at = beyond[thresholds[beyond].argmin()]
            (place,) = panel.place(coverage[at], accuracy[at])
            if all(np.hypot(*(place - other)) > 14 for other in places):
                places.append(place)
                texts.append(style.limit(landmark))
    drawing.symbols(places[len(marked) :], None, 1.8, Paint(fill=GREY))
    mark_choice(drawing, places[: len(marked)])
    along = np.concatenate([line, *(np.linspace(start, end, 30) for start, end in pairwise(line))])
    panel.annotate(np.reshape(places, (-1, 2)), texts, along)
    return drawing
