"""Which figures a set of results has."""

from collections.abc import Iterator

from ldaspec.analyses.result_set import ResultSet
from ldaspec.report.charts.histograms import histogram, predictor_histograms
from ldaspec.report.charts.sample import SampleView, evaluation_phrases
from ldaspec.report.charts.scatters import predictor_scatter, scatter
from ldaspec.report.drawing.figure import Figure, Picture
from ldaspec.report.findings import Findings
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.data.outliers import outliers_figure
from ldaspec.report.topics.overview.plots import requested_figures
from ldaspec.report.topics.rules.regions import regions_figure
from ldaspec.report.topics.rules.selection import selection_figure
from ldaspec.report.topics.separation.canonical import structure_figure
from ldaspec.report.topics.separation.clustering import dendrogram, outgrows_page_one
from ldaspec.report.topics.unknowns.drift import drift_figure
from ldaspec.report.topics.unknowns.predictions import batch_figure
from ldaspec.report.topics.validation.comparison import comparison_figure
from ldaspec.report.topics.validation.coverage import tradeoff_figure
from ldaspec.report.topics.validation.roc import roc_figure

# Hundreds of groups make a larger sample than this, and each symbol costs time in a PDF.
_MOST_ROWS = 4000
# Apparent accuracy this far above the validated one earns a caution under page 1's figure.
_OPTIMISM = 0.15


def figures_for(results: ResultSet) -> dict[str, Figure]:
    """The figures that have something to show, by name: the standard ones in a report's order, then the spec's own."""
    f, sample = Findings(results), results.exhibits.sample
    view = None
    if sample and len(sample.group):
        view = SampleView(f, sample).thinned(_MOST_ROWS, list(sample.columns))
    found = [*_standard(f, view), *(requested_figures(view) if view else ())]
    return {name: Figure(name, section, picture) for name, section, picture in found if picture}


def _standard(f: Findings, view: SampleView | None) -> Iterator[tuple[str, str, Picture | None]]:
    """What page 1 already shows in full isn't shown again."""
    scores = [view.score(name) for name in view.functions[:2]] if view else []
    tree, ungrouped = f.results.exhibits.dendrogram, len(f.results.groups) < 2
    distances = outliers_figure(f)
    if f.spec.use:
        summary = batch_figure(f)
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
    yield "structure", "canonical", structure_figure(f)
    yield "roc", "classification", roc_figure(f)
    yield "regions", "classification", regions_figure(view) if view else None
    yield "tradeoff", "classification", tradeoff_figure(f)
    yield "comparison", "comparison", comparison_figure(f)
    yield "selection", "comparison", selection_figure(f)
    yield "drift", "predictions", drift_figure(f)
    yield "outliers", "outliers", None if summary is distances else distances


def _flattery(f: Findings) -> str:
    """Scores can show a wide gap between groups that validation finds to be largely of the fit's own making."""
    found = (f.value(f"{f.main}.{name}.accuracy") for name in evaluation_phrases(f))
    accuracies = [accuracy for accuracy in found if accuracy is not None]
    if f.spec.use or not accuracies or accuracies[-1] - accuracies[0] < _OPTIMISM:
        return ""
    return "These are the rows that the rule was fitted to, so the groups look better separated than new cases would."
