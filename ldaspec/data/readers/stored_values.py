"""What the numbers in an SPSS, Stata or SAS file stand for: dates, by their display formats, and short decimals."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.data.cells.labels import spell
from ldaspec.immutable import immutable

Program = Literal["SPSS", "Stata", "SAS"]


@immutable
class Calendar:
    """How a column counts time: in `unit`s since the `epoch`. With no unit it counts periods, such as months."""

    epoch: datetime
    unit: timedelta | None
    time_only: bool = False

    def spell(self, count: float | None) -> str:
        """A count that is no date of ours is spelt as it is stored."""
        if self.unit and count is not None:
            with suppress(OverflowError, ValueError):
                moment = self.epoch + self.unit * (count // 1 if self.unit.days else count)
                return spell(moment.time() if self.time_only else moment)
        return spell(count)


_GREGORIAN, _1960 = datetime(1582, 10, 14), datetime(1960, 1, 1)
_DAY, _SECOND, _MILLISECOND = timedelta(days=1), timedelta(seconds=1), timedelta(milliseconds=1)
_WIDTH = r"[0-9]*\.?[0-9]*"
_SAS_DATES = (
    "DATE|DAY|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|MONYY|MONNAME|MONTH|QTRR?|YEAR|DOWNAME"
    "|WEEK(?:DAT[EX]|DAY|[UVW])|WORDDAT[EX]|JUL(?:IAN|DAY)|NLDATE[A-Z]*|EURDF(?!DT)[A-Z]+|MINGUO|NENGO|(?:[BE]|IS)8601DA"
)
_SAS_MOMENTS = (
    "DATETIME|DATEAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|MDYAMPM|NLDATM[A-Z]*|EURDFDT|(?:[BE]|IS)8601(?:D[NTXZ]|LX)"
)
_SAS_TIMES = "TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM(?:E|AP)|(?:[BE]|IS)8601(?:T[MXZ]|LZ)"
_CALENDARS: dict[Program, dict[str, Calendar]] = {
    "SPSS": {
        f"(?:[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR){_WIDTH}": Calendar(_GREGORIAN, _SECOND),
        f"[DM]?TIME{_WIDTH}": Calendar(_GREGORIAN, _SECOND, time_only=True),
        f"(?:WKDAY|MONTH){_WIDTH}": Calendar(_GREGORIAN, None),
    },
    "Stata": {
        "%-?t?d.*": Calendar(_1960, _DAY),
        "%-?tc[Hh][^YD]*": Calendar(_1960, _MILLISECOND, time_only=True),
        "%-?t[cC].*": Calendar(_1960, _MILLISECOND),
        "%-?t[wmqhyb].*": Calendar(_1960, None),
    },
    "SAS": {
        f"(?i:{_SAS_DATES}){_WIDTH}": Calendar(_1960, _DAY),
        f"(?i:{_SAS_MOMENTS}){_WIDTH}": Calendar(_1960, _SECOND),
        f"(?i:{_SAS_TIMES}){_WIDTH}": Calendar(_1960, _SECOND, time_only=True),
    },
}


def calendar_of(program: Program, display: str) -> Calendar | None:
    return next((one for pattern, one in _CALENDARS[program].items() if re.fullmatch(pattern, display)), None)


def untruncated(values: Floats, width: int) -> Floats:
    """The shortest decimals that give these values when SAS keeps only `width` bytes of each."""
    # The sign and the exponent take up to 12 of the bits.
    lost = np.abs(values) * 2.0 ** (12 - 8 * width)
    shortest = values
    with np.errstate(all="ignore"):
        for decimals in range(15, -1, -1):
            rounded = np.round(values, decimals)
            excess = np.abs(rounded) - np.abs(values)
            shortest = np.where((excess >= 0) & (excess <= lost), rounded, shortest)
    return shortest
