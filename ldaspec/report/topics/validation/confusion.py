"""Which groups are mistaken for which, and in which rows."""

from ldaspec.limits import LISTED_MISTAKES
from ldaspec.report.findings import Findings, Matrix, Row
from ldaspec.report.tables.layout import MEASURE, narrowest
from ldaspec.report.tables.matrices import keyed
from ldaspec.report.tables.model import Grid, GridColumn, field_of, first_rows, numeric, stub, words
from ldaspec.report.text.markup import NO_BREAK, N, capitalized, see
from ldaspec.report.text.numbers import FIGURE_SPACE, THIN_SPACE, aligned, count, percent, to_place
from ldaspec.report.topics.registry import FACTS, PASSAGES, TABLES
from ldaspec.report.topics.rules.confidence import confidence_columns, confidence_note
from ldaspec.wording import listed

_MOST_GROUPS, _FEW_MISTAKES, _CONFIDENT = 60, 25, 0.9
PAGE_ONE_GROUPS = 7
_AVERAGED = "Counts are averaged over the repeats."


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


def _confusion_tells(f: Findings, method: str, name: str = "") -> bool:
    """Page 1 has the main method's first honest counts, unless the groups are many or the rule was saved."""
    if method != f.main or not f.headline:
        return False
    if name and name != f.headline.name:
        return name != "training"
    apparent, honest = (f.table(f"{method}.{one}.confusion") for one in ("training", f.headline.name))
    return bool(f.spec.use) or len(f.groups) > PAGE_ONE_GROUPS or (not name and apparent != honest)


@TABLES.add("confusion", tells=_confusion_tells)
def confusion_table(f: Findings, method: str, name: str = "") -> Grid | None:
    """Without the name of an evaluation, the apparent counts beside those of the one on page 1."""
    if not name:
        return _side_by_side(f, method) or (confusion_table(f, method, f.headline.name) if f.headline else None)
    table, evaluation = f.table(result := f"{method}.{name}.confusion"), f.evaluation(name)
    if not table or not evaluation or len(table.rows) > _MOST_GROUPS:
        return None
    caption = f"Classification{f.which_method(method)} {evaluation.source}"
    return confusion_grid(table, caption, [_AVERAGED * evaluation.repeated], result)


def confusion_grid(table: Matrix, caption: str, notes: list[str], result: str = "") -> Grid:
    totals, labels = [sum(row) for row in table.values], words("Actual group", [*table.rows, "Total"])
    margins = [numeric(N, map(count, [*totals, sum(totals)])), _correct(table)]
    shared = [_predicted(table, label, shares=True) for label in table.columns[:9]]
    width = sum(map(narrowest, [labels, *margins, *(GridColumn("", column.cells) for column in shared)]))
    with_shares = len(shared) <= 8 and width <= MEASURE
    columns = shared if with_shares else [_predicted(table, label, dots=True) for label in table.columns]
    caption += ": counts and row percentages" if with_shares else ": counts"
    notes = [*notes, "" if with_shares else "A dot stands for 0."]
    return Grid(caption, keyed(labels, columns, margins), notes, result=result, total=True)


def _side_by_side(f: Findings, method: str) -> Grid | None:
    if not f.headline or not f.headline.honest or len(f.groups) > PAGE_ONE_GROUPS:
        return None
    tables = {one.heading: f.table(f"{method}.{one.name}.confusion") for one in (f.evaluations[0], f.headline)}
    if len(tables) < 2 or not all(table.rows == f.groups for table in tables.values()):
        return None
    columns = [words("Actual group", [*f.groups, "Total"])]
    for over, table in tables.items():
        block = [*(_predicted(table, label) for label in table.columns), _correct(table)]
        columns += [column._replace(over=over) for column in block]
    caption = f"Cases by actual and predicted group{f.which_method(method, ' ({})')}"
    notes = [f"Apparent: the rows that the rule was fitted to. {f.headline.heading}: {f.headline.phrase}."]
    return Grid(caption, columns, [*notes, _AVERAGED * f.headline.repeated], total=True)


def _correct(table: Matrix) -> GridColumn:
    totals = [sum(row) for row in table.values]
    hits = [table.column(label)[row] if label in table.columns else 0 for row, label in enumerate(table.rows)]
    pairs = zip([*hits, sum(hits)], [*totals, sum(totals)], strict=True)
    return numeric("Correct", (percent(hit / n if n else None) for hit, n in pairs))


def _predicted(table: Matrix, label: str, *, shares: bool = False, dots: bool = False) -> GridColumn:
    """The counts in one predicted group, and their total. With `shares` they are padded alike, to be centred."""
    counts, whole = table.column(label), all(isinstance(n, int) for row in table.values for n in row)
    cells = aligned(["·" if dots and not n else count(n) if whole else to_place(n, -1) for n in [*counts, sum(counts)]])
    if shares:
        totals = map(sum, table.values)
        texts = [f"({percent(n / total, 0)})" if total else "" for n, total in zip(counts, totals, strict=True)]
        # Two brackets and a percent sign are as wide as three digits and a thin space.
        widest, longest = max(map(len, texts)), max(map(len, cells))
        padded = [text.rjust(widest, FIGURE_SPACE) + ("" if text else THIN_SPACE) for text in [*texts, ""]]
        cells = [cell.rjust(longest, FIGURE_SPACE) + NO_BREAK + text for cell, text in zip(cells, padded, strict=True)]
    correct = [row for row, actual in enumerate(table.rows) if actual == label]
    return GridColumn(label, cells, over="Predicted group", strong=correct, centred=shares)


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
    worst, best = (
        listed((f.group(row.label) for row in rows if percent(row.sensitivity) == end), most=3) for end in (least, most)
    )
    return (
        f"{source}, the share of cases recognized runs from {least} in {worst} "
        f"to {most} in {best}{shown}.{caution if min(row.n for row in rows) < 10 else ''}"
    )


def _any_mistake(f: Findings, method: str) -> bool:
    return bool(f.headline and f.value(f"{method}.{f.headline.name}.accuracy") != 1)


@TABLES.add("by_group", tells=_any_mistake)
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


def _mistakes_tell(f: Findings) -> bool:
    """A few can be looked into one by one. Of many, only confident ones suggest a wrong label."""
    rows = f.rows(f"{f.main}.{f.headline.name}.misclassified") if f.headline else []
    return len(rows) <= _FEW_MISTAKES or (rows[0].confidence or 0) >= _CONFIDENT


@TABLES.add("misclassified", tells=_mistakes_tell)
def misclassified_table(f: Findings) -> Grid | None:
    if not f.headline or not (every := f.rows(f"{f.main}.{f.headline.name}.misclassified")):
        return None
    rows = every if len(every) <= _FEW_MISTAKES else every[:15]
    among = "" if len(every) >= LISTED_MISTAKES else f" of all {len(every)}"
    cut = f"The {len(rows)} most confident{among} mistakes are shown."
    columns = [
        stub(f.id_heading, rows),
        words("Actual group", (row.text("group") for row in rows)),
        words("Predicted group", (row.text("predicted") for row in rows)),
        *confidence_columns(f, f.main, [(row.confidence, row.posterior) for row in rows]),
    ]
    repeat = ", in the first repeat" if f.headline.repeated else ""
    caption = f"Rows misclassified{f.which_method(f.main)} {f.headline.source}{repeat}, the most confident first"
    return Grid(caption, columns, [confidence_note(f, f.main)], "" if rows is every else cut)
