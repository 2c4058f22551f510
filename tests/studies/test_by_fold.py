"""`cv jackknife`, and the accuracy in each fold of `cv by`."""

import numpy as np
import pytest
from report_runs import cells, page, section
from support import analyse, arrays, assert_same_results, gaussian_frame, refitted_posterior

FRAME = gaussian_frame(3, separation=0.6).assign(site=np.arange(60) % 7 % 3 + 1, times=np.arange(60) % 2 + 1)


def test_jackknife_is_leave_one_out():
    assert_same_results(*(analyse(FRAME, "predictors x1..x3", f"cv {name}") for name in ("loo", "jackknife")))


@pytest.mark.parametrize("weighted", [False, True])
def test_each_fold_has_the_accuracy_of_a_plain_refit(weighted):
    results = analyse(FRAME, "predictors x1..x3", "cv by(site)", "weights times" * weighted)
    copies = FRAME.loc[FRAME.index.repeat(FRAME.times)] if weighted else FRAME
    x, y = arrays(copies)
    right = copies.assign(right=refitted_posterior(x, y, copies.site).argmax(axis=1) == y).groupby("site").right
    assert list(results["lda.cv.by_fold"].index) == ["1", "2", "3"]
    assert results["lda.cv.by_fold"].to_numpy(float) == pytest.approx(right.agg(["size", "mean"]).to_numpy())


def test_the_report_names_the_folds_by_their_labels():
    results = analyse(FRAME, "predictors x1..x3", "cv by(site)", 'label site[2] = "Skomer"')
    assert [row[0] for row in cells(page(results), "table-by_fold-lda-cv")] == ["1", "Skomer", "3"]
    assert "With each site left out in turn, the accuracy runs from" in section(results, "classification")
