"""`neural`: a network with one hidden layer."""

import warnings

from ldaspec.methods.method import Learner, Rule, Training


class Neural(Learner):
    kind = "neural"
    doc = "A small neural network."
    title, short_title = "a neural network", "the neural network"
    depends_on_scale = True

    def fit(self, training: Training) -> Rule:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        from ldaspec.rules.learned import LearnedRule

        summary = training.summary
        # The step limit is part of the regularization, so reaching it is no fault.
        warnings.filterwarnings("ignore", category=ConvergenceWarning)
        large = summary.cases > 10_000
        network = MLPClassifier(
            hidden_layer_sizes=(min(max(summary.columns + summary.groups, 10), 50),),
            activation="tanh",
            solver="adam" if large else "lbfgs",
            alpha=1e-3 if large else 1.0,
            early_stopping=large and training.smallest_group > 1,
            random_state=training.seed,
        )
        return LearnedRule.fit(training, network, training.standardize)

    def details(self) -> list[str]:
        return ["one hidden layer"]
