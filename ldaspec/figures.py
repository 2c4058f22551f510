"""A figure of a report, as Python's callers get it."""

import os
from pathlib import Path

from ldaspec.errors import mistake
from ldaspec.report.drawing.figure import Figure
from ldaspec.report.staging import staged_outputs


class ReportFigure:
    """One figure, with its `caption`. A notebook shows it. Unlike the figure that a template gets, it writes files."""

    def __init__(self, figure: Figure) -> None:
        self._figure, self.caption = figure, figure.caption

    def svg(self) -> str:
        return self._figure.svg()

    def png(self, dpi: int = 300) -> bytes:
        return self._figure.png(dpi)

    def save(self, path: str | os.PathLike[str], dpi: int = 300) -> None:
        """Writes it as SVG or PNG, by the extension."""
        target = Path(path)
        if target.suffix.lower() not in (".svg", ".png"):
            raise mistake(f"can't tell the format of {target}", help="end its name in .svg or .png")
        with staged_outputs() as stage:
            stage(target).write_bytes(self.svg().encode() if target.suffix.lower() == ".svg" else self.png(dpi))

    def __repr__(self) -> str:
        return f"<ReportFigure {self.caption!r}>"

    def _repr_svg_(self) -> str:
        return self.svg()
