"""Everything that is printed. Colour and progress bars appear only on a terminal."""

import os
import re
import shlex
import shutil
import sys
import textwrap
import threading
import traceback
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ldaspec.errors import Diagnostic
from ldaspec.version import VERSION

if TYPE_CHECKING:
    from ldaspec.running.stage import Progress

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
        complain(render(diagnostic) + "\n")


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

    def width(cell: str) -> int:
        return cell_len(click.unstyle(cell))

    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    padded = ([cell + " " * (most - width(cell)) for cell, most in zip(row, widths, strict=True)] for row in rows)
    return "\n".join(f"{indent}{'  '.join(cells)}".rstrip() for cells in padded)


def short_path(path: Path) -> str:
    """Relative to the working directory, if it lies inside it."""
    tidy = Path(os.path.abspath(path))
    return str(tidy.relative_to(Path.cwd()) if tidy.is_relative_to(Path.cwd()) else tidy)


def shell_word(path: Path) -> str:
    return shlex.quote(short_path(path))


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator["Progress"]:
    """Appears after a second, so that a quick run prints nothing but its result."""
    latest, finished = deque([("Working", 0, 0)], maxlen=1), threading.Event()
    with ThreadPoolExecutor(1) as drawing:
        if wanted and sys.stderr.isatty():
            drawing.submit(_draw_progress, latest, finished)
        try:
            yield lambda label, done, total: latest.append((label, done, total))
        finally:
            finished.set()


def _draw_progress(latest: Sequence[tuple[str, int, int]], finished: threading.Event) -> None:
    if finished.wait(_PATIENCE_SECONDS):
        return
    from rich import columns, console, live, progress_bar, text

    with live.Live(console=console.Console(stderr=True), transient=True, redirect_stdout=False) as line:
        while not finished.wait(0.1):
            label, done, total = latest[0]
            # A step that is over says nothing of how long the next will take, so the bar only pulses.
            bar = progress_bar.ProgressBar(total if done < total else None, done, width=30)
            line.update(columns.Columns([bar, text.Text(f"{label} {done / total:.0%}" if done < total else label)]))
