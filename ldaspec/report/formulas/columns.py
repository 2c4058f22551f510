"""The columns of a case as terms: cells read as numbers or labels, and the columns that `derive` makes of them.

Where `predict` would stop at a row, as for log(0) or a word among numbers, the term has no value.
"""

from collections.abc import Sequence
from functools import cache, reduce

from ldaspec.data.cells.labels import clean, likeness, spell
from ldaspec.data.cells.notation import NO_LABEL, NO_NUMBER, TRUTHS, MissingCodes
from ldaspec.data.dataset import Layout
from ldaspec.data.schema.codes import NULL_LABELS
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.expression_types import is_text
from ldaspec.data.schema.needs import Needs
from ldaspec.report.formulas.terms import Input, Intermediate, Term, among, first_of, held, op, shallow, where
from ldaspec.syntax.tree import (
    EQUALITIES,
    ORDERINGS,
    Binary,
    Call,
    Items,
    Name,
    Node,
    Number,
    Text,
    Unary,
    names_in,
    operands_in,
)

_BELOW_SIGNS = ("<=", "<", "≤")
_LARGEST = 1e300


class CaseColumns:
    """A layout's columns by name. Each is worked out once, however often it is asked for."""

    def __init__(self, layout: Layout, columns: Columns, sources: Sequence[str]) -> None:
        self._layout, self._columns, self._recoding = layout, columns, layout.recoding.renamed(columns.find)
        self._named_labels = Needs(derives=layout.derives, levels=layout.levels).named_labels
        lenient = columns.behind(name for name, one in columns.derives.items() if _may_fill_a_gap(one.expression))
        optional = set(lenient) - set(sources)
        self.inputs = {
            name: Input(name, name in layout.levels or "number" not in columns.types(name), name in optional)
            for name in columns.behind(sources)
            if name in columns.fields
        }
        self.number, self.level = cache(self._number), cache(self._level)
        self._text, self._plain, self._label = cache(self._cell_text), cache(self._cell_number), cache(self._cell_label)
        self._derived: dict[str, Term] = {}
        needed = set(columns.behind(sources))
        for name in (name for name in columns.derives if name in needed):
            expression = columns.derives[name].expression
            self._derived[name] = Intermediate(name, self._term(expression, is_text(columns.types, expression)))

    def _missing(self, name: str) -> MissingCodes:
        return self._recoding.missing_in(name, None, MissingCodes(self._layout.missing_codes))

    def _derived_as_text(self, name: str) -> bool:
        return is_text(self._columns.types, self._columns.derives[name].expression)

    def _cell_text(self, name: str) -> Term:
        return self._derived[name] if name in self._derived else Intermediate(name, op("text", self.inputs[name]))

    def _cell_number(self, name: str) -> Term:
        """As it is written, codes and all."""
        if name in self._derived:
            return (
                Intermediate(name, op("number", self._derived[name]))
                if self._derived_as_text(name)
                else self._derived[name]
            )
        truths = TRUTHS if self._columns.fields[name].kind == "truth" else {}
        words = [(op("same", op("lower", self._text(name)), word), value) for word, value in truths.items()]
        return Intermediate(name, first_of(*words, otherwise=op("number", self.inputs[name])))

    def _number(self, name: str) -> Term:
        name = self._columns[name]
        if name in self._derived:
            return self._plain(name)
        codes = self._coded(name, self._missing(name), None)
        return held(first_of(*self._nondetects(name), *codes, otherwise=self._plain(name)), name)

    def _coded(self, name: str, codes: MissingCodes, then: Term) -> list[tuple[Term, Term]]:
        words = among(op("lower", self._text(name)), sorted(codes.texts), then)
        return words + among(self._plain(name), sorted(filter(_is_finite, set(codes.numbers))), then, "==")

    def _nondetects(self, name: str) -> list[tuple[Term, Term]]:
        recoding, text = self._recoding, self._text(name)
        if not recoding.fraction:
            return []
        after = [
            (op("starts", text, sign, float(len(sign))), op("from", text, len(sign) + 1.0)) for sign in _BELOW_SIGNS
        ]
        limit = Intermediate(f"{name} limit", op("number", Intermediate(f"{name} limit", first_of(*after))))
        branches: list[tuple[Term, Term]] = [(op(">", limit, 0.0), op("*", limit, recoding.fraction))]
        if name in recoding.limits:
            smallest = recoding.limits[name]
            branches += self._coded(name, recoding.nondetect_codes, smallest and smallest * recoding.fraction)
        return branches

    def _cell_label(self, name: str) -> Term:
        if name in self._derived:
            return (
                self._derived[name]
                if self._derived_as_text(name)
                else Intermediate(name, op("text", self._derived[name]))
            )
        nulls = {label for label in NULL_LABELS if (name.casefold(), label) not in self._named_labels}
        gaps = among(self._text(name), sorted(NO_LABEL | nulls), None) + self._coded(name, self._missing(name), None)
        return Intermediate(name, first_of(*gaps, otherwise=self._text(name)))

    def _level(self, name: str) -> Term:
        """The position of a categorical predictor's level. As in new data, `1.0` is the level `1`."""
        levels, name = self._layout.levels[name], self._columns[name]
        likes, branches, looser = [likeness(level) for level in levels], [], []
        has_text = name not in self._derived or self._derived_as_text(name)
        for place, (level, like) in enumerate(zip(levels, likes, strict=True)):
            branches += [(op("same", self._text(name), level), float(place))] if has_text else []
            if likes.count(like) > 1:
                continue
            if not isinstance(like, str) or not has_text:
                looser.append((op("==", self._plain(name), float(level)), float(place)))
            elif self._kind(name) == "truth" and like in TRUTHS:
                looser.append((op("==", self._plain(name), TRUTHS[like]), float(place)))
            elif self._layout.merge_similar:
                looser.append((op("same", op("lower", self._text(name)), op("lower", level)), float(place)))
        return Intermediate(f"{name} level", first_of(*branches, *looser))

    def _kind(self, name: str) -> str:
        if name in self._derived:
            return "text" if self._derived_as_text(name) else "number"
        return self._columns.fields[name].kind

    def _term(self, node: Node, text: bool = False) -> Term:
        return shallow(self._unbounded(node, text))

    def _unbounded(self, node: Node, text: bool) -> Term:
        """It follows `data.schema.expressions`: true is 1, and false is 0."""
        match node:
            case Name(name):
                return self._label(self._columns[name]) if text else self.number(name)
            case Number(value):
                return value
            case Text(content):
                return clean(content) or None
            case Unary("+", operand):
                return self._term(operand)
            case Unary(sign, operand):
                return op("-", float(sign == "not"), self._term(operand))
            case Binary("and" | "or" as word, left, right):
                return _connected(word == "or", self._term(left), self._term(right))
            case Binary(symbol, left, right) if symbol in EQUALITIES:
                equal = self._equals_any(left, right.items if isinstance(right, Items) else [right])
                return equal if symbol in ("==", "in") else op("-", 1.0, equal)
            case Binary(symbol, left, right) if symbol in ORDERINGS:
                return op("truth", op(symbol, held(self._term(left)), held(self._term(right))))
            case Binary("^", left, right):
                return _power(held(self._term(left)), held(self._term(right)))
            case Binary(symbol, left, right):
                return op("sum" if symbol == "+" else symbol, self._term(left), self._term(right))
            case Call("if", (condition, then, otherwise)):
                truth, choices = held(self._term(condition.value)), (then.value, otherwise.value)
                first, second = (self._term(choice, text) for choice in choices)
                return first_of((op("==", truth, 1.0), first), (op("!=", truth, 1.0), second))
            case Call("is_missing", (argument,)):
                return self._is_missing(argument.value)
            case Call("near", arguments):
                x, target, tolerance = (held(self._term(argument.value)) for argument in arguments)
                slack = op("*", op("sum", op("abs", target), tolerance), 3.3e-16)
                return op("truth", op("<=", op("abs", op("-", x, target)), op("sum", tolerance, slack)))
            case Call(function, (argument,)):
                return applied(function, self._term(argument.value))
        raise AssertionError(f"not an expression: {node}")

    def _equals_any(self, left: Node, items: Sequence[Node]) -> Term:
        tests: list[Term] = []
        texts = [item for item in items if isinstance(item, Text)]
        if numbers := [item.value for item in items if isinstance(item, Number)]:
            tests.append(_found(held(self._term(left)), numbers, "=="))
        if texts:
            labels = [spelling for item in texts for spelling in self._spellings(left, clean(item.value))]
            tests.append(_found(held(self._term(left, True)), labels, "same"))
        for item in (item for item in items if not isinstance(item, Number | Text)):
            if isinstance(left, Text):
                tests.append(self._equals_any(item, [left]))
                continue
            text = is_text(self._columns.types, left, item)
            tests.append(op("truth", op("same" if text else "==", *(held(self._term(x, text)) for x in (left, item)))))
        return reduce(lambda first, second: _connected(True, first, second), tests) if tests else 0.0

    def _spellings(self, node: Node, label: str) -> list[str]:
        """Programs differ in how they turn a number or a truth value into text."""
        kind = self._kind(self._columns[node.text]) if isinstance(node, Name) else "number"
        if kind == "truth" and (word := label.casefold()) in TRUTHS:
            return [word, word.upper(), word.capitalize(), spell(TRUTHS[word])]
        return [label, f"{label}.0"] if kind != "text" and label.lstrip("-").isdigit() else [label]

    def _is_missing(self, node: Node) -> Term:
        """A number that is lacking though no cell behind it is missing is a fault, and no gap."""
        text = is_text(self._columns.types, node)
        absent = op("is_null", held(self._term(node, text)))
        if text:
            return first_of((absent, 1.0), otherwise=0.0)
        gaps: list[tuple[Term, Term]] = []
        for name in (name for name in self._columns.behind(one.text for one in names_in(node)) if name in self.inputs):
            if self._kind(name) == "text":
                gaps.append((op("is_null", self._label(name)), 1.0))
            else:
                gaps += [(op("is_null", self._text(name)), 1.0), *self._coded(name, self._missing(name), 1.0)]
                gaps += among(op("lower", self._text(name)), sorted(NO_NUMBER | {"-nan"}), 1.0)
        return first_of((absent, held(first_of(*gaps))), otherwise=0.0)


