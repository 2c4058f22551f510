"""Runs or checks several specs: none may overwrite another's files, and one failure doesn't stop the rest."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product

from ldaspec.cli.jobs import Job
from ldaspec.cli.outcomes import Outcome, refused, run_job
from ldaspec.cli.status import Status
from ldaspec.cli.terminal import aligned, paint, progress_bar, say, show_diagnostics
from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.language.files import data_files, file_identity, other_inputs, outputs_of
from ldaspec.report.formats.warm import warm_up
from ldaspec.running.inputs import check_draft
from ldaspec.syntax.values import File
from ldaspec.wording import counted, listed

_VERDICTS = {
    Status.DONE: paint("ok", "green"),
    Status.DIFFERENT: paint("failed", "red"),
    Status.BAD_INPUT: paint("error", "red"),
    Status.OUR_FAULT: paint("error", "red"),
}


def run_jobs(jobs: Sequence[Job], processes: int | None = None) -> Status:
    quiet = jobs[0].options.quiet
    if len(jobs) == 1:
        return run_alone(jobs[0])
    from ldaspec.cli.workers import run_in_parallel

    outcomes = {job: refused(*found) for job, found in clashes(jobs).items()}
    producers = _rule_producers(jobs)
    run_first = [job for job in jobs if job not in outcomes and job not in producers]
    outcomes |= run_in_parallel(run_first, processes)
    for job, producer in producers.items():
        if producer not in outcomes or outcomes[producer].status > Status.DIFFERENT:
            message = f"{job.path} wasn't run, because {producer.path}, which saves its rule, failed"
            outcomes.setdefault(job, refused(Diagnostic(message)))
    outcomes |= run_in_parallel([job for job in producers if job not in outcomes], processes)
    for job in jobs:
        outcomes[job].show(quiet=True)
    if not quiet:
        say(_table({job: outcomes[job] for job in jobs}))
    return max(outcome.status for outcome in outcomes.values())


def run_alone(job: Job) -> Status:
    warm_up(() if job.draft.diagnostics else [report.file.path for report in job.draft.spec.reports])
    with progress_bar(not job.options.quiet) as progress:
        outcome = run_job(job, progress)
    outcome.show(job.options.quiet)
    return outcome.status


def check_jobs(jobs: Sequence[Job]) -> Status:
    found, producers = clashes(jobs), _rule_producers(jobs)
    for job in jobs:
        try:
            # A rule that another of the specs has yet to save can't be looked for.
            if job in producers:
                job.draft.finished()
            else:
                check_draft(job.draft)
        except LdaspecError as error:
            found[job] += error.diagnostics
    # A mistake in a shared file is shown once, not for each spec that includes it.
    mistakes = dict.fromkeys(diagnostic for job in jobs for diagnostic in found.get(job, ()))
    show_diagnostics(mistakes)
    if not jobs[0].options.quiet:
        checked = str(jobs[0].path) if len(jobs) == 1 else counted(len(jobs), "spec")
        say(f"Checked {checked}: {counted(len(mistakes), 'mistake') if mistakes else 'no mistakes'}.")
    return Status.BAD_INPUT if mistakes else Status.DONE


def _written(job: Job) -> Iterator[File]:
    yield from outputs_of(job.draft.spec)
    yield from {report.figures for report in job.draft.spec.reports if report.figures}


def clashes(jobs: Sequence[Job]) -> defaultdict[Job, list[Diagnostic]]:
    """For each spec, its outputs that another spec also writes, or reads as data."""
    writers: dict[Hashable, list[Job]] = defaultdict(list)
    readers: dict[Hashable, list[Job]] = defaultdict(list)
    for job in jobs:
        spec = job.draft.spec
        for file in _written(job):
            writers[file_identity(file.path)].append(job)
        for file in [*data_files(spec), *(other for other in other_inputs(spec) if other != spec.use)]:
            readers[file_identity(file.path)].append(job)
    found: defaultdict[Job, list[Diagnostic]] = defaultdict(list)
    for job in jobs:
        for file, (users, verb) in product(_written(job), [(writers, "also written"), (readers, "read")]):
            if others := [str(other.path) for other in users[file_identity(file.path)] if other != job]:
                message = f"{job.path} would write {file.written}, which is {verb} by {listed(others, most=3)}"
                found[job].append(Diagnostic(message, file.span, help="give the output another name"))
    return found


def _rule_producers(jobs: Sequence[Job]) -> dict[Job, Job]:
    """For each spec whose `use` is another's `save`, that other one, which has to run first."""
    savers = {file_identity(saved.path): job for job in jobs if (saved := job.draft.spec.save)}
    users = {job: file_identity(used.path) for job in jobs if (used := job.draft.spec.use)}
    return {job: savers[rule] for job, rule in users.items() if savers.get(rule, job) != job}


def _table(outcomes: dict[Job, Outcome]) -> str:
    rows = [
        [str(job.path), _VERDICTS[outcome.status], outcome.brief.partition("\n")[0]]
        for job, outcome in outcomes.items()
    ]
    statuses = [min(outcome.status, Status.BAD_INPUT) for outcome in outcomes.values()]
    words = {Status.DONE: "ok", Status.DIFFERENT: "failed a check", Status.BAD_INPUT: "stopped with an error"}
    totals = [f"{statuses.count(status)} {word}" for status, word in words.items() if status in statuses]
    return f"{aligned(rows)}\n\n{counted(len(outcomes), 'spec')}: {', '.join(totals)}."
