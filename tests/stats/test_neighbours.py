import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ldaspec.stats.neighbours import distinct, nearest


def cloud(kind, columns, rng):
    points = rng.normal(size=(701, columns))
    return {
        "normal": points,
        "tied": points.round(),
        "repeated": points[rng.integers(40, size=len(points))],
        "crowded": 3 + 1e-6 * points,
        "tiny": 1e-25 * points,
    }[kind]


@pytest.mark.parametrize("search", [nearest._TreeSearch, nearest._ProductSearch])
@pytest.mark.parametrize("rough", [False, True])
@pytest.mark.parametrize("kind", ["normal", "tied", "repeated", "crowded", "tiny"])
@pytest.mark.parametrize("columns", [1, 3, 30])
def test_no_point_that_a_search_leaves_out_is_within_its_horizon(search, rough, kind, columns):
    rng = np.random.default_rng(columns)
    points = cloud(kind, columns, rng)
    far = rng.uniform(-1, 1, (3, columns)) * [[1e3], [1e12], [1e30]]
    x = np.vstack([points[:20], cloud(kind, columns, rng)[:20], far])
    for count in (1, 7, 300, len(points)):
        nearby, distances = search(points).nearby(x, count, rough), cdist(x, points)
        assert all(len(set(row)) == count for row in nearby.points.tolist())
        np.put_along_axis(distances, nearby.points, np.inf, axis=1)
        assert (nearby.horizon <= distances.min(axis=1) * (1 + 1e-12)).all()
        assert np.isinf(nearby.horizon[:40]).all() == (count == len(points))


@pytest.mark.parametrize("search", [nearest._TreeSearch, nearest._ProductSearch])
@pytest.mark.parametrize("rough", [False, True])
def test_a_search_finds_the_nearest_points_and_its_horizon_reaches_them(search, rough):
    points, x = np.split(np.random.default_rng(0).normal(size=(1151, 4)), [1001])
    nearby, distances = search(points).nearby(x, 6, rough), cdist(x, points)
    np.testing.assert_array_equal(np.sort(nearby.points), np.sort(np.argsort(distances)[:, :6]))
    assert (nearby.horizon > 0.999 * np.sort(distances)[:, 5]).all()


def test_copies_of_a_row_are_merged_and_found_again():
    x = np.asfortranarray(np.random.default_rng(0).integers(4, size=(200, 3)), float)
    merged = distinct.DistinctRows(x)
    assert len(merged.rows) == len(np.unique(x, axis=0))
    np.testing.assert_array_equal(merged.rows[merged.places], x)
    np.testing.assert_array_equal(merged.find(x[::-3]), merged.places[::-3])
    assert merged.find(np.vstack([x, [9, 9, 9]])) is None


def test_rows_whose_keys_collide_are_not_taken_for_each_other(monkeypatch):
    monkeypatch.setattr(distinct, "row_hashes", lambda x: x[:, 0].astype(np.uint64))
    x = np.random.default_rng(0).integers(4, size=(200, 3)).astype(float)
    merged = distinct.DistinctRows(x)
    np.testing.assert_array_equal(merged.rows[merged.places], x)
    assert merged.find(x) is None
