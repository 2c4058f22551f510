"""A rendered report, from which HTML, PDF and Word are made. Its pictures and fonts stand beside its text."""

import re
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ldaspec.report.drawing.figure import Figure

ASSET_URL, FIGURE_URL = "ldaspec:asset/", "ldaspec:figure/"
_FIGURE = re.compile(f'<img src="{FIGURE_URL}(\\w+)" alt="[^"]*">')
_ASSET = re.compile(f'"({ASSET_URL}[0-9a-f]+)"')


class Asset(NamedTuple):
    """A picture or a font."""

    media_type: str
    content: bytes


@dataclass(frozen=True)
class Page:
    """A report's HTML, which names its assets and figures by URLs of its own."""

    html: str
    assets: Mapping[str, Asset]  # by URL
    figures: Mapping[str, Figure]

    def self_contained(self) -> str:
        """One HTML file. Figures are inline, so that they are set in the page's font and can be searched."""

        def data_url(match: re.Match[str]) -> str:
            asset = self.assets.get(match[1])
            return f'"data:{asset.media_type};base64,{b64encode(asset.content).decode()}"' if asset else match[0]

        def drawing(match: re.Match[str]) -> str:
            return self.figures[match[1]].svg() if match[1] in self.figures else ""

        return _FIGURE.sub(drawing, _ASSET.sub(data_url, self.html))

    def resources(self) -> dict[str, Asset]:
        """All that the text refers to, by URL."""
        shown = [name for name in _FIGURE.findall(self.html) if name in self.figures]
        return {**self.assets, **{FIGURE_URL + name: _for_print(self.figures[name]) for name in shown}}


def _for_print(figure: Figure) -> Asset:
    return Asset("image/png", figure.png()) if figure.needs_shaping else Asset("image/svg+xml", figure.svg().encode())
