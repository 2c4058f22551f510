"""What the writers of files for Word and for spreadsheets share."""

import io
import math
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ldaspec.errors import mistake

# In place of the time of writing, so that a file stays the same from run to run.
FIXED_DATE = datetime(2000, 1, 1, tzinfo=UTC)
# Excel's own limits on a sheet, a cell's text and a sheet's name.
EXCEL_ROWS, EXCEL_COLUMNS = 1_048_576, 16_384
EXCEL_CHARACTERS, EXCEL_NAME_LENGTH = 32_767, 31
# A spreadsheet runs a CSV cell that starts so as a formula, even in quotes; a number or a bare sign is harmless.
FORMULA_SIGNS = "-+=@"
FORMULA = rf"^\s*[{FORMULA_SIGNS}]"
HARMLESS = r"^(?:[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[-+/]+|[=@])$"


class _ExactFloat(float):
    """A float that keeps all 17 digits, where XlsxWriter would format it with 16."""

    def __format__(self, specification: str) -> str:
        return repr(self)


def write_cell(sheet: Any, row: int, column: int, value: object, *style: object) -> None:
    """A number keeps every digit, and text stays text."""
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, (float, int)) and math.isfinite(value):
        sheet.write_number(row, column, _ExactFloat(value))
    elif isinstance(value, str) and value.startswith("<r>") and value.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(row, column, value[:1], value[1:2], value[2:], *style)
    elif value is not None:
        sheet.write_string(row, column, str(value), *style)


def workbook_of(fill: Callable[[Any], None], target: Path, *, row_by_row: bool) -> bytes:
    """If each sheet is filled `row_by_row`, the rows go through temporary files, and only the zipped whole is held."""
    import xlsxwriter

    zipped = io.BytesIO()
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) if row_by_row else nullcontext() as folder:
            options = {"constant_memory": True, "use_zip64": True, "tmpdir": folder} if folder else {"in_memory": True}
            fill(book := xlsxwriter.Workbook(zipped, options))
            book.close()
    except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
        raise mistake(
            f"can't write {target}: its temporary files failed with {error}",
            help="make room in the temporary folder, or set TMPDIR to another",
        ) from None
    return zipped.getvalue()
