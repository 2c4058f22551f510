"""What only two groups have: the ROC curve and its area, the Brier score, thresholds, gains and calibration."""

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.evaluation.tally import Tally
from ldaspec.results.catalogue import POSTERIOR_BANDS, TENTHS, THRESHOLDS
from ldaspec.results.exhibits import Curve
from ldaspec.results.recorder import Recorder
from ldaspec.stats.inference import accuracy, roc
from ldaspec.stats.posteriors.bands import PosteriorBands

_GAINS_POINTS = 100


def record_area(
    tally: Tally, apparent: Tally | None, paired: float | None, repeats: int, widening: float, record: Recorder
) -> None:
    """The interval is widened as the accuracy's is: by `widening` for clusters, and given the `apparent` tally for
    the training rows that folds share."""
    area, sizes = tally.area, tally.confusion[:2].sum(axis=1) / repeats
    auc = area.value if paired is None else paired
    record.several("M.E", auc=auc, auc_paired=paired is not None)
    if sizes.min() < 2:
        return

    def inflation(true: float) -> float:
        if not apparent:
            return widening
        # Where the rule is all noise, shared training rows double the variance of a measure of rank.
        return widening * accuracy.inflation(true, auc, apparent.area.value, 0.5, most=1)

    low, high = area.interval(auc, sizes, inflation)
    record.several("M.E", auc_low=low, auc_high=high)


def record_curves(tally: Tally, positive: int, record: Recorder) -> None:
    (first, second), name = tally.scores, record.name("M.E")
    x, y = roc.roc(first, second)
    record.exhibits.roc[name] = Curve(x, y) if positive else Curve(1 - y[::-1], 1 - x[::-1])
    shares = np.linspace(0, 1, _GAINS_POINTS + 1)
    sizes = tally.confusion[:2].sum(axis=1)
    if positive:
        captured = roc.captured(first, second, sizes, shares)[1]
    else:
        captured = 1 - roc.captured(first, second, sizes, 1 - shares)[0]
    record.exhibits.gains[name] = Curve(shares, captured)
    tenths = slice(_GAINS_POINTS // 10, None, _GAINS_POINTS // 10)
    record.table("M.E.gains", TENTHS.labels, np.column_stack([captured[tenths], captured[tenths] / shares[tenths]]))


def record_bands(bands: PosteriorBands, repeats: int, widening: float, record: Recorder) -> None:
    record.value("M.E.brier", bands.brier)
    record.table("M.E.thresholds", THRESHOLDS.labels, bands.thresholds())
    table = bands.calibration()
    table[:, 0] /= repeats
    limits: Floats = accuracy.wilson(table[:, 2], table[:, 0] / widening)
    record.table("M.E.calibration", POSTERIOR_BANDS.labels, np.column_stack([table, *limits]))
