"""Running text of an HTML element as the runs of a Word paragraph."""

import re
from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt

_EFFECTS = {"b": "bold", "strong": "bold", "i": "italic", "em": "italic", "sub": "subscript", "sup": "superscript"}
_EFFECTS |= {"code": "code"}


def classes(element: Any) -> list[str]:
    return element.get("class", "").split()


def child(parent: Any, tag: str, **attributes: object) -> Any:
    """Adds an element that python-docx has no property for."""
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})
    parent.append(element)
    return element


def add_text(paragraph: Any, element: Any, bold: bool = False) -> None:
    pieces = _pieces(element, frozenset({"bold"} if bold else ()))
    for index, (text, effects) in enumerate(pieces):
        if element.tag != "pre" and "break" not in effects:
            text = re.sub(r"[ \t\r\n]+", " ", text)
            text = text.lstrip(" ") if index == 0 else text
        run = paragraph.add_run(text)
        for effect in effects - {"code", "break"}:
            setattr(run.font, effect, True)
        if "code" in effects:
            run.font.name, run.font.size = "Courier New", Pt(8.5)


def _pieces(element: Any, effects: frozenset[str]) -> list[tuple[str, frozenset[str]]]:
    if element.tag == "br":
        return [("\n", frozenset({"break"}))]
    if not isinstance(element.tag, str) or element.tag in ("style", "script"):
        return []
    if element.tag in _EFFECTS:
        effects |= {_EFFECTS[element.tag]}
    pieces = [(element.text, effects)] if element.text else []
    for inner in element:
        pieces += _pieces(inner, effects) + ([(inner.tail, effects)] if inner.tail else [])
    return pieces
