"""Running text of an HTML element as the runs of a Word paragraph, with fields for captions and references."""

import re
import zlib
from typing import Any, NamedTuple

from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt
from docx.text.paragraph import Paragraph
from docx.text.run import Run
from lxml.html import HtmlElement

from ldaspec.report.text.markup import NO_BREAK

_EFFECTS = {"b": "bold", "strong": "bold", "i": "italic", "em": "italic", "sub": "subscript", "sup": "superscript"}
_EFFECTS |= {"code": "code"}
_LABEL, _TARGET = re.compile(r"(Table|Figure)\s(\d{1,6})(.*)"), re.compile("table-|figure-")
# A range of whole numbers, such as pages or a group's label, keeps its true dash.
_DASH, _MEASURED = re.compile("([-–])"), re.compile(r"[%.]|-fold")


def classes(element: HtmlElement) -> list[str]:
    return element.get("class", "").split()


def child(parent: Any, tag: str, **attributes: object) -> Any:
    """Adds an element that python-docx has no property for."""
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    parent.append(element)
    return element


class _Piece(NamedTuple):
    """Text that is set alike throughout. A reference to a table or a figure has that one's id as its `target`."""

    text: str
    effects: frozenset[str]
    target: str = ""


def add_text(paragraph: Paragraph, element: HtmlElement, bold: bool = False) -> None:
    captioned = _captioned(element)
    for index, (text, effects, target) in enumerate(_pieces(element, frozenset({"bold"} if bold else ()))):
        if element.tag != "pre" and "break" not in effects:
            text = re.sub(r"[ \t\r\n]+", " ", text)
            text = text.lstrip(" ") if index == 0 else text
        if target:
            # MERGEFORMAT keeps the reference from turning bold, like its caption, when it is updated.
            runs = add_field(paragraph, rf"REF {_bookmark(target)} \h \* MERGEFORMAT", text)
        elif captioned and index == 0 and (label := _LABEL.fullmatch(text)):
            runs = [*_add_label(paragraph, captioned, label[1], label[2]), paragraph.add_run(label[3])]
        elif "whole" in effects:
            runs = _add_unbroken(paragraph, text)
        else:
            runs = [paragraph.add_run(text)]
        for run in runs:
            for effect in effects - {"code", "break", "whole"}:
                setattr(run.font, effect, True)
            if "code" in effects:
                run.font.name, run.font.size = "Courier New", Pt(8.5)


def add_field(paragraph: Paragraph, instruction: str, shown: str) -> list[Run]:
    """Adds a field, and returns its runs. `shown` stands until Word updates it."""
    begin, code, separate, result, end = runs = [paragraph.add_run() for _ in range(5)]
    for run, kind in (begin, "begin"), (separate, "separate"), (end, "end"):
        child(run._r, "fldChar", fldCharType=kind)
    text = child(code._r, "instrText")
    text.text, result.text = f" {instruction} ", shown
    text.set(qn("xml:space"), "preserve")
    return runs


def _add_unbroken(paragraph: Paragraph, text: str) -> list[Run]:
    """Word has no en dash that holds a line together, so its no-break hyphen is stretched to an en dash's width."""
    runs = []
    for piece in filter(None, _DASH.split(text)):
        runs.append(run := paragraph.add_run("" if piece in ("-", "–") else piece))
        if piece == "–":
            child(run._r.get_or_add_rPr(), "w", val=150)
        if piece in ("-", "–"):
            child(run._r, "noBreakHyphen")
    return runs


def _add_label(paragraph: Paragraph, target: str, kind: str, number: str) -> list[Run]:
    """`Table 3` as Word's own Insert Caption makes it, under the bookmark that references go by."""
    # Tables and figures are counted apart, and a bookmark's id must be the only one.
    unique = 2 * int(number) + (kind == "Figure")
    child(paragraph._p, "bookmarkStart", id=unique, name=_bookmark(target))
    runs = [paragraph.add_run(kind + NO_BREAK), *add_field(paragraph, rf"SEQ {kind} \* ARABIC", number)]
    child(paragraph._p, "bookmarkEnd", id=unique)
    return runs


def _bookmark(target: str) -> str:
    """Word hides the names that start with `_`, and takes no dash in one."""
    return f"_Ref{zlib.crc32(target.encode(errors='replace'))}"


def _captioned(element: HtmlElement) -> str:
    """The id of the table or the figure whose caption this is."""
    if element.tag != "figcaption" and "caption" not in classes(element):
        return ""
    return next((name for name in reversed(element.xpath("../@id | @id")) if _TARGET.match(name)), "")


def _pieces(element: HtmlElement, effects: frozenset[str]) -> list[_Piece]:
    if element.tag == "br":
        return [_Piece("\n", frozenset({"break"}))]
    if not isinstance(element.tag, str) or element.tag in ("style", "script"):
        return []
    if element.tag == "a" and _TARGET.match(target := element.get("href", "")[1:]) and _LABEL.match(element.text or ""):
        return [_Piece(element.text_content(), effects, target)]
    if element.tag in _EFFECTS:
        effects |= {_EFFECTS[element.tag]}
    whole = "whole" in classes(element)
    text = (element.text or "").replace(" ", NO_BREAK if whole else " ")
    pieces = [_Piece(text, effects | {"whole"} if whole and _MEASURED.search(text) else effects)] if text else []
    for inner in element:
        pieces += _pieces(inner, effects) + ([_Piece(inner.tail, effects)] if inner.tail else [])
    return pieces
