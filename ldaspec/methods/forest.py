"""`forest`: a random forest."""

from ldaspec.citations import Work
from ldaspec.immutable import immutable
from ldaspec.methods.method import Learner, Rule, Training
from ldaspec.syntax import kinds
from ldaspec.syntax.settings import option
from ldaspec.wording import counted


@immutable(kw_only=True)
class Forest(Learner):
    kind = "forest"
    doc = "A random forest: the average of many trees, each grown on a bootstrap sample."
    example = "forest(trees = 200)"
    title, short_title = "a random forest", "the forest"
    source = Work("Breiman", "Breiman, L.", 2001, "Random forests", "Machine Learning, 45", "5–32")
    gains_from_threads = True

    trees: int = option(kinds.whole(1, 10_000), "How many trees are grown.", 200)

    def fit(self, training: Training) -> Rule:
        from sklearn.ensemble import RandomForestClassifier

        from ldaspec.rules.learned import LearnedRule

        # Leaves grow with large data, so that the trees' memory doesn't.
        leaf = max(1, min(int(training.summary.cases // 5000), training.smallest_group // 2))
        forest = RandomForestClassifier(self.trees, min_samples_leaf=leaf, random_state=training.seed)
        return LearnedRule.fit(training, forest, shares=training.vote_shares)

    def details(self) -> list[str]:
        return [counted(self.trees, "tree")]
