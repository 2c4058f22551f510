"""Whether one method does better than another."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.report.charts.sample import evaluation_phrases, floats
from ldaspec.report.drawing.axis import Axis, extent
from ldaspec.report.drawing.bars import LabelledRows
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import DASHED, GREY, INK
from ldaspec.report.findings import LEVEL, Findings, source_of
from ldaspec.report.tables.model import Column, Grid, field_of, numeric, words
from ldaspec.report.text.markup import NO_BREAK, P, see
from ldaspec.report.text.numbers import UNDEFINED, percent, significant
from ldaspec.report.text.phrases import capitalized, sentences
from ldaspec.wording import listed, verb


def best_method(f: Findings, name: str, reference: str = "") -> str:
    """A method is called better only than those that it beats by more than noise."""
    rows = sorted(
        (row for row in f.rows(f"comparison.{name}") if row.accuracy is not None), key=lambda row: -row.accuracy
    )
    if len(rows) < 2:
        return ""
    if name == "training":
        return f"Apparent accuracy favours the most flexible method, so it cannot say which is best{reference}."
    best, rest = rows[0], rows[1:]
    # The leader was picked after the fact, so any pair of methods could have been the one tested.
    beaten = [row for row in rest if row.p is not None and row.p < LEVEL / method_pairs(len(rows))]
    level = [row for row in rest if row not in beaten]

    def named(methods: list[Any], conjunction: str = "and") -> str:
        names = (f"{f.method_name(row.label)}{NO_BREAK}({percent(row.accuracy)})" for row in methods)
        return listed(names, conjunction, most=4)

    if not beaten:
        return (
            "No method is clearly the most accurate: "
            f"{named(rows)} are within noise of {'each other' if len(rows) == 2 else 'the highest'}{reference}."
        )
    lead = capitalized(named([best]))
    if not level:
        return f"{lead} is more accurate than {named(beaten)}, by more than noise{reference}."
    return (
        f"{lead} cannot be told apart from {named(level, 'or')}; {named(beaten)} "
        f"{verb(len(beaten), 'is', 'are')} less accurate{reference}."
    )


def comparison(f: Findings, name: str) -> str:
    evaluation = f.evaluation(name)
    figure = see("comparison", kind="figure") if evaluation == f.headline else ""
    text = best_method(f, name, see("comparison", name) + figure)
    if not text or not evaluation:
        return ""
    costs = "With unequal costs, expected cost is a better guide than accuracy." if f.spec.costs else ""
    return sentences(f"{capitalized(source_of(evaluation))}, every method was scored on the same cases.", text, costs)


def method_pairs(methods: int) -> int:
    return methods * (methods - 1) // 2


def comparison_table(f: Findings, name: str) -> Grid | None:
    rows, evaluation = f.rows(f"comparison.{name}"), f.evaluation(name)
    if len(rows) < 2 or not evaluation:
        return None

    def others(head: str, evaluation: str, measure: str, show: Callable[[Any], str]) -> list[Column]:
        values = [f.value(f"{row.label}.{evaluation}.{measure}") for row in rows]
        return [numeric(head, map(show, values))] if any(value is not None for value in values) else []

    limits = [
        UNDEFINED if row.accuracy_low is None else f.style.interval(row.accuracy_low, row.accuracy_high) for row in rows
    ]
    columns = [
        words("Method", (f.method_heading(row.label) for row in rows)),
        *(others("Apparent", "training", "accuracy", percent) if name != "training" else []),
        field_of("Correct", rows, "accuracy", percent),
        Column("95% CI", limits),
        field_of("Balanced accuracy", rows, "balanced_accuracy", percent),
        field_of("κ", rows, "kappa", f.style.correlation),
        *others("AUC", name, "auc", f.style.fraction),
        *others("Expected cost", name, "expected_cost", f.style.number),
    ]
    caption = f"Methods compared {source_of(evaluation)}"
    if name == "training":
        return Grid(caption, columns)
    notes = [f"{P} tests each method against the most accurate one on the same cases."]
    if (pairs := method_pairs(len(rows))) > 1:
        notes.append(
            f"It is not adjusted: with Bonferroni’s correction for {pairs} pairs of methods, "
            f"the 5% level is {significant(LEVEL / pairs, 2)}."
        )
    return Grid(caption, [*columns, field_of(P, rows, "p", f.style.probability)], notes)


def comparison_figure(f: Findings) -> Picture | None:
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
    rows = LabelledRows.labelled(methods)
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
