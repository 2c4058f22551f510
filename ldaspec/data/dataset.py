"""What the data layer hands to the engine: a surveyed dataset that can be read again, partition by partition."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from ldaspec.analyses.result_set import Notice
from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.versions import Version
from ldaspec.language.spec import Derive

if TYPE_CHECKING:
    import pyarrow as pa


class Executor(Protocol):
    """An ordered, lazy map. When `remote`, the function and the items are pickled and run on other machines."""

    @property
    def remote(self) -> bool: ...

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]: ...


@dataclass(frozen=True)
class Column:
    """One column of `Batch.x`: a numeric predictor, or the indicator of one `level` of a categorical one."""

    source: str
    level: str | None = None

    @property
    def name(self) -> str:
        return self.source if self.level is None else f"{self.source}={self.level}"


@dataclass(frozen=True)
class Layout:
    """How the training data became numbers, which is all that it takes to read new data in the same way."""

    columns: tuple[Column, ...]  # those of `predictors` in the spec's order, then any that only a method names
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the first has no indicator
    derives: tuple[Derive, ...] = ()
    group_column: str | None = None
    groups: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    merge_similar: bool = False
    id_column: str | None = None
    subject_column: str | None = None
    weights_column: str | None = None
    missing_codes: tuple[str | float, ...] = ()
    column_labels: Mapping[str, str] = field(default_factory=dict)


class Batch(Protocol):
    """Consecutive rows of a source, every one of them, used or not. Its arrays are never written to."""

    @property
    def first_row(self) -> int:
        """How many rows of the source come before this batch."""

    @property
    def x(self) -> Floats:
        """Rows × `Layout.columns`, float64 in any memory order; NaN where missing, and never infinite."""

    @property
    def group(self) -> Ints:
        """Positions in `Dataset.labels`, or −1 for no label. All 0 for training data without `group`."""

    @property
    def kept(self) -> Flags:
        """Passes `where` and has a weight above 0."""

    @property
    def complete(self) -> Flags:
        """Has every predictor that was asked for, each at a known level."""

    @property
    def unseen_level(self) -> Flags | None:
        """Has a level that the training data lacks; its indicators are NaN."""

    @property
    def used(self) -> Flags:
        """Kept, complete and labelled, and with its weight, subject and fold keys where the spec has them."""

    @property
    def weight(self) -> Floats | None: ...

    @property
    def subject(self) -> Ints | None:
        """Codes below `Dataset.subjects`, in order of first appearance among kept rows."""

    @property
    def fold_keys(self) -> Mapping[str, Ints]:
        """By scheme name: a position in `Dataset.fold_levels` for `by`; 1 where a holdout's condition is true."""

    @property
    def plotted(self) -> Mapping[str, Floats]:
        """The columns that `plot` names and that are not among the predictors."""

    @property
    def cases_before(self) -> Ints:
        """For each group, the used cases (rows × weight) in earlier batches."""

    @property
    def has_ids(self) -> bool:
        """False where `ids` would give only row numbers."""

    def ids(self, rows: Ints) -> pa.Array:
        """The `id` of these rows of the batch, as strings; the row number from 1 where there is none."""

    def labels(self) -> pa.Array:
        """Each row's group label as the file has it, or null: a filtered row's label need not be a group."""

    def locate(self, row: int) -> str:
        """Where a row of the batch is, for a message: `line 42 of fish.csv`."""


class Partition(Protocol):
    """A share of a source that one worker reads. It pickles without its cache."""

    def batches(self) -> Iterator[Batch]: ...


@dataclass(frozen=True)
class RowCounts:
    """Each row read is in one count: the first that holds of filtered, incomplete, unlabelled and used."""

    read: int
    filtered: int
    incomplete: int
    unlabelled: int
    used: int


@dataclass(frozen=True)
class InputFile:
    """A file that a run read. One that is `reread` is not cached, and so has to stay as it is."""

    version: Version
    sha256: str
    rows: int
    reread: bool


@dataclass(frozen=True)
class Dataset:
    layout: Layout
    partitions: Sequence[Partition]
    rows: RowCounts
    labels: tuple[str, ...]  # `Layout.groups`, then any label that the training data lacks
    group_rows: Ints  # used rows for each label; one entry without `group`
    group_cases: Ints  # the same, weighted
    files: tuple[InputFile, ...] = ()
    notices: tuple[Notice, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()  # id and reason of the first 100 incomplete or unlabelled rows
    subjects: int = 0
    fold_levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Positions in `Layout.columns`: of `predictors`, of each method's predictors by its name, and of `select`'s `keep`.
    predictors: tuple[int, ...] = ()
    method_predictors: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    kept_predictors: tuple[int, ...] = ()
