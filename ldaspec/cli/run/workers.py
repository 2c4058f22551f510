"""Runs specs side by side in worker processes."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection, wait

from ldaspec.cli.progress import progress_bar
from ldaspec.cli.run.jobs import Job
from ldaspec.cli.run.summary import JobSummary, run_job
from ldaspec.cli.shutdown import at_end, end_on_signals
from ldaspec.cli.startup import load_numpy, tune_process
from ldaspec.cli.status import Status
from ldaspec.engine.executors import Threads
from ldaspec.report.staging import abandon_outputs

# Forked workers share the libraries that the parent has loaded. macOS's system libraries don't survive a fork.
_FORKS = sys.platform == "linux"
_SECONDS_TO_CLEAN_UP = 2
_LABEL = "Running the specs"


def run_in_parallel(jobs: Sequence[Job], processes: int | None) -> dict[Job, JobSummary]:
    if not jobs:
        return {}
    if _FORKS:
        _load_libraries(jobs)
    # If a signal ends this process, Python's helper removes the pool's semaphores, and needn't say so.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    summaries = _run_in_pool(jobs, min(processes or Threads().count, len(jobs)))
    # A worker that is killed takes its pool down. Running the rest one at a time shows whose it was.
    for job in jobs:
        if job not in summaries:
            alert = f"error: the process that ran {job.path} was killed, perhaps for want of memory"
            summaries[job] = _run_in_pool([job], 1).get(job, JobSummary(Status.OUR_FAULT, "killed", alerts=(alert,)))
    return summaries


def _load_libraries(jobs: Sequence[Job]) -> None:
    from ldaspec.report.formats.pdf import load_engine

    suffixes = {report.file.path.suffix.lower() for job in jobs for report in job.draft.spec.reports}
    load_numpy()
    import_module("ldaspec.api")
    if suffixes & {".html", ".pdf", ".docx"}:
        import_module("ldaspec.report.templating.rendering")
    for engine in {report.engine for job in jobs for report in job.draft.spec.reports if report.is_pdf}:
        load_engine(engine)


def _run_in_pool(jobs: Sequence[Job], processes: int) -> dict[Job, JobSummary]:
    summaries: dict[Job, JobSummary] = {}
    threads = max(1, Threads().count // processes)
    context = multiprocessing.get_context("fork" if _FORKS else "spawn")
    # `terminate` would give a worker on Windows no chance to clean up, so they are told through a pipe.
    dismissal, dismiss = context.Pipe(duplex=False)
    at_end(partial(_stop_workers, dismiss))
    with (
        dismiss,
        ProcessPoolExecutor(processes, context, _start_worker, (dismissal,)) as pool,
        suppress(BrokenProcessPool),
    ):
        # A copy of a job travels without its parsed spec, which is quicker to parse again than to pickle.
        futures = {pool.submit(_work, replace(job), threads): job for job in jobs}
        with progress_bar(not jobs[0].options.quiet, _LABEL) as progress:
            for future in as_completed(futures):
                summaries[futures[future]] = future.result()
                progress(_LABEL, len(summaries), len(jobs))
    return summaries


def _stop_workers(dismiss: Connection) -> None:
    workers = multiprocessing.active_children()
    dismiss.send_bytes(b"stop")  # none of them reads it, so all of them see it
    deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
    for worker in workers:
        if not wait([worker.sentinel], max(0, deadline - time.monotonic())):
            worker.kill()


def _start_worker(dismissal: Connection) -> None:
    tune_process()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # even if the parent ignores it
    end_on_signals(announce=False)
    at_end(abandon_outputs)
    threading.Thread(target=_stop_with_parent, args=(dismissal,), daemon=True).start()


def _stop_with_parent(dismissal: Connection) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    with suppress(OSError):  # on Windows, the pipe breaks when the parent dies
        wait([parent.sentinel, dismissal])
    signal.raise_signal(signal.SIGTERM)


def _work(job: Job, threads: int) -> JobSummary:
    # A run's cycles hold its data, in too few objects to set the collector off.
    gc.collect()
    return run_job(job, shows_progress=False, threads=threads)
