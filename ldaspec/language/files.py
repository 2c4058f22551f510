"""The files that a spec reads and writes, and the check that no output replaces another of them."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ldaspec.errors import Diagnostic, LdaspecError, Span
from ldaspec.language.spec import Spec
from ldaspec.language.statements.sources import Source
from ldaspec.syntax.values import File


def inputs_of(spec: Spec) -> list[File]:
    """Every file, folder or pattern that a statement reads, but for `include`."""
    files: list[File] = []

    def noted(file: File) -> File:
        files.append(file)
        return file

    with_inputs(spec, noted)
    return files


def with_inputs(spec: Spec, change: Callable[[File], File]) -> Spec:
    """The spec with each of the files that it reads changed. A new statement that reads one is added here alone."""

    def changed(source: Source) -> Source:
        return replace(source, file=change(source.file)) if source.table is None else source

    def matrix(named: File | str) -> File | str:
        return change(named) if isinstance(named, File) else named

    mantel = spec.mantel
    return replace(
        spec,
        data=spec.data and changed(spec.data),
        validations=tuple(replace(one, source=changed(one.source)) for one in spec.validations),
        predictions=tuple(replace(one, source=one.source and changed(one.source)) for one in spec.predictions),
        use=spec.use and change(spec.use),
        mantel=mantel and replace(mantel, first=matrix(mantel.first), second=matrix(mantel.second)),
    )


def outputs_of(spec: Spec) -> tuple[File, ...]:
    files = [*(one.to for one in spec.predictions), *spec.save, *spec.exports, *(one.file for one in spec.reports)]
    return tuple(file for file in files if file)


def with_outputs(spec: Spec, change: Callable[[Any], Any]) -> Spec:
    """The spec with each of its outputs changed, or dropped where `change` gives None. A file keeps its class."""
    reports = ((one, change(one.file), one.figures and change(one.figures)) for one in spec.reports)
    return replace(
        spec,
        reports=tuple(replace(report, file=file, figures=figures) for report, file, figures in reports if file),
        predictions=tuple(replace(one, to=one.to and change(one.to)) for one in spec.predictions),
        exports=tuple(filter(None, map(change, spec.exports))),
        save=tuple(filter(None, map(change, spec.save))),
    )


def not_utf8(path: str, span: Span | None = None) -> Iterator[Diagnostic]:
    """The first name in the path that isn't text. Python gives each of its stray bytes as a lone surrogate."""
    if match := re.search(r"[^/\\]*[\udc80-\udcff][^/\\]*", path):
        name = os.fsencode(match[0]).decode(errors="backslashreplace")
        yield Diagnostic(f"the name {name} isn't UTF-8 text", span, help="rename it, typing its letters again")


def broken_link(file: File) -> Iterator[Diagnostic]:
    """A link on the way to the file that leads to nothing, or back to itself."""
    if os.path.exists(file.path):
        return
    for path in (file.path, *file.path.parents):
        if os.path.islink(path) and not os.path.exists(path):
            where = "back to itself, in a loop" if os.path.islink(os.path.realpath(path)) else "to nothing"
            message = f"can't read {file.written}: the link {path.name} leads {where}"
            yield Diagnostic(message, file.span, help="point the link at what it should stand for")


def refuse_overwrite(outputs: Sequence[File], inputs: Iterable[Path]) -> None:
    """Raises if an output is one of the inputs or another output, under whatever name."""
    if mistakes := list(overwrites(outputs, inputs)):
        raise LdaspecError(*mistakes)


def file_identity(path: Path) -> Hashable:
    """Equal for two paths to one file: through links, or in another letter case where the system ignores it."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return (status.st_dev, status.st_ino)


def overwritten_inputs(outputs: Iterable[File], inputs: Iterable[Path]) -> Iterator[Diagnostic]:
    read = {file_identity(path) for path in inputs}
    for file in outputs:
        if _output_identity(file) in read:
            yield _renaming(file, f"writing {file.written} would overwrite an input")


def overwrites(outputs: Sequence[File], inputs: Iterable[Path]) -> Iterator[Diagnostic]:
    yield from overwritten_inputs(outputs, inputs)
    written: set[Hashable] = set()
    for file in outputs:
        if _output_identity(file) in written:
            yield _renaming(file, f"two outputs would be written to {file.written}")
        elif os.path.isdir(file.path):
            yield _renaming(file, f"can't write {file.written}: it is a folder")
        written.add(_output_identity(file))


def _output_identity(file: File) -> Hashable:
    """Outputs are written to their resolved paths, where `missing/../data.csv` is `data.csv`."""
    return file_identity(Path(os.path.realpath(file.path)))


def _renaming(file: File, message: str) -> Diagnostic:
    help = "give the output another name" + ("" if file.span else ", with `-o` or a `report` statement")
    return Diagnostic(message, file.span, help=help)
