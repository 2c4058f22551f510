"""Holds BLAS to one thread while any analysis is running, and then leaves the process as it was."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_settings = ExitStack()
_running = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Runs may overlap in the caller's threads, so the first one in applies the settings and the last restores them."""
    global _running
    with _lock:
        if not _running:
            # The executor has the cores, and with one BLAS thread sums round the same way however many there are.
            _settings.callback(ThreadpoolController().limit(limits=1, user_api="blas").restore_original_limits)
            # Methods silence some of scikit-learn's warnings, from worker threads that can't safely restore them.
            _settings.enter_context(warnings.catch_warnings())
        _running += 1
    try:
        yield
    finally:
        with _lock:
            _running -= 1
            if not _running:
                _settings.close()
