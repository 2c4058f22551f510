"""Reading a template's picture or font to its end, to learn whether it is whole."""

import io

_PICTURE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")


class _Exhaustible(io.BytesIO):
    """A file that can't be read past its end. Pillow lets that pass once WeasyPrint is imported."""

    def read(self, size: int | None = -1, /) -> bytes:
        if not (content := super().read(size)) and size:
            raise ValueError("the file ends too soon")
        return content


def read_through(media_type: str, content: bytes) -> None:
    """Raises whatever the decoder does."""
    if media_type == "image/svg+xml":
        from xml.etree import ElementTree

        ElementTree.fromstring(content)
    elif media_type.startswith("image/"):
        from PIL import Image

        Image.open(io.BytesIO(content), formats=_PICTURE_FORMATS).verify()
        Image.open(_Exhaustible(content), formats=_PICTURE_FORMATS).load()
    else:
        from fontTools.ttLib import TTFont
        from fontTools.ttLib.sfnt import calcChecksum

        font = TTFont(io.BytesIO(content))
        tables = {tag: font.getTableData(tag) for tag in font.reader.tables}
        font.getBestCmap()
        # Some sound fonts have wrong checksums, so one only prompts the slow reading of the whole.
        sums = {tag: getattr(entry, "checkSum", None) for tag, entry in font.reader.tables.items() if tag != "head"}
        if any(checksum not in (None, calcChecksum(tables[tag])) for tag, checksum in sums.items()):
            font.ensureDecompiled()
