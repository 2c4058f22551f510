"""What every method is fitted from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import RowMap, Rows
from ldaspec.errors import Undefined
from ldaspec.immutable import immutable
from ldaspec.rules.rule import Rule
from ldaspec.stats import robust
from ldaspec.stats.covariance import cross_squares, shrinkage_intensity
from ldaspec.stats.matrices import take_rows
from ldaspec.stats.rank import constancy, rank
from ldaspec.stats.summary import Summary
from ldaspec.wording import counted, quoted, verb

# Further than this many SDs would overflow the single precision of trees and of the search for neighbours.
_FURTHEST = 1e30


def scaled(x: Floats, centre: Floats, scale: Floats) -> Floats:
    """Rows under a `Training.scaling`."""
    return np.clip((x - centre) / scale, -_FURTHEST, _FURTHEST)


@immutable
class Whole:
    """What may make a fold's fit quicker, but must not change it: the same method's `rule` on the full data.

    `fold_rows` gives the fold's rows under a map that other folds may share. Held-out rows may come too, with a weight
    of 0, even from a group that the fold lacks. Unless outliers were excluded, the `rule` was fitted to just the fold's
    rows and those `held_out`; a permutation test then shuffles their labels.
    """

    rule: Rule
    fold_rows: Callable[[RowMap], Rows]
    held_out: Rows | None = None


@immutable
class Training:
    """Rows with their summary, in the columns that `names` has. Most methods never read the rows.

    A fold has fewer rows of whichever group it holds out. Weighting votes by its own shares would settle every tie in
    favour of the true label, so `vote_shares` are the full data's in folds that are drawn from it.

    A fold has the `whole` if the full data's rule has the same columns.
    """

    rows: Rows
    summary: Summary
    names: tuple[str, ...]
    groups: tuple[str, ...]
    priors: Floats
    vote_shares: Floats
    standardize: bool
    seed: int
    whole: Whole | None = None

    @property
    def smallest_group(self) -> int:
        return int(self.summary.counts[self.summary.counts > 0].min())

    @property
    def prior_weights(self) -> dict[int, float]:
        """By group, the weight of a row that gives each group its prior."""
        counts = self.summary.counts
        return {group: self.priors[group] / counts[group] for group in np.flatnonzero(counts).tolist()}

    def take(self, columns: Ints) -> Training:
        if len(columns) == len(self.names):
            return self
        return replace(
            self,
            rows=self.rows.mapped(lambda x: take_rows(x.T, columns).T),
            summary=self.summary.take(columns),
            names=tuple(self.names[column] for column in columns),
            whole=None,
        )

    def only_group(self, group: int) -> Training:
        """As data of one group."""

        def members(block: Block) -> Block:
            block = block.where(block.group == group)
            return replace(block, group=np.zeros_like(block.group))

        return replace(self, rows=self.rows.then(members), summary=self.summary.only_group(group))

    def scaling(self, standardize: bool) -> tuple[Floats, Floats]:
        """A centre and a scale. One scale for all the columns keeps their relative units, and extreme ones out."""
        sd = self.summary.total_sd
        return self.summary.mean, sd if standardize else np.full(len(sd), sd.max())

    def all_rows(self) -> Block:
        """Every row, with weights written out, sorted so that their order in the file doesn't matter."""
        block = self.rows.gathered().repeated()
        return block.take(np.lexsort([*block.x.T[::-1], block.group]))

    def estimated_shrinkage(self) -> float:
        means, norms = self.summary.means, np.sqrt(self.summary.within_squares)
        cross = self.rows.scan(lambda block: cross_squares((block.x - means[block.group]) / norms, block.weight))
        return shrinkage_intensity(self.summary.within / norms, self.summary.cases, cross)

    def robust_fit(self, keyword: str) -> robust.Mcd:
        """By the MCD. `keyword` is the statement that asked for it."""
        summary, fix = self.summary, "use `estimator = classical`, or leave the predictor out"
        if summary.df < 2 * summary.columns:
            reason = f"the MCD needs twice as many rows as predictors, and there are {counted(summary.cases, 'row')}"
            raise Undefined(f"{reason} for {counted(summary.columns, 'predictor')}", fix, keyword)
        block = self.all_rows()
        try:
            return robust.mcd(block.x, block.group, len(summary.counts), summary.origin)
        except robust.ExactFit as error:
            names = quoted((self.names[column] for column in error.columns), most=5)
            reason = f"the MCD is singular, because half of the rows or more have no spread of their own in {names}"
            raise Undefined(reason, fix, keyword) from error

    def singular_groups(self, only_constants: bool = False) -> dict[int, str]:
        """A clause for each group whose own covariance matrix can't be inverted."""
        summary, faults = self.summary, {}
        for group in np.flatnonzero(summary.counts).tolist():
            alone, label = summary.only_group(group), self.groups[group]
            if alone.cases <= (1 if only_constants else summary.columns):
                faults[group] = (
                    f"`{label}` has {counted(alone.cases, 'row')} for {counted(summary.columns, 'predictor')}"
                )
            elif constant := [self.names[column] for column in np.flatnonzero(constancy(alone)[0])]:
                faults[group] = f"{quoted(constant, most=5)} {verb(len(constant), 'is', 'are')} constant in `{label}`"
            elif not only_constants and (redundant := rank(alone).collinear):
                names = quoted((self.names[column] for column in redundant), most=5)
                faults[group] = f"the other predictors determine {names} in `{label}`"
        return faults
