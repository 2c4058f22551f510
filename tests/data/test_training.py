import pickle

import numpy as np
import pandas as pd
import pytest
from support import Pickling

from ldaspec import limits
from ldaspec.data import training
from ldaspec.data.dataset import RowCounts


def labelled(*labels):
    return "g,x\n" + "".join(f"{label},{row}.5\n" for row, label in enumerate(labels))


def with_column(values, name="n"):
    return f"{name},g,x\n" + "".join(f"{value},{'ab'[row % 2]},{row % 5}.5\n" for row, value in enumerate(values))


def test_every_row_is_in_one_count(folder):
    content = (
        "id,g,x,w\nA,a,1,1\nB,a,2,2\nC,b,3,1\nD,b,1,3\nE,a,-5,1\nF,b,2,0\nG,a,NaN,1\nH,,1,1\nI,NA,.,1\n,b,1,\nK,U,1,\n"
    )
    data = folder.read(content, 'group g, unknown = ["U"]', "id id", "weights w", "where is_missing(x) or x > 0")
    assert data.rows == RowCounts(read=11, filtered=2, incomplete=3, unlabelled=2, used=4)
    assert (data.dataset.group_rows.tolist(), data.dataset.group_cases.tolist()) == ([2, 2], [3, 4])
    assert data.dataset.left_out == (
        ("G", "missing x"), ("H", "no group label"), ("I", "missing x"), ("10", "missing w"), ("K", "no group label"),
    )  # fmt: skip
    assert "3 rows" in data.notice("dropped_rows") and "`x` (2)" in data.notice("dropped_rows")
    assert "empty or `U`" in data.notice("unlabelled_rows")
    assert data.batches[0].labels().to_pylist()[-4:] == [None, None, "b", "U"]


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        (["g10", "g2", "Zürich", "Zug", "Émile"], "", ["Émile", "g2", "g10", "Zug", "Zürich"]),
        (["10", "-1", "9.5", "a"], "", ["-1", "9.5", "10", "a"]),
        (["None", "null", "Na", "NA"], "", ["Na", "None"]),
        (["c", "a", "b"], ", order = appearance", ["c", "a", "b"]),
        (["EU", "NA", "AS"], ', order = ["NA"]', ["NA", "AS", "EU"]),
        (["Farm", "farm", "farm", "01", "1", "01"], ", similar = merge", ["01", "farm"]),
        (["01", "1"], ", similar = keep", ["01", "1"]),
    ],
)
def test_groups_and_their_order(folder, labels, options, expected):
    assert list(folder.read(labelled(*labels * 2), f"group g{options}").labels) == expected


def test_merged_spellings_are_one_label_in_conditions_too(folder):
    content = labelled("Farm", "farm", "b", "b", "c", "c")
    data = folder.read(content, "group g, similar = merge, order = [c, Farm]", 'where g != "farm"')
    assert (data.labels, data.rows.filtered) == (("c", "b"), 2)


@pytest.mark.parametrize(
    ("labels", "line", "words"),
    [
        ("aaa", "group g", "only one group"),
        ("aabbcd", "group g", "`c` has 1 and `d` has 1"),
        ("aabbb", "group g, minimum = 3", "minimum = 2"),
        ("aAbb", "group g", "similar = merge"),
        (["1", "1.0", "2", "2"], "group g", "`1` and `1.0`"),
        (["cat", "dog"] * 2, "group g, positive = Dog", "did you mean `dog`"),
        (["cat", "dog"] * 2, "group g, order = [dgo, cat]", "no group is labelled `dgo`"),
        ("aabb", 'where g == "A"', "doesn't match `a`"),
    ],
)
def test_groups_that_stop_a_run(folder, labels, line, words):
    assert words in folder.refusal(labelled(*labels), line)


def test_too_many_groups(folder):
    assert f"{limits.GROUPS}" in folder.refusal(labelled(*range(limits.GROUPS + 1)))


def test_notices_on_small_groups_repeated_ids_and_misspelt_text(folder):
    content = "id,g,x\n" + "".join(f"k{row // 2},{'ab'[row < 3]},{row}.5\n" for row in range(12))
    data = folder.read(content, "id id", 'where g != "c"')
    assert "`b` (3)" in data.notice("small_group") and "`a`" not in data.notice("small_group")
    assert "subject id" in data.notice("repeated_id")
    assert '"c", which no row has' in data.notice("unmatched_text")
    assert not folder.read(content, "id id", "subject id").notice("repeated_id")


