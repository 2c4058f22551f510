"""What the engine asks of a source of rows, and of whatever runs its passes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from ldaspec.arrays import Flags, Floats, Ints

if TYPE_CHECKING:
    import pyarrow as pa


class Executor(Protocol):
    """An ordered, lazy map. When `remote`, the function and the items are pickled and run on other machines."""

    @property
    def remote(self) -> bool: ...

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]: ...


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
