"""What a workbook says of a sheet besides its values: hidden rows and columns, merged cells, and its extent."""

import posixpath
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

# The first and the last cell of a merged range, each as a row and a column from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="(?:[A-Z]+[0-9]+:)?([A-Z]{1,3})([0-9]{1,7})"')
_FILLED_CELL = re.compile(rb'r="([A-Z]{1,3})([0-9]{1,7})"[^>]*(?<!/)>\s*<(?:\w+:)?(?:v|is|f)\b')
_HIDDEN = re.compile(rb"""hidden=["'](?:1|true)""")
_ROW_OR_COLUMN = re.compile(rb"<(?:\w+:)?(row|col)\b([^>]*)>")
_NUMBERED = re.compile(rb"""\b(r|min|max)=["']([0-9]{1,7})""")
_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?\bref\s*=\s*["']([^"']*)""")
_CELL = re.compile(rb"([A-Z]{1,3})\$?([0-9]{1,7})")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# What a cell takes up in a sheet's XML, roughly.
_CELL_BYTES = 40


@dataclass
class Markup:
    """A sheet's hidden rows and columns, and its merged cells."""

    rows: list[range] = field(default_factory=list)
    columns: list[range] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)

    def transposed(self) -> "Markup":
        merges = [((left, top), (right, bottom)) for (top, left), (bottom, right) in self.merges]
        return Markup(self.columns, self.rows, merges)


def read_markup(path: Path, sheet: str, position: int) -> Markup:
    """Of the sheet with this name and position. The merged cells of a binary format are left to the library."""
    if path.suffix.lower() == ".xls":
        return _from_biff(path, position)
    with zipfile.ZipFile(path) as archive:
        if path.suffix.lower() == ".ods":
            return _from_opendocument(archive, sheet)
        part = _part_of(archive, sheet)
        return (_from_records if part.endswith(".bin") else _from_xml)(archive.read(part))


def exceeds(path: Path, sheet: str, cells: int) -> bool:
    """Whether a sheet is larger than that, found without loading it: the library would take the memory first."""
    if path.suffix.lower() == ".xls":
        return False
    with zipfile.ZipFile(path) as archive:
        part = "content.xml" if path.suffix.lower() == ".ods" else _part_of(archive, sheet)
        if archive.getinfo(part).file_size > cells * _CELL_BYTES:
            return True
        with archive.open(part) as xml:
            # Formatting alone stretches the stated dimension, so only cells with a value decide.
            stated = _DIMENSION.findall(xml.read(4096))
        return _extent(stated) > cells and _extent(_FILLED_CELL.findall(archive.read(part))) > cells


