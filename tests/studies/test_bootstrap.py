"""`bootstrap` against plain refits of the same samples, and its coverage."""

import numpy as np
import pytest
from report_runs import cells, page, section
from scipy import linalg
from support import analyse, arrays, assert_same_results, covariances, gaussian_frame, notices

from ldaspec.evaluation.bootstrap import matched
from ldaspec.resampling.bootstrap import Bootstrap
from ldaspec.resampling.folds import Units

LIMITS = [f"canonical.{kind}_{end}" for kind in ("standardized", "structure") for end in ("low", "high")]


def refitted(x, y, full):
    """The standardized and structure coefficients, by the textbook, with the signs of the raw coefficients `full`."""
    pooled = covariances(x, y)[0]
    gaps = np.array([x[y == k].mean(axis=0) for k in range(y.max() + 1)])[y] - x.mean(axis=0)
    raw = linalg.eigh(gaps.T @ gaps, pooled)[1][:, ::-1][:, : full.shape[1]]
    raw, sd = raw * np.sign(np.diag(full.T @ pooled @ raw)), np.sqrt(np.diag(pooled))[:, None]
    return raw * sd, pooled @ raw / sd


def assert_limits(results, samples):
    expected = np.quantile(samples, [0.025, 0.975], axis=0).swapaxes(0, 1).reshape(4, *np.shape(samples)[2:])
    assert np.allclose([results[name] for name in LIMITS], expected)


def distinct_functions():
    frame = gaussian_frame(1, (40, 50, 30), 3, 0)
    return frame.assign(x1=frame.x1 + 8 * (frame.group == "a"), x2=frame.x2 + 2 * (frame.group == "b"))


def test_the_limits_are_those_of_plain_refits():
    frame = distinct_functions().sort_values("group", kind="stable")
    (x, y), results = arrays(frame), analyse(frame, "bootstrap 60", "canonical flip = [LD2]")
    times = Bootstrap(60, Units(np.bincount(y), None, 1)).times_drawn(range(60))
    assert all((np.bincount(y, draw) == np.bincount(y)).all() for draw in times)
    assert (times == 0).mean() == pytest.approx(np.exp(-1), abs=0.02)
    full = results["canonical.coefficients"].to_numpy()[:-1]
    assert_limits(results, [refitted(x.repeat(draw, axis=0), y.repeat(draw), full) for draw in times])


def test_subjects_are_drawn_whole():
    frame = gaussian_frame(2, (15, 20), 3).sort_values("group", kind="stable").assign(animal=range(35))
    thrice = frame.loc[frame.index.repeat(3)].reset_index(drop=True)
    of_rows = analyse(frame, "predictors x1..x3", "bootstrap 50")
    assert_same_results(of_rows, analyse(thrice, "subject animal", "bootstrap 50"), LIMITS)


def test_a_weighted_row_is_its_copies_and_no_limit_depends_on_the_batches():
    frame = distinct_functions().assign(copies=np.resize([1, 3, 2], 120))
    written_out = analyse(
        frame.loc[frame.index.repeat(frame.copies)], "predictors x1..x3", "bootstrap 50", "allow repeated_rows"
    )
    assert_same_results(written_out, analyse(frame, "weights copies", "bootstrap 50", batch_rows=17), LIMITS)


def test_functions_that_swap_or_turn_round_are_put_back():
    directions = np.eye(3)[:, :2]
    drawn = np.array([[[0.1, -0.9], [1.1, 0.2], [0.3, 0.1]]])
    assert np.array_equal(matched(drawn, directions), drawn[:, :, ::-1] * [-1, 1])


def test_the_intervals_cover_the_true_coefficients():
    # The function is x1 alone, so the others have a coefficient of 0, and their correlation with x1 as structure.
    rng, covered = np.random.default_rng(0), []
    mixing = np.linalg.cholesky(0.6 * np.eye(3) + 0.4).T
    frame = gaussian_frame(sizes=(60, 60))
    for seed in range(60):
        frame.iloc[:, 1:] = (rng.normal(size=(120, 3)) + np.outer(frame.group == "b", [2, 0, 0])) @ mixing
        results = analyse(frame, "bootstrap 200", "cv none", "outliers none", "distances none", f"seed {seed}")
        low, high, least, most = (results[name].LD1.to_numpy()[1:] for name in LIMITS)
        covered += [*(low < 0) & (high > 0), *(least < 0.4) & (most > 0.4)]
    assert 0.89 < np.mean(covered) < 0.99


def test_singular_samples_are_counted_and_too_many_leave_no_intervals():
    frame = gaussian_frame(sizes=(30, 30))
    few = analyse(frame.assign(x4=np.arange(60) < 3).astype({"x4": float}), "bootstrap 400")
    assert 360 < few["canonical.samples"] < 400 and "the others were singular" in section(few, "methods")
    many = analyse(frame.assign(x4=np.arange(60) < 1).astype({"x4": float}), "bootstrap 400")
    assert LIMITS[0] not in many and any("samples are singular" in text for text in notices(many, "unavailable"))


def test_the_report_has_the_intervals_and_says_when_they_mislead():
    results = analyse(distinct_functions(), "bootstrap 100")
    low, high = (results[name].LD1["x2"] for name in LIMITS[2:])
    assert cells(page(results), "table-bootstrap")[1][-1] == f"[{low:.2f}, {high:.2f}]".replace("-", "−")
    assert "may be noise" in section(analyse(gaussian_frame(separation=0), "bootstrap 100"), "canonical")
    assert "too narrow" in section(analyse(distinct_functions(), "bootstrap 100", "select forward"), "canonical")
