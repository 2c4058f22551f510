"""What leave-one-out would show of normal groups, for a plain rule whose training rows are not at hand."""

from functools import cached_property

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.fitting.classifier import FittedMethod, Fragment
from ldaspec.fitting.track_record import TrackRecord
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import column_squares

_MOST_NUMBERS = 4_000_000
_LEAST_DRAWS = 20
_DRAWS_FOR_A_RECORD = 4000


def simulated_leave_one_out(classifier: FittedMethod, draws: int, seed: int) -> tuple[Floats, Ints] | None:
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
        rows.append(mean + np.sqrt(df[group] * (count - 1) / count) * w.T @ covariance.canonical_root())
    d2, drawn_from = np.asarray(rule.evidence(np.concatenate(rows)).d2), np.repeat(np.arange(groups), draws)
    return rule.left_out(d2, rule.deletion(d2, drawn_from)).log_likelihood, drawn_from


@immutable
class Theory:
    """The simulated track records of a classifier. They have a seed of their own, so that every run agrees on them."""

    classifier: FittedMethod
    typed_priors: Floats | None

    def record(self, fragment: Fragment | None) -> TrackRecord | None:
        """Where real cases were held out, it is lowered as far as theory flatters the whole rule."""
        if not self.classifier.textbook:
            return None
        confusion = _simulated_confusion(self.classifier.restricted(fragment) if fragment else self.classifier)
        if confusion is None:
            return None
        wrong = (confusion + 1e-9) * (1 - np.eye(len(confusion)))
        lost = confusion.diagonal() * self._flattery
        confusion += lost[:, None] * wrong / wrong.sum(axis=1, keepdims=True) - np.diag(lost)
        return TrackRecord.of(confusion, self.typed_priors, simulated=True)

    @cached_property
    def _flattery(self) -> float:
        """The share of theory's correct cases that real ones don't bear out."""
        real = self.classifier.track_record
        if not real or (confusion := _simulated_confusion(self.classifier)) is None:
            return 0.0
        return max(1 - real.accuracy / max(TrackRecord.of(confusion, self.typed_priors).accuracy, 1e-9), 0)


def _simulated_confusion(classifier: FittedMethod) -> Floats | None:
    if not classifier.metric or not (drawn := simulated_leave_one_out(classifier, _DRAWS_FOR_A_RECORD, 0)):
        return None
    (log_likelihood, group), counts = drawn, classifier.metric.rule.counts
    predicted = classifier.decision.decide(log_likelihood, np.zeros(len(group), bool)).predicted
    cells = np.bincount(group * len(counts) + predicted, minlength=len(counts) ** 2).reshape(len(counts), -1)
    return cells * (counts / cells.sum(axis=1))[:, None]
