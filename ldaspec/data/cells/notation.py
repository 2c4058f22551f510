"""The one definition of a number: decimal and thousands marks, and the codes for a missing value.

Arrow's parser reads the plainest files much faster, and a test holds it to this definition.
"""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from ldaspec.data.cells.labels import clean, likeness, spell
from ldaspec.immutable import immutable

SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
NO_NUMBER = frozenset({"", "na", "n/a", "nan", "null", ".", *SPREADSHEET_ERRORS})
NO_LABEL = frozenset({"", "NA"})
TRUTHS = {"true": 1.0, "false": 0.0}
_INFINITY = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)
# As C prints it: `-nan`, or `-nan(ind)` on Windows.
_NAN = re.compile(r"[-+]?nan(?:\([a-z0-9_]*\))?")

# The typographic minus, the apostrophe of Swiss thousands, and full-width digits and signs.
_PLAIN = {0x2212: "-", 0x2019: "'"} | {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}
_HUNDREDS = re.compile(r"[-+]?[1-9][0-9]{2}")
# So many cells such as `1,234`, and none with another count of digits, are no accident.
_MANY = 10
_SYMBOLS = "%$€£¥₹"
_DECISIVE = 1_000
_SMALL_CODES = frozenset(map(str, range(1, 21)))


def tidy(cell: str) -> str:
    """A cell that may hold a number, in ASCII characters where it has look-alikes of them."""
    return cell.strip() if cell.isascii() and cell.isprintable() else clean(cell).translate(_PLAIN)


@immutable
class Notation:
    """A way to write numbers. Each of `thousands` may part groups of digits. With no `decimal`, all are whole."""

    decimal: str
    thousands: str

    @cached_property
    def pattern(self) -> str:
        """Valid both for Python's `re` and for Arrow's RE2."""
        whole = "[0-9]+"
        if self.thousands:
            mark = "[" + "".join(f"\\{char}" if char in "\\]^-[" else char for char in self.thousands) + "]"
            # Groups of three, or India's lakhs and crores.
            whole += f"|[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+|[1-9][0-9]?(?:{mark}[0-9]{{2}})+{mark}[0-9]{{3}}"
        point = re.escape(self.decimal)
        digits = f"(?:{whole})(?:{point}[0-9]*)?|{point}[0-9]+" if self.decimal else whole
        return f"[-+]?(?:{digits})(?:[eE][-+]?[0-9]+)?"

    @cached_property
    def fits(self) -> Callable[[str], re.Match[str] | None]:
        return re.compile(self.pattern).fullmatch

    def read(self, cell: str) -> float | None:
        if not self.fits(cell):
            return float("inf") if _INFINITY.fullmatch(cell) else None
        for mark in self.thousands:
            cell = cell.replace(mark, "")
        return float(cell.replace(self.decimal or ".", "."))


POINT = Notation(".", ", '")
COMMA = Notation(",", ". '")
WHOLE = Notation("", " '")


def is_number(cell: str) -> bool:
    return bool(POINT.fits(cell) or COMMA.fits(cell) or _INFINITY.fullmatch(cell))


def symbol_of(cells: Iterable[str]) -> str | None:
    """The sign of a percentage or a currency, if every one of these cells is a number with that sign."""
    cells = list(cells)
    symbols = (symbol for symbol in _SYMBOLS if cells and all(symbol in cell for cell in cells))
    return next((symbol for symbol in symbols if all(is_number(without_symbol(cell, symbol)) for cell in cells)), None)


def without_symbol(cell: str, symbol: str) -> str:
    """As a spreadsheet reads it: `12%` is 0.12, and in accounts `($5)` is −5 and `$ -` is 0."""
    bare = cell.replace(f"{symbol} ", "", 1).replace(symbol, "", 1).strip()
    bare = "0" if bare == "-" else f"-{bare[1:-1].strip()}" if bare[:1] + bare[-1:] == "()" else bare
    return cell if not is_number(bare) else f"{bare}e-2" if symbol == "%" else bare


def stated_notation(decimal: str | None, thousands: str | None) -> Notation | None:
    """What the options `decimal` and `thousands` settle."""
    if thousands:
        thousands = tidy(thousands) or " "
    decimal = decimal or {".": ",", ",": "."}.get(thousands or "")
    if decimal is None:
        return None
    return Notation(decimal, (COMMA if decimal == "," else POINT).thousands if thousands is None else thousands)


def _lists_codes(cells: Sequence[str], only_beside_singles: bool) -> bool:
    """Whether a column's commas may part several answers, as in `1,3`: each is a small code, or also stands alone."""
    singles = set(filter(str.isdigit, cells)) if any("," in cell for cell in cells) else None
    if singles is None or (only_beside_singles and not singles):
        return False
    lists = (cell.split(",") for cell in cells if "," in cell)
    return all(len(set(parts)) == len(parts) and set(parts) <= singles | _SMALL_CODES for parts in lists)


def detect_notation(columns: Iterable[Sequence[str]], separator: str) -> Notation | None:
    """The notation that the tidy cells of numeric columns show, or None where they leave it open."""
    votes = {POINT: 0, COMMA: 0}
    unclear: list[str] = []
    beside_hundreds = False
    for cells in columns:
        if separator != ";" and _lists_codes(cells, only_beside_singles=separator not in (",", "")):
            continue
        before = len(unclear)
        for cell in cells:
            if "," not in cell and "." not in cell:
                continue
            point, comma = POINT.fits(cell), COMMA.fits(cell)
            if point and comma and (separator != "," or "," in cell):
                unclear.append("," if "," in cell else ".")
            elif point or comma:
                votes[POINT if point else COMMA] += 1
        if abs(votes[POINT] - votes[COMMA]) > _DECISIVE:
            break
        beside_hundreds |= len(unclear) > before and any(map(_HUNDREDS.fullmatch, cells))
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if len(set(unclear)) != 1:
        return None
    # Every mark stands before exactly three digits. Beside `987`, `1,234` is over a thousand.
    mark = unclear[0]
    if beside_hundreds:
        return POINT if mark == "," else COMMA
    if len(unclear) < _MANY:
        return None
    if mark == ".":
        return None if separator == ";" else POINT
    return {",": POINT, ";": COMMA}.get(separator)


@immutable
class MissingCodes:
    """The codes of `missing = […]`. One that is a number matches by value, however it is spelt."""

    codes: tuple[str | float, ...] = ()

    @cached_property
    def texts(self) -> frozenset[str]:
        return frozenset(tidy(code).casefold() for code in self.codes if isinstance(code, str))

    @cached_property
    def numbers(self) -> tuple[float, ...]:
        # In quotes, `9,999` is matched as text only: its value depends on the notation.
        plain = Notation(".", "")
        values = [plain.read(tidy(code)) if isinstance(code, str) else code for code in self.codes]
        exact = [value for value in values if value is not None]
        # Stata and Parquet files may hold −99.9 in single precision.
        return (*exact, *array("f", exact))

    @cached_property
    def _alike(self) -> frozenset[object]:
        return frozenset(likeness(spell(code)) for code in self.codes)

    def no_number(self, cell: str) -> bool:
        word = cell.casefold()
        return word in NO_NUMBER or word in self.texts or _NAN.fullmatch(word) is not None

    def no_label(self, label: str) -> bool:
        return label in NO_LABEL or (bool(self.codes) and likeness(label) in self._alike)
