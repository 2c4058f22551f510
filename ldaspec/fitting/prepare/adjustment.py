"""What `adjust` takes out of the measured columns: their pooled within-group regression on covariates."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.summary import Summary


@immutable
class Adjustment:
    """Of rows that end in the covariates: `measured − (covariates − centre) @ slopes`."""

    centre: Floats
    slopes: Floats

    @staticmethod
    def of(summary: Summary, covariates: int) -> Adjustment:
        """The covariates are the last columns, and have full rank."""
        basis, triangle = np.linalg.qr(summary.within[:, -covariates:])
        slopes = np.linalg.solve(triangle, basis.T @ summary.within[:, :-covariates])
        return Adjustment(summary.mean[-covariates:], np.ascontiguousarray(slopes))

    @property
    def measured(self) -> int:
        return self.slopes.shape[1]

    def apply(self, x: Floats) -> Floats:
        return x[:, : self.measured] - (x[:, self.measured :] - self.centre) @ self.slopes

    def summarize(self, summary: Summary) -> Summary:
        def adjusted(root: Floats) -> Floats:
            return root[:, : self.measured] - root[:, self.measured :] @ self.slopes

        covariates = summary.take(np.arange(self.measured, summary.columns))
        norms = np.maximum(np.linalg.norm(covariates.within, axis=0), np.finfo(float).tiny)
        whitening = np.linalg.pinv(np.linalg.qr(covariates.within / norms, mode="r")) / norms[:, None]
        return Summary(
            summary.counts,
            self.apply(summary.means),
            tuple(map(adjusted, summary.within_pieces)),
            tuple(map(adjusted, summary.within_groups)),
            summary.origin[: self.measured],
            (covariates.means - covariates.mean) @ whitening,
        )

    def take(self, measured: Ints) -> Adjustment:
        return replace(self, slopes=np.ascontiguousarray(self.slopes[:, measured]))

    def carried_back(self, slopes: Floats, constant: float) -> tuple[Floats, float]:
        """A linear function of the adjusted columns, as one of the measured ones and the covariates."""
        on_covariates = self.slopes @ slopes
        return np.concatenate([slopes, -on_covariates]), constant + float(self.centre @ on_covariates)
