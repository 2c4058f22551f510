"""What to take from each row of a source, by column name. It is the same for every file of a glob."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ldaspec.errors import Span
from ldaspec.language.statements.derive import Derive
from ldaspec.syntax.tree import Node, names_in


class LabelColumn(NamedTuple):
    """A column that is read as labels, and what for."""

    role: Literal["group", "subject", "level", "fold", "part"]
    name: str


@dataclass(frozen=True)
class Needs:
    """The columns and conditions that a survey reads, each in its role."""

    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    levels: Mapping[str, tuple[str, ...]] | None = None  # once they are known
    derives: tuple[Derive, ...] = ()
    filters: tuple[Node, ...] = ()
    id: str | None = None
    group: str | None = None
    subject: str | None = None
    weights: str | None = None
    split: str | None = None  # the column that divides the rows into parts
    folds: Mapping[str, str] = field(default_factory=dict)  # scheme → column
    holdouts: Mapping[str, Node] = field(default_factory=dict)
    plotted: tuple[str, ...] = ()
    unknown: frozenset[str] = frozenset()  # labels that mean no label
    stated: frozenset[str] = frozenset()  # labels that are groups even though they look missing
    merge_similar: bool = False
    refuse_incomplete: bool = False
    to_classify: bool = False  # new cases: every row is kept, and none has a label
    # Columns that `all` has judged by their first rows, to be watched in the rest.
    maybe_running: tuple[str, ...] = ()
    maybe_numeric: tuple[str, ...] = ()
    places: Mapping[str, Span] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return len(self.numeric) + len(self.categorical)

    @property
    def group_column(self) -> LabelColumn:
        return LabelColumn("group", self.group or "")

    @property
    def label_columns(self) -> list[LabelColumn]:
        levels = [LabelColumn("level", name) for name in self.categorical]
        folds = [LabelColumn("fold", name) for name in dict.fromkeys(self.folds.values())]
        columns = [self.group_column, *levels, *folds, LabelColumn("subject", self.subject or "")]
        return [column for column in columns if column.name]

    @property
    def as_numbers(self) -> list[str]:
        return [*self.numeric, *self.plotted, *filter(None, [self.weights]), *self.maybe_running]

    @property
    def as_labels(self) -> list[str]:
        return [*(name for _, name in self.label_columns), *filter(None, [self.id, self.split]), *self.maybe_numeric]

    @property
    def conditions(self) -> list[Node]:
        return [*self.filters, *self.holdouts.values()]

    def names(self) -> Iterator[str]:
        yield from self.as_numbers
        yield from self.as_labels
        yield from (name.text for condition in self.conditions for name in names_in(condition))
