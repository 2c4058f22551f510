"""Which covariance matrix a row's distance from its group is measured by: the pooled one, or the group's own."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ldaspec.arrays import Flags
from ldaspec.engine.blocks import Block
from ldaspec.engine.picked import Picked, smallest
from ldaspec.fitting.model import Model, Scorer
from ldaspec.fitting.view import View
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.linear import LinearRule
from ldaspec.rules.quadratic import QuadraticRule
from ldaspec.rules.training import Training
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.inference.assumptions import BoxM
from ldaspec.stats.summary import Summary

_PLAINLY = 0.001
# With fewer rows than this beyond the number of predictors, the F cutoff is so high that nothing could pass it.
_SPARE_ROWS = 5
# Among more rows than this, one outlier can't hide in its own group's matrix.
_MOST_RETESTED = 20_000


def groups_with_own_spread(view: View, pooled: Model[LinearRule]) -> Flags:
    """By `outliers …, covariance`. One gross outlier makes the spreads differ, so `auto` tests again without it."""
    training, wanted = view.at_effective_sizes().training(pooled.features), view.setup.outliers.covariance
    spare, invertible = training.summary.counts - training.summary.columns, _invertible(training)
    if wanted != "auto":
        return invertible & (spare > 1) & (wanted == "own")
    large = invertible & (spare >= _SPARE_ROWS)
    if not large.any() or not _plainly_differ(training.summary, invertible):
        return np.zeros_like(large)
    if training.summary.cases > _MOST_RETESTED:
        return large

    def furthest(block: Block) -> Picked:
        key = -Scorer(block.x).own_d2(pooled, block.group)
        top = smallest(key, 1)
        return Picked.of(1, {"key": key[top], "row": block.row[top]})

    def without(block: Block) -> Block:
        """One copy of it, as if its weight were written out."""
        weight = block.weights - (block.row == row) * block.weights / block.copies
        return replace(block, weight=weight).where(weight > 0)

    [row] = view.rows.scan(furthest)["row"]
    rest = (
        View.read(view.setup, view.rows.then(without), view.accumulation).at_effective_sizes().training(pooled.features)
    )
    return large & _plainly_differ(rest.summary, _invertible(rest))


def _invertible(training: Training) -> Flags:
    able = training.summary.counts > training.summary.columns
    if able.any():
        able[list(training.singular_groups())] = False
    return able


def _plainly_differ(summary: Summary, invertible: Flags) -> bool:
    tested = np.flatnonzero(invertible & (summary.counts > summary.columns + 1))
    roots = [summary.within_groups[group] for group in tested]
    return len(tested) > 1 and BoxM.of(roots, summary.counts[tested] - 1).p() < _PLAINLY


def with_own_spread(view: View, pooled: Model[LinearRule], own: Flags) -> Model[GaussianRule]:
    """The model in which these groups have their own matrices, as far as this view's rows allow."""
    if not own.any():
        return pooled
    training, rule = view.training(pooled.features), pooled.rule
    own, roots = own & _invertible(training), training.summary.within_groups
    covariances = [
        Covariance(root / np.sqrt(count - 1)) if has_own else rule.covariance if count else None
        for root, count, has_own in zip(roots, rule.counts, own, strict=True)
    ]
    df = np.where(own, rule.counts - 1, rule.df)
    return Model(pooled.features, QuadraticRule(rule.counts, rule.means, covariances, df))
