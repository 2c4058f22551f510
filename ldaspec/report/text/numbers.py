"""How numbers are printed, in every format: true minus signs, digits that suit the scale, and never a false zero."""

import math
from collections.abc import Iterable, Sequence
from typing import Self

from ldaspec.immutable import immutable

UNDEFINED = "—"
MINUS = "−"
THIN_SPACE, FIGURE_SPACE = "\u202f", "\u2007"
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Outside this range, a run of zeros is harder to read than a power of ten.
_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-4, 1e7
# A value this far below the largest of its kind is rounding error.
_NOISE = 1e-12
# Discriminant scores have an SD of 1, so among them anything this small is the rounding error of a true zero.
SCORE_NOISE = 1e-9
FLOAT_DIGITS = 17

Number = float | None


class Bounded(str):
    """A number that is printed as `<0.001` or `>99.9%`, with the value that a saved table needs."""

    value: float

    @classmethod
    def of(cls, text: str, value: float) -> Self:
        bounded = cls(text)
        bounded.value = value
        return bounded


def magnitude(value: float) -> int:
    """The power of ten of the leading digit."""
    return math.floor(math.log10(abs(value))) if value else 0


def fixed(value: Number, decimals: int) -> str:
    if value is None:
        return UNDEFINED
    return f"{value:z,.{max(decimals, 0)}f}".replace("-", MINUS)


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(_SUPERSCRIPT)


def scientific(value: float, digits: int) -> str:
    mantissa, exponent = f"{value:.{min(max(digits, 1), FLOAT_DIGITS) - 1}e}".split("e")
    return f"{mantissa.replace('-', MINUS)}{THIN_SPACE}×{THIN_SPACE}{power_of_ten(int(exponent))}"


def significant(value: Number, digits: int = 3) -> str:
    """`0.0123`, `45.7`, `12,346`, `1.23 × 10⁻⁷`."""
    if not value:
        return fixed(value, 0)
    rounded = float(f"{value:.{digits - 1}e}")
    if _SMALLEST_PLAIN <= abs(rounded) < _LARGEST_PLAIN:
        return fixed(value, digits - 1 - magnitude(rounded))
    return scientific(value, digits)


def to_place(value: Number, place: int) -> str:
    """Down to the digit worth 10^`place`. A value that would vanish there keeps one digit of its own."""
    if not value:
        return fixed(value, 0)
    digits = magnitude(value) - place + 1
    if place > 4 or magnitude(value) >= 15 or (place < -6 and abs(value) < _SMALLEST_PLAIN):
        return scientific(value, digits)
    if abs(value) <= 0.5 * 10.0**place:
        return significant(value, 1)
    return fixed(value, min(-place, FLOAT_DIGITS - 1 - magnitude(value)))


def on_score_axis(value: float) -> str:
    return to_place(value if abs(value) > SCORE_NOISE else 0, -3)


def count(value: Number) -> str:
    """A count, or an average of counts, or degrees of freedom: whole where it can be."""
    if value is None or abs(value - round(value)) < 1e-9:
        return fixed(value, 0)
    return to_place(value, -1)


def setting(value: float) -> str:
    """A number from the spec, as it was typed."""
    mantissa, _, exponent = f"{value:.10g}".partition("e")
    return scientific(value, sum(map(str.isdigit, mantissa))) if exponent else mantissa.replace("-", MINUS)


def percent(share: Number, decimals: int = 1, sign: str = "%") -> str:
    """Only none is 0%, and only all is 100%."""
    if share is None:
        return UNDEFINED
    text, step = fixed(100 * share, decimals), 10.0**-decimals
    if share > _NOISE and text == fixed(0, decimals):
        return Bounded.of(f"<{fixed(step, decimals)}{sign}", 100 * share)
    if share < 1 - _NOISE and text == fixed(100, decimals):
        return Bounded.of(f">{fixed(100 - step, decimals)}{sign}", 100 * share)
    return text + sign


