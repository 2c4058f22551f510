"""The values that a statement can hold besides numbers and text, each with its place in the spec."""

from dataclasses import field
from pathlib import Path

from ldaspec.errors import Span
from ldaspec.immutable import immutable


@immutable
class Placed:
    """Something that a spec says. `span` is None for a default, which the spec doesn't spell out."""

    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)


@immutable
class Word(Placed):
    """A column name or a label, as it was typed."""

    text: str


@immutable
class ColumnRange(Placed):
    """`first..last`: those two columns, and all between them."""

    first: Word
    last: Word


ColumnList = tuple[Word | ColumnRange, ...]


@immutable
class File(Placed):
    """A file that a spec names. `path` is ready to open; `written` is the spelling that reports and messages show."""

    path: Path
    written: str
