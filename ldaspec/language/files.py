"""The files that a spec reads and writes, and the check that no output replaces another of them."""

import os
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from ldaspec.errors import Diagnostic, LdaspecError
from ldaspec.language.spec import Spec
from ldaspec.syntax.values import File


def data_files(spec: Spec) -> list[File]:
    """The files, or patterns, of `data`, `validate` and `predict`."""
    sources = [spec.data, *(one.source for one in spec.validations), *(one.source for one in spec.predictions)]
    return [source.file for source in sources if source]


def other_inputs(spec: Spec) -> list[File]:
    """The saved rule, and the matrices of `mantel`."""
    matrices = (spec.mantel.first, spec.mantel.second) if spec.mantel else ()
    return [file for file in (spec.use, *matrices) if isinstance(file, File)]


def outputs_of(spec: Spec) -> tuple[File, ...]:
    files = [*(one.to for one in spec.predictions), spec.save, *spec.exports, *(one.file for one in spec.reports)]
    return tuple(file for file in files if file)


def refuse_overwrite(outputs: Iterable[File], inputs: Iterable[Path]) -> None:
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


def overwrites(outputs: Iterable[File], inputs: Iterable[Path]) -> Iterator[Diagnostic]:
    read = {file_identity(path) for path in inputs}
    written: set[Hashable] = set()
    for file in outputs:
        # Outputs are written to their resolved paths, where `missing/../data.csv` is `data.csv`.
        identity = file_identity(Path(os.path.realpath(file.path)))
        help = "give the output another name" + ("" if file.span else ", with `-o` or a `report` statement")
        if identity in read:
            yield Diagnostic(f"writing {file.written} would overwrite an input", file.span, help=help)
        elif identity in written:
            yield Diagnostic(f"two outputs would be written to {file.written}", file.span, help=help)
        elif os.path.isdir(file.path):
            yield Diagnostic(f"can't write {file.written}: it is a folder", file.span, help=help)
        written.add(identity)
