"""Settings of the whole process that hold while any analysis is running, and are then put back."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_settings = ExitStack()
_running = 0


@contextmanager
def tuned_process() -> Iterator[None]:
    """Runs may overlap in the caller's threads, so the first one in applies the settings and the last restores them."""
    global _running
    with _lock:
        if not _running:
            # The executor has the cores, and with one BLAS thread sums round the same way however many there are.
            _settings.callback(ThreadpoolController().limit(limits=1, user_api="blas").restore_original_limits)
            # Methods silence some of scikit-learn's warnings, from worker threads that can't safely restore them.
            _settings.enter_context(warnings.catch_warnings())
            # Once glibc has seen a block this large freed, it keeps smaller ones for reuse. Otherwise it can hand
            # each batch's arrays back to the system and fault them in again, which doubles the time of a pass.
            np.empty(30_000_000, dtype=np.uint8)
        _running += 1
    try:
        yield
    finally:
        with _lock:
            _running -= 1
            if not _running:
                _settings.close()
