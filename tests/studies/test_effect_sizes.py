"""Effect sizes against R, and their intervals against simulated truths."""

import numpy as np
import pytest
from report_runs import SKULLS, cells, example, page, section
from scipy import special
from support import analyse, gaussian_frame

from ldaspec.stats.inference import effect_sizes, hypotheses
from ldaspec.stats.matrices import squared_distances
from ldaspec.stats.summary import Summary


def test_the_skulls_have_the_effect_sizes_that_r_gives():
    """From `anova`, `summary.manova` and `mahalanobis`, with limits by `uniroot` on `pf`."""
    results = example(SKULLS)
    anova = results["anova"][["eta2", "omega2", "eta2_low", "eta2_high"]]
    assert list(anova.loc["breadth"]) == pytest.approx([0.141089146, 0.116703756, 0.03669229, 0.22775193], rel=1e-3)
    assert list(anova.loc["nasal_height"]) == pytest.approx([0.039913043, 0.013339561, 0, 0.09410054], rel=1e-3)
    assert results["anova"].f_to_remove["breadth"] == pytest.approx(4.117622105)
    sizes = [1 - 0.6635857986**0.25, 0.3533055662 / 4, 0.4818190789 / 4.4818190789, 0.4250953752 / 1.4250953752]
    assert list(results["manova"].eta2) == pytest.approx(sizes)
    ends = [results[f"distances.mahalanobis_{end}"].loc["AD 150", "4000 BC"] for end in ("low", "high")]
    assert ends == pytest.approx([1.004938859, 4.450642863], rel=1e-3)


@pytest.mark.parametrize(("df1", "df2"), [(1, 1), (2, 147), (200, 30), (8, 1e7), (5000, 1e5)])
def test_a_limit_puts_f_at_the_edge_of_its_tail(df1, df2):
    f = np.array([0, 0.01, 1, 1.1, 3, 50, 1e3, 3e3, 1e5])
    limits = effect_sizes.noncentrality_limits(f, df1, df2)
    gaps = special.ncfdtr(df1, df2, limits, f) - [[0.975], [0.025]]
    assert np.abs(gaps[limits > 0]).max() < 0.0025
    assert (gaps[limits == 0] <= 0).all()


@pytest.mark.parametrize(
    ("sizes", "columns", "spreads"),
    [((8, 20), 4, [1.0]), ((15, 15, 15), 3, [0.6, 0.4]), ((10, 10, 10, 10), 12, [1, 0.7, 0.4]), ((30, 10), 2, [40])],
)
def test_the_intervals_cover_the_truth(sizes, columns, spreads):
    rng, counts, runs = np.random.default_rng(1), np.array(sizes, float), 300
    means = np.zeros((len(sizes), columns))
    means[range(len(spreads)), range(len(spreads))] = 2 * np.array(spreads)
    centred = means - counts @ means / counts.sum()
    between, s = centred.T * counts @ centred / counts.sum(), min(columns, len(sizes) - 1)
    truths = [between[0, 0] / (1 + between[0, 0]), 1 - np.linalg.det(np.eye(columns) + between) ** (-1 / s)]
    truths.append(squared_distances(means)[0, 1])
    missed = np.zeros(3)
    for _ in range(runs):
        drawn = means + rng.normal(size=means.shape) / np.sqrt(counts)[:, None]
        summary = Summary(counts, drawn, (rng.normal(size=(sum(sizes) - len(sizes), columns)),), (), np.zeros(columns))
        whiten = np.linalg.inv(np.linalg.qr(summary.within, mode="r"))
        _, f, _, df2, _ = hypotheses.manova(np.linalg.svd(summary.between @ whiten)[1][:s] ** 2, summary)["wilks"]
        d2 = squared_distances(drawn @ whiten) * summary.df
        intervals = [
            effect_sizes.eta2_limits(hypotheses.univariate(summary)[1][0], len(sizes) - 1, summary.df),
            effect_sizes.wilks_eta2_limits(f, df2, columns, len(sizes) - 1, summary.df),
            effect_sizes.d2_limits(hypotheses.hotelling(d2, summary)[0][0, 1:2], summary, d2[0, 1:2]),
        ]
        missed += [not ends[0] <= truth <= ends[1] for truth, ends in zip(truths, intervals, strict=True)]
    assert (np.abs(missed / runs - 0.05) < 0.035).all(), missed


def test_only_the_rules_predictors_have_an_f_to_remove():
    frame = gaussian_frame(2)
    anova = analyse(frame.assign(x4=frame.x1 + frame.x2))["anova"]
    assert list(anova.f_to_remove.isna()) == [False, False, False, True]
    assert list(anova.f_to_remove[:3]) == pytest.approx(list(analyse(frame)["anova"].f_to_remove))


def test_the_report_gives_intervals_only_where_they_hold():
    results = example(SKULLS)
    assert "0.04–0.23" in cells(page(results), "table-anova")[0]
    assert "η² = 0.10, 95% CI" in section(results, "canonical")
    assert "noncentral F" in section(results, "methods")
    two = example(SKULLS + 'where period in ["4000 BC", "AD 150"]')
    assert "95% CI" in section(two, "distances")
    excluded = example(SKULLS + "outliers chi2(0.99), action = exclude\ncv none")
    assert not any("95% CI" in section(excluded, name) for name in ("data", "distances", "canonical"))
