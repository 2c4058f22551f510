"""Tables that lie in their files in other ways than one header above one row for each case."""

import csv
import json

import numpy as np
import pytest
import xlsxwriter
from command_line import ldaspec
from python_calamine import CalamineWorkbook

from ldaspec.data.readers.sheet_markup import read_markup

X = np.random.default_rng(3).normal(20, 4, (12, 3)).round(2).tolist()
GROUPS = ["a", "b"] * 6
NAMES = ["g", "x", "y", "z"]
BODY = [[group, *row] for group, row in zip(GROUPS, X, strict=True)]
SIDEWAYS = list(zip(["sample", *NAMES], *([f"S{at}", *row] for at, row in enumerate(BODY)), strict=True))
NUMBERED = ["column 2", "column 3", "column 4"]
SIDES = ["Left length", "Left width", "Right length"]
TWO_ROWS = [["", "Left", "", "Right"], ["g", "length", "width", "length"]]
TITLE = [["Birds of 2024"], []]
QUESTIONS = [["Which plan?", "Hours at\nwork", "Hours, of sport", "Hours asleep"], [f'{{"key":{n}}}' for n in range(4)]]

# The rows of each file, the options that read it, and its predictors.
LAYOUTS = {
    "no header": (BODY, "header = no", NUMBERED),
    "no header under a title": ([*TITLE, *BODY], "header = no, first_row = 3", NUMBERED),
    "no header, with notes": ([*BODY, [], ["Source: field book"]], "header = no", NUMBERED),
    "two headers": ([*TWO_ROWS, *BODY], "header = 2", SIDES),
    "two headers under a title": ([TITLE[0], *TWO_ROWS, *BODY], "header = 2", SIDES),
    "the group named in the upper header": (
        [["g", "Left", "", "Right"], ["", "length", "width", "length"], *BODY],
        "header = 2",
        SIDES,
    ),
    "two headers and units": ([*TWO_ROWS, ["", "mm", "mm", "cm"], *BODY], "header = 2, first_row = 4", SIDES),
    "units": ([NAMES, ["", "mm", "(g)", "%"], *BODY], "first_row = 3", NAMES[1:]),
    "units under a title": ([*TITLE, NAMES, ["", "mm", "mm", "g"], [], *BODY], "first_row = 6", NAMES[1:]),
    "questions": (
        [NAMES, *([cell.replace("\n", " ") for cell in row] for row in QUESTIONS), *BODY],
        "first_row = 4",
        NAMES[1:],
    ),
    "sideways": (SIDEWAYS, "transpose = yes", NAMES[1:]),
    "sideways without ids": (SIDEWAYS[1:], "transpose = yes", NAMES[1:]),
    "sideways with the groups last": ([SIDEWAYS[0], *SIDEWAYS[2:], SIDEWAYS[1]], "transpose = yes", NAMES[1:]),
    "sideways with a title and notes": ([*TITLE, *SIDEWAYS, [], ["Source: field book"]], "transpose = yes", NAMES[1:]),
    "sideways with a column of units": (
        [[row[0], unit, *row[1:]] for row, unit in zip(SIDEWAYS, ["unit", "", "mm", "mm", "g"], strict=True)],
        "transpose = yes, first_row = 3",
        NAMES[1:],
    ),
}


def save(folder, rows, name):
    if name.endswith(".xlsx"):
        with xlsxwriter.Workbook(folder.path / name) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    else:
        with (folder.path / name).open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter="\t" if name.endswith(".tsv") else ",").writerows(rows)
    return name


def group_of(layout):
    return "column 1" if layout.startswith("no header") else "g"


FORMATS = pytest.mark.parametrize("name", ["d.csv", "d.tsv", "d.xlsx"])


@FORMATS
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_with_its_options_equals_the_plain_table(folder, layout, name):
    rows, options, predictors = LAYOUTS[layout]
    data = folder.open(f'data "{save(folder, rows, name)}", {options}', f"group `{group_of(layout)}`", batch_rows=2)
    assert (data.columns, data.x.tolist()) == (predictors, X)
    assert [data.labels[code] for code in data.group] == GROUPS


@FORMATS
@pytest.mark.parametrize("layout", LAYOUTS)
def test_without_its_options_the_message_proposes_the_first_of_them(folder, layout, name):
    rows, options, _ = LAYOUTS[layout]
    message = folder.refusal(f'data "{save(folder, rows, name)}"', f"group `{group_of(layout)}`", how=folder.open)
    assert f"add `{options.partition(',')[0]}" in message


