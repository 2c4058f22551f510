"""`blank` and `nondetects`, held to runs on data in which the cells were replaced by hand."""

import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support import analyse, assert_same_results, gaussian_frame, notices

import ldaspec
from ldaspec.data.schema.roles import inspect
from ldaspec.data.training import open_training_parts
from ldaspec.engine.executors import Threads

FRAME = gaussian_frame(2).round(2)
COMPARED = ["data.rows_used", "means", "manova", "lda.cv.accuracy"]


def run(folder, *lines, **options):
    return ldaspec.run(folder.spec(*lines), **options)


def written(folder, frame, name="d.csv", **options):
    frame.to_csv(folder.path / name, index=False, **options)
    return f'data "{name}"'


def test_blank_holds_in_its_columns_only(folder):
    frame = FRAME.assign(group=FRAME.group.map({"a": 0, "b": 1, "c": 2}), flag=np.arange(60) % 2).astype(object)
    clean = frame.copy()
    frame.loc[:5, "x1"], frame.loc[4:8, "x2"], frame.loc[20, "x3"] = 0, -9, "lost"
    clean.loc[:5, "x1"], clean.loc[4:8, "x2"], clean.loc[20, "x3"] = None, None, None
    lines = ["group group", "blank 0, -9, columns = [X1..x2]", 'blank ["lost"], columns = [x3]']
    results = run(folder, written(folder, frame), *lines)
    assert_same_results(results, run(folder, written(folder, clean), "group group"), COMPARED)
    assert (results["data.rows_used"], results.groups) == (50, ("0", "1", "2"))


def test_blank_comes_before_derived_columns_and_conditions(folder):
    content = "g,x,c\na,1.5,p\na,2,q\na,-1,p\nb,3,9\nb,4,q\nb,5,p\n"
    lines = ["derive d = x + 1", "predictors d, c, categorical = [c]", "where not is_missing(x)"]
    data = folder.read(content, *lines, "blank -1, 9, columns = [x, c]")
    assert (data.rows.filtered, data.rows.incomplete, data.columns) == (1, 1, ["d", "c=q"])
    assert "`d` is derived" in folder.refusal(content, *lines, "blank 0, columns = [d]")
    assert "did you mean `x`" in folder.refusal(content, "blank 0, columns = [xx]")


def test_a_column_that_is_mostly_a_blank_word_is_numeric(folder):
    content = "g,x,y\n" + "".join(f"{'ab'[row % 2]},{row}.5,{row % 3 if row < 4 else 'lost'}\n" for row in range(20))
    assert folder.read(content.replace(",2\n", ",1\n"), 'blank "lost", columns = [y]').columns == ["x", "y"]


@pytest.mark.parametrize("code", ["-1", '"Refused"'])
def test_blank_takes_a_code_or_its_value_label(folder, code):
    frame = FRAME.assign(x1=FRAME.x1.mask(FRAME.index < 4, -1))
    pyreadstat.write_sav(frame, str(folder.path / "d.sav"), variable_value_labels={"x1": {-1: "Refused"}})
    assert run(folder, 'data "d.sav"', "group group", f"blank {code}, columns = [x1]")["data.rows_used"] == 56


def with_nondetects():
    """As a laboratory reports it, and with 0.65 of each limit put in by hand."""
    reported, replaced = FRAME.astype(object), FRAME.copy()
    for column, rows, cell in [("x1", [0, 1, 2], "<9"), ("x1", [3], "≤ 8.5"), ("x2", [4, 59], "ND"), ("x3", [5], 0)]:
        limit = {"<9": 9, "≤ 8.5": 8.5}.get(cell) or FRAME[column].drop(rows).min()
        reported.loc[rows, column], replaced.loc[rows, column] = cell, 0.65 * limit
    return reported, replaced


NONDETECTS = 'nondetects 0.65, codes = ["nd", 0]'


@pytest.mark.parametrize("source", ["d.csv", "comma.csv", "d.xlsx", "table"])
@pytest.mark.parametrize("batch_rows", [None, 7])
def test_nondetects_take_a_fraction_of_their_limit(folder, source, batch_rows):
    reported, replaced = with_nondetects()
    written(folder, reported)
    written(folder, reported.map(lambda cell: str(cell).replace(".", ",")), "comma.csv", sep=";")
    reported.to_excel(folder.path / "d.xlsx", index=False)
    lines = [f'data "{source}"'] * (source != "table")
    table = reported if source == "table" else None
    results = run(folder, *lines, "group group", NONDETECTS, "transform log", data=table, batch_rows=batch_rows)
    assert_same_results(results, analyse(replaced, "transform log"), COMPARED)
    counts = (replaced != FRAME).filter(like="x").groupby(FRAME.group).sum().T
    assert results["data.nondetects"].to_dict() == counts.to_dict()


