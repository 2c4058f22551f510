import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, special
from support import analyse, arrays, covariances, gaussian_frame, posteriors, refitted_posterior, textbook_posterior

METHODS = {
    "lda": {},
    "qda": {"pooling": 0},
    "lda(shrinkage = 0.3)": {"shrinkage": 0.3},
    "rda(pooling = 0.4, shrinkage = 0.2)": {"pooling": 0.4, "shrinkage": 0.2},
}


@given(
    seed=st.integers(0, 10_000),
    sizes=st.lists(st.integers(7, 15), min_size=2, max_size=4),
    columns=st.integers(1, 4),
    method=st.sampled_from(["lda", "qda"]),
    separation=st.sampled_from([0.0, 1.0, 300.0]),
)
def test_closed_form_leave_one_out_equals_refitting(seed, sizes, columns, method, separation):
    frame = gaussian_frame(seed, sizes, columns, separation)
    results = analyse(frame, f"method {method}", "priors proportional")
    expected = refitted_posterior(*arrays(frame), priors=sizes, **METHODS[method])
    np.testing.assert_allclose(posteriors(results.cases, "cv_posterior"), expected, rtol=1e-6, atol=1e-12)
    # A second method with no closed form sends the first through the product's own refits.
    refitted = analyse(frame, f"method {method}, rda", "priors proportional", "cv loo", "assign typicality = 0.2")
    closed = analyse(frame, f"method {method}", "priors proportional", "assign typicality = 0.2")
    for measure in ("accuracy", "coverage"):
        assert closed[f"{method}.cv.{measure}"] == refitted[f"{method}.cv.{measure}"]


@pytest.mark.parametrize("method", METHODS)
def test_posteriors_are_the_textbook_ones(method):
    frame = gaussian_frame(1)
    x, y = arrays(frame)
    cases = analyse(frame, f"method {method}", "cv loo").cases
    np.testing.assert_allclose(posteriors(cases), textbook_posterior(x, y, x, **METHODS[method]))
    np.testing.assert_allclose(posteriors(cases, "cv_posterior"), refitted_posterior(x, y, **METHODS[method]))


@pytest.mark.parametrize("method", list(METHODS)[2:])
def test_shrinkage_with_more_predictors_than_rows(method):
    frame = gaussian_frame(2, (6, 7), 40, 0.2)
    cases = analyse(frame, f"method {method}", "cv loo").cases
    np.testing.assert_allclose(posteriors(cases, "cv_posterior"), refitted_posterior(*arrays(frame), **METHODS[method]))


@pytest.mark.parametrize("columns", [4, 50])
def test_automatic_shrinkage_follows_schaefer_and_strimmer(columns):
    frame = gaussian_frame(3, (15, 15), columns)
    frame["x2"] += frame["x1"]
    x, y = arrays(frame)
    residuals = x - np.array([x[y == k].mean(axis=0) for k in (0, 1)])[y]
    z, n, pairs = residuals / residuals.std(axis=0, ddof=1), len(x), ~np.eye(columns, dtype=bool)
    products = z[:, :, None] * z[:, None, :]
    variance = n / (n - 1) ** 3 * ((products - products.mean(axis=0)) ** 2).sum(axis=0)
    expected = variance[pairs].sum() / (np.corrcoef(z.T)[pairs] ** 2).sum()
    assert analyse(frame, "method lda(shrinkage = auto)")["lda.shrinkage"] == pytest.approx(min(expected, 1))


def test_a_reduced_rule_uses_the_distances_on_its_first_functions():
    frame = gaussian_frame(4, (20, 12, 16, 25), 5)
    x, y = arrays(frame)
    means = np.array([x[y == k].mean(axis=0) for k in range(4)])
    between = (means - x.mean(axis=0)).T * np.bincount(y) @ (means - x.mean(axis=0))
    axes = linalg.eigh(between, covariances(x, y)[0])[1][:, -2:]
    expected = special.softmax(-(((x[:, None] - means) @ axes) ** 2).sum(axis=2) / 2, axis=1)
    np.testing.assert_allclose(posteriors(analyse(frame, "method lda(dimensions = 2)").cases), expected)


def test_the_classification_functions_reproduce_the_posteriors():
    frame = gaussian_frame(5)
    results = analyse(frame, "priors a = 1, b = 2, c = 7")
    functions = results["lda.functions"].to_numpy()
    scores = arrays(frame)[0] @ functions[:-1] + functions[-1]
    np.testing.assert_allclose(special.softmax(scores, axis=1), posteriors(results.cases))


def test_the_robust_rule_ignores_a_cluster_of_wrong_rows():
    clean = gaussian_frame(6, (200, 200), 3, 0.7)
    spoiled = clean.copy()
    spoiled.loc[spoiled.index[spoiled["group"] == "a"][:40], ["x1", "x2", "x3"]] += [40, -60, 50]
    agreement = {
        method: (
            analyse(spoiled, f"method {method}", "cv none").predict(clean)["predicted"]
            == analyse(clean).cases["predicted"]
        ).mean()
        for method in ("lda", "lda(estimator = mcd)")
    }
    assert agreement["lda(estimator = mcd)"] > 0.95 > agreement["lda"]
