"""What figures need and no table holds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from ldaspec.immutable import immutable

if TYPE_CHECKING:
    from ldaspec.arrays import Flags, Floats, Ints


@immutable
class Sample:
    """The used rows that figures show, in file order: all of them, or a seeded sample out of `total`."""

    total: int
    ids: list[str]
    group: Ints  # positions among the groups; all 0 without `group`
    weight: Floats
    columns: Mapping[str, Floats]  # `data.candidates`, after `transform`, and each column that a `plot` names
    scores: Floats  # rows × LD1…, with no columns where there is no function


@immutable
class ClassifiedRows:
    """What the main method's full fit makes of some rows of the sample, which are spread evenly through it."""

    positions: Ints  # in the sample
    predicted: Ints
    posterior: Floats  # rows × groups


@immutable
class OutlierPoints:
    """The sample's rows and those with the largest D², in file order, out of `total`."""

    total: int
    ids: list[str]
    row: Ints  # from 1
    group: Ints
    d2: Floats
    cutoff: Floats  # infinite where the adaptive rule flags nothing
    flagged: Flags
    tail: Floats  # the share of all the rows that lie further out, which places each on a Q-Q plot
    predictors: int


@immutable
class Dendrogram:
    """A hierarchical clustering of the groups or the rows."""

    labels: list[str]
    merges: Floats  # SciPy's linkage matrix: two clusters, height and size for each step


@immutable
class Curve:
    """An ROC curve has x = 1 − specificity and y = sensitivity; a trade-off has x = coverage and y = accuracy."""

    x: Floats
    y: Floats
    thresholds: Floats | None = None  # a trade-off's `assign posterior`


@immutable
class EquationTerms:
    """The terms of the main rule's equation, if they are few enough to write out, in a sample of the used rows."""

    rows: Floats
    kinds: list[str]  # `predictor`, which any transforms of single rows have changed, `covariate` or `indicator`


@immutable
class Spectra:
    """The groups' means along predictors whose `names` are numbers, in the rising order of those `positions`."""

    names: list[str]
    positions: Floats
    means: Floats  # groups × predictors, after `transform` but before any components


class Regions(Protocol):
    """The main method's decision over a plane."""

    def groups_at(self, x: Floats, y: Floats) -> Ints: ...


@dataclass
class Exhibits:
    """The data behind a run's figures. Curves are keyed by `M.E`, such as `lda.cv`."""

    sample: Sample | None = None
    classified: ClassifiedRows | None = None
    outliers: OutlierPoints | None = None
    dendrogram: Dendrogram | None = None
    equation: EquationTerms | None = None
    subsets: list[list[str]] = field(default_factory=list)  # the names in each row of `selection.subsets`
    spectra: Spectra | None = None
    roc: dict[str, Curve] = field(default_factory=dict)
    gains: dict[str, Curve] = field(default_factory=dict)  # x is the share of cases, and y the share captured
    tradeoff: dict[str, Curve] = field(default_factory=dict)
    planes: Mapping[tuple[str, str], Regions] = field(default_factory=dict)  # by the names of their two axes
