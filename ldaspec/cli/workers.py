"""Runs specs side by side in worker processes."""

import gc
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from multiprocessing.connection import wait

from ldaspec.cli.jobs import Job
from ldaspec.cli.outcomes import Outcome, run_job
from ldaspec.cli.status import Status
from ldaspec.cli.terminal import progress_bar

# Forked workers share the libraries that the parent has loaded. macOS's system libraries don't survive a fork.
_FORKS = sys.platform == "linux"
# A small PDF leaves 30 MB of garbage that would take a sixth of its time to collect, so workers retire instead.
_JOBS_FOR_EACH_WORKER = 12
_WORTH_COLLECTING_SECONDS = 2
_SECONDS_TO_UNWIND = 3


def run_in_parallel(jobs: Sequence[Job], processes: int | None) -> dict[Job, Outcome]:
    if not jobs:
        return {}
    if _FORKS:
        _load_libraries(jobs)
    from ldaspec.engine.executors import Threads

    cores = Threads().count
    processes = min(processes or cores, len(jobs))
    outcomes: dict[Job, Outcome] = {}
    step, threads = _JOBS_FOR_EACH_WORKER * processes, max(1, cores // processes)
    for start in range(0, len(jobs), step):
        outcomes |= _run_in_pool(jobs[start : start + step], processes, threads, start, len(jobs))
    # A worker that is killed takes its pool down. Running the rest one at a time shows whose it was.
    for job in jobs:
        if job not in outcomes:
            alert = f"error: the process that ran {job.path} was killed, perhaps for want of memory"
            killed = Outcome(Status.OUR_FAULT, "killed", alerts=(alert,))
            outcomes[job] = _run_in_pool([job], 1, cores).get(job, killed)
    return outcomes


def _load_libraries(jobs: Sequence[Job]) -> None:
    from ldaspec.report.formats.pdf import PangoMissing, load_weasyprint

    suffixes = {report.file.path.suffix.lower() for job in jobs for report in job.draft.spec.reports}
    import_module("ldaspec.api")
    if suffixes & {".html", ".pdf", ".docx"}:
        import_module("ldaspec.report.templating.rendering")
    if ".pdf" in suffixes:
        with suppress(PangoMissing):
            load_weasyprint()
    gc.freeze()


def _run_in_pool(
    jobs: Sequence[Job], processes: int, threads: int, done: int = 0, total: int = 1
) -> dict[Job, Outcome]:
    outcomes: dict[Job, Outcome] = {}
    context = multiprocessing.get_context("fork" if _FORKS else "spawn")
    with ProcessPoolExecutor(processes, context, initializer=_start_worker) as pool:
        try:
            # A copy of a job travels without its parsed spec, which is quicker to parse again than to pickle.
            futures = {pool.submit(_work, replace(job), threads): job for job in jobs}
            with progress_bar(not jobs[0].options.quiet) as progress:
                for future in as_completed(futures):
                    with suppress(BrokenProcessPool):
                        outcomes[futures[future]] = future.result()
                    if progress:
                        progress("Running the specs", done + len(outcomes), total)
        except BrokenProcessPool:
            pass
        except (KeyboardInterrupt, SystemExit):
            _stop_workers()
            raise
    return outcomes


def _stop_workers() -> None:
    workers = multiprocessing.active_children()
    for worker in workers:
        worker.terminate()
    # Python drops an exception that is raised in a finalizer, and that worker would carry on.
    deadline = time.monotonic() + _SECONDS_TO_UNWIND
    for worker in workers:
        if not wait([worker.sentinel], deadline - time.monotonic()):
            worker.kill()


def _start_worker() -> None:
    """The parent hears Ctrl-C for all, and passes it on as SIGTERM."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _unwind)


def _unwind(*_: object) -> None:
    # The pool sends the signal again when another worker dies, which must not cut the cleaning up short.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(Status.TERMINATED)


def _work(job: Job, threads: int) -> Outcome:
    try:
        start = time.monotonic()
        outcome = run_job(job, threads=threads)
        if time.monotonic() - start > _WORTH_COLLECTING_SECONDS:
            gc.collect()
        return outcome
    except SystemExit:
        # The temporary files are gone by now. The pool would catch this, and go on to the next spec.
        os._exit(Status.TERMINATED)
