"""What the posteriors of two groups are good for: other thresholds, gains and calibration."""

from dataclasses import replace

import numpy as np

from ldaspec.report.charts.sample import is_plotted
from ldaspec.report.drawing.axis import Scale
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.geometry import simplified
from ldaspec.report.drawing.panel import Panel
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import DOTTED, GREY, INK, RULE
from ldaspec.report.findings import Findings, Row
from ldaspec.report.tables.model import Grid, GridColumn, field_of, numeric
from ldaspec.report.text.markup import N, plain, see, see_figure
from ldaspec.report.text.numbers import count, percent
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import FIGURES, PASSAGES, RULE_METHODS, TABLES, on_request
from ldaspec.report.topics.rules.decision import tilt_of_priors

_SIDE = 165.0
_DIAGONAL = Paint(stroke=RULE, width=0.5)


def _rows(f: Findings, table: str, having: str = "") -> list[Row]:
    """Of the main method, in the evaluation that page 1 quotes."""
    return f.rows(f"{f.main}.{f.headline.name}.{table}", having) if f.headline else []


def _positive(f: Findings) -> str:
    return f.group(f.results.positive or "")


def _source(f: Findings) -> str:
    return f"{f.which_method(f.main, 'by {} ')}{f.headline.source}" if f.headline else ""


def _figure_source(f: Findings) -> str:
    return plain(f.which_method(f.main, "by {} ")) + f.headline.figure_source if f.headline else ""


def _weighs_mistakes(f: Findings) -> bool:
    return bool(f.spec.threshold or f.spec.costs or any(one.probability_cutoff for one in f.spec.methods[:1]))


def _discussed(f: Findings, name: str) -> bool:
    return bool(f.spec.threshold) or is_plotted(f, [name])


@PASSAGES.add("thresholds")
def thresholds_passage(f: Findings) -> str:
    if not (rows := _rows(f, "by_group")) or not _rows(f, "thresholds"):
        return ""
    positive = next(row for row in rows if row.label == f.results.positive)
    if positive.precision is None:
        return (
            f"No case is classified as {_positive(f)} {_source(f)}; a lower threshold may find some{see('thresholds')}."
        )
    return (
        f"As it stands, the rule finds {percent(positive.sensitivity)} of the cases in {_positive(f)}, and "
        f"{percent(positive.precision)} of those that it flags belong there. "
        f"A lower threshold flags more cases, rightly and wrongly{see('thresholds')}."
    )


@TABLES.add("thresholds", tells=_weighs_mistakes)
def thresholds_table(f: Findings) -> Grid | None:
    if not (every := _rows(f, "thresholds")):
        return None
    chosen = f.spec.threshold or f.spec.methods[0].probability_cutoff
    rows = [
        row
        for step, row in enumerate(every, 1)
        if step % 2 == 0 or step in (1, len(every)) or float(row.label) == chosen or f.choice.asks_for("thresholds")
    ]
    strong = [at for at, row in enumerate(rows) if float(row.label) == chosen]
    heads = {"share": "Flagged", "sensitivity": "Sensitivity", "specificity": "Specificity", "precision": "Precision"}
    columns = [numeric("Threshold", (f.style.limit(float(row.label)) for row in rows), strong=strong)]
    columns += [
        numeric(head, (percent(getattr(row, name)) for row in rows), "", strong) for name, head in heads.items()
    ]
    note = (
        f"A case is flagged if its posterior probability of {_positive(f)} reaches the threshold. The share flagged "
        "and the precision are for groups as common as they are among these cases."
    )
    return Grid(f"Classification at other thresholds, {_source(f)}", columns, [note])


@PASSAGES.add("gains")
def gains_passage(f: Findings) -> str:
    if not (rows := _rows(f, "gains")):
        return ""
    return (
        f"The tenth of the cases with the highest posteriors holds {percent(rows[0].captured)} of {_positive(f)}, "
        f"and the top half {percent(rows[4].captured)}{see('gains')}{see_figure('gains')}."
    )


@TABLES.add("gains", tells=lambda f: _discussed(f, "gains"))
def gains_table(f: Findings) -> Grid | None:
    if not (rows := _rows(f, "gains")):
        return None
    columns = [
        numeric("Cases taken", (percent(int(row.label) / 10, 0) for row in rows)),
        field_of("Captured", rows, "captured", percent),
        field_of("Lift", rows, "lift", f.style.score),
    ]
    note = (
        f"Cases are taken in order of their posterior probability of {_positive(f)}. Captured is how much of that "
        "group they include, and lift is its ratio to what a random order would capture."
    )
    return Grid(f"Cumulative gains, {_source(f)}", columns, [note])