@pytest.mark.parametrize("batch_rows", [None, 16])
def test_row_numbers_under_all(folder, batch_rows):
    shuffled = np.random.default_rng(0).permutation(600) + 1000
    # As many values as their range, with the same sum, but not a run.
    almost = [*range(300), *range(300, 600)]
    almost[400], almost[500] = 401, 499
    for values, columns in [
        (range(1, 601), ["x"]),
        (shuffled, ["x"]),
        (almost, ["n", "x"]),
        (2 * shuffled, ["n", "x"]),
    ]:
        data = folder.read(with_column(values), batch_rows=batch_rows)
        assert (data.columns, data.x.shape[1]) == (columns, len(columns))
        assert bool(data.notice("skipped_column")) == (columns == ["x"])
    rising = with_column([*range(599), 700])
    assert "`id n`" in folder.refusal(rising, batch_rows=batch_rows)
    assert folder.read(rising, "predictors all, n").columns == ["n", "x"]


def test_a_column_that_starts_empty_or_with_placeholders_is_still_numeric(folder):
    later = [f"{row}.5" for row in range(300)]
    assert folder.read(with_column([""] * 300 + later)).columns == ["n", "x"]
    assert "`n.d.` in line 2" in folder.refusal(with_column(["n.d."] * 300 + later))
    assert folder.read(with_column([""] * 300 + ["checked", "7", "lost"])).columns == ["x"]


@pytest.mark.parametrize("form", ["{}.5 mm", "{}.5kWh", "<{}", "({})"])
def test_measurements_with_text_beside_them_are_not_passed_over(folder, form):
    assert "`n` has text" in folder.refusal(with_column([form.format(row) for row in range(8)]))


def test_dates_are_no_predictors(folder):
    days = [45300 + row % 5 for row in range(12)]
    assert folder.read(with_column([f"2024-01-{day}" for day in range(10, 22)])).columns == ["x"]
    assert folder.read(with_column(days, "Sample date")).columns == ["x"]
    assert folder.read(with_column([day - 45200 for day in days], "laying_date")).columns == ["laying_date", "x"]


@pytest.mark.parametrize("name", ["income", "sales_to_date", "YearToDate"])
def test_amounts_in_the_range_of_dates_are_predictors(folder, name):
    assert folder.read(with_column([45300 + row % 5 for row in range(12)], name)).columns == [name, "x"]


def test_the_column_that_empties_the_groups_is_named(folder):
    content = with_column([1.5, 2.5, *[""] * 10])
    assert "`n` is missing in 10 rows: add `except = [n]`" in folder.refusal(content)
    assert folder.read(content, "predictors except = [n]").rows.used == 12


def test_one_fix_covers_a_row_of_units(folder):
    content = "g,x,y\n,mm,kg\na,1.5,2\nb,2.5,7\na,0.5,1\nb,3,4\n"
    assert 'missing = ["mm", "kg"]' in folder.refusal(content)
    assert folder.read(content, options='missing = ["mm", "kg"]').rows.used == 4


def test_a_row_of_totals_is_no_case(folder):
    content = "name,x,y\na,1.5,2\nb,2.5,7\nc,0.5,1\nd,3,4\ne,1,1\n"
    folder.write(content + "Total,8.5,15\n")
    assert "line 7 of d.csv is the total" in folder.refusal('data "d.csv"', how=folder.open)
    data = folder.open('data "d.csv"', 'where name != "Total"')
    assert (data.rows.used, data.labels, data.group.tolist()) == (5, (), [0] * 6)


def test_a_fault_in_a_filtered_row_does_no_harm(folder):
    content = "g,x\n,mm\na,1.5\na,2.5\nc,inf\nb,0.5\nb,0\nb,1\n"
    lines = ['where g in ["a", "b"] and not is_missing(g)', "where x > 0", "derive l = log(x)", "predictors x, l"]
    data = folder.read(content, *lines)
    assert data.kept.tolist() == [False, True, True, False, True, False, True]
    assert not np.isinf(data.x).any()


@pytest.mark.parametrize("condition", ["x > 0", "not is_missing(x)"])
def test_text_in_a_number_is_not_filtered_out_in_silence(folder, condition):
    assert "`<0.5` in line 6" in folder.refusal(labelled(*"aabb") + "b,<0.5\n", f"where {condition}")


def test_a_derived_value_that_is_not_finite_is_traced_to_its_cause(folder):
    message = folder.refusal(labelled(*"aabb") + "b,0\n", "derive l = log(x)", "derive m = l + 1", "predictors m")
    assert "`log(x)` has no finite value in line 6 of d.csv, where `x` is 0" in message


def test_missing_codes_apply_to_numbers_and_labels_but_not_to_derived_values(folder):
    content = labelled(*"aabb") + "a,-99.0\nb,N.D.\n-99,1\n"
    lines = ["derive d = x - 99.5", "predictors x, d"]
    data = folder.read(content, *lines, options='missing = [-99, "n.d."]')
    assert (data.rows.incomplete, data.rows.unlabelled, data.x[0, 1]) == (2, 1, -99)


