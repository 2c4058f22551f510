"""Tells row numbers and ids, which can give the group away in a sorted file, from measurements."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from ldaspec.data.fields import numeric
from ldaspec.data.notation import WHOLE, tidy

# `consecutive` in any order, `rising` with gaps, or only `distinct`.
Pattern = Literal["consecutive", "rising", "distinct"]


def enough(values: int, rows: int) -> bool:
    """A few values in a column that is mostly empty may rise by chance."""
    return values >= max(3, 0.9 * rows)


def sample_pattern(cells: Sequence[object]) -> Pattern | None:
    """None unless the first cells of a column are distinct whole numbers."""
    values = []
    for cell in cells:
        if numeric(cell) and cell == cell:
            value = WHOLE.read(tidy(cell).removesuffix(".0")) if isinstance(cell, str) else cell
            if not isinstance(value, int | float) or not float(value).is_integer():
                return None
            values.append(value)
    if not enough(len(values), len(cells)) or len(set(values)) < len(values):
        return None
    if max(values) - min(values) + 1 == len(values):
        return "consecutive"
    return "rising" if all(a < b for a, b in pairwise(values)) else "distinct"
