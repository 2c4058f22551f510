"""What a reader measures on each figure is what NumPy, SciPy or scikit-learn computes from the data."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from matplotlib.path import Path
from report.figures.reading import Page, analysed, drawn, generated
from scipy import stats
from scipy.cluster.hierarchy import linkage
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import ldaspec
from ldaspec.report.drawing.style import COLOURS, INK, WHITE, tint
from ldaspec.report.topics.overview.figures import figures_for

BAR = "#5b6b7a"


def arrays(columns):
    x = np.column_stack([values for name, values in columns.items() if name.startswith("x")])
    return x, np.unique(columns["kind"], return_inverse=True)[1]


def pooled(x, group):
    """The groups' means, the residuals and the inverse of the pooled covariance."""
    means = np.array([x[group == k].mean(axis=0) for k in np.unique(group)])
    residuals = x - means[group]
    return means, residuals, np.linalg.inv(residuals.T @ residuals / (len(x) - len(means)))


def discs(page, colour):
    return np.concatenate(page.shapes(stroke=colour, stroke_linecap="round"))


def test_the_score_plot_has_equal_scales_and_centroids_a_mahalanobis_distance_apart():
    columns = generated()
    page = Page(drawn(columns)["summary"])
    assert page.x_scale()[1] == pytest.approx(-page.y_scale()[1], rel=0.002)
    centroids = page.values(np.array([page.shapes(fill=c, stroke=INK)[0].mean(axis=0) for c in COLOURS[:3]]))
    means, _, inverse = pooled(*arrays(columns))
    for one, other in (0, 1), (0, 2), (1, 2):
        gap = means[one] - means[other]
        assert np.hypot(*(centroids[one] - centroids[other])) == pytest.approx(np.sqrt(gap @ inverse @ gap), abs=0.02)


def test_a_requested_scatter_has_the_rows_and_the_ellipse_asked_for():
    columns = generated(rows=1500)
    figure = drawn(columns, "plot scatter(X1, x3), ellipse = 0.5")["plot1"]
    page, first = Page(figure), np.column_stack([columns["x1"], columns["x3"]])[columns["kind"] == "g0"]
    read = page.values(discs(page, COLOURS[0])[:-1])  # the last is the legend's
    assert np.sort(read, axis=0) == pytest.approx(np.sort(first, axis=0), abs=0.02)
    (outline,) = page.shapes(stroke=COLOURS[0], stroke_linecap=None)
    assert Path(page.values(outline)).contains_points(first).mean() == pytest.approx(0.5, abs=0.04)
    assert "50%" in figure.caption


def test_the_cutoff_and_the_zone_part_the_cases_as_their_posteriors_do():
    columns = generated(groups=2, rows=200)
    results = analysed(columns, "priors g0 = 0.7, g1 = 0.3", "assign posterior = 0.8")
    page = Page(figures_for(results)["summary"])
    (cutoff,), zone = page.shapes(stroke_dasharray="3.5 2"), page.shapes(stroke_dasharray="1 1.8")
    scores, (x, group) = results.exhibits.sample.scores[:, 0], arrays(columns)
    means, _, inverse = pooled(x, group)
    log_odds = (x - means.mean(axis=0)) @ inverse @ (means[1] - means[0]) + np.log(0.3 / 0.7)
    odds_at = np.poly1d(np.polyfit(scores, log_odds, 1))
    assert odds_at(page.x_scale()(cutoff[0, 0])) == pytest.approx(0, abs=0.02)
    assert sorted(odds_at(page.x_scale()(end[0, 0])) for end in zone) == pytest.approx(np.log([0.25, 4]), abs=0.02)


def test_weights_count_as_repeated_rows_in_a_histogram():
    columns = generated(groups=2, predictors=1, rows=40) | {"n": np.arange(40) % 7 + 1}
    page = Page(drawn(columns, "weights n")["histograms"])
    own = columns["kind"] == "g0"
    repeated, bars = np.repeat(columns["x0"][own], columns["n"][own]), page.shapes(fill=tint(COLOURS[0], 0.5))
    heights = np.array([np.ptp(bar[:, 1]) for bar in bars])
    ends = [page.x_scale()(bar[[0, -1], 0]) for bar in bars]
    expected = [np.mean((low <= repeated) & (repeated < high)) for low, high in ends]
    assert heights / heights.sum() == pytest.approx(expected, abs=0.005)


def test_the_dendrogram_joins_groups_at_d_not_d_squared():
    columns = generated(groups=6)
    page = Page(drawn(columns)["dendrogram"])
    means, _, inverse = pooled(*arrays(columns))
    expected = linkage(means @ np.linalg.cholesky(inverse), "average")[:, 2]
    heights = [page.x_scale()(branch[1, 0]) for branch in page.shapes(stroke=INK, stroke_width="0.7")]
    assert heights == pytest.approx(expected, abs=0.01)


def test_structure_bars_are_within_group_correlations_largest_first():
    columns = generated(groups=2)
    page = Page(drawn(columns)["structure"])
    means, residuals, inverse = pooled(*arrays(columns))
    expected = np.abs(np.corrcoef(residuals @ inverse @ (means[1] - means[0]), residuals.T)[0, 1:])
    lengths = [np.ptp(page.x_scale()(bar[:, 0])) for bar in page.shapes(fill=BAR)]
    assert lengths == pytest.approx(sorted(expected, reverse=True), abs=0.003)
    assert page.words[:4] == [f"x{j}" for j in np.argsort(-expected)]


