"""Nearest neighbours, trees, support vector machines and neural networks, through scikit-learn."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.errors import Undefined
from ldaspec.language.spec import Method
from ldaspec.rules.rule import Evidence, Training, likelihood_from_shares, log_of
from ldaspec.wording import counted, quoted


@dataclass(frozen=True)
class LearnedRule:
    """`shares` are the priors that the estimator's probabilities have built in."""

    estimator: Any
    centre: Floats
    scale: Floats
    shares: Floats

    def evidence(self, x: Floats) -> Evidence:
        # Trees work in single precision, and squared distances must not overflow.
        probability = self.estimator.predict_proba(np.clip((x - self.centre) / self.scale, -1e30, 1e30))
        return Evidence(likelihood_from_shares(log_of(np.ascontiguousarray(probability.T)), self.shares))


class _Neighbours:
    """Votes of the k nearest rows and of every row as near as the kth, so that row order never settles a tie."""

    def __init__(self, neighbours: int) -> None:
        self.neighbours = neighbours

    def fit(self, x: Floats, group: Any) -> _Neighbours:
        from sklearn.neighbors import NearestNeighbors

        self.points, place = np.unique(x, axis=0, return_inverse=True)
        codes = np.unique(group, return_inverse=True)[1]
        self.votes = np.zeros((len(self.points), codes.max() + 1))
        np.add.at(self.votes, (place.ravel(), codes), 1)
        self.index = NearestNeighbors().fit(self.points)
        return self

    def predict_proba(self, x: Floats) -> Floats:
        votes, waiting, reach = np.zeros((len(x), self.votes.shape[1])), np.arange(len(x)), self.neighbours + 2
        while len(waiting):
            reach = min(reach, len(self.points))
            distances, nearest = self.index.kneighbors(x[waiting], reach)
            last = (np.cumsum(self.votes.sum(axis=1)[nearest], axis=1) >= self.neighbours).argmax(axis=1)
            within = distances <= distances[np.arange(len(waiting)), last][:, None] * (1 + 1e-9)
            votes[waiting] = np.column_stack([(own[nearest] * within).sum(axis=1) for own in self.votes.T])
            waiting = waiting[within[:, -1] & (reach < len(self.points))]
            reach *= 2
        return votes / votes.sum(axis=1, keepdims=True)


def _learn(
    training: Training, kind: str, estimator: Any, standardize: bool, shares: Floats | None = None
) -> LearnedRule:
    block, summary = training.all_rows(kind), training.summary
    # One scale for all the columns keeps their relative units, and keeps extreme ones out of the estimator.
    scale = summary.total_sd if standardize else np.full(summary.columns, summary.total_sd.max())
    # Small groups make scikit-learn wonder aloud whether the labels are numbers to regress on.
    warnings.filterwarnings("ignore", "The number of unique classes")
    estimator.fit((block.x - summary.mean) / scale, block.group)
    return LearnedRule(estimator, summary.mean, scale, summary.counts / summary.cases if shares is None else shares)


def _smallest_group(training: Training) -> int:
    return int(training.summary.counts[training.summary.counts > 0].min())


def fit_knn(training: Training, method: Method) -> LearnedRule:
    if method.neighbours > training.summary.cases:
        reason = f"`knn({method.neighbours})` has only {counted(training.summary.cases, 'row')} to look among"
        raise Undefined(reason, "ask for fewer neighbours, as in `knn(3)`", "method")
    return _learn(training, "knn", _Neighbours(method.neighbours), training.standardize, training.vote_shares)


def fit_tree(training: Training, method: Method) -> LearnedRule:
    from sklearn.tree import DecisionTreeClassifier

    counts = training.summary.counts
    # A tree has to know the priors while it grows, or it never sets a rare group apart.
    weights = {group: training.priors[group] / counts[group] for group in np.flatnonzero(counts).tolist()}
    leaf = int(np.clip(_smallest_group(training) // 2, 1, max(5, counts.sum() // 1000)))
    tree = DecisionTreeClassifier(
        min_samples_leaf=leaf, ccp_alpha=0.002, class_weight=weights, random_state=training.seed % 2**32
    )
    return _learn(training, "tree", tree, True, training.priors * np.sign(counts))


def fit_svm(training: Training, method: Method) -> LearnedRule:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.model_selection import StratifiedKFold
    from sklearn.svm import SVC

    if _smallest_group(training) < 2:
        alone = quoted(training.groups[group] for group in np.flatnonzero(training.summary.counts == 1))
        reason = f"`svm` needs two rows of each group to estimate its probabilities, and has one of {alone}"
        raise Undefined(reason, "leave such a group out with `where`, or use another method", "method")
    folds = StratifiedKFold(min(5, _smallest_group(training)), shuffle=True, random_state=training.seed % 2**32)
    machine = CalibratedClassifierCV(SVC(class_weight="balanced"), cv=folds, ensemble=False)
    return _learn(training, "svm", machine, training.standardize)


def fit_neural(training: Training, method: Method) -> LearnedRule:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    summary = training.summary
    # The step limit is part of the regularization, so reaching it is no fault.
    warnings.filterwarnings("ignore", category=ConvergenceWarning)
    large = summary.cases > 10_000
    network = MLPClassifier(
        hidden_layer_sizes=(int(np.clip(summary.columns + summary.groups, 10, 50)),),
        activation="tanh",
        solver="adam" if large else "lbfgs",
        alpha=1e-3 if large else 1.0,
        early_stopping=large and _smallest_group(training) > 1,
        random_state=training.seed % 2**32,
    )
    return _learn(training, "neural", network, training.standardize)
