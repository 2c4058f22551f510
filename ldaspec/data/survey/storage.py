"""Keeps parsed rows for later passes: in memory up to a budget, and past it in a temporary file."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from functools import partial
from os import SEEK_END
from typing import IO, Any, TypeAlias, TypeVar

from ldaspec.errors import mistake
from ldaspec.immutable import immutable

Item = TypeVar("Item")
Loader: TypeAlias = Callable[[], Iterator[Item]]


class Store:
    """A cache of lists. Each is read back through the loader that `keep` returns."""

    def __init__(self, budget: int) -> None:
        self._room = budget
        self._file: IO[bytes] | None = None
        self.lock = threading.Lock()

    def keep(self, items: list[Item], size: int) -> Loader[Item]:
        self._room -= size
        if self._room >= 0:
            return partial(iter, items)
        try:
            if self._file is None:
                # It has no name, so nothing else can write to it, and it goes with the process.
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            with self.lock:
                start = self._file.seek(0, SEEK_END)
                pickle.dump(items, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
        except OSError as error:
            raise mistake(
                f"can't keep the parsed data in the temporary folder: {error.strerror}",
                help="point TMPDIR at a folder with more room, or convert the data to Parquet, which needs none",
            ) from error
        return _Spilled(self, self._file, start)


@immutable
class _Spilled:
    """The loader of a list in a store's file. On its way to a cluster, it takes the list along."""

    store: Store
    file: IO[bytes]
    start: int

    def __call__(self) -> Iterator[Any]:
        with self.store.lock:
            self.file.seek(self.start)
            return iter(pickle.load(self.file))

    def __reduce__(self) -> tuple[object, ...]:
        return partial, (iter, list(self()))
