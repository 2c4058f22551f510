"""The groups' sizes, means and standard deviations."""

from typing import Any

from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid, field_of, first_rows, leading_predictors, numeric, words
from ldaspec.report.text.markup import NO_BREAK, N, italic, see
from ldaspec.report.text.numbers import count, magnitude, percent, to_place
from ldaspec.report.text.phrases import in_two_lines
from ldaspec.report.topics.data.transforms import transform_note
from ldaspec.wording import counted, some


def groups(f: Findings) -> str:
    rows = sorted(f.rows("groups"), key=lambda row: row.n) if f.groups else []
    if not rows:
        return ""
    small, large = rows[0], rows[-1]
    if small.n == large.n:
        return f"Each of the {some(len(rows), 'group')} has {counted(small.n, 'case')}{see('groups')}."
    if len(rows) == 2:
        sizes = (
            f"There are {counted(large.n, 'case')} in {f.group(large.label)} and {count(small.n)} in "
            f"{f.group(small.label)}{see('groups')}."
        )
    else:
        sizes = (
            f"The groups range in size from {counted(small.n, 'case')} ({f.group(small.label)}) "
            f"to {count(large.n)} ({f.group(large.label)}){see('groups')}."
        )
    if f.spec.priors.kind == "equal" and large.n >= 3 * small.n:
        sizes += " Equal priors treat them as equally common, which favours the smaller groups."
    return sizes


def means(f: Findings) -> str:
    tests = [row for row in f.rows("anova") if row.f]
    table, sds = f.table("means"), f.table("sds")
    if not f.groups:
        return _spreads(f)
    if not tests or not table or (best := max(tests, key=lambda row: row.f)).label not in table.columns:
        return ""
    values = table.column(best.label)
    known = sorted((value, group) for value, group in zip(values, table.rows, strict=True) if value is not None)
    place = mean_place(f, values, sds.column(best.label) if sds else [])
    low, high = f.style.column([known[0][0], known[-1][0]], place)
    extent = f"from {low} in {f.group(known[0][1])} to {high} in {f.group(known[-1][1])}{see('means')}"
    if len(table.columns) == 1:
        return f"The mean of {f.column(best.label)} runs {extent}."
    return f"Relative to the spread within groups, the means are farthest apart for {f.column(best.label)}, {extent}."


def _spreads(f: Findings) -> str:
    rows = sorted((row for row in f.rows("overall") if row.sd), key=lambda row: row.sd)
    if len(rows) < 2:
        return ""
    small, large = rows[0], rows[-1]
    low, high = (to_place(row.sd, mean_place(f, [row.mean], [row.sd])) for row in (small, large))
    text = (
        f"The standard deviations run from {low} ({f.column(small.label)}) "
        f"to {high} ({f.column(large.label)}){see('means')}{see('histograms', kind='figure')}."
    )
    if "euclidean" not in f.spec.distances.measures or f.spec.pca or large.sd < 2 * small.sd:
        return text
    if f.spec.standardize:
        return f"{text} Standardizing gives each variable the same weight in the Euclidean distances."
    return f"{text} They are not standardized, so those with the largest spread dominate the Euclidean distances."


def groups_fact(f: Findings) -> str:
    rows = f.rows("groups") if f.groups else []
    if len(rows) > 12:
        smallest, largest = min(row.n for row in rows), max(row.n for row in rows)
        sizes = f"{count(smallest)} to {count(largest)}" if smallest < largest else count(largest)
        return f"{len(rows)} groups of {sizes} cases"
    return in_two_lines([f"{f.group(row.label)}{NO_BREAK}({count(row.n)})" for row in rows])


def groups_down(groups: int, predictors: int) -> bool:
    """Whether a table of groups by predictors is narrower with a row for each group."""
    return groups > 5 and groups > predictors


def mean_place(f: Findings, means: list[Any], spreads: list[Any]) -> int:
    """Means are given as finely as their SDs, however far they are from zero."""
    spread = max((value for value in spreads if value), default=0)
    if not spread:
        return f.style.place(means)
    largest = max((abs(value) for value in means if value), default=spread)
    size = min(magnitude(spread) + 1, max(magnitude(largest), magnitude(spread)))
    return size + 1 - max(f.style.digits, 2)


def groups_table(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("groups"), "groups", "groups")
    if f.groups_alike:
        return None
    total = sum(row.n for row in f.rows("groups"))
    return Grid(
        "Groups in the training data" if f.spec.use else "Group sizes and prior probabilities",
        [
            words("Group", (row.label for row in rows)),
            field_of(N, rows, "n", count),
            numeric("Share", (percent(row.n / total) for row in rows)),
            field_of("Prior", rows, "prior", f.style.fraction),
        ],
        [cut],
    )


def means_table(f: Findings) -> Grid | None:
    table, sds = f.table("means"), f.table("sds")
    if not table or not f.groups:
        return _overall(f)
    down = groups_down(len(table.rows), len(table.columns))
    shown, cut = leading_predictors(f, table.columns, "means", 12 if down or len(table.rows) > 12 else 50)
    labels, groups_cut = first_rows(table.rows, "groups", "means")
    # cells[statistic][predictor][group]
    cells: dict[str, list[list[str]]] = {"Mean": [], "SD": []} if sds else {"Mean": []}
    for column in shown:
        centres = [row[column] for row in table.values[: len(labels)]]
        spreads = [row[column] for row in sds.values[: len(labels)]] if sds else []
        place = mean_place(f, centres, spreads)
        for statistic, values in zip(cells, (centres, spreads), strict=False):
            cells[statistic].append(f.style.column(values, place))
    names = [f.label(table.columns[column]) for column in shown]
    columns = [words("Group", labels) if down else words("Predictor", names)]
    for index, over in enumerate(names if down else map(f.group_heading, labels)):
        for statistic, matrix in cells.items():
            head = italic(statistic[0] if statistic == "Mean" else statistic) if f.style.apa else statistic
            values = matrix[index] if down else [row[index] for row in matrix]
            columns.append(numeric(head, values, over) if sds else numeric(over, values))
    caption = "Means and standard deviations by group" if sds else "Group means in the training data"
    return Grid(caption, columns, [transform_note(f), cut, groups_cut], "means")


def _overall(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("overall"), "variables", "overall")
    if not rows:
        return None
    places = [mean_place(f, [row.mean], [row.sd]) for row in rows]
    return Grid(
        "Means and standard deviations",
        [
            words("Variable", (f.label(row.label) for row in rows)),
            numeric("Mean", map(to_place, (row.mean for row in rows), places)),
            numeric("SD", map(to_place, (row.sd for row in rows), places)),
        ],
        [transform_note(f), cut],
    )
