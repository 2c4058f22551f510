"""What files say of themselves: hidden rows, weights, date formats, precision, indexes and folders."""

import os
import re
import shutil
import struct
import subprocess
import uuid
import zipfile
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter
from data_files import FRAME, hiding_workbook, weighted_sav

import ldaspec
from ldaspec.data.readers import statistical
from ldaspec.data.readers.stored_values import calendar_of, untruncated
from ldaspec.language.resolve import resolved_text

XY = FRAME[["x", "y"]].to_numpy().tolist()
SHOWN = [row for at, row in enumerate(XY) if at not in (2, 3)]


def binary_workbook(path):
    """The table of `hiding_workbook`, in the records of MS-XLSB."""

    def record(kind, data=b""):
        return b"".join(bytes([n] if n < 128 else [n & 127 | 128, n >> 7]) for n in (kind, len(data))) + data

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    table = FRAME[["g", "x"]].assign(helper=FRAME.x * 2 + FRAME.n, y=FRAME.y)
    cells = b""
    for at, row in enumerate([list(table), *table.to_numpy().tolist()]):
        cells += record(0, struct.pack("<IIHBBBI", at, 0, 300, 0, 0x10 if at in (3, 4) else 0, 0, 0))
        for column, cell in list(enumerate(row))[at in (2, 3) :]:
            place = struct.pack("<II", column, 0)
            cells += (
                record(6, place + text(cell)) if isinstance(cell, str) else record(5, place + struct.pack("<d", cell))
            )
    sheet = record(129) + record(148, struct.pack("<4I", 0, len(table), 0, 3))
    sheet += record(390) + record(60, struct.pack("<4IH", 2, 2, 2000, 0, 1)) + record(391)
    sheet += record(145) + cells + record(146)
    sheet += record(177, struct.pack("<I", 1)) + record(176, struct.pack("<4I", 1, 3, 0, 0)) + record(178) + record(130)
    bundle = record(156, struct.pack("<II", 0, 1) + text("rId1") + text("Birds"))
    schemas = "http://schemas.openxmlformats.org"
    link = f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="rId1" '
    link += f'Type="{schemas}/officeDocument/2006/relationships/%s" Target="%s"/></Relationships>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "[Content_Types].xml",
            f'<Types xmlns="{schemas}/package/2006/content-types"><Default Extension="bin" '
            'ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/></Types>',
        )
        archive.writestr("_rels/.rels", link % ("officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/_rels/workbook.bin.rels", link % ("worksheet", "worksheets/sheet1.bin"))
        book = record(131) + record(143) + bundle + record(144) + record(157, bytes(26)) + record(132)
        archive.writestr("xl/workbook.bin", book)
        archive.writestr("xl/worksheets/sheet1.bin", sheet)


@pytest.fixture(scope="module", params=["xlsx", "xlsb", "ods", "xls"])
def workbook(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("book") / f"d.{request.param}"
    if request.param == "xlsb":
        binary_workbook(path)
        return path
    hiding_workbook(path.with_suffix(".xlsx"))
    if request.param != "xlsx":
        if not shutil.which("soffice"):
            pytest.skip("needs LibreOffice")
        profile = f"-env:UserInstallation={(tmp_path_factory.getbasetemp() / 'office').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", request.param, "d.xlsx"]
        subprocess.run(command, cwd=path.parent, check=True, capture_output=True, timeout=180)
    return path


def test_hidden_rows_and_columns_merged_cells_percentages_and_money(folder, workbook):
    source = f'data "{workbook.as_posix()}"'
    message = folder.refusal(source, "group g", how=folder.open)
    assert "2 hidden rows with data: 4 and 5" in message and "`hidden = skip`" in message
    every = folder.open(f"{source}, hidden = read", "group g")
    assert (every.x.tolist(), [every.labels[code] for code in every.group]) == (XY, list(FRAME.g))
    assert "`helper`" in every.notice("skipped_column") and not every.notice("hidden_rows")
    shown = folder.open(f"{source}, hidden = skip", "group g")
    assert (shown.x.tolist(), shown.places[2][:6]) == (SHOWN, "row 6 ")
    assert "2 hidden rows" in shown.notice("hidden_rows")
    assert folder.open(f"{source}, hidden = read", "group g", "predictors all, helper").columns == ["x", "helper", "y"]


def test_hidden_rows_without_data_need_no_decision(folder):
    with xlsxwriter.Workbook(folder.path / "d.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["A hidden title"], ["g", "x", "y"], *FRAME[["g", "x", "y"]].to_numpy().tolist()]):
            sheet.write_row(at, 0, row)
        for at in (0, 40, 41):
            sheet.set_row(at, options={"hidden": True})
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert folder.open('data "d.xlsx"', "group g").x.tolist() == XY


def test_what_is_hidden_and_merged_turns_with_a_transposed_sheet(folder):
    with xlsxwriter.Workbook(folder.path / "d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:M1", "Birds")
        for at, name in enumerate(["g", "x", "n", "y"]):
            sheet.write_row(at + 1, 0, [name, *FRAME[name]])
        sheet.merge_range("B2:D2", "a")
        sheet.set_row(3, options={"hidden": True})
        sheet.set_column(3, 4, options={"hidden": True})
    assert "2 hidden columns" in folder.refusal('data "d.xlsx", transpose = yes', "group g", how=folder.open)
    data = folder.open('data "d.xlsx", transpose = yes, hidden = skip', "group g")
    assert (data.x.tolist(), data.rows.used) == (SHOWN, 10)


def run(folder, *lines):
    return ldaspec.run(ldaspec.parse("\n".join(lines), folder=folder.path))


@pytest.mark.parametrize("name", ["d.sav", "d.zsav", "d.por"])
def test_weight_by_counts_each_row_so_many_times(folder, name):
    weighted_sav(folder.path / name)
    weighted = run(folder, f'data "{name}"', "group g", "cv none")
    counts = FRAME.groupby("g").n.sum()
    expected = FRAME[["x", "y"]].mul(FRAME.n, axis=0).groupby(FRAME.g).sum().div(counts, axis=0)
    np.testing.assert_allclose(weighted["means"], expected)
    assert weighted["data.cases"] == FRAME.n.sum()
    plain = folder.open(f'data "{name}"', "group g", "weights none")
    assert (plain.weight, plain.x.round(9).tolist()) == (None, XY)


def test_the_report_says_that_the_file_gave_the_weights(folder):
    weighted_sav(folder.path / "d.sav")
    results = run(folder, 'data "d.sav"', "group g")
    results.write(folder.path / "r.html")
    page = " ".join(re.sub("<[^>]*>", "", (folder.path / "r.html").read_text(encoding="utf-8")).split())
    assert f"{FRAME.n.sum()} cases after weighting by n, the file’s WEIGHT BY" in page
    assert "`weights none`" in folder.open('data "d.sav"', "group g").notice("file_weights")
    assert not folder.open('data "d.sav"', "group g", "weights n").notice("file_weights")


def test_weight_by_in_a_file_to_validate(folder):
    weighted_sav(folder.path / "new.sav")
    training = FRAME[["g", "x", "y"]].assign(x=FRAME.x + 0.5).to_csv(index=False)
    assert folder.new(training, 'validate "new.sav"').weight.tolist() == list(FRAME.n)
    assert folder.new(training, 'validate "new.sav"', "weights none").weight is None
    assert folder.new(training, 'predict "new.sav"').weight is None


def test_weights_none_is_not_a_column_named_none(folder):
    for line in ("weights none", "weights `none`"):
        assert f"\n{line}\n" in resolved_text(folder.spec('data "d.csv"', line))


DAYS = np.arange(12) * 31 + (date(2024, 1, 1) - date(1960, 1, 1)).days
SPSS_SECONDS = (DAYS + (date(1960, 1, 1) - date(1582, 10, 14)).days) * 86400


@pytest.mark.parametrize(
    ("extension", "display", "counts"),
    [
        ("dta", "%td", DAYS),
        ("dta", "%tdnn/dd/CCYY", DAYS),
        ("dta", "%-tdMon_DD,_CCYY", DAYS),
        ("dta", "%tcDDmonCCYY_HH:MM", DAYS * 86400_000),
        ("sav", "ADATE10", SPSS_SECONDS),
        ("sav", "MOYR8", SPSS_SECONDS),
        ("sav", "QYR8", SPSS_SECONDS),
        ("xpt", "MONYY7.", DAYS),
        ("xpt", "WORDDATE18.", DAYS),
        ("xpt", "DATETIME20.", DAYS * 86400),
    ],
)
def test_a_date_is_known_by_its_display_format(folder, extension, display, counts):
    write = getattr(pyreadstat, f"write_{extension}".replace("xpt", "xport"))
    frame = FRAME[["g", "x", "y"]].assign(visit=counts.astype(float))
    write(frame, folder.path / f"d.{extension}", variable_format={"visit": display})
    data = folder.open(f'data "d.{extension}"', "group g", 'where visit >= "2024-02-01"')
    assert (data.columns, data.kept.tolist()) == (["x", "y"], [False] + [True] * 11)
    assert "`visit` is not a predictor: a date" in data.notice("skipped_column")
    assert folder.open(f'data "d.{extension}"', "group g", "id visit").ids[:2] == ["2024-01-01", "2024-02-01"]


def test_days_and_years_of_stata_are_still_numbers_in_an_expression(folder):
    frame = FRAME[["g", "x"]].assign(born=DAYS - FRAME.n * 10.0, visit=DAYS * 1.0, year=[2019.0, 2020.0] * 6)
    formats = {"born": "%tdnn/dd/CCYY", "visit": "%td", "year": "%ty"}
    pyreadstat.write_dta(frame, folder.path / "d.dta", variable_format=formats)
    data = folder.open(
        'data "d.dta"', "group g", "derive age = visit - born", "predictors all, age", "where year > 2019"
    )
    assert (data.columns, data.x[:, 1].tolist(), data.rows.used) == (["x", "age"], list(FRAME.n * 10), 6)


@pytest.mark.parametrize("display", ["BEST12.", "YEARGRP.", "DOLLAR8.2", "TIMESLOT4.", "8.2", ""])
def test_other_formats_of_sas_are_no_dates(display):
    assert calendar_of("SAS", display) is None


def test_a_sas_format_with_a_width_keeps_its_labels(folder, monkeypatch):
    read = pyreadstat.read_sas7bdat

    def with_width(*arguments, **options):
        columns, metadata = read(*arguments, **options)
        metadata.variable_to_label = {"g": "age8."}
        return columns, metadata

    monkeypatch.setitem(statistical._FORMATS, ".sas7bdat", (with_width, "SAS"))
    folder.path = Path(__file__).parent / "files"
    assert folder.open('data "coded.sas7bdat"', "group g").labels == ("young", "old")


def test_two_codes_with_one_label_are_two_groups(folder):
    labels = {"g": {1: "control", 2: "treated", 3: "treated", 9: "4"}}
    pyreadstat.write_sav(FRAME.assign(g=[1, 2, 3, 4, 9, 1] * 2), folder.path / "d.sav", variable_value_labels=labels)
    data = folder.open('data "d.sav"', "group g")
    assert data.labels == ("control", "treated (2)", "treated (3)", "4", "4 (4)")
    assert data.group.tolist() == [0, 1, 2, 4, 3, 0] * 2


@pytest.mark.parametrize(
    "condition",
    ['s == "1"', 's == "wild"', "s == 1", 's != "2"', 's in ["1", "wild"]', '"1" == s', 'sex == "F"', 'k == "1"'],
)
def test_a_condition_can_use_a_label_or_its_code(folder, condition):
    frame = FRAME.assign(s=["1", "2"] * 6, sex=["F", "M"] * 6, k=[1, 2] * 6)
    labels = {"s": {"1": "wild", "2": "farmed"}, "sex": {"F": "female", "M": "male"}, "k": {1: "one", 2: "two"}}
    pyreadstat.write_sav(frame, folder.path / "d.sav", variable_value_labels=labels)
    data = folder.open('data "d.sav"', "group g", f"where {condition}")
    assert (data.kept.tolist(), data.notice("unmatched_text")) == ([True, False] * 6, "")


@pytest.mark.parametrize("cut", [1, 40, 80, 160])
def test_a_cut_transport_file_is_refused(folder, cut):
    pyreadstat.write_xport(FRAME, folder.path / "whole.xpt")
    folder.write((folder.path / "whole.xpt").read_bytes()[:-cut], "d.xpt")
    assert "d.xpt ends in the middle of a row" in folder.refusal('data "d.xpt"', "group g", how=folder.open)


def test_a_portable_file_takes_no_encoding(folder):
    pyreadstat.write_por(FRAME, folder.path / "d.por")
    assert "no `encoding`" in folder.refusal('data "d.por", encoding = "cp1252"', "group g", how=folder.open)


def test_a_cut_portable_file_is_refused(folder):
    pyreadstat.write_por(FRAME, folder.path / "whole.por")
    folder.write((folder.path / "whole.por").read_bytes()[:-170], "d.por")
    assert "d.por" in folder.refusal('data "d.por"', "group g", how=folder.open)


def old_stata(path, frame, encoding):
    """Up to version 13, Stata's files don't say what their encoding is."""
    recoded = frame.map(lambda cell: cell.encode(encoding).decode("latin-1") if isinstance(cell, str) else cell)
    recoded.to_stata(path, version=114, write_index=False)


@pytest.mark.parametrize(
    ("encoding", "label"),
    [("latin-1", "é"), ("windows_1251", "да"), ("iso8859_2", "Žár"), ("mac_roman", "é"), ("utf8", "é"), ("sjis", "男")],
)
def test_pythons_names_for_encodings_hold_for_every_format(folder, encoding, label):
    old_stata(folder.path / "d.dta", FRAME.replace("b", label), encoding)
    assert folder.open(f'data "d.dta", encoding = "{encoding}"', "group g").labels == ("a", label)


@pytest.mark.parametrize("how", ["dta", "parquet", "frame"])
def test_a_stored_single_equals_the_decimal_that_was_typed(folder, how):
    frame = FRAME.assign(dose=np.float32([0.1, 0.2, 0.3] * 4))
    frame.to_parquet(folder.path / "d.parquet")
    frame.to_stata(folder.path / "d.dta", write_index=False)
    source, table = ([], frame) if how == "frame" else ([f'data "d.{how}"'], None)
    for condition, kept in [
        ("dose <= 0.2", [1, 1, 0]),
        ("dose in [0.3]", [0, 0, 1]),
        ("d == 0.2\nderive d = dose", [0, 1, 0]),
    ]:
        data = folder.open(*source, "group g, minimum = 1", f"where {condition}", table=table)
        assert data.kept.tolist() == kept * 4
    data = folder.open(*source, "group dose", "id dose", table=table)
    assert data.labels == tuple(data.ids[:3]) == ("0.1", "0.2", "0.3")


@pytest.mark.parametrize("width", [4, 5, 6])
def test_a_number_that_sas_cut_short_is_the_decimal_that_was_typed(width):
    typed = np.array([0.2, -0.1, 36.6, 1234.5, 0.00125, 8192, 0, np.nan])
    stored = (typed.view(np.uint64) >> (64 - 8 * width) << (64 - 8 * width)).view(float)
    assert stored[0] != 0.2
    np.testing.assert_equal(untruncated(stored, width), typed)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.assign(ring=FRAME.n * 100 + 7).set_index("ring"),
        FRAME.set_axis(pd.RangeIndex(10, 70, 5, name="ring")),
        FRAME.assign(ring=pd.Categorical(FRAME.n)),
        FRAME.assign(ring=FRAME.n, plot=FRAME.n % 2).set_index(["ring", "plot"]),
    ],
)
def test_a_parquet_file_reads_as_its_dataframe(folder, frame):
    frame.to_parquet(folder.path / "d.parquet", row_group_size=5)
    for data in (folder.open('data "d.parquet"', "group g", batch_rows=2), folder.open("group g", table=frame)):
        assert data.columns == ["x", "y", "n"] and "`ring`" in data.notice("skipped_column")
    expected = list(map(str, frame.reset_index().ring))
    assert folder.open('data "d.parquet"', "group g", "id ring", batch_rows=2).ids == expected


