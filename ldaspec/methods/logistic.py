"""`logistic`: binary and multinomial logistic regression."""

from ldaspec.immutable import immutable
from ldaspec.methods.method import Method, Rule, Training
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import option


@immutable(kw_only=True)
class Logistic(Method):
    kind = "logistic"
    doc = "Logistic regression, binary or multinomial."
    example = "logistic(cutoff = 0.43)"
    title = short_title = "logistic regression"
    can_be_saved = is_linear = needs_full_rank = True
    passes = None

    cutoff: float | None = option(
        kinds.PROBABILITY, "For two groups: the fitted probability that decides, ignoring priors.", None
    )

    def fit(self, training: Training) -> Rule:
        from ldaspec.rules.newton import fit_logistic

        return fit_logistic(training, as_fitted=self.cutoff is not None)

    @property
    def probability_cutoff(self) -> float | None:
        return self.cutoff

    def title_for(self, groups: int) -> str:
        return f"multinomial {self.title}" if groups > 2 else self.title

    def details(self) -> list[str]:
        return [] if self.cutoff is None else [f"a probability cutoff of {self.cutoff:.10g}"]
