"""What SPSS and SAS files say in bytes that their library doesn't report: WEIGHT BY, and where the rows end."""

import re
import struct
from collections.abc import Sequence
from pathlib import Path

_CARD = 80
_OBSERVATIONS = re.compile(rb"HEADER RECORD\*{7}OBS(?:V8| {2}) {3}HEADER RECORD")
_TAGGED = re.compile(rb"([1-6])([0-9A-T]+)/")
_MOST_HEADER_BYTES = 1 << 26


def sav_weight(path: Path, numeric: Sequence[str]) -> str | None:
    """Byte 76 counts records of the dictionary, of which a long string takes several and a number always one."""
    with path.open("rb") as file:
        header = file.read(176)
        order = "<" if struct.unpack_from("<i", header, 64)[0] in (2, 3) else ">"
        numbers, is_number = 0, False
        for _ in range(struct.unpack_from(f"{order}i", header, 76)[0]):
            record, width, labelled, codes = struct.unpack_from(f"{order}4i", file.read(32))
            if record != 2:
                return None
            label = struct.unpack(f"{order}I", file.read(4))[0] if labelled else 0
            file.seek(-(-label // 4) * 4 + 8 * abs(codes), 1)
            is_number = width == 0
            numbers += is_number
    return numeric[numbers - 1] if is_number else None


def por_weight(path: Path, numeric: Sequence[str]) -> str | None:
    """Before the variables come records with a tag and a number in base 30. That of tag 6 is the length of its name."""
    with path.open("rb") as file:
        text = b"".join(line.ljust(_CARD) for line in file.read(4096).splitlines())
    at = text.find(b"SPSSPORT") + len(b"SPSSPORTA8/yyyymmdd6/hhmmss")
    while match := _TAGGED.match(text, at):
        at = match.end() + (0 if match[1] in b"45" else int(match[2], 30))
        if match[1] == b"6" and (name := text[match.end() : at].decode("latin-1")) in numeric:
            return name
    return None


def is_cut_transport(path: Path, row_bytes: int) -> bool:
    """A transport file doesn't count its rows. It ends with a whole one, and spaces up to a multiple of 80 bytes."""
    size = path.stat().st_size
    with path.open("rb") as file:
        header = b""
        while not (match := _OBSERVATIONS.search(header)) and len(header) < min(size, _MOST_HEADER_BYTES):
            header += file.read(len(header) + 4096)
        rest = (size - match.start() - _CARD) % max(row_bytes, 1) if match else 0
        file.seek(size - rest)
        return size % _CARD != 0 or rest >= _CARD or bool(file.read().strip(b" \0"))
