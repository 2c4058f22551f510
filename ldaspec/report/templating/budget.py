"""What a template may spend on one report, and the cost of each operation, which is charged before it is done.

Steps count turns of loops, calls and filters. Characters count the text that is copied, where an item of a list is
worth several, and so they bound memory.
"""

import re
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from types import MethodType, SimpleNamespace

import jinja2
from jinja2.environment import TemplateModule
from jinja2.utils import Namespace

from ldaspec.limits import TEMPLATE_CHARACTERS, TEMPLATE_SECONDS, TEMPLATE_STEPS
from ldaspec.wording import did_you_mean

ITEM = 8  # characters
_LARGEST_NUMBER_BITS = 4096


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Tests that ask only what kind of thing their subject is, and so cost nothing.
KIND_TESTS = _names("none boolean true false integer float string mapping number sequence iterable callable sameas")
# Filters, tests and methods by what they do with their subject. Any other may take it apart letter by letter.
GLANCING = _names("length first last default d attr items get keys values cell column defined undefined")
_HANDING_ON = _names("list reverse map select reject selectattr rejectattr batch slice")
_COPYING = _names("safe escape e trim without_empty_headings startswith endswith")
_QUADRATIC = _names("striptags unescape wordwrap urlize pprint sum encode decode")
# These make as much as a number among their arguments says: once, or for each part of their subject.
_PADDING = _names("center ljust rjust zfill batch slice round to_bytes percent number probability")
_MULTIPLYING = _names("join indent expandtabs translate tojson urlize wordwrap replace sort")
_FORMATTING = _names("format odd even divisibleby")  # through `%`
_PERCENT_FIELD = re.compile(r"[%)][-#+ ]*+([\d.*]++)")


class TemplateMistake(Exception):
    """A template asked for something that it can't have. The place is added on the way out."""

    def __init__(self, message: str, wanted: str = "", known: Iterable[str] = ()) -> None:
        guess = did_you_mean(wanted, known)
        super().__init__(message + (f"; {guess}" if guess else ""))


class Budget:
    """What one report's template has spent."""

    def __init__(self) -> None:
        self._steps = self._characters = 0
        self._deadline = time.thread_time() + TEMPLATE_SECONDS

    def step(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > TEMPLATE_STEPS:
            raise TemplateMistake(f"it takes more than {TEMPLATE_STEPS:,} steps, so a loop may be endless")
        if time.thread_time() > self._deadline:
            raise TemplateMistake(f"it takes more than {TEMPLATE_SECONDS} seconds of computing")

    def spend(self, characters: int) -> int:
        self._characters += characters
        if self._characters > TEMPLATE_CHARACTERS:
            raise TemplateMistake(f"it handles more than {TEMPLATE_CHARACTERS:,} characters' worth of text and lists")
        return characters

    def copy(self, value: object) -> int:
        """Spends a value's size as if it were printed, in which a part that it holds twice counts twice."""
        if isinstance(value, str):
            return self.spend(len(value))
        before, pending = self._characters, [value]
        while pending:
            if isinstance(part := pending.pop(), str | bytes):
                self.spend(len(part))
            elif isinstance(part, int):
                self.spend(check_bits(part.bit_length()) // 3)
            elif not isinstance(part, float):
                pending += (inner := _parts(part))
                self.spend(ITEM * (len(inner) + 4))
        return self._characters - before

    def operate(self, name: str, subject: object, arguments: Sequence[object]) -> None:
        """A filter, a test or a method."""
        self.step()
        given = sum(map(self.copy, arguments))
        numbers = sum(abs(one) for one in arguments if isinstance(one, int))
        if name in _PADDING:
            self.spend(ITEM * numbers)
        if name in GLANCING:
            return
        if name in _HANDING_ON:
            size = self.spend(ITEM * len(subject) if isinstance(subject, Collection) else 0)
        else:
            size = self.copy(subject)
            self.spend(0 if name in _COPYING else size * (ITEM - 1))
        # At worst, each part of the subject is compared with each part of an argument.
        self.spend(size * given // 100)
        if name in _QUADRATIC and (arguments or name != "sum"):
            self.spend(size**2 // 10_000)
        if name == "replace" and isinstance(subject, str) and all(isinstance(one, str) for one in arguments):
            self.spend(sum(subject.count(str(one)) for one in arguments) * given)
        elif name in _MULTIPLYING:
            self.spend(size * (given + (0 if name == "wordwrap" else numbers)))
        elif name in _FORMATTING:
            self.percent_format(str(subject), arguments)

    def percent_format(self, pattern: str, values: Sequence[object]) -> None:
        fields = " ".join(_PERCENT_FIELD.findall(pattern))
        self.spend(widths_in(fields) + pattern.count("%") * self.copy(values))
        self.spend(sum(abs(one) for one in values if isinstance(one, int)) if "*" in fields else 0)


def widths_in(fields: str) -> int:
    """The most that a format's widths and precisions can add."""
    return sum(int(digits.lstrip("0")[:20] or 0) for digits in re.findall(r"\d+", fields))


def check_bits(bits: int) -> int:
    if bits > _LARGEST_NUMBER_BITS:
        raise TemplateMistake("this number is too large")
    return bits


def _parts(value: object) -> list[object]:
    """What printing or comparing a value goes through."""
    match value:
        case jinja2.Undefined():
            return []
        case Mapping():
            return [*value, *value.values()]
        case Collection():
            return list(value)
        case Namespace():
            return [value._Namespace__attrs]
        case MethodType():
            return [value.__self__]
        case TemplateModule():
            return [str(value)]
    return [vars(value)] if isinstance(value, SimpleNamespace) or is_dataclass(value) else []
