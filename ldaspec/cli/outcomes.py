"""Runs one spec, and keeps what there is to say about it in a form that can leave a worker process."""

import gc
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ldaspec.analyses.result_set import ResultSet
from ldaspec.cli.jobs import Job, require_suffix
from ldaspec.cli.status import Status
from ldaspec.cli.terminal import (
    Progress,
    apology,
    complain,
    indented,
    paint,
    progress_bar,
    say,
    short_path,
    show_diagnostics,
)
from ldaspec.data.digests import head_start
from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.language.statements.outputs import TABLE_SUFFIXES
from ldaspec.running.inputs import sound_spec
from ldaspec.wording import counted, listed

_MOST_WARNINGS = 5
_SHORT_RUN_SECONDS = 2.0


@dataclass(frozen=True)
class Outcome:
    """`brief` is its cell in the table of many specs. `alerts` are printed even under `--quiet`."""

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


def refused(*diagnostics: Diagnostic) -> Outcome:
    return Outcome(Status.BAD_INPUT, diagnostics[0].message, diagnostics=diagnostics)


def run_job(job: Job, progress: Progress | None = None, threads: int | None = None) -> Outcome:
    try:
        spec = sound_spec(job.draft)
        with collector_resting(), head_start(spec.data.file.path if spec.data else None):
            from ldaspec.api import run

            results = run(spec, scheduler=job.options.scheduler, threads=threads, progress=progress)
            if progress:
                progress("Writing the reports", 0, 0)
            alerts: list[str] = []
            return _summary(results, results.write_outputs(warn=alerts.append), alerts)
    except LdaspecError as error:
        return refused(*error.diagnostics)
    except MemoryError:
        return refused(Diagnostic(f"there isn't enough memory to run {job.path}"))
    except Exception as error:
        return Outcome(Status.OUR_FAULT, "a fault in ldaspec", alerts=(f"{job.path}: {apology(error)}",))


def apply_saved_rule(model: Path, data: Path, output: Path, quiet: bool) -> Status:
    require_suffix(output, TABLE_SUFFIXES)
    with progress_bar(not quiet), collector_resting():
        from ldaspec.api import apply_rule

        results = apply_rule(model, data, output)
        outcome = _summary(results, results.write_outputs(), [])
    outcome.show(quiet)
    return outcome.status


@contextmanager
def collector_resting() -> Iterator[None]:
    """A short run is over before its garbage matters. A long one, or the next, gets the collector back."""
    gc.disable()
    timer = threading.Timer(_SHORT_RUN_SECONDS, gc.enable)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _summary(results: ResultSet, written: Sequence[Path], alerts: Sequence[str]) -> Outcome:
    from ldaspec.report.prose.verdict import verdict

    warnings = [notice.message for notice in results.notices if notice.level == "warning"]
    failed = [check for check in results.checks if not check.passed]
    lines = [*filter(None, [_extent(results)]), verdict(results)]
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
    return Outcome(
        Status.DIFFERENT if failed else Status.DONE,
        "; ".join(filter(None, brief)),
        results.spec.title,
        tuple(lines),
        tuple(check.diagnostic or Diagnostic(f"`expect {check.expression}` failed") for check in failed),
        tuple(f"{paint('warning', 'yellow')}: {alert}" for alert in alerts),
    )


def _extent(results: ResultSet) -> str:
    read, used, predictors = (results.values.get(f"data.{name}") for name in ("rows_read", "rows_used", "predictors"))
    if not isinstance(read, int) or not isinstance(used, int):
        return ""
    parts = [counted(used, "row") if used == read else f"{used:,} of {counted(read, 'row')}"]
    if results.groups:
        parts.append(counted(len(results.groups), "group"))
    if isinstance(predictors, list):
        parts.append(counted(len(predictors), "predictor"))
    return f"{', '.join(parts)}."


def _headline(results: ResultSet) -> str:
    """The main method's accuracy on cases that it wasn't fitted to."""
    from ldaspec.report.findings import Findings

    f = Findings(results)
    if f.headline and f.headline.kind != "training":
        name = f"{f.main}.{f.headline.name}.accuracy"
        return f"{name} {f.value(name):.1%}"
    return _extent(results).removesuffix(".")
