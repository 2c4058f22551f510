"""Divides a source by the values of one column, in one reading, into parts that are each surveyed on their own."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace

import numpy as np

from ldaspec.data.cells.chunks import UNREADABLE_VALUES, Chunk
from ldaspec.data.dataset import Dataset, Layout
from ldaspec.data.readers.table import Piece
from ldaspec.data.schema.needs import LabelColumn, Needs
from ldaspec.data.survey.batches import dataset_of
from ldaspec.data.survey.faults import explain
from ldaspec.data.survey.profile import Profile
from ldaspec.data.survey.reading import CachedRows, OpenSource, check_label_count, default_batch_rows, survey
from ldaspec.data.survey.scope import Excerpt
from ldaspec.data.survey.segments import ParsedChunk, Recipe
from ldaspec.data.survey.storage import Store
from ldaspec.engine.executors import Threads
from ldaspec.errors import LdaspecError


class FailedPart(LdaspecError):
    """The mistake that stops a part, with a `listing` of its rows."""

    listing: Dataset


# A dataset for each value, or the mistake that stops it. Last, under "", come any rows that are in no part.
Parts = dict[str, Dataset | FailedPart]
# What the labels of one part have in common.
PartKey = Callable[[str], Hashable]
# A chunk's profile, its rows for each label, and its excerpt for each key.
_Divided = tuple[Profile, dict[str, int], dict[Hashable, Excerpt]]


def divide(source: OpenSource, needs: Needs, key: PartKey) -> tuple[dict[Hashable, CachedRows], Counter[str]]:
    """The rows for each key of a label in `needs.split`, and how many have each label. A filtered row's is ""."""
    column = LabelColumn("part", needs.split or "")
    recipes = [Recipe(table, needs, borrowed=True) for table in source.tables]
    if problem := next(filter(None, (recipe.columns.problem(column.name, None) for recipe in recipes)), None):
        raise LdaspecError(problem)
    # Excerpts are read once or twice, so the segments that are made of them get most of the memory.
    files, excerpts, segments = [Profile() for _ in recipes], Store(source.budget // 5), Store(source.budget)
    subsets: dict[Hashable, CachedRows] = defaultdict(lambda: CachedRows(files, [], segments))
    rows: Counter[str] = Counter()
    # The cache is kept here, so a cluster takes no part. Long chunks give each part fewer and longer excerpts.
    executor, batch_rows = Threads() if source.executor.remote else source.executor, default_batch_rows(needs.width)
    local = replace(source, executor=executor, batch_rows=source.batch_rows or 4 * batch_rows)

    def divided(task: tuple[int, Piece]) -> tuple[int, list[_Divided]]:
        file, piece = task
        return file, [_divided(recipes[file], column, key, chunk) for chunk in piece()]

    for file, chunks in executor.map(divided, local.pieces(recipes)):
        for profile, counts, by_key in chunks:
            for value, excerpt in by_key.items():
                numbered = replace(excerpt, rows=excerpt.rows + rows.total())
                size = 8 * len(excerpt.rows) * (len(excerpt.columns) + 2)
                subsets[value].pieces.append((file, excerpts.keep([numbered], size)))
            files[file] += profile
            rows.update(counts)
            source.tell(rows.total())
            check_label_count(column, len(subsets.keys() - {key("")}), needs)
    if not rows:
        raise source.tables[0].origin.no_rows(source.name)
    return dict(subsets), rows


def _divided(recipe: Recipe, column: LabelColumn, key: PartKey, chunk: Chunk) -> _Divided:
    """A fault in any other column than the dividing one is left for the part that has its row."""
    with recipe.columns.origin.reading(*UNREADABLE_VALUES):
        parsed = ParsedChunk(recipe, chunk)
        scope, profile, coded = parsed.scope, Profile.of(parsed), parsed.scope.labels(column.name)
    if (derived := scope.derived(column.name)) and (broken := derived.broken & parsed.kept).any():
        raise explain(scope, column.name, int(broken.argmax()))
    present, places, counts = np.unique((coded.codes + 1) * parsed.kept, return_inverse=True, return_counts=True)
    labels = np.array(["", *coded.labels], object)[present].tolist()
    keys = {key(""): 0}
    numbers = np.array([keys.setdefault(key(label), len(keys)) for label in labels])[places]
    check_label_count(column, len(keys) - 1, recipe.needs)
    columns, lines = {at: cells.decoded() for at, cells in chunk.columns.items()}, np.asarray(chunk.lines)
    excerpts = {
        value: Excerpt({at: cells[rows] for at, cells in columns.items()}, lines[rows], rows, scope.notation)
        for value, number in keys.items()
        if len(rows := np.flatnonzero(numbers == number))
    }
    return profile, dict(zip(labels, counts.tolist(), strict=True)), excerpts


def open_parts(
    source: OpenSource, needs: Needs, subsets: Mapping[str, CachedRows], open_part: Callable[[OpenSource, str], Dataset]
) -> Parts:
    """The rows that are in no part are only listed: their dataset has ids and `kept`, but no columns."""
    listing = Needs(
        derives=needs.derives,
        filters=needs.filters,
        id=needs.id,
        weights=needs.weights,
        sampling_weights=needs.sampling_weights,
        copied=needs.copied,
        to_classify=True,
    )
    parts: Parts = {}
    for value, subset in subsets.items():
        part = replace(source, subset=subset)
        try:
            parts[value] = open_part(part, value) if value else dataset_of(survey(part, listing), Layout(()), {})
        except LdaspecError as error:
            parts[value] = failed = FailedPart(*error.diagnostics)  # without the traceback, which holds the rows
            failed.listing = dataset_of(survey(part, replace(listing, filters=(), weights=None)), Layout(()), {})
    return parts
