"""`run --watch`: runs a spec again whenever one of its inputs changes.

The few files that matter are polled. Unlike change events, that misses nothing during a run, and works for
files and folders that don't exist yet.
"""

import gc
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ldaspec.cli.run.batch import clashes, run_alone
from ldaspec.cli.run.jobs import Job, Options, find_jobs, spec_files
from ldaspec.cli.terminal import say, show_diagnostics
from ldaspec.errors import LdaspecError

_POLL_SECONDS = 0.25
_Stamps = dict[Path, tuple[int, int]]


def run_on_changes(paths: Sequence[Path], options: Options) -> NoReturn:
    jobs = find_jobs(paths, options)
    last_run: dict[Job, _Stamps] = {}
    while True:
        listing, refusals = _listing(paths), clashes(jobs)
        stamps: dict[Job, _Stamps] = {}
        for job in sorted(jobs, key=lambda job: bool(job.producer)):
            stamps[job] = _stamps(job)
            if stamps[job] == last_run.get(job):
                continue
            if job in refusals:
                show_diagnostics(refusals[job])
            else:
                run_alone(job)
        last_run = stamps
        gc.collect()  # a run's cycles would hold its data for as long as the watch is idle
        if not options.quiet:
            say(f"[{time.strftime('%H:%M:%S')}] Watching for changes. Ctrl-C stops.")
        _wait_for_change(paths, listing, stamps)
        try:
            jobs = find_jobs(paths, options)
        except LdaspecError as error:
            show_diagnostics(error.diagnostics)
            jobs = []


def _wait_for_change(paths: Sequence[Path], listing: list[Path], stamps: dict[Job, _Stamps]) -> None:
    """Returns once something has changed and then held still, so that a file isn't read half written."""
    before = previous = current = (listing, stamps)
    while current == before or current != previous:
        time.sleep(_POLL_SECONDS)
        previous, current = current, (_listing(paths), {job: _stamps(job) for job in stamps})


def _listing(paths: Sequence[Path]) -> list[Path]:
    with suppress(LdaspecError):
        return list(spec_files(paths))
    return []


def _stamps(job: Job) -> _Stamps:
    stamps: _Stamps = {}
    for path in job.inputs():
        with suppress(OSError):
            status = os.stat(path)
            stamps[path] = (status.st_mtime_ns, status.st_size)
    return stamps
