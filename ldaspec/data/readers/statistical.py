"""SPSS, Stata and SAS files, with their value labels, variable labels, missing codes and weights."""

import codecs
import re
import struct
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyreadstat
from pyreadstat import metadata_container as Metadata

from ldaspec import limits
from ldaspec.data.cells import arrow
from ldaspec.data.cells.chunks import Cells, Chunk
from ldaspec.data.cells.fields import Field, filled
from ldaspec.data.cells.labels import clean, spell
from ldaspec.data.cells.notation import POINT
from ldaspec.data.readers import catalogs_of
from ldaspec.data.readers.file_headers import is_cut_transport, por_weight, sav_weight
from ldaspec.data.readers.held import HeldTable
from ldaspec.data.readers.stored_values import Program, calendar_of, untruncated
from ldaspec.data.readers.table import SAMPLE_ROWS, Origin, Request
from ldaspec.errors import LdaspecError
from ldaspec.language.statements.sources import Source

Code = float | str | None

_FORMATS: dict[str, tuple[Callable, Program]] = {
    ".sav": (pyreadstat.read_sav, "SPSS"),
    ".zsav": (pyreadstat.read_sav, "SPSS"),
    ".por": (pyreadstat.read_por, "SPSS"),
    ".dta": (pyreadstat.read_dta, "Stata"),
    ".sas7bdat": (pyreadstat.read_sas7bdat, "SAS"),
    ".xpt": (pyreadstat.read_xport, "SAS"),
}
_DAMAGE = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, LookupError, OverflowError, struct.error)
# The library hands an encoding to iconv, which knows the rest by Python's names in capitals.
_ICONV_NAMES = {"utf-8-sig": "UTF-8", "mac-roman": "MACINTOSH", "shift_jis": "SJIS", "tis-620": "TIS620"}


def _iconv_name(encoding: str) -> str:
    name = codecs.lookup(encoding).name
    return _ICONV_NAMES.get(name) or name.upper().replace("_", "-").replace("ISO8859", "ISO-8859")


