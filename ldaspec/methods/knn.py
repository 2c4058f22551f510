"""`knn`: nearest-neighbour classification."""

from dataclasses import dataclass

from ldaspec import limits
from ldaspec.errors import Undefined
from ldaspec.methods.method import Learner, Rule, Training
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import argument
from ldaspec.wording import counted, some


@dataclass(frozen=True, kw_only=True)
class Knn(Learner):
    kind = "knn"
    doc = "The vote of the nearest neighbours."
    example = "knn(5)"
    title, short_title = "nearest-neighbour classification", "nearest neighbours"
    depends_on_scale = True

    k: int = argument(kinds.whole(1, limits.HELD_ROWS), "How many neighbours vote.", 5)

    def fit(self, training: Training) -> Rule:
        from ldaspec.rules.learned import LearnedRule
        from ldaspec.rules.neighbours import Neighbours

        if self.k > training.summary.cases:
            reason = f"`knn({self.k})` has only {counted(training.summary.cases, 'row')} to look among"
            raise Undefined(reason, "ask for fewer neighbours, as in `knn(3)`", "method")
        return LearnedRule.fit(training, Neighbours(self.k), training.standardize, training.vote_shares)

    def details(self) -> list[str]:
        return [some(self.k, "neighbour")]
