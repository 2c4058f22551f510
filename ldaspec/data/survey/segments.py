"""Turns a chunk of cells into a segment: checked numbers, coded labels, and what becomes of each row."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.cells.chunks import Cells, Chunk, Coded
from ldaspec.data.cells.labels import likeness
from ldaspec.data.cells.notation import MissingCodes
from ldaspec.data.dataset import CROSSING
from ldaspec.data.readers.table import DataTable, Origin, Request
from ldaspec.data.schema.codes import means_unknown
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.needs import LabelColumn, Needs
from ldaspec.data.survey import faults
from ldaspec.data.survey.copies import Copy
from ldaspec.data.survey.scope import ChunkScope, Excerpt
from ldaspec.errors import LdaspecError, mistake
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import strips
from ldaspec.syntax.spelling import format_expression, format_name
from ldaspec.syntax.tree import Node, Text, names_in, operands_in

# A few groups have all appeared by then.
_EARLY_ROWS = 1000


@immutable
class Segment:
    """The parsed rows of one chunk. Its labels are coded among themselves, until the survey has met them all.

    `numbers` has the numeric predictors: as one matrix, or as the columns of a table that is not ours to copy.
    """

    origin: Origin
    lines: range | Ints
    excerpted: Ints | None  # the rows' numbers in the source, where they are not consecutive
    numbers: Floats | Sequence[Floats]
    labels: Mapping[LabelColumn, Coded]
    group_as_read: Coded | None
    kept: Flags
    complete: Flags
    used: Flags
    unseen_level: Flags
    weight: Floats | None  # a frequency
    sampling_weight: Floats | None
    holdouts: Mapping[str, Ints]
    plotted: Mapping[str, Floats]
    id: Cells | None
    copies: Mapping[str, Copy]

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def offsets(self) -> Ints:
        return np.arange(len(self)) if self.excerpted is None else self.excerpted

    @property
    def size(self) -> int:
        """Roughly its bytes."""
        columns = self.numbers.shape[1] if isinstance(self.numbers, np.ndarray) else 0
        per_row = 8 * (columns + len(self.plotted) + len(self.holdouts) + 1) + 4 * len(self.labels)
        ids = self.id.stored.nbytes if self.id and self.id.stored is not None else 0
        ids += sum(copy.size for copy in self.copies.values())
        return len(self) * per_row + ids + 64 * sum(len(coded.labels) for coded in self.labels.values())


class Recipe:
    """What to take from one file. A `borrowed` table stays in memory, so its columns aren't copied."""

    def __init__(self, table: DataTable, needs: Needs, borrowed: bool) -> None:
        self.columns, self.needs, self.borrowed = Columns(table.origin, table.fields, needs.derives), needs, borrowed
        behind = set(self.columns.behind([*needs.names(), *needs.copied] if needs.derives else ()))
        self.derives = [name for name in self.columns.derives if name in behind]

    def request(self, chunk_rows: int, remote: bool) -> Request:
        numbers, texts = list(self.needs.as_numbers), list(replace(self.needs, maybe_numeric=()).as_labels)
        for expression in (*self.needs.conditions, *(self.columns.derives[name].expression for name in self.derives)):
            beside_text = any(isinstance(node, Text) for node in operands_in(expression))
            for name in names_in(expression):
                field = self.columns.fields.get(self.columns[name.text])
                (texts if beside_text or (field and field.kind != "number") else numbers).append(name.text)
        if any(map(MissingCodes().no_number, self.needs.recoding.nondetect_codes.texts)):
            texts += self.columns.behind(self.needs.numeric)  # A parser of numbers would take such a code for a gap.

        def positions(names: Sequence[str]) -> frozenset[int]:
            fields = (self.columns.fields.get(self.columns[name]) for name in names)
            return frozenset(field.position for field in fields if field and field.position >= 0)

        texts += [name for name in self.needs.copied if self.columns.find(name) and name not in numbers]
        as_numbers, as_texts, watched = map(positions, (numbers, texts, self.needs.maybe_numeric))
        probed = watched - as_numbers - as_texts
        return Request(as_numbers, as_texts | watched, chunk_rows, remote, self.needs.to_classify, probed)


def _sums_and_ends(x: Floats) -> tuple[Floats, Floats]:
    """Each column's sum, and its least and greatest value. A few at a time are read from memory only once."""
    parts = [x[:, some] for some in strips(x.shape[1], len(x), fewest=1)] if x.strides[0] < x.strides[1] else [x]
    found = np.hstack([[np.einsum("ij->j", part), np.fmin.reduce(part), np.fmax.reduce(part)] for part in parts])
    return found[0], found[1:]


