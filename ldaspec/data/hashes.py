"""The SHA-256 of data files, for a report's provenance and for the `sha256` option."""

import hashlib
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from threading import Thread

from ldaspec.data.dataset import InputFile
from ldaspec.data.readers.table import Table
from ldaspec.errors import LdaspecError, mistake
from ldaspec.language.spec import Source

# Each read has to wait for the interpreter's lock, so they are few.
_READ_BYTES = 4 << 20


def _digest(tables: Iterable[Table]) -> str:
    """Of the files' bytes, one file after another."""
    digest = hashlib.sha256()
    for table in tables:
        assert table.path
        with table.origin.reading(), table.path.open("rb") as file:
            while data := file.read(_READ_BYTES):
                digest.update(data)
    return digest.hexdigest()


class Hashes:
    """Hashes each file while the survey runs. A hash that the spec states is checked before anything else."""

    def __init__(self, source: Source | None, tables: Sequence[Table]) -> None:
        self._tables = [table for table in tables if table.path]
        self._digests: Future[list[str]] = Future()
        # As a daemon, it doesn't hold up the message when the survey finds a fault.
        Thread(target=self._compute, daemon=True).start()
        if source and source.sha256 and self._tables:
            actual = self._digests.result()[0] if len(self._tables) == 1 else _digest(self._tables)
            if not actual.startswith(source.sha256.text.lower()):
                raise mistake(
                    f"{source.file.written} is not the data that `sha256` pins",
                    source.sha256.span,
                    help=f'restore the file; if the change is meant, write `sha256 = "{actual}"`',
                )

    def _compute(self) -> None:
        try:
            self._digests.set_result([_digest([table]) for table in self._tables])
        except (LdaspecError, MemoryError) as error:
            self._digests.set_exception(error)

    def files(self, rows: Iterable[int]) -> tuple[InputFile, ...]:
        entries = zip(self._tables, self._digests.result(), rows, strict=False)
        return tuple(InputFile(t.path, t.written, digest, count) for t, digest, count in entries if t.path)
