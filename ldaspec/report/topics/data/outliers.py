"""Rows that lie far from their centre."""

from functools import partial
from typing import cast

import numpy as np
from scipy import special

from ldaspec.arrays import Flags, Ints
from ldaspec.citations import Work
from ldaspec.methods.lda import MCD
from ldaspec.report.charts.sample import group_names, row_hints
from ldaspec.report.drawing.axis import Scale, extent
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.legend import group_keys, legend_under
from ldaspec.report.drawing.panel import Panel, tick_width
from ldaspec.report.drawing.shapes import Drawing, Paint, unit_circle
from ldaspec.report.drawing.style import DASHED, INK, RULE, TITLE, WIDTH, tint
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, field_of, first_rows, numeric, stub, words
from ldaspec.report.text.markup import D2, F, P, see, see_figure
from ldaspec.report.text.numbers import count, percent, setting, significant
from ldaspec.report.text.phrases import equals, sentences
from ldaspec.report.topics.registry import FIGURES, OTHER_METHODS, PASSAGES, TABLES, cite
from ldaspec.report.topics.rules.confidence import own_matrices
from ldaspec.report.topics.separation.clustering import dendrogram
from ldaspec.results.exhibits import OutlierPoints
from ldaspec.wording import counted, listed, some, verb

_FILZMOSER = Work("Filzmoser et al.", "Filzmoser, P., Garrett, R. G., & Reimann, C.", 2005,
    "Multivariate outlier detection in exploration geochemistry", "Computers & Geosciences, 31", "579–587")  # fmt: skip
_HEIGHT, _GAP, _RING = 140.0, 12.0, 4.2  # points
_MOST_LABELS, _LEAST_LABELS, _MOST_RINGS, _LEGEND_GROUPS = 8, 3, 30, 12


def _cutoff(f: Findings) -> str:
    rule, level = f.spec.outliers, f"{setting(100 * f.spec.outliers.level)}% point"
    exact = f"approximate ({F})" if rule.estimator == "mcd" or f.spec.has_sampling_weights else "exact (beta)"
    return {
        "exact": f"the {level} of its {exact} distribution",
        "chi2": f"the {level} of the χ² distribution",
        "f": f"a cutoff based on the {level} of the {F} distribution",
        "adaptive": "an adaptive cutoff",
        "fixed": f"a cutoff of {setting(rule.level)}",
    }[rule.rule]


def _centre(f: Findings) -> str:
    kind = "robust centre" if f.spec.outliers.estimator == "mcd" else "mean"
    return f"its own group’s {kind}" if f.groups and f.spec.outliers.centre == "group" else f"the overall {kind}"


def _matrix(f: Findings) -> str:
    return (matrices := own_matrices(f, "outliers.own_covariance")) and f", under {matrices},"


def _influence(f: Findings) -> str:
    if not (notices := f.notices("outliers_flagged")):
        return "; so few could be chance"
    moved, skewed = notices[0].arguments.get("moved"), notices[0].arguments["skewed"]
    rule = "LDA" if notices[0].arguments.get("by_lda") else "the rule"
    them = verb(notices[0].arguments["rows"], "it", "them")
    effect = f". Without {them}, {rule} would put {percent(moved) if moved else 'none'} of the others in another group"
    cause = f". Most flagged rows lie in the long upper {verb(len(skewed), 'tail', 'tails')} of {f.columns(skewed, 4)}"
    return (effect if moved is not None else "; they may be errors of recording") + (cause if skewed else "")


def outlier_count(f: Findings) -> str:
    flagged, expected = f.value("outliers.count"), f.value("outliers.expected")
    if flagged == 0 and f.notices("unreachable_cutoff"):
        return "With so few rows, some or all could not have reached the cutoff for outliers, so none is ruled out."
    if not flagged:
        return "" if flagged is None else f"No row {f.tense('reaches')} the cutoff for outliers."
    noun = "case" if f.spec.weights and not f.spec.has_sampling_weights else "row"
    # A sentence doesn't start with a numeral.
    many = f"Of {counted(f.data.cases, noun)}, {count(flagged)}"
    rows = some(round(flagged), noun).capitalize() if flagged < 10 else many
    luck = "fewer than 0.01" if (expected or 0) < 0.01 else f"about {significant(expected, 2)}"
    chance = "" if expected is None else f", where chance would give {luck}"
    return f"{rows} {f.tense(verb(flagged, 'is', 'are'))} flagged as {verb(flagged, 'an outlier', 'outliers')}{chance}."


