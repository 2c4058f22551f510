"""The hashes of a source's files, for a report's provenance and for the `sha256` option."""

import hashlib
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from threading import Thread

from ldaspec.data.dataset import InputFile
from ldaspec.data.readers.table import DataTable
from ldaspec.errors import LdaspecError, mistake
from ldaspec.language.statements.sources import Source

# Each read has to wait for the interpreter's lock, so they are few.
_READ_BYTES = 4 << 20


def _digest(*tables: DataTable) -> str:
    """The SHA-256 of the files' bytes, one file after another."""
    sha256 = hashlib.sha256()
    for table in tables:
        with table.origin.reading(), open(table.path or "", "rb") as file:
            while data := file.read(_READ_BYTES):
                sha256.update(data)
    return sha256.hexdigest()


class Hashes:
    """Each file's hash, worked out while the survey runs. One that the spec states is checked before anything else."""

    def __init__(self, source: Source | None, tables: Sequence[DataTable]) -> None:
        self._tables = [table for table in tables if table.version]
        self._wanted = source is None or source.hashed
        self._digests: Future[list[str]] = Future()
        # As a daemon, it doesn't hold up the exit when the survey finds a fault.
        Thread(target=self._work, daemon=True).start()
        if source and source.sha256 and self._tables:
            actual = self._digests.result()[0] if len(tables) == 1 else _digest(*tables)
            if actual != source.sha256.text:
                raise mistake(
                    f"{source.file.written} is not the data that `sha256` pins",
                    source.sha256.span,
                    help=f'restore the file; if the change is meant, write `sha256 = "{actual}"`',
                )

    def _work(self) -> None:
        try:
            self._digests.set_result([_digest(table) if self._wanted else "" for table in self._tables])
        except (LdaspecError, MemoryError) as error:
            self._digests.set_exception(error)

    def files(self, rows: Iterable[int]) -> tuple[InputFile, ...]:
        return tuple(
            InputFile(table.version, sha256, count, table.storage == "reread")
            for table, sha256, count in zip(self._tables, self._digests.result(), rows, strict=False)
            if table.version
        )
