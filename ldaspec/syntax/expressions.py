"""Checks on an expression that need no data: its functions, its lists, and whether it is a condition."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ldaspec.errors import Diagnostic, LdaspecError, Span
from ldaspec.syntax.hints import comma_in_number, not_a_condition, range_in_expression, rewritten, shown, single_equals
from ldaspec.syntax.kinds import PROBABILITY, spelling_of
from ldaspec.syntax.mistakes import MOST_MISTAKES
from ldaspec.syntax.signatures import Kind, PathBase
from ldaspec.syntax.spelling import format_expression
from ldaspec.syntax.tree import COMPARISONS, Binary, Call, Cell, Items, Name, Node, Range, Unary, names_in, operands_in
from ldaspec.wording import counted, did_you_mean, quoted


class Function(NamedTuple):
    """What messages and editors say of a function that an expression may call."""

    parameters: tuple[str, ...]
    doc: str


FUNCTIONS = {
    "log": Function(("x",), "The natural logarithm."),
    "log10": Function(("x",), "The logarithm to base 10."),
    "sqrt": Function(("x",), "The square root."),
    "exp": Function(("x",), "e to the power of x."),
    "abs": Function(("x",), "The absolute value."),
    "if": Function(("condition", "then", "otherwise"), "One of two values, as the condition is true or false."),
    "is_missing": Function(("x",), "Whether the value is missing."),
    "near": Function(("x", "target", "tolerance"), "Whether x is within the tolerance of the target."),
}
# What other programs call the same functions.
_OTHER_NAMES = {"ln": "log", "ifelse": "if", "is.na": "is_missing", "isna": "is_missing", "missing": "is_missing"}
_LOGICAL = (*COMPARISONS, "and", "or", "not")


def usage(function: str) -> str:
    return f"{function}({', '.join(FUNCTIONS[function].parameters)})"


def _call_mistakes(call: Call) -> Iterator[Diagnostic]:
    if call.function not in FUNCTIONS:
        start = call.span.start + len(call.span.text) - len(call.span.text.lstrip("( "))
        name = Span(call.span.source, start, start + len(call.function))
        guess = did_you_mean(_OTHER_NAMES.get(call.function, call.function), FUNCTIONS)
        help = f"the functions are {quoted(FUNCTIONS)}; a column with brackets in its name goes in backticks"
        yield Diagnostic(f"no function named `{shown(name)}`", name, guess, "" if guess else help)
        return
    yield from (single_equals(argument) for argument in call.arguments if argument.name is not None)
    wanted, comma = len(FUNCTIONS[call.function].parameters), comma_in_number(call.arguments)
    if len(call.arguments) != wanted:
        message = f"`{call.function}` takes {counted(wanted, 'argument')}, not {len(call.arguments)}"
        yield comma or Diagnostic(message, call.span, help=f"write it as `{usage(call.function)}`")
    elif comma and comma.span and call.function == "near" and ", " in call.span.text:
        # `near(x, 0,425)` has the right number of arguments, and would always hold.
        yield comma


def _mistakes(expression: Node, of_results: bool) -> Iterator[Diagnostic]:
    lists: set[int] = set()
    for node in operands_in(expression):
        match node:
            case Call():
                yield from _call_mistakes(node)
            case Binary("in" | "not in", _, Items() as items):
                lists.add(id(items))
            case Binary("in" | "not in" as operator, _, right) if not (of_results and isinstance(right, Name)):
                inside = right.span.text.removeprefix("c(").removeprefix("(").removesuffix(")")
                message = f"`{operator}` takes a list in square brackets"
                yield Diagnostic(message, right.span, help=rewritten(right.span, f"[{inside}]"))
                return
            case Items() if id(node) not in lists:
                yield Diagnostic("a list goes only after `in` or `not in`", node.span, help="as in `x in [1, 2]`")
            case Range():
                yield range_in_expression(node.span)
            case Cell() if not of_results:
                help = "a column with brackets in its name goes in backticks"
                yield Diagnostic("only `expect` can look into a table", node.span, help=help)
            case Cell(_, labels):
                for label in labels:
                    if spelling_of(label) is None:
                        help = rewritten(label.span, f'"{label.span.text}"')
                        yield Diagnostic("a label like this goes in double quotes", label.span, help=help)


def _is_condition(node: Node) -> bool:
    match node:
        case Binary(operator) | Unary(operator):
            return operator in _LOGICAL
        case Call(function):
            return function in ("if", "is_missing", "near")
    return isinstance(node, Name | Cell)


def _checked(expression: Node, *, condition: bool, of_results: bool = False) -> Node:
    mistakes = list(islice(_mistakes(expression, of_results), MOST_MISTAKES))
    if condition and not mistakes and not names_in(expression):
        what = "result" if of_results else "column"
        help = f"text in double quotes is only text: write a {what}'s name bare, or in backticks"
        mistakes.append(Diagnostic(f"this condition names no {what}", expression.span, help=help))
    if condition and not mistakes and not _is_condition(expression):
        mistakes.append(not_a_condition(expression.span))
    if mistakes:
        raise LdaspecError(*mistakes)
    return expression


def _share_or_condition(node: Node, base: PathBase) -> Node | float:
    assert PROBABILITY.read
    return _checked(node, condition=True) if names_in(node) else PROBABILITY.read(node, base)


FORMULA = Kind("an expression", lambda node, _: _checked(node, condition=False), format_expression, names="columns")
CONDITION = Kind(
    "a condition", lambda node, _: _checked(node, condition=True), format_expression, condition=True, names="columns"
)
EXPECTATION = Kind(
    "a condition on results",
    lambda node, _: _checked(node, condition=True, of_results=True),
    format_expression,
    condition=True,
    names="results",
)
HELD_OUT = Kind("a share between 0 and 1, or a condition", _share_or_condition, condition=True, names="columns")