@PASSAGES.add("outliers")
def outliers_passage(f: Findings) -> str:
    top = max(f.rows("outliers.largest", having="d2"), key=lambda row: row.d2, default=None)
    if not top:
        return outlier_count(f)
    group = f", in {f.group(top.text('group'))}" if f.groups and top.text("group") else ""
    distance = equals(D2, f.style.number(top.d2))
    distance += f" against a cutoff of {f.style.number(top.cutoff)}" if top.cutoff is not None else ""
    flagged = f.value("outliers.count") or 0
    kept = verb(flagged, "The flagged row was", "Flagged rows were")
    fate = f"{kept} kept in the analysis{_influence(f)}." if flagged else ""
    return sentences(
        f"Each row’s squared Mahalanobis distance from {_centre(f)}{_matrix(f)} was compared with",
        f"{_cutoff(f)}{see_figure('outliers')}.",
        outlier_count(f),
        f"The most distant {f.tense('is')} {f.row(top.label)}{group}, with {distance}{see('outliers')}.",
        "Flagged rows were left out of the fit, but are still classified and scored." if f.data.rows_excluded else fate,
    )


@PASSAGES.add("most_distant", needs="outliers.largest")
def most_distant_passage(f: Findings) -> str:
    """What sets that row apart, if it is among those drawn."""
    top, sample = max(f.rows("outliers.largest"), key=lambda row: row.d2 or 0), f.results.exhibits.sample
    if not sample or sample.ids.count(top.label) != 1 or len(f.predictors) < 2:
        return ""
    row, within_group = sample.ids.index(top.label), bool(f.groups) and f.spec.outliers.centre == "group"
    moments = {one.label: (one.mean, one.sd) for one in f.rows("overall")}
    if within_group:
        means, sds = (f.rows(name)[sample.group[row]].cells for name in ("means", "sds"))
        moments = {name: (cast(float, means[name]), cast(float, sds[name])) for name in means}
    known = (name for name in f.predictors if name in sample.columns and name in moments and moments[name][1])
    z = {name: float(sample.columns[name][row] - moments[name][0]) / moments[name][1] for name in known}
    farthest = sorted(z, key=lambda name: -abs(z[name]))[:2]
    gaps = (f"{f.column(name)} ({f.style.score(z[name])})" for name in farthest)
    centre = "its group’s mean" if within_group else "the mean"
    return f"In standard deviations from {centre}, {f.row(top.label)} lies farthest out on {listed(gaps)}." * bool(z)


@OTHER_METHODS.add("outliers", needs="outliers.count")
def outlier_methods(f: Findings) -> str:
    """Even without their section, outliers are told of if they were to be excluded, or got a warning."""
    rule, excluded = f.spec.outliers, round(f.data.rows_excluded or 0)
    warned = any(notice.level == "warning" for notice in f.notices("outliers_flagged"))
    if f.choice.leaves_out("outliers") and not (rule.excludes or warned):
        return ""
    robust = (
        f"{_matrix(f) or ','} by the minimum covariance determinant {cite(MCD)},"
        if rule.estimator == "mcd"
        else _matrix(f)
    )
    cutoff = _cutoff(f) + (f" {cite(_FILZMOSER)}" if rule.rule == "adaptive" else "")
    fate = f"{some(excluded, 'row')} {verb(excluded, 'was', 'were')} excluded from the fit"
    return (
        f"A case was flagged as an outlier if its squared Mahalanobis distance from {_centre(f)}{robust} "
        f"reached {cutoff}; {fate if excluded else 'none was excluded'}."
    )


def _any_flagged(f: Findings) -> bool:
    return bool(f.value("outliers.count"))


@TABLES.add("outliers", needs="outliers.largest", tells=lambda f: (f.value("outliers.count") or 0) > 1)
def outliers_table(f: Findings) -> Grid:
    """The flagged rows, if there are any and no more is asked for."""
    only_flagged = _any_flagged(f) and not f.choice.asks_for("outliers")
    every = [row for row in f.rows("outliers.largest") if row.outlier or not only_flagged]
    rows, cut = first_rows(every, "rows listed", "outliers.largest", 25)
    flagged = [index for index, row in enumerate(rows) if row.outlier and not only_flagged]
    place = min(f.style.place(row.d2 for row in rows), f.style.place(row.cutoff for row in rows))
    robust = f.spec.outliers.estimator == "mcd"
    columns = [
        stub(f.id_heading, rows),
        *([words("Group", (row.text("group") for row in rows))] if f.groups else []),
        numeric(D2, f.style.column([row.d2 for row in rows], place), strong=flagged),
        numeric("Cutoff", f.style.column([row.cutoff for row in rows], place)),
        field_of(P, rows, "p", f.style.probability),
        *([] if robust else [field_of("Leverage", rows, "leverage", f.style.fraction)]),
    ]
    tail = (
        f"{P} is the {'approximate' if robust else 'exact'} tail probability of one row’s {D2} under normality, "
        "not adjusted for the number of rows."
    )
    caption = f"{'Flagged rows' if only_flagged else 'Rows'} with the largest {D2}"
    caption = "Rows flagged as outliers" if only_flagged and len(rows) == f.value("outliers.count") else caption
    return Grid(caption, columns, ["Flagged rows are in bold." if flagged else "", tail], cut)


@FIGURES.add("outliers", tells=_any_flagged)
def outliers_figure(f: Findings) -> Picture | None:
    """Without groups or a dendrogram, page 1 has it."""
    return distance_plots(f) if f.groups or dendrogram(f, page_one=True) else None


