"""Folds that start from the full data's rule give what a fit to their own rows alone gives."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from support import analyse, arrays, gaussian_frame, notices, posteriors

from ldaspec.engine import rows
from ldaspec.fitting import fit
from ldaspec.rules import neighbours, newton
from ldaspec.running.stages import fitting
from ldaspec.stats.neighbours import mutual, nearest


def in_sites(frame, count=5):
    return frame.assign(site=np.arange(len(frame)) % count)


def held_out_posteriors(frame, *statements, **options):
    predictors = "predictors " + ", ".join(frame.filter(regex=r"^x\d"))
    results = analyse(frame, predictors, *statements, "cv by(site)", "allow repeated_rows", **options)
    return posteriors(results.cases, "cv_posterior")


def refitted(frame, posterior_of):
    (x, y), site = arrays(frame), frame["site"].to_numpy()
    posterior = np.empty((len(y), y.max() + 1))
    for held in (site == value for value in np.unique(site)):
        posterior[held] = posterior_of(x[~held], y[~held], x[held])
    return posterior


def votes_of(k):
    """At equal priors, by ranking every distance."""

    def posterior_of(x, y, new):
        distances = cdist(new, x, "seuclidean", V=x.var(axis=0))
        voting = distances <= np.sort(distances)[:, [k - 1]] * (1 + 1e-9)
        votes = voting @ np.eye(y.max() + 1)[y] / np.bincount(y)
        return votes / votes.sum(axis=1, keepdims=True)

    return posterior_of


def in_regions(frame):
    """Each site lies apart from the others, on a circle, so that no fold's scale is far from the full data's."""
    frame = in_sites(frame, 10)
    angle = frame["site"] * np.pi / 5
    return frame.assign(x1=frame["x1"] + 30 * np.cos(angle), x2=frame["x2"] + 30 * np.sin(angle))


LAYOUTS = {
    "mixed": in_sites,
    "tied": lambda frame: in_sites(frame.round()),
    "a group held out": lambda frame: in_sites(frame).assign(site=lambda f: f["site"].mask(f["group"] == "c", 0)),
    "stretched": lambda frame: in_sites(frame).assign(x1=lambda f: 10 + (f["x1"] - 10) * (1 + 0.7 * (f["site"] == 0))),
    "distorted": lambda frame: in_sites(frame).assign(x1=lambda f: f["x1"] + 50 * (f["site"] == 0)),
    "regions": in_regions,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("k", [1, 8])
@pytest.mark.parametrize("in_a_tree", [False, True])
def test_only_a_folds_own_rows_vote_and_in_its_own_scale(layout, k, in_a_tree, monkeypatch):
    monkeypatch.setattr(neighbours, "search_among", nearest.TreeSearch if in_a_tree else nearest.ProductSearch)
    monkeypatch.setattr(mutual, "_CLOSE_SHARE", 0.5)
    monkeypatch.setattr(neighbours, "TASK_NEIGHBOURS", 200)
    frame = LAYOUTS[layout](gaussian_frame(5, (150, 120, 90), 3, 0.5))

    def padded(x, y, new):
        return np.pad(votes_of(k)(x, y, new), ((0, 0), (0, 2 - y.max())))

    np.testing.assert_allclose(held_out_posteriors(frame, f"method knn({k})", threads=3), refitted(frame, padded))


@pytest.mark.parametrize(
    "frame",
    [in_regions(gaussian_frame(5, (1500, 1500), 2)), in_sites(gaussian_frame(5, (200, 200), 600, 0.1))],
    ids=["a region is held out", "all distances are alike"],
)
def test_a_fold_ranks_few_neighbours_where_the_shared_search_says_little(frame):
    votes = neighbours.NeighbourRule._votes
    with mock.patch.object(neighbours.NeighbourRule, "_votes", autospec=True, side_effect=votes) as counted:
        posterior = held_out_posteriors(frame, "method knn(5)")
    assert max(call.args[3] for call in counted.call_args_list) < len(frame) / 10
    np.testing.assert_allclose(posterior, refitted(frame, votes_of(5)))


@pytest.mark.parametrize("absent", range(3))
def test_a_fold_that_lacks_a_group_gives_it_no_votes(absent):
    frame = in_sites(gaussian_frame(1, (40, 40, 40), 2, 0.1), 3)
    frame.loc[frame["group"] == "abc"[absent], "site"] = 0
    (x, y), held = arrays(frame), frame["site"].to_numpy() == 0
    expected = votes_of(3)(x[~held], np.unique(y[~held], return_inverse=True)[1], x[held])
    np.testing.assert_allclose(held_out_posteriors(frame, "method knn(3)")[held], np.insert(expected, absent, 0, 1))


def test_a_fold_may_keep_a_row_that_the_full_fit_excludes_as_an_outlier():
    frame, statements = (
        in_sites(gaussian_frame(3, (120, 120), 3, 0.5)),
        ["method knn(5)", "outliers chi2(0.9), action = exclude"],
    )
    posterior = held_out_posteriors(frame, *statements)
    for held in (frame["site"] == site for site in range(5)):
        alone = analyse(frame[~held], "predictors x1, x2, x3", *statements, "cv none")
        np.testing.assert_array_equal(posterior[held] > 0, posteriors(alone.predict(frame[held])) > 0)


@pytest.fixture
def warm_starts(monkeypatch):
    """For each logistic fold, whether the steps from the full data's maximum reached its own."""
    reached, from_whole = [], newton._from_whole

    def noting(training):
        rule = from_whole(training)
        reached.extend([rule is not None] if training.whole else [])
        return rule

    monkeypatch.setattr(newton, "_from_whole", noting)
    return reached


