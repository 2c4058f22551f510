"""The state of a file when a run opened it, so that its hash can't vouch for other bytes than were analysed."""

from collections.abc import Iterable
from dataclasses import field
from pathlib import Path

from ldaspec.errors import mistake
from ldaspec.immutable import immutable

# A file this small can be written twice within one tick of the file system's clock.
_COMPARED_BYTES = 1 << 20


@immutable
class Version:
    """A file as it stood at one time. Two are equal if nothing has written to it, or replaced it, in between."""

    path: Path
    written: str = field(compare=False)
    state: tuple[int, ...]

    @property
    def size(self) -> int:
        return self.state[1] if self.state else 0

    @staticmethod
    def of(path: Path, written: str = "") -> "Version":
        try:
            status = path.stat()
            content = hash(path.read_bytes()) if status.st_size <= _COMPARED_BYTES else 0
        except OSError:
            return Version(path, written, ())
        return Version(path, written, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, content))


def refuse_changed(versions: Iterable[Version]) -> None:
    for version in dict.fromkeys(versions):
        if Version.of(version.path) != version:
            raise mistake(
                f"{version.written} changed while it was being analysed", help="run again once nothing is writing to it"
            )
