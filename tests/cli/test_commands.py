import json
import os
from pathlib import Path

import pandas as pd
import pytest
import yaml
from click import unstyle
from command_line import BIRDS, birds_csv, ldaspec, ldaspec_process, write
from support import ROOT

from ldaspec.cli.excerpts import render
from ldaspec.cli.progress import StepProgress
from ldaspec.cli.terminal import shell_word
from ldaspec.errors import Diagnostic, SourceText, Span
from ldaspec.language.load import load_spec
from ldaspec.running.inputs import check_inputs

HEAVY = {"numpy", "pyarrow", "scipy", "pandas", "matplotlib", "weasyprint", "sklearn", "jinja2", "pygls"}


@pytest.mark.parametrize("arguments", [["--help"], ["fmt", "birds.lda"], ["check", "birds.lda"]])
def test_quick_commands_import_nothing_heavy(arguments):
    write("birds.lda", BIRDS + 'save "rule.sql"\n')
    done = ldaspec_process(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.err.splitlines()}
    assert done.status == 0
    assert "click" in imported
    assert not imported & HEAVY


def test_data_in_place_of_a_spec_is_pointed_to_init():
    done = ldaspec("run", "birds.csv")
    assert done.status == 2
    assert "ldaspec init birds.csv" in done.err


def test_fmt_check_shows_a_diff_and_changes_nothing():
    done = ldaspec("fmt", "--check", write("a.lda", "CV  loo\nseed 2\n"))
    assert done.status == 1
    assert "-CV  loo\n+cv loo\n seed 2\n" in done.out
    assert Path("a.lda").read_text() == "CV  loo\nseed 2\n"


def test_fmt_keeps_line_ends_and_permissions_and_goes_on_past_a_mistake():
    write("a.lda", "cv lo  \n")
    write("b.lda", "CV  loo\r\nseed 2").chmod(0o640)
    mode = Path("b.lda").stat().st_mode
    done = ldaspec("fmt", ".")
    assert (done.status, done.out) == (2, "1 file reformatted, 1 file left alone, with mistakes.\n")
    assert (Path("a.lda").read_bytes(), Path("b.lda").read_bytes()) == (b"cv lo  \n", b"cv loo\r\nseed 2\r\n")
    assert Path("b.lda").stat().st_mode == mode
    assert ldaspec("fmt", "--check", "b.lda").status == 0


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".xlsx", ".parquet", ".dta"])
def test_init_writes_a_tidy_spec_that_runs(suffix):
    frame = pd.read_csv("birds.csv").rename(columns={"tail": "in"})
    frame.insert(0, "number", range(1, 31))
    path = Path("raw", f"my birds{suffix}")
    path.parent.mkdir()
    writers = {
        ".xlsx": lambda: frame.to_excel(path, index=False),
        ".parquet": lambda: frame.to_parquet(path),
        ".dta": lambda: frame.rename(columns={"in": "tail"}).to_stata(path, write_index=False),
    }
    writers.get(suffix, lambda: frame.to_csv(path, index=False, sep="\t" if suffix == ".tsv" else ","))()
    assert ldaspec("init", path, "--group", "SPECIES").status == 0
    assert ldaspec("fmt", "--check", "my birds.lda").status == 0
    assert ldaspec("run", "my birds.lda", "-o", "out.json").status == 0
    values = json.loads(Path("out.json").read_text(encoding="utf-8"))["values"]
    assert values["data.predictors"] == ["wing", "tail" if suffix == ".dta" else "in"]
    assert load_spec(Path("my birds.lda")).id.text == "number"


def test_init_without_a_group_lists_the_likely_columns_and_runs_either_way():
    write("birds.csv", birds_csv().replace("robin", "1").replace("wren", "2"))
    assert "species: 1 and 2" in ldaspec("init", "birds.csv", "-o", "specs/first.lda").out
    assert ldaspec("run", "specs/first.lda", "-o", "out.json").status == 0
    write("specs/first.lda", Path("specs/first.lda").read_text().replace("# group", "group"))
    assert "2 groups, 2 predictors" in ldaspec("run", "specs/first.lda", "-o", "out.json").out


def test_init_writes_many_columns_as_ranges():
    names = [str(400 + number) for number in range(100)]
    rows = [",".join(f"{(row * 7 + number) % 11}.5" for number in range(100)) + f",{'ab'[row % 2]}" for row in range(6)]
    ldaspec("init", write("wide.csv", "\n".join([",".join([*names, "kind"]), *rows])), "--group", "kind")
    assert "predictors `400`..`499`\n" in Path("wide.lda").read_text()
    assert check_inputs(load_spec(Path("wide.lda"))).roles.predictors == tuple(names)


def test_init_refuses_a_wrong_column_and_never_replaces_a_spec():
    assert "did you mean `species`?" in ldaspec("init", "birds.csv", "--group", "specie").err
    write("birds.lda", "mine")
    assert ldaspec("init", "birds.csv").status == 2
    assert Path("birds.lda").read_text() == "mine"