def _by_appearance(coded: Coded, kept: Flags) -> Coded:
    """The labels of the kept rows alone, in order of first appearance."""
    codes, first = np.where(kept, coded.codes, -1), np.full(len(coded.labels) + 1, len(kept))
    np.minimum.at(first, codes[:_EARLY_ROWS], np.arange(min(len(kept), _EARLY_ROWS)))
    if (first[:-1] == len(kept)).any():
        np.minimum.at(first, codes, np.arange(len(kept)))
    order = np.argsort(first[:-1])[: np.count_nonzero(first[:-1] < len(kept))]
    renumbered = np.full(len(first), -1, np.int32)
    renumbered[order] = np.arange(len(order))
    return Coded(renumbered.take(codes), [coded.labels[code] for code in order.tolist()])


def known_label(known: Sequence[str], merge_similar: bool, label: str) -> str:
    """The label of the training data that this one stands for, or "" if there is none."""
    if label in known:
        return label
    like = likeness(label)
    alike = [other for other in known if likeness(other) == like]
    # Programs disagree on whether a code is 1 or 1.0.
    return alike[0] if len(alike) == 1 and (merge_similar or not isinstance(like, str)) else ""


class ParsedChunk:
    """A chunk as its recipe reads it: the `segment`, and what a survey counts besides.

    Faults wait for `checked`, which raises the one in the earliest row: which one must not depend on chunk size.
    """

    def __init__(self, recipe: Recipe, chunk: Chunk) -> None:
        self.needs = needs = recipe.needs
        self.scope = scope = ChunkScope(chunk, recipe.columns, needs, recipe.derives)
        self.kept = np.ones(scope.rows, bool)
        self.gaps: dict[str, Flags] = {}  # for each column that has any, where it is missing
        self.unseen: dict[str, Coded] = {}  # for each categorical predictor, its levels that no fitted row has
        self.ends: Floats | None = None  # of the numeric columns, where they came with the sums
        self._faults: list[tuple[int, Callable[[int], LdaspecError]]] = []

        self._filter()
        weight = self._weights()
        numbers, self.sums = self._numbers(recipe.borrowed)
        factors = {name: scope.labels(name) for name in needs.factors}
        group_as_read = reduce(partial(Coded.crossed, joint=CROSSING), factors.values()) if factors else None
        self.factors = {name: self._without_unknown(as_read) for name, as_read in factors.items()}
        labels = {column: self._labels(column) for column in needs.label_columns}
        unseen_level = np.any([np.zeros(scope.rows, bool), *(one.codes >= 0 for one in self.unseen.values())], axis=0)
        complete = ~(self._with_gaps() | unseen_level)

        # Only a row that is to be fitted or scored needs a weight, a subject and a fold.
        labelled = labels[needs.group_column].codes >= 0 if needs.group else np.full(scope.rows, not needs.to_classify)
        self.labelled = labelled
        for column in labels:
            if column.role in ("subject", "fold"):
                self._note_gaps(column.name, labelled & (labels[column].codes < 0))
        if weight is not None and needs.weights:
            self._note_gaps(needs.weights, labelled & np.isnan(weight))
            weight = np.nan_to_num(weight)
        holdouts = {name: self._holdout(condition, labelled) for name, condition in needs.holdouts.items()}
        plotted = {name: self._finite(name) for name in needs.plotted}
        self.incomplete = incomplete = self.kept & (self._with_gaps() | unseen_level)
        if needs.refuse_incomplete:
            self._fault(incomplete & ~unseen_level, self._refusal)
        self.segment = Segment(
            origin=scope.origin,
            lines=chunk.lines,
            excerpted=chunk.rows if isinstance(chunk, Excerpt) else None,
            numbers=numbers,
            labels={column: _by_appearance(coded, self.kept) for column, coded in labels.items()},
            group_as_read=group_as_read,
            kept=self.kept,
            complete=complete,
            used=self.kept & ~incomplete & labelled,
            unseen_level=unseen_level,
            weight=None if needs.sampling_weights else weight,
            sampling_weight=weight if needs.sampling_weights else None,
            holdouts=holdouts,
            plotted=plotted,
            id=scope.cells(needs.id) if needs.id else None,
            copies={name: Copy.of(scope, name) for name in needs.copied},
        )

    def checked(self) -> ParsedChunk:
        if self._faults:
            row, explain = min(self._faults, key=lambda fault: fault[0])
            raise explain(row)
        return self

    def _fault(self, rows: Flags, explain: Callable[[int], LdaspecError]) -> None:
        if rows.any():
            self._faults.append((int(rows.argmax()), explain))

    def _check(self, source: str | Node, broken: Flags | bool) -> None:
        """A fault in a row that is filtered out does no harm."""
        if broken is not False:
            self._fault(self.kept & broken, partial(faults.explain, self.scope, source))

    def _finite(self, name: str) -> Floats:
        value = self.scope.numbers(name)
        self._check(name, value.broken)
        return value.data

    def _note_gaps(self, name: str, missing: Flags) -> None:
        if missing.any():
            self.gaps[name] = missing | self.gaps.get(name, False)

    def _note_unanswered(self, answer: str, missing: Flags) -> None:
        """Where an equation has no answer, the gap is in the columns that it names."""
        scope, unexplained = self.scope, missing
        names = {scope.columns[name.text]: name for name in names_in(scope.columns.derives[answer].expression)}
        for column, name in names.items():
            lacking = missing & scope.value(name, "number" not in scope.types(name)).missing
            self._note_gaps(column, lacking)
            unexplained = unexplained & ~lacking
        for column in names:
            self._note_gaps(column, unexplained)

    def _with_gaps(self) -> Flags:
        return np.any([np.zeros_like(self.kept), *self.gaps.values()], axis=0)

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
        weight = self._finite(name)
        no_weight = (weight < 0) | (weight > limits.WEIGHT) | ((weight > 0) & (weight < 1 / limits.LARGEST_VALUE))
        wrong = no_weight if self.needs.sampling_weights else no_weight | (weight > np.floor(weight))

        def explain(row: int) -> LdaspecError:
            fault = f"`{name}` is {self.scope.cells(name).text(row)} in {self.scope.locate(row)}, which is not a "
            fault += "weight" if no_weight[row] else "count"
            sampling = f"if they are a survey's weights, write `weights {format_name(name)}, kind = sampling`"
            if "weights" not in self.needs.places and self.scope.columns.aside(name) == "weights":
                help = f"{sampling}; " * (not no_weight[row]) + "to count each row once, write `weights none`"
                return self.scope.origin.fault(f"the cases are weighted by the file's WEIGHT BY, but {fault}", help)
            help = f"a weight is a number from 0 to {limits.WEIGHT:,}"
            help = help if no_weight[row] else f"a frequency is a whole number: correct the value; or {sampling}"
            return mistake(fault, self.needs.places.get("weights"), help=help)

        self._fault(self.kept & wrong, explain)
        self.kept &= weight != 0
        return np.where(wrong, 0, weight)

    def _numbers(self, borrowed: bool) -> tuple[Floats | Sequence[Floats], Floats]:
        """A column with a finite sum has no NaN and no infinity, so that clean data is looked at only once."""
        scope, names, without_infinities = self.scope, self.needs.numeric, {}
        matrix = scope.as_one_matrix(names)
        with np.errstate(all="ignore"):
            if matrix is None:
                sums = np.array([scope.unchecked(name).data.sum() for name in names])
            elif self.needs.watch:
                sums, self.ends = _sums_and_ends(matrix)
            else:
                sums = np.einsum("ij->j", matrix)
            for position in np.flatnonzero(~np.isfinite(sums)):
                column = self._finite(name := names[position])
                (self._note_unanswered if name in self.needs.answers else self._note_gaps)(name, np.isnan(column))
                sums[position] = np.nansum(column)
                if column is not scope.unchecked(name).data:
                    without_infinities[name], matrix, self.ends = column, None, None
        if matrix is not None:
            return matrix, sums
        columns = [without_infinities.get(name, scope.unchecked(name).data) for name in names]
        return columns if borrowed else np.array(columns, float).reshape(len(columns), scope.rows).T, sums

    def _without_unknown(self, as_read: Coded) -> Coded:
        needs = self.needs
        same = likeness if needs.merge_similar else str
        unknown = set(map(same, needs.unknown))
        if not needs.fitted:  # The rule has no such group, so there is no doubt what such a label means.
            others = set(as_read.labels) - needs.stated
            unknown |= {same(label) for label in others if means_unknown(label, needs.stated)}
        return Coded.of(as_read.codes, as_read.labels, lambda label: same(label) in unknown)

    def _labels(self, column: LabelColumn) -> Coded:
        needs, name = self.needs, column.name
        for source in self.factors if column.role == "group" else [name]:
            if derived := self.scope.derived(source):
                self._check(source, derived.broken)
        if column.role == "group":
            return reduce(Coded.crossed, self.factors.values())
        coded = self.scope.labels(name)
        if column.role == "level":
            self._note_gaps(name, coded.codes < 0)
        if column.role != "level" or needs.levels is None:
            return coded
        known = [known_label(needs.levels[name], needs.merge_similar, label) for label in coded.labels]
        strange = ["" if level else label for label, level in zip(coded.labels, known, strict=True)]
        self.unseen[name] = Coded.of(coded.codes, strange)
        return Coded.of(coded.codes, known)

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
