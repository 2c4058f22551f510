import numpy as np
import pytest
from report_runs import section
from support import analyse, arrays, gaussian_frame, refitted_posterior, textbook_posterior

import ldaspec

FRAME = gaussian_frame(3, (40, 30), separation=0.6)


@pytest.mark.parametrize("positive", ["a", "b"])
def test_the_positive_group_is_predicted_from_the_threshold_on(positive):
    results, (x, y) = analyse(FRAME, f"group group, positive = {positive}", "threshold 0.2"), arrays(FRAME)
    cases, column = results.cases, "ab".index(positive)
    expected = textbook_posterior(x, y, x)[:, column] >= 0.2
    assert list(cases.predicted == positive) == list(expected)
    assert list(cases.cv_predicted == positive) == list(refitted_posterior(x, y)[:, column] >= 0.2)
    assert expected.sum() > (textbook_posterior(x, y, x)[:, column] >= 0.5).sum()
    beyond = (results["lda.cutoff"] < cases.LD1).to_numpy()
    assert np.array_equal(beyond, expected) or np.array_equal(~beyond, expected)
    assert f"classified as {positive} from a posterior probability of 0.2 upwards" in section(results, "methods")


def test_it_decides_as_the_costs_in_that_ratio_do_in_every_fold():
    common = ("method lda, logistic, knn(5)", "priors proportional", "cv kfold(5)")
    by_threshold = analyse(FRAME, *common, "threshold 0.25")
    by_cost = analyse(FRAME, *common, "cost 3, actual = b, predicted = a")
    for method in ("lda", "logistic", "knn"):
        assert by_threshold[f"{method}.cv.confusion"].equals(by_cost[f"{method}.cv.confusion"])


def test_a_saved_rule_keeps_its_threshold_unless_it_is_given_another(tmp_path):
    analyse(FRAME, "threshold 0.2").save(tmp_path / "rule.json")
    FRAME.to_csv(tmp_path / "new.csv", index=False)
    x, y = arrays(FRAME)
    for statement, threshold in [("", 0.2), ("threshold 0.9", 0.9)]:
        results = ldaspec.run(ldaspec.parse(f'use "rule.json"\npredict "new.csv"\n{statement}', folder=tmp_path))
        expected = textbook_posterior(x, y, x)[:, 1] >= threshold
        assert list(results["lda.predictions"].predicted == "b") == list(expected)
        assert f"posterior probability of {threshold} upwards" in section(results, "summary")


@pytest.mark.parametrize(
    ("sizes", "statement", "message"),
    [
        ((20, 20, 20), "", "decides between two groups, and there are 3"),
        ((20, 20), "priors equal\ncost 2, actual = a, predicted = b", "`threshold` and `cost` both"),
        ((20, 20), "method logistic(cutoff = 0.3)", "`threshold` and `cutoff` both"),
    ],
)
def test_what_it_cannot_go_with_is_refused_in_a_fit_and_under_use(tmp_path, sizes, statement, message):
    frame = gaussian_frame(1, sizes)
    with pytest.raises(ldaspec.LdaspecError, match=message):
        analyse(frame, statement, "threshold 0.2")
    analyse(frame, statement).save(tmp_path / "rule.json")
    spec = 'use "rule.json"\nthreshold 0.2\npredict case(x1 = 1, x2 = 1, x3 = 1)'
    with pytest.raises(ldaspec.LdaspecError, match=message):
        ldaspec.run(ldaspec.parse(spec, folder=tmp_path))
