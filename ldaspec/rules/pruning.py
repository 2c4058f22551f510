"""A grown tree, pruned to many sizes at once."""

from typing import TYPE_CHECKING

import numpy as np

from ldaspec.arrays import Floats

if TYPE_CHECKING:
    from sklearn.tree import DecisionTreeClassifier


def pruned_probabilities(grown: "DecisionTreeClassifier", prunings: Floats, x: Floats) -> Floats:
    """Prunings × rows × groups, as scikit-learn's `ccp_alpha` would give them. A node comes before its children."""
    tree = grown.tree_
    left, right, branches = tree.children_left, tree.children_right, np.flatnonzero(tree.children_left >= 0).tolist()
    cost = (tree.impurity * tree.weighted_n_node_samples / tree.weighted_n_node_samples[0])[:, None] + prunings
    is_leaf = np.zeros(cost.shape, dtype=bool)
    for node in reversed(branches):
        below = cost[left[node]] + cost[right[node]]
        is_leaf[node] = cost[node] <= below
        np.minimum(cost[node], below, out=cost[node])
    leaf = np.repeat(np.arange(len(cost))[:, None], len(prunings), axis=1)
    for node in branches:
        for child in left[node], right[node]:
            is_leaf[child] |= is_leaf[node]
            leaf[child] = np.where(is_leaf[node], leaf[node], child)
    probabilities: Floats = tree.value[leaf[grown.apply(x)].T, 0]
    return probabilities
