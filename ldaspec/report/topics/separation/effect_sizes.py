"""How large the differences are: η² and D², with their intervals where the design leaves those valid."""

from collections.abc import Callable, Sequence

from ldaspec.citations import Work
from ldaspec.report.findings import Findings, Row
from ldaspec.report.tables.model import GridColumn, field_of
from ldaspec.report.text.markup import D2, F, unbroken
from ldaspec.report.text.numbers import UNDEFINED
from ldaspec.report.text.phrases import CI, equals, sentences
from ldaspec.report.topics.registry import OTHER_METHODS, PASSAGES, cite
from ldaspec.wording import listed

_STEIGER = Work("Steiger", "Steiger, J. H.", 2004,
    "Beyond the F test: Effect size confidence intervals and tests of close fit in the analysis of variance and "
    "contrast analysis", "Psychological Methods, 9", "164–182")  # fmt: skip
ETA2 = "η²"


def _intervals_hold(f: Findings, result: str) -> bool:
    """They rest on a table's tests, and on every case counting the same."""
    return not f.why_not_valid(result) and not f.spec.has_sampling_weights


def _limits(f: Findings, low: float, high: float, show: Callable[[float], str]) -> str:
    return f.style.span(show(low), show(high))


def eta2_interval(f: Findings, row: Row, result: str) -> str:
    """`95% CI 0.04–0.15`, or nothing."""
    if row.eta2_low is None or not _intervals_hold(f, result):
        return ""
    return f"{CI}{unbroken(_limits(f, row.eta2_low, row.eta2_high, f.style.correlation))}"


def eta2_and_interval(f: Findings, row: Row, result: str) -> str:
    """`η² = 0.10, 95% CI 0.04–0.15`, from a row of the table `result`."""
    return ", ".join(filter(None, [equals(ETA2, f.style.correlation(row.eta2)), eta2_interval(f, row, result)]))


def eta2_columns(f: Findings, rows: Sequence[Row], result: str, head: str = ETA2) -> list[GridColumn]:
    sizes = field_of(head, rows, "eta2", f.style.correlation)
    if not _intervals_hold(f, result) or all(row.eta2_low is None for row in rows):
        return [sizes]
    ends = ((row.eta2_low, row.eta2_high) for row in rows)
    cells = [UNDEFINED if low is None else _limits(f, low, high, f.style.correlation) for low, high in ends]
    return [sizes, GridColumn("95% CI", cells)]


def d2_interval(f: Findings, first: str, second: str, show: Callable[[float], str]) -> str:
    """`95% CI 1.2–3.4` for two groups, or nothing."""
    lows, highs = (f.table(f"distances.mahalanobis_{end}") for end in ("low", "high"))
    if not lows or not _intervals_hold(f, "distances.p"):
        return ""
    low, high = (table.column(first)[table.rows.index(second)] for table in (lows, highs))
    return "" if low is None else f"{CI}{unbroken(_limits(f, low, high, show))}"


@PASSAGES.add("effect_size", needs="manova")
def effect_size_passage(f: Findings) -> str:
    wilks = f.rows("manova")[0]
    if wilks.eta2_low is None or not _intervals_hold(f, "manova"):
        return ""
    over = ", over all the functions," if len(f.rows("canonical.eigenvalues")) > 1 else ""
    return sentences(
        f"The multivariate effect size{over} is {eta2_and_interval(f, wilks, 'manova')}.",
        "The interval allows for the upward bias of that estimate, and so lies below it."
        * (wilks.eta2_high < wilks.eta2),
    )


@OTHER_METHODS.add("effect_sizes", needs="anova", section="data")
def effect_size_methods(f: Findings) -> str:
    if not _intervals_hold(f, "anova") or all(row.eta2_low is None for row in f.rows("anova")):
        return ""
    distances = f.table("distances.mahalanobis_low") and not f.why_not_valid("distances.p")
    return (
        f"Confidence intervals for {listed([ETA2, *[D2] * bool(distances)])} were taken from the noncentral {F} "
        f"distribution {cite(_STEIGER)}, which assumes normal groups with equal covariance matrices."
    )
