"""Runs a command, and measures its time and its peak memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
LDASPEC = str(Path(sys.executable).with_name("ldaspec"))


@dataclass(frozen=True)
class Measured:
    """`mebibytes` is the peak of the largest process."""

    seconds: float
    mebibytes: float
    answer: float | None = None


def whole_process(folder, *command):
    """The last line that a command prints may be JSON with its `answer`, and with `seconds` if it timed itself."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = output.read()
    if process.returncode:
        raise RuntimeError(f"{command} ended with {process.returncode}:\n{printed[-2000:]}")
    last = printed.strip().rpartition("\n")[2]
    reported = json.loads(last) if last.startswith("{") else {}
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Measured(reported.get("seconds", seconds), mebibytes, reported.get("answer"))


def job(folder, name, *arguments):
    """One of the functions in jobs.py, in a process of its own."""
    return whole_process(folder, sys.executable, HERE / "jobs.py", name, *arguments)


def generated(folder, rows, predictors, groups, suffix, seed=1):
    """The name of a generated file in the folder. Another process makes it, so that this one stays small."""
    name = f"{rows}x{predictors}x{groups}{suffix}"
    if not (folder / name).exists():
        whole_process(folder, sys.executable, HERE / "make_data.py", name, rows, predictors, groups, seed)
    return name
