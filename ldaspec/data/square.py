"""A labelled square matrix of distances, for Mantel's test."""

from collections import Counter

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Floats
from ldaspec.data.dataset import InputFile
from ldaspec.data.hashes import Hashes
from ldaspec.data.readers import open_source
from ldaspec.data.readers.table import DataTable, Request
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.needs import Needs
from ldaspec.data.survey.scope import ChunkScope
from ldaspec.language.statements.sources import Source
from ldaspec.syntax.values import File
from ldaspec.wording import quoted

_SHAPE = "the first row and the first column hold the same labels, and the cells hold their distances"


def read_square(file: File) -> tuple[list[str], Floats, InputFile]:
    """The labels in the order of the rows, and the symmetric matrix. One filled triangle is enough."""
    table, *others = open_source(Source(file, skip=0))
    fault = table.origin.fault
    if others:
        raise fault(f"{file.written} matches several files, but a matrix is one")
    fields = [field for field in table.fields if not field.blank]
    if not 2 < len(fields) <= limits.DISTANCE_ROWS + 1:
        raise fault(f"{file.written} is not a matrix of 2 to {limits.DISTANCE_ROWS:,} labels", _SHAPE)
    heads = [field.name for field in fields[1:]]
    labels, cells = _read(table, fields[0].name, heads)
    if repeated := [label for label, count in Counter(labels).items() if count > 1]:
        raise fault(f"{file.written} has more than one row for {quoted(repeated, most=5)}", _SHAPE)
    if odd := sorted(set(labels).symmetric_difference(heads)):
        raise fault(f"{file.written} is not square: a row or a column is lacking for {quoted(odd, most=5)}", _SHAPE)
    matrix = cells[:, [heads.index(label) for label in labels]]
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    np.fill_diagonal(matrix, 0)
    # A triangle may be padded with zeros.
    if not np.triu(matrix).any() or not np.tril(matrix).any():
        matrix = matrix + matrix.T
    if len(asymmetric := np.argwhere(~np.isclose(matrix, matrix.T, rtol=1e-6, atol=0))):
        row, column = asymmetric[0]
        pair = f"`{labels[row]}` and `{labels[column]}`"
        if np.isnan(matrix[row, column]):
            raise fault(f"{file.written} has no distance between {pair}", "fill one whole triangle of the matrix")
        both = f"{matrix[row, column]:g} and {matrix[column, row]:g}"
        raise fault(f"{file.written} has two distances between {pair}: {both}", "correct one, or empty one triangle")
    return labels, matrix, Hashes(None, [table]).files([len(labels)])[0]


def _read(table: DataTable, first: str, heads: list[str]) -> tuple[list[str], Floats]:
    columns = Columns(table.origin, table.fields, ())
    numbers = frozenset(columns.fields[name].position for name in heads)
    request = Request(numbers, frozenset([columns.fields[first].position]), limits.DISTANCE_ROWS)
    labels: list[str] = []
    blocks = [np.empty((0, len(heads)))]
    for chunk in table.chunks(request):
        scope = ChunkScope(chunk, columns, Needs(tuple(heads)), [])
        labels += scope.cells(first).coded().texts().tolist()
        if len(labels) > limits.DISTANCE_ROWS:
            raise table.origin.fault(f"{table.origin.name} is not square: it has more rows than columns", _SHAPE)
        values = [scope.numbers(name) for name in heads]
        for name, value in zip(heads, values, strict=True):
            for row in np.flatnonzero(value.broken).tolist():
                # A dash stands for the diagonal, or for the other triangle.
                if (cell := scope.cells(name).text(row)) not in ("-", "–", "—"):
                    raise table.origin.fault(f"`{cell}` in {scope.locate(row)} is not a distance", _SHAPE)
        blocks.append(np.column_stack([value.data for value in values]))
    return labels, np.concatenate(blocks)
