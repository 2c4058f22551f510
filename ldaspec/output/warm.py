"""A second process that loads WeasyPrint while the analysis runs, and then lays out the PDF."""

import atexit
import gc
import os
import pickle
import string
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ldaspec.output.pdf import to_pdf

# WeasyPrint sets much up on first use, and this page uses it.
_REHEARSAL = (
    f"<main><h1>A</h1><p>{string.ascii_letters} <i>{string.digits}</i></p><table><td>b</table>"
    '<svg viewBox="0 0 9 9"><path d="M0 0h9"/><text>c</text></svg>'
)
# By the id of the process that started it: a forked child must not talk on its parent's pipes.
_workers: dict[int, "subprocess.Popen[bytes]"] = {}


def warm_up(reports: Iterable[Path] | None) -> None:
    """Starts the worker if a PDF is among the reports, or if they aren't known yet; and stops it if there is none.

    It only saves time: every report is the same without it.
    """
    if reports is not None and not any(path.suffix.lower() == ".pdf" for path in reports):
        _dismiss()
        return
    if os.getpid() in _workers or (os.cpu_count() or 1) < 2:
        return
    # -P keeps the working directory, which holds users' files, off the import path.
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    with suppress(OSError):
        _workers[os.getpid()] = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        atexit.register(_dismiss)


def warm_pdf(html: str, resources: Mapping[str, tuple[str, bytes]]) -> bytes:
    """From the worker, once. If it failed, the work is done here, where the error can be reported."""
    worker = _workers.get(os.getpid())
    if worker and worker.stdin and worker.stdout:
        try:
            pickle.dump((html, {url: tuple(resource) for url, resource in resources.items()}), worker.stdin)
            worker.stdin.flush()
            return pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            pass
        finally:
            _dismiss()
    return to_pdf(html, resources)


def serve() -> None:
    gc.disable()
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    to_pdf(_REHEARSAL, {})
    pickle.dump(to_pdf(*pickle.load(sys.stdin.buffer)), replies)
    replies.flush()


def _dismiss() -> None:
    if worker := _workers.pop(os.getpid(), None):
        with suppress(OSError), worker:
            worker.kill()
