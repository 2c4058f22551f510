"""Evaluates an expression from its tree, for many rows at once, in three-valued logic."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ldaspec.arrays import Flags
from ldaspec.data.cells.labels import clean, likeness, spell
from ldaspec.data.schema.expression_types import ISO_DATE, Types, is_text
from ldaspec.immutable import immutable
from ldaspec.syntax.tree import COMPARISONS, ORDERINGS, Binary, Call, Cell, Items, Name, Node, Number, Text, Unary

_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "log": np.log,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "abs": np.abs,
    # The slack keeps `near(0.426, 0.425, 0.001)` true, although binary fractions put the gap a hair above 0.001.
    "near": lambda x, target, tolerance: np.abs(x - target) <= tolerance + 2 * np.spacing(np.abs(target) + tolerance),
}


@immutable
class Value:
    """An expression's value in each row: floats with NaN for missing and 1 for true, or strings with "" for missing.

    A `broken` entry is missing because it has no answer, like log(0), which is a fault wherever it matters.
    Text is `loose` when labels that look alike count as equal. `labels_by_code` lets a code stand for its label.
    """

    data: NDArray[Any]
    broken: Flags | bool = False
    loose: bool = False
    labels_by_code: Mapping[str, str] | None = None

    @property
    def missing(self) -> Flags:
        return self.data == "" if self.data.dtype == object else np.isnan(self.data)

    def as_text(self) -> "Value":
        return self if self.data.dtype == object else Value(_mapped(spell, self.data), self.broken)


class Scope(Protocol):
    """What names stand for."""

    def types(self, node: Name | Cell) -> Types: ...

    def value(self, node: Name | Cell, text: bool) -> Value: ...


def evaluate(node: Node, scope: Scope) -> Value:
    """The node has passed its type check. A constant has one entry, however many rows the scope has."""
    with np.errstate(all="ignore"):
        return _evaluate(node, scope, is_text(scope.types, node))


def _evaluate(node: Node, scope: Scope, text: bool = False) -> Value:
    match node:
        case Name() | Cell():
            return scope.value(node, text)
        case Number(value):
            return Value(np.array([value]))
        case Text(content):
            return Value(np.array([clean(content)], object))
        case Unary("not", operand):
            return _apply(lambda truth: 1 - truth, _evaluate(operand, scope))
        case Unary(sign, operand):
            return _apply(np.negative if sign == "-" else np.positive, _evaluate(operand, scope))
        case Binary("and" | "or" as word, left, right):
            return _connect(word == "or", _evaluate(left, scope), _evaluate(right, scope))
        case Binary("in", left, right):
            return _contains(left, right, scope)
        case Binary("not in", left, right):
            return _apply(lambda truth: 1 - truth, _contains(left, right, scope))
        case Binary(symbol, left, right):
            text = symbol in COMPARISONS and is_text(scope.types, left, right)
            sides = _alike([_evaluate(left, scope, text), _evaluate(right, scope, text)])
            return _apply(_OPERATORS[symbol], *(map(_dates, sides) if text and symbol in ORDERINGS else sides))
        case Call("if", (condition, then, otherwise)):
            choices = [_evaluate(branch.value, scope, text) for branch in (then, otherwise)]
            return _choose(_evaluate(condition.value, scope), *choices)
        case Call("is_missing", (argument,)):
            tested = _evaluate(argument.value, scope, is_text(scope.types, argument.value))
            return Value(np.where(tested.broken, np.nan, tested.missing), tested.broken)
        case Call(function, arguments):
            return _apply(_FUNCTIONS[function], *(_evaluate(argument.value, scope) for argument in arguments))
    raise AssertionError(f"not an expression: {node}")


def _mapped(function: Callable[[Any], object], data: NDArray[Any]) -> NDArray[Any]:
    entries = data.tolist()
    results = {entry: function(entry) for entry in set(entries)}
    return np.array([results[entry] for entry in entries], object)


def _apply(function: Callable[..., Any], *operands: Value) -> Value:
    """Missing in, missing out; a result that is not finite is broken."""
    result = np.asarray(function(*(operand.data for operand in operands)), float)
    missing = reduce(operator.or_, (operand.missing for operand in operands))
    undefined = ~np.isfinite(result) & ~missing
    broken = reduce(operator.or_, (operand.broken for operand in operands), undefined)
    return Value(np.where(missing | undefined, np.nan, result), broken)


def _connect(decisive: bool, left: Value, right: Value) -> Value:
    """One true settles `or` and one false settles `and`, whatever the other side is."""
    settled = (left.data == decisive) | (right.data == decisive)
    result = np.where(settled, decisive, np.where(left.missing | right.missing, np.nan, not decisive))
    return Value(result, ~settled & (left.broken | right.broken))


def _choose(condition: Value, then: Value, otherwise: Value) -> Value:
    nothing = "" if then.data.dtype == object else np.nan
    data = np.where(condition.missing, nothing, np.where(condition.data == 1, then.data, otherwise.data))
    chosen_broken = ((condition.data == 1) & then.broken) | ((condition.data == 0) & otherwise.broken)
    return Value(data, condition.broken | chosen_broken)


def _alike(values: Sequence[Value]) -> Sequence[Value]:
    coded = [value.labels_by_code for value in values if value.labels_by_code]
    if len(coded) == 1:
        values = [replace(one, data=_mapped(lambda text: coded[0].get(text, text), one.data)) for one in values]
    if not any(value.loose for value in values):
        return values
    return [Value(_mapped(likeness, value.data), value.broken) for value in values]


def _dates(value: Value) -> Value:
    dates = _mapped(lambda text: text.replace("T", " ") if ISO_DATE.fullmatch(str(text)) else "", value.data)
    return Value(dates, value.broken | ((dates == "") & ~value.missing))


def _contains(left: Node, right: Node, scope: Scope) -> Value:
    if not isinstance(right, Items):
        choices = _evaluate(right, scope, True)
        among = _among(_evaluate(left, scope, True).as_text(), choices)
        return Value(np.array([np.nan])) if choices.missing.any() else among
    numbers = [item.value for item in right.items if isinstance(item, Number)]
    texts = [clean(item.value) for item in right.items if isinstance(item, Text)]
    others = [item for item in right.items if not isinstance(item, Number | Text)]
    tests = [_evaluate(Binary("==", left, item, span=item.span), scope) for item in others]
    if numbers:
        tests.append(_among(_evaluate(left, scope), Value(np.array(numbers))))
    if texts:
        tests.append(_among(_evaluate(left, scope, True), Value(np.array(texts, object))))
    return reduce(lambda first, second: _connect(True, first, second), tests, Value(np.zeros(1)))


def _among(value: Value, choices: Value) -> Value:
    value, choices = _alike([value, choices])
    if value.data.dtype == object:
        return _apply(lambda data: _mapped(set(choices.data).__contains__, data), value)
    return _apply(lambda data: np.isin(data, choices.data), value)
