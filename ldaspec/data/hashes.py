"""The hashes of a source's files, for a report's provenance and for the `sha256` option."""

from collections.abc import Iterable, Iterator, Sequence

from ldaspec.data.dataset import InputFile
from ldaspec.data.digests import digest, future_digests
from ldaspec.data.readers.table import DataTable
from ldaspec.errors import mistake
from ldaspec.language.statements.sources import Source


class Hashes:
    """Hashes each file while the survey runs. A hash that the spec states is checked before anything else."""

    def __init__(self, source: Source | None, tables: Sequence[DataTable]) -> None:
        self._tables = [(table.version, table) for table in tables if table.version]
        paths = [version.path for version, _ in self._tables]
        self._futures = future_digests(version for version, _ in self._tables)
        if source and source.sha256 and paths:
            actual, *others = self._digests()
            if others:
                with tables[0].origin.reading():
                    actual = digest(paths)
            if actual != source.sha256.text:
                raise mistake(
                    f"{source.file.written} is not the data that `sha256` pins",
                    source.sha256.span,
                    help=f'restore the file; if the change is meant, write `sha256 = "{actual}"`',
                )

    def _digests(self) -> Iterator[str]:
        for (_, table), future in zip(self._tables, self._futures, strict=True):
            with table.origin.reading():
                yield future.result()

    def files(self, rows: Iterable[int]) -> tuple[InputFile, ...]:
        entries = zip(self._tables, self._digests(), rows, strict=False)
        return tuple(
            InputFile(version, sha256, count, table.storage == "reread") for (version, table), sha256, count in entries
        )
