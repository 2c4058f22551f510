"""A spec's conditions in words, and its arithmetic as it is written in print."""

from collections.abc import Callable

from ldaspec.report.text.markup import NO_BREAK, abridged
from ldaspec.report.text.numbers import MINUS
from ldaspec.syntax.tree import Binary, Call, Items, Name, Node, Number, Text, Unary
from ldaspec.wording import listed

_RELATIONS = {
    "==": "was",
    "!=": "was not",
    "<": "was below",
    "<=": "was at most",
    ">": "was above",
    ">=": "was at least",
}
_OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "in": "not in", "and": "or"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_SIGNS = {"+": "+", "-": MINUS, "*": "×", "/": "/"}
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 4}
_NEGATIVE, _ATOM = 3, 5
PRINTED_FUNCTIONS = {"log": "ln({})", "log10": "log₁₀({})", "sqrt": "√({})", "exp": "exp({})", "abs": "|{}|"}
_POWERS = {"2": "²", "3": "³"}


class ExpressionWording:
    """Expressions in the past tense, with each column as `column` names it, and each of its values as `value` does."""

    def __init__(self, column: Callable[[str], str], value: Callable[[str, str], str] = lambda _, value: value) -> None:
        self._column, self._value = column, value

    def condition(self, node: Node, negated: bool = False, within: str = "") -> str:
        """`species was Adelie and mass was above 3000`. `within` is the conjunction that it is a part of."""
        match node:
            case Unary("not", operand):
                return self.condition(operand, not negated, within)
            case Binary(operator, left, right) if operator in _OPPOSITES:
                operator = _OPPOSITES[operator] if negated else operator
                if operator in ("and", "or"):
                    text = f" {operator} ".join(self.condition(side, negated, operator) for side in (left, right))
                    return f"({text})" if within not in ("", operator) else text
                if not isinstance(right, Items):
                    return f"{self._term(left)} {_RELATIONS[operator]} {self._compared(left, right)}"
                values = listed((self._compared(left, item) for item in right.items), "or")
                return f"{self._term(left)} was {'not ' * (operator == 'not in')}{values}"
            case Call("is_missing", (value,)):
                return f"{self._term(value.value)} was {'recorded' if negated else 'missing'}"
            case Call("near", arguments):
                measured, target, tolerance = (self._term(argument.value) for argument in arguments)
                return f"{measured} was {'not ' * negated}within {tolerance} of {target}"
        return f"{self._term(node)} was {'false' if negated else 'true'}"

    def formula(self, node: Node) -> str:
        """`ln(mass) / length²`, `adult where age was at least 18, and otherwise young`."""
        match node:
            case Name(text):
                return self._column(text)
            case Number(_, text) | Text(text):
                return abridged(text) or "empty"
            case Unary("-" | "+" as sign, operand):
                return MINUS * (sign == "-") + self._term(operand, _NEGATIVE)
            case Binary("^", left, right):
                power = self._term(right, _ATOM)
                return self._term(left, _ATOM) + _POWERS.get(power, f"{NO_BREAK}to the power {power}")
            case Binary(operator, left, right) if operator in _SIGNS:
                level = _BINDING[operator]
                return f"{self._term(left, level)}{NO_BREAK}{_SIGNS[operator]} {self._term(right, level + 1)}"
            case Call("if", (test, then, otherwise)):
                rest = self.formula(otherwise.value)
                return f"{self._term(then.value)} where {self.condition(test.value)}, and otherwise {rest}"
            case Call(function, (value,)) if function in PRINTED_FUNCTIONS:
                return PRINTED_FUNCTIONS[function].format(self.formula(value.value))
        return f"whether {self.condition(node)}"

    def _compared(self, column: Node, node: Node) -> str:
        text = self._term(node)
        return self._value(column.text, text) if isinstance(column, Name) and isinstance(node, Number | Text) else text

    def _term(self, node: Node, least: int = 1) -> str:
        """In brackets if it binds less tightly than `least`. What is put in words binds least of all."""
        match node:
            case Binary(operator):
                # A power that is spelt out would seem to take in whatever follows it.
                level = 0 if operator == "^" and node.right.span.text not in _POWERS else _BINDING.get(operator, 0)
            case Unary(operator):
                level = 0 if operator == "not" else _NEGATIVE
            case Call(function):
                level = _ATOM if function in PRINTED_FUNCTIONS else 0
            case _:
                level = _ATOM
        return self.formula(node) if level >= least else f"({self.formula(node)})"
