"""The seeded sample of rows behind the figures and Mardia's tests. Small data is its own sample."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldaspec.analyses.result_set import Sample
from ldaspec.analyses.study import Study
from ldaspec.arrays import Floats, Ints
from ldaspec.data.dataset import Batch
from ldaspec.engine.blocks import Block
from ldaspec.engine.picked import Picked
from ldaspec.stats.shuffle import key_for, uniform

_PLOTTED_ROWS = 2000
_LEAST_PLOTTED = 30
_SAMPLED_CELLS = 10_000_000


@dataclass(frozen=True)
class Sampler:
    """Keeps each group's `quota` rows with the lowest random keys; only keys under `bounds` can be among them."""

    key: int
    quota: int
    bounds: Floats

    @staticmethod
    def of(study: Study) -> Sampler:
        rows = study.dataset.group_rows
        most = 2000 if rows.sum() <= 20_000 else 1000
        quota = int(np.clip(_SAMPLED_CELLS // (len(rows) * len(study.setup.columns)), 200, most))
        return Sampler(key_for(study.spec.seed, "sample"), quota, (quota + 6 * np.sqrt(quota)) / rows)

    def __call__(self, block: Block) -> dict[int, Picked]:
        keys = uniform(block.row, self.key)
        rows = np.flatnonzero(keys < self.bounds[block.group])
        part = block.take(rows)
        columns = {"key": keys[rows], "id": block.ids(rows), "row": part.row, "weight": part.weights, "x": part.x}
        for name in block.batches[0].plotted:
            columns[f"plotted {name}"] = block.lookup(rows, partial(_plotted, name), float)
        by_group = {group: np.flatnonzero(part.group == group) for group in set(part.group.tolist())}
        return {
            group: Picked.of(self.quota, {name: column[own] for name, column in columns.items()})
            for group, own in by_group.items()
        }


def _plotted(name: str, batch: Batch, rows: Ints) -> Floats:
    return batch.plotted[name][rows]


def plotted_rows(study: Study, sample: Mapping[int, Picked]) -> dict[str, NDArray[Any]]:
    """In file order: each group in proportion to its size as far as its sample goes, and with enough to be seen."""
    rows, groups = study.dataset.group_rows, sorted(sample)
    quotas = np.maximum(np.round(rows * _PLOTTED_ROWS / rows.sum()).astype(int), _LEAST_PLOTTED)
    columns = {
        name: np.concatenate([sample[k][name][: quotas[k]] for k in groups]) for name in sample[groups[0]].columns
    }
    columns["group"] = np.concatenate([np.full(len(sample[k]["row"][: quotas[k]]), k) for k in groups])
    order = np.argsort(columns["row"])
    return {name: column[order] for name, column in columns.items()}


def exhibit(study: Study, rows: Mapping[str, NDArray[Any]]) -> Sample:
    x, features, origin = rows["x"], study.main.candidates.features, study.setup.transform.origin
    shown = {axis.text for plot in study.spec.plots for axis in plot.axes}
    columns = dict(
        zip(features.names, (features.apply(x) + features.summarize(study.main.view.summary).origin).T, strict=True)
    )
    for index, name in enumerate(study.setup.columns.names):
        if name not in columns and name in shown:
            columns[name] = x[:, index] + origin[index]
    columns |= {name.removeprefix("plotted "): own for name, own in rows.items() if name.startswith("plotted ")}
    functions = study.rule and study.rule.functions
    scores = functions.scores(x) if functions else np.empty((len(x), 0))
    return Sample(study.dataset.rows.used, list(map(str, rows["id"])), rows["group"], rows["weight"], columns, scores)
