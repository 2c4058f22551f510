"""PDF from a report's HTML. An engine is given the report's own pictures and fonts, and can fetch nothing else."""

import io
import threading
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from functools import cache
from importlib import import_module
from typing import Protocol

from ldaspec.errors import mistake

# The media type and content of each URL in a page.
Resources = Mapping[str, tuple[str, bytes]]

_ENGINES = ("weasyprint", "plutoprint")  # in order of preference
_REMEDIES = {
    "weasyprint": "install Pango for WeasyPrint: `brew install pango`, `dnf install pango`, "
    "`apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0`, or on Windows through MSYS2",
    "plutoprint": "`pip install plutoprint`, which has wheels for x86-64 Windows and Linux, and for Apple silicon",
}
# Two threads that redirected the output at once would not put it back.
_LOADING = threading.Lock()
_SUMMARY = '<section id="summary"'
# The scale of its figure, and the class of the summary. Smaller than this, a figure's lettering is hard to read.
_PAGE_ONE_FITS = ((1, ""), (0.85, ""), (0.85, "tight"), (0.7, "tight"))


class PdfEngine(Protocol):
    """What the module of an engine has."""

    def page_count(self, html: str, resources: Resources) -> int: ...

    def write(self, html: str, resources: Resources) -> bytes: ...


@cache
def load_engine(name: str | None) -> PdfEngine | None:
    """That engine if it loads; without a name, the first that does."""
    for candidate in [name] if name else _ENGINES:
        # Without Pango, WeasyPrint prints a banner and raises OSError.
        with _LOADING, suppress(ImportError, OSError), redirect_stdout(io.StringIO()):
            return import_module(f"{__name__}_{candidate}")
    return None


def to_pdf(html: str, resources: Resources, engine_name: str | None = None) -> bytes:
    if not (engine := load_engine(engine_name)):
        if engine_name:
            remedy = f"leave out `engine`, or {_REMEDIES[engine_name]}"
            raise mistake(f"can't make a PDF: `{engine_name}` doesn't load here", help=remedy)
        remedy = f"ask for a report in HTML or Word, or {_REMEDIES['weasyprint']}"
        raise mistake("can't make a PDF: neither WeasyPrint nor PlutoPrint loads here", help=remedy)
    try:
        return engine.write(_with_page_one_fitted(html, resources, engine), resources)
    except OSError as error:
        remedy = "make room in the temporary folder, or set TMPDIR to another"
        raise mistake(f"can't make a PDF: its temporary files failed with {error}", help=remedy) from None


def _with_page_one_fitted(html: str, resources: Resources, engine: PdfEngine) -> str:
    """The summary shrinks if that keeps it to one page. The engine lays out that much alone to tell."""
    before, _, after = html.partition(_SUMMARY)
    if "<figure" not in (summary := after.partition("</section>")[0]):
        return html
    for scale, kind in _PAGE_ONE_FITS:
        start = f'{before}{_SUMMARY} class="{kind}" style="--scale:{scale}"'
        if (pages := engine.page_count(start + summary, resources)) == 1:
            return start + after
        if pages > 2:
            break
    return f'{before}{_SUMMARY} class="overflowing"{after}'
