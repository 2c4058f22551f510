"""The one pass that parses a source, checks every row, and counts."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Ints
from ldaspec.data.cells.chunks import UNREADABLE_VALUES
from ldaspec.data.dataset import RowCounts
from ldaspec.data.hashes import Hashes
from ldaspec.data.readers.table import CHUNK_BATCHES, DataTable, Piece
from ldaspec.data.schema.needs import LabelColumn, Needs
from ldaspec.data.survey.census import LEFT_OUT, Census, Vocabulary, count_labels, first_left_out
from ldaspec.data.survey.copies import CopyType
from ldaspec.data.survey.evidence import LINE_BITS, Extremes, sample_of
from ldaspec.data.survey.profile import Profile
from ldaspec.data.survey.sample import RowSample, Sampling, sample_size
from ldaspec.data.survey.segments import ParsedChunk, Recipe, Segment
from ldaspec.data.survey.storage import Loader, Store
from ldaspec.engine.rows import Advance, merge
from ldaspec.engine.sources import Executor
from ldaspec.errors import mistake
from ldaspec.immutable import immutable
from ldaspec.language.statements.sources import Source

_BATCH_CELLS = 16_384 * 50
_FEWEST_LONG_BATCHES = 16
# For each role: the most labels, what they are called, and the statement to point at.
_MOST_LABELS = {
    "group": (limits.GROUPS, "groups", "group"),
    "level": (limits.LEVELS, "levels", "predictors"),
    "subject": (limits.SUBJECTS, "subjects", "subject"),
    "fold": (limits.FOLDS, "folds", "cv"),
    "part": (limits.PARTS, "parts", "split"),
}


def default_batch_rows(columns: int) -> int:
    return min(max(_BATCH_CELLS // max(columns, 1), 256), 32_768)


def check_label_count(column: LabelColumn, count: int, needs: Needs) -> None:
    most, noun, keyword = _MOST_LABELS[column.role]
    if count > most:
        raise mistake(
            f"`{column.name}` has more than {most:,} different values, which is the limit for {noun}",
            needs.places.get(keyword),
            help="check that it is the right column, or keep fewer with `where`",
        )


@immutable
class CachedRows:
    """Some rows of a source, from the cache of one reading of it. Its `store` serves all the subsets of that."""

    files: list[Profile]
    pieces: list[tuple[int, Piece]]
    store: Store


@immutable
class OpenSource:
    """A source that is ready to survey, or a `subset` of one. Up to `budget` bytes of its rows stay in memory."""

    name: str
    tables: Sequence[DataTable]
    hashes: Hashes
    executor: Executor
    batch_rows: int | None
    budget: int
    advance: Advance | None = None
    subset: CachedRows | None = None

    @staticmethod
    def of(
        stated: object,
        tables: Sequence[DataTable],
        executor: Executor,
        rows: int | None,
        budget: int,
        advance: Advance | None,
    ) -> OpenSource:
        """`stated` is the spec's `Source`, unless the table is one in memory."""
        source = stated if isinstance(stated, Source) and tables[0].path else None
        name = source.file.written if source else tables[0].origin.name
        return OpenSource(name, tables, Hashes(source, tables), executor, rows, budget, advance)

    @cached_property
    def _expected_rows(self) -> int:
        each = [table.expected_rows for table in self.tables]
        return sum(each) if all(each) else 0

    def tell(self, rows_read: int) -> None:
        if self.advance and not self.subset and self._expected_rows:
            self.advance(rows_read, max(rows_read, self._expected_rows))

    def rows_in_a_batch(self, columns: int) -> int:
        return self.batch_rows or self._long_batch(columns) or default_batch_rows(columns)

    def _long_batch(self, columns: int) -> int | None:
        """The rows in a chunk of a table in memory, which is one batch so that threads wait less for each other."""
        if self.batch_rows or self.subset or any(table.storage != "held" for table in self.tables):
            return None
        usual, rows = CHUNK_BATCHES * default_batch_rows(columns), sum(table.rows for table in self.tables)
        return min(max(rows // _FEWEST_LONG_BATCHES, usual), 2 * usual)

    def pieces(self, recipes: Sequence[Recipe]) -> Iterator[tuple[int, Piece]]:
        """Each piece, after the position of its file."""
        for file, (table, recipe) in enumerate(zip(self.tables, recipes, strict=True)):
            width = recipe.needs.width
            chunk_rows = self._long_batch(width) or CHUNK_BATCHES * self.rows_in_a_batch(width)
            yield from ((file, piece) for piece in table.pieces(recipe.request(chunk_rows, self.executor.remote)))


@immutable
class Placement:
    """The row of the source from which a segment's offsets count, the numbers of its labels, and its groups' cases."""

    first_row: int
    numbers: Mapping[LabelColumn, Ints]
    cases: Ints


@immutable
class _ChunkSummary:
    """What a worker reports of a chunk, which is small enough to send over a network."""

    profile: Profile
    census: Census
    labels: Mapping[LabelColumn, tuple[list[str], Ints]]  # with their counts
    left_out: list[tuple[int, str, str]]
    evidence: tuple[RowSample, Extremes] | None
    copy_types: Mapping[str, CopyType]


@dataclass
class Survey:
    """What one pass has learned of a source, and the `shares` of its rows that later passes load."""

    source: OpenSource
    needs: Needs
    files: list[Profile]
    vocabularies: dict[LabelColumn, Vocabulary]
    sampling: Sampling
    extremes: Extremes | None = None
    census: Census = field(default_factory=Census)
    shares: list[tuple[Loader[Segment], list[Placement]]] = field(default_factory=list)
    left_out: list[tuple[str, str]] = field(default_factory=list)
    copy_types: dict[str, CopyType] = field(default_factory=dict)

    @property
    def profile(self) -> Profile:
        return sum(self.files, Profile())

    @property
    def rows(self) -> RowCounts:
        read, kept = self.profile.rows, (self.census.incomplete, self.census.unlabelled, self.census.used)
        return RowCounts(read, read - sum(kept), *kept)

    def locate(self, place: int) -> str:
        """Where a sampled row is."""
        file, line = divmod(int(place), 1 << LINE_BITS)
        return self.source.tables[file].origin.locate(line)

    def add(self, chunk: _ChunkSummary, first_row: int) -> Placement:
        self.census += chunk.census
        if chunk.evidence:
            self.sampling.add(chunk.evidence[0])
            self.extremes = merge(self.extremes, chunk.evidence[1])
        self.copy_types |= {name: max(one, self.copy_types.get(name, one)) for name, one in chunk.copy_types.items()}
        room = LEFT_OUT - len(self.left_out)
        self.left_out += [(id or str(first_row + offset + 1), why) for offset, id, why in chunk.left_out[:room]]
        numbers = {column: self.vocabularies[column].add(*met) for column, met in chunk.labels.items()}
        for column in numbers:
            check_label_count(column, len(self.vocabularies[column].numbers), self.needs)
        group = chunk.labels.get(self.needs.group_column)
        return Placement(first_row, numbers, group[1][-1] if group else np.array([chunk.census.cases]))


def _reread(recipe: Recipe, piece: Piece) -> Iterator[Segment]:
    return (ParsedChunk(recipe, chunk).checked().segment for chunk in piece())


def _held(segments: list[Segment], table: DataTable) -> Iterator[Segment]:
    """The table comes along to keep alive whatever the segments have borrowed from."""
    return iter(segments)


@immutable
class _Examination:
    """A worker's task. It samples the rows with keys up to `bound`, and may `keep` the segments."""

    recipe: Recipe
    file: int
    piece: Piece
    bound: int
    keep: bool

    def run(self) -> tuple[list[_ChunkSummary], list[Segment]]:
        summaries, segments = [], []
        for chunk in self.piece():
            with self.recipe.columns.origin.reading(*UNREADABLE_VALUES):
                parsed = ParsedChunk(self.recipe, chunk).checked()
                summaries.append(self._summary(parsed))
            if self.keep:
                segments.append(parsed.segment)
        return summaries, segments

    def _summary(self, parsed: ParsedChunk) -> _ChunkSummary:
        segment, watch = parsed.segment, parsed.needs.watch
        return _ChunkSummary(
            Profile.of(parsed),
            Census.of(parsed),
            {column: (coded.labels, count_labels(coded, segment)) for column, coded in segment.labels.items()},
            first_left_out(parsed),
            (sample_of(parsed, watch, self.file, self.bound), Extremes.of(parsed, watch)) if watch else None,
            {name: copy.type for name, copy in segment.copies.items()},
        )


def profile_of(source: OpenSource, needs: Needs) -> Profile:
    """Of a whole source, whatever faults its rows may have. It takes a pass, unless the source has been divided."""
    recipes = [Recipe(table, needs, borrowed=True) for table in source.tables]
    origins = [table.origin for table in source.tables]  # the source itself can't be sent to a cluster

    def profile(task: tuple[int, Piece]) -> Profile:
        file, piece = task
        with origins[file].reading(*UNREADABLE_VALUES):
            return sum((Profile.of(ParsedChunk(recipes[file], chunk)) for chunk in piece()), Profile())

    return sum(
        source.subset.files if source.subset else source.executor.map(profile, source.pieces(recipes)), Profile()
    )


def survey(source: OpenSource, needs: Needs) -> Survey:
    """The rows outside a subset count as filtered."""
    tables, executor, subset = source.tables, source.executor, source.subset
    storage = ["stream" if subset else table.storage for table in tables]
    recipes = [Recipe(table, needs, kind == "held") for table, kind in zip(tables, storage, strict=True)]
    store = subset.store if subset else Store(source.budget)
    fits = sum(table.rows for table in tables) * 8 * (needs.width + len(needs.copied) + 3) <= source.budget
    vocabularies = {column: Vocabulary() for column in needs.label_columns}
    result = Survey(source, needs, [Profile() for _ in tables], vocabularies, Sampling(sample_size(needs.width)))
    waiting: deque[tuple[int, Loader[Segment] | None]] = deque()

    def tasks() -> Iterator[_Examination]:
        for file, piece in subset.pieces if subset else source.pieces(recipes):
            keep = not executor.remote and (fits or storage[file] != "reread")
            waiting.append((file, None if keep else partial(_reread, recipes[file], piece)))
            yield _Examination(recipes[file], file, piece, result.sampling.bound, keep)

    read = 0
    for summaries, segments in executor.map(_Examination.run, tasks()):
        file, load = waiting.popleft()
        if not load and storage[file] == "stream":
            load = store.keep(segments, sum(segment.size for segment in segments))
        placements = []
        for summary in summaries:
            placements.append(result.add(summary, 0 if subset else read))
            result.files[file] += summary.profile
            read += summary.profile.rows
        if placements:
            source.tell(read)
            result.shares.append((load or partial(_held, segments, tables[file]), placements))
    if not read:
        raise tables[0].origin.no_rows(source.name)
    return replace(result, files=subset.files) if subset else result
