"""`tree`: a pruned classification tree."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal

from ldaspec.immutable import immutable
from ldaspec.methods.method import Candidate, Floats, Learner, Rule, Training
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import option

if TYPE_CHECKING:
    from ldaspec.rules.learned import LearnedRule

_TRIED = (0.05, 0.03, 0.02, 0.01, 0.005, 0.002, 0.001, 5e-4, 2e-4, 1e-4)


@immutable(kw_only=True)
class Tree(Learner):
    kind = "tree"
    doc = "A classification tree."
    example = "tree(pruning = 0.01)"
    title, short_title = "a classification tree", "the tree"
    gains_from_threads = True

    pruning: float | Literal["auto"] = option(
        kinds.or_word(kinds.SHARE, "auto"),
        "The fall in Gini impurity that each leaf has to earn; `auto` tunes it.",
        "auto",
    )

    def fit(self, training: Training) -> Rule:
        assert self.pruning != "auto"
        return _grown(training, self.pruning)

    @property
    def open_options(self) -> tuple[str, ...]:
        return ("pruning",) if self.pruning == "auto" else ()

    def candidates(self, training: Training) -> Sequence[Candidate]:
        return [{"pruning": pruning} for pruning in _TRIED]

    def try_out(self, candidates: Sequence[Candidate], training: Training, x: Floats) -> Floats:
        import numpy as np

        from ldaspec.rules.pruning import pruned_probabilities

        rule, prunings = _grown(training, 0.0), np.array([candidate["pruning"] for candidate in candidates])
        return rule.variants(partial(pruned_probabilities, rule.estimator, prunings), x)

    def details(self) -> list[str]:
        return ["cost-complexity pruning" + ("" if self.pruning == "auto" else f" at {self.pruning:.10g}")]


def _grown(training: Training, pruning: float) -> "LearnedRule":
    from sklearn.tree import DecisionTreeClassifier

    from ldaspec.rules.learned import LearnedRule

    leaf = min(max(training.smallest_group // 2, 1), max(5, int(training.summary.cases // 1000)))
    # A tree has to know the priors while it grows, or it never sets a rare group apart.
    tree = DecisionTreeClassifier(
        min_samples_leaf=leaf, ccp_alpha=pruning, class_weight=training.prior_weights, random_state=training.seed
    )
    return LearnedRule.fit(training, tree, shares=training.priors * (training.summary.counts > 0))
