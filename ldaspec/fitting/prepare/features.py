"""Features: the columns that a rule sees, as a choice among the data's columns or as combinations of them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.matrices import take_rows
from ldaspec.stats.summary import Summary


@dataclass(frozen=True)
class Features:
    """`x[:, inputs]`, or with a matrix `(x[:, inputs] − centre) @ matrix`.

    `terms` names the predictor behind each feature: an indicator's is its categorical column.
    """

    names: tuple[str, ...]
    terms: tuple[str, ...]
    inputs: Ints
    centre: Floats | None = None
    matrix: Floats | None = None

    def __len__(self) -> int:
        return len(self.names)

    @property
    def numeric(self) -> Ints:
        """The features that are not indicators."""
        return np.flatnonzero([name == term for name, term in zip(self.names, self.terms, strict=True)])

    def by_term(self) -> dict[str, Ints]:
        """The features of each predictor."""
        terms: dict[str, list[int]] = {}
        for feature, term in enumerate(self.terms):
            terms.setdefault(term, []).append(feature)
        return {term: np.array(features) for term, features in terms.items()}

    def apply(self, x: Floats) -> Floats:
        if not np.array_equal(self.inputs, np.arange(x.shape[1])):
            x = take_rows(x.T, self.inputs).T
        return x if self.matrix is None or self.centre is None else (x - self.centre) @ self.matrix

    def summarize(self, summary: Summary) -> Summary:
        summary = summary.take(self.inputs)
        return summary if self.matrix is None or self.centre is None else summary.project(self.centre, self.matrix)

    def carried_back(self, slopes: Floats, constant: float) -> tuple[Floats, float]:
        """A linear function of the features, as one of the `inputs`."""
        if self.matrix is None or self.centre is None:
            return slopes, constant
        return self.matrix @ slopes, constant - float(self.centre @ self.matrix @ slopes)

    def take(self, features: Ints) -> Features:
        """`features` rise."""
        if len(features) == len(self):
            return self
        chosen = features.tolist()
        names, terms = tuple(self.names[i] for i in chosen), tuple(self.terms[i] for i in chosen)
        if self.matrix is None:
            return Features(names, terms, self.inputs[features])
        return replace(self, names=names, terms=terms, matrix=np.ascontiguousarray(self.matrix[:, features]))
