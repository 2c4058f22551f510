"""What to take from each row of a source, by column name. It is the same for every file of a glob."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from ldaspec.data.cells.labels import clean
from ldaspec.data.readers.table import DataTable
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.recoding import Recoding
from ldaspec.errors import Span
from ldaspec.immutable import immutable
from ldaspec.language.statements.derive import Derive
from ldaspec.syntax.spelling import format_name
from ldaspec.syntax.tree import EQUALITIES, Binary, Items, Name, Node, Text, names_in, operands_in
from ldaspec.wording import quoted

_TELLING_BITS = 24


class LabelColumn(NamedTuple):
    """A column that is read as labels, and what for."""

    role: Literal["group", "subject", "level", "fold", "part"]
    name: str


@immutable
class Watch:
    """The `columns` that are watched for what would mislead: the numeric `predictors`, then the columns that they
    come from, and those that equations measure.

    The `measured` ones are the file's own. The `most_varied` predictors are enough to tell most rows apart.
    """

    predictors: tuple[str, ...]
    columns: tuple[str, ...]
    measured: frozenset[str]
    most_varied: tuple[str, ...]
    value_labels: Mapping[str, Mapping[float, str]]

    @staticmethod
    def of(numeric: Sequence[str], answers: Sequence[str], table: DataTable, columns: Columns) -> Watch:
        numeric = [name for name in numeric if name not in answers]
        fields = {name: columns.fields[columns[name]] for name in columns.measured(numeric)}
        known = {one.name for one in fields.values()}
        fields |= {name: columns.fields[name] for name in columns.quantities(answers) if name not in known}
        in_file = (name for name in numeric if name in fields and fields[name].position >= 0)
        values = _distinct_values((name, table.samples[fields[name].position]) for name in in_file)
        ranked = sorted(numeric, key=lambda name: -values.get(name, 0))
        bits = accumulate((math.log2(values.get(name) or 1) for name in ranked), initial=0)
        return Watch(
            tuple(numeric),
            tuple(dict.fromkeys([*numeric, *fields])),
            frozenset(fields),
            tuple(name for name, so_far in zip(ranked, bits, strict=False) if so_far < _TELLING_BITS),
            {name: one.numbered_labels() for name, one in fields.items() if one.codes},
        )


@immutable
class Needs:
    """The columns and conditions that a survey reads, each in its role."""

    numeric: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()  # those of `numeric` that hold equations' answers
    categorical: tuple[str, ...] = ()
    levels: Mapping[str, tuple[str, ...]] | None = None  # once they are known
    derives: tuple[Derive, ...] = ()
    filters: tuple[Node, ...] = ()
    id: str | None = None
    group: str | None = None
    crossed: tuple[str, ...] = ()  # with `group`, whose name then stands for the combinations
    subject: str | None = None
    weights: str | None = None
    sampling_weights: bool = False
    split: str | None = None  # the column that divides the rows into parts
    folds: Mapping[str, str] = field(default_factory=dict)  # scheme → column
    holdouts: Mapping[str, Node] = field(default_factory=dict)
    plotted: tuple[str, ...] = ()
    stand_ins: tuple[str, ...] = ()  # those of the layout that new data has
    copied: tuple[str, ...] = ()  # by `keep`; some files of a glob may lack one
    unknown: frozenset[str] = frozenset()  # labels that mean no label
    stated: frozenset[str] = frozenset()  # labels that are groups even though they look missing
    recoding: Recoding = field(default_factory=Recoding)
    watch: Watch | None = None
    removable: frozenset[str] = frozenset()  # the predictors that `except` can do away with
    merge_similar: bool = False
    refuse_incomplete: bool = False
    fitted: bool = False  # the training data, and no new cases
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
    def factors(self) -> tuple[str, ...]:
        """The columns that make the groups."""
        return (self.group, *self.crossed) if self.group else ()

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
        named = [name for _, name in self.label_columns]
        return [*named, *self.crossed, *filter(None, [self.id, self.split]), *self.maybe_numeric]

    @property
    def conditions(self) -> list[Node]:
        return [*self.filters, *self.holdouts.values()]

    def names(self) -> Iterator[str]:
        yield from self.as_numbers
        yield from self.as_labels
        yield from (name.text for condition in self.conditions for name in names_in(condition))

    @cached_property
    def named_labels(self) -> frozenset[tuple[str, str]]:
        """The labels that an expression or the rule has by name, each after its column in lower case."""
        named = [*compared_texts([*self.conditions, *(derive.expression for derive in self.derives)])]
        named += [(name, level) for name, levels in (self.levels or {}).items() for level in levels]
        return frozenset((name.casefold(), label) for name, label in named)

    def way_without(self, predictors: Sequence[str]) -> str:
        """How to do without some predictors, in the words of a message."""
        if self.removable.issuperset(predictors):
            return f"add `except = [{', '.join(map(format_name, predictors))}]` to `predictors`"
        return f"leave {quoted(predictors)} out of every `predictors` and `keep`"


def compared_texts(conditions: Iterable[Node]) -> Iterator[tuple[str, str]]:
    """Each column and text that a condition tests for equality."""
    for node in (node for condition in conditions for node in operands_in(condition)):
        if isinstance(node, Binary) and node.operator in EQUALITIES and isinstance(node.left, Name):
            items = node.right.items if isinstance(node.right, Items) else [node.right]
            yield from ((node.left.text, clean(item.value)) for item in items if isinstance(item, Text))


def _distinct_values(first_cells: Iterable[tuple[str, Collection[object]]]) -> dict[str, float]:
    """About how many each column has, as far as the point where those whose cells all differ are telling enough."""
    values, bits = dict[str, float](), 0.0
    for name, cells in first_cells:
        seen = len(set(cells))
        # A column whose first cells all differ is likely to have thousands of values.
        values[name] = seen ** (1.6 if seen > 0.9 * len(cells) else 1)
        bits += math.log2(values[name]) if seen == len(cells) > 0 else 0
        if bits >= _TELLING_BITS:
            break
    return values
