"""Tells an exception that the user can mend from a fault in ldaspec."""

import os
import traceback
from pathlib import Path

from ldaspec.cli.terminal import paint
from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.version import VERSION


def mistakes_behind(error: Exception) -> tuple[Diagnostic, ...]:
    """What the user got wrong, or what the system refused. Empty if the fault is ours."""
    if isinstance(error, LdaspecError):
        return error.diagnostics
    # Before Python 3.13, `Path.resolve` turns the system's error for a loop of links into a RuntimeError.
    cause = error.__context__ if isinstance(error, RuntimeError) else error
    if isinstance(cause, OSError) and cause.errno:
        return (Diagnostic(": ".join(map(str, filter(None, [cause.filename, os.strerror(cause.errno).lower()])))),)
    return ()


def apology(error: BaseException) -> str:
    if os.environ.get("LDASPEC_DEBUG"):
        return "".join(traceback.format_exception(error))
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return (
        f"{paint('error', 'red')}: sorry, ldaspec {VERSION} failed, through no fault of your spec or data\n"
        f"  {type(error).__name__}: {error}{place}\n"
        "  Please report it, with what the same command prints when LDASPEC_DEBUG=1 is set."
    )
