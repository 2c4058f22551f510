"""A template's style sheets, pictures and fonts. All come from its own folders, and all go into the report."""

import hashlib
import re
from collections.abc import Sequence
from html import unescape
from urllib.parse import unquote

from ldaspec.errors import LdaspecError, mistake
from ldaspec.report.templating.page import ASSET_URL, Asset
from ldaspec.report.templating.store import Layer, files_in, line_span, read_text

_MEDIA_TYPES = {
    ".svg": "image/svg+xml",
    ".jpg": "image/jpeg",
    **{f".{kind}": f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp")},
    **{f".{kind}": f"font/{kind}" for kind in ("woff", "woff2", "ttf", "otf")},
}
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_CSS_URL = re.compile(r"""url\(\s*(?:"([^"]*)"|'([^']*)'|([^)\s]*))\s*\)""", re.IGNORECASE)
_IMPORT = re.compile(r"@import\b[^;\n]*", re.IGNORECASE)
_STYLE = re.compile(r"<style\b[^>]*>.*?</style>", re.DOTALL | re.IGNORECASE)
_SOURCE = re.compile(r"""(<img\b[^>]*?\ssrc\s*=\s*)(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)
_LINK = re.compile(r"""<link\b[^>]*?\shref\s*=\s*["']?(?!["']?data:)([^"'\s>]+)""", re.IGNORECASE)


def _value(match: re.Match[str]) -> str:
    """The last group that took part: a value in double quotes, in single ones, or bare."""
    return match[match.lastindex or 0]


class Assets:
    """The files that a page has named so far."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self._layers = layers
        self.by_url: dict[str, Asset] = {}

    def style_sheet(self) -> str:
        """Each layer's `style.css`, the base first, so that the later ones override it."""
        sheets = []
        for index, layer in reversed(list(enumerate(self._layers))):
            if path := layer.find("style.css"):
                sheets.append(self._in_css(read_text(path), self._layers[index:]).strip())
        return "\n".join(sheets)

    def gather(self, html: str) -> str:
        """Points each picture and each style's `url()` at the file that it names."""
        if link := _LINK.search(html):
            raise self._refusal(link[1], "a report is one file, and can't link to", "put styles in `style.css`")
        html = _STYLE.sub(lambda style: self._in_css(style[0], self._layers), html)
        return _SOURCE.sub(lambda tag: f'{tag[1]}"{self._url(unescape(_value(tag)), self._layers)}"', html)

    def _in_css(self, css: str, layers: Sequence[Layer]) -> str:
        def replaced(match: re.Match[str]) -> str:
            name = _value(match)
            return match[0] if name.startswith(("data:", "#")) else f'url("{self._url(name, layers)}")'

        css = _COMMENT.sub("", css)
        if rule := _IMPORT.search(css):
            raise self._refusal(rule[0], "a report is one file, and can't use", "copy those rules into `style.css`")
        return _CSS_URL.sub(replaced, css)

    def _url(self, name: str, layers: Sequence[Layer]) -> str:
        if name.startswith(("data:", "ldaspec:")):
            return name.replace('"', "%22")
        path = next(filter(None, (layer.find(unquote(name)) for layer in layers)), None)
        if not path:
            remedy = "a template reaches neither the network nor other folders: copy the file into its own"
            raise self._refusal(name, "the template's folder has no file", remedy)
        if path.suffix.lower() not in _MEDIA_TYPES:
            raise self._refusal(name, "not a picture or a font:", f"use one of {', '.join(_MEDIA_TYPES)}")
        try:
            content = path.read_bytes()
        except OSError as error:
            raise mistake(f"can't read {path}: {error.strerror}") from None
        url = ASSET_URL + hashlib.sha256(content).hexdigest()[:16]
        self.by_url[url] = Asset(_MEDIA_TYPES[path.suffix.lower()], content)
        return url

    def _refusal(self, name: str, problem: str, remedy: str) -> LdaspecError:
        files = (path for layer in self._layers for path in files_in(layer.folder) if path.suffix in (".html", ".css"))
        places = (
            line_span(path, number)
            for path in files
            for number, line in enumerate(read_text(path).split("\n"), 1)
            if name and name in line
        )
        return mistake(f"{problem} `{name}`", next(places, None), help=remedy)
