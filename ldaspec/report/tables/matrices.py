"""Tables whose columns are headed by their rows' labels."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ldaspec.report.tables.layout import MEASURE, narrowest, text_width
from ldaspec.report.tables.model import Column, numeric, words


def keyed(stub: Column, columns: list[Column], others: Sequence[Column] = ()) -> list[Column]:
    """Columns that are headed by the first rows' labels, or by those rows' numbers where the labels won't fit."""
    fits = sum(map(narrowest, [stub, *columns, *others])) <= MEASURE
    if fits and all(text_width(column.head) < 13 for column in columns):
        return [stub, *columns, *others]
    size = max(len(columns), len(stub.cells) - bool(others))
    numbers = [f"{number}.".rjust(len(str(size)) + 1, "\u2007") for number in range(1, size + 1)]
    labels = [f"{number}\u00a0{label}" for number, label in zip(numbers, stub.cells, strict=False)]
    numbered = [replace(column, head=str(number)) for number, column in enumerate(columns, 1)]
    return [replace(stub, cells=labels + stub.cells[size:]), *numbered, *others]


def triangles(
    head: str,
    labels: Sequence[str],
    below: Callable[[int, int], str],
    above: Callable[[int, int], str] | None = None,
) -> list[Column]:
    def cell(row: int, column: int) -> str:
        if row == column:
            return "–"
        if row > column:
            return below(row, column)
        return above(row, column) if above else ""

    size = len(labels)
    columns = [numeric(labels[column], (cell(row, column) for row in range(size))) for column in range(size)]
    return keyed(words(head, labels), columns if above else columns[:-1])
