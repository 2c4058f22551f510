"""The tests of equal means and of the assumptions. None of them can show that an assumption holds."""

from ldaspec.analyses.verdict import LEVEL
from ldaspec.citations import Work
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import (
    Grid,
    f_tests,
    field_of,
    first_rows,
    numeric,
    p_heading,
    p_values,
    stub,
    validity_note,
)
from ldaspec.report.text.markup import NO_BREAK, F, N, P, italic, see
from ldaspec.report.text.numbers import count
from ldaspec.report.text.phrases import chi2_test, equals, f_test, p_value, sentences
from ldaspec.report.topics.registry import OTHER_METHODS, PASSAGES, TABLES, cite, on_measurements
from ldaspec.wording import listed, some, spelled, verb

# fmt: off
_BOX = Work("Box", "Box, G. E. P.", 1949,
    "A general distribution theory for a class of likelihood criteria", "Biometrika, 36", "317–346")
_MARDIA = Work("Mardia", "Mardia, K. V.", 1970,
    "Measures of multivariate skewness and kurtosis with applications", "Biometrika, 57", "519–530")
_ZHANG = Work("Zhang & Xiao", "Zhang, J.-T., & Xiao, S.", 2012,
    "A note on the modified two-way MANOVA tests", "Statistics & Probability Letters, 82", "519–527")
# fmt: on
# The customary variance inflation factor past which coefficients are called unstable.
INFLATED = 10
_OTHER_TESTS = {"mardia": "Mardia’s tests", "manova": "the multivariate tests of equal means"}
_MANOVA = {
    "wilks": "Wilks’ lambda",
    "pillai": "Pillai’s trace",
    "hotelling": "Hotelling–Lawley trace",
    "roy": "Roy’s largest root",
}


def spread_matters(f: Findings) -> bool:
    """Whether allowing for unequal spreads changes the p-value of Wilks' lambda as it is printed."""
    p = f.value("verdict.groups_p")
    return p is not None and f.style.probability(p) != f.style.probability(f.rows("manova")[0].p)


def groups_test(f: Findings) -> str:
    """The p-value that the verdict on the groups rests on."""
    sizes = " and each group’s own effective size" * f.spec.has_sampling_weights
    return p_value(f.style, f.values("verdict").groups_p) + f" allowing for unequal spreads{sizes}" * spread_matters(f)


def groups_test_methods(f: Findings) -> str:
    test = f"a test that allows for unequal covariance matrices {cite(_ZHANG)}"
    return "" if f.value("verdict.groups_p") is None else f"The means were taken to differ only if {test} agreed."


def doubt_on_tests(f: Findings) -> str:
    """The caveat on several unadjusted tests of the means, of which some are significant."""
    if f.value("verdict.groups_differ") is False:
        return "The overall test finds no difference, so that may be chance."
    if f.value("verdict.unequal_spread"):
        finding = f"{f.tense('finds')} that the covariance matrices {f.tense('differ')}"
        return f"These tests assume equal variances, and Box’s test {finding}."
    if f.value("box_m.p") is None:
        return "These tests assume equal variances, which Box’s test could not check in these data."
    return ""


@OTHER_METHODS.add("assumptions", section="assumptions")
def assumption_methods(f: Findings) -> str:
    checks, claims = [], f.values("verdict")
    if f.value("box_m.p") is not None and "box_m" not in f.choice.dropped:
        adjusted = "" if claims.spread_p is None else ", adjusted for small samples and kurtosis,"
        checks.append(f"equality of covariance matrices by Box’s test {cite(_BOX)}{adjusted}")
    if f.rows("mardia", having="skewness_p") and TABLES.wanted(f, "mardia"):
        adjusted = "" if claims.normality_p is None else ", with Holm’s correction"
        checks.append(f"multivariate normality by tests of skewness and kurtosis {cite(_MARDIA)}{adjusted}")
    joint, box = f.why_not_valid("manova"), f.why_not_valid("box_m")
    tests = "Classical tests are" if joint else "Box’s test is"
    caveat = f"{tests} given for description only, because {joint or box}."
    return sentences(f"We examined {listed(checks).rstrip(',')}." if checks else "", caveat if joint or box else "")


