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
from ldaspec.errors import Diagnostic, SourceText, Span
from ldaspec.language.load import load_spec
from ldaspec.running.inputs import check_inputs

HEAVY = {"numpy", "pyarrow", "scipy", "pandas", "matplotlib", "weasyprint", "sklearn", "jinja2", "pygls"}


@pytest.mark.parametrize("arguments", [["--help"], ["fmt", "birds.lda"], ["check", "birds.lda"]])
def test_quick_commands_import_nothing_heavy(arguments):
    write("birds.lda", BIRDS)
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


def test_output_survives_a_terminal_that_knows_only_ascii():
    done = ldaspec_process(
        "plan",
        write("birds.lda", BIRDS + 'title "Größe Λ"'),
        env=os.environ | {"PYTHONIOENCODING": "latin-1"},
        errors="replace",
    )
    assert (done.status, done.err) == (0, "")


@pytest.mark.parametrize(("before", "columns"), [("a ", 2), ("\ta ", 6), ("翼 ", 3), ("e\u0301 ", 2), ("x" * 500, 41)])
def test_carets_stand_under_the_mistake(before, columns):
    source = SourceText("s", f"first\n{before}bad {'y' * 500}")
    lines = unstyle(render(Diagnostic("m", Span(source, 6 + len(before), 9 + len(before))))).splitlines()
    assert lines[-1] == "  | " + " " * columns + "^^^"
    assert len(lines[-2]) < 120
