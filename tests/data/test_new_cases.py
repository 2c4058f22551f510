import numpy as np
import pandas as pd
import pytest

from ldaspec.data.dataset import Column, Layout
from ldaspec.data.new_cases import open_new
from ldaspec.engine.executors import Threads

TRAINING = "id,g,x,y,c\nk,a,1.5,2,p\nl,a,2.5,1,q\nm,b,0.5,1,p\nn,b,3.5,4,q\n"
PREDICT, VALIDATE = 'predict "new.csv"', 'validate "new.csv"'
NAN = np.nan


def test_every_new_row_is_kept_in_order_with_columns_matched_by_name(folder):
    content = "Batch 7\nY;note;X\n1;;-2,5\n;;\n\n3;odd;NA\n"
    data = folder.new(TRAINING, PREDICT, "id id", "where x > 0", content=content)
    np.testing.assert_equal(data.x, [[-2.5, 1], [NAN, NAN], [NAN, 3]])
    assert (data.ids, data.kept.all(), data.complete.tolist()) == (["1", "2", "3"], True, [True, False, False])
    assert data.group.tolist() == [-1] * 3


def test_only_the_needed_columns_have_to_exist(folder):
    data = folder.new(TRAINING, PREDICT, "id id", content="id,y\nfirst,7\n,8\n", needed=[1])
    np.testing.assert_equal(data.x, [[NAN, 7], [NAN, 8]])
    assert (data.ids, data.complete.all()) == (["first", "2"], True)
    assert "no column named `x`" in folder.refusal(TRAINING, PREDICT, content="y\n7\n", how=folder.new)


def test_a_file_of_one_column_with_decimal_commas(folder):
    assert folder.new(TRAINING, PREDICT, "predictors x", content="x\n1,5\n2,25\n").x.ravel().tolist() == [1.5, 2.25]


def test_a_tiny_file_is_not_misread(folder):
    for content in ("x;y\n1,234;2\n", "x\ty\n1.234\t2\n", 'x,y\n"1,234",2\n'):
        assert "could mean" in folder.refusal(TRAINING, PREDICT, content=content, how=folder.new)
    assert "`<1` in line 2" in folder.refusal(TRAINING, PREDICT, content="x,y\n<1,2\n", how=folder.new)


def test_an_absent_column_under_missing_available(folder):
    data = folder.new(TRAINING, PREDICT, "missing available", content="y\n7\n")
    np.testing.assert_equal(data.x, [[NAN, 7]])
    assert "`x`" in data.notice("absent_column")
    assert "rename `xx`" in folder.refusal(
        TRAINING, PREDICT, "missing available", content="xx,y\n1,7\n", how=folder.new
    )


def test_derived_columns_and_levels_follow_the_layout(folder):
    lines = ["derive r = X / y", "predictors r, c, categorical = [c]"]
    table = pd.DataFrame({"x": [3.0, 1, 1], "y": [2, 4, 1], "c": ["q", "p", "new"]})
    data = folder.new(TRAINING, *lines, table=table)
    np.testing.assert_equal(data.x, [[1.5, 1], [0.25, 0], [1, NAN]])
    assert (data.unseen_level.tolist(), data.complete.tolist()) == ([False, False, True], [True, True, False])
    assert "1 row" in data.notice("unseen_level") and "`new`" in data.notice("unseen_level")
    assert "row 1 of the table" in folder.refusal(TRAINING, *lines, table=table.assign(y=0), how=folder.new)


def test_cases_in_the_spec(folder):
    lines = [
        "predictors x, c, categorical = [c]",
        'predict case(X = 1.234, c = "q")',
        'predict case(c = "p", x = -2, y = 1)',
    ]
    data = folder.new(TRAINING, *lines)
    assert (data.x.tolist(), data.ids) == ([[1.234, 1], [-2, 0]], ["1", "2"])


def test_a_case_that_lacks_a_predictor(folder):
    assert "lacks `y`" in folder.refusal(TRAINING, "predict case(x = 1)", how=folder.new)
    np.testing.assert_equal(folder.new(TRAINING, "predict case(x = 1)", "missing available").x, [[1, NAN]])
    lines = ["derive r = x / y", "predictors r", "predict case(r = 1)"]
    assert "give `x` and `y` instead" in folder.refusal(TRAINING, *lines, how=folder.new)


@pytest.mark.parametrize("batch_rows", [None, 1])
def test_validation_rows_are_filtered_and_may_have_new_labels(folder, batch_rows):
    content = "g,x,y\nb,1,1\nz,2,1\nd,1,1\na,-1,1\n,1,1\nb,,1\n"
    data = folder.new(TRAINING, VALIDATE, "where y > 0 and not x < 0", content=content, batch_rows=batch_rows)
    assert (data.labels, data.group.tolist()) == (("a", "b", "d", "z"), [1, 3, 2, -1, -1, -1])
    assert data.used.tolist() == [True] * 3 + [False] * 3
    assert data.dataset.group_rows.tolist() == [0, 1, 1, 1]
    assert "`d` (1 row) and `z` (1 row)" in data.notice("unseen_label")


def test_a_validation_label_that_looks_like_a_group(folder):
    content = "g,x,y\nA,1,1\nb,2,1\n"
    assert "`A` and `a`" in folder.refusal(TRAINING, VALIDATE, content=content, how=folder.new)
    assert folder.new(TRAINING, VALIDATE, "group g, similar = merge", content=content).group.tolist() == [0, 1]
    assert folder.new(TRAINING, VALIDATE, "group g, similar = keep", content=content).group.tolist() == [2, 1]


def test_validation_needs_the_group_but_not_the_weights_or_subjects(folder):
    lines = [VALIDATE, "weights y", "subject id"]
    assert "no column named `g`" in folder.refusal(TRAINING, *lines, content="x\n1\n", how=folder.new)
    without = folder.new(TRAINING, *lines, content="g,x\na,1\n")
    assert without.weight is None and without.subject is None
    data = folder.new(TRAINING, *lines, content="g,x,y,id\na,1,3,u\na,2,2,u\n")
    assert (data.dataset.group_cases.tolist(), data.dataset.subjects) == ([5, 0], 1)


def test_new_data_without_rows(folder):
    assert "no rows" in folder.refusal(TRAINING, PREDICT, content="x,y\n", how=folder.new)


def test_a_saved_rule_needs_no_training_data(folder):
    folder.write("name,truth,x\nk,a,-9\nl,U,2\nm,b,3\n", "new.csv")
    layout = Layout((Column("x"),), group_column="g", groups=("a", "b"), unknown=("U",), missing_codes=(-9.0,))

    def opened(*lines):
        spec = folder.spec('use "rule.json"', VALIDATE, "id name", "group truth", *lines)
        return open_new(spec, spec.validations[0].source, layout, [0], Threads(1), labelled=True)

    assert opened().left_out == (("k", "missing x"), ("l", "no group label"))
    assert "a number belongs here" in folder.refusal('where x + "a" > 1', how=opened)
    assert "did you mean `name`" in folder.refusal('where nam != "k"', how=opened)
