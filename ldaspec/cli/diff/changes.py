"""Finds what differs between two results documents."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from ldaspec.results.catalogue import is_p_value
from ldaspec.syntax.spelling import format_label
from ldaspec.syntax.tokens import end_of, logical_lines, start_of
from ldaspec.wording import counted, listed

# Row order, threads and machines change the last few digits of a result, and of what should be 0 beside larger numbers.
_RELATIVE_NOISE = 1e-8
_NOISE_BESIDE = 1e-12


@dataclass(frozen=True)
class Move:
    """A value, or the cell of a table that moved most. `size` is the change relative to the numbers' own scale."""

    name: str
    old: Any
    new: Any
    size: float
    remark: str = ""


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _size(old: Any, new: Any, scale: float) -> float:
    """0 for no change beyond rounding, up to 2 for a change of sign; 1 for a change in anything but a number."""
    if not (_is_number(old) and _is_number(new)):
        return float(old != new)
    exact = isinstance(old, int) and isinstance(new, int)
    if old == new or (not exact and math.isclose(old, new, rel_tol=_RELATIVE_NOISE, abs_tol=_NOISE_BESIDE * scale)):
        return 0.0
    return abs(new - old) / max(scale, abs(old), abs(new))


def numbered(labels: Iterable[str]) -> list[tuple[str, int]]:
    """Ids may repeat, so each goes with how many times it has come up."""
    seen: Counter[str] = Counter()
    keys = []
    for label in labels:
        seen[label] += 1
        keys.append((label, seen[label]))
    return keys


def _came_and_went(noun: str, old: dict[tuple[str, int], Any], new: dict[tuple[str, int], Any]) -> Iterator[str]:
    for verb, keys in (("added", new.keys() - old.keys()), ("removed", old.keys() - new.keys())):
        if keys:
            named = listed(sorted(label for label, _ in keys), most=3)
            yield f"{noun if len(keys) == 1 else f'{noun}s'} {verb}: {named}"


def _table_move(name: str, old: dict[str, Any], new: dict[str, Any]) -> Move | None:
    old_rows, new_rows = (dict(zip(numbered(one["rows"]), one["values"], strict=True)) for one in (old, new))
    old_columns, new_columns = (
        {key: index for index, key in enumerate(numbered(one["columns"]))} for one in (old, new)
    )
    rows = [row for row in new_rows if row in old_rows]
    largest, changed = (0.0, "", "", None, None), 0
    for column in (column for column in new_columns if column in old_columns):
        pairs = [(old_rows[row][old_columns[column]], new_rows[row][new_columns[column]]) for row in rows]
        scale = max((abs(value) for pair in pairs for value in pair if _is_number(value)), default=0)
        # P-values are sized by their plain difference, or 1e-30 against 1e-20 would top every list.
        scale = 1 if is_p_value(name) or is_p_value(column[0]) else scale
        for row, (before, after) in zip(rows, pairs, strict=True):
            if size := _size(before, after, scale):
                changed += 1
                largest = max(largest, (size, row[0], column[0], before, after), key=lambda cell: cell[0])
    remarks = [f"{counted(changed, 'cell')} changed"] if changed > 1 else []
    remarks += [*_came_and_went("row", old_rows, new_rows), *_came_and_went("column", old_columns, new_columns)]
    if not changed:
        return Move(name, "", "", 0.0, "; ".join(remarks)) if remarks else None
    size, row_label, column_label, before, after = largest
    return Move(
        f"{name}[{format_label(row_label)}, {format_label(column_label)}]", before, after, size, "; ".join(remarks)
    )


def _largest_first(moves: Iterable[Move | None]) -> list[Move]:
    return sorted(filter(None, moves), key=lambda move: -move.size)


def _value_move(name: str, old: Any, new: Any) -> Move | None:
    near_zero = _is_number(old) and _is_number(new) and max(abs(old), abs(new)) < _NOISE_BESIDE
    size = _size(old, new, 1 if is_p_value(name) or near_zero else 0)
    return Move(name, old, new, size) if size else None


def moved_values(old: dict[str, Any], new: dict[str, Any]) -> list[Move]:
    before = old["values"]
    return _largest_first(_value_move(name, before[name], one) for name, one in new["values"].items() if name in before)


def moved_tables(old: dict[str, Any], new: dict[str, Any]) -> list[Move]:
    before = old["tables"]
    return _largest_first(_table_move(name, before[name], one) for name, one in new["tables"].items() if name in before)


def results_only_in(document: dict[str, Any], other: dict[str, Any]) -> list[str]:
    return [name for kind in ("values", "tables") for name in document[kind] if name not in other[kind]]


def statements(document: dict[str, Any]) -> list[str]:
    text = str(document["provenance"].get("spec", ""))
    return [text[start_of(tokens[0]) : end_of(tokens[-1])] for tokens in logical_lines(text) if tokens]


def changed_settings(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    """The statements of the resolved specs that differ, each after `-` or `+`."""
    before, after = statements(old), statements(new)
    for action, first, last, start, end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if action != "equal":
            yield from (f"- {line}" for statement in before[first:last] for line in statement.split("\n"))
            yield from (f"+ {line}" for statement in after[start:end] for line in statement.split("\n"))


def _files(document: dict[str, Any]) -> dict[str, dict[str, Any]]:
    provenance = document["provenance"]
    entries = [*(provenance["data"] if isinstance(provenance.get("data"), list) else []), provenance.get("rule")]
    return {str(entry.get("file")): entry for entry in entries if isinstance(entry, dict)}


def changed_files(old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Each input whose contents differ, with what it was and what it is."""

    def described(entry: dict[str, Any] | None) -> str:
        if entry is None:
            return "not read"
        rows = f"{counted(entry['rows'], 'row')}, " if _is_number(entry.get("rows")) else ""
        return f"{rows}sha256 {str(entry.get('sha256'))[:12]}"

    before, after = _files(old), _files(new)
    for name in before | after:
        if before.get(name, {}).get("sha256") != after.get(name, {}).get("sha256"):
            yield name, described(before.get(name)), described(after.get(name))


def changed_checks(old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    before, after = (
        {check["expression"]: "passed" if check["passed"] else "failed" for check in one["checks"]}
        for one in (old, new)
    )
    for expression, outcome in after.items():
        if outcome != before.get(expression, "passed"):
            yield expression, before.get(expression, "not checked"), outcome


def changed_warnings(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    """By code, since the numbers in a message move with the data."""
    before, after = (
        {notice["code"]: notice["message"] for notice in one["notices"] if notice["level"] == "warning"}
        for one in (old, new)
    )
    yield from (f"- {message}" for code, message in before.items() if code not in after)
    yield from (f"+ {message}" for code, message in after.items() if code not in before)
