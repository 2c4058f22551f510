"""The canonical discriminant functions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.errors import mistake
from ldaspec.fitting.model import Model
from ldaspec.fitting.prepare.features import Features
from ldaspec.immutable import immutable
from ldaspec.rules.linear import LinearRule
from ldaspec.stats.components.principal import leading_signs
from ldaspec.syntax.values import Word
from ldaspec.wording import counted


@immutable
class Functions:
    """Discriminant functions: scores are `(features − centre) @ coefficients`, with pooled variance 1 and mean 0."""

    features: Features
    centre: Floats
    coefficients: Floats

    @staticmethod
    def of(model: Model[LinearRule], flip: Sequence[Word]) -> Functions:
        rule = model.rule
        coefficients = rule.covariance.coefficients(rule.directions()[1])
        signs = leading_signs(structure(rule, coefficients))
        names = function_names(len(signs))
        for word in flip:
            if word.text not in names:
                reason = f"there is no `{word.text}` to flip: these data have {counted(len(names), 'function')}"
                raise mistake(reason, word.span, help="remove it from `flip`")
        signs[[names.index(name) for name in {word.text for word in flip}]] *= -1
        return Functions(model.features, rule.centre, np.ascontiguousarray(coefficients * signs))

    @property
    def names(self) -> list[str]:
        return function_names(self.coefficients.shape[1])

    def scores(self, x: Floats) -> Floats:
        return self.of_features(self.features.apply(x))

    def of_features(self, values: Floats) -> Floats:
        return (values - self.centre) @ self.coefficients


def function_names(count: int) -> list[str]:
    return [f"LD{index + 1}" for index in range(count)]


def structure(rule: LinearRule, coefficients: Floats) -> Floats:
    """The pooled within-group correlations of the predictors with the functions."""
    return rule.covariance.times(coefficients) / rule.covariance.sd[:, None]
