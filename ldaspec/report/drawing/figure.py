"""A figure of the report: its words, and a picture that is drawn when it is first asked for."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple
from unicodedata import bidirectional, category

from ldaspec.report.drawing.shapes import Drawing
from ldaspec.report.drawing.svg import to_svg
from ldaspec.report.drawing.typeface import printable


class Picture(NamedTuple):
    """A figure before it has a place in the report."""

    caption: str
    alt: str
    draw: Callable[[], Drawing]


class Figure:
    """`caption` and `alt` are plain text; `width` and `height` are in inches."""

    def __init__(self, name: str, section: str, picture: Picture) -> None:
        self.name = name
        self.section = section
        self.caption = printable(picture.caption)
        self.alt = printable(picture.alt)
        self._draw = picture.draw
        self._svg = ""
        self._pngs: dict[int, bytes] = {}

    @cached_property
    def drawing(self) -> Drawing:
        return self._draw()

    @property
    def width(self) -> float:
        page = self.drawing.page
        return (page.right - page.left) / 72

    @property
    def height(self) -> float:
        page = self.drawing.page
        return (page.bottom - page.top) / 72

    def svg(self) -> str:
        if not self._svg:
            self._svg = to_svg(self.drawing, self.alt)
        return self._svg

    @property
    def needs_shaping(self) -> bool:
        """Whether a label runs right to left or has letters that join, which a PDF's SVG would set one by one."""
        letters = {letter for label in self.drawing.labels for letter in label.text}
        return any(bidirectional(letter) in ("R", "AL") or category(letter) in ("Mn", "Mc") for letter in letters)

    def png(self, dpi: int = 300) -> bytes:
        from ldaspec.report.drawing.png import to_png  # Matplotlib takes 0.3 s to import

        if dpi not in self._pngs:
            self._pngs[dpi] = to_png(self.drawing, dpi)
        return self._pngs[dpi]
