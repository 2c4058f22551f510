"""What the data layer hands to the engine: a surveyed dataset that can be read again, partition by partition."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Literal

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.data.cells.fields import Kind
from ldaspec.data.sampling_weights import Rescaling
from ldaspec.data.schema.recoding import Recoding
from ldaspec.data.versions import Version
from ldaspec.engine.sources import Partition
from ldaspec.immutable import immutable
from ldaspec.language.statements.derive import Derive
from ldaspec.results.notices import Notice

# Between the levels in the label of a crossed group.
CROSSING = " / "


@immutable
class Column:
    """One column of `Batch.x`: a numeric predictor, or the indicator of one `level` of a categorical one."""

    source: str
    level: str | None = None
    role: Literal["predictor", "covariate", "answer"] = "predictor"  # an answer is an equation's

    @property
    def name(self) -> str:
        return self.source if self.level is None else f"{self.source}={self.level}"


@immutable
class Layout:
    """How the training data became numbers, which is all that it takes to read new data in the same way."""

    columns: tuple[Column, ...]  # those of `predictors` in the spec's order, then any that only a method names
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the first has no indicator
    derives: tuple[Derive, ...] = ()
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # what the file's columns behind the predictors held
    group_column: str | None = None
    groups: tuple[str, ...] = ()
    text_labels: bool = False  # they were stored as text, even if they look like numbers
    unknown: tuple[str, ...] = ()
    merge_similar: bool = False
    id_column: str | None = None
    subject_column: str | None = None
    weights_column: str | None = None
    sampling_weights: bool = False
    missing_codes: tuple[str | float, ...] = ()
    stand_ins: tuple[str, ...] = field(default=(), kw_only=True)  # redundant columns, which new data needn't have
    recoding: Recoding = field(default_factory=Recoding)
    column_labels: Mapping[str, str] = field(default_factory=dict)  # and those of functions
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by column
    # Of crossed groups: for each column, of which `group_column` is the first, each group's level.
    factors: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def group_columns(self) -> tuple[str, ...]:
        return tuple(self.factors or filter(None, [self.group_column]))

    @property
    def values(self) -> dict[str, tuple[str, ...]]:
        """The levels of each categorical predictor, and the groups, by column."""
        factors = {column: tuple(dict.fromkeys(levels)) for column, levels in self.factors.items()}
        return {**self.levels, self.group_column or "": self.groups, **factors}

    @property
    def group_labels(self) -> Mapping[str, str]:
        """What a report calls the groups that it doesn't call by their own names."""
        factors = self.factors or {self.group_column or "": self.groups}
        named = ([self.value_labels.get(column, {}).get(one, one) for one in factors[column]] for column in factors)
        crossing = CROSSING.replace(" ", "\u00a0", 1)  # so that no line starts with the stroke
        labels = zip(self.groups, map(crossing.join, zip(*named, strict=True)), strict=True)
        return {group: label for group, label in labels if label != group}


@immutable
class RowCounts:
    """What became of the rows read. Each is in the first that holds of filtered, incomplete, unlabelled and used."""

    read: int
    filtered: int
    incomplete: int
    unlabelled: int
    used: int


@immutable
class InputFile:
    """A file that a run read. One that is `reread` is not cached, and so has to stay as it is."""

    version: Version
    sha256: str
    rows: int
    reread: bool


@immutable
class Dataset:
    """A surveyed source, or one part of it. The rows of other parts count as filtered, and are in no batch."""

    layout: Layout
    partitions: Sequence[Partition]
    rows: RowCounts
    labels: tuple[str, ...]  # `Layout.groups`, then any label that the training data lacks
    group_rows: Ints  # used rows for each label; one entry without `group`
    group_units: Ints  # the same, counting each copy under frequency weights
    rescaling: Rescaling | None = None  # of sampling weights
    files: tuple[InputFile, ...] = ()
    is_batch: bool = True  # not cases that are typed in the spec
    notices: tuple[Notice, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()  # id and reason of the first 100 incomplete or unlabelled rows
    nondetects: Mapping[str, Ints] = field(default_factory=dict)  # for each column, among each label's cases
    subjects: int = 0
    fold_levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Positions in `Layout.columns`: of `predictors`, of each method's predictors by its name, and of `select`'s `keep`.
    predictors: tuple[int, ...] = ()
    method_predictors: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    kept_predictors: tuple[int, ...] = ()

    @property
    def group_cases(self) -> Floats:
        """The sum of each label's weights."""
        return self.rescaling.cases if self.rescaling else self.group_units.astype(float)

    def without_rows(self, layout: Layout) -> "Dataset":
        """The same source, for a part that has none of its rows."""
        rows, none = RowCounts(self.rows.read, self.rows.read, 0, 0, 0), np.zeros(len(layout.groups), np.int64)
        return Dataset(layout, (), rows, layout.groups, none, none, files=self.files)
