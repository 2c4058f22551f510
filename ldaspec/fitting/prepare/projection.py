"""`pca` and `pls`: components of the numeric features, followed by any indicators as they are."""

from __future__ import annotations

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.prepare.residual import Residual
from ldaspec.fitting.view import View
from ldaspec.immutable import immutable, unlocked_property
from ldaspec.stats.components.pls import pls_components
from ldaspec.stats.components.principal import Components, divided_root, principal_components
from ldaspec.stats.matrices import column_squares
from ldaspec.stats.rank import constancy, rounding_noise

# Scores err by ε times the largest of them, which would show in a within-group variance under this share of that.
_LEAST_WITHIN = 1e-8


@immutable
class Projection:
    """The `components` of `(measured − centre)/scale`, over those of the features that are numeric."""

    measured: Features
    prefix: str
    centre: Floats
    scale: Floats
    components: Components

    @staticmethod
    def of(view: View, measured: Features, most: int, rough: bool = False) -> Projection:
        """Fewer than `most` if the data has no more. Small components that are only `rough` cost less."""
        part = measured.summarize(view.summary).take(measured.numeric)
        scale = part.total_sd if view.setup.standardize else np.ones(part.columns)
        # A column may be constant in an inner fold alone.
        scale[constancy(part)[0]] = np.inf
        divisor = scale * np.sqrt(part.cases - 1)
        pieces, noise = (*part.within_pieces, part.between), float((rounding_noise(part) / divisor).max())
        if view.setup.fits_pls:
            components: Components = pls_components(divided_root(pieces, divisor), part.counts, most, noise)
        else:
            components = principal_components(pieces, divisor, most, noise, rough, view.rows.local.map)
        projection = Projection(measured, "PLS" if view.setup.fits_pls else "PC", part.mean, scale, components)
        # The scores are a root of the components' W + B, so the rows needn't be projected again.
        scores = components.scores * np.sqrt(part.cases - 1)
        within = scores[: -len(part.counts)]
        precise = (column_squares(within) > _LEAST_WITHIN * column_squares(scores).max(initial=0)).all()
        if precise and len(measured) == part.columns and (matrix := projection.features.matrix) is not None:
            view.summary.remembered[projection.features] = part.project(part.mean, matrix, within)
        return projection

    def __len__(self) -> int:
        return len(self.components.variances)

    @unlocked_property
    def features(self) -> Features:
        measured, numeric, count = self.measured, self.measured.numeric, len(self)
        indicators = np.delete(np.arange(len(measured)), numeric)
        matrix, centre = np.zeros((len(measured), count + len(indicators))), np.zeros(len(measured))
        matrix[numeric, :count], centre[numeric] = self.components.loadings / self.scale[:, None], self.centre
        matrix[indicators, count + np.arange(len(indicators))] = 1
        names, rest = tuple(f"{self.prefix}{index + 1}" for index in range(count)), measured.take(indicators)
        return Features(names + rest.names, names + rest.terms, measured.inputs, centre, matrix, measured.adjustment)

    @property
    def residual(self) -> Residual:
        numeric, floor = self.measured.take(self.measured.numeric), 1e-12 * self.components.total_variance
        return Residual(numeric.inputs, self.centre, self.scale, self.components.basis, floor, numeric.adjustment)
