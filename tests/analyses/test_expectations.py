import pytest

from ldaspec.analyses.expectations import check_expectations
from ldaspec.analyses.result_set import ResultSet
from ldaspec.errors import LdaspecError
from ldaspec.language.load import spec_from_text
from ldaspec.results.notices import Notice
from ldaspec.results.tables import Table


def check(expression):
    results = ResultSet(
        spec_from_text(f'data "d.csv"\ngroup g\nexpect {expression}'),
        values={
            "lda.cv.accuracy": 0.7999999999,
            "lda.cv.kappa": 2 / 3,
            "data.rows_used": 150,
            "data.predictors": ["a"],
            "data.candidates": ["a", "b"],
            "mantel.exact": True,
        },
        tables={
            "means": Table("", ["01", "on foot"], ["a"], [[1.5], [None]]),
            "selection.steps": Table("", ["1"], ["action", "predictor"], [["enter", "a"]]),
        },
        notices=[Notice("unavailable", "info", "A group is singular.", about=("mardia", "box_m"))],
    )
    (found,) = check_expectations(results)
    return found


@pytest.mark.parametrize(
    ("expression", "passed"),
    [
        ("lda.cv.accuracy > 0.25 and data.rows_used == 150", True),
        ("lda.cv.accuracy >= 0.8", False),
        ("near(means[01, a], 1.499, 0.001)", True),
        ('"a" in data.predictors and "b" not in data.predictors', True),
        ('"b" in data.predictors', False),
        ('selection.steps[1, predictor] == "a"', True),
        ("mantel.exact", True),
        ('means["on foot", a] > 0', False),
        ('not means["on foot", a] > 0', False),
        ('is_missing(means["on foot", a])', True),
        ("box_m.p < 0.05 or data.rows_used > 1", True),
        ('"b" not in lda.predictors', False),
        ("1 / (data.rows_used - 150) > 0", False),
    ],
)
def test_outcomes(expression, passed):
    found = check(expression)
    assert (found.passed, found.diagnostic is None) == (passed, passed)


def test_a_failure_shows_its_values_without_rounding_them_into_a_pass():
    found = check("lda.cv.accuracy>=0.8 and lda.cv.kappa > 0")
    assert found.expression == "lda.cv.accuracy >= 0.8 and lda.cv.kappa > 0"
    assert found.values == {"lda.cv.accuracy": 0.7999999999, "lda.cv.kappa": 2 / 3}
    assert found.diagnostic.label == "lda.cv.accuracy = 0.7999999999, lda.cv.kappa = 0.6666667"
    assert found.diagnostic.span.line == 3


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("box_m.p > 0.05", "A group is singular."),
        ("mantel.p < 1", "not among the results"),
        ("means[01, b] > 0", "final model"),
    ],
)
def test_an_absent_result_fails_and_says_why(expression, words):
    assert words in check(expression).diagnostic.help


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ('means["on fot", a] > 0', 'did you mean `"on foot"`'),
        ('lda.cv.accuracy == "high"', "can't compare"),
        ("data.predictors > 1", "a list"),
        ('"a" in data.rows_used', "a list belongs here"),
    ],
)
def test_a_check_that_makes_no_sense_is_a_mistake(expression, words):
    with pytest.raises(LdaspecError, match=words):
        check(expression)
