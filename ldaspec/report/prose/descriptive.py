"""What the descriptive tables and the canonical functions say about these data."""

from ldaspec.report.drawing.style import MATRIX_VARIABLES
from ldaspec.report.findings import LEVEL, Findings
from ldaspec.report.prose.screening import INFLATED
from ldaspec.report.prose.verdict import significant_functions
from ldaspec.report.tables.descriptive import mean_place
from ldaspec.report.tables.matrices import correlations_shown
from ldaspec.report.text.markup import NO_BREAK, F, R, see
from ldaspec.report.text.numbers import count, percent, to_place
from ldaspec.report.text.phrases import equals, part_of, sentences
from ldaspec.wording import counted, listed, some, spelled, verb

# The customary least structure coefficient that is worth interpreting.
_NOTABLE = 0.3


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


def anova(f: Findings) -> str:
    rows = sorted((row for row in f.rows("anova") if row.p is not None), key=lambda row: -(row.f or 0))
    if not rows:
        return ""
    best, table = rows[0], see("anova") + see("histograms", kind="figure")
    if len(rows) > MATRIX_VARIABLES:
        table += see("scatter", kind="figure")
    if not f.valid("anova"):
        return (
            f"Taken alone, {f.column(best.label)} has the largest {F}{table}. These tests are not valid, "
            f"because {f.why_not_valid('anova')}."
        )
    found = [row.label for row in rows if row.p < LEVEL]
    test = f.f_test(best.f, best.df1, best.df2, best.p)
    if len(rows) == 1:
        return (
            f"The groups {'differ' if found else 'do not differ detectably'} in {f.column(best.label)}, {test}{table}."
        )
    if not found:
        closest = f"; {f.column(best.label)} comes closest, {test}" if best.p < 0.999 else ""
        return f"Taken alone, no predictor differs between the groups at the 5% level{table}{closest}."
    which = part_of(len(found), len(rows), "predictor")
    text = f"Taken alone, {which} {verb(len(found), 'differs', 'differ')} between the groups at the 5% level{table}"
    text += f"{':' if len(found) == 1 else ', most clearly'} {f.column(best.label)}, {test}."
    luck = f"With so many tests, about {LEVEL * len(rows):,.0f} would do so by chance." if len(rows) >= 20 else ""
    return sentences(text, luck)


def correlation(f: Findings) -> str:
    table = f.table("correlation")
    pairs = (
        (abs(value), value, row, column)
        for row, values in enumerate(table.values if table else [])
        for column, value in enumerate(values[:row])
        if value is not None
    )
    strongest = max(pairs, default=None)
    if not strongest:
        return ""
    size, value, row, column = strongest
    pair = f"{f.column(table.rows[column])} and {f.column(table.rows[row])}"
    r, where = equals(R, f.style.correlation(value)), " within groups" if f.groups else ""
    # Of many predictors, the table and the figure have only some.
    shown = see("correlation") if {row, column} <= set(correlations_shown(f, table)[0]) else ""
    if len(table.rows) <= MATRIX_VARIABLES:
        shown += see("scatter", kind="figure")
    if len(table.rows) == 2:
        return f"The correlation of {pair}{where} is {f.style.correlation(value)}{shown}."
    if size < _NOTABLE:
        return f"Correlations{where} are weak; the largest is between {pair}, {r}{shown}."
    overlap = " The two carry much the same information." if size >= 0.9 else ""
    return f"The strongest correlation{where} is between {pair}, {r}{shown}.{overlap}"


def components(f: Findings) -> str:
    rows = f.rows("pca.variance")
    if not rows:
        return ""
    return (
        f"The {some(len(rows), 'component')} {verb(len(rows), 'keeps', 'keep')} {percent(rows[-1].cumulative)} of the "
        f"variance{see('components')}. Components are chosen without regard to the groups, so a difference that lies "
        "in the remainder is lost."
    )


