"""What is done to the predictors before any method sees them: `transform`, `standardize` and `select`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal, Self

from ldaspec import limits
from ldaspec.errors import mistake
from ldaspec.immutable import immutable
from ldaspec.language.statements.statement import statement_of, statement_with
from ldaspec.syntax import kinds
from ldaspec.syntax.hints import rewritten
from ldaspec.syntax.settings import Setting, argument, option
from ldaspec.syntax.signatures import Bound, Kind, Parameter, Signature
from ldaspec.syntax.spelling import format_call, format_number
from ldaspec.syntax.values import ColumnList, Placed


@immutable
class Transform(Placed):
    """One step of `transform`. `pca` or `pls` comes last, if at all, and only those have `components`."""

    kind: Literal["log", "log10", "sqrt", "clr", "snv", "savgol", "adjust", "pca", "pls"]
    components: int | Literal["auto"] = 0
    window: int = 0
    derivative: int = 0
    covariates: ColumnList = ()

    @property
    def by_row(self) -> bool:
        """Whether it looks at one row at a time, and so learns nothing from the data."""
        return not self.projects and self.kind != "adjust"

    @property
    def projects(self) -> bool:
        return self.kind in ("pca", "pls")

    @property
    def mixes_columns(self) -> bool:
        return self.projects or self.kind in ("clr", "snv", "savgol")

    def spelt(self) -> str:
        derivative = f", derivative = {self.derivative}" if self.derivative else ""
        return format_call(
            self.kind, f"{self.components or self.window or kinds.COLUMNS.spelt(self.covariates)}{derivative}"
        )


def _read_transforms(bound: Bound) -> tuple[Transform, ...]:
    steps = tuple(Transform(step.name, **step.values, span=step.span) for step in bound["value"])
    for place, step in enumerate(steps):
        if step.projects and step is not steps[-1]:
            help = "move it to the end: components are centred, so no other transform suits them"
            help = "keep one of them" if steps[-1].projects else help
            raise mistake(f"`{step.kind}` must be the last transform", step.span, help=help)
        if step.kind == "adjust" and (later := next((one for one in steps[place + 1 :] if not one.projects), None)):
            help = f"put `{later.kind}` before it" if later.by_row else "list all the covariates in one `adjust`"
            raise mistake("only `pca` or `pls` can follow `adjust`", later.span, help=help)
        if step.window and step.window % 2 == 0:
            help = f"write `{replace(step, window=step.window + 1).spelt()}`"
            raise mistake("the window of `savgol` has a middle column, so its width is odd", step.span, help=help)
    return steps


_COMPONENTS = Parameter(
    "components",
    kinds.or_word(kinds.whole(1, limits.PREDICTORS), "auto"),
    "How many to keep; `auto` tunes it in every fold.",
    required=True,
)
_TRANSFORMS = (
    Signature("log", "The natural logarithm.", "log"),
    Signature("log10", "The logarithm to base 10.", "log10"),
    Signature("sqrt", "The square root.", "sqrt"),
    Signature("clr", "Centred log-ratios, for compositions.", "clr"),
    Signature("snv", "Standard normal variates: each row is centred and scaled, as for spectra.", "snv"),
    Signature(
        "savgol",
        "The Savitzky–Golay filter along each row, for spectra: a parabola fitted to a moving window.",
        "savgol(9, derivative = 1)",
        (
            Parameter(
                "window", kinds.whole(3, limits.PREDICTORS), "How many columns it spans: an odd number.", required=True
            ),
        ),
        (Parameter("derivative", kinds.whole(0, 2), "The parabola's value (0), slope (1) or curvature (2).", 0),),
    ),
    Signature(
        "adjust",
        "Takes out each predictor's regression within groups on covariates, such as size. Those are then no "
        "predictors, and no transform touches them.",
        "adjust(length)",
        (Parameter("covariates", kinds.COLUMNS, required=True),),
    ),
    Signature(
        "pca",
        "The first principal components, named `PC1`, `PC2` and so on. It comes last.",
        "pca(10)",
        (_COMPONENTS,),
    ),
    Signature(
        "pls",
        "Partial least squares components, named `PLS1` and so on: with `lda`, PLS-DA. It comes last.",
        "pls(auto)",
        (_COMPONENTS,),
    ),
)
TRANSFORM = statement_with(
    Kind(spell=Transform.spelt, forms=_TRANSFORMS, many=True),
    "transform",
    "Transforms every numeric predictor, from left to right. New cases are still given in the original units.",
    "transform log10, pca(10)",
    read=_read_transforms,
    absent=(),
)
STANDARDIZE = statement_with(
    kinds.choice("yes", "no"),
    "standardize",
    "Whether Euclidean distances, `pca`, `pls`, `knn`, `svm` and `neural` work on z-scores. "
    "Coefficients stay in the original units.",
    "standardize no",
    read=lambda bound: bound["value"] == "yes",
    spell=lambda wanted: "yes" if wanted else "no",
    absent=True,
)


@immutable
class Criterion:
    """What a predictor's test has to reach in `select`: a p-value, or an F, or `auto` until the data is known."""

    scale: Literal["p", "f", "auto"] = "auto"
    value: float = 0.15

    @staticmethod
    def of(value: Bound | float | str) -> Criterion:
        if isinstance(value, str):
            return Criterion()
        return Criterion("f", value["value"]) if isinstance(value, Bound) else Criterion("p", value)

    def for_data(self, predictors: int, df: float) -> Criterion:
        """With more predictors than df, noise would go on entering until it fitted the groups exactly."""
        return Criterion("p", 0.05 / predictors if predictors > df else self.value) if self.scale == "auto" else self

    def spelt(self) -> str:
        value = format_number(self.value)
        return {"p": value, "f": f"f({value})"}.get(self.scale, "auto")


