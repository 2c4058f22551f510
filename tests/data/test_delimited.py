import gzip
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ldaspec import limits
from ldaspec.errors import LdaspecError

ROWS = [
    ("Adélie", 46.1, 4259, -1.5),
    ("Côte sud", 51.5, 987, 0.25),
    ("Adélie", 43.6, 13945, 3),
    ("Côte sud", 40, 4259, -0.125),
]
HEADER = ("g", "length", "mass", "t")
NUMBERS = [list(row[1:]) for row in ROWS]


def text(separator=",", end="\n", cell=str, header=HEADER):
    return "".join(separator.join(row) + end for row in [header, *([cell(value) for value in row] for row in ROWS)])


def comma(value):
    return str(value).replace(".", ",")


def grouped(thousands, decimal, quote=""):
    marks = str.maketrans({",": thousands, ".": decimal})
    return lambda value: value if isinstance(value, str) else quote + f"{value:,}".translate(marks) + quote


CLEAN = text()
SAME = {
    "semicolons": text(";"),
    "tabs": text("\t"),
    "bars": text("|"),
    "spaces": text("   ", cell=lambda value: f'"{value}"' if isinstance(value, str) else str(value)),
    "crlf": text(end="\r\n"),
    "cr": text(end="\r"),
    "no final line end": CLEAN.rstrip(),
    "decimal commas": text(";", cell=comma),
    "quoted decimal commas": text(cell=lambda value: f'"{comma(value)}"'),
    "decimal commas and tabs": text("\t", cell=comma),
    "thousands": text(cell=grouped(",", ".", '"')),
    "thousands points": text(";", cell=grouped(".", ",")),
    "thousands spaces": text(";", cell=grouped("\u202f", ",")),
    "swiss": text(";", cell=grouped("’", ".")),
    "true minus": CLEAN.replace("-", "−"),
    "padded": text(" , ", " \n"),
    "padded quotes": text(", ", cell=lambda value: f'"{value}"'),
    "trailing separators": text(end=",\n"),
    "trailing separators in the rows only": text(end=",\n").replace("t,\n", "t\n"),
    "trailing separator in the header only": CLEAN.replace(",t\n", ",t,\n"),
    "title": "Field season, 2026\n\n" + CLEAN,
    "padded title": "Birds,,,\n,,,\n" + CLEAN,
    "notes with numbers": "Instrument;X2\nRuns;4\nOperator, site and date\n" + text(";"),
    "a title that is a column's name": "g\n" + CLEAN,
    "two-row header": "Bird,Size,,Weather\n" + CLEAN,
    "comments": "# made by hand, twice\n" + CLEAN + "# the end\n",
    "notes below": CLEAN + "\nSource: field book\nMeasured by two observers, 2026\n\n* in grams\n",
    "padded notes below": (text(";", "\r\n") + ";;;\r\nNotes;;;\r\nn.d. = non détecté;;;\r\n").encode("utf-16"),
    "remarks left out": CLEAN.replace(",t\n", ",t,remark\n").replace("0.25\n", "0.25,wet\n"),
    "numpy's header": "# " + CLEAN,
    "excel's hint": "sep=;\n" + text(";"),
    "empty rows": CLEAN.replace("\nC", "\n\n,,,\n  \nC") + ",,,\n\n",
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "ctrl-z": CLEAN + "\x1a",
    "decomposed accents": CLEAN.replace("é", "e\u0301", 1).replace("Côte sud", "Côte\xa0sud", 1),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": text("\t", "\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
}


@pytest.mark.parametrize("batch_rows", [None, 1])
@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_equals_the_clean_one(folder, name, batch_rows):
    data = folder.read(SAME[name], batch_rows=batch_rows)
    assert data.columns == ["length", "mass", "t"]
    assert data.x.tolist() == NUMBERS
    assert data.labels == ("Adélie", "Côte sud")
    assert data.group.tolist() == [0, 1, 0, 1]


def test_gzip_and_an_extension_in_capitals(folder):
    folder.write(gzip.compress(text("\t").encode("utf-16")), "D.TSV.GZ")
    assert folder.open('data "D.TSV.GZ"', "group g").x.tolist() == NUMBERS
    folder.write(gzip.compress(CLEAN.encode())[:-12], "cut.csv.gz")
    assert "can't read cut.csv.gz" in folder.refusal('data "cut.csv.gz"', "group g", how=folder.open)


