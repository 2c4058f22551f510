"""What the report tells of the rows and columns that were left out, and of anything odd about the rest."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.data.readers.table import DataTable
from ldaspec.data.schema.predictors import Reason
from ldaspec.data.survey.batches import Share
from ldaspec.data.survey.reading import Survey
from ldaspec.data.survey.tallies import compared_texts
from ldaspec.results.notices import Notice
from ldaspec.syntax.spelling import format_name, format_text
from ldaspec.wording import counted, listed, quoted

# Dropping more than this share of the rows may bias the results.
_MANY_DROPPED = 0.05
_VERY_SMALL_GROUP = 5
_IDS_COMPARED = 100_000

_WHY_SKIPPED: dict[Reason, str] = {
    "running": "a run of consecutive whole numbers is a row number or an id",
    "unnamed": "a column with no name is usually a row number",
    "text": "text is not a measurement",
    "truth": "true and false are not measurements",
    "date": "a date is not a measurement",
    "category": "codes for categories are not measurements",
    "empty": "a column without values has nothing to add",
    "partial": "only some of the files have such a column",
    "split": "a column that decides the holdout is not a measurement",
    "grouping": "a column that the groups are derived from would give them away",
}


def _rows_were(count: int, of: str) -> str:
    return f"{counted(count, 'row')}{f' of {of}' if of else ''} {'was' if count == 1 else 'were'}"


def _how_to_use(column: str, reason: Reason) -> str:
    as_categories = f" To use such a column, write `predictors all, categorical = [{column}]`."
    match reason:
        case "text":
            return as_categories
        case "truth" | "category":
            return f"{as_categories} To use it as a number, write `predictors all, {column}`."
        case "empty" | "date" | "partial":
            return ""
    return " To use such a column, name it in `predictors`."


def skipped_columns(skipped: Mapping[str, Reason]) -> Iterator[Notice]:
    for reason, why in _WHY_SKIPPED.items():
        if names := [name for name, its in skipped.items() if its == reason]:
            fix = _how_to_use(format_name(names[0]), reason)
            subject = f"{quoted(names, most=10)} {'is not a predictor' if len(names) == 1 else 'are not predictors'}"
            yield Notice("skipped_column", "info", f"{subject}: {why}.{fix}")


def reader_remarks(tables: Sequence[DataTable]) -> Iterator[Notice]:
    return (Notice("sheet_chosen", "info", table.remark) for table in tables if table.remark)


def rows_left_out(found: Survey, available: bool, of: str = "") -> Iterator[Notice]:
    """`of` names a file that is not the training data."""
    rows, needs = found.rows, found.needs
    if gaps := found.counted("gap"):
        dropped = found.counts["with gaps"]
        ranked = [name for (name,) in sorted(gaps, key=lambda key: (-gaps[key], key))]
        columns = listed((f"`{name}` ({found.counts['gap', name]:,})" for name in ranked), most=8)
        if of:
            fate = "classified on the predictors that are there" if available else "not classified"
        else:
            fate = "left out of the fit" + (", but classified on the predictors that are there" if available else "")
        many = dropped > _MANY_DROPPED * (rows.read - rows.filtered)
        advice = " Unless values are missing at random, the results may not hold for such cases." if many else ""
        if many and not of and ranked[0] in (*needs.numeric, *needs.categorical):
            advice += f" To keep more rows, add `except = [{format_name(ranked[0])}]` to `predictors`."
        subject = _rows_were(dropped, of)
        yield Notice(
            "dropped_rows",
            "warning" if many else "info",
            f"{subject} {fate}, for a missing value in {columns}.{advice}",
        )
    if rows.unlabelled and needs.group:
        spellings = sorted(label for (label,) in found.counted("no label"))
        cells = listed((f"`{label}`" if label else "empty" for label in spellings), "or")
        fate = "not scored" if of else "classified, but not fitted"
        doubt = "NA" in spellings and "NA" not in needs.unknown and not of
        fix = f' If `NA` is a group, write `group {format_name(needs.group)}, order = ["NA"]`.' if doubt else ""
        subject = _rows_were(rows.unlabelled, of)
        message = f"{subject} {fate}, for lack of a label: `{needs.group}` is {cells} there.{fix}"
        yield Notice("unlabelled_rows", "warning" if doubt else "info", message)


def unseen_levels(found: Survey, name: str) -> Iterator[Notice]:
    if count := found.counts["unseen"]:
        levels = listed((f"`{level}` in `{column}`" for column, level in sorted(found.counted("unseen"))), most=8)
        yield Notice(
            "unseen_level",
            "warning",
            f"{counted(count, 'row')} of {name} can't be classified, for a level that no fitted row has: {levels}. "
            "Correct its spelling, or add such cases to the training data.",
        )


def unseen_labels(labels: Sequence[str], rows: Ints, name: str) -> Iterator[Notice]:
    if labels:
        which = listed((f"`{label}` ({counted(n, 'row')})" for label, n in zip(labels, rows, strict=True)), most=20)
        yield Notice(
            "unseen_label",
            "warning",
            f"{name} has {'a label' if len(labels) == 1 else 'labels'} that the training data lacks: {which}. "
            "Such rows count as misclassified. Correct the spelling, or leave them out with `where`.",
        )


def unmatched_texts(found: Survey) -> Iterator[Notice]:
    """A misspelt text in a condition silently keeps, or drops, the wrong rows."""
    matches: dict[tuple[str, ...], list[str]] = {}
    for name, text, label in found.counted("match"):
        matches.setdefault((name, text), []).append(label)
    needs = found.needs
    for name, text in dict.fromkeys(compared_texts(needs.conditions)):
        labels = matches.get((name, text), [])
        loose = needs.merge_similar and name.casefold() == (needs.group or "").casefold()
        if not loose and (others := sorted(set(labels) - {text})):
            message = f"A condition compares `{name}` with {format_text(text)}, which doesn't match {quoted(others)}."
            yield Notice("unmatched_text", "warning", f"{message} Text has to match exactly: check its spelling.")
        elif not labels:
            message = f"A condition compares `{name}` with {format_text(text)}, which no row has."
            advice = "Use `is_missing` to test for a missing value." if text in ("", "NA") else "Check its spelling."
            yield Notice("unmatched_text", "warning", f"{message} {advice}")


def small_groups(labels: Sequence[str], cases: Ints, predictors: int) -> Iterator[Notice]:
    small = [position for position, count in enumerate(cases) if count < max(_VERY_SMALL_GROUP, predictors)]
    if small:
        sizes = listed(f"`{labels[position]}` ({cases[position]:,})" for position in small)
        tiny = cases[small].max() < _VERY_SMALL_GROUP
        fewer = f"fewer than {_VERY_SMALL_GROUP} cases" if tiny else "fewer cases than there are predictors"
        yield Notice(
            "small_group",
            "warning" if cases.min() < _VERY_SMALL_GROUP else "info",
            f"{'One group has' if len(small) == 1 else 'Some groups have'} {fewer}: {sizes}. A small group's mean "
            "and accuracy are rough estimates. Collect more cases, or leave the group out with `where`.",
        )


def repeated_ids(partitions: Sequence[Share], column: str) -> Iterator[Notice]:
    """Looks at the first rows of a large source."""
    uses: Counter[str] = Counter()
    seen = 0
    for batch in (batch for partition in partitions for batch in partition.batches()):
        rows = np.flatnonzero(batch.used)[: _IDS_COMPARED - seen]
        uses.update(batch.own_ids(rows).to_pylist())
        seen += len(rows)
        if seen >= _IDS_COMPARED:
            break
    if repeated := [id for id, count in uses.items() if id and count > 1]:
        yield Notice(
            "repeated_id",
            "warning",
            f"`{column}` repeats in the rows used: {quoted(repeated, most=3)}. If these are repeated measures, the "
            "rows aren't independent, and accuracy and p-values are too optimistic. "
            f"Add `subject {format_name(column)}`.",
        )
