"""Turns a text file, gzipped or not, into runs of UTF-8, and text into records."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ldaspec import limits
from ldaspec.data.readers.header import SEARCHED_ROWS, table_end
from ldaspec.data.readers.table import Origin
from ldaspec.errors import LdaspecError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ASCII = bytes(range(128))
_SAMPLE_BYTES = 1 << 16
_NOTES_BYTES = 1 << 13
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1\x15": "a Parquet file",
    b"$FL2@": "an SPSS file",
    b"\x1f\x8b": "gzipped",
}
_RESAVE = 'save the file as UTF-8, or name its encoding, as in `encoding = "cp1250"`'


def count_lines(data: bytes) -> int:
    """Line ends of any of the three kinds."""
    return data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)


def last_line_end(data: bytes, before: int | None = None) -> int:
    """Where the last whole line ends. A final CR may be the first half of a CRLF."""
    newline = data.rfind(b"\n", 0, before)
    return max(newline, data.rfind(b"\r", newline + 1, -1 if before is None else before)) + 1


def _to_line_end(file: io.BufferedIOBase, size: int) -> int:
    """A little more than `size`: a run of whole lines can be parsed where it lies, without being copied."""
    start = file.tell()
    file.seek(start + size)
    rest = file.readline(min(size, _SAMPLE_BYTES))
    file.seek(start)
    return size + len(rest)


@dataclass(frozen=True)
class TextFile:
    path: Path
    origin: Origin
    encoding: str | None
    width: int = 0  # of its table, once the header is known

    def read(self, size: int) -> Iterator[bytes]:
        """The text as UTF-8, in runs of about `size` bytes, without any notes below the table."""
        if not self.width:
            yield from self._runs(size)
            return
        # Runs are held back until those after them are long enough to hold the notes.
        held: deque[bytes] = deque()
        behind = 0
        for run in self._runs(size):
            held.append(run)
            behind += len(run)
            while behind - len(held[0]) >= _NOTES_BYTES:
                behind -= len(held[0])
                yield held.popleft()
        rest = b"".join(held)
        end = len(rest) - self._notes_size(rest[-_NOTES_BYTES:])
        yield from (rest[start : min(start + size, end)] for start in range(0, end, size))

    def _notes_size(self, tail: bytes) -> int:
        # The first line is the header, or only the end of a line.
        lines = tail.splitlines(keepends=True)[1:][-SEARCHED_ROWS:]
        separator = self.origin.separator
        rows = [row for line in lines for _, row in islice(records(line.decode(), separator), 1)]
        notes = b"".join(lines[table_end(rows, self.width) :]) if len(rows) == len(lines) else b""
        # An odd quote ends a cell that began above the empty line.
        return 0 if notes.count(b'"') % 2 else len(notes)

    def _runs(self, size: int) -> Iterator[bytes]:
        """ASCII is left alone: it is the same in each encoding."""
        opener = gzip.open if self.path.suffix.lower() == ".gz" else open
        decoder = codecs.getincrementaldecoder(self.encoding)() if self.encoding else None
        with self.origin.reading(EOFError, zlib.error), opener(self.path, "rb") as stream:
            start = stream.peek(8)
            if kind := next((kind for mark, kind in _OTHER_FORMATS.items() if start.startswith(mark)), None):
                raise self.origin.fault(f"{self.origin.name} is {kind}, not text", "give it its own extension")
            while raw := stream.read(_to_line_end(stream, size) if opener is open else size):
                if decoder is None and not raw.isascii():
                    raw += stream.read(_SAMPLE_BYTES)
                    decoder = codecs.getincrementaldecoder(self._detect(raw))()
                yield self._decode(decoder, raw) if decoder else raw

    def _detect(self, raw: bytes) -> str:
        from charset_normalizer import from_bytes

        # From the first byte that tells anything, up to a line end so that no character is cut in two.
        sample = raw[len(raw) - len(raw.lstrip(_ASCII)) :][:_SAMPLE_BYTES]
        if len(sample) == _SAMPLE_BYTES:
            end = last_line_end(sample) or len(sample)
            two_byte = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            sample = sample[: end - end % 2 if two_byte else end]
        matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
        possible = {name for match in matches for name in match.could_be_from_charset}
        for encoding in _ENCODINGS:
            if encoding in possible:
                return encoding
        raise self.origin.fault(f"{self.origin.name} is not text in UTF-8, UTF-16 or Windows-1252", _RESAVE)

    def _decode(self, decoder: codecs.IncrementalDecoder, raw: bytes) -> bytes:
        try:
            return decoder.decode(raw).encode()
        except UnicodeError as error:
            start = getattr(error, "start", 0)
            near = getattr(error, "object", raw)[max(0, start - 20) : start + 20]
            near = near.decode(errors="replace") if isinstance(near, bytes) else near
            raise self.origin.fault(
                f"{self.origin.name} has bytes that don't belong to its encoding, near {near!r}", _RESAVE
            ) from error

    def too_long(self, line: int) -> LdaspecError:
        return self.origin.fault(
            f"{self.origin.locate(line)} goes on for more than {limits.LINE_BYTES:,} bytes",
            "look there for a quote that is never closed",
        )


def records(text: str, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each record's cells, with the number of lines before it. When `strict`, bad quoting raises `QuotingError`."""
    if separator == " ":
        text = re.sub(r"(?m)^ +| +(?=[\r\n]|$)", "", text.replace("\t", " "))
    elif strict and '"' in text:
        # Padding after a closing quote is no fault.
        text = re.sub(rf'" +(?=[\r\n{re.escape(separator)}]|$)', '"', text)
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    lines = io.StringIO(text, newline="").readlines() if strict else []
    before = 0
    for row in reader:
        if strict and (reader.line_num > before + 1 or reader.line_num == len(lines)):
            _check_quotes(lines[before : reader.line_num], row, separator, before)
        yield before, row
        before = reader.line_num


class QuotingError(Exception):
    """A stray quote swallows line ends. The argument is the number of lines before its record."""


def _check_quotes(lines: list[str], row: list[str], separator: str, before: int) -> None:
    if len(lines) > 1 or lines[0].count('"') % 2:
        try:
            list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise QuotingError(before) from error
    # Two ditto marks in one column quote everything between them, which is a whole number of rows.
    swallowed = (len(row) - 1) * (len(lines) - 1)
    if len(row) > 2 and swallowed and separator != " " and any(cell.count(separator) == swallowed for cell in row):
        raise QuotingError(before)
