"""Principal components of wide data against the SVD, and a wide DataFrame against the same table in Arrow."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import analyse, arrays, assert_same_results, posteriors, textbook_posterior

from ldaspec import LdaspecError
from ldaspec.stats.components.principal import principal_components


def wide_frame(rows, columns):
    rng, group = np.random.default_rng(0), np.arange(rows) % 3
    x = (rng.normal(size=(rows, columns)) + 0.05 * rng.normal(size=(3, columns))[group]) * rng.uniform(1, 9, columns)
    frame = pd.DataFrame(x + 10, columns=[f"x{j + 1}" for j in range(columns)])
    return frame.assign(group=np.array(list("abc"))[group])


@pytest.mark.parametrize("decay", [1, 1e-2], ids=["by products", "by the SVD"])
@pytest.mark.parametrize(("rows", "columns"), [(40, 12), (40, 90), (40, 12_000)])
def test_components_are_those_of_the_whole_root_whatever_its_pieces(rows, columns, decay):
    rng = np.random.default_rng(1)
    root = rng.normal(size=(rows, columns)) * decay ** np.minimum(np.arange(rows), 5)[:, None]
    divisors = rng.uniform(1, 3, columns)
    found = principal_components(np.split(root * divisors, [7, 7, 8, 30]), divisors, 4, 0.0)
    _, singular, directions = np.linalg.svd(root, full_matrices=False)
    np.testing.assert_allclose(found.variances, singular[:4] ** 2, rtol=1e-9)
    np.testing.assert_allclose(np.abs(directions[:4] @ found.loadings), np.eye(4), atol=1e-8)
    np.testing.assert_allclose(found.scores, root @ found.loadings, atol=1e-10)
    assert found.total_variance == pytest.approx((singular**2).sum())


@pytest.mark.parametrize("batch_rows", [None, 11])
@pytest.mark.parametrize(("method", "pooling"), [("lda", 1), ("qda", 0)])
def test_each_fold_has_the_components_of_its_own_rows(method, pooling, batch_rows):
    frame = wide_frame(60, 8000).assign(site=np.arange(60) % 5)
    frame["x2"] = frame["x2"].where(frame["site"] == 0, 1.0)  # constant in one fold
    results = analyse(frame, "transform pca(4)", f"method {method}", "cv by(site)", batch_rows=batch_rows)
    (x, y), expected = arrays(frame), np.empty((60, 3))
    for held in (frame["site"].to_numpy() == site for site in range(5)):
        sd = x[~held].std(axis=0, ddof=1)
        z = (x - x[~held].mean(axis=0)) / np.where(sd > 0, sd, np.inf)
        scores = z @ np.linalg.svd(z[~held], full_matrices=False)[2][:4].T
        expected[held] = textbook_posterior(scores[~held], y[~held], scores[held], pooling)
    np.testing.assert_allclose(posteriors(results.cases, "cv_posterior"), expected, atol=1e-8)


@pytest.mark.parametrize("batch_rows", [None, 7])
@pytest.mark.parametrize(
    "statement",
    [
        "predictors all",
        "predictors x3..x50",
        "predictors all, except = [x20]",
        "predictors x9, x8, x7, X6",
        "blank 2.5, columns = [x8]",
        "derive ratio = x1 / x2\npredictors x3..x9, ratio",
        "where count > 0\npredictors x1..x9",
    ],
)
def test_a_wide_frame_is_read_as_its_columns_are_one_by_one(statement, batch_rows):
    frame = wide_frame(45, 60)
    frame.loc[3, "x7"], frame.loc[30, "x8"] = np.nan, 2.5
    frame.insert(10, "count", np.arange(45) % 4)
    frame = frame.drop(columns="count") if statement == "predictors all" else frame
    tables = frame, pa.Table.from_pandas(frame)
    ours, by_column = (analyse(table, statement, "transform pca(3)", batch_rows=batch_rows) for table in tables)
    assert ours["data.rows_incomplete"] == 1 + statement.startswith("blank")
    assert_same_results(ours, by_column)


def test_an_infinity_in_a_wide_frame_is_a_mistake_unless_its_row_is_filtered_out():
    frame = wide_frame(45, 60)
    frame.loc[4, ["x1", "x30"]] = -1000, np.inf
    with pytest.raises(LdaspecError, match=r"`x30`.*row 5"):
        analyse(frame, "transform pca(3)")
    filtered, dropped = (
        analyse(frame, "where x1 > -999", "transform pca(3)"),
        analyse(frame.drop(4), "transform pca(3)"),
    )
    assert_same_results(filtered, dropped, ["pca.loadings", "lda.cv.accuracy"])


def test_components_keep_their_digits_beside_a_column_in_far_larger_units():
    frame = wide_frame(45, 60).assign(x1=lambda frame: frame["x1"] * 1e11)
    (x, y), results = arrays(frame), analyse(frame, "standardize no", "transform pca(5)", "cv none")
    scores = (x - x.mean(axis=0)) @ results["pca.loadings"].to_numpy(float)
    np.testing.assert_allclose(posteriors(results.cases), textbook_posterior(scores, y, scores), atol=1e-9)
