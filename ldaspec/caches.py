"""Where the command keeps the compiled grammar and templates between runs. The Python API keeps nothing on disk."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from ldaspec.version import VERSION

_wanted = False


def keep_caches() -> None:
    global _wanted
    _wanted = True


@cache
def cache_folder() -> Path | None:
    """The user's cache folder, if caches are kept and it can be written. Every output is the same without it."""
    if _wanted:
        from platformdirs import user_cache_path

        with suppress(OSError, RuntimeError):  # the latter for want of a home
            folder = user_cache_path("ldaspec", appauthor=False, version=VERSION, ensure_exists=True)
            return folder if os.access(folder, os.W_OK) else None
    return None
