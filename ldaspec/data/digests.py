"""The SHA-256 of files, on a thread of its own. It imports no library, so it can work while they load."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

from ldaspec.data.versions import Version

# Each read has to wait for the interpreter's lock, so they are few.
_READ_BYTES = 4 << 20

_begun: dict[Version, Future[str]] = {}


def digest(paths: Iterable[Path]) -> str:
    """Of the files' bytes, one file after another."""
    found = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while data := file.read(_READ_BYTES):
                found.update(data)
    return found.hexdigest()


def future_digests(versions: Iterable[Version]) -> list[Future[str]]:
    """One for each file."""
    futures: list[Future[str]] = []
    waiting = []
    for version in versions:
        futures.append(_begun.get(version) or Future())
        if version not in _begun:
            waiting.append((version.path, futures[-1]))

    def work() -> None:
        for path, future in waiting:
            try:
                future.set_result(digest([path]))
            except (OSError, MemoryError) as error:
                future.set_exception(error)

    # As a daemon, it doesn't hold up the message when the survey finds a fault.
    Thread(target=work, daemon=True).start()
    return futures


@contextmanager
def head_start(path: Path | None) -> Iterator[None]:
    """Begins on a file now, for a run inside the block to pick up."""
    if path and os.path.isfile(path):
        version = Version.of(path)
        [_begun[version]] = future_digests([version])
    try:
        yield
    finally:
        _begun.clear()
