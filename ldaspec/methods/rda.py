"""`rda`: regularized discriminant analysis."""

from dataclasses import dataclass
from typing import Literal

from ldaspec.citations import Work
from ldaspec.methods.method import Rule, Training
from ldaspec.methods.shrinkable import Shrinkable, shrinkage_option
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import option

_FRIEDMAN = Work("Friedman", "Friedman, J. H.", 1989,
    "Regularized discriminant analysis", "Journal of the American Statistical Association, 84", "165–175")  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Rda(Shrinkable):
    kind = "rda"
    doc = "Regularized discriminant analysis, which lies between `qda` and `lda`."
    example = "rda(pooling = 0.5, shrinkage = 0.1)"
    title, short_title = "regularized discriminant analysis", "RDA"
    source = _FRIEDMAN
    needs_group_covariances = True

    pooling: float = option(kinds.SHARE, "The weight of the pooled matrix: 0 is `qda`, and 1 is `lda`.", 0.5)
    shrinkage: float | Literal["auto"] = shrinkage_option(0.1)

    def fit(self, training: Training) -> Rule:
        from ldaspec.rules.quadratic import QuadraticRule

        return QuadraticRule.fit(training, self.kind, self.pooling, self.intensity(training))

    def details(self) -> list[str]:
        return [f"a weight of {self.pooling:.10g} on the pooled covariance matrix", *super().details()]
