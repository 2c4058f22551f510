"""`equation`: a rule that the spec states, and that is never fitted."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from ldaspec.errors import mistake
from ldaspec.immutable import immutable
from ldaspec.methods.method import Method, Rule, Training
from ldaspec.syntax.expressions import FORMULA
from ldaspec.syntax.hints import rewritten
from ldaspec.syntax.kinds import spelling_of
from ldaspec.syntax.settings import argument
from ldaspec.syntax.signatures import Bound
from ldaspec.syntax.spelling import format_text
from ldaspec.syntax.tree import Call, Name, Node, Number, names_in
from ldaspec.syntax.values import Word


def _is_choice(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "if"


def _answers(node: Node) -> Iterator[Node]:
    if isinstance(node, Call) and _is_choice(node):
        yield from (answer for branch in node.arguments[1:] for answer in _answers(branch.value))
    else:
        yield node


@immutable(kw_only=True)
class Equation(Method):
    kind = "equation"
    doc = (
        "A published rule, in the data's own units. It is scored as it stands, beside a fitted method, and has no "
        "posteriors."
    )
    example = 'equation(if(0.6 * depth + 1.2 * length > 47, "male", "female"))'
    title, short_title = "an equation given in advance", "the given equation"
    fitted = False
    plain = True

    formula: Node = argument(FORMULA, "An `if` whose answers are groups' labels, or further `if`s.")

    @classmethod
    def read(cls, bound: Bound) -> Self:
        formula = bound["formula"]
        if "predictors" in bound:
            raise mistake("an equation names its own columns", bound.spans["predictors"], label="remove this")
        if not _is_choice(formula) or not names_in(formula):
            message = "an equation is an `if` that tests some columns, and answers with a group"
            raise mistake(message, formula.span, help=bound.signature.for_example)
        for answer in _answers(formula):
            if isinstance(answer, Name) or spelling_of(answer) is None:
                help = rewritten(answer.span, format_text(answer.span.text)) if isinstance(answer, Name) else ""
                raise mistake("an equation's answer is a group's label, in double quotes", answer.span, help=help)
        return cls.of(bound)

    @property
    def labels(self) -> list[Word]:
        """Its answers, in the order in which they are written."""
        return [Word(spelling_of(answer) or "", span=answer.span) for answer in _answers(self.formula)]

    @property
    def column(self) -> str:
        """The derived column that holds `numbered`."""
        return f"the answer of {self.name}"

    @property
    def numbered(self) -> Node:
        """The formula, with each answer's place among `labels` in its stead."""
        places = iter(range(len(self.labels)))

        def rewrite(node: Node) -> Node:
            if not (isinstance(node, Call) and _is_choice(node)):
                return Number(float(place := next(places)), str(place), span=node.span)
            test, *branches = node.arguments
            branches = [replace(branch, value=rewrite(branch.value)) for branch in branches]
            return replace(node, arguments=(test, *branches))

        return rewrite(self.formula)

    def fit(self, training: Training) -> Rule:
        raise AssertionError("`Setup` has its rule ready")
