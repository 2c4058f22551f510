"""Word, made from the rendered page so that it has the same wording, with real styles and editable tables."""

import io
import re
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

import docx
import lxml.html
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.image.exceptions import UnrecognizedImageError
from docx.shared import Inches, Mm, Pt, RGBColor

from ldaspec.report.formats.office import FIXED_DATE
from ldaspec.report.formats.word_tables import MEASURE_INCHES, add_facts, add_table
from ldaspec.report.formats.word_text import add_text, child, classes
from ldaspec.report.templating.page import FIGURE_URL, Page

_PAPER = {"a4": (Mm(210), Mm(297)), "letter": (Inches(8.5), Inches(11))}
_FACE = "Times New Roman"
# Size, bold, space before and space after, in points.
_STYLES = {
    "Normal": (11, False, 0, 6),
    "Title": (21, True, 0, 2),
    "Subtitle": (11.5, False, 0, 8),
    "Heading 1": (14, True, 18, 6),
    "Heading 2": (11.5, True, 12, 4),
    "Heading 3": (11, True, 10, 3),
    "Caption": (9.5, False, 8, 5),
    "Header": (9, False, 0, 0),
    "Verdict": (12, False, 4, 8),
    "Table Text": (9.5, False, 1, 1),
    "Table Note": (8.5, False, 3, 10),
    "Reference": (10, False, 0, 2),
    "Spec": (8.5, False, 0, 6),
}
_BY_TAG = {"h1": "Title", "h2": "Heading 1", "h3": "Heading 2", "h4": "Heading 3", "figcaption": "Caption"}
_BY_TAG |= {"pre": "Spec", "li": "List Bullet"}
_BY_CLASS = {"subtitle": "Subtitle", "verdict": "Verdict", "caption": "Caption", "notes": "Table Note"}
_BY_CLASS |= {"reference": "Reference", "item": "Reference"}
_BLOCKS = {"p", "div", "section", "header", "footer", "main", "figure", "table", "dl", "ul", "ol", "img", *_BY_TAG}
_SKIPPED = {"nav", "style", "script", "svg"}


def to_docx(page: Page, paper: str) -> bytes:
    html = lxml.html.document_fromstring(page.html.encode(), lxml.html.HTMLParser(encoding="utf-8", huge_tree=True))
    title = html.findtext(".//title") or ""
    document = docx.Document()
    _set_styles(document)
    _set_page(document.sections[0], paper, title)
    properties = document.core_properties
    properties.title, properties.author = title[:255], "".join(html.xpath("//meta[@name='author']/@content"))[:255]
    properties.comments = properties.last_modified_by = ""
    properties.created = properties.modified = FIXED_DATE
    for element in (block for body in html.iter("body") for block in _blocks(body)):
        _add_block(document, element, page)
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def _set_styles(document: Any) -> None:
    for name, (size, bold, before, after) in _STYLES.items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Normal"]
        style = document.styles[name]
        # The stock styles bring theme fonts, colours and rules, which would win over ours.
        for stock in style.element.xpath("w:rPr | w:pPr/w:pBdr | w:pPr/w:tabs | w:pPr/w:contextualSpacing"):
            stock.getparent().remove(stock)
        style.font.name = "Courier New" if name == "Spec" else _FACE
        style.font.size, style.font.bold, style.font.color.rgb = Pt(size), bold, RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.0
    hanging = document.styles["Reference"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Pt(18), Pt(-18)


def _set_page(section: Any, paper: str, title: str) -> None:
    section.page_width, section.page_height = _PAPER[paper]
    section.left_margin = section.right_margin = (section.page_width - Inches(MEASURE_INCHES)) // 2
    section.top_margin = section.bottom_margin = Inches(0.9)
    section.different_first_page_header_footer = True
    header = section.header.paragraphs[0]
    header.paragraph_format.tab_stops.add_tab_stop(Inches(MEASURE_INCHES), WD_TAB_ALIGNMENT.RIGHT)
    header.add_run(f"{title if len(title) <= 80 else title[:79] + '…'}\t").italic = True
    child(child(child(header._p, "fldSimple", instr="PAGE"), "r"), "t").text = "1"


def _blocks(parent: Any) -> Iterator[Any]:
    """The innermost blocks, in order. Text that lies loose among blocks becomes a paragraph."""
    loose = lxml.html.Element("p")
    loose.text = parent.text
    for element in [*parent, None]:
        if element is not None and element.tag not in _BLOCKS | _SKIPPED and not _has_blocks(element):
            loose.append(element)
            continue
        if loose.text_content().strip():
            yield loose
        if element is None:
            return
        loose = lxml.html.Element("p")
        loose.text, element.tail = element.tail, None
        if element.tag in ("table", "dl") or (element.tag not in _SKIPPED and not _has_blocks(element)):
            yield element
        elif element.tag not in _SKIPPED:
            yield from _blocks(element)


def _has_blocks(element: Any) -> bool:
    return any(inner.tag in _BLOCKS for inner in element.iterdescendants())


def _add_block(document: Any, element: Any, page: Page) -> None:
    parent = element.getparent()
    if element.tag == "table":
        add_table(document, element)
    elif element.tag == "dl":
        add_facts(document, element)
    elif element.tag == "img":
        _add_picture(document, element, page)
    elif element.text_content().strip() and not (element.tag == "h2" and parent.get("id") == "summary"):
        style = next((_BY_CLASS[name] for name in classes(element) if name in _BY_CLASS), _BY_TAG.get(element.tag))
        paragraph = document.add_paragraph(style=style)
        add_text(paragraph, element, bold="label" in classes(element))
        if {"caption", "label"} & set(classes(element)):
            paragraph.paragraph_format.keep_with_next = True
        if "label" in classes(element):
            paragraph.paragraph_format.space_before, paragraph.paragraph_format.space_after = Pt(12), Pt(2)
        if element.tag == "h2" and parent.xpath("preceding-sibling::section[1][@id='summary']"):
            paragraph.paragraph_format.page_break_before = True
        if "formula" in classes(element):
            paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER


def _add_picture(document: Any, element: Any, page: Page) -> None:
    url, description = element.get("src", ""), element.get("alt", "")
    figure = page.figures.get(url.removeprefix(FIGURE_URL))
    paragraph = document.add_paragraph()
    width: Inches | None
    if figure:
        content, width = figure.png(), Inches(figure.inches[0])
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        paragraph.paragraph_format.keep_with_next = element.getparent().getnext() is not None
        paragraph.paragraph_format.space_before, paragraph.paragraph_format.space_after = Pt(6), Pt(0)
    else:
        inline = re.fullmatch(r"data:[^,]*;base64,((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/=]{4})?)", url)
        content = page.assets[url].content if url in page.assets else b64decode(inline[1] if inline else "")
        pixels = element.get("width", "")
        width = Inches(int(pixels) / 96) if pixels.isdecimal() else None
    try:
        shape = paragraph.add_run().add_picture(io.BytesIO(content), width=width)
    except UnrecognizedImageError:
        # Word files here take no SVG or WebP, so the picture's description stands in.
        paragraph.add_run(description)
        return
    if shape.width > Inches(MEASURE_INCHES):
        shape.width, shape.height = Inches(MEASURE_INCHES), shape.height * Inches(MEASURE_INCHES) // shape.width
    shape._inline.docPr.set("descr", description)
