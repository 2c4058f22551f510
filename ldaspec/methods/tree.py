"""`tree`: a pruned classification tree."""

from ldaspec.methods.method import Learner, Rule, Training


class Tree(Learner):
    kind = "tree"
    doc = "A classification tree."
    title, short_title = "a classification tree", "the tree"
    gains_from_threads = True

    def fit(self, training: Training) -> Rule:
        from sklearn.tree import DecisionTreeClassifier

        from ldaspec.rules.learned import LearnedRule

        leaf = min(max(training.smallest_group // 2, 1), max(5, int(training.summary.cases // 1000)))
        # A tree has to know the priors while it grows, or it never sets a rare group apart.
        tree = DecisionTreeClassifier(
            min_samples_leaf=leaf, ccp_alpha=0.002, class_weight=training.prior_weights, random_state=training.seed
        )
        return LearnedRule.fit(training, tree, shares=training.priors * (training.summary.counts > 0))

    def details(self) -> list[str]:
        return ["cost-complexity pruning"]
