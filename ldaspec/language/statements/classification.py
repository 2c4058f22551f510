"""How cases are put into groups: `method`, `priors`, `cost`, `threshold`, `assign` and `canonical`."""

from __future__ import annotations

from typing import Literal, Self

from ldaspec import limits
from ldaspec.errors import mistake
from ldaspec.immutable import immutable
from ldaspec.language.statements.statement import Statement, statement_of, statement_with
from ldaspec.methods.equation import Equation
from ldaspec.methods.method import Method
from ldaspec.methods.registry import METHODS
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import Setting, argument, option
from ldaspec.syntax.signatures import Bound, Kind, Parameter, refuse_repeats
from ldaspec.syntax.values import Placed, Word

_KINDS: dict[str, type[Method]] = {**METHODS, Equation.kind: Equation}
_FORMS = tuple(method.signature() for method in _KINDS.values())


def _read_methods(bound: Bound) -> tuple[Method, ...]:
    """An equation is never the main method: the first fitted one goes before it, or else the default."""
    methods = [method for form in bound["value"] if (method := _KINDS[form.name].read(form))]
    main = next((method for method in methods if method.fitted), None) or _KINDS[_FORMS[0].name]()
    return (main, *(method for method in methods if method is not main))


METHOD = statement_with(
    Kind(spell=Method.spelt, forms=_FORMS, many=True),
    "method",
    "The classifiers. The first that is fitted is the main one, and all are compared on the same folds.",
    "method lda, qda, knn(5)",
    default=f"`{_FORMS[0].name}`",
    read=_read_methods,
    absent=(),
    implied=lambda _: {"value": (Bound.bare(_FORMS[0]),)},
    needs_group=True,
)


@immutable
class Priors(Placed):
    """The `priors` statement: a rule for them, or a number for each group."""

    kind: Literal["equal", "proportional", "given"] = "equal"
    given: tuple[tuple[Word, float], ...] = ()  # not yet rescaled

    @staticmethod
    def read(bound: Bound) -> Priors:
        if "kind" not in bound:
            refuse_repeats(label for label, _ in bound.pairs)
            return Priors("given", bound.pairs, span=bound.span)
        if bound.pairs:
            message = f"priors are either `{bound['kind']}` or given for every group"
            raise mistake(message, bound.spans["kind"], help=bound.signature.for_example)
        return Priors(bound["kind"], span=bound.span)

    def spelt(self) -> str:
        pairs = (f"{kinds.LABEL.spelt(label)} = {kinds.NON_NEGATIVE.spelt(prior)}" for label, prior in self.given)
        return ", ".join(pairs) or self.kind


PRIORS = Statement(
    "priors",
    "How likely each group is before anything is measured. Given by label, they are rescaled to sum to 1. "
    "A group with 0 helps to fit the rule, and gets no posterior.",
    'priors car = 0.7, "on foot" = 0.3',
    (Parameter("kind", kinds.choice("equal", "proportional")),),
    pairs=(kinds.LABEL, kinds.NON_NEGATIVE),
    default=f"`{Priors().kind}`",
    read=Priors.read,
    spell=Priors.spelt,
    absent=Priors(),
    needs_group=True,
)


@immutable
class Cost(Setting):
    """One `cost` statement: what it costs to put a case of one group in another."""

    amount: float = argument(kinds.NON_NEGATIVE)
    actual: Word = option(kinds.LABEL, "The group that the case is in.")
    predicted: Word = option(kinds.LABEL, "The group that it is put in.")

    @classmethod
    def read(cls, bound: Bound) -> Self:
        if bound["actual"] == bound["predicted"]:
            label = "this is the same group as `actual`"
            raise mistake("a correct classification has no cost", bound["predicted"].span, label=label)
        return cls.of(bound)


COST = statement_of(
    Cost,
    "cost",
    "The cost of one kind of mistake, where every other costs 1. It needs a `priors` statement.",
    "cost 10, actual = sick, predicted = well",
    repeats="keyed",
    key=lambda bound: (bound["actual"].text, bound["predicted"].text),
    needs_group=True,
)
THRESHOLD = statement_with(
    kinds.PROBABILITY,
    "threshold",
    "For two groups: a case goes to the positive one from this posterior on. It can't go with `cost`.",
    "threshold 0.2",
    needs_group=True,
    beside_use=True,
)


@immutable
class Assign(Setting):
    """The `assign` statement: the limits below which a case is set aside."""

    posterior: float = option(
        kinds.SHARE,
        "Below this confidence, which is the posterior as cross-validation bears it out, a case is `undetermined`.",
        0.0,
    )
    typicality: float = option(kinds.SHARE, "Below this typicality in every group, it is `atypical`.", 0.001)


ASSIGN = statement_of(
    Assign,
    "assign",
    "How sure the rule must be before a case's status is `assigned`.",
    "assign posterior = 0.95, typicality = 0.01",
    absent=Assign(),
    needs_group=True,
    beside_use=True,
)


@immutable
class Canonical(Setting):
    """The `canonical` statement."""

    flip: tuple[Word, ...] = option(kinds.many(kinds.FUNCTION), "Reverses signs, to match a publication.")

    @classmethod
    def read(cls, bound: Bound) -> Self:
        refuse_repeats(bound["flip"])
        return cls.of(bound)


CANONICAL = statement_of(
    Canonical, "canonical", "Settings of the discriminant functions.", "canonical flip = [LD1]", needs_group=True
)

BOOTSTRAP = statement_with(
    kinds.or_word(kinds.whole(40, limits.BOOTSTRAP_SAMPLES), "none"),
    "bootstrap",
    "How many samples to draw for 95% intervals of the functions' standardized and structure coefficients.",
    "bootstrap 2000",
    read=lambda bound: None if bound["value"] == "none" else bound["value"],
    default="`none`",
    needs_group=True,
)
