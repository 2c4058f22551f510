"""What `lda` and `rda` share: covariances that can be shrunk towards their diagonal."""

from decimal import Decimal
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ldaspec.citations import Work
from ldaspec.immutable import immutable
from ldaspec.methods.method import Method, Training
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import option

_SCHAFER = Work("Schäfer & Strimmer", "Schäfer, J., & Strimmer, K.", 2005,
    "A shrinkage approach to large-scale covariance matrix estimation and implications for functional genomics",
    "Statistical Applications in Genetics and Molecular Biology, 4", "Article 32")  # fmt: skip


def shrinkage_option(default: float | None, quiet: bool = False, more: str = "") -> Any:
    doc = "How far the covariances are drawn towards 0; `auto` estimates it from the data."
    return option(kinds.or_word(kinds.SHARE, "auto"), f"{doc} {more}".strip(), default, quiet=quiet)


@immutable(kw_only=True)
class Shrinkable(Method):
    """A Gaussian method with a `shrinkage` option, which lets it take more predictors than there are rows."""

    other_works: ClassVar[tuple[Work, ...]] = (_SCHAFER,)
    can_be_saved = gaussian = True

    if TYPE_CHECKING:  # a subclass declares the option, in its own place and with its own default
        shrinkage: float | Literal["auto"] | None

    def intensity(self, training: Training) -> float:
        return training.estimated_shrinkage() if self.shrinkage == "auto" else self.shrinkage or 0.0

    @property
    def needs_full_rank(self) -> bool:
        return self.shrinkage == 0

    @property
    def passes(self) -> int:
        return (self.shrinkage == "auto") + (self.most_rows is not None)

    @property
    def learned_settings(self) -> tuple[str, ...]:
        return ("the shrinkage",) if self.shrinkage == "auto" else ()

    def details(self) -> list[str]:
        if not self.shrinkage:
            return []
        amount = (
            f"an estimated amount {_SCHAFER.citation}"
            if self.shrinkage == "auto"
            else format(Decimal(f"{self.shrinkage:.10g}"), "f")
        )
        return [f"covariances shrunk towards their diagonal by {amount}"]
