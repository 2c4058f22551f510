"""Pieces of English that the report's sentences, captions and notes share."""

from itertools import accumulate

from ldaspec.report.text.markup import NO_BREAK
from ldaspec.report.text.numbers import count
from ldaspec.wording import some, spelled

_TWO_LINES = 170  # characters
LINKAGES = {
    "average": "average linkage",
    "single": "single linkage",
    "complete": "complete linkage",
    "ward": "Ward’s method",
}


def in_two_lines(items: list[str]) -> str:
    """As many items as fit in about two lines."""
    ends = accumulate(len(item) + len(", ") for item in items)
    most = max(sum(end <= _TWO_LINES for end in ends), 1)
    rest = f", and {len(items) - most:,} more" if most < len(items) else ""
    return ", ".join(items[:most]) + rest


def equals(symbol: str, number: str) -> str:
    return f"{symbol}{NO_BREAK}={NO_BREAK}{number}"


def capitalized(text: str) -> str:
    """For the start of a sentence or a cell. A name in italics keeps its spelling."""
    return text[:1].upper() + text[1:]


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def part_of(part: int, whole: int, noun: str) -> str:
    """`three of the four pairs`, `7 of the 10 pairs`."""
    if part == whole:
        return {1: f"the one {noun}", 2: f"both {noun}s"}.get(whole, f"all {some(whole, noun)}")
    return f"{spelled(part) if whole < 10 else count(part)} of the {some(whole, noun)}"
