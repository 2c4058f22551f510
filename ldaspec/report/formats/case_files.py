"""Writes a table of cases as CSV, TSV, Excel or Parquet, a part at a time."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldaspec.data.cells.arrow import is_text
from ldaspec.engine.executors import Threads
from ldaspec.errors import mistake
from ldaspec.language.statements.outputs import TABLE_SUFFIXES
from ldaspec.report.formats.csv_text import header_line, lines_of
from ldaspec.report.formats.office import (
    EXCEL_CHARACTERS,
    EXCEL_COLUMNS,
    EXCEL_ROWS,
    FIXED_DATE,
    workbook_of,
    write_cell,
)
from ldaspec.report.staging import Stage
from ldaspec.wording import listed

_ROW_GROUP_BYTES = 32 << 20


def write_cases(tables: Iterable[pa.Table], target: Path, stage: Stage, decimal: str = ".") -> None:
    """The tables have the same columns. The target's extension says the format."""
    match target.suffix.lower():
        case ".csv":
            _write_text(tables, stage(target), "," if decimal == "." else ";", decimal)
        case ".tsv":
            _write_text(tables, stage(target), "\t", decimal)
        case ".xlsx":
            fill = partial(_fill, _within_excel(map(_plain, tables), target))
            workbook = workbook_of(fill, target, row_by_row=True)
            stage(target).write_bytes(workbook)
        case ".parquet":
            _write_parquet(map(_plain, tables), stage(target))
        case _:
            raise mistake(f"can't write cases to {target.name}", help=f"end its name in {listed(TABLE_SUFFIXES, 'or')}")


def _plain(table: pa.Table) -> pa.Table:
    """With labels spelt out, and null in place of NaN."""
    columns = []
    for column in table.columns:
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        elif pa.types.is_floating(column.type) and pc.any(undefined := pc.is_nan(column)).as_py():
            column = pc.if_else(undefined, pa.nulls(len(column), column.type), column)
        columns.append(column)
    return pa.Table.from_arrays(columns, table.column_names)


def _as_text(separator: str, decimal: str, numbered: tuple[int, pa.Table]) -> list[bytes | memoryview]:
    index, table = numbered
    pieces: list[bytes | memoryview] = [*lines_of(_plain(table), separator)]
    if decimal != ".":
        pieces = [_with_decimal_commas(piece) for piece in pieces]
    if index:
        return pieces
    text = b"".join([header_line(table.column_names, separator), *pieces])
    # Without this mark Excel garbles accents; plain ASCII is better off without it.
    return [text] if text.isascii() else ["\ufeff".encode(), text]


def _write_text(tables: Iterable[pa.Table], path: Path, separator: str, decimal: str) -> None:
    with path.open("wb") as file:
        for pieces in Threads().map(partial(_as_text, separator, decimal), enumerate(tables)):
            file.writelines(pieces)


def _with_decimal_commas(text: bytes | memoryview) -> bytes:
    """Every text is in quotes, so a point outside them is a number's."""
    characters = np.frombuffer(text, np.uint8).copy()
    quoted = np.logical_xor.accumulate(characters == ord('"'))
    characters[(characters == ord(".")) & ~quoted] = ord(",")
    return characters.tobytes()


def _write_parquet(tables: Iterator[pa.Table], path: Path) -> None:
    import pyarrow.parquet

    first = next(tables, pa.table({}))
    labels = [field.name for field in first.schema if is_text(field.type)]
    with path.open("wb") as file, pyarrow.parquet.ParquetWriter(file, first.schema, use_dictionary=labels) as writer:
        waiting, size = [], 0
        for table in chain([first], tables):
            waiting.append(table.cast(first.schema))
            size += table.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(waiting))
                waiting, size = [], 0
        if waiting:
            writer.write_table(pa.concat_tables(waiting))


def _within_excel(tables: Iterator[pa.Table], target: Path) -> list[pa.Table]:
    """All the tables, so that a refusal comes before minutes of writing."""
    held, rows = [], 1
    for table in tables:
        held.append(table)
        rows += table.num_rows
        lengths = [pc.max(pc.utf8_length(column)).as_py() or 0 for column in table.columns if is_text(column.type)]
        for size, limit, what in (
            (rows, EXCEL_ROWS, "rows"),
            (table.num_columns, EXCEL_COLUMNS, "columns"),
            (max(lengths, default=0), EXCEL_CHARACTERS, "characters in a cell"),
        ):
            if size > limit:
                message = f"can't write {target.name}: an Excel sheet holds at most {limit:,} {what}"
                raise mistake(message, help=f'write "{target.stem}.csv" or "{target.stem}.parquet" instead')
    return held


def _fill(tables: list[pa.Table], book: Any) -> None:
    book.set_properties({"created": FIXED_DATE})
    sheet = book.add_worksheet("Cases")
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})
    for column, name in enumerate(tables[0].column_names if tables else ()):
        sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
        write_cell(sheet, 0, column, name, bold)
    records = (zip(*(column.to_pylist() for column in table.columns), strict=True) for table in tables)
    for row, record in enumerate(chain.from_iterable(records), 1):
        for column, value in enumerate(record):
            write_cell(sheet, row, column, value)
