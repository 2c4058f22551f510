"""What a run found: named values and tables, notices, checks, and the data behind the figures."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from ldaspec.errors import Diagnostic
from ldaspec.immutable import immutable
from ldaspec.language.spec import Spec
from ldaspec.language.tables import without_tables
from ldaspec.results.exhibits import Exhibits
from ldaspec.results.notices import Notice
from ldaspec.results.tables import Table, Value

if TYPE_CHECKING:
    from ldaspec.analyses.cases.casebook import Casebook


@immutable
class Check:
    """One `expect`: its text, and the values of the results that it names."""

    expression: str
    passed: bool
    values: Mapping[str, Value | None]
    diagnostic: Diagnostic | None = None  # for a failure
    part: str | None = None  # of a `split`

    def spelt(self, value: float) -> str:
        """Seven digits, or all of them where rounding could make a near miss look like a hit."""
        short = f"{value:.7g}"
        stated = map(float, re.findall(r"\d+\.?\d*(?:[eE][-+]?\d+)?", self.expression))
        others = [abs(other) for other in (*stated, *self.values.values()) if isinstance(other, float)]
        tied = any(other != abs(value) and f"{other:.7g}" == short.lstrip("-") for other in others)
        looks_round = len(Decimal(short).normalize().as_tuple().digits) < 6 and float(short) != value
        return repr(value) if not self.passed and (tied or looks_round) else short


@dataclass
class ResultSet:
    """Results under their dotted names. What couldn't be computed is absent, with an `unavailable` notice.

    `provenance` has `version`, `seed`, `spec` (the resolved text) and `data` (a `file`, `sha256` and `rows` for
    each input). Under `use`, it also has `rule` (its `file`, `sha256` and the provenance of its `training`), the
    results of training are limited to `groups`, `means` and `data.predictors`, and `spec` has the rule's settings.
    """

    spec: Spec
    values: dict[str, Value] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)
    groups: Sequence[str] = ()
    positive: str | None = None  # of two groups
    column_labels: Mapping[str, str] = field(default_factory=dict)  # from `label`, and the file's variable labels
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # from `label`, by column
    group_labels: Mapping[str, str] = field(default_factory=dict)  # the same, by group
    factors: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each group's level of each crossed column
    parts: Mapping[str, ResultSet] = field(default_factory=dict)  # those of a `split` that could be fitted, by value
    part: str = ""  # in one of those, what a report calls it
    exhibits: Exhibits = field(default_factory=Exhibits)
    casebook: Casebook | None = None

    def for_reports(self, **changes: Any) -> ResultSet:
        """A copy that is quick to pickle, without the caller's tables or what a subclass holds beside the results."""
        plain = ResultSet(**{member.name: getattr(self, member.name) for member in fields(ResultSet)} | changes)
        parts = {value: part.for_reports() for value, part in plain.parts.items()}
        return replace(plain, spec=without_tables(plain.spec), parts=parts)

    def notices_about(self, name: str, code: str) -> list[Notice]:
        """The notices with this code that concern a result, or a namespace that holds it."""
        return [notice for notice in self.notices if notice.code == code and notice.concerns(name)]

    def reason_for_absence(self, name: str) -> str | None:
        return next((notice.message for notice in self.notices_about(name, "unavailable")), None)
