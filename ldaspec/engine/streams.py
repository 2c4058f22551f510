"""Results that come in order, and can be worked on further by the task that made each of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

from ldaspec.engine.executors import Threads
from ldaspec.immutable import immutable

T = TypeVar("T")
Aside = TypeVar("Aside")
Rest = TypeVar("Rest")


@immutable
class Stream(Generic[T]):
    """`map` gives what a step makes of each result. The step gets it while it is still in the processor's cache."""

    map: Callable[[Callable[[T], Any]], Iterator[Any]]

    @staticmethod
    def of(results: Iterable[T]) -> Stream[T]:
        """Of results that are not made by tasks, so that the step has threads of its own. An iterator serves once."""
        return Stream(lambda step: Threads().map(step, results))

    def __iter__(self) -> Iterator[T]:
        return self.map(lambda result: result)

    def tapped(self: Stream[tuple[Aside, Rest]], receive: Callable[[Aside], None]) -> Stream[Rest]:
        """The second of each pair. The reader's thread will `receive` the first, in order."""

        def mapped(step: Callable[[Rest], Any]) -> Iterator[Any]:
            for aside, made in self.map(lambda pair: (pair[0], step(pair[1]))):
                receive(aside)
                yield made

        return Stream(mapped)
