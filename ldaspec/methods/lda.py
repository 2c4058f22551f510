"""`lda`: linear discriminant analysis."""

from typing import Literal

from ldaspec import limits
from ldaspec.citations import Work
from ldaspec.immutable import immutable
from ldaspec.methods.method import Rule, Training
from ldaspec.methods.shrinkable import Shrinkable, shrinkage_option
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import option
from ldaspec.wording import some

# fmt: off
_FISHER = Work("Fisher", "Fisher, R. A.", 1936,
    "The use of multiple measurements in taxonomic problems", "Annals of Eugenics, 7", "179–188")
MCD = Work("Hubert et al.", "Hubert, M., Rousseeuw, P. J., & Verdonck, T.", 2012,
    "A deterministic algorithm for robust location and scatter",
    "Journal of Computational and Graphical Statistics, 21", "618–637")
# fmt: on
ESTIMATOR = kinds.choice("classical", "mcd")


@immutable(kw_only=True)
class Lda(Shrinkable):
    kind = "lda"
    is_linear = True
    doc = "Linear discriminant analysis: the groups share one covariance matrix."
    example = "lda(shrinkage = auto)"
    title, short_title = "linear discriminant analysis", "LDA"
    source, other_works = _FISHER, (*Shrinkable.other_works, MCD)

    shrinkage: float | Literal["auto"] = shrinkage_option(0.0, quiet=True)
    dimensions: int | None = option(
        kinds.whole(1, limits.GROUPS), "Classifies on this many discriminant functions only.", None
    )
    estimator: Literal["classical", "mcd"] = option(
        ESTIMATOR, "`mcd` gives means and covariances that resist outliers.", "classical", quiet=True
    )

    def fit(self, training: Training) -> Rule:
        from ldaspec.rules.linear import LinearRule

        summary = training.robust_fit("method").summary if self.estimator == "mcd" else training.summary
        rule = LinearRule.of(summary, self.intensity(training))
        return rule if self.dimensions is None else rule.reduced(self.dimensions)

    @property
    def plain(self) -> bool:
        return not self.shrinkage and self.dimensions is None and self.estimator == "classical"

    @property
    def most_rows(self) -> int | None:
        return limits.HELD_ROWS if self.estimator == "mcd" else None

    def details(self) -> list[str]:
        reduced = [some(self.dimensions, "discriminant function")] if self.dimensions else []
        robust = [f"minimum covariance determinant estimates {MCD.citation}"] if self.estimator == "mcd" else []
        return [*super().details(), *reduced, *robust]
