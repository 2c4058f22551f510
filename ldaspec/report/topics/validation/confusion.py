"""Which groups are mistaken for which, and in which rows."""

from typing import Any

from ldaspec.limits import LISTED_MISTAKES
from ldaspec.report.findings import Findings, source_of
from ldaspec.report.tables.layout import MEASURE, narrowest
from ldaspec.report.tables.matrices import keyed
from ldaspec.report.tables.model import Column, Grid, field_of, first_rows, numeric, words
from ldaspec.report.text.markup import NO_BREAK, N, code, see
from ldaspec.report.text.numbers import count, percent, to_place
from ldaspec.report.text.phrases import capitalized
from ldaspec.wording import listed

# Page 1 has room for the confusion table of this many groups.
_MOST_GROUPS = 60


def by_group(f: Findings, method: str) -> str:
    rows = weakest_groups(f, f"{method}.{f.headline.name}") if f.headline else []
    if len(rows) < 2 or not f.headline:
        return ""
    source = capitalized(source_of(f.headline))
    worst, best, table = rows[0], rows[-1], see("by_group", method)
    if percent(worst.sensitivity) == percent(best.sensitivity):
        return f"{source}, {percent(best.sensitivity)} of the cases in every group are recognized{table}."
    text = (
        f"{source}, the share of cases recognized runs from {percent(worst.sensitivity)} in {f.group(worst.label)} "
        f"to {percent(best.sensitivity)} in {f.group(best.label)}{table}."
    )
    if min(row.n for row in rows) < 10:
        text += " In a group of fewer than ten, one case moves that share by more than ten points."
    return text


def worst_group_fact(f: Findings) -> str:
    groups = weakest_groups(f, f"{f.main}.{f.headline.name}") if f.headline else []
    if not groups:
        return ""
    worst = groups[0]
    if worst.sensitivity == 1:
        return "None: every case was classified correctly"
    tied = [row.label for row in groups if abs(row.sensitivity - worst.sensitivity) < 1e-12]
    if len(tied) > 1:
        return f"{listed(map(f.group, tied), most=2)}, each with {percent(worst.sensitivity)} correct"
    rest = "the rest " if worst.correct else ""
    often = "most often " if worst.n - worst.correct > worst.lost + 1e-9 else rest
    rivals = f", {often}mistaken for {listed(map(f.group, worst.rivals), 'or', 2)}" if len(groups) > 2 else ""
    return (
        f"{f.group(worst.label)}: "
        f"{count(worst.correct)} of {count(worst.n)} correct ({percent(worst.sensitivity)}){rivals}"
    )


def weakest_groups(f: Findings, key: str) -> list[Any]:
    """The least well classified first, each with the `rivals` that took most of its cases, and how many it `lost`."""
    table = f.table(f"{key}.confusion")
    counts = dict(zip(table.rows, table.values, strict=True)) if table else {}
    rows = [row for row in f.rows(f"{key}.by_group") if row.sensitivity is not None and row.label in counts]
    for row in rows:
        wrong = [(n, label) for n, label in zip(counts[row.label], table.columns, strict=True) if label != row.label]
        row.lost = max((n for n, _ in wrong), default=0)
        row.rivals = [label for n, label in wrong if n == row.lost and n]
    return sorted(rows, key=lambda row: row.sensitivity)


def confusion_table(f: Findings, method: str, name: str) -> Grid | None:
    result, evaluation = f"{method}.{name}.confusion", f.evaluation(name)
    table = f.table(result)
    if not table or not evaluation or len(table.rows) > _MOST_GROUPS:
        return None
    totals = [sum(row) for row in table.values]
    hits = [table.cell(label, label) if label in table.columns else 0 for label in table.rows]
    stub = words("Actual group", [*table.rows, "Total"])
    margins = [
        numeric(N, map(count, [*totals, sum(totals)])),
        numeric("Correct", map(_rate, [*hits, sum(hits)], [*totals, sum(totals)])),
    ]
    shared = [_predicted(table, label, totals) for label in table.columns]
    with_shares = len(shared) <= 8 and sum(map(narrowest, [stub, *margins])) + sum(map(_cells_width, shared)) <= MEASURE
    columns = shared if with_shares else [_predicted(table, label, None) for label in table.columns]
    averaged = f.is_repeated(name)
    by = f.by_method(method)
    return Grid(
        f"Classification{by} {source_of(evaluation)}: counts{' and row percentages' if with_shares else ''}",
        keyed(stub, columns, margins),
        ["Counts are averaged over the repeats." if averaged else "", "" if with_shares else "A dot stands for 0."],
        result,
        total=True,
    )


