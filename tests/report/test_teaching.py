"""The teaching template's hand calculations come to what other programs give."""

import re

import numpy as np
import pytest
from report_runs import ROOT, cells, example, generated, number, page, run, words

PIMA = 'data "data/pima-training.csv"\ngroup diabetes\nmethod lda, logistic\npriors proportional\ncv loo\n'
WOMAN = "predict case(npreg = 6, glu = 148, bp = 72, skin = 35, bmi = 33.6, ped = 0.627, age = 50)"


def test_the_new_case_is_worked_through_by_both_methods():
    # R, for the first woman of Pima.te: MASS::lda gives a posterior of 0.8017, and glm a logit of 1.199.
    html = page(example(PIMA + WOMAN), template="teaching")
    text = words(html.get_element_by_id("classification"))
    assert "Take the new case" in text and cells(html, "table-worked")[1][:2] == ["glu", "148"]
    assert "the log-odds of Yes, is 1.397, which is a probability of 0.802" in text
    assert "a logit of 1.199, which is a probability of 0.768" in text
    assert {"table-confusion-logistic", "table-covariance", "table-cases-24"} <= set(html.xpath("//@id"))
    for _, no, yes, difference, _ in cells(html, "table-difference"):
        assert number(yes) - number(no) == pytest.approx(number(difference), rel=0.02)


@pytest.mark.parametrize(
    "spec", ["missing available\npredict case(x1 = 21)", "transform log", "transform pca(2)", "select forward"]
)
def test_the_distances_and_the_score_are_those_of_the_first_complete_new_case(spec):
    results = run(generated(gap=6, offset=20), f"{spec}\npredict case(x1 = 21, x2 = 19.5, x3 = 20.4)")
    html, case = page(results, template="teaching"), results["lda.predictions"].iloc[-1]
    distances = [number(row[1]) for row in cells(html, "table-worked_distances")]
    assert distances == pytest.approx(case.filter(like="d2_").tolist(), abs=6e-4)
    assert number(re.search(r"score of (\S+) on LD1", words(html))[1]) == pytest.approx(case.LD1, abs=6e-4)


def test_the_pooled_covariances_are_the_average_of_equal_groups():
    frame = generated().to_pandas()
    printed = [list(map(number, row[1:])) for row in cells(page(run(frame), template="teaching"), "table-covariance")]
    assert np.allclose(
        printed, np.mean([rows.iloc[:, 1:].cov() for _, rows in frame.groupby("kind")], axis=0), rtol=6e-3
    )


def test_the_most_distant_row_is_explained():
    frame = generated(rows=40).to_pandas()
    frame.loc[5, "x2"] -= 9
    own = frame.x2[:40]
    wanted = f"row 6 lies farthest out on x2 (−{(own.mean() - own[5]) / own.std():.2f})"
    assert wanted in words(page(run(frame), template="teaching"))


def test_p_is_only_ever_a_p_value_in_a_lesson():
    assert not [
        path.name for path in (ROOT / "templates/teaching/lessons").iterdir() if b"<i>p</i>" in path.read_bytes()
    ]
