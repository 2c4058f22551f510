"""Tables of one thing by another, which are headed and turned so as to fit the page."""

from collections.abc import Callable, Sequence

from ldaspec.report.findings import Findings, Matrix
from ldaspec.report.tables.layout import MEASURE, ems, narrowest
from ldaspec.report.tables.model import Grid, GridColumn, leading_predictors, numeric, words

# The most predictors or groups in a square table that is to be read whole.
MOST_COLUMNS = 12
# A square matrix, and how its numbers are printed.
Half = tuple[Matrix, Callable[[float], str]]


def keyed(labels: GridColumn, columns: list[GridColumn], others: Sequence[GridColumn] = ()) -> list[GridColumn]:
    """Columns that are headed by the first rows' labels, or by those rows' numbers where the labels won't fit."""
    fits = sum(map(narrowest, [labels, *columns, *others])) <= MEASURE
    if fits and all(ems(column.head) < 13 for column in columns):
        return [labels, *columns, *others]
    size = max(len(columns), len(labels.cells) - bool(others))
    numbers = [f"{number}.".rjust(len(str(size)) + 1, "\u2007") for number in range(1, size + 1)]
    cells = [f"{number}\u00a0{label}" for number, label in zip(numbers, labels.cells, strict=False)]
    numbered = [column._replace(head=str(number)) for number, column in enumerate(columns, 1)]
    return [labels._replace(cells=cells + labels.cells[size:]), *numbered, *others]


def triangles(head: str, labels: Sequence[str], below: Half, above: Half | None = None) -> list[GridColumn]:
    """A square table with one thing below its diagonal, and another or nothing above it."""

    def cell(row: int, column: int) -> str:
        half = below if row > column else above
        return "–" if row == column else half[1](half[0].values[row][column]) if half else ""

    columns = [numeric(label, (cell(row, at) for row in range(len(labels)))) for at, label in enumerate(labels)]
    return keyed(words(head, labels), columns if above else columns[:-1])


def predictors_square(f: Findings, result: str, caption: str) -> Grid:
    """A result that has a row and a column for each predictor, each cell in a unit of its own."""
    names, _, matrix = f.table(result)
    shown, cut = leading_predictors(f, names, result, MOST_COLUMNS)
    columns = [numeric(f.label(names[at]), (f.style.number(matrix[row][at]) for row in shown)) for at in shown]
    labels = words("Predictor" if f.groups else "Variable", (column.head for column in columns))
    return Grid(caption, keyed(labels, columns), [], cut, result)


def groups_down(groups: int, predictors: int) -> bool:
    """Whether a table of groups by predictors is narrower with a row for each group."""
    return groups > 5 and groups > predictors