def _cells_width(column: Column) -> float:
    return narrowest(Column("", column.cells))


def _rate(part: float, whole: float) -> str:
    return percent(part / whole if whole else None)


def _predicted(table: Any, label: str, totals: list[float] | None) -> Column:
    counts = table.column(label)
    correct = [row for row, actual in enumerate(table.rows) if actual == label]
    whole = all(isinstance(n, int) for row in table.values for n in row)
    cells = [(count(n) if whole else to_place(n, -1)) if n or totals else "·" for n in [*counts, sum(counts)]]
    column = numeric(label, cells, "Predicted group", correct)
    if totals:
        shares = [f"({percent(n / total, 0)})" if total else "" for n, total in zip(counts, totals, strict=True)]
        widest = max(map(len, shares))
        column.cells[:] = [
            f"{cell}{NO_BREAK}{_padded(share, widest)}" for cell, share in zip(column.cells, [*shares, ""], strict=True)
        ]
    return column


def _padded(share: str, length: int) -> str:
    """Two brackets and a percent sign are as wide as three digits and a thin space."""
    return share.rjust(length, "\u2007") if share else "\u2007" * length + "\u202f"


def weakest_table(f: Findings, method: str, name: str) -> Grid | None:
    """Stands in for a confusion table that is too large for page 1."""
    every, evaluation = weakest_groups(f, f"{method}.{name}"), f.evaluation(name)
    if not every or not evaluation:
        return None
    rows = every[:5]
    return Grid(
        f"The {len(rows)} of {len(every)} groups least well classified {source_of(evaluation)}",
        [
            words("Actual group", (row.label for row in rows)),
            field_of(N, rows, "n", count),
            field_of("Correct", rows, "sensitivity", percent),
            words("Most often mistaken for", (row.rivals[0] if row.rivals else None for row in rows)),
            field_of("Times", rows, "lost", count),
        ],
    )


def by_group_table(f: Findings, method: str) -> Grid | None:
    name = f.headline.name if f.headline else ""
    rows, cut = first_rows(f.rows(f"{method}.{name}.by_group"), "groups", f"{method}.{name}.by_group")
    if not rows or not f.headline:
        return None
    columns = [words("Group", (row.label for row in rows)), field_of(N, rows, "n", count)]
    apparent = {row.label: row.sensitivity for row in f.rows(f"{method}.training.by_group")}
    if apparent and name != "training":
        columns.append(numeric("Apparent sensitivity", (percent(apparent.get(row.label)) for row in rows)))
    for measure in ("sensitivity", "specificity", "precision"):
        columns.append(field_of(measure.capitalize(), rows, measure, percent, f.headline.heading))
    note = (
        "Sensitivity is the share of a group’s cases that were assigned to it; specificity, the share of other cases "
        "that were not; precision, the share of those assigned to it that belong there."
    )
    return Grid("Accuracy by group", columns, [note, cut])


def misclassified_table(f: Findings) -> Grid | None:
    if not f.headline:
        return None
    key = f"{f.main}.{f.headline.name}"
    every = f.rows(f"{key}.misclassified")
    if not every:
        return None
    rows = every if len(every) <= 25 else sorted(every, key=lambda row: -(row.posterior or 0))[:15]
    among = f"the first {len(every)}" if len(every) >= LISTED_MISTAKES else f"all {len(every)}"
    cut = f"The {len(rows)} most confident of {among} mistakes are shown. Add {code('export')} to list them all."
    repeated = f.is_repeated(f.headline.name)
    by = f.by_method(f.main)
    return Grid(
        f"Rows misclassified{by} {source_of(f.headline)}{', in the first repeat' if repeated else ''}",
        [
            words(f.id_heading, (row.label for row in rows)),
            words("Actual group", (row.group for row in rows)),
            words("Predicted group", (row.predicted for row in rows)),
            field_of("Posterior", rows, "posterior", f.style.probability),
        ],
        ["The posterior is that of the predicted group.", "" if rows is every else cut],
    )
