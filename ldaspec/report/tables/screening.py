"""Tables of outliers and of the checks on assumptions."""

from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import (
    DF1,
    DF2,
    Grid,
    field_of,
    first_rows,
    numeric,
    p_values,
    validity_note,
    words,
)
from ldaspec.report.text.markup import D2, F, N, P, italic
from ldaspec.report.text.numbers import count

_MANOVA = {
    "wilks": "Wilks’ lambda",
    "pillai": "Pillai’s trace",
    "hotelling": "Hotelling–Lawley trace",
    "roy": "Roy’s largest root",
}


def outliers(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("outliers.largest"), "rows listed", "outliers.largest", 25)
    if not rows:
        return None
    flagged = [index for index, row in enumerate(rows) if row.outlier]
    place = min(f.style.place(row.d2 for row in rows), f.style.place(row.cutoff for row in rows))
    robust = f.spec.outliers.estimator == "mcd"
    columns = [
        words(f.id_heading, (row.label for row in rows)),
        *([words("Group", (row.group for row in rows))] if f.groups else []),
        numeric(D2, f.style.column([row.d2 for row in rows], place), strong=flagged),
        numeric("Cutoff", f.style.column([row.cutoff for row in rows], place)),
        field_of(P, rows, "p", f.style.probability),
        *([] if robust else [field_of("Leverage", rows, "leverage", f.style.fraction)]),
    ]
    tail = (
        f"{P} is the {'approximate' if robust else 'exact'} tail probability of one row’s {D2} under normality, "
        "not adjusted for the number of rows."
    )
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
    sampled = f.notices("sampled", "mardia")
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
