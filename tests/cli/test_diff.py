import io
import os
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from command_line import BIRDS, birds_csv, commit_everything, git, ldaspec, write
from support import ROOT

from ldaspec.cli.diff.cases import changed_cases
from ldaspec.cli.diff.changes import moved
from ldaspec.cli.diff.sides import Side


def with_a_small_robin(text):
    """R3 gets a wren's wing."""
    return re.sub(r"R3,robin,[\d.]+", "R3,robin,49.0", text)


def section(out, title):
    return [line.split() for line in out.partition(title)[2].partition("\n\n")[0].splitlines()[2:]]


def test_a_new_user_goes_from_a_data_file_to_a_reviewed_change():
    assert ldaspec("init", "birds.csv", "--group", "species").status == 0
    spec = Path("birds.lda").read_text().replace("# id ring", "id ring")
    write("birds.lda", spec + "EXPECT lda.cv.acuracy==1\n")
    assert "did you mean `lda.cv.accuracy`?" in ldaspec("check", "birds.lda").err
    write("birds.lda", spec + "EXPECT lda.cv.accuracy==1\n")
    assert [ldaspec(command, "birds.lda").status for command in ("fmt", "check", "run")] == [0, 0, 0]
    assert Path("birds.pdf").read_bytes().startswith(b"%PDF")
    commit_everything()
    assert ldaspec("diff", "HEAD:birds.lda", "birds.lda") == (0, "No differences.\n", "")

    write("birds.csv", with_a_small_robin(birds_csv()))
    done = ldaspec("diff", "HEAD:birds.lda", "birds.lda")
    assert done.status == 1
    assert done.out.startswith("Data\n") and "birds.csv" in done.out
    assert section(done.out, "Checks") == [["lda.cv.accuracy", "==", "1", "passed", "failed"]]
    assert ["lda.cv.accuracy", "1", "0.9667"] in section(done.out, "Values that moved")
    assert section(done.out, "Cases that") == [["R3", "robin", "wren", "predicted,", "cv_predicted"]]
    assert git("status", "--porcelain") == " M birds.csv\n"
    assert ldaspec("run", "birds.lda", "-o", "birds.json").status == 1


def test_settings_come_first_and_only_real_ones_count():
    write("a.lda", BIRDS + 'title "T"')
    write("b.lda", '# The same\nPRIORS equal\ntitle "T"\n' + BIRDS)
    assert ldaspec("diff", "a.lda", "b.lda").status == 0
    write("b.lda", BIRDS + 'title "T"\nmethod qda')
    out = ldaspec("diff", "a.lda", "b.lda").out
    assert out.startswith("Settings\n  - method lda\n  + method qda\n")
    assert "qda." in out.partition("New results")[2].partition("Results that are gone")[0]


def test_another_row_order_is_only_rounding():
    header, *rows = birds_csv().splitlines()
    ldaspec("run", write("birds.lda", BIRDS + "id ring"), "-o", "old.json")
    write("birds.csv", "\n".join([header, *reversed(rows)]))
    out = ldaspec("diff", "old.json", "birds.lda").out
    assert out.startswith("Data\n") and "moved" not in out and "Cases" not in out


def test_result_files_are_compared_by_their_lists_of_cases_also_from_git():
    ldaspec("run", write("birds.lda", BIRDS + "id ring"), "-o", "results.json")
    commit_everything()
    write("birds.csv", with_a_small_robin(birds_csv()))
    ldaspec("run", "birds.lda", "-o", "results.json")
    out = ldaspec("diff", "HEAD:results.json", "results.json").out
    assert section(out, "Cases that")[0][:4] == ["R3", "not", "misclassified", "wren"]


def test_cases_are_not_matched_by_row_numbers_that_have_shifted():
    write("birds.lda", BIRDS)
    commit_everything()
    write("birds.csv", re.sub(r"R1,.*\n", "", birds_csv()))
    out = ldaspec("diff", "HEAD:birds.lda", "birds.lda").out
    assert "Cases that changed" not in out and "`id`" in out


def test_a_revision_brings_its_includes_patterns_and_links(monkeypatch):
    header, *rows = birds_csv().splitlines(keepends=True)
    write("raw/part1.csv", header + "".join(rows[:20]))
    write("raw/part2.csv", header + "".join(rows[20:]))
    os.symlink("raw", "linked")
    write("shared/data.lda", 'data "../linked/part*.csv"')
    write("shared/base.lda", 'include "data.lda"\nseed 1')
    write("specs/birds.lda", 'include "../shared/base.lda"\ngroup species')
    commit_everything()
    write("shared/base.lda", 'include "data.lda"\nseed 2')
    write("raw/part3.csv", header + "W16,wren,50,50\n")
    monkeypatch.chdir("specs")
    for old in ("HEAD:birds.lda", "HEAD:./birds.lda", "HEAD:specs/birds.lda"):
        out = ldaspec("diff", old, "birds.lda").out
        assert "- seed 1\n  + seed 2" in out and "as it is now" not in out
        assert ["data.rows_read", "30", "31"] in section(out, "Values that moved")


@pytest.mark.parametrize("data", ["ignored.csv", "../outside.csv"])
def test_data_that_git_does_not_hold_is_read_as_it_is_with_a_note(data):
    write(".gitignore", "ignored.csv")
    write(data, birds_csv())
    write("birds.lda", f'data "{data}"\ngroup species')
    commit_everything()
    done = ldaspec("diff", "HEAD:birds.lda", "birds.lda")
    assert done.status == 0
    assert f"{data} isn't in the revision HEAD" in done.out and "No differences" not in done.out


