import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ldaspec.stats.neighbours import distinct, mutual, nearest


def cloud(kind, columns, rng):
    points = rng.normal(size=(701, columns))
    return {
        "normal": points,
        "tied": points.round(),
        "repeated": points[rng.integers(40, size=len(points))],
        "crowded": 3 + 1e-6 * points,
        "tiny": 1e-25 * points,
        "outlying": points * 10.0 ** rng.integers(-4, 5, (len(points), 1)),
    }[kind]


def assert_none_is_left_out(nearby, x, points, count):
    distances = cdist(x, points)
    assert all(len(set(row)) == count for row in nearby.points.tolist())
    np.put_along_axis(distances, nearby.points, np.inf, axis=1)
    assert (nearby.horizon <= distances.min(axis=1) * (1 + 1e-12)).all()


@pytest.mark.parametrize("search", [nearest.TreeSearch, nearest.ProductSearch])
@pytest.mark.parametrize("rough", [False, True])
@pytest.mark.parametrize("kind", ["normal", "tied", "repeated", "crowded", "tiny"])
@pytest.mark.parametrize("columns", [1, 3, 30])
def test_no_point_that_a_search_leaves_out_is_within_its_horizon(search, rough, kind, columns):
    rng = np.random.default_rng(columns)
    points = cloud(kind, columns, rng)
    far = rng.uniform(-1, 1, (3, columns)) * [[1e3], [1e12], [1e30]]
    x = np.vstack([points[:20], cloud(kind, columns, rng)[:20], far])
    for count in (1, 7, 300, len(points)):
        nearby = search(points).nearby(x, count, rough)
        assert_none_is_left_out(nearby, x, points, count)
        assert np.isinf(nearby.horizon[:40]).all() == (count == len(points))


@pytest.mark.parametrize("search", [nearest.TreeSearch, nearest.ProductSearch])
@pytest.mark.parametrize("rough", [False, True])
def test_a_search_finds_the_nearest_points_and_its_horizon_reaches_them(search, rough):
    points, x = np.split(np.random.default_rng(0).normal(size=(1151, 4)), [1001])
    nearby, distances = search(points).nearby(x, 6, rough), cdist(x, points)
    np.testing.assert_array_equal(np.sort(nearby.points), np.sort(np.argsort(distances)[:, :6]))
    assert (nearby.horizon > 0.999 * np.sort(distances)[:, 5]).all()


@pytest.fixture
def pairs_among_few(monkeypatch):
    for name, value in {"_CLOSE_SHARE": 0.5, "_TILE_ROWS": 100, "_TILE_POINTS": 150}.items():
        monkeypatch.setattr(mutual, name, value)


def own_neighbours(search, count):
    told = []
    nearby = mutual.own_neighbours(search, count, map, lambda done, total: told.append(done / total))
    assert told.count(1) == 1 == told[-1]
    return nearby


@pytest.mark.parametrize("search", [nearest.TreeSearch, nearest.ProductSearch])
@pytest.mark.parametrize("kind", ["normal", "tied", "repeated", "crowded", "tiny", "outlying"])
@pytest.mark.parametrize("columns", [1, 3, 30])
def test_points_own_neighbours_leave_none_out_within_the_horizon(pairs_among_few, search, kind, columns):
    points = cloud(kind, columns, np.random.default_rng(columns))
    for count in (5, 10, 60, len(points)):
        assert_none_is_left_out(own_neighbours(search(points), count), points, points, count)


def test_listing_pairs_stops_where_too_many_are_close():
    points = cloud("normal", 3, np.random.default_rng(0))
    with pytest.raises(mutual._TooManyPairs):
        mutual._ClosePairs(points, np.full(len(points), 10.0), 100_000).nearest(5, map)


def test_points_that_are_all_equally_far_apart_have_neighbours(pairs_among_few):
    points = np.eye(400)
    assert_none_is_left_out(own_neighbours(nearest.ProductSearch(points), 10), points, points, 10)


@pytest.mark.parametrize("rows", [6500, 66_000])  # the larger has keys with fewer bits for a bound
def test_pairs_give_the_neighbours_that_scipys_tree_finds(rows):
    points = np.random.default_rng(0).normal(size=(rows, 3))
    nearby, (distances, _) = (
        own_neighbours(nearest.ProductSearch(points), 8),
        KDTree(points).query(points, 9),
    )
    found = np.sort(np.linalg.norm(points[nearby.points] - points[:, None], axis=2))
    np.testing.assert_allclose(found**2, distances[:, :8] ** 2, atol=1e-4)
    assert (nearby.horizon <= np.maximum(distances[:, 8], found[:, 7])).all()
    assert (nearby.horizon**2 > distances[:, 7] ** 2 - 1e-3).all()


@pytest.mark.parametrize(
    ("layout", "search"),
    [
        (lambda x: x, nearest.ProductSearch),
        (lambda x: x[:, :3], nearest.TreeSearch),
        (lambda x: x * 10.0 ** np.arange(8), nearest.TreeSearch),
        (lambda x: x + 1000 * x[np.arange(len(x)) % 5], nearest.TreeSearch),
        (lambda x: x * 1e-200, nearest.TreeSearch),
    ],
    ids=["full", "few columns", "few that count", "far clusters", "squares that underflow"],
)
def test_a_tree_is_for_points_that_fill_few_dimensions_or_crowd_together(layout, search):
    assert isinstance(nearest.search_among(layout(np.random.default_rng(0).normal(size=(20_000, 8)))), search)


def test_copies_of_a_row_are_merged_and_found_again():
    x = np.asfortranarray(np.random.default_rng(0).integers(4, size=(200, 3)), float)
    merged = distinct.DistinctRows(x)
    assert len(merged.rows) == len(np.unique(x, axis=0))
    np.testing.assert_array_equal(merged.rows[merged.places], x)
    np.testing.assert_array_equal(merged.find(x[::-3]), merged.places[::-3])
    np.testing.assert_array_equal(merged.find(np.vstack([[9, 9, 9], x])), [-1, *merged.places])


def test_rows_whose_keys_collide_are_not_taken_for_each_other(monkeypatch):
    monkeypatch.setattr(distinct, "row_hashes", lambda x: x[:, 0].astype(np.uint64))
    x = np.random.default_rng(0).integers(4, size=(200, 3)).astype(float)
    merged = distinct.DistinctRows(x)
    np.testing.assert_array_equal(merged.rows[merged.places], x)
    found = merged.find(x) >= 0
    assert 0 < found.sum() < len(x)
    np.testing.assert_array_equal(merged.rows[merged.find(x)[found]], x[found])
