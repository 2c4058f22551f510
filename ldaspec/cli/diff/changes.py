"""Finds what differs between two results documents."""

import math
from collections.abc import Iterator, Set
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any, Literal, TypeGuard

from ldaspec.immutable import immutable
from ldaspec.results.catalogue import is_p_value
from ldaspec.results.tables import Label, numbered
from ldaspec.syntax.spelling import format_label
from ldaspec.syntax.tokens import end_of, logical_lines, start_of
from ldaspec.wording import counted, listed

# Row order, threads and machines change the last few digits of a result, and of what should be 0 beside larger numbers.
_RELATIVE_NOISE = 1e-8
_NOISE_BESIDE = 1e-12
Document = dict[str, Any]  # a JSON object of a results file


@immutable
class Move:
    """A value, or the cell of a table that moved most. `size` is the change relative to the numbers' own scale."""

    name: str
    old: object
    new: object
    size: float
    remark: str = ""


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _size(old: object, new: object, scale: float) -> float:
    """0 for no change beyond rounding, up to 2 for a change of sign; 1 for a change in anything but a number."""
    if not (_is_number(old) and _is_number(new)):
        return float(old != new)
    exact = isinstance(old, int) and isinstance(new, int)
    if old == new or (not exact and math.isclose(old, new, rel_tol=_RELATIVE_NOISE, abs_tol=_NOISE_BESIDE * scale)):
        return 0.0
    return abs(new - old) / max(scale, abs(old), abs(new))


def _came_and_went(noun: str, old: Set[Label], new: Set[Label]) -> Iterator[str]:
    for verb, keys in (("added", new - old), ("removed", old - new)):
        if keys:
            named = listed(sorted(label for label, _ in keys), most=3)
            yield f"{noun if len(keys) == 1 else f'{noun}s'} {verb}: {named}"


def cells_by_row(table: Document) -> dict[Label, dict[Label, object]]:
    columns, rows = numbered(table["columns"]), zip(numbered(table["rows"]), table["values"], strict=True)
    return {row: dict(zip(columns, cells, strict=True)) for row, cells in rows}


def _table_move(name: str, old: Document, new: Document) -> Move | None:
    old_rows, new_rows = cells_by_row(old), cells_by_row(new)
    old_columns, new_columns = set(numbered(old["columns"])), numbered(new["columns"])
    rows = [row for row in new_rows if row in old_rows]
    changed = []
    for column in (column for column in new_columns if column in old_columns):
        pairs = [(old_rows[row][column], new_rows[row][column]) for row in rows]
        scale = max((abs(value) for pair in pairs for value in pair if _is_number(value)), default=0)
        # P-values are sized by their plain difference, or 1e-30 against 1e-20 would top every list.
        scale = 1 if is_p_value(name) or is_p_value(column[0]) else scale
        for row, (before, after) in zip(rows, pairs, strict=True):
            if size := _size(before, after, scale):
                changed.append(Move(f"{name}[{format_label(row[0])}, {format_label(column[0])}]", before, after, size))
    remarks = [f"{counted(len(changed), 'cell')} changed"] if len(changed) > 1 else []
    remarks += _came_and_went("row", old_rows.keys(), new_rows.keys())
    remarks += _came_and_went("column", old_columns, set(new_columns))
    largest = max(changed, key=lambda move: move.size, default=Move(name, "", "", 0.0))
    return replace(largest, remark="; ".join(remarks)) if changed or remarks else None


def _value_move(name: str, old: object, new: object) -> Move | None:
    near_zero = _is_number(old) and _is_number(new) and max(abs(old), abs(new)) < _NOISE_BESIDE
    size = _size(old, new, 1 if is_p_value(name) or near_zero else 0)
    return Move(name, old, new, size) if size else None


def moved(kind: Literal["values", "tables"], old: Document, new: Document) -> list[Move]:
    """The results of this kind that both documents have and that differ, largest first."""
    compare = _value_move if kind == "values" else _table_move
    moves = (compare(name, old[kind][name], result) for name, result in new[kind].items() if name in old[kind])
    return sorted(filter(None, moves), key=lambda move: -move.size)


def in_part(value: str | None, name: str) -> str:
    return f"{value}: {name}" if value else name


def flattened(document: Document) -> Document:
    """With the results of a `split`'s parts among its own, each named after its part."""
    parts = document.get("parts", {}).items()
    return document | {
        kind: document[kind] | {in_part(value, name): one for value, part in parts for name, one in part[kind].items()}
        for kind in ("values", "tables")
    }


def results_only_in(document: Document, other: Document) -> list[str]:
    return [name for kind in ("values", "tables") for name in document[kind] if name not in other[kind]]


def statements(document: Document) -> list[str]:
    text = str(document["provenance"].get("spec", ""))
    return [text[start_of(tokens[0]) : end_of(tokens[-1])] for tokens in logical_lines(text) if tokens]


def changed_settings(old: Document, new: Document) -> Iterator[str]:
    """The statements of the resolved specs that differ, each after `-` or `+`."""
    before, after = statements(old), statements(new)
    for action, first, last, start, end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if action != "equal":
            yield from (f"- {line}" for statement in before[first:last] for line in statement.split("\n"))
            yield from (f"+ {line}" for statement in after[start:end] for line in statement.split("\n"))


def _files(document: Document) -> dict[str, Document]:
    provenance = document["provenance"]
    entries = [*(provenance["data"] if isinstance(provenance.get("data"), list) else []), provenance.get("rule")]
    return {str(entry.get("file")): entry for entry in entries if isinstance(entry, dict)}


def changed_files(old: Document, new: Document) -> Iterator[tuple[str, str, str]]:
    """Each input whose contents differ, with what it was and what it is."""

    def described(entry: Document | None) -> str:
        if entry is None:
            return "not read"
        rows = f"{counted(entry['rows'], 'row')}, " if _is_number(entry.get("rows")) else ""
        return f"{rows}sha256 {str(entry.get('sha256'))[:12]}"

    before, after = _files(old), _files(new)
    for name in before | after:
        if before.get(name, {}).get("sha256") != after.get(name, {}).get("sha256"):
            yield name, described(before.get(name)), described(after.get(name))


def changed_checks(old: Document, new: Document) -> Iterator[tuple[str, str, str]]:
    before, after = (
        {
            in_part(check.get("part"), check["expression"]): "passed" if check["passed"] else "failed"
            for check in one["checks"]
        }
        for one in (old, new)
    )
    for expression, outcome in after.items():
        if outcome != before.get(expression, "passed"):
            yield expression, before.get(expression, "not checked"), outcome


def changed_warnings(old: Document, new: Document) -> Iterator[str]:
    """By code, since the numbers in a message move with the data."""
    before, after = (
        {notice["code"]: notice["message"] for notice in one["notices"] if notice["level"] == "warning"}
        for one in (old, new)
    )
    yield from (f"- {message}" for code, message in before.items() if code not in after)
    yield from (f"+ {message}" for code, message in after.items() if code not in before)
