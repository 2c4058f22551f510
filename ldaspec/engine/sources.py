"""What the engine asks of a source of rows, and of whatever runs its passes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Protocol, TypeVar

from ldaspec.arrays import Flags, Floats, Ints

if TYPE_CHECKING:
    import pyarrow as pa

Task = TypeVar("Task")
Result = TypeVar("Result")


class Executor(Protocol):
    """An ordered, lazy map. When `remote`, the function and the items are pickled and run on other machines."""

    @property
    def remote(self) -> bool: ...

    def map(self, function: Callable[[Task], Result], items: Iterable[Task]) -> Iterator[Result]: ...


class Batch(Protocol):
    """Some rows of a source, in order, used or not. Its arrays are never written to."""

    row: Ints  # each one's number in the source, from 0; in a part of a source they have gaps
    kept: Flags  # passes `where` and has a weight above 0; any other row has no group, level, subject or fold
    complete: Flags  # has every predictor that was asked for, each at a known level
    unseen_level: Flags  # has a level that the training data lacks; its indicators are NaN
    used: Flags  # kept, complete and labelled, and with its weight, subject and fold keys where the spec has them
    group: Ints  # positions in `Dataset.labels`, or −1 for no label; all 0 for training data without `group`
    weight: Floats | None
    whole_rows: bool  # the weights are sampling weights, so a row is one case and has no copies
    subject: Ints | None  # codes below `Dataset.subjects`, in order of first appearance among kept rows
    fold_keys: Mapping[str, Ints]  # by scheme: positions in `Dataset.fold_levels`, or 1 where a holdout's test is true
    plotted: Mapping[str, Floats]  # the columns that `plot` names and that are not among the predictors
    cases_before: Ints  # for each group, the used cases (rows × weight) in earlier batches
    has_ids: bool  # False where `ids` would give only row numbers

    @property
    def x(self) -> Floats:
        """Rows × `Layout.columns`, float64 in any memory order; NaN where missing, and never infinite."""

    def ids(self, rows: Ints) -> pa.Array:
        """The `id` of these rows of the batch, as strings; the row number from 1 where there is none."""

    def ids_as_read(self, rows: Ints) -> pa.Array:
        """For a batch that `has_ids`: empty or null where a row has none."""

    def labels(self) -> pa.Array:
        """Each row's group label as the file has it, or null: a filtered row's label need not be a group."""

    def copies(self) -> dict[str, pa.Array]:
        """The input columns that `keep` names, each of one type throughout the source."""

    def locate(self, row: int) -> str:
        """Where a row of the batch is, for a message: `line 42 of fish.csv`."""


class Partition(Protocol):
    """A share of a source that one worker reads. It pickles without its cache."""

    def batches(self) -> Iterator[Batch]: ...