class StatisticalTable(HeldTable):
    """An SPSS, Stata or SAS file. The library blanks the codes that the file declares as missing."""

    def __init__(self, source: Source, origin: Origin, names: Collection[str]) -> None:
        self.origin, path, suffix = origin, source.file.path, source.file.path.suffix.lower()
        reader, self._program = _FORMATS[suffix]
        if source.encoding and suffix == ".por":
            message = f"{origin.name} is a portable file, which has its own table of characters and no `encoding`"
            raise origin.fault(message, "remove the option; if its letters come out wrong, save the data as `.sav`")
        self._encoding = {"encoding": _iconv_name(source.encoding)} if source.encoding else {}
        self._reader = partial(reader, str(path), output_format="dict", disable_datetime_conversion=True)
        self._metadata = metadata = self._load(metadataonly=True)[1]
        if suffix == ".xpt" and is_cut_transport(path, sum(metadata.variable_storage_width.values())):
            raise origin.fault(f"{origin.name} ends in the middle of a row", "copy or download the whole file again")
        self._names = list(metadata.column_names)
        numeric = [name for name in self._names if metadata.readstat_variable_types[name] != "string"]
        stored_labels: dict[str, Mapping] = {**metadata.variable_value_labels, **self._catalog(path)}
        self._labels = {name: self._distinct_labels(name, labels) for name, labels in stored_labels.items()}
        self._calendars = {
            name: calendar_of(self._program, metadata.original_variable_types.get(name) or "")
            for name in numeric
            if name not in self._labels
        }
        first = self._first_rows(numeric)
        self.more = any(len(cells) > SAMPLE_ROWS for cells in first.values())
        samples = [self._numbers(name, first.get(name, [])[:SAMPLE_ROWS]) for name in self._names]
        self.describe(self._names, samples, [None if name in first else "text" for name in self._names])
        self.fields = [self._described(field) for field in self.fields]
        if self._program == "SPSS":
            with origin.reading(*_DAMAGE, expected="an SPSS file"):
                weight = (por_weight if suffix == ".por" else sav_weight)(path, numeric)
            if weight:
                at = self._names.index(weight)
                self.fields[at] = replace(self.fields[at], kind="number", aside="weights")

    def _load(self, **options: object) -> tuple[dict[str, list[Code]], Metadata]:
        expected = f"{'an' if self._program == 'SPSS' else 'a'} {self._program} file"
        try:
            with self.origin.reading(*_DAMAGE, expected=expected):
                return self._reader(**self._encoding, **options)
        except LdaspecError:
            # Every byte is a letter of Latin-1, so if the file can be read in that, it is not damaged.
            with suppress(*_DAMAGE, TypeError):
                self._reader(**options, encoding="ISO-8859-1")
                raise self.origin.needs_encoding() from None
            raise

    def _first_rows(self, numeric: list[str]) -> dict[str, list[Code]]:
        """Text that can't be decoded is left out, so that it stops only a run that uses it."""
        with suppress(LdaspecError):
            return self._load(row_limit=SAMPLE_ROWS + 1)[0]
        first = self._load(row_limit=SAMPLE_ROWS + 1, usecols=numeric or self._names)[0]
        for name in set(self._names).difference(numeric):
            with suppress(LdaspecError):
                first |= self._load(row_limit=SAMPLE_ROWS + 1, usecols=[name])[0]
        return first

    def _catalog(self, path: Path) -> dict[str, Mapping[Code, str]]:
        """SAS keeps value labels in a file of their own, under the names of formats without their widths."""
        catalog = next(filter(Path.is_file, catalogs_of(path)), None)
        if catalog is None:
            return {}
        with replace(self.origin, name=catalog.name).reading(*_DAMAGE, expected="a SAS catalog"):
            stored = pyreadstat.read_sas7bcat(str(catalog), output_format="dict", **self._encoding)[1].value_labels
        formats = {_format_name(name): labels for name, labels in stored.items()}
        uses = {name: _format_name(display) for name, display in self._metadata.variable_to_label.items()}
        return {name: formats[key] for name, key in uses.items() if key in formats}  # type: ignore[misc]

    def _distinct_labels(self, name: str, stored: Mapping) -> dict[Code, str]:
        """Two codes stay two groups, even if they have one label."""
        labels = {code: text for code, label in stored.items() if (text := spell(label))}
        if self._metadata.readstat_variable_types[name] != "string":
            # These are the letters of Stata's and SAS's missing values.
            labels = {code: text for code, text in labels.items() if not isinstance(code, str)}
        uses = Counter(labels.values())
        codes = zip(self._numbers(name, list(labels)), labels.values(), strict=True)
        return {code: text if uses[text] == 1 else f"{text} ({spell(code)})" for code, text in sorted(codes)}

    def _numbers(self, name: str, values: Sequence[Code]) -> list[Code]:
        """Numbers that were stored in fewer than 8 bytes become the decimals that were typed."""
        kind, width = self._metadata.readstat_variable_types[name], self._metadata.variable_storage_width[name]
        if kind == "float":
            numbers = arrow.as_typed(np.array(values, float))
        elif kind == "double" and self._program == "SAS" and 0 < width < 8:
            numbers = untruncated(np.array(values, float), width)
        else:
            return list(values)
        return [None if number != number else number for number in numbers.tolist()]

    def _described(self, field: Field) -> Field:
        name = self._names[field.position]
        field = replace(field, label=clean(self._metadata.column_names_to_labels.get(name) or ""))
        if calendar := self._calendars.get(name):
            # Dates can be subtracted and compared as numbers only where all count in one unit.
            as_number = self._program == "SPSS" or not calendar.unit or calendar.unit.days
            return replace(field, kind=field.kind if as_number else "date", aside="date")
        labels = self._labels.get(name)
        if not labels:
            return field
        values = set(filter(filled, self.samples[field.position]))
        # A scale may have labels for a few of its values, such as its ends.
        measured = self._metadata.variable_measure.get(name) in ("scale", "ordinal")
        kind = "category" if field.kind == "number" and values.issubset(labels) and not measured else field.kind
        return replace(field, kind=kind, order=tuple(labels.values()), codes=tuple(map(spell, labels)))

    def _cells(self, name: str, stored: list[Code]) -> Cells:
        codes, labels, calendar = self._numbers(name, stored), self._labels.get(name), self._calendars.get(name)
        if not labels and not calendar:
            return Cells.of(codes)
        shown, taken = {}, set(labels.values() if labels else ())
        for code in set(codes):
            if self.origin.missing.no_label(text := spell(code)):
                # A code in `missing = […]` means no label, even where it has one of its own.
                shown[code] = "" if labels else text
            elif labels:
                shown[code] = labels.get(code) or (f"{text} ({text})" if text in taken else text)
            elif calendar:
                shown[code] = calendar.spell(code)  # type: ignore[arg-type]
        numbers = {code: POINT.read(code.strip()) if isinstance(code, str) else code for code in shown}
        values = np.array([numbers[code] for code in codes], float)
        return Cells(arrow.strings([shown[code] for code in codes]), values)

    def read(self, request: Request) -> Chunk:
        names = [self._names[position] for position in request.positions] or self._names[:1]
        if (self._metadata.number_rows or 0) * len(names) > limits.LOADED_CELLS:
            raise self.origin.too_large()
        try:
            columns = self._load(usecols=names)[0]
        except LdaspecError:
            columns = self._load(usecols=[self._names[at] for at in request.used] or names)[0]
        rows = max(map(len, columns.values()))
        cells = {
            at: self._cells(self._names[at], columns.get(self._names[at], [""] * rows)) for at in request.positions
        }
        return Chunk(cells, range(1, rows + 1))


def _format_name(display: str) -> str:
    return re.sub(r"[0-9]*\.?[0-9]*$", "", display).upper()


open_file = StatisticalTable
