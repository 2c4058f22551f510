"""The PDF engine that follows all of a report's CSS. It needs the system's Pango library."""

import io
import os
import re
import threading
from functools import cache
from typing import Any

import weasyprint
from fontTools.ttLib import TTFont
from weasyprint.text.fonts import FontConfiguration

from ldaspec.report.formats.pdf import Resources

_FONT_FACE = re.compile(r"@font-face\s*\{[^{}]*\}", re.IGNORECASE)


class _Fetcher(weasyprint.URLFetcher):
    def __init__(self, resources: Resources) -> None:
        super().__init__(allowed_protocols={"data"})
        self._resources = resources

    def fetch(self, url: str, headers: Any = None) -> Any:
        if url not in self._resources:
            return super().fetch(url, headers)
        media_type, content = self._resources[url]
        return weasyprint.urls.URLFetcherResponse(url, content, {"Content-Type": media_type})


def page_count(html: str, resources: Resources) -> int:
    return len(_laid_out(html, resources).pages)


def write(html: str, resources: Resources) -> bytes:
    return _laid_out(html, resources).write_pdf(finisher=_undate_fonts)


def _laid_out(html: str, resources: Resources) -> weasyprint.Document:
    fonts = _font_configuration(tuple(_FONT_FACE.findall(html)), os.getpid(), threading.get_ident())
    return weasyprint.HTML(string=html, url_fetcher=_Fetcher(resources)).render(fonts)


@cache
def _font_configuration(faces: tuple[str, ...], process: int, thread: int) -> FontConfiguration:
    """Unpacking and loading the fonts takes a tenth of a small PDF's time, so reports with the same ones share it.

    The arguments are the cache's key. A face's URL is a hash of its file, and Pango's font maps can be used neither
    from two threads nor after a fork.
    """
    return FontConfiguration()


def _undate_fonts(_: weasyprint.Document, pdf: Any) -> None:
    """fontTools stamps each font that it unpacks or subsets with the time."""
    for stream in (one for one in pdf.objects if hasattr(one, "extra")):
        if "Length1" in stream.extra or stream.extra.get("Subtype") == "/OpenType":
            font, undated = TTFont(io.BytesIO(stream.stream[0]), recalcTimestamp=False), io.BytesIO()
            font["head"].modified = font["head"].created
            font.save(undated)
            stream.stream = [undated.getvalue()]