def test_categorical_predictors(folder):
    content = "g,x,c,z\na,1,mid,1\na,2,low,5\nb,3,top,2\nb,1,low,2\nb,2,,1\n,1,rare,3\n"
    lines = ["predictors c, x, categorical = [c]", "method lda, lda(name = other, predictors = [z, c])"]
    data = folder.read(content, *lines, "select forward, keep = [c]", "plot scatter(x, z)")
    assert data.columns == ["c=mid", "c=top", "x", "z"]
    np.testing.assert_equal(data.x[:, :2], [[1, 0], [0, 0], [0, 1], [0, 0], [np.nan] * 2, [np.nan] * 2])
    dataset = data.dataset
    assert (dataset.predictors, dataset.method_predictors["other"], dataset.kept_predictors) == (
        (0, 1, 2),
        (3, 0, 1),
        (0, 1),
    )
    assert (data.unseen_level.tolist(), data.rows.incomplete) == ([False] * 5 + [True], 2)
    assert "`rare`" in data.notice("unseen_level")
    assert list(data.batches[0].plotted) == ["z"]


def test_subjects_and_folds(folder):
    content = "g,x,s,site\na,1,k,z\na,2,j,y\nb,3,k,z\nb,1,m,\nb,2,,y\nb,4,m,y\n"
    data = folder.read(content, "subject s", "predictors x", "cv by(site)", "cv holdout(x > 2), name = late")
    assert (data.subject.tolist(), data.dataset.subjects) == ([0, 1, 0, 2, -1, 2], 3)
    assert (data.dataset.fold_levels, data.folds("cv")) == ({"cv": ("y", "z")}, [1, 0, 1, -1, 0, 0])
    assert data.folds("late") == [0, 0, 1, 0, 0, 1]
    assert data.used.tolist() == [True, True, True, False, False, True]


@pytest.mark.parametrize("source", ["d.csv", "d.parquet", "table"])
@pytest.mark.parametrize("way", ["small batches", "no memory", "remote"])
def test_batches_do_not_depend_on_how_the_rows_are_read(folder, monkeypatch, source, way):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 2)).round(3), columns=["x", "y"]).mask(rng.random((3000, 2)) < 0.05)
    frame = frame.assign(
        g=rng.choice(list("cab"), 3000), s=rng.integers(90, size=3000), w=rng.integers(4, size=3000),
        c=rng.choice(list("pqr"), 3000), id=[f"k{row}" for row in range(3000)],
    )  # fmt: skip
    frame.to_csv(folder.path / "d.csv", index=False)
    frame.to_parquet(folder.path / "d.parquet", row_group_size=700)
    if way == "no memory":
        monkeypatch.setattr(training, "_CACHE_BYTES", 20_000)
    lines = ["group g", "subject s", "weights w", "id id", "where x > -1", "predictors all, categorical = [c]"]
    options = {"table": frame} if source == "table" else {}
    data = folder.open(
        *lines, *([] if options else [f'data "{source}"']), batch_rows=37,
        executor=Pickling() if way == "remote" else None, **options,
    )  # fmt: skip

    kept = (frame.x > -1) & (frame.w > 0)
    used = kept & frame.y.notna()
    np.testing.assert_equal(data.x[kept], np.column_stack([frame.x, frame.y, frame.c == "q", frame.c == "r"])[kept])
    assert data.used.tolist() == used.tolist()
    assert data.ids == frame.id.tolist()
    assert data.subject[kept].tolist() == pd.factorize(frame.s[kept])[0].tolist()
    assert len(data.batches) > 50
    for batch in data.batches:
        earlier = frame[used & (frame.index < batch.row[0])]
        assert batch.cases_before.tolist() == [earlier.w[earlier.g == label].sum() for label in "abc"]
    if way == "remote" and source == "d.parquet":
        copies = [pickle.loads(pickle.dumps(partition)) for partition in data.dataset.partitions]
        np.testing.assert_equal(np.concatenate([batch.x for copy in copies for batch in copy.batches()]), data.x)
        assert len(pickle.dumps(copies[0])) < 20_000


def test_another_spelling_of_an_unknown_label_is_no_group(folder):
    content = "g,x\na,1.5\na,2\nb,3\nb,4.5\nU,2\nu,3\nu,1\n"
    assert "`U` and `u`" in folder.refusal(content, 'group g, unknown = ["U"]')
    assert folder.read(content, 'group g, unknown = ["U"], similar = merge').labels == ("a", "b")
    assert folder.read(content, 'group g, unknown = ["U"], similar = keep').labels == ("a", "b", "u")
