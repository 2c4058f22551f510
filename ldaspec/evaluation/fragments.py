"""Cross-validation of the rules for fragments: cases that have only some of the predictors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.evaluation.crossvalidation import CrossValidation
from ldaspec.evaluation.fold_rules import FoldFitter
from ldaspec.evaluation.leave_one_out import ClosedForm
from ldaspec.fitting.classifier import FittedMethod, Fragment
from ldaspec.fitting.fit import Fit
from ldaspec.fitting.model import Scorer
from ldaspec.fitting.stand_ins import StandIns
from ldaspec.fitting.typicality import Typicality
from ldaspec.immutable import immutable
from ldaspec.methods.method import Method
from ldaspec.resampling.draws import Deal
from ldaspec.resampling.folds import Repeats
from ldaspec.resampling.resample import resample
from ldaspec.rules.decision import Outcome


@immutable(kw_only=True)
class _FragmentFitter(FoldFitter):
    """Fits a fold as ever, selection and all, and then keeps of its rule what the fragment has."""

    fragment: Fragment
    stand_ins: StandIns | None

    def classifier(self, fit: Fit, method: Method) -> FittedMethod:
        complete = fit.classifier(method)
        same = self.stand_ins and np.array_equal(complete.inputs, self.stand_ins.parts)
        complete = replace(complete, stand_ins=self.stand_ins if same else None)
        fragment = tuple(np.intersect1d(self.fragment, complete.usable_inputs).tolist())
        return complete.restricted(fragment, fit.restricted)


def _confusion(held: Deal, outcomes: Mapping[str, Outcome]) -> Floats:
    [outcome], cases = outcomes.values(), held.cases
    groups = outcome.groups
    cells = np.bincount(cases.group * groups + outcome.predicted, cases.weight, groups**2)
    return cells.reshape(groups, groups).astype(float)


def held_out_confusion(
    fitter: FoldFitter, repeats: Repeats | None, rows: int, classifier: FittedMethod, fragment: Fragment
) -> Floats | None:
    """For one repeat; None if a fold can't be fitted. Without `repeats`, it is leave-one-out in closed form."""
    setup = fitter.setup
    methods = tuple(method for method in setup.methods if method.name == classifier.method.name)
    setup = replace(setup, methods=methods, decision=replace(setup.decision, least_typicality=0))
    alone = _FragmentFitter(**vars(replace(fitter, setup=setup)), fragment=fragment, stand_ins=classifier.stand_ins)
    if fitter.stacking:
        marginal = [replace(classifier.restricted(fragment), typicality=Typicality())]
        alone = replace(alone, stacking=replace(fitter.stacking, classifiers=marginal))
    if repeats is None:
        closed = alone.rows.scan(lambda block: ClosedForm.of(marginal, block, Scorer(block.x), _confusion))
        folds = closed.finished(alone, _confusion, rows)
    else:
        folds = resample(alone.rows, repeats, CrossValidation(alone, _confusion), rows)
    return None if folds.failures or folds.summary is None else folds.summary / (repeats.count if repeats else 1)
