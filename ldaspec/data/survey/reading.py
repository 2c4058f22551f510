"""The one pass that parses a source, checks every row, and counts."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Floats, Ints
from ldaspec.data.cells.chunks import UNREADABLE_VALUES
from ldaspec.data.dataset import RowCounts
from ldaspec.data.readers.table import CHUNK_BATCHES, DataTable, Piece
from ldaspec.data.schema.columns import Columns
from ldaspec.data.schema.needs import Key, Needs
from ldaspec.data.survey.parts import Part, Recipe
from ldaspec.data.survey.row_numbers import Run
from ldaspec.data.survey.storage import Loader, Store
from ldaspec.data.survey.tallies import CASES, LEFT_OUT, Tally
from ldaspec.data.survey.vocabulary import Vocabulary
from ldaspec.engine.sources import Executor
from ldaspec.errors import mistake

_BATCH_CELLS = 16_384 * 50
# For each role: the most labels, what they are called, and the statement to point at.
_MOST_LABELS = {
    "group": (limits.GROUPS, "groups", "group"),
    "level": (limits.LEVELS, "levels", "predictors"),
    "subject": (limits.SUBJECTS, "subjects", "subject"),
    "fold": (limits.FOLDS, "folds", "cv"),
}


def default_batch_rows(columns: int) -> int:
    return min(max(_BATCH_CELLS // max(columns, 1), 256), 32_768)


@dataclass(frozen=True)
class Place:
    """Where a part lies in its source, the provisional numbers of its labels, and the cases of each group label."""

    first_row: int
    numbers: dict[Key, Ints]
    cases: Ints


@dataclass
class FileSurvey:
    rows: int = 0
    runs: dict[str, Run] = field(default_factory=dict)
    sums: Floats | float = 0.0
    last: tuple[Floats, str] | None = None


@dataclass
class Survey:
    needs: Needs
    files: list[FileSurvey]
    shares: list[tuple[Loader, list[Place]]] = field(default_factory=list)
    counts: Counter[object] = field(default_factory=Counter)
    vocabularies: dict[Key, Vocabulary] = field(default_factory=dict)
    left_out: list[tuple[str, str]] = field(default_factory=list)

    @property
    def rows(self) -> RowCounts:
        return RowCounts(*(self.counts[name] for name in ("read", "filtered", "incomplete", "unlabelled", "used")))

    def counted(self, kind: str) -> dict[tuple[str, ...], int]:
        """The counts whose key starts with `kind`, by the rest of their key."""
        return {key[1:]: count for key, count in self.counts.items() if isinstance(key, tuple) and key[0] == kind}

    def add(self, tally: Tally, file: FileSurvey) -> Place:
        first_row = self.counts["read"]
        self.counts.update(tally.counts)
        room = LEFT_OUT - len(self.left_out)
        self.left_out += [(id or str(first_row + row + 1), reason) for row, id, reason in tally.left_out[:room]]
        file.rows += tally.counts["read"]
        file.runs = {name: file.runs.get(name, Run(0)).then(run) for name, run in tally.runs.items()}
        with np.errstate(all="ignore"):
            file.sums, file.last = file.sums + tally.sums, tally.last
        numbers = {key: self.vocabularies[key].add(labels, first_row) for key, labels in tally.labels.items()}
        for key in numbers:
            most, noun, keyword = _MOST_LABELS[key.role]
            if len(self.vocabularies[key]) > most:
                raise mistake(
                    f"`{key.column}` has more than {most:,} different values, which is the limit for {noun}",
                    self.needs.places.get(keyword),
                    help="check that it is the right column, or keep fewer with `where`",
                )
        group = tally.labels.get(Key("group", self.needs.group or ""))
        return Place(first_row, numbers, group.counts[CASES] if group else np.array([tally.counts["cases"]]))


def _read(recipe: Recipe, piece: Piece) -> Iterator[Part]:
    return (recipe.prepare(chunk)[0] for chunk in piece())


def _held(parts: list[Part], table: DataTable) -> list[Part]:
    """The table comes along to keep alive whatever the parts have borrowed from."""
    return parts


def _examine(task: tuple[Recipe, Piece, bool]) -> tuple[list[Tally], list[Part]]:
    recipe, piece, keep = task
    tallies, parts = [], []
    for chunk in piece():
        with recipe.columns.origin.reading(*UNREADABLE_VALUES):
            part, observed = recipe.prepare(chunk)
            tallies.append(Tally.of(part, observed))
        if keep:
            parts.append(part)
    return tallies, parts


def survey(
    tables: Sequence[DataTable], needs: Needs, executor: Executor, batch_rows: int | None, budget: int
) -> Survey:
    """Keeps up to `budget` bytes of parsed rows in memory."""
    width = len(needs.numeric) + len(needs.categorical)
    chunk_rows = CHUNK_BATCHES * (batch_rows or default_batch_rows(width))
    fits = sum(table.rows for table in tables) * 8 * (width + 3) <= budget
    found = Survey(needs, [FileSurvey() for _ in tables], vocabularies={key: Vocabulary() for key in needs.keys})
    waiting: deque[tuple[FileSurvey, DataTable, Loader | None]] = deque()

    def tasks() -> Iterator[tuple[Recipe, Piece, bool]]:
        for table, file in zip(tables, found.files, strict=True):
            recipe = Recipe(Columns(table.origin, table.fields, needs.derives), needs, table.storage == "held")
            keep = not executor.remote and (fits or table.storage != "reread")
            for piece in table.pieces(recipe.request(chunk_rows, executor.remote)):
                waiting.append((file, table, None if keep else partial(_read, recipe, piece)))
                yield recipe, piece, keep

    store = Store(budget)
    for tallies, parts in executor.map(_examine, tasks()):
        file, table, reread = waiting.popleft()
        if tallies:
            loader = reread or (store.keep(parts) if table.storage == "stream" else partial(_held, parts, table))
            found.shares.append((loader, [found.add(tally, file) for tally in tallies]))
    return found
