"""ROC curves, and the area under them."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from ldaspec.report.charts.sample import evaluation_phrases, group_names
from ldaspec.report.drawing.axis import Axis
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.geometry import simplified
from ldaspec.report.drawing.legend import legend_beside, line_key
from ldaspec.report.drawing.panel import Panel
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import DASHED, DOTTED, INK, RULE
from ldaspec.report.findings import Findings
from ldaspec.report.text.markup import see
from ldaspec.report.text.phrases import sentences
from ldaspec.results.exhibits import Curve

# Methods are told apart by dash and by grey, since colour means a group.
METHOD_LINES = [
    Paint(stroke=colour, width=width, dash=dash)
    for colour, width in ((INK, 1.1), ("#8c8c8c", 1.4))
    for dash in ((), DASHED, DOTTED, (6, 2, 1, 2))
]
_SIDE = 165.0


def roc(f: Findings) -> str:
    auc = f.value(f"{f.main}.{f.headline.name}.auc") if f.headline else None
    if auc is None or not f.headline:
        return ""
    positive = f.results.positive or f.groups[-1]
    other = next(group for group in f.groups if group != positive)
    text = (
        f"The area under the ROC curve is {f.style.fraction(auc)}{see('roc', kind='figure')}: the chance that a case "
        f"from {f.group(positive)} is ranked above one from {f.group(other)}, where guessing gives 0.5."
    )
    if auc < 0.5 and f.headline.kind == "cv":
        text += " Cross-validation often gives less than 0.5 when there is nothing to learn."
    return text


def roc_figure(f: Findings) -> Picture | None:
    for name, how in evaluation_phrases(f).items():
        keys = {method.name: f"{method.name}.{name}" for method in f.spec.methods}
        found = {method: key for method, key in keys.items() if key in f.results.exhibits.roc}
        if not found:
            continue
        shown = dict(list(found.items())[: len(METHOD_LINES)])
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
    lines = list(zip(curves.items(), METHOD_LINES, strict=False))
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
