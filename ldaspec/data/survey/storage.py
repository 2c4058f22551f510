"""Keeps parsed parts for later passes: in memory up to a budget, and past it in a temporary file."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable
from functools import partial
from typing import IO

from ldaspec.data.survey.parts import Part
from ldaspec.errors import mistake

Loader = Callable[[], Iterable[Part]]


class Store:
    def __init__(self, budget: int) -> None:
        self.room = budget
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def keep(self, parts: list[Part]) -> Loader:
        self.room -= sum(part.size for part in parts)
        return partial(iter, parts) if self.room >= 0 else self._spill(parts)

    def _spill(self, parts: list[Part]) -> Loader:
        try:
            if self._file is None:
                # It has no name, so nothing else can write to it, and it goes with the process.
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            start = self._file.tell()
            pickle.dump(parts, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise mistake(
                f"can't keep the parsed data in the temporary folder: {error.strerror}",
                help="point TMPDIR at a folder with more room, or convert the data to Parquet, which needs none",
            ) from error
        return partial(self._load, self._file, start)

    def _load(self, file: IO[bytes], start: int) -> list[Part]:
        with self._lock:
            file.seek(start)
            parts: list[Part] = pickle.load(file)
        return parts
