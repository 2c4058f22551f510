"""Rows that lie far from their centre."""

from functools import partial

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.report.charts.sample import group_names
from ldaspec.report.drawing.axis import Axis, extent
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.legend import group_keys, legend_under
from ldaspec.report.drawing.panel import Panel, tick_width
from ldaspec.report.drawing.shapes import Drawing, Paint, unit_circle
from ldaspec.report.drawing.style import DASHED, INK, RULE, TITLE, WIDTH, tint
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, field_of, first_rows, numeric, words
from ldaspec.report.text.markup import D2, F, P, see
from ldaspec.report.text.numbers import count, setting, significant
from ldaspec.report.text.phrases import equals, sentences
from ldaspec.report.topics.overview.references import cite
from ldaspec.results.exhibits import OutlierPoints
from ldaspec.wording import counted, some, verb

_HEIGHT = 140.0
_GAP = 12.0
_RING = 4.2
_MOST_LABELS, _LEAST_LABELS = 8, 3
_MOST_RINGS = 30
_LEGEND_GROUPS = 12


def outlier_methods(f: Findings) -> str:
    rule = f.spec.outliers
    if f.value("outliers.count") is None:
        return ""
    robust = f", by the minimum covariance determinant {cite('mcd')}," if rule.estimator == "mcd" else ""
    cutoff = outlier_rule(f) + (f" {cite('adaptive')}" if rule.rule == "adaptive" else "")
    excluded = f.value("data.rows_excluded") or 0
    fate = (
        f"{some(excluded, 'row')} {verb(excluded, 'was', 'were')} excluded from the fit"
        if excluded
        else "none was excluded"
    )
    return (
        f"A case was flagged as an outlier if its squared Mahalanobis distance from {outlier_centre(f)}{robust} "
        f"reached {cutoff}; {fate}."
    )


def outlier_rule(f: Findings) -> str:
    rule = f.spec.outliers
    level = f"{setting(100 * rule.level)}% point"
    exact = f"approximate ({F})" if rule.estimator == "mcd" else "exact (beta)"
    return {
        "exact": f"the {level} of its {exact} distribution",
        "chi2": f"the {level} of the χ² distribution",
        "f": f"a cutoff based on the {level} of the {F} distribution",
        "adaptive": "an adaptive cutoff",
        "fixed": f"a cutoff of {setting(rule.level)}",
        "none": "",
    }[rule.rule]


def outlier_centre(f: Findings) -> str:
    robust = "robust centre" if f.spec.outliers.estimator == "mcd" else "mean"
    return f"its own group’s {robust}" if f.groups and f.spec.outliers.centre == "group" else f"the overall {robust}"


def outlier_count(f: Findings) -> str:
    flagged, expected = f.value("outliers.count"), f.value("outliers.expected")
    if flagged is None:
        return ""
    if not flagged and f.notices("unreachable_cutoff"):
        return "With so few rows, some or all could not have reached the cutoff for outliers, so none is ruled out."
    if not flagged:
        return "No row reaches the cutoff for outliers."
    noun = "case" if f.spec.weights else "row"
    total = counted(f.value("data.cases") or f.value("data.rows_used"), noun)
    # A sentence doesn't start with a numeral.
    rows = some(round(flagged), noun).capitalize() if flagged < 10 else f"Of {total}, {count(flagged)}"
    text = f"{rows} {verb(flagged, 'is flagged as an outlier', 'are flagged as outliers')}"
    if expected is None:
        return text + "."
    luck = "fewer than 0.01" if expected < 0.01 else f"about {significant(expected, 2)}"
    return f"{text}, where chance would give {luck}."


def outliers(f: Findings) -> str:
    rows = f.rows("outliers.largest")
    if not rows or rows[0].d2 is None:
        return outlier_count(f)
    top = max(rows, key=lambda row: row.d2 or 0)
    group = f", in {f.group(top.group)}" if f.groups and top.group else ""
    cutoff = f" against a cutoff of {f.style.number(top.cutoff)}" if top.cutoff is not None else ""
    fate = ""
    if f.value("data.rows_excluded"):
        fate = "Flagged rows were left out of the fit, but are still classified and scored."
    elif f.notices("outliers_flagged"):
        fate = "Flagged rows were kept in the analysis; check them against the original records."
    elif f.value("outliers.count"):
        fate = "Flagged rows were kept in the analysis; chance alone could account for them."
    return sentences(
        f"Each row’s squared Mahalanobis distance from {outlier_centre(f)} was compared with "
        f"{outlier_rule(f)}{see('outliers', kind='figure')}.",
        outlier_count(f),
        f"The most distant is {f.row(top.label)}{group}, "
        f"with {equals(D2, f.style.number(top.d2))}{cutoff}{see('outliers')}.",
        fate,
    )


def outliers_table(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("outliers.largest"), "rows listed", "outliers.largest", 25)
    if not rows:
        return None
    flagged = [index for index, row in enumerate(rows) if row.outlier]
    place = min(f.style.place(row.d2 for row in rows), f.style.place(row.cutoff for row in rows))
    robust = f.spec.outliers.estimator == "mcd"
    columns = [
        words(f.id_heading, (row.label for row in rows)),
        *([words("Group", (row.group for row in rows))] if f.groups else []),
        numeric(D2, f.style.column([row.d2 for row in rows], place), strong=flagged),
        numeric("Cutoff", f.style.column([row.cutoff for row in rows], place)),
        field_of(P, rows, "p", f.style.probability),
        *([] if robust else [field_of("Leverage", rows, "leverage", f.style.fraction)]),
    ]
    tail = (
        f"{P} is the {'approximate' if robust else 'exact'} tail probability of one row’s {D2} under normality, "
        "not adjusted for the number of rows."
    )
    return Grid(f"Rows with the largest {D2}", columns, ["Flagged rows are in bold." if flagged else "", tail, cut])


