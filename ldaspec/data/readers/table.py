"""What every reader gives: a header and first rows at once, and the whole table in pieces on request."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from ldaspec import limits
from ldaspec.data.cells.fields import Field, Kind, kind_of, name_fields
from ldaspec.data.cells.labels import spell
from ldaspec.data.cells.notation import MissingCodes, Notation, detect_notation, tidy
from ldaspec.data.readers.header import Row
from ldaspec.data.versions import Version
from ldaspec.errors import Diagnostic, LdaspecError, Span, mistake
from ldaspec.immutable import immutable
from ldaspec.results.notices import Notice

if TYPE_CHECKING:
    from ldaspec.data.cells.chunks import Chunk

SAMPLE_ROWS = 200
CHUNK_BATCHES = 2
CODE_PAGES = "Western European letters, or cp1250 for Central European, cp1251 for Cyrillic, and so on"

# A share of a table that one worker reads. It pickles.
Piece: TypeAlias = "Callable[[], Iterator[Chunk]]"


@immutable
class Remedy:
    """Reading options that a file calls for if the `condition` holds. It explains faults up to `last_line`."""

    options: Mapping[str, str | int]
    condition: str
    last_line: float = 0

    @property
    def spelt(self) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.options.items())

    def __str__(self) -> str:
        return f"if {self.condition}, add `{self.spelt}` after the file's name"


class Misread(LdaspecError):
    """A file that can't be read without the options of its `remedy`."""

    remedy: Remedy


class UnknownEncoding(LdaspecError):
    """A file with text whose encoding only the user knows."""


@immutable
class Origin:
    """A table as messages name it, and how its cells are to be read."""

    name: str
    span: Span | None = None
    unit: str = "row"
    missing: MissingCodes = MissingCodes()
    notation: Notation | None = None  # None leaves it to the rows that first show one
    separator: str = ""
    remedy: Remedy | None = None

    @property
    def is_file(self) -> bool:
        """Whether the spec names it, and so can give it reading options."""
        return self.span is not None and self.unit != "case"

    def locate(self, line: int) -> str:
        return f"{self.unit} {line} of {self.name}"

    def fault(self, message: str, help: str = "") -> LdaspecError:
        return mistake(message, self.span, help=help)

    def misread(self, message: str, remedy: Remedy, otherwise: str = "") -> Misread:
        error = Misread(Diagnostic(message, self.span, help=f"{remedy}{otherwise}"))
        error.remedy = remedy
        return error

    def needs_encoding(self, line: int | None = None) -> UnknownEncoding:
        place = self.locate(line) if line else self.name
        help = f'add `encoding = "cp1252"` after the file\'s name for {CODE_PAGES}; or save the file as UTF-8'
        return UnknownEncoding(Diagnostic(f"{place} has letters whose encoding isn't known", self.span, help=help))

    def remedy_at(self, line: int) -> list[str]:
        """The way to go on, if the layout explains a fault in this line."""
        return [str(self.remedy)] if self.remedy and line <= self.remedy.last_line else []

    def remedy_for_names(self) -> list[str]:
        """The way to go on, if the layout would give the columns other names."""
        return [str(self.remedy)] if self.remedy and set(self.remedy.options) != {"first_row"} else []

    def no_rows(self, name: str = "") -> LdaspecError:
        """`name` is that of a glob, where this is one of its files."""
        return self.fault(f"{name or self.name} has a header, but no rows")

    def too_large(self) -> LdaspecError:
        message = f"{self.name} has more than {limits.LOADED_CELLS:,} cells, which is the limit for its format"
        return self.fault(message, "save it as CSV or Parquet, which are read a part at a time")

    @contextmanager
    def reading(self, *damage: type[BaseException], expected: str = "") -> Iterator[None]:
        """Turns the errors by which a library says that a file is unreadable into a message."""
        errors: tuple[type[BaseException], ...] = (OSError, *damage)
        try:
            yield
        except errors as error:
            cause = getattr(error, "strerror", None) or str(error).partition("\n")[0] or "it is damaged"
            advice = f"check that it is {expected}, whole and without a password" if expected else ""
            raise self.fault(f"can't read {self.name}: {cause}", advice) from error


@immutable
class Request:
    """The columns to read, by position. `remote` pieces hold no data, and read it where they run.

    A column that is only `probed`, to see what it holds, never stops a run.
    """

    numbers: frozenset[int]
    texts: frozenset[int]
    chunk_rows: int
    remote: bool = False
    keep_empty_rows: bool = False
    probed: frozenset[int] = frozenset()

    @property
    def positions(self) -> list[int]:
        return sorted(self.numbers | self.texts)

    @property
    def used(self) -> list[int]:
        return [at for at in self.positions if at not in self.probed]


class DataTable(ABC):
    """An open table. `samples` has the first cells of each field, and `more` tells that rows follow them.

    A table's pieces are `held` in memory, are cheap to `reread`, or come from a `stream` that is parsed once.
    """

    origin: Origin
    fields: list[Field]
    samples: Sequence[Collection[object]]
    more: bool
    storage: Literal["held", "reread", "stream"] = "held"
    path: Path | None = None
    version: Version | None = None
    rows: int = 0  # 0 where it takes reading to know
    notices: tuple[Notice, ...] = ()

    @abstractmethod
    def pieces(self, request: Request) -> Iterator[Piece]: ...

    def chunks(self, request: Request) -> Iterator[Chunk]:
        return (chunk for piece in self.pieces(request) for chunk in piece())

    @property
    def expected_rows(self) -> int:
        """Near enough to tell how far the reading has got, or 0 if there is no telling."""
        return self.rows

    @property
    def has_rows(self) -> bool:
        return self.more or any(self.samples)

    @property
    def weights(self) -> str | None:
        """The column by which the file itself weights its cases."""
        return next((field.name for field in self.fields if field.aside == "weights"), None)

    def describe(self, header: Row, samples: Sequence[Collection[object]], stored: Sequence[Kind | None] = ()) -> None:
        """Sets the fields, and the notation where the first cells show it. A format may know its `stored` kinds."""
        self.samples = samples
        kinds = [kind or kind_of(cells, self.origin.missing) for cells, kind in zip_longest(samples, stored)]
        self.fields = name_fields([spell(cell) for cell in header], kinds)
        spelt = (cells for cells, kind, known in zip_longest(samples, kinds, stored) if kind == "number" and not known)
        texts = ([tidy(cell) for cell in cells if isinstance(cell, str)] for cells in spelt)
        notation = self.origin.notation or detect_notation(texts, self.origin.separator)
        self.origin = replace(self.origin, notation=notation)
