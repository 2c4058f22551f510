import hashlib
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

from ldaspec import limits

TABLE = {"g": ["b", "a", "b", "a", None], "x": [1.5, 2.5, None, 0.25, 4.0], "n": [3, 1, 3, 7, 2]}
NUMBERS = [[1.5, 3], [2.5, 1], [np.nan, 3], [0.25, 7], [4, 2]]
GROUP = "group g, minimum = 1"


def workbook(folder, **sheets):
    with xlsxwriter.Workbook(folder.path / "d.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)


ROWS = [list(TABLE), *zip(*TABLE.values(), strict=True)]


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        lambda table: pd.DataFrame(table).convert_dtypes(),
        lambda table: pd.DataFrame(table).convert_dtypes(dtype_backend="pyarrow"),
        lambda table: pd.DataFrame(table, dtype=object),
        lambda table: pd.DataFrame(table).astype({"x": "float32", "g": "category"}),
        lambda table: pd.DataFrame(table | {"x": [1.5, "2.5", "n/a", 0.25, 4]}),
        lambda table: pd.DataFrame(table).set_index("g"),
        pl.DataFrame,
        lambda table: pl.DataFrame(table).cast({"g": pl.Categorical}),
        pa.table,
        lambda table: pa.concat_tables([pa.table(table)[:2], pa.table(table)[2:]]),
        lambda table: pa.table(table | {"x": [x and Decimal(x) for x in table["x"]]}),
    ],
)
@pytest.mark.parametrize("batch_rows", [None, 1])
def test_tables_in_memory(folder, make, batch_rows):
    data = folder.open(GROUP, table=make(TABLE), batch_rows=batch_rows)
    np.testing.assert_equal(data.x, NUMBERS)
    assert (data.labels, data.group.tolist()) == (("a", "b"), [1, 0, 1, 0, -1])
    assert (data.places[2], data.dataset.files) == ("row 3 of the table", ())


@pytest.mark.parametrize("order", "CF")
def test_a_frames_floats_are_not_copied(folder, order):
    x = np.asarray(np.random.default_rng(0).random((50, 4)), order=order)
    frame = pd.DataFrame(x, copy=False).assign(g=["a", "b"] * 25)
    data = folder.open("group g", table=frame, batch_rows=5)
    assert all(np.shares_memory(batch.x, x) for batch in data.batches)
    np.testing.assert_equal(data.x, x)
    np.testing.assert_equal(folder.open("group g", "predictors `3`, `0`, `1`", table=frame).x, x[:, [3, 0, 1]])


@pytest.mark.skipif(int(pd.__version__[0]) < 3, reason="pandas copies on write from version 3")
def test_a_later_change_to_the_frame_does_not_reach_the_batches(folder):
    frame = pd.DataFrame({"g": list("abab"), "x": [1.5, 2.5, 0.5, 3.5]})
    partition = folder.open("group g", table=frame).dataset.partitions[0]
    frame.loc[0, "x"] = 99
    assert next(partition.batches()).x[0, 0] == 1.5


def test_stored_categories_keep_their_order(folder):
    frame = pd.DataFrame({"x": [1.5, 2.5, 0.5, 3.5]})
    frame["g"] = pd.Categorical(["high", "low", "low", "high"], ["low", "medium", "high"])
    frame.to_parquet(folder.path / "d.parquet")
    assert folder.open("group g", table=frame).labels == ("low", "high")
    assert folder.open('data "d.parquet"', "group g").labels == ("low", "high")
    assert folder.open("group g", table=frame.assign(g=pd.cut([1, 12, 2, 15], [0, 5, 20]))).labels == (
        "(0, 5]",
        "(5, 20]",
    )


def test_numbers_flags_and_dates_as_labels(folder):
    ids = [2**60 + row for row in range(4)]
    frame = pd.DataFrame({"x": [1.5, 2.5, 0.5, 3.5], "id": ids})
    for labels, expected in [
        ([10.0, 2.0] * 2, ("2", "10")),
        ([True, False] * 2, ("False", "True")),
        (pd.to_datetime(["2024-02-01", "2024-01-31"] * 2), ("2024-01-31", "2024-02-01")),
        (np.float32([0.1, 0.2] * 2), ("0.1", "0.2")),
    ]:
        data = folder.open("group g", "id id", table=frame.assign(g=labels))
        assert (data.labels, data.ids) == (expected, list(map(str, ids)))


def test_something_that_is_no_table(folder):
    assert "can't read a list" in folder.refusal("group g", table=[1, 2], how=folder.open)


@pytest.mark.parametrize("row_group_size", [1, 100])
def test_parquet(folder, row_group_size):
    pd.DataFrame(TABLE, index=[9, 4, 7, 1, 3]).to_parquet(folder.path / "d.parquet", row_group_size=row_group_size)
    data = folder.open('data "d.parquet"', GROUP, batch_rows=1)
    np.testing.assert_equal(data.x, NUMBERS)
    assert data.places[4] == "row 5 of d.parquet"


