"""Labels and column names as text: cleaning them, telling look-alikes, sorting them and finding them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from decimal import Decimal

from ldaspec.errors import mistake
from ldaspec.syntax.spelling import format_label
from ldaspec.syntax.values import Word
from ldaspec.wording import closest, quoted

# Terminal colour codes, control characters, soft hyphens, zero-width spaces, direction marks and stray BOMs.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
_TYPESET = str.maketrans("‘’“”‐‑–—−", "''\"\"-----")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)")
_DIGITS = re.compile(r"([0-9]{1,100})")


def clean(text: str) -> str:
    """Text as it looks: composed accents, single spaces, nothing invisible and no padding."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def spell(value: object) -> str:
    """A stored value as a label, so that the number 1.0 is `1`. Empty where there is none."""
    if isinstance(value, str):
        return clean(value)
    if value is None or (isinstance(value, float | Decimal | datetime) and value != value):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, bytes):
        return clean(value.decode(errors="replace"))
    return clean(str(value.date() if isinstance(value, datetime) and value.time() == time() else value))


def folded(text: str) -> str:
    """The same for texts that differ only in case, character width or the style of quotes and dashes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPESET)
    return text.casefold()


def likeness(label: str) -> str | Decimal:
    """The same for labels that may be one group: `Farm` and `farm`, or `01`, `1` and `1.0`."""
    text = folded(label)
    return Decimal(text) if _NUMBER.fullmatch(text) else text


def look_alikes(labels: Iterable[str]) -> list[list[str]]:
    families: dict[str | Decimal, list[str]] = {}
    for label in labels:
        families.setdefault(likeness(label), []).append(label)
    return [family for family in families.values() if len(family) > 1]


def natural_key(label: str) -> tuple[object, ...]:
    """Numbers first, by value; then words, ignoring case and accents, with `g2` before `g10`."""
    like = likeness(label)
    if isinstance(like, Decimal):
        return (0, like, label)
    letters = "".join(char for char in unicodedata.normalize("NFD", like) if not unicodedata.combining(char))
    return (1, [int(part) if index % 2 else part for index, part in enumerate(_DIGITS.split(letters))], label)


def find_label(word: Word, labels: Sequence[str]) -> int:
    """The position of the group that the spec means by `word`."""
    text = clean(word.text)
    if text in labels:
        return labels.index(text)
    likely = next((label for label in labels if likeness(label) == likeness(text)), None) or closest(text, labels)
    raise mistake(
        f"no group is labelled `{word.text}`",
        word.span,
        label=f"did you mean `{format_label(likely)}`?" if likely else "",
        help=f"the groups are {quoted(labels, most=20)}",
    )