def save_parquet(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pd.read_csv(io.StringIO(text)).to_parquet(name)


@pytest.mark.parametrize(
    ("spec", "data", "changed"),
    [
        ("birds.lda", "birds.parquet", "birds.parquet/part-0.parquet"),
        ("birds.lda", "sites/**/*.parquet", "sites/site=a/year=1/part-0.parquet"),
        ("birds.lda", "sites/**/*.csv", "sites/top.csv"),
        ("run [1]/birds.lda", "part*.csv", "run [1]/part1.csv"),
        ("birds.lda", "run [1]/birds.csv", "run [1]/birds.csv"),
        ("birds.lda", "{project}/birds.csv", "birds.csv"),
        ("specs/birds.lda", "../linked/../birds.csv", "deep/birds.csv"),
        ("birds.lda", "link.csv", "deep/er/birds.csv"),
    ],
)
def test_a_revision_brings_every_kind_of_input_and_makes_no_link(project, monkeypatch, spec, data, changed):
    save = save_parquet if changed.endswith("parquet") else write
    save(changed, birds_csv())
    write("deep/er/other.txt", "")
    os.symlink("deep/er", "linked")
    os.symlink("linked/birds.csv", "link.csv")
    os.symlink("..", "deep/loop")
    write(spec, f'data "{data.format(project=project)}"\ngroup species\nid ring\npredictors wing, tail')
    commit_everything()
    for maker in ("os.symlink", "os.link"):
        monkeypatch.delattr(maker)
    assert ldaspec("diff", f"HEAD:{spec}", spec) == (0, "No differences.\n", "")
    save(changed, with_a_small_robin(birds_csv()))
    assert section(ldaspec("diff", f"HEAD:{spec}", spec).out, "Cases that")[0][:3] == ["R3", "robin", "wren"]


def test_a_deleted_part_of_the_data_is_a_difference():
    header, *rows = birds_csv().splitlines(keepends=True)
    for number, part in enumerate((rows[:25], rows[25:])):
        save_parquet(f"birds.parquet/{number}.parquet", header + "".join(part))
    write("birds.lda", 'data "birds.parquet"\ngroup species')
    commit_everything()
    os.remove("birds.parquet/1.parquet")
    assert ["data.rows_read", "30", "25"] in section(ldaspec("diff", "HEAD:birds.lda", "birds.lda").out, "Values that")


@pytest.mark.parametrize("ignored", ["", "*.sas7bdat"])
def test_a_revision_brings_the_catalog_of_a_sas_file(ignored):
    shutil.copy(ROOT / "tests/data/files/coded.sas7bdat", ".")
    shutil.copy(ROOT / "tests/data/files/coded.sas7bcat", "formats.sas7bcat")
    write(".gitignore", ignored)
    write("coded.lda", 'data "coded.sas7bdat"\ngroup g')
    commit_everything()
    assert ldaspec("diff", "HEAD:coded.lda", "coded.lda").status == 0
    os.remove("formats.sas7bcat")
    assert ldaspec("diff", "HEAD:coded.lda", "coded.lda").status == 1


def test_a_template_is_no_difference_between_a_revision_and_the_working_tree():
    ldaspec("templates", "new", "house")
    write("birds.lda", BIRDS + 'report "birds.html", template = "house"')
    commit_everything()
    assert ldaspec("diff", "HEAD:birds.lda", "birds.lda") == (0, "No differences.\n", "")


@pytest.mark.parametrize(
    ("old", "words"),
    [
        ("nowhere:birds.lda", "git says"),
        ("HEAD:absent.lda", "no absent.lda in the revision HEAD"),
        ("HEAD:bad.lda", "HEAD:bad.lda:3:4"),
        (":birds.lda", "both a revision and a file"),
        ("other.json", "not an ldaspec results file"),
        ("HEAD:other.json", "HEAD:other.json is not an ldaspec results file"),
    ],
)
def test_a_side_that_cannot_be_had_gets_status_2(old, words):
    write("birds.lda", BIRDS)
    write("bad.lda", BIRDS + "cv lo")
    write("other.json", "{}")
    commit_everything()
    done = ldaspec("diff", old, "birds.lda")
    assert done.status == 2
    assert words in done.err


def test_markdown_keeps_labels_as_text():
    write("birds.csv", birds_csv().replace("wren", "<b>|@x"))
    ldaspec("run", write("birds.lda", BIRDS), "-o", "old.json")
    write("birds.csv", with_a_small_robin(Path("birds.csv").read_text()))
    out = ldaspec("diff", "old.json", write("birds.lda", BIRDS + 'note "```"'), "--format", "markdown").out
    assert '````diff\n+ note "```", section = summary\n````' in out
    assert "| `lda.cv.accuracy` | 1 | 0.9667 |  |" in out
    assert r"| not misclassified | \<b\>\|\@x |" in out


def test_results_are_ordered_by_their_relative_change():
    def document(values, cells):
        return {"values": values, "tables": {"t": {"rows": ["a", "b"], "columns": ["x"], "values": cells}}}

    old = document({"noise": 0.1 + 0.2, "small": 1000.0, "large": 1e-6, "test.p": 1e-30, "n": 10**10}, [[1e-17], [4.0]])
    new = document({"noise": 0.3, "small": 1010.0, "large": 2e-6, "test.p": 1e-5, "n": 10**10 + 1}, [[-1e-17], [5.0]])
    assert [move.name for move in moved("values", old, new)] == ["large", "small", "test.p", "n"]
    assert [(move.name, move.remark) for move in moved("tables", old, new)] == [("t[b, x]", "")]


def test_a_case_past_the_end_of_a_list_is_not_taken_to_have_changed():
    def run(first):
        table = {
            "rows": [str(row) for row in range(first, first + 100)],
            "columns": ["predicted"],
            "values": [["a"]] * 100,
        }
        return Side({"tables": {"lda.cv.misclassified": table}})

    assert changed_cases(run(1), run(2)) == []
