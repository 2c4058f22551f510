"""A spec with `split`: the spec of each of its parts, and the names of their outputs."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import TypeVar

from ldaspec.errors import Diagnostic
from ldaspec.language.files import outputs_of, with_outputs
from ldaspec.language.spec import Spec
from ldaspec.syntax.parse import parse_expression
from ldaspec.syntax.spelling import format_name, format_text
from ldaspec.syntax.tree import Node, names_in
from ldaspec.syntax.values import File

PLACEHOLDER = "{split}"
Output = TypeVar("Output", bound=File)
# File systems allow 255 bytes for a name, and the spec's own words need some of them.
_LONGEST_NAME = 100
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(?:com|lpt)[0-9¹²³]", re.IGNORECASE)


def is_for_each_part(file: File) -> bool:
    return PLACEHOLDER in file.written


def names_the_whole(expectation: Node) -> list[bool]:
    """For each result that a check names, whether it is one that compares the parts."""
    return [name.text.startswith("split.") for name in names_in(expectation)]


def part_spec(spec: Spec, value: str, heading: str) -> Spec:
    """With the `where` that the part amounts to. It has no outputs."""
    assert spec.split
    condition = parse_expression(f"{format_name(spec.split.text)} == {format_text(value)}")
    checks = tuple(one for one in spec.expectations if not any(names_the_whole(one)))
    spec = replace(spec, split=None, filters=(*spec.filters, condition), expectations=checks)
    return with_outputs(replace(spec, title=f"{spec.title}: {heading}"), lambda _: None)


def shared_outputs(spec: Spec) -> Spec:
    """With only the outputs that hold every part."""
    shared = with_outputs(spec, lambda file: None if is_for_each_part(file) else file)
    return replace(shared, reports=tuple(one for one in spec.reports if not is_for_each_part(one.file)))


def outputs_for(spec: Spec, name: str) -> Spec:
    """With only the outputs of which each part has its own, as the part of this name has them."""
    reports = (
        replace(one, figures=one.figures and folder_for(one.figures, name))
        for one in spec.reports
        if is_for_each_part(one.file)
    )
    renamed = with_outputs(spec, lambda file: file_for(file, name) if is_for_each_part(file) else None)
    return replace(renamed, reports=tuple(replace(one, file=file_for(one.file, name)) for one in reports))


def folder_for(folder: File, name: str) -> File:
    """A folder that the parts share has one inside it for each."""
    inner = replace(folder, path=folder.path / name, written=f"{folder.written}/{name}")
    return file_for(folder, name) if is_for_each_part(folder) else inner


def file_for(file: Output, name: str) -> Output:
    start, rest = split_at_placeholder(file)
    path = start / str(rest).replace(PLACEHOLDER, name)
    return replace(file, path=path, written=file.written.replace(PLACEHOLDER, name))


def split_at_placeholder(file: File) -> tuple[Path, Path]:
    """The folder that holds the file for every part, and the rest of its path: without `{split}`, its name."""
    typed, parts = PurePosixPath(file.written.replace("\\", "/")).parts, file.path.parts
    last = next((len(typed) - at for at, part in enumerate(typed) if PLACEHOLDER in part), 1)
    return Path(*parts[:-last]), Path(*parts[-last:])


def file_names(values: Iterable[str]) -> dict[str, str]:
    """For each value, a name that is safe on any system, and that differs from the others in more than case."""
    safe = {value: _safe(value) for value in values}
    names: dict[str, str] = {}
    taken: set[str] = set()
    # A value that is a good name as it stands has the first claim to it.
    for value in sorted(safe, key=lambda value: safe[value] != value):
        numbered = (safe[value] + f"-{copy}" * (copy > 1) for copy in count(1))
        names[value] = name = next(name for name in numbered if _folded(name) not in taken)
        taken.add(_folded(name))
    return {value: names[value] for value in safe}


def _safe(value: str) -> str:
    kept = "".join(one if one in " .+-=" or unicodedata.category(one)[0] in "LMN" else "_" for one in value)
    name = kept.encode()[:_LONGEST_NAME].decode(errors="ignore")
    name = re.sub(r"^[-. ]|[. ]$", "_", name)
    return f"_{name}" if _WINDOWS_DEVICES.fullmatch(name.partition(".")[0].strip()) else name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).upper().casefold()


def output_mistakes(spec: Spec) -> Iterator[Diagnostic]:
    folders = [report.figures for report in spec.reports if report.figures]
    if not spec.split:
        for file in filter(is_for_each_part, [*outputs_of(spec), *folders]):
            message = f"`{PLACEHOLDER}` stands for a part, and the spec has no `split`"
            yield Diagnostic(message, file.span, help="add one, as in `split species`, or change the name")
    for file in (file for file in spec.save if spec.split and not is_for_each_part(file)):
        name = PurePosixPath(file.written)
        example = format_text(str(name.with_stem(f"{name.stem}-{PLACEHOLDER}")))
        message = "with `split`, each part has a rule of its own to save"
        yield Diagnostic(message, file.span, help=f"put `{PLACEHOLDER}` in the name, as in {example}")
