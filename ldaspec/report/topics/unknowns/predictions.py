"""What became of new and unlabelled cases."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ldaspec.limits import LISTED_CASES
from ldaspec.report.charts.sample import floats
from ldaspec.report.drawing.axis import Axis
from ldaspec.report.drawing.bars import LabelledRows, largest, top_note
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.legend import box_key, legend_under
from ldaspec.report.drawing.panel import AXIS_LINE
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import GREY, WHITE, WIDTH, look_of, tint
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Column, Grid, field_of, first_rows, numeric, words
from ldaspec.report.text.markup import NO_BREAK, code, see
from ldaspec.report.text.numbers import count
from ldaspec.report.text.phrases import in_two_lines, sentences
from ldaspec.wording import counted, listed, some, verb

_OUTCOMES = {
    "assigned": "assigned",
    "undetermined": "left undetermined",
    "atypical": "atypical of every group",
    "incomplete": "too incomplete to classify",
}
_PAGE_ONE_ROWS = 15
_STATUSES = {"assigned": 1.0, "undetermined": 0.35, "atypical": 0.0}  # how strong a fill each has


@dataclass(frozen=True)
class Case:
    label: str
    predicted: str | None
    status: str
    posterior: float | None
    runner_up: str | None
    runner_up_posterior: float | None
    typicality: float | None


def batch_outcome(f: Findings) -> str:
    cases = cases_of(f, f"{f.main}.predictions")
    total = f.value(f"{f.main}.new.n") or len(cases)
    if total == 1 and cases:
        return _one_case(f, cases[0], "The new case")
    return _tally({status: f.value(f"{f.main}.new.{status}") or 0 for status in _OUTCOMES}, "new case")


def _tally(statuses: Mapping[str, float], noun: str) -> str:
    total = sum(statuses.values())
    found = [(statuses[status], outcome) for status, outcome in _OUTCOMES.items() if statuses.get(status)]
    if not found:
        return ""
    if len(found) == 1:
        few: dict[float, str] = {1: f"The one {noun} was", 2: f"Both {noun}s were"}
        every = few.get(total, f"All {counted(total, noun)} were")
        return f"{every} {found[0][1]}."
    parts = [f"{count(n)} {verb(n, 'was', 'were')} {outcome}" for n, outcome in found]
    return f"Of {counted(total, noun)}, {listed(parts)}."


def _one_case(f: Findings, case: Case, name: str) -> str:
    if case.predicted is None:
        return f"{name} lacks the measurements to be classified."
    group, posterior = f.group(case.predicted), f.style.probability(case.posterior)
    if case.status == "atypical":
        return f"{name} is nearest to {group}, but atypical of every group, so it may belong to none of them."
    if case.status == "undetermined":
        return f"{name} is undetermined: it leans to {group}, but with a posterior of only {posterior}."
    return f"{name} is assigned to {group} (posterior {posterior})."


def predictions(f: Findings) -> str:
    cases = cases_of(f, f"{f.main}.predictions")
    outcome = batch_outcome(f)
    if not outcome:
        return ""
    text = f"{outcome[:-1]}{see('predictions', f.main)}."
    return sentences(text, _atypical(f, cases) if len(cases) > 1 else "", _unproven(f))


def _atypical(f: Findings, cases: list[Case]) -> str:
    odd = [case for case in cases if case.status == "atypical"]
    if len(odd) == 1 and (f.value(f"{f.main}.new.atypical") or 1) == 1:
        return _one_case(f, odd[0], f"Case {odd[0].label}")
    if odd:
        return "An atypical case still has a nearest group, and often a high posterior for it, but may belong to none."
    return ""


def _unproven(f: Findings) -> str:
    if f.notices("chance_level") and not f.spec.use:
        return "The rule has not been shown to beat chance, so its assignments carry little weight."
    return ""


def unlabelled(f: Findings) -> str:
    cases = cases_of(f, f"{f.main}.unlabelled")
    noun = "unlabelled or incomplete row" if f.spec.missing == "available" else "unlabelled row"
    text = _tally(Counter(case.status for case in cases), noun)
    if not text:
        return ""
    partial = "Incomplete rows are classified on the measurements that they have; nothing is imputed."
    return sentences(
        f"{text[:-1]}{see('unlabelled', f.main)}.",
        f"These are the first {len(cases):,} such rows." if len(cases) >= LISTED_CASES else "",
        partial if f.spec.missing == "available" else "",
    )


def other_predictions(f: Findings) -> str:
    answers = [[case.predicted for case in cases] for cases in new_cases_by_method(f).values()]
    if len(answers) < 2:
        return ""
    split = sum(len(set(groups)) > 1 for groups in zip(*answers, strict=True))
    if len(answers[0]) == 1:
        return f"The methods {'disagree' if split else 'agree'} on its group{see('other_predictions')}."
    which = f"disagree on {count(split)} of" if split else "agree on all of"
    return (
        f"The methods {which} {'the first' if len(answers[0]) >= LISTED_CASES else 'the'} "
        f"{some(len(answers[0]), 'case')}{see('other_predictions')}."
    )


def not_assigned_fact(f: Findings) -> str:
    cases = [case for case in cases_of(f, f"{f.main}.predictions") if case.status != "assigned"]
    whole = (f.value(f"{f.main}.new.n") or 0) <= len(f.rows(f"{f.main}.predictions"))
    # Bare numbers would be read as counts.
    named = [f"case{NO_BREAK}{case.label}" if case.label.isdigit() else case.label for case in cases]
    items = [f"{name}{NO_BREAK}({case.status})" for name, case in zip(named, cases, strict=True)]
    return in_two_lines(items) if whole else ""


def cases_of(f: Findings, result: str) -> list[Case]:
    table = f.table(result)
    cases = []
    for label, values in zip(table.rows, table.values, strict=True) if table else ():
        cells = dict(zip(table.columns, values, strict=True))
        predicted = cells["predicted"] or None
        others = [group for group in f.groups if group != predicted and cells.get(f"posterior_{group}") is not None]
        # Posteriors that underflow to 0 can still be ranked by distance.
        second = max(
            others, key=lambda group: (cells[f"posterior_{group}"], -(cells.get(f"d2_{group}") or 0)), default=None
        )
        posteriors = cells.get(f"posterior_{predicted}"), cells.get(f"posterior_{second}")
        cases.append(
            Case(label, predicted, cells["status"], posteriors[0], second, posteriors[1], cells.get("typicality"))
        )
    return cases


def new_cases_by_method(f: Findings) -> dict[str, list[Case]]:
    return {method: cases for method in f.methods if (cases := cases_of(f, f"{method}.predictions"))}


def predictions_table(f: Findings, method: str) -> Grid | None:
    return _cases(f, method, "predictions", "New cases", "Case")


def unlabelled_table(f: Findings, method: str) -> Grid | None:
    kind = "Unlabelled and incomplete rows" if f.spec.missing == "available" else "Unlabelled rows"
    return _cases(f, method, "unlabelled", f"{kind}, classified but not used in the fit", f.id_heading)


def _cases(f: Findings, method: str, name: str, caption: str, head: str) -> Grid | None:
    every = cases_of(f, f"{method}.{name}")
    if not every:
        return None
    most = 200 if f.spec.use else 50
    rows, cut = every, ""
    if len(every) > most:
        rows = sorted(every, key=lambda case: case.status == "assigned")[: most // 2]
        total = f.value(f"{method}.new.n") if name == "predictions" else len(every)
        listing = code('predict …, to = "file.csv"' if name == "predictions" else "export")
        first = ", those not assigned first" if rows[0].status != "assigned" else ""
        among = (
            f"the first {len(every):,}" if len(every) >= LISTED_CASES and total != len(every) else f"the {len(every):,}"
        )
        cut = f"{len(rows)} of {among} cases are shown{first}; {listing} writes them all."
    columns = [
        words(head, (case.label for case in rows)),
        words("Predicted group", (case.predicted for case in rows)),
        field_of("Posterior", rows, "posterior", f.style.probability),
        words("Runner-up", (case.runner_up for case in rows)),
        field_of("Posterior", rows, "runner_up_posterior", f.style.probability),
    ]
    note = ""
    if any(case.typicality is not None for case in rows):
        columns.append(field_of("Typicality", rows, "typicality", f.style.probability))
        note = (
            "A posterior assumes that the case belongs to one of the groups. Typicality does not: it is the chance "
            "that a true member lies at least as far from the group’s mean, for the group that the case fits best."
        )
    doubtful = frozenset(row for row, case in enumerate(rows) if case.status != "assigned")
    columns.append(Column("Status", [case.status for case in rows], text=True, strong=doubtful))
    return Grid(caption + f.method_in_brackets(method), columns, [note, cut])


def other_predictions_table(f: Findings) -> Grid | None:
    """Each method's answer for the new cases, where there are several methods."""
    answers = new_cases_by_method(f)
    if len(answers) < 2:
        return None
    shown, cut = first_rows(next(iter(answers.values())), "cases", "", 25)
    columns = [words("Case", (case.label for case in shown))]
    for method, cases in answers.items():
        rows, over = cases[: len(shown)], f.method_heading(method)
        columns.append(words("Group", (case.predicted for case in rows), over))
        columns.append(field_of("Posterior", rows, "posterior", f.style.probability, over))
    return Grid("New cases under each method", columns, [cut])


