"""The equation of a rule for two groups, as a result and as page 1 prints it."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_runs import number, page, words
from support import analyse, arrays, covariances, gaussian_frame

import ldaspec

NUMBER = r"−?[\d,.]*\d(?: × 10[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)?"
FUNCTIONS = {"": lambda x: x, "ln": np.log, "log₁₀": np.log10, "√": np.sqrt}


def printed_rule(results):
    return "".join(map(words, page(results).xpath("//section[@id='summary']//dt[.='Rule']/following-sibling::dd[1]")))


def by_hand(text, frame):
    """Each row's group, and whether it is undetermined, as a reader would work them out."""
    if cut := re.match(rf"(\w+) above ({NUMBER}), (\w+); below it, (\w+)", text):
        scores, turning, above, below = frame[cut[1]], number(cut[2]), cut[3], cut[4]
    else:
        formula, above, below = re.match(r"Log-odds score = (.*?)\. Above 0, (\w+); below 0, (\w+)", text).groups()
        terms = re.findall(rf"([+−] )?({NUMBER})(?: × (?:(ln|log₁₀|√)\()?(x\d))?", formula)
        values = (
            number(size) * (-1 if "−" in sign else 1) * (FUNCTIONS[function](frame[name]) if name else 1)
            for sign, size, function, name in terms
        )
        scores, turning = sum(values), 0
    zone = re.search(f"undetermined between ({NUMBER}) and ({NUMBER})", text)
    low, high = map(number, zone.groups()) if zone else (-np.inf, np.inf) if "no case can" in text else (0, 0)
    return np.where(scores > turning, above, below), (scores > low) & (scores < high)


def test_the_equation_is_the_textbook_one_with_priors_and_costs():
    frame = gaussian_frame(sizes=(30, 20))
    x, y = arrays(frame)
    first, second = x[y == 0].mean(axis=0), x[y == 1].mean(axis=0)
    slopes = np.linalg.solve(covariances(x, y)[0], second - first)
    expected = np.append(slopes, -slopes @ (first + second) / 2 + np.log(0.3 * 4 / 0.7))
    stakes = "priors a = 0.7, b = 0.3", "cost 4, actual = b, predicted = a"
    assert np.allclose(analyse(frame, *stakes)["lda.equation"].coefficient, expected)
    assert np.allclose(analyse(frame, "group group, positive = a", *stakes)["lda.equation"].coefficient, -expected)


@settings(max_examples=20)
@given(
    st.integers(0, 999),
    st.sampled_from([1, 1, 2, 5]),
    st.sampled_from([1, 1e-7, 300]),
    st.sampled_from(["group group", "group group, positive = a"]),
    st.sampled_from(["lda", "logistic", "lda(shrinkage = 0.4)"]),
    st.sampled_from(["", "transform log", "transform sqrt", "transform log10, pca(1)", "select backward, stay = 0.9"]),
    st.sampled_from(["", "priors a = 1, b = 3", "threshold 0.3", "assign posterior = 0.8, typicality = 0"]),
)
def test_the_printed_digits_classify_as_the_rule_does(seed, columns, unit, group, method, preparation, decision):
    frame = gaussian_frame(seed, (60, 45), columns)
    frame.iloc[:, 1:] = frame.iloc[:, 1:].round(1) * unit
    results = analyse(frame, group, f"method {method}", preparation, decision, "cv kfold(3)")
    if results["data.predictors"]:
        groups, undetermined = by_hand(printed_rule(results), frame)
        assert list(groups) == list(results.cases.predicted)
        assert list(undetermined) == list(results.cases.status == "undetermined")


def test_one_measurement_gets_its_cut_off_in_its_own_unit():
    frame = gaussian_frame(sizes=(30, 30), columns=1, separation=3)
    geometric_middle = np.exp(np.log(frame.x1).groupby(frame.group).mean().mean())
    cut = re.match(f"x1 above ({NUMBER})", printed_rule(analyse(frame, "transform log")))[1]
    assert number(cut) == pytest.approx(geometric_middle, abs=0.02)


def test_an_indicator_is_explained_and_never_transformed():
    frame = gaussian_frame(sizes=(30, 30), columns=1).assign(site=["p", "q"] * 30)
    text = printed_rule(analyse(frame, "predictors x1, site, categorical = [site]", "transform log"))
    assert "ln(x1)" in text and "× [site=q]" in text and "1 if true" in text


@pytest.mark.parametrize(
    ("sizes", "columns", "statement", "has_result"),
    [((20, 20, 20), 2, "", False), ((20, 20), 2, "method qda", False), ((20, 20), 6, "", True),
     ((20, 20), 3, "transform clr", True)],
)  # fmt: skip
def test_no_equation_is_printed_unless_it_is_short_and_linear(sizes, columns, statement, has_result):
    results = analyse(gaussian_frame(sizes=sizes, columns=columns), statement)
    assert any(name.endswith(".equation") for name in results) == has_result and not printed_rule(results)


def test_a_saved_rule_has_the_same_equation_whatever_the_offset(tmp_path):
    frame = gaussian_frame(sizes=(30, 30), columns=2, separation=2)
    frame.assign(x1=frame.x1 + 1e6).to_csv(tmp_path / "rows.csv", index=False)
    fitted = ldaspec.run(ldaspec.parse('data "rows.csv"\ngroup group\nsave "rule.json"', folder=tmp_path))
    fitted.write_outputs()
    used = ldaspec.run(ldaspec.parse('use "rule.json"\npredict "rows.csv"', folder=tmp_path))
    expected = analyse(frame)["lda.equation"].coefficient.to_numpy().copy()
    expected[-1] -= 1e6 * expected[0]
    assert np.allclose(used["lda.equation"].coefficient, expected)