def test_a_parquet_file_with_two_levels_of_names(folder):
    frame = FRAME[["g", "x", "y"]].set_axis(
        pd.MultiIndex.from_tuples([("g", ""), ("wing", "x"), ("wing", "y")]), axis=1
    )
    frame.to_parquet(folder.path / "d.parquet")
    assert folder.open('data "d.parquet"', "group g").columns == ["wing x", "wing y"]


@pytest.mark.parametrize(("name", "path"), [("d.parquet", "d.parquet"), ("out", "out/"), ("out", "out/**/*.parquet")])
def test_the_names_of_hive_folders_are_columns(folder, name, path):
    frame = FRAME.assign(g=["a/b c"] * 6 + ["b"] * 5 + [None], year=[2023, 2024] * 6)
    pq.write_to_dataset(pa.table(frame), folder.path / name, partition_cols=["g", "year"])
    data = folder.open(f'data "{path}"', "group g", "where year > 2023")
    assert (data.labels, data.columns, data.rows.unlabelled) == (("a/b c", "b"), ["x", "y", "n"], 1)
    assert sorted(data.x[data.kept, 0]) == sorted(FRAME.x[1::2])


ODD_COLUMNS = {
    "uuid": pa.array([uuid.UUID(int=n).bytes for n in range(12)], pa.uuid()),
    "far date": pa.array([2**31 - 1] * 12, pa.date32()),
    "far moment": pa.array([2**62] * 12, pa.timestamp("us")),
    "unknown zone": pa.array([0] * 12, pa.timestamp("ms", "Mars/Olympus")),
    "list": pa.array([[1.5]] * 12),
    "struct": pa.array([{"a": 1}] * 12),
    "map": pa.array([[("a", 1)]] * 12, pa.map_(pa.string(), pa.int8())),
    "bytes": pa.array([b"\xff"] * 12),
    "broken text": pa.array([b"\xff"] * 12).view(pa.string()),
    "late broken text": pa.array([b"ok"] * 299 + [b"\xff"]).view(pa.string()),
    "period": pa.table(pd.DataFrame({"odd": pd.period_range("2020", periods=12, freq="M")}))["odd"],
    "interval": pa.table(pd.DataFrame({"odd": pd.interval_range(0, 12)}))["odd"],
    "nothing": pa.nulls(12),
}