def _extent(cells: list[tuple[bytes, bytes]]) -> int:
    """The rows times the columns from A1 to the furthest of these cells."""
    letters = max((column for column, _ in cells), key=lambda column: (len(column), column), default=b"")
    return _column_number(letters) * max((int(row) for _, row in cells), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    """The name of the sheet's file in the archive."""
    parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    book = next(name for name in parts if re.fullmatch(r"(?:[^/]+/)?workbook\.(?:xml|bin)", name))
    if book.endswith(".bin"):
        bundles = (_wide_strings(data[8:]) for kind, data in _records(archive.read(parts[book])) if kind == 156)
        links = {name: link for link, name in bundles}
    else:
        sheets = ElementTree.fromstring(archive.read(parts[book])).iterfind(".//{*}sheet")
        links = {one.attrib["name"]: one.attrib[key] for one in sheets for key in one.attrib if key.endswith("}id")}
    folder, name = posixpath.split(book)
    relations = ElementTree.fromstring(archive.read(parts[posixpath.join(folder, "_rels", f"{name}.rels")]))
    target = next(one.attrib["Target"] for one in relations if one.get("Id") == links[sheet])
    return parts[posixpath.normpath(posixpath.join(folder, target)).lstrip("/").lower()]


def _from_xml(xml: bytes) -> Markup:
    markup, row = Markup(merges=list(_merges_in(xml))), 0
    for tag, attributes in _ROW_OR_COLUMN.findall(xml) if _HIDDEN.search(xml) else ():
        numbers = {name: int(number) for name, number in _NUMBERED.findall(attributes)}
        row = numbers.get(b"r", row + (tag == b"row"))
        if tag == b"row" and _HIDDEN.search(attributes):
            markup.rows.append(range(row - 1, row))
        elif _HIDDEN.search(attributes):
            markup.columns.append(range(numbers[b"min"] - 1, numbers[b"max"]))
    return markup


def _merges_in(xml: bytes) -> Iterator[Merge]:
    """They follow the cells, all of which the library would parse a second time to reach them."""
    first = xml.find(b"mergeCell")
    for reference in _MERGE.findall(xml, xml.rfind(b"<", 0, first)) if first >= 0 else ():
        corners = [(int(row) - 1, _column_number(letters) - 1) for letters, row in _CELL.findall(reference.upper())]
        yield corners[0], corners[-1]


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The records of a part of an `.xlsb` file. Each starts with its kind and its size, 7 bits to a byte."""
    at = 0
    while at < len(data):
        numbers = [0, 0]
        for which in (0, 1):
            shift = 0
            while data[at] > 127:
                numbers[which], shift, at = numbers[which] | (data[at] & 127) << shift, shift + 7, at + 1
            numbers[which], at = numbers[which] | data[at] << shift, at + 1
        yield numbers[0], data[at : (at := at + numbers[1])]


def _wide_strings(data: bytes) -> tuple[str, str]:
    """Two strings, each a count and then UTF-16."""
    end = 4 + 2 * max(struct.unpack_from("<i", data)[0], 0)
    return data[4:end].decode("utf-16-le"), data[end + 4 :].decode("utf-16-le")


def _from_records(data: bytes) -> Markup:
    markup = Markup()
    for kind, record in _records(data):
        if kind == 0 and record[11] & 0x10:  # BrtRowHdr, with fDyZero
            markup.rows.append(range(row := struct.unpack_from("<I", record)[0], row + 1))
        elif kind == 60 and record[16] & 1:  # BrtColInfo, with fHidden
            first, last = struct.unpack_from("<II", record)
            markup.columns.append(range(first, last + 1))
    return markup


def _from_biff(path: Path, position: int) -> Markup:
    import olefile

    with olefile.OleFileIO(str(path)) as container:
        data = container.openstream("Workbook" if container.exists("Workbook") else "Book").read()

    def records(at: int) -> Iterator[tuple[int, bytes]]:
        while (head := struct.unpack_from("<HH", data, at))[0] != 0x0A:  # EOF
            yield head[0], data[at + 4 : (at := at + 4 + head[1])]

    starts = [struct.unpack_from("<I", record)[0] for kind, record in records(0) if kind == 0x85]  # BoundSheet8
    markup = Markup()
    for kind, record in records(starts[position]):
        if kind == 0x208 and record[12] & 0x20:  # Row, with fDyZero
            markup.rows.append(range(row := struct.unpack_from("<H", record)[0], row + 1))
        elif kind == 0x7D and record[8] & 1:  # ColInfo, with fHidden
            first, last = struct.unpack_from("<HH", record)
            markup.columns.append(range(first, last + 1))
    return markup


def _from_opendocument(archive: zipfile.ZipFile, sheet: str) -> Markup:
    markup, xml = Markup(), archive.read("content.xml")
    if not re.search(rb"-spanned=|:visibility=", xml):
        return markup
    tables = ElementTree.fromstring(xml).iter(f"{_TABLE}table")
    table = next(one for one in tables if one.get(f"{_TABLE}name") == sheet)

    def placed(elements: Iterator[ElementTree.Element], unit: str) -> Iterator[tuple[range, ElementTree.Element]]:
        at = 0
        for element in elements:
            yield range(at, at := at + int(element.get(f"{_TABLE}number-{unit}-repeated", 1))), element

    columns = placed(table.iter(f"{_TABLE}table-column"), "columns")
    markup.columns = [span for span, one in columns if one.get(f"{_TABLE}visibility", "visible") != "visible"]
    for rows, row in placed(table.iter(f"{_TABLE}table-row"), "rows"):
        if row.get(f"{_TABLE}visibility", "visible") != "visible":
            markup.rows.append(rows)
        for span, cell in placed(iter(row), "columns"):
            height, width = (int(cell.get(f"{_TABLE}number-{unit}-spanned", 1)) for unit in ("rows", "columns"))
            if height * width > 1:
                markup.merges.append(((rows.start, span.start), (rows.start + height - 1, span.start + width - 1)))
    return markup
