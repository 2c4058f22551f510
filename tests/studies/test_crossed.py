"""Crossed groups: their labels, and the factorial tests against R's car."""

import numpy as np
import pandas as pd
import pytest
from report_runs import cells, example, page, section
from support import SPECS, analyse, assert_same_results, gaussian_frame, notices

import ldaspec
from ldaspec.stats.inference.factorial import hypothesis_roots
from ldaspec.stats.summary import Summary

PENGUINS = 'data "data/penguins.csv"\npredictors bill_length_mm, bill_depth_mm, body_mass_g\n'
COLUMNS = ["wilks", "f", "df1", "df2"]
FRAME = gaussian_frame(4, (30, 40)).assign(diet=np.resize(["low", "high", "high", "mid", "low"], 70))
JOINED = FRAME.assign(group=FRAME["group"] + " / " + FRAME["diet"]).drop(columns="diet")


def test_unequal_cells_give_the_type_iii_tests_of_r():
    """From `car::Anova(lm(…), type = 3)` with `contr.sum`."""
    two = example(PENGUINS + "group species, sex")
    assert list(two["effects"].index) == ["species", "sex", "species:sex"]
    expected = [
        [0.01995866165, 658.49190513649, 6, 650],
        [0.3863872215, 172.0417083517, 3, 325],
        [0.9175395231, 4.76331014, 6, 650],
    ]
    assert two["effects"][COLUMNS].to_numpy(float) == pytest.approx(np.array(expected))
    assert list(two["factorial.f"].loc["body_mass_g"]) == pytest.approx([746.924491723, 311.838002659, 8.756997141])
    three = example(PENGUINS + "group species, sex, year")["effects"]
    wilks = [0.01839354745, 0.3637994511, 0.9693480562, 0.9144918194, 0.8900568933, 0.982556573, 0.9584533671]
    assert list(three.wilks) == pytest.approx(wilks)
    assert list(three.loc["species:sex:year", COLUMNS[1:]]) == pytest.approx([1.116146249, 12, 828.4116629853])
    assert "Main effects and interactions were tested in a 3 × 2 multivariate" in section(two, "methods")
    assert [row[0] for row in cells(page(two), "table-effects")] == ["species", "sex", "species × sex"]


def test_a_covariate_gives_the_type_iii_tests_of_r():
    """From `car::Anova(lm(… ~ flipper_length_mm + species * sex), type = 3)`."""
    results = example(PENGUINS + "group species, sex\ntransform adjust(flipper_length_mm)")
    expected = [
        [0.09476977706, 242.8236204, 6, 648],
        [0.5279988838, 96.54588696, 3, 324],
        [0.916615765, 4.805453094, 6, 648],
    ]
    assert results["effects"][COLUMNS].to_numpy(float) == pytest.approx(np.array(expected))
    assert list(results["factorial.f"].loc["body_mass_g"]) == pytest.approx([76.46882663, 154.4138757, 10.53810542])


def test_an_absent_interaction_is_found_one_time_in_twenty_beside_strong_main_effects():
    rng, levels = np.random.default_rng(0), np.array([[0, 0, 0, 1, 1, 1], [0, 1, 2, 0, 1, 2]])
    counts, means = np.array([4.0, 30, 9, 25, 3, 12]), 5.0 * levels[0] - 3.0 * levels[1] ** 2
    # With a variance of 1, H is χ² on two degrees of freedom, whose 95% point is 5.99.
    drawn = means[:, None] + rng.normal(size=(6, 4000)) / np.sqrt(counts)[:, None]
    *_, (_, root) = hypothesis_roots(Summary(counts, drawn, (drawn,), (), drawn[0]), levels)
    assert np.mean((root**2).sum(axis=0) > 5.991) == pytest.approx(0.05, abs=0.01)


def test_the_rest_is_the_analysis_of_the_combinations():
    crossed, joined = analyse(FRAME, "group group, diet", batch_rows=7), analyse(JOINED)
    assert_same_results(joined, crossed)
    pd.testing.assert_frame_equal(joined.cases, crossed.cases)


