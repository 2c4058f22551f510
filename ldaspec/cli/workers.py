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
from ldaspec.cli.startup import tune_process
from ldaspec.cli.status import Status
from ldaspec.cli.summary import JobSummary, run_job
from ldaspec.cli.terminal import progress_bar
from ldaspec.engine.executors import Threads

# Forked workers share the libraries that the parent has loaded. macOS's system libraries don't survive a fork.
_FORKS = sys.platform == "linux"
_SECONDS_TO_UNWIND = 3


def run_in_parallel(jobs: Sequence[Job], processes: int | None) -> dict[Job, JobSummary]:
    if not jobs:
        return {}
    if _FORKS:
        _load_libraries(jobs)
    summaries = _run_in_pool(jobs, min(processes or Threads().count, len(jobs)))
    # A worker that is killed takes its pool down. Running the rest one at a time shows whose it was.
    for job in jobs:
        if job not in summaries:
            alert = f"error: the process that ran {job.path} was killed, perhaps for want of memory"
            summaries[job] = _run_in_pool([job], 1).get(job, JobSummary(Status.OUR_FAULT, "killed", alerts=(alert,)))
    return summaries


def _load_libraries(jobs: Sequence[Job]) -> None:
    from ldaspec.report.formats.pdf import PangoMissing, load_weasyprint

    suffixes = {report.file.path.suffix.lower() for job in jobs for report in job.draft.spec.reports}
    import_module("ldaspec.api")
    if suffixes & {".html", ".pdf", ".docx"}:
        import_module("ldaspec.report.templating.rendering")
    if ".pdf" in suffixes:
        with suppress(PangoMissing):
            load_weasyprint()


def _run_in_pool(jobs: Sequence[Job], processes: int) -> dict[Job, JobSummary]:
    summaries: dict[Job, JobSummary] = {}
    threads = max(1, Threads().count // processes)
    context = multiprocessing.get_context("fork" if _FORKS else "spawn")
    with ProcessPoolExecutor(processes, context, initializer=_start_worker) as pool, suppress(BrokenProcessPool):
        try:
            # A copy of a job travels without its parsed spec, which is quicker to parse again than to pickle.
            futures = {pool.submit(_work, replace(job), threads): job for job in jobs}
            with progress_bar(not jobs[0].options.quiet) as progress:
                for future in as_completed(futures):
                    summaries[futures[future]] = future.result()
                    progress("Running the specs", len(summaries), len(jobs))
        except (KeyboardInterrupt, SystemExit):
            _stop_workers()
            raise
    return summaries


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
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _unwind)


def _unwind(*_: object) -> None:
    # The pool sends the signal again when another worker dies, which must not cut the cleaning up short.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(Status.TERMINATED)


def _work(job: Job, threads: int) -> JobSummary:
    try:
        # A run's cycles hold its data, in too few objects to set the collector off.
        gc.collect()
        return run_job(job, shows_progress=False, threads=threads)
    except SystemExit:
        # The temporary files are gone by now. The pool would catch this, and go on to the next spec.
        os._exit(Status.TERMINATED)
