"""`split.summary`, and the notices about parts that failed and rows that are in none."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ldaspec.analyses.result_set import ResultSet
from ldaspec.data.dataset import Dataset
from ldaspec.errors import Diagnostic
from ldaspec.results.notices import Notice, notice
from ldaspec.results.recorder import Recorder
from ldaspec.wording import counted, named_cases, quoted, verb

_COMPARED = ("data.cases", "verdict.accuracy", "verdict.accuracy_low", "verdict.accuracy_high", "verdict.groups_p")
_NAMED_ROWS = 5


def record_parts(
    whole: ResultSet, divided: Mapping[str, Dataset], failures: Mapping[str, Sequence[Diagnostic]], record: Recorder
) -> None:
    """`divided` has the rows of every part, and under "" those of none."""
    assert whole.spec.split
    values, parts = list(filter(None, divided)), whole.parts
    cells = ([parts[value].values.get(name) if value in parts else None for name in _COMPARED] for value in values)
    record.table("split.summary", values, cells)
    used = sum(divided[value].rows.used for value in parts)
    record.several("data", rows_read=divided[values[0]].rows.read, rows_used=used)
    for value in (value for value in values if value in failures):
        record.note(_part_failed(value, failures[value][0].message, failures[value][0].help))
    record.note(*rows_in_no_part(divided.get(""), whole.spec.split.text))
    # Every warning is the whole's too, so that nobody has to open each part to learn of it.
    affected: dict[Notice, list[str]] = defaultdict(list)
    for value, part in parts.items():
        for warning in (one for one in part.notices if one.level == "warning"):
            affected[warning].append(value)
    for warning, where in affected.items():
        named = "every part" if len(where) == len(values) > 1 else quoted(where, most=8)
        record.notices.append(replace(warning, message=f"In {named}: {warning.message}", about=()))


def rows_in_no_part(listing: Dataset | None, column: str, source: str = "") -> list[Notice]:
    """Those that `where` keeps. `source` names a source of new cases."""
    if not listing or not (rows := listing.rows.read - listing.rows.filtered):
        return []
    first: list[str] = []
    for batch in (batch for partition in listing.partitions for batch in partition.batches()):
        first += batch.ids(np.flatnonzero(batch.kept)[: _NAMED_ROWS - len(first)]).to_pylist()
        if len(first) == _NAMED_ROWS:
            break
    return [_no_part(rows, first, column, source)]


@notice("part_failed")
def _part_failed(value: str, reason: str, fix: str) -> str:
    return f"The part `{value}` can't be fitted: {reason}." + (
        f" {fix[0].upper()}{fix[1:].rstrip('.')}." if fix else ""
    )


@notice("no_part")
def _no_part(rows: int, first: Sequence[str], column: str, source: str) -> str:
    which = f"{'among them ' * (rows > len(first))}{named_cases(first, 'row')}"
    was = verb(rows, "was", "were")
    if not source:
        return f"{counted(rows, 'row')} ({which}) {was} left out, for lack of a value of `{column}`."
    return (
        f"{counted(rows, 'row')} of {source} ({which}) {was} not classified: "
        f"`{column}` is missing there, or has a value for which no rule was fitted."
    )