def outliers_figure(f: Findings) -> Picture | None:
    points, rule = f.results.exhibits.outliers, f.spec.outliers
    if not points or not np.isfinite(points.d2).any():
        return None
    cutoffs = _cutoffs(points)
    centre = "its group’s" if len(f.results.groups) > 1 and rule.centre == "group" else "the overall"
    if not len(cutoffs):
        line = ""
    elif len(cutoffs) == 1:
        line = f"The dashed line is the cutoff, {significant(cutoffs[0])}."
    else:
        low, high = map(significant, cutoffs.tolist())
        line = f"The cutoff depends on the group’s size, and runs from {low} to {high} (dashed lines)."
    caption = sentences(
        f"{'Robust squared' if rule.estimator == 'mcd' else 'Squared'} Mahalanobis distance (D²) of each row from",
        f"{centre} {'centre' if rule.estimator == 'mcd' else 'mean'}: (a) in file order; (b) against the χ²",
        f"distribution on {points.predictors:,} df, where normal data in a large sample follow the solid line.",
        line,
        "Symbols show the groups, as in the other figures." if len(f.results.groups) > _LEGEND_GROUPS else "",
        "Flagged rows are ringed, and the largest labelled." if _ringed(points) else "The largest are labelled.",
        f"Of the {points.total:,} rows, {len(points.d2):,} are shown: a random sample, and those with the largest D²."
        if len(points.d2) < points.total
        else "",
    )
    alt = "Two plots of the rows’ squared Mahalanobis distances: by row number, and as a χ² Q-Q plot."
    return Picture(caption, alt, partial(_draw, points, f))


def _cutoffs(points: OutlierPoints) -> Floats:
    """None, one, or the least and the greatest."""
    finite = points.cutoff[np.isfinite(points.cutoff)]
    if not len(finite):
        return finite
    ends = np.array([finite.min(), finite.max()])
    return ends[:1] if significant(ends[0]) == significant(ends[1]) else ends


def _ringed(points: OutlierPoints) -> bool:
    return 0 < int(points.flagged.sum()) <= _MOST_RINGS


def _labelled(points: OutlierPoints) -> Ints:
    count = np.clip(points.flagged.sum(), _LEAST_LABELS, _MOST_LABELS)
    known = np.flatnonzero(np.isfinite(points.d2))
    return known[np.argsort(-points.d2[known], kind="stable")[:count]]


def _draw(points: OutlierPoints, f: Findings) -> Drawing:
    drawing, cutoffs, top = Drawing(), _cutoffs(points), _labelled(points)
    tallest = extent(points.d2, cutoffs, 0, pad=0.1)[1]
    y = Axis(-0.02 * tallest, tallest, _HEIGHT, "D²", upright=True, spacing=28)
    room = WIDTH - 24 - tick_width(y) - _GAP
    rows = Axis(*extent(points.row, pad=0.03), 0.6 * room, "Row", whole=True, overhang=3)
    widest = extent(points.chi2_quantile, 0)[1]
    quantiles = Axis(-0.02 * widest, widest, 0.4 * room, "χ² quantile", overhang=3, spacing=34)
    by_row, qq = Panel(drawing, rows, y), Panel(drawing, quantiles, y, rows.length + _GAP)
    for panel, x, letter in (by_row, points.row.astype(float), "(a)"), (qq, points.chi2_quantile, "(b)"):
        if len(cutoffs) > 1:
            drawing.boxes([panel.area((panel.x.low, panel.x.high), cutoffs.tolist())], Paint(fill=tint(INK, 0.07)))
        for cutoff in cutoffs:
            panel.horizontal(cutoff, Paint(stroke=INK, width=0.6, dash=DASHED))
        if panel is qq:
            panel.line([0, min(widest, tallest)], [0, min(widest, tallest)], Paint(stroke=RULE, width=0.7))
        panel.points(x, points.d2, points.group, scale=0.85)
        if len(x) < points.total:  # a crowd's symbols are faint
            panel.points(x[top], points.d2[top], points.group[top], scale=0.7)
        places = panel.place(x, points.d2)
        panel.frame(y_labels=panel is by_row)
        drawing.text(letter, panel.left, -7, TITLE)
        if panel is by_row:
            ringed = places[points.flagged & _ringed(points)]
            drawing.symbols(ringed, None, _RING, Paint(stroke=INK, width=0.55))
            rings = (ringed[:, None] + (_RING - 2) * unit_circle(4)).reshape(-1, 2)
            lines = [panel.place(np.linspace(rows.low, rows.high, 100), cutoff) for cutoff in cutoffs]
            texts = [points.ids[row] for row in top]
            panel.annotate(places[top], texts, np.concatenate([places, rings, *lines]))
    if 1 < len(f.results.groups) <= _LEGEND_GROUPS:
        legend_under(group_keys(group_names(f)), WIDTH - 20).draw_under(drawing, qq.box.right / 2)
    return drawing