def distance_plots(f: Findings) -> Picture | None:
    """Each row's squared distance, in file order and against the χ² distribution."""
    points, robust = f.results.exhibits.outliers, f.spec.outliers.estimator == "mcd"
    if not points or not np.isfinite(points.d2).any():
        return None
    finite = np.sort(points.cutoff[np.isfinite(points.cutoff)]).tolist()
    # None, one, or the least and the greatest, by how they are printed.
    cutoffs = {significant(cutoff): cutoff for cutoff in finite[-1:] + finite[:1]}
    spread = f"The cutoff depends on the group’s size, and runs from {' to '.join(reversed(cutoffs))} (dashed lines)."
    ringed = points.flagged & (points.flagged.sum() <= _MOST_RINGS)
    centre = "its group’s" if f.groups and f.spec.outliers.centre == "group" else "the overall"
    sampled = f"Of the {points.total:,} rows, {len(points.d2):,} are shown"
    caption = sentences(
        f"{'Robust squared' if robust else 'Squared'} Mahalanobis distance (D²) of each row from",
        f"{centre} {'centre' if robust else 'mean'}. Panel (a) is in file order, and (b) against the χ²",
        f"distribution on {points.predictors:,} df, where normal data in a large sample follow the solid line.",
        ("", f"The dashed line is the cutoff, {''.join(cutoffs)}.", spread)[len(cutoffs)],
        "Symbols show the groups, as in the other figures." if len(f.groups) > _LEGEND_GROUPS else "",
        "Flagged rows are ringed, and the largest labelled." if ringed.any() else "The largest are labelled.",
        f"{sampled}: a random sample, and those with the largest D²." if len(points.d2) < points.total else "",
    )
    alt = "Two plots of the rows’ squared Mahalanobis distances: by row number, and as a χ² Q-Q plot."
    return Picture(caption, alt, partial(_draw, f, points, sorted(cutoffs.values()), ringed))


def _hints(f: Findings, points: OutlierPoints, rows: Ints) -> list[str]:
    names = row_hints(f, [points.ids[row] for row in rows], points.group[rows])
    return [f"{name}: D² {f.style.score(d2)}" for name, d2 in zip(names, points.d2[rows].tolist(), strict=True)]


def _draw(f: Findings, points: OutlierPoints, cutoffs: list[float], ringed: Flags) -> Drawing:
    drawing, groups, known = Drawing(), group_names(f), np.flatnonzero(np.isfinite(points.d2))
    labels = np.clip(points.flagged.sum(), _LEAST_LABELS, _MOST_LABELS)
    top = known[np.argsort(-points.d2[known], kind="stable")[:labels]]
    chi2_quantile = special.chdtri(points.predictors, points.tail)
    tallest, widest = extent(points.d2, cutoffs, 0, pad=0.1)[1], extent(chi2_quantile, 0)[1]
    y = Scale(-0.02 * tallest, tallest, _HEIGHT, "D²", upright=True, spacing=28)
    room = WIDTH - 24 - tick_width(y) - _GAP
    rows = Scale(*extent(points.row, pad=0.03), 0.6 * room, "Row", whole=True, overhang=3)
    quantiles = Scale(-0.02 * widest, widest, 0.4 * room, "χ² quantile", overhang=3, spacing=34)
    by_row, qq = Panel(drawing, rows, y), Panel(drawing, quantiles, y, rows.length + _GAP)
    for panel, x, letter in (by_row, points.row.astype(float), "(a)"), (qq, chi2_quantile, "(b)"):
        if len(cutoffs) > 1:
            drawing.boxes([panel.area((panel.x.low, panel.x.high), cutoffs)], Paint(fill=tint(INK, 0.07)))
        for cutoff in cutoffs:
            panel.horizontal(cutoff, Paint(stroke=INK, width=0.6, dash=DASHED))
        if panel is qq:
            panel.line([0, min(widest, tallest)], [0, min(widest, tallest)], Paint(stroke=RULE, width=0.7))
        panel.points(x, points.d2, points.group, scale=0.85, hints=partial(_hints, f, points))
        if len(x) < points.total:  # a crowd's symbols are faint
            panel.points(x[top], points.d2[top], points.group[top], scale=0.7)
        panel.frame(y_labels=panel is by_row)
        drawing.text(letter, panel.left, -7, TITLE)
        if panel is by_row:
            places = panel.place(x, points.d2)
            drawing.symbols(places[ringed], None, _RING, Paint(stroke=INK, width=0.55))
            rings = (places[ringed, None] + (_RING - 2) * unit_circle(4)).reshape(-1, 2)
            lines = [panel.place(np.linspace(rows.low, rows.high, 100), cutoff) for cutoff in cutoffs]
            panel.annotate(places[top], [points.ids[row] for row in top], np.concatenate([places, rings, *lines]))
    if 1 < len(groups) <= _LEGEND_GROUPS:
        legend_under(group_keys(groups), WIDTH - 20).draw_under(drawing, qq.box.right / 2)
    return drawing
