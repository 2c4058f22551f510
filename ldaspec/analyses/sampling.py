"""The seeded sample of rows behind the figures and Mardia's tests. Small data is its own sample."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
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


@immutable
class Plotted:
    """The sampled rows that figures show, in file order. The `scorer` has their numbers, and `columns` the rest."""

    scorer: Scorer
    columns: Columns

    @staticmethod
    def of(rows: Ints, sample: Mapping[int, Picked]) -> Plotted:
        """Each group in proportion to its `rows` as far as its sample goes, and with enough to be seen."""
        quotas = np.maximum(np.round(rows * _PLOTTED_ROWS / rows.sum()).astype(int), _LEAST_PLOTTED)
        shown = {k: {name: column[: quotas[k]] for name, column in sample[k].columns.items()} for k in sorted(sample)}
        columns = {name: np.concatenate([own[name] for own in shown.values()]) for name in shown[0] if name != "x"}
        columns["group"] = np.repeat(list(shown), [len(own["row"]) for own in shown.values()])
        order = np.argsort(columns["row"])
        columns = {name: column[order] for name, column in columns.items()}
        x = np.empty((len(order), shown[0]["x"].shape[1]))
        for own in shown.values():
            x[np.searchsorted(columns["row"], own["row"])] = own["x"]
        return Plotted(Scorer(x), columns)


def exhibit(main: Prepared, functions: Functions | None, plots: Sequence[Plot], plotted: Plotted, total: int) -> Sample:
    rows, x = plotted.columns, plotted.scorer.x
    features, origin = main.candidates.features, main.view.setup.transform.origin
    shown = {axis.text for plot in plots for axis in plot.axes}
    values, offsets = plotted.scorer.values(features), features.summarize(main.view.summary).origin
    values = values + offsets if offsets.any() else values
    columns = dict(zip(features.names, values.T, strict=True))
    for index, name in enumerate(main.view.setup.columns.names):
        if name not in columns and name in shown:
            columns[name] = x[:, index] + origin[index]
    columns |= {name.removeprefix(_AXIS): column for name, column in rows.items() if name.startswith(_AXIS)}
    scores = functions.of_features(plotted.scorer.values(functions.features)) if functions else np.empty((len(x), 0))
    return Sample(total, list(map(str, rows["id"])), rows["group"], rows["weight"], columns, scores)


def classified_rows(classifier: FittedMethod, scorer: Scorer) -> ClassifiedRows:
    count = min(len(scorer.x), _CLASSIFIED_ROWS)
    positions = np.arange(count) * len(scorer.x) // count
    log_likelihood = scorer.take(positions).log_likelihood(classifier.model)
    outcome = classifier.decision.decide(log_likelihood, np.zeros(count, dtype=bool))
    return ClassifiedRows(positions, outcome.predicted, outcome.posterior.T)
