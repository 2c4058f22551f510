"""Distances between groups or rows, and from a centre: `distances`, `mantel` and `outliers`."""

from dataclasses import replace
from typing import Literal, Self

from ldaspec import limits
from ldaspec.errors import mistake
from ldaspec.immutable import immutable
from ldaspec.language.statements.statement import Statement, statement_of
from ldaspec.methods.lda import ESTIMATOR
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import Setting, argument, option
from ldaspec.syntax.signatures import Bound, Parameter, Signature
from ldaspec.syntax.spelling import format_number
from ldaspec.syntax.values import File

MEASURES = ("mahalanobis", "penrose", "euclidean")


@immutable
class Distances(Setting):
    """The `distances` statement. No measures is `distances none`, whose `between` still says what `mantel` compares."""

    measures: tuple[str, ...] = argument(kinds.many(kinds.choice(*MEASURES, "none")), default=("mahalanobis",))
    between: Literal["groups", "rows"] = option(
        kinds.choice("groups", "rows"), "Group means, or rows (the default without `group`).", "groups"
    )
    linkage: Literal["average", "single", "complete", "ward"] = option(
        kinds.choice("average", "single", "complete", "ward"), "How clusters are joined.", "average"
    )

    @classmethod
    def read(cls, bound: Bound) -> Self:
        measures = tuple(dict.fromkeys(bound["measures"]))
        if "none" in measures and len(measures) > 1:
            raise mistake("`none` can't go with a measure", bound.spans["measures"])
        return cls.of(bound, measures=() if "none" in measures else measures)

    def spelt(self) -> str:
        return ", ".join([*(self.measures or ["none"]), *self.spelt_options()])


DISTANCES = statement_of(
    Distances,
    "distances",
    "Distance matrices, and a dendrogram of the first.",
    "distances mahalanobis, penrose",
    default="`mahalanobis`; without `group`, `euclidean`",
    absent=Distances(()),
    implied=lambda spec: {} if spec.grouped else {"measures": ("euclidean",), "between": "rows"},
)
_MATRIX = replace(kinds.FILE, words=MEASURES, quoted=False)


@immutable
class Mantel(Setting):
    """The `mantel` statement. Each matrix is a measure's name or a labelled square file."""

    first: str | File = argument(_MATRIX)
    second: str | File = argument(_MATRIX)
    permutations: int = option(kinds.whole(1, limits.PERMUTATIONS), "How many orderings to try.", 9999)

    @classmethod
    def read(cls, bound: Bound) -> Self:
        if bound["first"] == bound["second"]:
            raise mistake("`mantel` needs two different matrices", bound.spans["second"], label="the same as the first")
        return cls.of(bound)


MANTEL = statement_of(
    Mantel,
    "mantel",
    "Mantel's test of two distance matrices, each a measure or a square file with labels.",
    'mantel mahalanobis, "years.csv"',
)


def _cutoff_at(name: str, doc: str, level: float) -> Signature:
    parameter = Parameter("level", kinds.CUTOFF_LEVEL, "The share of ordinary rows that lie below the cutoff.", level)
    return Signature(name, doc, f"{name}({level})", (parameter,))


_CUTOFFS = (
    _cutoff_at("exact", "The cutoff from the exact (beta) distribution of a fitted row's D².", 0.999),
    _cutoff_at("chi2", "The cutoff from the χ² distribution, which suits large samples.", 0.999),
    _cutoff_at("f", "The cutoff from the F distribution.", 0.95),
    Signature("adaptive", "The adaptive cutoff of Filzmoser, Garrett and Reimann.", "adaptive"),
)


@immutable
class Outliers(Setting):
    """The `outliers` statement. `level` is a probability, or for `fixed` a cutoff on D²; `adaptive` has none."""

    rule: Literal["exact", "chi2", "f", "adaptive", "fixed", "none"]
    level: float = 0.0
    centre: Literal["group", "overall"] = option(
        kinds.choice("group", "overall"), "The mean that distances are taken from.", "group", name="from"
    )
    estimator: Literal["classical", "mcd"] = option(
        ESTIMATOR, "`mcd` resists masking, and is the default of `adaptive`.", "classical"
    )
    covariance: Literal["auto", "pooled", "own"] = option(
        kinds.choice("auto", "pooled", "own"),
        "The matrix behind outliers and typicality. `auto` takes a group's own where the spreads plainly differ.",
        "auto",
    )
    action: Literal["flag", "exclude"] = option(
        kinds.choice("flag", "exclude"), "Whether outliers are left out of the fit.", "flag"
    )

    @classmethod
    def read(cls, bound: Bound) -> Self:
        rule = bound["rule"]
        if rule == "none":
            bound.refuse_options_beside_none("rule")
            return cls.of(bound, rule=rule)
        if not isinstance(rule, Bound):
            return cls.of(bound, rule="fixed", level=rule)
        if rule.name == "adaptive":
            return cls.of(bound, rule=rule.name, estimator=bound.values.get("estimator", "mcd"))
        return cls.of(bound, rule=rule.name, level=rule["level"])

    def spelt(self) -> str:
        level = format_number(self.level)
        rule = {"fixed": level, "adaptive": "adaptive"}.get(self.rule, f"{self.rule}({level})")
        return "none" if self.rule == "none" else ", ".join([rule, *self.spelt_options()])

    @property
    def excludes(self) -> bool:
        return self.action == "exclude"


OUTLIERS = Statement(
    "outliers",
    "Finds rows with a large Mahalanobis distance.",
    "outliers chi2(0.999), action = exclude",
    (Parameter("rule", replace(kinds.DISTANCE_CUTOFF, forms=_CUTOFFS, words=("none",))),),
    Outliers.options(),
    default=f"`{_CUTOFFS[0].example}`",
    read=Outliers.read,
    spell=Outliers.spelt,
    absent=Outliers("none"),
    implied=lambda spec: {"rule": Bound.bare(_CUTOFFS[0])} | ({} if spec.grouped else {"from": "overall"}),
)
