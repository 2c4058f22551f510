import csv

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from ldaspec.data.cells.arrow import coded
from ldaspec.engine.streams import Stream
from ldaspec.errors import LdaspecError
from ldaspec.report.formats.case_files import write_cases
from ldaspec.report.staging import staged_outputs

HARMLESS = [
    "-1",
    "+",
    "+/-",
    "-2.5e3",
    "007",
    "a,b",
    'say "hi"',
    "two\nlines",
    "Zürich",
    "<r>x</r>",
    "http://example.org",
]
FORMULAS = ["=1+1", "+1+1", "-2+3", "@SUM(A1)", "\t=1", "=A1"]


def write(path, *tables):
    written = []
    with staged_outputs() as stage:
        write_cases(Stream.of(tables), path, stage, ".", written.append)
    assert sum(written) == sum(map(len, tables))
    return path


def read(path):
    if path.suffix == ".parquet":
        table = pq.read_table(path)
        return [table.column_names, *(list(row.values()) for row in table.to_pylist())]
    if path.suffix == ".xlsx":
        rows = list(openpyxl.load_workbook(path).active.iter_rows())
        assert all(cell.data_type != "f" for row in rows for cell in row)
        return [[cell.value for cell in row] for row in rows]
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx", "parquet"])
def test_every_row_comes_in_order_with_its_floats_exact(tmp_path, extension):
    values = [*np.random.default_rng(0).random(200).tolist(), 1e-300, np.nan, None]
    table = pa.table({"id": pa.array(map(str, range(203))).dictionary_encode(), "p": values})
    header, *rows = read(
        write(tmp_path / f"out.{extension}", *(table[start : start + 7] for start in range(0, 203, 7)))
    )
    assert header == ["id", "p"]
    assert [row[0] for row in rows] == list(map(str, range(203)))
    assert [float(row[1]) if row[1] else None for row in rows] == [*values[:-2], None, None]


@pytest.mark.parametrize("value", [1e-5, 1e-7, -0.0, 3.0, 0.1, 1e15, 1e16, -1.5e22])
def test_a_number_is_spelt_alike_in_a_constant_column(tmp_path, value):
    table = pa.table({"constant": [value, value], "varied": [value, 0.5]})
    constant, varied = read(write(tmp_path / "out.csv", table))[1]
    assert constant == varied


def test_text_stays_text_in_a_workbook(tmp_path):
    texts = [*HARMLESS, *FORMULAS]
    assert read(write(tmp_path / "out.xlsx", pa.table({"=id": texts}))) == [[text] for text in ["=id", *texts]]


def test_only_a_formula_gets_an_apostrophe_in_csv(tmp_path):
    path = write(tmp_path / "out.csv", pa.table({"=id": [*HARMLESS, *FORMULAS]}))
    assert [row[0] for row in read(path)] == ["'=id", *HARMLESS, *(f"'{text}" for text in FORMULAS)]


@pytest.mark.parametrize("labels", [3, 30, 900])
def test_coded_labels_are_written_as_their_texts_are(tmp_path, labels):
    rng, texts = np.random.default_rng(0), [*FORMULAS, *HARMLESS, "", *map(str, range(900))][:labels]
    columns = {name: coded(rng.integers(-1, labels, 500), texts) for name in "abcd"}
    table = pa.table(columns).add_column(3, "x", pa.array(rng.random(500)))
    spelt = pa.table(table.to_pydict())
    assert write(tmp_path / "coded.csv", table).read_bytes() == write(tmp_path / "spelt.csv", spelt).read_bytes()


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("gaps", ["mask", "encode"])
def test_any_dictionary_has_its_formulas_escaped_and_its_gaps_empty(tmp_path, kind, gaps):
    table = pa.table({"a": pa.array(["a", None, "=1+1"], kind).dictionary_encode(gaps), "n": [1, 2, 3]})
    assert read(write(tmp_path / "a.csv", table))[1:] == [["a", "1"], ["", "2"], ["'=1+1", "3"]]


def test_a_byte_order_mark_only_where_excel_needs_it(tmp_path):
    assert write(tmp_path / "a.csv", pa.table({"g": ["é"]})).read_bytes().startswith(b"\xef\xbb\xbf")
    assert write(tmp_path / "b.csv", pa.table({"g": ["e"]})).read_bytes().isascii()


def test_too_many_rows_for_excel_leave_the_earlier_file_whole(tmp_path):
    path = write(tmp_path / "out.xlsx", pa.table({"x": [1]}))
    half = pa.table({"x": np.zeros(524_288)})
    with pytest.raises(LdaspecError, match="1,048,576 rows"):
        write(path, half, half)
    assert (read(path), list(tmp_path.iterdir())) == ([["x"], [1]], [path])


@pytest.mark.parametrize("separator", [",", "\t"])
def test_text_reads_back_as_it_does_from_the_writer_of_arrow(tmp_path, separator):
    rng, rows = np.random.default_rng(0), 9000
    odd = [0.0, -0.0, 1.0, -20.0, 1e16, 1e300, 5e-324, 10.05, None]
    columns = {
        "text": rng.choice(np.array(["null", 'a "b"', "[1.0,2.0]", "", "x\ny", None, "é\t"], object), rows),
        "bits": np.nan_to_num(rng.integers(0, 2**63, rows).view(float)),
        "odd": rng.choice(np.array(odd, object), rows),
        "whole": rng.integers(-5, 5, rows).astype(float),
        "constant": np.full(rows, 0.1 + 0.2),
        "gaps": pa.nulls(rows, pa.float64()),
        "endless": rng.choice([np.inf, -np.inf, 0.5], rows),
        "single": rng.random(rows, np.float32),
        "truth": rng.random(rows) < 0.5,
        "day": rng.integers(0, 20_000, rows).astype("datetime64[D]"),
        "last": rng.choice(np.array(odd, object), rows),
    }
    table, path = pa.table(columns), tmp_path / ("ours.csv" if separator == "," else "ours.tsv")
    write(path, table[:5], table[5:5], table[5:])
    pyarrow.csv.write_csv(table, tmp_path / "theirs", pyarrow.csv.WriteOptions(delimiter=separator))
    parsing = pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True)
    nulls = pyarrow.csv.ConvertOptions(null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False)
    assert pyarrow.csv.read_csv(path, None, parsing, nulls) == pyarrow.csv.read_csv(
        tmp_path / "theirs", None, parsing, nulls
    )
    assert f".0{separator}" not in path.read_text("utf-8").replace("[1.0,2.0]", "")