def eigenvalues(f: Findings) -> str:
    rows, tests = f.rows("canonical.eigenvalues"), f.rows("canonical.tests")
    if not rows:
        return ""
    first = rows[0]
    explained = f"the groups account for {percent(first.correlation**2, 0)} of the variance of its scores"
    if len(rows) == 1:
        text = f"There is one discriminant function, and {explained}{see('eigenvalues')}."
    else:
        text = (
            f"Of the {some(len(rows), 'discriminant function')}, "
            f"the first carries {percent(first.proportion)} of the separation, and {explained}{see('eigenvalues')}."
        )
    if not tests or tests[0].p is None:
        return text
    if not f.valid("canonical.tests"):
        return f"{text} The tests are not valid, because {f.why_not_valid('canonical.tests')}."
    found = significant_functions(f)
    if not found:
        overall = f.chi2(tests[0].chi2, tests[0].df, tests[0].p)
        return f"{text} That is within what chance would give, {overall}, so what follows may describe only noise."
    if found == len(tests):
        every = {1: "It is", 2: "Both are"}.get(found, f"All {spelled(found)} are")
        return f"{text} {every} significant at the 5% level."
    leading = "Only the first is" if found == 1 else f"The first {spelled(found)} are"
    rest = tests[found]
    return (
        f"{text} {leading} significant at the 5% level; what remains could be noise, "
        f"{f.chi2(rest.chi2, rest.df, rest.p)}."
    )


def coefficients(f: Findings) -> str:
    table = f.table("canonical.structure")
    if not table or len(table.rows) < 2:
        return ""
    parts: list[str] = []
    for function in table.columns[: min(max(significant_functions(f), 1), 2)]:
        loadings = sorted(zip(table.column(function), table.rows, strict=True), key=lambda pair: -abs(pair[0] or 0))
        notable = [pair for pair in loadings[:3] if abs(pair[0] or 0) >= _NOTABLE]
        named = listed(f"{f.column(name)}{NO_BREAK}({f.style.correlation(r)})" for r, name in notable or loadings[:1])
        ending = "" if parts else see("coefficients") + see("structure", kind="figure")
        if notable:
            parts.append(f"{function} correlates most with {named}{ending}.")
        else:
            parts.append(f"No single predictor stands for {function}: the closest is {named}{ending}.")
    inflated = any((row.vif or 0) > INFLATED for row in f.rows("collinearity"))
    caution = (
        "The predictors overlap so much that the standardized coefficients are unstable; "
        "read the structure coefficients instead."
    )
    return sentences(*parts, caution if inflated else "")


def centroids(f: Findings) -> str:
    table = f.table("canonical.centroids")
    if not table or not table.columns:
        return ""
    scores = table.column(table.columns[0])
    order = sorted(zip(scores, table.rows, strict=True))
    (low, first), (high, last) = order[0], order[-1]
    text = (
        f"On LD1 the centroids span {f.style.score(high - low)} within-group SDs, from {f.group(first)} "
        f"({f.style.score(low)}) to {f.group(last)} "
        f"({f.style.score(high)}){see('centroids')}{see('score_histograms', kind='figure')}."
    )
    in_order = len(order) > 3 and scores in (sorted(scores), sorted(scores, reverse=True))
    return sentences(
        text,
        "At that distance, even these two overlap widely." if high - low < 2 < len(order) else "",
        _set_apart(f, order),
        "The centroids fall in the order in which the groups are listed." if in_order else "",
    )


def _set_apart(f: Findings, order: list[tuple[float, str]]) -> str:
    """Names a group at one end whose gap from its neighbour is wide, and most of the whole span."""
    span = order[-1][0] - order[0][0]
    for (end, group), (neighbour, _) in order[:2], order[:-3:-1]:
        if len(order) > 2 and abs(end - neighbour) > max(2, 2 * span / 3):
            return f"LD1 mainly sets {f.group(group)} apart from the other groups."
    return ""