def interval_decimals(low: float, high: float) -> int:
    """An interval is in whole percentages unless it is narrow or close to 0 or 100."""
    for decimals in range(5):
        step = 10.0 ** -(decimals + 2)
        if high - low >= 5 * step and not (_NOISE < low < step or _NOISE < 1 - high < step):
            break
    return decimals


def aligned(cells: Sequence[str]) -> list[str]:
    """Pads right-aligned numbers with digit-wide spaces, so that their decimal points line up."""

    def tail(cell: str) -> str:
        return cell[cell.index(".") :] if "." in cell else ""

    plain = [cell for cell in cells if "×" not in cell]
    longest = max((len(tail(cell)) for cell in plain), default=0)
    blank = ("\u2008" + "\u2007" * longest)[:longest]

    def padded(cell: str) -> str:
        text = cell if "×" in cell or cell in ("", "–", UNDEFINED) else cell + blank[len(tail(cell)) :]
        return Bounded.of(text, cell.value) if isinstance(cell, Bounded) else text

    return list(map(padded, cells))


@immutable
class Style:
    """A report's conventions: its significant digits, and APA's rule that what can't exceed 1 has no leading zero.

    With `past_tense`, its passages tell what was found, as a paper's Results do.
    """

    digits: int = 3
    apa: bool = False
    past_tense: bool = False

    def number(self, value: Number) -> str:
        return significant(value, self.digits)

    def place(self, values: Iterable[Number]) -> int:
        """The last digit worth printing for numbers in one unit: that of the largest, or one more for the rest."""
        sizes = sorted(abs(value) for value in values if value)
        if not sizes:
            return 0
        sizes = [size for size in sizes if size > _NOISE * sizes[-1]]
        largest, middle = magnitude(sizes[-1]), magnitude(sizes[(len(sizes) - 1) // 2])
        return max(largest - 1, middle) + 1 - self.digits

    def column(self, values: Sequence[Number], place: int | None = None) -> list[str]:
        """Numbers in one unit, to the same decimal place."""
        floor = _NOISE * max((abs(value) for value in values if value), default=0)
        last = self.place(values) if place is None else place
        return [to_place(value and (value if abs(value) > floor else 0), last) for value in values]

    def score(self, value: Number) -> str:
        """A standardized quantity, for which a hundredth is small whatever the data."""
        return self.number(value) if value and abs(value) >= _LARGEST_PLAIN else fixed(value, max(self.digits - 1, 1))

    def correlation(self, value: Number) -> str:
        text = self.score(value)
        if value is not None and 1 - abs(value) > _NOISE and text.lstrip(MINUS).startswith("1"):
            text = fixed(value, min(-magnitude(1 - abs(value)), 12))
        return self._bounded(text)

    def fraction(self, value: Number) -> str:
        """Between 0 and 1, and of interest even when tiny, as Wilks' lambda is."""
        small = value is not None and value < 0.01
        return self._bounded(significant(value, 2) if small else fixed(value, max(self.digits, 2)))

    def probability(self, value: Number) -> str:
        """A p-value or a posterior, which is never printed as 0 or 1."""
        decimals = max(self.digits, 3)
        step = 10.0**-decimals
        if value is not None and value < step:
            return Bounded.of("<" + self._bounded(fixed(step, decimals)), value)
        if value is not None and value > 1 - step:
            return Bounded.of(">" + self._bounded(fixed(1 - step, decimals)), value)
        return self._bounded(fixed(value, decimals))

    def limit(self, value: float) -> str:
        """A probability from the spec, with no more digits than it was typed with."""
        return self._bounded(setting(value))

    def interval(self, low: float, high: float) -> str:
        first, last = (fixed(100 * end, interval_decimals(low, high)) for end in (low, high))
        return f"[{first}%, {last}%]" if self.apa else f"{first}–{last}%"

    def span(self, low: str, high: str) -> str:
        """An interval between two printed numbers."""
        return f"[{low}, {high}]" if self.apa else f"{low}–{high}"

    def _bounded(self, text: str) -> str:
        return text.replace("0.", ".", 1) if self.apa and text.lstrip(MINUS).startswith("0.") else text
