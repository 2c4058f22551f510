"""Each fix that one of the command line's messages proposes is applied, and the command then works."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from command_line import BIRDS, birds_csv, commit_everything, ldaspec, posix_only, write

JSON = 'report "out.json"\n'
LATIN = os.fsdecode(b"caf\xe9") if os.name == "posix" else ""


def refusal(*arguments):
    done = ldaspec(*arguments)
    assert done.status == 2, done
    return done.err


def works(*arguments):
    done = ldaspec(*arguments)
    assert done.status == 0, done


def proposed(message, **placeholders):
    """The arguments of the command that a message gives."""
    words = shlex.split(re.search(r"(?:`|: )ldaspec ([^`\n]+)", message)[1])
    return [placeholders.get(word, word) for word in words]


def test_data_in_place_of_a_spec():
    write("raw/my birds.csv", birds_csv())
    started = ldaspec(*proposed(refusal("check", "raw/my birds.csv")))
    works(*proposed(started.out), "-o", "out.json")
    assert proposed(refusal("check", "raw/my birds.csv")) == proposed(started.out)


def test_a_folder_without_specs():
    Path("my specs").mkdir()
    works(*proposed(refusal("check", "my specs"), DATA="birds.csv"))
    works("check", "my specs")


def test_a_new_template():
    works(*proposed(ldaspec("templates", "new", "our house").out, SPEC=write("a.lda", BIRDS)), "-o", "out.html")


@pytest.mark.parametrize("command", [["run", "a.lda"], ["predict", "rule.json", "birds.csv"]])
def test_an_unknown_format(command):
    works("run", write("a.lda", BIRDS + JSON + 'save "rule.json"'))
    suffixes = re.findall(r"\.\w+", refusal(*command, "-o", "x.doc").partition("end its name in")[2])
    assert len(suffixes) >= 4
    for suffix in suffixes:
        works(*command, "-o", f"x{suffix}")


def test_one_output_for_several_specs():
    specs = [write(f"{name}.lda", BIRDS + f'report "{name}.json"') for name in "ab"]
    option = re.search(r"use `(\S+) DIR` instead", refusal("run", *specs, "-o", "x.json"))[1]
    works("run", *specs, option, "build")


@pytest.mark.parametrize(
    ("other", "output"),
    [("", 'export "birds.csv"'), ("", 'save "out.json"'), ("", 'save "x.json"'), ('export "b.csv"', 'export "b.csv"')],
)
def test_an_output_that_needs_another_name(other, output):
    Path("x.json").mkdir()
    write("other.lda", BIRDS + other)
    write("a.lda", BIRDS + JSON + output)
    assert "give the output another name" in refusal("check", ".")
    write("a.lda", BIRDS + JSON + re.sub(r'"\w+', '"renamed', output))
    works("check", ".")
    works("run", "a.lda")


def test_a_default_report_that_needs_another_name():
    Path("a.html").mkdir()
    assert "with `-o` or a `report` statement" in refusal("run", write("a.lda", BIRDS))
    works("run", "a.lda", "-o", "out.json")
    works("run", write("a.lda", BIRDS + JSON))


def test_a_rule_that_is_yet_to_be_saved():
    write("month.lda", 'use "rule.json"\npredict "birds.csv"\n' + JSON)
    assert "a spec with `save` writes the rule" in refusal("run", "month.lda")
    works("run", write("fit.lda", BIRDS + JSON + 'save "rule.json"'))
    works("run", "month.lda")


def test_a_revision_that_cannot_be_had(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    write("birds.lda", BIRDS)
    commit_everything()
    with monkeypatch.context() as patch:
        patch.chdir("..")
        assert "in the repository's folder" in refusal("diff", "HEAD:project/birds.lda", "project/birds.lda")
        patch.setenv("PATH", "")
        assert "needs git on the PATH" in refusal("diff", "HEAD:birds.lda", "birds.lda")
    works("diff", refusal("diff", ":birds.lda", "birds.lda").split()[-1], "birds.lda")
    works("diff", refusal("diff", "nowhere:birds.lda", "birds.lda").split()[-1] + ":birds.lda", "birds.lda")


def test_a_damaged_results_file():
    spec = write("a.lda", BIRDS)
    works(*proposed(refusal("diff", write("results.json", "{"), spec), SPEC=spec))
    works("diff", "results.json", spec)


def test_cases_that_cannot_be_followed():
    write("fewer.csv", re.sub(r"R1,.*\n", "", birds_csv()).replace("R3,robin", "R3,wren"))
    specs = {"a.lda": BIRDS, "b.lda": BIRDS.replace("birds", "fewer")}
    assert "give both specs an `id`" in ldaspec("diff", *(write(name, text) for name, text in specs.items())).out
    assert "R3" in ldaspec("diff", *(write(name, text + "id ring") for name, text in specs.items())).out


def test_a_fault_of_ours(monkeypatch):
    monkeypatch.setattr("ldaspec.api.run", lambda *_, **__: 1 / 0)
    monkeypatch.setenv(*re.search(r"(\w+)=(\w+) is set", ldaspec("run", write("a.lda", BIRDS + JSON)).err).groups())
    assert "Traceback" in ldaspec("run", "a.lda").err


def test_an_output_that_cannot_lie_where_it_is_named():
    assert "write it somewhere else" in refusal("run", write("a.lda", BIRDS), "-o", "birds.csv/out.json")
    works("run", "a.lda", "-o", "birds/out.json")


@posix_only
@pytest.mark.parametrize(
    ("source", "renamed", "arguments"),
    [
        ("a.lda", "NAME.lda", ["run", "NAME.lda"]),
        ("birds.csv", "NAME.csv", ["init", "NAME.csv"]),
        ("birds.csv", "NAME.csv", ["run", "a.lda", "--set", 'data "caf*.csv"']),
        ("house", "NAME", ["run", "a.lda", "--template", "NAME"]),
        ("house", "NAME", ["run", "NAME/parquet.lda"]),
    ],
)
def test_a_name_that_is_not_utf8(source, renamed, arguments):
    write("a.lda", BIRDS + 'report "out.html"')
    write("house/style.css", "")
    write("house/parquet.lda", 'data "birds.parquet"\ngroup species\n' + JSON)
    pd.read_csv("birds.csv").to_parquet("house/birds.parquet")
    shutil.move(source, renamed.replace("NAME", LATIN))
    message = refusal(*(argument.replace("NAME", LATIN) for argument in arguments))
    assert r"the name caf\xe9" in message and "rename it" in message
    shutil.move(renamed.replace("NAME", LATIN), renamed.replace("NAME", "café"))
    works(*(argument.replace("NAME", "café") for argument in arguments))


@posix_only
@pytest.mark.parametrize(("target", "words"), [("link.csv", "in a loop"), ("absent.csv", "leads to nothing")])
def test_a_broken_link_to_the_data(target, words):
    os.symlink(target, "link.csv")
    message = refusal("run", write("a.lda", 'data "link.csv"\ngroup species\n' + JSON))
    assert words in message and "point the link" in message
    os.remove("link.csv")
    os.symlink("birds.csv", "link.csv")
    works("run", "a.lda")


@posix_only
@pytest.mark.parametrize(("link", "output"), [("out.json", "out.json"), ("loop", "loop/out.json")])
def test_a_loop_of_links_in_place_of_an_output(link, output):
    os.symlink(link, link)
    assert "remove the link" in refusal("run", write("a.lda", BIRDS), "-o", output)
    os.remove(link)
    works("run", "a.lda", "-o", output)


@posix_only
@pytest.mark.parametrize(
    "arguments",
    [["run", "loop"], ["run", "a.lda", "--template", "./loop"], ["init", "birds.csv", "-o", "loop/a.lda"]],
)
def test_a_loop_of_links_anywhere_else_is_no_fault_of_ours(arguments):
    os.symlink("loop", "loop")
    write("a.lda", BIRDS)
    assert "loop" in refusal(*arguments)