def by_scikit_learn(x, y, new):
    fitted = LogisticRegression(C=np.inf, solver="newton-cg", tol=1e-12).fit(x - 10, y)
    likelihood = fitted.predict_proba(new - 10) / np.bincount(y)
    return likelihood / likelihood.sum(axis=1, keepdims=True)


@pytest.fixture(params=["in one block", "in several", "not held"])
def storage(request, monkeypatch):
    """The options of a run whose folds find their rows so."""
    if request.param != "in one block":
        monkeypatch.setattr(fitting, "_SMALL_CELLS", 0)
        monkeypatch.setattr(rows, "_JOINED_CELLS" if request.param == "in several" else "_HELD_CELLS", 0)
    return {"batch_rows": 64}


@pytest.mark.parametrize("sizes", [(150, 100), (120, 90, 70)])
def test_logistic_folds_are_scikit_learns_fits(sizes, warm_starts, storage):
    frame = in_sites(gaussian_frame(1, sizes, 3, 0.5))
    posterior = held_out_posteriors(frame, "method logistic", **storage)
    np.testing.assert_allclose(posterior, refitted(frame, by_scikit_learn), atol=1e-6)
    assert warm_starts == [True] * 5


@pytest.mark.parametrize(("method", "posterior_of"), [("logistic", by_scikit_learn), ("knn(7)", votes_of(7))])
def test_a_folds_weighted_rows_count_as_their_copies(method, posterior_of, storage):
    frame = in_sites(gaussian_frame(6, (90, 70, 60), 3, 0.5)).assign(copies=lambda f: f.index % 3 + 1)
    copies = frame.loc[frame.index.repeat(frame["copies"])]
    posterior = held_out_posteriors(frame, f"method {method}", "weights copies", **storage)
    np.testing.assert_allclose(posterior, refitted(copies, posterior_of)[~copies.index.duplicated()], atol=1e-6)


def test_a_fold_in_which_a_rare_level_separates_the_groups_is_penalized(warm_starts):
    frame = in_sites(gaussian_frame(2, (100, 100), 2, 0.3)).assign(x3=0.0)
    rare = frame.groupby(["group", "site"]).head(1).query("group == 'b' or site == 0")
    frame.loc[rare.index, "x3"] = 1.0
    posterior, held = held_out_posteriors(frame, "method logistic"), frame["site"] == 0
    assert sorted(warm_starts) == [False, True, True, True, True]
    alone = analyse(frame[~held], "predictors x1, x2, x3", "method logistic", "cv none")
    assert notices(alone, "separation")
    np.testing.assert_allclose(posterior[held], posteriors(alone.predict(frame[held])), atol=1e-6)


@pytest.mark.parametrize("method", ["knn", "logistic"])
def test_shuffled_labels_are_fitted_at_their_own_rows(method, storage):
    frame, statements = gaussian_frame(4, (60, 60), 3, 0.1), [f"method {method}", "cv kfold(5), permutations = 39"]
    shared = analyse(frame, *statements, **storage)[f"{method}.cv.permutation_p"]
    with mock.patch.object(fit, "_whole", return_value=None):
        assert 0.05 < shared == analyse(frame, *statements)[f"{method}.cv.permutation_p"] < 1


@pytest.mark.parametrize(("size", "columns"), [(41, 30), (21, 300), (67, 75), (45, 1000)])
def test_copies_of_a_row_tie_although_their_components_round_differently(size, columns):
    frame = gaussian_frame(1, (size, size), columns)
    twins = frame.assign(group=frame["group"].map({"a": "b", "b": "a"}))
    both = pd.concat([frame, twins[1:]], ignore_index=True)
    results = analyse(both, "transform pca(7)", "method knn(1)", "cv none", "allow repeated_rows")
    np.testing.assert_allclose(posteriors(results.cases)[1:], 0.5, atol=0.01)  # the groups differ by a row


def test_neighbours_tie_although_a_large_offset_rounds_their_values():
    frame = in_sites(gaussian_frame(3, (60, 60), 2, 0.3)).round(1)
    shifted = frame.assign(x1=frame["x1"] + 5_400_000, x2=frame["x2"] + 70_000_000)
    np.testing.assert_allclose(held_out_posteriors(shifted, "method knn(3)"), refitted(frame, votes_of(3)))
