"""How a table lies in a text file or a sheet: `header`, `first_row` and `transpose`, and when a file calls for them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import field, replace
from itertools import zip_longest
from math import inf

from ldaspec.data.cells.fields import filled, kind_of, numeric
from ldaspec.data.cells.labels import folded, spell
from ldaspec.data.readers.header import Row, find_header, is_comment, looks_like_data, names_matched, wide_rows
from ldaspec.data.readers.table import Origin, Remedy
from ldaspec.immutable import immutable
from ldaspec.language.statements.sources import Source

_MOST_ROWS_UNDER_HEADER = 10
_ROWS_COMPARED = 20


@immutable
class Heading:
    """A table's column names, the index of its first row of data, and options that might read it better."""

    names: list[object]
    body: int
    remedy: Remedy | None = None


@immutable
class Top:
    """The first rows below any to `skip`, each with its line, and the folded `names` of the spec's columns.

    `merged` has, by line, the columns that a cell to their left is merged over.
    """

    rows: Sequence[Row]
    lines: Sequence[int]
    source: Source
    origin: Origin
    names: Collection[str]
    merged: Mapping[int, Collection[int]] = field(default_factory=dict)

    def heading(self) -> Heading:
        """Of a table that is yet to be transposed, it is the first row."""
        source, full = self.source, self._filled_from(0)
        if not full:
            below = " below the rows to `skip`" if source.skip else ""
            raise self.origin.fault(f"{self.origin.name} is empty{below}")
        if source.transpose == "yes":
            first = full[0] if source.skip is not None else wide_rows(self.rows)[0]
            return Heading(list(self.rows[first]), first + 1)
        start = next((at for at, line in enumerate(self.lines) if line >= (source.first_row or 0)), len(self.rows))
        if source.header == "no":
            return self._without_header(start)
        count = source.header if isinstance(source.header, int) else 1
        above = replace(self, rows=self.rows[:start]) if source.first_row else self
        if source.first_row and len(above._filled_from(0)) < count:
            raise self.origin.fault(
                f"`first_row = {source.first_row}` leaves no room for the header of {self.origin.name}",
                f"count from the top of the file, as in `first_row = {self.lines[full[0]] + count}`",
            )
        first = full[0] if source.skip is not None else above._header_start(count)
        heading = Heading(self._joined(first, count), min(max(first + count, start), len(self.rows)))
        return replace(heading, remedy=self._remedy(first, heading))

    def _filled_from(self, start: int) -> list[int]:
        return [at for at in range(start, len(self.rows)) if any(map(filled, self.rows[at]))]

    def _without_header(self, start: int) -> Heading:
        body = [at for at in self._filled_from(start) if not is_comment(self.rows[at]) or wide_rows(self.rows)[0] <= at]
        if not body:
            raise self.origin.fault(f"{self.origin.name} has no rows")
        rows = [self.rows[at] for at in body]
        width = max(Counter(map(len, rows)).items(), key=lambda uses: uses[::-1])[0]
        used = [any(map(filled, column)) for column in zip_longest(*rows)][:width]
        return Heading([f"column {at + 1}" if is_used else "" for at, is_used in enumerate(used)], body[0])

    def _header_start(self, count: int) -> int:
        """Of the runs of `count` rows around the likeliest header, the lowest that has neither a title nor data."""
        header = find_header(self.rows, self.names) or 0

        def merit(first: int) -> tuple[int, ...]:
            rows = self.rows[first : first + count]
            titled = not all(any(map(filled, row[1:])) for row in rows)
            matched = names_matched(self._joined(first, count), self.names)
            return matched, not titled, not self._is_data(first + count - 1), not _repeats(rows[0]), first

        return max(range(max(header - count + 1, 0), header + 1), key=merit) if count > 1 else header

    def _is_data(self, at: int) -> bool:
        following = next((row for row in self.rows[at + 1 :] if any(map(filled, row))), ())
        return at < len(self.rows) and looks_like_data(self.rows[at], following)

    def _joined(self, first: int, count: int) -> list[object]:
        """Each column's names from the top down. An upper name runs on to the right, over the names below it."""
        if count == 1:
            return list(self.rows[first])
        names: list[object] = []
        running = [""] * count
        for position, column in enumerate(zip_longest(*self.rows[first : first + count])):
            parts = [spell(cell) for cell in column]
            for level, part in enumerate(parts):
                merged = self.merged.get(self.lines[first + level])
                if part or not any(parts[level + 1 :]) or (merged and position not in merged):
                    running[level:] = [part] + [""] * (count - level - 1)
                parts[level] = running[level]
            names.append(" ".join(dict.fromkeys(filter(None, parts))))
            # With no name below it, a name is its own column's alone.
            running = running if filled(column[-1]) and len(set(parts)) > 1 else [""] * count
        return names

    def _remedy(self, first: int, heading: Heading) -> Remedy | None:
        """Raises `Misread` where the spec can't run without it. Otherwise it is for a later message to offer."""
        source, origin, matched = self.source, self.origin, names_matched(heading.names, self.names)
        if matched == len(self.names) > 0 and not _repeats(heading.names):
            return self._rows_under(heading)
        turn = Remedy({"transpose": "yes"}, "each case is a column", inf)
        if source.transpose is None and (name := self._names_a_row(heading)):
            raise origin.misread(f"`{name}` names a row of {origin.name}, not a column", turn)
        if source.header is None:
            if source.skip is None and not matched and self._is_data(first):
                raise self._no_header(first)
            two_rows = Remedy({"header": 2}, "its columns are named in two rows", self.lines[first] + 1)
            for upper in range(max(first - 1, 0), first + 1):
                joined = self._joined(upper, 2)
                if names_matched(joined, self.names) > matched and not self._is_data(upper + 1):
                    raise origin.misread(f"the spec's columns are named in two rows of {origin.name}", two_rows)
                # Upper names are shared by several columns, whereas the ids above a row of groups are not.
                ids = len(set(filter(filled, self.rows[upper][1:]))) == len(joined) - 1 and self._has_row_of_labels()
                if upper < first and not ids and _repeats(heading.names) and not _repeats(joined):
                    return two_rows
        if source.transpose is None and not matched and self._has_row_of_labels():
            return turn
        return self._rows_under(heading)

    def _no_header(self, first: int) -> Exception:
        line, titled = self.lines[first], self._filled_from(0)[0] < first
        remedy = Remedy({"header": "no"} | ({"first_row": line} if titled else {}), "no row names its columns")
        otherwise = f", and name a column as in `` `column 2` ``; if these are the names, add `skip = {line - 1}`"
        return self.origin.misread(f"found no header: {self.origin.locate(line)} looks like data", remedy, otherwise)

    def _named_rows(self) -> dict[str, list[object]]:
        """The table's rows by their first cells, if those differ as the names of variables do."""
        rows = [self.rows[at] for at in wide_rows(self.rows)]
        left = min(next(at for at, cell in enumerate(row) if filled(cell)) for row in rows)
        named = {spell(row[left]): list(filter(filled, row[left + 1 :])) for row in rows}
        return named if len(named) >= max(0.9 * len(rows), 2) else {}

    def _names_a_row(self, heading: Heading) -> str | None:
        rows = self._named_rows()
        meant = [name for name in rows if folded(name) in self.names]
        across = names_matched(heading.names, self.names)
        # The row of the groups may have been taken for the header.
        if len(meant) > across or (len(meant) == across == 1 and _are_labels(rows[meant[0]])):
            return meant[-1]
        return None

    def _has_row_of_labels(self) -> bool:
        rows = self._named_rows()
        named = (cells for name, cells in rows.items() if name and not folded(name).lstrip("([").startswith("unit"))
        labelled = any(_are_labels(cells) and not any(map(numeric, cells)) for cells in named)
        return labelled and any(2 * sum(map(numeric, cells)) > len(cells) for cells in rows.values())

    def _rows_under(self, heading: Heading) -> Remedy | None:
        """Units or questions under the header are words above numbers, and share no cell with the rows below."""
        body = self._filled_from(heading.body)[: _MOST_ROWS_UNDER_HEADER + _ROWS_COMPARED]
        missing, count = self.origin.missing, 0
        while count < min(len(body) - 1, _MOST_ROWS_UNDER_HEADER) and not self._is_data(body[count]):
            count += 1
        below = list(zip_longest(*(self.rows[at] for at in body[count:]))) if count else []
        measured = [at for at, cells in enumerate(below) if kind_of(cells, missing) == "number"]

        def is_no_data(row: Row) -> bool:
            cells = {at: cell for at, cell in enumerate(row[: len(below)]) if not missing.no_number(spell(cell))}
            words = [at for at in measured if at in cells and kind_of([cells[at], 0], missing) != "number"]
            shared = any(cell in below[at] for at, cell in cells.items() if not numeric(cell))
            return not shared and 2 * len(words) > len(cells.keys() & set(measured))

        extra = next((index for index in range(count) if not is_no_data(self.rows[body[index]])), count)
        if not extra:
            return None
        first, last, unit = self.lines[body[0]], self.lines[body[extra] - 1], self.origin.unit
        options: dict[str, str | int] = {"first_row": self.lines[body[extra]]}
        cause = f"{unit} {first} is no data" if extra == 1 else f"{unit}s {first} to {last} are no data"
        unnamed = [at for at in measured if not any(map(filled, heading.names[at : at + 1]))]
        if self.source.header is None and any(any(map(filled, self.rows[body[0]][at : at + 1])) for at in unnamed):
            options, cause = {"header": 2} | (options if extra > 1 else {}), "its columns are named in two rows"
        return Remedy(options, cause, self.lines[body[extra]] - 1)


def _repeats(names: Row) -> bool:
    spellings = [spell(name) for name in names if filled(name)]
    return len(set(spellings)) < len(spellings)


def _are_labels(cells: Row) -> bool:
    return 2 <= len(set(cells)) <= len(cells) / 2
