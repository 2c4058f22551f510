"""Runs one spec, and keeps what there is to say about it in a form that can leave a worker process."""

from collections.abc import Sequence
from pathlib import Path

from ldaspec.analyses.result_set import ResultSet
from ldaspec.cli.failures import apology, mistakes_behind
from ldaspec.cli.progress import progress_bar
from ldaspec.cli.run.jobs import Job, require_suffix
from ldaspec.cli.startup import load_numpy
from ldaspec.cli.status import Status
from ldaspec.cli.terminal import complain, indented, paint, say, short_path, show_diagnostics
from ldaspec.errors import Diagnostic
from ldaspec.immutable import immutable
from ldaspec.language.statements.outputs import TABLE_SUFFIXES, CaseFile
from ldaspec.running.inputs import sound_spec
from ldaspec.syntax.values import Word
from ldaspec.wording import counted, listed

_MOST_WARNINGS = 5


@immutable
class JobSummary:
    """What a run prints. `brief` is its cell in the table of many specs; `alerts` come even under `--quiet`."""

    status: Status
    brief: str
    title: str = ""
    lines: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    alerts: tuple[str, ...] = ()

    def show(self, quiet: bool) -> None:
        if self.lines and not quiet:
            say("\n".join([paint(self.title, ""), *map(indented, self.lines)]))
        for alert in self.alerts:
            complain(alert)
        show_diagnostics(self.diagnostics)


def refused(*diagnostics: Diagnostic) -> JobSummary:
    return JobSummary(Status.BAD_INPUT, diagnostics[0].message, diagnostics=diagnostics)


def run_job(job: Job, shows_progress: bool, threads: int | None = None) -> JobSummary:
    try:
        spec = sound_spec(job.draft)
        with progress_bar(shows_progress) as progress:
            load_numpy()
            from ldaspec.api import run

            results = run(spec, scheduler=job.options.scheduler, threads=threads, progress=progress)
            progress("Writing the outputs", 0, 0)
            return _summary(results, results.write_outputs(progress))
    except MemoryError:
        return refused(Diagnostic(f"there isn't enough memory to run {job.path}"))
    except Exception as error:
        if mistakes := mistakes_behind(error):
            return refused(*mistakes)
        return JobSummary(Status.OUR_FAULT, "a fault in ldaspec", alerts=(f"{job.path}: {apology(error)}",))


def apply_saved_rule(model: Path, data: Path, output: Path, keep: Sequence[str], decimal: str, quiet: bool) -> Status:
    require_suffix(output, TABLE_SUFFIXES)
    to = CaseFile(
        output.absolute(), str(output), tuple("all" if name == "all" else Word(name) for name in keep), decimal
    )
    with progress_bar(not quiet) as progress:
        load_numpy()
        from ldaspec.api import apply_rule

        results = apply_rule(model, data, to, progress)
        summary = _summary(results, [to.path])
    summary.show(quiet)
    return summary.status


def _summary(results: ResultSet, written: Sequence[Path]) -> JobSummary:
    from ldaspec.report.topics.overview.verdict import further_answers, verdict

    warnings = [notice.message for notice in results.notices if notice.level == "warning"]
    failed = [check for check in results.checks if not check.passed]
    lines = [*filter(None, [_extent(results)]), verdict(results), *further_answers(results)]
    lines += [f"{paint('warning', 'yellow')}: {message}" for message in warnings[:_MOST_WARNINGS]]
    if len(warnings) > _MOST_WARNINGS:
        lines.append(f"The report has {counted(len(warnings) - _MOST_WARNINGS, 'more warning')}.")
    checks = f"{len(results.checks) - len(failed)} of {counted(len(results.checks), 'check')} passed"
    if results.checks:
        lines.append(paint(f"{checks}.", "red" if failed else "green"))
    if written:
        lines.append(f"Wrote {listed(map(short_path, written), most=6)}")
    brief = [
        _headline(results),
        checks if results.checks else "",
        counted(len(warnings), "warning") if warnings else "",
    ]
    return JobSummary(
        Status.DIFFERENT if failed else Status.DONE,
        "; ".join(filter(None, brief)),
        results.spec.title,
        tuple(lines),
        tuple(check.diagnostic or Diagnostic(f"`expect {check.expression}` failed") for check in failed),
    )


def _extent(results: ResultSet) -> str:
    read, used, predictors = (results.values.get(f"data.{name}") for name in ("rows_read", "rows_used", "predictors"))
    if not isinstance(read, int) or not isinstance(used, int):
        return ""
    parts = [counted(used, "row") if used == read else f"{used:,} of {counted(read, 'row')}"]
    if results.parts:
        parts.append(counted(len(results.tables["split.summary"].rows), "part"))
    if results.groups:
        parts.append(counted(len(results.groups), "group"))
    if isinstance(predictors, list):
        parts.append(counted(len(predictors), "predictor"))
    return f"{', '.join(parts)}."


def _headline(results: ResultSet) -> str:
    """The main method's accuracy on cases that it wasn't fitted to."""
    from ldaspec.report.findings import Findings

    findings = Findings(results)
    if findings.headline and findings.headline.kind != "training":
        name = f"{findings.main}.{findings.headline.name}.accuracy"
        return f"{name} {findings.value(name):.1%}"
    return _extent(results).removesuffix(".")
