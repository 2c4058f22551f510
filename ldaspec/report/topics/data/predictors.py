"""The predictors, one at a time and in pairs."""

from ldaspec.analyses.verdict import LEVEL
from ldaspec.report.charts.histograms import histogram_panels
from ldaspec.report.charts.sample import SampleView, is_plotted
from ldaspec.report.charts.scatters import scatter, scatter_matrix
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.findings import Findings, Matrix
from ldaspec.report.tables.matrices import MOST_COLUMNS, predictors_square, triangles
from ldaspec.report.tables.model import WILKS, Grid, f_tests, field_of, leading_predictors, stub, validity_note
from ldaspec.report.text.markup import F, R, capitalized, italic, see, see_figure
from ldaspec.report.text.phrases import equals, f_test, in_two_lines, part_of, sentences
from ldaspec.report.topics.data.assumptions import doubt_on_tests, groups_test
from ldaspec.report.topics.registry import FACTS, FIGURES, PASSAGES, TABLES, on_measurements, on_request
from ldaspec.report.topics.separation.effect_sizes import ETA2, eta2_columns
from ldaspec.wording import counted, some, verb

# The customary least correlation that is worth interpreting.
NOTABLE = 0.3
_MATRIX_VARIABLES, _MATRIX_ROWS = 4, 600


@FACTS.add("Predictors", runs=["fit", "use"])
@FACTS.add("Variables", runs=["ungrouped"])
def predictors_fact(f: Findings) -> str:
    kept, offered = len(f.predictors), len(f.candidates)
    if f.spec.projection:
        variables = len(f.projected)
        components = capitalized(some(kept, f.component_noun))
        return f"{components} of {counted(variables, 'variable')}" if variables else components
    text = in_two_lines([f.column(name) for name in f.predictors]) or "None"
    if f.spec.select:
        return f"{text} ({kept:,} selected from {offered:,})"
    return text + (f" ({kept:,} of {offered:,})" if offered > kept else "")


@PASSAGES.add("anova")
def anova_passage(f: Findings) -> str:
    rows = f.rows("anova", having="p")
    if not rows:
        return ""
    best, noun = max(rows, key=lambda row: row.f or 0), "predictor" if on_measurements(f) else "component"
    name, test, differing = f.column(best.label), f_test(f.style, best), sum(row.p < LEVEL for row in rows)
    shown = see("anova") + see_figure("histograms") + (see_figure("scatter") if len(rows) > _MATRIX_VARIABLES else "")
    if why := f.why_not_valid("anova"):
        return f"Taken alone, {name} has the largest {F}{shown}. These tests are not valid, because {why}."
    if len(rows) == 1:
        differ = f.value("verdict.groups_differ") is not False and differing
        test += f", but {groups_test(f)}" if differing and not differ else ""
        return f"The groups {'differ' if differ else 'do not differ detectably'} in {name}, {test}{shown}."
    if not differing:
        closest = f"; {name} comes closest, {test}" if best.p < 0.999 else ""
        return f"Taken alone, no {noun} differs between the groups at the 5% level{shown}{closest}."
    return sentences(
        f"Taken alone, {part_of(differing, len(rows), noun)} {verb(differing, 'differs', 'differ')}",
        f"between the groups at the 5% level{shown}{':' if differing == 1 else ', most clearly'} {name}, {test}.",
        f"With so many tests, about {LEVEL * len(rows):,.0f} would do so by chance." if len(rows) >= 20 else "",
        doubt_on_tests(f),
    )


