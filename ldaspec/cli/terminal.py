"""Printing. Colour appears only on a terminal."""

import os
import re
import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from ldaspec.errors import Diagnostic

# A label in the data could otherwise move the cursor or retitle the window. Only plain colours are let through.
_CONTROL = re.compile(r"(?!\x1b\[(?:0|1|3[1-4])m)[\x00-\x08\x0b-\x1f\x7f-\x9f]")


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
    """The path as it must be typed in a command."""
    word = short_path(path)
    word = os.path.join(os.curdir, word) if word.startswith("-") else word
    if sys.platform != "win32":
        return shlex.quote(word)
    # cmd.exe has no single quotes.
    return word if re.fullmatch(r"[\w.:\\/-]+", word) else f'"{word}"'
