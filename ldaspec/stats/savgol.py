"""The Savitzky–Golay filter. SciPy's would add its signal package's half second to every start."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import polynomial

from ldaspec.arrays import Floats


def savitzky_golay(rows: Floats, window: int, derivative: int) -> Floats:
    """Along each row, the value or derivative of a parabola fitted to a moving window, which stops at the ends."""
    half = window // 2
    steps = np.arange(-half, half + 1.0)
    parabolas = np.linalg.pinv(polynomial.polyvander(steps, 2))
    filters = polynomial.polyval(steps, polynomial.polyder(parabolas, derivative)).T
    windows = sliding_window_view(np.ascontiguousarray(rows), window, axis=1)
    # Not by BLAS, which rounds equal rows differently, and so would make a flat stretch vary.
    parts = (
        np.einsum("nw,jw->nj", windows[:, 0], filters[:half]),
        np.einsum("njw,w->nj", windows, filters[half]),
        np.einsum("nw,jw->nj", windows[:, -1], filters[half + 1 :]),
    )
    return np.concatenate(parts, axis=1)