@FIGURES.add("gains", tells=on_request)
def gains_figure(f: Findings) -> Picture | None:
    if not f.headline or not (curve := f.results.exhibits.gains.get(f"{f.main}.{f.headline.name}")):
        return None
    sizes = {row.label: row.n for row in _rows(f, "by_group")}
    prevalence, name = sizes[f.results.positive or ""] / sum(map(sizes.__getitem__, f.groups)), plain(_positive(f))

    def draw() -> Drawing:
        drawing = Drawing()
        x = Scale(-2, 102, _SIDE, "Cases taken (%)", spacing=32)
        panel = Panel(drawing, x, Scale(-2, 102, _SIDE, f"Share of {name} captured (%)", True, spacing=32))
        panel.line([0, 100], [0, 100], _DIAGONAL)
        panel.line([0, 100 * prevalence, 100], [0, 100, 100], Paint(stroke=GREY, width=0.6, dash=DOTTED))
        drawing.lines([simplified(panel.place(100 * curve.x, 100 * curve.y))], Paint(stroke=INK, width=1.1))
        panel.frame()
        return drawing

    caption = (
        f"Cumulative gains {_figure_source(f)}: how much of {name} is captured as cases are taken in order of their "
        "posterior probability. The diagonal is a random order, and the dotted line a perfect one."
    )
    return Picture(caption, f"Line chart of the share of {name} captured against the share of cases taken.", draw)


def _priors_caveat(f: Findings) -> str:
    caveat = "The posteriors are for the priors, which are far from the groups’ shares of the training sample."
    return caveat if tilt_of_priors(f) else ""


@PASSAGES.add("calibration")
def calibration_passage(f: Findings) -> str:
    if not f.headline or not (rows := _rows(f, "calibration", "observed")):
        return ""
    cases = sum(row.n for row in rows)
    stated, observed = (sum(row.n * getattr(row, name) for row in rows) / cases for name in ("posterior", "observed"))
    brier = f.style.fraction(f.value(f"{f.main}.{f.headline.name}.brier"))
    return (
        f"The posterior probability of {_positive(f)} {f.tense('averages')} {f.style.fraction(stated)}, where the "
        "group’s share of "
        f"the cases {f.tense('is')} {f.style.fraction(observed)}{see('calibration')}{see_figure('calibration')}. "
        f"The Brier score {f.tense('is')} "
        f"{brier}, against {f.style.fraction(observed * (1 - observed))} for giving every case that share."
    )


@TABLES.add("calibration", tells=lambda f: _discussed(f, "calibration"))
def calibration_table(f: Findings) -> Grid | None:
    if not (rows := _rows(f, "calibration", "observed")):
        return None
    bands = ("–".join(f.style.limit(round(float(row.label) + step, 1)) for step in (0, 0.1)) for row in rows)
    columns = [
        GridColumn("Posterior", list(bands), text=True),
        field_of(N, rows, "n", count),
        field_of("Mean posterior", rows, "posterior", percent),
        field_of("Observed", rows, "observed", percent),
        GridColumn("95% CI", [f.style.interval(row.low, row.high) for row in rows]),
    ]
    note = f"Observed is the share of a band’s cases that belong to {_positive(f)}."
    return Grid(f"Calibration of the posteriors, {_source(f)}", columns, [note, _priors_caveat(f)])


@FIGURES.add("calibration", tells=on_request)
def calibration_figure(f: Findings) -> Picture | None:
    if not (rows := _rows(f, "calibration", "observed")):
        return None
    name = plain(_positive(f))

    def draw() -> Drawing:
        drawing = Drawing()
        x = Scale(-0.02, 1.02, _SIDE, "Mean posterior probability", spacing=32, leading_zero=not f.style.apa)
        panel = Panel(drawing, x, replace(x, title=f"Share that is {name}", upright=True))
        panel.line([0, 1], [0, 1], _DIAGONAL)
        for row in rows:
            panel.line(row.posterior, [row.low, row.high], Paint(stroke=GREY, width=0.7))
        drawing.symbols(
            panel.place(*np.array([(row.posterior, row.observed) for row in rows]).T), None, 2.2, Paint(fill=INK)
        )
        panel.frame()
        return drawing

    caption = sentences(
        f"Calibration {_figure_source(f)}: the share of cases that belong to {name}, with its 95% interval, in each",
        "tenth of the scale of posteriors. Posteriors that can be taken at face value lie on the diagonal.",
        _priors_caveat(f),
    )
    return Picture(caption, f"Observed share of {name} against its mean posterior probability.", draw)


@RULE_METHODS.add("calibration")
def calibration_methods(f: Findings) -> str:
    shown = _rows(f, "calibration") and TABLES.wanted(f, "calibration")
    return "Calibration was assessed by the Brier score, and in ten equal bands of the posterior." if shown else ""
