"""The seeded sample of rows behind the figures and Mardia's tests. Small data is its own sample."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.picked import Picked
from ldaspec.engine.sources import Batch
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.fit import Prepared
from ldaspec.fitting.functions import Functions
from ldaspec.fitting.model import Scorer
from ldaspec.immutable import immutable
from ldaspec.language.statements.outputs import Plot
from ldaspec.results.exhibits import ClassifiedRows, Sample
from ldaspec.stats.matrices import stable_order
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
        rows = rows[stable_order(block.group[rows])]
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


def plotted_rows(rows: Ints, sample: Mapping[int, Picked]) -> dict[str, NDArray[Any]]:
    """In file order: each group in proportion to its size as far as its sample goes, and with enough to be seen."""
    groups = sorted(sample)
    quotas = np.maximum(np.round(rows * _PLOTTED_ROWS / rows.sum()).astype(int), _LEAST_PLOTTED)
    columns = {name: np.concatenate([sample[k][name][: quotas[k]] for k in groups]) for name in sample[0].columns}
    columns["group"] = np.concatenate([np.full(len(sample[k]["row"][: quotas[k]]), k) for k in groups])
    order = np.argsort(columns["row"])
    return {name: column[order] for name, column in columns.items()}


def exhibit(
    main: Prepared, functions: Functions | None, plots: Sequence[Plot], rows: Mapping[str, NDArray[Any]], total: int
) -> Sample:
    x, features, origin = rows["x"], main.candidates.features, main.view.setup.transform.origin
    shown = {axis.text for plot in plots for axis in plot.axes}
    values, offsets = features.apply(x), features.summarize(main.view.summary).origin
    values = values + offsets if offsets.any() else values
    columns = dict(zip(features.names, values.T, strict=True))
    for index, name in enumerate(main.view.setup.columns.names):
        if name not in columns and name in shown:
            columns[name] = x[:, index] + origin[index]
    columns |= {name.removeprefix(_AXIS): column for name, column in rows.items() if name.startswith(_AXIS)}
    scores = functions.scores(x) if functions else np.empty((len(x), 0))
    return Sample(total, list(map(str, rows["id"])), rows["group"], rows["weight"], columns, scores)


def classified_rows(classifier: FittedMethod, x: Floats) -> ClassifiedRows:
    count = min(len(x), _CLASSIFIED_ROWS)
    positions = np.arange(count) * len(x) // count
    log_likelihood = Scorer(x[positions]).log_likelihood(classifier.model)
    outcome = classifier.decision.decide(log_likelihood, np.zeros(count, dtype=bool))
    return ClassifiedRows(positions, outcome.predicted, outcome.posterior.T)
