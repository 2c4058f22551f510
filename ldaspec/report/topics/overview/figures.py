"""The figures of a run: the topics' own, and those that the spec asks for with `plot`."""

from collections.abc import Iterator, Mapping
from functools import cache

from ldaspec.analyses.result_set import ResultSet
from ldaspec.language.statements.outputs import Plot
from ldaspec.report.charts.histograms import histogram
from ldaspec.report.charts.sample import SampleView, Variable
from ldaspec.report.charts.scatters import scatter
from ldaspec.report.drawing.figure import Figure
from ldaspec.report.findings import Findings
from ldaspec.report.text.numbers import Style
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.registry import FIGURES
from ldaspec.report.topics.rules.regions import regions


class Figures(Mapping[str, Figure]):
    """Those that have something to show, by name. None is made until it is asked for."""

    def __init__(self, f: Findings) -> None:
        self._findings = f
        self._plots = {f"plot{number}": plot for number, plot in enumerate(() if f.parts else f.spec.plots, start=1)}
        self._figure = cache(self._made)

    def __getitem__(self, name: str) -> Figure:
        if not (figure := self._figure(name)):
            raise KeyError(name)
        return figure

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._figure(name) is not None

    def __iter__(self) -> Iterator[str]:
        return filter(self._figure, [*FIGURES.by_name, *self._plots])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def plots(self) -> dict[str, Figure]:
        return {name: self[name] for name in self._plots if name in self}

    def _made(self, name: str) -> Figure | None:
        if name in self._plots:
            plot = self._plots[name]
            return (
                _of_posteriors(self._findings, plot)
                if plot.of_posteriors
                else _plotted(SampleView(self._findings), plot)
            )
        picture = FIGURES.by_name[name](self._findings) if name in FIGURES.by_name else None
        return Figure(picture) if picture else None


def figures_for(results: ResultSet, style: Style | None = None) -> Figures:
    return Figures(Findings(results, style))


def _of_posteriors(f: Findings, plot: Plot) -> Figure | None:
    picture = FIGURES.by_name[plot.kind](f)
    return picture and Figure(picture._replace(caption=plot.caption or picture.caption), "classification")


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
