"""A template's files as inputs of a run, which no output may replace."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ldaspec.errors import LdaspecError
from ldaspec.language.files import file_identity
from ldaspec.language.statements.outputs import REPORT_SUFFIXES, TABLE_SUFFIXES, Report
from ldaspec.report.templating.store import files_in, layers_of

_NEVER_READ = {*REPORT_SUFFIXES, *TABLE_SUFFIXES} - {".html"}
# Rendering puts this near the top of every page.
_MARK_OF_A_REPORT = b'<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; style-src'


def template_inputs(reports: Iterable[Report]) -> set[Path]:
    """With the paths at which a new file would take the place of one that the template inherits."""
    paths: set[Path] = set()
    for template, figures in {(report.template, report.figures) for report in reports}:
        folders = [Path(template)]
        # The files of a broken template are still the user's.
        with suppress(LdaspecError):
            folders = [layer.folder for layer in layers_of(template)]
        names = [name for folder in folders for name in _files_read(folder, figures.path if figures else None)]
        paths |= {folder / name for folder in folders for name in names}
    return paths


def _files_read(folder: Path, figures: Path | None) -> list[Path]:
    """A folder may also hold earlier outputs: reports, and figures that none of its sources names."""
    files = [path for path in files_in(folder) if path.suffix.lower() not in _NEVER_READ]
    texts = {path: _content(path) for path in files if path.suffix.lower() in (".html", ".css")}
    reports = {path for path, text in texts.items() if _MARK_OF_A_REPORT in text}
    sources = b"".join(text for path, text in texts.items() if path not in reports)

    def is_figure(path: Path) -> bool:
        drawn = figures and path.suffix in (".svg", ".png") and file_identity(path.parent) == file_identity(figures)
        return bool(drawn) and path.name.encode(errors="replace") not in sources

    return [path.relative_to(folder) for path in files if path not in reports and not is_figure(path)]


def _content(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else b""
    return b""
