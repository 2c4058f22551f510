"""How tall the parts of a report are on paper, in points, going by the default style sheet."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ldaspec.report.drawing.typeface import text_width

_MEASURE = 454.0
_TABLE_SIZE, _TABLE_LEADING = 9.0, 11.97
# Kerning and italics make a line a little shorter than the sum of its letters.
_TIGHTENING = 0.985


class Metrics(NamedTuple):
    size: float = 10
    leading: float = 14
    above: float = 0
    below: float = 0
    indent: float = 0
    padding: float = 0


_SMALL = Metrics(9, 11.97)
# By class, or else by tag.
_METRICS = {
    "header": Metrics(below=11, padding=8.8),
    "h1": Metrics(22, 25, below=2),
    "h2": Metrics(14, 16.9, 20, 6),
    "h3": Metrics(11, 14.7, 13, 4),
    "p": Metrics(below=6),
    "subtitle": Metrics(10.5, 14.7),
    "author": Metrics(10.5, 14.7, above=2),
    "verdict": Metrics(11.5, 16.1, below=10),
    "dl": Metrics(below=8),
    "dt": Metrics(leading=0),
    "dd": Metrics(9.3, 12.56, below=1.5, indent=72),
    "box": _SMALL._replace(above=8, below=8, indent=11),
    "lesson": Metrics(9.5, 13.3, 6, 10, indent=20, padding=15),
    "reference": _SMALL._replace(below=2, indent=7),
    "item": _SMALL._replace(below=2, indent=7),
    "table": _SMALL._replace(above=11, below=15),
    "figure": _SMALL._replace(above=15, below=15),
    "caption": _SMALL._replace(below=4),
    "panel": _SMALL,
    "notes": Metrics(8, 10.64, above=3.5),
    "figcaption": _SMALL._replace(above=4),
    "pre": Metrics(9.5, 10.9),
}
_INLINE = {"a", "b", "br", "code", "em", "i", "img", "span", "strong", "sub", "sup"}


def kind(element: Element) -> str:
    return next((name for name in element.get("class", "").split() if name in _METRICS), element.tag)


def metrics(element: Element) -> Metrics:
    return _METRICS.get(kind(element), Metrics())


def stacked(elements: Iterable[Element], around: Metrics | None = None) -> float:
    """Blocks one above another, with the margins between them collapsed."""
    total, margin = 0.0, None
    for element in elements:
        own = metrics(element)
        above = 9 if kind(element) == "panel" and margin == 0 else own.above
        total += height(element, around) + (0 if margin is None else max(margin, above))
        margin = own.below
    return total


def height(element: Element, around: Metrics | None = None) -> float:
    own = metrics(element)
    if around and kind(element) == "p":
        own = around
    if "data-height" in element.attrib:
        return _style_number(element, "--scale", 1) * _number(element.get("data-height", ""), 0)
    if kind(element) == "panel":
        return sum(map(_table_height, element.iter("table")))
    if any(child.tag not in _INLINE for child in element):
        return stacked(element, own) + own.padding
    lines = "".join(_texts(element)).split("\n")
    return own.leading * sum(_line_count(line, (_MEASURE - own.indent) / own.size) for line in lines)


def _line_count(text: str, ems: float) -> int:
    lines, used = 1, 0.0
    for word in re.findall(r"[^ –-]*[–-]+|[^ ]+ ?", text):
        length = _TIGHTENING * text_width(word, 1)
        if used and used + length - 0.23 * word.endswith(" ") > ems:
            lines, used = lines + 1, 0
        used += length
        if used > ems + 0.25:
            lines, used = lines + int(used // ems), used % ems
    return lines


def _style_number(element: Element, name: str, default: float) -> float:
    return _number(element.get("style", "").partition(f"{name}:")[2], default)


def _number(text: str, default: float) -> float:
    found = re.match(r"\d+\.?\d*", text)
    return float(found[0]) if found else default


def _texts(element: Element) -> Iterable[str]:
    """Its text, with a line end only where the page has one."""
    keep = element.tag == "pre"
    for text in element.text, *(part for child in element for part in (child, child.tail)):
        if isinstance(text, str):
            yield text if keep else text.replace("\n", " ")
        elif text is not None:
            yield "\n" if text.tag == "br" else "".join(_texts(text))


def _table_height(table: Element) -> float:
    ems = _style_number(table, "width", 50)
    widths = [ems * _style_number(column, "width", 10) / 100 for column in table.iter("col")]
    total = 1.6 + 0.4 * (1 + ("total" in table.get("class", "")))
    for row in table.iter("tr"):
        lines, start = 1, 0
        for cell in row:
            span = int(_number(cell.get("colspan", ""), 1))
            if cell.tag == "th" or "text" in cell.get("class", ""):
                room = sum(widths[start : start + span]) - 0.9 - ("apart" in cell.get("class", ""))
                lines = max(lines, _line_count("".join(cell.itertext()), max(room, 1)))
            start += span
        padding = {"heads": 0.5, "spanners": 0.445}.get(row.get("class", ""), 0.22)
        total += lines * _TABLE_LEADING + padding * _TABLE_SIZE
    return total
