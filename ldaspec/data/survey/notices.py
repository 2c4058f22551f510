"""What the report tells of the rows and columns that were left out, and of anything odd about the rest."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.data.cells.labels import likeness
from ldaspec.data.schema.needs import compared_texts
from ldaspec.data.schema.predictors import Reason
from ldaspec.data.survey.groups import Coding
from ldaspec.data.survey.reading import Survey
from ldaspec.engine.sources import Partition
from ldaspec.results.notices import Notice, notice
from ldaspec.syntax.spelling import format_name, format_text
from ldaspec.wording import counted, listed, quoted, verb

# Dropping more than this share of the rows may bias the results.
_MANY_DROPPED = 0.05
_VERY_SMALL_GROUP = 5
_IDS_COMPARED = 100_000
# North America, and a gene that doesn't work.
_MAY_BE_GROUPS = ("NA", "null", "Null", "NULL")

_NAME_IT = " To use such a column, name it: `predictors all, {0}`."
_AS_LEVELS = " To use such a column, write `predictors all, categorical = [{0}]`."
_AS_EITHER = _AS_LEVELS + " To use it as a number, write `predictors all, {0}`."
_WHY_SKIPPED: dict[Reason, str] = {
    "running": "a run of consecutive whole numbers is a row number or an id." + _NAME_IT,
    "identifier": "whole numbers under such a name are ids, which are often given out by group." + _NAME_IT,
    "unnamed": "a column with no name is usually a row number." + _NAME_IT,
    "text": "text is not a measurement." + _AS_LEVELS,
    "names": "text is not a measurement.",
    "truth": "true and false are not measurements." + _AS_EITHER,
    "date": "a date is not a measurement.",
    "category": "codes for categories are not measurements." + _AS_EITHER,
    "empty": "a column without values has nothing to add.",
    "hidden": "a hidden column is not part of the table that the sheet shows." + _NAME_IT,
    "weights": "the weights of the file's WEIGHT BY are not a measurement." + _NAME_IT,
    "partial": "only some of the files have such a column.",
    "split": "a column that decides the holdout is not a measurement." + _NAME_IT,
    "grouping": "a column that the groups are derived from would give them away." + _NAME_IT,
}


def skipped_columns(skipped: Mapping[str, Reason]) -> Iterator[Notice]:
    for reason in _WHY_SKIPPED:
        if columns := [name for name, why in skipped.items() if why == reason]:
            yield _skipped(columns, reason)


@notice("skipped_column", "info")
def _skipped(columns: Sequence[str], reason: Reason) -> str:
    why = _WHY_SKIPPED[reason].format(format_name(columns[0]))
    return f"{quoted(columns, most=10)} {verb(len(columns), 'is not a predictor', 'are not predictors')}: {why}"


def reader_remarks(survey: Survey) -> Iterator[Notice]:
    for table in survey.source.tables:
        yield from table.notices
    if survey.needs.weights and "weights" not in survey.needs.places:
        weighted = (table for table in survey.source.tables[:1] if table.weights == survey.needs.weights)
        yield from (_file_weights(survey.source.name, table.weights or "") for table in weighted)


@notice("file_weights", "info")
def _file_weights(file: str, column: str) -> str:
    return (
        f"Each row of {file} counts as often as `{column}` says, because the file was saved with WEIGHT BY. "
        "To count each row once, write `weights none`."
    )


def rows_left_out(survey: Survey, groups: Coding | None, available: bool) -> Iterator[Notice]:
    census, needs, rows = survey.census, survey.needs, survey.rows
    file = "" if needs.fitted else survey.source.name
    if gaps := census.ranked_gaps():
        many = census.with_gaps > _MANY_DROPPED * (rows.read - rows.filtered)
        # Doing without a column recovers only the rows that lack nothing else.
        gains = {name: census.sole_gaps[name] for name in gaps if name in needs.removable and needs.width > 1}
        spare = max(gains, key=gains.__getitem__) if many and any(gains.values()) else None
        by_group = {}
        if groups:
            kept, used, _ = survey.vocabularies[needs.group_column].totals(groups.codes, len(groups.labels)).tolist()
            by_group = {
                one: (of - left, of) for one, of, left in zip(groups.labels, kept, used, strict=True) if of > left
            }
        gain = (spare, gains[spare]) if spare else None
        yield _dropped(census.with_gaps, gaps, by_group, file, available, many, gain).warning_if(many)
    if census.unlabelled and needs.group:
        cells = sorted(census.non_labels)
        words = (cell for name, cell in cells if name not in needs.recoding.blanks and cell not in needs.unknown)
        doubtful = None if file else next((word for word in words if word in _MAY_BE_GROUPS), None)
        yield _unlabelled(census.unlabelled, cells, file, doubtful).warning_if(doubtful)


def _rows_were(count: int, file: str) -> str:
    return f"{counted(count, 'row')}{f' of {file}' if file else ''} {verb(count, 'was', 'were')}"


@notice("dropped_rows")
def _dropped(
    rows: int,
    gaps: Mapping[str, int],
    by_group: Mapping[str, tuple[int, int]],
    file: str,
    available: bool,
    many: bool,
    gain: tuple[str, int] | None,
) -> str:
    """`by_group` has each group's rows left out, and in all. `gain` is a column, and the rows that lack only it."""
    columns = listed((f"`{name}` ({count:,})" for name, count in gaps.items()), most=8)
    if file:
        fate = "classified only if some predictors were there, and on those" if available else "not classified"
    else:
        fate = "left out of the fit" + (", and classified only if some predictors were there" if available else "")
    doubt = " Unless values are missing at random, the results may not hold for such cases." if many else ""
    shares = listed((f"{lost:,} of the {total:,} in `{label}`" for label, (lost, total) in by_group.items()), most=8)
    groups = f" That is {shares}." if by_group else ""
    fix = f" To keep {gain[1]:,} of them, add `except = [{format_name(gain[0])}]` to `predictors`." if gain else ""
    return f"{_rows_were(rows, file)} {fate}, for a missing value in {columns}.{groups}{doubt}{fix}"


