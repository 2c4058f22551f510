"""`drift`: whether a batch has moved from the training data, by more than another mix of the groups explains."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from ldaspec.analyses.verdict import LEVEL
from ldaspec.arrays import Floats, Ints
from ldaspec.engine.picked import Picked
from ldaspec.fitting.frozen import Baseline, FrozenRule
from ldaspec.fitting.prepare.features import Features
from ldaspec.immutable import immutable
from ldaspec.results.notices import notice
from ldaspec.results.recorder import Recorder
from ldaspec.stats.matrices import column_squares, ratio
from ldaspec.stats.mixture import Mixture, likeliest_mixture
from ldaspec.stats.shuffle import key_for, uniform
from ldaspec.wording import quoted

# A shift gets a warning if it is this large in pooled SDs, and significant over all the predictors.
_NOTABLE = 0.5
# A handful of cases is no batch: one odd case among them is atypical, not drift.
_LEAST_BATCH = 10
_SAMPLED_ROWS = 5000
# The predicted groups' sizes; each predictor's count, and its sums about the overall mean and those groups'; scores.
Surveyed = tuple[Floats, Floats, list[Floats]]


@immutable
class DriftSurvey:
    """Sums up a block of a batch, and samples its discriminant scores: the rows whose random key is under `share`."""

    rule: FrozenRule
    key: int
    share: float

    @staticmethod
    def of(rule: FrozenRule, rows: int, seed: int) -> DriftSurvey:
        return DriftSurvey(rule, key_for(seed, "drift"), _SAMPLED_ROWS / max(rows, 1))

    def __call__(self, x: Floats, predicted: Ints, row: Ints) -> Surveyed:
        (watched, baseline), functions = _watched(self.rule), self.rule.functions
        features = watched.apply(x)
        sizes = np.bincount(predicted, minlength=len(baseline.counts)).astype(float)
        # Taken from the transpose, the means are in the memory order of the features.
        within = features - baseline.means.T.take(predicted, axis=1).T
        present = np.repeat(sizes[:, None], within.shape[1], axis=1)
        if np.isnan(totals := within.sum(axis=0)).any():
            rows, columns = np.nonzero(np.isnan(within))
            np.subtract.at(present, (predicted[rows], columns), 1)
            within[rows, columns] = 0
            totals = within.sum(axis=0)
        overall = totals + (present * (baseline.means - baseline.mean)).sum(axis=0)
        sums = np.array([present.sum(axis=0), overall, totals, column_squares(within)])
        scores = functions.scores(x[uniform(row, self.key) < self.share]) if functions else np.empty((0, 0))
        return sizes, sums, [scores[~np.isnan(scores).any(axis=1)]]


def _watched(rule: FrozenRule) -> tuple[Features, Baseline]:
    """What drift is measured on."""
    features = rule.classifiers[0].model.features
    if not rule.baseline.measured:
        return features, rule.baseline
    names = tuple(rule.transform.names[column] for column in features.inputs[: len(rule.baseline.measured.origin)])
    return Features(names, names, features.inputs, adjustment=features.adjustment), rule.baseline.measured


def _mixture(rule: FrozenRule, scores: Floats, weight: Floats) -> Mixture | None:
    """None where the rule has no discriminant function to tell the groups apart by, or no case has every predictor.

    None where drift goes by the measured columns too: new cases' scores don't lie as the fitted ones' do.
    """
    baseline, functions, names = rule.baseline, rule.functions, rule.classifiers[0].model.features.names
    if not functions or not scores.size or baseline.measured:
        return None
    place = {name: column for column, name in enumerate(names)}
    means = baseline.means[:, [place[name] for name in functions.features.names]]
    shift = np.zeros(scores.shape[1]) if baseline.score_shift is None else baseline.score_shift
    return likeliest_mixture(
        scores, weight, (means - functions.centre) @ functions.coefficients, baseline.counts, shift
    )


def with_own_drift(rule: FrozenRule, sample: Mapping[int, Picked]) -> FrozenRule:
    """With the drift that its own training rows would show, since real groups are not normal."""
    baseline, groups = rule.baseline, range(len(rule.baseline.counts))
    scores = np.concatenate([rule.functions.scores(sample[k]["x"]) for k in groups]) if rule.functions else np.empty(0)
    weight = np.concatenate([sample[k]["weight"] * baseline.counts[k] / sample[k]["weight"].sum() for k in groups])
    if not (mixture := _mixture(rule, scores, weight)):
        return rule
    offset = baseline.mean - mixture.shares @ baseline.means
    return replace(rule, baseline=replace(baseline, offset=offset, score_shift=mixture.shift))


def record_drift(surveyed: Surveyed, rule: FrozenRule, record: Recorder) -> None:
    sizes, sums, sampled = surveyed
    (watched, baseline), (cases, overall, within, squares) = _watched(rule), sums
    names = watched.names
    if not cases.any():
        return
    scores = np.concatenate(sampled)
    change = ratio(overall, cases)

    def unexplained(reading: FrozenRule) -> tuple[Floats, Floats]:
        mixture, offset = _mixture(reading, scores, np.ones(len(scores))), reading.baseline.offset
        shares = mixture.shares if mixture else sizes / sizes.sum()
        of_training = offset if mixture and offset is not None else 0
        return shares, ratio(change - shares @ (baseline.means - baseline.mean) - of_training, baseline.pooled_sd)

    readings = [unexplained(rule)]
    if np.any(rule.baseline.score_shift):
        # Skew can pass for a shift at the training rows' mix of groups, and not at the batch's.
        readings.append(unexplained(replace(rule, baseline=replace(rule.baseline, offset=None, score_shift=None))))
    shares, within_shift = min(readings, key=lambda reading: np.nansum(reading[1] ** 2))
    sd = ratio(np.sqrt(ratio(np.maximum(squares - ratio(within**2, cases), 0), cases - 1)), baseline.pooled_sd)
    training = baseline.mean + baseline.origin
    columns = [cases, training, training + change, change / baseline.total_sd, within_shift, sd]
    record.table("drift.predictors", names, np.column_stack(columns))
    record.value("drift.largest", np.fmax.reduce(np.abs(within_shift)))
    error = np.fmax(sd, 1) * np.sqrt(ratio(1, cases) + shares**2 @ (1 / baseline.counts))
    critical_t = -special.stdtrit(max((baseline.counts - 1).sum(), 1), LEVEL / 2 / len(names))
    moved = np.flatnonzero((np.abs(within_shift) > np.maximum(_NOTABLE, critical_t * error)) & (cases >= _LEAST_BATCH))
    if len(moved):
        record.note(_drift([names[i] for i in moved], float(np.abs(within_shift[moved]).max())).on("drift"))


@notice("drift")
def _drift(predictors: Sequence[str], largest: float) -> str:
    return (
        f"The new cases differ from the training data of their own groups in {quoted(predictors, most=6)}, by up to "
        f"{largest:.3g} standard deviations, so the assignments may be wrong. "
        "Check the units and the calibration, or fit the rule again on recent data."
    )
