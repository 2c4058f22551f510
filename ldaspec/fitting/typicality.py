"""Typicality: the chance that a true member of a group lies at least as far from it as a case does."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field, replace
from functools import reduce

import numpy as np
from scipy import special

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.fitting.model import Model, Scorer, marginal
from ldaspec.fitting.prepare.residual import Residual
from ldaspec.immutable import immutable
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.stats.inference.typicality import UsualDistances
from ldaspec.stats.matrices import own_entries

# The distances whose distribution is learned from held-out cases, by the names of their fields.
LEARNED = ("residual", "shrunk", "scores")
# A D² for each feature that is no more than this is only rounding.
_AT_THE_MEAN = 1e-9


@immutable
class Typicality:
    """Up to two tests of a case. D² under the model `exact` has a known distribution.

    Its *remoteness* is its `residual` off the components, in wide data its D² under a `shrunk` model, and after `pls`
    the D² of its `scores`. Each is tested once held-out cases have shown what is `usual`, and only for new cases: a
    fitted row has drawn the model to itself. Where theory is in doubt, held-out rows show that up to `held_out_share`
    of members may be atypical.
    """

    exact: Model[GaussianRule] | None = None
    residual: Residual | None = None
    shrunk: Model[GaussianRule] | None = None
    usual: Mapping[str, UsualDistances] = field(default_factory=dict)
    held_out_share: float = 0.0
    scores: Model[GaussianRule] | None = None

    @property
    def learns_what_is_usual(self) -> bool:
        return any(getattr(self, name) for name in LEARNED)

    @property
    def exists(self) -> bool:
        return bool(self.exact or self.usual)

    def _remoteness(self, name: str, scorer: Scorer) -> Floats:
        """A row for each group, or one for all."""
        measure = getattr(self, name)
        if isinstance(measure, Model):
            return scorer.d2(measure) / len(measure.features)
        return measure.of(scorer.x)[None] if measure else np.full((1, len(scorer.x)), np.nan)

    def own_remoteness(self, scorer: Scorer, group: Ints) -> Floats:
        """A row for each of `LEARNED`, which is NaN where it has no such measure.

        So is a case at its group's very mean: copies of one row say nothing of how far other members lie.
        """

        def own(name: str) -> Floats:
            measure = self._remoteness(name, scorer)
            if not isinstance(getattr(self, name), Model):
                return measure[0]
            return np.where((d2 := own_entries(measure, group)) > _AT_THE_MEAN, d2, np.nan)

        return np.array([own(name) for name in LEARNED])

    def with_usual(self, sums: Floats) -> Typicality:
        """Given the sums of held-out cases' `own_remoteness`."""
        learned = {name: UsualDistances.of(by_group) for name, by_group in zip(LEARNED, sums, strict=True)}
        return replace(self, usual={name: usual for name, usual in learned.items() if usual and getattr(self, name)})

    def tails(self, scorer: Scorer, fitted_group: Ints | None = None) -> Floats | float:
        """Groups × cases, and NaN where there is no test. Two tests are joined by Šidák's rule."""
        tails: Floats | float = np.nan
        if self.exact:
            d2, reference = scorer.d2(self.exact), self.exact.rule.reference
            absent = np.isinf(d2)
            tails = reference.new_tail(np.where(absent, 0, d2) if absent.any() else d2)
            tails[absent] = 0
            if fitted_group is not None:
                rows = np.flatnonzero(fitted_group >= 0)
                own = fitted_group[rows]
                tails[own, rows] = reference.fitted_tail(d2[own, rows], own)
        if not self.usual:
            return tails
        least = reduce(
            np.fmin, (usual.tail(self._remoteness(name, scorer)) for name, usual in self.usual.items()), tails
        )
        joined = least * (2 - least) if bool(self.exact) + len(self.usual) > 1 else least
        return joined if fitted_group is None else np.where(fitted_group >= 0, tails, joined)

    def atypical(self, scorer: Scorer, likely: Ints, tail: float, fitted_group: Ints | None = None) -> Flags:
        """Under this tail in every group. Only a case that is far from its `likely` group is set against the others."""
        atypical = self._far(scorer, likely, tail, fitted_group is not None)
        if len(rows := np.flatnonzero(atypical)):
            part, fitted = scorer.take(rows), None if fitted_group is None else fitted_group[rows]
            if self.usual:
                atypical[rows] = np.all(np.atleast_2d(self.tails(part, fitted)) < tail, axis=0)
            elif self.exact:
                atypical[rows] = self.exact.rule.reference.beyond(part.d2(self.exact), tail, fitted).all(axis=0)
        return atypical

    def atypical_when_left_out(self, scorer: Scorer, group: Ints, tail: float) -> tuple[Flags, Flags]:
        """For fitted rows, in closed form; and the rows for which that fails."""
        atypical, to_refit = self._far(scorer, group, tail, fitted=True), np.zeros(len(group), dtype=bool)
        if self.exact and len(rows := np.flatnonzero(atypical)):
            rule, d2 = self.exact.rule, scorer.take(rows).d2(self.exact)
            deletion = rule.deletion(d2, group[rows])
            atypical[rows] = rule.atypical_when_left_out(np.asarray(rule.left_out(d2, deletion).d2), deletion, tail)
            to_refit[rows] = deletion.refit
        return atypical, to_refit

    def _far(self, scorer: Scorer, group: Ints, tail: float, fitted: bool) -> Flags:
        """Every case that may be under the tail in this group, and a few more."""
        far = np.zeros(len(group), dtype=bool)
        if self.exact and tail:
            reference = self.exact.rule.reference
            cutoffs = np.minimum(reference.new_cutoffs(tail), reference.fitted_cutoffs(tail) if fitted else np.inf)
            far |= scorer.own_d2(self.exact, group) >= (cutoffs * (1 - 1e-9))[group]
        if self.usual and tail:
            remoteness = dict(zip(LEARNED, self.own_remoteness(scorer, group), strict=True))
            for name, usual in self.usual.items():
                far |= remoteness[name] >= usual.cutoffs(tail)[group]
        return far

    def most_atypical(self, tail: float) -> float:
        """The largest share of new members that may fall under this tail, as the spread may be underestimated."""
        shares = [tail, self.held_out_share]
        if self.exact:
            reference = self.exact.rule.reference
            # The 2.5% point of the estimate of the overall spread, relative to the truth.
            low = special.chdtri(squares := np.maximum(reference.df, 1) * reference.variables, 0.975) / squares
            shares += reference.new_tail((reference.new_cutoffs(tail) * low)[:, None]).ravel().tolist()
        for df in (usual.df for usual in self.usual.values()):
            low_spread = np.sqrt(special.chdtri(df, 0.975) / df)
            shares.append(special.stdtr(df, special.stdtrit(df, tail) * low_spread))
        return float(np.nanmax(shares))

    def marginal(self, inputs: Ints) -> Typicality:
        """For cases that have only these columns. A mean over fewer of them varies more."""
        shrunk, usual = self.shrunk and marginal(self.shrunk, inputs), {}
        if shrunk and self.shrunk and (whole := self.usual.get("shrunk")):
            fewer = len(self.shrunk.features) / len(shrunk.features)
            usual = {"shrunk": replace(whole, spread=whole.spread * fewer**0.5)}
        return replace(self, exact=self.exact and marginal(self.exact, inputs), shrunk=shrunk, usual=usual)