def test_options_override_detection(folder):
    content = "Žár:g:x\n" * 2 + "g:x\nŽár:1.234\nŽár:2.500\nb:3.000\nb:1.000\n"
    data = folder.read(
        content.encode("cp1250"), options='separator = ":", skip = 2, decimal = ",", encoding = "cp1250"'
    )
    assert data.labels == ("b", "Žár")
    assert data.x.ravel().tolist() == [1234, 2500, 3000, 1000]


def test_the_row_names_of_r(folder):
    data = folder.read('"g" "x"\n"1" "a" 1.5\n"2" "a" 2.5\n"3" "b" 0.5\n"4" "b" 7\n')
    assert (data.columns, data.x.ravel().tolist()) == (["x"], [1.5, 2.5, 0.5, 7])


def test_commas_in_the_names_of_a_semicolon_file(folder):
    data = folder.read("g;length, mm;mass, g\na;1,5;2,5\na;2,5;1,5\nb;3,5;1,25\nb;0,5;2,5\n")
    assert data.columns == ["length, mm", "mass, g"]
    assert data.x[2].tolist() == [3.5, 1.25]


def test_numbers_as_column_names(folder):
    folder.write("450,500,550\n1.5,2.5,0.1\n0.5,3.5,0.7\n")
    assert folder.open('data "d.csv"').columns == ["450", "500", "550"]


def test_numbers_as_column_names_beside_row_names(folder):
    folder.write(",450,500,550\ns1,1.5,2.5,0.1\ns2,0.5,3.5,0.7\n")
    assert folder.open('data "d.csv"').x.tolist() == [[1.5, 2.5, 0.1], [0.5, 3.5, 0.7]]


def test_a_column_without_a_name_at_the_end_shifts_nothing(folder):
    assert "line 2 of d.csv has 4 cells" in folder.refusal("x;y;g\n1,5;1;a;p\n2,5;1;a;q\n0,5;2;b;p\n3,5;7;b;q\n")


def test_a_file_without_a_header_loses_no_row(folder):
    folder.write("1.5,0.5,7.1\n2.5,0.1,3.3\n0.5,0.2,1.2\n")
    assert "line 1 of d.csv looks like data" in folder.refusal('data "d.csv"', how=folder.open)


@pytest.mark.parametrize("separator", [";", "\t"])
@pytest.mark.parametrize("mark", [",", "."])
def test_a_few_numbers_that_could_be_read_both_ways_are_not_guessed(folder, separator, mark):
    content = "g|x\na|1_234\na|2_500\nb|3_125\nb|1_750\n".replace("|", separator).replace("_", mark)
    message = folder.refusal(content)
    assert "line 2" in message and "1.234" in message and "1234" in message and "decimal" in message
    assert folder.read(content, options=f'decimal = "{mark}"').x[0, 0] == 1.234


def test_hundreds_show_that_a_mark_is_for_thousands(folder):
    assert folder.read("g;x\na;1.234\na;987\nb;3.125\nb;640\n").x.ravel().tolist() == [1234, 987, 3125, 640]


@pytest.mark.parametrize("batch_rows", [None, 1, 2, 3, 4])
def test_lines_are_counted_through_quoted_line_ends_and_empty_rows(folder, batch_rows):
    content = 'Title\ng,note,x\na,"two\nlines",1.5\n\na,5" nail,2.5\nb,"say ""hi""\r\n\r\nagain",0.5\nb,,3.5\n'
    data = folder.read(content, batch_rows=batch_rows)
    assert data.x.ravel().tolist() == [1.5, 2.5, 0.5, 3.5]
    assert data.places == [f"line {line} of d.csv" for line in (3, 6, 7, 10)]


@pytest.mark.parametrize("second", ['"', '"big', "none"])
def test_a_stray_quote_swallows_no_rows(folder, second):
    first = '"' if second == '"' else '"small'
    content = f"g,note,x\na,,1.5\na,{first},2.5\nb,,0.5\nb,{second},3.5\nb,,1\n"
    assert "a quote in line 3 of d.csv" in folder.refusal(content)


def long_file(line, replacement, rows=6000, separator=","):
    rng = np.random.default_rng(0)
    lines = ["g,x,y,w", *(f"{'ab'[row % 2]},{x:.4f},{rng.integers(9)},1" for row, x in enumerate(rng.random(rows)))]
    lines = [text.replace(",", separator) for text in lines]
    lines[line - 1] = replacement
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    "fault",
    [
        "a,<0.5,1,1",
        "a,inf,1,1",
        "a,1e999,1,1",
        'a,"0,5",1,1',
        "a,1,2,3,4",
        "a,1",
        'a,"1,2,1',
        "a,1,2,-1",
        "a,,2,1",
        "a,1,-1,1",
    ],
)
@pytest.mark.parametrize("batch_rows", [None, 100])
def test_a_late_fault_gets_the_message_of_an_early_one(folder, fault, batch_rows):
    lines = ["weights w", "missing error", "derive root = sqrt(y)", "predictors all, root"]
    early, late = (folder.refusal(long_file(line, fault), *lines, batch_rows=batch_rows) for line in (9, 5900))
    assert "line 9 of d.csv" in early
    assert late == early.replace("line 9 of", "line 5900 of")


