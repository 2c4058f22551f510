"""Leave-one-out for plain LDA and QDA in closed form, from the distances under the full fit.

A property test holds it to refitting.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ldaspec.arrays import Flags, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import merge
from ldaspec.evaluation.crossvalidation import CrossValidated, CrossValidation, Summarize
from ldaspec.evaluation.fold_rules import FoldFitter
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.model import Scorer
from ldaspec.immutable import immutable
from ldaspec.resampling.draws import Deal
from ldaspec.resampling.folds import Repeats, single_rows
from ldaspec.resampling.resample import resample
from ldaspec.rules.decision import Outcome


def left_out_outcomes(
    classifiers: Sequence[FittedMethod], scorer: Scorer, group: Ints
) -> tuple[dict[str, Outcome], Flags]:
    """Each method's outcomes, and the rows for which they mean nothing."""
    outcomes, to_refit = {}, np.zeros(len(group), dtype=bool)
    for classifier in classifiers:
        if model := classifier.metric:
            d2, tail = scorer.d2(model), classifier.decision.least_typicality
            deletion = model.rule.deletion(d2, group)
            atypical, unsure = classifier.typicality.atypical_when_left_out(scorer, group, tail)
            log_likelihood = model.rule.left_out(d2, deletion).log_likelihood
            outcomes[classifier.method.name] = classifier.decision.decide(log_likelihood, atypical)
            to_refit |= deletion.refit | unsure
        elif not classifier.method.fitted:
            outcomes[classifier.method.name] = classifier.classify(scorer, group)
    return outcomes, to_refit


@immutable
class ClosedForm:
    """The summary of all the rows that the closed form can do, and the few whose folds have to be fitted."""

    summary: Any
    to_refit: list[int]

    @staticmethod
    def of(classifiers: Sequence[FittedMethod], block: Block, scorer: Scorer, summarize: Summarize) -> ClosedForm:
        outcomes, to_refit = left_out_outcomes(classifiers, scorer, block.group)
        held = Deal.whole(block, 0)
        if to_refit.any():
            rest = np.flatnonzero(~to_refit)
            held, outcomes = held.take(rest), {name: outcome.take(rest) for name, outcome in outcomes.items()}
        return ClosedForm(summarize(held, outcomes), block.row[to_refit].tolist())

    def merge(self, later: ClosedForm) -> ClosedForm:
        return ClosedForm(merge(self.summary, later.summary), self.to_refit + later.to_refit)

    def finished(self, fitter: FoldFitter, summarize: Summarize, cases: int) -> CrossValidated:
        if not self.to_refit:
            return CrossValidated(self.summary)
        draws = Repeats.once(single_rows(np.array(self.to_refit)))
        statistic = CrossValidation(replace(fitter, stacking=None), summarize)
        return CrossValidated(self.summary).merge(resample(fitter.rows, draws, statistic, cases))
