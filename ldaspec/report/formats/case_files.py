"""Writes a table of cases as CSV, TSV, Excel or Parquet, a part at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldaspec.data.cells.arrow import is_text, spelt_out
from ldaspec.engine.streams import Stream
from ldaspec.errors import mistake
from ldaspec.language.statements.outputs import TABLE_SUFFIXES
from ldaspec.report.formats.csv_text import header_line, lines_of, without_nan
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
_EXCEL_ROWS_AT_ONCE = 1000

# Told how many more rows have been written.
Written = Callable[[int], None]


def write_cases(tables: Stream[pa.Table], target: Path, stage: Stage, decimal: str, written: Written) -> None:
    """The tables have the same columns. The target's extension says the format."""
    match target.suffix.lower():
        case ".csv":
            _write_text(tables, stage(target), "," if decimal == "." else ";", decimal, written)
        case ".tsv":
            _write_text(tables, stage(target), "\t", decimal, written)
        case ".xlsx":
            fill = partial(_fill, _within_excel(tables.map(_plain), target), written)
            workbook = workbook_of(fill, target, row_by_row=True)
            stage(target).write_bytes(workbook)
        case ".parquet":
            _write_parquet(tables.map(_plain), stage(target), written)
        case _:
            raise mistake(f"can't write cases to {target.name}", help=f"end its name in {listed(TABLE_SUFFIXES, 'or')}")


def _plain(table: pa.Table) -> pa.Table:
    """With labels spelt out, and null in place of NaN."""
    return pa.Table.from_arrays(list(map(without_nan, spelt_out(table).columns)), table.column_names)


def _as_text(separator: str, decimal: str, table: pa.Table) -> tuple[list[str], int, list[bytes | pa.Buffer]]:
    """The names of its columns, the number of its rows, and its lines in pieces."""
    pieces = lines_of(table, separator)
    return table.column_names, table.num_rows, list(pieces if decimal == "." else map(_with_decimal_commas, pieces))


def _write_text(tables: Stream[pa.Table], path: Path, separator: str, decimal: str, written: Written) -> None:
    with path.open("wb") as file:
        for index, (names, rows, pieces) in enumerate(tables.map(partial(_as_text, separator, decimal))):
            if not index:
                text = b"".join([header_line(names, separator), *pieces])
                # Without this mark Excel garbles accents; plain ASCII is better off without it.
                pieces = [text] if text.isascii() else ["\ufeff".encode(), text]
            file.writelines(pieces)
            written(rows)


def _with_decimal_commas(text: pa.Buffer) -> bytes:
    """Every text is in quotes, so a point outside them is a number's."""
    characters = np.frombuffer(text, np.uint8).copy()
    quoted = np.logical_xor.accumulate(characters == ord('"'))
    characters[(characters == ord(".")) & ~quoted] = ord(",")
    return characters.tobytes()


def _write_parquet(tables: Iterator[pa.Table], path: Path, written: Written) -> None:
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
            written(table.num_rows)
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


def _fill(tables: list[pa.Table], written: Written, book: Any) -> None:
    book.set_properties({"created": FIXED_DATE})
    sheet = book.add_worksheet("Cases")
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})
    for column, name in enumerate(tables[0].column_names if tables else ()):
        sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
        write_cell(sheet, 0, column, name, bold)
    first_row = 1
    for part in (part for table in tables for part in table.to_batches(_EXCEL_ROWS_AT_ONCE)):
        records = zip(*(column.to_pylist() for column in part.columns), strict=True)
        for row, record in enumerate(records, first_row):
            for column, value in enumerate(record):
                write_cell(sheet, row, column, value)
        first_row += part.num_rows
        written(part.num_rows)
