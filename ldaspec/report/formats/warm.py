"""A second process that loads a PDF engine while the analysis runs, and then lays out the PDF."""

import atexit
import gc
import os
import pickle
import string
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE
from threading import Thread
from typing import NamedTuple

from ldaspec.limits import SPEC_CHARACTERS
from ldaspec.report.formats.pdf import Resources, to_pdf

# An engine sets much up on first use, and searches for each face in each size and language when it meets them.
_REHEARSAL = f"""
<h1>A</h1><p class="subtitle">A <i>a</i></p><p class="verdict">A <i>a</i></p><dl><dt>A<dd>A <i>a</i> <code>a</code></dl>
<h2>A</h2><h3>A</h3><p>{string.ascii_letters} <i>{string.digits}</i> <code>a</code></p><pre>a</pre>
<div class="table"><b>A</b><table><td>a <i>a</i><sub>1</sub></table><p class="notes">A <i>a</i></p></div>
<svg viewBox="0 0 9 9"><path d="M0 0h9"/><text>a</text></svg>
"""
# By the id of the process that started it: a forked child must not talk on its parent's pipes.
_workers: dict[int, "_Worker"] = {}


class _Worker(NamedTuple):
    engine: str | None
    process: "subprocess.Popen[bytes]"


def warm_up_early(spec: Path, outputs: Sequence[Path]) -> None:
    """WeasyPrint takes longer to load than a small analysis takes to run, so it starts before the spec is parsed."""
    with suppress(OSError), spec.open("rb") as file:
        wants_pdf = not outputs or any(path.suffix.lower() == ".pdf" for path in outputs)
        warm_up([None] if wants_pdf and b"plutoprint" not in file.read(SPEC_CHARACTERS) else [])


def warm_up(engines: Sequence[str | None]) -> None:
    """Has a worker ready for the first PDF, given the engine that each names; or none, if there is no PDF.

    It only saves time: every report is the same without it.
    """
    if (worker := _workers.get(os.getpid())) and worker.engine in engines[:1]:
        return
    _dismiss()
    if engines and (os.cpu_count() or 1) > 1:
        # -P keeps the working directory, which holds users' files, off the import path.
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({engines[0]!r})"]
        with suppress(OSError):
            process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
            _workers[os.getpid()] = _Worker(engines[0], process)
            atexit.register(_dismiss)


def warm_pdf(html: str, resources: Resources, engine: str | None) -> bytes:
    """From the worker, once. If it failed, the work is done here, where the error can be reported."""
    worker = _workers.get(os.getpid())
    if worker and (requests := worker.process.stdin) and (replies := worker.process.stdout):
        try:
            pickle.dump((html, {url: tuple(resource) for url, resource in resources.items()}, engine), requests)
            requests.flush()
            return pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError):
            pass
        finally:
            _dismiss()
    return to_pdf(html, resources, engine)


def serve(engine: str | None) -> None:
    gc.disable()
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    page: SimpleQueue[tuple[str, Resources, str | None]] = SimpleQueue()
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
    _rehearse(engine)
    pickle.dump(to_pdf(*page.get()), replies)
    replies.flush()


def _rehearse(engine: str | None) -> None:
    """In the default template's styles, so that its fonts are loaded by the time that the report comes."""
    from ldaspec.report.templating.assets import Assets
    from ldaspec.report.templating.store import layers_of

    assets = Assets(layers_of("default"))
    to_pdf(f"<html lang=en><style>{assets.style_sheet()}</style><main>{_REHEARSAL}</main>", assets.by_url, engine)


def _dismiss() -> None:
    if worker := _workers.pop(os.getpid(), None):
        with suppress(OSError), worker.process:
            worker.process.kill()
