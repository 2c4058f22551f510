"""A spec after binding: every option checked, every default filled in, no data read yet."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ldaspec import limits
from ldaspec.errors import Span
from ldaspec.syntax.tree import Node


@dataclass(frozen=True)
class Placed:
    """`span` is None for a default, which the spec doesn't spell out."""

    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Word(Placed):
    """A column name or a label, as it was typed."""

    text: str


@dataclass(frozen=True)
class ColumnRange(Placed):
    first: Word
    last: Word


Columns = tuple[Word | ColumnRange, ...]


@dataclass(frozen=True)
class File(Placed):
    """`path` is ready to open; `written` is the spec's own spelling, which reports and messages show."""

    path: Path
    written: str


@dataclass(frozen=True)
class Source(Placed):
    """A data file, or a glob, with its reading options. None leaves an option to detection."""

    file: File
    sheet: str | int | None = None  # a name, or a position from 1
    missing: tuple[str | float, ...] = ()
    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str | None = None
    skip: int | None = None
    sha256: Word | None = None


@dataclass(frozen=True)
class Note(Placed):
    text: str
    section: str = "summary"


@dataclass(frozen=True)
class Group(Placed):
    column: Word
    order: tuple[Word, ...] | Literal["appearance"] | None = None
    unknown: tuple[Word, ...] = ()
    positive: Word | None = None
    similar: Literal["merge", "keep"] | None = None
    minimum: int = 2


@dataclass(frozen=True)
class Predictors(Placed):
    """`everything` is `all`; `columns` are those named beside it, or in its place."""

    everything: bool = True
    columns: Columns = ()
    excepted: Columns = ()
    categorical: Columns = ()


@dataclass(frozen=True)
class Derive(Placed):
    name: Word
    expression: Node


@dataclass(frozen=True)
class Transform(Placed):
    """`pca` comes last, if at all, and is the only one with `components`."""

    kind: Literal["log", "log10", "sqrt", "clr", "snv", "pca"]
    components: int = 0


@dataclass(frozen=True)
class Method(Placed):
    kind: Literal["lda", "qda", "rda", "logistic", "knn", "tree", "svm", "neural"] = "lda"
    name: str = "lda"
    predictors: Columns | None = None
    shrinkage: float | Literal["auto"] = 0.0  # lda, rda
    pooling: float = 0.5  # rda
    dimensions: int | None = None  # lda
    estimator: Literal["classical", "mcd"] = "classical"  # lda
    cutoff: float | None = None  # logistic
    neighbours: int = 5  # knn

    @property
    def plain(self) -> bool:
        """Textbook LDA or QDA, whose leave-one-out has a closed form."""
        untouched = not self.shrinkage and self.dimensions is None and self.estimator == "classical"
        return self.kind in ("lda", "qda") and untouched

    @property
    def can_be_saved(self) -> bool:
        return self.kind in ("lda", "qda", "rda", "logistic")

    @property
    def held_rows_purpose(self) -> str | None:
        """The entry of `limits.HELD_ROWS` that applies, if fitting it takes every row in memory at once."""
        purpose = "mcd" if self.estimator == "mcd" else self.kind
        return purpose if purpose in limits.HELD_ROWS else None


@dataclass(frozen=True)
class Priors(Placed):
    kind: Literal["equal", "proportional", "given"] = "equal"
    given: tuple[tuple[Word, float], ...] = ()  # positive, not yet rescaled


@dataclass(frozen=True)
class Cost(Placed):
    amount: float
    actual: Word
    predicted: Word


@dataclass(frozen=True)
class Assign(Placed):
    posterior: float = 0.0
    typicality: float = 0.001


@dataclass(frozen=True)
class Threshold:
    scale: Literal["p", "f"] = "p"
    value: float = 0.15


@dataclass(frozen=True)
class Select(Placed):
    direction: Literal["stepwise", "forward", "backward"] = "stepwise"
    enter: Threshold = Threshold()
    stay: Threshold = Threshold()
    keep: Columns = ()


@dataclass(frozen=True)
class Distances(Placed):
    """No measures is `distances none`."""

    measures: tuple[str, ...] = ("mahalanobis",)
    between: Literal["groups", "rows"] = "groups"
    linkage: Literal["average", "single", "complete", "ward"] = "average"


@dataclass(frozen=True)
class Mantel(Placed):
    """Each matrix is a measure's name or a labelled square file."""

    first: str | File
    second: str | File
    permutations: int = 9999


