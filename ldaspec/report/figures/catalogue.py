"""Which figures a set of results has."""

from __future__ import annotations

from collections.abc import Iterator

from ldaspec.analyses.result_set import ResultSet
from ldaspec.language.statements.outputs import Plot
from ldaspec.report.drawing.figure import Figure, Picture
from ldaspec.report.drawing.style import NAMED_GROUPS
from ldaspec.report.figures import charts, curves
from ldaspec.report.figures.dendrogram import dendrogram, outgrows_page_one
from ldaspec.report.figures.histograms import histogram, predictor_histograms
from ldaspec.report.figures.lookup import evaluation_phrases, floats
from ldaspec.report.figures.outliers import outliers
from ldaspec.report.figures.scatters import predictor_scatter, regions, scatter
from ldaspec.report.figures.variables import SampleView
from ldaspec.report.findings import Findings
from ldaspec.report.text.phrases import sentences

# Hundreds of groups make a larger sample than this, and each symbol costs time in a PDF.
_MOST_ROWS = 4000
# With less of the separation in LD1 and LD2, whole groups lie far off their plane, in other groups' regions.
_IN_PLANE = 0.8
# Apparent accuracy this far above the validated one earns a caution under page 1's figure.
_OPTIMISM = 0.15


def figures_for(results: ResultSet) -> dict[str, Figure]:
    """The figures that have something to show, by name: the standard ones in a report's order, then the spec's own."""
    f, sample = Findings(results), results.exhibits.sample
    view = None
    if sample and len(sample.group):
        view = SampleView(f, sample).thinned(_MOST_ROWS, list(sample.columns))
    found = [*_standard(f, view), *(_requested(view) if view else ())]
    return {name: Figure(name, section, picture) for name, section, picture in found if picture}


def _standard(f: Findings, view: SampleView | None) -> Iterator[tuple[str, str, Picture | None]]:
    """What page 1 already shows in full isn't shown again."""
    scores = [view.score(name) for name in view.functions[:2]] if view else []
    tree, ungrouped = f.results.exhibits.dendrogram, len(f.results.groups) < 2
    distances = outliers(f)
    if f.spec.use:
        summary = charts.batch(f)
    elif view and scores:
        summary = scatter(view, scores[0], scores[1]) if len(scores) > 1 else histogram(view, scores[0], page_one=True)
    else:
        summary = (dendrogram(f, page_one=True) or distances) if ungrouped else None
    yield "summary", "summary", summary and summary._replace(caption=sentences(summary.caption, _flattery(f)))
    if view:
        yield "histograms", "data", predictor_histograms(view)
        yield "scatter", "data", predictor_scatter(view)
    if tree and (not ungrouped or outgrows_page_one(tree)):
        yield "dendrogram", "distances", dendrogram(f)
    if view and scores and summary:
        first = histogram(view, scores[0])
        yield "score_histograms", "canonical", first if first.caption != summary.caption else None
    yield "structure", "canonical", charts.structure(f)
    yield "roc", "classification", curves.roc(f)
    yield "regions", "classification", _regions(view) if view else None
    yield "tradeoff", "classification", curves.tradeoff(f)
    yield "comparison", "comparison", charts.comparison(f)
    yield "selection", "comparison", charts.selection(f)
    yield "drift", "predictions", charts.drift(f)
    yield "outliers", "outliers", None if summary is distances else distances


def _flattery(f: Findings) -> str:
    """Scores can show a wide gap between groups that validation finds to be largely of the fit's own making."""
    found = (f.value(f"{f.main}.{name}.accuracy") for name in evaluation_phrases(f))
    accuracies = [accuracy for accuracy in found if accuracy is not None]
    if f.spec.use or not accuracies or accuracies[-1] - accuracies[0] < _OPTIMISM:
        return ""
    return "These are the rows that the rule was fitted to, so the groups look better separated than new cases would."


def _regions(view: SampleView) -> Picture | None:
    """In the predictors if there are just two; else in the first two functions, or the best two predictors."""
    if len(view.groups) > NAMED_GROUPS:
        return None
    if len(view.predictors) != 2 and len(view.functions) > 1:
        functions = view.findings.table("canonical.eigenvalues")
        off_plane = functions and floats(functions.column("cumulative"))[:2].max() < _IN_PLANE
        return None if off_plane else regions(view, view.score("LD1"), view.score("LD2"))
    if len(view.predictors) < 2:
        return None
    (x, y), which = view.leading(view.predictors, 2)
    return regions(view, x, y, why=f", {which}" if len(view.predictors) > 2 else "")


def _requested(view: SampleView) -> Iterator[tuple[str, str, Picture | None]]:
    for count, plot in enumerate(view.findings.spec.plots, start=1):
        if found := _plot(view, plot):
            section, picture = found
            if plot.caption:
                stop = "." if view.sample_note and plot.caption[-1] not in ".?!" else ""
                picture = picture._replace(caption=sentences(plot.caption + stop, view.sample_note))
            yield f"plot{count}", section, picture


def _plot(view: SampleView, plot: Plot) -> tuple[str, Picture] | None:
    axes = [view.find(word.text, scores_first=plot.kind == "scores") for word in plot.axes]
    variables = [variable for variable in axes if variable]
    if len(variables) < len(axes):
        return None
    section = "canonical" if all(variable.is_score for variable in variables) else "data"
    if len(variables) == 1:
        return section, histogram(view, variables[0])
    x, y = variables
    if plot.kind != "regions":
        return section, scatter(view, x, y, plot.ellipse_share)
    picture = regions(view, x, y, plot.ellipse_share)
    return ("classification", picture) if picture else None
