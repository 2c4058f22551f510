"""Finds the cases that two runs put in different groups."""

from collections import defaultdict
from collections.abc import Iterator

from ldaspec import limits
from ldaspec.cli.diff.changes import Document, cells_by_row, statements
from ldaspec.cli.diff.sides import Side
from ldaspec.results.tables import Label, numbered

# A case's key, the column or table that lists it, and its group before and after.
_Change = tuple[Label, str, str, str]


def has_ids(side: Side) -> bool:
    return any(statement.startswith("id ") for statement in statements(side.document))


def rows_correspond(old: Side, new: Side) -> bool:
    """Without `id`, a case is its row number, which a row that is added or removed above it would shift."""
    if has_ids(old) or has_ids(new):
        return has_ids(old) and has_ids(new)
    before, after = (side.document["values"].get("data.rows_read") for side in (old, new))
    if before == after:
        return True
    if not old.cases or not new.cases:
        return False
    return new.cases["group"][: len(old.cases["group"])] == old.cases["group"]


def changed_cases(old: Side, new: Side) -> list[tuple[str, str, str, str]]:
    """Each case with its group before and after, and the results in which it made that move."""
    places = defaultdict(list)
    for key, place, before, after in (*_in_every_row(old, new), *_in_lists(old, new)):
        places[key, before or "none", after or "none"].append(place)
    return [(key[0], before, after, ", ".join(results)) for (key, before, after), results in places.items()]


def _in_every_row(old: Side, new: Side) -> Iterator[_Change]:
    if not old.cases or not new.cases:
        return
    earlier = {key: index for index, key in enumerate(numbered(old.cases["id"]))}
    columns = [column for column in new.cases if column != "id" and column in old.cases]
    for index, key in enumerate(numbered(new.cases["id"])):
        for column in columns if key in earlier else ():
            before, after = old.cases[column][earlier[key]], new.cases[column][index]
            if before != after:
                yield key, column, before, after


def _in_lists(old: Side, new: Side) -> Iterator[_Change]:
    kinds = ("predictions",) if old.cases and new.cases else ("predictions", "misclassified", "unlabelled")
    for name in new.document["tables"]:
        if name.rpartition(".")[2] not in kinds or name not in old.document["tables"]:
            continue
        before, after = (_predicted(side.document["tables"][name]) for side in (old, new))
        unlisted = [_unlisted(side.document, name) for side in (old, new)]
        for key in before | after:
            was, now = before.get(key, unlisted[0]), after.get(key, unlisted[1])
            if was is not None and now is not None and was != now:
                yield key, name, was, now


def _predicted(table: Document) -> dict[Label, str]:
    return {case: str(cells.get(("predicted", 1)) or "") for case, cells in cells_by_row(table).items()}


def _unlisted(document: Document, name: str) -> str | None:
    """What to say of a case that a list of mistakes lacks. If the list was cut short, nothing is known."""
    complete = name.endswith(".misclassified") and len(document["tables"][name]["rows"]) < limits.LISTED_MISTAKES
    return "not misclassified" if complete else None