@pytest.mark.parametrize("name", ["d.csv", "d.xlsx"])
@pytest.mark.parametrize("names_the_group", [True, False])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_init_writes_the_options(folder, layout, name, names_the_group):
    rows, options, predictors = LAYOUTS[layout]
    data, spec = folder.path / save(folder, rows, name), folder.path / "first.lda"
    done = ldaspec("init", data, "-o", spec, *(["--group", group_of(layout)] if names_the_group else []))
    assert (done.status, done.err) == (0, "")
    written = next(line for line in spec.read_text().splitlines() if line.startswith("data "))
    assert sorted(written.split(", ")[1:]) == sorted(options.split(", "))
    data = folder.open(spec.read_text())
    assert (data.columns, data.x.tolist()) == (predictors, X)


def test_the_options_hold_for_new_data(folder):
    training = "g,x,y,z\n" + "".join(",".join(map(str, row)) + "\n" for row in BODY)
    save(folder, SIDEWAYS, "new.csv")
    assert folder.new(training, 'validate "new.csv", transpose = yes').x.tolist() == X
    assert "`transpose = yes`" in folder.refusal(training, 'predict "new.csv"', how=folder.new)
    save(folder, [NAMES, ["", "mm", "mm", "g"], *BODY], "new.xlsx")
    assert folder.new(training, 'predict "new.xlsx", first_row = 3').x.tolist() == X


def test_messages_count_the_columns_of_a_transposed_file(folder):
    rows = [list(row) for row in SIDEWAYS]
    rows[3][5] = "oops"
    for name in ("d.csv", "d.xlsx"):
        message = folder.refusal(f'data "{save(folder, rows, name)}", transpose = yes', "group g", how=folder.open)
        assert f"`oops` in column 6 of {name}" in message
    rows[3].pop()
    assert "line 4 of d.csv has 12 cells" in folder.refusal(
        f'data "{save(folder, rows, "d.csv")}", transpose = yes', "group g", how=folder.open
    )


def test_a_transposed_file_as_r_and_a_german_spreadsheet_write_it(folder):
    lines = [";".join(map(str, row)).replace(".", ",") for row in [SIDEWAYS[0][1:], *SIDEWAYS[1:]]]
    assert folder.read("\n".join(lines), options="transpose = yes").x.tolist() == X


def test_first_row_counts_lines_and_passes_over_a_record_that_it_falls_in(folder):
    save(folder, [NAMES, *QUESTIONS, *BODY], "d.csv")
    assert "`first_row = 5`" in folder.refusal('data "d.csv"', "group g", how=folder.open)
    assert folder.open('data "d.csv", first_row = 5', "group g").x.tolist() == X
    assert "`first_row = 5`" in folder.refusal('data "d.csv", first_row = 3', "group g", how=folder.open)


def test_first_row_far_down_a_file(folder):
    data = folder.read("g,x\n" + "a,wet\n" * 9000 + "a,1.5\nb,2.5\nb,0.5\na,3\n", options="first_row = 9002")
    assert (data.x.ravel().tolist(), data.places[0]) == ([1.5, 2.5, 0.5, 3], "line 9002 of d.csv")


def test_three_headers_and_years_as_the_lower_names(folder):
    rows = [["", "Wing", "", "Tail"], ["", "left", "right", ""], ["g", 2019, 2019, 2020], *BODY]
    data = folder.open(f'data "{save(folder, rows, "d.csv")}", header = 3', "group g")
    assert (data.columns, data.x.tolist()) == (["Wing left 2019", "Wing right 2019", "Tail 2020"], X)


def test_a_merged_name_runs_on_only_as_far_as_it_is_merged(folder):
    with xlsxwriter.Workbook(folder.path / "d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:A2", "g")
        sheet.merge_range("B1:C1", "Wing")
        sheet.write_row("B2", ["length", "width", "mass"])
        for at, row in enumerate(BODY):
            sheet.write_row(at + 2, 0, row)
    assert folder.open('data "d.xlsx", header = 2', "group g").columns == ["Wing length", "Wing width", "mass"]


@pytest.mark.parametrize("ranges", [[], ["B2:C2"], ["A3:A9", "Z2:AB4", "AAA70000:XFD70001"]])
def test_merged_ranges_are_those_that_calamine_finds(tmp_path, ranges):
    with xlsxwriter.Workbook(path := tmp_path / "d.xlsx") as book:
        sheet = book.add_worksheet("Data")
        sheet.write_formula("A1", '"mergeCell ref=" & "<mergeCell ref=\'A1:B2\'/>"')
        for cells in ranges:
            sheet.merge_range(cells, "")
    theirs = CalamineWorkbook.from_path(path).get_sheet_by_name("Data", load_merged_cells=True).merged_cell_ranges
    assert len(theirs) == len(ranges)
    assert read_markup(path, "Data", 0).merges == theirs


