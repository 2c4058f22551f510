"""Turns a text file, gzipped or not, into blocks of lines in UTF-8, and lines into records."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path

from ldaspec import limits
from ldaspec.data.readers.table import Origin
from ldaspec.errors import LdaspecError
from ldaspec.immutable import immutable

_ASCII = bytes(range(128))
_SAMPLE_BYTES = 1 << 16
# More than the top of a file, which `check` reads without NumPy.
_BYTES_WORTH_NUMPY = 1 << 18
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n|$)")
_SURROGATES = re.compile("[\ud800-\udfff]+")
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1\x15": "a Parquet file",
    b"$FL2@": "an SPSS file",
    b"\x1f\x8b": "gzipped",
}
# It stands for bytes that can't be decoded, which do no harm in a column that isn't used.
UNDECODED = "\uffff"


def count_lines(data: bytes) -> int:
    """Line ends of any of the three kinds."""
    if len(data) < _BYTES_WORTH_NUMPY:
        newlines = data.count(b"\n")
    else:
        import numpy as np  # which lets the other threads go on while it counts

        newlines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
    return newlines + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)


def last_line_end(data: bytes, before: int | None = None) -> int:
    """Where the last whole line ends. A final CR may be the first half of a CRLF."""
    newline = data.rfind(b"\n", 0, before)
    return max(newline, data.rfind(b"\r", newline + 1, -1 if before is None else before)) + 1


@immutable
class TextBlock:
    """Whole lines of a file."""

    data: bytes = b""
    first_line: int = 1
    lines: int = 0

    def __add__(self, later: "TextBlock") -> "TextBlock":
        return TextBlock(self.data + later.data, self.first_line, self.lines + later.lines) if self.lines else later


@immutable
class TextFile:
    """A file of delimited text. Without an `encoding`, the first bytes that aren't ASCII show it.

    Any `content` stands in for what the file holds.
    """

    path: Path
    origin: Origin
    encoding: str | None
    content: bytes | None = None

    @property
    def is_packed(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    def blocks(self, size: int, skip: int = 0) -> Iterator[TextBlock]:
        """The lines after the first `skip`, about `size` bytes at a time."""
        line, pending = 1, b""
        for run, following in pairwise(chain(filter(None, self._runs(size)), [b""])):
            start, end = 0, last_line_end(run) if following else len(run)
            data, pending = (pending + memoryview(run)[:end], run[end:]) if end else (b"", pending + run)
            data = data.removeprefix(codecs.BOM_UTF8) if line == 1 else data
            while line <= skip and start < len(data) and (match := _LINE.match(data, start)):
                start, line = match.end(), line + 1
            if data := data[start:]:
                yield (block := TextBlock(data, line, count_lines(data) + (not data.endswith((b"\n", b"\r")))))
                line += block.lines
            if len(pending) > limits.LINE_BYTES:
                raise self.too_long(line)

    def _runs(self, size: int) -> Iterator[bytes]:
        """The text as UTF-8. ASCII is the same in each encoding, and is left alone."""
        if self.content is not None:
            yield from (self.content[start : start + size] for start in range(0, len(self.content), size))
            return
        opener = gzip.open if self.is_packed else open
        decoder = codecs.getincrementaldecoder(self.encoding)("surrogateescape") if self.encoding else None
        with self.origin.reading(EOFError, zlib.error), opener(self.path, "rb") as stream:
            start = stream.peek(8)
            if kind := next((kind for mark, kind in _OTHER_FORMATS.items() if start.startswith(mark)), None):
                raise self.origin.fault(f"{self.origin.name} is {kind}, not text", "give it its own extension")
            while raw := stream.read(size):
                if decoder is None and not raw.isascii():
                    raw += stream.read(_SAMPLE_BYTES)
                    encoding = _encoding_of(raw.lstrip(_ASCII)[:_SAMPLE_BYTES])
                    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
                yield self._utf8(decoder, raw) if decoder else raw

    def _utf8(self, decoder: codecs.IncrementalDecoder, raw: bytes) -> bytes:
        try:
            text = decoder.decode(raw)
        except UnicodeError as error:
            raise self.origin.needs_encoding() from error
        with suppress(UnicodeEncodeError):
            return text.encode()
        return _SURROGATES.sub(UNDECODED, text).encode()

    def too_long(self, line: int) -> LdaspecError:
        return self.origin.fault(
            f"{self.origin.locate(line)} goes on for more than {limits.LINE_BYTES:,} bytes",
            "look there for a quote that is never closed",
        )


def _encoding_of(sample: bytes) -> str:
    # An even cut at a line end splits no character.
    sample = sample[: last_line_end(sample) // 2 * 2 or None] if len(sample) == _SAMPLE_BYTES else sample
    # The detector takes labels such as ♂ and ♀ for noise, and would then prefer a code page to sound UTF-8.
    with suppress(UnicodeDecodeError):
        sample.decode()
        return "utf_8"
    from charset_normalizer import from_bytes

    match = from_bytes(sample, cp_isolation=["utf_16", "cp1252"]).best()
    return match.encoding if match else "ascii"


def records(text: str, separator: str) -> Iterator[tuple[range, list[str]]]:
    """Each record's lines, counted from 0, and its cells."""
    if separator == " ":
        text = re.sub(r"(?m)^ +| +(?=[\r\n]|$)", "", text.replace("\t", " "))
    csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    before = 0
    for row in reader:
        yield range(before, reader.line_num), row
        before = reader.line_num


def has_stray_quote(lines: list[bytes], row: list[str], separator: str) -> bool:
    """Whether a quote in the `lines` of a record, which was read as `row`, has swallowed line ends."""
    if len(lines) > 1 or lines[0].count(b'"') % 2:
        text = b"".join(lines).decode().replace("\t", " " if separator == " " else "\t")
        # Padding after a closing quote is no fault.
        text = re.sub(rf'" +(?=[\r\n{re.escape(separator)}]|$)', '"', text)
        try:
            list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            return True
    # Two ditto marks in one column quote everything between them, which is a whole number of rows.
    swallowed = (len(row) - 1) * (len(lines) - 1)
    return len(row) > 2 and swallowed > 0 and separator != " " and swallowed in (c.count(separator) for c in row)
