"""The package works outside the checkout. Its dependencies come from the test's own environment."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, SPECS


def call(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def checkout(tmp_path):
    copy = tmp_path / "checkout"
    for name in ("ldaspec", "grammars", "templates"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


def wheel_from_sdist(checkout):
    call(sys.executable, "-m", "build", "--no-isolation", checkout)
    return next(checkout.glob("dist/*.whl"))


def git_url(checkout):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        call("git", *arguments, cwd=checkout)
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize("source", [wheel_from_sdist, git_url])
def test_an_installed_copy_turns_data_and_group_into_both_reports(source, checkout, tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--no-compile",
    ]
    call(*install, "--target", site, source(checkout))
    shutil.rmtree(checkout, ignore_errors=True)
    work.mkdir()
    shutil.copy(SPECS / "data/iris.csv", work)
    (work / "iris.lda").write_text('data "iris.csv"\ngroup Species\n')
    options = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site)}}
    origins = "import ldaspec.grammars as g, ldaspec.templates as t; print(g.__file__); print(t.__file__)"
    assert all(line.startswith(str(site)) for line in call(sys.executable, "-c", origins, **options).splitlines())
    call(sys.executable, "-m", "ldaspec", "run", "iris.lda", **options)
    assert "virginica" in (work / "iris.html").read_text("utf-8")
    assert (work / "iris.pdf").read_bytes().startswith(b"%PDF")
