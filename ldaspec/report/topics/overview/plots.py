"""The figures that the spec asks for with `plot`."""

from collections.abc import Iterator

from ldaspec.language.statements.outputs import Plot
from ldaspec.report.charts.histograms import histogram
from ldaspec.report.charts.sample import SampleView
from ldaspec.report.charts.scatters import scatter
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.rules.regions import regions


def requested_figures(view: SampleView) -> Iterator[tuple[str, str, Picture | None]]:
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