def test_the_shell_completes_commands_and_templates():
    def offered(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1), "_LDASPEC_COMPLETE": "bash_complete"}
        return ldaspec_process(env=os.environ | words).out.split()

    assert "_LDASPEC_COMPLETE=zsh_complete" in ldaspec_process("completion", "zsh").out
    assert offered("ldaspec ch") == ["plain,check"]
    assert offered("ldaspec run --template te") == ["plain,teaching"]


def test_the_pre_commit_hooks_and_the_ci_recipe_run():
    write("birds.lda", BIRDS + 'report "out.json"\nexpect data.rows_used  ==  31\n')
    for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()):
        # pre-commit tells no hook of a deleted file, and no pattern of names covers all that a spec can read.
        assert hook.get("always_run") or hook["id"] == "ldaspec-fmt"
        files = ["birds.lda"] if hook.get("pass_filenames", True) else []
        assert ldaspec(*hook["entry"].split()[1:], *hook.get("args", []), *files).status == 0
    page = (ROOT / "docs/editors-and-ci.md").read_text(encoding="utf-8")
    workflow = yaml.safe_load(page.rpartition("```yaml")[2].partition("```")[0])
    commands = [step.get("run", "").split() for step in workflow["jobs"]["reports"]["steps"]]
    assert [ldaspec(*words[1:]).status for words in commands if words[:1] == ["ldaspec"]] == [0, 1]
    assert Path("reports/out.json").exists()


def test_a_label_cannot_send_control_codes_to_the_terminal():
    done = ldaspec("check", write("birds.lda", BIRDS + "id `\x1b]0;title\x07`"))
    assert done.status == 2
    assert not {"\x1b", "\x07"} & set(done.err)


def test_redirected_output_is_utf8_whatever_the_code_page():
    spec = write("birds.lda", BIRDS + 'title "Größe Λ"')
    done = ldaspec_process("plan", spec, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, encoding="utf-8")
    assert (done.status, done.err) == (0, "")
    assert "Größe Λ" in done.out


def test_wildcards_that_the_shell_left_are_expanded_but_brackets_are_not():
    for name in ("run [1]/a.lda", "run [1]/b.lda", "run 1/c.lda"):
        write(name, 'data "../birds.csv"\ngroup species\n')
    assert ldaspec("check", "run [1]/*.lda").out == "Checked 2 specs: no mistakes.\n"
    assert ldaspec("fmt", "run*/?.lda").out == "3 files already formatted.\n"
    assert ldaspec("plan", "*/c.*").out.startswith("Plan for c")
    assert "name one of them" in ldaspec("plan", "*/*.lda").err
    assert "no file matches *.lda" in ldaspec("run", "*.lda").err
    # A pattern of data is one argument, which stands for all of its files.
    assert ldaspec("init", "bird*.csv", "--group", "species").status == 0
    assert 'data "bird*.csv"' in Path("bird.lda").read_text()


@pytest.mark.parametrize(
    ("platform", "name", "typed"),
    [
        ("win32", "birds.lda", "birds.lda"),
        ("win32", "my birds.lda", '"my birds.lda"'),
        ("win32", "R&D,(1).lda", '"R&D,(1).lda"'),
        ("win32", "wren's.lda", '"wren\'s.lda"'),
        ("linux", "my birds.lda", "'my birds.lda'"),
        ("linux", "-a.lda", os.path.join(".", "-a.lda")),
    ],
)
def test_a_suggested_command_has_the_quotes_of_the_shell(monkeypatch, platform, name, typed):
    monkeypatch.setattr("sys.platform", platform)
    assert shell_word(Path(name)) == typed


def test_the_time_left_follows_the_pace_of_the_step():
    step = StepProgress("Starting", began=0).after("Folds", 0, 1, now=5)
    assert step.caption(now=8) == "Folds, 3 s so far"
    step = step.after("Folds", 10, 100, now=25)
    assert [step.caption(now) for now in (25, 26)] == ["Folds 10%, about 3 min left"] * 2
    step = step.after("Folds", 80, 100, now=165)
    assert [step.caption(now) for now in (165, 166, 999)] == [f"Folds 80%, about {s} s left" for s in (40, 39, 38)]
    second_pass = step.after("Folds", 1, 10, now=200).after("Folds", 2, 10, now=201)
    assert second_pass.caption(now=201) == "Folds 20%, about 8 s left"


@pytest.mark.parametrize(("before", "columns"), [("a ", 2), ("\ta ", 6), ("翼 ", 3), ("e\u0301 ", 2), ("x" * 500, 41)])
def test_carets_stand_under_the_mistake(before, columns):
    source = SourceText("s", f"first\n{before}bad {'y' * 500}")
    lines = unstyle(render(Diagnostic("m", Span(source, 6 + len(before), 9 + len(before))))).splitlines()
    assert lines[-1] == "  | " + " " * columns + "^^^"
    assert len(lines[-2]) < 120