@TABLES.add("anova", needs="anova", tells=lambda f: len(f.rows("anova")) > 1 and not f.table("pls.variance"))
def anova_table(f: Findings) -> Grid:
    every, (shown, cut) = f.rows("anova"), leading_predictors(f, f.table("anova").rows, "anova")
    rows = [every[position] for position in shown]
    columns = [stub("Predictor", rows, f.label), field_of(WILKS, rows, "wilks", f.style.fraction)]
    columns += [*f_tests(f, rows, "anova"), *eta2_columns(f, rows, "anova")]
    notes = [f"{ETA2} is the share of a predictor’s variance that lies between groups."]
    if sum(row.f_to_remove is not None for row in every) > 1:
        columns.append(field_of(f"{F} to remove", rows, "f_to_remove", f.style.score))
        notes.append(f"{F} to remove tests a predictor given the rule’s others.")
    notes.append(validity_note(f, "anova"))
    return Grid("Tests of equal group means, one predictor at a time", columns, notes, cut)


def _histograms_tell(f: Findings) -> bool:
    """Those of a lone predictor are the ones on page 1, and the spec may plot them all itself."""
    if f.results.exhibits.spectra or not on_measurements(f):
        return False
    view = SampleView(f)
    lone = len(view.candidates) == 1 and view.functions
    return not lone and not all(is_plotted(f, ["histogram"], name) for name in view.candidates)


@FIGURES.add("histograms", needs="data.candidates", tells=_histograms_tell)
def histograms_figure(f: Findings) -> Picture:
    return histogram_panels(SampleView(f))


@PASSAGES.add("correlation")
def correlation_passage(f: Findings) -> str:
    table = f.table("correlation")
    if not (pairs := [(abs(r), r, row, column) for r, row, column in table.pairs()]):
        return ""
    (size, value, row, column), names = max(pairs), table.rows
    pair, r = f"{f.column(names[column])} and {f.column(names[row])}", f.style.correlation(value)
    # Of many predictors, the table and the figure have only some.
    tabled = {row, column} <= set(leading_predictors(f, names, "", MOST_COLUMNS)[0])
    shown = (see("correlation") if tabled else "") + (see_figure("scatter") if len(names) <= _MATRIX_VARIABLES else "")
    where = " within groups" if f.groups else ""
    if len(names) == 2:
        return f"The correlation of {pair}{where} is {r}{shown}."
    if size < NOTABLE:
        return f"Correlations{where} are weak; the largest is between {pair}, {equals(R, r)}{shown}."
    overlap = " The two carry much the same information." if size >= 0.9 else ""
    return f"The strongest correlation{where} is between {pair}, {equals(R, r)}{shown}.{overlap}"


@TABLES.add("covariance", needs="covariance", tells=on_request)
def covariance_table(f: Findings) -> Grid:
    caption = f"{'Pooled within-group covariances' if f.groups else 'Covariances'}, {italic('S')}"
    return predictors_square(f, "covariance", caption)


@TABLES.add("correlation", tells=on_measurements)
def correlation_table(f: Findings) -> Grid | None:
    names, _, matrix = f.table("correlation")
    if len(names) < 3:
        return None
    shown, cut = leading_predictors(f, names, "correlation", MOST_COLUMNS)
    head, caption = ("Predictor", "Pooled within-group correlations") if f.groups else ("Variable", "Correlations")
    labels = [f.label(names[position]) for position in shown]
    part = Matrix(labels, labels, [[matrix[row][column] for column in shown] for row in shown])
    columns = triangles(head, labels, (part, f.style.correlation))
    return Grid(caption, columns, cut=cut, result="correlation")


def _scatter_tells(f: Findings) -> bool:
    """The points of two predictors are also under their decision regions."""
    names = SampleView(f).candidates
    if len(names) != 2 or not on_measurements(f):
        return on_measurements(f)
    under_regions = f.predictors == names and FIGURES.wanted(f, "regions")
    return not under_regions and not is_plotted(f, ["scatter", "regions"], *names)


@FIGURES.add("scatter", needs="data.candidates", tells=_scatter_tells)
def scatter_figure(f: Findings) -> Picture | None:
    view = SampleView(f)
    variables, which = view.leading(view.candidates, _MATRIX_VARIABLES)
    if len(variables) > 2:
        return scatter_matrix(SampleView(f, _MATRIX_ROWS), [variable.name for variable in variables], which)
    return scatter(view, variables[0], variables[1]) if len(variables) == 2 else None
