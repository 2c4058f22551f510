"""A page as one HTML file. Its downloads and its points' hints are added here, so that a PDF never pays for them."""

import re
from base64 import b64encode
from dataclasses import replace

from ldaspec.report.drawing.shapes import Drawing
from ldaspec.report.drawing.svg import for_browser, to_svg
from ldaspec.report.formats.browser.table_files import table_csv
from ldaspec.report.templating.page import ASSET, FIGURE, Page

_CAPTION = re.compile(r'(<p class="caption" id="(table-[^"]*)">(?:(?!</?p\b).)*+)(?=</p>)', re.DOTALL)
# The smallest lettering of a figure is then 10 px.
_PIXELS_IN_A_POINT = 1.55
_PHONE_PIXELS = 400


def to_html_file(page: Page) -> str:
    """Figures are inline, so that they are set in the page's font and can be searched."""

    def asset(match: re.Match[str]) -> str:
        return f'"{_data_url(*page.assets[match[1]])}"' if match[1] in page.assets else match[0]

    def caption(match: re.Match[str]) -> str:
        grid = page.tables.get(match[2])
        return match[1] + (_download(f"{match[2]}.csv", "text/csv", table_csv(grid)) if grid else "")

    def drawing(match: re.Match[str]) -> str:
        if match[1] not in page.figures:
            return ""
        figure = page.figures[match[1]]
        link = _download(f"figure-{match[1]}.svg", "image/svg+xml", figure.svg().encode())
        usual = _scrolling(figure.drawing(), figure.svg())
        if not figure.narrow:
            return usual + link
        narrow = replace(figure.narrow(), hints=[])
        return _scrolling(narrow, to_svg(narrow, figure.alt), "narrow") + usual + link

    html = page.html.replace("<html ", "<html data-browser ", 1)
    return FIGURE.sub(drawing, _CAPTION.sub(caption, ASSET.sub(asset, html)))


def _scrolling(drawing: Drawing, svg: str, kind: str = "") -> str:
    """In a box that scrolls where the drawing would be too small to read."""
    left, _, right, _ = drawing.page
    least = _PIXELS_IN_A_POINT * (right - left)
    # A template without the default's styles would show both drawings.
    opening = (
        f'<div class="drawing {kind}" hidden' if kind else f'<div class="drawing{" wide" * (least > _PHONE_PIXELS)}"'
    )
    return f'{opening} style="--least:{least:.0f}px">{for_browser(svg, drawing)}</div>'


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _download(name: str, media_type: str, content: bytes) -> str:
    """The style sheet gives the link its words, so that they are not copied with a caption."""
    kind, url = name.rpartition(".")[2].upper(), _data_url(media_type, content)
    return f'<a class="save" download="{name}" aria-label="Save as {kind}" href="{url}"></a>'