def _invalid_like_box(f: Findings, result: str) -> bool:
    """Whether the sentence on Box's test can speak for these too, which then have no table."""
    why, told = f.why_not_valid(result), f.value("box_m.p") is not None and "box_m" not in f.choice.dropped
    return bool(why and told and f.table(result)) and why == f.why_not_valid("box_m") and not f.choice.asks_for(result)


@PASSAGES.add("box_m", needs="box_m.p")
def box_m_passage(f: Findings) -> str:
    box, kinds = f.values("box_m"), {method.kind for method in f.spec.methods}
    test = f"{equals(italic('M'), f.style.score(box.statistic))}, {chi2_test(f.style, box)}"
    claims, why = f.values("verdict"), f.why_not_valid("box_m")
    others = [name for result, name in _OTHER_TESTS.items() if _invalid_like_box(f, result)]
    which = f"It is not valid here, nor are {listed(others, 'or')}" if others else "It is not valid here"
    invalid = why and f"Box’s test gives {test}. {which}, because {why}."
    if claims.spread_p is None:
        return invalid
    adjusted = p_value(f.style, claims.spread_p)
    if why:
        test = f"{adjusted} on the numeric predictors alone"
    elif adjusted != p_value(f.style, box.p):
        test = f"{adjusted} when adjusted for small samples and heavy tails (unadjusted, {test})"
    if not claims.unequal_spread:
        finding = f"Box’s test finds no evidence that the groups’ covariance matrices differ, {test}."
        return sentences(invalid, finding, "That does not show them to be equal.")
    return sentences(
        invalid,
        f"Box’s test rejects equal covariance matrices, {test}.",
        "In large samples it also finds differences too small to affect classification.",
        "A quadratic rule, which allows for them, was not tried." * ("lda" in kinds and not kinds & {"qda", "rda"}),
    )


def non_normal_groups(f: Findings) -> list[str]:
    """The groups in which Mardia's tests reject normality, named for a sentence."""
    return [f.group(row.label) for row in f.rows("mardia", having="adjusted_p") if row.adjusted_p < LEVEL]


@PASSAGES.add("mardia")
def mardia_passage(f: Findings) -> str:
    rows = [row for row in f.rows("mardia", having="skewness_p") if row.kurtosis_p is not None]
    if not rows or _invalid_like_box(f, "mardia"):
        return ""
    if why := f.why_not_valid("mardia"):
        return f"Mardia’s tests{see('mardia')} are not valid here, because {why}."
    if failed := non_normal_groups(f):
        return (
            f"Mardia’s tests reject multivariate normality in {listed(failed, most=3)} at the 5% level, "
            f"with Holm’s correction for the {some(2 * len(rows), 'test')}{see('mardia')}. Non-normality can distort "
            f"{P}-values, posteriors and typicalities, but a validated accuracy does not assume normality."
        )
    where = "any group" if len(rows) >= len(f.groups) else listed((f.group(row.label) for row in rows), "or", most=3)
    return sentences(
        f"Mardia’s tests find no departure from multivariate normality in {where} at the 5% level, with Holm’s",
        f"correction{see('mardia')}.",
        "In groups this small they would miss all but gross departures." if min(row.n for row in rows) < 20 else "",
    )


@TABLES.add("mardia", tells=lambda f: not f.why_not_valid("mardia"))
def mardia_table(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("mardia"), "groups", "mardia")
    if all(untested := [row.skewness_p is None for row in rows]):
        return None
    columns = [stub("Group", rows), field_of(N, rows, "n", count)]
    for name in "skewness", "kurtosis":
        columns.append(field_of("Statistic", rows, name, f.style.score, name.capitalize()))
        columns.append(p_values(f, rows, "mardia", f"{name}_p", name.capitalize()))
    columns.append(field_of(f"Adjusted {p_heading(f, 'mardia')}", rows, "adjusted_p", f.style.probability))
    notes = [
        f"Each test’s {P} is a large-sample approximation. The adjusted {P} uses the statistics’ exact means and "
        "variances, which in a small group can give a much lower value; it is the smaller of the two, "
        "with Holm’s correction.",
        f"Large groups are tested on a seeded random sample of {N} rows." if f.notices("sampled", "mardia") else "",
        "A dash marks a group that can’t be tested." if any(untested) else "",
        validity_note(f, "mardia"),
    ]
    return Grid("Mardia’s tests of multivariate normality", columns, notes, cut)


