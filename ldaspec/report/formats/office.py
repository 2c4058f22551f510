"""What the Word and Excel writers share."""

from datetime import UTC, datetime

# In place of the time of writing, so that a file stays the same from run to run.
FIXED_DATE = datetime(2000, 1, 1, tzinfo=UTC)
# Excel's own limits on a sheet, a cell's text and a sheet's name.
EXCEL_ROWS, EXCEL_COLUMNS = 1_048_576, 16_384
EXCEL_CHARACTERS, EXCEL_NAME_LENGTH = 32_767, 31


class ExactFloat(float):
    """XlsxWriter formats a number with 16 digits, and some floats need 17."""

    def __format__(self, specification: str) -> str:
        return repr(self)
