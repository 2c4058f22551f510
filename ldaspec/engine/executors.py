"""Executors: an ordered map over partitions, on threads or on a Dask cluster."""

import operator
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Protocol, TypeVar

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result", covariant=True)
_worker = threading.local()


class _Future(Protocol[Result]):
    """What the futures of threads and of Dask have in common."""

    def result(self) -> Result: ...

    def cancel(self) -> object: ...


def _in_order(submit: Callable[[Item], _Future[Result]], items: Iterable[Item], window: int) -> Iterator[Result]:
    """Results in the order of `items`, with at most `window` of them waiting, so that memory stays bounded."""
    waiting: deque[_Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(submit(item))
            if len(waiting) >= window:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


def _mark_worker() -> None:
    _worker.busy = True


class Threads:
    """The executor for this machine, by default with a thread for each core."""

    remote = False

    def __init__(self, count: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.count = count or min(cores or 1, 16)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        rest = iter(items)
        first = list(islice(rest, 2))
        # A map inside a map runs in place: the outer one already has every core.
        if len(first) < 2 or self.count == 1 or getattr(_worker, "busy", False):
            yield from map(function, chain(first, rest))
            return
        pool = ThreadPoolExecutor(self.count, initializer=_mark_worker)
        try:
            yield from _in_order(lambda item: pool.submit(function, item), chain(first, rest), 2 * self.count)
        finally:
            # Ctrl-C gives a caller of the API its prompt back at once. The tasks are pure, so they may run out.
            pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt))


class Cluster:
    """The executor for a Dask cluster. Dask reruns the tasks of a worker that dies, and every task is pure."""

    remote = True

    def __init__(self, client: "Client") -> None:
        self.client = client

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        window = 4 * max(1, sum(self.client.nthreads().values()))
        # The function may hold many fitted rules, so it travels once. As a task's result, it outlives a lost worker.
        shared = self.client.submit(lambda: function, pure=False)
        return _in_order(partial(self.client.submit, operator.call, shared, pure=False), items, window)
