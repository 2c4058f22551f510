"""Puts a fraction of the detection limit in place of each value that lies below it."""

import numpy as np

from ldaspec.arrays import Flags
from ldaspec.data.cells.chunks import Cells
from ldaspec.data.cells.notation import Notation
from ldaspec.data.schema.expressions import Value
from ldaspec.data.schema.recoding import Recoding, stated_limit


def substituted(value: Value, cells: Cells, name: str, recoding: Recoding, notation: Notation) -> tuple[Value, Flags]:
    """A column's numbers, and which are nondetects. A code whose limit is not known stays broken."""
    codes, smallest = recoding.nondetect_codes, recoding.limits.get(name) or np.nan
    below = np.isin(value.data, codes.numbers) & (name in recoding.limits)
    limits = np.where(below, smallest, np.nan)
    if len(rows := np.flatnonzero(np.isnan(value.data))):
        words = cells[rows].decoded().coded()
        spellings = [*words.labels, ""]
        stated = np.array([stated_limit(word, notation) or np.nan for word in spellings])[words.codes]
        coded = np.array([name in recoding.limits and recoding.is_code(word) for word in spellings])
        below[rows] = coded[words.codes] | ~np.isnan(stated)
        limits[rows] = np.where(np.isnan(stated), smallest, stated)
    if not below.any():
        return value, below
    data = np.where(below, limits * (recoding.fraction or 0), value.data)
    return Value(data, np.where(below, np.isnan(limits), value.broken)), below
