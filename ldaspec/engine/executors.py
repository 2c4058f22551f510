"""Executors: an ordered map over partitions, on threads or on a Dask cluster."""

import operator
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Any

_worker = threading.local()


def _in_order(submit: Callable[[Any], Any], items: Iterable[Any], window: int) -> Iterator[Any]:
    """Results in the order of `items`, with at most `window` of them waiting, so that memory stays bounded."""
    waiting: deque[Any] = deque()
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
    remote = False

    def __init__(self, count: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.count = count or min(cores or 1, 16)

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        rest = iter(items)
        first = list(islice(rest, 2))
        # A map inside a map runs in place: the outer one already has every core.
        if len(first) < 2 or self.count == 1 or getattr(_worker, "busy", False):
            yield from map(function, chain(first, rest))
            return
        with ThreadPoolExecutor(self.count, initializer=_mark_worker) as pool:
            yield from _in_order(lambda item: pool.submit(function, item), chain(first, rest), 2 * self.count)


class Cluster:
    """Runs on a `distributed.Client`. Dask reruns the tasks of a worker that dies, and every task is pure."""

    remote = True

    def __init__(self, client: Any) -> None:
        self.client = client

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        window = 4 * max(1, sum(self.client.nthreads().values()))
        # The function may hold many fitted rules, so it travels once. As a task's result, it outlives a lost worker.
        shared = self.client.submit(lambda: function, pure=False)
        return _in_order(lambda item: self.client.submit(operator.call, shared, item, pure=False), items, window)
