"""The report's text face: how wide text is in it, and how to make users' text fit a width."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

FAMILY = "Ldaspec Serif"
# For an SVG file opened on its own. Times is narrower than the face that was measured, so nothing collides.
FALLBACKS = "'Times New Roman',Times,serif"
ASCENT, DESCENT, LEADING = 0.75, 0.25, 1.15  # in ems
_EM = 1000
_JOINERS = "\u200c\u200d"  # invisible, but part of Persian and Indic spelling


def font_path() -> str:
    return str(files("ldaspec.templates") / "default" / "fonts" / "serif-regular.ttf")


@cache
def _font() -> FreeTypeFont:
    from PIL import ImageFont

    # The basic layout is the one that every build of Pillow has, so all machines measure alike.
    return ImageFont.truetype(font_path(), _EM, layout_engine=ImageFont.Layout.BASIC)


def has_glyph(character: str) -> bool:
    """Pillow shows a missing character as it shows U+FFFF, which no font has."""
    return _font().getbbox(character) != _font().getbbox("\uffff")


@cache
def _advance(character: str) -> float:
    if has_glyph(character):
        return _font().getlength(character) / _EM
    # Some other font will show it, so allow for a wide one.
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0.0
    return 1.05 if unicodedata.east_asian_width(character) in "WF" else 0.85


def text_width(text: str, size: float) -> float:
    return size * sum(map(_advance, text))


def printable(text: str) -> str:
    """One line, without the characters that XML forbids or that would turn the text around them."""
    if not text.isprintable():
        text = "".join(_visible(character) for character in text)
    return " ".join(unicodedata.normalize("NFC", text).split())


def _visible(character: str) -> str:
    if character.isprintable() or character in _JOINERS:
        return character
    return "" if unicodedata.category(character) == "Cf" else " "


def _fitting(text: str, width: float, size: float) -> int:
    """How many of the first characters fit."""
    for count, character in enumerate(text):
        width -= size * _advance(character)
        if width < -1e-6:
            return count
    return len(text)


def shortened(text: str, width: float, size: float, head: float = 0.65) -> str:
    """The text, or its two ends around an ellipsis. The start gets the share `head` of the width."""
    if _fitting(text, width, size) == len(text):
        return text
    room = width - text_width("…", size)
    start = text[: _fitting(text, room * head, size)].rstrip()
    tail = _fitting(text[::-1], room - text_width(start, size), size)
    return f"{start}…{text[len(text) - tail :].lstrip()}"


def wrapped(text: str, width: float, size: float, most: int = 2, head: float = 0.65) -> list[str]:
    """At most `most` lines, broken between words unless that leaves a line almost empty."""
    rest, lines = printable(text), list[str]()
    while len(lines) < most - 1 and (count := _fitting(rest, width, size)) < len(rest):
        breaks = (rest.rfind(" ", 0, count + 1), *(rest.rfind(mark, 0, count) + 1 for mark in "_-/"))
        cut = max(breaks) if max(breaks) > count // 4 else max(count, 1)
        lines.append(rest[:cut].rstrip())
        rest = rest[cut:].lstrip()
    return [*lines, shortened(rest, width, size, head)]


def wrapped_apart(texts: Sequence[str], width: float, size: float, most: int = 2) -> list[list[str]]:
    """Each text wrapped, with any ellipsis put where different texts stay different."""
    texts = [printable(text) for text in texts]
    shared = next((at for at, letters in enumerate(zip(*texts, strict=False)) if len(set(letters)) > 1), 0)
    # Where the texts start to differ, drawn back to the start of that word, or else by three letters.
    word = (texts[0].rfind(" ", max(0, shared - 8), shared) + 1 or max(0, shared - 3)) if texts else 0
    stems = [f"…{text[word:]}" if word else text for text in texts]
    attempts = []
    for candidates, head in (texts, 0.65), (texts, 1.0), (texts, 0.25), (stems, 1.0), (stems, 0.5):
        attempts.append([wrapped(text, width, size, most, head) for text in candidates])
        if len(set(map(tuple, attempts[-1]))) == len(set(texts)):
            break
    return max(attempts, key=lambda attempt: len(set(map(tuple, attempt))))


def block_width(blocks: Sequence[Sequence[str]], size: float) -> float:
    """The width of the longest line of any wrapped text."""
    return max((text_width(line, size) for lines in blocks for line in lines), default=0.0)
