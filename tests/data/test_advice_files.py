"""Each fix that a message about a file proposes, applied as the message words it, gives a run."""

import re
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from command_line import ldaspec
from data_files import FRAME, hiding_workbook, weighted_sav

PLAIN = FRAME[["g", "x", "y"]].to_csv(index=False, lineterminator="\n")
BODY = PLAIN.partition("\n")[2]
SIDEWAYS = FRAME[["g", "x", "y"]].T.to_csv(header=False)
CYRILLIC = PLAIN.replace("a,", "больные,").replace("b,", "здоровые,").encode("cp1251")
ANSWERS = FRAME.round().astype({"x": int, "y": int}).assign(n=["1", "2", "1,3", "3"] * 3).to_csv(index=False)
UNCLEAR = "g;x\n" + "".join(f"{'ab'[row % 2]};{row % 4 + 1}.{row}25\n" for row in range(8))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, content):
    if callable(content):
        content(Path(name))
    else:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def run(*lines):
    """The status, and the messages on one line."""
    Path("s.lda").write_text("\n".join(lines), encoding="utf-8")
    done = ldaspec("run", "s.lda", "-o", "out.json")
    return done.status, " ".join(done.err.split())


def stata_in_cyrillic(path):
    FRAME.replace("b", "ђѓЃ".encode("cp1251").decode("latin-1")).to_stata(path, version=114, write_index=False)


def sheets(path):
    with pd.ExcelWriter(path) as book:
        FRAME.to_excel(book, sheet_name="Birds", index=False)


# A file, the spec's other statements, and the option that one of the proposals has.
OPTIONS = {
    "no header": ("d.csv", BODY, "group `column 1`", "header"),
    "no header under a title": ("d.csv", "Birds\n\n" + BODY, "group `column 1`", "header"),
    "numbers as names": ("d.csv", FRAME[["x", "y"]].to_csv(index=False, header=["450.5", "470"]), "", "skip"),
    "repeated lower names": ("d.csv", ",Left,Right\ng,wing,wing\n" + BODY, "group g", "header"),
    "joined names": ("d.csv", ",Left,Right\ng,x,y\n" + BODY, "group g\npredictors `Left x`", "header"),
    "units": ("d.csv", "g,x,y\n,mm,g\n" + BODY, "group g", "first_row"),
    "a short row under the header": ("d.csv", "g,x,y\nlabel,mm\n" + BODY, "group g", "first_row"),
    "sideways": ("d.csv", SIDEWAYS, "group g", "transpose"),
    "sideways, with no group": ("d.csv", FRAME[["g", "x", "y"]].T.to_csv(), "", "transpose"),
    "skip hidden rows": ("d.xlsx", hiding_workbook, "group g", "hidden = skip"),
    "read hidden rows": ("d.xlsx", hiding_workbook, "group g", "hidden = read"),
    "western letters": ("d.csv", PLAIN.replace("a,", "Å,").replace("b,", "Ø,").encode("cp1252"), "group g", "encoding"),
    "utf-16": ("d.csv", PLAIN.encode("utf-16-le"), "group g", "encoding"),
    "utf-16, big-endian": ("d.csv", PLAIN.encode("utf-16-be"), "group g", "encoding"),
    "a decimal point": ("d.csv", UNCLEAR, "group g", 'decimal = "."'),
    "a decimal comma among codes": ("d.csv", ANSWERS, "group g", "decimal"),
}


@pytest.mark.parametrize("case", OPTIONS)
def test_an_option_to_add_after_the_files_name(case):
    name, content, statements, wanted = OPTIONS[case]
    save(name, content)
    status, message = run(f'data "{name}"', statements)
    option = re.search(rf"add `({re.escape(wanted)}[^`]*)`", message)
    assert status == 2 and option, message
    assert run(f'data "{name}", {option[1]}', statements) == (0, "")


@pytest.mark.parametrize("keyword", ["validate", "predict"])
@pytest.mark.parametrize("case", ["units", "sideways", "skip hidden rows", "utf-16"])
def test_an_option_for_new_data(case, keyword):
    name, content, _, wanted = OPTIONS[case]
    save(name, content)
    FRAME[["g", "x", "y"]].assign(x=FRAME.x + 0.5).to_csv("fitted.csv", index=False)
    lines = ['data "fitted.csv"', "group g"]
    option = re.search(rf"add `({wanted}[^`]*)`", run(*lines, f'{keyword} "{name}"')[1])[1]
    assert run(*lines, f'{keyword} "{name}", {option}') == (0, "")


