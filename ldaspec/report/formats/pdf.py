"""PDF through WeasyPrint, which is given the report's own pictures and fonts and can fetch nothing else."""

import gc
import io
import os
import re
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import cache
from typing import Any

_INSTALL = {
    "darwin": "`brew install pango`",
    "win32": "MSYS2, then `pacman -S mingw-w64-x86_64-pango`",
    "linux": "`apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0`, or `dnf install pango`",
}
_FONT_FACE = re.compile(r"@font-face\s*\{[^{}]*\}", re.IGNORECASE)


class PangoMissing(Exception):
    """Its text says what to install."""


def load_weasyprint() -> Any:
    try:
        # It prints a banner when a library is missing.
        with redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError as error:
        raise PangoMissing(
            f"PDF needs Pango: install it with {_INSTALL.get(sys.platform, _INSTALL['linux'])}"
        ) from error
    return weasyprint


def to_pdf(html: str, resources: Mapping[str, tuple[str, bytes]]) -> bytes:
    """`resources` has the media type and content of each URL in the page."""
    from ldaspec.report.formats.pagination import paginate

    with _quick_and_repeatable():
        weasyprint = load_weasyprint()

        class Fetcher(weasyprint.URLFetcher):  # type: ignore[name-defined]
            def fetch(self, url: str, headers: Any = None) -> Any:
                if url not in resources:
                    return super().fetch(url, headers)
                media_type, content = resources[url]
                return weasyprint.urls.URLFetcherResponse(url, content, {"Content-Type": media_type})

        document = weasyprint.HTML(string=html, url_fetcher=Fetcher(allowed_protocols={"data"}))
        paginate(document.etree_element)
        fonts = _font_configuration(tuple(_FONT_FACE.findall(html)), os.getpid(), threading.get_ident())
        return document.write_pdf(font_config=fonts)


@cache
def _font_configuration(faces: tuple[str, ...], process: int, thread: int) -> Any:
    """Unpacking and loading the fonts takes a tenth of a small PDF's time, so reports with the same ones share it.

    The arguments are the cache's key. A face's URL is a hash of its file, and Pango's font maps can be used neither
    from two threads nor after a fork.
    """
    from weasyprint.text.fonts import FontConfiguration

    return FontConfiguration()


@contextmanager
def _quick_and_repeatable() -> Iterator[None]:
    """Layout makes many objects and frees few, so collecting is wasted. Subset fonts would carry the clock time."""
    collecting, dated = gc.isenabled(), "SOURCE_DATE_EPOCH" in os.environ
    gc.disable()
    os.environ.setdefault("SOURCE_DATE_EPOCH", "0")
    try:
        yield
    finally:
        if collecting:
            gc.enable()
        if not dated:
            os.environ.pop("SOURCE_DATE_EPOCH", None)
