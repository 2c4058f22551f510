import numpy as np
import pandas as pd
import pytest
from report_runs import section
from scipy import stats
from support import analyse, arrays, gaussian_frame, notices, textbook_posterior

import ldaspec
from ldaspec import limits
from ldaspec.stats.inference.shares import likeliest_shares

MIXTURE = 'predict "batch.csv", mixture = yes'


def divided(sizes, batch, **options):
    """A training table, and a batch of the same groups."""
    frame = gaussian_frame(2, np.add(sizes, batch), **options)
    place = frame.groupby("group").cumcount()
    in_training = place < frame.group.map(dict(zip("abcd", sizes, strict=False)))
    return frame[in_training], frame[~in_training]


def em(likelihood, steps=20_000):
    shares = np.full(likelihood.shape[1], 1 / likelihood.shape[1])
    for _ in range(steps):
        shares = shares * (likelihood.T @ (1 / (likelihood @ shares))) / len(likelihood)
    return shares


TRAINING, BATCH = divided((60, 50, 40), (20, 0, 180), separation=0.8)


@pytest.mark.parametrize("priors", ["priors equal", "priors a = 0.7, b = 0.2, c = 0.1"])
def test_the_estimate_is_where_em_ends_whatever_the_priors(priors):
    results = analyse(TRAINING, priors, MIXTURE, predict=BATCH, batch_rows=64)
    table, expected = results["mixture"], em(textbook_posterior(*arrays(TRAINING), arrays(BATCH)[0]))
    assert list(table.estimate) == pytest.approx(expected, abs=1e-5)
    assert list(table.assigned) == pytest.approx(results["lda.new.by_group"].n / 200)
    assert all(table.low <= [0.1, 0, 0.9]) and all(table.high >= [0.1, 0, 0.9])
    assert f"The batch is estimated to be {expected[2]:.0%} c (95% CI" in section(results, "summary")


def test_likelihoods_of_zero_do_no_harm():
    likelihood = np.eye(3)[np.repeat([0, 1], [999, 1])]
    assert likeliest_shares(likelihood.T) == pytest.approx([0.999, 0.001, 0], abs=1e-7)


def test_groups_far_apart_get_nearly_the_binomial_interval():
    training, batch = divided((400, 400), (20, 80), separation=40)
    row, wilson = analyse(training, MIXTURE, predict=batch)["mixture"].loc["a"], stats.binomtest(20, 100)
    assert [row.low, row.high] == pytest.approx(wilson.proportion_ci(method="wilson"), abs=0.002)


def test_a_small_training_sample_keeps_a_large_batch_uncertain():
    widths = []
    for size in (20, 2000):
        training, batch = divided((size, size), (2000, 2000), separation=0.8)
        row = analyse(training, MIXTURE, predict=batch)["mixture"].loc["a"]
        widths.append(row.high - row.low)
    assert widths[0] > 3 * widths[1]


def test_noise_tells_nothing():
    training, batch = divided((30, 30), (50, 50), separation=0)
    assert list(analyse(training, MIXTURE, predict=batch)["mixture"].loc["a", ["low", "high"]]) == [0, 1]


def test_a_saved_rule_gives_the_same_estimate_and_a_like_interval(tmp_path):
    fitted = analyse(TRAINING, MIXTURE, predict=BATCH)
    fitted.save(tmp_path / "rule.json")
    analyse(TRAINING, "method logistic", "cv none").save(tmp_path / "logistic.json")
    used, logistic = (
        ldaspec.run(ldaspec.parse(f'use "{name}.json"\n{MIXTURE}', folder=tmp_path), predict=BATCH)
        for name in ("rule", "logistic")
    )
    pd.testing.assert_frame_equal(used["mixture"].iloc[:, :2], fitted["mixture"].iloc[:, :2])
    pd.testing.assert_frame_equal(used["mixture"], fitted["mixture"], atol=0.06)
    assert logistic["mixture"].low.isna().all()
    assert "theory stands in for them only with plain" in section(logistic, "predictions")


def test_a_huge_batch_is_sampled(monkeypatch):
    monkeypatch.setattr(limits, "MIXTURE_POSTERIORS", 450)
    results = analyse(TRAINING, MIXTURE, predict=BATCH)
    assert "random sample" in notices(results, "sampled")[0]
    assert results["mixture"].estimate["c"] == pytest.approx(0.9, abs=0.12)


def test_a_group_with_a_prior_of_zero_has_no_share():
    table = analyse(TRAINING, "priors a = 1, b = 0, c = 1", MIXTURE, predict=BATCH)["mixture"]
    assert list(table.loc["b"]) == [0, 0, 0, 0] and table.estimate.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("text", "message"),
    [(f'{MIXTURE}\npredict "other.csv", mixture = yes', "only one"), ("predict case(x = 1), mixture = yes", "single")],
)
def test_it_is_for_one_file(text, message):
    with pytest.raises(ldaspec.LdaspecError, match=message):
        ldaspec.parse(f"group g\n{text}")
