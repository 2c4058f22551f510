import numpy as np
import pytest

NAN = np.nan
# The last four rows keep two groups whatever is derived from the first three.
DATA = "g,x,y,t,flag,day\na,4,0,p,TRUE,2024-01-31\na,-1,,q,false,2023-12-01\nb,,2,,,\n"


def derived(folder, expression):
    content = DATA + "a,1,1,p,TRUE,2024-01-01\nb,1,1,p,TRUE,2024-01-01\n" * 2
    return folder.read(content, f"derive d = {expression}", "predictors d", "allow derived_from_group").x[:3, 0]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-x ^ 2 + 2 * x / 4", [-14, -1.5, NAN]),
        ("x ^ 0", [1, 1, NAN]),
        ("sqrt(abs(x)) + log10(100) + log(exp(1))", [5, 4, NAN]),
        ("x > 0", [1, 0, NAN]),
        ("x > 0 and y > 0", [0, 0, NAN]),
        ("x > 0 or y > 0", [1, NAN, 1]),
        ("not x > 0", [0, 1, NAN]),
        ("is_missing(x) + 2 * is_missing(t)", [0, 0, 3]),
        ("if(x > 0, log(x), 0)", [np.log(4), 0, NAN]),
        ("x > 0 and log(x) > 1", [1, 0, NAN]),
        ('t == "p"', [1, 0, NAN]),
        ('t not in ["q", "r"]', [1, 0, NAN]),
        ("x in [4, -1]", [1, 1, NAN]),
        ("x in [y, 4]", [1, NAN, NAN]),
        ('x == "4"', [1, 0, NAN]),
        ("t != g", [1, 1, NAN]),
        ('if(x > 0, t, "other") == "p"', [1, 0, NAN]),
        ("if(flag, 2, 3)", [2, 3, NAN]),
        ('day >= "2024-01-01"', [1, 0, NAN]),
        ("near(x + 0.001, 4, 0.001)", [1, 0, NAN]),
        ("near(x + 0.0011, 4, 0.001)", [0, 0, NAN]),
        ("3", [3, 3, 3]),
    ],
)
def test_values_with_missing_ones_among_them(folder, expression, expected):
    np.testing.assert_allclose(derived(folder, expression), expected)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("x / y", "line 2 of d.csv, where `x` is 4 and `y` is 0"),
        ("sqrt(x) > 0", "line 3"),
        ("is_missing(log(x))", "line 3"),
        ("1 / exp(1000 * x)", "line 2"),
        ('t < "2024-01-01"', "2024-12-31"),
    ],
)
def test_a_value_without_an_answer_stops_the_run(folder, expression, words):
    assert words in folder.refusal(folder, expression, how=derived)
