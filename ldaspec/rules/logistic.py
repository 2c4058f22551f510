"""The logistic rule, binary or multinomial, and its table of coefficients."""

from __future__ import annotations

import numpy as np
from scipy import special

from ldaspec.arrays import Floats
from ldaspec.immutable import immutable
from ldaspec.results.catalogue import CONSTANT
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.rules.rule import Evidence, Json, Rule, Terms, floats, likelihood_from_shares
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.matrices import column_squares, strips


@immutable
class Coordinates:
    """Those in which some rows are white, so that Newton's steps depend on neither units nor collinearity."""

    centre: Floats
    whitening: Covariance

    def design(self, x: Floats) -> Floats:
        """The rows in them, after a column of 1s."""
        z = np.empty((x.shape[1] + 1, len(x)))
        z[0] = 1
        for rows in strips(*x.shape):
            z[1:, rows] = self.whitening.whiten((x[rows] - self.centre).T)
        return z.T

    def whitened(self, slopes: Floats) -> Floats:
        """Columns of slopes in the data's units, as rows in these coordinates."""
        return self.whitening.whiten(self.whitening.times(slopes)).T


@immutable
class Inference:
    """The likelihood, its ratio test, and a root of the covariance matrix of each column of the coefficients."""

    log_likelihood: float
    chi2: float
    covariance_roots: Floats
    firth: bool  # the groups are separated, so the likelihood was penalized
    coordinates: Coordinates  # in which it was maximized
    information: Floats  # in those


@immutable
class LogisticRule(Rule):
    """Log-odds against the first group with cases: `(x − centre) @ coefficients[1:] + coefficients[0]`.

    `shares` are the priors that the fit has built in. A saved rule has no `inference`.
    """

    saved_as = "logistic"
    tests = ("M.p", "M.standard_errors", "M.model")

    centre: Floats
    coefficients: Floats
    shares: Floats
    inference: Inference | None = None

    def evidence(self, x: Floats) -> Evidence:
        log_odds = np.zeros((self.coefficients.shape[1] + 1, len(x)))
        log_odds[1:] = self.coefficients[1:].T @ (x - self.centre).T + self.coefficients[0][:, None]
        return Evidence(likelihood_from_shares(log_odds, self.shares))

    def log_odds_line(self, group: int = 1) -> tuple[Floats, float]:
        at_centre, slopes = self.coefficients[0, group - 1], self.coefficients[1:, group - 1]
        return slopes, float(at_centre - self.centre @ slopes - np.log(self.shares[group] / self.shares[0]))

    def record(self, terms: Terms, record: Recorder) -> None:
        assert self.inference
        if self.inference.firth:
            record.note(_separation(record.method).on("M"))
        # From coefficients about the centre to the slopes, followed by the constant at 0.
        slopes = len(terms.predictors)
        recode = np.vstack([np.eye(slopes, slopes + 1, 1), np.append(1, -(self.centre + terms.summary.origin))])
        coefficients = recode @ self.coefficients
        errors = np.sqrt([column_squares(root @ recode.T) for root in self.inference.covariance_roots]).T
        rows, columns = [*terms.predictors, CONSTANT], terms.groups[1:]
        record.table("M.coefficients", rows, coefficients, columns)
        record.table("M.standard_errors", rows, errors, columns)
        record.table("M.p", rows, 2 * special.ndtr(-np.abs(coefficients / errors)), columns)
        record.value("M.log_likelihood", self.inference.log_likelihood)
        chi2, df = self.inference.chi2, slopes * len(columns)
        record.several("M.model", chi2=chi2, df=df, p=special.chdtrc(df, chi2))

    def document(self) -> Json:
        return {"centre": self.centre, "coefficients": self.coefficients, "shares": self.shares}

    @classmethod
    def restore(cls, document: Json) -> LogisticRule:
        return cls(floats(document["centre"]), floats(document["coefficients"]), floats(document["shares"]))


@notice("separation")
def _separation(method: str) -> str:
    return (
        f"The predictors separate some of the groups completely, or all but, so maximum likelihood gives `{method}` no "
        "finite coefficients. These are Firth's penalized estimates. Their Wald p-values are too large; go by the "
        "likelihood-ratio test."
    )