@pytest.mark.parametrize(
    "first", [["a", "<0.5", "<0.1", "<2"], ["a", "n.d.", "n.d.", "n.d."], ["", "<0.5", "<0.1", "<2"]]
)
def test_a_first_case_without_numbers_is_not_taken_for_units(folder, first):
    save(folder, [NAMES, first, *BODY], "d.csv")
    assert "first_row" not in folder.refusal('data "d.csv"', "group g", how=folder.open)


def test_a_row_of_units_can_still_be_left_out_by_a_condition(folder):
    save(folder, [NAMES, ["", "mm", "mm", "g"], *BODY], "d.csv")
    assert folder.open('data "d.csv"', "group g", "where not is_missing(g)").rows.used == 12


def test_a_first_case_with_a_missing_value_is_not_taken_for_a_header(folder):
    save(folder, [["a", 1.5, "?", 2.5], *BODY], "d.csv")
    assert "`header = no`" in folder.refusal('data "d.csv"', how=folder.open)


def written(separator, quote, first):
    lines = [
        [f"{quote}{cell}{quote}" if isinstance(cell, str) else str(cell) for cell in row] for row in [NAMES, *BODY]
    ]
    named = [lines[0], *([f"{quote}{first}{at + 1}{quote}", *line] for at, line in enumerate(lines[1:]))]
    return "".join(separator.join(line) + "\n" for line in named)


TABBED = "".join("\t".join(map(str, row)) + "\n" for row in BODY)
AS_PROGRAMS_WRITE = {
    "R with commas": written(",", '"', ""),
    "R with commas and no quotes": written(",", "", ""),
    "R with commas and names": written(",", '"', "bird"),
    "R with spaces": written(" ", '"', ""),
    "a spaced header": "g x  y z\n" + TABBED,
    "a spaced header and spaced labels": "g x y z\n" + TABBED.replace("a\t", "a one\t"),
    "a header of spaces and tabs": "g\tx y z\n" + TABBED,
}


@pytest.mark.parametrize("name", AS_PROGRAMS_WRITE)
def test_a_header_that_is_unlike_its_rows(folder, name):
    data = folder.read(AS_PROGRAMS_WRITE[name])
    assert (data.columns, data.x.tolist()) == (NAMES[1:], X)
    assert ldaspec("init", folder.path / "d.csv", "-o", folder.path / "first.lda").status == 0
    assert folder.open((folder.path / "first.lda").read_text()).x.tolist() == X


def test_a_decimal_comma_between_commas_is_not_taken_for_row_names(folder):
    assert "line 2 of d.csv has 4 cells" in folder.refusal("id,g,x\n1,a,2,5\n2,b,3,25\n3,a,1,5\n4,b,7,75\n")


def test_init_reads_on_to_the_first_values_of_a_column(folder):
    rng = np.random.default_rng(0)
    rows = [["ab"[at % 2], *rng.random(299).round(3), "" if at < 1500 else at % 13 / 4, ""] for at in range(1600)]
    save(folder, [["g", *(f"x{at}" for at in range(299)), "late", "never"], *rows], "d.csv")
    ldaspec("init", folder.path / "d.csv", "--group", "g", "-o", folder.path / "first.lda")
    text = (folder.path / "first.lda").read_text()
    assert "predictors x0..late\n" in text and "# Empty, so left out: never." in text


def test_init_leaves_out_what_run_would_refuse(folder):
    save(folder, [["g", "x", "y", "y"], *BODY], "d.csv")
    spec = folder.path / "first.lda"
    ldaspec("init", folder.path / "d.csv", "--group", "g", "-o", spec)
    assert ldaspec("run", spec, "-o", folder.path / "out.json").status == 0
    assert json.loads((folder.path / "out.json").read_text(encoding="utf-8"))["values"]["data.predictors"] == ["x"]


def test_init_reads_a_question_mark_as_missing_and_tells_of_other_text_among_numbers(folder):
    save(folder, [NAMES, *BODY, ["a", "?", 1.5, 2.5], ["b", 20.5, 21.5, "<0.5"]], "d.csv")
    spec = folder.path / "first.lda"
    assert "It leaves out `z` (<0.5)" in ldaspec("init", folder.path / "d.csv", "--group", "g", "-o", spec).out
    data = folder.open(spec.read_text())
    assert (data.columns, data.rows.used, data.rows.incomplete) == (["x", "y"], 13, 1)


def test_r_s_table_of_one_column(folder):
    folder.write('"x"\n"1",1.5\n"2",7\n"3",0.5\n')
    assert folder.open('data "d.csv"').x.ravel().tolist() == [1.5, 7, 0.5]


def test_init_tells_of_a_stop_that_only_the_user_can_settle(folder):
    folder.write("g;x\na;1.234\na;2.500\nb;3.125\nb;1.750\n")
    done = ldaspec("init", folder.path / "d.csv", "--group", "g", "-o", folder.path / "first.lda")
    assert done.status == 0 and 'add `decimal = "."`' in " ".join(done.err.split())
