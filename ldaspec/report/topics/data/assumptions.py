"""The tests of equal means and of the assumptions. None of them can show that an assumption holds."""

from ldaspec.report.findings import LEVEL, Findings
from ldaspec.report.tables.model import DF1, DF2, Grid, field_of, first_rows, p_values, validity_note, words
from ldaspec.report.text.markup import F, N, P, code, italic, see
from ldaspec.report.text.numbers import count
from ldaspec.report.text.phrases import equals, sentences
from ldaspec.report.topics.overview.references import cite
from ldaspec.wording import listed, some, spelled, verb

# The customary variance inflation factor past which coefficients are called unstable.
INFLATED = 10
_MANOVA = {
    "wilks": "Wilks’ lambda",
    "pillai": "Pillai’s trace",
    "hotelling": "Hotelling–Lawley trace",
    "roy": "Roy’s largest root",
}


def assumption_methods(f: Findings) -> str:
    checks = []
    if f.value("box_m.p") is not None:
        checks.append(f"equality of covariance matrices by Box’s test {cite('box')}")
    if any(row.skewness_p is not None for row in f.rows("mardia")):
        checks.append(f"multivariate normality by tests of skewness and kurtosis {cite('mardia')}")
    joint, box = f.why_not_valid("manova"), f.why_not_valid("box_m")
    return sentences(
        f"We examined {listed(checks)}." if checks else "",
        f"Classical tests are given for description only, because {joint}." if joint else "",
        f"Box’s test is given for description only, because {box}." if box and not joint else "",
    )


def box_m(f: Findings) -> str:
    p = f.value("box_m.p")
    if p is None:
        return ""
    test = (
        f"{equals(italic('M'), f.style.score(f.value('box_m.statistic')))}, "
        f"{f.chi2(f.value('box_m.chi2'), f.value('box_m.df'), p)}"
    )
    if why := f.why_not_valid("box_m"):
        return f"Box’s test gives {test}. It is not valid here, because {why}."
    if p >= LEVEL:
        return (
            f"Box’s test finds no evidence that the groups’ covariance matrices differ, {test}. "
            "That does not show them to be equal."
        )
    kinds = {method.kind for method in f.spec.methods}
    advice = (
        ""
        if "qda" in kinds or "lda" not in kinds
        else f"To see whether it matters here, compare the rules with {code('method lda, qda')}."
    )
    return sentences(
        f"Box’s test rejects equal covariance matrices, {test}. It also reacts to non-normality, and in large samples "
        "to differences too small to affect classification.",
        advice,
    )


def mardia(f: Findings) -> str:
    rows = [row for row in f.rows("mardia") if row.skewness_p is not None and row.kurtosis_p is not None]
    if not rows:
        return ""
    if why := f.why_not_valid("mardia"):
        return f"Mardia’s tests{see('mardia')} are not valid here, because {why}."
    failed = [row.label for row in rows if min(row.skewness_p, row.kurtosis_p) < LEVEL]
    where = "any group" if len(rows) >= len(f.groups) else listed((f.group(row.label) for row in rows), "or", most=3)
    if not failed:
        weak = (
            " In groups this small they would miss all but gross departures."
            if min(row.n or 0 for row in rows) < 20
            else ""
        )
        return (
            f"Mardia’s tests find no departure from multivariate normality in {where} at the 5% "
            f"level{see('mardia')}.{weak}"
        )
    return (
        f"Mardia’s tests reject multivariate normality in {listed(map(f.group, failed), most=3)} at the 5% level, "
        f"with no adjustment for the {some(2 * len(rows), 'test')}{see('mardia')}. Non-normality can distort "
        f"{P}-values, posteriors and typicalities, but a validated accuracy does not assume normality."
    )


def manova(f: Findings) -> str:
    rows = [row for row in f.rows("manova") if row.p is not None]
    if not rows:
        return ""
    if why := f.why_not_valid("manova"):
        return f"The multivariate tests of equal means{see('manova')} are not valid here, because {why}."
    found = sum(row.p < LEVEL for row in rows)
    if len({(row.df1, row.df2) for row in rows}) == 1:
        return (
            f"Here the {spelled(len(rows))} multivariate tests are equivalent, "
            f"and {'reject' if found else 'do not reject'} equal group means at the 5% level{see('manova')}."
        )
    if found == len(rows):
        return f"All {spelled(len(rows))} multivariate tests reject equal group means at the 5% level{see('manova')}."
    if not found:
        return f"None of the multivariate tests rejects equal group means at the 5% level{see('manova')}."
    return (
        "The multivariate tests disagree: "
        f"{spelled(found)} of the {spelled(len(rows))} {verb(found, 'rejects', 'reject')} "
        f"equal group means at the 5% level{see('manova')}. Pillai’s trace is the most robust of them, "
        "and Roy’s root the most liberal."
    )


def collinearity(f: Findings) -> str:
    rows = sorted((row for row in f.rows("collinearity") if row.vif), key=lambda row: -row.vif)
    if len(rows) < 2 or not f.groups:
        return ""
    inflated = [row.label for row in rows if row.vif > INFLATED]
    largest = f.style.number(rows[0].vif)
    if not inflated:
        which = "predictor that was kept" if len(f.value("data.candidates") or []) > len(rows) else "predictor"
        return (
            f"No {which} is close to a combination of the others: "
            f"the largest variance inflation factor is {largest}{see('collinearity')}."
        )
    return (
        f"The variance inflation factor exceeds {INFLATED} for {f.columns(inflated, 4)}, "
        f"and reaches {largest}{see('collinearity')}. "
        "Coefficients of such predictors are unstable, and should not be read one by one."
    )


def manova_table(f: Findings) -> Grid | None:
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


def mardia_table(f: Findings) -> Grid | None:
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


def collinearity_table(f: Findings) -> Grid | None:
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
