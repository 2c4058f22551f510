"""The expressions that both SQL and a spreadsheet can print.

A term may have no value, which is NULL in SQL and an error in a sheet. An operation on it then has none either.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field
from itertools import count
from typing import TypeAlias

from ldaspec.arrays import Floats
from ldaspec.immutable import immutable

# None has no value.
Term: TypeAlias = "float | str | Input | Intermediate | Operation | FirstOf | Score | None"

# Both targets limit the depth and the length of one formula, so a larger one is cut into steps.
_MOST_TERMS, _MOST_BRANCHES, _MOST_DEPTH = 24, 8, 6
_serials = count()


@immutable(eq=False)
class Input:
    """A column of the cases, as it stands. Unless it is `optional`, a case that lacks it gets no group."""

    name: str
    holds_text: bool
    optional: bool


@immutable(eq=False)
class Intermediate:
    """A term that is worked out once, in a column of its own. These stand in the order in which they were made."""

    name: str
    term: Term
    serial: int = field(default_factory=_serials.__next__)


@immutable(eq=False)
class Operation:
    """`name` is a key of each dialect's table. A comparison gives a condition, which is no number."""

    name: str
    operands: tuple[Term, ...]


@immutable(eq=False)
class FirstOf:
    """The value of the first branch whose condition holds. A condition without a value doesn't."""

    branches: tuple[tuple[Term, Term], ...]
    otherwise: Term


@immutable(eq=False)
class Score:
    """A group's linear function of the `features`, which are steps that were made one after another."""

    group: str
    features: tuple[Intermediate, ...]
    slopes: Floats
    constant: float


@immutable
class Formulas:
    """A rule: its `results` by name, `predicted` first, from its `inputs` by way of its `steps`."""

    inputs: Sequence[Input]
    steps: Sequence[Intermediate]
    results: dict[str, Intermediate]

    @staticmethod
    def of(inputs: Iterable[Input], results: dict[str, Intermediate]) -> Formulas:
        """With only the steps that the results need."""
        reached: set[Input | Intermediate] = set(results.values())
        waiting = list(results.values())
        while waiting:
            new = set(columns_in(waiting.pop().term)) - reached
            reached |= new
            waiting += [one for one in new if isinstance(one, Intermediate)]
        steps = sorted((one for one in reached if isinstance(one, Intermediate)), key=lambda step: step.serial)
        return Formulas([one for one in inputs if one in reached], steps, results)


def _parts(term: Term) -> Sequence[Term]:
    match term:
        case Operation(_, parts) | Score(_, parts):
            return parts
        case FirstOf(branches, otherwise):
            return [*(part for branch in branches for part in branch), otherwise]
    return ()


def columns_in(term: Term) -> Iterator[Input | Intermediate]:
    """Those that it names itself."""
    if isinstance(term, Input | Intermediate):
        yield term
    for part in _parts(term):
        yield from columns_in(part)


def _depth(term: Term) -> int:
    return max((1 + _depth(part) for part in _parts(term)), default=0)


def held(term: Term, name: str = "part") -> Term:
    """In a form that is short to repeat."""
    return Intermediate(name, term) if _parts(term) else term


def shallow(term: Term) -> Term:
    return held(term) if _depth(term) > _MOST_DEPTH else term


def op(name: str, *operands: Term) -> Operation:
    return Operation(name, operands)


def first_of(*branches: tuple[Term, Term], otherwise: Term = None) -> Term:
    for start in reversed(range(0, len(branches), _MOST_BRANCHES)):
        otherwise = FirstOf(branches[start : start + _MOST_BRANCHES], otherwise)
        otherwise = held(otherwise) if start else otherwise
    return otherwise


def among(text: Term, choices: Iterable[Term], then: Term, equal: str = "same") -> list[tuple[Term, Term]]:
    """Branches that give `then` for any of the choices. Numbers are `equal` by "=="."""
    tests, most = [op(equal, text, choice) for choice in choices], _MOST_BRANCHES
    return [(op("any", *tests[start : start + most]), then) for start in range(0, len(tests), most)]


def combined(name: str, terms: Sequence[Term]) -> Term:
    """The `sum` or the `greatest` of any number of terms."""
    most = _MOST_TERMS if name == "sum" else _MOST_BRANCHES
    while len(terms) > most:
        terms = [held(combined(name, terms[start : start + most])) for start in range(0, len(terms), most)]
    return op(name, *terms) if len(terms) > 1 else terms[0]


def where(condition: Term, value: Term) -> Term:
    return first_of((condition, value))
