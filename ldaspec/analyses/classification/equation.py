"""`M.equation`: a linear rule for two groups as one score, in the data's own columns."""

from collections.abc import Mapping

import numpy as np

from ldaspec import limits
from ldaspec.engine.picked import Picked
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.results.catalogue import CONSTANT
from ldaspec.results.exhibits import EquationTerms
from ldaspec.results.recorder import Recorder


def record_equations(rule: FrozenRule, sample: Mapping[int, Picked], record: Recorder) -> None:
    """The score is the positive group's log-odds less those at which the decision turns."""
    classifiers, transform = rule.classifiers, rule.transform
    for classifier in classifiers:
        features, decision, of_method = (
            classifier.model.features,
            classifier.decision,
            record.of(classifier.method.name),
        )
        line = len(decision.priors) == 2 and classifier.model.rule.log_odds_line()
        if not line or np.isinf(turning := decision.turning_log_odds):
            continue
        slopes, constant = features.carried_back(*line)
        origin, sign = transform.origin[features.inputs], 1 if decision.positive else -1
        constant += np.log(decision.priors[1] / decision.priors[0]) - turning - origin @ slopes
        names = [transform.names[column] for column in features.inputs]
        of_method.table("M.equation", [*names, CONSTANT], sign * np.append(slopes, constant)[:, None])
        if zone := decision.undetermined_log_odds:
            low, high = sorted(sign * (end - turning) for end in zone)
            of_method.several("M", equation_low=low, equation_high=high)
        if sample and classifier is classifiers[0] and len(names) <= limits.WRITTEN_TERMS:
            rows = np.concatenate([picked["x"][:, features.inputs] for picked in sample.values()])
            columns = (rule.layout.columns[column] for column in features.inputs)
            kinds = [one.role if one.level is None else "indicator" for one in columns]
            record.exhibits.equation = EquationTerms(rows + origin, kinds)
