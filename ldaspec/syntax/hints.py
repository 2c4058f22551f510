"""Phrases and whole messages that are needed in several places."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ldaspec.errors import Diagnostic, Span
from ldaspec.syntax.tree import Argument, Number

CONTINUATION = "a statement goes on in the next line if a bracket is open, or after a comma if that line is indented"
_LONGEST_QUOTE = 60
_LONGEST_LINE = 120


def shortened(text: str) -> str:
    """Short enough to quote in a message."""
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…"


def shown(span: Span) -> str:
    """What was typed, on one short line and without its backticks."""
    return shortened(" ".join(span.text.replace("`", "").split()))


def rewritten(span: Span, spelling: str) -> str:
    """Help that shows the line with `spelling` in place of `span`."""
    text = span.source.text
    before = text[text.rfind("\n", 0, span.start) + 1 : span.start]
    line = (before + spelling + text[span.end : span.end + 2 * _LONGEST_LINE].partition("\n")[0]).strip()
    line = line.replace("\t", " ")
    return f"write: {line if len(line) <= _LONGEST_LINE else spelling.strip()[:_LONGEST_LINE]}"


def place_of(span: Span, seen_from: Span) -> str:
    """`line 3`, with the file's name if it isn't the one that the message is about."""
    return f"line {span.line}" + ("" if span.source is seen_from.source else f" of {span.source.name}")


def comma_in_number(arguments: Sequence[Argument], whole: bool = False) -> Diagnostic | None:
    """The mistake in `0,999` or `9,999`, which parse as two arguments. Among `whole` numbers, `10,5` is no decimal."""
    for first, second in pairwise(arguments):
        units = re.search(r"(?<![\w.])[0-9]+$", first.span.text[-30:])
        adjacent = second.span.start == first.span.end + 1 and isinstance(second.value, Number)
        if not units or not adjacent or not (digits := second.span.text).isdigit():
            continue
        span = Span(first.span.source, first.span.end - len(units[0]), second.span.end)
        spellings = [units[0] + digits] if len(digits) == 3 and int(units[0]) > 0 else []
        if not whole:
            spellings.append(f"{units[0]}.{digits}")
        if spellings:
            help = "write it as " + ", or if the comma marks decimals, as ".join(spellings)
            return Diagnostic("a number can't have a comma in it", span, "this reads as two numbers", help)
    return None


def range_in_expression(span: Span) -> Diagnostic:
    help = "for values between two numbers, write `x >= 1 and x <= 5`"
    return Diagnostic("a range can't be part of an expression", span, help=help)


def not_a_condition(span: Span) -> Diagnostic:
    help = rewritten(span, f"{span.text} > 0")
    return Diagnostic("this is a value, not a condition", span, "compare it with something", help)


def single_equals(argument: Argument) -> Diagnostic:
    """The mistake in `sex = "F"`, which parses as an option."""
    assert argument.name is not None
    gap = Span(argument.span.source, argument.name.span.end, argument.value.span.start)
    at = gap.start + gap.text.index("=")
    return Diagnostic("a comparison is written `==`", Span(gap.source, at, at + 1), help=rewritten(gap, " == "))