@notice("unlabelled_rows")
def _unlabelled(rows: int, cells: Sequence[tuple[str, str]], file: str, doubtful: str | None) -> str:
    """`cells` are what stands for a label, each after its column."""
    fate = "not scored" if file else "classified, but not fitted"
    holds = ", or ".join(
        f"`{column}` is " + listed((f"`{cell}`" if cell else "empty" for _, cell in its), "or")
        for column, its in groupby(cells, lambda cell: cell[0])
    )
    fix = f' If `{doubtful}` is a group, add `order = ["{doubtful}"]` to `group`.' if doubtful else ""
    return f"{_rows_were(rows, file)} {fate}, for lack of a label: {holds} there.{fix}"


def unseen_levels(survey: Survey) -> Iterator[Notice]:
    if survey.census.with_unseen_level:
        yield _unseen_levels(survey.census.with_unseen_level, sorted(survey.census.unseen_levels), survey.source.name)


@notice("unseen_level")
def _unseen_levels(rows: int, levels: Sequence[tuple[str, str]], file: str) -> str:
    which = listed((f"`{level}` in `{column}`" for column, level in levels), most=8)
    return (
        f"{counted(rows, 'row')} of {file} can't be classified, for a level that no fitted row has: {which}. "
        "Correct its spelling, or add such cases to the training data."
    )


@notice("unseen_label")
def unseen_labels(rows: Mapping[str, int], file: str) -> str:
    which = listed((f"`{label}` ({counted(count, 'row')})" for label, count in rows.items()), most=20)
    return (
        f"{file} has {verb(len(rows), 'a label', 'labels')} that the training data lacks: {which}. "
        "Such rows count as misclassified. Correct the spelling, or leave them out with `where`."
    )


def unmatched_texts(survey: Survey) -> Iterator[Notice]:
    """A misspelt text in a condition silently keeps, or drops, the wrong rows."""
    needs, matches = survey.needs, sorted(survey.profile.matches)
    for name, text in dict.fromkeys(compared_texts(needs.conditions)):
        labels = [label for column, label in matches if column == name and likeness(label) == likeness(text)]
        loose = needs.merge_similar and name.casefold() in map(str.casefold, needs.factors)
        if not labels or (labels != [text] and not loose):
            yield _unmatched(name, text, [label for label in labels if label != text])


@notice("unmatched_text")
def _unmatched(column: str, text: str, look_alikes: Sequence[str]) -> str:
    opening = f"A condition compares `{column}` with {format_text(text)}"
    if look_alikes:
        return f"{opening}, which doesn't match {quoted(look_alikes)}. Text has to match exactly: check its spelling."
    fix = "Use `is_missing` to test for a missing value." if text in ("", "NA") else "Check its spelling."
    return f"{opening}, which no row has. {fix}"


def small_groups(cases: Mapping[str, int], predictors: int) -> Iterator[Notice]:
    if small := {label: count for label, count in cases.items() if count < max(_VERY_SMALL_GROUP, predictors)}:
        yield _small(small, len(cases) - len(small) >= 2).warning_if(min(small.values()) < _VERY_SMALL_GROUP)


@notice("small_group")
def _small(cases: Mapping[str, int], dispensable: bool) -> str:
    tiny = max(cases.values()) < _VERY_SMALL_GROUP
    fewer = f"fewer than {_VERY_SMALL_GROUP} cases" if tiny else "fewer cases than there are predictors"
    sizes = listed(f"`{label}` ({count:,})" for label, count in cases.items())
    return (
        f"{verb(len(cases), 'One group has', 'Some groups have')} {fewer}: {sizes}. A small group's mean "
        f"and accuracy are rough estimates. Collect more cases{', or leave the group out with `where`' * dispensable}."
    )


def mostly_undetected(nondetects: Mapping[str, Ints], cases: int) -> Iterator[Notice]:
    if shares := {name: float(counts.sum() / cases) for name, counts in nondetects.items() if 2 * counts.sum() > cases}:
        yield _mostly_undetected(shares)


@notice("nondetects")
def _mostly_undetected(shares: Mapping[str, float]) -> str:
    columns = listed((f"`{name}` ({share:.0%})" for name, share in shares.items()), most=8)
    return (
        f"Most values of {columns} are below the detection limit. Such a column says little more than whether it was "
        "detected, and its mean and spread depend on the fraction in `nondetects`. Consider leaving it out."
    )


def repeated_ids(partitions: Sequence[Partition], column: str) -> Iterator[Notice]:
    """Looks at the first rows of a large source."""
    uses: Counter[str] = Counter()
    for batch in (batch for partition in partitions for batch in partition.batches()):
        uses.update(batch.ids_as_read(np.flatnonzero(batch.used)[: _IDS_COMPARED - uses.total()]).to_pylist())
        if uses.total() >= _IDS_COMPARED:
            break
    if repeated := [id for id, count in uses.items() if id and count > 1]:
        yield _repeated_id(column, repeated)


@notice("repeated_id")
def _repeated_id(column: str, ids: Sequence[str]) -> str:
    return (
        f"`{column}` repeats in the rows used: {quoted(ids, most=3)}. If these are repeated measures, the rows aren't "
        f"independent, and accuracy and p-values are too optimistic. Add `subject {format_name(column)}`."
    )
