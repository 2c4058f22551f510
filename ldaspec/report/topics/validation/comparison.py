"""Whether one method does better than another."""

import math
from collections.abc import Callable

import numpy as np

from ldaspec.analyses.verdict import LEVEL
from ldaspec.citations import Work
from ldaspec.report.charts.intervals import accuracy_intervals
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.shapes import Drawing
from ldaspec.report.findings import Evaluation, Findings, Row
from ldaspec.report.tables.model import Grid, GridColumn, field_of, numeric, stub
from ldaspec.report.text.markup import NO_BREAK, P, capitalized, see, see_figure
from ldaspec.report.text.numbers import UNDEFINED, percent
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import FACTS, FIGURES, PASSAGES, TABLES, cite
from ldaspec.wording import listed, some, verb

_MCNEMAR = Work("McNemar", "McNemar, Q.", 1947,
    "Note on the sampling error of the difference between correlated proportions or percentages",
    "Psychometrika, 12", "153–157")  # fmt: skip


def comparison_methods(f: Findings) -> str:
    test = f"a test of paired proportions {cite(_MCNEMAR)}"
    if f.spec.subject or any(one.cross_validated for one in f.evaluations):
        test += ", again with that allowance"
    return f"Each method was tested against the most accurate one by {test}." if len(f.methods) > 1 else ""


def _ranked(f: Findings, evaluation: str) -> list[Row]:
    """The most accurate first, as page 1 measures it. Of equals, the one that the others were tested against."""

    def rank(row: Row) -> tuple[float, bool]:
        return -round(_share(f.values(row.label, evaluation)), 12), row.adjusted_p is not None

    return sorted(f.rows(f"comparison.{evaluation}"), key=rank)


def _share(score: Row) -> float:
    return (score.accuracy if score.expected_accuracy is None else score.expected_accuracy) or 0


def ranked_methods(f: Findings, evaluation: str) -> dict[str, float]:
    """Each method's accuracy, the highest first."""
    return {row.label: _share(f.values(row.label, evaluation)) for row in _ranked(f, evaluation)}


def _best_method(f: Findings, evaluation: Evaluation) -> str:
    """A method is called better only than those that it beats by more than noise."""
    if len(shares := ranked_methods(f, evaluation.name)) < 2:
        return ""
    if not evaluation.honest:
        return "Apparent accuracy favours the most flexible method, so it cannot say which is best"
    leader, *others = shares
    beaten = [name for name in others if f.values(name, evaluation.name).text("standing") == "beaten"]

    def named(methods: list[str], conjunction: str = "and") -> str:
        names = (f"{f.method_name(name)}{NO_BREAK}({percent(shares[name])})" for name in methods)
        return listed(names, conjunction, most=4)

    level = named([name for name in others if name not in beaten], "or")
    leads = "shares the top score, and" if math.isclose(shares[leader], shares[others[0]]) else "scores highest, but"
    if not beaten:
        return f"No method is clearly the most accurate: {named([leader])} {leads} is not shown to beat {level}"
    best = capitalized(named([leader]))
    if not level:
        return f"{best} is more accurate than {named(beaten)}, by more than noise"
    worse = f"{named(beaten)} {verb(len(beaten), 'is', 'are')} less accurate"
    return f"{best} {leads} cannot be told apart from {level}; {worse}"


@FACTS.add("Comparison")
def comparison_fact(f: Findings) -> str:
    return _best_method(f, f.headline) if f.headline else ""


@PASSAGES.add("comparison")
def comparison_passage(f: Findings, name: str) -> str:
    if not (evaluation := f.evaluation(name)) or not (outcome := _best_method(f, evaluation)):
        return ""
    return sentences(
        f"{capitalized(evaluation.source)}, every method was scored on the same cases.",
        f"{outcome}{see('comparison', name)}{see_figure('comparison') if evaluation == f.headline else ''}.",
        "An equation is scored as it stands, which flatters it if it was derived from any of these cases."
        * bool(f.spec.equations),
        "With unequal costs, expected cost is a better guide than accuracy." if f.spec.costs else "",
    )


@TABLES.add("comparison")
def comparison_table(f: Findings, name: str) -> Grid | None:
    rows, evaluation = _ranked(f, name), f.evaluation(name)
    if len(rows) < 2 or not evaluation:
        return None

    def if_any(head: str, result: str, show: Callable[[float | None], str]) -> list[GridColumn]:
        values = [f.value(f"{row.label}.{result}") for row in rows]
        return [numeric(head, map(show, values))] if any(value is not None for value in values) else []

    ends = [(row.accuracy_low, row.accuracy_high) for row in rows]
    columns = [
        stub("Method", rows, f.method_heading),
        *(if_any("Apparent", "training.accuracy", percent) if evaluation.honest else []),
        field_of("Correct", rows, "accuracy", percent),
        GridColumn("95% CI", [UNDEFINED if low is None else f.style.interval(low, high) for low, high in ends]),
        *if_any("At the priors", f"{name}.expected_accuracy", percent),
        field_of("Balanced accuracy", rows, "balanced_accuracy", percent),
        field_of("κ", rows, "kappa", f.style.correlation),
        *if_any("AUC", f"{name}.auc", f.style.fraction),
        *if_any("Expected cost", f"{name}.expected_cost", f.style.number),
    ]
    notes = []
    if evaluation.honest:
        columns.append(field_of(P, rows, "adjusted_p", f.style.probability))
        shared = ", and is adjusted for the training cases that the folds share" if evaluation.cross_validated else ""
        notes.append(f"{P} tests each method against the most accurate one on the same cases{shared}.")
        pairs = math.comb(len(rows), 2)
        strict = (
            f"{P} is below {f.style.fraction(LEVEL / pairs)}, by Bonferroni’s correction for the {some(pairs, 'pair')}"
        )
        notes.append(f"Unless all differ from it, a method counts as less accurate only if {strict}." * (pairs > 1))
    return Grid(f"Methods compared {evaluation.source}", columns, notes)


@FIGURES.add("comparison", tells=lambda f: len(f.methods) > 3)
def comparison_figure(f: Findings) -> Picture | None:
    if not (evaluation := next((one for one in f.honest_first if len(f.rows(f"comparison.{one.name}")) > 1), None)):
        return None
    methods, chance = _ranked(f, evaluation.name), f.value(f"{f.main}.{evaluation.name}.chance")

    def draw(narrow: bool = False) -> Drawing:
        limits = np.array([[row.accuracy, row.accuracy_low, row.accuracy_high] for row in methods], dtype=float)
        return accuracy_intervals([f.method_heading(row.label) for row in methods], limits, chance, narrow)

    caption = f"Accuracy of each method {evaluation.figure_source}, with its 95% confidence interval."
    caption += "" if chance is None else f" The dashed line is chance, {percent(chance)}."
    alt = "Dot chart of the methods’ accuracies, with confidence intervals."
    return Picture(caption, alt, draw, lambda: draw(narrow=True))
