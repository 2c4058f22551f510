"""Putting numbers into a run's results, as built-in types and as the catalogue declares them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from math import isfinite
from typing import Any

import numpy as np

from ldaspec.errors import Undefined
from ldaspec.immutable import immutable
from ldaspec.results.catalogue import BY_PATTERN, TableResult, ValueResult, full_name
from ldaspec.results.exhibits import Exhibits
from ldaspec.results.notices import Level, Notice, unavailable
from ldaspec.results.tables import Entry, Table, Value


def _entry(value: Any, count: bool) -> Entry:
    """None for an undefined number, and an int for a count that is whole."""
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, float):
        return value
    if not isfinite(value):
        return None
    return int(value) if count and value.is_integer() else value + 0.0


@immutable
class Recorder:
    """Writes into a result set. It takes the catalogue's patterns as names, and fills in `M` and `E`."""

    values: dict[str, Value]
    tables: dict[str, Table]
    notices: list[Notice]
    exhibits: Exhibits
    method: str = "M"
    evaluation: str = "E"

    def of(self, method: str = "M", evaluation: str = "E") -> Recorder:
        return replace(self, method=method, evaluation=evaluation)

    def name(self, pattern: str) -> str:
        return full_name(pattern, self.method, self.evaluation)

    def value(self, pattern: str, value: Any) -> None:
        """An undefined number is left out."""
        declared = BY_PATTERN[pattern]
        assert isinstance(declared, ValueResult)
        entry = list(value) if declared.kind == "names" else _entry(value, declared.kind == "count")
        if entry is not None:
            self.values[self.name(pattern)] = entry

    def number(self, pattern: str) -> float:
        """A number that has already been recorded."""
        value = self.values[self.name(pattern)]
        assert isinstance(value, float | int)
        return value

    def several(self, namespace: str, **values: Any) -> None:
        for name, value in values.items():
            self.value(f"{namespace}.{name}", value)

    def table(self, pattern: str, rows: Iterable[object], values: Any, columns: Sequence[str] | None = None) -> None:
        """Without `columns`, they are the catalogue's."""
        declared = BY_PATTERN[pattern]
        assert isinstance(declared, TableResult)
        labels = list(declared.columns.labels if columns is None else columns)
        counts = [declared.counts or label in declared.columns.counts for label in labels]
        if isinstance(values, np.ndarray) and values.dtype == float:
            finite, unsigned = np.isfinite(values), values + 0.0
            cells = (unsigned if finite.all() else np.where(finite, unsigned, np.array(None))).tolist()
            for at, row in product(np.flatnonzero(counts).tolist(), cells):
                row[at] = _entry(row[at], count=True)
        else:
            cells = [[_entry(*cell) for cell in zip(row, counts, strict=True)] for row in values]
        self.tables[self.name(pattern)] = Table(declared.title, list(map(str, rows)), labels, cells)

    def note(self, *notices: Notice) -> None:
        for notice in notices:
            if (named := notice.on(*map(self.name, notice.about))) not in self.notices:
                self.notices.append(named)

    def unavailable(self, patterns: str, what: str, why: Undefined, level: Level = "info") -> None:
        """`patterns` are results or namespaces, with spaces between them."""
        self.note(replace(unavailable(what, why.reason, why.fix), level=level, about=tuple(patterns.split())))

    @contextmanager
    def attempt(self, patterns: str, what: str, level: Level = "info") -> Iterator[None]:
        """What is undefined for these data is left out with its reason, and the rest still runs."""
        try:
            yield
        except Undefined as why:
            self.unavailable(patterns, what, why, level)


def labelled(codes: Any, labels: Sequence[str]) -> list[str | None]:
    """A negative code has no label."""
    return [labels[code] if code >= 0 else None for code in codes.tolist()]
