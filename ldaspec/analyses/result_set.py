"""What a run found: named values and tables, notices, checks, and the data behind the figures."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal

from ldaspec.errors import Diagnostic
from ldaspec.language.spec import Spec

if TYPE_CHECKING:
    from ldaspec.arrays import Flags, Floats, Ints

# Built-in types only, and None where a number is undefined: these go to JSON and to sandboxed templates as they are.
Entry = float | int | str | bool | None
Value = float | int | str | bool | list[str]


@dataclass(frozen=True)
class Table:
    """Labels are text. Row labels that are ids may repeat."""

    title: str
    rows: list[str]
    columns: list[str]
    values: list[list[Entry]]

    def cell(self, row: str, column: str) -> Entry:
        return self.values[self.rows.index(row)][self.columns.index(column)]

    def column(self, name: str) -> list[Entry]:
        index = self.columns.index(name)
        return [row[index] for row in self.values]


@dataclass(frozen=True)
class Notice:
    """`message` gives the cause, its consequence and the fix; names and spec lines in it stand in backticks.

    `about` is the result or namespace that an `unavailable` or `not_valid` notice concerns. For the latter, `cause`
    is a clause that the report can put after "because".
    """

    code: str
    level: Literal["warning", "info"]
    message: str
    about: str = ""
    cause: str = ""


@dataclass(frozen=True)
class Check:
    """One `expect`: its text, and the values of the results that it names."""

    expression: str
    passed: bool
    values: Mapping[str, Value | None]
    diagnostic: Diagnostic | None = None  # for a failure

    def spelt(self, value: float) -> str:
        """Seven digits, or all of them where rounding could make a near miss look like a hit."""
        short = f"{value:.7g}"
        stated = map(float, re.findall(r"\d+\.?\d*(?:[eE][-+]?\d+)?", self.expression))
        others = [abs(other) for other in (*stated, *self.values.values()) if isinstance(other, float)]
        tied = any(other != abs(value) and f"{other:.7g}" == short.lstrip("-") for other in others)
        looks_round = len(Decimal(short).normalize().as_tuple().digits) < 6 and float(short) != value
        return repr(value) if not self.passed and (tied or looks_round) else short


@dataclass(frozen=True)
class Sample:
    """The used rows that figures show, in file order: all of them, or a seeded sample out of `total`."""

    total: int
    ids: list[str]
    group: Ints  # positions among the groups; all 0 without `group`
    weight: Floats
    columns: Mapping[str, Floats]  # `data.candidates`, after `transform`, and each column that a `plot` names
    scores: Floats  # rows × LD1…, with no columns where there is no function


@dataclass(frozen=True)
class OutlierPoints:
    """The sample's rows and those with the largest D², in file order, out of `total`."""

    total: int
    ids: list[str]
    row: Ints  # from 1
    group: Ints
    d2: Floats
    cutoff: Floats  # infinite where the adaptive rule flags nothing
    flagged: Flags
    chi2_quantile: Floats  # where each row belongs on a Q-Q plot
    predictors: int


@dataclass(frozen=True)
class Dendrogram:
    labels: list[str]
    merges: Floats  # SciPy's linkage matrix: two clusters, height and size for each step


@dataclass(frozen=True)
class Curve:
    """An ROC curve has x = 1 − specificity and y = sensitivity; a trade-off has x = coverage and y = accuracy."""

    x: Floats
    y: Floats
    thresholds: Floats | None = None  # a trade-off's `assign posterior`


@dataclass
class Exhibits:
    """What figures need and no table holds. Curves are keyed by `M.E`, such as `lda.cv`."""

    sample: Sample | None = None
    outliers: OutlierPoints | None = None
    dendrogram: Dendrogram | None = None
    roc: dict[str, Curve] = field(default_factory=dict)
    tradeoff: dict[str, Curve] = field(default_factory=dict)
    # decide(x_name, y_name, x, y) gives the main method's group at each point. For two functions it looks at the
    # plane that they span through the overall mean; for two predictors it uses the rule on those two alone.
    decide: Callable[[str, str, Floats, Floats], Ints] | None = None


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
    exhibits: Exhibits = field(default_factory=Exhibits)

    def notices_about(self, name: str, code: str) -> list[Notice]:
        """The notices with this code that concern a result, or a namespace that holds it."""
        return [
            notice
            for notice in self.notices
            if notice.code == code and any(f"{name}.".startswith(f"{part}.") for part in notice.about.split(", "))
        ]

    def reason_for_absence(self, name: str) -> str | None:
        return next((notice.message for notice in self.notices_about(name, "unavailable")), None)
