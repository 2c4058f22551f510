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
from queue import SimpleQueue
from threading import Thread

from ldaspec.report.formats.pdf import to_pdf

# WeasyPrint sets much up on first use, and Pango searches for each face in each size and language when it meets them.
_REHEARSAL = f"""
<h1>A</h1><p class="subtitle">A <i>a</i></p><p class="verdict">A <i>a</i></p><dl><dt>A<dd>A <i>a</i> <code>a</code></dl>
<h2>A</h2><h3>A</h3><p>{string.ascii_letters} <i>{string.digits}</i> <code>a</code></p><pre>a</pre>
<div class="table"><b>A</b><table><td>a <i>a</i><sub>1</sub></table><p class="notes">A <i>a</i></p></div>
<svg viewBox="0 0 9 9"><path d="M0 0h9"/><text>a</text></svg>
"""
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
    if worker and (requests := worker.stdin) and (replies := worker.stdout):
        try:
            pickle.dump((html, {url: tuple(resource) for url, resource in resources.items()}), requests)
            requests.flush()
            return pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            pass
        finally:
            _dismiss()
    return to_pdf(html, resources)


def serve() -> None:
    gc.disable()
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    page: SimpleQueue[tuple[str, Mapping[str, tuple[str, bytes]]]] = SimpleQueue()
    # On Windows, a library that is loaded would wait for as long as a thread is reading standard input itself.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def listen() -> None:
        """The pipe closes when the parent ends, however it does, and this process ends with it."""
        try:
            page.put(pickle.load(requests))
            requests.read()
        finally:
            os._exit(0)

    Thread(target=listen, daemon=True).start()
    _rehearse()
    pickle.dump(to_pdf(*page.get()), replies)
    replies.flush()


def _rehearse() -> None:
    """In the default template's styles, so that its fonts are loaded by the time that the report comes."""
    from ldaspec.report.templating.assets import Assets
    from ldaspec.report.templating.store import layers_of

    assets = Assets(layers_of("default"))
    to_pdf(f"<html lang=en><style>{assets.style_sheet()}</style><main>{_REHEARSAL}</main>", assets.by_url)


def _dismiss() -> None:
    if worker := _workers.pop(os.getpid(), None):
        with suppress(OSError), worker:
            worker.kill()