def test_weights_count_as_copies():
    frame = FRAME.assign(times=np.arange(70) % 3 + 1)
    copies = analyse(
        frame.loc[frame.index.repeat(frame.times)], "group group, diet\npredictors x1..x3\nallow repeated_rows"
    )
    assert_same_results(copies, analyse(frame, "group group, diet", "weights times"), ["effects", "factorial.p"])


def test_each_column_is_ordered_merged_and_labelled_on_its_own():
    frame = FRAME.assign(diet=FRAME["diet"].mask(FRAME.index == 0, "LOW").mask(FRAME.index == 1, "?"))
    with pytest.raises(ldaspec.LdaspecError, match=r"(?s)`diet` has labels that differ.*group group, diet, similar"):
        analyse(frame, 'group group, diet, unknown = ["?"]')
    options = 'similar = merge, unknown = ["?"], order = [low, mid, b]'
    results = analyse(frame, f"group group, diet, {options}", 'label diet[low] = "Lean"')
    assert list(results.groups) == [f"{one} / {diet}" for one in "ba" for diet in ("low", "mid", "high")]
    assert results["data.rows_unlabelled"] == 1
    assert "b / Lean" in section(results, "summary")


def test_an_empty_cell_leaves_out_only_the_factorial_tests():
    results = analyse(FRAME, "group group, diet", 'where not (group == "a" and diet == "mid")')
    assert "effects" not in results and len(results.groups) == 5
    assert "there is no row in `a / mid`" in notices(results, "unavailable")[0]


def test_a_saved_rule_is_validated_on_both_columns(tmp_path):
    new = gaussian_frame(9, (20, 20)).assign(diet=np.resize(["low", "high", "mid", "new"], 40))
    new.to_csv(tmp_path / "new.csv", index=False)
    validate = f'validate "{(tmp_path / "new.csv").as_posix()}"'
    fitted = analyse(FRAME, "group group, diet", validate)
    analyse(FRAME, "group group, diet").save(tmp_path / "rule.json")
    used = ldaspec.run(ldaspec.parse(f'use "rule.json"\n{validate}', folder=tmp_path))
    right = fitted.predict(new).predicted == new["group"] + " / " + new["diet"]
    assert used["lda.validation.accuracy"] == fitted["lda.validation.accuracy"] == pytest.approx(right.mean())
    with pytest.raises(ldaspec.LdaspecError, match="the rule's groups come from 2 columns"):
        ldaspec.run(ldaspec.parse(f'use "rule.json"\ngroup diet\n{validate}', folder=tmp_path))


def test_the_advice_on_a_small_cell_works():
    frame = FRAME.assign(diet=FRAME["diet"].mask(FRAME.index == 0, "rare"))
    with pytest.raises(ldaspec.LdaspecError, match="/ rare` has 1") as error:
        analyse(frame, "group group, diet")
    assert "effects" in analyse(frame, "group group, diet", error.value.diagnostics[0].help.split("`")[1])


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("group species, species", "listed twice"),
        ("group species, Species", "`species` stands twice"),
        ("group species, sex, positive = male", "crossed groups have no positive one"),
        ("group species, sex, order = [mle]", "did you mean `male`"),
        ("group species, year\npredictors year, body_mass_g", "`year` is the `group` column"),
        ("group species, year\nsubject year", "can't be the `subject` column too"),
    ],
)
def test_a_mistake_in_crossed_groups(statements, message):
    with pytest.raises(ldaspec.LdaspecError, match=message):
        ldaspec.run(ldaspec.parse(f'data "data/penguins.csv"\n{statements}', folder=SPECS))


def test_levels_that_run_together_are_refused():
    frame = FRAME.assign(one=np.resize(["p / q", "p"], 70), two=np.resize(["r", "q / r"], 70))
    with pytest.raises(ldaspec.LdaspecError, match="would both be labelled `p / q / r`"):
        analyse(frame, "group one, two")
