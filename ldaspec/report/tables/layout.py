"""Fits a table to the page: a width for each column, and panels where they are too many for one."""

import math
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ldaspec.report.drawing.typeface import text_width
from ldaspec.report.tables.model import Grid, GridColumn, whole_in
from ldaspec.report.text.markup import abridged, plain
from ldaspec.report.text.numbers import FIGURE_SPACE

# Lengths are in ems of the tables' type.
MEASURE = 50.0
PADDING = 0.9
_COMFORT = 1.5
_WIDEST_WORD = 7.4
_NARROW_TEXT, _WIDE_TEXT = 13.0, 30.0
_MOST_PANELS = 4
# A table of no more lines than this is kept on one page.
SHORT_ROWS = 14


class FittedCell(NamedTuple):
    """A cell as a template prints it."""

    text: str
    kind: str  # its CSS classes
    span: int = 1


class TablePanel(NamedTuple):
    """The columns that stand side by side, with the first one repeated."""

    width: float
    shares: list[float]  # of the width, in percent
    spanners: list[FittedCell]
    heads: list[FittedCell]
    rows: list[list[FittedCell]]
    lines: int  # an estimate of its height

    @property
    def short(self) -> bool:
        return self.lines <= SHORT_ROWS


class FittedTable(NamedTuple):
    """A table as a template gets it."""

    id: str
    caption: str
    panels: list[TablePanel]
    notes: list[str]
    total: bool
    short: bool  # to be kept on one page


@lru_cache(maxsize=4096)
def ems(text: str) -> float:
    return text_width(plain(text), 1)


def narrowest(column: GridColumn) -> float:
    """Numbers never wrap. Text wraps to a few lines, and breaks inside a word only if that is very long."""
    cells = _widest_cell(column)
    widest = max(min(cells, _NARROW_TEXT) if column.text else cells, _wrapped(column.head))
    return widest + PADDING + _indent(column) + 0.15


def in_one_panel(columns: list[GridColumn], spare: list[GridColumn]) -> list[GridColumn]:
    """The columns, less as few of the `spare` ones, in their order, as keep the table from being split."""
    for one in spare:
        if sum(map(narrowest, columns)) > MEASURE:
            columns = [column for column in columns if column is not one]
    return columns


def fitted(grid: Grid, anchor: str) -> FittedTable:
    first, *rest = (one._replace(head=abridged(one.head), over=abridged(one.over)) for one in grid.columns)
    parts = _split(rest, MEASURE - narrowest(first))
    notes = [note for note in (*grid.notes, grid.cut) if note]
    if len(parts) > _MOST_PANELS:
        parts = parts[:_MOST_PANELS]
        whole = "" if grid.cut else whole_in(grid.result)
        notes.append(f"The first {sum(map(len, parts))} of {len(rest):,} columns are shown. {whole}".strip())
    panels = [_panel([first, *part], full=len(parts) > 1) for part in parts]
    short = sum(panel.lines for panel in panels) <= SHORT_ROWS
    return FittedTable(anchor, grid.caption, panels, notes, grid.total, short)


def _indent(column: GridColumn) -> float:
    """A column of text stands one em further from its neighbour."""
    return 1 if column.text else 0


def _widest_cell(column: GridColumn) -> float:
    return max(map(ems, column.cells), default=0) * (1.07 if column.strong else 1.01)


def _wrapped(heading: str) -> float:
    longest = max((ems(word) for word in heading.split(" ")), default=0)
    return max(min(longest, _WIDEST_WORD), min(ems(heading) / 3.2, _WIDEST_WORD))


def _least_widths(columns: list[GridColumn]) -> list[float]:
    widths = []
    for over, run in groupby(columns, lambda column: column.over):
        least = [narrowest(column) for column in run]
        lacking = max(_wrapped(over) + PADDING + 0.3 - sum(least), 0)
        widths += [width + lacking / len(least) for width in least]
    return widths


def _split(columns: list[GridColumn], room: float) -> list[list[GridColumn]]:
    """As few panels as will hold the columns, evenly filled. Those under one heading stay together if they fit."""
    blocks: list[list[GridColumn]] = []
    for over, run in groupby(columns, lambda column: column.over):
        block = list(run)
        blocks += [block] if over and sum(_least_widths(block)) <= room else [[column] for column in block]
    widths = [sum(_least_widths(block)) if len(block) > 1 else narrowest(block[0]) for block in blocks]

    def packed(limit: float) -> list[list[GridColumn]]:
        parts: list[list[GridColumn]] = [[]]
        used = 0.0
        for block, width in zip(blocks, widths, strict=True):
            if parts[-1] and used + width > limit:
                parts.append([])
                used = 0
            parts[-1] += block
            used += width
        return parts

    fewest = len(packed(room))
    return next(parts for tenths in range(5, 11) if len(parts := packed(room * tenths / 10)) == fewest)


def _panel(columns: list[GridColumn], full: bool) -> TablePanel:
    least = _least_widths(columns)
    cells = [min(_widest_cell(column), _WIDE_TEXT) + PADDING + _indent(column) + 0.3 for column in columns]
    heads = [min(ems(column.head), 14) + PADDING + _indent(column) + 0.3 for column in columns]
    # Spare room first unwraps the cells, then the headings, and then parts the columns.
    widths = _grown(_grown(least, cells), heads)
    spaced = sum(widths) + _COMFORT * len(widths)
    stretch = full or MEASURE - spaced < _COMFORT * len(widths)
    spare = (MEASURE if stretch else spaced) - sum(widths)
    widths = [width + max(spare, 0) / len(widths) for width in widths]

    def kind(column: GridColumn, row: int = -1) -> str:
        side = ["text"] if column is columns[0] else ["text", "apart"]
        return " ".join(
            [*(side if column.text else ["centred"] * column.centred), *["strong"] * (row in column.strong)]
        )

    def lines(row: list[FittedCell]) -> int:
        return max(math.ceil(ems(cell.text) / (width - PADDING)) or 1 for cell, width in zip(row, widths, strict=True))

    runs = [(over, len(list(run))) for over, run in groupby(column.over for column in columns)]
    spanners = [FittedCell(over, "", span) for over, span in runs] if len(runs) > 1 else []
    rows = [[FittedCell(one.cells[row], kind(one, row)) for one in columns] for row in range(len(columns[0].cells))]
    rows = [row for row in rows if not full or any(cell.text for cell in row[1:])]
    head_cells = [FittedCell(_over_its_numbers(column), kind(column)) for column in columns]
    height = bool(spanners) + sum(map(lines, [head_cells, *rows]))
    shares = [round(100 * width / sum(widths), 2) for width in widths]
    return TablePanel(round(min(sum(widths), MEASURE), 1), shares, spanners, head_cells, rows, height)


def _over_its_numbers(column: GridColumn) -> str:
    """The head, padded so that it stands over the middle of wider numbers that are set flush right."""
    spare = 0 if column.text or column.centred else _widest_cell(column) - ems(column.head)
    return column.head + FIGURE_SPACE * int(spare / 2 / ems("0") + 0.3)


def _grown(widths: list[float], wanted: list[float]) -> list[float]:
    lacking = [max(goal - width, 0) for width, goal in zip(widths, wanted, strict=True)]
    granted = min(max(MEASURE - sum(widths), 0) / (sum(lacking) or 1), 1)
    return [width + granted * lack for width, lack in zip(widths, lacking, strict=True)]
