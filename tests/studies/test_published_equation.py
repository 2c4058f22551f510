"""`method equation(…)`: a rule that is scored as it stands."""

import numpy as np
import pytest
from report_runs import section
from scipy import stats
from support import analyse, assert_same_results, gaussian_frame, notices

import ldaspec
from ldaspec.language.resolve import resolved_text

EQUATION = 'equation(if(x1 - x2 > 1, "c", if(x3 > 10 and site != "p", "a", "b")))'
FRAME = gaussian_frame().assign(site=list("pqr") * 20)
ANSWERS = np.where(FRAME.x1 - FRAME.x2 > 1, "c", np.where((FRAME.x3 > 10) & (FRAME.site != "p"), "a", "b"))
RIGHT = FRAME.group == ANSWERS


@pytest.mark.parametrize(
    "statements",
    [
        "",
        "cv kfold(3), permutations = 5",
        "cv loo, permutations = 5",
        "predictors x1, x2\ntransform log, pca(1)\ncv by(site)",
        "select subsets\nassign posterior = 0.9",
        "priors a = 1, b = 0, c = 9\ncost 0, actual = a, predicted = b",
    ],
)
def test_nothing_in_the_spec_changes_its_answers_and_it_changes_nothing_else(statements):
    results = analyse(FRAME, f"method lda, {EQUATION}", statements)
    assert results["equation.training.accuracy"] == results["equation.cv.accuracy"] == pytest.approx(RIGHT.mean())
    wilson = stats.binomtest(RIGHT.sum(), 60).proportion_ci(method="wilson")
    assert "by(" in statements or results["equation.cv.accuracy_low"] == pytest.approx(wilson.low)
    alone = analyse(FRAME, statements)
    assert_same_results(alone, results, [name for name in alone if name.startswith(("lda.", "canonical.", "data."))])


def test_it_is_compared_on_the_same_rows():
    frame = FRAME.assign(x3=FRAME.x3.mask(FRAME.index < 6))
    results = analyse(frame, "predictors x1, x2", 'method lda, equation(if(x3 > 10, "a", "b"), name = old)')
    assert results["lda.cv.n"] == results["old.cv.n"] == 54
    ours, theirs = (
        (results.cases.cv_predicted == frame.group)[6:],
        (np.where(frame.x3 > 10, "a", "b") == frame.group)[6:],
    )
    mcnemar = stats.binomtest((ours & ~theirs).sum(), (ours != theirs).sum()).pvalue
    assert results["comparison.cv"].p["old"] == pytest.approx(mcnemar)


def test_it_classifies_new_cases_without_posteriors_and_is_left_out_of_a_saved_rule(tmp_path):
    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    FRAME[["x1", "x2"]].to_csv(tmp_path / "new.csv", index=False)
    text = f'data "rows.csv"\ngroup group\npredictors x1, x2\nmethod lda, {EQUATION}\nsave "rule.json"\n'
    results = ldaspec.run(ldaspec.parse(text + 'predict case(x1 = 12, x2 = 9, x3 = 1, site = "p")', folder=tmp_path))
    [case] = results["equation.predictions"].itertuples()
    assert case.predicted == "c" and not any(
        isinstance(one, float) and one >= 0 for one in (case.posterior_c, case.confidence)
    )
    results.write_outputs()
    assert ldaspec.run(ldaspec.parse('use "rule.json"\npredict "new.csv"', folder=tmp_path))["lda.new.n"] == 60


def test_alone_it_is_set_beside_lda_and_a_perfect_one_is_no_giveaway():
    frame = gaussian_frame(sizes=(30, 30), separation=0)
    frame = frame.assign(x1=frame.x1 + 20 * (frame.group == "b"), group=frame.group.map({"a": 1, "b": 2}))
    results = analyse(frame, "method equation(if(x1 > 20, 2, 1))")
    assert results["equation.cv.accuracy"] == 1 and "equation.cv.auc" not in results and "lda.cv.auc" in results
    assert "method lda, equation(if(x1 > 20, 2, 1))" in resolved_text(results.spec)
    assert "which was never refitted, answered 2 where x1 was above 20" in section(results, "methods")


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("method equation(x1 > 10)", "is an `if`"),
        ("method equation(if(x1 > 10, a, b))", '"a"'),
        ('method equation(if(x1 > 10, "a", "B"))', "did you mean `b`"),
        ('method equation(if(x9 > 10, "a", "b"))', "no column named `x9`"),
        ('method equation(if(group == "a", "a", "b"))', "meant to predict"),
        ('method equation(if(x1 > 10, "a", "b"), predictors = [x1])', "names its own columns"),
        (f'method {EQUATION}, qda\nexport "cases.csv"', "put `qda` first"),
    ],
)
def test_a_mistake_is_named(statements, message):
    with pytest.raises(ldaspec.LdaspecError, match=message):
        analyse(FRAME, statements)


LONG = 'predictors x1, x2\nmethod lda, equation(if(x3 > 10 and site != "p", "a", "b"))'
THROUGH_A_DERIVE = 'predictors x1, x2\nderive long = x3 > 10\nmethod lda, equation(if(long, "a", "b"))'
CODED = FRAME.assign(x3=FRAME.x3.mask(FRAME.index % 12 == 1, -999))


@pytest.mark.parametrize("statements", [LONG, THROUGH_A_DERIVE])
def test_a_column_that_only_it_measures_is_checked_like_a_predictor(statements):
    with pytest.raises(ldaspec.LdaspecError, match="`x3` is -999 in 5 rows"):
        analyse(CODED, statements)
    with pytest.raises(ldaspec.LdaspecError, match="`x3` is -999 in 5 rows"):
        analyse(FRAME, statements, validate=CODED.assign(x1=CODED.x1 + 0.01))
    undetected = CODED.assign(x3=CODED.x3.astype(str).replace("-999.0", "nd"))
    results = analyse(undetected, statements, 'nondetects 0.65, codes = ["nd"]')
    assert results["data.nondetects"].loc["x3"].iloc[:3].sum() == 5
    assert results["equation.cv.accuracy"] == analyse(CODED, statements, "allow missing_code")["equation.cv.accuracy"]


def test_a_column_that_it_only_tests_for_equality_may_hold_any_code():
    frame = FRAME.assign(flag=np.resize([0, 1, 2], 60))
    method = 'method lda, equation(if(flag == 0, "a", "b"))'
    results = analyse(frame, "predictors x1, x2", "nondetects 0.5, codes = [0]", method)
    assert results["equation.cv.accuracy"] == pytest.approx((np.where(frame.flag, "b", "a") == frame.group).mean())


def test_messages_name_the_columns_that_it_reads():
    [dropped] = notices(analyse(CODED, LONG, "blank -999, columns = [x3]"), "dropped_rows")
    assert "missing value in `x3` (" in dropped and "answer" not in dropped and "`site`" not in dropped
    [dropped] = notices(analyse(FRAME.assign(site=FRAME.site.mask(FRAME.x3 > 11)), LONG), "dropped_rows")
    assert "missing value in `site` (" in dropped and "`x3`" not in dropped
    with pytest.raises(ldaspec.LdaspecError, match="`x3` is missing in"):
        analyse(CODED, LONG, "blank -999, columns = [x3]", "missing error")
    crossed = 'group group, site\nmethod lda, equation(if(site == "p", "a / p", "a / q"))'
    with pytest.raises(ldaspec.LdaspecError, match="the equation uses `site`, which it is meant to predict"):
        ldaspec.run(ldaspec.parse(crossed), FRAME)
