"""`ldaspec fmt`."""

import difflib
from collections.abc import Sequence
from pathlib import Path

from ldaspec.cli.run.jobs import spec_files
from ldaspec.cli.status import Status
from ldaspec.cli.terminal import paint, say, show_diagnostics
from ldaspec.errors import LdaspecError
from ldaspec.language.compose import read_source
from ldaspec.language.layout import laid_out
from ldaspec.report.staging import staged_outputs
from ldaspec.wording import counted

_COLOURS = {"+": "green", "-": "red", "@": "blue"}


def format_files(paths: Sequence[Path], only_check: bool, quiet: bool) -> Status:
    changed = unchanged = faulty = 0
    for path in spec_files(paths):
        try:
            source = read_source(path, str(path))
            tidy = laid_out(source)
            if tidy == source.text:
                unchanged += 1
                continue
            if only_check:
                say(_difference(path, source.text, tidy))
            else:
                _rewrite(path, tidy)
            changed += 1
        except LdaspecError as error:
            show_diagnostics(error.diagnostics)
            faulty += 1
    if not quiet:
        done = "would be reformatted" if only_check else "reformatted"
        counts = ((changed, done), (unchanged, "already formatted"), (faulty, "left alone, with mistakes"))
        say(", ".join(f"{counted(count, 'file')} {what}" for count, what in counts if count) + ".")
    if faulty:
        return Status.BAD_INPUT
    return Status.DIFFERENT if changed and only_check else Status.DONE


def _rewrite(path: Path, text: str) -> None:
    # Git on Windows checks files out with CRLF, and would see every line change if they were lost.
    newline = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
    with staged_outputs() as stage:
        stage(path).write_text(text, encoding="utf-8", newline=newline)


def _difference(path: Path, old: str, new: str) -> str:
    lines = []
    for line in difflib.unified_diff(
        old.splitlines(keepends=True), new.splitlines(keepends=True), str(path), str(path)
    ):
        text = line.removesuffix("\n")
        lines.append(paint(text, _COLOURS[line[0]]) if line[0] in _COLOURS else text)
        if text == line:
            lines.append("\\ No newline at end of file")
    return "\n".join(lines) + "\n"
