"""A part of one survey is held to the same spec with a `where`."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support import Pickling, assert_same_results, gaussian_frame, notices

import ldaspec
from ldaspec.data import training
from ldaspec.data.dataset import Dataset
from ldaspec.data.new_cases import open_new_parts
from ldaspec.data.readers import parquet
from ldaspec.data.schema.roles import inspect
from ldaspec.data.training import open_training_parts
from ldaspec.engine.executors import Threads
from ldaspec.errors import LdaspecError

STATEMENTS = [
    "id name",
    "subject animal",
    "weights w",
    "where x3 > 9",
    'where colour != "Red"',
    "missing available",
    "cv kfold(3), permutations = 4",
    "cv by(colour), name = colours",
    "cv holdout(x3 > 10.5), name = high",
    "method lda, lda(name = second, predictors = [x1])",
    "plot scatter(x1, w)",
    "select forward",
    "bootstrap 100",
]
GROUPS = ["group group", "group group, order = appearance", "group group, order = [c, a]", "group group, unknown = [c]"]


def survey_frame(seed):
    """Site `s2` has no group `c`, and some rows have no site, no label or no `x2`."""
    rng = np.random.default_rng(seed)
    frame = gaussian_frame(seed, (70, 60, 50))
    frame.insert(0, "number", np.arange(180) + 1)
    frame = frame.assign(
        site=rng.choice(["s10", "s2", "s1", None], 180, p=[0.32, 0.32, 0.32, 0.04]),
        colour=rng.choice(["red", "green", "blue", "rare"], 180, p=[0.33, 0.33, 0.33, 0.01]),
        animal=frame["group"] + rng.integers(12, size=180).astype(str),
        name=[f"k{row}" if row % 7 else None for row in range(180)],
        w=rng.integers(4, size=180),
    )
    frame.loc[(frame.site == "s2") & (frame.group == "c"), "group"] = "b"
    frame.loc[rng.random(180) < 0.08, "group"] = None
    frame.loc[rng.random(180) < 0.08, "x2"] = np.nan
    return frame


def outcome(work, *arguments):
    try:
        return work(*arguments)
    except LdaspecError as error:
        return error.diagnostics[0].message


@settings(phases=[Phase.generate])  # each example is four analyses, so shrinking one would take minutes
@given(
    seed=st.integers(0, 1000),
    statements=st.lists(st.sampled_from(STATEMENTS), unique=True, max_size=5),
    group=st.sampled_from(GROUPS),
    categorical=st.booleans(),
    source=st.sampled_from(["d.csv", "d.parquet", "d?.csv", "pandas", "polars"]),
    batch_rows=st.sampled_from([None, 11, 40]),
)
def test_a_part_gives_the_results_of_where(tmp_path_factory, seed, statements, group, categorical, source, batch_rows):
    folder, frame = tmp_path_factory.mktemp("parts"), survey_frame(seed)
    frame.to_parquet(folder / "d.parquet", row_group_size=50)
    for name, rows in {"d": frame, "d1": frame[:100], "d2": frame[100:]}.items():
        rows.to_csv(folder / f"{name}.csv", index=False)
    table = {"pandas": frame, "polars": pl.from_pandas(frame)}.get(source)
    predictors = "predictors all, except = [w, site]" + ", categorical = [colour]" * categorical
    text = "\n".join([f'data "{source}"' * (table is None), group, predictors, *statements])
    whole = outcome(
        partial(ldaspec.run, batch_rows=batch_rows), ldaspec.parse(f"{text}\nsplit site", folder=folder), table
    )
    assert isinstance(whole, str) or list(whole["split.summary"].index) == ["s1", "s2", "s10"]
    for value in ("s1", "s2", "s10"):
        expected = outcome(ldaspec.run, ldaspec.parse(f'{text}\nwhere site == "{value}"', folder=folder), table)
        if isinstance(expected, str):
            assert isinstance(whole, str) or any(expected in reason for reason in notices(whole, "part_failed"))
            continue
        actual = whole.parts[value]
        assert (list(actual), actual.notices) == (list(expected), expected.notices)
        assert_same_results(actual, expected)
        assert actual.provenance["data"] == expected.provenance["data"]
        assert actual.exhibits.sample.ids == expected.exhibits.sample.ids
        cases = expected.cases
        pd.testing.assert_frame_equal(
            *(one.reset_index(drop=True) for one in (actual.cases, cases[cases.status != "filtered"]))
        )


def parts_of(folder, content, *lines, executor=None, **options):
    if content:
        folder.write(content)
    spec = folder.spec(*['data "d.csv"', "group g"] * bool(content), *lines)
    return open_training_parts(spec, inspect(spec), "site", executor or Threads(2), **options)


def rows_of(dataset):
    return [row for partition in dataset.partitions for batch in partition.batches() for row in batch.row.tolist()]


def sites(*names):
    return "site,g,x\n" + "".join(f"{name},{g},{row}.5\n" for name in names for row, g in enumerate("aabb"))


def test_a_mistake_stops_only_its_own_part(folder):
    parts = parts_of(folder, sites("n", "s") + "s,a,12 mm\nw,a,1\n,b,2\n")
    assert isinstance(parts["n"], Dataset) and rows_of(parts[""]) == [10]
    assert "`12 mm` in line 10" in str(parts["s"]) and "only one group" in str(parts["w"])


def test_the_values_are_those_that_where_keeps(folder):
    parts = parts_of(folder, sites("n", "s") + "".join(f"{k},a,1\n" for k in range(600)), 'where site in ["s"]')
    assert list(parts) == ["s", ""]
    assert (rows_of(parts["s"]), parts[""].rows.filtered) == ([4, 5, 6, 7], 608)
    assert "limit for parts" in folder.refusal(folder, sites(*range(600)), how=parts_of)


def test_values_that_look_alike(folder):
    content = sites("North", "north", "north")
    assert "similar = merge" in folder.refusal(folder, content, how=parts_of)
    folder.write(content)
    parts = parts_of(folder, "", 'data "d.csv"', "group g, similar = merge")
    assert (list(parts), rows_of(parts["north"])) == (["north"], list(range(12)))


def test_a_stored_order_of_values_is_kept(folder):
    site = pd.Categorical(["low", "high"] * 30, ["low", "high"])
    gaussian_frame().assign(site=site).to_parquet(folder.path / "d.parquet")
    assert list(parts_of(folder, "", 'data "d.parquet"', "group group")) == ["low", "high"]


@pytest.mark.parametrize("executor", [Threads(2), Pickling()])
def test_fifty_parts_read_a_parquet_file_once_and_spill_past_the_budget(folder, monkeypatch, executor):
    frame = gaussian_frame(sizes=(1500, 1500)).assign(site=np.arange(3000) % 50)
    frame.to_parquet(folder.path / "d.parquet", row_group_size=1000)
    reads, read = [], parquet._open
    monkeypatch.setattr(parquet, "_open", lambda *arguments: reads.append(1) or read(*arguments))
    monkeypatch.setattr(training, "_CACHE_BYTES", 20_000)
    lines = ['data "d.parquet"', "group group", "predictors x2, x3", "id x1"]
    parts = parts_of(folder, "", *lines, executor=executor, batch_rows=400)
    for value, dataset in parts.items():
        x = [*executor.map(numbers_of, dataset.partitions)]
        np.testing.assert_equal(np.concatenate(x), frame[frame.site == int(value)][["x2", "x3"]])
    assert (len(parts), len(reads)) == (50, 1 + 3)  # its first rows, and then each row group


def numbers_of(partition):
    return np.concatenate([batch.x for batch in partition.batches()])


def test_each_new_case_goes_to_the_layout_of_its_own_part(folder):
    rows = [("1", "pq"), ("2", "qr")]
    content = "site,g,x,c\n" + "".join(
        f"{s},{g},{n}.5,{c}\n" for s, its in rows for n, g in enumerate("ab") for c in its
    )
    folder.write("x,c,site\n1,r,2\n2,q,1.0\n3,q,7\n4,r,1\n5,q,\n", "new.csv")
    lines = ["predictors x, c, categorical = [c]", 'predict "new.csv"', 'predict case(x = 6, c = "q", site = 2)']
    parts, spec = parts_of(folder, content, *lines), folder.spec('data "d.csv"', "group g", *lines)
    rules = {"1": (parts["1"].layout, [0, 1]), "2": (parts["2"].layout, [1])}
    new = open_new_parts(spec, spec.predictions[0].source, "site", rules, Threads(2), labelled=False)
    assert {value: rows_of(dataset) for value, dataset in new.items()} == {"1": [1, 3], "2": [0], "": [2, 4]}
    np.testing.assert_equal(numbers_of(new["1"].partitions[0]), [[2, 1], [4, np.nan]])
    np.testing.assert_equal(numbers_of(new["2"].partitions[0]), [[np.nan, 1]])
    assert [[notice.code for notice in new[value].notices] for value in "12"] == [["unseen_level"], []]
    assert list(open_new_parts(spec, spec.predictions[1:], "site", rules, Threads(2), labelled=False)) == ["2"]


def test_a_part_of_a_validation_file_is_counted_as_with_where(folder):
    folder.write("site,g,x\nn,a,1\ns,z,2\nn,,3\ns,b,\nn,b,-1\n", "new.csv")
    lines = ['validate "new.csv"', "where not x < 0 or is_missing(x)"]
    parts, spec = parts_of(folder, sites("n", "s"), *lines), folder.spec('data "d.csv"', "group g", *lines)
    rules = {value: (dataset.layout, [0]) for value, dataset in parts.items()}
    new = open_new_parts(spec, spec.validations[0].source, "site", rules, Threads(2), labelled=True)
    for value in rules:
        where = folder.new(sites("n", "s"), *lines, f'where site == "{value}"').dataset
        for name in ("rows", "labels", "notices", "left_out", "files"):
            assert getattr(new[value], name) == getattr(where, name)
