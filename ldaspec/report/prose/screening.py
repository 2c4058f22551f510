"""What the checks on outliers and assumptions found. None of them can show that an assumption holds."""

from ldaspec.report.findings import LEVEL, Findings
from ldaspec.report.text.markup import D2, F, P, code, italic, see
from ldaspec.report.text.numbers import count, setting, significant
from ldaspec.report.text.phrases import equals, sentences
from ldaspec.wording import counted, listed, some, spelled, verb

# The customary variance inflation factor past which coefficients are called unstable.
INFLATED = 10


def outlier_rule(f: Findings) -> str:
    rule = f.spec.outliers
    level = f"{setting(100 * rule.level)}% point"
    exact = f"approximate ({F})" if rule.estimator == "mcd" else "exact (beta)"
    return {
        "exact": f"the {level} of its {exact} distribution",
        "chi2": f"the {level} of the χ² distribution",
        "f": f"a cutoff based on the {level} of the {F} distribution",
        "adaptive": "an adaptive cutoff",
        "fixed": f"a cutoff of {setting(rule.level)}",
        "none": "",
    }[rule.rule]


def outlier_centre(f: Findings) -> str:
    robust = "robust centre" if f.spec.outliers.estimator == "mcd" else "mean"
    return f"its own group’s {robust}" if f.groups and f.spec.outliers.centre == "group" else f"the overall {robust}"


def outlier_count(f: Findings) -> str:
    flagged, expected = f.value("outliers.count"), f.value("outliers.expected")
    if flagged is None:
        return ""
    if not flagged and f.notices("unreachable_cutoff"):
        return "With so few rows, some or all could not have reached the cutoff for outliers, so none is ruled out."
    if not flagged:
        return "No row reaches the cutoff for outliers."
    noun = "case" if f.spec.weights else "row"
    total = counted(f.value("data.cases") or f.value("data.rows_used"), noun)
    # A sentence doesn't start with a numeral.
    rows = some(round(flagged), noun).capitalize() if flagged < 10 else f"Of {total}, {count(flagged)}"
    text = f"{rows} {verb(flagged, 'is flagged as an outlier', 'are flagged as outliers')}"
    if expected is None:
        return text + "."
    luck = "fewer than 0.01" if expected < 0.01 else f"about {significant(expected, 2)}"
    return f"{text}, where chance would give {luck}."


def outliers(f: Findings) -> str:
    rows = f.rows("outliers.largest")
    if not rows or rows[0].d2 is None:
        return outlier_count(f)
    top = max(rows, key=lambda row: row.d2 or 0)
    group = f", in {f.group(top.group)}" if f.groups and top.group else ""
    cutoff = f" against a cutoff of {f.style.number(top.cutoff)}" if top.cutoff is not None else ""
    fate = ""
    if f.value("data.rows_excluded"):
        fate = "Flagged rows were left out of the fit, but are still classified and scored."
    elif f.notices("outliers_flagged"):
        fate = "Flagged rows were kept in the analysis; check them against the original records."
    elif f.value("outliers.count"):
        fate = "Flagged rows were kept in the analysis; chance alone could account for them."
    return sentences(
        f"Each row’s squared Mahalanobis distance from {outlier_centre(f)} was compared with "
        f"{outlier_rule(f)}{see('outliers', kind='figure')}.",
        outlier_count(f),
        f"The most distant is {f.row(top.label)}{group}, "
        f"with {equals(D2, f.style.number(top.d2))}{cutoff}{see('outliers')}.",
        fate,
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