@pytest.mark.parametrize(("name", "content"), [("d.csv", CYRILLIC), ("d.dta", stata_in_cyrillic)])
def test_the_code_page_that_the_message_names_for_the_script(name, content):
    save(name, content)
    encoding = re.search(r"(\w+) for Cyrillic", run(f'data "{name}"', "group g")[1])[1]
    assert run(f'data "{name}", encoding = "{encoding}"', "group g") == (0, "")
    refusal = " ".join(ldaspec("init", name).err.split())
    option, encoding = re.search(r"add `(--\w+) .* (\w+) for Cyrillic", refusal).groups()
    assert ldaspec("init", name, option, encoding, "--group", "g").status == 0
    assert ldaspec("run", "d.lda", "-o", "out.json").status == 0


def test_leaving_out_a_column_of_several_answers():
    save("d.csv", ANSWERS)
    option = re.search(r"add `(except[^`]*)` to `predictors`", run('data "d.csv"', "group g")[1])[1]
    assert run('data "d.csv"', "group g", f"predictors all, {option}") == (0, "")


def test_a_first_row_that_leaves_room_for_the_header():
    save("d.csv", PLAIN)
    option = re.search(r"as in `(first_row[^`]*)`", run('data "d.csv", first_row = 1', "group g")[1])[1]
    assert run(f'data "d.csv", {option}', "group g") == (0, "")


@pytest.mark.parametrize("option", ["header = no", "first_row = 3", "transpose = yes", "hidden = skip", "sheet = 1"])
def test_removing_an_option_that_the_format_lacks(option):
    FRAME.to_parquet("d.parquet")
    assert "remove the option" in run(f'data "d.parquet", {option}', "group g")[1]
    assert run('data "d.parquet"', "group g") == (0, "")


def test_the_sheet_that_was_meant():
    save("d.xlsx", sheets)
    sheet = re.search(r'did you mean ("\w+")', run('data "d.xlsx", sheet = "Bird"', "group g")[1])[1]
    assert run(f'data "d.xlsx", sheet = {sheet}', "group g") == (0, "")
    assert ldaspec("init", "d.xlsx", "--sheet", "birds").status == ldaspec("run", "d.lda", "-o", "out.json").status == 0


def test_the_files_of_a_folder():
    Path("raw").mkdir()
    save("raw/d.csv", PLAIN)
    pattern = re.search(r'as in ("[^"]+")', run('data "raw"', "group g")[1])[1]
    assert run(f"data {pattern}", "group g") == (0, "")


@pytest.mark.parametrize(
    ("frame", "pattern", "statement"),
    [(FRAME.assign(n=FRAME.n / 4), "d.sav", ""), (FRAME, "d.sav", "predictors x, n"), (FRAME, "*.sav", "")],
)
def test_turning_off_weight_by(frame, pattern, statement):
    weighted_sav(Path("d.sav"), frame)
    pyreadstat.write_sav(FRAME.assign(x=FRAME.x + 0.5), "other.sav")
    status, message = run(f'data "{pattern}"', "group g", statement)
    assert status == 2 and "WEIGHT BY" in message
    assert run(f'data "{pattern}"', "group g", statement, re.search(r"write `(weights \w+)`", message)[1]) == (0, "")


@pytest.mark.parametrize(
    ("content", "advice", "edit"),
    [
        (PLAIN + "b, too,21.5,20\n", "put quotes around", lambda text: text.replace("b, too", '"b, too"')),
        (PLAIN + "b,1.5\n", "with an empty cell", lambda text: text.replace("b,1.5\n", "b,1.5,\n")),
        (PLAIN.replace("\nb,", '\n"b,', 1), "close the quote", lambda text: text.replace('"b,', '"b",')),
    ],
)
def test_correcting_a_line(content, advice, edit):
    save("d.csv", content)
    assert advice in run('data "d.csv"', "group g")[1]
    save("d.csv", edit(content))
    assert run('data "d.csv"', "group g, minimum = 1") == (0, "")


def test_giving_a_file_its_own_extension():
    FRAME.to_excel("d.xlsx", index=False)
    Path("d.csv").write_bytes(Path("d.xlsx").read_bytes())
    assert "is a workbook" in run('data "d.csv"', "group g")[1]
    assert run('data "d.xlsx"', "group g") == (0, "")


def test_pinning_the_file_as_it_now_is():
    save("d.csv", PLAIN)
    option = re.search(r"write `(sha256[^`]*)`", run(f'data "d.csv", sha256 = "{"0" * 64}"', "group g")[1])[1]
    assert run(f'data "d.csv", {option}', "group g") == (0, "")


@pytest.mark.parametrize(("name", "content"), [("d.xlsx", hiding_workbook), ("d.sav", weighted_sav)])
def test_what_init_writes_for_a_file_that_says_something_of_itself(name, content):
    save(name, content)
    assert ldaspec("init", name, "--group", "g").status == ldaspec("run", "d.lda", "-o", "out.json").status == 0
    assert "predictors x, y\n" in Path("d.lda").read_text()