@PASSAGES.add("manova")
def manova_passage(f: Findings) -> str:
    rows = f.rows("manova", having="p")
    if not rows or _invalid_like_box(f, "manova"):
        return ""
    if why := f.why_not_valid("manova"):
        return f"The multivariate tests of equal means{see('manova')} are not valid here, because {why}."
    rejecting, every = sum(row.p < LEVEL for row in rows), spelled(len(rows))
    test = f", {f_test(f.style, rows[0])}" if _equivalent(f) else ""
    means = f"equal group means at the 5% level{test}{see('manova')}."
    if rows[0].p < LEVEL and not f.value("verdict.groups_differ"):
        means += f" But they assume equal spreads, and the verdict rests on {groups_test(f)}."
    elif rows[0].p >= LEVEL and f.value("verdict.groups_differ"):
        means += (
            f" But the weights leave an oversampled group little say there, and the verdict rests on {groups_test(f)}."
        )
    if test:
        return f"The multivariate analysis of variance {'rejects' if rejecting else 'does not reject'} {means}"
    if rejecting == len(rows):
        return f"All {every} multivariate tests reject {means}"
    if not rejecting:
        return f"None of the multivariate tests rejects {means}"
    return (
        f"The multivariate tests disagree: {spelled(rejecting)} of the {every} {verb(rejecting, 'rejects', 'reject')} "
        f"{means} Pillai’s trace is the most robust of them, and Roy’s root the most liberal."
    )


def _equivalent(f: Findings) -> bool:
    """Whether the four multivariate tests are one, as they are for two groups or one predictor."""
    return len({(row.df1, row.df2) for row in f.rows("manova", having="p")}) == 1


@TABLES.add("manova", needs="manova", tells=lambda f: not _equivalent(f) and not f.why_not_valid("manova"))
def manova_table(f: Findings) -> Grid:
    rows = f.rows("manova")
    statistics = ((f.style.fraction if row.label == "wilks" else f.style.number)(row.statistic) for row in rows)
    columns = [stub("Test", rows, _MANOVA.__getitem__), numeric("Statistic", statistics)]
    roy = f"For Roy’s root, {F} is an upper bound and {P} a lower bound." if rows[0].df1 != rows[-1].df1 else ""
    notes = [roy, validity_note(f, "manova")]
    return Grid("Multivariate tests of equal group means", [*columns, *f_tests(f, rows, "manova")], notes)


@PASSAGES.add("collinearity", runs=["fit"])
def collinearity_passage(f: Findings) -> str:
    rows = sorted(f.rows("collinearity", having="vif"), key=lambda row: -row.vif)
    if len(rows) < 2 or not (on_measurements(f) or f.choice.asks_for("collinearity")):
        return ""
    largest = f.style.number(rows[0].vif) + see("collinearity")
    if inflated := inflated_predictors(f):
        return (
            f"The variance inflation factor exceeds {INFLATED} for {f.columns(inflated, 4)}, and reaches {largest}. "
            "Coefficients of such predictors are unstable, and should not be read one by one."
        )
    which = "predictor that was kept" if len(f.candidates) > len(rows) else "predictor"
    return f"No {which} is close to a combination of the others: the largest variance inflation factor is {largest}."


def inflated_predictors(f: Findings) -> list[str]:
    """The predictors whose variance inflation is past the limit, the most inflated first."""
    rows = sorted(f.rows("collinearity", having="vif"), key=lambda row: -row.vif)
    return [row.label for row in rows if row.vif > INFLATED]


@TABLES.add("collinearity", runs=["fit"], tells=lambda f: on_measurements(f) and inflated_predictors(f))
def collinearity_table(f: Findings) -> Grid | None:
    worst_first = sorted(f.rows("collinearity"), key=lambda row: row.tolerance or 0)
    rows, cut = first_rows(worst_first, "predictors", "collinearity", 15)
    columns = [
        stub("Predictor", rows, f.label),
        field_of("Tolerance", rows, "tolerance", f.style.fraction),
        field_of("Variance inflation", rows, "vif", f.style.number),
    ]
    tolerance = f"1{NO_BREAK}−{NO_BREAK}{italic('R')}²"
    note = f"Tolerance is {tolerance} of a predictor on the others; variance inflation is its reciprocal."
    return Grid("Collinearity within groups, strongest first", columns, [note], cut) if len(rows) > 2 else None
