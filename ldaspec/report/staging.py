"""Atomic outputs: files are written beside their targets, and replace them only when all are whole."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ldaspec.errors import mistake

# Takes an output's path and gives the temporary path to write in its place.
Stage = Callable[[Path], Path]


@contextmanager
def staged_outputs() -> Iterator[Stage]:
    pending: dict[Path, Path] = {}
    current = Path()

    def stage(target: Path) -> Path:
        nonlocal current
        current = target
        if target.is_dir():
            raise mistake(f"can't write {target}: it is a folder")
        real = target.resolve()
        real.parent.mkdir(parents=True, exist_ok=True)
        return pending.setdefault(real, real.with_name(f".{secrets.token_hex(6)}.part{real.suffix}"))

    try:
        yield stage
        for current, temporary in pending.items():
            if temporary.exists():
                os.replace(temporary, current)
    except OSError as error:
        raise mistake(
            f"can't write {current}: {error.strerror or error}",
            help="check that its folder is writable and has room, and that no other program has the file open",
        ) from error
    finally:
        for temporary in pending.values():
            if temporary.exists():
                temporary.unlink()
