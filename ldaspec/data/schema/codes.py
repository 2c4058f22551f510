"""The numbers and words that people write where there is no value, no label, or too little to detect."""

import re
from array import array
from collections.abc import Collection

from ldaspec.data.cells.labels import folded, likeness
from ldaspec.data.cells.notation import SPREADSHEET_ERRORS

_REPEATED_DIGITS = [
    *(float("9" * nines + last) for nines in range(1, 10) for last in "789"),
    *(float(digit * length) for digit in "78" for length in range(2, 7)),
    *(float("9" * whole + "." + "9" * fraction) for whole in range(1, 6) for fraction in range(1, 4)),
]
# The ends of 16-bit and 32-bit numbers, and what climate and map data are filled with.
_FILLERS = [32767.0, 32768.0, 65535.0, 2147483647.0, 2147483648.0, 1e20, 1e30, 1e35, 9.96921e36, 3.4028235e38]
_EXACT = [*range(-9, 1), 8, 9, -100, -1000, *(sign * code for code in _REPEATED_DIGITS + _FILLERS for sign in (1, -1))]
# A file may hold them in single precision.
USUAL_CODES = frozenset([*map(float, _EXACT), *array("f", _EXACT)])

# What programs write for a missing value, besides `NA`. `Na`, `Nan` and `None` are sodium, a province and a category.
NULL_LABELS = frozenset(
    {"null", "NULL", "Null", "(null)", "nan", "NaN", "NAN", "N/A", "n/a", "N/a", "<NA>", "?", ".", r"\N"}
    | {error.upper() for error in SPREADSHEET_ERRORS}
)
_UNKNOWN = re.compile(
    r"unk(?:n|nown)?\.?|missing|refus(?:ed|al)|undetermined|indet(?:\.|erminate)?|unidentified|unclassified|unassigned"
    r"|unlabell?ed|unspecified|unrecorded|unreported|tbd|n\.[adk]\.?|n/[dk]|\?+|(?:do not|don'?t|did not|didn'?t) know"
    r"|not (?:known|stated|recorded|reported|available|applicable|asked|answered|determined|specified|given)"
    r"|no (?:answer|response|data|information|label)|prefer not to (?:say|answer)|inapplicable"
    r"|unbekannt|keine angabe|inconnue?|desconocid[oa]"
)
# As the value label of a code, a few more words are safe to go by.
_UNANSWERED = re.compile(rf"(?:^|[^a-z])(?:{_UNKNOWN.pattern}|dk|na|n/a|iap|nap)(?![a-z])")
_NONDETECT = re.compile(
    r"(?:<\s*)?(?:n\.?d\.?|b\.?[dq]\.?l\.?|[ml]?dl|lo[dqr]|blq|blod)|(?:not|non)[ -]?detect.*|below.*"
)


def _words(label: str) -> str:
    return " ".join(folded(label).replace("_", " ").split())


def means_unknown(label: str, others: Collection[str]) -> bool:
    """Whether a label reads as "no label", beside the `others` of its column."""
    code = likeness(label)
    if isinstance(code, str):
        signs = not code.strip("-") and not any(other.strip("+") == "" for other in others)
        return signs or (code == "na" and label != "Na") or _UNKNOWN.fullmatch(_words(label).strip("()[]")) is not None
    numbers = sorted(float(like) for other in others if not isinstance(like := likeness(other), str))
    if not code or float(code) not in USUAL_CODES:
        return False
    numbers = [number for number in numbers if abs(number) < 10 or number not in USUAL_CODES]
    if not numbers:
        return abs(code) >= 9
    consecutive = numbers == [numbers[0] + step for step in range(len(numbers))]
    if code < 0:
        # −1, 0 and 1 are a scale.
        return numbers[0] >= 0 and (code < -8 or (consecutive and numbers != [0, 1]))
    return code > 2 * numbers[-1] and (consecutive or code > 10)


def means_unanswered(value_label: str) -> bool:
    return _UNANSWERED.search(_words(value_label).rstrip("?")) is not None


def means_nondetect(cell: str) -> bool:
    return _NONDETECT.fullmatch(_words(cell)) is not None
