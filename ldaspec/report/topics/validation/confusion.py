"""Which groups are mistaken for which, and in which rows."""

from ldaspec.limits import LISTED_MISTAKES
from ldaspec.report.findings import Findings, Matrix, Row
from ldaspec.report.tables.layout import MEASURE, narrowest
from ldaspec.report.tables.matrices import keyed
from ldaspec.report.tables.model import Grid, GridColumn, field_of, first_rows, numeric, stub, words
from ldaspec.report.text.markup import NO_BREAK, N, capitalized, code, see
from ldaspec.report.text.numbers import THIN_SPACE, aligned, count, percent, to_place
from ldaspec.report.topics.registry import FACTS, PASSAGES, TABLES
from ldaspec.report.topics.rules.confidence import confidence_columns, confidence_note
from ldaspec.wording import listed

_MOST_GROUPS = 60


def weakest_groups(f: Findings, score: str) -> list[Row]:
    """The rows of `by_group` under a name such as `lda.cv`, the least well classified first."""
    return sorted(f.rows(f"{score}.by_group", having="sensitivity"), key=lambda row: row.sensitivity)


def _rivals(f: Findings, score: str, group: str) -> tuple[list[str], float]:
    """The other groups that took most of this one's cases, and how many each took."""
    actual, predicted, counts = f.table(f"{score}.confusion")
    lost = {other: n for other, n in zip(predicted, counts[actual.index(group)], strict=True) if other != group}
    most = max(lost.values())
    return [other for other, n in lost.items() if n and n == most], most


@FACTS.add("Worst group")
def worst_group_fact(f: Findings) -> str:
    if not f.headline or not (groups := weakest_groups(f, score := f"{f.main}.{f.headline.name}")):
        return ""
    worst, rate = groups[0], percent(groups[0].sensitivity)
    if worst.sensitivity == 1:
        return "None: every case was classified correctly"
    if len(tied := [f.group(row.label) for row in groups if abs(row.sensitivity - worst.sensitivity) < 1e-12]) > 1:
        return f"{listed(tied, most=2)}, each with {rate} correct"
    rivals, lost = _rivals(f, score, worst.label)
    often = "most often " if worst.n - worst.correct > lost + 1e-9 else "the rest " if worst.correct else ""
    mistaken = f", {often}mistaken for {listed(map(f.group, rivals), 'or', 2)}" if len(groups) > 2 else ""
    return f"{f.group(worst.label)}: {count(worst.correct)} of {count(worst.n)} correct ({rate}){mistaken}"


@TABLES.add("confusion")
def confusion_table(f: Findings, method: str, name: str) -> Grid | None:
    table, evaluation = f.table(result := f"{method}.{name}.confusion"), f.evaluation(name)
    if not table or not evaluation or len(table.rows) > _MOST_GROUPS:
        return None
    totals = [sum(row) for row in table.values]
    hits = [table.column(label)[row] if label in table.columns else 0 for row, label in enumerate(table.rows)]
    rates = (percent(hit / n if n else None) for hit, n in zip([*hits, sum(hits)], [*totals, sum(totals)], strict=True))
    labels = words("Actual group", [*table.rows, "Total"])
    margins = [numeric(N, map(count, [*totals, sum(totals)])), numeric("Correct", rates)]
    shared = [_predicted(table, label, totals) for label in table.columns[:9]]
    width = sum(map(narrowest, [labels, *margins, *(GridColumn("", column.cells) for column in shared)]))
    with_shares = len(shared) <= 8 and width <= MEASURE
    columns = shared if with_shares else [_predicted(table, label, None) for label in table.columns]
    caption = f"Classification{f.which_method(method)} {evaluation.source}: counts"
    caption += " and row percentages" if with_shares else ""
    averaged = "Counts are averaged over the repeats." if evaluation.repeated else ""
    notes = [averaged, "" if with_shares else "A dot stands for 0."]
    return Grid(caption, keyed(labels, columns, margins), notes, result=result, total=True)


