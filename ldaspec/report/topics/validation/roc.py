"""ROC curves, and the area under them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ldaspec.citations import Work
from ldaspec.report.charts.sample import group_names
from ldaspec.report.drawing.axis import Scale
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.geometry import simplified
from ldaspec.report.drawing.legend import legend_beside, line_key
from ldaspec.report.drawing.panel import Panel
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import DASHED, DOTTED, INK, RULE
from ldaspec.report.findings import Findings, Row
from ldaspec.report.text.markup import see_figure
from ldaspec.report.text.phrases import CI, sentences
from ldaspec.report.topics.registry import FIGURES, PASSAGES, RULE_METHODS, cite
from ldaspec.results.exhibits import Curve
from ldaspec.wording import verb

_AIROLA = Work("Airola et al.", "Airola, A., Pahikkala, T., Waegeman, W., De Baets, B., & Salakoski, T.", 2011,
    "An experimental comparison of cross-validation techniques for estimating the area under the ROC curve",
    "Computational Statistics & Data Analysis, 55", "1828–1844")  # fmt: skip
_DELONG = Work("DeLong et al.", "DeLong, E. R., DeLong, D. M., & Clarke-Pearson, D. L.", 1988,
    "Comparing the areas under two or more correlated receiver operating characteristic curves: "
    "A nonparametric approach", "Biometrics, 44", "837–845")  # fmt: skip
# Methods are told apart by dash and by grey, since colour means a group.
_METHOD_LINES = [
    Paint(stroke=colour, width=width, dash=dash)
    for colour, width in ((INK, 1.1), ("#8c8c8c", 1.4))
    for dash in ((), DASHED, DOTTED, (6, 2, 1, 2))
]
_SIDE = 165.0


def auc_interval(f: Findings, score: Row) -> str:
    limits = f.style.span(f.style.fraction(score.auc_low), f.style.fraction(score.auc_high))
    return "" if score.auc_low is None else f"{CI}{limits}"


@PASSAGES.add("roc")
def roc_passage(f: Findings) -> str:
    if not f.headline or (auc := f.value(f"{f.main}.{f.headline.name}.auc")) is None:
        return ""
    other, positive = sorted(f.groups, key=lambda group: group == f.results.positive)
    score = f.values(f.main, f.headline.name)
    guess = f.style.limit(0.5)
    caution = f" Scores from different folds can give less than {guess} when there is nothing to learn."
    interval = (limits := auc_interval(f, score)) and f" ({limits})"
    return (
        f"The area under the ROC curve is {f.style.fraction(auc)}{interval}{see_figure('roc')}: the chance that a case "
        f"from {f.group(positive)} is ranked above one from {f.group(other)}, where guessing gives {guess}."
    ) + (caution if auc < 0.5 and f.headline.cross_validated and not score.auc_paired else "")


@RULE_METHODS.add("auc")
def auc_methods(f: Findings) -> str:
    paired = any(f.values(f.main, one.name).auc_paired and one.cross_validated for one in f.evaluations)
    estimate = f"was estimated from pairs of cases that were left out together {cite(_AIROLA)}" * paired
    limited = f.headline and f.value(f"{f.main}.{f.headline.name}.auc_low") is not None
    interval = f"was given an interval based on DeLong’s variance {cite(_DELONG)}" if limited else ""
    said = ", and ".join(filter(None, [estimate, interval]))
    return said and f"The area under the ROC curve {said}."


@FIGURES.add("roc")
def roc_figure(f: Findings) -> Picture | None:
    for evaluation in f.honest_first:
        if methods := [method for method in f.methods if f"{method}.{evaluation.name}" in f.results.exhibits.roc]:
            break
    else:
        return None
    curves = {}
    for method in methods[: len(_METHOD_LINES)]:
        score = f.values(method, evaluation.name)
        area = "" if score.auc is None else f" (AUC {f.style.fraction(score.auc)})"
        curves[f.method_heading(method) + area] = f.results.exhibits.roc[score.label]
    positive = group_names(f)[f.groups.index(f.results.positive or f.groups[-1])]
    caption = sentences(
        f"ROC {verb(len(curves), 'curve', 'curves')} {evaluation.figure_source},",
        f"with {positive} as the positive group. The diagonal is chance.",
        "The AUC is from pairs of cases that were left out together, so it need not equal the area drawn."
        * bool(f.values(methods[0], evaluation.name).auc_paired and evaluation.cross_validated),
        f"The first {len(curves)} of the {len(methods)} methods are shown." if len(curves) < len(methods) else "",
    )
    return Picture(caption, f"ROC curve of {'; '.join(curves)}.", partial(_draw, curves, f.style.apa))


def _draw(curves: Mapping[str, Curve], apa: bool) -> Drawing:
    drawing, x = Drawing(), Scale(-0.02, 1.02, _SIDE, "1 − specificity", spacing=32, leading_zero=not apa)
    panel = Panel(drawing, x, replace(x, title="Sensitivity", upright=True))
    panel.line([0, 1], [0, 1], Paint(stroke=RULE, width=0.5))
    for curve, paint in reversed(list(zip(curves.values(), _METHOD_LINES, strict=False))):
        drawing.lines([simplified(panel.place(curve.x, curve.y))], paint)
    panel.frame()
    legend = legend_beside(list(map(line_key, curves, _METHOD_LINES)), "", 190, _SIDE)
    order = np.lexsort((curve.y, curve.x))
    corner_is_free = len(curves) == 1 and np.interp(0.3, curve.x[order], curve.y[order]) > 0.2
    if corner_is_free and legend.width < 0.62 * _SIDE:
        legend.draw(drawing, _SIDE - legend.width - 6, _SIDE - legend.height - 5)
    else:
        legend.draw(drawing, _SIDE + 12, 0)
    return drawing
