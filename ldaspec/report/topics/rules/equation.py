"""The main rule for two groups, written out so that it can be used with a calculator."""

from collections.abc import Callable

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.report.findings import Findings
from ldaspec.report.text.expressions import PRINTED_FUNCTIONS
from ldaspec.report.text.markup import NO_BREAK, unbroken
from ldaspec.report.text.numbers import FLOAT_DIGITS, MINUS, magnitude, to_place
from ldaspec.report.topics.registry import FACTS, RULE_METHODS
from ldaspec.results.exhibits import EquationTerms
from ldaspec.wording import listed, verb

# The transforms of single values, which can be written out, each with its inverse.
_INVERSES: dict[str, Callable[[Floats], Floats]] = {
    "log": np.exp,
    "log10": lambda value: 10**value,
    "sqrt": lambda value: np.where(value < 0, np.nan, value * value),
}
# How far rounding may move a score, which is in log-odds.
_SCORE_ERROR = 0.02
# Past this, a calculator's digits cancel.
_LARGEST_TERMS = 1e8


class _Equation:
    """The main rule's equation, with the rows that its printed digits have to classify as it does."""

    def __init__(self, f: Findings, terms: EquationTerms) -> None:
        table, rule = f.table(f"{f.main}.equation"), f.values(f.main)
        self.f, self.names, self.coefficients = f, table.rows[:-1], np.array(table.column("coefficient"))
        rows, self.kinds = terms.rows, dict(zip(self.names, terms.kinds, strict=True))
        self.x = np.column_stack([rows, np.ones(len(rows))])
        self.zone = [] if rule.equation_low is None else [rule.equation_low, rule.equation_high]
        self.positive = f.group(f.results.positive or "")
        self.negative = f.group(next(label for label in f.groups if label != f.results.positive))
        # Rows outside a sample can't be tried, so leave about one chance in a thousand that any is that near a limit.
        self.allowed_error = _SCORE_ERROR if len(rows) == f.data.rows_used else 1e-3 / f.data.rows_used

    def is_indicator(self, name: str) -> bool:
        return self.kinds[name] == "indicator"

    def steps(self, name: str) -> list[str]:
        return [step.kind for step in self.f.spec.row_transforms if self.kinds[name] == "predictor"]

    def term(self, name: str) -> str:
        text = f"[{self.f.column(name)}]" if self.is_indicator(name) else self.f.column(name)
        for step in self.steps(name):
            text = PRINTED_FUNCTIONS[step].format(text)
        return text

    def written_out(self) -> str:
        scores, ends = self.x @ self.coefficients, np.array([0, *self.zone])
        reach, sizes = (list(map(magnitude, one)) for one in (np.abs(self.x).max(axis=0), self.coefficients))
        for error in range(-1, -FLOAT_DIGITS, -1):
            places = [min(error - far, size - 2) for far, size in zip(reach[:-1], sizes[:-1], strict=True)]
            places.append(min(error, -2))
            printed = np.array([round(one, -place) for one, place in zip(self.coefficients, places, strict=True)])
            rounded, limits = self.x @ printed, ends.round(-places[-1])
            near = max(np.abs(rounded - scores).max(), np.abs(limits - ends).max()) <= self.allowed_error
            if near and _same_sides(scores, ends, rounded, limits):
                break
        factors = [f"{NO_BREAK}×{NO_BREAK}{self.term(name)}" for name in self.names]
        terms = [
            f"{MINUS if value < 0 else '+'}{NO_BREAK}{to_place(abs(value), place)}{factor}"
            for value, place, factor in zip(printed.tolist(), places, [*factors, ""], strict=True)
            if value
        ]
        terms[0] = terms[0].replace(NO_BREAK, "", 1).removeprefix("+")
        brackets = sum(map(self.is_indicator, self.names))
        key = f", where {verb(brackets, 'the', 'a')} bracket is 1 if true and otherwise 0" if brackets else ""
        zone = self._undetermined([to_place(end, places[-1]) for end in limits[1:].tolist()])
        sides = f"Above 0, {self.positive}; below 0, {self.negative}{zone}"
        return f"Log-odds score{NO_BREAK}= {' '.join(terms)}{key}. {sides}"

    def cut_off(self) -> str:
        """Empty unless there is one measurement, with a value at which the decision turns."""
        if len(self.names) > 1 or self.is_indicator(self.names[0]) or not self.coefficients[0]:
            return ""
        slope, constant = self.coefficients
        exact = (np.array([0, *self.zone]) - constant) / slope
        margin = min(self.allowed_error / abs(slope), float(np.ptp(self.x[:, 0])) / 200)
        values, ends, nearby = map(self._as_measured, (self.x[:, 0], exact, exact + margin))
        if not np.isfinite([ends, nearby]).all():
            return ""
        cut, *zone = (_limit(end, error, values) for end, error in zip(ends.tolist(), nearby - ends, strict=True))
        zone = zone if slope > 0 else zone[::-1]
        above, below = (self.positive, self.negative) if slope > 0 else (self.negative, self.positive)
        return f"{self.f.column(self.names[0])} above {cut}, {above}; below it, {below}{self._undetermined(zone)}"

    def _as_measured(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            for step in reversed(self.steps(self.names[0])):
                values = _INVERSES[step](values)
        return values

    def _undetermined(self, ends: list[str]) -> str:
        if ends:
            return f"; undetermined between {listed(map(unbroken, ends))}"
        never = self.f.spec.assign.posterior > 0.5  # so the zone exists, and has no end
        return "; but no case can reach the confidence needed for assignment" if never else ""


def _limit(exact: float, allowed_error: float, values: Floats) -> str:
    """With three digits, or as many more as leave every value on its side."""
    first = magnitude(exact) - 2
    for place in range(first, first - FLOAT_DIGITS, -1):
        rounded = round(exact, -place)
        if abs(rounded - exact) <= allowed_error and _same_sides(
            values, np.array([exact]), values, np.array([rounded])
        ):
            break
    return to_place(rounded, place)


def _same_sides(scores: Floats, ends: Floats, rounded: Floats, limits: Floats) -> bool:
    """Whether each row is clearly on the same side of the printed limits as of the exact ones. One on those is free."""

    def sides(values: Floats, of: Floats) -> Ints:
        return np.sign(values[:, None] - of).astype(int) * ~np.isclose(values[:, None], of, rtol=1e-13, atol=1e-11)

    exact = sides(scores, ends)
    return bool(((exact == sides(rounded, limits)) | (exact == 0)).all())


def _equation(f: Findings) -> _Equation | None:
    """The main rule's equation, if it is short and each term is a function of one measurement."""
    terms = f.results.exhibits.equation
    if not terms or any(step.kind not in _INVERSES for step in f.spec.row_transforms):
        return None
    equation = _Equation(f, terms)
    usable = (
        equation.coefficients[:-1].any() and (np.abs(equation.x) @ np.abs(equation.coefficients)).max() < _LARGEST_TERMS
    )
    return equation if usable or equation.cut_off() else None


@FACTS.add("Rule", runs=["fit"])
def equation_fact(f: Findings) -> str:
    return (equation.cut_off() or equation.written_out()) if (equation := _equation(f)) else ""


@RULE_METHODS.add("equation", runs=["fit"])
def equation_methods(f: Findings) -> str:
    if not (equation := _equation(f)):
        return ""
    if equation.cut_off():
        return f"The rule is given as the value of {f.column(equation.names[0])} at which its decision changes."
    moved = f.spec.costs or f.spec.threshold or f.methods[f.main].probability_cutoff
    less = ", less those at which the decision changes" * bool(moved)
    return f"The rule is given as a score: the log-odds of {equation.positive}{less}."