def batch_table(f: Findings, most: int = 50) -> Grid | None:
    every = f.rows(f"{f.main}.new.by_group")
    if sum(row.n for row in every) < (1 if f.spec.use else 10):
        return None
    rows = every if len(every) <= most else sorted(every, key=lambda row: -row.n)[:most]
    heads = {"assigned": "Assigned", "undetermined": "Undetermined", "atypical": "Atypical", "n": "All"}
    columns = [
        numeric(head, map(count, [*(getattr(row, name) for row in rows), sum(getattr(row, name) for row in every)]))
        for name, head in heads.items()
    ]
    incomplete = f.value(f"{f.main}.new.incomplete")
    return Grid(
        "New cases by predicted group and status",
        [words("Predicted group", [*(row.label for row in rows), "Total"]), *columns],
        [
            f"The {most} largest of {len(every)} groups are shown; the total is of all." if rows is not every else "",
            f"Another {count(incomplete)} lacked measurements and could not be classified." if incomplete else "",
        ],
        total=True,
    )


def batch_figure(f: Findings) -> Picture | None:
    table = f.table(f"{f.main}.new.by_group")
    if not table or not (counts := floats([table.column(status) for status in _STATUSES]).T).any():
        return None
    totals = counts.sum(axis=1)
    top = np.sort(largest(totals, _PAGE_ONE_ROWS))

    def paint(colour: str, strength: float) -> Paint:
        return Paint(fill=tint(colour, strength) if strength else WHITE, stroke=colour, width=0.6)

    def draw() -> Drawing:
        rows = LabelledRows.labelled([table.rows[group] for group in top], 160)
        panel = rows.panel(Axis(0, 1.02 * totals.max(), min(280, rows.room - 50), "New cases", whole=True))
        for row, group in enumerate(top.tolist()):
            for end, n, strength in zip(counts[group].cumsum(), counts[group], _STATUSES.values(), strict=True):
                if n:
                    rows.drawing.boxes([rows.bar(panel, row, end - n, end)], paint(look_of(group).colour, strength))
        panel.vertical(0, AXIS_LINE)
        panel.bottom_axis()
        rows.note(panel, [f"{total:,.0f}" for total in totals[top]])
        keys = [box_key(status.capitalize(), paint(GREY, strength)) for status, strength in _STATUSES.items()]
        legend_under(keys, WIDTH).draw_under(rows.drawing, panel.x.length / 2)
        return rows.drawing

    caption = sentences(
        "The new cases, by predicted group and status.", top_note(len(top), len(totals), "groups with most cases")
    )
    return Picture(caption, "Stacked bar chart of the new cases by predicted group and status.", draw)
