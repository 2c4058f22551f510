"""`rda`: regularized discriminant analysis."""

from collections.abc import Sequence
from itertools import product
from typing import Literal

from ldaspec.citations import Work
from ldaspec.immutable import immutable
from ldaspec.methods.method import Candidate, Floats, Rule, Training
from ldaspec.methods.shrinkable import Shrinkable, shrinkage_option
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import option

_FRIEDMAN = Work("Friedman", "Friedman, J. H.", 1989,
    "Regularized discriminant analysis", "Journal of the American Statistical Association, 84", "165–175")  # fmt: skip
# Some shrinkage is always left, so that the rule can be fitted whatever the rank of the data.
_TRIED = {
    "pooling": (1.0, 0.6, 0.2, 0.0),
    "shrinkage": (1.0, 0.8, 0.5, 0.25, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5, 1e-6),
}


@immutable(kw_only=True)
class Rda(Shrinkable):
    kind = "rda"
    doc = "Regularized discriminant analysis, which lies between `qda` and `lda`."
    example = "rda(pooling = 0.5, shrinkage = 0.1)"
    title, short_title = "regularized discriminant analysis", "RDA"
    source = _FRIEDMAN
    needs_group_covariances = True

    pooling: float | Literal["auto"] = option(
        kinds.or_word(kinds.SHARE, "auto"),
        "The weight of the pooled matrix: 0 is `qda`, 1 is `lda`, and `auto` tunes it.",
        "auto",
    )
    shrinkage: float | Literal["auto"] | None = shrinkage_option(None, more="Without it, it is tuned.")

    def fit(self, training: Training) -> Rule:
        from ldaspec.rules.quadratic import QuadraticRule

        assert self.pooling != "auto"
        return QuadraticRule.fit(training, self.kind, self.pooling, self.intensity(training))

    @property
    def open_options(self) -> tuple[str, ...]:
        # `shrinkage = auto` is an estimate by formula, as it is for `lda`.
        return ("pooling",) * (self.pooling == "auto") + ("shrinkage",) * (self.shrinkage is None)

    def candidates(self, training: Training) -> Sequence[Candidate]:
        names = self.open_options
        return [dict(zip(names, values, strict=True)) for values in product(*(_TRIED[name] for name in names))]

    def try_out(self, candidates: Sequence[Candidate], training: Training, x: Floats) -> Floats:
        import numpy as np

        from ldaspec.rules.paths import by_shrinkage

        poolings = _TRIED["pooling"] if self.pooling == "auto" else [self.pooling]
        shrinkages = np.array(_TRIED["shrinkage"] if self.shrinkage is None else [self.intensity(training)])
        return np.concatenate([by_shrinkage(training.summary, pooling, shrinkages, x) for pooling in poolings])

    @property
    def judging_pooling(self) -> float:
        return 0.5 if self.pooling == "auto" else self.pooling

    def details(self) -> list[str]:
        weight = [] if self.pooling == "auto" else [f"a weight of {self.pooling:.10g} on the pooled covariance matrix"]
        return [*weight, *super().details()]
