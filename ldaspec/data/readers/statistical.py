"""SPSS, Stata and SAS files, with their value labels, variable labels and missing codes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat
from pyreadstat import metadata_container as Metadata

from ldaspec import limits
from ldaspec.data.cells import arrow
from ldaspec.data.cells.chunks import Cells, Chunk
from ldaspec.data.cells.fields import Field, filled
from ldaspec.data.cells.labels import clean, spell
from ldaspec.data.readers import catalogs_of
from ldaspec.data.readers.held import HeldTable
from ldaspec.data.readers.table import SAMPLE_ROWS, Origin, Request
from ldaspec.language.statements.sources import Source

_FORMATS: dict[str, tuple[Callable[..., Any], str]] = {
    ".sav": (pyreadstat.read_sav, "an SPSS file"),
    ".zsav": (pyreadstat.read_sav, "an SPSS file"),
    ".dta": (pyreadstat.read_dta, "a Stata file"),
    ".sas7bdat": (pyreadstat.read_sas7bdat, "a SAS file"),
    ".xpt": (pyreadstat.read_xport, "a SAS transport file"),
}
_DAMAGE = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, LookupError, OverflowError)


class StatisticalTable(HeldTable):
    """An SPSS, Stata or SAS file. The library blanks the codes that the file declares as missing."""

    def __init__(self, source: Source, origin: Origin, names: Collection[str]) -> None:
        self.origin, path = origin, source.file.path
        reader, self._format = _FORMATS[path.suffix.lower()]
        self._reader = partial(reader, str(path), output_format="dict", encoding=source.encoding)
        first, metadata = self._load(row_limit=SAMPLE_ROWS + 1)
        self._names = list(metadata.column_names)
        self._value_labels = {**metadata.variable_value_labels, **self._catalogue(path, metadata)}
        self.more = any(len(cells) > SAMPLE_ROWS for cells in first.values())
        self.describe(self._names, [list(first[name][:SAMPLE_ROWS]) for name in self._names])
        self.fields = [self._labelled(field, metadata) for field in self.fields]

    def _load(self, **options: object) -> tuple[dict[str, Any], Metadata]:
        with self.origin.reading(*_DAMAGE, expected=self._format):
            return self._reader(**options)

    def _catalogue(self, path: Path, metadata: Metadata) -> dict[str, Any]:
        """SAS keeps value labels in a file of their own."""
        catalog = next(filter(Path.is_file, catalogs_of(path)), None)
        if catalog is None:
            return {}
        with replace(self.origin, name=catalog.name).reading(*_DAMAGE, expected="a SAS catalog"):
            formats = pyreadstat.read_sas7bcat(str(catalog), output_format="dict")[1].value_labels
        return {name: formats[key] for name, key in metadata.variable_to_label.items() if key in formats}

    def _labelled(self, field: Field, metadata: Metadata) -> Field:
        name = self._names[field.position]
        field = replace(field, label=clean(metadata.column_names_to_labels.get(name) or ""))
        labels = self._labels(name)
        if not labels:
            return field
        values = set(filter(filled, self.samples[field.position]))
        # A scale may have labels for a few of its values, such as its ends.
        measured = metadata.variable_measure.get(name) in ("scale", "ordinal")
        coded = field.kind == "number" and values.issubset(labels) and not measured
        codes = sorted(labels, key=lambda value: (isinstance(value, str), value))
        order = tuple(labels[code] for code in codes)
        return replace(field, kind="category" if coded else field.kind, order=order, codes=tuple(map(spell, codes)))

    def _labels(self, name: str) -> Mapping[Any, str]:
        return {value: text for value, label in self._value_labels.get(name, {}).items() if (text := spell(label))}

    def _cells(self, name: str, values: list[Any]) -> Cells:
        cells, labels = Cells.of(values), self._labels(name)
        if not labels:
            return cells
        # A code in `missing = […]` means no label, even where it has one of its own.
        absent = self.origin.missing.no_label
        shown = {value: "" if absent(spell(value)) else labels.get(value) or spell(value) for value in set(values)}
        return Cells(arrow.strings([shown[value] for value in values]), cells.values)

    def read(self, request: Request) -> Chunk:
        names = [self._names[position] for position in request.positions] or self._names[:1]
        if (self._load(metadataonly=True)[1].number_rows or 0) * len(names) > limits.LOADED_CELLS:
            raise self.origin.too_large()
        columns = {name: np.asarray(cells, object).tolist() for name, cells in self._load(usecols=names)[0].items()}
        cells = {at: self._cells(self._names[at], columns[self._names[at]]) for at in request.positions}
        return Chunk(cells, range(1, len(columns[names[0]]) + 1))


open_file = StatisticalTable
