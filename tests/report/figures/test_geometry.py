import numpy as np
import pytest
from matplotlib.path import Path
from scipy import stats
from scipy.cluster import hierarchy

from ldaspec.report.drawing.geometry import bin_edges, ellipse, simplified
from ldaspec.report.drawing.shading import Territories
from ldaspec.report.topics.separation.clustering import top_of


def normal_points(count):
    return np.random.default_rng(1).multivariate_normal([1, -2], [[4, 1.5], [1.5, 1]], count)


def signed_area(loop):
    x, y = loop.T
    return (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_an_ellipse_holds_its_share_of_normal_points(level):
    points = normal_points(40_000)
    inside = Path(ellipse(points, np.ones(len(points)), level)).contains_points(points)
    assert inside.mean() == pytest.approx(level, abs=0.007)


@pytest.mark.parametrize(("scale", "offset"), [((1, 1), 0), ((1e-12, 1e12), 0), ((1, 1), 1e9)])
def test_a_weighted_ellipse_is_at_the_chi_squared_distance_of_the_repeated_rows(scale, offset):
    points, weight = normal_points(12), np.arange(1, 13)
    repeated = np.repeat(points, weight, axis=0)
    away = (ellipse(points * scale + offset, weight.astype(float), 0.9) - offset) / scale - repeated.mean(axis=0)
    d2 = np.einsum("ij,jk,ik->i", away, np.linalg.inv(np.cov(repeated.T)), away)
    assert d2 == pytest.approx(stats.chi2.ppf(0.9, 2), rel=1e-5)


def test_too_few_or_constant_points_have_no_ellipse():
    assert ellipse(normal_points(2), np.ones(2), 0.95) is None
    assert ellipse(normal_points(9) * [1, 0], np.ones(9), 0.95) is None


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-12, 0), (1e12, 0), (1, 1e9), (0, 7)])
def test_bins_hold_every_value(scale, offset):
    values = normal_points(300)[:, 0] * scale + offset
    edges = bin_edges(values, np.arange(300) % 3, 30)
    assert np.histogram(values, edges)[0].sum() == 300
    assert len(edges) < 50


def test_no_bin_straddles_the_cutoff():
    assert np.abs(bin_edges(normal_points(300)[:, 0], np.zeros(300, int), 30, through=0.137) - 0.137).min() < 1e-12


def test_evenly_spread_rounded_values_give_even_bars():
    values = np.repeat(np.arange(40, 100) / 10, 3)
    counts, _ = np.histogram(values, bin_edges(values, np.zeros(180, int), 24))
    assert len(set(counts[:-1])) == 1


def test_simplifying_keeps_corners_only():
    steps = np.array([(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (3, 2), (3, 5)], dtype=float)
    assert simplified(steps).tolist() == [[0, 0], [0, 2], [3, 2], [3, 5]]


def test_regions_follow_a_curved_boundary_and_leave_holes():
    outlines = Territories(lambda points: (np.hypot(*(points - (90, 60)).T) < 40).astype(int), 200, 150).outlines()
    (disc,) = outlines[1]
    assert np.hypot(*(disc - (90, 60)).T) == pytest.approx(40, abs=0.05)
    assert abs(sum(map(signed_area, outlines[0]))) == pytest.approx(200 * 150 - np.pi * 40**2, rel=0.002)


@pytest.mark.parametrize("most", [30, 7])
def test_the_tree_has_scipys_clusters_and_heights(most):
    merges = hierarchy.linkage(normal_points(30), "average")
    tree = top_of(merges, most)
    clusters = hierarchy.fcluster(merges, most, "maxclust")
    assert sorted(clusters[tree.leaves]) == list(range(1, most + 1))
    assert tree.sizes == np.bincount(clusters)[clusters[tree.leaves]].tolist()
    # Each branch is the one that first joins some pair of neighbouring leaves.
    joined = hierarchy.cophenet(merges)
    heights = {frozenset((i, j)): d for (i, j), d in zip(np.transpose(np.triu_indices(30, 1)), joined, strict=True)}
    gaps = [heights[frozenset(tree.leaves[at : at + 2])] for at in range(most - 1)]
    assert sorted(gaps) == pytest.approx(sorted(branch[1, 1] for branch in tree.branches))


def test_a_chain_thousands_deep_needs_no_recursion():
    merges = hierarchy.linkage(np.cumsum(np.arange(2000.0))[:, None], "single")
    assert top_of(merges, 2000).leaves == list(range(2000))


def test_bins_cover_values_whose_gaps_differ_by_more_than_a_float_can_hold():
    values = np.array([-1e30, 1e-300, 2e-300, 3e-300])
    assert np.histogram(values, bin_edges(values, np.zeros(4, int), 24))[0].sum() == 4
