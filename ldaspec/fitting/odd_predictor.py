"""Which measurement of an atypical case lies furthest from what its others predict."""

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.fitting.model import Model
from ldaspec.fitting.prepare.residual import Residual
from ldaspec.fitting.prepare.transforms import RowTransform
from ldaspec.fitting.typicality import Typicality
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.stats.matrices import column_squares, to_nine_digits

# Among more columns than this, what `clr` or `snv` spreads of one's error over the others is nothing.
_MOST_MIXED = 1000


def odd_columns(typicality: Typicality, transform: RowTransform, x: Floats) -> Ints:
    """For each row, the column of the data without which it would be nearest to some group, or to the components."""
    if typicality.residual:
        return _off_components(typicality.residual, x)
    model = typicality.exact or typicality.shrunk
    return _furthest(model, transform, x) if model else np.full(len(x), -1)


def _off_components(residual: Residual, x: Floats) -> Ints:
    z = residual.by_column(x)
    gain = z**2 / np.maximum(1 - column_squares(residual.basis.T), 1e-9)
    return residual.inputs[to_nine_digits(gain).argmax(axis=1)]


def _furthest(model: Model[GaussianRule], transform: RowTransform, x: Floats) -> Ints:
    """Freeing a column that moves the features along v takes (v′Σ⁻¹d)²/v′Σ⁻¹v off D²: its squared residual, in SDs."""
    features, rule = model.features, model.rule
    columns, effects = features.inputs, features.matrix
    if adjustment := features.adjustment:
        adjusted = np.vstack([np.eye(adjustment.measured), -adjustment.slopes])
        effects = adjusted if effects is None else adjusted @ effects
    if transform.mixes_columns and len(transform.numeric) <= _MOST_MIXED:
        columns, mixed = transform.numeric, np.isin(features.inputs, transform.numeric)
        centred = (columns[:, None] == features.inputs) - mixed / len(columns)
        effects = centred if effects is None else centred @ effects
    values, least, odd = features.apply(x), np.full(len(x), np.inf), np.zeros(len(x), np.intp)
    for group, mean in enumerate(rule.means):
        if not (covariance := rule.covariances[0 if rule.pooled else group]):
            continue
        whitened = covariance.whiten((values - mean).T)
        pull = covariance.coefficients(whitened)
        if effects is None:
            gain = pull**2 / covariance.precisions[:, None]
        else:
            gain = (effects @ pull) ** 2 / np.maximum(column_squares(covariance.whiten(effects.T)), 1e-300)[:, None]
        rest = column_squares(whitened) - gain.max(axis=0)
        odd, least = np.where(rest < least, to_nine_digits(gain).argmax(axis=0), odd), np.minimum(rest, least)
    return columns[odd]
