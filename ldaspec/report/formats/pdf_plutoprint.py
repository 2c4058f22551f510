"""The PDF engine whose wheel needs no system library, with what it lacks of CSS for paper made up here.

It has no `string-set`, `target-counter`, `break-after: avoid` or bookmarks, and doesn't tell where anything lands.
So a proof is painted first, in which each landmark has its number for a colour, and is read back.
"""

import io
import re
from base64 import b64encode
from html import unescape

import numpy as np
import plutoprint

from ldaspec.report.formats.pdf import Resources
from ldaspec.report.formats.pdf_landmarks import (
    UNPRINTED,
    Landmark,
    Place,
    places_by_id,
    with_bookmarks,
    with_landmarks,
)

_TITLE = re.compile(r'<h1\b[^<>]* data-title="([^"]*)"')
_STYLE_SHEET = re.compile(r"<style\b.*?(?:</style>|\Z)", re.DOTALL)
_RESOURCE = re.compile(r'<img src="(ldaspec:figure/\w+)" alt="[^"]*">|"(ldaspec:asset/\w+)"')
_LONG_WORD = re.compile(UNPRINTED + r"|<[^<>]*>|(?<![^ \n>])([^ \n<>]{40,})", re.DOTALL)
# In running text, PlutoPrint's `break-word` also breaks an ordinary word that follows a change of font.
_STYLE = "p, dd, figcaption, td:has(i) { overflow-wrap: normal } .long-word { overflow-wrap: break-word }"
# The proof's colour for whatever may follow a heading at the foot of a page, as just two rows of a table may not.
_CONTENT = 0xABCDEF
_PROOF_STYLE = f"""
* {{ visibility: hidden !important; color: transparent !important; border-color: transparent !important }}
html, body {{ background: none !important }}
p, li, dd, pre, img, svg, blockquote, section > div:not(.table), tr:nth-child(n+3) > td, tr:last-child > td {{
  visibility: visible !important; background: #{_CONTENT:06x} !important
}}
"""
_POINTS_IN_A_PIXEL = 2


class _NoFetcher(plutoprint.ResourceFetcher):
    """What answers for every URL but `data:`, even one inside a picture."""

    def fetch_url(self, url: str) -> plutoprint.ResourceData:
        return plutoprint.ResourceData(b"")


def page_count(html: str, resources: Resources) -> int:
    return _laid_out(_with_resources(_adapted(html), resources)).get_page_count()


def write(html: str, resources: Resources) -> bytes:
    html, landmarks = with_landmarks(_adapted(html))
    html = _with_resources(html, resources)
    style, places = _proofed(html, landmarks)
    pages = {name: place.page + 1 for name, place in places_by_id(landmarks, places).items()}
    html = re.sub(r' href="#([^"]*)"', lambda link: f'{link[0]} data-page="{pages.get(link[1], "")}"', html)
    pdf = io.BytesIO()
    _laid_out(html, style).write_to_pdf_stream(pdf)
    return with_bookmarks(pdf, landmarks, places)


def _adapted(html: str) -> str:
    def for_paper(sheet: re.Match[str]) -> str:
        css = sheet[0].replace("string(title)", f'"{title}"').replace("string(continued, start)", "none")
        return css.replace("target-counter(attr(href), page)", "attr(data-page)")

    title = "".join(f"\\{ord(letter):06x}" for text in _TITLE.findall(html)[:1] for letter in unescape(text))
    html = _LONG_WORD.sub(lambda match: f'<span class="long-word">{match[2]}</span>' if match[2] else match[0], html)
    return _STYLE_SHEET.sub(for_paper, html)


def _with_resources(html: str, resources: Resources) -> str:
    """Only inline is a drawing set in the page's fonts, and a font from a fetcher can crash Python as it exits."""

    def inline(match: re.Match[str]) -> str:
        media_type, content = resources.get(url := match[1] or match[2], ("", b""))
        if match[1] and media_type == "image/svg+xml":
            return content.decode()
        return match[0].replace(url, f"data:{media_type};base64,{b64encode(content).decode()}", 1)

    return _RESOURCE.sub(inline, html)


