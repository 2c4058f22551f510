"""The seeded sample of rows behind the figures and Mardia's tests. Small data is its own sample."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.picked import Columns, Picked
from ldaspec.engine.sources import Batch
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.fit import Prepared
from ldaspec.fitting.functions import Functions
from ldaspec.fitting.model import Scorer
from ldaspec.fitting.prepare.features import Features
from ldaspec.immutable import immutable
from ldaspec.language.statements.outputs import Plot
from ldaspec.results.exhibits import ClassifiedRows, Sample
from ldaspec.stats.shuffle import key_for, uniform

_PLOTTED_ROWS = 2000
_LEAST_PLOTTED = 30
_CLASSIFIED_ROWS = 300
_SAMPLED_CELLS = 10_000_000
# Before the name of a column that is sampled only for a plot, to keep it apart from `key`, `id` and the rest.
_AXIS = "plotted "


@immutable
class Sampler:
    """Keeps each group's `quota` rows with the lowest random keys; only keys under `bounds` can be among them."""

    key: int
    quota: int
    bounds: Floats

    @staticmethod
    def of(group_rows: Ints, columns: int, seed: int) -> Sampler:
        most = 2000 if group_rows.sum() <= 20_000 else 1000
        quota = int(np.clip(_SAMPLED_CELLS // (len(group_rows) * columns), 200, most))
        return Sampler(key_for(seed, "sample"), quota, (quota + 6 * np.sqrt(quota)) / group_rows)

    def __call__(self, block: Block) -> dict[int, Picked]:
        keys = uniform(block.row, self.key)
        rows = np.flatnonzero(keys < self.bounds[block.group])
        rows = rows[np.lexsort((keys[rows], block.group[rows]))]
        part = block.take(rows)
        columns = {"key": keys[rows], "id": block.ids(rows), "row": part.row, "weight": part.weights, "x": part.x}
        for name in block.batches[0].plotted:
            columns[_AXIS + name] = block.lookup(rows, partial(_plotted, name), float)
        edges = pairwise([0, *np.cumsum(np.bincount(part.group)).tolist()])
        return {
            group: Picked.of(self.quota, {name: column[first:end] for name, column in columns.items()})
            for group, (first, end) in enumerate(edges)
            if end > first
        }


def _plotted(name: str, batch: Batch, rows: Ints) -> Floats:
    return batch.plotted[name][rows]


class Plotted:
    """The sampled rows that figures show. Their `columns`, and whatever is `measured` of them, are in file order.

    Each group is there in proportion to its size as far as its sample goes, and with enough rows to be seen.
    """

    def __init__(self, group_rows: Ints, sample: Mapping[int, Picked]) -> None:
        quotas = np.maximum(np.round(group_rows * _PLOTTED_ROWS / group_rows.sum()).astype(int), _LEAST_PLOTTED)
        shown = {k: {name: column[: quotas[k]] for name, column in sample[k].columns.items()} for k in sorted(sample)}
        self._scorers = {group: Scorer(own.pop("x")) for group, own in shown.items()}
        columns = {name: np.concatenate([own[name] for own in shown.values()]) for name in shown[0]}
        columns["group"] = np.repeat(list(shown), [len(own["row"]) for own in shown.values()])
        self._order = np.argsort(columns["row"])
        self.columns: Columns = {name: column[self._order] for name, column in columns.items()}
        self._values: dict[Features, Floats] = {}

    def measured(self, measure: Callable[[Scorer, Ints], Floats]) -> Floats:
        """`measure` is given each group's rows in turn, and the group of each row."""
        by_group = [measure(scorer, np.full(len(scorer.x), group)) for group, scorer in self._scorers.items()]
        return np.concatenate(by_group)[self._order]

    def values(self, features: Features) -> Floats:
        if features not in self._values:
            self._values[features] = self.measured(lambda scorer, _: scorer.values(features))
        return self._values[features]


def exhibit(main: Prepared, functions: Functions | None, plots: Sequence[Plot], plotted: Plotted, total: int) -> Sample:
    rows, features, setup = plotted.columns, main.candidates.features, main.view.setup
    values, offsets = plotted.values(features), features.summarize(main.view.summary).origin
    values = values + offsets if offsets.any() else values
    columns = dict(zip(features.names, values.T, strict=True))
    others = {axis.text for plot in plots for axis in plot.axes}.difference(columns)
    shown = setup.columns.take(np.flatnonzero([name in others for name in setup.columns.names]))
    columns |= dict(zip(shown.names, (plotted.values(shown) + setup.transform.origin[shown.inputs]).T, strict=True))
    columns |= {name.removeprefix(_AXIS): column for name, column in rows.items() if name.startswith(_AXIS)}
    scores = functions.of_features(plotted.values(functions.features)) if functions else np.empty((len(values), 0))
    return Sample(total, list(map(str, rows["id"])), rows["group"], rows["weight"], columns, scores)


def classified_rows(classifier: FittedMethod, plotted: Plotted) -> ClassifiedRows:
    values = plotted.values(classifier.model.features)
    count = min(len(values), _CLASSIFIED_ROWS)
    positions = np.arange(count) * len(values) // count
    log_likelihood = classifier.model.rule.log_likelihood(values[positions])
    outcome = classifier.decision.decide(log_likelihood, np.zeros(count, dtype=bool))
    return ClassifiedRows(positions, outcome.predicted, outcome.posterior.T)
