"""Runs the command line as a user would, in a folder with a small generated data file."""

import io
import random
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest

from ldaspec.cli.main import dispatch

BIRDS = 'data "birds.csv"\ngroup species\n'
COMMAND = [sys.executable, "-m", "ldaspec"]
posix_only = pytest.mark.skipif(sys.platform != "linux", reason="uses signals, links, terminals or fork")


class Done(NamedTuple):
    status: int
    out: str
    err: str


def ldaspec(*arguments):
    """In this process, which saves importing the libraries again."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = dispatch([str(argument) for argument in arguments])
    return Done(status, out.getvalue(), err.getvalue())


def ldaspec_process(*arguments, **options):
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=120, **options)
    return Done(done.returncode, done.stdout, done.stderr)


def patched_process(patch, *arguments, **options):
    """The real entry point, after a few lines that make a run slow or fatal at a chosen moment."""
    code = f"import os, signal, time, ldaspec.api, ldaspec.cli.main\n{patch}\nldaspec.cli.main.main()"
    return subprocess.Popen([sys.executable, "-c", code, *arguments], **options)


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8", newline="")
    return Path(name)


def birds_csv():
    """Generated: 15 robins, R1 to R15, with wings near 70, and 15 wrens, W1 to W15, near 50. They never overlap."""
    rng = random.Random(1)
    rows = [
        f"{species[0].upper()}{number},{species},{wing + rng.uniform(-3, 3):.1f},{rng.uniform(45, 55):.1f}\n"
        for species, wing in (("robin", 70), ("wren", 50))
        for number in range(1, 16)
    ]
    return "ring,species,wing,tail\n" + "".join(rows)


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout


def commit_everything():
    git("init", "--quiet")
    git("add", "--all")
    git("commit", "--quiet", "--message", "Analysis")