def test_the_area_under_the_drawn_roc_curve_is_the_cross_validated_auc():
    columns = generated(groups=2, rows=60, apart=0.5)
    page = Page(drawn(columns)["roc"])
    x, y = page.values(page.shapes(stroke=INK, stroke_width="1.1")[0]).T
    rule = LinearDiscriminantAnalysis(priors=[0.5, 0.5])
    posterior = cross_val_predict(rule, *arrays(columns), cv=LeaveOneOut(), method="predict_proba")[:, 1]
    assert abs(np.trapezoid(y, x)) == pytest.approx(roc_auc_score(arrays(columns)[1], posterior), abs=0.003)


@pytest.mark.parametrize(
    ("method", "peer"), [("lda", LinearDiscriminantAnalysis), ("qda", QuadraticDiscriminantAnalysis)]
)
def test_regions_are_where_scikit_learn_assigns_each_group(method, peer):
    columns = generated(predictors=2, rows=600)
    columns["x0"] = columns["x0"] * np.where(columns["kind"] == "g1", 2.5, 1)
    page = Page(drawn(columns, f"method {method}")["regions"])
    x, group = arrays(columns)
    probes = np.random.default_rng(0).uniform(x.min(axis=0), x.max(axis=0), (2000, 2))
    expected = peer().fit(x, group).predict(probes)
    for k in range(3):
        loops = page.shapes(fill=tint(COLOURS[k], 0.14))
        inside = sum(Path(page.values(loop)).contains_points(probes).astype(int) for loop in loops) % 2 == 1
        assert np.mean(inside == (expected == k)) > 0.995


def test_the_planted_outlier_is_ringed_and_labelled_above_the_cutoff():
    columns = generated()
    columns["x0"][41] += 9
    page = Page(drawn(columns, "outliers chi2(0.999)")["outliers"])
    _, residuals, inverse = pooled(*arrays(columns))
    (ring,) = page.shapes(fill="none", stroke=INK, stroke_width="0.55")
    second_panel = next(text.x for text in page.texts if text.text == "(b)")
    assert page.x_scale(second_panel - 8)(ring[:, 0].mean()) == pytest.approx(42, abs=0.2)
    assert page.y_scale()(ring[:, 1].mean()) == pytest.approx(residuals[41] @ inverse @ residuals[41], abs=0.1)
    for line in page.shapes(stroke_dasharray="3.5 2"):
        assert page.y_scale()(line[0, 1]) == pytest.approx(stats.chi2.ppf(0.999, 4), abs=0.1)
    label = next(text for text in page.texts if text.text == "42")
    assert np.hypot(*((label.x, label.y) - ring.mean(axis=0))) < 20


def test_the_trade_off_marks_the_specs_posterior():
    columns = generated(groups=2, rows=200)
    results = analysed(columns, "assign posterior = 0.8, typicality = 0", "cv none")
    page = Page(figures_for(results)["tradeoff"])
    x, group = arrays(columns)
    means, _, inverse = pooled(x, group)
    log_odds = (x - means.mean(axis=0)) @ inverse @ (means[1] - means[0])
    sure = np.abs(log_odds) >= np.log(4)
    (ring,) = page.shapes(fill=WHITE, stroke=INK)
    expected = 100 * np.array([[sure.mean(), np.mean((log_odds[sure] > 0) == group[sure])]])
    assert page.values(ring.mean(axis=0)[None]) == pytest.approx(expected, abs=0.2)


def test_the_comparison_has_each_methods_interval_a_little_wider_than_wilsons():
    columns = generated(apart=0.7)
    page = Page(drawn(columns, "method lda, qda")["comparison"])
    x, group = arrays(columns)
    peers = LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
    for peer, line in zip(peers, page.shapes(stroke=INK, stroke_width="0.9"), strict=True):
        correct = cross_val_predict(peer(priors=[1 / 3] * 3), x, group, cv=LeaveOneOut()) == group
        expected = stats.binomtest(int(correct.sum()), len(x)).proportion_ci(method="wilson")
        widening = (page.x_scale()(line[:, 0]) - 100 * np.array(expected)) * [-1, 1]
        assert widening == pytest.approx([1.5, 1.5], abs=1.4)


def test_a_predictor_that_parts_the_groups_is_chosen_in_every_fold():
    columns = generated(apart=0)
    columns["x2"] = columns["x2"] + 3 * arrays(columns)[1]
    page = Page(drawn(columns, "select stepwise")["selection"])
    assert page.words[0] == "x2"
    assert page.x_scale()(page.shapes(fill=BAR)[0][:, 0].max()) == pytest.approx(100, abs=0.1)


def test_a_batch_shows_its_counts_and_its_drift(tmp_path):
    columns = generated(apart=6, rows=300)
    analysed(columns).save(tmp_path / "rule.json")
    batch = pa.table(columns | {"x1": columns["x1"] + 0.5}).slice(0, 299)
    pyarrow.csv.write_csv(batch, tmp_path / "new.csv")
    figures = figures_for(ldaspec.run(ldaspec.parse('use "rule.json"\npredict "new.csv"', folder=tmp_path)))
    assert set(figures) == {"summary", "new_cases", "drift"}
    page = Page(figures["summary"])
    ends = [max(page.x_scale()(bar[:, 0].max()) for bar in page.shapes(stroke=colour)) for colour in COLOURS[:3]]
    assert ends == pytest.approx([100, 100, 99], abs=0.1)
    page = Page(figures["drift"])
    sd = np.sqrt((pooled(*arrays(columns))[1][:, 1] ** 2).sum() / 297)
    assert page.words[0] == "x1"
    assert page.x_scale()(page.shapes(fill=BAR)[0][:, 0].max()) == pytest.approx(0.5 / sd, abs=0.02)
