"""What Python's callers get back: tables that line up with theirs, loaded rules, pickles and figures."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import analyse, arrays, assert_same_results, gaussian_frame, textbook_posterior

import ldaspec

LABELS = {
    "int": pd.Series([10, 2, 33]),
    "int8": pd.Series([10, 2, 33], dtype="int8"),
    "nullable": pd.Series([10, 2, 33], dtype="Int32"),
    "float": pd.Series([0.5, 1.0, 2.0]),
    "text like numbers": pd.Series(["1", "02", "3"]),
    "padded text": pd.Series([" a", "b  b", "c"], dtype=object),
    "ordered": pd.Series(pd.Categorical(["low", "mid", "high"], ["low", "mid", "high", "never"], ordered=True)),
    "numbered categories": pd.Series(pd.Categorical([3, 1, 2])),
    "intervals": pd.Series(pd.cut([1, 5, 9], 3)),
    "dates": pd.Series(pd.to_datetime(["2020-01-01", "2021-01-01", "2022-06-01"])),
    "mixed": pd.Series([1, "two", 3.5], dtype=object),
}


def labelled(labels, seed=0):
    frame = gaussian_frame(seed, sizes=(20,) * len(labels), separation=3)
    return frame.assign(group=labels.take(arrays(frame)[1]).set_axis(frame.index)), *arrays(frame)


@pytest.mark.parametrize("labels", [*LABELS.values(), pd.Series([False, True])], ids=[*LABELS, "bool"])
def test_predictions_and_cases_have_the_index_and_the_labels_of_the_frame(labels):
    frame, x, y = labelled(labels)
    order = np.random.default_rng(1).permutation(len(frame))
    train, test = frame.iloc[order[15:]], frame.iloc[order[:15]]
    results = analyse(train)
    expected = labels.take(textbook_posterior(x[order[15:]], y[order[15:]], x[order[:15]]).argmax(axis=1))
    joined = test.assign(predicted=results.predict(test).predicted)
    pd.testing.assert_series_equal(joined.predicted, expected.set_axis(test.index), check_names=False)
    cases = results.cases
    pd.testing.assert_series_equal(cases.group, train.group)
    assert (cases.cv_predicted == train.group).mean() == pytest.approx(results["lda.cv.accuracy"])


def test_an_index_may_repeat_have_levels_and_hold_the_labels():
    frame = labelled(LABELS["int"])[0].assign(site=["n", "s"] * 30).set_index(["site", "group"])
    results = analyse(frame, "where x1 > 9")
    pd.testing.assert_index_equal(results.cases.index, frame.index)
    assert results.cases.group.tolist() == frame.index.get_level_values("group").tolist()
    pd.testing.assert_index_equal(results.predict(frame[::-3]).index, frame[::-3].index)


@pytest.mark.parametrize(("labels", "dtype"), [([1, 2], "Int64"), ([False, True], "boolean")])
def test_a_case_without_a_group_leaves_the_others_their_type(labels, dtype):
    frame = labelled(pd.Series(labels))[0]
    predicted = analyse(frame).predict(frame.assign(x1=frame.x1.where(frame.index > 0))).predicted
    assert predicted.dtype == dtype
    assert predicted.isna().tolist() == [True] + [False] * 39


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize("kind", ["int8", "text like numbers"])
def test_polars_and_arrow_keep_their_labels_too(convert, kind):
    frame = labelled(LABELS[kind])[0]
    assert analyse(convert(frame)).cases.group.tolist() == frame.group.tolist()


@pytest.mark.parametrize("labels", [[0, 1], [0.5, 2.0], [False, True], ["a", "1"]], ids=str)
def test_the_labels_of_a_file_are_as_pandas_reads_them(tmp_path, labels):
    labelled(pd.Series(labels))[0].to_csv(tmp_path / "rows.csv", index=False)
    frame = pd.read_csv(tmp_path / "rows.csv")
    results = ldaspec.run(ldaspec.parse('data "rows.csv"\ngroup group', folder=tmp_path))
    pd.testing.assert_series_equal(results.cases.group, frame.group)
    assert (results.predict(frame).predicted == frame.group).mean() == results["lda.training.accuracy"] > 0.9


def test_an_unknown_label_among_numbers_stays_as_it_was_written(tmp_path):
    frame = labelled(pd.Series([1, 2], dtype=object))[0]
    frame.loc[0, "group"] = "tbd"
    frame.to_csv(tmp_path / "rows.csv", index=False)
    results = ldaspec.run(ldaspec.parse('data "rows.csv"\ngroup group, unknown = [tbd]', folder=tmp_path))
    assert results.cases.group.tolist() == frame.group.tolist()


@pytest.mark.parametrize("kind", ["int", "float", "text like numbers"])
def test_a_loaded_rule_predicts_as_the_run_did(tmp_path, kind):
    frame = labelled(LABELS[kind])[0][::-1]
    results = analyse(frame, "transform log")
    results.save(tmp_path / "rule.json")
    rule = ldaspec.load(tmp_path / "rule.json")
    (tmp_path / "rule.json").unlink()
    for one in rule, pickle.loads(pickle.dumps(rule)):
        pd.testing.assert_frame_equal(one.predict(frame), results.predict(frame))
    with pytest.raises(ldaspec.LdaspecError, match="no such file"):
        ldaspec.load(tmp_path / "rule.json")


@pytest.mark.parametrize(
    "statements",
    [
        ["plot regions(x1, x2)", "expect lda.cv.accuracy > 2"],
        ["method knn, tree", "cv kfold(3)"],
        ["method logistic", "missing available", "cv none"],
    ],
    ids=lambda statements: statements[0],
)
def test_unpickled_results_do_all_that_they_did(statements):
    frame = labelled(LABELS["int"])[0][::-1]
    new = frame.assign(x1=frame.x1.where(frame.index > 2))
    results = analyse(frame, *statements)
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(results))))
    assert_same_results(results, copy)
    assert copy._repr_html_() == results._repr_html_()
    pd.testing.assert_frame_equal(copy.predict(new), results.predict(new))
    pd.testing.assert_frame_equal(copy.cases, results.cases)


def test_results_without_groups_pickle():
    results = ldaspec.run(ldaspec.parse("predictors x1..x3"), gaussian_frame()[::2])
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(results)).cases, results.cases)


def test_unpickled_results_need_their_file_only_for_its_rows_and_only_as_it_was(tmp_path):
    gaussian_frame().to_csv(tmp_path / "rows.csv", index=False)
    results = ldaspec.run(ldaspec.parse('data "rows.csv"\ngroup group', folder=tmp_path))
    pickled = pickle.dumps(results)
    gaussian_frame(1).to_csv(tmp_path / "rows.csv", index=False)
    copy = pickle.loads(pickled)
    pd.testing.assert_frame_equal(copy.predict(gaussian_frame(2)), results.predict(gaussian_frame(2)))
    copy.save(tmp_path / "copy.json")
    results.save(tmp_path / "rule.json")
    assert (tmp_path / "copy.json").read_bytes() == (tmp_path / "rule.json").read_bytes()
    with pytest.raises(ldaspec.LdaspecError, match="has changed since"):
        copy.export(tmp_path / "cases.csv")


def test_a_figure_is_the_one_that_the_report_writes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = analyse(gaussian_frame(), 'plot scatter(x1, x2), caption = "Mine"')
    figure = results.figure("plot1")
    assert figure.caption == "Mine"
    assert "plot1" in results.figures
    figure.save("a.svg")
    figure.save("a.PNG", dpi=30)
    assert (tmp_path / "a.svg").read_text("utf-8") == figure._repr_svg_()
    assert ">x2<" in figure.svg()
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ldaspec.LdaspecError, match=r"\.svg or \.png"):
        figure.save("a.gif")
    with pytest.raises(KeyError, match=r"no figure named `plot2`.*`plot1`"):
        results.figure("plot2")


def test_tables_for_validate_and_predict_give_what_their_files_give(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whole = gaussian_frame(sizes=(40, 40, 40))
    train, test, new = whole[:60], whole[60:90], whole[90:].drop(columns="group")
    statements = ['validate "test.csv"', 'predict "new.csv", to = "scored.csv"']
    tables = analyse(train, *statements, validate=pl.from_pandas(test), predict=new)
    tables.write_outputs()
    scored = pd.read_csv("scored.csv")
    test.to_csv("test.csv", index=False)
    new.to_csv("new.csv", index=False)
    files = analyse(train, *statements)
    assert "drift.largest" in tables
    assert_same_results(files, tables)
    assert_same_results(files, analyse(train, validate=test, predict=new))
    assert scored.predicted.tolist() == files["lda.predictions"].predicted.tolist()
    assert "test.csv" not in tables._repr_html_()
    named = analyse(train, validate={"spring": test, "autumn": test[:10]})
    assert named["lda.spring.accuracy"] == files["lda.validation.accuracy"]
    assert named["lda.autumn.confusion"].to_numpy().sum() == 10


@pytest.mark.parametrize(
    ("statements", "tables", "message"),
    [
        ([], {"validate": gaussian_frame(1).drop(columns="x2")}, "the validation table has no column named `x2`"),
        ([], {"predict": "new.csv"}, "can't read a str as data"),
        ([], {"validate": {"a b": gaussian_frame(1)}}, "can't be part of a result's name"),
        ([], {"validate": {"cv": gaussian_frame(1)}}, "two sets of results would be named `cv`"),
        (['validate "a.csv"', 'validate "b.csv", name = b'], {"validate": gaussian_frame(1)}, "name the tables"),
        (['predict "a.csv"', 'predict "b.csv"'], {"predict": gaussian_frame(1)}, "several files"),
    ],
)
def test_a_table_that_has_no_place_is_refused(statements, tables, message):
    with pytest.raises(ldaspec.LdaspecError, match=message):
        analyse(gaussian_frame(), *statements, **tables)
