"""Fisher's iris data, against the figures of SAS, R's manova, heplots and MVN."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from support import SPECS, analyse, arrays, covariances, gaussian_frame, notices

import ldaspec


@pytest.fixture(scope="module")
def iris():
    return analyse(pd.read_csv(SPECS / "data/iris.csv"), "group Species")


@pytest.mark.parametrize(
    ("name", "row", "column", "printed"),
    [
        ("distances.mahalanobis", "setosa", "versicolor", "89.86419"),
        ("distances.f", "setosa", "versicolor", "550.18889"),
        ("anova", "Sepal.Length", "f", "119.26"),
        ("manova", "wilks", "statistic", "0.02343863"),
        ("manova", "wilks", "f", "199.15"),
        ("manova", "pillai", "f", "53.466"),
        ("manova", "hotelling", "f", "580.53"),
        ("manova", "roy", "f", "1166.96"),
        ("canonical.eigenvalues", "LD1", "eigenvalue", "32.1919"),
        ("canonical.eigenvalues", "LD2", "correlation", "0.471197"),
        ("canonical.tests", "LD2", "f", "13.79"),
        ("canonical.coefficients", "Petal.Length", "LD1", "2.2012117"),
        ("canonical.structure", "Petal.Length", "LD1", "0.706065"),
        ("canonical.centroids", "setosa", "LD1", "-7.6076"),
        ("lda.functions", "(constant)", "setosa", "-85.20986"),
        ("mardia", "setosa", "skewness_p", "0.177186"),
        ("mardia", "setosa", "kurtosis_p", "0.195323"),
    ],
)
def test_a_table_has_the_printed_figure(iris, name, row, column, printed):
    assert f"{iris[name].loc[row, column]:.{len(printed.partition('.')[2])}f}" == printed


def test_boxs_m_and_the_error_rates(iris):
    assert (round(iris["box_m.chi2"], 3), iris["box_m.df"]) == (140.943, 20)
    assert iris["lda.training.accuracy"] == iris["lda.cv.accuracy"] == 0.98


def test_posteriors_with_unequal_groups_are_those_of_mass():
    penguins = pd.read_csv(SPECS / "data/penguins.csv").iloc[:, [0, 2, 3, 4, 5]].dropna()
    linear, quadratic = (
        analyse(penguins, "group species", "priors proportional", f"method {one}").cases for one in ("lda", "qda")
    )
    found = [
        linear["posterior_Chinstrap"].iloc[73],
        linear["cv_posterior_Chinstrap"].iloc[73],
        quadratic["posterior_Chinstrap"].iloc[73],
    ]
    assert found == pytest.approx([3.616322e-07, 3.570480e-07, 1.521727e-05], rel=1e-6, abs=0)


def test_an_undefined_test_is_left_out_with_its_reason():
    results = analyse(gaussian_frame(sizes=(3, 20, 20)))
    assert "`a` has 3 rows for 3 predictors" in results.reason_for_absence("box_m.p")
    assert list(results["mardia"].index) == ["b", "c"]
    assert "manova" in results


def test_mardias_tests_on_a_sample_hold_their_level_with_many_predictors():
    results = analyse(gaussian_frame(1, (2100,) * 12, 50), "cv none")
    assert "1,000 rows" in notices(results, "sampled")[0]
    assert stats.kstest(results["mardia"][["skewness_p", "kurtosis_p"]].to_numpy().ravel(), "uniform").pvalue > 0.01


def test_distances_between_rows_are_scipys():
    frame = gaussian_frame(2, (12,))[["x1", "x2", "x3"]]
    results, x = ldaspec.run(ldaspec.parse("distances euclidean, mahalanobis, penrose"), frame), frame.to_numpy()
    standardized = cdist(x, x, "seuclidean", V=x.var(axis=0, ddof=1))
    np.testing.assert_allclose(results["distances.euclidean"], standardized)
    np.testing.assert_allclose(results["distances.penrose"], standardized**2 / 3)
    np.testing.assert_allclose(
        results["distances.mahalanobis"], cdist(x, x, "mahalanobis", VI=np.linalg.inv(np.cov(x.T))) ** 2
    )


def test_mantels_test_is_scipys_exact_permutation_test():
    results = analyse(gaussian_frame(3, (10,) * 5), "distances mahalanobis, euclidean", "mantel mahalanobis, euclidean")
    first, second, pairs = (
        results["distances.mahalanobis"].to_numpy(),
        results["distances.euclidean"].to_numpy(),
        np.triu_indices(5, 1),
    )
    expected = stats.permutation_test(
        (np.arange(5),),
        lambda order: np.corrcoef(first[pairs], second[np.ix_(order, order)][pairs])[0, 1],
        permutation_type="pairings",
        alternative="greater",
    )
    assert (results["mantel.r"], results["mantel.p"]) == pytest.approx((expected.statistic, expected.pvalue))


def test_outlier_distances_and_leverage_are_those_of_regression():
    frame = gaussian_frame(4)
    x, y = arrays(frame)
    largest = analyse(frame)["outliers.largest"]
    rows = largest.index.astype(int) - 1
    design = np.column_stack([np.eye(3)[y], x])
    np.testing.assert_allclose(largest["leverage"], np.diag(design @ np.linalg.pinv(design))[rows])
    residuals = x - np.array([x[y == k].mean(axis=0) for k in range(3)])[y]
    d2 = ((residuals @ np.linalg.inv(covariances(x, y)[0])) * residuals).sum(axis=1)
    np.testing.assert_allclose(largest["d2"], np.sort(d2)[:-11:-1])


def test_the_exact_cutoff_flags_its_share_of_a_small_normal_sample():
    counts = [
        analyse(gaussian_frame(seed, (6, 9), 5), "outliers exact(0.9)", "cv none")["outliers.count"]
        for seed in range(150)
    ]
    assert np.mean(counts) == pytest.approx(1.5, abs=0.25)


def test_the_mcd_unmasks_a_cluster_that_classical_distances_hide():
    frame = gaussian_frame(5, (60, 60))
    cluster = frame.index[frame["group"] == "a"][:20]
    frame.loc[cluster, ["x1", "x2", "x3"]] += 12
    assert analyse(frame, "outliers chi2(0.999)")["outliers.count"] < 5
    flagged = analyse(frame, "outliers adaptive").cases["outlier"] == "yes"
    assert flagged[cluster].all()
    assert flagged.drop(cluster).mean() < 0.1


def test_excluded_outliers_leave_the_fit_but_are_still_scored():
    frame = gaussian_frame(6)
    frame.loc[0, "x1"] += 30
    results = analyse(frame, "outliers exact(0.999), action = exclude")
    pd.testing.assert_frame_equal(results["lda.functions"], analyse(frame[1:])["lda.functions"])
    assert (results["data.rows_excluded"], results["lda.training.n"], results["lda.cv.n"]) == (1, 60, 60)


def test_cutoffs_from_the_overall_mean_follow_their_definitions():
    frame = gaussian_frame(7, (150, 150), 3, 0.2)
    frame.loc[:19, "x1"] += np.linspace(3, 9, 20)
    x = arrays(frame)[0]
    d2 = np.sort(cdist(x, [x.mean(axis=0)], "mahalanobis", VI=np.linalg.inv(np.cov(x.T)))[:, 0] ** 2)
    excess = (stats.chi2.cdf(d2, 3) - (np.arange(1, 301) - 0.5) / 300)[d2 >= stats.chi2.ppf(0.975, 3)].max()
    assert excess > (0.24 - 0.003 * 3) / np.sqrt(300)
    cutoffs = {
        "f(0.95)": 3 * stats.f.ppf(0.95, 3, 299 - 3),
        "adaptive, estimator = classical": max(stats.chi2.ppf(0.975, 3), d2[300 - int(np.ceil(300 * excess)) - 1]),
    }
    for rule, cutoff in cutoffs.items():
        results = analyse(frame, f"outliers {rule}, from = overall")
        assert results["outliers.largest"]["cutoff"].iloc[0] == pytest.approx(cutoff)
        assert results["outliers.count"] == np.count_nonzero(d2 >= cutoff)
