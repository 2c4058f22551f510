"""`pls`, `savgol`, ranges by value and contributions, against scikit-learn and SciPy; and new spectra."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support import SPECS, analyse, arrays, gaussian_frame, notices, posteriors, textbook_posterior

import ldaspec
from ldaspec.stats.savgol import savitzky_golay

WAVELENGTHS = np.arange(1101.5, 1700, 6)


def band(centre, width):
    return np.exp(-(((WAVELENGTHS - centre) / width) ** 2))


def spectra(seed, sizes=(15, 15, 15)):
    """Broad bands that vary at random, and narrow ones at 1,300 and 1,500 that tell the groups apart."""
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    x = 5 + rng.normal(size=(len(group), 3)) @ [band(centre, 150) for centre in (1150, 1400, 1650)]
    x += 0.2 * (np.outer(group == 1, band(1300, 15)) + np.outer(group == 2, band(1500, 15)))
    frame = pd.DataFrame(x + rng.normal(0, 0.03, x.shape), columns=[f"{one:g}" for one in WAVELENGTHS])
    return frame.assign(group=np.array(list("abc"))[group])


def reference_pls(x, y, count, standardize=True):
    """With the function that gives the scores of other rows."""
    scale = x.std(axis=0, ddof=1) if standardize else 1
    fitted = PLSRegression(count, scale=False, tol=1e-22, max_iter=20_000).fit(x / scale, np.eye(y.max() + 1)[y])
    return fitted, lambda rows: fitted.transform(rows / scale)


@pytest.mark.parametrize(
    ("sizes", "columns", "standardize"), [((9, 14, 20), 70, "yes"), ((40, 25), 8, "no"), ((30, 10, 20, 15), 6, "yes")]
)
def test_pls_agrees_with_scikit_learn(sizes, columns, standardize):
    frame = gaussian_frame(1, sizes, columns, 0.4)
    (x, y), results = arrays(frame), analyse(frame, "transform pls(4)", f"standardize {standardize}", "cv none")
    fitted, scores = reference_pls(x, y, 4, standardize == "yes")
    np.testing.assert_allclose(results["pls.weights"], fitted.x_weights_, atol=1e-7)
    np.testing.assert_allclose(posteriors(results.cases), textbook_posterior(scores(x), y, scores(x)), atol=1e-7)
    squares = (fitted.x_scores_**2).sum(axis=0)
    of_x, of_y = (squares * (part**2).sum(axis=0) for part in (fitted.x_loadings_, fitted.y_loadings_))
    np.testing.assert_allclose(results["pls.variance"]["variance"], of_x / (len(y) - 1), rtol=1e-6)
    np.testing.assert_allclose(
        results["pls.variance"]["groups"], of_y / len(y) / np.eye(len(sizes))[y].var(0).sum(), 1e-6
    )
    vip = np.sqrt(columns * fitted.x_weights_**2 @ of_y / of_y.sum())
    np.testing.assert_allclose(results["pls.vip"]["vip"], vip, rtol=1e-6)


def test_pls_is_learned_again_in_every_fold_and_its_tests_are_not_claimed():
    frame = gaussian_frame(2, (8, 11), 40, 0.2)
    (x, y), results, expected = arrays(frame), analyse(frame, "transform pls(2)", "cv loo"), []
    for row in range(len(y)):
        rest = np.arange(len(y)) != row
        scores = reference_pls(x[rest], y[rest], 2)[1]
        expected.append(textbook_posterior(scores(x[rest]), y[rest], scores(x[[row]]))[0])
    np.testing.assert_allclose(posteriors(results.cases, "cv_posterior"), expected, atol=1e-7)
    assert not {"verdict.groups_differ", "verdict.unequal_spread"} & set(results)


def test_every_component_of_tall_data_gives_plain_lda():
    frame = gaussian_frame(3, (1500, 1500), 25, 0.2)
    every, plain = (analyse(frame, *lines, "cv none").cases for lines in (["transform pls(25)"], []))
    np.testing.assert_allclose(posteriors(every), posteriors(plain), atol=1e-9)


@pytest.mark.parametrize(("window", "derivative"), [(3, 0), (5, 2), (9, 1), (21, 0), (21, 2)])
def test_savgol_agrees_with_scipy(window, derivative):
    rows = np.random.default_rng(4).normal(size=(5, 21))
    expected = savgol_filter(rows, window, 2, derivative)
    np.testing.assert_allclose(savitzky_golay(rows, window, derivative), expected, atol=1e-12)


def test_the_derivative_of_a_saturated_stretch_is_constant():
    frame = spectra(5)
    frame.iloc[:, 20:40] = 3.3
    results = analyse(frame, "transform savgol(5, derivative = 1), pca(5)", "cv none")
    assert len(results["pca.loadings"]) == len(WAVELENGTHS) - 16


@pytest.mark.parametrize(
    ("ends", "order"),
    [("1200..1250", 1), ("1250..1200", 1), ("1200..1250", -1), ("1203.50..1245.5", 1), ("1203.5..1245.5", -1)],
)
def test_a_range_goes_by_value_whichever_way_the_columns_run(ends, order):
    results = analyse(spectra(6).iloc[:, ::order], f"predictors {ends}", "cv none")
    assert results["data.predictors"] == [f"{one:g}" for one in np.arange(1203.5, 1250, 6)][::order]


def test_a_range_with_no_column_says_where_the_columns_lie():
    with pytest.raises(ldaspec.LdaspecError, match=r"from 1101\.5 to 1695\.5"):
        analyse(spectra(6), "predictors 400..700")


def test_contributions_are_the_coefficients_carried_back(tmp_path):
    frame = spectra(7)
    x, y = frame.drop(columns="group").to_numpy(), np.repeat(range(3), 15)
    results, (fitted, scores) = analyse(frame, "transform pls(5)", "cv none"), reference_pls(x, y, 5)
    squares = (fitted.x_rotations_ @ LinearDiscriminantAnalysis().fit(scores(x), y).scalings_) ** 2
    np.testing.assert_allclose(results["canonical.contributions"], squares / squares.sum(axis=0), atol=1e-7)
    peaks = results["canonical.contributions"].idxmax().astype(float)
    assert np.abs(np.subtract.outer(peaks.to_numpy(), [1300, 1500])).min(axis=1).max() < 10
    results.write(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert 'id="figure-spectra"' in page and 'id="figure-histograms"' not in page


@pytest.mark.parametrize(
    "lines",
    [
        "transform savgol(7), pls(auto)",
        "transform savgol(5, derivative = 1), pca(auto)\nmethod rda\ncv kfold(3)",
        "transform pls(4)\ncv none",
    ],
)
def test_a_saved_rule_carries_it_all_and_catches_a_foreign_spectrum(lines, tmp_path):
    results, members = analyse(spectra(8), lines), spectra(9, (60, 60, 60)).drop(columns="group")
    results.save(tmp_path / "rule.json")
    saved = ldaspec.load(tmp_path / "rule.json")
    pd.testing.assert_frame_equal(saved.predict(members), results.predict(members), rtol=1e-8)
    assert (saved.predict(members)["status"] == "atypical").mean() < 0.02
    # One has a band that no group has, and the other far too much of a band that one group has.
    for foreign in members + 0.6 * band(1600, 15), members + 3 * band(1300, 15):
        assert (saved.predict(foreign)["status"] == "atypical").all()


def test_new_members_are_typical_and_no_drift_although_pls_fits_its_own_rows_closely(tmp_path):
    frame = gaussian_frame(10, (220, 220), 300, 0.15)
    results, new = analyse(frame[:40], "transform pls(3)"), frame[40:]
    assert (results.predict(new)["status"] == "atypical").mean() < 0.01
    results.save(tmp_path / "rule.json")
    for batch, drifted in (new[new["group"] == "a"], False), (new.assign(x7=new["x7"] + 2), True):
        batch.to_csv(tmp_path / "batch.csv", index=False)
        used = ldaspec.run(ldaspec.parse('use "rule.json"\npredict "batch.csv"', folder=tmp_path))
        assert ["`x7`" in message for message in notices(used, "drift")] == [True] * drifted


def test_neighbouring_wavelengths_are_no_formula_that_gives_the_group_away():
    frame = pd.read_csv(SPECS / "data/mayonnaise.csv")
    for part in frame, frame[15:], frame[:-24]:
        assert analyse(part, "group oil", "subject sample", "transform pca(3)", "cv none")["data.rows_used"] == len(
            part
        )
