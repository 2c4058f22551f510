"""Emphasis and cross-references in the report's wording.

They are marked with Unicode noncharacters, which are set aside for a program's own use. So a sentence is an ordinary
string, and no label in it can be taken for markup.
"""

import re
import zlib
from collections.abc import Callable
from html import escape

from ldaspec.limits import PRINTED_LABEL

_TAGS = {"\ufdd0": "i", "\ufdd2": "code", "\ufdd4": "sub"}
_PAIR = re.compile("([\ufdd0\ufdd2\ufdd4])([^\ufdd0-\ufdd5]*)[\ufdd1\ufdd3\ufdd5]")
_REFERENCE = re.compile("\ufdd6([^\ufdd6\ufdd7]*)\ufdd7")
_UNBROKEN = re.compile("\ufdd8([^\ufdd0-\ufdd9]*)\ufdd9")
# The first can move into the element that follows, where it looks and breaks the same. The second can't.
_SPACE_BEFORE_ITS_LIKE = re.compile('( (?=<i>)|\u00a0)(<i>|<span class="whole">)')
_SPACE_BEFORE_ANY = re.compile('([ \u00a0])(?=<code>|<span class="whole">)')
# Scripts that have no italics: Hebrew, Arabic and their kin, and those of South and East Asia.
_LEFTWARD, _UPRIGHT = "[\u0590-\u08ff\ufb1d-\ufdcf\ufe70-\ufefc]", "[\u0900-\u1cff\u2e80-\ud7ff]"
# The marks, and the control characters that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufdd0-\ufdef\ufffe\uffff]")
_MINOR_WORDS = {"an", "and", "as", "at", "but", "by", "for", "if", "in", "nor", "of", "on", "or", "per", "the", "to"}
NO_BREAK = "\u00a0"
# Such as `22–36%` and `10-fold`, at whose dashes a line could break. One that is marked already is passed over.
_HYPHENATED_NUMBER = re.compile(r"(?<![\w.,\ufdd8-])\d[\d.,]{0,15}%?(?:–\d(?:[\d.,]{0,15}\d)?%?|-fold)(?![\w\ufdd9])")


def abridged(label: str) -> str:
    """A label too long to repeat in every table keeps its two ends, and a checksum that tells it from its like."""
    if len(label) <= PRINTED_LABEL:
        return label
    return f"{label[:60]}…{label[-20:]} [{zlib.crc32(label.encode(errors='replace')):08x}]"


def italic(text: str) -> str:
    text = abridged(text)
    # These patterns are slow to compile, and most runs need neither.
    if not text.isascii() and re.search(_LEFTWARD, text):
        # Left-to-right marks, or the name would turn round the numbers and names beside it.
        return f"\u200e{text}\u200e"
    return text if not text.isascii() and re.search(_UPRIGHT, text) else f"\ufdd0{text}\ufdd1"


def code(text: str) -> str:
    return f"\ufdd2{text}\ufdd3"


def subscript(text: str) -> str:
    return f"\ufdd4{text}\ufdd5"


def unbroken(text: str) -> str:
    """Kept on one line, even at a dash."""
    return f"\ufdd8{text}\ufdd9"


def with_numbers_unbroken(text: str) -> str:
    return _HYPHENATED_NUMBER.sub(lambda match: unbroken(match[0]), text)


def see(*name: str) -> str:
    """Becomes ` (Table 3)`, or nothing if the report lacks that table."""
    return f"\ufdd6{anchor('table', *name)}\ufdd7"


def see_figure(name: str) -> str:
    return f"\ufdd6{anchor('figure', name)}\ufdd7"


def anchor(*parts: str) -> str:
    return re.sub(r"[^\w.]", "-", "-".join(parts))


def typeset(message: str, emphasis: Callable[[str], str] = italic) -> str:
    """A message for the terminal, with its apostrophes curled, and what stands in backticks as `italic` or `code`."""
    message = re.sub(r"(`[^`]*`)|(?<=\w)'", lambda match: match[1] or "’", message.strip())
    return re.sub(r"``(.+?)``|`([^`]+)`", lambda match: emphasis(match[1] or match[2]), message)


def capitalized(text: str) -> str:
    """For the start of a sentence or a cell. A name in italics keeps its spelling."""
    return text[:1].upper() + text[1:]


def title_case(text: str) -> str:
    """Capitals as APA has them in a title. Names in italics, and words with digits or capitals, stay as they are."""

    def cased(match: re.Match[str]) -> str:
        word = match[0]
        follows_colon = text.endswith(": ", 0, match.start())
        return word if match[1] or (word in _MINOR_WORDS and not follows_colon) else word.capitalize()

    return re.sub(_PAIR.pattern + r"|(?<![\w’'./])[a-z]{2,}(?![\w/]|[\w-]{0,60}\.\w)", cased, text)


def plain(text: str) -> str:
    return _UNPRINTABLE.sub("", _REFERENCE.sub("", text))


def to_html(text: str) -> str:
    text = escape(text)
    if text.isascii() and text.isprintable():
        return text
    text = _UNBROKEN.sub(r'<span class="whole">\1</span>', text)
    text = _PAIR.sub(lambda match: f"<{_TAGS[match[1]]}>{match[2]}</{_TAGS[match[1]]}>", text)
    # WeasyPrint breaks a line after its first word when a space that ends a run of text falls just past the margin.
    text = _SPACE_BEFORE_ANY.sub(r"<span>\1</span>", _SPACE_BEFORE_ITS_LIKE.sub(r"\2\1", text))
    return _UNPRINTABLE.sub("", _REFERENCE.sub(r'<a data-see="\1"></a>', text))


N, P, F, R = map(italic, "npFr")
D2 = italic("D") + "²"
DF = italic("df")
