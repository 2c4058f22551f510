"""Turns a chunk of cells into a part: checked numbers, coded labels, and what becomes of each row."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.cells.chunks import Cells, Chunk, Coded
from ldaspec.data.cells.labels import likeness
from ldaspec.data.readers.table import Origin, Request
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.needs import Key, Needs
from ldaspec.data.survey.scope import ChunkScope
from ldaspec.errors import LdaspecError, mistake
from ldaspec.syntax.spelling import format_expression
from ldaspec.syntax.tree import Node, Text
from ldaspec.syntax.walk import names_in, operands_in


@dataclass(frozen=True)
class Part:
    """`numbers` has the numeric predictors: as one matrix, or as the columns of a table that is not ours to copy.

    Labels are coded within the part: only the survey of the whole source can give them their final numbers.
    """

    origin: Origin
    lines: range | Ints
    numbers: Floats | Sequence[Floats]
    labels: Mapping[Key, Coded]
    group_as_read: Coded | None
    kept: Flags
    complete: Flags
    used: Flags
    unseen_level: Flags | None
    weight: Floats | None
    holdouts: Mapping[str, Ints]
    plotted: Mapping[str, Floats]
    id: Cells | None

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def size(self) -> int:
        """Roughly its bytes."""
        columns = self.numbers.shape[1] if isinstance(self.numbers, np.ndarray) else 0
        per_row = 8 * (columns + len(self.plotted) + len(self.holdouts) + 1) + 4 * len(self.labels)
        ids = self.id.stored.nbytes if self.id and self.id.stored is not None else 0
        return len(self) * per_row + ids + 64 * sum(len(coded.labels) for coded in self.labels.values())


@dataclass(frozen=True)
class Observed:
    """What preparing a part showed, for the survey. `gaps` says, for each column that has any, where it is missing."""

    scope: ChunkScope
    incomplete: Flags
    gaps: Mapping[str, Flags]
    unseen: Mapping[str, Coded]
    sums: Floats


@dataclass(frozen=True)
class Recipe:
    """How to read one file. A `borrowed` table stays in memory, so its columns aren't copied."""

    columns: Columns
    needs: Needs
    borrowed: bool

    @cached_property
    def _derives(self) -> list[str]:
        behind = set(self.columns.behind(self.needs.names()))
        return [name for name in self.columns.derives if name in behind]

    def request(self, chunk_rows: int, remote: bool) -> Request:
        numbers, texts = list(self.needs.as_numbers), list(self.needs.as_labels)
        for expression in (*self.needs.conditions, *(self.columns.derives[name].expression for name in self._derives)):
            beside_text = any(isinstance(node, Text) for node in operands_in(expression))
            for name in names_in(expression):
                field = self.columns.fields.get(self.columns[name.text])
                if beside_text or (field and field.kind != "number"):
                    texts.append(name.text)
                else:
                    numbers.append(name.text)

        def positions(names: list[str]) -> frozenset[int]:
            fields = (self.columns.fields.get(self.columns[name]) for name in names)
            return frozenset(field.position for field in fields if field and field.position >= 0)

        return Request(positions(numbers), positions(texts), chunk_rows, remote, self.needs.to_classify)

    def prepare(self, chunk: Chunk) -> tuple[Part, Observed]:
        scope = ChunkScope(chunk, self.columns, self.needs, self._derives)
        return _Preparation(scope, self.borrowed).run()


def _as_one_matrix(columns: Sequence[Floats]) -> Floats | None:
    """A view of columns that lie evenly spaced in one array, as those of a DataFrame's block do."""
    if not columns:
        return None
    first = columns[0]
    steps = np.diff([column.__array_interface__["data"][0] for column in columns])
    together = all(column.base is first.base and column.strides == first.strides for column in columns)
    if first.base is None or not together or len(set(steps)) > 1:
        return None
    strides = (first.strides[0], int(steps[0]) if len(steps) else first.nbytes)
    if min(strides) != first.itemsize:
        return None
    return np.lib.stride_tricks.as_strided(first, (len(first), len(columns)), strides, writeable=False)


def _stacked(columns: Sequence[Floats], rows: int) -> Floats:
    matrix = np.empty((rows, len(columns)), order="F")
    for position, column in enumerate(columns):
        matrix[:, position] = column
    return matrix


