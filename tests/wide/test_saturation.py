"""PLS on data that its components come to fit exactly, against exact arithmetic."""

from fractions import Fraction
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from support import analyse, arrays, gaussian_frame, notices

from ldaspec import LdaspecError


@pytest.fixture(scope="module")
def frame():
    x = np.random.default_rng(0).integers(100, size=(16, 5000))
    return pd.DataFrame(x + 0.5).add_prefix("x").assign(group=["a", "b"] * 8)


def exact_eigenvalues(frame):
    """For 1, 2… components: R²/(1 − R²) of the indicator on the span of Ky, K²y…, where K = XX′."""
    x, y = arrays(frame)
    centred = (len(x) * x - x.sum(axis=0)).astype(int)
    gram, left = (centred @ centred.T).astype(object), np.array([Fraction(2 * int(code) - 1) for code in y])
    basis = []
    while True:
        scores = gram @ left
        for earlier in basis:
            scores = scores - earlier * (earlier @ scores / (earlier @ earlier))
        basis.append(scores)
        left = left - scores * (scores @ left / (scores @ scores))
        yield float(len(y) / (left @ left) - 1)


@pytest.mark.parametrize("asked", [3, 7, 9, 12, 15])
def test_pls_keeps_only_components_whose_eigenvalue_has_its_digits(frame, asked):
    results = analyse(frame, f"transform pls({asked})", "standardize no", "cv none")
    exact = list(islice(exact_eigenvalues(frame), min(asked, 12)))
    kept = sum(value < 1e22 for value in exact)
    assert len(results["pls.variance"]) == kept
    assert results["canonical.eigenvalues"].iloc[0, 0] == pytest.approx(exact[kept - 1], rel=1e-4)
    assert bool(notices(results, "saturated")) == (kept < asked)


def test_folds_classify_as_the_exact_fit_of_least_length_does(frame):
    results = analyse(frame.assign(site=frame.index // 4), "transform pls(11)", "standardize no", "cv by(site)")
    x, y = arrays(frame)
    for held in (frame.index // 4 == site for site in range(4)):
        centred = x - x[~held].mean(axis=0)
        fitted = centred[held] @ np.linalg.lstsq(centred[~held], y[~held] - 0.5, rcond=1e-10)[0]
        assert list(results.cases["cv_predicted"][held] == "b") == list(fitted > 0)


def test_more_components_than_the_rows_have_are_still_a_mistake(frame):
    with pytest.raises(LdaspecError, match="asks for more components"):
        analyse(frame, "transform pls(16)")


def test_a_combination_that_gives_the_group_away_is_still_refused():
    frame = gaussian_frame(1, (30, 30), 2)
    frame["x3"] = frame["x1"] - frame["x2"] + (frame["group"] == "a")
    with pytest.raises(LdaspecError, match="gives the group away"):
        analyse(frame, "transform pls(3)", "allow derived_from_group")


def test_nearly_collinear_components_are_no_matter_for_except(frame):
    [warning] = notices(analyse(frame, "transform pls(5)", "cv none"), "near_collinear")
    assert warning.endswith("ask for fewer components.")
