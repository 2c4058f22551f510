"""A template's style sheets, pictures and fonts. All come from its own folders, and all go into the report."""

import hashlib
import re
from base64 import b64decode
from collections.abc import Callable, Sequence
from html import unescape
from pathlib import Path
from urllib.parse import unquote

from ldaspec.errors import LdaspecError, mistake
from ldaspec.report.templating.decoding import read_through
from ldaspec.report.templating.page import ASSET_URL, Asset
from ldaspec.report.templating.store import BUILT_IN_FOLDER, Layer, files_in, line_span, read_text

_MEDIA_TYPES = {
    ".svg": "image/svg+xml",
    ".jpg": "image/jpeg",
    **{f".{kind}": f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp")},
    **{f".{kind}": f"font/{kind}" for kind in ("woff", "woff2", "ttf", "otf")},
}
# A template's output may be long and odd, so none of these patterns goes over the same text twice.
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_CSS_URL = re.compile(r"""url\(\s*+(?:"([^"]*+)"|'([^']*+)'|([^()\s]*+))\s*+\)""", re.IGNORECASE)
_DATA_URL = re.compile(r"data:(image/(?:png|jpeg|gif|webp)|font/\w+);base64,")
_IMPORT = re.compile(r"@import\b[^;\n]*", re.IGNORECASE)
_STYLE = re.compile(r"<style\b.*?(?:</style>|\Z)", re.DOTALL | re.IGNORECASE)
_SOURCE = re.compile(r"""(<img\b[^<>]*?\ssrc\s*+=\s*+)(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.IGNORECASE)
# Attributes written so plainly that every browser ends the tag at the same place.
ATTRIBUTES = r"""(?:\s++[\w:-]++(?:=(?:"[^"]*+"|'[^']*+'|[\w.-]++))?)*+\s*+/?"""
_LEADING_AWAY = re.compile(r"<(base|form|iframe|frame|object|embed|link|meta)(?![\w-])", re.IGNORECASE)
_PLAIN_TAG = re.compile(rf"<\w+({ATTRIBUTES})>", re.ASCII)
_ATTRIBUTE = re.compile(r"""([\w:-]+)(?:=("[^"]*"|'[^']*'|[\w.-]+))?""")
_HARMLESS_HEADERS = ("", "content-type", "content-language", "x-ua-compatible")


def _value(match: re.Match[str]) -> str:
    """The last group that took part: a value in double quotes, in single ones, or bare."""
    return match[match.lastindex or 0]


class Assets:
    """The files that a page has named so far."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self._layers = layers
        self._urls: dict[Path, str] = {}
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
        for tag in _LEADING_AWAY.finditer(html):
            self._refuse_unless_harmless(tag)
        html = _STYLE.sub(lambda style: self._in_css(style[0], self._layers), html)
        return _SOURCE.sub(lambda tag: f'{tag[1]}"{self._url(unescape(_value(tag)), self._layers)}"', html)

    def _refuse_unless_harmless(self, tag: re.Match[str]) -> None:
        """A `meta` may describe the page, and a `link` may hold an icon of its own."""
        name, plain = tag[1].lower(), _PLAIN_TAG.match(tag.string, tag.start())
        attributes = [(key.lower(), value.strip("\"'")) for key, value in _ATTRIBUTE.findall(plain[1] if plain else "")]
        if name == "link":
            urls = [
                value for key, value in attributes if key in ("href", "imagesrcset") and not value.startswith("data:")
            ]
            if urls or not plain:
                problem = "a report is one file, and can't link to"
                raise self._refusal(urls[0] if urls else tag[0], problem, "put styles in `style.css`")
        elif (
            name != "meta"
            or not plain
            or any(k == "http-equiv" and v.lower() not in _HARMLESS_HEADERS for k, v in attributes)
        ):
            problem, remedy = (
                "a report goes nowhere by itself, so it can't have",
                'take it out; `<a href="…">` makes a link',
            )
            raise self._refusal(plain[0] if plain and name == "meta" else tag[0], problem, remedy)

    def _in_css(self, css: str, layers: Sequence[Layer]) -> str:
        def replaced(match: re.Match[str]) -> str:
            name = _value(match)
            return match[0] if name.startswith("#") else f'url("{self._url(name, layers)}")'

        css = _COMMENT.sub("", css)
        if rule := _IMPORT.search(css):
            raise self._refusal(rule[0], "a report is one file, and can't use", "copy those rules into `style.css`")
        return _CSS_URL.sub(replaced, css)

    def _url(self, name: str, layers: Sequence[Layer]) -> str:
        if written_out := _DATA_URL.match(name):
            self._refuse_if_damaged(name[:60], written_out[1], lambda: b64decode(unquote(name[written_out.end() :])))
        if name.startswith(("data:", "ldaspec:")):
            return name.replace('"', "%22")
        path = next(filter(None, (layer.find(unquote(name)) for layer in layers)), None)
        if not path:
            remedy = "a template reaches neither the network nor other folders: copy the file into its own"
            raise self._refusal(name, "the template's folder has no file", remedy)
        if path.suffix.lower() not in _MEDIA_TYPES:
            raise self._refusal(name, "not a picture or a font:", f"use one of {', '.join(_MEDIA_TYPES)}")
        if path not in self._urls:
            try:
                content, media_type = path.read_bytes(), _MEDIA_TYPES[path.suffix.lower()]
            except OSError as error:
                raise mistake(f"can't read {path}: {error.strerror}") from None
            if not path.is_relative_to(BUILT_IN_FOLDER.resolve()):
                self._refuse_if_damaged(name, media_type, lambda: content)
            self._urls[path] = ASSET_URL + hashlib.sha256(content).hexdigest()[:16]
            self.by_url[self._urls[path]] = Asset(media_type, content)
        return self._urls[path]

    def _refuse_if_damaged(self, name: str, media_type: str, content: Callable[[], bytes]) -> None:
        """Each format would otherwise fail in its own way, or drop the file without a word."""
        try:
            read_through(media_type, content())
        except Exception:  # the decoders raise errors of every kind
            problem = (
                f"this {'font' if media_type.startswith('font/') else 'picture'} is cut short, damaged or too large:"
            )
            raise self._refusal(name, problem, "copy or save it again") from None

    def _refusal(self, name: str, problem: str, remedy: str) -> LdaspecError:
        files = (path for layer in self._layers for path in files_in(layer.folder) if path.suffix in (".html", ".css"))
        places = (
            line_span(path, number)
            for path in files
            for number, line in enumerate(read_text(path).split("\n"), 1)
            if name and name in line
        )
        return mistake(f"{problem} `{name}`", next(places, None), help=remedy)
