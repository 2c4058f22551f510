"""Putting numbers into a result set, as built-in types and under the catalogue's titles."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any, Literal

import numpy as np

from ldaspec.analyses.result_set import Entry, Notice, ResultSet, Table
from ldaspec.errors import Undefined
from ldaspec.results.catalogue import BY_PATTERN
from ldaspec.wording import listed, quoted

_COUNTS = frozenset(["n", "correct", "size", "folds", "df", "df1", "df2", "assigned", "undetermined", "atypical"])


def _entry(value: Any, count: bool = False) -> Entry:
    """None for an undefined number, and an int for a count that is whole."""
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, float):
        return value
    if not isfinite(value):
        return None
    return int(value) if count and value.is_integer() else value + 0.0


@dataclass(frozen=True)
class Recorder:
    """Takes the catalogue's patterns as names, and fills in `M` and `E`."""

    results: ResultSet
    method: str = "M"
    evaluation: str = "E"

    def of(self, method: str = "M", evaluation: str = "E") -> Recorder:
        return replace(self, method=method, evaluation=evaluation)

    def name(self, pattern: str) -> str:
        return ".".join({"M": self.method, "E": self.evaluation}.get(part, part) for part in pattern.split("."))

    def value(self, pattern: str, value: Any, count: bool = False) -> None:
        assert pattern in BY_PATTERN
        if (entry := list(value) if isinstance(value, tuple) else _entry(value, count)) is not None:
            self.results.values[self.name(pattern)] = entry

    def counts(self, namespace: str, **counts: Any) -> None:
        for name, count in counts.items():
            self.value(f"{namespace}.{name}", count, count=True)

    def table(
        self,
        pattern: str,
        rows: Iterable[object],
        values: Any,
        columns: Sequence[str] | None = None,
        count: bool = False,
    ) -> None:
        """Without `columns`, they are the catalogue's."""
        entry = BY_PATTERN[pattern]
        if columns is not None and not count and isinstance(values, np.ndarray) and values.dtype == float:
            cells = np.where(np.isfinite(values), values + 0.0, np.array(None)).tolist()
        else:
            names = entry.columns.split() if columns is None else columns
            whole = [count or (columns is None and name in _COUNTS) for name in names]
            cells = [[_entry(*cell) for cell in zip(row, whole, strict=True)] for row in values]
        labels = entry.columns.split() if columns is None else list(columns)
        self.results.tables[self.name(pattern)] = Table(entry.title, list(map(str, rows)), labels, cells)

    def notice(self, code: str, level: Literal["warning", "info"], message: str, about: str = "") -> None:
        self.notices([Notice(code, level, message, about)])

    def notices(self, notices: Iterable[Notice]) -> None:
        self.results.notices.extend(notice for notice in notices if notice not in self.results.notices)

    def unavailable(self, pattern: str, what: str, why: Undefined, level: Literal["warning", "info"] = "info") -> None:
        fix = f" To get it, {why.fix}." if why.fix else ""
        self.notice("unavailable", level, f"{what} can't be computed: {why.reason}.{fix}", self.name(pattern))

    @contextmanager
    def attempt(self, pattern: str, what: str, level: Literal["warning", "info"] = "info") -> Iterator[None]:
        """What is undefined for these data is left out with its reason, and the rest still runs."""
        try:
            yield
        except Undefined as why:
            self.unavailable(pattern, what, why, level)


def labelled(codes: Any, labels: Sequence[str]) -> list[str | None]:
    """A negative code has no label."""
    return [labels[code] if code >= 0 else None for code in codes.tolist()]


def named_cases(ids: Iterable[object], noun: str) -> str:
    """`rows 3 and 7` for numbers, which alone would read as counts; other ids as they are."""
    names = list(map(str, ids))
    if names and all(name.isdigit() for name in names):
        return f"{noun}{'s' * (len(names) > 1)} {listed(names)}"
    return quoted(names)
