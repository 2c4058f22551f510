"""PDF through WeasyPrint, which is given the report's own pictures and fonts and can fetch nothing else."""

import io
import os
import re
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from functools import cache
from typing import Any

_INSTALL = {
    "darwin": "`brew install pango`",
    "win32": "MSYS2, then `pacman -S mingw-w64-x86_64-pango`",
    "linux": "`apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0`, or `dnf install pango`",
}
_FONT_FACE = re.compile(r"@font-face\s*\{[^{}]*\}", re.IGNORECASE)
_SUMMARY = '<section id="summary"'
# Smaller than this, a figure's lettering is hard to read.
_PAGE_ONE_SCALES = (1, 0.9, 0.8, 0.7)


class PangoMissing(Exception):
    """Its text says what to install."""


def load_weasyprint() -> Any:
    try:
        # It prints a banner when a library is missing.
        with redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError as error:
        command = _INSTALL.get(sys.platform, _INSTALL["linux"])
        raise PangoMissing(f"PDF needs Pango: install it with {command}") from error
    return weasyprint


def to_pdf(html: str, resources: Mapping[str, tuple[str, bytes]]) -> bytes:
    """`resources` has the media type and content of each URL in the page."""
    weasyprint = load_weasyprint()

    class Fetcher(weasyprint.URLFetcher):  # type: ignore[name-defined]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url not in resources:
                return super().fetch(url, headers)
            media_type, content = resources[url]
            return weasyprint.urls.URLFetcherResponse(url, content, {"Content-Type": media_type})

    def laid_out(text: str) -> Any:
        fonts = _font_configuration(tuple(_FONT_FACE.findall(html)), os.getpid(), threading.get_ident())
        return weasyprint.HTML(string=text, url_fetcher=Fetcher(allowed_protocols={"data"})).render(fonts)

    fitted = with_page_one_fitted(html, lambda text: len(laid_out(text).pages))
    return laid_out(fitted).write_pdf(finisher=_undate_fonts)


def with_page_one_fitted(html: str, page_count: Callable[[str], int]) -> str:
    """The summary's figure shrinks if that keeps it to one page. An engine lays out that much alone to tell."""
    before, _, after = html.partition(_SUMMARY)
    summary = after.partition("</section>")[0]
    for scale in _PAGE_ONE_SCALES if "<figure" in summary else ():
        start = f'{before}{_SUMMARY} style="--scale:{scale}"'
        if page_count(start + summary) == 1:
            return start + after
    return html


@cache
def _font_configuration(faces: tuple[str, ...], process: int, thread: int) -> Any:
    """Unpacking and loading the fonts takes a tenth of a small PDF's time, so reports with the same ones share it.

    The arguments are the cache's key. A face's URL is a hash of its file, and Pango's font maps can be used neither
    from two threads nor after a fork.
    """
    from weasyprint.text.fonts import FontConfiguration

    return FontConfiguration()


def _undate_fonts(_: Any, pdf: Any) -> None:
    """fontTools stamps each font that it unpacks or subsets with the time."""
    from fontTools.ttLib import TTFont

    for stream in (one for one in pdf.objects if hasattr(one, "extra")):
        if "Length1" in stream.extra or stream.extra.get("Subtype") == "/OpenType":
            font, undated = TTFont(io.BytesIO(stream.stream[0]), recalcTimestamp=False), io.BytesIO()
            font["head"].modified = font["head"].created
            font.save(undated)
            stream.stream = [undated.getvalue()]
