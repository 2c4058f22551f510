"""`cv`: the schemes by which rows are held out."""

from collections.abc import Sequence
from typing import Literal, Self

from ldaspec import limits
from ldaspec.errors import mistake
from ldaspec.immutable import immutable
from ldaspec.language.statements.statement import Statement
from ldaspec.syntax import kinds
from ldaspec.syntax.expressions import HELD_OUT
from ldaspec.syntax.settings import Setting, option
from ldaspec.syntax.signatures import Bound, Kind, Parameter, Signature
from ldaspec.syntax.spelling import format_expression, format_name, format_number
from ldaspec.syntax.tree import Node
from ldaspec.syntax.values import Word

_LOO = Signature("loo", "Leaves out one row at a time.", "loo")
_JACKKNIFE = Signature("jackknife", "Another name for `loo`.", "jackknife")
_KFOLD = Signature(
    "kfold",
    "Leaves out each of several folds, stratified by group.",
    "kfold(10, repeats = 5)",
    (Parameter("folds", kinds.whole(2, limits.FOLDS), "How many folds.", 10),),
    (Parameter("repeats", kinds.whole(1, limits.FOLDS), "How many times the folds are dealt afresh.", 1),),
)
_HOLDOUT = Signature(
    "holdout",
    "Fits once, and scores the rows that were held out.",
    "holdout(0.3)",
    (Parameter("rows", HELD_OUT, "A random share of the rows, or those that meet a condition.", required=True),),
)
_BY = Signature(
    "by",
    "Leaves out each value of a column in turn, such as each site or year.",
    "by(site)",
    (Parameter("column", kinds.COLUMN, required=True),),
)


@immutable
class Scheme(Setting):
    """One `cv` statement. Only `kfold` has `folds`, and a holdout has a `share` or a `condition`."""

    kind: Literal["loo", "kfold", "holdout", "by"]
    folds: int = 0
    repeats: int = 1
    share: float | None = None
    condition: Node | None = None
    column: Word | None = None
    permutations: int = option(kinds.whole(0, limits.PERMUTATIONS), "Tests the accuracy against chance.", 0, quiet=True)
    name: str = option(kinds.IDENTIFIER, "Its part of the results' names; a second `cv` needs one.", "cv", quiet=True)

    @classmethod
    def read(cls, bound: Bound) -> Self | None:
        form = bound["scheme"]
        if form == "none":
            bound.refuse_options_beside_none("scheme")
            return None
        if form.name == "holdout":
            rows = form["rows"]
            return cls.of(bound, kind=form.name, **{"condition" if isinstance(rows, Node) else "share": rows})
        if form.name != "kfold":
            return cls.of(bound, kind="by" if form.values else "loo", **form.values)
        if (folds := form["folds"] * form["repeats"]) > limits.FOLDS:
            raise mistake(f"this makes {folds:,} folds: the limit is {limits.FOLDS:,}", form.span)
        return cls.of(bound, kind=form.name, folds=form["folds"], repeats=form["repeats"])

    @property
    def form(self) -> str:
        """As it is written, such as `holdout(0.3)`."""
        if self.kind == "kfold":
            return f"kfold({self.folds}, repeats = {self.repeats})"
        if self.column:
            return f"by({format_name(self.column.text)})"
        if self.condition:
            return f"holdout({format_expression(self.condition)})"
        return "loo" if self.share is None else f"holdout({format_number(self.share)})"

    def spelt(self) -> str:
        return ", ".join([self.form, *self.spelt_options()])

    @property
    def deals_at_random(self) -> bool:
        return self.kind == "kfold" or self.share is not None


def _none_stands_alone(schemes: list[Scheme | None], statements: Sequence[Bound]) -> list[Scheme]:
    if None in schemes and len(schemes) > 1:
        span = next(bound.span for bound in statements if bound["scheme"] == "none")
        raise mistake("`cv none` can't go with another `cv`", span, label="remove this")
    return list(filter(None, schemes))


CV = Statement(
    "cv",
    "Cross-validation. Everything that is learned from the data is learned again in every fold.",
    "cv kfold(10, repeats = 5)",
    (Parameter("scheme", Kind(forms=(_LOO, _JACKKNIFE, _KFOLD, _HOLDOUT, _BY), words=("none",))),),
    Scheme.options(),
    default="`loo` for plain `lda` and `qda` with no `select`, `adjust`, components, sampling weights or "
    "excluded outliers; otherwise `kfold(10)`",
    repeats="several",
    read=Scheme.read,
    spell=Scheme.spelt,
    spelt_absent="none",
    implied=lambda spec: {"scheme": Bound.bare(_LOO if spec.plain and not spec.has_sampling_weights else _KFOLD)},
    combine=_none_stands_alone,
    needs_group=True,
)
