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


def find_files(file: File) -> list[File]:
    """The file itself, or the matches of a glob in natural order."""
    if os.path.isfile(file.path):
        return [file]
    if os.path.isdir(file.path):
        # Spark and Dask write one Parquet table as a folder of parts.
        if file.path.suffix.lower() == ".parquet" and any(file.path.glob("*.parquet")):
            return find_files(replace(file, path=file.path / "*.parquet", written=f"{file.written}/*.parquet"))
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
    # A pattern with two `**` finds a file once for each way of matching it.
    paths = set(glob.glob(os.path.join(*parts[first:]), root_dir=root, recursive=True))
    # Excel leaves a `~$` lock file beside a workbook that is open.
    matches = [match for match in paths if (root / match).is_file() and not Path(match).name.startswith("~$")]
    if not matches:
        raise mistake(f"no file matches {file.written}", file.span, help="paths are relative to the spec")
    return [
        replace(file, path=root / match, written=Path(*parts[:first], match).as_posix())
        for match in sorted(matches, key=natural_key)
    ]


def catalogs_of(path: Path) -> list[Path]:
    """Where SAS may keep a data file's value labels. The first that exists is read."""
    if path.suffix.lower() != ".sas7bdat":
        return []
    return [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]


def open_source(source: Source, names: Collection[str] = ()) -> list[DataTable]:
    """A table for each file. The column `names` that the spec uses show the sheet and the header."""
    wanted = {folded(clean(name)) for name in names}
    missing, notation = MissingCodes(source.missing), stated_notation(source.decimal, source.thousands)
    tables = []
    for file in find_files(source.file):
        origin = Origin(file.written, file.span, missing=missing, notation=notation)
        # Each reader has `open_file(source, origin, names)`.
        reader = DATA_SUFFIXES.get(file.path.suffix.lower(), "delimited")
        if source.sheet is not None and reader != "workbook":
            raise origin.fault(f"{file.written} is not a workbook, so it has no `sheet`", "remove the option")
        version = Version.of(file.path, file.written)
        with origin.reading():
            table = import_module(f"{__name__}.{reader}").open_file(replace(source, file=file), origin, wanted)
        table.path, table.version = file.path, version
        tables.append(table)
    return tables


def open_memory(table: object, missing: tuple[str | float, ...] = ()) -> DataTable:
    """A pandas, Polars or Arrow table."""
    from ldaspec.data.readers.memory import open_table

    return open_table(table, Origin("the table", missing=MissingCodes(missing)))
