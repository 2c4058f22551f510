"""The figures of a run: the topics' own, and those that the spec asks for with `plot`."""

from ldaspec.analyses.result_set import ResultSet
from ldaspec.language.statements.outputs import Plot
from ldaspec.report.charts.histograms import histogram
from ldaspec.report.charts.sample import SampleView, Variable
from ldaspec.report.charts.scatters import scatter
from ldaspec.report.drawing.figure import Figure
from ldaspec.report.findings import Findings
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import FIGURES
from ldaspec.report.topics.rules.regions import regions


def figures_for(results: ResultSet) -> dict[str, Figure]:
    """Those that have something to show, by name."""
    f = Findings(results)
    plots = {f"plot{number}": _plotted(SampleView(f), plot) for number, plot in enumerate(f.spec.plots, start=1)}
    figures = {name: Figure(picture) for name, picture in FIGURES.made(f).items()}
    return figures | {name: figure for name, figure in plots.items() if figure}


def _plotted(view: SampleView, plot: Plot) -> Figure | None:
    axes = [variable for word in plot.axes if (variable := _named(view, word.text, plot.kind == "scores"))]
    if len(axes) < len(plot.axes):
        return None
    section = "canonical" if all(one.is_score for one in axes) else "data"
    chart, section = (regions, "classification") if plot.kind == "regions" else (scatter, section)
    picture = chart(view, axes[0], axes[1], plot.ellipse_share) if axes[1:] else histogram(view, axes[0])
    if picture and plot.caption:
        stop = "." if view.sample_note and plot.caption[-1] not in ".?!" else ""
        picture = picture._replace(caption=sentences(plot.caption + stop, view.sample_note))
    return Figure(picture, section) if picture else None


def _named(view: SampleView, typed: str, scores_first: bool) -> Variable | None:
    """What a `plot` names: exactly, else in another letter case."""
    kinds = [(list(view.sample.columns), view.column), (view.functions, view.score)]
    for fold in str, str.casefold:
        for names, variable in kinds[::-1] if scores_first else kinds:
            if match := next((name for name in names if fold(name) == fold(typed)), None):
                return variable(match)
    return None
