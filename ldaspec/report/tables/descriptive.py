"""Tables that describe the groups and the predictors."""

from typing import Any

from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import (
    DF1,
    DF2,
    WILKS,
    Grid,
    field_of,
    first_rows,
    leading_predictors,
    numeric,
    p_values,
    validity_note,
    words,
)
from ldaspec.report.text.markup import F, N, italic
from ldaspec.report.text.numbers import count, magnitude, percent, to_place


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


def groups(f: Findings) -> Grid | None:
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


def means(f: Findings) -> Grid | None:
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


def transform_note(f: Findings) -> str:
    steps = [step.kind for step in f.spec.transforms if step.kind != "pca"]
    return f"Values are after the transformation ({', then '.join(steps)})." if steps else ""


def anova(f: Findings) -> Grid | None:
    every = f.rows("anova")
    if not every:
        return None
    shown, cut = leading_predictors(f, [row.label for row in every], "anova")
    rows = [every[position] for position in shown]
    return Grid(
        "Tests of equal group means, one predictor at a time",
        [
            words("Predictor", (f.label(row.label) for row in rows)),
            field_of(WILKS, rows, "wilks", f.style.fraction),
            field_of(F, rows, "f", f.style.score),
            field_of(DF1, rows, "df1", count),
            field_of(DF2, rows, "df2", count),
            p_values(f, rows, "anova"),
        ],
        [validity_note(f, "anova"), cut],
    )


def components(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("pca.variance"), "components", "pca.variance")
    if not rows:
        return None
    columns = [
        words("Component", (row.label for row in rows)),
        numeric("Variance", f.style.column([row.variance for row in rows])),
        field_of("Share", rows, "proportion", percent),
        field_of("Cumulative", rows, "cumulative", percent),
    ]
    return Grid("Principal components used as predictors", columns, [cut])