class _Preparation:
    """Faults are collected, and the one in the earliest row is raised: which one must not depend on chunk size."""

    def __init__(self, scope: ChunkScope, borrowed: bool) -> None:
        self.scope, self.needs, self.rows, self.borrowed = scope, scope.needs, scope.rows, borrowed
        self.faults: list[tuple[int, Callable[[int], LdaspecError]]] = []
        self.kept = np.ones(self.rows, bool)
        self.gaps: dict[str, Flags] = {}
        self.unseen: dict[str, Coded] = {}

    def run(self) -> tuple[Part, Observed]:
        needs, scope = self.needs, self.scope
        self._filter()
        weight = self._weights()
        numbers, sums = self._numbers()
        group_as_read = scope.labels(needs.group) if needs.group else None
        labels = {key: self._labels(key, group_as_read) for key in needs.keys}
        for key in labels:
            if key.role == "level":
                self._note_gaps(key.column, labels[key].codes < 0)
        complete = self._without_gaps()

        labelled = np.full(self.rows, not needs.to_classify)
        if needs.group:
            labelled = labels[Key("group", needs.group)].codes >= 0
        # Only a row that is to be fitted or scored needs a weight, a subject and a fold.
        for key in labels:
            if key.role in ("subject", "fold"):
                self._note_gaps(key.column, labelled & (labels[key].codes < 0))
        if weight is not None and needs.weights:
            self._note_gaps(needs.weights, labelled & np.isnan(weight))
            weight = np.nan_to_num(weight)
        holdouts = {name: self._holdout(condition, labelled) for name, condition in needs.holdouts.items()}
        plotted = {name: self._checked(name) for name in needs.plotted}
        incomplete = self.kept & ~self._without_gaps()
        unseen_level = np.any([coded.codes >= 0 for coded in self.unseen.values()], axis=0) if self.unseen else None
        if needs.refuse_incomplete:
            self._fault(incomplete if unseen_level is None else incomplete & ~unseen_level, self._refusal)
        if self.faults:
            row, explain = min(self.faults, key=lambda fault: fault[0])
            raise explain(row)

        part = Part(
            origin=scope.origin,
            lines=scope.chunk.lines,
            numbers=numbers,
            labels=labels,
            group_as_read=group_as_read,
            kept=self.kept,
            complete=complete,
            used=self.kept & ~incomplete & labelled,
            unseen_level=unseen_level,
            weight=weight,
            holdouts=holdouts,
            plotted=plotted,
            id=scope.cells(needs.id) if needs.id else None,
        )
        return part, Observed(scope, incomplete, self.gaps, self.unseen, sums)

    def _fault(self, rows: Flags, explain: Callable[[int], LdaspecError]) -> None:
        if rows.any():
            self.faults.append((int(rows.argmax()), explain))

    def _check(self, source: str | Node, broken: Flags | bool) -> None:
        """A fault in a row that is filtered out does no harm."""
        if broken is not False:
            self._fault(self.kept & broken, partial(self.scope.explain, source))

    def _checked(self, name: str) -> Floats:
        value = self.scope.numbers(name)
        self._check(name, value.broken)
        return value.data

    def _note_gaps(self, name: str, missing: Flags) -> None:
        if missing.any():
            self.gaps[name] = missing | self.gaps.get(name, False)

    def _without_gaps(self) -> Flags:
        present = np.ones(self.rows, bool)
        for missing in self.gaps.values():
            present &= ~missing
        return present

    def _filter(self) -> None:
        values = [self.scope.evaluate(condition) for condition in self.needs.filters]
        for value in values:
            self.kept &= (value.data == 1) | value.broken
        for condition, value in zip(self.needs.filters, values, strict=True):
            self._check(condition, value.broken)

    def _weights(self) -> Floats | None:
        name = self.needs.weights
        if name is None:
            return None
        weight = self._checked(name)
        wrong = (weight < 0) | (weight > np.floor(weight)) | (weight > limits.WEIGHT)

        def explain(row: int) -> LdaspecError:
            return mistake(
                f"`{name}` is {self.scope.cells(name).text(row)} in {self.scope.locate(row)}, which is not a count",
                self.needs.places.get("weights"),
                help=f"a weight is how many times its row counts: a whole number from 0 to {limits.WEIGHT:,}",
            )

        self._fault(self.kept & wrong, explain)
        self.kept &= weight != 0
        return np.where(wrong, 0, weight)

    def _numbers(self) -> tuple[Floats | Sequence[Floats], Floats]:
        """A column with a finite sum has no NaN and no infinity, so that clean data is looked at only once."""
        columns = [self.scope.unchecked(name).data for name in self.needs.numeric]
        matrix = _as_one_matrix(columns)
        with np.errstate(all="ignore"):
            sums = np.array([column.sum() for column in columns]) if matrix is None else np.einsum("ij->j", matrix)
            for position in np.flatnonzero(~np.isfinite(sums)):
                name = self.needs.numeric[position]
                column = self._checked(name)
                self._note_gaps(name, np.isnan(column))
                sums[position] = np.nansum(column)
                if column is not columns[position]:
                    columns[position], matrix = column, None
        if matrix is None and not self.borrowed:
            matrix = _stacked(columns, self.rows)
        return columns if matrix is None else matrix, sums

    def _labels(self, key: Key, group_as_read: Coded | None) -> Coded:
        if derived := self.scope.derived(key.column):
            self._check(key.column, derived.broken)
        if key.role == "group" and group_as_read:
            same = likeness if self.needs.merge_similar else str
            unknown = set(map(same, self.needs.unknown))
            return Coded.of(group_as_read.codes, group_as_read.labels, lambda label: same(label) in unknown)
        coded = self.scope.labels(key.column)
        if key.role != "level" or self.needs.levels is None:
            return coded
        known = [self._known_level(label, self.needs.levels[key.column]) for label in coded.labels]
        strange = ["" if level else label for label, level in zip(coded.labels, known, strict=True)]
        self.unseen[key.column] = Coded.of(coded.codes, strange)
        return Coded.of(coded.codes, known)

    def _known_level(self, label: str, levels: tuple[str, ...]) -> str:
        if label in levels:
            return label
        like = likeness(label)
        alike = [level for level in levels if likeness(level) == like]
        # Programs disagree on whether a code is 1 or 1.0.
        return alike[0] if len(alike) == 1 and (self.needs.merge_similar or not isinstance(like, str)) else ""

    def _holdout(self, condition: Node, labelled: Flags) -> Ints:
        value = self.scope.evaluate(condition)
        self._check(condition, value.broken)
        self._note_gaps(format_expression(condition), labelled & value.missing)
        return (value.data == 1).astype(np.intp)

    def _refusal(self, row: int) -> LdaspecError:
        name = next(name for name, missing in self.gaps.items() if missing[row])
        return mistake(
            f"`{name}` is missing in {self.scope.locate(row)}",
            self.needs.places.get("missing"),
            help="fill the cell, or write `missing drop` to leave out incomplete rows",
        )
