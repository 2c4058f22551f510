"""Opens data files by their extension. A format's library is imported only when a file needs it."""

import glob
import os
from collections.abc import Collection
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ldaspec.data.cells.labels import clean, folded, natural_key
from ldaspec.data.cells.notation import MissingCodes, stated_notation
from ldaspec.data.readers.table import DataTable, Origin
from ldaspec.data.versions import Version
from ldaspec.errors import mistake
from ldaspec.language.statements.sources import DATA_SUFFIXES, Source
from ldaspec.syntax.values import File
from ldaspec.wording import closest

# The options that would be ignored to the user's cost, with the readers that take them.
_ONLY_FOR = {
    **dict.fromkeys(["sheet", "hidden"], ("a workbook", ["workbook"])),
    **dict.fromkeys(["header", "first_row", "transpose"], ("text or a workbook", ["delimited", "workbook"])),
}


def find_files(file: File) -> list[File]:
    """The file itself, or the matches of a glob in natural order."""
    if os.path.isfile(file.path):
        return [file]
    if os.path.isdir(file.path):
        if parts_in := _parquet_parts(file):
            return parts_in
        example = f"{file.written.rstrip('/')}/*.csv"
        raise mistake(f"{file.written} is a folder", file.span, help=f'name a file, or several as in "{example}"')
    parts = Path(file.written.replace("\\", "/")).parts
    first = next((index for index, part in enumerate(parts) if glob.escape(part) != part), None)
    if first is None:
        siblings = os.listdir(file.path.parent) if os.access(f"{file.path.parent}/.", os.R_OK) else []
        likely = closest(file.path.name, siblings)
        hint = f'did you mean "{Path(*parts[:-1], likely).as_posix()}"?' if likely else ""
        raise mistake(f"no such file: {file.written}", file.span, label=hint, help="paths are relative to the spec")
    # Only what the spec wrote is a pattern: the folder that holds the spec may have brackets in its name.
    root = file.path.parents[len(parts) - first - 1]
    paths = set(glob.glob(os.path.join(*parts[first:]), root_dir=root, recursive=True))
    # Excel leaves a `~$` lock file beside a workbook that is open.
    matches = [match for match in paths if (root / match).is_file() and not Path(match).name.startswith("~$")]
    if not matches:
        raise mistake(f"no file matches {file.written}", file.span, help="paths are relative to the spec")
    return _each_once(file, root, Path(*parts[:first]), matches)


def _parquet_parts(folder: File) -> list[File]:
    """Spark, Dask and Hive write one table as a folder of parts, perhaps in folders with names such as `year=2024`."""
    entries = glob.glob("*", root_dir=folder.path)
    is_table = folder.path.suffix.lower() in (".parquet", ".pq") or any("=" in e or e == "_SUCCESS" for e in entries)
    # A Delta table keeps the parts that it has replaced.
    if not is_table or "_delta_log" in entries:
        return []
    paths = (
        Path(path)
        for suffix in ("parquet", "pq")
        for path in glob.glob(f"**/*.{suffix}", root_dir=folder.path, recursive=True)
    )
    parts = [path for path in paths if not any(name.startswith("_") and "=" not in name for name in path.parts)]
    matches = [str(path) for path in parts if (folder.path / path).is_file()]
    return _each_once(folder, folder.path, Path(folder.written.replace("\\", "/")), matches)


def _each_once(file: File, root: Path, written: Path, matches: list[str]) -> list[File]:
    """Links, and a pattern with two `**`, reach one file by several names. The one without a link is kept."""
    by_file: dict[object, str] = {}
    for match in sorted(matches, key=lambda match: ((root / match).resolve() != root.resolve() / match, match)):
        status = (root / match).stat()
        by_file.setdefault((status.st_dev, status.st_ino) if status.st_ino else (root / match).resolve(), match)
    kept = sorted(by_file.values(), key=natural_key)
    return [replace(file, path=root / match, written=(written / match).as_posix()) for match in kept]


def catalogs_of(path: Path) -> list[Path]:
    """Where SAS may keep a data file's value labels. The first that exists is read."""
    if path.suffix.lower() != ".sas7bdat":
        return []
    return [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]


def open_source(source: Source, names: Collection[str] = ()) -> list[DataTable]:
    """A table for each file. The column `names` that the spec uses show the sheet and the header."""
    if source.table is not None:
        return [open_memory(source.table, source.missing, source.file.written)]
    wanted = {folded(clean(name)) for name in names}
    missing, notation = MissingCodes(source.missing), stated_notation(source.decimal, source.thousands)
    tables = []
    for file in find_files(source.file):
        origin = Origin(file.written, file.span, missing=missing, notation=notation)
        # Each reader has `open_file(source, origin, names)`.
        reader = DATA_SUFFIXES.get(file.path.suffix.lower(), "delimited")
        for option, (noun, readers) in _ONLY_FOR.items():
            if getattr(source, option) is not None and reader not in readers:
                raise origin.fault(f"{file.written} is not {noun}, so it has no `{option}`", "remove the option")
        version = Version.of(file.path, file.written)
        with origin.reading():
            table = import_module(f"{__name__}.{reader}").open_file(replace(source, file=file), origin, wanted)
        table.path, table.version = file.path, version
        tables.append(table)
    return tables


def open_memory(table: object, missing: tuple[str | float, ...] = (), name: str = "the table") -> DataTable:
    """A pandas, Polars or Arrow table."""
    from ldaspec.data.readers.memory import open_table

    return open_table(table, Origin(name, missing=MissingCodes(missing)))
