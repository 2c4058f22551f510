"""Which files a run writes, for the whole, its parts and its new cases, and writing all of them or none."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ldaspec.analyses.result_set import ResultSet
from ldaspec.errors import LdaspecError
from ldaspec.language.files import outputs_of, refuse_overwrite
from ldaspec.language.spec import Spec
from ldaspec.language.split import file_names, output_mistakes, outputs_for, shared_outputs
from ldaspec.language.statements.outputs import Report
from ldaspec.report.staging import Stage, staged_outputs
from ldaspec.report.templating.inputs import template_inputs
from ldaspec.report.writer import write_reports
from ldaspec.running.stage import Progress
from ldaspec.syntax.values import File

PathLike = str | os.PathLike[str]


def file_at(path: PathLike) -> File:
    return File(Path(path).absolute(), os.fspath(path))


class Outputs:
    """The outputs in `wanted`, checked against the `inputs` that none may replace.

    `shares` has those of the whole, under None, and those of each part of a `split`, under its value.
    """

    def __init__(self, results: ResultSet, wanted: Spec, inputs: Sequence[Path]) -> None:
        self.shares = _shares_of(results, wanted)
        self._reports: list[tuple[ResultSet, Sequence[Report]]] = []
        self._case_reports: list[tuple[ResultSet, list[Report]]] = []
        self._files: list[File] = []
        for value, share in self.shares.items():
            source = results if value is None else results.parts[value]
            of_the_run = tuple(report for report in share.reports if not report.is_for_each_case)
            self._reports.append((source, of_the_run))
            self._files += outputs_of(replace(share, reports=of_the_run))
            of_each_case = [report for report in share.reports if report.is_for_each_case]
            if of_each_case and (value is None or source.casebook):  # a part may have no new case
                from ldaspec.report.case_reports import case_reports

                self._case_reports += case_reports(source, of_each_case)
        self._files += [report.file for _, reports in self._case_reports for report in reports]
        self._templates = template_inputs([*wanted.reports, *results.spec.reports])
        self._report_place, self._staged = results.spec.places.get("report"), set[Path]()
        refuse_overwrite(self._files, [*inputs, *self._templates])

    @contextmanager
    def staged(self, progress: Progress) -> Iterator[Stage]:
        """`staged_outputs`, which here also guards the figures' files and counts the reports."""
        named = {file.path for file in self._files}
        counted = {report.file.path for _, reports in (*self._reports, *self._case_reports) for report in reports}
        label = "Writing the case reports" if self._case_reports else "Writing the reports"
        with staged_outputs() as stage:

            def noting(path: Path) -> Path:
                if path not in named:  # a figure, whose name is known only now
                    refuse_overwrite([File(path, str(path), span=self._report_place)], self._templates)
                if path in counted and (self._case_reports or len(counted) > 1):
                    progress(label, len(self._staged & counted), len(counted))
                self._staged.add(path)
                return stage(path)

            yield noting

    def write_reports(self, stage: Stage, cores: int) -> None:
        write_reports([*self._reports, *self._case_reports], stage, cores)

    @property
    def written(self) -> list[Path]:
        return [file.path for file in self._files if file.path in self._staged]


def _shares_of(results: ResultSet, wanted: Spec) -> dict[str | None, Spec]:
    if not results.parts:
        return {None: wanted}
    if mistakes := list(output_mistakes(wanted)):
        raise LdaspecError(*mistakes)
    names = file_names(results.tables["split.summary"].rows)
    return {None: shared_outputs(wanted), **{value: outputs_for(wanted, names[value]) for value in results.parts}}