def _predicted(table: Matrix, label: str, totals: list[float] | None) -> GridColumn:
    counts, whole = table.column(label), all(isinstance(n, int) for row in table.values for n in row)
    cells = aligned([(count(n) if whole else to_place(n, -1)) if n or totals else "·" for n in [*counts, sum(counts)]])
    if totals:
        shares = [f"({percent(n / total, 0)})" if total else "" for n, total in zip(counts, totals, strict=True)]
        # Two brackets and a percent sign are as wide as three digits and a thin space.
        widest = max(map(len, shares))
        padded = [share.rjust(widest, "\u2007") + ("" if share else THIN_SPACE) for share in [*shares, ""]]
        cells = list(map(NO_BREAK.join, zip(cells, padded, strict=True)))
    correct = [row for row, actual in enumerate(table.rows) if actual == label]
    return GridColumn(label, cells, over="Predicted group", strong=correct)


def weakest_table(f: Findings, method: str, name: str) -> Grid | None:
    """Stands in for a confusion table that is too large for page 1."""
    every, evaluation = weakest_groups(f, f"{method}.{name}"), f.evaluation(name)
    if not (rows := every[:5]) or not evaluation:
        return None
    rivals, lost = zip(*(_rivals(f, f"{method}.{name}", row.label) for row in rows), strict=True)
    columns = [
        stub("Actual group", rows),
        field_of(N, rows, "n", count),
        field_of("Correct", rows, "sensitivity", percent),
        words("Most often mistaken for", (groups[0] if groups else None for groups in rivals)),
        numeric("Times", map(count, lost)),
    ]
    return Grid(f"The {len(rows)} of {len(every)} groups least well classified {evaluation.source}", columns)


@PASSAGES.add("by_group")
def by_group_passage(f: Findings, method: str) -> str:
    if not f.headline or len(rows := weakest_groups(f, f"{method}.{f.headline.name}")) < 2:
        return ""
    source, shown = capitalized(f.headline.source), see("by_group", method)
    if (least := percent(rows[0].sensitivity)) == (most := percent(rows[-1].sensitivity)):
        return f"{source}, {most} of the cases in every group are recognized{shown}."
    caution = " In a group of fewer than ten, one case moves that share by more than ten points."
    return (
        f"{source}, the share of cases recognized runs from {least} in {f.group(rows[0].label)} "
        f"to {most} in {f.group(rows[-1].label)}{shown}.{caution if min(row.n for row in rows) < 10 else ''}"
    )


@TABLES.add("by_group")
def by_group_table(f: Findings, method: str) -> Grid | None:
    if not f.headline or not f.table(result := f"{method}.{f.headline.name}.by_group"):
        return None
    rows, cut = first_rows(f.rows(result), "groups", result)
    columns = [stub("Group", rows), field_of(N, rows, "n", count)]
    apparent = {row.label: row.sensitivity for row in f.rows(f"{method}.training.by_group")}
    if apparent and f.headline.honest:
        columns.append(numeric("Apparent sensitivity", (percent(apparent.get(row.label)) for row in rows)))
    for measure in ("sensitivity", "specificity", "precision"):
        columns.append(field_of(measure.capitalize(), rows, measure, percent, f.headline.heading))
    note = (
        "Sensitivity is the share of a group’s cases that were assigned to it; specificity, the share of other cases "
        "that were not; precision, the share of those assigned to it that belong there."
    )
    return Grid("Accuracy by group", columns, [note], cut)


@TABLES.add("misclassified")
def misclassified_table(f: Findings) -> Grid | None:
    if not f.headline or not (every := f.rows(f"{f.main}.{f.headline.name}.misclassified")):
        return None
    rows = every if len(every) <= 25 else every[:15]
    among = "" if len(every) >= LISTED_MISTAKES else f" of all {len(every)}"
    cut = f"The {len(rows)} most confident{among} mistakes are shown."
    if f.headline.name in (scheme.name for scheme in f.spec.schemes[:1]) or f.headline.name == "training":
        cut += f" Add {code('export')} to list them all."
    columns = [
        stub(f.id_heading, rows),
        words("Actual group", (row.text("group") for row in rows)),
        words("Predicted group", (row.text("predicted") for row in rows)),
        *confidence_columns(f, f.main, [(row.confidence, row.posterior) for row in rows]),
    ]
    repeat = ", in the first repeat" if f.headline.repeated else ""
    caption = f"Rows misclassified{f.which_method(f.main)} {f.headline.source}{repeat}, the most confident first"
    return Grid(caption, columns, [confidence_note(f, f.main)], "" if rows is every else cut)