@pytest.mark.parametrize("kind", ODD_COLUMNS)
def test_an_unused_column_of_any_type(folder, kind):
    odd = ODD_COLUMNS[kind]
    rng = np.random.default_rng(0)
    table = pa.table({"g": ["a", "b"] * (len(odd) // 2), "x": rng.random(len(odd)), "odd": odd})
    pq.write_table(table, folder.path / "d.parquet")
    assert folder.open('data "d.parquet"', "group g").columns == folder.open("group g", table=table).columns == ["x"]


@pytest.mark.parametrize(
    "value", [10**400, 1j, [1], {"a": {1}}, object(), "\ud800", pd.Timestamp.max, np.zeros(2)], ids=type
)
def test_an_unused_column_of_any_objects(folder, value):
    frame = FRAME.assign(odd=pd.Series([value] * 11 + ["word"], dtype=object))
    assert folder.open("group g", "predictors x, y", table=frame).x.tolist() == XY


def test_unused_text_in_another_encoding(folder):
    frame = FRAME.assign(note="больные здоровые")
    folder.write(frame.to_csv(index=False).encode("cp1251"))
    old_stata(folder.path / "d.dta", frame, "cp1251")
    for source in ('data "d.csv"', 'data "d.csv", encoding = "utf-8"', 'data "d.dta", encoding = "utf-8"'):
        assert folder.open(source, "group g").columns == ["x", "y", "n"]
        assert "encoding" in folder.refusal(source, "group g", 'where note != ""', how=folder.open)


def test_a_late_stray_byte_stops_only_a_run_that_uses_its_column(folder):
    rows = [f"{'éb'[at % 2]},{at / 8},fine\n".encode() for at in range(9000)]
    content = b"g,x,note\n" + b"".join(rows) + b"b,1.5,caf\xe9\n"
    assert folder.read(content).rows.used == 9001
    assert "line 9002 of d.csv has letters" in folder.refusal(content, "id note")


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_file_that_a_glob_reaches_by_two_names_is_read_once(folder, link):
    (folder.path / "a").mkdir()
    FRAME.to_csv(folder.path / "a/part.csv", index=False)
    try:
        link(folder.path / "a/part.csv", folder.path / "a/latest.csv")
        os.symlink(folder.path / "a", folder.path / "b")
    except OSError:
        pytest.skip("can't make links")
    assert folder.open('data "*/*.csv"', "group g").rows.read == 12