def _is_finite(number: float) -> bool:
    return abs(number) < float("inf")


def _may_fill_a_gap(expression: Node) -> bool:
    return any(
        (isinstance(node, Call) and node.function in ("if", "is_missing"))
        or (isinstance(node, Binary) and node.operator in ("and", "or", "in", "not in"))
        for node in operands_in(expression)
    )


def _found(value: Term, choices: Sequence[Term], equal: str) -> Term:
    return first_of((op("is_null", value), None), *among(value, choices, 1.0, equal), otherwise=0.0)


def _connected(decisive: bool, left: Term, right: Term) -> Term:
    """One true settles `or` and one false settles `and`, even if the other side has no value."""
    sides, settled = (held(left), held(right)), float(decisive)
    known = op("sum", 1 - settled, op("*", 0.0, op("sum", *sides)))
    return first_of(*((op("==", side, settled), settled) for side in sides), otherwise=known)


def _power(base: Term, exponent: Term) -> Term:
    value = op("power", base, exponent)
    whole = where(op("==", exponent, op("floor", exponent)), value)
    at_zero = first_of((op(">", exponent, 0.0), 0.0), (op("==", exponent, 0.0), 1.0))
    power = held(first_of((op(">", base, 0.0), value), (op("<", base, 0.0), whole), (op("==", base, 0.0), at_zero)))
    return where(op("<", op("abs", power), _LARGEST), power)


def applied(function: str, operand: Term) -> Term:
    """Only within its domain, since some databases stop the whole query at a value outside it."""
    if function == "abs":
        return op(function, operand)
    x = held(operand)
    if function == "exp":
        return first_of((op("<", x, -708.0), 0.0), (op("<", x, 709.0), op(function, x)))
    return where(op(">=" if function == "sqrt" else ">", x, 0.0), op(function, x))
