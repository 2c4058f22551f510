"""What to take from each row of a source, by column name. It is the same for every file of a glob."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ldaspec.errors import Span
from ldaspec.language.statements.derive import Derive
from ldaspec.syntax.tree import Node
from ldaspec.syntax.walk import names_in


class Key(NamedTuple):
    """A column that is read as labels, and what for."""

    role: Literal["group", "subject", "level", "fold"]
    column: str


@dataclass(frozen=True)
class Needs:
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    levels: Mapping[str, tuple[str, ...]] | None = None  # once they are known
    derives: tuple[Derive, ...] = ()
    filters: tuple[Node, ...] = ()
    id: str | None = None
    group: str | None = None
    subject: str | None = None
    weights: str | None = None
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
    def keys(self) -> list[Key]:
        keys = [Key("level", name) for name in self.categorical]
        keys += [Key("fold", name) for name in dict.fromkeys(self.folds.values())]
        keys += [Key("subject", self.subject)] if self.subject else []
        return [Key("group", self.group), *keys] if self.group else keys

    @property
    def as_numbers(self) -> list[str]:
        return [*self.numeric, *self.plotted, *filter(None, [self.weights]), *self.maybe_running]

    @property
    def as_labels(self) -> list[str]:
        return [*(key.column for key in self.keys), *filter(None, [self.id]), *self.maybe_numeric]

    @property
    def conditions(self) -> list[Node]:
        return [*self.filters, *self.holdouts.values()]

    def names(self) -> Iterator[str]:
        yield from self.as_numbers
        yield from self.as_labels
        yield from (name.text for condition in self.conditions for name in names_in(condition))
