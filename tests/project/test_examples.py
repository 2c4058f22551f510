"""Every spec in `specs/`, and every example in the README and the manual, runs."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from support import ROOT, SPECS

import ldaspec
from ldaspec.language.layout import laid_out
from ldaspec.syntax.parse import source_text

FENCE = re.compile(r"^```(lda|python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if FENCE.search(page.read_text("utf-8"))
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(SPECS, tmp_path / "specs")
    monkeypatch.chdir(tmp_path / "specs")
    return tmp_path / "specs"


@pytest.mark.parametrize("spec", sorted(SPECS.glob("*.lda")), ids=lambda path: path.stem)
def test_an_example_gives_the_figures_that_it_expects(spec, tmp_path):
    results = ldaspec.run(spec)
    assert results.checks
    assert [check.expression for check in results.checks if not check.passed] == []
    results.write(tmp_path / "report.html")


def test_the_monthly_example_passes_its_checks(folder):
    for name in ("fit", "month"):
        results = ldaspec.run(folder / f"monthly/{name}.lda")
        assert results.passed
        results.write_outputs()
    # R's MASS::lda assigns the batch in the same way.
    assert list(results["lda.new.by_group"]["n"]) == [15, 10, 32]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_the_examples_of_a_page_run_in_order(page, folder):
    """A spec whose first line is a comment with a file name is saved under that name for the examples after it."""
    namespace = {}
    for language, code in FENCE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, namespace)
        elif language == "console":
            for command in re.findall(r"^\$ (ldaspec .*)$", code, re.MULTILINE):
                done = subprocess.run(
                    [sys.executable, "-m", *shlex.split(command, comments=True)], capture_output=True, text=True
                )
                # `diff` and `fmt --check` end with 1 when they find something.
                assert done.returncode in ((0, 1) if re.search("diff|--check", command) else (0,)), (
                    command,
                    done.stderr,
                )
        else:
            run_spec(code, folder)


def run_spec(code, folder):
    if named := re.match(r"# (\S+\.lda)\n", code):
        (folder / named[1]).write_text(code, "utf-8")
    if not re.search(r"^(data|use) ", code, re.MULTILINE):
        assert laid_out(source_text("example", code))
        return
    results = ldaspec.run(ldaspec.parse(code, folder=folder))
    assert results.passed, code
    results.write_outputs()