@dataclass(frozen=True)
class Outliers(Placed):
    """`level` is a probability, or for `fixed` a cutoff on D²."""

    rule: Literal["exact", "chi2", "f", "adaptive", "fixed", "none"] = "exact"
    level: float = 0.999
    centre: Literal["group", "overall"] = "group"
    estimator: Literal["classical", "mcd"] = "classical"
    action: Literal["flag", "exclude"] = "flag"

    @property
    def excludes(self) -> bool:
        return self.action == "exclude" and self.rule != "none"


@dataclass(frozen=True)
class Scheme(Placed):
    """One `cv` statement. A holdout has a `share` or a `condition`."""

    kind: Literal["loo", "kfold", "holdout", "by"] = "loo"
    name: str = "cv"
    folds: int = 10
    repeats: int = 1
    share: float | None = None
    condition: Node | None = None
    column: Word | None = None
    permutations: int = 0

    @property
    def deals_at_random(self) -> bool:
        return self.kind == "kfold" or self.share is not None


@dataclass(frozen=True)
class Validate(Placed):
    source: Source
    name: str = "validation"


@dataclass(frozen=True)
class Predict(Placed):
    """A file, or one case as (column, value) pairs."""

    source: Source | None = None
    case: tuple[tuple[Word, float | str], ...] = ()
    to: File | None = None


@dataclass(frozen=True)
class Plot(Placed):
    """`axes` are columns, or for `scores` functions such as `LD1`; `regions` takes either."""

    kind: Literal["scatter", "scores", "histogram", "regions"]
    axes: tuple[Word, ...]
    ellipse: float | None = 0.95
    caption: str | None = None


@dataclass(frozen=True)
class Report(Placed):
    """One output file. `template` is a name, or a folder that is ready to open."""

    file: File
    template: str | Path = "default"
    sections: tuple[str, ...] | None = None
    paper: Literal["a4", "letter"] = "a4"
    digits: int | None = None
    figures: File | None = None


@dataclass(frozen=True)
class Spec:
    """A checked analysis, from `ldaspec.parse`. It reads no data until it is run."""

    title: str
    path: Path | None = None
    included: tuple[Path, ...] = ()
    author: str | None = None
    notes: tuple[Note, ...] = ()
    data: Source | None = None
    use: File | None = None
    id: Word | None = None
    group: Group | None = None
    subject: Word | None = None
    predictors: Predictors = Predictors()
    labels: tuple[tuple[Word, str], ...] = ()
    derives: tuple[Derive, ...] = ()  # each after those that it uses
    filters: tuple[Node, ...] = ()
    missing: Literal["drop", "error", "available"] = "drop"
    weights: Word | None = None
    transforms: tuple[Transform, ...] = ()
    standardize: bool = True
    methods: tuple[Method, ...] = ()  # empty without `group`
    priors: Priors = Priors()
    costs: tuple[Cost, ...] = ()
    assign: Assign = Assign()
    select: Select | None = None
    flip: tuple[Word, ...] = ()  # each spelt `LD1`, `LD2`…
    distances: Distances = Distances()
    mantel: Mantel | None = None
    outliers: Outliers = Outliers()
    schemes: tuple[Scheme, ...] = ()  # the default is filled in; empty for `cv none`
    validations: tuple[Validate, ...] = ()
    predictions: tuple[Predict, ...] = ()
    save: File | None = None
    seed: int = 1
    expectations: tuple[Node, ...] = ()
    plots: tuple[Plot, ...] = ()
    reports: tuple[Report, ...] = ()  # the default pair is filled in for a spec with a path
    exports: tuple[File, ...] = ()
    places: Mapping[str, Span] = field(default_factory=dict, compare=False, repr=False)  # first of each keyword

    @property
    def pca(self) -> Transform | None:
        return next((step for step in self.transforms if step.kind == "pca"), None)

    @property
    def learns_preparation(self) -> bool:
        """Whether anything before the method itself is learned from the data."""
        return bool(self.select or self.pca or self.outliers.excludes)

    @property
    def shuffles_rows(self) -> bool:
        return any(scheme.deals_at_random or scheme.permutations for scheme in self.schemes)

    @property
    def plain(self) -> bool:
        """Whether every method is textbook LDA or QDA, on predictors and rows that the data didn't choose."""
        return all(method.plain for method in self.methods) and not self.learns_preparation

    def has_closed_form(self, scheme: Scheme) -> bool:
        """Whether the scheme is a leave-one-out that needs no refitting."""
        return scheme.kind == "loo" and self.plain and not self.subject
