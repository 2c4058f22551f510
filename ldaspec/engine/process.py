"""The state of the process while any analysis is running: BLAS on one thread, and freed memory at hand."""

from __future__ import annotations

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_settings = ExitStack()
_running = 0


@cache
def reuse_freed_memory() -> None:
    """Once glibc has seen a block this large freed, it keeps each batch's arrays for reuse, and faults none in again.

    Any array of that size would do the same. This one is never touched.
    """
    bytes(30_000_000)


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """The search for them takes milliseconds, and can find no others until more `modules` have been imported."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Runs may overlap in the caller's threads, so the first one in applies the settings and the last restores them."""
    global _running
    with _lock:
        if not _running:
            # The executor has the cores, and with one BLAS thread sums round the same way however many there are.
            limit = _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas")
            _settings.callback(limit.restore_original_limits)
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
