"""The roles of the data's columns, and which rows count."""

from typing import Literal, Self

from ldaspec.errors import mistake
from ldaspec.immutable import immutable
from ldaspec.language.statements.statement import Statement, statement_of, statement_with
from ldaspec.syntax import kinds
from ldaspec.syntax.expressions import CONDITION
from ldaspec.syntax.settings import Setting, argument, option
from ldaspec.syntax.signatures import Bound, Kind, Parameter, PathBase, Unfit, refuse_repeats
from ldaspec.syntax.tree import Cell, Node
from ldaspec.syntax.values import ColumnList, Placed, Word


@immutable
class Group(Setting):
    """The `group` statement. With columns that are `crossed` with the first, the groups are the combinations."""

    column: Word = argument(kinds.many(kinds.COLUMN))
    order: tuple[Word, ...] | Literal["appearance"] | None = option(
        kinds.or_word(kinds.LABELS, "appearance"),
        "The order of the groups, or of crossed columns' levels. "
        "Without it: the file's own order of categories, or else sorted.",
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
    crossed: tuple[Word, ...] = ()

    @classmethod
    def read(cls, bound: Bound) -> Self:
        refuse_repeats(columns := bound["column"])
        order = "appearance" if bound["order"] == ("appearance",) else bound["order"]
        group = cls.of(bound, column=columns[0], crossed=columns[1:], order=order)
        if group.crossed and group.positive:
            raise mistake("crossed groups have no positive one", bound.spans["positive"], label="remove this")
        refuse_repeats(group.stated_order)
        unknown = {label.text for label in group.unknown}
        for label in filter(None, [*group.stated_order, group.positive]):
            if label.text in unknown:
                raise mistake(f"`{label.text}` can't be both a group and `unknown`", label.span)
        return group

    def spelt(self) -> str:
        return ", ".join([kinds.COLUMN.spelt(self.columns), *self.spelt_options()])

    @property
    def columns(self) -> tuple[Word, ...]:
        return (self.column, *self.crossed)

    @property
    def stated_order(self) -> tuple[Word, ...]:
        return self.order if isinstance(self.order, tuple) else ()


GROUP = statement_of(
    Group,
    "group",
    "The column of group labels; or several, whose combinations are then the groups, as in `group sex, diet`. "
    "Without it, only outliers and distances between rows are computed.",
    "group species",
    usually_one=True,
    beside_use=True,
)
SPLIT = statement_with(
    kinds.COLUMN,
    "split",
    "Runs the whole analysis for each value of a column. `{split}` in an output's name gives a file for each.",
    "split species",
    needs_group=True,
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


class SamplingWeights(Word):
    """A column of weights whose rows are each one case, however many of the population they stand for."""


def _read_weights(bound: Bound) -> Word:
    if (column := bound["value"]) == "none":
        bound.refuse_options_beside_none("value")
        return _NoWeights("none")
    return SamplingWeights(column.text, span=column.span) if bound["kind"] == "sampling" else column


def _spell_weights(column: Word) -> str:
    name = "`none`" if column and column.text.lower() == "none" else kinds.COLUMN.spelt(column)
    return name + ", kind = sampling" * isinstance(column, SamplingWeights)


WEIGHTS = Statement(
    "weights",
    "A column that says how much each row counts. `none` turns off an SPSS file's WEIGHT BY.",
    "weights count",
    (Parameter("value", kinds.or_word(kinds.COLUMN, "none"), required=True),),
    (
        Parameter(
            "kind",
            kinds.choice("frequency", "sampling"),
            "A `frequency` is a whole number of cases. `sampling` weights, as of a survey, are any positive numbers, "
            "and are rescaled to sum to the effective sample size.",
            "frequency",
        ),
    ),
    read=_read_weights,
    spell=_spell_weights,
    default="the WEIGHT BY of an SPSS file, if it has one",
    beside_use=True,
)


@immutable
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


@immutable
class Labelled(Placed):
    """What a `label` names: a column or a discriminant function, or one `value` of a column."""

    name: Word
    value: Word | None = None

    @staticmethod
    def read(node: Node, base: PathBase) -> "Labelled":
        assert kinds.COLUMN.read and kinds.LABEL.read
        if not isinstance(node, Cell):
            return Labelled(kinds.COLUMN.read(node, base), span=node.span)
        if len(node.labels) > 1:
            raise Unfit('give each value its own, as in: label job[1] = "Sales", job[2] = "Dispatch"')
        return Labelled(kinds.COLUMN.read(node.table, base), kinds.LABEL.read(node.labels[0], base), span=node.span)

    @property
    def text(self) -> str:
        return kinds.COLUMN.spelt(self.name) + (f"[{kinds.LABEL.spelt(self.value)}]" if self.value else "")


def _read_label(bound: Bound) -> tuple[Labelled, str]:
    labelled, text = bound.pairs[0]
    if labelled.value and not text.strip():
        raise mistake(f"the label of `{labelled.text}` is empty", labelled.span, help="give it a name, or remove this")
    return labelled, text


LABEL = Statement(
    "label",
    'What the report calls a column; a group or another value of a column, as in `label job[3] = "Dispatch"`; '
    'or a function, as in `label LD1 = "Sociability"`. Results keep the names of the data.',
    'label mass = "Body mass (g)"',
    pairs=(Kind("a column, or a column with one of its values", Labelled.read, names="columns"), kinds.TEXT),
    repeats="keyed",
    read=_read_label,
    spell=lambda pair: f"{pair[0].text} = {kinds.TEXT.spelt(pair[1])}",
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
