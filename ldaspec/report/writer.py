"""Writes a run's reports, each in the format of its extension. A format's libraries load only when it is asked for."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ldaspec.analyses.result_set import ResultSet
from ldaspec.errors import mistake
from ldaspec.language.split import file_names, folder_for, is_for_each_part
from ldaspec.language.statements.outputs import REPORT_SUFFIXES, Report
from ldaspec.report.formats.json_results import results_json
from ldaspec.report.staging import Stage
from ldaspec.syntax.values import File
from ldaspec.wording import listed

if TYPE_CHECKING:
    from ldaspec.report.templating.page import Page
    from ldaspec.report.text.numbers import Style
    from ldaspec.report.topics.overview.figures import Figures
    from ldaspec.report.workers import Task

# A worker takes as long to start as about half so many pages take to render.
_PAGES_WORTH_WORKERS = 40


def write_reports(wanted: Sequence[tuple[ResultSet, Sequence[Report]]], stage: Stage, cores: int = 1) -> None:
    """Writes each set of results' reports. Several PDFs, or many other pages, are made on so many `cores`."""
    every = [report for _, reports in wanted for report in reports]
    pages = {report.file.path for report in every if report.file.path.suffix.lower() in (".html", ".docx")}
    pages = pages if cores > 1 and len(pages) >= _PAGES_WORTH_WORKERS else set()
    tasks = _written_or_handed_on(wanted, pages, stage)
    if not (handed_on := [report for report in every if report.is_pdf or report.file.path in pages]):
        deque(tasks, maxlen=0)
        return
    from ldaspec.report.workers import contents_of

    # The writing of everything else goes on as the tasks are asked for, and so while the workers are busy.
    engines = [report.engine for report in handed_on if report.is_pdf]
    with closing(contents_of(tasks, engines, min(cores, len(handed_on)))) as contents:
        for report, content in zip(handed_on, contents, strict=True):
            stage(report.file.path).write_bytes(content)


def _written_or_handed_on(
    wanted: Sequence[tuple[ResultSet, Sequence[Report]]], pages: Collection[Path], stage: Stage
) -> Iterator[Task]:
    """Gives a task for each PDF and each of the `pages`, and writes the other reports and the figures."""
    for results, reports in wanted:
        writer = ReportWriter(results)
        for report in reports:
            if report.is_pdf:
                yield writer.layout(report)
            elif report.file.path in pages:
                yield partial(ReportWriter(results.for_reports()).content, report)
            else:
                content = writer.content(report)
                stage(report.file.path).write_bytes(content)
        for folder, report in {report.figures: report for report in reports if report.figures}.items():
            _write_figures(results, writer, report, folder, stage)


def _write_figures(results: ResultSet, writer: ReportWriter, report: Report, folder: File, stage: Stage) -> None:
    if not (results.parts and is_for_each_part(folder)):
        for name, figure in writer.figures(report).items():
            stage(folder.path / f"{name}.svg").write_bytes(figure.svg().encode())
            stage(folder.path / f"{name}.png").write_bytes(figure.png())
    names = file_names(results.tables["split.summary"].rows) if results.parts else {}
    for value, part in results.parts.items():
        _write_figures(part, ReportWriter(part), report, folder_for(folder, names[value]), stage)


def render_html(results: ResultSet, report: Report) -> str:
    return ReportWriter(results).html(report)


class ReportWriter:
    """The maker of a run's reports, which draws each figure once, and renders once for each set of options."""

    def __init__(self, results: ResultSet) -> None:
        self._results = results
        self._pages: dict[object, Page] = {}
        self._figures: dict[Style, Figures] = {}

    def figures(self, report: Report) -> Figures:
        """With their numbers in the report's style."""
        from ldaspec.report.templating.rendering import style_of
        from ldaspec.report.topics.overview.figures import figures_for

        if (style := style_of(report)) not in self._figures:
            self._figures[style] = figures_for(self._results, style)
        return self._figures[style]

    def page(self, report: Report) -> Page:
        from ldaspec.report.templating.rendering import render

        options = (report.template, report.sections, report.dropped, report.added, report.paper, report.digits)
        if options not in self._pages:
            self._pages[options] = render(self._results, self.figures(report), report)
        return self._pages[options]

    def html(self, report: Report) -> str:
        from ldaspec.report.formats.browser.html_file import to_html_file

        return to_html_file(self.page(report))

    def layout(self, report: Report) -> Task:
        """What is left to do for a PDF once it is rendered."""
        from ldaspec.report.formats.pdf import to_pdf

        page = self.page(report)
        return partial(to_pdf, page.html, page.resources(), report.engine)

    def content(self, report: Report) -> bytes:
        match report.file.path.suffix.lower():
            case ".json":
                return results_json(self._results).encode()
            case ".html":
                return self.html(report).encode()
            case ".pdf":
                return self.layout(report)()
            case ".docx":
                from ldaspec.report.formats.word.document import to_docx

                return to_docx(self.page(report), report.paper)
            case ".xlsx":
                from ldaspec.report.formats.excel import to_xlsx

                return to_xlsx(self._results, report.file.path)
        raise mistake(
            f"can't tell the format of {report.file.written}",
            report.file.span,
            help=f"end its name in {listed(REPORT_SUFFIXES, 'or')}",
        )
