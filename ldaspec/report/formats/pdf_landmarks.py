"""The sections, headings and captions of a report, and the bookmarks that a PDF gets from them."""

import io
import re
from html import unescape
from typing import NamedTuple

import pypdf
from pypdf.generic import Destination, Fit

# The elements in which no tag or word is the page's own.
UNPRINTED = r"<(style|title|svg)\b.*?(?:</\1>|\Z)"
_START_TAG = re.compile(UNPRINTED + r"|<(\w++)([^<>]*+)>", re.DOTALL)
_HEADING_TEXT = re.compile(r"(?:(?!</?h\d).)*", re.DOTALL)
_CONTINUED = re.compile(r'(?:(?!</table>| data-continued=).)*+ data-continued="([\w\u00a0, ]*)"', re.DOTALL)
_BOOKMARKED = ("h2", "h3")


class Landmark(NamedTuple):
    """An element whose place is needed."""

    tag: str
    id: str
    title: str  # of its bookmark
    holds_on: bool  # to what follows its start
    continued: str  # what heads a page that it runs on to


class Place(NamedTuple):
    """The stretch of a page that something takes, in points from the foot."""

    page: int
    bottom: float
    top: float


def with_landmarks(html: str) -> tuple[str, dict[int, Landmark]]:
    """Each gets its number, from 1 in the order of the text, as the attribute `data-mark`."""
    landmarks: dict[int, Landmark] = {}

    def marked(match: re.Match[str]) -> str:
        tag, attributes = match[2] or "", dict(re.findall(r' ([\w-]+)="([^"]*)"', match[3] or ""))
        classes = attributes.get("class", "").split()
        holds_on = tag in (*_BOOKMARKED, "section") or "caption" in classes or "panel" in classes
        if not holds_on and "id" not in attributes:
            return match[0]
        text = _HEADING_TEXT.match(html, match.end()) if tag in _BOOKMARKED else None
        title = " ".join(unescape(re.sub("<[^<>]*>", "", text[0])).split()) if text else ""
        continued = _CONTINUED.match(html, match.end()) if "panel" in classes else None
        head = continued[1] if continued else ""
        landmarks[len(landmarks) + 1] = Landmark(tag, attributes.get("id", ""), title, holds_on, head)
        return f'<{tag} data-mark="{len(landmarks)}"{match[3]}>'

    return _START_TAG.sub(marked, html), landmarks


def places_by_id(landmarks: dict[int, Landmark], places: dict[int, Place]) -> dict[str, Place]:
    return {landmark.id: places[number] for number, landmark in reversed(landmarks.items()) if landmark.id}


def with_bookmarks(pdf: io.BytesIO, landmarks: dict[int, Landmark], places: dict[int, Place]) -> bytes:
    """The PDF with bookmarks and true links, and without the time of writing."""
    writer, section = pypdf.PdfWriter(pdf), None
    writer.metadata = {key: value for key, value in (writer.metadata or {}).items() if key != "/CreationDate"}
    titled = ((landmark, places[number]) for number, landmark in landmarks.items() if landmark.title)
    for landmark, (page, _, top) in titled:
        parent = section if landmark.tag == "h3" else None
        bookmark = writer.add_outline_item(title=landmark.title, page_number=page, parent=parent, fit=Fit.xyz(0, top))
        section = bookmark if landmark.tag == "h2" else section
    # PlutoPrint takes a link's target at the very top of a page for the foot of the page before.
    starts, targets = places_by_id(landmarks, places), writer.get_named_dest_root()
    for at in range(0, len(targets), 2):
        if (start := starts.get(targets[at])) and (page_object := writer.pages[start.page].indirect_reference):
            targets[at + 1] = Destination(targets[at], page_object, Fit.xyz(0, start.top)).dest_array
    writer.write(finished := io.BytesIO())
    return finished.getvalue()
