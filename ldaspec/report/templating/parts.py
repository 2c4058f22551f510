"""The passages, tables and figures that a template asks for by name, less those that `except` drops."""

import html
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from types import SimpleNamespace as Record
from typing import Any

from markupsafe import Markup

from ldaspec.report.drawing.figure import Figure
from ldaspec.report.findings import Findings
from ldaspec.report.tables.layout import FittedTable, fitted
from ldaspec.report.tables.model import Grid
from ldaspec.report.tables.undesigned import any_result
from ldaspec.report.templating.budget import TemplateMistake
from ldaspec.report.templating.page import FIGURE_URL
from ldaspec.report.text.markup import abridged, anchor, with_numbers_unbroken
from ldaspec.report.topics.registry import FIGURES, PASSAGES, TABLES, PartRegistry, Product


class Parts:
    """Those of one report. It remembers which names have had a place."""

    def __init__(self, f: Findings, figures: Mapping[str, Figure]) -> None:
        self._findings, self._figures = f, figures
        self.grids: dict[str, Grid] = {}  # by id
        self._placed: set[object] = set()

    def text(self, name: object = "", *arguments: object) -> str:
        return with_numbers_unbroken(self._made(PASSAGES, "passage", name, *arguments) or "")

    def table(self, name: object = "", *arguments: object) -> FittedTable | None:
        f = self._findings
        if isinstance(name, str) and name not in TABLES.by_name and (name in f.results.tables or "." in name):
            grid = any_result(f, name) if name in f.results.tables and name not in f.choice.dropped else None
        else:
            grid = self._made(TABLES, "table", name, *arguments)
        self._placed.add(name)
        if not grid:
            return None
        grid = grid._replace(caption=self._captioned(grid.caption))
        self.grids[id := anchor("table", *map(str, (name, *arguments)))] = grid
        return fitted(grid, id)

    def figure(self, name: object = "", *_: object) -> Record | None:
        if not isinstance(name, str) or not (name in FIGURES.by_name or re.fullmatch(r"plot\d+", name)):
            raise TemplateMistake(f"there is no figure named `{name}`", str(name), FIGURES.by_name)
        self._placed.add(name)
        if name in self._findings.choice.dropped or name not in self._figures:
            return None
        figure = self._figures[name]
        image = Markup(f'<img src="{FIGURE_URL}{name}" alt="{html.escape(figure.alt)}">')
        width, height = (round(side, 3) for side in figure.inches)
        return Record(
            id=anchor("figure", name), caption=self._captioned(figure.caption), image=image, width=width, height=height
        )

    def table_tells(self, name: object = "", *arguments: object) -> bool:
        return TABLES.wanted(self._findings, _checked(TABLES, "table", name, *arguments), *arguments)

    def figure_tells(self, name: object = "", *_: object) -> bool:
        return FIGURES.wanted(self._findings, _checked(FIGURES, "figure", name))

    def unplaced(self) -> Record:
        """What `also` names and no section has asked for: each table's name with its arguments, and the figures."""
        f = self._findings
        names = sorted(f.choice.added - self._placed)
        tables = [(name, *arguments) for name in names for arguments in self._every_use(name)]
        return Record(tables=tables, figures=[name for name in names if name in self._figures])

    def _captioned(self, caption: str) -> str:
        """Among the parts of a `split`, a caption says whose it is."""
        f = self._findings
        return caption if f.said is None else f"{abridged(f.results.part)}: {caption}"

    def _every_use(self, name: str) -> Iterator[tuple[str, ...]]:
        f = self._findings
        if name not in TABLES.by_name:
            return iter([()] if name in f.results.tables else [])
        values = {"method": [*f.methods], "name": [one.name for one in f.evaluations], "part": ["within", "between"]}
        required = (one for one in _parameters(TABLES.by_name[name].make) if one.default is one.empty)
        return product(*(values.get(one.name, []) for one in required))

    def _made(self, parts: PartRegistry[Product], noun: str, name: object, *arguments: object) -> Product | None:
        name = _checked(parts, noun, name, *arguments)
        return None if name in self._findings.choice.dropped else parts.by_name[name](self._findings, *arguments)


def _parameters(make: Callable[..., Any]) -> list[inspect.Parameter]:
    """Those after the findings."""
    return list(inspect.signature(make).parameters.values())[1:]


def _checked(parts: PartRegistry[Product], noun: str, name: object, *given: object) -> str:
    """The name, if there is such a part and it takes these arguments."""
    if not isinstance(name, str) or not (part := parts.by_name.get(name)):
        raise TemplateMistake(f"there is no {noun} named `{name}`", str(name), parts.by_name)
    wanted = _parameters(part.make)
    least = sum(parameter.default is parameter.empty for parameter in wanted)
    typed = all(isinstance(one, parameter.annotation) for one, parameter in zip(given, wanted, strict=False))
    if not typed or not least <= len(given) <= len(wanted):
        example = ", ".join([f'"{name}"', *(parameter.name for parameter in wanted)])
        raise TemplateMistake(f"ask for this {noun} as `({example})`")
    return name
