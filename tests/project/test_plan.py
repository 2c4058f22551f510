import os
from pathlib import Path

import pytest
from command_line import BIRDS, birds_csv, ldaspec, write
from support import gaussian_frame

from ldaspec import run
from ldaspec.data import new_cases, training
from ldaspec.engine.rows import Rows
from ldaspec.errors import LdaspecError
from ldaspec.language.load import load_spec
from ldaspec.running.inputs import check_inputs
from ldaspec.running.plan import Plan


@pytest.fixture(autouse=True)
def _birds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("birds.csv", birds_csv())


def plan(text):
    return check_inputs(load_spec(write("birds.lda", text)))


def test_the_printed_plan_has_the_stages_their_passes_and_the_defaults():
    printed = ldaspec("plan", write("birds.lda", BIRDS + "priors proportional")).out
    assert "2 predictors (wing and tail) [1 pass]" in printed
    assert "leave it out, in closed form" in printed
    assert "Writes birds.html and birds.pdf" in printed
    assert "  method lda  # default\n  priors proportional\n" in printed


@pytest.mark.parametrize(
    ("statements", "counts"),
    [
        ("", {}),
        ("method lda(shrinkage = auto)\ncv kfold(10)", {}),
        ("method lda, qda\ncv kfold(5, repeats = 3), permutations = 19", {}),
        ("cv loo, permutations = 9\ndistances euclidean, between = rows", {}),
        ("method lda(estimator = mcd), knn(3)\ncv holdout(0.3), permutations = 4\noutliers adaptive", {}),
        ("outliers adaptive, action = exclude\nselect forward\ncv kfold(3)", {}),
        ("method rda(pooling = 0.5, shrinkage = auto)\ncv loo", {"fold": 60}),
        ("subject animal\ncv kfold(3), permutations = 5\ncv by(site), name = sites", {}),
        ("subject animal\nselect subsets\nbootstrap 40", {}),
        ("method tree(pruning = 0.01)\ncv by(site)", {"fold": 3}),
        ("method tree\ncv none", {"tuning": 1, "tuning on few rows or on subjects": 1, "inner fold": 15}),
        ('validate "new.csv"\npredict "new.csv"\npredict case(x1 = 1, x2 = 2, x3 = 3)\nallow fitted_rows', {}),
        ("nondetects 0.5, codes = [0]", {}),
    ],
)
def test_each_stage_makes_the_passes_that_it_states(statements, counts, monkeypatch):
    frame = gaussian_frame(1, (20, 20, 20)).assign(site=[f"s{row % 3}" for row in range(60)])
    frame.assign(animal=frame["group"] + frame["site"]).to_csv("new.csv", index=False)
    spec = load_spec(write("a.lda", f'data "new.csv"\ngroup group\npredictors x1..x3\n{statements}'))
    made, started = [], []

    def counted(function):
        def call(*arguments, **options):
            made[-1] += 1
            return function(*arguments, **options)

        return call

    surveys = (training, "profile_of"), (training, "survey"), (new_cases, "survey")
    for owner, name in (Rows, "scan"), (Rows, "stream"), *surveys:
        monkeypatch.setattr(owner, name, counted(getattr(owner, name)))
    run(spec, progress=lambda label, done, _: done or (started.append(label), made.append(0)))
    stages = Plan.of(spec, ["x1", "x2", "x3"]).stages
    assert started == [stage.label for stage in stages]
    stated = [one.passes.fixed + sum(counts.get(what, 0) * n for what, n in one.passes.for_each) for one in stages]
    assert list(zip(started, made, strict=True)) == list(zip(started, stated, strict=True))


def test_every_input_is_known():
    for name in ("part1.csv", "part2.csv", "test.csv", "years.csv"):
        write(name, birds_csv())
    write("base.lda", "group species")
    found = plan('include "base.lda"\ndata "part*.csv"\nvalidate "test.csv"\nmantel penrose, "years.csv"').paths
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
