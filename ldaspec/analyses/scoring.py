"""The second pass: scores every used row once, for the tallies, the outliers and the sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ldaspec import limits
from ldaspec.analyses.sampling import Sampler
from ldaspec.analyses.study import Study
from ldaspec.arrays import Floats
from ldaspec.engine.blocks import Block
from ldaspec.engine.picked import Picked, smallest
from ldaspec.evaluation.crossvalidation import LeaveOneOut
from ldaspec.evaluation.repeats import LinearRepeats
from ldaspec.evaluation.tally import Tallier, Tally
from ldaspec.fitting.classifier import Classifier, Model, Scorer
from ldaspec.fitting.prepare.screen import Screen
from ldaspec.rules.gaussian import LinearRule
from ldaspec.stats.matrices import own_entries


@dataclass(frozen=True)
class Scored:
    sample: dict[int, Picked]
    training: dict[str, Tally]
    left_out: tuple[Any, list[int]] | None = None  # of closed-form leave-one-out
    flagged: float = 0
    flagged_rows: int = 0
    largest: Picked | None = None
    radii: Sequence[Floats] = ()  # a piece for each block, for the yardstick of repeated folds


@dataclass(frozen=True)
class _Reducer:
    classifiers: tuple[Classifier, ...]
    leave_one_out: LeaveOneOut | None
    screen: Screen | None
    excludes: bool
    tallier: Tallier
    sampler: Sampler
    yardstick: Model[LinearRule] | None

    def __call__(self, block: Block) -> dict[str, Any]:
        scorer, fitted_group = Scorer(block.x), block.group
        found: dict[str, Any] = {"sample": self.sampler(block)}
        if self.screen:
            d2 = self.screen.d2(scorer, block.group)
            flagged = self.screen.flagged(d2, block.group)
            fitted_group = np.where(flagged, -1, block.group) if self.excludes else block.group
            # Flagged rows come first, since a small group's cutoff can be below another group's ordinary D².
            key = np.where(flagged, -d2, 1 / (1 + np.fmax(d2, -0.5)))
            top = smallest(key, limits.LISTED_OUTLIERS)
            columns = {"key": key, "d2": d2, "group": block.group, "row": block.row}
            largest = Picked.of(
                limits.LISTED_OUTLIERS, {"id": block.ids(top)} | {name: own[top] for name, own in columns.items()}
            )
            found |= {"flagged": float(block.weights @ flagged), "flagged_rows": int(flagged.sum()), "largest": largest}
        found["training"] = self.tallier(
            block, {one.method.name: one.classify(scorer, fitted_group) for one in self.classifiers}
        )
        if self.leave_one_out:
            found["left_out"] = self.leave_one_out.summarize(block, scorer, self.tallier)
        if self.yardstick:
            found["radii"] = [np.sqrt(own_entries(scorer.d2(self.yardstick), block.group))]
        return found


def tallier_for(study: Study, repeats: int = 1) -> Tallier:
    return Tallier(len(study.setup.groups), study.dataset.subjects, float(study.dataset.group_cases.sum()) * repeats)


def score_rows(study: Study) -> Scored:
    closed_form = any(study.spec.has_closed_form(scheme) for scheme in study.spec.schemes)
    reducer = _Reducer(
        study.classifiers,
        LeaveOneOut(study.classifiers) if closed_form else None,
        study.screen if isinstance(study.screen, Screen) else None,
        study.fit.exclusion is not None,
        tallier_for(study),
        Sampler.of(study),
        study.main.linear_model if any(map(partial(LinearRepeats.suits, study.main), study.spec.schemes)) else None,
    )
    return Scored(**study.rows.scan(reducer, "Scoring rows"))
