"""Figures and a template's own pictures in a Word file, each as wide as it is on paper."""

import io
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import cssselect2
import tinycss2
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.image.exceptions import UnrecognizedImageError
from docx.image.image import Image
from docx.shared import Pt
from lxml.html import HtmlElement

from ldaspec.report.formats.word.tables import MEASURE_INCHES
from ldaspec.report.templating.page import FIGURE_URL, Page

_MEASURE = 72 * MEASURE_INCHES
# CSS's units in points. On paper a rem is 10 pt, and so is the em of running text.
_POINTS = {"px": 0.75, "pt": 1, "pc": 12, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "rem": 10, "em": 10}
_POINTS |= {"%": _MEASURE / 100}
_SIZES = ("width", "height", "max-width", "max-height")
# The lengths that a picture is given, in points.
Sizes = dict[str, float | None]


def styled_sizes(html: HtmlElement) -> dict[HtmlElement, Sizes]:
    """The sizes of each picture but the figures: from its attributes, then the rules for paper, then its own style."""
    if all(image.get("src", "").startswith(FIGURE_URL) for image in html.iter("img")):
        return {}
    matcher, sizes = cssselect2.Matcher(), {}
    for rule in _for_paper("".join(html.xpath("//style/text()"))):
        with suppress(cssselect2.SelectorError):
            for selector in cssselect2.compile_selector_list(rule.prelude):
                matcher.add_selector(selector, rule.content)
    for wrapped in cssselect2.ElementWrapper.from_html_root(html).query_all("img"):
        image = wrapped.etree_element
        attributes = "".join(f"{side}:{image.get(side)}px;" for side in _SIZES[:2] if image.get(side, "").isdecimal())
        blocks = [attributes, *(match[-1] for match in matcher.match(wrapped)), image.get("style", "")]
        sizes[image] = {name: length for block in blocks for name, length in _lengths(block)}
    return sizes


def _for_paper(css: Any) -> Iterator[Any]:
    for rule in tinycss2.parse_rule_list(css):
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.content and tinycss2.serialize(rule.prelude).strip() in ("print", "all"):
            yield from _for_paper(rule.content)


def _lengths(block: Any) -> Iterator[tuple[str, float | None]]:
    for declaration in tinycss2.parse_blocks_contents(block):
        if declaration.type == "declaration" and declaration.lower_name in _SIZES:
            length = re.fullmatch(r"(\d{0,6}\.?\d{1,9})([a-z%]+)", tinycss2.serialize(declaration.value).strip())
            known = length and length[2] in _POINTS and not (length[2] == "%" and "height" in declaration.lower_name)
            yield declaration.lower_name, float(length[1]) * _POINTS[length[2]] if length and known else None


def add_picture(document: Document, element: HtmlElement, page: Page, sizes: Sizes) -> None:
    url, description = element.get("src", ""), element.get("alt", "")
    paragraph = document.add_paragraph()
    layout = paragraph.paragraph_format
    layout.line_spacing = 1.0
    if figure := page.figures.get(url.removeprefix(FIGURE_URL)):
        content, sizes = figure.png(), {"width": 72 * figure.inches[0]}
        layout.alignment, layout.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, element.getparent().getnext() is not None
        layout.space_before, layout.space_after = Pt(6), Pt(0)
    else:
        inline = re.fullmatch(r"data:[^,]*;base64,((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/=]{4})?)", url)
        content = page.assets[url].content if url in page.assets else b64decode(inline[1] if inline else "")
    try:
        image = Image.from_blob(content)
    except UnrecognizedImageError:
        # Word files here take no SVG or WebP, so the picture's description stands in.
        paragraph.add_run(description)
        return
    # CSS goes by pixels, whatever resolution the file states.
    aspect = image.px_width / image.px_height
    width = sizes.get("width") or aspect * (sizes.get("height") or 0) or _POINTS["px"] * image.px_width
    width = min(filter(None, [width, sizes.get("max-width"), aspect * (sizes.get("max-height") or 0), _MEASURE]))
    shape = paragraph.add_run().add_picture(io.BytesIO(content), Pt(width), Pt(width / aspect))
    shape._inline.docPr.set("descr", description)