def _laid_out(html: str, style: str = "") -> plutoprint.Book:
    book = plutoprint.Book()
    book.custom_resource_fetcher = _NoFetcher()
    # Without a base, it makes no links within the page.
    book.load_html(html, _STYLE + style, base_url="ldaspec:/")
    return book


def _proofed(html: str, landmarks: dict[int, Landmark]) -> tuple[str, dict[int, Place]]:
    """The rules that keep headings from the feet of pages and name continued tables, and where each landmark starts."""
    colours = _PROOF_STYLE + "".join(
        f"html [data-mark='{n}'] {{ visibility: visible !important; background: #{n:06x} !important }}"
        for n in landmarks
    )
    continued: list[str] = []
    proof, page, places, pushes = _laid_out(html, colours), 0, dict[int, Place](), dict[int, str]()
    while page < proof.get_page_count():
        painted = _painted(proof, page)
        here = {n: place for n, place in painted.items() if n not in places}
        foot = here[_CONTENT].bottom if _CONTENT in here and page + 1 < proof.get_page_count() else 0
        here = {n: place for n, place in here.items() if n in landmarks}
        if number := next((n for n in here if here[n].top < foot + 6 and landmarks[n].holds_on and n not in pushes), 0):
            pushes[number] = _push(f"[data-mark='{number}']", landmarks[number], here[number].top)
            proof = _laid_out(html, colours + "".join(pushes.values()))
        else:
            heads = [landmarks[n].continued for n in painted if n in places and landmarks[n].continued]
            continued += [f'@page :nth({page + 1}) {{ @top-center {{ content: "{head}" }} }}' for head in heads[:1]]
            places, page = places | here, page + 1
    # A section that its contents cover is where they start. What takes no room is where the one before it is.
    for number, landmark in landmarks.items():
        start = places.get(number + 1) if landmark.tag == "section" else None
        places.setdefault(number, start or places.get(number - 1, Place(0, 0, 0)))
    return "".join([*pushes.values(), *continued]), places


def _push(selector: str, landmark: Landmark, room: float) -> str:
    """A heading claims the rest of the page and hands it back, so that it goes along with any that is pushed later."""
    if landmark.tag in ("section", "div"):
        return f"{selector} {{ break-before: page }}"
    claim = f"content: ''; display: block; height: {room}pt; margin-bottom: -{room}pt"
    return f"{selector} {{ break-inside: avoid }} {selector}::after {{ {claim} }}"


def _painted(proof: plutoprint.Book, page: int) -> dict[int, Place]:
    """Where each colour is on a page."""
    size = proof.get_page_size_at(page)
    height, width = (max(round(side / _POINTS_IN_A_PIXEL), 2) for side in (size.height, size.width))
    pixels = np.zeros((height, width), np.uint32)
    with plutoprint.ImageCanvas.create_for_data(pixels.data, width, height, pixels.strides[0]) as canvas:
        canvas.scale(*[plutoprint.UNITS_PX / _POINTS_IN_A_PIXEL] * 2)
        proof.render_page(canvas, page)
    # Along an edge two colours are blended, so a pixel counts only if it is opaque and like the next both ways.
    inner = pixels[:-1, :-1]
    colours = np.where((inner >> 24 == 255) & (inner == pixels[1:, :-1]) & (inner == pixels[:-1, 1:]), inner, 0)
    rows, columns = np.nonzero(colours != np.roll(colours, 1, axis=1))  # where each run of one colour starts
    starts, heights = colours[rows, columns] & 0xFFFFFF, size.height - _POINTS_IN_A_PIXEL * rows
    spans = {colour: heights[starts == colour].tolist() for colour in sorted(set(starts.tolist()) - {0})}
    # The edges, which didn't count, are added back.
    return {colour: Place(page, min(span) - 5, max(span) + 1) for colour, span in spans.items()}
