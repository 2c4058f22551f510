"""From the command line's paths and options to the specs that are to be run."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from ldaspec.cli.terminal import shell_word
from ldaspec.cli.wildcards import matches
from ldaspec.errors import Diagnostic, LdaspecError, SourceText, Span, mistake
from ldaspec.immutable import immutable
from ldaspec.language.compose import OVERRIDES
from ldaspec.language.files import file_identity, outputs_of, overwritten_inputs, with_outputs
from ldaspec.language.load import Draft, draft_of_file
from ldaspec.language.saving import json_files
from ldaspec.language.spec import Spec
from ldaspec.language.split import split_at_placeholder
from ldaspec.language.statements.outputs import REPORT_SUFFIXES, Report
from ldaspec.language.statements.sources import DATA_SUFFIXES
from ldaspec.running.inputs import input_paths
from ldaspec.syntax.kinds import template_named
from ldaspec.syntax.values import File
from ldaspec.wording import listed


@immutable
class Options:
    """The options of `run` and `check`, which hold for all of their specs."""

    overrides: tuple[str, ...] = ()
    outputs: tuple[Path, ...] = ()
    out_dir: Path | None = None
    template: str | None = None
    scheduler: str | None = None
    quiet: bool = False


@immutable
class Job:
    """One spec to run. `subfolder` is where it lies in the folder that was named, which `--out-dir` mirrors."""

    path: Path
    options: Options
    subfolder: Path = Path()
    producer: "Job | None" = None  # another of the run's specs, which saves the rule that this one uses

    @cached_property
    def as_written(self) -> Draft:
        try:
            return draft_of_file(self.path, self.options.overrides)
        except LdaspecError as error:
            return Draft(Spec(self.path.stem, self.path.absolute()), error.diagnostics, frozenset())

    @cached_property
    def draft(self) -> Draft:
        """The spec with the options applied, and all of the mistakes that can be found without its data."""
        draft, spec = self.as_written, self.as_written.spec
        if spec.reports:
            spec = replace(spec, reports=self._reports(spec.reports))
        if self.options.overrides and self.options.outputs:
            spec = _as_trial(spec, draft.spec.reports)
        if self.options.out_dir is not None:
            spec = with_outputs(spec, partial(_moved, self.options.out_dir / self.subfolder))
        # It gets the rule that this run saves, and not an older one that lies where the spec says.
        if spec.use and self.producer and (rules := json_files(self.producer.draft.spec)):
            spec = replace(spec, use=replace(spec.use, path=rules[0].path))
        return replace(draft, spec=spec, diagnostics=(*draft.diagnostics, *_template_mistakes(spec)))

    def inputs(self) -> list[Path]:
        """Every file that the job would read now."""
        return [*input_paths(self.draft.spec), *_template_inputs(self.draft.spec)]

    def _reports(self, reports: tuple[Report, ...]) -> tuple[Report, ...]:
        files = [File(path.absolute(), str(path), span=_typed("-o", str(path))) for path in self.options.outputs]
        named = (replace(_model_for(file, reports), file=file) for file in files)
        reports = tuple(named) or reports
        if typed := self.options.template:
            template = template_named(typed, Path(typed).absolute())
            reports = tuple(replace(report, template=template, span=_typed("--template", typed)) for report in reports)
        return reports


def _model_for(file: File, reports: Sequence[Report]) -> Report:
    """The report whose options a file of `-o` takes: one for each case or for the run, at best in its format."""
    plain = Report(file)
    alike = [report for report in reports if report.is_for_each_case == plain.is_for_each_case] or [plain]
    return next((one for one in alike if one.file.path.suffix.lower() == file.path.suffix.lower()), alike[0])


def _typed(option: str, text: str) -> Span:
    return Span(SourceText(option, text), 0, len(text))


def require_suffix(path: Path, suffixes: Sequence[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise mistake(f"can't tell the format of {path}", help=f"end its name in {listed(suffixes, 'or')}")


def _as_trial(spec: Spec, stated_reports: Sequence[Report]) -> Spec:
    """A run with other settings must not replace the spec's own outputs: it writes only what the command line names."""
    named = {report.file.path for report in spec.reports}
    reports = (*spec.reports, *(report for report in stated_reports if report.file.path not in named))
    spec = replace(spec, reports=reports)
    return with_outputs(spec, lambda file: file if file.span and file.span.source.name in (OVERRIDES, "-o") else None)


