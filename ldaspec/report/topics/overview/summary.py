"""Page 1: its subtitle, table and figure, and the spec's checks."""

from ldaspec.analyses.result_set import Check
from ldaspec.report.charts.histograms import PAGE_ONE_STRIPS, histogram
from ldaspec.report.charts.sample import SampleView
from ldaspec.report.charts.scatters import scatter
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.findings import Findings
from ldaspec.report.tables.model import Grid
from ldaspec.report.text.markup import capitalized, code
from ldaspec.report.text.numbers import MINUS, count
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.data.outliers import distance_plots
from ldaspec.report.topics.overview.parts import (
    parts_figure,
    parts_subtitle,
    parts_table,
    rules_on_page_one,
    too_many_for_page_one,
)
from ldaspec.report.topics.registry import EVERY_RUN, FACTS, FIGURES, PASSAGES, TABLES
from ldaspec.report.topics.separation.clustering import dendrogram
from ldaspec.report.topics.separation.distances import distance_tables, nearest_table
from ldaspec.report.topics.unknowns.predictions import batch_figure, batch_table
from ldaspec.report.topics.validation.confusion import PAGE_ONE_GROUPS, confusion_table, weakest_table
from ldaspec.results.tables import Value
from ldaspec.wording import listed, some

# Apparent accuracy this far above the validated one earns a caution under the figure.
_OPTIMISM = 0.15
_CAUTION = "These are the rows that the rule was fitted to, so the groups look better separated than new cases would."


@PASSAGES.add("subtitle", runs=EVERY_RUN)
def subtitle(f: Findings) -> str:
    if f.parts:
        return parts_subtitle(f)
    if f.spec.use:
        return f"Cases classified by the rule in {f.spec.use.written}"
    if not f.groups:
        parts = {"distances between rows": distance_tables(f), "multivariate outliers": f.values("outliers").cells}
        return capitalized(listed(part for part, computed in parts.items() if computed))
    main, *others = f.spec.methods
    rivals = f.method_name(others[0].name) if len(others) == 1 else some(len(others), "other method")
    lead = f"Classification of {f.column(f.group_column)} by {main.title}"
    lead += " of PLS components (PLS-DA)" if main.kind == "lda" and f.table("pls.variance") else ""
    return f"{lead}, compared with {rivals}" if others else lead


@TABLES.add("summary", runs=EVERY_RUN)
def summary_table(f: Findings) -> Grid | None:
    if f.parts:
        return None if too_many_for_page_one(f) else parts_table(f)
    if f.spec.use and (batch := batch_table(f, PAGE_ONE_GROUPS)):
        return batch
    mistakes = confusion_table if len(f.groups) <= PAGE_ONE_GROUPS else weakest_table
    return mistakes(f, f.main, f.headline.name) if f.headline else nearest_table(f)


@FIGURES.add("summary", runs=EVERY_RUN)
def summary_figure(f: Findings) -> Picture | None:
    if f.parts:
        return None if rules_on_page_one(f) else parts_figure(f)
    if f.spec.use:
        return batch_figure(f)
    if not f.groups:
        return dendrogram(f, page_one=True) or distance_plots(f)
    view = SampleView(f)
    if not (scores := [view.score(name) for name in view.functions[:2]]):
        return None
    picture = scatter(view, scores[0], scores[1]) if scores[1:] else histogram(view, scores[0], PAGE_ONE_STRIPS)
    # Scores can show a wide gap between groups that validation finds to be largely of the fit's own making.
    apparent = f.value(f"{f.main}.training.accuracy") or 0
    flatters = f.headline and apparent - f.values(f.main, f.headline.name).accuracy >= _OPTIMISM
    return picture._replace(caption=sentences(picture.caption, _CAUTION)) if flatters else picture


@FACTS.add("Checks", runs=EVERY_RUN)
def checks_fact(f: Findings) -> str:
    checks = f.results.checks
    return f"{sum(check.passed for check in checks)} of {len(checks)} passed" if checks else ""


def check_text(check: Check) -> str:
    def shown(value: Value | None) -> str:
        if value is None:
            return "unavailable"
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, float):
            return check.spelt(value).replace("-", MINUS)
        return listed(value, most=5) if isinstance(value, list) else count(value) if type(value) is int else str(value)

    values = [f"{code(name)} is {shown(value)}" for name, value in check.values.items()]
    part = f"In {code(check.part)}: " if check.part else ""
    return part + code(check.expression) + (f", where {listed(values)}." if values else ".")
