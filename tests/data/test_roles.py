import subprocess
import sys

import pytest

from ldaspec.data.preview import preview
from ldaspec.data.schema.roles import inspect
from ldaspec.errors import LdaspecError

DATA = """id,g,site,Body mass,a,b,c,w,year,body-fat
k,x,north,1.5,1.5,2,3.5,1,2020,1.5
l,x,south,2.5,2.5,1,0.5,2,2021,0.5
m,y,north,0.5,3.5,1,1.5,1,2020,2.5
n,y,south,3.5,0.5,4,2.5,1,2021,0.5
"""


def roles(folder, *lines):
    folder.write(DATA)
    return inspect(folder.spec('data "d.csv"', "group G", *lines))


def mistakes(folder, *lines):
    with pytest.raises(LdaspecError) as caught:
        roles(folder, *lines)
    return caught.value.diagnostics


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["weights w", "cv by(year)"], ["Body mass", "a", "b", "c", "body-fat"]),
        (["cv holdout(year > 2020)", "where a > 0", "predictors all, except = [b..w]"], ["Body mass", "a", "body-fat"]),
        (["predictors C, a..b, a"], ["c", "a", "b"]),
        (["weights w", "predictors c..year"], ["c", "year"]),
        (["predictors a, categorical = [site]"], ["a", "site"]),
        (
            ["derive d = a + b", "predictors all, d, except = [a..year], categorical = [site]"],
            ["site", "Body mass", "body-fat", "d"],
        ),
    ],
)
def test_predictors(folder, lines, expected):
    assert list(roles(folder, *lines).predictors) == expected


def test_the_column_that_groups_are_derived_from_is_no_predictor(folder):
    data = folder.read(DATA, 'derive size = if(a > 2, "big", "small")', "group size")
    assert (data.labels, data.group.tolist()) == (("big", "small"), [1, 0, 0, 1])
    assert "a" not in data.columns and "`a`" in data.notice("skipped_column")


def test_every_mistake_comes_at_once_with_its_place(folder):
    found = mistakes(folder, "id idd", "predictors aa, b", "where yeer > 1", 'label cc = "C"', 'predict "d2.csv"')
    assert [(mistake.span.line, mistake.span.text) for mistake in found] == [
        (3, "idd"), (4, "aa"), (5, "yeer"), (6, "cc"), (7, '"d2.csv"'),
    ]  # fmt: skip
    assert [mistake.label for mistake in found] == [
        *(f"did you mean `{name}`?" for name in ("id", "a", "year", "c")), 'did you mean "d.csv"?',
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("predictors site", "categorical = [site]"),
        ("predictors a, g", "is the `group` column"),
        ("predictors c..a", "`a..c`"),
        ("predictors Bodymass", "`Body mass`"),
        ("predictors all, except = [`Body mass`..`body-fat`]", "no numeric column"),
        ("method lda(predictors = [zzz])", "no column named `zzz`"),
        ("predictors a, b\nselect forward, keep = [c]", "not among the predictors"),
        ("weights site", "holds text"),
        ("subject g", "`subject`"),
        ("plot scatter(a, site)", "holds text"),
        ("predict case(zzz = 1)", "no column named `zzz`"),
        ("derive a = b + 1\npredictors a", "already has a column"),
        ("where site == north", '"north"'),
        ("where site in [far-north]", '"far-north"'),
        ("where body-fat > 1", "write `body-fat`"),
        ("where site == 1", '"1"'),
        ("where site + 1 > 2", "`site` is text, but a number belongs here"),
        ('where a > "2"', "without quotes"),
        ("where w", "w == 1"),
        ("where a > 1 and b", "a condition belongs here"),
        ('derive d = if(a > 1, 1, "x")\npredictors d', "can't mix"),
    ],
)
def test_a_mistake_shows_its_fix(folder, line, words):
    (mistake,) = mistakes(folder, line)
    assert words in str(mistake)


def test_an_exact_name_wins_over_one_in_another_case(folder):
    content = "g,ab,AB\na,1.5,1\na,2.5,1\nb,0.5,3\nb,1,7\n"
    assert folder.read(content, "predictors AB").x.ravel().tolist() == [1, 1, 3, 7]
    assert "could be `ab` or `AB`" in folder.refusal(content, "predictors Ab")


def test_a_repeated_name_that_nothing_uses_does_no_harm(folder):
    assert folder.read("g,note,x,note\na,p,1.5,q\na,,2.5,\nb,,0.5,\nb,,1,\n").columns == ["x"]


def test_plot_axes_are_spelt_as_their_columns(folder):
    found = roles(folder, "plot scatter(A, YEAR)", "plot scores(LD1, LD2)")
    assert [[axis.text for axis in plot.axes] for plot in found.plots] == [["a", "year"], ["LD1", "LD2"]]


def test_a_spec_needs_data(folder):
    assert "no `data` statement" in folder.refusal(folder.spec("group g"), how=inspect)


def test_preview_sees_the_groups_of_a_sorted_file(folder):
    folder.write("n,g,x\n" + "".join(f"{row},{'abc'[row // 400]},{row % 97 / 8}\n" for row in range(1200)))
    n, g, x = preview(folder.spec('data "d.csv"').data)
    assert (n.running, n.numeric, len(n.distinct)) == (True, True, 50)
    assert (g.name, g.running, g.numeric, g.distinct) == ("g", False, False, ("a", "b", "c"))
    assert (x.running, x.numeric) == (False, True)


def test_a_plain_file_needs_no_heavy_library(folder):
    folder.write(DATA)
    script = """
import sys
from ldaspec.data.schema.roles import inspect
from ldaspec.language.load import spec_from_text
spec = spec_from_text('data "d.csv"\\ngroup g\\nid id\\nwhere site != "east"')
roles = inspect(spec)
assert not {"numpy", "pyarrow", "clevercsv"} & set(sys.modules)
from ldaspec.data.training import open_training
from ldaspec.engine.executors import Threads
next(open_training(spec, roles, Threads()).partitions[0].batches()).ids([0])
assert not {"pandas", "clevercsv"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=folder.path, check=True)
