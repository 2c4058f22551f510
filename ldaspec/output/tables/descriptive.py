"""Tables that describe the data, the canonical functions and the assumptions."""

from typing import Any

from ldaspec.output.findings import Findings
from ldaspec.output.markup import D2, DF, F, N, P, italic, subscript
from ldaspec.output.numbers import count, magnitude, percent, to_place
from ldaspec.output.tables.model import (
    Grid,
    field_of,
    figures,
    first_rows,
    leading_predictors,
    p_values,
    validity_note,
    whole_in,
    words,
)

WILKS = "Wilks’\u00a0Λ"
DF1, DF2 = DF + subscript("1"), DF + subscript("2")
_MOST_FUNCTIONS = 4
_MANOVA = {
    "wilks": "Wilks’ lambda",
    "pillai": "Pillai’s trace",
    "hotelling": "Hotelling–Lawley trace",
    "roy": "Roy’s largest root",
}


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
    if len({(row.n, row.prior) for row in f.rows("groups")}) < 2:
        return None
    total = sum(row.n for row in f.rows("groups"))
    return Grid(
        "Groups in the training data" if f.spec.use else "Group sizes and prior probabilities",
        [
            words("Group", (row.label for row in rows)),
            field_of(N, rows, "n", count),
            figures("Share", (percent(row.n / total) for row in rows)),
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
            columns.append(figures(head, values, over) if sds else figures(over, values))
    caption = "Means and standard deviations by group" if sds else "Group means in the training data"
    return Grid(caption, columns, [_transform_note(f), cut, groups_cut], "means")


def _overall(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("overall"), "variables", "overall")
    if not rows:
        return None
    places = [mean_place(f, [row.mean], [row.sd]) for row in rows]
    return Grid(
        "Means and standard deviations",
        [
            words("Variable", (f.label(row.label) for row in rows)),
            figures("Mean", map(to_place, (row.mean for row in rows), places)),
            figures("SD", map(to_place, (row.sd for row in rows), places)),
        ],
        [_transform_note(f), cut],
    )


def _transform_note(f: Findings) -> str:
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
        figures("Variance", f.style.column([row.variance for row in rows])),
        field_of("Share", rows, "proportion", percent),
        field_of("Cumulative", rows, "cumulative", percent),
    ]
    return Grid("Principal components used as predictors", columns, [cut])


def eigenvalues(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("canonical.eigenvalues"), "functions", "canonical.eigenvalues", 12)
    if not rows:
        return None
    columns = [
        words("Function", (row.label for row in rows)),
        figures(
            "Eigenvalue", f.style.column([row.eigenvalue for row in rows], _eigenvalue_place(f, rows[0].eigenvalue))
        ),
        field_of("Share", rows, "proportion", percent),
        field_of("Cumulative", rows, "cumulative", percent),
        field_of("Canonical correlation", rows, "correlation", f.style.correlation),
    ]
    several = len(rows) > 1
    if not several:
        del columns[2:4]
    tests = f.rows("canonical.tests")[: len(rows)]
    if len(tests) < len(rows):
        return Grid("Canonical discriminant functions", columns, [cut])
    over = "Test of this and later functions" if several else ""
    columns += [
        field_of(WILKS, tests, "wilks", f.style.fraction, over),
        field_of("χ²", tests, "chi2", f.style.score, over),
        field_of(DF, tests, "df", count, over),
        p_values(f, tests, "canonical.tests", over=over),
    ]
    notes = [
        "Share is of the separation between groups, the sum of the eigenvalues." * several,
        "χ² is Bartlett’s approximation.",
    ]
    return Grid(
        "Canonical discriminant functions and their tests", columns, [*notes, validity_note(f, "canonical.tests"), cut]
    )


def _eigenvalue_place(f: Findings, first: float) -> int:
    largest = magnitude(first)
    return max(min(-f.style.digits, largest + 1 - f.style.digits), largest - 1 - f.style.digits)


def _functions_note(table: Any, result: str) -> str:
    if len(table.columns) <= _MOST_FUNCTIONS:
        return ""
    return f"The first {_MOST_FUNCTIONS} of {len(table.columns)} functions are shown. {whole_in(result)}"


def _raw_place(f: Findings, row: list[Any]) -> int:
    """One predictor's coefficients share its unit, and so their decimals. Scores are computed from them by hand."""
    return magnitude(max(abs(value or 0) for value in row)) - f.style.digits


def coefficients(f: Findings) -> Grid | None:
    raw = f.table("canonical.coefficients")
    if not raw or not raw.columns:
        return None
    shown, cut = leading_predictors(f, raw.rows, "canonical.coefficients")
    names = [raw.rows[position] for position in shown]
    columns = [words("Predictor", map(f.label, names))]
    for over, result, show in [
        ("Raw", "coefficients", lambda row: f.style.column(row, _raw_place(f, row))),
        ("Standardized", "standardized", lambda row: list(map(f.style.score, row))),
        ("Structure", "structure", lambda row: list(map(f.style.correlation, row))),
    ]:
        table = f.table(f"canonical.{result}")
        values = dict(zip(table.rows, table.values, strict=True))
        rows = [show(values[name][:_MOST_FUNCTIONS]) if name in values else None for name in names]
        for index, function in enumerate(table.columns[:_MOST_FUNCTIONS]):
            cells = (row[index] if row else "" for row in rows)
            columns.append(figures(function, cells, over) if len(raw.columns) > 1 else figures(over, cells))
    note = (
        "Raw coefficients give scores with mean 0 and pooled within-group variance 1. Standardized coefficients are "
        "those times the pooled SD. Structure coefficients are pooled within-group correlations with the scores."
    )
    return Grid(
        "Coefficients of the canonical " + ("functions" if len(raw.columns) > 1 else "function"),
        columns,
        [note, _transform_note(f), cut or _functions_note(raw, "canonical.coefficients")],
        "canonical.coefficients",
    )


def centroids(f: Findings) -> Grid | None:
    table = f.table("canonical.centroids")
    if not table or not table.columns or len(table.rows) < 3:
        return None
    labels, cut = first_rows(table.rows, "groups", "canonical.centroids")
    columns = [
        figures(function, map(f.style.score, table.column(function)[: len(labels)]))
        for function in table.columns[:_MOST_FUNCTIONS]
    ]
    return Grid(
        "Group centroids: mean scores, in within-group SDs",
        [words("Group", labels), *columns],
        [cut or _functions_note(table, "canonical.centroids")],
    )


def outliers(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("outliers.largest"), "rows listed", "outliers.largest", 25)
    if not rows:
        return None
    flagged = [index for index, row in enumerate(rows) if row.outlier]
    place = f.style.place([row.d2 for row in rows])
    columns = [
        words(f.id_heading, (row.label for row in rows)),
        *([words("Group", (row.group for row in rows))] if f.groups else []),
        figures(D2, f.style.column([row.d2 for row in rows], place), strong=flagged),
        figures("Cutoff", f.style.column([row.cutoff for row in rows], place)),
        field_of(P, rows, "p", f.style.probability),
        field_of("Leverage", rows, "leverage", f.style.fraction),
    ]
    tail = f"{P} is the exact tail probability of one row’s {D2} under normality, not adjusted for the number of rows."
    return Grid(f"Rows with the largest {D2}", columns, ["Flagged rows are in bold." if flagged else "", tail, cut])


def manova(f: Findings) -> Grid | None:
    rows = f.rows("manova")
    if not rows:
        return None
    return Grid(
        "Multivariate tests of equal group means",
        [
            words("Test", (_MANOVA.get(row.label, row.label) for row in rows)),
            field_of("Statistic", rows, "statistic", f.style.number),
            field_of(F, rows, "f", f.style.score),
            field_of(DF1, rows, "df1", count),
            field_of(DF2, rows, "df2", count),
            p_values(f, rows, "manova"),
        ],
        [
            f"For Roy’s root, {F} is an upper bound and {P} a lower bound." if (rows[0].df1 != rows[-1].df1) else "",
            validity_note(f, "manova"),
        ],
    )


def mardia(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("mardia"), "groups", "mardia")
    if not any(row.skewness_p is not None for row in rows):
        return None
    sizes = {row.label: row.n for row in f.rows("groups")}
    sampled = any(row.n and row.n < sizes.get(row.label, 0) for row in rows)
    return Grid(
        "Mardia’s tests of multivariate normality",
        [
            words("Group", (row.label for row in rows)),
            field_of(N, rows, "n", count),
            field_of("Statistic", rows, "skewness", f.style.score, "Skewness"),
            p_values(f, rows, "mardia", "skewness_p", "Skewness"),
            field_of("Statistic", rows, "kurtosis", f.style.score, "Kurtosis"),
            p_values(f, rows, "mardia", "kurtosis_p", "Kurtosis"),
        ],
        [
            f"Large groups are tested on a seeded random sample of {N} rows." if sampled else "",
            "A dash marks a group that can’t be tested." if any(row.skewness_p is None for row in rows) else "",
            validity_note(f, "mardia"),
            cut,
        ],
    )


def collinearity(f: Findings) -> Grid | None:
    every = f.rows("collinearity")
    if len(every) < 3 or not f.groups:
        return None
    worst_first = sorted(every, key=lambda row: row.tolerance or 0)
    rows, cut = first_rows(worst_first, "predictors", "collinearity", 15)
    return Grid(
        "Collinearity within groups, strongest first",
        [
            words("Predictor", (f.label(row.label) for row in rows)),
            field_of("Tolerance", rows, "tolerance", f.style.fraction),
            field_of("Variance inflation", rows, "vif", f.style.number),
        ],
        [
            f"Tolerance is 1\u00a0−\u00a0{italic('R')}² of a predictor on the others; "
            "variance inflation is its reciprocal.",
            cut,
        ],
    )
