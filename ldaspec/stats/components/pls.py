"""Partial least squares components of the groups, from their summary alone."""

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.immutable import immutable
from ldaspec.stats.components.principal import Components, leading_signs
from ldaspec.stats.matrices import column_squares

_EXHAUSTED = 1e-12
# Unfitted shares of the indicators' length. Under the second, the spread within groups has too few digits.
_ALL_BUT_FITTED, _LEAST_UNFITTED = 1e-4, 1e-11


@immutable
class PlsComponents(Components):
    """Partial least squares components.

    Scores are the variables times `loadings`. NIPALS applies its unit `weights` to what earlier components left.
    A component's `pattern` is the regression of the variables on its scores. It accounts for its `variances` of
    them, and for its `group_shares` of the variance of the groups' indicators. They are `saturated` if one more would
    fit those so exactly that the spread within groups was only rounding.
    """

    weights: Floats
    pattern: Floats
    group_shares: Floats
    saturated: bool

    @property
    def basis(self) -> Floats:
        return np.linalg.qr(self.pattern)[0]

    @property
    def vip(self) -> Floats:
        """Each variable's importance in projection. Their mean square is 1."""
        return np.sqrt(len(self.weights) * self.weights**2 @ (self.group_shares / self.group_shares.sum()))


def pls_components(root: Floats, counts: Floats, most: int, noise: float) -> PlsComponents:
    """PLS2 by Dayal and MacGregor's (1997) kernel algorithm: fewer if the rest have an SD under `noise`, or saturate.

    `root` is of the covariance matrix, and its last rows are those of the groups' means.
    """
    shares = counts / counts.sum()
    # The centred indicators' rows in the same root, turned so that their one dependence drops out.
    left, singular, _ = np.linalg.svd(np.sqrt(shares)[:, None] * (np.eye(len(counts)) - shares))
    indicators = (left * singular)[:, : np.count_nonzero(counts) - 1]
    # What is left of the covariances with the indicators dwindles fast, so it is held as a `size` times a unit matrix.
    cross, size = indicators.T @ root[-len(counts) :], 1.0
    total, most = float(column_squares(root).sum()), min(most, *root.shape)
    weights, loadings, pattern = np.zeros((3, most, root.shape[1]))
    all_scores, spreads, explained, count = np.zeros((most, len(root))), np.zeros(most), np.zeros(most), 0
    unfitted = np.pad(indicators / np.linalg.norm(indicators), ((len(root) - len(counts), 0), (0, 0)))
    saturated = False
    while count < most and (length := float(np.linalg.norm(cross))) > (_EXHAUSTED if count else noise):
        cross, size = cross / length, size * length
        weight = np.linalg.eigh(cross @ cross.T)[1][:, -1] @ cross
        weight /= np.linalg.norm(weight)
        loading = weight - (pattern[:count] @ weight) @ loadings[:count]
        scores = root @ loading
        if (spread := scores @ scores) <= max(noise**2, _EXHAUSTED**2 * total):
            break
        before, unfitted = np.linalg.norm(unfitted), unfitted - np.outer(scores, scores @ unfitted / spread)
        # A component that completes the fit at one stroke gives the group away. It stays, for the fit to refuse.
        if saturated := bool(before < _ALL_BUT_FITTED and np.linalg.norm(unfitted) < _LEAST_UNFITTED):
            break
        weights[count], loadings[count], pattern[count] = weight, loading, scores @ root / spread
        covariance, all_scores[count] = cross @ weight, scores
        spreads[count], explained[count] = spread, size**2 * (covariance @ covariance) / spread
        cross -= np.outer(covariance, pattern[count])
        count += 1
        cross -= cross @ weights[:count].T @ weights[:count]  # which is 0 but for rounding
    signs = leading_signs(weights[:count].T)
    weights, loadings, pattern, scores = (part[:count].T * signs for part in (weights, loadings, pattern, all_scores))
    group_shares = explained[:count] / column_squares(indicators).sum()
    variances = spreads[:count] * column_squares(pattern)
    return PlsComponents(loadings, scores, variances, total, weights, pattern, group_shares, saturated)
