"""Columns whose names are numbers, such as wavelengths or masses, and ranges of them by value."""

import re
from collections.abc import Iterable

from ldaspec.data.cells.fields import Field

# An instrument may write a decimal comma, or an exponent.
_NUMBER = re.compile(r"[-+]?(\d{1,30}([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)


def wavelength(name: str) -> float | None:
    return float(name.replace(",", ".")) if _NUMBER.fullmatch(name) else None


def by_wavelength(fields: Iterable[Field]) -> dict[str, float]:
    """Those whose names are numbers, in the file's order."""
    return {field.name: value for field in fields if field.named and (value := wavelength(field.name)) is not None}