def _moved(folder: Path, file: File) -> File:
    moved = folder / split_at_placeholder(file)[1]
    return replace(file, path=moved.absolute(), written=str(moved))


def _template_inputs(spec: Spec) -> set[Path]:
    if all(report.template == "default" for report in spec.reports):
        return set()
    from ldaspec.report.templating.inputs import template_inputs

    return template_inputs(spec.reports)


def _template_mistakes(spec: Spec) -> Iterator[Diagnostic]:
    yield from overwritten_inputs(outputs_of(spec), _template_inputs(spec))
    distinct = {(report.template, report.dropped, report.added): report for report in spec.reports}
    for report in distinct.values():
        if report.template != "default" or report.dropped or report.added:
            from ldaspec.report.templating.contents import choice_of
            from ldaspec.report.templating.store import layers_of

            try:
                choice_of(report, layers_of(report.template), spec)
            except LdaspecError as error:
                yield from (replace(one, span=one.span or report.span) for one in error.diagnostics)


def spec_files(paths: Sequence[Path]) -> dict[Path, Path]:
    """The specs that were named or that lie in the folders named, each once, with its subfolder there."""
    specs: dict[str, tuple[Path, Path]] = {}
    for path in (match for pattern in paths for match in matches(pattern)):
        if os.path.isdir(path):
            subfolders = {spec: spec.parent.relative_to(path) for spec in _specs_under(path)}
        elif path.suffix.lower() in DATA_SUFFIXES and os.path.exists(path):
            raise mistake(f"{path} is data, not a spec", help=_way_to_a_spec(path))
        else:
            subfolders = {path: Path()}
        if not subfolders:
            help = f"start one with `ldaspec init DATA -o {shell_word(path / 'analysis.lda')}`"
            raise mistake(f"there are no .lda files in {path}", help=help)
        for spec, subfolder in subfolders.items():
            specs.setdefault(os.path.realpath(spec), (spec, subfolder))
    return dict(specs.values())


def _way_to_a_spec(data: Path) -> str:
    """`init` names a spec after its data, and never replaces one."""
    spec = Path(Path(data.name.removesuffix(".gz")).stem + ".lda")
    if os.path.lexists(spec):
        return f"run its spec with `ldaspec run {shell_word(spec)}`"
    return f"start a spec for it with `ldaspec init {shell_word(data)}`"


def _specs_under(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if name.lower().endswith(".lda") and name[0] != ".")


def find_jobs(paths: Sequence[Path], options: Options) -> list[Job]:
    """A file of shared settings, which another of the specs includes and which can't run alone, is no job."""
    for output in options.outputs:
        require_suffix(output, REPORT_SUFFIXES)
    jobs = [Job(path, options, subfolder) for path, subfolder in spec_files(paths).items()]
    included = {file_identity(path) for job in jobs for path in job.draft.spec.included}
    runnable = [job for job in jobs if _stands_alone(job.draft) or file_identity(job.path) not in included] or jobs
    if options.outputs and len(runnable) > 1:
        raise mistake("`-o` names the report of one spec, and there are several", help="use `--out-dir DIR` instead")
    saved = (
        (job, rule) for job in runnable for draft in (job.draft, job.as_written) for rule in json_files(draft.spec)
    )
    savers = {file_identity(rule.path): job for job, rule in saved if not job.draft.spec.use}
    return [
        replace(job, producer=savers.get(file_identity(rule.path))) if (rule := job.draft.spec.use) else job
        for job in runnable
    ]


def _stands_alone(draft: Draft) -> bool:
    return bool(draft.spec.data or draft.spec.use) and not draft.diagnostics
