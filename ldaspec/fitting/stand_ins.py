"""Columns that a rule dropped as redundant, which stand in for those that a case lacks."""

from __future__ import annotations

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.fitting.model import Model
from ldaspec.fitting.prepare.features import Features
from ldaspec.immutable import immutable
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.stats.summary import Summary

# In SDs for an SD, a slope this small is rounding error.
_NO_SLOPE = 1e-6


@immutable
class StandIns:
    """`x[:, inputs]` is `x[:, parts] @ slopes + constants`. The rule has the `parts`, whose SDs are `scale`."""

    names: tuple[str, ...]
    inputs: Ints
    parts: Ints
    slopes: Floats
    constants: Floats
    scale: Floats

    @staticmethod
    def of(offered: Features, kept: Features, summary: Summary) -> StandIns | None:
        """The numeric features that were offered and not kept, if there are any."""
        if offered.matrix is not None or offered.adjustment:
            return None
        dropped = offered.take(np.intersect1d(offered.numeric, np.flatnonzero(~np.isin(offered.names, kept.names))))
        if not len(dropped):
            return None
        parts, totals = kept.summarize(summary), dropped.summarize(summary)
        both = summary.take(columns := np.union1d(kept.inputs, dropped.inputs)).total
        unit = both / np.linalg.norm(both, axis=0)
        slopes = np.linalg.lstsq(*(unit[:, np.searchsorted(columns, one.inputs)] for one in (kept, dropped)))[0]
        slopes = np.where(np.abs(slopes) > _NO_SLOPE, slopes, 0) * totals.total_sd / parts.total_sd[:, None]
        constants = totals.mean - parts.mean @ slopes
        return StandIns(dropped.names, dropped.inputs, kept.inputs, slopes, constants, parts.total_sd)

    def informative(self, present: Flags) -> Ints:
        """Given which columns of the data a case has: its stand-ins that each tell something new."""
        effects = self.slopes * self.scale[:, None]
        unknown = (effects / np.linalg.norm(effects, axis=0))[~present[self.parts]]
        chosen: list[int] = []
        for stand_in in np.flatnonzero(present[self.inputs]).tolist() if len(unknown) else ():
            if np.linalg.matrix_rank(unknown[:, [*chosen, stand_in]], _NO_SLOPE) > len(chosen):
                chosen.append(stand_in)
        return self.inputs[chosen]


@immutable
class Observed:
    """What a case shows of a model's features: `features` are `(those of the model) @ loadings + constants`."""

    features: Features
    loadings: Floats
    constants: Floats

    @staticmethod
    def of(whole: Features, inputs: Ints, stand_ins: StandIns | None) -> Observed:
        """A stand-in for something that the model lacks is passed over."""
        own = np.flatnonzero(np.isin(whole.inputs, inputs))
        features, loadings, constants = whole.take(own), np.eye(len(whole))[:, own], np.zeros(len(own))
        if not stand_ins:
            return Observed(features, loadings, constants)
        shared = np.isin(stand_ins.parts, whole.inputs)
        used = np.flatnonzero(np.isin(stand_ins.inputs, inputs) & ~stand_ins.slopes[~shared].any(axis=0))
        slopes = (whole.inputs[:, None] == stand_ins.parts) @ stand_ins.slopes[:, used]
        order = np.argsort(columns := np.concatenate([features.inputs, stand_ins.inputs[used]]))
        added = [stand_ins.names[one] for one in used]
        names, terms = (tuple([*part, *added][at] for at in order) for part in (features.names, features.terms))
        constants = np.append(constants, stand_ins.constants[used])
        return Observed(
            Features(names, terms, columns[order]), np.hstack([loadings, slopes])[:, order], constants[order]
        )

    def model(self, rule: GaussianRule) -> Model[GaussianRule] | None:
        return Model(self.features, rule.projected(self.loadings, self.constants)) if len(self.features) else None
