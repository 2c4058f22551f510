"""Everything that is printed. Colour and progress bars appear only on a terminal."""

import os
import re
import shlex
import shutil
import sys
import textwrap
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ldaspec.errors import Diagnostic
from ldaspec.version import VERSION

Progress = Callable[[str, int, int], None]
# A label in the data could otherwise move the cursor or retitle the window. Only plain colours are let through.
_CONTROL = re.compile(r"(?!\x1b\[(?:0|1|3[1-4])m)[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PATIENCE_SECONDS = 1.0


def paint(text: str, colour: str) -> str:
    """`colour` is red, green, yellow or blue; or empty, for bold alone."""
    return click.style(text, fg=colour or None, bold=True)


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(_CONTROL.sub("\ufffd", text), err=err, color=False if os.environ.get("NO_COLOR") else None)


def complain(text: str) -> None:
    say(text, err=True)


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    from ldaspec.cli.excerpts import render

    for diagnostic in diagnostics:
        complain(render(diagnostic, paint) + "\n")


def apology(error: BaseException) -> str:
    if os.environ.get("LDASPEC_DEBUG"):
        return "".join(traceback.format_exception(error))
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return (
        f"{paint('error', 'red')}: sorry, ldaspec {VERSION} failed, through no fault of your spec or data\n"
        f"  {type(error).__name__}: {error}{place}\n"
        "  Please report it, with what the same command prints when LDASPEC_DEBUG=1 is set."
    )


def indented(text: str) -> str:
    """A paragraph, wrapped to the terminal's width. In a pipe it stays on one line, for `grep`."""
    if not sys.stdout.isatty():
        return f"  {text}"
    width = min(shutil.get_terminal_size().columns, 100)
    return textwrap.fill(text, width, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    from rich.cells import cell_len

    lengths = [[cell_len(click.unstyle(cell)) for cell in row] for row in rows]
    widths = [max(column) for column in zip(*lengths, strict=True)]
    padded = (
        "  ".join(cell + " " * (width - length) for cell, length, width in zip(row, own, widths, strict=True))
        for row, own in zip(rows, lengths, strict=True)
    )
    return "\n".join(f"{indent}{line}".rstrip() for line in padded)


def short_path(path: Path) -> str:
    """Relative to the working directory, if it lies inside it."""
    tidy = Path(os.path.abspath(path))
    return str(tidy.relative_to(Path.cwd()) if tidy.is_relative_to(Path.cwd()) else tidy)


def shell_word(path: Path) -> str:
    return shlex.quote(short_path(path))


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Progress | None]:
    """Appears after a second, so that a quick run prints nothing but its result."""
    if not wanted or not sys.stderr.isatty():
        yield None
        return
    bar = _Bar()
    timer = threading.Timer(_PATIENCE_SECONDS, bar.start)
    timer.start()
    try:
        yield bar.update
    finally:
        timer.cancel()
        timer.join()
        bar.stop()


class _Bar:
    def __init__(self) -> None:
        self._state = ("Working", 0, 0)
        self._live: Any = None

    def update(self, label: str, done: int, total: int) -> None:
        self._state = (label, done, total)

    def start(self) -> None:
        from rich.console import Console
        from rich.live import Live

        console = Console(stderr=True)
        self._live = Live(
            console=console, get_renderable=self._draw, transient=True, redirect_stdout=False, redirect_stderr=False
        )
        self._live.start(refresh=True)

    def _draw(self) -> Any:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        label, done, total = self._state
        row = Table.grid(padding=(0, 1))
        # A step that is over says nothing of how long the next will take, so the bar only pulses.
        known = done < total
        row.add_row(
            ProgressBar(total if known else None, done, width=30),
            Text(f"{label} {done / total:.0%}" if known else label),
        )
        return row

    def stop(self) -> None:
        if self._live:
            self._live.stop()
