"""What leave-one-out would show of normal groups, for a plain rule whose training rows are not at hand."""

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.fitting.classifier import Classifier
from ldaspec.stats.matrices import column_squares

_MOST_NUMBERS = 4_000_000
_LEAST_DRAWS = 20


def simulated_leave_one_out(classifier: Classifier, draws: int, seed: int) -> tuple[Floats, Ints] | None:
    """The log-likelihoods and groups of up to so many `draws` from each group. None unless the rule is `textbook`.

    Given a normal sample's means and covariance F′F, a row's residual is √(ν(n − 1)/n)·F′w, where w is p coordinates
    of a uniform point on the unit sphere in ν dimensions. Rows drawn so are left out in closed form, as real ones are.
    """
    if not classifier.textbook or not classifier.metric:
        return None
    rule, rng = classifier.metric.rule, np.random.default_rng(seed)
    (groups, columns), df = rule.means.shape, rule.reference.df
    if rule.counts.min() < 2 or df.min() <= columns:
        return None
    draws, rows = int(np.clip(_MOST_NUMBERS // (groups * max(groups, columns)), _LEAST_DRAWS, draws)), []
    for group, (mean, count) in enumerate(zip(rule.means, rule.counts, strict=True)):
        covariance, z = rule.covariances[0 if rule.pooled else group], rng.normal(size=(columns, draws))
        assert covariance
        w = z / np.sqrt(column_squares(z) + rng.chisquare(df[group] - columns, draws))
        rows.append(mean + np.sqrt(df[group] * (count - 1) / count) * w.T @ covariance.root)
    d2, drawn_from = np.asarray(rule.evidence(np.concatenate(rows)).d2), np.repeat(np.arange(groups), draws)
    return rule.left_out(d2, rule.deletion(d2, drawn_from)).log_likelihood, drawn_from
