"""Pieces of English that the report's sentences, captions and notes share."""

from itertools import accumulate

from ldaspec.report.findings import Row
from ldaspec.report.text.markup import NO_BREAK, F, P
from ldaspec.report.text.numbers import Style, count
from ldaspec.wording import some, spelled

_TWO_LINES = 170  # characters
# What stands before the limits of an interval in a sentence.
CI = f"95%{NO_BREAK}CI{NO_BREAK}"


def equals(symbol: str, number: str) -> str:
    return f"{symbol}{NO_BREAK}={NO_BREAK}{number}"


def p_value(style: Style, p: float) -> str:
    """`p = 0.012`, `p < 0.001`."""
    text = style.probability(p)
    return NO_BREAK.join([P, text[0], text[1:]]) if text[0] in "<>" else equals(P, text)


def _df(degrees: float) -> str:
    """A comma among the digits would seem to start another number."""
    return count(degrees).replace(",", "")


def chi2_test(style: Style, test: Row) -> str:
    """`χ²(4) = 9.10, p = 0.059`, from a result's `chi2`, `df` and `p`."""
    return f"{equals(f'χ²({_df(test.df)})', style.score(test.chi2))}, {p_value(style, test.p)}"


def f_test(style: Style, test: Row) -> str:
    """`F(2, 147) = 3.10, p = 0.048`, from a result's `f`, `df1`, `df2` and `p`."""
    symbol = f"{F}({_df(test.df1)},{NO_BREAK}{_df(test.df2)})"
    return f"{equals(symbol, style.score(test.f))}, {p_value(style, test.p)}"


def sentence(clause: str, reference: str = "") -> str:
    """With its full stop, after any reference to a table. Nothing stays nothing."""
    return clause and f"{clause}{reference}."


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def part_of(part: int, whole: int, noun: str) -> str:
    """`three of the four pairs`, `7 of the 10 pairs`."""
    if part == whole:
        return {1: f"the one {noun}", 2: f"both {noun}s"}.get(whole, f"all {some(whole, noun)}")
    return f"{spelled(part) if whole < 10 else count(part)} of the {some(whole, noun)}"


def in_two_lines(items: list[str]) -> str:
    """As many items as fit in about two lines."""
    ends = accumulate(len(item) + len(", ") for item in items)
    most = max(sum(end <= _TWO_LINES for end in ends), 1)
    return ", ".join(items[:most]) + (f", and {len(items) - most:,} more" if most < len(items) else "")