def test_the_first_fault_is_named_whatever_its_column(folder):
    assert "`y`" in folder.refusal("g,x,y\na,1,2\na,2,oops\nb,oops,1\nb,3,3\nb,1,1\n")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(folder, encoding):
    content = long_file(11_000, "é,0.5,1,1", rows=12_000).encode(encoding)
    assert folder.read(content, "group g, minimum = 1", batch_rows=500).labels == ("a", "b", "é")


@pytest.mark.parametrize(("cell", "value"), [("2,5", 2.5), ("2.5", 2.5), ("1 200", 1200), (" n/A ", np.nan)])
def test_the_first_mark_may_come_late(folder, cell, value):
    lines = ["g;x", *(f"{'ab'[row % 2]};{row % 7}" for row in range(3000)), f"a;{cell}"]
    np.testing.assert_equal(folder.read("\n".join(lines), batch_rows=100).x[-2:, 0], [2999 % 7, value])


@pytest.mark.parametrize(
    ("labels", "encoding"), [("больные здоровые", "cp1251"), ("άρρεν θήλυ", "cp1253"), ("男 女", "gbk")]
)
def test_another_code_page_is_not_read_as_other_letters(folder, labels, encoding):
    content = ("g,x\n" + "".join(f"{label},{row}.5\n" for row, label in enumerate(labels.split() * 9))).encode(encoding)
    assert "`encoding = " in folder.refusal(content)
    assert set(folder.read(content, options=f'encoding = "{encoding}"').labels) == set(labels.split())


@pytest.mark.parametrize("labels", ["♂ ♀", "✓ ✗", "≥ ≤", "± ‰"])
def test_utf8_is_read_as_such_however_odd_its_labels(folder, labels):
    content = "g,x\n" + "".join(f"{label},{row}.5\n" for row, label in enumerate(labels.split() * 3))
    assert set(folder.read(content.encode()).labels) == set(labels.split())


def reading_of(folder, cell, line):
    try:
        return repr(folder.read(long_file(line, f"a,{cell},1,1", rows=400), "predictors x").x[line - 2, 0])
    except LdaspecError as error:
        return error.diagnostics[0].message.replace(f"line {line}", "")


@pytest.mark.parametrize(
    "cell",
    [
        "-nan",
        "+NaN",
        "nan(ind)",
        "-nan(ind)",
        "nanx",
        "inf",
        "-Infinity",
        "1e999",
        "+1",
        "1.",
        ".5",
        "-.5e-3",
        "1e",
        "1e+",
        "e5",
        "0x10",
        "1_0",
        "1d3",
        "1f",
        "--1",
        "+-1",
        "-",
        "+",
        "007",
    ],
)
def test_a_cell_means_the_same_to_the_quick_parser_and_to_the_careful_one(folder, cell):
    """Among the first rows, a cell that isn't plain keeps Arrow from parsing its column."""
    assert reading_of(folder, cell, 5) == reading_of(folder, cell, 390)
    assert ("nan" in cell.lower() and cell != "nanx") == (reading_of(folder, cell, 5) == repr(np.float64("nan")))


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("answers", [["1", "2", "1,3", "3"], ["2", "3,1", "1,99", "99"], ["1,2", "2,4", "4", "1,2,3"]])
def test_several_answers_in_a_file_of_whole_numbers_are_no_decimal(folder, separator, answers):
    lines = [["g", "x", "pets"], *(["ab"[row % 2], str(row * 7 % 23), f'"{answers[row % 4]}"'] for row in range(40))]
    content = "\n".join(map(separator.join, lines))
    assert "or a list of codes" in folder.refusal(content)
    assert folder.read(content, "predictors x").rows.used == 40


def test_percentages_and_money_as_a_spreadsheet_saves_them(folder):
    lines = [
        "g,rate,cost,fee",
        'a,12.5%,"$1,200.50",5 €',
        "b,7%,($3.25),-2 €",
        "a,-0.1%, $-   ,",
        "b,#DIV/0!,-$8,7.5 €",
    ]
    data = folder.read("\n".join([*lines, *(f"{'ab'[n % 2]},{n}%,${n},{n} €" for n in range(4))]))
    expected = [[0.125, 1200.5, 5], [0.07, -3.25, -2], [-0.001, 0, np.nan], [np.nan, -8, 7.5]]
    np.testing.assert_equal(data.x, [*expected, *([n / 100, n, n] for n in range(4))])


