"""Values and expressions, spelt so that they parse back to themselves."""

from ldaspec.syntax.tokens import is_token
from ldaspec.syntax.tree import COMPARISONS, Argument, Binary, Call, Cell, Items, Name, Node, Number, Range, Text, Unary

_NOT, _COMPARISON, _SIGN, _POWER, _ATOM = 3, 4, 7, 8, 9
_BINDING = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, _COMPARISON), "+": 5, "-": 5, "*": 6, "/": 6, "^": _POWER}


def backticked(text: str) -> str:
    return "`" + text.replace("`", "``") + "`"


def format_name(text: str) -> str:
    """A column's name, in backticks if it needs them."""
    return text if is_token("NAME", text) and text.lower() != "all" else backticked(text)


def format_text(text: str) -> str:
    doubled = text.replace('"', '""')
    if "\n" in text:
        return f'"""\n{doubled}\n"""'
    return f'"""{doubled}"""' if text.startswith('"') else f'"{doubled}"'


def format_label(text: str) -> str:
    """A group's label, in quotes if it needs them."""
    return text if is_token("NAME", text) or is_token("NUMBER", text.removeprefix("-")) else format_text(text)


def format_number(value: float) -> str:
    return repr(value).removesuffix(".0")


def format_expression(node: Node) -> str:
    """An expression with even spacing, and only the brackets that its meaning needs."""
    match node:
        case Name(text):
            return format_name(text)
        case Number(_, text):
            return text
        case Text(value):
            return format_text(value)
        case Items(items):
            return f"[{_joined(items)}]"
        case Range(first, last):
            return f"{_operand(first, _SIGN)}..{_operand(last, _SIGN)}"
        case Argument(name, value):
            return " = ".join(format_expression(side) for side in (name, value) if side is not None)
        case Call(function, arguments):
            return f"{function}({_joined(arguments)})"
        case Cell(table, labels):
            return f"{format_expression(table)}[{_joined(labels)}]"
        case Unary(operator, operand):
            return f"not {_operand(operand, _NOT)}" if operator == "not" else operator + _operand(operand, _SIGN)
        case Binary("^", left, right):
            return f"{_operand(left, _ATOM)} ^ {_operand(right, _SIGN)}"
        case Binary(operator, left, right):
            level = _BINDING[operator]
            return f"{_operand(left, level + (level == _COMPARISON))} {operator} {_operand(right, level + 1)}"
    raise TypeError(f"{type(node).__name__} is not an expression")


def _joined(nodes: tuple[Node, ...]) -> str:
    return ", ".join([format_expression(node) for node in nodes])


def _operand(node: Node, least: int) -> str:
    """`node`, in brackets if it binds less tightly than `least`."""
    level = _ATOM
    if isinstance(node, Binary):
        level = _BINDING[node.operator]
    elif isinstance(node, Unary):
        level = _NOT if node.operator == "not" else _SIGN
    text = format_expression(node)
    return text if level >= least else f"({text})"


def format_call(function: str, arguments: str) -> str:
    """A form, which needs no brackets without arguments."""
    return f"{function}({arguments})" if arguments else function