_ON_F = Signature(
    "f", "A threshold on F, in place of one on p.", "f(3.84)", (Parameter("value", kinds.NON_NEGATIVE, required=True),)
)
_CRITERION = replace(kinds.P_VALUE, forms=(_ON_F,), words=("auto",), spell=Criterion.spelt)
_USUAL_SUBSET = 5


@immutable
class Select(Setting):
    """The `select` statement. `enter` and `stay` mean nothing to `subsets`."""

    direction: Literal["stepwise", "forward", "backward", "subsets"] = argument(
        kinds.choice("stepwise", "forward", "backward", "subsets", "none")
    )
    enter: Criterion = option(
        _CRITERION,
        "What a predictor must reach to enter. `auto` is 0.15, or 0.05/p where the p predictors outnumber the df.",
        Criterion(),
    )
    stay: Criterion = option(_CRITERION, "What it must keep to stay.", Criterion())
    keep: ColumnList = option(kinds.COLUMNS, "Predictors that are always in.", ())
    most: int | None = option(
        kinds.whole(1, limits.PREDICTORS),
        f"The most predictors to end with, counting `keep`. Without it, `subsets` goes up to {_USUAL_SUBSET}.",
        None,
    )

    def largest_subset(self, kept: int) -> int:
        return self.most or max(_USUAL_SUBSET, kept)

    def spelt(self) -> str:
        return Setting.spelt(replace(self, enter=None, stay=None) if self.direction == "subsets" else self)  # type: ignore[arg-type]

    @classmethod
    def read(cls, bound: Bound) -> Self | None:
        direction = bound["direction"]
        if direction == "none":
            bound.refuse_options_beside_none("direction")
            return None
        given: dict[str, Any] = {name: Criterion.of(value) for name, value in bound.given("enter", "stay").items()}
        if direction == "subsets" and given:
            idle, label = next(iter(given)), "it tries every subset, and keeps the size with the least BIC"
            raise mistake(f"`select subsets` has no use for `{idle}`", bound.spans[idle], label=label, help="remove it")
        idle, used = ("stay", "enter") if direction == "forward" else ("enter", "stay")
        if direction != "stepwise" and list(given) == [idle]:
            message = f"`select {direction}` has no use for `{idle}`"
            raise mistake(message, bound.spans[idle], label=f"did you mean `{used}`?")
        enter = given.get("enter") or given.get("stay") or bound["enter"]
        stay = given.get("stay", enter)
        stricter = stay.value < enter.value if stay.scale == "p" else stay.value > enter.value
        if direction == "stepwise" and (stay.scale != enter.scale or stricter):
            fault = "is stricter than" if stay.scale == enter.scale else "isn't on the same scale as"
            help = rewritten(bound.spans["stay"], "stay =" + bound.spans["enter"].text.partition("=")[2])
            label = "a predictor could enter and leave for ever"
            raise mistake(f"`stay` {fault} `enter`", bound.spans["stay"], label=label, help=help)
        return cls.of(bound, enter=enter, stay=stay)


SELECT = statement_of(
    Select,
    "select",
    "Chooses predictors by Wilks' lambda, afresh in every fold: step by step, or among all `subsets`. "
    "If one threshold is given, the other follows it.",
    "select stepwise, enter = f(3.84), stay = f(2.71)",
    default="`none`",
    spelt_absent="none",
    needs_group=True,
)