def test_a_missing_code_in_single_precision(folder):
    pq.write_table(pa.table(TABLE | {"x": np.float32([1, 2, -99.9, 3, 1])}), folder.path / "d.parquet")
    assert folder.open('data "d.parquet", missing = [-99.9]', GROUP).rows.incomplete == 1


def test_an_infinity_in_parquet_is_named(folder):
    pq.write_table(pa.table(TABLE | {"x": [1, 2, 3, -np.inf, 1]}), folder.path / "d.parquet")
    assert "`x` is infinite in row 4 of d.parquet" in folder.refusal('data "d.parquet"', GROUP, how=folder.open)


def test_the_sheet_and_header_are_found_by_the_specs_names(folder):
    workbook(folder, Notes=[["Read me"], [1, 2], [3, 4]], Birds=[["Title"], [], *([None, *row] for row in ROWS)])
    data = folder.open('data "d.xlsx"', GROUP)
    np.testing.assert_equal(data.x, NUMBERS)
    assert data.places[0] == 'row 4 of sheet "Birds" of d.xlsx'
    assert not data.notice("sheet_chosen")


def test_sheets_that_are_alike(folder):
    workbook(folder, One=ROWS, Two=ROWS[:3])
    assert "`Two`" in folder.open('data "d.xlsx"', GROUP).notice("sheet_chosen")
    for sheet in ("2", '"two"'):
        assert folder.open(f'data "d.xlsx", sheet = {sheet}', GROUP).rows.read == 2
    assert '"Two"' in folder.refusal('data "d.xlsx", sheet = "Twp"', GROUP, how=folder.open)


def test_a_sheets_mixed_cells(folder):
    day = date(2024, 1, 31)
    rows = [["g", "x", "day"], [1, 1.234, day], ["1", "2,5", day], [], [2, "1.200,5", day], [2, "NA", day], [2, 7, day]]
    workbook(folder, Data=rows)
    data = folder.open('data "d.xlsx"', "group g")
    np.testing.assert_equal(data.x.ravel(), [1.234, 2.5, 1200.5, np.nan, 7])
    assert (data.labels, data.places[2]) == (("1", "2"), "row 5 of d.xlsx")


