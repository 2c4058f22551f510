"""How the command line and its workers end: at once, whatever they are doing, and leaving nothing behind.

A signal ends the process on the spot, and doesn't unwind it: an exception would have to wait for a compiled fit or
for other threads, and could be lost in a finalizer or an import.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
_SECONDS_FOR_THE_MAIN_THREAD = 0.1

_cleanups: list[Callable[[], object]] = []
_ending = threading.RLock()


def at_end(cleanup: Callable[[], object]) -> None:
    """The latest runs first. It may run on any thread, between any two steps of the work, and more than once."""
    _cleanups.append(cleanup)


def end(status: int, farewell: bytes = b"") -> NoReturn:
    """Without unloading the libraries, which would only take time."""
    with _ending:
        for cleanup in reversed(_cleanups):
            with suppress(Exception):
                cleanup()
        with suppress(OSError):
            os.write(2, farewell)
        os._exit(status)


def end_on_signals(announce: bool) -> None:
    """From now on a signal to stop ends this process, with the status that a shell would give it."""
    _cleanups.clear()  # those of a forked worker are its parent's

    def stop(number: int, _frame: object = None) -> None:
        end(128 + number, b"\ninterrupted\n" if announce and number == signal.SIGINT else b"")

    def stand_in() -> None:
        """Python runs a handler on the main thread alone, and not until that returns from compiled code."""
        while (number := os.read(heard, 1)[0]) not in _STOPS:
            pass
        time.sleep(_SECONDS_FOR_THE_MAIN_THREAD)
        stop(number)

    heard, told = os.pipe()
    if sys.platform != "win32":
        os.set_blocking(told, False)
    signal.set_wakeup_fd(told)
    for number in _STOPS:
        # What `nohup` or a shell's `&` has the process ignore stays ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    threading.Thread(target=stand_in, daemon=True).start()
