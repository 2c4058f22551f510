"""Linear, quadratic and regularized discriminant analysis."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.errors import Undefined
from ldaspec.language.spec import Method
from ldaspec.rules.rule import Evidence, Training
from ldaspec.stats import robust
from ldaspec.stats.covariance import Covariance, cross_squares, shrinkage_intensity
from ldaspec.stats.matrices import column_squares
from ldaspec.stats.rank import constancy, rank
from ldaspec.stats.summary import Summary
from ldaspec.stats.typicality import Reference
from ldaspec.wording import counted, listed, quoted

# |z − m|² is quickest as |z|² − 2z·m + |m|², which errs by ε·|m|². Past this |m|², differences are taken instead.
_FAR_APART = 1e4
_STRIP_NUMBERS = 200_000


class LinearRule:
    """Groups that share one covariance matrix."""

    def __init__(self, counts: Floats, means: Floats, covariance: Covariance) -> None:
        self.counts, self.means, self.covariance = counts, np.ascontiguousarray(means), covariance
        self.centre = counts @ self.means / counts.sum()
        # Each group's mean in whitened space, as a column.
        self.points = covariance.whiten((self.means - self.centre).T) * (counts > 0)
        lengths = column_squares(self.points)
        self._far_apart = lengths.max() > _FAR_APART
        self._offsets = np.where(counts > 0, lengths / 2, np.inf)[:, None]

    @staticmethod
    def of(summary: Summary, shrinkage: float = 0.0) -> LinearRule:
        return LinearRule(summary.counts, summary.means, Covariance(summary.within / np.sqrt(summary.df), shrinkage))

    @property
    def df(self) -> float:
        return float(self.counts.sum() - np.count_nonzero(self.counts))

    @property
    def reference(self) -> Reference:
        return Reference(self.counts, np.full(len(self.counts), self.df), self.means.shape[1])

    def evidence(self, x: Floats) -> Evidence:
        if self._far_apart:
            z = self.covariance.whiten((x - self.centre).T)
            d2 = np.array([column_squares(z - point[:, None]) for point in self.points.T])
            d2[self.counts == 0] = np.inf
            return Evidence(d2 / -2, d2)
        log_likelihood, lengths = np.empty((len(self.counts), len(x))), np.empty(len(x))
        # A strip at a time stays in the processor's cache.
        step = max(_STRIP_NUMBERS // x.shape[1], 1024)
        for strip in (slice(start, start + step) for start in range(0, len(x), step)):
            z = self.covariance.whiten((x[strip] - self.centre).T)
            np.matmul(self.points.T, z, out=log_likelihood[:, strip])
            lengths[strip] = column_squares(z)
        log_likelihood -= self._offsets
        d2 = log_likelihood * -2
        d2 += lengths
        return Evidence(log_likelihood, np.maximum(d2, 0, out=d2))

    def log_likelihood(self, x: Floats) -> Floats:
        """Without the distances, which are most of the work."""
        if self._far_apart:
            return self.evidence(x).log_likelihood
        return self.slopes @ (x - self.centre).T - self._offsets

    @property
    def slopes(self) -> Floats:
        """Of the log-likelihoods, as groups × predictors."""
        return self.covariance.coefficients(self.points).T

    def directions(self) -> tuple[Floats, Floats]:
        """The eigenvalues of W⁻¹B that are not 0, and their unit directions in whitened space."""
        vectors, singular, _ = np.linalg.svd(self.points * np.sqrt(self.counts), full_matrices=False)
        eigenvalues = singular[: np.count_nonzero(self.counts) - 1] ** 2 / self.df
        count = np.count_nonzero(eigenvalues > 1e-10 * max(1.0, eigenvalues.max(initial=0)))
        return eigenvalues, vectors[:, :count]

    def reduced(self, dimensions: int) -> LinearRule:
        """The rule that looks at the first functions alone: its means are projected onto their span."""
        coefficients = self.covariance.coefficients(self.directions()[1][:, :dimensions])
        centroids = (self.means - self.centre) @ coefficients
        return LinearRule(self.counts, self.centre + centroids @ self.covariance.times(coefficients).T, self.covariance)

    def marginal(self, columns: Ints) -> LinearRule:
        return LinearRule(self.counts, self.means[:, columns], self.covariance.marginal(columns))


class QuadraticRule:
    """Groups that each have their own covariance matrix; one with no cases has none."""

    def __init__(self, counts: Floats, means: Floats, covariances: Sequence[Covariance | None]) -> None:
        self.counts, self.means, self.covariances = counts, means, covariances
        self.log_determinants = np.array([own.log_determinant if own else 0.0 for own in covariances])

    @property
    def reference(self) -> Reference:
        return Reference(self.counts, self.counts - 1, self.means.shape[1])

    def evidence(self, x: Floats) -> Evidence:
        d2 = np.full((len(self.counts), len(x)), np.inf)
        for group, covariance in enumerate(self.covariances):
            if covariance:
                d2[group] = column_squares(covariance.whiten((x - self.means[group]).T))
        return Evidence((d2 + self.log_determinants[:, None]) / -2, d2)

    def marginal(self, columns: Ints) -> QuadraticRule:
        covariances = [own and own.marginal(columns) for own in self.covariances]
        return QuadraticRule(self.counts, self.means[:, columns], covariances)


def fit_linear(training: Training, method: Method) -> LinearRule:
    summary = robust_summary(training, "method") if method.estimator == "mcd" else training.summary
    rule = LinearRule.of(summary, _shrinkage(training, method))
    return rule if method.dimensions is None else rule.reduced(method.dimensions)


def fit_quadratic(training: Training, method: Method) -> QuadraticRule:
    """Σ_k = pooling·S + (1 − pooling)·S_k, then shrunk. QDA has neither."""
    summary = training.summary
    pooling, shrinkage = (method.pooling, _shrinkage(training, method)) if method.kind == "rda" else (0.0, 0.0)
    if not pooling and (faults := singular_groups(training, only_constants=bool(shrinkage))):
        raise Undefined(
            f"`{method.kind}` needs each group's own covariance matrix, but {listed(faults)}",
            "borrow from the other groups with `method rda(pooling = 0.5, shrinkage = 0.1)`, or use `method lda`",
            "method",
        )
    pooled = [summary.within * np.sqrt(pooling / summary.df)] if pooling else []
    covariances: list[Covariance | None] = []
    for count, root in zip(summary.counts, summary.within_groups, strict=True):
        if count > 1:
            own = root * np.sqrt((1 - pooling) / (count - 1))
            covariances.append(Covariance(np.concatenate([*pooled, own]), shrinkage))
        else:  # one case says nothing about its group's spread
            covariances.append(Covariance(summary.within / np.sqrt(summary.df), shrinkage) if count else None)
    return QuadraticRule(summary.counts, summary.means, covariances)


def singular_groups(training: Training, only_constants: bool = False) -> list[str]:
    """A clause for each group whose own covariance matrix can't be inverted."""
    summary, faults = training.summary, []
    for group in np.flatnonzero(summary.counts).tolist():
        own, label = summary.only_group(group), training.groups[group]
        if own.cases <= (1 if only_constants else summary.columns):
            faults.append(f"`{label}` has {counted(own.cases, 'row')} for {counted(summary.columns, 'predictor')}")
        elif constant := [training.names[column] for column in np.flatnonzero(constancy(own)[0])]:
            faults.append(f"{quoted(constant, most=5)} {'is' if len(constant) == 1 else 'are'} constant in `{label}`")
        elif not only_constants and (redundant := rank(own).collinear):
            names = quoted((training.names[column] for column in redundant), most=5)
            faults.append(f"the other predictors determine {names} in `{label}`")
    return faults


def robust_summary(training: Training, keyword: str) -> Summary:
    block, summary = training.all_rows("mcd", keyword), training.summary
    fix = "use `estimator = classical`, or leave the predictor out"
    if summary.df < 2 * summary.columns:
        reason = f"the MCD needs twice as many rows as predictors, and there are {counted(summary.cases, 'row')}"
        raise Undefined(f"{reason} for {counted(summary.columns, 'predictor')}", fix, keyword)
    try:
        return robust.mcd(block.x, block.group, len(summary.counts), summary.origin)
    except robust.ExactFit as error:
        names = quoted((training.names[column] for column in error.columns), most=5)
        reason = f"the MCD is singular, because half of the rows or more have no spread of their own in {names}"
        raise Undefined(reason, fix, keyword) from error


def _shrinkage(training: Training, method: Method) -> float:
    if method.shrinkage != "auto":
        return float(method.shrinkage)
    summary = training.summary
    means, norms = summary.means, np.sqrt(column_squares(summary.within))
    cross = training.rows.scan(lambda block: cross_squares((block.x - means[block.group]) / norms, block.weight))
    return shrinkage_intensity(summary.within / norms, summary.cases, cross)
