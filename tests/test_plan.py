import os
from pathlib import Path

import pytest
from command_line import BIRDS, birds_csv, write

from ldaspec.errors import LdaspecError
from ldaspec.language.load import load_spec
from ldaspec.running.plan import make_plan


@pytest.fixture(autouse=True)
def _birds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("birds.csv", birds_csv())


def plan(text):
    return make_plan(load_spec(write("birds.lda", text)))


def test_the_plan_has_the_steps_their_passes_and_the_defaults():
    printed = str(plan(BIRDS + "priors proportional"))
    assert "2 predictors (wing and tail) [1 pass]" in printed
    assert "loo, in closed form" in printed
    assert "Write birds.pdf" in printed
    assert "  method lda  # default\n  priors proportional\n" in printed


def test_refitting_takes_more_passes():
    passes = {step.action: step.passes for step in plan(BIRDS + "method logistic").steps}
    assert passes["Fit logistic"] == "1 pass for each Newton step"
    assert passes["Cross-validate by kfold(10, repeats = 1), refitting everything in each fold"] == "2 passes"


def test_every_input_is_known():
    for name in ("part1.csv", "part2.csv", "test.csv", "years.csv"):
        write(name, birds_csv())
    write("base.lda", "group species")
    found = plan('include "base.lda"\ndata "part*.csv"\nvalidate "test.csv"\nmantel penrose, "years.csv"').inputs
    assert {path.name for path in found} == {"birds.lda", "base.lda", "part1.csv", "part2.csv", "test.csv", "years.csv"}


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_safe_under_another_name(link):
    link("birds.csv", "alias.csv")
    with pytest.raises(LdaspecError, match="would overwrite an input"):
        plan(BIRDS + 'export "alias.csv"')


@pytest.mark.parametrize(
    "text",
    [
        'data "b*.csv"\ngroup species\nexport "birds.csv"',
        BIRDS + 'export "absent/../birds.csv"',
        BIRDS + 'predict "new.csv", to = "new.csv"',
        'use "rule.json"\npredict "new.csv"\nreport "rule.json"',
    ],
)
def test_no_output_replaces_an_input(text):
    write("new.csv", birds_csv())
    write("rule.json", "{}")
    with pytest.raises(LdaspecError, match="would overwrite an input"):
        plan(text)


def test_an_output_that_is_a_folder_and_a_missing_rule_are_found_before_the_run():
    Path("birds.html").mkdir()
    with pytest.raises(LdaspecError, match=r"(?s)no such file: rule.json.*it is a folder"):
        plan('use "rule.json"\npredict "birds.csv"')
