import numpy as np
import pandas as pd
import pytest
from command_line import ldaspec as command
from support import gaussian_frame

import ldaspec

ROWS = 300


@pytest.fixture
def frame():
    frame = gaussian_frame(0, (150, 150), 2).round(3)
    frame.loc[5, "x1"] = np.nan
    return frame.assign(
        zip=["1234"] * (ROWS - 1) + ["00501"],
        account=[str(10**17 + row) for row in range(ROWS)],
        dose=["1.5"] * (ROWS - 1) + ["<0.5"],
        visits=np.arange(ROWS) % 7,
        status=['St. Mary; "A"', "NA", "@home"] * (ROWS // 3),
        status_input="taken",
    )


def run(folder, text, **options):
    results = ldaspec.run(ldaspec.parse(f"group group\npredictors x1, x2\n{text}", folder=folder), **options)
    results.write_outputs()
    return results


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_every_row_gets_its_own_cells_and_a_column_has_one_type(tmp_path, frame, suffix):
    getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(tmp_path / f"in.{suffix}", index=False)
    text = f'data "in.{suffix}"\nwhere visits > 0\nexport "a.parquet", keep = all\n'
    run(tmp_path, text + f'predict "in.{suffix}", to = "b.parquet", keep = all', batch_rows=16)
    for name in ("a", "b"):
        written = pd.read_parquet(tmp_path / f"{name}.parquet")
        copies = written.iloc[:, -frame.shape[1] :]
        assert list(copies.columns[-2:]) == ["status_input_input", "status_input"]
        assert copies.columns[0] == ("group_input" if name == "a" else "group")
        pd.testing.assert_frame_equal(copies.set_axis(frame.columns, axis=1), frame)


def test_named_and_derived_columns_are_kept(tmp_path, frame):
    frame.to_csv(tmp_path / "in.csv", index=False)
    text = 'data "in.csv"\nderive twice = 2 * visits\nexport "a.xlsx", keep = [twice, ZIP]'
    run(tmp_path, text)
    written = pd.read_excel(tmp_path / "a.xlsx", dtype=object, engine="calamine")
    assert written.iloc[:, -2:].to_dict("list") == {"twice": list(2 * frame.visits), "zip": list(frame.zip)}


def test_a_column_that_only_some_files_have_is_kept_too(tmp_path, frame):
    frame[:100].drop(columns="zip").to_csv(tmp_path / "in1.csv", index=False)
    frame[100:].to_csv(tmp_path / "in2.csv", index=False)
    cases = run(tmp_path, 'data "in*.csv"\nexport "a.csv", keep = all').cases
    assert cases.zip[:100].isna().all()
    assert list(cases.zip[100:]) == list(frame.zip[100:])


def test_the_command_writes_decimal_commas_in_numbers_alone(tmp_path, frame, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame.drop(columns="dose").to_csv("in.csv", index=False, sep=";", decimal=",")
    run(tmp_path, 'data "in.csv"\nsave "rule.json"')
    common = ("predict", "rule.json", "in.csv", "--keep", "x1", "--keep", "status")
    assert command(*common, "-o", "point.csv").status == 0
    assert command(*common, "-o", "comma.csv", "--write-decimal", ",").status == 0
    written = pd.read_csv("comma.csv", sep=";", decimal=",")
    pd.testing.assert_frame_equal(written, pd.read_csv("point.csv"))
    assert written.x1.equals(frame.x1)
    assert list(written.status_input[[0, 2]]) == ['St. Mary; "A"', "'@home"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ('export "a.csv", keep = [zap]', "no column named `zap` in in.csv"),
        ('predict "in.csv", to = "a.csv", keep = zap', "no column named `zap` in in.csv"),
        ('predict "in.csv", keep = all', "`keep` is for the file that is written"),
        ('export "a.csv", write_decimal = ";"', '"." or ","'),
    ],
)
def test_mistakes(tmp_path, frame, statement, message):
    frame.to_csv(tmp_path / "in.csv", index=False)
    with pytest.raises(ldaspec.LdaspecError, match=message):
        run(tmp_path, f'data "in.csv"\n{statement}')
