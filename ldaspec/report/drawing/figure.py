"""A figure of the report: its words, and a picture that is drawn when it is first asked for."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple
from unicodedata import bidirectional, category

from ldaspec.report.drawing.shapes import Drawing
from ldaspec.report.drawing.svg import to_svg
from ldaspec.report.drawing.typeface import printable


class Picture(NamedTuple):
    """What a topic says of a figure: its words, and how to draw it, and perhaps how within `PHONE_WIDTH`."""

    caption: str
    alt: str
    draw: Callable[[], Drawing]
    draw_narrow: Callable[[], Drawing] | None = None


class Figure:
    """A picture that is drawn once, with plain text for its words. A `plot` says which `section` it goes in."""

    def __init__(self, picture: Picture, section: str = "") -> None:
        self.caption, self.alt, self.section = printable(picture.caption), printable(picture.alt), section
        self.drawing, self.narrow = cache(picture.draw), picture.draw_narrow
        self.svg = cache(lambda: to_svg(self.drawing(), self.alt))
        self.png = cache(self._png)

    @property
    def inches(self) -> tuple[float, float]:
        left, top, right, bottom = self.drawing().page
        return (right - left) / 72, (bottom - top) / 72

    @property
    def needs_shaping(self) -> bool:
        """Whether a label runs right to left or has letters that join, which a PDF's SVG would set one by one."""
        letters = {letter for label in self.drawing().labels for letter in label.text}
        return any(bidirectional(letter) in ("R", "AL") or category(letter) in ("Mn", "Mc") for letter in letters)

    def _png(self, dpi: int = 300) -> bytes:
        from ldaspec.report.drawing.png import to_png  # Matplotlib takes 0.3 s to import

        return to_png(self.drawing(), dpi)
