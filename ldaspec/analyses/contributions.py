"""The discriminant functions in terms of the measured predictors, and the mean spectra that those make up."""

from itertools import takewhile

import numpy as np

from ldaspec.data.schema.wavelengths import wavelength
from ldaspec.fitting.fit import Prepared
from ldaspec.fitting.functions import Functions
from ldaspec.results.exhibits import Spectra
from ldaspec.results.recorder import Recorder

# Fewer columns than this that are named by numbers, such as years or items, make no curve.
_LEAST_WAVELENGTHS = 12


def record_contributions(main: Prepared, functions: Functions, record: Recorder) -> None:
    """The square of coefficient × overall SD, as a share of its function's sum."""
    if not functions.names:
        return
    features, coefficients = functions.features, functions.coefficients
    if (matrix := features.matrix) is not None:
        features, coefficients = main.candidates.measured, matrix @ coefficients
    squares = (coefficients * features.summarize(main.view.summary).total_sd[:, None]) ** 2
    record.table("canonical.contributions", features.names, squares / squares.sum(axis=0), functions.names)


def mean_spectra(main: Prepared) -> Spectra | None:
    """Where the names of the numeric predictors are all numbers."""
    measured = main.candidates.measured.take(main.candidates.measured.numeric)
    positions = np.fromiter(takewhile(lambda at: at is not None, map(wavelength, measured.names)), float)
    if len(positions) < len(measured) or len(np.unique(positions)) < _LEAST_WAVELENGTHS:
        return None
    order, summary = np.argsort(positions), measured.summarize(main.view.summary)
    return Spectra([measured.names[at] for at in order], positions[order], (summary.means + summary.origin)[:, order])
