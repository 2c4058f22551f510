"""Cases of unknown group, as stars over a chart of the groups."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ldaspec.analyses.cases.casebook import ListedCase
from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.report.charts.sample import Variable
from ldaspec.report.drawing.axis import extent
from ldaspec.report.drawing.legend import LegendKey
from ldaspec.report.drawing.panel import Panel
from ldaspec.report.drawing.shapes import Drawing, Hints, Paint
from ldaspec.report.drawing.style import INK, STAR, WHITE
from ldaspec.report.findings import Findings
from ldaspec.report.text.markup import abridged
from ldaspec.report.text.phrases import sentences
from ldaspec.wording import counted, listed, some, verb

_MOST_DRAWN, _MOST_LABELLED = 200, 10
# More stars than this would hide the points of the training cases.
_MOST_OVER_POINTS = 30
# An axis grows by up to this share of the groups' range, at each end, to take in a new case.
_REACH = 0.5


class NewPoints(NamedTuple):
    """Those that can be drawn, as cases × axes. `partial` ones are at expected scores. `note` is for the caption."""

    points: Floats
    names: list[str]
    partial: Flags
    note: str

    @staticmethod
    def on(f: Findings, *variables: Variable) -> NewPoints:
        held, book = np.column_stack([variable.values for variable in variables]), f.results.casebook
        if not book or is_a_crowd(f):
            return NewPoints(held[:0], [], np.zeros(0, bool), "")
        axes = [book.scores[:, int(one.name[2:]) - 1] if one.is_score else book.column(one.name) for one in variables]
        return NewPoints.of(f, np.column_stack(axes), held, any(variable.is_score for variable in variables))

    @staticmethod
    def of(f: Findings, points: Floats, held: Floats, expected: bool) -> NewPoints:
        """`points` has every case of the casebook, and `held` all else that the axes have to hold."""
        book = f.results.casebook
        assert book
        placed = np.flatnonzero(np.isfinite(points).all(axis=1))
        rows = placed[:_MOST_DRAWN]
        names, partial = [_name(book.cases[row]) for row in rows], book.partial[rows] & expected
        within = np.clip(points[rows], *np.transpose([extent(values, pad=_REACH) for values in held.T]))
        beyond = [name for name, moved in zip(names, (within != points[rows]).any(axis=1), strict=True) if moved]
        return NewPoints(within, names, partial, _note(len(points), len(placed), bool(partial.any()), beyond))

    @property
    def keys(self) -> list[LegendKey]:
        return [LegendKey("New case", lambda drawing, at: _stars(drawing, at, 3.0, INK))] * bool(self.names)

    def draw(self, panel: Panel, places: Floats, avoid: Floats | None = None, scale: float = 1.0) -> None:
        """At these places on the drawing. They are labelled if they are few, and there is something to `avoid`."""
        radius = scale * float(np.interp(len(places), [_MOST_LABELLED, _MOST_DRAWN], [3.6, 1.8]))
        for fill, rows in ((INK, ~self.partial), (WHITE, self.partial)):
            _stars(panel.drawing, places[rows], radius, fill)
        panel.drawing.hints += [Hints(places, self._hints)] if self.names else []
        if avoid is not None and len(self.names) <= _MOST_LABELLED:
            panel.annotate(places, self.names, avoid, clearance=6)

    def _hints(self, rows: Ints) -> Sequence[str]:
        return [f"New case {self.names[row].removeprefix('new ')}" for row in rows]


def is_a_crowd(f: Findings) -> bool:
    """Whether the new cases are left off the charts of the groups, for a figure of their own."""
    return (book := f.results.casebook) is not None and len(book.cases) > _MOST_OVER_POINTS


def _name(case: ListedCase) -> str:
    """A bare number would be taken for a row of the training data."""
    return f"new {case.id}" if case.id.isdigit() and case.table == "predictions" else abridged(case.id)


def _note(cases: int, placed: int, any_partial: bool, beyond: Sequence[str]) -> str:
    expected = "at the scores that its measurements lead one to expect"
    if cases == 1:
        where = (
            f", which is incomplete, {expected}" * any_partial
            + ", though it lies further out than it is drawn" * len(beyond)
        )
        return (
            f"The star marks the new case{where}." if placed else "The measurements at hand do not place the new case."
        )
    first = f"the first {_MOST_DRAWN} " * (placed > _MOST_DRAWN)
    far = listed(beyond) if len(beyond) <= 3 else counted(len(beyond), "case")
    return sentences(
        f"Stars mark {first}new cases." * bool(placed),
        f"An open one is incomplete, and stands {expected}." * any_partial,
        f"Further out than {verb(len(beyond), 'it is', 'they are')} drawn: {far}." * bool(beyond),
        f"The measurements at hand do not place {some(cases - placed, 'new case')}." * (placed < cases),
    )


def _stars(drawing: Drawing, centres: ArrayLike, radius: float, fill: str) -> None:
    """On white edges that lift them off the points."""
    drawing.symbols(centres, STAR, radius, Paint(stroke=WHITE, width=0.5 * radius))
    drawing.symbols(centres, STAR, radius, Paint(fill=fill, stroke=INK, width=0.17 * radius))
