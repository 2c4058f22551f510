"""A numeric axis: its range, round ticks that don't collide, and short exact labels at any scale."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ldaspec.arrays import Floats
from ldaspec.immutable import immutable
from ldaspec.report.drawing.style import SMALL, TITLE
from ldaspec.report.drawing.typeface import printable, shortened, text_width, wrapped
from ldaspec.report.text.numbers import MINUS, power_of_ten

LONGEST_TICK = 7  # characters


class Ticks(NamedTuple):
    """The ticks of an axis. A tick's value is `offset` + its label × 10 ** `power`."""

    values: list[float]
    labels: list[str]
    offset: Decimal = Decimal(0)
    power: int = 0


@immutable
class Scale:
    """An axis from `low` to `high` over `length` points. Labels reach at most `overhang` points past its ends."""

    low: float
    high: float
    length: float
    title: str = ""
    upright: bool = False
    whole: bool = False  # ticks at whole numbers only
    most: float = math.inf  # no ticks above this
    overhang: float = 8.0
    spacing: float = 42.0  # the best distance between ticks
    leading_zero: bool = True  # which APA drops from what can't exceed 1

    def along(self, values: ArrayLike) -> Floats:
        """Points from the low end."""
        return (np.asarray(values, dtype=float) - self.low) / (self.high - self.low) * self.length

    def at(self, points: Floats) -> Floats:
        return self.low + points / self.length * (self.high - self.low)

    @cached_property
    def ticks(self) -> Ticks:
        best = self.spacing / self.length * (self.high - self.low)
        options = []
        for step in _round_steps(max(best, 1) if self.whole else best):
            if self.whole and step < 1:
                continue
            gap = float(step) / best * self.spacing
            if gap > 1.3 * SMALL and (ticks := self._ticks_every(step)).values:
                too_few = {1: 10, 2: 0.7}.get(len(ticks.values), 0)
                if gap > max(map(self._extent, ticks.labels)) + 4:
                    options.append((abs(math.log(gap / self.spacing)) + too_few, ticks))
        return min(options, key=lambda option: option[0])[1] if options else Ticks([], [])

    def _extent(self, label: str) -> float:
        return SMALL if self.upright else text_width(label, SMALL)

    def _ticks_every(self, step: Decimal) -> Ticks:
        slack = Decimal("1e-6")
        first = math.ceil(Decimal(self.low) / step - slack)
        last = math.floor(Decimal(min(self.high, self.most)) / step + slack)
        if first > last:
            return Ticks([], [])
        ticks = _labelled([count * step for count in range(first, last + 1)], step)
        kept = [
            (value, label if self.leading_zero else re.sub(r"\b0\.", ".", label))
            for value, label, place in zip(ticks.values, ticks.labels, self.along(ticks.values), strict=True)
            if min(place, self.length - place) + self.overhang >= self._extent(label) / 2
        ]
        return ticks._replace(values=[value for value, _ in kept], labels=[label for _, label in kept])

    def title_lines(self, width: float, size: float = TITLE, most: int = 2) -> list[str]:
        """The title, and what was taken out of the tick labels, which is never cut short."""
        offset, power = self.ticks.offset, self.ticks.power
        notes = [f"{MINUS if offset > 0 else '+'} {_constant(abs(offset))}"] if offset else []
        notes += [f"(×{power_of_ten(power)})"] if power else []
        if not notes:
            return wrapped(self.title, width, size, most) if self.title else []
        title, note = printable(self.title), " ".join(notes)
        if text_width(f"{title} {note}", size) <= width:
            return [f"{title} {note}"]
        return [*wrapped(title, width, size, max(1, most - 1)), shortened(note, width + 2 * self.overhang, size)]


def extent(*arrays: ArrayLike, pad: float = 0.05) -> tuple[float, float]:
    """A range that holds all the finite values, with the share `pad` to spare at each end."""
    values = np.concatenate([np.ravel(array) for array in arrays])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    if high - low <= 1e-14 * abs(high):
        room = abs(high) / 10 or 1.0
        return low - room, high + room
    return low - pad * (high - low), high + pad * (high - low)


def _round_steps(near: float) -> Iterator[Decimal]:
    power = math.floor(math.log10(near))
    return (Decimal(digit).scaleb(exponent) for exponent in range(power - 1, power + 2) for digit in (1, 2, 5))


def _labelled(values: list[Decimal], step: Decimal) -> Ticks:
    """Plain labels if they are short; else with a power of ten taken out, an offset, or both."""
    floats = [float(value) for value in values]
    for offset in Decimal(0), min(values, key=lambda value: (len(value.normalize().as_tuple().digits), abs(value))):
        rest = [value - offset for value in values]
        for power in 0, max(step, *map(abs, rest)).adjusted() // 3 * 3:
            decimals = max(0, power - step.adjusted())
            commas = "," if max(map(abs, rest)).scaleb(-power) >= 10_000 else ""
            labels = [f"{value.scaleb(-power):z{commas}.{decimals}f}".replace("-", MINUS) for value in rest]
            if max(map(len, labels)) <= LONGEST_TICK and decimals <= 4:
                return Ticks(floats, labels, offset, power)
    raise AssertionError("an offset leaves a few multiples of the step, which a power of ten makes short")


def _constant(value: Decimal) -> str:
    """`1,234.5`, `10⁹` or `2.5×10¹²`, whichever is shorter; always exact."""
    value = value.normalize()
    digits = f"{value.scaleb(-value.adjusted()):f}"
    scientific = ("" if digits == "1" else f"{digits}×") + power_of_ten(value.adjusted())
    plain = f"{value:,f}"
    return plain if len(plain) <= len(scientific) + 3 else scientific
