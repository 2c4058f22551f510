"""Reading a template's picture or font to its end, to learn whether it is whole."""

import io
from threading import Lock

_PICTURE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")
_pillow_setting = Lock()


def _read_picture(content: bytes) -> None:
    from PIL import Image, ImageFile

    # Importing WeasyPrint tells Pillow, for the whole process, to let a cut picture pass.
    with _pillow_setting:
        lenient, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
        try:
            Image.open(io.BytesIO(content), formats=_PICTURE_FORMATS).verify()
            Image.open(io.BytesIO(content), formats=_PICTURE_FORMATS).load()
        finally:
            ImageFile.LOAD_TRUNCATED_IMAGES = lenient


def read_through(media_type: str, content: bytes) -> None:
    """Raises whatever the decoder does."""
    if media_type == "image/svg+xml":
        from xml.etree import ElementTree

        ElementTree.fromstring(content)
    elif media_type.startswith("image/"):
        _read_picture(content)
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
