"""A rendered report, from which HTML, PDF and Word are made. Its pictures and fonts stand beside its text."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from ldaspec.immutable import immutable

if TYPE_CHECKING:
    from ldaspec.report.drawing.figure import Figure
    from ldaspec.report.tables.model import Grid

ASSET_URL, FIGURE_URL = "ldaspec:asset/", "ldaspec:figure/"
FIGURE = re.compile(f'<img src="{FIGURE_URL}(\\w+)" alt="[^"]*">')
ASSET = re.compile(f'"({ASSET_URL}[0-9a-f]+)"')


class Asset(NamedTuple):
    """A picture or a font."""

    media_type: str
    content: bytes


@immutable
class Page:
    """A report's HTML, which names its assets and figures by URLs of its own."""

    html: str
    assets: Mapping[str, Asset]  # by URL
    figures: Mapping[str, Figure]
    tables: Mapping[str, Grid]  # by id

    def resources(self) -> dict[str, Asset]:
        """All that the text refers to, by URL."""
        shown = [name for name in FIGURE.findall(self.html) if name in self.figures]
        return {**self.assets, **{FIGURE_URL + name: _for_print(self.figures[name]) for name in shown}}


def _for_print(figure: Figure) -> Asset:
    return Asset("image/png", figure.png()) if figure.needs_shaping else Asset("image/svg+xml", figure.svg().encode())