def test_a_limit_comes_from_the_whole_file_and_so_is_the_same_in_every_part(folder):
    content = "site,g,x\n" + "".join(f"n,{g},{x}\n" for g, x in zip("aabb", [4, "nd", 5, 6], strict=True))
    content += "".join(f"s,{g},{x}\n" for g, x in zip("aabb", [2, 7, -1, 8], strict=True))
    lines = ["nondetects 0.5, codes = [nd]", "where x < 9"]
    assert folder.read(content, *lines, 'where site == "n"').x[:4].ravel().tolist() == [4, 1, 5, 6]
    spec = folder.spec('data "d.csv"', "group g", *lines)
    (partition,) = open_training_parts(spec, inspect(spec), "site", Threads(1))["n"].partitions
    assert next(partition.batches()).x.ravel().tolist() == [4, 1, 5, 6]


def test_codes_hold_in_measurements_and_not_in_conditions_or_weights(folder):
    content = "g,x,y,sex,w\na,0,0,0,1\na,2,3,1,2\nb,4,5,0,1\nb,6,0,1,3\nb,1,1,1,0\n"
    lines = ["derive z = if(sex == 0, x, 2 * x)", "predictors x, y, z", "weights w"]
    data = folder.read(content, *lines, "nondetects 0.5, codes = [0]")
    assert data.x[data.used].tolist() == [[0.5, 0.5, 0.5], [2, 3, 4], [4, 5, 4], [6, 0.5, 12]]
    assert {name: counts.tolist() for name, counts in data.dataset.nondetects.items()} == {"x": [1, 0], "y": [1, 3]}
    assert folder.read(content, *lines, "nondetects 0.5, codes = [0], columns = [y]").x[0].tolist() == [0, 0.5, 0]


def test_an_empty_cell_can_be_a_code_and_na_is_then_still_missing(folder):
    content = "g,x,y\na,,1\na,2,3\na,NA,2\nb,4,5\nb,6,1\n"
    np.testing.assert_equal(folder.read(content, 'nondetects 0.5, codes = [""]').x[:3, 0], [1, 2, np.nan])


def test_a_column_that_is_mostly_or_never_detected(folder):
    content = "g,x,y\n" + "".join(f"{'ab'[row % 2]},{row}.5,{'nd' if row > 1 else 2}\n" for row in range(10))
    assert "`y` (80%)" in folder.read(content, "nondetects 0.5, codes = [nd]").notice("nondetects")
    assert "no detected value" in folder.refusal(content.replace(",2\n", ",nd\n"), "nondetects 0.5, codes = [nd]")


def test_a_limit_is_not_offered_as_a_missing_value(folder):
    message = folder.refusal("g,x\na,<0.5\na,2\nb,3\nb,nd\nb,1\n")
    assert '`nondetects 0.65, codes = ["nd"]`' in message and "missing" not in message


def test_new_data_and_a_saved_rule_keep_both_statements(folder):
    reported, _ = with_nondetects()
    smallest = FRAME.x2.drop([4, 59]).min()
    new = pd.DataFrame({"X1": ["<10", -5, 9], "X2": ["nd", 9, 1], "X3": [9, 9, 9]})
    by_hand = pd.DataFrame({"x1": [6.5, np.nan, 9], "x2": [0.65 * smallest, 9, 1], "x3": [9, 9, 9]})
    results = analyse(reported, NONDETECTS, "blank -5, columns = [x1]")
    results.save(folder.path / "rule.json")
    written(folder, new, "new.csv")
    used = run(folder, 'use "rule.json"', 'predict "new.csv"')
    for rule in results, used:
        pd.testing.assert_frame_equal(rule.predict(new), results.predict(by_hand), check_dtype=False)
    assert used["lda.new.incomplete"] == 1
    assert run(folder, 'use "rule.json"', 'predict "new.csv"', "blank 1, columns = [x2]")["lda.new.incomplete"] == 2
    analyse(FRAME).save(folder.path / "plain.json")
    assert "recoding" not in json.loads((folder.path / "plain.json").read_text())["data"]


def test_the_report_says_what_was_replaced(folder):
    results = analyse(with_nondetects()[0], NONDETECTS, "blank -999, columns = [x1]")
    (page,) = results.write(folder.path / "report.html")
    text = page.read_text()
    assert "We replaced seven values below a detection limit with 0.65 times that limit" in text
    assert "We treated −999 in" in text and "Cases below the detection limit" in text
    assert not notices(results, "nondetects")
