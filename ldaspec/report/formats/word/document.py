"""The blocks of a page, each as a paragraph, a table or a picture of a Word file."""

import io
import zipfile
from collections.abc import Iterator

import docx
import lxml.html
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt
from lxml.html import HtmlElement

from ldaspec.report.formats.office import FIXED_DATE
from ldaspec.report.formats.word.pictures import add_picture, styled_sizes
from ldaspec.report.formats.word.styles import set_page, set_styles
from ldaspec.report.formats.word.tables import add_facts, add_table
from ldaspec.report.formats.word.text import add_text, classes
from ldaspec.report.templating.page import Page

_BY_TAG = {"h1": "Title", "h2": "Heading 1", "h3": "Heading 2", "h4": "Heading 3", "figcaption": "Caption"}
_BY_TAG |= {"pre": "Spec", "li": "List Bullet"}
_BY_CLASS = {
    "subtitle": "Subtitle",
    "byline": "Subtitle",
    "verdict": "Verdict",
    "caption": "Caption",
    "notes": "Table Note",
}
_BY_CLASS |= {"reference": "Reference", "item": "Reference"}
_BLOCKS = {"p", "div", "section", "header", "footer", "main", "figure", "table", "dl", "ul", "ol", "img", *_BY_TAG}
# Word can't shrink page 1 to fit. Where its table and warnings are likely to run over, the next section follows on.
_ROOMY_SUMMARY = "@id='summary' and not(.//figure and count(.//tr) + 3 * count(div[contains(@class, 'box')]/p) > 13)"
_STARTS_A_PAGE = (
    f"self::h2/parent::*/preceding-sibling::section[1][{_ROOMY_SUMMARY} or @class='part']"
    "| ancestor::*[@class='new-page'][1]/descendant::*[self::h2 or self::p][1][count(. | $element) = 1]"
)
_SKIPPED = {"nav", "style", "script", "svg"}


def to_docx(page: Page, paper: str) -> bytes:
    html = lxml.html.document_fromstring(page.html.encode(), lxml.html.HTMLParser(encoding="utf-8", huge_tree=True))
    title = html.findtext(".//title") or ""
    document = docx.Document()
    manuscript, sizes = any("manuscript" in classes(body) for body in html.iter("body")), styled_sizes(html)
    set_styles(document, manuscript)
    set_page(document.sections[0], paper, title, manuscript)
    properties = document.core_properties
    properties.title, properties.author = title[:255], "".join(html.xpath("//meta[@name='author']/@content"))[:255]
    properties.comments = properties.last_modified_by = ""
    properties.created = properties.modified = FIXED_DATE
    for element in (block for body in html.iter("body") for block in _blocks(body)):
        if element.tag == "img":
            add_picture(document, element, page, sizes.get(element, {}))
        else:
            _add_block(document, element)
    stream = io.BytesIO()
    document.save(stream)
    return _undated(stream)


def _undated(package: io.BytesIO) -> bytes:
    """python-docx stamps each member of the archive with the time."""
    undated = io.BytesIO()
    with zipfile.ZipFile(package) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()


def _blocks(parent: HtmlElement) -> Iterator[HtmlElement]:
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


def _has_blocks(element: HtmlElement) -> bool:
    return any(inner.tag in _BLOCKS for inner in element.iterdescendants())


def _add_block(document: Document, element: HtmlElement) -> None:
    parent = element.getparent()
    if element.tag == "table":
        add_table(document, element)
    elif element.tag == "dl":
        add_facts(document, element)
    elif element.text_content().strip() and not (element.tag == "h2" and parent.get("id") == "summary"):
        style = next((_BY_CLASS[name] for name in classes(element) if name in _BY_CLASS), _BY_TAG.get(element.tag))
        paragraph = document.add_paragraph(style=style or "Body Text")
        add_text(paragraph, element, bold="label" in classes(element))
        if {"caption", "label", "verdict"} & set(classes(element)):
            paragraph.paragraph_format.keep_with_next = True
        if "label" in classes(element):
            paragraph.paragraph_format.space_before, paragraph.paragraph_format.space_after = Pt(12), Pt(2)
        if element.xpath(_STARTS_A_PAGE, element=element):
            paragraph.paragraph_format.page_break_before = True
        if "formula" in classes(element):
            paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
