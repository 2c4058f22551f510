"""Processes that make reports: one that loads a PDF engine while the analysis runs, and more where there are many."""

import atexit
import gc
import os
import pickle
import string
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE
from threading import Thread
from typing import NamedTuple

from ldaspec.limits import SPEC_CHARACTERS
from ldaspec.report.formats.pdf import to_pdf

# An engine sets much up on first use, and searches for each face in each size and language when it meets them.
_REHEARSAL = f"""
<h1>A</h1><p class="subtitle">A <i>a</i></p><p class="verdict">A <i>a</i></p><dl><dt>A<dd>A <i>a</i> <code>a</code></dl>
<h2>A</h2><h3>A</h3><p>{string.ascii_letters} <i>{string.digits}</i> <code>a</code></p><pre>a</pre>
<div class="table"><b>A</b><table><td>a <i>a</i><sub>1</sub></table><p class="notes">A <i>a</i></p></div>
<svg viewBox="0 0 9 9"><path d="M0 0h9"/><text>a</text></svg>
"""
# A call that pickles, and gives the content of a file.
Task = Callable[[], bytes]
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
    if engines and (os.cpu_count() or 1) > 1 and (process := _started(engines)):
        _workers[os.getpid()] = _Worker(engines[0], process)
        atexit.register(_dismiss)


def _started(engines: Sequence[str | None]) -> "subprocess.Popen[bytes] | None":
    """A worker that loads the first of these engines, if there is one."""
    # -P keeps the working directory, which holds users' files, off the import path.
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({list(engines[:1])!r})"]
    with suppress(OSError):
        return subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
    return None


def contents_of(
    tasks: Iterable[Task], engines: Sequence[str | None], side_by_side: int
) -> Generator[bytes, None, None]:
    """What each task gives, from the worker that is ready and as many more as it takes to do so many `side_by_side`.

    `engines` are those of the PDFs among them. A task that fails there is done here, where an error can be reported.
    """
    ready = [worker.process] if (worker := _workers.pop(os.getpid(), None)) else []
    more = (_started(engines) for _ in range(side_by_side - len(ready) if side_by_side > 1 else 0))
    processes = [*ready, *filter(None, more)]
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
    for process in processes:
        idle.put(process)

    def asked(pickled_task: bytes) -> bytes | None:
        process = idle.get()
        assert process.stdin and process.stdout
        try:
            # A second time, so that the thread which reads it has nothing to import.
            pickle.dump(pickled_task, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            return None
        finally:
            idle.put(process)

    pool, waiting = ThreadPoolExecutor(len(processes) or 1), deque[tuple[Task, Future[bytes | None] | None]]()

    def next_done() -> bytes:
        task, future = waiting.popleft()
        return (future and future.result()) or task()

    try:
        for task in tasks:
            # Pickled in this thread, since making the next task may fill in cached properties of the same results.
            waiting.append((task, pool.submit(asked, pickle.dumps(task)) if processes else None))
            if len(waiting) > 2 * len(processes):
                yield next_done()
        while waiting:
            yield next_done()
    finally:
        for process in processes:
            process.kill()
        pool.shutdown(cancel_futures=True)
        for process in processes:
            _end(process)


def serve(engines: Sequence[str | None]) -> None:
    """A worker's life: it loads the `engines`, and then answers each task on its input with the file's content."""
    gc.disable()
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    tasks: SimpleQueue[bytes] = SimpleQueue()
    # On Windows, a library that is loaded would wait for as long as a thread is reading standard input itself.
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def listen() -> None:
        """The pipe closes when the parent ends, however it does, and this process ends with it."""
        try:
            while True:
                tasks.put(pickle.load(requests))
        finally:
            os._exit(0)

    Thread(target=listen, daemon=True).start()
    for engine in engines:
        _rehearse(engine)
    for done in count():
        pickle.dump(pickle.loads(tasks.get())(), replies)
        replies.flush()
        gc.collect()
        if not done:
            gc.freeze()  # what the first has loaded is there to stay


def _rehearse(engine: str | None) -> None:
    """In the default template's styles, so that its fonts are loaded by the time that the report comes."""
    from ldaspec.report.templating.assets import Assets
    from ldaspec.report.templating.store import layers_of

    assets = Assets(layers_of("default"))
    to_pdf(f"<html lang=en><style>{assets.style_sheet()}</style><main>{_REHEARSAL}</main>", assets.by_url, engine)


def _dismiss() -> None:
    if worker := _workers.pop(os.getpid(), None):
        _end(worker.process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()
