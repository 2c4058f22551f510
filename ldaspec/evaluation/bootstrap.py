"""The discriminant functions of each bootstrap sample, matched to the full fit's."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.engine.rows import Advance, Rows
from ldaspec.engine.sources import Executor
from ldaspec.fitting.functions import Functions
from ldaspec.fitting.view import View
from ldaspec.immutable import immutable
from ldaspec.resampling.bootstrap import Bootstrap, Drawn
from ldaspec.resampling.resample import Wave, resample
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.matrices import triangular, upper_inverse
from ldaspec.stats.stacks import Stack, Sums

# A sample that keeps less than this of the variance in some direction is singular.
_LEAST_VARIANCE = 1e-9


def resampled_coefficients(
    view: View, functions: Functions, draws: Bootstrap, advance: Advance
) -> tuple[Floats, Floats]:
    """The standardized and the structure coefficients, as samples × predictors × functions. Singular samples have none.

    The rows are first whitened by the full fit, so that their products keep their digits whatever the data.
    """
    features, summary = functions.features, functions.features.summarize(view.summary)
    covariance = Covariance(summary.within / np.sqrt(summary.df))
    whitening = covariance.coefficients(np.eye(len(features)))
    covariates = view.summary.take(features.covariates)
    centre, of_covariates = covariates.mean, upper_inverse(triangular(covariates.within / np.sqrt(summary.df)))

    def whitened(x: Floats) -> Floats:
        """Any covariates follow the features, since each sample has its own slopes."""
        return np.hstack(
            [(features.apply(x) - functions.centre) @ whitening, (x[:, features.covariates] - centre) @ of_covariates]
        )

    white = view.rows.mapped(whitened).held()
    centres, directions = whitened(view.summary.means), covariance.root @ functions.coefficients
    statistic = _Coefficients(centres, covariance.root, directions, white.local)
    pieces = resample(white, draws, statistic, int(draws.units.cases.sum()), advance)
    standardized, structure = np.concatenate(pieces, axis=1)
    return standardized, structure


@immutable
class _Coefficients:
    """A `Statistic` of whitened rows, which `root` takes back. `directions` are the full fit's, of unit length."""

    centres: Floats
    root: Floats
    directions: Floats
    executor: Executor

    @property
    def numbers_for_a_sample(self) -> int:
        groups, columns = self.centres.shape
        return 6 * columns * (columns + groups) + groups**2

    def __call__(self, wave: Wave, rows: Rows, done: Callable[[int], None]) -> list[Floats]:
        drawn, centres = cast(Drawn, wave.dealer), self.centres
        sums = rows.scan(lambda block: Sums.under_weights(block.x, block.group, drawn.weights(block), centres))
        stack = Stack.of(sums, np.diagonal(sums.products, 0, -2, -1), centres)
        usable = (stack.counts > 0).all(axis=1) & (stack.df[:, 0] > 0)
        counts, means = stack.counts[usable, :, None], stack.means[usable]
        covariance = stack.scatter[usable, 0] / stack.df[usable, None]
        between = np.sqrt(counts) * (
            means - (counts * means).sum(axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
        )
        regular = np.linalg.eigvalsh(covariance)[:, 0] > _LEAST_VARIANCE
        covariance, between = covariance[regular], between[regular]
        if (size := len(self.root)) < covariance.shape[1]:
            slopes = np.linalg.solve(covariance[:, size:, size:], covariance[:, size:, :size])
            covariance, between = (
                part[..., :size] - part[..., size:] @ slopes for part in (covariance[:, :size], between)
            )
        # With B = G′G, the functions are S⁻¹G′u for the eigenvectors u of the small matrix GS⁻¹G′.
        solved = np.linalg.solve(covariance, between.mT)
        values, vectors = np.linalg.eigh(between @ solved)
        leading = slice(-1, -1 - self.directions.shape[1], -1)
        separating = values[:, leading][:, -1] > 1e-12 * values[:, -1]
        covariance, values = covariance[separating], values[separating, None, leading]
        coefficients = matched((solved @ vectors[..., leading])[separating] / np.sqrt(values), self.directions)
        spread = covariance @ self.root
        sd = np.sqrt(np.einsum("ij,sij->sj", self.root, spread))[..., None]
        done(len(wave))
        return [np.array([np.linalg.inv(self.root) @ coefficients * sd, spread.mT @ coefficients / sd])]


def matched(coefficients: Floats, directions: Floats) -> Floats:
    """Each sample's functions in the order and with the signs of these, pairing the most correlated first."""
    samples, count = np.arange(len(coefficients)), directions.shape[1]
    correlations = directions.T @ coefficients / np.linalg.norm(coefficients, axis=1, keepdims=True)
    strength, paired = np.abs(correlations), np.empty_like(coefficients)
    for _ in range(count):
        full, drawn = np.divmod(strength.reshape(len(samples), count * count).argmax(axis=1), count)
        signs = np.where(correlations[samples, full, drawn] < 0, -1, 1)
        paired[samples, :, full] = coefficients[samples, :, drawn] * signs[:, None]
        strength[samples, full] = strength[samples, :, drawn] = -1
    return paired
