"""Features: the columns that a rule sees, as a choice among the data's columns or as combinations of them."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.fitting.prepare.adjustment import Adjustment
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import strips, take_rows
from ldaspec.stats.summary import Summary


@immutable(eq=False)
class Features:
    """`x[:, inputs]`, or with a matrix `(x[:, inputs] − centre) @ matrix`.

    `terms` names the predictor behind each feature: an indicator's is its categorical column. With an `adjustment`, the
    inputs end in the covariates, and it comes before any matrix.
    """

    names: tuple[str, ...]
    terms: tuple[str, ...]
    inputs: Ints
    centre: Floats | None = None
    matrix: Floats | None = None
    adjustment: Adjustment | None = None

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def numeric(self) -> Ints:
        """The features that are not indicators."""
        return np.flatnonzero([name == term for name, term in zip(self.names, self.terms, strict=True)])

    @property
    def are_columns(self) -> bool:
        """Whether they are columns of the data as they stand, so that nothing about them was fitted."""
        return self.matrix is None and self.adjustment is None

    @property
    def covariates(self) -> Ints:
        return self.inputs[self.adjustment.measured if self.adjustment else len(self.inputs) :]

    def by_term(self) -> dict[str, Ints]:
        """The features of each predictor."""
        terms: dict[str, list[int]] = {}
        for feature, term in enumerate(self.terms):
            terms.setdefault(term, []).append(feature)
        return {term: np.array(features) for term, features in terms.items()}

    def apply(self, x: Floats) -> Floats:
        if not np.array_equal(self.inputs, np.arange(x.shape[1])):
            x = take_rows(x.T, self.inputs).T
        x = self.adjustment.apply(x) if self.adjustment else x
        if self.matrix is None or self.centre is None:
            return x
        values = np.empty((len(x), len(self)))
        for strip in strips(len(x), x.shape[1], fewest=64):
            np.matmul(x[strip] - self.centre, self.matrix, out=values[strip])
        return values

    def summarize(self, summary: Summary) -> Summary:
        if self in summary.remembered:
            return summary.remembered[self]
        taken = summary.take(self.inputs)
        taken = self.adjustment.summarize(taken) if self.adjustment else taken
        if self.matrix is None or self.centre is None:
            return taken
        return summary.remembered.setdefault(self, taken.project(self.centre, self.matrix))

    def carried_back(self, slopes: Floats, constant: float) -> tuple[Floats, float]:
        """A linear function of the features, as one of the `inputs`."""
        if self.matrix is not None and self.centre is not None:
            slopes, constant = self.matrix @ slopes, constant - float(self.centre @ self.matrix @ slopes)
        return self.adjustment.carried_back(slopes, constant) if self.adjustment else (slopes, constant)

    def take(self, features: Ints) -> Features:
        """`features` rise."""
        if len(features) == len(self):
            return self
        chosen = features.tolist()
        names, terms = tuple(self.names[i] for i in chosen), tuple(self.terms[i] for i in chosen)
        if self.matrix is None:
            inputs = np.concatenate([self.inputs[features], self.covariates])
            return Features(names, terms, inputs, adjustment=self.adjustment and self.adjustment.take(features))
        return replace(self, names=names, terms=terms, matrix=np.ascontiguousarray(self.matrix[:, features]))
