"""The roles of the data's columns, and which rows count."""

from dataclasses import dataclass
from typing import Literal, Self

from ldaspec.errors import mistake
from ldaspec.language.statements.statement import Statement, statement_of, statement_with
from ldaspec.syntax import kinds
from ldaspec.syntax.expressions import CONDITION
from ldaspec.syntax.settings import Setting, argument, option
from ldaspec.syntax.signatures import Bound, Parameter, refuse_repeats
from ldaspec.syntax.values import ColumnList, Word


@dataclass(frozen=True)
class Group(Setting):
    column: Word = argument(kinds.COLUMN)
    order: tuple[Word, ...] | Literal["appearance"] | None = option(
        kinds.or_word(kinds.LABELS, "appearance"),
        "The order of the groups. Without it: the file's own order of categories, or else sorted.",
        None,
    )
    unknown: tuple[Word, ...] = option(
        kinds.LABELS, "Labels that mean no label: such rows are classified, never fitted.", ()
    )
    positive: Word | None = option(kinds.LABEL, "Which of two groups counts as positive. Without it: the second.", None)
    similar: Literal["merge", "keep"] | None = option(
        kinds.choice("merge", "keep"),
        "What to do with labels such as `Farm` and `farm`, which otherwise stop the run.",
        None,
    )
    minimum: int = option(kinds.whole(1, 1_000_000_000), "A group with fewer rows stops the run.", 2)

    @classmethod
    def read(cls, bound: Bound) -> Self:
        group = cls.of(bound, order="appearance") if bound["order"] == ("appearance",) else cls.of(bound)
        refuse_repeats(group.stated_order)
        unknown = {label.text for label in group.unknown}
        for label in filter(None, [*group.stated_order, group.positive]):
            if label.text in unknown:
                raise mistake(f"`{label.text}` can't be both a group and `unknown`", label.span)
        return group

    @property
    def stated_order(self) -> tuple[Word, ...]:
        return self.order if isinstance(self.order, tuple) else ()


GROUP = statement_of(
    Group,
    "group",
    "The column of group labels. Without it, only outliers and distances between rows are computed.",
    "group species",
    beside_use=True,
)
ID = statement_with(
    kinds.COLUMN,
    "id",
    "The column that names each row in tables, figures and exports.",
    "id specimen",
    default="the row's number, from 1",
    beside_use=True,
)
SUBJECT = statement_with(
    kinds.COLUMN,
    "subject",
    "For repeated measures: the rows of one subject stay together in folds, permutations and intervals.",
    "subject animal",
    needs_group=True,
)


class _NoWeights(Word):
    """`weights none`: it is false, as the lack of the statement is, but also turns off a file's own weights."""

    def __bool__(self) -> bool:
        return False


WEIGHTS = statement_with(
    kinds.or_word(kinds.COLUMN, "none"),
    "weights",
    "A column of whole numbers that say how many cases each row stands for. `none` turns off an SPSS file's WEIGHT BY.",
    "weights count",
    read=lambda bound: _NoWeights("none") if bound["value"] == "none" else bound["value"],
    spell=lambda column: "`none`" if column and column.text.lower() == "none" else kinds.COLUMN.spelt(column),
    default="the WEIGHT BY of an SPSS file, if it has one",
    beside_use=True,
)


@dataclass(frozen=True)
class Predictors(Setting):
    """The `predictors` statement. `everything` is `all`; `columns` are those named beside it, or in its place."""

    everything: bool = True
    columns: ColumnList = ()
    excepted: ColumnList = option(kinds.COLUMNS, "Columns to leave out.", (), name="except")
    categorical: ColumnList = option(kinds.COLUMNS, "Predictors whose values are categories.", ())

    @classmethod
    def read(cls, bound: Bound) -> Self:
        listed = bound["columns"] or ("all",)
        columns = tuple(column for column in listed if column != "all")
        refuse_repeats(column for column in columns if isinstance(column, Word))
        return cls.of(bound, everything=len(columns) < len(listed), columns=columns)

    def spelt(self) -> str:
        return ", ".join([*["all"] * self.everything, *map(kinds.COLUMNS.spelt, self.columns), *self.spelt_options()])


PREDICTORS = Statement(
    "predictors",
    "The columns that tell the groups apart. `all` is every numeric column of the file that has no other role.",
    "predictors mass, length..depth",
    (Parameter("columns", kinds.or_word(kinds.COLUMNS, "all")),),
    Predictors.options(),
    default="`all`",
    read=Predictors.read,
    spell=Predictors.spelt,
    absent=Predictors(),
)
LABEL = Statement(
    "label",
    "What the report calls a column.",
    'label mass = "Body mass (g)"',
    pairs=(kinds.COLUMN, kinds.TEXT),
    repeats="keyed",
    read=lambda bound: bound.pairs[0],
    spell=lambda pair: f"{kinds.COLUMN.spelt(pair[0])} = {kinds.TEXT.spelt(pair[1])}",
    beside_use=True,
)
WHERE = statement_with(
    CONDITION,
    "where",
    "Keeps the rows of `data` and `validate` that meet a condition. It never filters `predict`.",
    "where age >= 18",
    repeats="additive",
    takes_expression=True,
    beside_use=True,
)
MISSING = statement_with(
    kinds.choice("drop", "error", "available"),
    "missing",
    "What becomes of incomplete rows: they are left out, they stop the run, "
    "or they are classified on the predictors that they have.",
    "missing available",
    absent="drop",
    beside_use=True,
)
