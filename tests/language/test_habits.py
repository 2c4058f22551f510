"""Habits from other programs get a spelling that works."""

import pytest

from ldaspec.errors import LdaspecError
from ldaspec.language.load import draft_of_file, spec_from_text

START = 'data "d.csv"\ngroup g\n'


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("predictors a TO d", "predictors a..d"),
        ("predictors a - d", "predictors a..d"),
        ("predictors all except a, b", "predictors all, except = [a, b]"),
        ("select stepwise, enter = 3.84", "select stepwise, enter = f(3.84)"),
        ("priors a = 50%, b = 12.5%", "priors a = 0.5, b = 0.125"),
        ('validate "t.csv", decimal = comma', 'validate "t.csv", decimal = ","'),
        ('validate "t.csv", separator = semicolon', 'validate "t.csv", separator = ";"'),
    ],
)
def test_the_spelling_that_is_shown_works(typed, meant):
    with pytest.raises(LdaspecError) as caught:
        spec_from_text(START + typed)
    assert str(caught.value).endswith(f"write: {meant}")
    spec_from_text(START + meant)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (START + "predictors a, log(b)", "derive new = log(b)"),
        ('data "d.csv"\nexpect lda.cv.accuracy > 0.5', "`group`"),
    ],
)
def test_the_statement_that_is_lacking_is_named(text, advice):
    with pytest.raises(LdaspecError) as caught:
        spec_from_text(text)
    assert advice in str(caught.value)


def test_other_predictors_may_leave_a_derived_column_unused(tmp_path):
    path = tmp_path / "a.lda"
    path.write_text(START + "derive r = a / b\npredictors r")
    assert len(draft_of_file(path, ["predictors a, b"]).finished().predictors.columns) == 2
    with pytest.raises(LdaspecError, match="nothing uses"):
        draft_of_file(path, ["predictors all"]).finished()
