"""Finds the table in a text file or a sheet: below any title, and above any notes."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, pairwise

from ldaspec.data.cells.fields import filled, numeric
from ldaspec.data.cells.labels import folded, spell
from ldaspec.data.cells.notation import NO_NUMBER, POINT

Row = Sequence[object]

SEARCHED_ROWS = 100
_NO_VALUE = NO_NUMBER | {"?"}
# More than an id or a label such as `Site 12` has: a colon, three words, or the mark of a footnote.
_PHRASE = re.compile(r"[^\W\d]:| \S+ +\S|^[*†]|^notes?$", re.IGNORECASE)


def names_matched(row: Row, names: Collection[str]) -> int:
    """How many of the spec's folded column names a row has."""
    return len({folded(spell(cell).removeprefix("# ")) for cell in row}.intersection(names)) if names else 0


def is_comment(row: Row) -> bool:
    return bool(row) and isinstance(row[0], str) and row[0].startswith("#")


def _numbers_at(row: Row) -> set[int]:
    return {position for position, cell in enumerate(row) if filled(cell) and numeric(cell)}


def _is_axis(row: Row) -> bool:
    """Whether a row's numbers could name columns, as wavelengths, years or 0, 1, 2 do."""
    values = [POINT.read(spell(row[position]).replace(",", ".")) or 0.0 for position in sorted(_numbers_at(row))]
    steps = {later - earlier for earlier, later in pairwise(values)}
    one_way = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    even = len(values) > 2 and len(steps) == 1 and all(value.is_integer() for value in values)
    return one_way and (even or len(values) > 7)


def looks_like_data(row: Row, following: Row) -> bool:
    """Whether a row has numbers just where the next one does, but for values that either of them lacks."""
    numbers, below = _numbers_at(row), _numbers_at(following)
    lacking = all(
        spell(cells[at] if at < len(cells) else "").casefold() in _NO_VALUE
        for cells, positions in ((row, below - numbers), (following, numbers - below))
        for at in positions
    )
    # The corner above a column of row numbers is empty too.
    corner = bool(below - numbers) and not filled(row[0] if row else "")
    return bool(numbers & below) and lacking and not corner and not _is_axis(row)


def _sizes(rows: Sequence[Row]) -> tuple[list[int], int]:
    """How many cells each row has filled, and how many the table's rows usually have."""
    sizes = [sum(map(filled, row)) for row in rows]
    uses = Counter(filter(None, sizes))
    return sizes, max(uses, key=lambda size: (uses[size] * size, size), default=0)


def wide_rows(rows: Sequence[Row]) -> list[int]:
    """The rows that are full enough to be part of the table, as titles and comments aren't."""
    return _wide_rows(rows, *_sizes(rows))


def _wide_rows(rows: Sequence[Row], sizes: list[int], usual: int) -> list[int]:
    wide = [index for index, size in enumerate(sizes) if 2 * size >= usual and size >= min(max(usual - 1, 1), 2)]
    return [index for index in wide if not is_comment(rows[index]) or sizes[index] == usual]


def find_header(rows: Sequence[Row], names: Collection[str]) -> int | None:
    """The row with most of the spec's column names; failing that, the one that tops the table."""
    sizes, usual = _sizes(rows)
    candidates = [index for index, size in enumerate(sizes[:SEARCHED_ROWS]) if size]
    if not candidates:
        return None
    wide = [index for index in _wide_rows(rows, sizes, usual) if index < SEARCHED_ROWS] or candidates

    # The header is above the first two rows in succession that are full of data, unless they start the table.
    body = next((a for a, b in pairwise(wide) if sizes[a] >= usual and looks_like_data(rows[a], rows[b])), len(rows))
    top = [index for index in candidates if index < body or index == wide[0]]

    def merit(index: int) -> tuple[int, bool, int]:
        row = rows[index]
        words = sizes[index] - (0 if _is_axis(row) and index == wide[0] else len(_numbers_at(row)))
        return names_matched(row, names), index in wide, min(words, usual)

    return max(top, key=merit)


def table_end(rows: Sequence[Row], width: int) -> int:
    """Where the notes below a table start, among its last rows: after an empty row, each a phrase by itself."""
    end = len(rows)
    for index in reversed(range(len(rows))):
        cells = [cell for cell in rows[index] if filled(cell)]
        if not cells:
            end = index if any(map(filled, chain(*rows[index:end]))) else end
            continue
        # In a text file, the commas of a sentence split it, though into fewer cells than a row has.
        alone = len(cells) == 1 or 2 * len(rows[index]) <= width
        if width < 2 or not alone or not isinstance(cells[0], str) or not _PHRASE.search(cells[0].strip()):
            break
    return end
