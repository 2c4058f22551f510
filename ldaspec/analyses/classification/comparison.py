"""`comparison.E`: several methods on the same cases, each tested against the best."""

from collections.abc import Mapping

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.evaluation.tally import Tally
from ldaspec.results.recorder import Recorder
from ldaspec.stats.inference import accuracy

_COMPARED = ("accuracy", "accuracy_low", "accuracy_high", "balanced_accuracy", "kappa")


def record_comparison(
    tallies: Mapping[str, Tally], repeats: int, weights: Floats, effect: float, record: Recorder
) -> None:
    """`p` is the textbook test. `adjusted_p` weights the groups as page 1 does, with `effect` × the variance."""
    best = max(tallies, key=lambda name: tallies[name].confusion.trace())
    leader = max(
        tallies, key=lambda name: weights[: tallies[name].confusion.shape[1]] @ tallies[name].confusion.diagonal()
    )

    def discordant(first: str, second: str) -> tuple[Floats, Floats]:
        """In each group, the cases that only the first method got right, and those that only the second did."""
        only_first = tallies[first].right_where_other_wrong[second]
        only_second = tallies[second].right_where_other_wrong[first]
        return only_first / repeats, only_second / repeats

    def by_cluster(first: Floats, second: Floats, effect: float) -> float:
        return accuracy.paired_by_cluster(first[:, 1] - second[:, 1], first.sum(axis=1), effect)

    def textbook(name: str) -> float:
        first, second = tallies[best].by_subject, tallies[name].by_subject
        if first is not None and second is not None:
            return by_cluster(first, second, 1)
        return accuracy.mcnemar(*(float(only.sum()) for only in discordant(best, name)))

    def adjusted(name: str) -> float:
        clusters = zip(tallies[leader].clusters, tallies[name].clusters, strict=True)
        by_case = accuracy.weighted_mcnemar(*discordant(leader, name), weights, effect)
        return max([by_case, *(by_cluster(first, second, effect) for first, second in clusters)])

    rows = [
        [
            *(record.values.get(f"{name}.{record.evaluation}.{measure}") for measure in _COMPARED),
            np.nan if name == best else textbook(name),
            np.nan if name == leader else adjusted(name),
        ]
        for name in tallies
    ]
    record.table("comparison.E", tallies, rows)