@pytest.mark.parametrize("line", [5, 390])
@pytest.mark.parametrize(("symbol", "odd"), [("%", "12"), ("$", "€12")])
def test_a_column_of_mixed_units_is_refused(folder, line, symbol, odd):
    lines = ["g,x", *(f"{'ab'[row % 2]},{row / 8}{symbol}" for row in range(400))]
    lines[line] = f"a,{odd}"
    assert re.search(r"line \d+ of d.csv", folder.refusal("\n".join(lines)))


def test_many_distinct_numbers_with_thousands_marks(folder):
    values = np.random.default_rng(1).uniform(-1e7, 1e7, 5000).round(2)
    lines = [f"{'ab'[row % 2]};{grouped('.', ',')(value)}" for row, value in enumerate(values.tolist())]
    data = folder.read("\n".join(["g;x", *lines, "a;NULL", "b;-99"]), options='missing = ["-99"]')
    np.testing.assert_equal(data.x.ravel(), [*values, np.nan, np.nan])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"\n ,\n,\n", "is empty"),
        (b"g,x\n", "no rows"),
        (b"g,x,x\na,1,2\n", "more than one column named `x`"),
        (b"PK\x03\x04\x00\x00 and so on", "workbook"),
        (CLEAN.encode("ascii", "ignore").decode().encode("utf-16-le"), "utf-16-le"),
        (b"g,x\n\x81\x8d\xff,1\n", "encoding"),
    ],
)
def test_a_file_that_is_no_table(folder, content, words):
    assert words in folder.refusal(content)


def test_an_endless_line_is_refused(folder, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 5000)
    assert "line 300 of d.csv goes on" in folder.refusal(long_file(300, 'a,"1,2,1'), batch_rows=10)


@pytest.mark.parametrize("batch_rows", [None, 1])
def test_lines_that_end_at_their_last_value(folder, batch_rows):
    whole = "g,x,y\na,1.5,2\nb,2.5,7\na,0.5,2\nb,3,4\n"
    data = folder.read(whole + "a,4.5\nb,5.5\n", batch_rows=batch_rows)
    np.testing.assert_equal(data.x[-2:], [[4.5, np.nan], [5.5, np.nan]])
    assert "line 6 of d.csv has 2 cells" in folder.refusal(whole + "a,4.5\n", batch_rows=batch_rows)
    assert "line 4 of d.csv has 1 cell" in folder.refusal("x,g\n1.5,a\n2.5,b\n3\n", batch_rows=batch_rows)


def test_rows_after_an_empty_line_are_not_taken_for_notes(folder):
    content = 'g,x,note\na b c,1.5,\na b c,2.5,\nd,1,\n\nd,3.5,"wet\n\nand very cold"\n'
    assert folder.read(content).rows.used == 4
    assert folder.read(CLEAN + "\nCôte sud,,,\n").rows.incomplete == 1


def test_text_under_the_name_of_a_workbook(folder):
    folder.write(text("\t"), "d.xls")
    assert folder.open('data "d.xls"', "group g").x.tolist() == NUMBERS


def test_a_workbook_under_the_name_of_text(folder):
    assert "is a workbook" in folder.refusal(b"PK\x03\x04\x81\x8d\xff")


def test_a_null_byte_where_the_separator_is_in_doubt(folder):
    assert "d.csv" in folder.refusal("\0,sep=;\n,y,c,w\nk0,a,0.25,0,p,2\n")


NOTES = [
    "plain",
    "",
    '""',
    '5" nail',
    '"one"',
    '"two\nlines"',
    '"say ""hi""\nagain"',
    '"""\n"""',
    '"ends,"',
    '"Smith, "',
    '"\nb"',
]


@given(st.lists(st.sampled_from(NOTES), min_size=4, max_size=30), st.integers(1, 6), st.integers(0, 3))
def test_no_cut_between_blocks_falls_inside_a_quoted_cell(folder, notes, batch_rows, padding):
    rows = "".join(f"{'ab'[row % 2]},{row}.5,{' ' * padding}{note}\n" for row, note in enumerate(notes))
    data = folder.read(f"g,x,note\n{rows}", batch_rows=batch_rows)
    assert data.x.ravel().tolist() == [row + 0.5 for row in range(len(notes))]
