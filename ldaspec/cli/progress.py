"""The line that shows, on a terminal, how far a long piece of work has got."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from ldaspec.immutable import immutable

if TYPE_CHECKING:
    from ldaspec.running.stage import Progress

_PATIENCE_SECONDS = 1.0
_SECONDS_BETWEEN_FRAMES = 0.1
_BAR_WIDTH = 24


@immutable
class StepProgress:
    """A step's progress: `done` of `total` at the time `reported`, from `done_before` at the time `began`."""

    label: str
    began: float
    reported: float = 0.0
    done: int = 0
    total: int = 0
    done_before: int = 0

    def after(self, label: str, done: int, total: int, now: float) -> StepProgress:
        """A step that goes over its work again is timed afresh."""
        if label != self.label or done < self.done:
            return StepProgress(label, now, now, done, total, done)
        return replace(self, reported=now, done=done, total=total)

    @property
    def measurable(self) -> bool:
        """One that is over says nothing of how long the next will take, and one that has just begun has no pace."""
        return self.done_before < self.done < self.total

    def caption(self, now: float) -> str:
        if not self.measurable:
            return f"{self.label}, {_duration(max(now - self.began, 1))} so far"
        pace = (self.reported - self.began) / (self.done - self.done_before)
        left = pace * (self.total - self.done) - min(now - self.reported, pace)
        return f"{self.label} {self.done / self.total:.0%}, about {_duration(max(left, 1))} left"


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


@contextmanager
def progress_bar(wanted: bool = True, label: str = "Starting") -> Iterator[Progress]:
    """Appears after a second, so that a quick run prints nothing but its result."""
    step, finished = StepProgress(label, time.monotonic()), threading.Event()

    def report(label: str, done: int, total: int) -> None:
        nonlocal step
        step = step.after(label, done, total, time.monotonic())

    def draw() -> None:
        if finished.wait(_PATIENCE_SECONDS):
            return
        from rich import columns, console, live, progress_bar, text

        screen = console.Console(stderr=True)
        with live.Live(console=screen, transient=True, redirect_stdout=False, redirect_stderr=False) as line:
            screen.show_cursor()  # a process that is killed couldn't give it back
            while not finished.wait(_SECONDS_BETWEEN_FRAMES):
                bar = progress_bar.ProgressBar(step.total if step.measurable else None, step.done, _BAR_WIDTH)
                line.update(columns.Columns([bar, text.Text(step.caption(time.monotonic()))]))

    with ThreadPoolExecutor(1) as drawing:
        if wanted and sys.stderr.isatty():
            drawing.submit(draw)
        try:
            yield report
        finally:
            finished.set()
