"""Wildcards in the names of files, which the shells of Windows leave to the program."""

import glob
import os
from pathlib import Path

from ldaspec.errors import mistake
from ldaspec.wording import listed


def matches(path: Path) -> list[Path]:
    """`*` and `?` are wildcards, unless a file has that very name. Brackets never are."""
    if os.path.lexists(path) or not {"*", "?"} & set(str(path)):
        return [path]
    names = set(glob.glob(str(path).replace("[", "[[]"), recursive=True))
    if not names:
        raise mistake(f"no file matches {path}")
    return sorted(map(Path, names))


def one_match(path: Path) -> Path:
    first, *others = matches(path)
    if others:
        raise mistake(f"{path} matches {listed(map(str, [first, *others]), most=3)}", help="name one of them")
    return first
