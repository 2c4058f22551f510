"""Square tables: distances, tests between groups, correlations, and sums of squares and products."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ldaspec.report.findings import Findings
from ldaspec.report.tables.layout import MEASURE, narrowest, text_width
from ldaspec.report.tables.model import (
    Column,
    Grid,
    first_rows,
    leading_predictors,
    numeric,
    p_heading,
    validity_note,
    words,
)
from ldaspec.report.text.markup import D2, F, P, italic
from ldaspec.report.text.numbers import to_place
from ldaspec.report.text.phrases import capitalized

MEASURES = {
    "mahalanobis": f"squared Mahalanobis distances ({D2})",
    "penrose": "Penrose distances",
    "euclidean": "Euclidean distances",
}
_MOST_GROUPS, _MOST_ROWS, _MOST_PREDICTORS = 40, 20, 12
_NEIGHBOURS = 10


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


def measures_of(f: Findings) -> list[str]:
    return [measure for measure in f.spec.distances.measures if f.table(f"distances.{measure}")]


def between_rows(f: Findings) -> bool:
    return f.spec.distances.between == "rows"


def distance_place(f: Findings, table: Any) -> int:
    return f.style.place(value for row in table.values[:_MOST_GROUPS] for value in row[:_MOST_GROUPS])


def distances(f: Findings, first: int = 0) -> Grid | None:
    """Two of the spec's measures from the `first` on, below and above the diagonal."""
    measures = measures_of(f)[first : first + 2]
    if not measures or len(f.table(f"distances.{measures[0]}").rows) < 3:
        return None
    tables = [f.table(f"distances.{measure}") for measure in measures]
    noun, most = ("rows", _MOST_ROWS) if between_rows(f) else ("groups", _MOST_GROUPS)
    labels, cut = first_rows(tables[0].rows, noun, f"distances.{measures[0]}", most)
    shown = [_in_one_unit(table, distance_place(f, table)) for table in tables]
    titles = [MEASURES[measure] for measure in measures]
    title = titles[0] if len(titles) == 1 else f"{titles[0]}, below the diagonal, and {titles[1]}, above it,"
    return Grid(
        f"{capitalized(title)} between {'rows' if between_rows(f) else 'group means'}",
        _triangles(f.id_heading if between_rows(f) else "Group", labels, *shown),
        [f"Euclidean distances are on {f.distance_scale}." if "euclidean" in measures else "", cut],
        f"distances.{measures[0]}",
    )


def pairwise(f: Findings) -> Grid | None:
    statistics, p = f.table("distances.f"), f.table("distances.p")
    if not statistics or not p or not 2 < len(p.rows) <= _MOST_PREDICTORS:
        return None
    p_head = p_heading(f, "distances.p")
    return Grid(
        f"Hotelling’s tests between pairs of groups: {F} below the diagonal, and {p_head} above it",
        _triangles(
            "Group",
            p.rows,
            lambda row, column: f.style.score(statistics.values[row][column]),
            lambda row, column: f.style.probability(p.values[row][column]),
        ),
        [f"The {P}-values are not adjusted for the number of pairs.", validity_note(f, "distances.p")],
        "distances.p",
    )


def nearest(f: Findings) -> Grid | None:
    """Each row's nearest and farthest neighbour on the first measure, closest pairs first."""
    measures = measures_of(f)
    if not measures or not between_rows(f):
        return None
    table = f.table(f"distances.{measures[0]}")
    neighbours = []
    for row, values in enumerate(table.values):
        others = [*values[:row], *values[row + 1 :]]
        if others and None not in others:
            ends = [others.index(min(others)), others.index(max(others))]
            first, last = (end + (end >= row) for end in ends)
            neighbours.append((values[first], first, row, values[last], last))
    if not neighbours:
        return None
    cut = f"The {_NEIGHBOURS} of {len(neighbours):,} rows with the closest neighbours are shown."
    near, near_row, rows, far, far_row = zip(*sorted(neighbours, key=lambda entry: entry[0])[:_NEIGHBOURS], strict=True)
    place = distance_place(f, table)
    return Grid(
        f"Nearest and farthest neighbours, from the {MEASURES[measures[0]]}",
        [
            words(f.id_heading, (table.rows[row] for row in rows)),
            words("Nearest", (table.rows[row] for row in near_row)),
            numeric("Distance", f.style.column(near, place)),
            words("Farthest", (table.rows[row] for row in far_row)),
            numeric("Distance", f.style.column(far, place)),
        ],
        [cut if len(neighbours) > _NEIGHBOURS else ""],
    )


def correlations_shown(f: Findings, table: Any) -> tuple[list[int], str]:
    return leading_predictors(f, table.rows, "correlation", _MOST_PREDICTORS)


def correlation(f: Findings) -> Grid | None:
    table = f.table("correlation")
    if not table or len(table.rows) < 3:
        return None
    shown, cut = correlations_shown(f, table)
    columns = _triangles(
        "Predictor" if f.groups else "Variable",
        [f.label(table.rows[position]) for position in shown],
        lambda row, column: f.style.correlation(table.values[shown[row]][shown[column]]),
    )
    return Grid("Pooled within-group correlations" if f.groups else "Correlations", columns, [cut], "correlation")


def sums_of_products(f: Findings, part: str) -> Grid | None:
    """W or B, as `part` is `within` or `between`."""
    table = f.table(f"canonical.{part}")
    if not table or table.rows != table.columns:
        return None
    shown, cut = leading_predictors(f, table.rows, f"canonical.{part}", _MOST_PREDICTORS)
    labels = [f.label(table.rows[position]) for position in shown]
    columns = [
        numeric(label, (f.style.number(table.values[row][column]) for row in shown))
        for label, column in zip(labels, shown, strict=True)
    ]
    caption = f"{part.capitalize()}-group sums of squares and products, {italic(part[0].upper())}"
    return Grid(caption, keyed(words("Predictor", labels), columns), [cut], f"canonical.{part}")


def _in_one_unit(table: Any, place: int) -> Callable[[int, int], str]:
    return lambda row, column: to_place(table.values[row][column], place)


def _triangles(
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