def test_a_label_merged_over_its_rows(folder):
    with xlsxwriter.Workbook(folder.path / "d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 1, ["x", 1.5, 2.5, 0.5, 3.5])
        sheet.write(0, 0, "g")
        sheet.merge_range(1, 0, 2, 0, "a")
        sheet.merge_range(3, 0, 4, 0, "b")
    assert folder.open('data "d.xlsx"', "group g").group.tolist() == [0, 0, 1, 1]


def test_opendocument(folder):
    def cell(value):
        kind = "string" if isinstance(value, str) else "float"
        attributes = f'office:value-type="{kind}" office:{"string-" * (kind == "string")}value="{value}"'
        return f"<table:table-cell {'' if value is None else attributes}></table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table")
    )
    with zipfile.ZipFile(folder.path / "d.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    np.testing.assert_equal(folder.open('data "d.ods"', GROUP).x, NUMBERS)


def test_a_sheet_past_the_limit_is_refused_before_it_is_loaded(folder):
    with xlsxwriter.Workbook(folder.path / "d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "g")
        sheet.write("XFD1048576", 1)
    assert f"{limits.LOADED_CELLS:,} cells" in folder.refusal('data "d.xlsx"', GROUP, how=folder.open)


CODED = pd.DataFrame(
    {"g": [2, 1, 2, 1, 1], "sex": [1, 2, 2, 1, 1], "x": [1.5, 2.5, 0.5, 3.5, -99], "n": [1, 5, 3, 1, 2]}
)
VALUE_LABELS = {"g": {1: "young", 2: "old"}, "sex": {1: "male", 2: "female"}, "n": {1: "never", 5: "always"}}


@pytest.mark.parametrize("extension", ["sav", "dta"])
def test_value_labels_and_variable_labels(folder, extension):
    write = getattr(pyreadstat, f"write_{extension}")
    write(CODED, folder.path / f"d.{extension}", column_labels={"x": "Mass (g)"}, variable_value_labels=VALUE_LABELS)
    source = f'data "d.{extension}", missing = [-99]'
    data = folder.open(source, "group g")
    assert (data.labels, data.columns, data.rows.incomplete) == (("young", "old"), ["x", "n"], 1)
    assert data.dataset.layout.column_labels == {"x": "Mass (g)"}
    assert "`sex`" in data.notice("skipped_column")
    assert folder.open(source, "group g", "predictors x, categorical = [sex]").columns == ["x", "sex=female"]
    assert folder.open(source, "group n, unknown = [5, 2], minimum = 1").labels == ("never", "3")
    for condition in ('sex == "male"', "sex == 1"):
        assert folder.open(source, GROUP, f"where {condition}").kept.tolist() == [True, False, False, True, True]


def test_the_missing_codes_that_spss_declares(folder):
    pyreadstat.write_sav(CODED, folder.path / "d.sav", missing_ranges={"x": [{"lo": -100, "hi": -90}]})
    assert folder.open('data "d.sav"', "group g").complete.tolist() == [True] * 4 + [False]


def test_sas_with_its_catalog(folder):
    """The files were generated with ReadStat: g is 2, 1, 2, 1 in a format that spells 1 as young and 2 as old."""
    folder.path = Path(__file__).parent / "files"
    data = folder.open('data "coded.sas7bdat"', "group g")
    assert (data.labels, data.group.tolist()) == (("young", "old"), [1, 0, 1, 0])
    assert (data.x.ravel().tolist(), data.dataset.layout.column_labels) == ([1.5, 2.5, 0.5, 3.5], {"x": "Mass (g)"})


def test_sas_transport(folder):
    pyreadstat.write_xport(pd.DataFrame(TABLE), folder.path / "d.xpt")
    np.testing.assert_equal(folder.open('data "d.xpt"', GROUP).x, NUMBERS)


@pytest.mark.parametrize("extension", ["xlsx", "xls", "ods", "parquet", "sav", "dta", "sas7bdat", "csv.gz"])
@pytest.mark.parametrize("content", [b"", b"g,x\na,1\n" * 50])
def test_a_damaged_file_is_named(folder, extension, content):
    folder.write(content, f"d.{extension}")
    assert f"d.{extension}" in folder.refusal(f'data "d.{extension}"', GROUP, how=folder.open)


def test_a_glob_joins_files_by_column_name_in_natural_order(folder):
    folder.path /= "odd [name]"
    folder.path.mkdir()
    folder.write("n,g,x\n1,a,1.5\n2,a,2.5\n3,b,9\n", "part2.csv")
    folder.write("X;G;n;extra\n0,5;b;1;4\n3,5;b;2;4\n7;a;3;4\n", "part10.csv")
    folder.write("n,g,x\n", "part1.csv")
    data = folder.open('data "part*.csv"', "group g")
    assert (data.columns, data.x.ravel().tolist()) == (["x"], [1.5, 2.5, 9, 0.5, 3.5, 7])
    assert (data.ids[3], data.places[3]) == ("4", "line 2 of part10.csv")
    assert [(file.version.written, file.rows) for file in data.dataset.files] == [
        ("part1.csv", 0),
        ("part2.csv", 3),
        ("part10.csv", 3),
    ]
    assert "`extra`" in data.notice("skipped_column")
    folder.write("n,g\n1,a\n", "part11.csv")
    assert "no column named `x` in part11.csv" in folder.refusal('data "part*.csv"', "group g", how=folder.open)
    assert "no file matches" in folder.refusal('data "none*.csv"', "group g", how=folder.open)


def test_sha256(folder):
    content = "g,x\na,1.5\na,2.5\nb,0.5\nb,3.5\n"
    digest = hashlib.sha256(content.encode()).hexdigest()
    assert folder.read(content, options=f'sha256 = "{digest.upper()}"').dataset.files[0].sha256 == digest
    message = folder.refusal(content + "b,oops\n", options=f'sha256 = "{digest}"')
    assert hashlib.sha256(content.encode() + b"b,oops\n").hexdigest() in message


def test_notes_below_a_sheet_are_no_rows(folder):
    workbook(folder, Birds=[*ROWS, [], ["Source: field book"], [None, "* weighed when wet"]])
    data = folder.open('data "d.xlsx"', GROUP)
    np.testing.assert_equal(data.x, NUMBERS)


def test_a_folder_of_parquet_parts_is_one_table(folder):
    (folder.path / "d.parquet").mkdir()
    pd.DataFrame(TABLE)[:3].to_parquet(folder.path / "d.parquet/part-0.parquet")
    pd.DataFrame(TABLE)[3:].to_parquet(folder.path / "d.parquet/part-1.parquet")
    np.testing.assert_equal(folder.open('data "d.parquet"', GROUP).x, NUMBERS)


def test_a_file_that_a_glob_matches_in_several_ways_is_read_once(folder):
    (folder.path / "a/b").mkdir(parents=True)
    folder.write("g,x\na,1.5\na,2.5\nb,9\nb,4\n", "a/b/part.csv")
    assert folder.open('data "**/**/*.csv"', "group g").x.ravel().tolist() == [1.5, 2.5, 9, 4]
