"""Runs or checks several specs: none may overwrite another's files, and one failure doesn't stop the rest."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product

from ldaspec.cli.progress import progress_bar
from ldaspec.cli.run.jobs import Job
from ldaspec.cli.run.summary import JobSummary, refused, run_job
from ldaspec.cli.status import Status
from ldaspec.cli.terminal import aligned, paint, say, show_diagnostics
from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.language.files import file_identity, outputs_of
from ldaspec.report.workers import warm_up
from ldaspec.running.inputs import check_draft
from ldaspec.syntax.values import File
from ldaspec.wording import counted, listed

# A spec's word in the table, and how the last line counts it.
_VERDICTS = {
    Status.DONE: (paint("ok", "green"), "ok"),
    Status.DIFFERENT: (paint("failed", "red"), "failed a check"),
    Status.BAD_INPUT: (paint("error", "red"), "stopped with an error"),
}


def run_jobs(jobs: Sequence[Job], processes: int | None = None) -> Status:
    if len(jobs) == 1:
        return run_alone(jobs[0])
    from ldaspec.cli.run.workers import run_in_parallel

    summaries = {job: refused(*mistakes) for job, mistakes in clashes(jobs).items()}
    summaries |= run_in_parallel([job for job in jobs if job not in summaries and not job.producer], processes)
    for job in jobs:
        if job.producer and summaries[job.producer].status > Status.DIFFERENT:
            message = f"{job.path} wasn't run, because {job.producer.path}, which saves its rule, failed"
            summaries.setdefault(job, refused(Diagnostic(message)))
    summaries |= run_in_parallel([job for job in jobs if job not in summaries], processes)
    for job in jobs:
        summaries[job].show(quiet=True)
    if not jobs[0].options.quiet:
        say(_table({job: summaries[job] for job in jobs}))
    return max(summary.status for summary in summaries.values())


def run_alone(job: Job) -> Status:
    warm_up(() if job.draft.diagnostics else [report.engine for report in job.draft.spec.reports if report.is_pdf])
    summary = run_job(job, shows_progress=not job.options.quiet)
    summary.show(job.options.quiet)
    return summary.status


def check_jobs(jobs: Sequence[Job]) -> Status:
    by_job = clashes(jobs)
    with progress_bar(not jobs[0].options.quiet) as progress:
        for done, job in enumerate(jobs):
            progress("Checking", done, len(jobs))
            try:
                # A rule that another of the specs has yet to save can't be looked for.
                if job.producer:
                    job.draft.finished()
                else:
                    check_draft(job.draft)
            except LdaspecError as error:
                by_job[job] += error.diagnostics
    # A mistake in a shared file is shown once, not for each spec that includes it.
    mistakes = dict.fromkeys(diagnostic for job in jobs for diagnostic in by_job[job])
    show_diagnostics(mistakes)
    if not jobs[0].options.quiet:
        checked = str(jobs[0].path) if len(jobs) == 1 else counted(len(jobs), "spec")
        say(f"Checked {checked}: {counted(len(mistakes), 'mistake') if mistakes else 'no mistakes'}.")
    return Status.BAD_INPUT if mistakes else Status.DONE


def _written(job: Job) -> Iterator[File]:
    yield from outputs_of(job.draft.spec)
    yield from {report.figures for report in job.draft.spec.reports if report.figures}


def clashes(jobs: Sequence[Job]) -> defaultdict[Job, list[Diagnostic]]:
    """For each spec, its outputs that another spec also writes, or reads."""
    writers: dict[Hashable, list[Job]] = defaultdict(list)
    readers: dict[Hashable, list[Job]] = defaultdict(list)
    for job in jobs:
        rule = job.draft.spec.use
        for file in _written(job):
            writers[file_identity(file.path)].append(job)
        for path in job.inputs():
            if not (rule and job.producer and path == rule.path):
                readers[file_identity(path)].append(job)
    mistakes: defaultdict[Job, list[Diagnostic]] = defaultdict(list)
    for job in jobs:
        for file, (users, verb) in product(_written(job), [(writers, "also written"), (readers, "read")]):
            if others := [str(other.path) for other in users[file_identity(file.path)] if other != job]:
                message = f"{job.path} would write {file.written}, which is {verb} by {listed(others, most=3)}"
                mistakes[job].append(Diagnostic(message, file.span, help="give the output another name"))
    return mistakes


def _table(summaries: dict[Job, JobSummary]) -> str:
    statuses = {job: min(summary.status, Status.BAD_INPUT) for job, summary in summaries.items()}
    rows = [[str(job.path), _VERDICTS[statuses[job]][0], summaries[job].brief.partition("\n")[0]] for job in summaries]
    totals = [f"{count} {_VERDICTS[status][1]}" for status, count in sorted(Counter(statuses.values()).items())]
    return f"{aligned(rows)}\n\n{counted(len(summaries), 'spec')}: {', '.join(totals)}."
