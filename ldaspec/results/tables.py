"""The forms that a result takes: a value, or a table."""

from collections import Counter
from collections.abc import Iterable

from ldaspec.immutable import immutable

# Built-in types only, and None where a number is undefined: these go to JSON and to sandboxed templates as they are.
Entry = float | int | str | bool | None
Value = float | int | str | bool | list[str]
Label = tuple[str, int]  # of a row or a column, which may repeat, so it goes with how many times it has come up


@immutable
class Table:
    """A result with rows and columns. Labels are text, and row labels that are ids may repeat."""

    title: str
    rows: list[str]
    columns: list[str]
    values: list[list[Entry]]

    def cell(self, row: str, column: str) -> Entry:
        return self.values[self.rows.index(row)][self.columns.index(column)]

    def column(self, name: str) -> list[Entry]:
        index = self.columns.index(name)
        return [row[index] for row in self.values]


def numbered(labels: Iterable[str]) -> list[Label]:
    seen: Counter[str] = Counter()
    keys = []
    for label in labels:
        seen[label] += 1
        keys.append((label, seen[label]))
    return keys
